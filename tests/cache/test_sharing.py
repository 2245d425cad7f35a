"""Neither worker processes nor the memory limit change a result."""

import os
from pathlib import Path

import pytest

from promptlint.analysis import modules, run, workers
from promptlint.cli.shared import open_project
from promptlint.run import engine

EXAMPLE = Path(__file__).parents[2] / "examples" / "support_bot"
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")


def report():
    return engine.lint(*open_project([EXAMPLE], no_cache=True), sizes=True)


@pytest.fixture
def alone():
    found = report()
    assert found.findings
    return found


@forks
def test_workers_find_the_same(alone, monkeypatch):
    parent, of_code = os.getpid(), run.of_code
    monkeypatch.setattr(workers, "worth_starting", lambda results, project: 2)
    monkeypatch.setattr(run, "of_code", lambda *arguments: of_code(*arguments) if os.getpid() != parent else None)
    assert report() == alone


@forks
def test_what_a_dead_worker_leaves_is_still_done(alone, monkeypatch):
    parent, of_code = os.getpid(), run.of_code
    monkeypatch.setattr(workers, "worth_starting", lambda results, project: 2)
    monkeypatch.setattr(
        run, "of_code", lambda *arguments: of_code(*arguments) if os.getpid() == parent else os._exit(9)
    )
    assert report() == alone


def test_dropping_every_tree_changes_nothing(alone, monkeypatch):
    monkeypatch.setattr(modules, "MAX_LOADED_LINES", 0)
    assert report() == alone


def test_a_function_that_builds_tools_is_a_site_of_its_own(lint):
    code = "def get_tools():\n    return [{'name': name, 'input_schema': {}} for name in {'a', 'b', 'c'}]\n"
    report = lint(code)
    assert not report.problems
    assert [finding.code for finding in report.findings] == ["PCH105"]
