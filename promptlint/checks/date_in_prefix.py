"""PCH102: the date is in the prefix."""

from collections.abc import Iterator

from promptlint.checks.prefix_values import report_value, values
from promptlint.model.findings import Finding
from promptlint.model.layout import Kind
from promptlint.providers.measure import Measure


def check(measure: Measure) -> Iterator[Finding]:
    for value in values(measure, [Kind.DATE]):
        yield report_value(measure, value, "PCH102", "The date is")
