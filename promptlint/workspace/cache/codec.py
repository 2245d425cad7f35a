"""Turns results into JSON and back. Only promptlint's own plain records are rebuilt, so the data can run no code."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache, partial
from importlib import import_module
from itertools import pairwise
from operator import attrgetter
from typing import Any

from promptlint.model.spans import Problem, Span

_ATOMS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS: dict[str, type] = {"tuple": tuple, "list": list, "frozenset": frozenset}
_PROBLEM = f"{Problem.__module__}:{Problem.__name__}"
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_new_span = partial(tuple.__new__, Span)


def encode(value: object) -> bytes:
    """Equal parts are written once, and equal values give equal bytes.

    The first line lists the spans, so that they can be moved without the rest being read. In the second, a row is a
    type and then its parts: each is the number of an earlier row, or of an atom counted back from -1. A row of one
    number alone is that span.
    """
    types: dict[type, int] = {}
    atoms: dict[tuple[type, object], int] = {}
    rows: dict[int | tuple[int, ...], int] = {}
    spans: dict[Span, int] = {}
    written: dict[int, int] = {}

    def number(item: Any) -> int:
        kind: type = type(item)
        if kind in _ATOMS:
            return atoms.setdefault((kind, item), ~len(atoms))
        if kind is Span:
            return rows.setdefault(spans.setdefault(item, len(spans)), len(rows))
        if (found := written.get(id(item))) is None:
            row = (types.setdefault(kind, len(types)), *map(number, _splitter(kind)(item)))
            found = written[id(item)] = rows.setdefault(row, len(rows))
        return found

    top = number(value)
    names = [kind.__name__ if kind in _CONTAINERS.values() else f"{kind.__module__}:{kind.__name__}" for kind in types]
    return f"{_dumps(list(spans))}\n{_dumps([names, [atom for _, atom in atoms], list(rows), top])}".encode()


def decode(data: bytes) -> Any:
    spans, (names, atoms, rows, top) = map(json.loads, data.split(b"\n"))
    builders = [_builder(name) for name in names]
    items = [None] * len(rows) + atoms[::-1]
    item = items.__getitem__
    for index, row in enumerate(rows):
        items[index] = _new_span(spans[row]) if type(row) is int else builders[row.pop(0)](map(item, row))
    return items[top]


def moved(data: bytes, moves: Mapping[str, Callable[[Span], Span | None]]) -> tuple[bytes | None, bool]:
    """With the spans in some files put elsewhere; None if one of them has no new place.

    Also whether the same lines are next to each other as before, which is all that a check may make of a line.
    """
    if not (paths := paths_among(data, moves)):
        return data, True
    end = data.index(b"\n")
    old = json.loads(data[:end])
    new: list[Any] = [moves[row[0]](_new_span(row)) if row[0] in moves else row for row in old]
    if None in new:
        return None, False
    return _dumps(new).encode() + data[end:], all(_gaps(old, path) == _gaps(new, path) for path in paths)


def paths_among(data: bytes, paths: Iterable[str]) -> list[str]:
    """Those in which a value has a span."""
    end = data.index(b"\n")
    return [path for path in paths if data.find(_dumps(path).encode(), 0, end) > 0]


def gaps_in(data: bytes, path: str) -> list[bool]:
    """For each line of a file on which a value has a span, whether the next such line is apart from it."""
    return _gaps(json.loads(data[: data.index(b"\n")]), path) if paths_among(data, [path]) else []


def _gaps(spans: list[Any], path: str) -> list[bool]:
    lines = sorted({line for span in spans if span[0] == path for line in (span[1], span[3])})
    return [later - earlier > 1 for earlier, later in pairwise(lines)]


@cache
def _splitter(kind: type) -> Callable[[Any], Any]:
    if issubclass(kind, Enum):
        return lambda member: (member.value,)
    if kind is Problem:  # its line moves as a span does
        return lambda problem: (Span(problem.path, problem.line, 0, problem.line, 0), *problem[2:])
    if issubclass(kind, tuple | list):
        return iter
    if kind is frozenset:
        return sorted
    fields = attrgetter(*_stored_fields(kind))
    return fields if len(_stored_fields(kind)) > 1 else lambda record: (fields(record),)


@cache
def _builder(name: str) -> Callable[[Any], Any]:
    if name in _CONTAINERS:
        return _CONTAINERS[name]
    if name == _PROBLEM:
        return lambda parts: Problem(*next(parts)[:2], *parts)
    module, _, title = name.partition(":")
    kind: Any = getattr(import_module(module), title) if module.startswith("promptlint.") else None
    if getattr(kind, "__module__", None) != module:
        raise ValueError(f"{name} is not one of promptlint's records")
    if issubclass(kind, Enum):
        return lambda parts: kind(*parts)
    if issubclass(kind, tuple):
        return partial(tuple.__new__, kind)
    fields = _stored_fields(kind)
    if len(fields) == len(dataclasses.fields(kind)):
        return lambda parts: kind(*parts)
    return lambda parts: kind(**dict(zip(fields, parts, strict=True)))


def _stored_fields(kind: type) -> list[str]:
    """A field that takes no part in comparisons is not part of the result, and comes back as its default."""
    return [field.name for field in dataclasses.fields(kind) if field.compare]
