"""The example, through each command."""

import json
from pathlib import Path

import pytest

from tests.changes.conftest import repo  # noqa: F401
from tests.typescript.programs import OPENAI, RULES, SHARED

EXAMPLE = Path(__file__).parents[2] / "examples" / "next_chat"


@pytest.fixture
def example(write):
    paths = (path for path in EXAMPLE.rglob("*") if path.suffix in (".ts", ".json", ".toml"))
    return write({str(path.relative_to(EXAMPLE)): path.read_bytes() for path in paths if "_cache" not in str(path)})


def test_the_example_has_a_clock_and_no_marker(example, lint):
    found = sorted((one.code, one.span.path, one.severity.value) for one in lint({}).findings)
    assert found == [("PCH101", "lib/prompt.ts", "error"), ("PCH401", "app/api/chat/route.ts", "warning")]


def test_explain_and_cost_read_the_example(example, cli):
    picture = cli("explain", ".").stdout
    assert "{now} (clock)" in picture
    assert "claude-sonnet-4-5 needs a marker" in picture
    assert "lib/prompt.ts:10, sent at app/api/chat/route.ts:7 to claude-sonnet-4-5" in cli("cost", ".").stdout


def test_changes_sees_a_prompt_fall_under_the_floor(repo):  # noqa: F811
    call = 'export const ask = (input) => client.responses.create({ model: "gpt-4.1", instructions: RULES, input });'
    repo.commit({**SHARED, "bot/app.ts": OPENAI + call})
    (prompt,) = repo.changes(files={"rules.ts": f"export const RULES = {json.dumps(RULES[:2000])};"})["prompts"]
    assert (prompt["path"], prompt["cache_lost"]) == ("rules.ts", True)
