"""The ways in which libraries count tokens, as rows, and how a row reads the same four kinds from each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from promptlint.config.readers import Reader, choice, list_of, record, text
from promptlint.config.tables import load_table
from promptlint.model.errors import ConfigError
from promptlint.usage.fields import Fields, plain
from promptlint.usage.files import BadLine

_MAX_TOKENS = 10**12
_COUNTS = ("input", "output", "read", "write", "long-write", "reasoning", "total")
# `1.000` is left out: it is one or a thousand, by the country.
_WRITTEN_COUNT = re.compile(r"(\d{1,15}|[1-9]\d{0,2}(?:[,'’_\s]\d{3}){1,4})(?:[.,](?!000$)0+)?")

Sum = tuple[str, ...]  # names whose values are added
Spellings = tuple[Sum, ...]  # the first that is not zero counts


class Tokens(NamedTuple):
    """No token is in two of the first four."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    long_write: int = 0  # the part of `cache_write` with the longer lifetime

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def cached(self) -> int:
        return self.cache_read + self.cache_write

    def may_restate(self, other: "Tokens") -> bool:
        """Whether two reports on one line can be of the same response, and neither a running total."""
        return self.prompt == other.prompt or 0 < self.output == other.output

    def with_later(self, later: "Tokens") -> "Tokens":
        """Two reports of one response. Either may leave out the cache, or be from before its output ended."""
        fuller = later if later.prompt and later.cached >= self.cached else self
        return fuller._replace(output=max(self.output, later.output), long_write=max(self.long_write, later.long_write))


def _names(value: object) -> tuple[str, ...]:
    return (text(value),) if isinstance(value, str) else list_of(text)(value)


KEYS: dict[str, Reader] = {
    "name": text,
    "source": text,
    "cached": lambda value: choice(value, ("inside", "beside")),
    **dict.fromkeys((*_COUNTS, "beside-for", "model", "time", "ignore"), _names),
}


@dataclass(frozen=True, slots=True)
class Shape:
    counts: tuple[Spellings, ...]  # in the order of `_COUNTS`
    beside: bool  # cached tokens are no part of the input count
    beside_for: tuple[str, ...]  # nor are they for a model with one of these in its name
    model: tuple[str, ...]
    time: tuple[str, ...]
    ignore: tuple[str, ...]
    own: bool  # from the user's configuration

    @property
    def has_input(self) -> bool:
        return bool(self.counts[0])

    @property
    def cache_fields(self) -> int:
        return sum(len(names) for spellings in self.counts[2:5] for names in spellings)

    @property
    def names(self) -> set[str]:
        return {name for spellings in self.counts for names in spellings for name in names}

    def bound(self, names: Mapping[str, str]) -> "Shape | None":
        """The shape in a line's own names, given by their plain forms. None if what it starts with is not there."""
        if not any(terms[0] in names for terms in self.counts[0] or self.counts[1]):
            return None
        counts = tuple(
            tuple(filter(None, (tuple(names[term] for term in terms if term in names) for terms in spellings)))
            for spellings in self.counts
        )
        return Shape(counts, self.beside, self.beside_for, self.model, self.time, self.ignore, self.own)

    def read(self, fields: Fields, model: str | None) -> Tokens:
        """For a bound shape. Raises `BadLine`."""
        values = []
        for spellings in self.counts:
            value = 0
            for names in spellings:
                for name in names:
                    term = fields[name]
                    value += term if type(term) is int and 0 <= term <= _MAX_TOKENS else _count(name, term)
                if value:
                    break
            values.append(value)
        prompt, output, read, write, long_write, reasoning, total = values
        if reasoning and total == prompt + output + reasoning:  # xAI leaves reasoning out of the completion
            output += reasoning
        if self.beside or (self.beside_for and any(part in (model or "").lower() for part in self.beside_for)):
            if total == prompt + read + output and write <= prompt:  # LiteLLM sends Langfuse writes inside the input
                prompt -= write
            return Tokens(prompt, output, read, write, long_write)
        if read + write > prompt:
            raise BadLine(
                f"its {read + write:,} cached tokens are more than its input total of {prompt:,}; if they are counted "
                'apart, add a row under `usage-shapes` with cached = "beside"'
            )
        return Tokens(prompt - read - write, output, read, write, long_write)


def shapes(own_rows: Sequence[Mapping[str, Any]]) -> list[Shape]:
    """The user's shapes, then the built-in ones. Raises `ConfigError`."""
    own = [record(row, KEYS, "`usage-shapes`: ") for row in own_rows]
    if not all(row.get("input") and "cached" in row for row in own):
        raise ConfigError('`usage-shapes`: a row needs `input`, and `cached` = "inside" or "beside"')
    return [*(_shape(row, own=True) for row in own), *(_shape(row, own=False) for row in load_table("usage")["shapes"])]


def _shape(row: Mapping[str, Any], own: bool) -> Shape:
    counts = tuple(tuple(tuple(map(plain, terms.split("+"))) for terms in row.get(key, ())) for key in _COUNTS)
    model, time, ignore = (tuple(map(plain, row.get(key, ()))) for key in ("model", "time", "ignore"))
    return Shape(counts, row["cached"] == "beside", tuple(row.get("beside-for", ())), model, time, ignore, own)


def count_in(value: object) -> int | None:
    """Data frames write a column that has gaps as floats; CSV and OTLP write numbers as text."""
    if isinstance(value, str) and (written := _WRITTEN_COUNT.fullmatch(value.strip())):
        value = int(re.sub(r"\D", "", written[1]))
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= _MAX_TOKENS and not value % 1:
        return int(value)
    return None


def _count(name: str, value: object) -> int:
    if (count := count_in(value)) is None:
        raise BadLine(f"`{name.rpartition('.')[2]}` is {value!r:.40}, not a count of tokens")
    return count
