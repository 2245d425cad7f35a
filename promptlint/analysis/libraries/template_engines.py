"""The objects through which code reaches a template: `string.Template`, and Jinja's environments and templates."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files, placeholders, unseen
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import each_option, options_of
from promptlint.analysis.values.types import (
    NONE,
    ROOT,
    Arguments,
    FilePath,
    Instance,
    Map,
    Modelled,
    Opaque,
    Seq,
    Str,
    Value,
)
from promptlint.model.spans import Span

_RENDERS = ("render", "render_async", "async_render")


@dataclass(eq=False, slots=True)
class DollarTemplate(Modelled):
    text: Value
    session: Session

    def method(self, name: str, arguments: Arguments) -> Value | None:
        if name not in ("substitute", "safe_substitute"):
            return None
        variables = _variables(arguments)
        if isinstance(self.text, Opaque):
            return unseen.rendered(self.text, variables, arguments.span, self.session)

        def lookup(field: str, span: Span) -> Value | None:
            if field not in variables.entries and variables.is_closed:
                return None
            return self.session.subscript(variables, strings.literal(field, span), span)

        return placeholders.fill_dollars(strings.to_text(self.text, arguments.span), lookup)

    def attribute(self, name: str) -> Value | None:
        return self.text if name == "template" else None


@dataclass(eq=False, slots=True)
class Loader(Modelled):
    place: Value  # a folder, or a dict of templates


@dataclass(eq=False, slots=True)
class Environment(Modelled):
    syntax: Mapping[str, Any]
    loader: Value
    globals: Map
    session: Session

    def method(self, name: str, arguments: Arguments) -> Value | None:
        first = arguments.get(0, "source" if name == "from_string" else "name")
        more = mappings.merge([self.globals, arguments.get(None, "globals") or NONE], arguments.span)
        if name == "from_string" and first:
            return JinjaTemplate(first, replace(self, globals=more))
        if name in ("get_template", "select_template") and first:
            return JinjaTemplate(self._load(first, arguments.span), replace(self, globals=more))
        return None

    def attribute(self, name: str) -> Value | None:
        return self.globals if name in ("globals", "filters") else None

    def with_attribute(self, name: str, value: Value) -> Value:
        if name in ("globals", "filters"):
            return replace(self, globals=mappings.merge([self.globals, value], self.globals.span))
        return replace(self, loader=value.place) if isinstance(value, Loader) else self

    @property
    def folder(self) -> str | None:
        folder = next(options_of(self.loader))
        if not isinstance(folder, FilePath) or "*" in folder.pattern:
            return None
        pattern = posixpath.normpath(folder.pattern)
        return pattern.removeprefix(ROOT).lstrip("/") if pattern.startswith(ROOT) else pattern

    def _load(self, name: Value, span: Span) -> Value:
        if isinstance(self.loader, Map):
            return self.session.subscript(self.loader, name, span)
        folder = FilePath("*" if self.folder is None else f"{ROOT}/{self.folder}", span)
        found = files.contents(files.joined([folder, name], span), span, self.session)
        return found if not holes.is_unknown(found) else files.contents(files.as_path(name, span), span, self.session)


@dataclass(eq=False, slots=True)
class JinjaTemplate(Modelled):
    text: Value
    environment: Environment

    def method(self, name: str, arguments: Arguments) -> Value | None:
        if name not in _RENDERS:
            return None
        home = self.environment
        variables = mappings.merge([home.globals, _variables(arguments)], arguments.span)
        return render(self.text, variables, home.syntax, home.folder, home.session, arguments.span)


def render(
    text: Value, variables: Map, syntax: Mapping[str, Any], folder: str | None, session: Session, span: Span
) -> Value:
    def of(option: Value) -> Value:
        from promptlint.analysis.templates import jinja

        if isinstance(option, Opaque):
            return unseen.rendered(option, variables, span, session)
        if not isinstance(option, Str):
            return holes.summary(option, "a template", span)
        return jinja.render(option, variables, syntax, folder, session, span)

    return each_option(text, of)


def _variables(arguments: Arguments) -> Map:
    return mappings.merge([arguments.get(0) or NONE, mappings.of_keywords(arguments)], arguments.span)


def construct(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, name, span = qualified.partition(".")[0], qualified.rpartition(".")[2], arguments.span
    first = partial(arguments.get, 0)
    if qualified == "string.Template":
        return DollarTemplate(first("template") or NONE, session)
    if package in ("chevron", "pystache") and name == "render":
        from promptlint.analysis.templates import mustache

        variables = mappings.as_map(arguments.get(1, "data") or NONE, span)
        return mustache.render(strings.to_text(first("template") or NONE, span), variables, session, span)
    if qualified == "flask.render_template_string":
        return render(first("source") or NONE, mappings.of_keywords(arguments), {}, None, session, span)
    if package != "jinja2" and not session.knowledge.matches("jinja-wrappers", qualified):
        return None
    match name:
        case "FileSystemLoader":
            place = first("searchpath") or NONE
            return Loader(files.as_path(place.items[0] if isinstance(place, Seq) and place.items else place, span))
        case "PackageLoader":
            folder = arguments.get(1, "package_path") or strings.literal("templates", span)
            return Loader(
                files.joined(
                    [
                        session.call_outside(
                            "importlib.resources.files", Arguments(span, [first("package_name") or NONE])
                        ),
                        folder,
                    ],
                    span,
                )
            )
        case "DictLoader":
            return Loader(first("mapping") or NONE)
        case "Template":
            return JinjaTemplate(first("source") or NONE, _environment(arguments, session))
    return _environment(arguments, session) if name.endswith("Environment") else None


def _environment(arguments: Arguments, session: Session) -> Environment:
    loader = arguments.get(None, "loader")
    options = {
        name: strings.as_plain(arguments.get(None, name) or NONE) for name in arguments.keywords if name != "loader"
    }
    syntax = {name: option for name, option in options.items() if isinstance(option, str | bool)}
    return Environment(syntax, loader.place if isinstance(loader, Loader) else NONE, Map({}, arguments.span), session)


def of_own_class(template: Instance, name: str, arguments: Arguments, session: Session) -> Value | None:
    """A project's own `Template(text).render(...)`, when the text is plainly Jinja."""
    if name not in _RENDERS or not template.scope.name.endswith("Template") or not template.arguments:
        return None
    text = template.arguments.get(0, "template") or NONE
    pieces = (piece for option in options_of(text) if isinstance(option, Str) for piece in strings.texts_in(option))
    if not any("{{" in piece.text for piece in pieces) or not any(
        one.module.startswith("jinja2") for one in template.scope.file.imports
    ):
        return None
    return render(text, _variables(arguments), {}, None, session, arguments.span)
