"""The rows of builders and annotations in a language's table. `rules/jvm.toml` explains the keys."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from promptlint.analysis.knowledge.globs import Globs
from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.config.tables import RULES_DIR, load_table

Methods = Mapping[str, str | Sequence[str]]  # what each does with its arguments


@dataclass(frozen=True, eq=False)
class Builder:
    table: "Table"
    classes: Sequence[str] = ()
    package: Sequence[str] = ()
    role: str = ""
    arguments: Sequence[str] = ()
    methods: Methods = field(default_factory=dict)
    is_options: bool = False
    sends: Sequence[str] = ()
    holds: Sequence[str] = ()
    shown_by: Sequence[str] = ()
    api: str = ""
    platform: str = ""
    notation: str = ""
    provider: str = ""
    settings: Sequence[str] = ()
    source: str = ""
    date: str = ""

    @cached_property
    def pattern(self) -> Globs:
        return Globs(self.classes)

    @property
    def is_client(self) -> bool:
        """Of a provider's own SDK: it sends each request as it is."""
        return bool(self.platform) and not self.is_options

    def steps(self, method: str) -> Sequence[str]:
        """`setModel`, `withModel` and `fromModel` do what `model` does."""
        for name in (method, _plain(method)):
            if steps := self.methods.get(name) or self.table.methods.get(name):
                return [steps] if isinstance(steps, str) else steps
        return ()


@dataclass(frozen=True)
class Annotations:
    package: Sequence[str]
    system: str
    user: str
    variable: str
    resource: str
    memory: Sequence[str]
    provider: str
    notation: str
    other_notations: Mapping[str, str]
    source: str
    date: str


class Table:
    def __init__(self, written: Mapping[str, Any]) -> None:
        self.methods: Methods = written.get("builder-methods", {})
        self.switches: Mapping[str, Mapping[str, list[str]]] = written.get("builder-switches", {})
        self.builders = [Builder(self, **_keys(row)) for row in written.get("builders", ())]
        self.annotations = [Annotations(**_keys(row)) for row in written.get("annotations", ())]
        self.packages = tuple({name: None for row in self.builders for name in row.package})
        self.blank = Builder(self, is_options=True)
        sends = {name for row in self.builders for name in row.sends}
        self._setters = {*self.methods, *(name for row in self.builders for name in row.methods)} - sends

    def is_setter(self, method: str) -> bool:
        return method in self._setters or _plain(method) in self._setters

    def of_class(self, qualified: str) -> Builder | None:
        """The row of the outermost class in a dotted name."""
        if not in_package(qualified, self.packages):
            return None
        name = next((word for word in qualified.replace("()", "").split(".") if not word[:1].islower()), "")
        name = name or qualified.rpartition(".")[2]
        return next(
            (row for row in self.builders if row.pattern.match(name) and in_package(qualified, row.package)), None
        )


@cache
def table_of(language: str) -> Table:
    return Table(load_table(language) if (RULES_DIR / f"{language}.toml").is_file() else {})


@cache
def _plain(method: str) -> str:
    return re.sub(r"^(?:set|with|from|of|default)?([A-Z])", lambda found: found[1].lower(), method)


def _keys(row: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in row.items()}
