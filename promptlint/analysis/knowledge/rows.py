"""The rows of sinks, sources and switches, and the checks on a user's own."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from promptlint.analysis.values import holes
from promptlint.config.tables import load_table
from promptlint.model.errors import ConfigError

Names = tuple[str, ...]


@dataclass(frozen=True)
class Sink:
    """A row of `rules/sinks.toml`, which explains the keys."""

    call: Names = ()
    package: Names = ()
    reach: str = "agent"
    api: str = ""
    platform: str = ""
    role: str = ""
    positional: Names = ()
    body: Names = ()
    model: Names = ()
    tools: Names = ()
    system: Names = ()
    messages: Names = ()
    user: Names = ()
    marks_itself: bool = False
    fills_braces: bool = False
    source: str = ""
    date: str = ""


@dataclass(frozen=True)
class Source:
    """A row of `rules/sources.toml` or `rules/names.toml`, which explain the keys."""

    kind: str = ""
    call: Names = ()
    attribute: Names = ()
    method: Names = ()
    receiver: Names = ()
    name: Names = ()
    needs_query: bool = False
    weak: bool = False
    per_conversation: bool = False
    assumes: str = ""
    source: str = ""
    date: str = ""


@dataclass(frozen=True)
class Switch:
    """An option with which a framework adds changing text."""

    api: str = ""
    switch: Names = ()
    kind: str = ""
    format: str = ""
    unless: Names = ()
    source: str = ""
    date: str = ""


@dataclass(frozen=True)
class Client:
    """How a framework's client rewrites a request. `rules/clients.toml` explains the keys."""

    api: str = ""
    call: Names = ()
    models: Names = ()
    switch: str = ""
    wire: str = ""
    hoists_system: bool = False
    hoists_all: bool = False
    translates_markers: bool = False
    takes_later_settings: bool = False


@dataclass(frozen=True)
class MarkerSwitch:
    """An option with which a framework adds markers. `rules/clients.toml` explains the keys."""

    api: str = ""
    switch: Names = ()
    marks: Names = ()
    models: Names = ()
    platform: Names = ()
    wire: Names = ()


Row = TypeVar("Row", Sink, Source, Switch, Client, MarkerSwitch)
_REACHES = ("request", "agent", "message")


def sink_row(table: Mapping[str, Any]) -> Sink:
    sink = read_row(Sink, table, "sinks")
    if not sink.call:
        raise ConfigError("sinks: each row needs `call`, the name of the function that takes the prompt")
    _require(sink.reach, _REACHES, "sinks", "reach")
    if not (sink.system or sink.messages or sink.user or sink.tools or sink.body or sink.role):
        raise ConfigError(f"sinks: `{sink.call[0]}` needs one of `system`, `messages`, `user` or `tools`")
    return replace(sink, reach="message") if sink.role else sink


def own_sink_row(table: Mapping[str, Any]) -> Sink:
    sink = sink_row(table)
    if sink.api:
        rows = (row for name in ("sinks", "typescript") for row in load_table(name)["sinks"])
        _require(sink.api, sorted({row["api"] for row in rows if "api" in row}), "sinks", "api")
    return sink


def source_row(table: Mapping[str, Any]) -> Source:
    source = read_row(Source, table, "sources")
    _require(source.kind, [kind.value for kind in holes.DESCRIPTIONS], "sources", "kind")
    if not (source.call or source.attribute or source.method or source.name):
        raise ConfigError("sources: each row needs one of `call`, `attribute`, `method` or `name`")
    return source


def read_row(row_type: type[Row], table: Mapping[str, Any], section: str) -> Row:
    defaults = {field.name.replace("_", "-"): field.default for field in fields(row_type)}
    values: dict[str, Any] = {}
    for key, value in table.items():
        _require(key, defaults, section, "key")
        if isinstance(defaults[key], tuple):
            value = tuple(value) if isinstance(value, list) else (value,)
            if not all(isinstance(item, str) and item for item in value):
                raise ConfigError(f"{section}: `{key}` must be a name or a list of names")
        elif not isinstance(value, type(defaults[key])):
            raise ConfigError(f"{section}: `{key}` must be {'a string' if defaults[key] == '' else 'true or false'}")
        values[key.replace("-", "_")] = value
    return row_type(**values)


def _require(word: str, allowed: Iterable[str], section: str, what: str) -> None:
    if word not in allowed:
        nearest = difflib.get_close_matches(word, list(allowed), 1)
        advice = f"did you mean `{nearest[0]}`?" if nearest else f"use one of {', '.join(allowed)}"
        raise ConfigError(f"{section}: unknown {what} `{word}`; {advice}")
