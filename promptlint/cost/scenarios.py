"""Prices one prompt under each option: as it is, fixed, padded, with another lifetime, warmed, batched."""

from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from promptlint.checks.measure import NOTHING, Measure, size
from promptlint.cost.traffic import Traffic
from promptlint.model.layout import Kind
from promptlint.providers import Model, Range
from promptlint.providers.arithmetic import billed_tokens, cached_on, padded_size
from promptlint.providers.model import Ttl


class Plan(NamedTuple):
    """How a prompt is sent. Sizes are of its known text."""

    known: Range
    reused: Range
    ttl: Ttl
    written: Range = NOTHING  # to the cache by every request, and never read
    writes_changing: bool = False  # the changing tokens are written with it
    padded_to: int = 0
    batch: bool = False


class Scenario(NamedTuple):
    name: str
    plan: Plan
    cached: int
    hit_rate: float
    # Dollars a month for each size and floor that could hold, the best estimate first. Empty with no price.
    amounts: tuple[float, ...]

    @property
    def monthly(self) -> float | None:
        return self.amounts[0] if self.amounts else None


class Estimate(NamedTuple):
    measure: Measure
    traffic: Traffic
    now: Scenario
    fixed: Scenario
    padded: Scenario | None
    uncached: Scenario
    options: tuple[Scenario, ...] = ()

    @property
    def best(self) -> Scenario:
        """The fix, with padding if that is cheaper."""
        return self.padded if self.padded and self.padded.amounts < self.fixed.amounts else self.fixed

    @property
    def savings(self) -> list[float]:
        return [now - best for now, best in zip(self.now.amounts, self.best.amounts, strict=True)]

    @property
    def caching_loses(self) -> bool:
        return bool(self.fixed.cached) and self.fixed.amounts[:1] > self.uncached.amounts[:1]


def estimate(measure: Measure, traffic: Traffic) -> Estimate:
    model, fan_out = measure.model, measure.layout.fan_out
    warmed = bool(fan_out and fan_out.warmed)
    traffic = replace(traffic, warm=traffic.warm or warmed)
    now = _as_written(measure)
    stable = _once_fixed(measure, now.reused)
    ttl = next((ttl for ttl in model.ttls if ttl.name == traffic.ttl), now.ttl)
    fixed = price("fixed", Plan(now.known, stable, ttl), model, traffic)
    padded = None
    if not fixed.cached and _can_pad(measure, stable):
        plan = fixed.plan._replace(padded_to=padded_size(model.floor.high, model.step))
        padded = price(f"padded to {plan.padded_to:,}", plan, model, traffic)
    found = Estimate(
        measure,
        traffic,
        price("now", now, model, replace(traffic, warm=warmed)),
        fixed,
        padded,
        price("no caching", Plan(now.known, NOTHING, ttl), model, traffic),
    )
    return found._replace(options=_options(found))


def price(name: str, plan: Plan, model: Model, traffic: Traffic) -> Scenario:
    hit_rate = traffic.hit_rate(plan.ttl.seconds)
    sizes = zip(*((part.middle, *part) for part in (plan.known, plan.reused, plan.written)), strict=True)
    cached, amounts = [], []
    for known, reused, written in sizes:
        logged = traffic.prompt_tokens
        changing = traffic.changing_tokens if logged is None else max(0, round(logged) - known)
        padding = max(0, plan.padded_to - reused)
        total = known + padding + changing
        for floor in model.floor:
            cached.append(cached_on(model, reused + padding, floor))
            if model.prices:
                wasted = max(0, cached_on(model, written + changing * plan.writes_changing, floor) - cached[-1])
                billed = billed_tokens(total, cached[-1], hit_rate, model.prices.read, plan.ttl.write)
                billed += wasted * (plan.ttl.write - 1)
                input_price, output_price = model.prices.at(total, plan.batch)
                per_million = billed * input_price + traffic.output_tokens * output_price
                amounts.append(per_million * traffic.requests_per_month / 1e6)
    return Scenario(name, plan, cached[0], hit_rate if cached[0] else 0.0, tuple(amounts))


def assumes_marker(measure: Measure) -> bool:
    """Whether a marker could be added out of sight. No saving is claimed for adding one then."""
    layout = measure.layout
    return measure.opt_in and not measure.marked and (bool(layout.hidden_marker) or layout.reach != "request")


def _as_written(measure: Measure) -> Plan:
    marks, change = measure.marks, measure.first_change
    reused = measure.now
    if assumes_marker(measure):
        reused = size(takewhile(lambda part: not change or part.block is not change.block, measure.shared))
    ttl = measure.model.ttl(next((mark.marker.ttl for mark in marks if mark.marker), None))
    wastes = measure.written != NOTHING
    writes_changing = wastes and not any(map(measure.per_call, measure.parts[marks[-1].end :]))
    return Plan(size(measure.parts), reused, ttl, measure.written, writes_changing)


def _once_fixed(measure: Measure, reused: Range) -> Range:
    """A prompt that already caches is not said to gain from moving a few more words ahead of its marker."""
    if measure.model.activation == "none":
        return NOTHING
    caches = reused.middle >= measure.model.floor.low
    return reused if caches and measure.fixed.middle < reused.middle + measure.tenth else max(measure.fixed, reused)


def _can_pad(measure: Measure, stable: Range) -> bool:
    unsized = any(part.kind in (Kind.UNKNOWN, Kind.DOCUMENT) for part in measure.prefix)
    return stable.middle >= max(1, measure.tenth) and not unsized and not measure.history


def _options(found: Estimate) -> tuple[Scenario, ...]:
    model, traffic = found.measure.model, found.traffic
    base = found.padded or found.fixed
    name = "padded" if found.padded else "fixed"
    options = []
    if base.cached:
        others = (ttl for ttl in model.ttls if ttl != base.plan.ttl)
        options += [price(f"{name}, {ttl.name} TTL", base.plan._replace(ttl=ttl), model, traffic) for ttl in others]
        warmed = price(f"{name}, warmed", base.plan, model, replace(traffic, warm=True))
        if warmed.hit_rate > base.hit_rate + 0.0005:
            options.append(warmed)
    if found.now.amounts != found.uncached.amounts:
        options.append(found.uncached)
    if model.prices and model.prices.batch:
        options.append(price("batch, no caching", found.uncached.plan._replace(batch=True), model, traffic))
        if model.batch_caches and base.cached:
            options.append(price(f"batch, {name}", base.plan._replace(batch=True), model, traffic))
    return tuple(options)
