"""How many findings each rule has."""

from collections import Counter
from typing import NamedTuple

from promptlint.model.findings import Report, Severity
from promptlint.reports.json import document
from promptlint.reports.places import Places
from promptlint.reports.summary import closing_lines
from promptlint.reports.terminal import SEVERITY_COLOURS, Style


class _Row(NamedTuple):
    code: str
    name: str
    severity: Severity


def as_text(report: Report, places: Places, style: Style) -> str:
    lines = [
        f"{count:>5}  {style.paint(f'{row.code}  {row.severity:<7}', SEVERITY_COLOURS[row.severity])}  {row.name}"
        for row, count in _counts(report)
    ]
    return "\n".join([*lines, *closing_lines(report, places, style)]) + "\n"


def as_json(report: Report, places: Places) -> str:
    return document(report, places, statistics=[{**row._asdict(), "count": count} for row, count in _counts(report)])


def _counts(report: Report) -> list[tuple[_Row, int]]:
    counts = Counter(_Row(finding.code, finding.name, finding.severity) for finding in report.findings)
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
