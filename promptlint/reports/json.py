"""The whole report, for other programs."""

import json
from typing import Any

from promptlint.model.findings import Finding, Fix, Report
from promptlint.model.spans import Problem
from promptlint.reports.places import Place, Places
from promptlint.reports.terminal import Style

_SUMMARY = (
    "files",
    "prompts",
    "prompts_fully_known",
    "prompts_with_model",
    "prompts_cut_short",
    "calls",
    "calls_not_read",
)


def render(report: Report, places: Places, style: Style) -> str:
    return document(report, places, findings=[finding_entry(finding, places) for finding in report.findings])


def document(report: Report, places: Places, **body: object) -> str:
    problems = [problem_entry(problem, places) for problem in report.problems]
    summary = {count: getattr(report, count) for count in _SUMMARY}
    return json.dumps({"version": 1, **body, "problems": problems, "summary": summary}, indent=2) + "\n"


def problem_entry(problem: Problem, places: Places) -> dict[str, Any]:
    return {**_line(places.of_problem(problem)), "message": problem.message, "fatal": problem.fatal}


def finding_entry(finding: Finding, places: Places) -> dict[str, Any]:
    dollars = finding.dollars_per_million
    return {
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        **_range(places.of(finding.span)),
        "trace": [{"role": s.role, **_line(places.of(s.span)), "message": s.message} for s in finding.trace],
        "notes": finding.notes,
        "other_calls": finding.other_calls,
        "model": finding.model,
        "floor": finding.floor,
        "tokens": {"cacheable_now": finding.cacheable_now, "cacheable_after_fix": finding.cacheable_after_fix},
        "dollars_per_million": {"low": round(dollars[0], 2), "high": round(dollars[1], 2)} if dollars else None,
        "fix": _fix(finding.fix, finding.fix_gain, places) if finding.fix else None,
        "fingerprint": finding.fingerprint,
    }


def _fix(fix: Fix, gain: str, places: Places) -> dict[str, Any]:
    edits = [{**_range(places.of(edit.span)), "text": edit.text} for edit in fix.edits]
    return {"safety": fix.safety, "title": fix.title, "gain": gain, "edits": edits}


def _line(place: Place) -> dict[str, Any]:
    return {"path": place.path, **({} if place.cell is None else {"cell": place.cell}), "line": place.line}


def _range(place: Place) -> dict[str, Any]:
    return {**_line(place), "column": place.column, "end_line": place.end_line, "end_column": place.end_column}
