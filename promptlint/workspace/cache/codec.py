"""Turns results into JSON and back. Only promptlint's own plain records are rebuilt, so the data can run no code."""

import dataclasses
import json
from collections.abc import Callable
from enum import Enum
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import Any

_ATOMS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS: dict[str, type] = {"tuple": tuple, "list": list, "frozenset": frozenset}


def encode(value: object) -> bytes:
    """Equal parts are written once, and equal values give equal bytes.

    A row is a type, then the parts: the number of an earlier row, or of an atom counted back from -1.
    """
    types: dict[type, int] = {}
    atoms: dict[tuple[type, object], int] = {}
    rows: dict[tuple[int, ...], int] = {}
    written: dict[int, int] = {}

    def number(item: Any) -> int:
        kind: type = type(item)
        if kind in _ATOMS:
            return atoms.setdefault((kind, item), ~len(atoms))
        if (found := written.get(id(item))) is None:
            row = (types.setdefault(kind, len(types)), *map(number, _splitter(kind)(item)))
            found = written[id(item)] = rows.setdefault(row, len(rows))
        return found

    top = number(value)
    names = [kind.__name__ if kind in _CONTAINERS.values() else f"{kind.__module__}:{kind.__name__}" for kind in types]
    return json.dumps([names, [atom for _, atom in atoms], list(rows), top], separators=(",", ":")).encode()


def decode(data: bytes) -> Any:
    names, atoms, rows, top = json.loads(data)
    builders = [_builder(name) for name in names]
    items = [None] * len(rows) + atoms[::-1]
    item = items.__getitem__
    for index, (kind, *parts) in enumerate(rows):
        items[index] = builders[kind](map(item, parts))
    return items[top]


@cache
def _splitter(kind: type) -> Callable[[Any], Any]:
    if issubclass(kind, Enum):
        return lambda member: (member.value,)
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
    module, _, title = name.partition(":")
    kind: Any = getattr(import_module(module), title) if module.startswith("promptlint.") else None
    if getattr(kind, "__module__", None) != module:
        raise ValueError(f"{name} is not one of promptlint's records")
    if issubclass(kind, Enum):
        return lambda parts: kind(*parts)
    if issubclass(kind, tuple):
        return lambda parts: tuple.__new__(kind, parts)
    fields = _stored_fields(kind)
    if len(fields) == len(dataclasses.fields(kind)):
        return lambda parts: kind(*parts)
    return lambda parts: kind(**dict(zip(fields, parts, strict=True)))


def _stored_fields(kind: type) -> list[str]:
    """A field that takes no part in comparisons is not part of the result, and comes back as its default."""
    return [field.name for field in dataclasses.fields(kind) if field.compare]
