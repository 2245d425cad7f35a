"""A loader that cannot be followed, but is handed a literal that names exactly one file of the project."""

import posixpath
import re

from promptlint.analysis.knowledge.knowledge import snake_case
from promptlint.analysis.libraries import template_engines
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files, placeholders
from promptlint.analysis.values import mappings, strings
from promptlint.analysis.values.types import ROOT, Arguments, Map, Str, Value

_PLACEHOLDER = re.compile(r"\{\{|\{%")


def by_name(function: str, arguments: Arguments, session: Session) -> Value | None:
    function, suffixes = snake_case(function), tuple(one[1:] for one in session.knowledge.words["prompt-files"])
    if not session.knowledge.matches("loaders", function) or not (arguments.positional or arguments.keywords):
        return None
    first = arguments.get(0, next(iter(arguments.keywords), ""))
    name = re.sub(r"^\w+://", "", strings.known_text(first) or "")
    if not name or len(name) > 120 or re.search(r"[\s*]", name):
        return None
    names = (
        [name]
        if name.endswith(suffixes)
        else [name + s for s in suffixes]
        if session.knowledge.matches("prompt-loaders", function)
        else []
    )
    found = [
        path
        for wanted in names
        for path in session.project.named(posixpath.basename(wanted))
        if f"/{path}".endswith(f"/{wanted.lstrip('./')}")
    ]
    if len(found) != 1:
        return None
    text = files.read(f"{ROOT}/{found[0]}", arguments.span, session)
    variables = _variables(arguments)
    if not isinstance(text, Str):
        return None
    is_jinja = _PLACEHOLDER.search(strings.known_text(text) or "")
    if is_jinja and (variables.entries or variables.rest or "render" in function):
        return template_engines.render(text, variables, {}, posixpath.dirname(found[0]), session, arguments.span)
    return placeholders.fill(text, variables, session) if variables.entries else text


def _variables(arguments: Arguments) -> Map:
    given = [
        arguments.get(1),
        *(arguments.get(None, name) for name in ("context", "variables", "params", "data", "inputs")),
    ]
    pieces = [value for value in given if isinstance(value, Map)]
    return mappings.merge([mappings.of_keywords(arguments), *pieces], arguments.span)
