"""Takes traffic from a usage log, for the configuration's rows that name a label."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from operator import add

from promptlint.cost.traffic import MONTH_SECONDS, LoggedUse, Traffic
from promptlint.reports.figures import duration
from promptlint.reports.terminal import plural
from promptlint.usage.arrivals import Arrivals
from promptlint.usage.records import Record
from promptlint.usage.shapes import Tokens

_SHORTEST_TTL = 60
_MAX_MODELS = 100


@dataclass(slots=True)
class Logged:
    """The requests with one label."""

    requests: int = 0
    hits: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    models: Counter[str] = field(default_factory=Counter)
    arrivals: Arrivals = field(default_factory=lambda: Arrivals(_SHORTEST_TTL))
    seconds: float = 0  # that the whole log covers

    @property
    def model(self) -> str | None:
        return next((model for model, _ in self.models.most_common(1)), None)

    def add(self, record: Record) -> None:
        self.requests += 1
        self.hits += record.tokens.cache_read > 0
        self.tokens = Tokens(*map(add, self.tokens, record.tokens))
        if record.model and (record.model in self.models or len(self.models) < _MAX_MODELS):
            self.models[record.model] += 1
        if record.time is not None:
            self.arrivals.add(record.time)

    def over(self, traffic: Traffic) -> Traffic:
        """The traffic, with all that the log knows replaced."""
        traffic = replace(
            traffic,
            prompt_tokens=self.tokens.prompt / self.requests,
            output_tokens=round(self.tokens.output / self.requests),
            logged=LoggedUse(self.requests, self.hits, self.tokens),
        )
        seen = f"from the log's {plural(self.requests, 'request')}"
        if self.seconds and self.arrivals.requests:
            return replace(
                traffic,
                requests_per_month=self.requests * MONTH_SECONDS / self.seconds,
                arrivals=self.arrivals,
                origin=f"scaled {seen} in {duration(self.seconds)}",
            )
        if traffic.origin:
            return traffic
        return replace(traffic, requests_per_month=self.requests, origin=f"{seen} with no times, as one month")


def label_names(labels: Sequence[Mapping[str, str] | None]) -> list[str]:
    """What to ask `Logs` for."""
    return list(dict.fromkeys(name for label in labels for name in label or ()))


def read_labels(records: Iterable[Record], labels: Sequence[Mapping[str, str] | None]) -> list[Logged]:
    """What the log holds for each label, in one pass."""
    places = {name: place for place, name in enumerate(label_names(labels))}
    found = [Logged() for _ in labels]
    wanted = [(label.items(), logged) for label, logged in zip(labels, found, strict=True) if label is not None]
    first, last = inf, -inf
    for record in records:
        if record.time is not None:
            first, last = min(first, record.time), max(last, record.time)
        for label, logged in wanted:
            if all(record.labels[places[name]] == value for name, value in label):
                logged.add(record)
    return [replace(logged, seconds=max(0, last - first)) for logged in found]
