"""PCH402: every marker is behind changing text."""

from collections.abc import Iterator

from promptlint.checks import advice, assumptions, wording
from promptlint.checks.gains import Verdict, gain_of
from promptlint.checks.histories import first_steps, loss
from promptlint.checks.verdicts import MARKER, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Confidence
from promptlint.model.spans import Step
from promptlint.providers import Range
from promptlint.providers.lookup import highest_floor
from promptlint.providers.measure import Mark, Measure, Part, size
from promptlint.providers.plans import sharing_cache
from promptlint.providers.simulator import simulate, with_markers


def check(measure: Measure) -> Iterator[Finding]:
    if measure.passing and measure.history and not measure.history.block.rewrite and not measure.may_hide_marker:
        yield _of_passing_turn(measure, measure.passing, measure.history)
    layout, change, tokens = measure.layout, measure.first_change, size(measure.shared)
    is_single = (measure.one_shot or layout.is_single_run) and not layout.in_conversation
    if not (change and measure.by_marker and is_single and measure.may_fill_floor(tokens)) or layout.warming:
        return
    mark = next((mark for mark in measure.marks if mark.end > change.position), None)
    if mark is None or simulate(sharing_cache(measure)).read or (mark.marker is None and measure.may_hide_marker):
        return
    help = advice.mark_text(measure)
    if mark.marker is None:
        what = "The default breakpoint"
        help += ' Set the `mode` of `prompt_cache_options` to "explicit" too, so that the rest is not written.'
    else:
        what = "The top-level marker" if mark.on_request else "The marker"
        help += f" Remove the {'top-level' if mark.on_request else 'later'} one."
    yield report(
        measure,
        "PCH402",
        _verdict(measure, mark, change, tokens),
        f"{what} lies behind {wording.named(change)}, so the cache is written on every call and never read",
        help,
        at=change,
        steps=[Step("step", mark.marker.span, MARKER)] if mark.marker else [],
    )


def _of_passing_turn(measure: Measure, value: Part, history: Part) -> Finding:
    marker = next(mark.marker for mark in measure.marks if mark.marker and mark.end > value.position)
    assumed = assumptions.assumed(f"the history keeps this turn without {wording.named(value)}")
    return report(
        measure,
        "PCH402",
        Verdict(Severity.WARNING, None, (loss(measure),), (assumed, *assumptions.about_model(measure))),
        f"The marker lies behind {wording.named(value)}, which no later turn sends, so its entry is never read",
        f"{first_steps(measure, history)}Mark the last message of the history with "
        f"{advice.phrase(measure, 'marker')} instead, or store each turn just as it is sent.",
        at=value,
        steps=[Step("step", marker.span, MARKER)],
    )


def _verdict(measure: Measure, mark: Mark, change: Part, tokens: Range) -> Verdict:
    """A note if the cache may be read after all, or may never be written."""
    layout, model = measure.layout, measure.model
    unsure = assumptions.about_floor(measure, tokens) if tokens.low < highest_floor() else []
    if layout.hidden_marker:
        unsure.append(assumptions.assumed(f"{layout.hidden_marker} adds no earlier marker"))
    if mark.marker is None and "default-breakpoint" in model.disputed:
        unsure.append(f"Sources disagree on whether {model.title} reads the shared text all the same.")
    assumed = [*unsure, *assumptions.about_size(measure, tokens), *assumptions.about_unknown_values(measure)]
    is_only_named = change.hole is not None and change.hole.confidence >= Confidence.BY_NAME
    if is_only_named and any(map(measure.per_call, measure.parts[mark.end :])):
        assumed.append(assumptions.assumed(f"{wording.named(change)} is not reused from one call to the next"))
    return Verdict(
        Severity.NOTE if unsure else Severity.ERROR,
        gain_of(measure, with_markers(sharing_cache(measure))),
        (f"The {wording.tokens(tokens, 'stable tokens')} ahead of it cost more than with no caching at all.",),
        tuple(assumed),
    )
