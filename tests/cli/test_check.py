import errno
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

import promptlint
from promptlint.run import engine
from tests.cli.projects import BOT, CLEAN, CLOCK, DATE, STAMPED_BOT, STAMPED_TEMPLATE, installed_environment, notebook


def places(result):
    return [(f["code"], f["path"], f["line"]) for f in json.loads(result.stdout)["findings"]]


@pytest.mark.parametrize(
    "code, flags, status",
    [
        (CLEAN, "", 0),
        (CLOCK, "", 1),
        (CLOCK, "--exit-zero", 0),
        (CLOCK, "--ignore PCH1,PCH2", 0),
        (CLOCK, "--select date-in-prefix", 0),
        (CLOCK, "--exclude app.py", 0),
        (DATE, "", 0),
        (DATE, "--fail-on warning", 1),
        (DATE, "--fail-on warning --min-severity error", 0),
        (CLEAN, "--select PCH999", 2),
        (CLEAN, "--floor 0", 2),
        (CLEAN, "--config gone.toml", 2),
        (CLEAN, "gone.py --exit-zero", 2),
    ],
)
def test_exit_status(cli, code, flags, status):
    assert cli("check", *flags.split(), files={"app.py": code}).exit_code == status


def test_a_clean_run_prints_only_its_coverage(cli):
    assert cli(files=BOT).output == "1 prompt in 4 files, 1 fully known, 1 with a model; 1 LLM call\n"


def test_check_is_the_default_command(cli):
    assert cli("app.py", files={"app.py": CLOCK}).stdout == cli("check", "app.py").stdout
    assert "did you mean `explain`?" in cli("explian").stderr


def test_a_broken_file_is_named_and_the_rest_is_checked(cli):
    result = cli("--format", "json", files={"app.py": CLOCK, "bad.py": "x = 1\ndef (", "bytes.py": b"x = '\xff'"})
    assert result.exit_code == 2
    assert places(result) == [("PCH101", "app.py", 5)]
    assert [(p["path"], p["line"]) for p in json.loads(result.stdout)["problems"]] == [("bad.py", 2), ("bytes.py", 1)]
    assert cli("app.py").exit_code == 1


def test_a_broken_cell_is_named_and_the_other_cells_are_checked(cli):
    result = cli(files={"app.ipynb": notebook(CLOCK, "x = 1\ndef (")})
    assert result.exit_code == 1
    assert "app.ipynb:cell 3:2: warning: syntax error" in result.stdout


@pytest.mark.parametrize("path", STAMPED_BOT)
def test_any_file_of_a_prompt_reports_its_finding(cli, path):
    result = cli(path, "--format", "json", files={**STAMPED_BOT, "other.py": CLOCK})
    assert places(result) == [("PCH101", "system.j2", 2)]


def test_paths_start_at_the_working_directory(cli, write, monkeypatch):
    monkeypatch.chdir(write({"app.py": CLOCK, "docs/index.md": ""}) / "docs")
    assert cli("..", "--format", "concise").stdout.startswith("../app.py:5:42: PCH101 ")


def test_standard_input_is_checked_within_its_project(cli):
    result = cli("-", "--stdin-filename", "system.j2", "--format", "json", files=BOT, stdin=STAMPED_TEMPLATE)
    assert places(result) == [("PCH101", "system.j2", 2)]
    assert cli().exit_code == 0


@pytest.mark.parametrize(
    "name, data",
    [
        ("new/app.py", ("\ufeff" + CLOCK.replace("\n", "\r\n")).encode()),
        ("app.py", ("# coding: cp949\n" + CLOCK.replace("brief", "짧게")).encode("cp949")),
        ("app.ipynb", notebook(CLOCK).encode()),
    ],
)
def test_standard_input_is_decoded_as_a_file_is(cli, name, data):
    result = cli("-", "--stdin-filename", name, "--format", "json", stdin=data)
    assert [(code, path) for code, path, _ in places(result)] == [("PCH101", name)]


