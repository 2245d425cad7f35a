"""Lists, tuples and sets."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from promptlint.analysis.limits import MAX_OPTIONS, MAX_UNROLLED
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import bounded, choose, each_option, is_none, keep_options, options_of
from promptlint.analysis.values.types import (
    Choice,
    Const,
    Map,
    Member,
    Opaque,
    Repeat,
    Seq,
    SeqPart,
    Splice,
    Str,
    Value,
    changed,
)
from promptlint.model.layout import Kind, Rewrite
from promptlint.model.spans import Span

_FIRST_EXCHANGE = 3  # messages, the system's among them


def as_seq(value: Value) -> Seq:
    match value:
        case Seq():
            return value
        case Opaque():
            return Seq([Splice(value)])
        case Choice():
            return Seq([Splice(value)])
        case Map():
            return mappings.keys(value)
    return Seq()


def inlined(value: Value) -> tuple[SeqPart, ...]:
    """The parts that an iterable adds to a list."""
    items = as_seq(value)
    if items.order is None or not _may_be_shuffled(items):
        return items.parts
    return (Repeat(Seq(items.parts), items.order),)


def _may_be_shuffled(items: Seq) -> bool:
    known = Seq(items.parts).items
    if known is not None and len(known) < 2:
        return False
    # Numbers hash the same in every process.
    found = list(_elements(items, items.order.span)) if items.is_set and items.order else []
    return not found or not all(
        isinstance(item, Const) or getattr(item, "reason", "") == holes.COUNTED for item in found
    )


def concat(left: Value, right: Value) -> Value:
    if isinstance(left, Seq) and left.is_set:
        order = left.order and changed(left.order, sortable=left.order.sortable and _are_texts(right, left.order.span))
        return bounded(Seq((*left.parts, *as_seq(right).parts), order, is_set=True))
    window = left.maxlen if isinstance(left, Seq) else None
    is_slid = window and isinstance(right, Opaque) and right.kind is Kind.HISTORY
    added = inlined(rewritten(right, window) if window and is_slid else right)
    return bounded(Seq((*inlined(left), *added), is_tuple=isinstance(left, Seq) and left.is_tuple, maxlen=window))


def as_list(value: Value) -> Value:
    return each_option(value, lambda option: option if isinstance(option, Opaque) else Seq(inlined(option)))


def as_set(value: Value, label: str, span: Span) -> Seq:
    items = in_order(as_seq(value), plain=False)
    assert isinstance(items, Seq)
    return shuffled(items, label, span, f"`{label}` is a set, whose order differs from process to process", is_set=True)


def shuffled(items: Seq, label: str, span: Span, why: str, is_set: bool = False) -> Seq:
    sortable = bool(items.parts) and _are_texts(items, span)
    return Seq(items.parts, replace(holes.source(Kind.ORDER, label, span, why), sortable=sortable), is_set)


def _are_texts(items: Value, span: Span) -> bool:
    return all(isinstance(item, Str) and type(item) is not Member for item in _elements(items, span))


def in_order(value: Value, plain: bool = True) -> Value:
    """`sorted(value)`. With a key or in reverse, the order is stable but not known."""

    def of(option: Value) -> Value:
        if not isinstance(option, Seq | Map):
            return option
        items = as_seq(option)
        parts = items.parts
        if len(parts) == 1 and isinstance(parts[0], Repeat) and parts[0].order and isinstance(parts[0].body, Seq):
            parts = parts[0].body.parts
        texts = {
            text: part for part in parts if isinstance(part, Str) and (text := strings.known_text(part)) is not None
        }
        if plain and len(texts) == len(parts):
            return Seq([texts[text] for text in sorted(texts)])
        return Seq([_part_in_order(part, plain) for part in parts])

    return each_option(value, of)


def _part_in_order(part: SeqPart, plain: bool) -> SeqPart:
    if isinstance(part, Repeat) and isinstance(part.body, Seq):
        return Repeat(Seq([_part_in_order(inner, plain) for inner in part.body.parts]))
    if isinstance(part, Splice) and isinstance(part.value, Choice):
        return Splice(Choice([in_order(option, plain) for option in part.value.options], part.value.key))
    return part


def iterated(value: Value, span: Span) -> Seq:
    """An iterable as parts that a loop can follow: few enough, and with any shuffling made explicit."""
    if not isinstance(value, Seq | Map | Opaque | Choice):
        return Seq() if is_none(value) else Seq([Splice(holes.summary(value, "items", span))])
    parts = inlined(value)
    return Seq(parts if len(parts) <= MAX_UNROLLED else (*parts[:MAX_UNROLLED], Repeat(Seq(parts[MAX_UNROLLED:]))))


def passes_over(value: Value | SeqPart) -> int:
    """How often the body of a loop over a value is evaluated."""
    match value:
        case Choice():
            return sum(map(passes_over, value.options))
        case Seq():
            return sum(1 if isinstance(part, Value) else passes_over(part) for part in value.parts)
        case Splice():
            return passes_over(value.value)
        case Repeat():
            return passes_over(value.body)
        case Map():
            return len(value.entries) + (not value.is_closed)
    return 1


def blurred(value: Value, span: Span) -> Seq:
    """The same items, in a number and sequence that are not known."""
    parts = as_seq(value)
    orders = (part.order for part in (parts, *parts.parts) if isinstance(part, Seq | Repeat))
    return Seq([Repeat(Seq([element(value, span)]), next(filter(None, orders), None))])


def _elements(value: Value, span: Span) -> Iterator[Value]:
    if isinstance(value, Opaque):
        # `history` names a list; an item of `query` or `context` could be anything.
        if value.kind is Kind.UNKNOWN:
            yield changed(holes.part_of(value, value.label, span), rewrite=value.rewrite)
        else:
            yield changed(holes.derive(value), is_turn=value.is_turn or value.kind is Kind.HISTORY)
    elif isinstance(value, Choice):
        for option in value.options:
            yield from _elements(option, span)
    elif isinstance(value, Seq | Map):
        for part in as_seq(value).parts:
            if isinstance(part, Value):
                yield part
            else:
                yield from _elements(part.body if isinstance(part, Repeat) else part.value, span)
    elif not is_none(value):
        yield holes.summary(value, "an item", span)


def element(value: Value, span: Span) -> Value:
    """Any one item."""
    found = [item for item, _ in zip(_elements(value, span), range(MAX_OPTIONS), strict=False)]
    return choose(found) if found else holes.unknown("an item", span, "the list looks empty here")


def representatives(run: SeqPart, span: Span) -> list[Value]:
    """Any one item of a run; of messages, one for each role, so that none lends its text to another's role."""
    item, by_role = element(Seq([run]), span), dict[str | None, list[Value]]()
    for option in options_of(item):
        by_role.setdefault(strings.known_text(option.get("role")) if isinstance(option, Map) else None, []).append(
            option
        )
    return [item] if len(by_role.keys() - {None}) < 2 else [choose(options) for options in by_role.values()]


