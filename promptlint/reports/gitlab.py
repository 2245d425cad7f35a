"""A GitLab Code Quality report."""

import json
from typing import Any

from promptlint.model.findings import Finding, Report, Severity
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, safe

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, places: Places, style: Style) -> str:
    places = places.from_repository()
    return json.dumps([_issue(finding, places) for finding in report.findings], indent=2) + "\n"


def _issue(finding: Finding, places: Places) -> dict[str, Any]:
    place = places.of(finding.span)
    shown = place.without_cell()
    return {
        "check_name": finding.code,
        "description": safe(place.with_cell(f"{finding.code} {finding.message.rstrip('.')}. {finding.help}")),
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": finding.fingerprint,
        "location": {"path": shown.path, "lines": {"begin": shown.line, "end": shown.end_line}},
    }
