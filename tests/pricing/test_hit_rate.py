"""Predicted hit rates, against a cache that is simulated one event at a time."""

import heapq
import random

import pytest

from promptlint.cost.traffic import MONTH_SECONDS, Traffic
from promptlint.usage.arrivals import Arrivals


def simulate(per_month, burst, warm, ttl, bursts=25_000):
    """The hit rate, and the times of the requests."""
    chance = random.Random(per_month + burst)
    events, clock = [], 0
    for _ in range(bursts):
        clock += chance.expovariate(per_month / burst / MONTH_SECONDS)
        events += [(clock, "request", burst - 1)] if warm else [(clock, "request", 0)] * burst
    heapq.heapify(events)
    expires, hits, times = -1, 0, []
    while events:
        now, event, waiting = heapq.heappop(events)
        if event == "response":
            expires = max(expires, now + ttl)
            for _ in range(waiting):
                heapq.heappush(events, (now + 0.01, "request", 0))
            continue
        times.append(now)
        if hit := now < expires:
            hits += 1
            expires = now + ttl
        if waiting or not hit:
            heapq.heappush(events, (now + chance.uniform(1, 2), "response", waiting))
    return hits / len(times), times


@pytest.mark.parametrize(
    ("per_month", "burst", "warm", "ttl"),
    [
        pytest.param(1_000_000, 1, False, 300, id="steady"),
        pytest.param(20_000, 1, False, 300, id="moderate"),
        pytest.param(3_000, 1, False, 300, id="sparse"),
        pytest.param(500, 1, False, 3600, id="sparse, 1h"),
        pytest.param(20_000, 4, False, 300, id="bursty"),
        pytest.param(3_000, 4, False, 3600, id="bursty, 1h"),
        pytest.param(6_000, 4, True, 300, id="bursty, warmed"),
    ],
)
def test_predictions_are_within_one_point_of_the_simulation(per_month, burst, warm, ttl):
    simulated, times = simulate(per_month, burst, warm, ttl)
    assert Traffic(per_month, burst, warm).hit_rate(ttl) == pytest.approx(simulated, abs=0.01)
    arrivals = Arrivals(300)
    for time in times:
        arrivals.add(time)
    assert Traffic(arrivals=arrivals).hit_rate(ttl) == pytest.approx(simulated, abs=0.01)


def test_logged_times_may_come_in_any_order():
    _, times = simulate(30_000, 3, False, 300, bursts=1000)
    ordered, shuffled = Arrivals(300), Arrivals(300)
    for time, other in zip(times, random.Random(0).sample(times, len(times)), strict=True):
        ordered.add(time)
        shuffled.add(other)
    assert [shuffled.misses(ttl) for ttl in (300, 900)] == [ordered.misses(ttl) for ttl in (300, 900)]
    assert shuffled.misses(300, warm=True) == ordered.misses(300, warm=True) < ordered.misses(300)
