"""PCH103: a random value is in the prefix."""

from collections.abc import Iterator

from promptlint.checks.prefix_values import report_fresh, values
from promptlint.model.findings import Finding
from promptlint.model.layout import Kind
from promptlint.providers.measure import Measure


def check(measure: Measure) -> Iterator[Finding]:
    for value in values(measure, [Kind.RANDOM]):
        yield report_fresh(measure, value, "PCH103", "A random value is")