def some_of(value: Value) -> Repeat:
    """Those items that a filter keeps."""
    return Repeat(Seq(as_seq(value).parts))


def stepped(value: Value, is_reversed: bool, span: Span) -> Value:
    """`value[::step]`."""
    if not isinstance(value, Seq):
        return holes.summary(value, "", span)
    return value.with_parts(value.parts[::-1] if is_reversed else [some_of(value)])


def truthy(value: Value) -> Value:
    """A value, given that it is neither `None` nor empty."""
    return keep_options(value, lambda one: not is_none(one) and getattr(one, "parts", True) != ()) or value


def map_items(iterable: Value, body: Callable[[Value], Seq], span: Span) -> Seq:
    """The items that `body` gives for each item, in the same order."""
    if isinstance(iterable, Choice):
        return as_seq(each_option(iterable, lambda option: map_items(option, body, span)))
    parts: list[SeqPart] = []
    for part in iterated(iterable, span).parts:
        if isinstance(part, Value):
            parts += body(part).parts
        elif isinstance(part, Splice) and isinstance(part.value, Choice):
            parts += map_items(part.value, body, span).parts
        elif isinstance(part, Repeat) and isinstance(part.body, Seq) and _is_itemised(part.body):
            parts.append(Repeat(map_items(part.body, body, span), part.order))
        else:
            order = part.order if isinstance(part, Repeat) else None
            parts += [Repeat(body(item), order) for item in representatives(part, span)]
    mapped = Seq(parts)
    bounded(mapped)
    return mapped


