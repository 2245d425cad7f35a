"""Workflow commands, which GitHub Actions shows as annotations."""

from promptlint.model.findings import Report, Severity
from promptlint.reports.places import Place, Places
from promptlint.reports.summary import coverage, full_message
from promptlint.reports.terminal import Style, safe

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report, places: Places, style: Style) -> str:
    places = places.from_repository()
    lines = []
    for finding in report.findings:
        title, message = f"promptlint {finding.code} ({finding.name})", f"{finding.code} {full_message(finding)}"
        lines.append(_annotation(_LEVELS[finding.severity], title, places.of(finding.span), message))
    for problem in report.problems:
        level = "error" if problem.fatal else "warning"
        lines.append(_annotation(level, "promptlint", places.of_problem(problem), safe(problem.message)))
    return "\n".join([*lines, coverage(report)]) + "\n"


def _annotation(level: str, title: str, place: Place, message: str) -> str:
    shown = place.without_cell()
    properties = {"title": title, "file": shown.path, "line": shown.line, "endLine": shown.end_line}
    if shown.line == shown.end_line:  # GitHub takes columns within one line only
        properties |= {"col": shown.column, "endColumn": shown.end_column}
    listed = ",".join(f"{key}={safe(str(value)).translate(_PROPERTY)}" for key, value in properties.items())
    # The job's log shows the message alone, so it repeats the place.
    return f"::{level} {listed}::" + f"{safe(str(place))}: {message}".translate(_DATA)
