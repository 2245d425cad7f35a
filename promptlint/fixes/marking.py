"""PCH401, PCH402 and PCH407: the ways to add or move markers, from the one that gains most."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from promptlint.config.tables import load_table
from promptlint.fixes import sending, switches
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.fixes.flow import Flow
from promptlint.fixes.gains import is_marked, is_worth_marking
from promptlint.fixes.marked_blocks import (
    ANY_VENDOR,
    mark_ahead_of_label,
    mark_constant_prefix,
    mark_for_claude,
    mark_stable_text,
    mark_when_asked,
    stable_ends,
)
from promptlint.fixes.options import check_release, set_option
from promptlint.fixes.patch import Patch
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Node
from promptlint.model.layout import Block, Layout, Marker, Segment
from promptlint.providers.measure import Measure, documents, size

_Step = Callable[[Patch, Measure], None]
_AT_CALL = (
    sending.mark_in_call,
    sending.mark_request,
    sending.mark_last_turn,
    sending.mark_later_turns,
    sending.mark_a_copy,
    sending.split_last_message,
)


def attempts(code: str, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    def attempt(title: str, *steps: _Step | list[_Step]) -> Attempt:
        return partial(_draft, codebase, measure, title, steps)

    ends, is_any_vendor = stable_ends(measure), switches.is_any_vendor(measure)
    ahead = measure.parts[: measure.history.position if measure.history else 0]
    breaker = next((part.hole for part in ahead if measure.per_turn(part)), None)
    if code == "PCH401" and measure.history and not breaker:
        # The marker on the last turn covers the first as well, so that is not worth taking apart.
        ends = [(one, stable) for one, stable in ends if one.section != "messages" or stable == len(one.segments)]
    elif code == "PCH401":
        ends[1:] = [
            (one, stable) for one, stable in ends[1:] if stable < len(one.segments) or is_worth_marking(measure, one)
        ]
    if code == "PCH402":
        if is_any_vendor and not measure.has_marker:
            raise Unfixable(ANY_VENDOR)
        for end in ends:
            steps = partial(_unmark, kept=end[0]), partial(mark_stable_text, end=end)
            yield attempt("Move the marker to the end of the stable text", *steps)
        return
    is_long = code == "PCH401" and (measure.may_fill_floor(size(measure.markable)) or documents(measure.markable))
    stable_text = _ways_to_stable_text(codebase, measure, ends) if is_long else []
    if measure.history and not breaker:
        # A switch for both adds up to three markers, of the four that a request may have.
        covers = ["history", *["both"] * (len(measure.marks) < 2)]
        for row in () if sending.passing_turns(measure) else switches.rows_for(measure, *covers):
            title, step = switches.title(row), partial(switches.switch_on, row)
            yield from (attempt(title, first, step) for first in stable_text[:1] if row["covers"] == "history")
            yield attempt(title, step)
        last_turn: list[_Step] = [sending.mark_request, sending.mark_last_turn]
        # The last turn's marker gains most, so the proofs are not spent on each way to add another.
        if stable_text:
            yield attempt("Mark the stable text and the last turn", stable_text, last_turn)
        for way in (*last_turn, sending.mark_later_turns):
            yield attempt("Mark the last turn, so that the history is cached", way)
    for way in stable_text:
        yield attempt("Mark the end of the stable text", way)
    if is_any_vendor and is_long and measure.layout.api == "langchain":
        for block, stable in stable_ends(measure):
            if block.section != "tools" and stable == len(block.segments):
                yield attempt("Mark the stable text, if the model is Claude", partial(mark_for_claude, block=block))
    if breaker:
        raise Unfixable(f"`{breaker.label}` changes ahead of the history, and has to move first")
    if is_any_vendor and measure.layout.reach == "request":
        raise Unfixable(ANY_VENDOR)


def ahead_of(value: Segment, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    """For a value that cannot move, and spoils its block only since that is reused whole."""
    own = next((part for part in measure.parts if value in part.segments), None)
    if own is None or not measure.by_marker or switches.is_any_vendor(measure):
        return
    if measure.marks:
        if is_marked(measure, own.position) and not measure.history:
            yield from attempts("PCH402", measure, codebase)
        return
    block, ahead = own.block, measure.parts[: own.position]
    behind = [part for part in measure.parts[own.position :] if part.block is block]
    is_first = block.segments[0] is not value and not any(map(measure.per_call, ahead))
    if is_first and size(ahead).middle >= max(measure.model.floor.low, size(behind).middle):
        for step in _ways_to((block, block.segments.index(value))):
            yield partial(_draft, codebase, measure, "Give the stable text a marked block of its own", (step,))


def _ways_to_stable_text(codebase: Codebase, measure: Measure, ends: list[tuple[Block, int]]) -> list[_Step]:
    layout, whole = measure.layout, [one for one, stable in ends if stable == len(one.segments)]
    keys = (one.section for one in whole if one.section != "messages")
    as_sent: dict[str, _Step] = {key: partial(sending.mark_a_copy, key=key) for key in keys}
    ways: list[_Step] = [partial(switches.switch_on, row) for row in switches.rows_for(measure, "system")]
    if switches.is_any_vendor(measure) or not ends:
        split = (partial(sending.split_last_message, end=end) for end in ends[:1] if end[0] not in whole)
        return [*ways, *split, *as_sent.values()]
    block, in_place = ends[0][0], _ways_to(ends[0])
    in_place += [partial(mark_stable_text, end=end) for end in ends[1:]]
    if block in whole:
        if sending.is_in_call(codebase, layout, block):
            ways.append(partial(sending.mark_in_call, block=block))
        elif block.section in as_sent and (layout.cut_short or block.span.path != layout.sink.path):
            ways.append(as_sent.pop(block.section))  # which needs nothing of the code that builds the block
        else:
            ways.append(in_place.pop(0))
        ways.append(partial(mark_when_asked, block=block))
    return [*ways, *in_place, *as_sent.values()]


def _ways_to(end: tuple[Block, int]) -> list[_Step]:
    """A block is split where it is written, or else as it is sent. A message's own template is best left whole."""
    block, stable = end
    ways: list[_Step] = [partial(mark_stable_text, end=end)]
    if stable < len(block.segments):
        ways += [partial(mark_constant_prefix, block=block), partial(mark_ahead_of_label, end=end)]
    is_apart = block.section == "messages" and not any(block.span.contains(one.span) for one in block.segments)
    as_sent: list[_Step] = [partial(sending.split_last_message, end=end)] * (stable < len(block.segments))
    return [ways[-1], *as_sent, *ways[-2::-1]] if is_apart else [*ways, *as_sent]


