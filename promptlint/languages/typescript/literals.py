"""The text of string and template literals, with its place in the file."""

import re

from promptlint.model.source import SourceFile
from promptlint.model.text import Decoded, Run, Text, Verbatim

_ESCAPE = re.compile(
    r"""\\(?:
        u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})
        | (?P<code>x[0-9a-fA-F]{2} | u[0-9a-fA-F]{4} | u\{0*(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4}\})
        | (?P<octal>[0-3][0-7]{0,2} | [4-7][0-7]?)
        | (?P<character>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": "", "\u2028": "", "\u2029": ""}
_SURROGATES = range(0xD800, 0xE000)


def decoded(source: SourceFile, start: int, end: int, is_raw: bool = False) -> Text:
    """What stands between two quotes, or between the placeholders of a template."""
    written = source.text[start:end]
    if is_raw or "\\" not in written:
        return Text(written, Verbatim(source, start))
    return Text(_ESCAPE.sub(_meaning, written), Decoded(Verbatim(source, start), lambda: _runs(written)))


def number(written: str) -> int | float:
    digits = written.replace("_", "").removesuffix("n")
    try:
        return int(digits, 0)
    except ValueError:
        value = float(digits)
        return int(value) if value.is_integer() else value


def _meaning(escape: re.Match[str]) -> str:
    if escape["high"]:
        return bytes.fromhex(escape["high"] + escape["low"]).decode("utf-16-be")
    if escape["code"]:
        code = int(escape["code"][1:].strip("{}"), 16)
        return "\N{REPLACEMENT CHARACTER}" if code in _SURROGATES else chr(code)
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    return _CHARACTERS.get(escape["character"], escape["character"])


def _runs(written: str) -> list[Run]:
    runs = []
    offset = position = 0
    for escape in _ESCAPE.finditer(written):
        plain, length = escape.start() - position, len(_meaning(escape))
        runs += [Run(offset, plain, position, escape.start()), Run(offset + plain, length, *escape.span())]
        offset, position = offset + plain + length, escape.end()
    runs.append(Run(offset, len(written) - position, position, len(written)))
    return [run for run in runs if run.length] or runs
