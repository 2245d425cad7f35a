"""PCH105: text or tools are in no fixed order."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.prefix_values import report_value, values
from promptlint.checks.verdicts import may_be_meant
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind
from promptlint.providers.measure import Measure


def check(measure: Measure) -> Iterator[Finding]:
    for value in values(measure, [Kind.ORDER]):
        part, verdict, ahead = value.part, value.verdict, measure.first_change
        if ahead and ahead.position < part.position and not ahead.segment.guard and not may_be_meant(measure, ahead):
            note = f"Sorting gains nothing until {wording.named(ahead)}, which comes earlier and changes, has moved."
            verdict = verdict._replace(severity=Severity.NOTE, notes=(note,))
        how = "" if part.hole and part.hole.sortable else ", by a key if need be"
        help = f"Sort {wording.named(part)} before it goes into the request{how}."
        yield report_value(measure, value._replace(verdict=verdict), "PCH105", "Items in no fixed order are", help)
