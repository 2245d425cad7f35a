"""The input tokens that the simulated cache leaves to be paid for, over a call or over a conversation."""

from typing import Literal, NamedTuple

from promptlint.providers.arithmetic import cached_on
from promptlint.providers.measure import Measure, size
from promptlint.providers.model import Model, Range, Ttl
from promptlint.providers.simulator import CacheUse, simulate, simulate_turn

Dollars = tuple[float, float]  # low and high
End = Literal["middle", "low", "high"]  # of a range of tokens


class Unseen(NamedTuple):
    """The input that the code does not show."""

    changing: int = 0  # tokens in each request: the question, the data
    turns: int = 1  # requests in a conversation, for a prompt with a history
    tokens_per_turn: int = 0  # what each adds to the history


class Bill(NamedTuple):
    """The input tokens of an average request."""

    total: float
    read: float
    written: float

    def at_full_price(self, read: float, write: float) -> float:
        """What they cost, in tokens at the full price."""
        return self.total + self.read * (read - 1) + self.written * (write - 1)


_NO_MORE = Unseen()
TYPICAL_CONVERSATION = Unseen(turns=10, tokens_per_turn=500)  # a short chat, or a small task for an agent


def bill(measure: Measure, unseen: Unseen = _NO_MORE, hit_rate: float = 1, end: End = "middle", floor: int = 0) -> Bill:
    """`hit_rate` is the chance that a call finds the cache warm. The later turns of a conversation always do."""
    model = measure.model

    def known(tokens: Range) -> int:
        return int(getattr(tokens, end))

    def cached(tokens: int) -> int:
        return cached_on(model, tokens, floor or model.floor.low)

    def written(use: CacheUse, history: int) -> int:
        """The changing tokens are written with the last part that changes."""
        has_all = bool(use.written) and not any(map(measure.per_call, measure.parts[len(use.written) :]))
        has_history = any(part.block.kind == "history" for part in use.written)
        return cached(known(size(use.written)) + unseen.changing * has_all + history * has_history)

    first, request = simulate(measure), known(size(measure.parts)) + unseen.changing
    shared = cached(known(first.matched))
    total, read = float(request), shared * hit_rate
    wrote = max(shared, written(first, 0)) - read
    turns = unseen.turns if measure.history else 1
    later = simulate_turn(measure) if turns > 1 else first
    for turn in range(1, turns):
        history = turn * unseen.tokens_per_turn
        if later.reads_history:
            reads = cached(known(later.matched) + unseen.changing + history - unseen.tokens_per_turn)
            upto = max(cached(known(later.matched) + unseen.changing + history), written(later, history))
        else:
            reads, upto = cached(known(later.matched)), written(later, history)
        total, read, wrote = total + request + history, read + reads, wrote + max(0, upto - reads)
    return Bill(total / turns, read / turns, wrote / turns)


def lifetime(measure: Measure) -> Ttl:
    """That of its first marker, or the model's default."""
    return measure.model.ttl(next((mark.marker.ttl for mark in measure.marks if mark.marker), None))


def dollars_per_million(measure: Measure, unseen: Unseen = _NO_MORE) -> list[float]:
    """What its input costs on a warm cache, for each size and floor that could hold, the best estimate first.

    Empty if the model has no price.
    """
    prices, write = measure.model.prices, lifetime(measure).write
    if prices is None:
        return []
    bills = (bill(measure, unseen, 1, end, floor) for end, floor in estimates(measure))
    return [prices.input * one.at_full_price(prices.read, write) for one in bills]


def saving(before: Measure, after: Measure) -> Dollars | None:
    """Dollars per million requests, on the known text. None if the model has no price, or nothing is saved."""
    costs = zip(dollars_per_million(before), dollars_per_million(after), strict=True)
    saved = [max(0.0, now - then) for now, then in costs]
    return (min(saved), max(saved)) if any(saved) else None


def prefix_cost(model: Model, prefix: Range) -> Dollars | None:
    """What a stable prefix costs in a million requests, when as much of it is cached as the model allows."""
    if model.prices is None:
        return None
    saved = 1 - model.prices.read
    tokens = [size - cached_on(model, size, floor) * saved for size in prefix for floor in model.floor]
    return min(tokens) * model.prices.input, max(tokens) * model.prices.input


def estimates(measure: Measure) -> list[tuple[End, int]]:
    """Each end of the token count with each floor that is claimed, the best estimate first."""
    ends: tuple[End, ...] = ("middle", "low", "high")
    return [(end, floor) for end in ends for floor in dict.fromkeys(measure.model.floor)]
