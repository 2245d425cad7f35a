"""Prices one prompt under each option: as it is, fixed, padded, with another lifetime, warmed, batched."""

from dataclasses import replace
from typing import NamedTuple

from promptlint.cost.traffic import LoggedUse, Traffic
from promptlint.providers import plans
from promptlint.providers.billing import TYPICAL_CONVERSATION, Unseen, bill, estimates, lifetime
from promptlint.providers.measure import Measure, all_known, size
from promptlint.providers.model import Range, Ttl
from promptlint.providers.simulator import cases, simulate, simulate_turn
from promptlint.usage.tally import at_full_price


class Sending(NamedTuple):
    """How a prompt is sent."""

    request: Measure
    ttl: Ttl
    padded_to: int = 0
    batch: bool = False
    uses_cache: bool = True

    @property
    def stable(self) -> Range:
        """The known text that calls share, and that an entry would hold."""
        return simulate(self.request).matched


class Scenario(NamedTuple):
    name: str
    sending: Sending
    cached: int  # tokens that a request reads from a warm cache; in a conversation, on average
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
    otherwise: Scenario | None = None  # as it is now, in the other case, where the cache's state is not known
    options: tuple[Scenario, ...] = ()

    @property
    def tokens(self) -> int:
        """The known text of a request."""
        return size(self.measure.parts).middle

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
    as_it_is, other, _ = cases(measure)
    now, traffic_now = Sending(as_it_is, lifetime(measure)), replace(traffic, warm=warmed)
    ttl = next((ttl for ttl in model.ttls if ttl.name == traffic.ttl), now.ttl)
    fixed = price("fixed", Sending(_fixed(as_it_is), ttl), traffic)
    padded = None
    if not fixed.cached and _can_pad(fixed.sending):
        request = plans.padded(fixed.sending.request)
        target = simulate(request).matched.low
        padded = price(f"padded to {target:,}", Sending(request, ttl, target), traffic)
    found = Estimate(
        measure,
        traffic,
        price("now", now, traffic_now),
        fixed,
        padded,
        price("no caching", Sending(measure, ttl, uses_cache=False), traffic),
        price("now, otherwise", now._replace(request=other), traffic_now) if other else None,
    )
    if traffic.logged:
        found = _as_logged(found, traffic.logged)
    return found._replace(options=_options(found))


def _as_logged(found: Estimate, logged: LoggedUse) -> Estimate:
    """The log says what is cached now. No fix is taken to read less than that."""
    model, traffic = found.measure.model, found.traffic
    amounts: tuple[float, ...] = ()
    if model.prices:
        input_price, output_price = model.prices.at(logged.tokens.prompt // logged.requests)
        billed = at_full_price(logged.tokens, model, model.prices.read) / logged.requests
        monthly = (billed * input_price + traffic.output_tokens * output_price) * traffic.requests_per_month / 1e6
        amounts = (monthly,) * len(found.now.amounts)
    cached = round(logged.tokens.cache_read / (logged.hits or 1))
    now = found.now._replace(cached=cached, hit_rate=logged.hits / logged.requests, amounts=amounts)
    is_as_good = cached and cached >= found.fixed.cached and amounts <= found.fixed.amounts
    return found._replace(now=now, fixed=now._replace(name="fixed") if is_as_good else found.fixed, otherwise=None)


def price(name: str, sending: Sending, traffic: Traffic) -> Scenario:
    request, prices = sending.request, sending.request.model.prices
    hit_rate = traffic.hit_rate(sending.ttl.seconds)
    amounts = []
    for end, floor in estimates(request):
        if prices:
            known = getattr(size(part for part in request.parts if part.text), end)  # a log has no padding in it
            tokens = bill(request, unseen_input(request, traffic, known), hit_rate, end, floor)
            billed = tokens.at_full_price(prices.read, sending.ttl.write) if sending.uses_cache else tokens.total
            input_price, output_price = prices.at(round(tokens.total), sending.batch)
            per_million = billed * input_price + traffic.output_tokens * output_price
            amounts.append(per_million * traffic.requests_per_month / 1e6)
    unseen = unseen_input(request, traffic, size(request.parts).middle)
    cached = round(bill(request, unseen).read) if sending.uses_cache else 0
    if cached and request.history:  # the later turns of a conversation find the cache warm
        hit_rate = 1 - (1 - hit_rate * bool(simulate(request).tokens.high)) / unseen.turns
    return Scenario(name, sending, cached, hit_rate if cached else 0.0, tuple(amounts))


def unseen_input(request: Measure, traffic: Traffic, known: int) -> Unseen:
    """What a log's average has beyond the known text is the history, if there is one, or else changing text."""
    logged = None if traffic.prompt_tokens is None else max(0, round(traffic.prompt_tokens) - known)
    turns = (traffic.turns or TYPICAL_CONVERSATION.turns) if request.history else 1
    if turns == 1:
        return Unseen(traffic.changing_tokens if logged is None else logged)
    if logged is not None and traffic.tokens_per_turn is None:
        return Unseen(0, turns, round(2 * logged / (turns - 1)))
    per_turn = TYPICAL_CONVERSATION.tokens_per_turn if traffic.tokens_per_turn is None else traffic.tokens_per_turn
    changing = traffic.changing_tokens if logged is None else max(0, logged - per_turn * (turns - 1) // 2)
    return Unseen(changing, turns, per_turn)


def _fixed(now: Measure) -> Measure:
    """A prompt that already caches is not said to gain from moving a few more words ahead of its marker."""
    fixed = plans.fixed(now)
    for use in (simulate, simulate_turn):
        before, after = use(now), use(fixed)
        gains_text = after.matched.middle >= before.matched.middle + now.tenth or not before.tokens.high
        if gains_text or after.reads_history > before.reads_history or (before.written and not now.turns):
            return fixed
    return now


def _can_pad(fixed: Sending) -> bool:
    request = fixed.request
    is_in_band = fixed.stable.middle >= max(1, request.tenth)
    return is_in_band and all_known(request.prefix) and not request.history


def _options(found: Estimate) -> tuple[Scenario, ...]:
    model, traffic = found.measure.model, found.traffic
    base = found.padded or found.fixed
    name = "padded" if found.padded else "fixed"
    options = []
    if base.cached:
        others = (ttl for ttl in model.ttls if ttl != base.sending.ttl)
        options += [price(f"{name}, {ttl.name} TTL", base.sending._replace(ttl=ttl), traffic) for ttl in others]
        warmed = price(f"{name}, warmed", base.sending, replace(traffic, warm=True))
        if warmed.hit_rate > base.hit_rate + 0.0005:
            options.append(warmed)
    if found.now.amounts != found.uncached.amounts:
        options.append(found.uncached)
    if model.prices and model.prices.batch and not found.measure.history:  # a turn waits for the one before it
        options.append(price("batch, no caching", found.uncached.sending._replace(batch=True), traffic))
        if model.batch_caches and base.cached:
            options.append(price(f"batch, {name}", base.sending._replace(batch=True), traffic))
    return tuple(options)
