"""The real `pre-commit` runs this checkout's hooks on real commits."""

import shutil
import subprocess

import pytest

from tests.cli.projects import (
    BOT,
    CHECKOUT,
    CLEAN,
    CLOCK,
    CONSTANT_HELPER,
    DATE,
    RULES,
    STAMPED_BOT,
    STAMPED_TEMPLATE,
    installed_environment,
)

# `system` takes the promptlint under test, where `python` would download and install another.
CONFIG = "repos:\n- {{repo: '{repo}', rev: v1, hooks: [{{id: {hook}, language: system}}]}}\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n")
    environment = installed_environment(
        PRE_COMMIT_HOME=str(home / "store"), GIT_CONFIG_GLOBAL=str(home / "gitconfig"), GIT_CONFIG_NOSYSTEM="1"
    )

    def run(script, check=True, cwd=None):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "shell": True}
        return subprocess.run(script, cwd=cwd, env=environment, check=check, **options)

    return run


@pytest.fixture(scope="module")
def hooks(run, tmp_path_factory):
    repo = tmp_path_factory.mktemp("hooks")
    shutil.copy(CHECKOUT / ".pre-commit-hooks.yaml", repo)
    run("git init && git add -A && git commit -m hooks && git tag v1", cwd=repo)
    return repo


@pytest.fixture
def commit(write, run, hooks):
    """Commit some changes to a repository that already holds some files."""

    def commit(committed, changes, hook="promptlint"):
        if committed is not None:
            write({**committed, ".pre-commit-config.yaml": CONFIG.format(repo=hooks, hook=hook)})
            run("git init && git add -A && git commit -m before && pre-commit install")
        write(changes)
        return run("git add -A && git commit --quiet -m change", check=False)

    return commit


def test_a_clock_is_blocked_until_it_is_moved(commit):
    blocked = commit({}, {"app.py": CLOCK})
    assert blocked.returncode == 1
    assert "error[PCH101]" in blocked.stdout
    moved = CLEAN.replace('"content": question', '"content": f"{question} It is {datetime.now()}."')
    assert commit(None, {"app.py": moved}).returncode == 0


def test_the_fix_hook_sorts_and_stops_the_commit_for_review(commit, run):
    unordered = DATE.replace("{datetime.now().date()}", "{' '.join({'hot', 'wet'})}")
    stopped = commit({}, {"app.py": unordered}, hook="promptlint-fix")
    assert stopped.returncode == 1
    assert "files were modified by this hook" in stopped.stdout
    assert "join(sorted({'hot', 'wet'}))" in run("git diff").stdout
    assert commit(None, {}).returncode == 0


@pytest.mark.parametrize(
    "committed, staged, code",
    [
        (BOT, {"system.j2": STAMPED_TEMPLATE}, "PCH101"),
        ({**STAMPED_BOT, "helper.py": CONSTANT_HELPER}, {"helper.py": BOT["helper.py"]}, "PCH101"),
        (BOT, {"rules.md": RULES[:1000]}, "PCH302"),
    ],
    ids=["template", "helper", "shrunk prompt file"],
)
def test_one_staged_file_is_enough(commit, committed, staged, code):
    result = commit(committed, staged)
    assert result.returncode == 1
    assert f"error[{code}]" in result.stdout


def test_old_findings_and_test_files_block_nothing_and_warnings_are_seen(commit):
    result = commit(STAMPED_BOT, {"README.md": "# Bot\n", "tests/test_bot.py": CLOCK, "daily.py": DATE})
    assert result.returncode == 0
    assert "warning[PCH102]" in result.stdout
    assert "PCH101" not in result.stdout
