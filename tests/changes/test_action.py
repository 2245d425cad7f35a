"""The action's step for pull requests, in a checkout like a runner's."""

import os
from pathlib import Path

import pytest

from tests.changes.programs import project, words
from tests.cli.test_action import run_action


@pytest.mark.parametrize(("mode", "merged", "status"), [("summary", True, 0), ("gate", True, 1), ("gate", False, 1)])
def test_the_job_summary_shows_only_what_the_pull_request_changes(repo, mode, merged, status):
    repo.commit({**project(), **project("other", word="other")})
    repo.git("switch", "--create", "topic")
    repo.commit({"app/rules.md": words(610)})
    repo.git("switch", "main")
    repo.commit({"other/rules.md": words(3000, "other")})
    base = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--create", "merged")
    repo.git("merge", "--no-edit", "topic")
    merge = repo.git("rev-parse", "HEAD")
    repo.git("clone", *(["--depth=1"] if merged else ["--branch=topic"]), repo.root.as_uri(), "runner")
    os.chdir("runner")
    result = run_action({"changes": mode}, -2, base, GITHUB_SHA=merge, GITHUB_STEP_SUMMARY="../summary.md")
    summary = Path("../summary.md").read_text(encoding="utf-8")
    assert result.returncode == status, result.stderr
    assert "the bill rises by \\$80.00 a month" in summary
    assert "| `app/rules.md:1` | `gpt-4.1` | **cache lost** | 2,010 → 610 |" in summary
