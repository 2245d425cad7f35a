"""Adds records up by label, and prices them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import compress
from operator import add
from typing import NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.errors import ConfigError
from promptlint.providers import Model, resolve
from promptlint.usage.arrivals import Arrivals
from promptlint.usage.records import PERIODS, Record
from promptlint.usage.shapes import Tokens
from promptlint.usage.timeline import Timeline

MAX_STREAMS = 20_000


@dataclass(slots=True)
class Stream:
    """The requests of one group to one model: those that could share a cache entry."""

    model: Model
    arrivals: Arrivals
    long_ttl: bool = False

    def predicted_misses(self) -> int:
        if self.model.activation == "none":
            return self.arrivals.requests
        return self.arrivals.misses(self.model.ttls[-1 if self.long_ttl else 0].seconds)


@dataclass(slots=True)
class Group:
    key: str | None
    series: str | None = None  # its key in the timeline
    requests: int = 0
    hits: int = 0
    cacheable: int = 0  # requests long enough for the cache, as far as is known
    unpriced: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    cost: float = 0  # of the priced requests, as is the next
    cost_uncached: float = 0
    streams: dict[str | None, Stream] = field(default_factory=dict)

    @property
    def total_tokens(self) -> int:
        return self.tokens.prompt + self.tokens.output

    @property
    def hit_rate(self) -> float:
        return self.hits / self.requests

    @property
    def cached_share(self) -> float:
        return self.tokens.cache_read / (self.tokens.prompt or 1)

    @property
    def timed(self) -> int:
        return sum(stream.arrivals.requests for stream in self.streams.values())

    @property
    def predicted_hit_rate(self) -> float | None:
        """What one stable prefix for each model would get from requests at these times."""
        misses = sum(stream.predicted_misses() for stream in self.streams.values())
        return 1 - misses / self.timed if self.timed else None

    @property
    def priced(self) -> bool:
        return self.unpriced < self.requests

    @property
    def never_reads(self) -> bool:
        return bool(self.tokens.cache_write and not self.tokens.cache_read)

    def add(self, record: Record, model: Model) -> None:
        tokens = record.tokens
        self.requests += 1
        self.hits += tokens.cache_read > 0
        self.cacheable += tokens.input < tokens.prompt or _could_cache(tokens.prompt, model)
        self.tokens = Tokens(*map(add, self.tokens, tokens))
        if bill := _bill(record, model):
            self.cost += bill[0] * record.price
            self.cost_uncached += bill[1] * record.price
        else:
            self.unpriced += 1
        stream = self.streams.get(record.model)
        if stream is None:
            stream = self.streams[record.model] = Stream(model, Arrivals(model.ttl().seconds))
        stream.long_ttl |= tokens.long_write > 0
        if record.time is not None:
            stream.arrivals.add(record.time)


class Tally(NamedTuple):
    by: Sequence[str]
    groups: list[Group]  # in order of time if they are periods, and else with the most tokens first
    timeline: Timeline  # by the labels that are not periods


def tally(records: Iterable[Record], by: Sequence[str], settings: Settings) -> Tally:
    """The records' labels are those of `by`. Raises `ConfigError` if there are too many groups."""
    model_of = lru_cache(MAX_STREAMS)(partial(resolve, settings=settings))
    periods = [label in PERIODS for label in by]
    groups: dict[tuple[str | None, ...], Group] = {}
    timeline = Timeline()
    streams = 0
    for record in records:
        group = groups.get(record.labels)
        if group is None:
            lasting = [label for label, period in zip(record.labels, periods, strict=True) if not period]
            group = groups[record.labels] = Group(_key(record.labels), _key(lasting) if lasting else "all")
        streams += record.model not in group.streams
        if streams > MAX_STREAMS:
            raise ConfigError(
                f"--by {','.join(by)} gives more than the limit of {MAX_STREAMS:,} pairs of group and model; "
                "use a label with fewer values"
            )
        group.add(record, model_of(record.model or settings.model))
        if record.time is not None:
            timeline.add(group.series, record.time, record.tokens)

    def order(labels: tuple[str | None, ...]) -> tuple[object, ...]:
        when = [label or "" for label in compress(labels, periods)]
        return when, -groups[labels].total_tokens, groups[labels].key or ""

    return Tally(by, [groups[labels] for labels in sorted(groups, key=order)], timeline)


def _key(labels: Sequence[str | None]) -> str | None:
    return " / ".join(label or "" for label in labels) if any(label is not None for label in labels) else None


def _could_cache(prompt: int, model: Model) -> bool:
    return model.activation != "none" and (prompt >= model.floor.low or not model.floor_known)


def at_full_price(tokens: Tokens, model: Model, read: float) -> float:
    """What logged input costs, in tokens at the full price."""
    long_write = min(tokens.long_write, tokens.cache_write)
    written = (tokens.cache_write - long_write) * model.ttls[0].write + long_write * model.ttls[-1].write
    return tokens.input + tokens.cache_read * read + written


def _bill(record: Record, model: Model) -> tuple[float, float] | None:
    """What a request cost, and what it would have cost with no cache, in dollars."""
    tokens, prices = record.tokens, model.prices
    if prices is None or (prices.output is None and tokens.output):
        return None
    input_price, output_price = prices.at(tokens.prompt, record.batch)
    billed = at_full_price(tokens, model, prices.read)
    output = tokens.output * output_price
    return (billed * input_price + output) / 1e6, (tokens.prompt * input_price + output) / 1e6
