"""PCH401: a cacheable prefix or a growing history has no marker."""

from collections.abc import Iterator

from promptlint.checks import advice, assumptions, wording
from promptlint.checks.gains import Verdict, gain_of
from promptlint.checks.histories import first_steps, history_step, loss, unmarked_history
from promptlint.checks.verdicts import report, text_step
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import SMALL_TOOLS
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure, Part, size
from promptlint.providers.plans import sharing_cache
from promptlint.providers.simulator import with_markers

_SAME_TEXT = "this text is the same on every call"
_STAYS_SHORT = "The agent's tools return next to nothing, so its history may never reach the floor."
_REPEATS = {"loop": "The call is in a loop", "handler": "The call is in a request handler"}


def check(measure: Measure) -> Iterator[Finding]:
    takes_markers = measure.opt_in or (measure.model.activation == "none" and bool(measure.model.dialects))
    if takes_markers and measure.may_hide_marker:
        yield from _beyond_any_marker(measure)
    elif takes_markers:
        yield from _behind_markers(measure) if measure.has_marker else _without_marker(measure)


def _beyond_any_marker(measure: Measure) -> Iterator[Finding]:
    """A marker may be added out of sight, but only to a whole block, and this one ends in changing text."""
    change = measure.first_change
    if not change or change.position < len(measure.prefix) or measure.turns or measure.layout.reach != "request":
        return
    text = [part for part in measure.markable if part.block is change.block]
    if measure.fills_floor(size(text)):
        gain = gain_of(measure, with_markers(sharing_cache(measure)))
        assumed = assumptions.assumed(f"{measure.layout.hidden_marker} does not split the block")
        yield report(
            measure,
            "PCH401",
            Verdict(Severity.NOTE, gain, (), (assumed,)),
            f"{wording.tokens(size(text), 'stable tokens')} share a block with {wording.named(change)}, "
            "so no marker can end them",
            advice.mark_text(measure),
            at=measure.layout.sink,
            steps=[text_step(text, _SAME_TEXT)],
        )


def _behind_markers(measure: Measure) -> Iterator[Finding]:
    """A floor's worth of stable text lies behind the last marker."""
    last = measure.marks[-1] if measure.marks else None
    rest = [part for part in measure.markable[last.end :] if not part.segment.guard] if last else []
    if last and last.marker and measure.fills_floor(size(rest)) and not unmarked_history(measure):
        assumed = (*assumptions.about_size(measure, size(rest)), *assumptions.about_unknown_values(measure))
        gain = gain_of(measure, with_markers(sharing_cache(measure)))
        yield report(
            measure,
            "PCH401",
            Verdict(Severity.WARNING, gain, ("Each call pays for them in full.",), assumed),
            f"{wording.tokens(size(rest), 'stable tokens')} go to {wording.model_name(measure)} behind the last marker",
            advice.mark_text(measure),
            at=measure.layout.sink,
            steps=[text_step(rest, _SAME_TEXT), Step("step", last.marker.span, "the cache ends here")],
        )


def _without_marker(measure: Measure) -> Iterator[Finding]:
    layout, tokens, history = measure.layout, size(measure.markable), unmarked_history(measure)
    what, notes, assumed, helps, steps = [], [], [], [], []
    if is_long := measure.may_fill_floor(tokens):
        repeats = _REPEATS.get(layout.repeats) or ("The call runs in parallel" if layout.fan_out else "")
        what.append(wording.tokens(tokens, "stable tokens"))
        notes.append(
            f"{repeats}, and pays for them in full each time." if repeats else "Each call pays for them in full."
        )
        assumed += [*assumptions.about_size(measure, tokens), *assumptions.about_unknown_values(measure)]
        helps.append(advice.mark_text(measure))
        steps.append(text_step(measure.markable, _SAME_TEXT))
    if history:
        what.append("a growing history")
        notes = [loss(measure)]
        assumed += assumptions.about_model(measure)
        mark = advice.mark_history(measure)
        helps = [*(one for one in helps if one != mark), first_steps(measure, history) + mark]
        steps.append(history_step(history))
    if not what:
        return
    if "activation" in measure.model.disputed:
        assumed.append(f"Sources disagree on whether {measure.model.title} caches a prompt that has no marker.")
    gain = gain_of(measure, with_markers(sharing_cache(measure)))
    verdict = Verdict(Severity.ERROR if is_long else Severity.WARNING, gain, tuple(notes), tuple(assumed))
    if history and not is_long and _may_stay_short(measure, history):
        verdict = Verdict(Severity.NOTE, gain, (_STAYS_SHORT,), tuple(assumed))
    message = f"{wording.listed(what)} {'go' if is_long else 'goes'} to {wording.model_name(measure)}"
    yield report(
        measure,
        "PCH401",
        verdict,
        f"{message[:1].upper()}{message[1:]} with no cache marker",
        " ".join(helps),
        at=layout.sink,
        steps=steps,
    )


def _may_stay_short(measure: Measure, history: Part) -> bool:
    """A demonstration agent, which any of several models may serve. One that is written for this model will grow."""
    is_named = bool(measure.model.id) and measure.model.basis in ("code", "configuration")
    return not is_named and history.hole is not None and history.hole.assumption == SMALL_TOOLS
