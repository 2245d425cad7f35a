"""`--fix`, `--unsafe-fixes` and `--diff`, and what they do to files."""

import json
import os
import re
import shutil
import subprocess

import pytest

from promptlint.fixes import relocation
from promptlint.fixes.drafts import Draft
from promptlint.run import fixed_files as files
from promptlint.run import trials
from tests.cli.projects import BOT, CHECKOUT, CLOCK, STAMPED_TEMPLATE
from tests.cli.test_reports import valid_sarif_run
from tests.fixes.proving import project
from tests.fixes.shapes import answering, chat, claude

STAMPED_BOT = {**BOT, "system.j2": f"{STAMPED_TEMPLATE}\n"}
FIX_ALL = ("check", "--fix", "--unsafe-fixes")
TIMED = 'f"Time: {datetime.now()}\\n{RULES}"'
FIXED = """\
from datetime import datetime


def messages(question):
    time_context = f"It is {datetime.now()}."
    system = "You help customers. Be brief."
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": question},
        {"role": "user", "content": time_context},
    ]
"""


def contents(root):
    return {path.name: path.read_bytes() for path in root.iterdir() if path.is_file()}


def test_an_unsafe_fix_needs_its_flag(cli, write):
    app = write({"app.py": CLOCK}) / "app.py"
    result = cli("check", "--fix")
    assert (result.exit_code, app.read_text()) == (1, CLOCK)
    assert "1 fixable with `--fix --unsafe-fixes`" in result.stdout
    result = cli(*FIX_ALL)
    assert (result.exit_code, app.read_text()) == (0, FIXED)
    assert result.stderr.endswith("Fixed 1 finding in 1 file.\n")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("customers", "고객").encode("utf-8-sig"),
        lambda text: ("# coding: latin-1\n" + text.replace("customers", "cafés")).encode("latin-1"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("\n", "\r\n", 1).removesuffix("\n").encode(),
    ],
    ids=["crlf", "bom", "cookie", "tabs", "mixed ends"],
)
def test_a_file_keeps_its_form(cli, write, save):
    app = write({"app.py": save(CLOCK)}) / "app.py"
    app.chmod(0o750)
    patch = cli("check", "--diff").stdout_bytes
    cli(*FIX_ALL)
    assert (app.read_bytes(), app.stat().st_mode & 0o777) == (save(FIXED), 0o750)
    subprocess.run(["git", "apply", "--reverse"], input=patch, check=True, env={**os.environ, "GIT_DIR": "none"})
    assert app.read_bytes() == save(CLOCK)


def test_a_link_stays_a_link(cli, write):
    root = write({"real.txt": CLOCK})
    (root / "app.py").symlink_to("real.txt")
    cli(*FIX_ALL)
    assert (root / "app.py").is_symlink()
    assert (root / "real.txt").read_text() == FIXED


def test_a_diff_is_labelled_and_writes_nothing(cli, write):
    root = write(STAMPED_BOT)
    before = contents(root)
    result = cli("check", "--diff")
    assert result.stdout.startswith("# system.j2: PCH101, unsafe fix: Move `stamp`, with its words")
    assert "+++ b/bot.py\n" in result.stdout
    assert (result.exit_code, contents(root)) == (1, before)


def test_standard_input_is_fixed_onto_standard_output(cli, write):
    root = write({"app.py": "on disk = 1"})
    result = cli(*FIX_ALL, "-", "--stdin-filename", "app.py", stdin=CLOCK)
    assert (result.exit_code, result.stdout) == (0, FIXED)
    assert (root / "app.py").read_text() == "on disk = 1"


def test_standard_input_gets_no_half_of_a_fix(cli):
    buffer = STAMPED_BOT["system.j2"]
    result = cli(*FIX_ALL, "-", "--stdin-filename", "system.j2", files=STAMPED_BOT, stdin=buffer)
    assert (result.exit_code, result.stdout) == (1, buffer)


