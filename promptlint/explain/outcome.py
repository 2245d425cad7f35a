"""In words: how far the cache gets and why, and what was not understood."""

from collections.abc import Iterator
from typing import NamedTuple

from promptlint.checks import assumptions, wording
from promptlint.model.layout import Confidence, Kind, Volatility
from promptlint.model.spans import Span
from promptlint.providers.arithmetic import cached_on
from promptlint.providers.cache_keys import volatile_key
from promptlint.providers.measure import Measure, Part, size
from promptlint.providers.simulator import CacheUse, cases, simulate_turn

_REACH = {
    "agent": "A framework builds the request from these parts, and may add text and turns of its own.",
    "messages": "The call that sends these messages was not found, so tools and later markers are out of sight.",
    "system": "Only this part of the request was found. What surrounds it is not known.",
    "template": "No code was seen to fill this template, so its values are judged by their names.",
}


class Gap(NamedTuple):
    """Something that was not understood."""

    span: Span | None
    subject: str  # in a word or two
    message: str


def cache_use(measure: Measure) -> CacheUse:
    """What a request reads from the cache, as findings and prices take it. In a conversation, it is a later turn."""
    return simulate_turn(cases(measure).taken)


def cached_tokens(case: Measure) -> int:
    """The known text that is read from the cache, by the best estimate."""
    return cached_on(case.model, simulate_turn(case).matched.middle, case.model.floor.low)


def outcome(measure: Measure) -> str:
    taken, other, condition = cases(measure)
    if other is None:
        return _outcome(taken)
    otherwise = _outcome(other)
    return f"{_outcome(taken)} But if {condition}, {otherwise[:1].lower()}{otherwise[1:]}"


def _outcome(measure: Measure) -> str:
    layout, use = measure.layout, simulate_turn(measure)
    ahead_of_turns = measure.parts[: measure.turns.position] if measure.turns else ()
    change = next(filter(measure.per_turn, ahead_of_turns), measure.turns or measure.first_change)
    if measure.model.activation == "none":
        return f"Nothing is cached: {measure.model.name or measure.model.title} has no prompt cache."
    if use.read:
        return _cached(measure, use)
    if measure.by_marker and not measure.marks:
        return f"Nothing is cached: {wording.model_name(measure)} needs a marker, and there is no valid one."
    if measure.tools_vary or layout.cache_created or volatile_key(layout):
        cause = "tools of its own" if measure.tools_vary else "a new cache" if layout.cache_created else "a new key"
        return f"Nothing is reused: each request has {cause}."
    if change and not change.position:
        return f"Nothing is cached: the request starts with {_described(change)}."
    if change and measure.by_marker and all(mark.end > change.position for mark in measure.marks):
        if change is measure.history and measure.passing:
            change = measure.passing
        return f"Nothing is read from the cache: every marker lies behind {_described(change)}."
    where = "the marker" if measure.by_marker else _described(change) if change else "the end"
    return f"Nothing is cached: the {wording.tokens(use.matched)} up to {where} are under {wording.floor(measure)}."


def gaps(measure: Measure) -> Iterator[Gap]:
    layout, model = measure.layout, measure.model
    if layout.cut_short:
        yield Gap(None, "cut short", "The analysis stopped at a limit, so a part of this request may be missing.")
    for part in measure.parts:
        span, name = part.segment.span, wording.named(part)
        if part.hole and part.kind is Kind.UNKNOWN:
            yield Gap(span, name, f"{name} is unknown: {part.hole.reason or 'its value could not be worked out'}.")
        elif part.hole and part.hole.assumption:
            yield Gap(span, name, f"For {name} it is assumed that {part.hole.assumption}.")
        elif part.hole and part.hole.confidence >= Confidence.BY_NAME:
            yield Gap(span, name, f"{name} is judged by its name alone.")
    if not model.floor_known and model.activation != "none":
        cause = f"The floor of {model.name} is not known" if model.name else "The model is not known"
        message = f"{cause}, so {model.floor} tokens are assumed, and no size makes an error."
        yield Gap(layout.model_span, "the floor" if model.name else "the model", message)
    yield from (Gap(layout.model_span, "the model", sentence) for sentence in assumptions.about_model(measure))
    if layout.reach in _REACH:
        yield Gap(None, "the framework" if layout.reach == "agent" else "the call", _REACH[layout.reach])
    if layout.hidden_marker:
        yield Gap(None, "markers", f"A marker may be added out of sight by {layout.hidden_marker}.")
    yield from (Gap(None, unseen, f"Text may be added out of sight by {unseen}.") for unseen in layout.unseen)
    yield from (Gap(None, "an assumption", f"It is assumed that {clause}.") for clause in layout.assumptions)
    yield from (Gap(None, "branches", sentence) for sentence in assumptions.about_branches(measure))


def _cached(measure: Measure, use: CacheUse) -> str:
    read, fills_floor = use.read, measure.fills_floor(size(use.read))
    what, where = [wording.tokens(size(read))] * bool(size(read).high), ""
    if use.reads_history:
        what.append("the history")
    elif any(part.hole for part in read):
        what.append("text of unknown size")
    if measure.by_marker and not use.reads_history:
        where = ", up to the marker" if measure.has_marker else ", up to a marker that is not in sight"
    elif len(read) < len(measure.parts) and not use.reads_history:
        where = f", up to {_described(measure.parts[len(read)])}"
    sure = fills_floor and measure.model.activation != "unknown" and (measure.has_marker or not measure.opt_in)
    conditions = [f"while {wording.named(p)} stays the same" for p in read if _may_change(p)][:1]
    conditions += [] if fills_floor else ["once the floor is reached"]
    return wording.sentence(
        ", ".join([f"{wording.listed(what)} {'are' if sure else 'can be'} cached{where}", *conditions])
    )


def _may_change(part: Part) -> bool:
    return part.block.kind != "history" and part.volatility is not Volatility.STABLE


def _described(part: Part) -> str:
    return "the history" if part.block.kind == "history" else wording.named(part)
