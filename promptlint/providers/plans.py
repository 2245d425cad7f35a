"""What must move for a prompt to be cached, and the request once it has."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, takewhile
from typing import NamedTuple

from promptlint.model.layout import Kind, Segment, Volatility
from promptlint.providers.arithmetic import padded_size
from promptlint.providers.inputs import TAKEN_FOR_INPUT
from promptlint.providers.measure import Mark, Measure, Part, documents, size
from promptlint.providers.model import Range
from promptlint.providers.simulator import simulate, with_markers

LABEL_TOKENS = 20  # shorter text between values is taken to be their label, which moves with them


class Plan(NamedTuple):
    """The cure for one changing value. Moving it alone gains nothing while another stands in the same way."""

    values: tuple[Part, ...]  # every place of a value that must go behind the text, in order
    text: tuple[Part, ...]  # the stable parts that come out from behind them
    before: Measure  # with whatever other findings ask for already done
    after: Measure


def plan(measure: Measure, cause: Part) -> Plan:
    """The plan for a value, as the first of those that change as often as it does."""
    measure, stranded = sharing_cache(measure), stranded_text(measure, cause)
    in_prefix = [part for part in measure.prefix if must_move(measure, part)]
    text = (*(part for part in measure.prefix[cause.position :] if not must_move(measure, part)), *stranded)
    is_marked = any(mark.marker and not mark.on_request for mark in measure.marks)
    before = measure if is_marked else with_markers(measure, split=False)
    if not measure.per_call(cause):  # moving it saves a miss now and then, of text that calls share today
        alike = (cause, *(part for part in measure.prefix[cause.position + 1 :] if _turns_over_with(cause, part)))
        return Plan(alike, text, before, with_markers(rearranged(measure, [*alike, *in_prefix], stranded)))
    in_way = list(in_prefix) if stranded else _in_way(measure, in_prefix)
    if measure.history and cause.position > measure.history.position:
        before, in_way = with_markers(rearranged(measure, in_prefix, ())), []
    ahead_of_text = measure.parts[cause.position : stranded[-1].position] if stranded else ()
    in_way += [part for part in ahead_of_text if part.is_value and measure.per_call(part)]
    values = {part.position: part for part in (cause, *in_way)}
    after = with_markers(rearranged(measure, in_prefix, stranded))
    return Plan(tuple(values[at] for at in sorted(values)), text, before, after)


def sharing_cache(measure: Measure) -> Measure:
    """The request without the key, the cache object or the choice of tools that gives it a cache to itself."""
    layout = measure.layout
    if not (layout.cache_key or layout.cache_created or layout.tool_selection):
        return measure
    return replace(measure, layout=replace(layout, cache_key=(), cache_created=None, tool_selection=None))


def fixed(measure: Measure) -> Measure:
    """The request with the advice of every finding taken, but for padding."""
    parts = tuple(p._replace(block=replace(p.block, rewrite=None)) if p.block.rewrite else p for p in measure.parts)
    measure = replace(sharing_cache(measure), parts=parts)
    text = {part.position: part for cause in _first_values(measure) for part in stranded_text(measure, cause)}
    in_prefix = [part for part in measure.prefix if must_move(measure, part)]
    return with_markers(rearranged(measure, in_prefix if text else _in_way(measure, in_prefix), tuple(text.values())))


def padded(measure: Measure) -> Measure:
    """A fixed request, with its shared text filled to the floor."""
    target, shared = padded_size(measure.model.floor.high, measure.model.step), simulate(measure).matched
    # Whichever end of the estimate is true, the filling makes up the rest.
    filling = Range(max(0, target - shared.low), max(0, target - shared.high))
    first = measure.parts[0]
    part = Part(0, first.block, (Segment(first.segment.span),), filling)
    marks = tuple(mark._replace(end=mark.end + 1) for mark in measure.marks)
    parts = _numbered([part, *measure.parts])
    return replace(measure, parts=parts, marks=marks, cacheable_end=measure.cacheable_end + 1)


def rearranged(measure: Measure, values: Sequence[Part], text: Sequence[Part]) -> Measure:
    """Some values go to the end of the last message, and some text joins what calls share."""
    if not values and not text:
        return measure
    moved = {part.position for part in (*values, *text)}
    kept = [part for part in measure.parts[: measure.cacheable_end] if part.position not in moved]
    head = list(takewhile(lambda part: not _ends_shared_text(measure, part), kept))
    last = replace(measure.layout.blocks[-1], section="messages", role="user", kind="text", marker=None, rewrite=None)
    behind = {part.position: part._replace(block=last) for part in values}.values()
    order = [*head, *text, *kept[len(head) :], *behind]
    trailing = [part for part in measure.parts[measure.cacheable_end :] if part.position not in moved]

    def new_end(mark: Mark) -> int:
        """A marker stays behind the parts that have not moved from ahead of it."""
        stay = (at + 1 for at, part in enumerate(order) if part.position < mark.end and part.position not in moved)
        return len(order) if mark.on_request else max(stay, default=0)

    marks = tuple(mark._replace(end=new_end(mark)) for mark in measure.marks)
    return replace(measure, parts=_numbered([*order, *trailing]), marks=marks, cacheable_end=len(order))


def must_move(measure: Measure, part: Part) -> bool:
    """Whether a part of the prefix is a per-call value that is not cached on purpose."""
    is_opening_turn = part.block.section == "messages" and measure.history and not measure.per_turn(part)
    return part.is_value and measure.per_call(part) and not is_opening_turn and not is_marked_for_reuse(measure, part)


def is_marked_for_reuse(measure: Measure, part: Part) -> bool:
    """Whether it is a document that is cached on purpose, for the calls of a loop or the turns of a conversation."""
    if not part.hole or not part.hole.reused or part.kind in (Kind.CLOCK, Kind.RANDOM, Kind.DATE, Kind.ORDER):
        return False
    end = next((mark.end for mark in measure.marks if mark.end > part.position and not mark.on_request), None)
    if end is None:
        return False
    own_block = size(other for other in measure.parts[:end] if other.block is part.block).middle < measure.tenth
    return measure.shared_by_batch(part) or (bool(measure.history) and own_block and part.kind is not Kind.IDENTIFIER)


def stretches(measure: Measure) -> Iterator[list[Part]]:
    """The runs of parts within which text can be reordered. It cannot cross a history, nor the model's own reply."""
    for is_history, group in groupby(measure.parts, lambda part: part.block.kind == "history"):
        if not is_history:
            yield list(takewhile(lambda part: not _is_reply(part), group))


