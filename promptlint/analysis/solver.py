"""Works out the sites of each file, and what each of them shows.

An edited file often has no site, so the evaluator, which is slow to import, is imported only where one is read.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.protocols import Library
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.shown import Languages, Progress, Shown
from promptlint.analysis.sites import finding, naming, prompt_files, recognition
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values.choices import TooLarge
from promptlint.config.settings import Settings
from promptlint.ir import nodes
from promptlint.ir.index import Index, LoneIndex
from promptlint.ir.scopes import File
from promptlint.model.errors import describe_failure
from promptlint.model.spans import Problem
from promptlint.workspace import collector
from promptlint.workspace.cache import reads
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Evaluation

_GROWTH = 1.3  # of the room, each time that it is full: with less than its sites need, a run would only lower files
_Group = dict[Input, tuple[Site, naming.Name]]


class Solver:
    def __init__(self, project: Project, settings: Settings, languages: Languages, room: collector.Room) -> None:
        self.project = project
        self.settings = settings
        self.languages = languages
        self.room = room
        self.code = {path: name for path in project.files if (name := languages.language_of(path))}
        # Prompt files that no code loads are read with the first language, or with none.
        self.indexes = {
            name: Index(project, languages.syntax_of, [path for path, own in self.code.items() if own == name])
            for name in sorted(set(self.code.values())) or [""]
        }
        self._reaches: dict[str, Reach] = {}
        self.knowledge = cache(partial(Knowledge, settings))  # of a language
        self._library = cache(lambda language: languages.library_of(language) if language else Library())

    def read_tables(self) -> None:
        """Raises `ConfigError`."""
        for name in self.indexes:
            self._evaluation(name, "")  # it also imports the evaluator and the library, ahead of any fork

    def prompt_files(self) -> list[str]:
        return list(filter(recognition.may_be_prompt_file, self.project.listing()))

    def reads_cache_usage(self) -> bool:
        self.project.listing()  # which decides the languages
        fields = (
            (index, word) for name, index in self.indexes.items() for word in self.knowledge(name).words["usage-fields"]
        )
        return any(index.mentions(word) for index, word in fields)

    def solve(self, paths: Sequence[str], progress: Progress = lambda done, total: None) -> None:
        collector.keep_present()
        for done, path in enumerate(paths):
            progress(done, len(paths))
            if self.room.is_used(1.0):
                self._reaches.clear()  # nothing depends on what is kept, so all of it can go at once
                self.project.forget()
                self.room.blocks *= _GROWTH
            self.project.results.work_out(("sites", path), partial(self._sites, path))
            collector.sweep_recent()

    def rule_out(self, path: str) -> bool:
        """Whether a file that is lowered has no site, whatever the other files hold. That is then its result."""
        index = LoneIndex(self.project, self.languages.syntax_of)
        index.path = path
        with reads.apart(is_passed_on=False), self.project.scratch(), suppress(Exception):  # `solve` meets it again
            file = index.load(path)
            if not isinstance(file, File) or not finding.in_file(file, Reach(index, self.knowledge(self.code[path]))):
                self.project.results.keep(("sites", path), [], [*reads.inputs_so_far(), ("code", path)])
                return True
        return False

    def _reach(self, language: str) -> Reach:
        if language not in self._reaches:
            self._reaches[language] = Reach(self.indexes[language], self.knowledge(language))
        return self._reaches[language]

    def _evaluation(self, language: str, path: str) -> Evaluation:
        from promptlint.analysis.evaluate.session import Evaluation

        return Evaluation(self._reach(language), self._library(language), path)

    def _sites(self, path: str) -> list[str]:
        """The names of their results. A file that is a prompt is its own site."""
        results = self.project.results
        try:
            if language := self.code.get(path):
                return list(_of_code(path, self._reach(language), partial(self._evaluation, language, path)))
            language = "python" if "python" in self.indexes else min(self.indexes)
            shown = results.get(("shown", path), lambda: _of_template(path, self._evaluation(language, path)))
            return [path] if shown.has_content else []
        except Exception as error:  # the other files keep their findings
            if os.environ.get("PROMPTLINT_DEBUG"):
                raise
            self.project.is_steady = False
            results.keep(("shown", path), Shown(0, [], [Problem(path, 1, describe_failure(error))]), ())
            return [path]


def _of_code(path: str, reach: Reach, new_evaluation: Callable[[], Evaluation]) -> Iterator[str]:
    index, results = reach.index, reach.index.project.results
    file = index.load(path, is_whole=True)
    reads.note(("code", path))
    reads.forget_provisional()
    if not isinstance(file, File):
        return
    file.folds.open_all()
    sites, groups = finding.in_file(file, reach), defaultdict[object, _Group](dict)
    for site, name in zip(sites, naming.names_of(sites), strict=True):
        groups[_outermost(site)]["shown", name.text] = site, name
    for group in groups.values():
        if not all(map(results.has, group)):
            with reads.apart(is_passed_on=False):
                results.keep_together(_of_group(group, new_evaluation()), reads.inputs_so_far())
            reads.forget_provisional()
            collector.sweep_recent()
        yield from (key[1] for key in group if results.use(key).has_content)


def _outermost(site: Site) -> nodes.Node:
    """The sites of one class or function have the same callers and fields, so they are evaluated together."""
    scope = site.scope
    while scope.parent and scope.parent.parent:
        scope = scope.parent
    return scope.node if scope.parent else site.node


def _of_group(group: _Group, evaluation: Evaluation) -> dict[Input, Shown]:
    from promptlint.analysis.sites import exploration
    from promptlint.analysis.sites.attempts import Attempt

    shown, settled = {}, set[nodes.Node]()  # no lesser site of these need be tried
    for key, (site, name) in group.items():
        for one in name.inputs:
            reads.note(one)
        found = Attempt(is_sink=False) if site.node in settled else exploration.explore(site, evaluation)
        is_call = found.is_sink and site.tier is Tier.CALL
        settled.update([site.node] * (is_call or (found.is_sink and bool(found.layouts))))
        shown[key] = Shown(int(site.tier), found.layouts, found.problems, site.node.span if is_call else None)
    evaluation.release()
    return shown


def _of_template(path: str, evaluation: Evaluation) -> Shown:
    from promptlint.analysis.evaluate.frames import OutOfSteps
    from promptlint.analysis.evaluate.session import LIMIT

    tier = int(Tier.FILE)
    evaluation.reach.index.project.listing()  # which decides the language
    try:
        found = prompt_files.layouts(path, evaluation.session())
    except (OutOfSteps, TooLarge, RecursionError):
        return Shown(tier, [], [Problem(path, 1, f"{LIMIT}this template is larger than the analysis follows", False)])
    return Shown(tier, found, sorted(fact for fact in reads.so_far() if isinstance(fact, Problem)))
