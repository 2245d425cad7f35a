"""The analysis of a whole project."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from promptlint.analysis import attempts, coverage, exploration, lasting, sites, workers
from promptlint.analysis.choices import TooLarge
from promptlint.analysis.frames import OutOfSteps, Session
from promptlint.analysis.knowledge import Knowledge
from promptlint.analysis.modules import Modules
from promptlint.analysis.requests import Tier
from promptlint.analysis.stack import on_deep_stack
from promptlint.analysis.templates import recognition
from promptlint.config.settings import Settings
from promptlint.model.errors import describe_failure
from promptlint.model.layout import Analysis, Layout
from promptlint.model.spans import Problem
from promptlint.workspace import collector
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import PYTHON_SUFFIXES, Project

# Told how many results are finished, and how many there are to work out.
Progress = Callable[[int, int], None]


class FileResult(NamedTuple):
    """What the sites of one file show. It depends on nothing but the inputs that the project records for it."""

    layouts: list[tuple[Tier, Layout]]
    problems: list[Problem]


def analyse(
    project: Project, settings: Settings, given: Iterable[str] = (), progress: Progress | None = None
) -> Analysis:
    """The syntax of the `given` files is checked, even if they lead to no prompt. Raises `ConfigError`."""
    solver = _Solver(project, Knowledge(settings))
    reads_cache_usage = any(map(project.mentioning, solver.knowledge.words["usage-fields"]))
    prompts = [("code", path) for path in project.python_files]
    prompts += [("template", path) for path in project.files if recognition.may_be_prompt_file(path)]
    syntax = [("syntax", path) for path in sorted(given) if path.endswith(PYTHON_SUFFIXES)]
    solver.solve_all([prompts, syntax], progress or (lambda done, total: None))

    results: list[FileResult] = [project.results.known[key].value for key in prompts]
    tiers = ([layout for result in results for found, layout in result.layouts if found is tier] for tier in Tier)
    layouts = sorted(coverage.best_views(tiers), key=lambda layout: (layout.sink, layout.calls))
    problems = sorted({problem for result in results for problem in result.problems})
    unparsable = [problem for key in syntax for problem in project.results.known[key].value]
    return Analysis(tuple(layouts), tuple(problems), reads_cache_usage, tuple(unparsable))


class _Solver:
    def __init__(self, project: Project, knowledge: Knowledge) -> None:
        self.project = project
        self.knowledge = knowledge
        self.modules = Modules(project)

    def __call__(self, key: Input) -> object:
        kind, path = key
        if kind == "syntax":
            return self.modules.syntax_problems(key)
        if kind not in ("code", "template"):
            return lasting.answer(self.modules, self.knowledge, key)
        try:
            return self.modules.apart(
                partial(of_code if kind == "code" else of_template, path, self.modules, self.knowledge)
            )
        except Exception as error:  # the other files keep their findings
            if os.environ.get("PROMPTLINT_DEBUG"):
                raise
            self.project.is_steady = False
            return FileResult([], [Problem(path, 1, describe_failure(error))])

    def solve_all(self, stages: list[list[Input]], progress: Progress) -> None:
        known = self.project.results.known
        stages = [[key for key in stage if key not in known] for stage in stages]
        total, done = sum(map(len, stages)), 0
        if count := workers.worth_starting(len(stages[0]), self.project):
            self.modules.max_lines = self.modules.max_lines * 2 // (count + 1)
            self.project.prepare_searches()
            collector.sweep()
            for finished in workers.share(stages, count, self._solve, self.project):
                done += finished
                progress(done, total)
        left = [key for stage in stages for key in stage if key not in known]
        self._solve(left, lambda finished, _: progress(total - len(left) + finished, total))

    def _solve(self, keys: Sequence[Input], progress: Progress = lambda done, total: None) -> None:
        def run() -> None:
            for done, key in enumerate(keys):
                progress(done, len(keys))
                self.project.forget_texts()
                self.project.results.entry(key, self)

        on_deep_stack(run)


def of_code(path: str, modules: Modules, knowledge: Knowledge) -> FileResult:
    result = FileResult([], [])
    sinks: set[object] = set()
    seen: set[object] = set()
    spent = 0
    for site in sites.in_file(path, modules, knowledge):
        if site.use.node not in sinks and attempts.shown_by(site) not in seen:
            outcome = exploration.explore(site, modules, knowledge, spent)
            spent += outcome.steps
            result.layouts.extend((site.tier, layout) for layout in outcome.layouts)
            result.problems.extend(outcome.problems)
            seen |= outcome.seen
            sinks.update([site.use.node] if outcome.is_sink and (outcome.layouts or site.tier is Tier.CALL) else [])
    return result


def of_template(path: str, modules: Modules, knowledge: Knowledge) -> FileResult:
    from promptlint.analysis.templates import unloaded

    session = Session(modules, knowledge)
    try:
        found = unloaded.layouts(path, session)
    except (OutOfSteps, TooLarge, RecursionError):
        found = []
        session.limits.append(
            Problem(path, 1, "analysis limit: this template is larger than the analysis follows", False)
        )
    return FileResult([(Tier.FILE, layout) for layout in found], session.limits)