def text_behind(measure: Measure, cause: Part) -> list[Part]:
    """The stable parts behind a value that could go ahead of it."""
    stretch = next((parts for parts in stretches(measure) if parts and parts[-1].position > cause.position), [])
    if not stretch or stretch[0].position > cause.position:
        return []
    behind = [part for part in stretch if part.position > cause.position and not _is_sequel(cause, part)]
    # The last message is always sent, so a branch around all of it only picks one of several templates.
    last = measure.parts[-1].block
    taken = cause.segment.guard | frozenset.intersection(*(segment.guard for segment in last.segments))
    taken |= measure.layout.even_guards
    return [part for part in movable(measure, behind, cause) if part.segment.guard <= taken]


def stranded_text(measure: Measure, cause: Part) -> tuple[Part, ...]:
    """The text behind a value that lies past the prefix, if there is enough to be worth moving."""
    text = text_behind(measure, cause)
    past_prefix = tuple(part for part in text if part.position >= len(measure.prefix))
    return past_prefix if is_worth_moving(measure, past_prefix) else ()


def data_in_way(measure: Measure, cause: Part, text: Sequence[Part]) -> list[Part]:
    """The unknown data in a value's message, ahead of most of the text that is to be cached.

    It may change too, and loses nothing by moving along.
    """
    if cause.block.section != "messages" or not measure.per_call(cause):
        return []
    sums = list(accumulate(part.tokens.middle for part in text))
    middle = text[bisect_left(sums, sums[-1] / 2)]
    unknown = (one for one in measure.parts[: middle.position] if one.block is cause.block and one.kind is Kind.UNKNOWN)
    # Where the input is a guess, and no loop holds the others still, a word ahead of it is as likely to be the input.
    is_guess = cause.hole is not None and cause.hole.assumption == TAKEN_FOR_INPUT and measure.layout.repeats != "loop"
    data = (one for one in unknown if one.block.is_slot(one.segment) or (is_guess and one.position < cause.position))
    return [part for part in data if not measure.shared_by_batch(part)]


def is_worth_moving(measure: Measure, text: Sequence[Part]) -> bool:
    large = documents(text) or any(measure.shared_by_batch(part) for part in text)
    return size(text).middle >= max(measure.tenth, LABEL_TOKENS) or bool(large)


def movable(measure: Measure, parts: Iterable[Part], cause: Part | None = None) -> list[Part]:
    """The stable parts that are more than the labels of the values between them.

    To a value that a loop changes, the paragraphs that the loop's calls share are stable too.
    """
    in_loop = cause is not None and measure.per_call(cause)

    def is_shared(part: Part) -> bool:
        return in_loop and measure.shared_by_batch(part) and measure.may_be_long(part)

    found = []
    for stable, group in groupby(parts, lambda part: part.volatility is Volatility.STABLE or is_shared(part)):
        run = list(group)
        if stable and (size(run).middle >= LABEL_TOKENS or documents(run) or any(map(is_shared, run))):
            found += run
    return found


def _in_way(measure: Measure, values: Sequence[Part]) -> list[Part]:
    """Those of some values in the prefix that keep anything from being read."""
    if not measure.one_shot:
        return list(values)
    text = [*movable(measure, measure.prefix), *filter(measure.may_be_long, measure.prefix)]
    if (last := max(text, key=lambda part: part.position, default=None)) is None:
        return []
    return [one for one in values if one.position < last.position or (measure.by_marker and one.block is last.block)]


def _turns_over_with(date: Part, later: Part) -> bool:
    """Two dates change at the same moment, so moving one of them saves no miss."""
    return date.kind is later.kind is Kind.DATE and date.volatility is later.volatility and date.origin != later.origin


def _first_values(measure: Measure) -> Iterator[Part]:
    for stretch in stretches(measure):
        values = (p for p in stretch if p.is_value and measure.per_call(p) and not is_marked_for_reuse(measure, p))
        if first := next(values, None):
            yield first


def _ends_shared_text(measure: Measure, part: Part) -> bool:
    may_be_input = part.kind is Kind.UNKNOWN and part.block.section == "messages" and not measure.shared_by_batch(part)
    return may_be_input or measure.per_call(part)


def _is_reply(part: Part) -> bool:
    """What follows the model's own answer is a later turn, and cannot move ahead of it."""
    return part.block.role == "assistant" and part.volatility is not Volatility.STABLE


def _is_sequel(cause: Part, later: Part) -> bool:
    """Whether other code adds a message to a conversation that was already sent, such as a request to sum it up."""
    first, second = cause.block.message_span, later.block.message_span
    return cause.block.section == "messages" and first is not None and second is not None and first.path != second.path


def _numbered(parts: Iterable[Part]) -> tuple[Part, ...]:
    return tuple(part._replace(position=position) for position, part in enumerate(parts))
