"""When requests came, reduced to what decides whether a stable prefix would have been in the cache."""

from array import array
from bisect import bisect_right

# An entry can be read once the first response starts. Requests this close to a cold one count as parallel to it.
READY_SECONDS = 1.0


class Arrivals:
    """Runs of requests with no gap longer than the shortest lifetime. Times may be added in any order.

    A run takes 24 bytes however many requests it has, so memory follows the time covered, not the traffic.
    """

    __slots__ = ("_at_start", "_ends", "_gap", "_starts", "requests")

    def __init__(self, shortest_ttl: float) -> None:
        self.requests = 0
        self._gap = shortest_ttl
        self._starts, self._ends, self._at_start = array("d"), array("d"), array("q")

    def add(self, time: float) -> None:
        self.requests += 1
        starts, ends, at_start = self._starts, self._ends, self._at_start
        run = bisect_right(starts, time + self._gap) - 1
        if run < 0 or time > ends[run] + self._gap:
            starts.insert(run + 1, time)
            ends.insert(run + 1, time)
            at_start.insert(run + 1, 1)
            return
        if time < starts[run] - READY_SECONDS:
            at_start[run] = 1
        elif time < starts[run] + READY_SECONDS:
            at_start[run] += 1
        starts[run], ends[run] = min(starts[run], time), max(ends[run], time)
        if run and starts[run] - ends[run - 1] <= self._gap:
            del starts[run], ends[run - 1], at_start[run]

    def misses(self, ttl: float, warm: bool = False) -> int:
        """How many requests found the cache cold. Warmed, only the first of parallel requests does."""
        previous_ends = (-float("inf"), *self._ends)
        cold = zip(self._starts, previous_ends, self._at_start, strict=False)
        return sum(1 if warm else parallel for start, end, parallel in cold if start - end > ttl)
