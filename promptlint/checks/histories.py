"""What PCH401 and PCH407 have in common: a history that each turn sends again, and that no marker covers."""

from promptlint.checks import wording
from promptlint.model.layout import Confidence
from promptlint.model.spans import Step
from promptlint.providers.billing import TYPICAL_CONVERSATION, dollars_per_million
from promptlint.providers.measure import Measure, Part
from promptlint.providers.plans import fixed
from promptlint.providers.simulator import writes

GROWS = "this history grows with each turn"


def unmarked_history(measure: Measure) -> Part | None:
    """The history, if a marker on it would be read. On one that is rewritten, it would only cost the write."""
    history = measure.history
    if not history or not measure.opt_in or measure.may_hide_marker or writes(measure, history):
        return None
    is_only_named = history.hole is not None and history.hole.confidence >= Confidence.BY_NAME
    # A wrapper that passes everything through may as well be given one question at a time.
    adds_turn = any(part.block.role == "user" for part in measure.parts[history.position :])
    is_passed_through = is_only_named and not adds_turn and not any(part.text.strip() for part in measure.parts)
    return None if history.block.rewrite or is_passed_through else history


def loss(measure: Measure) -> str:
    """What the history costs, by the example of a typical conversation."""
    said, (_, turns, tokens) = "Each turn pays in full for all the turns before it.", TYPICAL_CONVERSATION
    now, then = (dollars_per_million(request, TYPICAL_CONVERSATION)[:1] for request in (measure, fixed(measure)))
    if not now or then >= now:
        return said
    cut = 1 - then[0] / now[0]
    return f"{said} Over {turns} turns that each add {tokens} tokens, marking cuts the input bill by {cut:.0%}."


def history_step(history: Part) -> Step:
    span = history.hole.trace[0].span if history.hole and history.hole.trace else history.segment.span
    return Step("source", span, GROWS)


def first_steps(measure: Measure, history: Part) -> str:
    """What must be done before the history can be read from the cache, as the start of the advice."""
    in_way = [part for part in measure.parts[: history.position] if measure.per_turn(part)]
    steps = [f"move {wording.all_named(in_way)} behind the history"] * bool(in_way)
    steps += ["send the same tools on every turn"] * measure.tools_vary
    return f"First {wording.listed(steps)}, or the history would never be read from the cache. " if steps else ""
