"""PCH402: every marker is behind changing text."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.measure import NOTHING, Measure, size
from promptlint.checks.verdicts import MARKER, priced, report, size_doubts, unknown_doubts
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Confidence
from promptlint.model.spans import Step


def check(measure: Measure) -> Iterator[Finding]:
    layout, change, tokens = measure.layout, measure.first_change, size(measure.shared)
    if not (change and measure.by_marker and measure.marks and measure.one_shot and measure.may_fill_floor(tokens)):
        return
    if layout.warming or any(m.end <= change.position and not _ignored(measure, m.end) for m in measure.marks):
        return
    mark = next((mark for mark in measure.marks if mark.end > change.position), None)
    if mark is None or (mark.marker is None and (layout.hidden_marker or layout.reach != "request")):
        return
    doubts = [*size_doubts(measure, tokens), *unknown_doubts(measure)]
    if layout.hidden_marker:
        doubts.append(f"Assumed: {layout.hidden_marker} adds no earlier marker.")
    if (
        any(map(measure.per_call, measure.parts[mark.end :]))
        and change.hole
        and change.hole.confidence >= Confidence.BY_NAME
    ):
        doubts.append(f"Assumed: {wording.named(change)} is not reused from one call to the next.")
    help = wording.marking_advice(measure)
    if mark.marker is None:
        what = "The default breakpoint"
        help += ' Set `prompt_cache_options={"mode": "explicit"}` too, so that the rest is not written.'
    else:
        what = "The top-level marker" if mark.on_request else "The marker"
        help += f" Remove the {'top-level' if mark.on_request else 'later'} one."
    yield report(
        measure,
        "PCH402",
        Severity.ERROR if mark.marker else Severity.WARNING,
        f"{what} lies behind {wording.named(change)}, so the cache is written on every call and never read",
        help,
        at=change,
        steps=[Step("step", mark.marker.span, MARKER)] if mark.marker else [],
        notes=[f"The {wording.tokens(tokens, 'stable tokens')} ahead of it cost more than with no caching at all."],
        doubts=doubts,
        gain=priced(measure, NOTHING, tokens, measure.written),
    )


def _ignored(measure: Measure, end: int) -> bool:
    return measure.under_floor(measure.parts[:end])
