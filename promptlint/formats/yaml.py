"""Reads YAML from the parser's events, so that depth and aliases are bounded before anything is built."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from promptlint.formats.scalars import MAX_DEPTH, TOO_DEEP, Data, Escapes, Key, aligned, invalid
from promptlint.model.errors import SourceError
from promptlint.model.text import Decoded, Run, Text

MAX_VALUES = 500_000  # with every alias written out

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_PLAIN_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_AHEAD_OF_CONTENT = re.compile(r"(?:[!&]\S*(?:\s+|#.*)*)*(?:[|>].*\n?|[\"'])?")
_ESCAPES: dict[str | None, Escapes] = {'"': "backslash", "'": "doubled quote"}


def parse_yaml(text: Text) -> Data:
    """The first document. A value with an unknown tag is read as if it had none."""
    try:
        return _Reader(text).document()
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        raise invalid(text, offset, "yaml", ", ".join(filter(None, (error.context, error.problem)))) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise invalid(text, 0, "yaml", str(error).partition("\n")[0]) from None


class _Reader:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text.text, _LOADER)
        self._scalars: Any = yaml.SafeLoader("")
        self._anchors: dict[str, tuple[Data, int]] = {}
        self._count = 0

    def document(self) -> Data:
        first = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        return self._value(first, 0) if first else None

    def _value(self, event: Any, depth: int) -> Data:
        if depth > MAX_DEPTH:
            raise self._invalid(event, TOO_DEEP)
        before = self._count
        self._count += 1
        value: Data
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._invalid(event, f"the alias `{event.anchor}` is not defined ahead of its use")
            value, size = self._anchors[event.anchor]
            self._count += size
        elif isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth)
        if self._count > MAX_VALUES:
            raise self._invalid(event, f"it holds more than the limit of {MAX_VALUES:,} values, counting aliases")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[Key, Data]:
        merged: dict[Key, Data] = {}
        own: dict[Key, Data] = {}
        for event in self._children():
            key, value = self._value(event, depth + 1), self._value(next(self._events), depth + 1)
            if isinstance(key, dict | list):
                raise self._invalid(event, "a key is a list or a mapping; a value that starts with `{{` needs quotes")
            name = key.text if isinstance(key, Text) else key
            if name != "<<":
                own[name] = value
                continue
            for base in reversed(value) if isinstance(value, list) else [value]:
                merged |= base if isinstance(base, dict) else {}
        return merged | own

    def _scalar(self, event: Any) -> Data:
        tag = event.tag or self._scalars.resolve(yaml.ScalarNode, event.value, event.implicit)
        if tag not in _PLAIN_TAGS:
            return Text(event.value, Decoded(self._text.origin, lambda: self._runs(event)))
        try:
            value: Data = self._scalars.construct_object(yaml.ScalarNode(tag, event.value))
        except (ValueError, LookupError):
            raise self._invalid(event, f"this is not a valid {tag.rpartition(':')[2]}") from None
        return value

    def _runs(self, event: Any) -> list[Run]:
        start, end = event.start_mark.index, event.end_mark.index
        ahead = _AHEAD_OF_CONTENT.match(self._text.text, start, end)
        written = self._text.slice(ahead.end() if ahead else start, end - (event.style in _ESCAPES))
        return aligned(event.value, written, _ESCAPES.get(event.style, "none"))

    def _invalid(self, event: Any, cause: str) -> SourceError:
        return invalid(self._text, event.start_mark.index, "yaml", cause)