def test_a_file_that_changed_since_it_was_read_stops_its_whole_fix(cli, write, monkeypatch):
    root, write_all = write(STAMPED_BOT), files.write_all
    expected = contents(root) | {"system.j2": b"Saved meanwhile.\n"}

    def saved_meanwhile(*arguments):
        (root / "system.j2").write_text("Saved meanwhile.\n")
        write_all(*arguments)

    monkeypatch.setattr(files, "write_all", saved_meanwhile)
    result = cli(*FIX_ALL)
    assert (result.exit_code, contents(root)) == (2, expected)
    assert "system.j2:1: error: not fixed, nor the files that share its fix: it has changed" in result.stdout


def test_a_failed_write_restores_the_other_files(cli, write, monkeypatch):
    root, replace = write(STAMPED_BOT), os.replace
    before = contents(root)

    def fail_on_template(source, target):
        if str(target).endswith("system.j2"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_template)
    result = cli(*FIX_ALL)
    assert (result.exit_code, contents(root)) == (2, before)
    assert "No space left on device" in result.stdout


def test_a_read_only_file_is_left_alone(cli, write):
    app = write({"app.py": CLOCK}) / "app.py"
    app.chmod(0o444)
    assert "it is read-only" in cli(*FIX_ALL).stdout
    assert app.read_text() == CLOCK


@pytest.mark.parametrize(
    "old, new, reason",
    [
        (" Be brief.", "", "would not keep its text"),
        ("datetime.now()", "question", "would not keep its text"),
        ('"role": "system"', '"role": "user"', "could not be followed"),
        ("def messages", "def  messages", "would cache no more"),
        ("return [", "return [[", "could not be followed"),
    ],
)
def test_an_edit_that_fails_its_proof_is_not_offered(cli, monkeypatch, old, new, reason):
    draft = Draft("move", "Spoil", {"app.py": CLOCK.replace(old, new)})
    monkeypatch.setattr(relocation, "attempts", lambda *_: [lambda: draft])
    (finding,) = json.loads(cli("check", "--format", "json", files={"app.py": CLOCK}).stdout)["findings"]
    assert finding["fix"] is None
    assert reason in finding["help"].partition("no automatic fix")[2]


def test_a_fix_says_what_it_gains_and_what_is_left(cli):
    program = project(answering("prompt = " + TIMED, "Path('log').write_text(prompt)", chat("prompt")))
    (finding,) = json.loads(cli("check", "--format", "json", files=program).stdout)["findings"]
    assert re.fullmatch(
        r"The reusable prefix grows from \d to 1,9\d\d tokens. Left to gain by hand: the history.",
        finding["fix"]["gain"],
    )


def test_an_empty_patch_accounts_for_the_findings(cli):
    program = project(answering(chat('f"You are Ada, on duty at {datetime.now()}.\\n{RULES}"')))
    result = cli("check", "--diff", files=program)
    assert (result.stdout, result.stderr) == (
        "",
        "1 finding would be left to fix by hand: `promptlint check` says how.\n",
    )


def test_a_note_is_fixed_only_when_its_rule_is_named(cli, write):
    dated = CLOCK.replace("datetime.now()", "datetime.now().date()")
    app = write({"app.py": dated}) / "app.py"
    assert "`--select PCH102`" in cli("check", "--diff").stderr
    cli(*FIX_ALL)
    cli(*FIX_ALL, "--select", "PCH1")
    assert app.read_text() == dated
    cli(*FIX_ALL, "--select", "PCH102")
    assert app.read_text() == FIXED.replace("datetime.now()", "datetime.now().date()")


@pytest.mark.parametrize("options", [("--format", "github"), ("--format", "concise"), ("--statistics",)])
def test_no_fix_is_planned_that_the_output_would_not_show(cli, monkeypatch, options):
    monkeypatch.setattr(relocation, "attempts", lambda *_: pytest.fail("planned"))
    assert "PCH101" in cli("check", *options, files={"app.py": CLOCK}).stdout


