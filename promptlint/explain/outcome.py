"""In words: how far the cache gets and why, and what was not understood."""

from collections.abc import Iterator
from typing import NamedTuple

from promptlint.checks import wording
from promptlint.checks.measure import Measure, Part, size
from promptlint.model.layout import Confidence, Kind, Volatility
from promptlint.model.spans import Span

_REACH = {
    "agent": "A framework builds the request from these parts, and may add text and turns of its own.",
    "messages": "The call that sends these messages was not found, so tools and later markers are out of sight.",
    "system": "Only this part of the request was found. What surrounds it is not known.",
    "template": "No code was seen to fill this template, so its values are judged by their names.",
}


class Gap(NamedTuple):
    """Something that was not understood."""

    span: Span | None
    message: str


def outcome(measure: Measure) -> str:
    layout, change = measure.layout, measure.first_change
    if measure.model.activation == "none":
        return f"Nothing is cached: {measure.model.name or measure.model.title} has no prompt cache."
    if measure.stop:
        return _cached(measure)
    if measure.by_marker and not measure.marks:
        if layout.hidden_marker or layout.reach not in ("request", "agent"):
            return "No marker is in sight, and nothing is cached unless one is added."
        return f"Nothing is cached: {wording.model_name(measure)} needs a marker, and there is no valid one."
    if change and not measure.shared:
        return f"Nothing is cached: the request starts with {_described(change)}."
    if change and not measure.reused_until(change.position):
        return f"Nothing is read from the cache: every marker lies behind {_described(change)}."
    where = "the marker" if measure.by_marker else _described(change) if change else "the end"
    return f"Nothing is cached: the {wording.tokens(measure.now)} up to {where} are under {wording.floor(measure)}."


def gaps(measure: Measure) -> Iterator[Gap]:
    layout, model = measure.layout, measure.model
    for part in measure.parts:
        if part.hole and part.kind is Kind.UNKNOWN:
            reason = part.hole.reason or "its value could not be worked out"
            yield Gap(part.segment.span, f"{wording.named(part)} is unknown: {reason}.")
        elif part.hole and part.hole.assumption:
            yield Gap(part.segment.span, f"For {wording.named(part)} it is assumed that {part.hole.assumption}.")
        elif part.hole and part.hole.confidence >= Confidence.BY_NAME:
            yield Gap(part.segment.span, f"{wording.named(part)} is judged by its name alone.")
    if not model.floor_known:
        cause = f"The floor of {model.name} is not known" if model.name else "The model is not known"
        yield Gap(layout.model_span, f"{cause}, so {model.floor} tokens are assumed, and no size makes an error.")
    if layout.reach in _REACH:
        yield Gap(None, _REACH[layout.reach])
    if layout.hidden_marker:
        yield Gap(None, f"A marker may be added out of sight by {layout.hidden_marker}.")
    yield from (Gap(None, f"Text may be added out of sight by {unseen}.") for unseen in layout.unseen)
    yield from (Gap(None, f"It is assumed that {doubt}.") for doubt in layout.doubts)
    if layout.merged:
        yield Gap(None, "Several branches were combined, so this exact request may never be sent.")


def _cached(measure: Measure) -> str:
    cached = measure.parts[: measure.stop]
    what = wording.tokens(size(cached))
    if measure.history in cached:
        what += " and the history"
    elif any(part.hole for part in cached):
        what += " and text of unknown size"
    if measure.by_marker and measure.history not in cached:
        where = ", up to the marker"
    elif measure.stop < len(measure.parts) and measure.history not in cached:
        where = f", up to {_described(measure.parts[measure.stop])}"
    else:
        where = ""
    sure = measure.fills_floor(size(cached)) and measure.model.activation != "unknown"
    conditions = [f"while {wording.named(p)} stays the same" for p in cached if _may_change(p)][:1]
    conditions += [] if measure.fills_floor(size(cached)) else ["once they reach the floor"]
    return ", ".join([f"{what} {'are' if sure else 'can be'} cached{where}", *conditions]) + "."


def _may_change(part: Part) -> bool:
    return part.block.kind != "history" and part.volatility is not Volatility.STABLE


def _described(part: Part) -> str:
    return "the history" if part.block.kind == "history" else wording.named(part)
