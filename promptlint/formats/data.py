"""Reads YAML, TOML and JSON into plain data whose strings know where they are written."""

import json
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

from promptlint.formats.scalars import MAX_DEPTH, TOO_DEEP, Data, aligned, invalid
from promptlint.model.text import Decoded, Run, Text

Format = Literal["yaml", "toml", "json"]
FORMATS: dict[str, Format] = {".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".json": "json"}


class _Notation(NamedTuple):
    loads: Callable[[str], object]
    strings: re.Pattern[str]  # `key` matches behind a string that is one
    decode: Callable[[str], str]


_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_JSON = _Notation(json.loads, re.compile(rf"(?P<string>{_QUOTED})(?P<key>\s*:)?"), json.loads)
_TOML = _Notation(
    tomllib.loads,
    re.compile(
        rf"#[^\n]*|(?P<string>\"\"\"(?:\\.|.)*?\"{{3,5}}|'''.*?'{{3,5}}|{_QUOTED}|'[^']*')(?P<key>[ \t]*[=.])?",
        re.DOTALL,
    ),
    lambda written: tomllib.loads(f"value = {written}")["value"],
)
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")


def parse_data(text: Text, format: Format) -> Data:
    """Raises `SourceError`."""
    if format == "yaml":
        from promptlint.formats.yaml import parse_yaml

        return parse_yaml(text)
    notation = _JSON if format == "json" else _TOML
    try:
        return _Document(text, notation).placed(notation.loads(text.text), 0)
    except RecursionError:
        raise invalid(text, 0, format, TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise invalid(text, error.pos, format, error.msg) from None
    except ValueError as error:
        place = _TOML_PLACE.search(str(error))
        lines_ahead = text.text.split("\n")[: int(place[1] or 0) - 1] if place else []
        offset = sum(len(line) + 1 for line in lines_ahead)
        raise invalid(text, offset, format, _TOML_PLACE.sub("", str(error))) from None


class _Document:
    """The standard parsers give no positions, so the n-th string of some value is paired with the n-th written."""

    def __init__(self, text: Text, notation: _Notation) -> None:
        self._text = text
        self._notation = notation
        self._seen: Counter[str] = Counter()

    def placed(self, value: object, depth: int) -> Data:
        if depth > MAX_DEPTH:
            raise RecursionError
        match value:
            case dict():
                return {key: self.placed(entry, depth + 1) for key, entry in value.items()}
            case list():
                return [self.placed(item, depth + 1) for item in value]
            case str():
                index = self._seen[value]
                self._seen[value] += 1
                return Text(value, Decoded(self._text.origin, lambda: self._runs(value, index)))
            case int() | float() | None:
                return value
        return self._text.rewritten(str(value))  # a date or a time

    def _runs(self, value: str, index: int) -> list[Run]:
        start, end = self._written[value][index]
        quote = self._text.text[start]
        width = 3 if self._text.text.startswith(quote * 3, start) else 1
        return aligned(value, self._text.slice(start + width, end - width), "backslash" if quote == '"' else "none")

    @cached_property
    def _written(self) -> dict[str, list[tuple[int, int]]]:
        places = defaultdict(list)
        for match in self._notation.strings.finditer(self._text.text):
            if match["string"] and not match["key"]:
                places[self._notation.decode(match["string"])].append(match.span("string"))
        return places
