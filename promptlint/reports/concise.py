"""One line for each finding."""

from promptlint.model.findings import Finding, Report
from promptlint.reports.places import Places
from promptlint.reports.summary import closing_lines
from promptlint.reports.terminal import SEVERITY_COLOURS, Style, safe


def render(report: Report, places: Places, style: Style) -> str:
    lines = [one_line(finding, places, style) for finding in report.findings]
    return "\n".join([*lines, *closing_lines(report, places, style)]) + "\n"


def one_line(finding: Finding, places: Places, style: Style) -> str:
    place = style.paint(safe(str(places.of(finding.span))), bold=True)
    code = style.paint(finding.code, SEVERITY_COLOURS[finding.severity], bold=True)
    return f"{place}: {code} {safe(finding.message)} [{finding.severity}]"