@pytest.fixture
def stages(monkeypatch):
    """The files of the requests that each analysis of a proof gave."""
    analyse, found = trials.analyse, []

    def noting(*given):
        analysis = analyse(*given)
        found.append({layout.sink.path for layout in analysis.layouts})
        return analysis

    monkeypatch.setattr(trials, "analyse", noting)
    return found


def test_fixes_of_different_prompts_share_one_proof(cli, stages):
    result = cli("check", files={f"app{number}.py": CLOCK for number in range(5)})
    assert "5 fixable" in result.stdout
    assert len(stages) == 1


def test_another_request_with_the_text_is_laid_out_once_the_findings_own_has_gained(cli, stages):
    def asking(now):
        return answering(chat(f"PROMPT.format(now={now})"), ahead="from text import PROMPT")

    text = 'PROMPT = """Close the chat after {now}.\n<RULES>"""'
    files = project({"app.py": asking("datetime.now()"), "other.py": asking('"noon"'), "text.py": text})
    assert "1 fixable" in cli("check", files=files).stdout
    assert stages[-2:] == [{"app.py"}, {"app.py", "other.py"}]


def test_an_excluded_file_is_not_edited(cli):
    result = cli("check", "--exclude", "bot.py", "--format", "json", files=STAMPED_BOT)
    (finding,) = json.loads(result.stdout)["findings"]
    assert finding["fix"] is None
    assert "bot.py, which is excluded" in finding["help"]


def test_json_and_sarif_hold_the_same_edits(cli):
    def applied(edits):
        lines = CLOCK.splitlines(keepends=True)
        text = CLOCK
        for line, column, end_line, end_column, new in sorted(edits, reverse=True):
            start, end = (
                len("".join(lines[: row - 1])) + at - 1 for row, at in ((line, column), (end_line, end_column))
            )
            text = text[:start] + new + text[end:]
        return text

    (finding,) = json.loads(cli("--format", "json", files={"app.py": CLOCK}).stdout)["findings"]
    assert applied(list(edit.values())[1:] for edit in finding["fix"]["edits"]) == FIXED
    (result,) = valid_sarif_run(cli("--format", "sarif").stdout)["results"]
    replacements = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert applied([*one["deletedRegion"].values(), one["insertedContent"]["text"]] for one in replacements) == FIXED


def test_the_example_application_is_cured(cli, write):
    shutil.copytree(CHECKOUT / "examples/support_bot", write({}), dirs_exist_ok=True)
    assert cli("check").exit_code == 1
    assert cli(*FIX_ALL).exit_code == 0
    assert "Found 1 note." in cli("check").stdout


def test_a_fault_in_planning_a_fix_leaves_the_finding(cli, monkeypatch):
    monkeypatch.delenv("PROMPTLINT_DEBUG")
    monkeypatch.setattr(relocation, "attempts", lambda *_: [][0])
    result = cli("check", "--format", "json", files={"app.py": CLOCK})
    assert result.exit_code == 1
    assert "internal error: IndexError" in json.loads(result.stdout)["findings"][0]["help"]


def test_a_sink_of_the_projects_own_gets_a_fix(cli, write):
    sink = '[[sinks]]\ncall = "gateway.ask"\npositional = ["rules", "text"]\nsystem = "rules"\nuser = "text"\n'
    program = answering(f'gateway.ask({TIMED}, f"Asked: {{question}}")', ahead="import gateway\n")
    root = write(project({"app.py": program, "promptlint.toml": sink + 'reach = "request"\n'}))
    cli(*FIX_ALL)
    assert 'gateway.ask(RULES, f"Asked: {question}\\n\\nTime: {datetime.now()}")' in (root / "app.py").read_text()


def test_a_note_that_a_fix_brings_is_not_left_to_fix_by_hand(cli):
    result = cli("check", "--diff", files=project(answering(claude("RULES"))))
    assert result.stderr == "`--fix --unsafe-fixes` would fix 1 finding. 1 note would have no fix.\n"
