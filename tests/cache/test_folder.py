"""The cache is only an optimisation, whatever state its folder is in."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from promptlint.analysis import solver
from promptlint.cli.shared import open_project
from promptlint.run import engine
from promptlint.workspace.cache import codec

APP = """
import anthropic
from datetime import datetime
def ask():
    anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=f"It is {datetime.now()}.", messages=[])
"""


@pytest.fixture
def expected(cli):
    output = cli("check", "--no-cache", files={"app.py": APP, "other.py": APP}).output
    assert "PCH101" in output
    assert not os.path.lexists(".promptlint_cache")
    return output


@pytest.fixture
def analysed(monkeypatch):
    """The files whose sites are worked out."""
    paths, of_code = [], solver._of_code
    monkeypatch.setattr(solver, "_of_code", lambda path, *more: paths.append(path) or of_code(path, *more))
    return paths


def test_only_what_changed_is_worked_out_again(cli, expected, analysed):
    assert cli("check").output == expected
    assert cli("check", "--format", "json").exit_code == 1
    cli("check", files={"other.py": APP + "x = 1\n"})
    assert analysed == ["app.py", "other.py", "other.py"]


def test_an_unchanged_project_loads_no_analysis(cli, expected):
    script = "import atexit, sys, promptlint.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    first, second = (subprocess.run([sys.executable, "-c", script], capture_output=True, text=True) for _ in range(2))
    assert second.stdout.startswith(expected)
    for module in ("promptlint.analysis", "tiktoken"):
        assert module in first.stdout.split()
        assert module not in second.stdout.split()


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(cli, expected, tmp_path):
    cli("check")
    before = os.stat("app.py")
    (tmp_path / "app.py").write_text((tmp_path / "app.py").read_text().replace("datetime.now()", "'all the time'"))
    os.utime("app.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cli("check").output == cli("check", "--no-cache").output != expected


def test_a_file_that_changes_during_a_run_leaves_nothing_stored(cli, expected, tmp_path):
    def progress(stage, done, total):
        (tmp_path / "other.py").write_text("")

    engine.lint(*open_project([tmp_path]), progress)
    assert cli("check", files={"other.py": APP}).output == expected


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"101", b"103")]
)
def test_damaged_files(cli, expected, tmp_path, damage):
    cli("check")
    for name in ("report", "results"):
        file = tmp_path / ".promptlint_cache" / name
        file.write_bytes(damage(file.read_bytes()))
    assert cli("check").output == expected


def test_a_folder_that_cannot_be_written(cli, expected, tmp_path):
    (tmp_path / ".promptlint_cache").write_text("in the way")
    assert cli("check").output == expected
    (tmp_path / ".promptlint_cache").unlink()
    (tmp_path / ".promptlint_cache" / "report").mkdir(parents=True)
    assert cli("check").output == expected


def test_nothing_is_written_through_a_link(cli, expected, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (tmp_path / ".promptlint_cache").symlink_to(outside)
    assert cli("check").output == expected
    assert not list(outside.iterdir())


def test_runs_at_once(cli, expected):
    command = [sys.executable, "-m", "promptlint", "check"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [one.communicate()[0] for one in runs] == [expected] * 3
    assert sorted(os.listdir(".promptlint_cache")) == [".gitignore", "CACHEDIR.TAG", "report", "results"]
    assert cli("check").output == expected


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_ignores_it(cli, expected):
    cli("check")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(["git", "init", "-q"], check=True, env=environment)
    status = subprocess.run(["git", "status", "--porcelain"], capture_output=True, text=True, env=environment)
    assert status.stdout.split() == ["??", "app.py", "??", "other.py"]


@pytest.mark.parametrize(
    "name", ["os:system", "promptlint.workspace.project:Path", "promptlint.workspace.cache.folder:write"]
)
def test_stored_data_builds_only_plain_records(name):
    with pytest.raises((ValueError, TypeError), match=r"records|class"):
        codec.decode(b"[]\n" + json.dumps([[name], ["x"], [[0, -1]], 0]).encode())


@pytest.mark.parametrize("command", ["explain", "cost"])
def test_other_commands_can_do_without_the_cache(cli, command):
    assert "app.py" in cli(command, "--no-cache", files={"app.py": APP}).output
    assert not os.path.lexists(".promptlint_cache")
