"""PCH102: the date is in the prefix."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.measure import Measure
from promptlint.checks.prefix_values import report_value, values
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind


def check(measure: Measure) -> Iterator[Finding]:
    for value in values(measure, [Kind.DATE]):
        yield report_value(measure, value, "PCH102", Severity.WARNING, f"The date is in {wording.place(value.part)}")
