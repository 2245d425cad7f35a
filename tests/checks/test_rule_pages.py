"""Each page's example gives its rule's finding, and the code to use instead does not."""

import re

import pytest

from promptlint.config.catalog import RULES
from tests.checks.programs import PROMPTS

EXAMPLES = [code for code in RULES if code not in ("PCH106", "PCH408")]


def example(code, heading):
    source = re.search(rf"## {heading}\n\n```python\n(.*?)```", RULES[code].page, re.DOTALL)[1]
    return {"app.py": source, "prompts.py": PROMPTS.encode()}


@pytest.mark.parametrize("code", RULES)
def test_the_page_has_its_title_and_headings(code):
    headings = re.findall(r"^#+ (.*)", RULES[code].page, re.MULTILINE)
    sections = ["What it does", "Why it matters", "Example", "Use instead", "Severity", "Fix"]
    assert headings == [f"{code}: {RULES[code].name}", *sections]


@pytest.mark.parametrize("code", EXAMPLES)
def test_the_example_gives_that_finding_alone(lint, code):
    report = lint(example(code, "Example"), ignore=[] if code == "PCH406" else ["PCH406"])
    assert [finding.code for finding in report.findings] == [code]


@pytest.mark.parametrize("code", EXAMPLES)
def test_the_code_to_use_instead_is_clean(lint, code):
    report = lint(example(code, "Use instead"), ignore=[] if code == "PCH406" else ["PCH406"])
    assert report.prompts
    assert not report.findings
