"""What `changes` makes of each kind of change."""

import json
import re
import shutil

import pytest
from markdown_it import MarkdownIt

from tests.changes.programs import APP, STAMPED, project, words
from tests.cli.projects import CHECKOUT

ROW = ("app/rules.md", "gpt-4.1", "changed")


def figures(side):
    return side["tokens"], side["over_floor"], side["cached_tokens"], side["monthly"]


def codes(findings):
    return [finding["code"] for finding in findings]


def test_a_prompt_cut_under_the_floor_costs_more_and_fails(repo):
    repo.commit(project())
    found = repo.changes(files={"app/rules.md": words(610)})
    (prompt,) = found["prompts"]
    assert (found["rows"], prompt["line"], prompt["cache_lost"]) == ([ROW], 1, True)
    assert figures(prompt["before"]) == (2010, 986, 1920, 1140)
    assert figures(prompt["after"]) == (610, -414, 0, 1220)
    assert (found["monthly_change"], found["status"]) == (80, 1)
    assert repo.run("--exit-zero").exit_code == 0


def test_a_longer_prompt_fails_only_past_the_budget(repo):
    repo.commit(project())
    found = repo.changes("--requests-per-month", "2,000,000", files={"app/rules.md": words(2010 + 1280)})
    assert (found["rows"], found["monthly_change"], found["status"]) == ([ROW], 1280, 0)
    assert [repo.run("--fail-over", budget).exit_code for budget in ("640", "$639.50", "nan")] == [0, 1, 2]


def test_findings_come_and_go(repo, cli):
    repo.commit(project())
    found = repo.changes(files={"app/main.py": STAMPED})
    assert (codes(found["new_findings"]), found["fixed_findings"], found["status"]) == (["PCH101"], [], 1)
    assert found["new_findings"] == json.loads(cli("check", "--format", "json").stdout)["findings"]
    assert [prompt["status"] for prompt in found["prompts"]] == ["changed"]
    repo.commit()
    found = repo.changes(files={"app/main.py": APP})
    assert (found["new_findings"], codes(found["fixed_findings"]), found["status"]) == ([], ["PCH101"], 0)
    assert (found["fixed_findings"][0]["path"], found["monthly_change"] < -2800) == ("app/main.py", True)


def test_fail_on_sets_the_level(repo):
    repo.commit(project())
    repo.write({"app/main.py": STAMPED.replace("now()", "now().date()")})
    assert [repo.run(*flags).exit_code for flags in ([], ["--fail-on", "warning"])] == [0, 1]


@pytest.mark.parametrize("move", ["lines", "folder", "names", "line ends"])
def test_what_only_moves_is_unchanged(repo, move):
    repo.commit(project(code=STAMPED))
    if move == "folder":
        repo.git("mv", "app", "service")
    else:
        code = {
            "lines": "# A comment.\n\n\n" + STAMPED,
            "names": STAMPED.replace("ask", "answer").replace("RULES", "POLICY"),
            "line ends": STAMPED.replace("\n", "\r\n").encode(),
        }
        repo.write({"app/main.py": code[move]})
    found = repo.changes()
    assert (found["prompts"], found["new_findings"], found["fixed_findings"], found["status"]) == ([], [], [], 0)
    assert [prompt["status"] for prompt in repo.changes("--floor", "9", *_emptied(repo))["prompts"]] == ["added"]


def _emptied(repo):
    """A revision with no file: against it, whatever is seen is added."""
    return [repo.git("commit-tree", "-m", "Empty", repo.git("hash-object", "-t", "tree", "-w", "/dev/null"))]


def test_a_prompt_that_is_renamed_and_edited_is_one_row_at_its_old_traffic(repo):
    repo.commit(
        {**project(), "promptlint.toml": 'traffic = [{ path = "app/main.py", requests-per-month = 2_000_000 }]'}
    )
    repo.git("mv", "app", "service")
    found = repo.changes(files={"service/rules.md": words(610)})
    assert (found["rows"], found["monthly_change"]) == ([("service/rules.md", "gpt-4.1", "changed")], 160)


def test_a_prompt_that_is_rewritten_is_known_by_its_call(repo):
    repo.commit(project())
    assert repo.changes(files={"app/rules.md": words(610, "other")})["rows"] == [ROW]


def test_a_swapped_model(repo):
    repo.commit(project(tokens=1500))
    found = repo.changes(files={"app/main.py": APP.replace("gpt-4.1", "gpt-5.5")})
    (prompt,) = found["prompts"]
    assert [(side["model"], side["cached_tokens"]) for side in (prompt["before"], prompt["after"])] == [
        ("gpt-4.1", 1408),
        ("gpt-5.5", 0),
    ]
    assert (prompt["model"], prompt["status"], found["status"]) == ("gpt-5.5", "changed", 1)


def test_a_model_that_is_swapped_in_the_configuration(repo):
    code = "import os\n" + APP.replace('"gpt-4.1"', 'os.environ["MODEL"]')
    repo.commit(project(code=code))
    assert repo.changes(files={"promptlint.toml": 'model = "gpt-4.1"'})["rows"] == []
    repo.commit()
    assert repo.changes(files={"promptlint.toml": 'model = "gpt-4o"'})["rows"] == [
        ("app/rules.md", "gpt-4o", "changed")
    ]


