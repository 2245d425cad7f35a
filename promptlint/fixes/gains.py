"""What an edit gains, by the cache simulator."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from promptlint.model.layout import Block, Kind, Marker, Segment, Volatility
from promptlint.providers import plans
from promptlint.providers.measure import PASSING, Mark, Measure, Part
from promptlint.providers.simulator import simulate, simulate_turn, with_markers


class Reuse(NamedTuple):
    """What one request reads from the cache, floor aside."""

    tokens: int
    unsized: int  # stable values of unknown size among them
    history: bool
    system: bool  # all of the system prompt

    def beats(self, other: "Reuse") -> bool:
        more = self.tokens >= other.tokens + plans.LABEL_TOKENS or self.unsized > other.unsized
        return not self.loses_to(other) and (more or self.history > other.history or self.system > other.system)

    def loses_to(self, other: "Reuse") -> bool:
        """A label that moves with its value is no loss."""
        return self.tokens < other.tokens - 2 * plans.LABEL_TOKENS or self.history < other.history


def _differs(measure: Measure, pace: Volatility, part: Part) -> bool:
    is_fast = part.is_value and part.volatility.rank >= pace.rank
    is_fast = is_fast and (part.kind is not Kind.ORDER or pace is Volatility.PROCESS)
    is_data = measure.may_be_data(part) and not measure.turns
    return measure.per_call(part) or is_data or (is_fast and pace.rank < Volatility.CONVERSATION.rank)


def pace_of(measure: Measure, value: Segment | None) -> Volatility:
    """A value that the calls of one loop share is felt only between runs of that loop, as a date is."""
    if value is None or value.hole is None:
        return Volatility.CALL
    is_shared = any(part.segment is value and measure.shared_by_batch(part) for part in measure.parts)
    return Volatility.DAY if is_shared else value.hole.volatility


def reuse(measure: Measure, pace: Volatility) -> Reuse:
    """When each value differs that changes at least at this pace."""
    differs = partial(_differs, measure, pace)
    use = simulate(measure, differs)
    ahead = measure.parts[: next((part.position for part in measure.parts if differs(part)), len(measure.parts))]
    matched = [
        part
        for part in ahead
        if not measure.by_marker or any(part.position < m.end <= len(ahead) for m in measure.marks)
    ]
    turns = measure.turns
    is_slow_value_ahead = any(
        differs(part) and not measure.per_call(part) for part in measure.parts[: turns.position if turns else 0]
    )
    history = turns is not None and turns in simulate_turn(measure).read and not is_slow_value_ahead
    history = history and not marks_passing_text(measure)
    system = all(part in matched for part in measure.parts if part.block.section == "system")
    unsized = sum(
        measure.may_be_long(part) and part.segment.sent_whenever(measure.parts[0].segment) for part in matched
    )
    return Reuse(use.matched.middle, unsized, history, system)


def marks_passing_text(measure: Measure) -> bool:
    """Whether the first marker behind the history also covers what the next turn's history will not hold."""
    start = measure.turns.position if measure.turns else 0
    mark = next((mark for mark in measure.marks if mark.end > start), None)
    covered = measure.parts[start : mark.end] if mark and mark.marker else ()
    return any(part.kind in PASSING for part in covered)


def as_marked(measure: Measure, before: Measure, pace: Volatility) -> Measure:
    """A move is worth making where no marker is yet: the marker comes next."""
    first = next((part.position for part in before.parts if _differs(before, pace, part)), 0)
    if is_marked(before, first) or not measure.by_marker:
        return measure
    marked = with_markers(measure)
    end = next((part.position for part in measure.markable if _differs(measure, pace, part)), 0)
    earlier = [marked.marks[0]._replace(end=end, on_request=False)] if end and marked.marks else []
    return replace(marked, marks=tuple(sorted([*earlier, *marked.marks], key=lambda mark: mark.end)))


def is_marked(measure: Measure, position: int) -> bool:
    return any(mark.marker and not mark.on_request and mark.end > position for mark in measure.marks)


def at_best(measure: Measure) -> Reuse:
    return reuse(plans.fixed(measure), Volatility.CALL)


def shortfall(was: Reuse, now: Reuse, best: Reuse, measure: Measure) -> str:
    """Why a gain is not worth an edit, if it is not."""
    if not now.beats(was):
        return "the edits that can be made would cache no more"
    if now.history > was.history or now.unsized > was.unsized:
        return ""
    gained, floor = now.tokens - was.tokens, measure.model.floor.low
    if gained < min(measure.tenth, was.tokens // 10) and now.system <= was.system:
        return "the edits that can be made would cache next to nothing more"
    if best.history > now.history and (gained < measure.tenth or (now.tokens < floor and not now.unsized)):
        return "the edits that can be made would leave it ahead of the history"
    is_little = 2 * gained < best.tokens - was.tokens - measure.tenth and gained < floor
    if is_little or (now.tokens < floor <= best.tokens and not now.unsized):
        return "another changing value, which cannot be moved, would still stand ahead of too much of the text"
    return ""


def stays_short(reuse: Reuse, measure: Measure) -> bool:
    return reuse.tokens < measure.model.floor.low and not reuse.unsized and not reuse.history


def is_worth_marking(measure: Measure, block: Block) -> bool:
    """Whether a marker that ends a block could pass the proof, which takes far longer to tell."""
    end = max(part.position + 1 for part in measure.parts if part.block is block)
    marks = (*measure.marks, Mark(end, Marker(block.span, "cache_control")))
    marked = replace(measure, marks=tuple(sorted(marks, key=lambda mark: mark.end)))
    return not shortfall(reuse(measure, Volatility.CALL), reuse(marked, Volatility.CALL), at_best(measure), measure)


def is_written_in_vain(measure: Measure) -> bool:
    """Whether a history is written to the cache and never read, or enough text to be billed and none of it."""
    use = simulate_turn(measure)
    is_spoilt = measure.history in use.written and measure.history not in use.read
    is_unread = not use.read and sum(part.tokens.middle for part in use.written) >= measure.model.floor.low
    return (is_spoilt or is_unread) and any(mark.marker for mark in measure.marks)


def described(before: Reuse, after: Reuse, best: Reuse, measure: Measure, needs_marker: bool) -> str:
    gained = []
    if after.tokens > before.tokens:
        gained.append(f"grows from {before.tokens:,} to {after.tokens:,} tokens")
    if after.unsized > before.unsized:
        gained.append("gains text of unknown size")
    if after.history > before.history:
        gained.append("takes in the history")
    sentence = f"The reusable prefix {' and '.join(gained)}" if gained else "The system prompt no longer changes"
    if needs_marker:
        sentence += ", once a marker ends it"
    unknown = (part.hole for part in measure.shared if part.kind is Kind.UNKNOWN and part.block.section == "system")
    if after.tokens > before.tokens and (assumed := next(unknown, None)):
        sentence += f", if `{assumed.label}` is the same on every call"
    if stays_short(after, measure):
        sentence += f", but is still under the floor of {measure.model.floor.low:,}"
    left = [f"{best.tokens - after.tokens:,} tokens"] if best.tokens - after.tokens >= measure.tenth else []
    left += ["the history"] if best.history > after.history else []
    return f"{sentence}. Left to gain by hand: {' and '.join(left)}." if left else f"{sentence}."
