"""The figures that findings carry, in dollars per million requests. They assume a warm cache."""

from typing import NamedTuple

from promptlint.providers.arithmetic import break_even_hit_rate, cached_on, padded_size
from promptlint.providers.model import Model, Range

Dollars = tuple[float, float]  # low and high
_NOTHING = Range(0, 0)


class Padding(NamedTuple):
    size: int  # what to pad to
    missing: Range
    hit_rate: float | None  # above this it pays; None if it never does
    now: Dollars
    padded: Dollars


def dollars_per_million(model: Model, now: Range, fixed: Range, written: Range = _NOTHING) -> Dollars | None:
    """What is lost while only `now` tokens of a prefix are reused, where `fixed` could be.

    `written` is the prefix that every request writes, at a premium, and none reads.
    None if the model has no price, or nothing is lost.
    """
    if model.prices is None:
        return None
    read, premium = model.prices.read, model.ttl().write - 1
    losses = []
    for before, after, rewritten in zip(now, fixed, written, strict=True):
        for floor in model.floor:
            reused = cached_on(model, before, floor)
            gained = max(0, cached_on(model, after, floor) - reused)
            wasted = max(0, cached_on(model, rewritten, floor) - reused)
            losses.append(model.prices.input * (gained * (1 - read) + wasted * premium))
    return (min(losses), max(losses)) if any(losses) else None


def prefix_cost(model: Model, prefix: Range) -> Dollars | None:
    """What a stable prefix costs when as much of it is cached as the model allows."""
    if model.prices is None:
        return None
    saved = 1 - model.prices.read
    tokens = [size - cached_on(model, size, floor) * saved for size in prefix for floor in model.floor]
    return min(tokens) * model.prices.input, max(tokens) * model.prices.input


def padding(model: Model, prefix: Range) -> Padding | None:
    """What padding a prefix to the floor would do. None if the model has no price."""
    if model.prices is None:
        return None
    price, read = model.prices.input, model.prices.read
    size = padded_size(model.floor.high, model.step)
    return Padding(
        size,
        Range(max(0, size - prefix.high), max(0, size - prefix.low)),
        break_even_hit_rate(prefix.middle, size, read, model.ttl().write),
        (prefix.low * price, prefix.high * price),
        (size * read * price, size * read * price),
    )