def test_every_model_of_a_shared_prompt_gets_its_row(repo):
    second = APP[APP.index("def ask") :].replace("ask", "check").replace("gpt-4.1", "gpt-4o")
    repo.commit(project(code=f"{APP}\n\n{second}"))
    found = repo.changes(files={"app/rules.md": words(2010 + 128)})
    assert found["rows"] == [("app/rules.md", "gpt-4o", "changed"), ROW]
    assert found["monthly_change"] == 128 * 2.5 / 2 + 128 * 2 / 4


def test_a_deleted_prompt_and_a_new_one(repo):
    repo.commit({**project(), **project("kept", word="kept")})
    shutil.rmtree("app")
    found = repo.changes(files=project("new", tokens=50, word="new"))
    assert found["rows"] == [("new/rules.md", "gpt-4.1", "added"), ("app/rules.md", "gpt-4.1", "removed")]
    assert (found["prompts"][0]["before"], found["prompts"][1]["after"]) == (None, None)
    assert (found["monthly_change"], found["status"]) == (100 - 1140, 0)


def test_an_edit_to_one_branch_is_seen(repo):
    def code(tail):
        branch = f'    system = RULES + (" Be brief." if brief else "{tail}")\n    messages ='
        return (
            APP.replace("(question)", "(question, brief)")
            .replace("    messages =", branch)
            .replace(": RULES", ": system")
        )

    repo.commit(project(code=code(" Be kind.")))
    (prompt,) = repo.changes(files={"app/main.py": code(" Be kind." + " word" * 20)})["prompts"]
    assert prompt["after"]["tokens"] - prompt["before"]["tokens"] == 20


def test_a_prompt_that_goes_out_of_sight_is_not_said_to_lose_its_cache(repo):
    repo.commit(project())
    result = repo.run(files={"app/main.py": "import os\n" + APP.replace(": RULES", ': os.environ["RULES"]')})
    assert (result.exit_code, "cache in doubt" in result.stdout) == (0, True)


def test_a_new_wrapper_with_no_text_is_no_prompt(repo, cli):
    repo.commit()
    call = 'openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=history)'
    code = f"import openai\ndef send(history):\n    return {call}\n"
    assert repo.changes(files={"llm.py": code})["prompts"] == []
    assert json.loads(cli("check", "--format", "json").stdout)["summary"]["prompts"] == 1


def test_a_prompt_with_no_price_is_shown_and_left_out_of_the_total(repo):
    repo.commit(project(code=APP.replace("gpt-4.1", "in-house-7b")))
    found = repo.changes(files={"app/rules.md": words(610)})
    assert (found["prompts"][0]["after"]["monthly"], found["monthly_change"], found["status"]) == (None, 0, 0)


def test_a_log_gives_the_traffic_of_the_code_as_it_was(repo):
    config = 'traffic = [{ path = "app/main.py", label = {}, requests-per-month = 1_000_000 }]'
    repo.commit({**project(), "promptlint.toml": config, "log": '{"usage": {"prompt_tokens": 2510}}'})
    (prompt,) = repo.changes("--usage", "log", files={"app/rules.md": words(610)})["prompts"]
    assert (prompt["before"]["monthly"], prompt["after"]["monthly"]) == (1140 + 1000, 1220 + 1000)


def test_a_baseline_accepts_a_new_finding(repo, cli):
    repo.commit({"promptlint.toml": 'baseline = "accepted.json"'})
    cli("check", "--update-baseline", files=project(code=STAMPED))
    found = repo.changes()
    assert (len(found["prompts"]), found["new_findings"], found["status"]) == (1, [], 0)


def test_a_file_that_no_longer_parses_is_no_saving(repo):
    repo.commit({**project(), "old.py": "def ("})
    assert repo.run().exit_code == 0
    found = repo.changes(files={"app/main.py": APP + "def ("})
    assert (found["status"], "app/main.py:13: error" in found["stderr"]) == (2, True)


def test_users_text_stays_text_in_the_comment(repo):
    folder, model = "a|b `c` <img src=x> [d](e)", "**m** @team\\n# www.example.com"
    code = STAMPED.replace("gpt-4.1", model).replace("datetime.now()", "datetime.now().strftime('`<b>@all`%S')")
    repo.commit()
    comment = repo.run("--format", "markdown", files=project(folder, code)).stdout
    page = MarkdownIt("commonmark").enable("table").render(comment)
    allowed = {"h3", "p", "strong", "code", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert set(re.findall(r"<(\w+)", page)) <= allowed
    assert (page.count("<td"), page.count("<h3"), "PCH101" in page) == (8, 1, True)
    assert "`c` &lt;img src=x&gt; [d](e)/main.py" in page
    assert not re.search(r"@|www", re.sub(r"<code>.*?</code>", "", page))


def test_the_readme_shows_the_real_output(repo):
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    shown = re.search(r"\$ promptlint changes\n(.*?)```", readme, re.DOTALL)[1]
    example = CHECKOUT / "examples" / "bedrock_batch"
    code = (example / "fixed.py").read_text(encoding="utf-8")
    repo.commit({"tagger.py": code, "rules.md": (example / "rules.md").read_bytes()})
    code = "from datetime import datetime\n" + code.replace(
        '{"text": RULES}', '{"text": f"Now: {datetime.now()}\\n{RULES}"}'
    )
    output = repo.run(files={"tagger.py": code}).stdout
    assert re.sub(r"\(\w{7}\)", "", output) == re.sub(r"\(\w{7}\)", "", shown), output
