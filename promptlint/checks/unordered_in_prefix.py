"""PCH105: text or tools are in no fixed order."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.measure import Measure
from promptlint.checks.prefix_values import report_value, values
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind


def check(measure: Measure) -> Iterator[Finding]:
    for value in values(measure, [Kind.ORDER]):
        part = value.part
        sortable = part.hole and part.hole.sortable
        yield report_value(
            measure,
            value,
            "PCH105",
            Severity.WARNING,
            f"Items in no fixed order are in {wording.place(part)}",
            help=f"Put {wording.named(part)} in order with `sorted(...)`{'' if sortable else ', by a key if need be'}.",
            notes=["The order can differ between workers and after a restart."],
        )
