"""System prompts in files that no code was seen to load. Their placeholders are known by their names."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import partial

from promptlint.analysis.protocols import Session
from promptlint.analysis.sites import recognition
from promptlint.analysis.templates import jinja
from promptlint.analysis.templates.variables import by_name
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Key, Lazy, Map, Str, TextPart, Value, force
from promptlint.analysis.wording import wording
from promptlint.formats.data import FORMATS, parse_data
from promptlint.ir import nodes, shapes
from promptlint.model.errors import SourceError
from promptlint.model.layout import Kind, Layout
from promptlint.model.spans import Problem
from promptlint.model.text import Text, Verbatim
from promptlint.workspace.cache import reads
from promptlint.workspace.project import Project

_NAME = r"(?P<name>[A-Za-z_][\w.]*)"
# A single brace is also how prose shows a pattern, as in code blocks and in `logs/{timestamp}.txt`.
_EXAMPLE = r"(?s:```.*?```)"
_DOUBLE = re.compile(rf"(?<!\$)\{{\{{[-{{]? *\$?{_NAME} *(?:[-|(\[][^{{}}\n]*)?\}}?\}}\}}")
_DOLLAR = re.compile(rf"{_EXAMPLE}|(?<![\w/-])\$\{{ *{_NAME} *\}}(?![\w/-]|\.\w)")
_SINGLE = re.compile(rf"{_EXAMPLE}|(?<![\w/{{$-])\{{{_NAME}\}}(?![\w/}}-]|\.\w)")
_DOLLAR_SYNTAX = {"variable_start_string": "${", "variable_end_string": "}"}
_OF_ONE_TURN = (Kind.INPUT, Kind.RETRIEVAL, Kind.HISTORY)


def layouts(path: str, session: Session) -> list[Layout]:
    from promptlint.analysis.requests.layouts import template_layouts

    found = []
    for prompt in _prompts(path, session.project):
        given = _given(path, prompt.system, session)
        system = filled(Str((prompt.system,)), path, session, given)
        user = filled(Str((prompt.user,)), path, session, given) if prompt.user else None
        kinds = {hole.kind for text in (system, user) if text for hole in holes.inside(text)}
        # An unnamed prompt that holds the question is the whole request, and not a system prompt.
        if kinds and (prompt.named or kinds.isdisjoint(_OF_ONE_TURN)):
            found += template_layouts(system, user, prompt.system.span, session, is_filled=bool(given))
    return found


def _given(path: str, template: Text, session: Session) -> dict[Key, Value | Lazy]:
    """The variables of a call that names the file, though its way from there to a request was not followed."""
    names = {match["name"].partition(".")[0] for match in re.finditer(rf"\{{ *{_NAME}", template.text)}
    for name in sorted(names):
        for file in session.names.index.files_with(f":{name}"):
            for call in (one for one in file.keys.get(name, ()) if isinstance(one, nodes.Call)):
                if any(f"/{path}".endswith(f"/{shapes.text_of(one)}") for one in shapes.arguments_of(call)):
                    return {key: Lazy(partial(session.evaluate, node)) for key, node in shapes.entries_of(call).items()}
    return {}


def _prompts(path: str, project: Project) -> list[recognition.Prompt]:
    try:
        source = project.source(path)
        text = Text(source.text, Verbatim(source))
        if "{" not in text.text:
            return []
        if (format := FORMATS.get(posixpath.splitext(path)[1].lower())) is None:
            return list(recognition.in_file(path, text))
        if wording("may-hold-prompt").search(text.text):
            return list(dict.fromkeys(recognition.in_data(parse_data(text, format))))
    except SourceError:
        pass  # nothing says that this file is a prompt, so its faults are not ours to report
    return []


def filled(template: Str, path: str, session: Session, given: Mapping[Key, Value | Lazy] | None = None) -> Str:
    """A template in whichever notation most of its placeholders use."""
    text, span = strings.known_text(template) or "", strings.span_of(list(strings.texts_in(template)))
    notation = max((_DOUBLE, _DOLLAR, _SINGLE), key=lambda one: sum(bool(m["name"]) for m in one.finditer(text)))
    if path.endswith(recognition.JINJA_SUFFIXES) or "{%" in text or (notation is _DOUBLE and "{{" in text):
        syntax = _DOLLAR_SYNTAX if notation is _DOLLAR and not _DOUBLE.search(text) else {}
        any_variable = Map(given or {}, span, others=holes.unknown("a variable", span))
        with reads.without(Problem):  # nothing says that it is meant as Jinja
            rendered = jinja.render(template, any_variable, syntax, None, session, span)
        if any(strings.texts_in(rendered)):
            return rendered

    def placeholder(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        if not match["name"]:
            return None
        place = strings.span_of(pieces)
        value = (given or {}).get(match["name"]) or by_name(match["name"].rpartition(".")[2], place, session)
        return strings.embed(force(value), place, match["name"]).parts

    return strings.substitute(template, notation, placeholder)
