"""Scans Python string literals as they are written, in the same way on every version of Python."""

import re
from functools import cache
from typing import NamedTuple

OPENING = re.compile(r"""(?P<prefix>(?<!\w)(?i:[rub]|[bft]r|r[bft]|[ft]))?(?P<quote>\"\"\"|'''|"|')""")
BRACKETS = {**dict.fromkeys("([{", 1), **dict.fromkeys(")]}", -1)}
_BETWEEN = re.compile(r"(?:[ \t\f]+|\\\n)*+")
_BETWEEN_IN_BRACKETS = re.compile(r"(?:\s+|\\\n|#.*)*+")
_IN_CODE = re.compile(rf"{OPENING.pattern}|#.*|\\\n|!=|[][(){{}}:!,\n]")
_ESCAPE = r"\\(?:N\{[^}]*\}|x..|u.{4}|U.{8}|[0-7]{1,3}|[\n\\'\"abfnrtv])"


class Unterminated(Exception):
    pass


class Characters(NamedTuple):
    """A stretch of a literal that decodes to `length` characters."""

    start: int
    end: int
    length: int


class Braces(NamedTuple):
    """A replacement field. Its expression starts just after `start`."""

    start: int
    end: int
    expression_end: int
    conversion: str
    spec: "list[Piece] | None"


Piece = Characters | Braces


def concatenated(text: str, start: int, end: int, in_brackets: bool = True) -> tuple[list[Piece], int]:
    """The pieces of the adjacent literals in a range, and where the last of them ends."""
    pieces: list[Piece] = []
    between = _BETWEEN_IN_BRACKETS if in_brackets else _BETWEEN
    while (gap := between.match(text, start, end)) and (opening := OPENING.match(text, gap.end(), end)):
        more, start = literal(text, opening)
        pieces += more
    return pieces, start


def literal(text: str, opening: re.Match[str]) -> tuple[list[Piece], int]:
    """The pieces of one literal, and where it ends."""
    return _body(text, opening.end(), opening["quote"], (opening["prefix"] or "").lower())


def outermost(text: str, position: int, stops: str) -> int:
    """Where the first of some marks stands in code, outside brackets, strings and comments."""
    depth = 0
    while match := _IN_CODE.search(text, position):
        position = literal(text, match)[1] if match["quote"] else match.end()
        if depth <= 0 and len(match[0]) == 1 and match[0] in stops:
            return match.start()
        depth += BRACKETS.get(match[0], 0)
    raise Unterminated


@cache
def _specials(closing: str, prefix: str) -> re.Pattern[str]:
    escape = r"(?P<kept>\\[^{}])" if "r" in prefix else rf"(?P<escape>{_ESCAPE})"
    doubled = "" if closing == "}" else r"|(?P<doubled>\{\{|\}\})"
    braces = rf"{doubled}|(?P<field>\{{)" if "f" in prefix or "t" in prefix else ""
    newline = r"|(?P<newline>\n)" if closing in "'\"" else ""
    return re.compile(rf"{escape}|(?P<closing>{closing}){braces}{newline}")


def _body(text: str, start: int, closing: str, prefix: str) -> tuple[list[Piece], int]:
    pieces: list[Piece] = []
    position = start
    while (match := _specials(closing, prefix).search(text, position)) and match.lastgroup != "newline":
        position = match.end()
        if match.lastgroup == "kept":
            continue
        if match.start() > start:
            pieces.append(Characters(start, match.start(), match.start() - start))
        if match.lastgroup == "closing":
            return pieces, position
        if match.lastgroup == "field":
            field, position = _field(text, match.start(), prefix)
            pieces += field
        elif match[0] != "\\\n":
            pieces.append(Characters(match.start(), position, 1))
        start = position
    raise Unterminated


def _field(text: str, start: int, prefix: str) -> tuple[list[Piece], int]:
    pieces: list[Piece] = []
    position = expression_end = outermost(text, start + 1, "}:!")
    if (written := text[start:position].rstrip()).endswith("="):  # `{x=}` prints its own words first
        pieces.append(Characters(start + 1, position, position - start - 1))
        expression_end = start + len(written) - 1
    conversion = ""
    if text[position] == "!":
        conversion, position = text[position + 1 : position + 2], outermost(text, position + 1, "}:")
    spec, end = _body(text, position + 1, "}", prefix) if text[position] == ":" else (None, position + 1)
    return [*pieces, Braces(start, end, expression_end, conversion, spec)], end
