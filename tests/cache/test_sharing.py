"""Neither worker processes nor the freeing of memory change a result."""

import gc
import os
from pathlib import Path

import pytest

from promptlint.analysis import run, solver, workers
from promptlint.analysis.evaluate import calls
from promptlint.analysis.values.types import Instance
from promptlint.cli.shared import open_project
from promptlint.ir import nodes
from promptlint.run import engine
from promptlint.workspace import collector

EXAMPLE = Path(__file__).parents[2] / "examples" / "support_bot"
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")


def report():
    return engine.lint(*open_project([EXAMPLE], no_cache=True), sizes=True, fixes="none")


@pytest.fixture(scope="module")
def alone():
    found = report()
    assert found.findings
    return found


@pytest.fixture
def with_workers(monkeypatch):
    def patch(in_parent, in_worker):
        parent, of_code = os.getpid(), solver._of_code
        monkeypatch.setattr(workers, "worth_starting", lambda files: 2)
        monkeypatch.setattr(
            solver, "_of_code", lambda *given: ((in_parent if os.getpid() == parent else in_worker) or of_code)(*given)
        )

    return patch


@forks
def test_workers_find_the_same(alone, with_workers):
    with_workers(in_parent=lambda *given: pytest.fail("the workers left something undone"), in_worker=None)
    assert report() == alone


@forks
def test_what_a_dead_worker_leaves_is_still_done(alone, with_workers):
    with_workers(in_parent=None, in_worker=lambda *given: os._exit(9))
    assert report() == alone


def test_dropping_every_file_changes_nothing(alone, monkeypatch):
    monkeypatch.setattr(collector.Room, "is_used", lambda room, share: True)
    monkeypatch.setattr(gc, "collect", lambda *generation: 0)
    assert report() == alone


def test_ruling_files_out_at_their_first_reading_changes_nothing(alone, monkeypatch):
    answers, rule_out = set(), solver.Solver.rule_out

    def noted(self, path):
        answers.add(answer := rule_out(self, path))
        return answer

    monkeypatch.setattr(run, "_SHARE_UNSURE", -1.0)
    monkeypatch.setattr(solver.Solver, "rule_out", noted)
    assert report() == alone
    assert answers == {True, False}


def test_nothing_keeps_a_file_that_is_ruled_out(lint, monkeypatch):
    """What outlives one sweep is never looked at again."""
    monkeypatch.setattr(run, "_SHARE_UNSURE", -1.0)
    lint({"plain.py": "def add(job, item):\n    job.create(item)\n    job.create(item)\n"}, **{"no-cache": True})
    gc.collect()
    assert not [one for one in gc.get_objects() if type(one) is nodes.Module and one.span.path == "plain.py"]


def test_a_new_object_is_not_taken_for_one_that_was_freed():
    """What a method gives for constants is shared by the state of its object."""
    assert len({calls._state_of(Instance(scope=None)) for _ in range(500)}) == 500
