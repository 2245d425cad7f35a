"""Works out what a Mustache template will print."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import sections
from promptlint.analysis.templates.outline import Outline
from promptlint.analysis.templates.variables import by_name, member, passed
from promptlint.analysis.values import holes, logic, strings
from promptlint.analysis.values.choices import choose
from promptlint.analysis.values.types import EMPTY, MISSING, Choice, Instance, Map, Opaque, Seq, Str, Value
from promptlint.model.spans import Span

MAX_DEPTH = 40

_TAG = re.compile(
    r"^[ \t]*(?P<alone>\{\{[#^/!][^{}]*+\}\})[ \t]*(?:\n|\Z)|\{\{\{[^{}]*+\}\}\}|\{\{[^{}]*+\}\}", re.MULTILINE
)


class _Tag(NamedTuple):
    sign: str
    name: str
    span: Span
    body: list[_Tag | range]


def render(template: Str, variables: Map, session: Session, span: Span) -> Str:
    return _render(template, [variables], session, span)


def _render(template: Str, stack: list[Value], session: Session, span: Span) -> Str:
    outline = Outline(template, span)

    def pieces(body: list[_Tag | range], stack: list[Value]) -> Iterator[Str]:
        for part in body:
            session.step()
            if isinstance(part, range):
                yield outline.cut(part.start, part.stop, lambda inner: _render(inner, stack, session, span))
            elif part.sign == ">":
                yield strings.to_text(holes.unknown(part.name, part.span, "partials are not followed"), part.span)
            elif part.sign in ("#", "^"):
                yield section(part, _find(part, stack, session), stack)
            else:
                value = _find(part, stack, session)
                value = by_name(part.name, part.span, session) if value is MISSING else value
                yield strings.embed(value, part.span, part.name)

    def section(tag: _Tag, value: Value, stack: list[Value]) -> Str:
        def body(item: Value) -> Str:
            return strings.concat(pieces(tag.body, [*stack, item]))

        if isinstance(value, Choice):
            texts = [section(tag, option, stack) for option in value.options]
            return strings.to_text(choose(texts, value.key), tag.span)
        truth, inverted = logic.truth(value), tag.sign == "^"
        if truth is inverted:
            return EMPTY
        if not inverted and isinstance(value, Seq):
            return sections.over(value, body, tag.span)
        text = body(MISSING if inverted else value)
        options = [EMPTY, text] if inverted else [text, EMPTY]
        return text if truth is not None else strings.to_text(choose(options, value), tag.span)

    if (tree := _parse(outline)) is None:
        return strings.to_text(holes.unknown("a template", span, "its sections do not nest, or nest too deeply"), span)
    return strings.concat(pieces(tree, stack))


def _parse(outline: Outline) -> list[_Tag | range] | None:
    top: list[_Tag | range] = []
    opened: list[_Tag] = []
    position = 0
    for match in _TAG.finditer(outline.text):
        body = opened[-1].body if opened else top
        body.append(range(position, match.start()))
        position = match.end()
        start, end = match.span("alone" if match["alone"] else 0)
        words = outline.text[start:end].strip("{}").strip()
        sign = words[:1] if words[:1] in "#^/!>&" else ""
        tag = _Tag(sign, words.removeprefix(sign).strip(), outline.span(start, end), [])
        if sign == "/" and (not opened or opened.pop().name != tag.name):
            return None
        if sign not in ("/", "!"):
            body.append(tag)
        if sign in ("#", "^"):
            opened.append(tag)
        if len(opened) > MAX_DEPTH:
            return None
    return None if opened else [*top, range(position, len(outline.text))]


def _find(tag: _Tag, stack: list[Value], session: Session) -> Value:
    if tag.name == ".":
        return stack[-1]
    first, *rest = tag.name.split(".")
    variables = stack[0]
    assert isinstance(variables, Map)
    value: Value = MISSING
    for owner in reversed(stack[1:]):
        # An unknown item may have any key, but a variable of that name is the likelier meaning.
        if isinstance(owner, Map | Instance | Choice) or (isinstance(owner, Opaque) and first not in variables.entries):
            value = member(owner, first, tag.span, session)
        if value is not MISSING:
            break
    else:
        value = passed(variables, first, tag.span, session)
    for name in rest:
        value = member(value, name, tag.span, session)
    return value
