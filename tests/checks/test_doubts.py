"""What each kind of doubt in a layout does to a finding."""

from dataclasses import replace
from pathlib import Path

import pytest

from promptlint.checks.merge import merge
from promptlint.checks.run import run_checks
from promptlint.config.settings import Settings
from promptlint.model.layout import Analysis, Block, Hole, Kind, Layout, Marker, Segment, Volatility
from promptlint.model.spans import Span
from tests.checks.programs import ENGLISH


def at(line):
    return Span("app.py", line, 1, line, 9)


def value(kind, volatility=Volatility.CALL, **more):
    return Segment(at(2), hole=Hole("value", kind, volatility, **more))


RULES = Segment(at(1), ENGLISH * 300)
BRIEF = Segment(at(1), ENGLISH * 50)
QUESTION = Segment(at(3), hole=Hole("question", Kind.INPUT, Volatility.CALL))


def request(*system, user=(QUESTION,), marked=True, **more):
    blocks = (
        Block("system", "system", 0, at(4), system, marker=Marker(at(5), "cache_control") if marked else None),
        Block("messages", "user", 1, at(6), user),
    )
    return replace(Layout(at(7), "create", "request", blocks, "anthropic", model="claude-sonnet-4-5"), **more)


CASES = {
    "no doubt": (request(value(Kind.CLOCK), RULES), "PCH101 error"),
    "a doubt of the value": (request(value(Kind.CLOCK, assumption="it is a clock"), RULES), "PCH101 warning"),
    "a doubt of the layout": (request(value(Kind.CLOCK), RULES, doubts=("it is a prompt",)), "PCH101 warning"),
    "a template on its own": (request(value(Kind.CLOCK), RULES, reach="template"), "PCH101 warning"),
    "merged, a clock": (request(value(Kind.CLOCK), RULES, merged=True), "PCH101 error"),
    "merged, a size": (request(BRIEF, merged=True), "PCH302 warning"),
    "a framework's state": (request(value(Kind.STATE, Volatility.CONVERSATION), RULES), "PCH104 note"),
    "configuration has no size": (request(BRIEF, value(Kind.CONFIG, Volatility.STABLE)), ""),
    "a document behind the question": (
        request(RULES, user=(QUESTION, value(Kind.DOCUMENT, Volatility.STABLE))),
        "PCH201 note",
    ),
    "unmarked in a handler": (request(RULES, marked=False, repeats="handler"), "PCH401 error"),
    "unmarked behind an unknown value": (
        request(value(Kind.UNKNOWN, Volatility.UNKNOWN), RULES, marked=False, repeats="handler"),
        "PCH401 warning",
    ),
    "unmarked, but a switch": (request(RULES, marked=False, hidden_marker="a switch"), ""),
    "unmarked, with no call in sight": (request(RULES, marked=False, reach="messages"), ""),
}


@pytest.mark.parametrize(("layout", "expected"), CASES.values(), ids=CASES)
def test_level(layout, expected):
    findings = merge(run_checks(Analysis((layout,), reads_cache_usage=True), Settings(Path())))
    assert ", ".join(f"{finding.code} {finding.severity}" for finding in findings) == expected
