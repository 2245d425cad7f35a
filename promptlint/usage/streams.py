"""Joins the lines that report on one response, such as the chunks of a stream."""

from collections.abc import Iterable, Iterator

from promptlint.usage.records import Record

MAX_OPEN = 2_000  # responses that may be under way at once


def joined(records: Iterable[Record]) -> Iterator[Record]:
    """One record for each response, not always in the order of the lines."""
    held: dict[object, Record] = {}
    for record in records:
        key: object = record.response_id or (record.line if record.starts_stream else None)
        if record.ends_stream and key not in held:
            key = _start_of(record, held)
        if key is None:
            yield record
        elif first := held.get(key):
            held[key] = _together(first, record)
        else:
            held[key] = record
            if len(held) > MAX_OPEN:
                yield held.pop(next(iter(held)))
    yield from held.values()


def _start_of(end: Record, held: dict[object, Record]) -> object:
    """The end of a Claude stream names no response. Its start is the latest open one that looks like it."""
    best, best_fit = None, (False, False)
    for key in reversed(held):
        if (start := held[key]).starts_stream:
            same_counts = not end.tokens.prompt or start.tokens.input == end.tokens.input
            fit = (all(own in (None, its) for own, its in zip(end.labels, start.labels, strict=True)), same_counts)
            if all(fit):
                return key
            if best is None or fit > best_fit:
                best, best_fit = key, fit
    return best


def _together(first: Record, later: Record) -> Record:
    return first._replace(
        model=first.model or later.model,
        tokens=first.tokens.with_later(later.tokens),
        time=later.time if first.time is None else first.time,
        labels=tuple(its if own is None else own for own, its in zip(first.labels, later.labels, strict=True)),
        starts_stream=first.starts_stream and not later.ends_stream,
    )
