"""The cached share of each series over time, and the moment at which a cache was lost."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from promptlint.usage.shapes import Tokens

MAX_PERIODS = 40_000  # of all series together; past it, periods are made longer
FEW_REQUESTS = 20  # fewer say nothing about a share
# A cache is lost if it served this share of the input or more, and now serves under half of what it did.
_WORTH_LOSING = 0.2
_DAY = 86_400
_LENGTHS = (60, 300, 900, 3_600, 6 * 3_600, *(_DAY * 2**power for power in range(22)))  # each divides the next


class Period(NamedTuple):
    start: float  # the time of its first request
    requests: int
    prompt_tokens: int
    read_tokens: int

    @property
    def cached_share(self) -> float:
        return self.read_tokens / (self.prompt_tokens or 1)

    def plus(self, other: "Period") -> "Period":
        return Period(min(self[0], other[0]), self[1] + other[1], self[2] + other[2], self[3] + other[3])


class Loss(NamedTuple):
    before: Period
    after: Period


class Timeline:
    def __init__(self) -> None:
        self.seconds = _LENGTHS[0]
        self._series: dict[str | None, dict[int, Period]] = defaultdict(dict)
        self._periods = 0

    def add(self, key: str | None, time: float, tokens: Tokens) -> None:
        series, number = self._series[key], int(time // self.seconds)
        period = Period(time, 1, tokens.prompt, tokens.cache_read)
        if earlier := series.get(number):
            series[number] = earlier.plus(period)
            return
        series[number] = period
        self._periods += 1
        while self._periods > MAX_PERIODS and self.seconds < _LENGTHS[-1]:
            self.seconds = _LENGTHS[_LENGTHS.index(self.seconds) + 1]
            for name, periods in self._series.items():
                self._series[name] = regrouped(periods.values(), self.seconds)
            self._periods = sum(map(len, self._series.values()))

    def series(self) -> dict[str | None, list[Period]]:
        """The periods of each in order, the series with the most tokens first."""
        sizes = {key: sum(period.prompt_tokens for period in of.values()) for key, of in self._series.items()}
        return {key: sorted(self._series[key].values()) for key in sorted(sizes, key=lambda k: (-sizes[k], k or ""))}

    def length_for(self, most: int) -> int:
        """The shortest length of period that covers the whole log in so many."""
        starts = [period.start for periods in self._series.values() for period in periods.values()]
        first, last = min(starts, default=0), max(starts, default=0)
        fitting = (length for length in _LENGTHS if length >= self.seconds and last // length - first // length < most)
        return next(fitting, _LENGTHS[-1])


def regrouped(periods: Iterable[Period], seconds: int) -> dict[int, Period]:
    """Longer periods, by their numbers since 1970."""
    longer: dict[int, Period] = {}
    for period in periods:
        number = int(period.start // seconds)
        longer[number] = longer[number].plus(period) if number in longer else period
    return longer


def loss_in(periods: Sequence[Period]) -> Loss | None:
    """The sharpest fall of the cached share, if the latest requests have not recovered from it."""
    tails = list(periods)
    for index in reversed(range(len(tails) - 1)):
        tails[index] = tails[index].plus(tails[index + 1])
    latest = next((tail for tail in reversed(tails) if tail.requests >= FEW_REQUESTS), None)
    best, sharpest, head = None, 0.0, None
    for period, tail in zip(periods, tails[1:], strict=False):
        head = head.plus(period) if head else period
        if latest and min(head.requests, tail.requests) >= FEW_REQUESTS and head.cached_share >= _WORTH_LOSING:
            # The variance between the two sides: it peaks at a step, however long either side is.
            weight = head.prompt_tokens * tail.prompt_tokens
            sharpness = weight * (head.cached_share - tail.cached_share) ** 2
            if sharpness > sharpest and max(tail.cached_share, latest.cached_share) < head.cached_share / 2:
                best, sharpest = Loss(head, tail), sharpness
    return best