def test_per_file_ignores_and_severities(cli):
    config = '[tool.promptlint]\nper-file-ignores = {"old/" = ["PCH1"]}\nseverities = {date-in-prefix = "error"}'
    result = cli("--format", "json", files={"pyproject.toml": config, "old/app.py": CLOCK, "app.py": DATE})
    assert (places(result), result.exit_code) == ([("PCH102", "app.py", 5)], 1)


def test_per_path_models(lint):
    config = 'model = "gpt-4o"\nper-path-models = {"fast/" = "claude-haiku-4-5"}'
    report = lint({"promptlint.toml": config, "app.py": CLOCK, "fast/app.py": CLOCK})
    assert [(f.model, f.floor) for f in report.findings] == [("gpt-4o", 1024), ("claude-haiku-4-5", 4096)]


def test_statistics(cli):
    lines = cli("--statistics", files={"a.py": DATE, "b.py": DATE, "c.py": CLOCK}).stdout.splitlines()
    assert lines[:2] == ["    2  PCH102  warning  date-in-prefix", "    1  PCH101  error    clock-in-prefix"]
    rows = json.loads(cli("--statistics", "--format", "json").stdout)["statistics"]
    assert rows[0] == {"code": "PCH102", "name": "date-in-prefix", "severity": "warning", "count": 2}


def test_output_file(cli, monkeypatch):
    printed = cli(files={"app.py": CLOCK, "bad.py": "("}).stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    result = cli("--output-file", "out/report.txt")
    assert (result.stdout, Path("out/report.txt").read_text()) == ("", printed)
    assert "bad.py:1: error: syntax error" in result.stderr
    assert "out: cannot write the output" in cli("--output-file", "out").stderr


def test_an_internal_error_is_one_line(cli, monkeypatch):
    monkeypatch.delenv("PROMPTLINT_DEBUG")
    monkeypatch.setattr(engine, "lint", lambda *args, **options: 1 / 0)
    result = cli()
    assert result.exit_code == 2
    assert result.stderr.startswith("promptlint: internal error: ZeroDivisionError")


def test_a_full_disk_is_no_internal_error(cli, monkeypatch):
    def echo(message, err=False, **options):
        if not err:
            raise OSError(errno.ENOSPC, "No space left on device")
        print(message, file=sys.stderr)

    monkeypatch.setattr(click, "echo", echo)
    result = cli(files=BOT)
    assert result.exit_code == 2
    assert result.stderr == "promptlint: error: cannot write the output: No space left on device\n"


def test_version(cli):
    assert cli("--version").stdout == f"promptlint {promptlint.__version__}\n"


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("ch", ["check", "changes"]),
        ("check --format gi", ["github", "gitlab"]),
        ("check --select PCH101,PCH2", ["PCH101,PCH201", "PCH101,PCH202"]),
    ],
)
def test_shell_completion(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_PROMPTLINT_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"promptlint {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().stdout.split() == [f"plain,{word}" for word in offered]


def test_python_m_never_imports_the_checked_code(write):
    write({"app.py": CLOCK, "click.py": "raise SystemExit(77)", "tomllib.py": "raise SystemExit(77)"})
    result = subprocess.run([sys.executable, "-m", "promptlint"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "")


@pytest.mark.parametrize("variables, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(write, variables, coloured):
    write({"bad.py": "("})
    screen, terminal = pty.openpty()
    subprocess.run(["promptlint"], stdout=terminal, env=installed_environment(TERM="xterm", **variables))
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as output, suppress(OSError):
        while chunk := output.read(4096):
            shown += chunk
    assert b"bad.py:1: error" in shown
    assert (b"\x1b[" in shown) == coloured


def test_python_interface(write):
    root = write({"app.py": CLOCK})
    assert [finding.severity for finding in promptlint.check(root).findings] == [promptlint.Severity.ERROR]
    with pytest.raises(promptlint.ConfigError, match="unknown rule"):
        promptlint.check(root, select=["E501"])