def _is_itemised(items: Seq) -> bool:
    return len(items.parts) <= MAX_UNROLLED and not (len(items.parts) == 1 and isinstance(items.parts[0], Choice))


def unpack(value: Value, index: int, span: Span) -> Value:
    """`value[index]`."""

    def of(option: Value) -> Value:
        if not isinstance(option, Seq):
            return element(option, span)
        reached = option.parts[: index + 1] if index >= 0 else option.parts[index:]
        if option.order is None and len(reached) == abs(index) + (index >= 0):
            edge = reached[-1 if index >= 0 else 0]
            if isinstance(edge, Value) and all(isinstance(part, Value) for part in reached):
                return edge
        if index in (0, -1) and reached and not isinstance(reached[0], Value):
            return element(Seq(reached), span)
        return element(option, span)

    return each_option(value, of)


def sliced(value: Value, start: int | None, stop: int | None, span: Span, is_exact: bool = True) -> Value:
    def of(option: Value) -> Value:
        if isinstance(option, Seq) and option.items is not None:
            return option.with_parts(option.parts[start:stop])
        if isinstance(option, Opaque) and option.kind is Kind.HISTORY and is_exact and not option.is_turn:
            if start == -1:
                return replace(option, kind=Kind.INPUT, rewrite=None)
            if 0 < (stop or 0) <= _FIRST_EXCHANGE:
                return holes.forget(option, option.label, span, "the first messages may be fixed ones")
        if start is not None and start < -1 and stop is None:
            kept = option.with_parts(_from_first_run(option.parts)) if isinstance(option, Seq) else option
            return rewritten(kept, Rewrite("window", span, -start if is_exact else None))
        if isinstance(option, Seq) and option.order is None:
            parts = option.parts
            if stop is not None and (stop < 0 or all(isinstance(part, Value) for part in parts[:stop])):
                parts = parts[:stop] if all(isinstance(part, Value) for part in parts[stop:]) or stop >= 0 else parts
            if start and all(isinstance(part, Value) for part in (parts[:start] if start > 0 else parts[start:])):
                parts = parts[start:]
            return option.with_parts(parts)
        return Seq(inlined(option)) if isinstance(option, Seq) else option

    return each_option(value, of)


def _from_first_run(parts: tuple[SeqPart, ...]) -> tuple[SeqPart, ...]:
    return parts[next((index for index, part in enumerate(parts) if not isinstance(part, Value)), 0) :]


def rewritten(value: Value, rewrite: Rewrite) -> Value:
    """A list whose unknown runs are trimmed or edited on every turn."""

    def of_turn(hole: Opaque) -> Opaque:
        return replace(hole, rewrite=rewrite) if hole.kind is Kind.HISTORY else hole

    def in_part(part: SeqPart) -> SeqPart:
        if isinstance(part, Splice) and isinstance(part.value, Choice):
            return Splice(Choice([of(option) for option in part.value.options], part.value.key))
        if isinstance(part, Splice) and isinstance(part.value, Opaque):
            return Splice(replace(part.value, rewrite=rewrite))
        if isinstance(part, Repeat):  # turns that were filtered or converted
            turns = holes.rewrite_changing(part.body, of_turn)
            return Repeat(turns, part.order) if isinstance(turns, Seq) else part
        return of_turn(part) if isinstance(part, Opaque) else part

    def of(option: Value) -> Value:
        if isinstance(option, Opaque):
            return replace(option, rewrite=rewrite)
        return option.with_parts([in_part(part) for part in option.parts]) if isinstance(option, Seq) else option

    return each_option(value, of)
