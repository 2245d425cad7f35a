"""The tables of sinks, sources and names, with the user's own rows ahead of the built-in ones."""

import difflib
import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, TypeVar

from promptlint.analysis import holes
from promptlint.analysis.choices import each_option
from promptlint.analysis.values import Choice, Opaque, Value
from promptlint.config.settings import Settings
from promptlint.config.tables import load_table
from promptlint.model.errors import ConfigError
from promptlint.model.layout import Kind
from promptlint.model.spans import Span, Step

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


Row = TypeVar("Row", Sink, Source, Switch)
_REACHES = ("request", "agent", "message")
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def glob(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(pattern) for pattern in patterns) or "(?!)")


@cache
def snake_case(name: str) -> str:
    return _WORD_BOUNDARY.sub("_", name).lower().strip("_")


def ends_with(dotted: str, suffix: str) -> bool:
    return dotted == suffix or dotted.endswith(f".{suffix}")


class Knowledge:
    def __init__(self, settings: Settings) -> None:
        sinks, sources, names = load_table("sinks"), load_table("sources"), load_table("names")
        self.words: Mapping[str, list[str]] = {**sinks["words"], **sources["words"]}
        self.platforms: Mapping[str, str] = sinks["platforms"]
        self.endpoints: Mapping[str, str] = sinks["endpoints"]
        self.hosts: Mapping[str, str] = sinks["hosts"]
        self.positional: Mapping[str, list[str]] = sinks["positional"]
        self.switches = [_row(Switch, row, "switches") for row in sinks["switches"]]
        self.sinks_by_word: dict[str, list[Sink]] = defaultdict(list)
        self.own_sinks = [_sink(row) for row in settings.sinks]
        for sink in (*self.own_sinks, *map(_sink, sinks["sinks"])):
            for word in dict.fromkeys(call.rpartition(".")[2] for call in sink.call):
                self.sinks_by_word[word].append(sink)
        self._packages = glob({name: 0 for rows in self.sinks_by_word.values() for row in rows for name in row.package})
        classes = [
            re.escape(call.rpartition(".")[2]) + r"\(" for row in self.own_sinks if row.role for call in row.call
        ]
        self.own_messages = re.compile("|".join(classes) or r"\A(?!)")
        own = [_source(row) for row in settings.sources]
        rows = [*own, *map(_source, (*sources["sources"], *names["sources"]))]
        self._own_calls = [(call, row) for row in own for call in row.call]
        self._own_names = glob(snake_case(name) for row in own for name in row.name)
        self._calls = [(glob(row.call), row) for row in rows if row.call]
        self._attributes = [(glob(row.attribute), row) for row in rows if row.attribute]
        self._methods = [(glob(row.method), glob(row.receiver or "*"), row) for row in rows if row.method]
        self._names = [(glob(snake_case(name) for name in row.name), row) for row in rows if row.name]
        self._own_stable = glob(snake_case(name) for name in settings.stable_names)
        self._stable = glob(names["stable-names"])
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._name_rows: dict[str, Source | None] = {}

    def matches(self, words: str, name: str) -> bool:
        """Whether a name is in one of the tables' word lists."""
        if words not in self._patterns:
            self._patterns[words] = glob(self.words[words])
        return bool(self._patterns[words].match(name))

    def is_sender(self, callee: str) -> bool:
        return self.matches("senders", snake_case(callee.rpartition(".")[2])) and not self.is_keeper(callee)

    def is_keeper(self, callee: str) -> bool:
        return self.matches("keepers", snake_case(callee.rpartition(".")[2]))

    def is_sink_package(self, qualified: str) -> bool:
        return bool(self._packages.match(qualified.partition(".")[0]))

    def call_source(self, qualified: str) -> Source | None:
        return self.declared_source(qualified) or next((row for p, row in self._calls if p.match(qualified)), None)

    def declared_source(self, qualified: str) -> Source | None:
        return next((row for call, row in self._own_calls if ends_with(qualified, call)), None)

    def attribute_source(self, qualified: str) -> Source | None:
        return next((row for pattern, row in self._attributes if pattern.match(qualified)), None)

    def method_source(self, name: str, receiver: str) -> Source | None:
        name, receiver = name.lstrip("_"), snake_case(receiver)
        return next((row for method, owner, row in self._methods if method.match(name) and owner.match(receiver)), None)

    def is_stable(self, name: str) -> bool:
        return self.is_declared_stable(name) or bool(self._stable.match(snake_case(name)))

    def is_declared_stable(self, name: str) -> bool:
        return bool(self._own_stable.match(snake_case(name)))

    def kind_of_name(self, name: str) -> Kind:
        row = self._name_row(name)
        return Kind(row.kind) if row else Kind.UNKNOWN

    def named(self, value: Value, name: str, span: Span) -> Value:
        """A value under a name, which says what it is if nothing else does."""
        if self.is_declared_stable(name) and (value.varies or isinstance(value, Opaque)):
            return self.declared(value, name, span)
        if isinstance(value, Choice) and self._name_row(name):
            return each_option(value, lambda option: self.named(option, name, span))
        if not isinstance(value, Opaque) or value.kind is not Kind.UNKNOWN or not (row := self._name_row(name)):
            return value
        kind = Kind(row.kind)
        what = "new on each call" if row.weak and kind is Kind.INPUT else holes.DESCRIPTIONS[kind]
        meaning = f"by its name, `{name}` is {what}"
        guessed = row.weak or (kind in (Kind.CLOCK, Kind.RANDOM) and not self._own_names.match(snake_case(name)))
        return replace(
            value,
            kind=kind,
            volatility=holes.volatility_of(kind),
            trace=(Step("source", span, meaning),),
            by_name=True,
            doubt=meaning if guessed else "",
            faint=row.weak,
            reason="",
        )

    def declared(self, value: Value, name: str, span: Span) -> Value:
        """The user's word that a name is stable beats what the code shows."""
        if not self.is_declared_stable(name):
            return value
        stable = holes.source(Kind.CONFIG, name, span, f"`{name}` is declared stable")
        return stable if isinstance(value, Opaque) else holes.rewrite_changing(value, lambda _: stable)

    def _name_row(self, name: str) -> Source | None:
        if name not in self._name_rows:
            plain = snake_case(name)
            rows = () if name.endswith("__") else self._names
            self._name_rows[name] = next((row for pattern, row in rows if pattern.match(plain)), None)
        return self._name_rows[name]


def _sink(table: Mapping[str, Any]) -> Sink:
    sink = _row(Sink, table, "sinks")
    if not sink.call:
        raise ConfigError("sinks: each row needs `call`, the name of the function that takes the prompt")
    _require(sink.reach, _REACHES, "sinks", "reach")
    if not (sink.system or sink.messages or sink.user or sink.tools or sink.body or sink.role):
        raise ConfigError(f"sinks: `{sink.call[0]}` needs one of `system`, `messages`, `user` or `tools`")
    return replace(sink, reach="message") if sink.role else sink


def _source(table: Mapping[str, Any]) -> Source:
    source = _row(Source, table, "sources")
    _require(source.kind, [kind.value for kind in holes.DESCRIPTIONS], "sources", "kind")
    if not (source.call or source.attribute or source.method or source.name):
        raise ConfigError("sources: each row needs one of `call`, `attribute`, `method` or `name`")
    return source


def _row(row_type: type[Row], table: Mapping[str, Any], section: str) -> Row:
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
