"""Writes string literals, and edits them in place in the style that they have."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from promptlint.fixes.editor import Change, Piece, Printed, Splice, Unfixable
from promptlint.fixes.punctuation import Extent, Punctuation
from promptlint.formats import quoting

_QUOTES = ('"', "'", '"""', "'''")
_ONE_LINE = 80  # text of several lines that is longer gets a literal for each line


class _Literal(NamedTuple):
    """One of the adjacent literals that make a string."""

    start: int
    end: int
    prefix: str
    quote: str

    @property
    def body(self) -> Extent:
        return self.start + len(self.prefix) + len(self.quote), self.end - len(self.quote)


def written(pieces: Sequence[Piece]) -> str:
    if not all(map(_fits_in_string, pieces)):
        operands = [
            written(list(run)) if fits else " + ".join(map(_as_operand, run))
            for fits, run in groupby(pieces, _fits_in_string)
        ]
        return " + ".join(operands)
    lines = _lines(pieces)
    if len(whole := _literal(pieces)) <= _ONE_LINE or len(lines) < 2:
        return whole
    return "(\n" + "".join(f"    {_literal(line)}\n" for line in lines) + ")"


def _fits_in_string(piece: Piece) -> bool:
    return isinstance(piece, str) or not re.search(r"[\\\n#]", piece.code)


def _as_operand(piece: Piece) -> str:
    assert isinstance(piece, Printed)
    if piece.format:
        raise Unfixable("its value cannot be written within a string")
    if not piece.is_text:
        return f"str({piece.code})"
    return f"({piece.code})" if re.search(r"\b(if|or|and)\b|:=|\n", piece.code) else piece.code


def spliced(marks: Punctuation, string: Extent, splices: Sequence[Splice]) -> list[Change]:
    literals = _literals(marks, string)
    has_own_lines = len(literals) > 1 and all(marks.starts_line(literal.start) for literal in literals[1:])
    changes, emptied = [], set[int]()
    for number, literal in enumerate(literals):
        first, last = literal.body
        own = []
        for start, end, pieces in splices:
            is_here = first <= start <= last
            if is_here and pieces and has_own_lines and start == end == last and marks.ends_line(literal.end):
                at, margin = marks.line_end(literal.end), marks.margin(literals[-1].start)
                changes.append(Change(at, at, "".join(f"\n{margin}{_literal(line)}" for line in _lines(pieces))))
            elif is_here or max(start, first) < min(end, last):
                own.append(Splice(max(start, first), min(end, last), pieces if is_here else ()))
        if not own:
            continue
        code = _rewritten(marks.text, literal, own)
        if code.lstrip("fFrRuU") == literal.quote * 2 and len(emptied) + 1 < len(literals):
            emptied.add(number)
        else:
            changes.append(Change(literal.start, literal.end, code))
    return changes + [change for number in emptied for change in _dropped(marks, literals, number, emptied)]


def _literals(marks: Punctuation, string: Extent) -> list[_Literal]:
    found = []
    for token in marks.code[marks.index(string[0]) : marks.index(string[1])]:
        opening = quoting.OPENING.match(marks.text, token.start)
        if token.kind != "string" or not opening:
            raise Unfixable("its string has a form that is not edited")
        found.append(_Literal(token.start, token.end, opening["prefix"] or "", opening["quote"]))
    return found


def _dropped(marks: Punctuation, literals: Sequence[_Literal], number: int, emptied: set[int]) -> list[Change]:
    start, end = literals[number][:2]
    if marks.starts_line(start) and marks.ends_line(end):
        return [Change(*marks.lines(start, end))]
    if any(later not in emptied for later in range(number, len(literals))):
        return [Change(start, literals[number + 1].start)]
    return [Change(literals[number - 1].end, end)]


def _rewritten(text: str, literal: _Literal, splices: Sequence[Splice]) -> str:
    first, last = literal.body
    prefix, quote = literal.prefix, literal.quote
    was_formatted = "f" in prefix.lower()
    adds_values = any(isinstance(piece, Printed) for splice in splices for piece in splice.pieces)
    is_formatted, is_raw = was_formatted or adds_values, "r" in prefix.lower()
    breaks_lines = len(quote) == 3 and (is_raw or "\n" in text[first:last])
    body, position = "", first
    for start, end, pieces in (*splices, Splice(last, last)):
        kept = text[position:start]
        body += _doubled(kept) if is_formatted and not was_formatted else kept
        body += _encoded(pieces, quote, is_formatted, is_raw, breaks_lines)
        position = end
    if len(quote) == 3 and re.search(rf"(?<!\\)(\\\\)*{quote[0]}\Z", body):
        if is_raw:
            raise Unfixable("its raw string would end in a quote")
        body = f"{body[:-1]}\\{body[-1]}"
    if is_formatted and "{" not in body.replace("{{", ""):
        prefix, body = re.sub("[fF]", "", prefix), body.replace("{{", "{").replace("}}", "}")
    elif not was_formatted and is_formatted:
        prefix = "f" + re.sub("[uU]", "", prefix)
    return f"{prefix}{quote}{body}{quote}"


def _literal(pieces: Sequence[Piece]) -> str:
    values = [piece for piece in pieces if isinstance(piece, Printed)]
    words = "".join(piece for piece in pieces if isinstance(piece, str))
    usable = [quote for quote in _QUOTES if not any(quote in value.code + value.format for value in values)]
    quote = min(usable or _QUOTES, key=lambda quote: (len(quote), quote in words))
    body = _encoded(pieces, quote, bool(values), is_raw=False, breaks_lines=False)
    body = f"{body[:-1]}\\{body[-1]}" if len(quote) == 3 and body.endswith(quote[0]) else body
    return f"{'f' * bool(values)}{quote}{body}{quote}"


def _lines(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Each line keeps the line breaks behind it, and the first those ahead of it too."""
    lines: list[list[Piece]] = [[]]
    for piece in pieces:
        for part in re.findall(r"\n(?:[ \t]*\n)*|[^\n]+", piece) if isinstance(piece, str) else [piece]:
            has_words = any(not isinstance(earlier, str) or earlier.strip() for earlier in lines[-1])
            if has_words and lines[-1][-1][-1:] == "\n" and part[:1] != "\n":
                lines.append([])
            lines[-1].append(part)
    return lines


def _encoded(pieces: Sequence[Piece], quote: str, is_formatted: bool, is_raw: bool, breaks_lines: bool) -> str:
    parts = []
    for piece in pieces:
        if isinstance(piece, Printed):
            parts.append(_placeholder(piece, quote))
            continue
        text = piece.replace("\\", "\\\\").replace(quote, "".join(f"\\{mark}" for mark in quote))
        kept = "\n\t" if breaks_lines else ""
        text = "".join(mark if mark.isprintable() or mark in kept else repr(mark)[1:-1] for mark in text)
        if is_raw and text != piece.replace("\\", "\\\\"):
            raise Unfixable("its raw string cannot hold the text")
        text = piece if is_raw else text
        parts.append(_doubled(text) if is_formatted else text)
    return "".join(parts)


def _placeholder(value: Printed, quote: str) -> str:
    """Before Python 3.12, it may hold neither its string's quote nor a backslash."""
    code = value.code
    if quote in code and len(quote) == 1 and (other := "'" if quote == '"' else '"') not in code:
        code = code.replace(quote, other)
    if quote in code + value.format or "\\" in code or ("\n" in code and len(quote) == 1) or "#" in code:
        raise Unfixable("its value cannot be written within a string")
    return "{" + " " * code.startswith("{") + code + value.format + "}"


def _doubled(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
