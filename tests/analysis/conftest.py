"""Programs here say what they expect: `«101»` on a line is PCH101 there, and `«101 warning»` also gives its level."""

import re
from textwrap import dedent

import pytest

EXPECTED = re.compile(r" *«(\d+)(?: (\w+))?»")
PRELUDE = "import json, os, time, uuid, anthropic, openai; from datetime import date, datetime"
PRELUDE += "; from pathlib import Path"
RULES = "Answer briefly, cite the handbook, and never promise a refund. " * 130


@pytest.fixture
def holds(lint):
    """Lint a program, and compare its findings with its marks. `RULES` in any file stands for a long stable text."""

    def holds(files, select=("PCH1", "PCH2"), **options):
        files = {"app.py": files} if isinstance(files, str) else files
        texts = {path: dedent(text).removeprefix("\n") for path, text in files.items()}
        texts = {path: f"{PRELUDE}\n{text}" if path.endswith(".py") else text for path, text in texts.items()}
        marks = {
            (f"PCH{mark[1]}", path, number): mark[2]
            for path, text in texts.items()
            for number, line in enumerate(text.split("\n"), 1)
            for mark in EXPECTED.finditer(line)
        }
        written = {path: EXPECTED.sub("", text).replace("RULES", RULES) for path, text in texts.items()}
        report = lint(written, select=list(select), **options)
        assert not report.problems
        assert report.prompts
        levels = {(one.code, one.span.path, one.span.line): one.severity.value for one in report.findings}
        assert set(levels) == set(marks)
        assert {place: levels[place] for place, level in marks.items() if level} == {
            place: level for place, level in marks.items() if level
        }
        return report

    return holds


@pytest.fixture
def written(lint):
    """Lint one file for changing values. Gives the report, and the file as it was written."""

    def written(program):
        source = f"{PRELUDE}\n{dedent(program)}".replace("RULES", RULES)
        return lint({"app.py": source}, select=["PCH1"]), source

    return written
