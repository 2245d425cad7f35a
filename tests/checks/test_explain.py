import json
import re

import click
import pytest

from promptlint.reports.terminal import width
from tests.checks.programs import claude, function, gpt, project

GOOD = function(claude('[marked(RULES), text(f"It is {datetime.now()}.")]'))


@pytest.fixture
def explain(cli):
    def explain(code, *args):
        result = cli("explain", *args, files=project(code))
        assert result.exit_code == 0
        return result.stdout

    return explain


def bar_and_pointers(output):
    bar, *pointers, _ = output.split("\n\n")[1].splitlines()
    return bar, {row.replace("^", "").strip(): row.index("^") for row in pointers}


def test_the_bar_is_scaled_by_tokens(explain):
    bar, pointers = bar_and_pointers(explain(function(gpt('[system(RULES), user(f"{question}{EXAMPLES}")]'))))
    rules, examples = (part.count("#") for part in bar.split("!!"))
    assert rules / examples == pytest.approx(2997 / 900, rel=0.1)
    assert (pointers["floor (1,024)"] - 1) / rules == pytest.approx(1024 / 2997, rel=0.1)
    assert pointers["caching stops"] == bar.index("!")


def test_the_table_shows_the_marker_between_the_parts(explain):
    rows = explain(GOOD).split("\n\n")[2].splitlines()
    assert "prompts.py:2" in rows[1]
    assert rows[2].strip() == "-- marker (cache_control); caching stops"
    assert "{datetime.now()} (clock)" in rows[4]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (claude("[marked(RULES)]"), "tokens are cached, up to the marker."),
        (claude("RULES"), "needs a marker"),
        (claude("RULES", more="**blob"), "A marker may be added out of sight"),
        (claude("RULES", "[user([marked(question)])]"), "every marker lies behind"),
        (
            gpt('[system(BRIEF), user(f"{question}?")]'),
            "the 603 tokens up to `question` are under the 1,024-token floor",
        ),
        (gpt("[system(RULES), *history, user(question)]"), "2,997 tokens and the history are cached"),
        (gpt("[system(blob + RULES), user(question)]"), "`blob` is unknown"),
        (gpt("[system(RULES), user(question)]", "gpt-3.5-turbo"), "has no prompt cache"),
    ],
)
def test_it_says_how_far_the_cache_gets_and_why(explain, call, words):
    assert words in " ".join(explain(function(call)).split())


def test_korean_text_keeps_to_eighty_columns_and_lines_up(explain):
    output = explain(function(gpt('[system(BRIEF_KO), user(f"질문: {question}")]')))
    assert "고객에게 쉽고" in output
    assert max(map(width, output.splitlines())) <= 80
    assert len({width(row.rpartition("  ")[0]) for row in output.split("\n\n")[2].splitlines() if ".py:" in row}) == 1


def test_colour_adds_no_information(explain, monkeypatch):
    plain = explain(GOOD)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = explain(GOOD)
    assert coloured != plain == click.unstyle(coloured)


def test_an_escape_in_a_prompt_stays_text(explain):
    assert "\\x1b[2J" in explain(function(gpt('[system("\\x1b[2J"), user(question)]')))


def test_hundreds_of_values_fit_the_bar(explain):
    bar, _ = bar_and_pointers(explain(function(gpt(f'[user(f"{"a{question}" * 150}")]'))))
    assert len(bar) <= 80


def test_a_suppressed_finding_is_shown_as_ignored(explain):
    call = gpt('[system(f"{date.today()}"), user(question)]')
    assert "[ignored]" in explain(function(f"{call}  # promptlint: ignore[PCH102] -- wanted"))


def test_variants_are_folded_unless_asked_for(explain):
    code = function(gpt('[system(RULES + (f"Today is {date.today()}." if blob else "Be brief.")), user(question)]'))
    assert "variant 1 of 2; --all shows the rest" in explain(code)
    assert "variant 2 of 2" in explain(code, "--all")


def test_a_line_picks_its_prompt(explain):
    code = function(claude("RULES") + "\n" + gpt("[system(BRIEF), user(question)]"))
    last = project(code)["app.py"].count(b"\n")
    output = explain(code, f"app.py:{last}")
    assert "gpt-5.4" in output
    assert "claude" not in output
    assert explain(code, "app.py:1").startswith("No prompt was found at app.py:1.")


def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_drawn(cli):
    result = cli("explain", files={**project(GOOD), "broken.py": "def ("})
    assert result.exit_code == 2
    assert "broken.py:1" in result.stderr
    assert "claude-sonnet-4-5" in result.stdout


def test_json_gives_the_layout(explain):
    (prompt,) = json.loads(explain(GOOD, "--format", "json"))["prompts"]
    assert [(s["role"], s["volatility"]) for s in prompt["segments"]] == [
        ("system", "stable"),
        ("system", "stable"),
        ("system", "call"),
        ("system", "stable"),
        ("user", "call"),
    ]
    assert prompt["segments"][1]["text"] == "It is "
    assert prompt["segments"][2]["value"]["kind"] == "clock"
    assert [(m["after_segments"], m["kind"]) for m in prompt["markers"]] == [(1, "cache_control")]
    assert prompt["cached_segments"] == 1


def test_the_summary_has_a_line_for_each_prompt(explain):
    calls = [claude("RULES", more="**blob"), gpt("[system(BRIEF + blob), *history, user(question)]")]
    rows = [re.split(r"\s\s+", line) for line in explain(function("\n".join(calls)), "--summary").splitlines()[1:3]]
    assert [row[:4] for row in rows] == [
        ["prompts.py:2", "claude-sonnet-4-5", "3,446/1,024", "3,446 or 0"],
        ["prompts.py:4", "gpt-5.4", "603+/1,024", "history"],
    ]
    assert rows[1][4].startswith("`blob`")
