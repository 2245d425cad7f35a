"""PCH406: nothing reads the cache usage fields."""

from collections.abc import Iterable, Iterator

from promptlint.checks import advice
from promptlint.checks.gains import Verdict
from promptlint.checks.verdicts import MARKER, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure


def check(measures: Iterable[Measure]) -> Iterator[Finding]:
    """For a project that reads no usage field. There is a finding for each marker; merging leaves one."""
    for measure in measures:
        if marker := next((mark.marker for mark in measure.marks if mark.marker), None):
            yield report(
                measure,
                "PCH406",
                Verdict(Severity.NOTE),
                "Markers are set, but nothing in the project reads the cache usage fields",
                f"Log `{advice.phrase(measure, 'usage')}`: a cache that stops working raises no error.",
                at=marker.span,
                steps=[Step("source", marker.span, MARKER)],
            )
