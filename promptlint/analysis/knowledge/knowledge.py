"""The tables of sinks, sources and names, with the user's own rows ahead of the built-in ones."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from promptlint.analysis.knowledge.globs import Globs
from promptlint.analysis.knowledge.rows import (
    Client,
    MarkerSwitch,
    Sink,
    Source,
    Switch,
    own_sink_row,
    read_row,
    sink_row,
    source_row,
)
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import Choice, Opaque, Value, changed
from promptlint.config.settings import Settings
from promptlint.config.tables import RULES_DIR, load_table
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Confidence, Kind, MarkerDialect, Volatility
from promptlint.model.spans import Span, Step

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@cache
def snake_case(name: str) -> str:
    return _WORD_BOUNDARY.sub("_", name).lower().strip("_")


def ends_with(dotted: str, suffix: str) -> bool:
    return dotted == suffix or dotted.endswith(f".{suffix}")


def in_package(qualified: str, packages: Iterable[str]) -> bool:
    if not qualified.startswith(packages := tuple(packages)):
        return False
    return any(qualified.startswith(name) and qualified[len(name) : len(name) + 1] in "./" for name in packages)


class Knowledge:
    def __init__(self, settings: Settings, language: str = "") -> None:
        """A language may have a table of its own, with the keys of the shared ones. Its rows come first."""
        own_table = [language] if (RULES_DIR / f"{language}.toml").is_file() else []
        tables = [load_table(name) for name in (*own_table, "sinks", "sources", "names", "clients")]

        def rows_of(key: str) -> list[Any]:
            return [row for table in tables for row in table.get(key, ())]

        def merged(key: str) -> dict[str, Any]:
            return {name: value for table in tables[::-1] for name, value in table.get(key, {}).items()}

        self.words: dict[str, list[str]] = defaultdict(list)
        for table in tables:
            for name, words in table.get("words", {}).items():
                self.words[name] += words
        self.marker_keys = (*self.words["markers"], *self.words["marker-holders"])
        self.platforms: Mapping[str, str] = merged("platforms")
        self.endpoints: Mapping[str, str] = merged("endpoints")
        self.hosts: Mapping[str, str] = merged("hosts")
        self.positional: Mapping[str, list[str]] = merged("positional")
        self.switches = [read_row(Switch, row, "switches") for row in rows_of("switches")]
        self.clients = [read_row(Client, row, "clients") for row in rows_of("clients")]
        self.marker_switches = [read_row(MarkerSwitch, row, "marker-switches") for row in rows_of("marker-switches")]
        self.dialects: Mapping[str, MarkerDialect] = merged("dialects")
        self.default_models: Mapping[str, str] = merged("default-models")
        self.sinks_by_word: dict[str, list[Sink]] = defaultdict(list)
        self.own_sinks = [own_sink_row(row) for row in settings.sinks]
        for sink in (*self.own_sinks, *map(sink_row, rows_of("sinks"))):
            for word in dict.fromkeys(call.rpartition(".")[2] for call in sink.call):
                self.sinks_by_word[word].append(sink)
        sinks = [row for rows in self.sinks_by_word.values() for row in rows]
        direct = (row for row in sinks if row.platform and row.reach == "request")
        self.vendor_packages = tuple({name: 0 for row in direct for name in row.package})
        self._packages = tuple({name: 0 for row in sinks for name in row.package})
        own = [source_row(row) for row in settings.sources]
        rows = [*own, *map(source_row, rows_of("sources"))]
        self._own_calls = [(call, row) for row in own for call in row.call]
        self._own_names = Globs(snake_case(name) for row in own for name in row.name)
        self._calls = [(Globs(row.call), row) for row in rows if row.call]
        self._attributes = [(Globs(row.attribute), row) for row in rows if row.attribute]
        self._methods = [(Globs(row.method), Globs(row.receiver or "*"), row) for row in rows if row.method]
        self._names = [(Globs(snake_case(name) for name in row.name), row) for row in rows if row.name]
        self._own_stable = Globs(snake_case(name) for name in settings.stable_names)
        self._stable = Globs(rows_of("stable-names"))
        self._patterns: dict[str, Globs] = {}
        self._name_rows: dict[str, Source | None] = {}
        self.matches = cache(self._matches)
        self.call_source = cache(self._call_source)
        self.attribute_source = cache(self._attribute_source)
        self.method_source = cache(self._method_source)
        self.is_stable = cache(self._is_stable)
        self.is_declared_stable = cache(self._is_declared_stable)

    def _matches(self, words: str, name: str) -> bool:
        """Whether a name is in one of the tables' word lists, as it is or in snake case."""
        if words not in self._patterns:
            self._patterns[words] = Globs(self.words.get(words, ()))
        return bool(self._patterns[words].match(name) or self._patterns[words].match(snake_case(name)))

    def is_sender(self, callee: str) -> bool:
        return self.matches("senders", snake_case(callee.rpartition(".")[2])) and not self.is_keeper(callee)

    def is_sent_by(self, call: nodes.Call) -> bool:
        """Whether a call is spelled as an SDK's. Its reply is new text, whatever it was given."""
        spelled = shapes.dotted(call.callee)
        rows = self.sinks_by_word.get(spelled.rpartition(".")[2], ())
        return any(row.reach == "request" and ends_with(spelled, name) for row in rows for name in row.call)

    def is_keeper(self, callee: str) -> bool:
        return self.matches("keepers", snake_case(callee.rpartition(".")[2]))

    def is_sink_package(self, qualified: str) -> bool:
        return in_package(qualified, self._packages)

    def _call_source(self, qualified: str) -> Source | None:
        return self.declared_source(qualified) or next((row for p, row in self._calls if p.match(qualified)), None)

    def declared_source(self, qualified: str) -> Source | None:
        return next((row for call, row in self._own_calls if ends_with(qualified, call)), None)

    def _attribute_source(self, qualified: str) -> Source | None:
        return next((row for pattern, row in self._attributes if pattern.match(qualified)), None)

    def _method_source(self, name: str, receiver: str) -> Source | None:
        name, receiver = snake_case(name), snake_case(receiver)
        return next((row for method, owner, row in self._methods if method.match(name) and owner.match(receiver)), None)

    def _is_stable(self, name: str) -> bool:
        return self.is_declared_stable(name) or bool(self._stable.match(snake_case(name)))

    def _is_declared_stable(self, name: str) -> bool:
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
        return changed(
            value,
            kind=kind,
            volatility=Volatility.CONVERSATION if row.per_conversation else holes.volatility_of(kind),
            trace=(Step("source", span, meaning),),
            confidence=Confidence.GUESS if row.weak else Confidence.BY_NAME,
            assumption=meaning if guessed else "",
            reason="",
        )

    def is_per_conversation(self, name: str) -> bool:
        return bool((row := self._name_row(name)) and row.per_conversation)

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
