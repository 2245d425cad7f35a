"""What the data formats share: their values, their errors, and the way from a string back to where it is written."""

import re
from itertools import takewhile
from operator import eq
from typing import Literal, TypeAlias

from promptlint.model.errors import SourceError
from promptlint.model.text import Run, Text

Key: TypeAlias = str | int | float | bool | None
Data: TypeAlias = dict[Key, "Data"] | list["Data"] | Text | int | float | bool | None
Escapes = Literal["none", "backslash", "doubled quote"]

MAX_DEPTH = 100
TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"

_HEX = r"(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|x..|u....|U.{8})"
_TOKENS = {
    "none": re.compile(r"(?P<words>\S(?:.*\S)?)"),
    "backslash": re.compile(rf"\\[ \t]*\n|(?P<escape>\\(?:{_HEX}|.))|(?P<words>[^\s\\](?:[^\n\\]*[^\s\\])?)"),
    "doubled quote": re.compile(r"(?P<escape>'')|(?P<words>[^\s'](?:[^\n']*[^\s'])?)"),
}
_BLANK_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\ ": " "}
_BLANKS = re.compile(r"[ \t\n]*")


def invalid(text: Text, offset: int, format: str, cause: str) -> SourceError:
    span = text.slice(min(offset, len(text.text)), offset).span
    return SourceError(span.path, span.line, f"cannot read it as {format.upper()}: {cause}")


def aligned(value: str, written: Text, escapes: Escapes) -> list[Run]:
    """Pair a decoded string with what stands between its quotes. Only escapes and white space can differ."""
    runs: list[Run] = []
    offset = position = 0

    def add(length: int, end: int) -> None:
        nonlocal offset, position
        if length:
            runs.append(Run(offset, length, written.start + position, written.start + end))
        offset, position = offset + length, end

    def add_gap(next_offset: int, end: int) -> None:
        decoded, raw = value[offset:next_offset], written.text[position:end]
        head = _shared_length(decoded, raw)
        tail = _shared_length(decoded[head:][::-1], raw[head:][::-1])
        add(head, position + head)
        add(len(decoded) - head - tail, end - tail)
        add(tail, end)

    for match in _TOKENS[escapes].finditer(written.text):
        if match.lastgroup is None:
            continue  # an escaped line end, which is white space
        if decoded := match["words"] or _BLANK_ESCAPES.get(match[0]):
            found = value.find(decoded, offset)
        else:
            found = blanks.end() if (blanks := _BLANKS.match(value, offset)) else offset
        add_gap(max(found, offset), match.start())
        add(len(decoded or " "), match.end())
    add_gap(len(value), len(written.text))
    return runs or [Run(0, 0, written.start, written.start)]


def _shared_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
