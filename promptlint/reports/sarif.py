"""SARIF 2.1.0, for code scanning services."""

import json
import re
from collections import defaultdict
from typing import Any
from urllib.parse import quote

from promptlint import __version__
from promptlint.config.catalog import RULES, Rule
from promptlint.model.findings import Finding, Fix, Report
from promptlint.model.spans import Problem
from promptlint.reports.places import Place, Places
from promptlint.reports.summary import full_message
from promptlint.reports.terminal import Style, safe

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

Json = dict[str, Any]


def render(report: Report, places: Places, style: Style) -> str:
    places = places.from_repository()
    invocation = {
        "executionSuccessful": not any(problem.fatal for problem in report.problems),
        "toolExecutionNotifications": [_notification(problem, places) for problem in report.problems],
    }
    run = {
        "tool": {"driver": {"name": "promptlint", "version": __version__, "rules": list(map(_rule, RULES.values()))}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, places) for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> Json:
    page = rule.page
    opening = next(paragraph for paragraph in page.split("\n\n") if not paragraph.startswith("#"))
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(opening.split())},
        "help": {"text": page, "markdown": page},
        "properties": {"tags": ["performance", "prompt-caching"]},
    }


def _result(finding: Finding, places: Places) -> Json:
    place = places.of(finding.span)
    result = {
        "ruleId": finding.code,
        "ruleIndex": list(RULES).index(finding.code),
        "level": finding.severity,
        "message": _message(place.with_cell(full_message(finding))),
        "locations": [_location(place)],
        "partialFingerprints": {"promptlint/v1": finding.fingerprint},
    }
    if finding.trace:
        stops = [(places.of(step.span), safe(step.message)) for step in finding.trace]
        flow = [{"location": {**_location(at), "message": _message(at.with_cell(text))}} for at, text in stops]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    # A region counts lines of the file, and a notebook's are JSON.
    if finding.fix and all(places.of(edit.span).cell is None for edit in finding.fix.edits):
        result["fixes"] = [_fix(finding.fix, places)]
    return result


def _fix(fix: Fix, places: Places) -> Json:
    replacements = defaultdict(list)
    for edit in fix.edits:
        place = places.of(edit.span)
        replacements[place.path].append({"deletedRegion": _region(place), "insertedContent": {"text": edit.text}})
    return {
        "description": _message(safe(fix.title)),
        "artifactChanges": [
            {"artifactLocation": _artifact(path), "replacements": edits} for path, edits in replacements.items()
        ],
        "properties": {"safety": fix.safety},
    }


def _notification(problem: Problem, places: Places) -> Json:
    place = places.of_problem(problem)
    return {
        "level": "error" if problem.fatal else "warning",
        "message": _message(place.with_cell(safe(problem.message))),
        "locations": [_location(place)],
    }


def _message(text: str) -> Json:
    """In SARIF's plain text, `{0}` is a placeholder and `[text](target)` is a link."""
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(place: Place) -> Json:
    return {"physicalLocation": {"artifactLocation": _artifact(place.path), "region": _region(place.without_cell())}}


def _artifact(path: str) -> Json:
    return {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}


def _region(place: Place) -> Json:
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
