"""Packages that prompts often pass through: template engines, parsers, React's state and small helpers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from promptlint.analysis.libraries import commands, template_engines
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files, mustache, unseen
from promptlint.analysis.values import defaults, holes, mappings, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import NONE, Arguments, Map, Modelled, Opaque, Seq, Str, TextPart, Value
from promptlint.ir.nodes import CALL
from promptlint.model.text import Text

_BLOCK_TAG = re.compile(
    r"\{\{~? *(?:#(?P<helper>if|unless|each|with) +(?P<name>[^{}~]+?)|(?P<other>else|/\w+)) *~?\}\}"
)
_THIS = re.compile(r"(?<=\{\{)this\.?")


@dataclass(eq=False, slots=True)
class Handlebars(Modelled):
    text: Value
    session: Session

    def method(self, name: str, arguments: Arguments) -> Value | None:
        return _mustache(self.text, arguments.get(0), arguments, self.session) if name == CALL else None


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, name, span = qualified.partition(".")[0], qualified.rpartition(".")[2], arguments.span

    def first() -> Value:
        return arguments.get(0) or NONE

    match package, name:
        case "handlebars", "compile":
            return Handlebars(first(), session)
        case "mustache", "render":
            return _mustache(first(), arguments.get(1), arguments, session)
        case ("nunjucks", "renderString") | ("liquidjs", "parseAndRender" | "parseAndRenderSync"):
            variables = mappings.as_map(arguments.get(1) or NONE, span)
            return template_engines.render(first(), variables, {}, None, session, span)
        case "yaml" | "js-yaml", "parse" | "load" | "safeLoad":
            is_parsed = isinstance(first(), Map | Seq)  # as an imported file is
            return first() if is_parsed else files.parsed(first(), "yaml", span, session)
        case "child_process", "execSync":
            return commands.output(first(), arguments)
        case "react", "useState":
            state = holes.unknown("the state", span, "the component's setter changes it")
            start = first() if isinstance(first(), Str) else NONE
            return Seq([defaults.either(state, start), holes.unknown("a setter", span)])
    if session.knowledge.matches("dedenters", qualified):
        return each_option(first(), lambda one: strings.strip(strings.dedent(one)) if isinstance(one, Str) else one)
    if session.knowledge.matches("sorters", qualified):
        return session.method(first(), "sort", Arguments(span, [NONE], label=arguments.label))
    if session.knowledge.matches("callers", qualified):
        return session.call(first(), Arguments(span, label=arguments.label))
    return first() if session.knowledge.matches("copiers", qualified) else None


def of_unknown(schema: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """A schema gives back the data that it checks."""
    is_schema = schema.foreign.name.startswith("zod") if schema.foreign else "schema" in schema.label.lower()
    if not is_schema or not name.startswith(("parse", "safeParse")) or not (data := arguments.get(0)):
        return None
    span = arguments.span
    return Map({"data": data}, span, rest=holes.unknown(arguments.label, span)) if name.startswith("safe") else data


def _mustache(text: Value, given: Value | None, arguments: Arguments, session: Session) -> Value:
    span = arguments.span
    variables: Map = mappings.as_map(given or NONE, span)

    def of(option: Value) -> Value:
        if isinstance(option, Opaque):
            return unseen.rendered(option, variables, span, session)
        return mustache.render(_as_mustache(strings.to_text(option, span)), variables, session, span)

    return each_option(text, of)


def _as_mustache(template: Str) -> Str:
    """Handlebars' built-in blocks, as the sections that print the same."""
    opened: list[tuple[str, str]] = []

    def section(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        if match["helper"]:
            opened.append(("^" if match["helper"] == "unless" else "#", match["name"]))
            return [pieces[0].rewritten("{{" + "".join(opened[-1]) + "}}")]
        if not opened or match["other"] not in ("else", "/if", "/unless", "/each", "/with"):
            return None
        sign, name = opened[-1] if match["other"] == "else" else opened.pop()
        otherwise = f"{{{{{'#' if sign == '^' else '^'}{name}}}}}" if match["other"] == "else" else ""
        return [pieces[0].rewritten(f"{{{{/{name}}}}}{otherwise}")]

    plain = strings.substitute(template, _THIS, lambda match, pieces: [pieces[0].rewritten("." * (match[0] == "this"))])
    return strings.substitute(plain, _BLOCK_TAG, section)
