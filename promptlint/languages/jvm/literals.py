"""String literals, decoded as the compilers do, with the place of each character."""

import re
from collections.abc import Iterator

from promptlint.model.source import SourceFile
from promptlint.model.text import Decoded, Run, Text, Verbatim

_ESCAPE = re.compile(
    r"\\(?:u+(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u+(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|u+(?P<unit>[0-9a-fA-F]{4})|(?P<octal>[0-3][0-7]{2}|[0-7]{1,2})|(?P<letter>.))",
    re.S,
)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "s": " ", "\n": ""}
_BLANKS = " \t\f"


def raw(source: SourceFile, start: int, end: int) -> Text:
    return Text(source.text[start:end], Verbatim(source, start))


def escaped(source: SourceFile, start: int, end: int) -> Text:
    """What stands between the quotes of an ordinary string."""
    if source.text.find("\\", start, end) < 0:
        return raw(source, start, end)
    return decoded(source, [(start, end)])


def text_block(source: SourceFile, start: int, end: int) -> Text:
    """What stands between the triple quotes of Java, less its margin and the blanks at the ends of its lines."""
    position = source.text.find("\n", start, end) + 1 or start
    lines = source.text[position:end].split("\n")
    measured = [line for line in lines[:-1] if line.strip(_BLANKS)] + lines[-1:]
    margin = min(len(line) - len(line.lstrip(_BLANKS)) for line in measured)
    stretches = []
    for line in lines:
        line_end, kept_end = position + len(line), position + len(line.rstrip(_BLANKS))
        first = min(position + margin, kept_end)
        if kept_end == line_end:
            stretches.append((first, min(line_end + 1, end)))
        else:
            stretches += [(first, kept_end), (line_end, min(line_end + 1, end))]
        position = line_end + 1
    return decoded(source, stretches)


def decoded(source: SourceFile, stretches: list[tuple[int, int]]) -> Text:
    def find_runs() -> list[Run]:
        runs, offset = [], 0
        for text, start, end in _pieces(source.text, stretches):
            runs.append(Run(offset, len(text), start, end))
            offset += len(text)
        return runs or [Run(0, 0, stretches[0][0], stretches[0][0])]

    text = "".join(piece for piece, _, _ in _pieces(source.text, stretches))
    return Text(text, Decoded(Verbatim(source), find_runs))


def _pieces(written: str, stretches: list[tuple[int, int]]) -> Iterator[tuple[str, int, int]]:
    for start, end in stretches:
        for escape in _ESCAPE.finditer(written, start, end):
            if start < escape.start():
                yield written[start : escape.start()], start, escape.start()
            if meaning := _meaning(escape):
                yield meaning, *escape.span()
            start = escape.end()
        if start < end:
            yield written[start:end], start, end


def _meaning(escape: re.Match[str]) -> str:
    if escape["letter"]:
        return _LETTERS.get(escape["letter"], escape["letter"])
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    return bytes.fromhex(escape["unit"] or escape["high"] + escape["low"]).decode("utf-16-be", "replace")
