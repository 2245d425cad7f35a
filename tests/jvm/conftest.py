"""Programs here say what they expect: `«101»` on a line is PCH101 there, and `«101 error»` also gives its level."""

import re
from textwrap import dedent

import pytest

EXPECTED = re.compile(r" *«(\d+)(?: (\w+))?»")
RULES = "Answer briefly, cite the handbook, and never promise a refund. " * 130
IMPORTS = {
    "langchain4j": ["dev.langchain4j.data.message", "dev.langchain4j.model.chat"],
    "services": ["dev.langchain4j.model.anthropic", "dev.langchain4j.service"],
    "spring": ["org.springframework.ai.chat.client"],
    "none": [],
}


@pytest.fixture
def holds(lint):
    """Lint files, and compare the findings with their marks. `RULES` stands for a long stable text.

    Code is put in one package, with a library's imports on its first line.
    """

    def holds(files, library="none", select=("PCH1", "PCH2"), **options):
        head = "".join(f"import {package}.*; " for package in ("java.time", "java.util", *IMPORTS[library]))
        texts = {path: dedent(text).removeprefix("\n") for path, text in files.items()}
        marks = {
            (f"PCH{mark[1]}", path, number): mark[2]
            for path, text in texts.items()
            for number, line in enumerate(text.split("\n"), 1)
            for mark in EXPECTED.finditer(line)
        }
        written = {
            path: f"package shop; {head}" * path.endswith((".java", ".kt"))
            + EXPECTED.sub("", text).replace("RULES", RULES)
            for path, text in texts.items()
        }
        report = lint(written, select=list(select), **options)
        assert not report.problems
        assert report.prompts
        levels = {(one.code, one.span.path, one.span.line): one.severity.value for one in report.findings}
        assert {place: marks.get(place) and level for place, level in levels.items()} == marks
        return report

    return holds