def _draft(codebase: Codebase, measure: Measure, title: str, steps: Sequence[_Step | list[_Step]]) -> Draft:
    """Of a list of steps, the first that fits is taken."""
    patch, layout = Patch(codebase), measure.layout
    if layout.api == "anthropic" and (syntax := codebase.index.syntax_of(layout.sink.path)):
        releases = load_table("fixes")["any-marker"].get(syntax.name, {})
        check_release(codebase.index.project, layout.sink.path, "a marker", releases)
    if row := load_table("fixes")["dropping-markers"].get(layout.api):
        if layout.model_is_default or shapes.entries_of(codebase.expression(layout.sink)).keys() & row["options"]:
            check_release(codebase.index.project, layout.sink.path, "sparing other vendors the marker", row["since"])
    taken = [_first_fit(codebase, measure, one) if isinstance(one, list) else one for one in steps]
    if any(getattr(step, "func", step) is not mark_when_asked for step in taken):
        _check_all_markers_seen(codebase, layout)
    for step in taken:
        step(patch, measure)
    is_at_call = all(getattr(step, "func", step) in _AT_CALL for step in taken)
    return Draft("mark", title, patch.texts(), is_at_call=is_at_call)


def _check_all_markers_seen(codebase: Codebase, layout: Layout) -> None:
    """A caller that was not laid out may send markers of its own, whose number and lifetimes limit any other."""
    requests = codebase.by_sink[layout.sink]
    markers = filter(None, (mark for one in requests for mark in (one.request_marker, *(b.marker for b in one.blocks))))
    seen = {marker.span for marker in markers}
    for word in ("cache_control", "cachePoint"):
        for record in codebase.with_key(word):
            is_unseen = isinstance(record, nodes.Record) and not any(map(record.span.contains, seen))
            if is_unseen and any(sink.span == layout.sink for sink in Flow(codebase, record).sinks):
                raise NotThisWay(f"the marker at {codebase.place(record)} may get into the same request")


def _first_fit(codebase: Codebase, measure: Measure, steps: list[_Step]) -> _Step:
    for step in steps[:-1]:
        with suppress(Unfixable):
            step(Patch(codebase), measure)  # one that is refused may leave half of its changes
            return step
    return steps[-1]


def _unmark(patch: Patch, measure: Measure, kept: Block) -> None:
    codebase = patch.codebase
    for mark in measure.marks:
        if mark.marker is None:
            set_option(
                patch, sending.options_of(codebase, measure.layout), "prompt_cache_options", {"mode": "explicit"}
            )
        elif mark.end > len(measure.shared) and mark.marker is not kept.marker:
            patch.remove(_written_marker(codebase, mark.marker))


def _written_marker(codebase: Codebase, marker: Marker) -> Node:
    node = codebase.expression(marker.span)
    if reader := next(Flow(codebase, node.parent).asking_for(marker.dialect), None):
        raise Unfixable(f"the code at {codebase.place(reader)} expects the marker where it is")
    if marker.dialect != "cachePoint":
        return node
    if not isinstance(node.parent.parent, nodes.List):
        raise Unfixable("the marker is added by code that is not edited")
    return node.parent
