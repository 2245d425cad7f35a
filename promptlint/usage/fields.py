"""Brings nested objects, CSV rows and OpenTelemetry's attributes to one form: values under names with dots."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from promptlint.config.tables import load_table

Fields = dict[str, Any]

_TABLE = load_table("usage")
_ENVELOPES = frozenset(_TABLE["envelopes"])
_LISTS = _TABLE["lists"]
_MAX_DEPTH = 8  # counts lie higher than this; below it are prompts and schemas


def plain(name: str) -> str:
    """A name without what spellings differ in."""
    return re.sub(r"[\W_]", "", name).casefold()


def unwrapped(entry: dict[str, Any], depth: int = 0) -> Iterator[dict[str, Any]]:
    """The entries inside an envelope, such as a page of results, or else the entry itself."""
    if not _ENVELOPES.isdisjoint(entry) and depth < _MAX_DEPTH and _is_envelope(entry):
        shared = {"resource": entry["resource"]} if "resource" in entry else {}
        for key, items in entry.items():
            if key in _ENVELOPES and _objects(items):
                for item in items:
                    yield from unwrapped(shared | item, depth + 1)
    else:
        yield entry


def _is_envelope(entry: Mapping[str, Any]) -> bool:
    """A response with embeddings has `data`, and a span has `events`, beside what they say themselves."""
    has_own = any(key in entry for key in ("usage", "model", "attributes"))
    return not has_own and any(_objects(entry.get(key)) for key in _ENVELOPES)


def _objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def flatten(entry: Mapping[str, Any]) -> Fields:
    """Nulls are left out. JSON inside a string is opened, as exports of tables hold it so."""
    fields: Fields = {}
    _add(fields, "", entry, 0)
    return fields


def _add(fields: Fields, prefix: str, entry: Mapping[str, Any], depth: int) -> None:
    for key, value in entry.items():
        kind = type(value)
        if kind is str:
            fields[prefix + key] = value
            if value[:1] == "{" and depth < _MAX_DEPTH:
                with suppress(ValueError, RecursionError):
                    _add(fields, f"{prefix}{key}.", json.loads(value), depth + 1)
        elif kind is dict:
            if depth < _MAX_DEPTH:
                _add(fields, f"{prefix}{key}.", value, depth + 1)
        elif kind is list and key in _LISTS and _objects(value):
            if depth < _MAX_DEPTH:
                _add_items(fields, f"{prefix}{key}.", value, _LISTS[key], depth + 1)
        elif value is not None:
            fields[prefix + key] = value


def _add_items(fields: Fields, prefix: str, items: list[dict[str, Any]], named_by: str, depth: int) -> None:
    for item in items:
        if not named_by:
            _add(fields, prefix, item, depth)
        elif isinstance(typed := item.get("value"), dict):  # OTLP: {"key": ..., "value": {"intValue": "7"}}
            _add(fields, prefix, {str(item.get(named_by)): next(iter(typed.values()), None)}, depth)
        else:
            own: Fields = {}
            _add(own, f"{prefix}{item.get(named_by)}.", item, depth)
            for name, value in own.items():
                earlier = fields.get(name)
                fields[name] = earlier + value if type(earlier) is type(value) is int else value
