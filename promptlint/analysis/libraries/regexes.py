"""`re.sub` as a template engine. The project's patterns are read, and never run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import Arguments, Const, Function, Modelled, Opaque, Str, TextPart, Value
from promptlint.model.text import Text

_LITERAL = re.compile(r"(?:\\\W|[\w <>@%#:{}-])+")
_DELIMITER = r"(?:\\\W|[{}<>@%#])+"
_PLACEHOLDER = re.compile(rf"({_DELIMITER})(?:\\s\*)?\([^()]+\)(?:\\s\*)?({_DELIMITER})")
_LONGEST_PATTERN = 100


@dataclass(eq=False, slots=True)
class Found(Modelled):
    """A match of a placeholder: all of it, then its name."""

    groups: tuple[Str, Str]

    def method(self, name: str, arguments: Arguments) -> Value | None:
        index = arguments.get(0) or Const(0)
        return self.groups[not isinstance(index, Const) or bool(index.value)] if name == "group" else None


def compiled_pattern(value: Opaque) -> Value | None:
    made = value.foreign
    return made.call.get(0, "pattern") if made and made.call and made.name == "re.compile()" else None


def substituted(pattern: Value, new: Value, text: Value, arguments: Arguments, session: Session) -> Value:
    span, source = arguments.span, strings.known_text(pattern) or ""
    source = source if len(source) <= _LONGEST_PATTERN else ""

    def filled(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart]:
        place = strings.span_of(pieces)
        found = Found((Str(pieces), strings.literal(match[1], place)))
        return strings.embed(session.call(new, Arguments(span, [found])), place, match[1]).parts

    def of(option: Value) -> Value:
        is_function = isinstance(new, Function)
        if isinstance(option, Str) and is_function and (ends := _PLACEHOLDER.fullmatch(source)):
            start, end = (re.escape(_unescaped(one)) for one in ends.groups())
            return strings.substitute(option, re.compile(rf"{start} *([\w.]+) *{end}"), filled)
        is_literal = _LITERAL.fullmatch(source) and not re.search(r"\{\d", source)
        if isinstance(option, Str) and new.varies and not is_function and is_literal:
            return strings.replace_text(option, _unescaped(source), lambda place: strings.embed(new, place))
        return option if option.varies else holes.summary(option, arguments.label, span)

    return each_option(text, of)


def _unescaped(pattern: str) -> str:
    return re.sub(r"\\(\W)", r"\1", pattern)
