"""What one request costs. Sizes are in tokens, and `read` and `write` are multiples of the input price."""

from promptlint.providers.model import Model, Range


def cached_part(prefix: int, floor: int, step: int = 1) -> int:
    """How much of a stable prefix is cached."""
    whole_steps = prefix - prefix % step
    return whole_steps if whole_steps >= floor else 0


def padded_size(floor: int, step: int = 1) -> int:
    """The shortest prefix of which anything is cached."""
    return floor + -floor % step


def break_even_hit_rate(uncached: int, cached: int, read: float, write: float = 1) -> float | None:
    """The hit rate above which caching so many tokens is cheaper than sending `uncached` ones; None if none is."""
    if cached * read >= uncached:
        return None
    return 0.0 if cached * write <= uncached else (write - uncached / cached) / (write - read)


def cached_on(model: Model, prefix: int, floor: int) -> int:
    """`cached_part` with a model's step and cap. The floor is one end of its range."""
    return cached_part(min(prefix, model.max_cached or prefix), floor, model.step)


def cacheable(model: Model, prefix: Range) -> Range:
    """The least and the most that a model caches of a stable prefix."""
    return Range(cached_on(model, prefix.low, model.floor.high), cached_on(model, prefix.high, model.floor.low))
