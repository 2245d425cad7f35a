"""The programs in `examples/` give the findings that they are there to show."""

from pathlib import Path

import pytest

import promptlint
from tests.checks.programs import verdicts

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_support_bot_has_its_four_bugs():
    report = promptlint.check(EXAMPLES / "support_bot")
    assert {
        (found.code, found.span.path, found.span.line) for found in report.findings if found.severity != "note"
    } == {
        ("PCH101", "support_bot/templates/system.j2", 2),
        ("PCH105", "support_bot/tools.py", 8),
        ("PCH201", "support_bot/prompts.py", 21),
        ("PCH407", "support_bot/llm.py", 12),
    }


def test_the_bedrock_batch_has_products_in_its_rules_no_marker_and_a_cold_start():
    report = promptlint.check(EXAMPLES / "bedrock_batch" / "broken.py")
    assert verdicts(report) == "PCH104 error, PCH401 warning, PCH404 warning"
    assert all(15_000 < finding.cacheable_after_fix < 17_000 for finding in report.findings)


def test_the_english_prompt_costs_more_than_the_longer_korean_one():
    (finding,) = promptlint.check(EXAMPLES / "two_languages" / "broken.py").findings
    assert finding.code == "PCH303"
    assert "under it en (843 tokens); over it ko (1,096 tokens)" in finding.message
    assert f"en pays {843 / (1024 * 0.1 + 72):.1f} times as much" in finding.notes[0]


@pytest.mark.parametrize("story", ["bedrock_batch", "two_languages"])
def test_the_fixed_twin_is_found_and_clean(story):
    report = promptlint.check(EXAMPLES / story / "fixed.py")
    assert report.prompts
    assert not report.findings
