"""PCH202: earlier turns change on every turn."""

from collections.abc import Iterator

from promptlint.checks.measure import Measure
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step

_WORDING = {
    "window": (
        "A sliding window moves the start of the history on every turn",
        "the oldest turn drops off here",
        "Send the whole history. When it grows too long, cut it in one large step, and leave it alone until the next.",
    ),
    "edit": (
        "Earlier turns of the history are edited on every turn",
        "an earlier turn is changed here",
        "Leave turns as they were first sent, and append what is new. If you must trim, do many at once, rarely.",
    ),
}


def check(measure: Measure) -> Iterator[Finding]:
    for part in measure.parts:
        if rewrite := part.block.rewrite:
            message, label, help = _WORDING[rewrite.how]
            yield report(
                measure,
                "PCH202",
                Severity.WARNING if measure.caches(part) else Severity.NOTE,
                message,
                help,
                at=rewrite.span,
                steps=[Step("source", rewrite.span, label)],
                notes=["From then on no request extends the one before, so the history is billed again each time."],
            )
