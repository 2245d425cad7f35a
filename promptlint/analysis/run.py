"""The analysis of a whole project. The evaluator is imported only if some result has to be worked out."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from promptlint.analysis.limits import MAX_BLOCKS
from promptlint.analysis.shown import Languages, Progress, Shown
from promptlint.analysis.stack import on_deep_stack
from promptlint.analysis.workers import Workers
from promptlint.config.settings import Settings
from promptlint.ir import summaries
from promptlint.model.layout import Analysis
from promptlint.model.source import SourceFile
from promptlint.workspace import collector
from promptlint.workspace.cache.edits import Edit
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from promptlint.analysis.solver import Solver
    from promptlint.ir.index import Index


_SHARE_UNSURE = 0.033  # of the room, for files that may not be needed again
_SHARE_NEEDED = 0.5  # and for those that will
_INPUTS_OF_A_FILE = 200  # a site that reads so many takes about as long as an ordinary file


class Run:
    def __init__(self, project: Project, settings: Settings, languages: Languages) -> None:
        self.project = project
        self.settings = settings
        self.languages = languages
        self.paths: list[str] = []  # of the code, then of the files that may be prompts
        self._room = collector.Room(MAX_BLOCKS)

    def update(self, progress: Progress = lambda done, total: None) -> None:
        """Works out each result that no earlier run has left. Raises `ConfigError`."""
        project, results = self.project, self.project.results
        code = [path for path in project.files if self.languages.language_of(path)]
        if not project.inherits:
            self._solver.read_tables()  # once for all workers, and even if there is no code
        with Workers(self._serve) as workers:
            new = [path for path in code if path not in project.summaries]
            for answer in workers.share("summarise", new):
                self._take(*answer)
            on_deep_stack(lambda: self._summarise(new))
            on_deep_stack(lambda: project.inherit(summaries.terms_in, self._compare))
            self.paths = code + results.get(("prompt files", ""), lambda: self._solver.prompt_files())
            left = [path for path in self.paths if not results.is_intact(("sites", path))]
            done = 0
            for answer in workers.share("solve", left, project.summaries, results.lost("shown") // _INPUTS_OF_A_FILE):
                self._take(*answer)
                progress(done := done + sum(kind == "sites" for kind, _ in answer[2]), len(left))
        if left := [path for path in left if not results.has(("sites", path))]:
            on_deep_stack(lambda: self._solver.solve(left, progress))
        self._reads_cache_usage()

    def analysis(self, given: Iterable[str] = ()) -> Analysis:
        """After `update`. The syntax of the `given` files is checked, even if they lead to no prompt."""
        from promptlint.analysis.sites import views

        results = self.project.results
        self.project.listing()
        names = (name for path in self.paths for name in results.use(("sites", path)))
        shown: list[Shown] = [results.use(("shown", name)) for name in names]
        by_tier = groupby(sorted(shown, key=attrgetter("tier")), attrgetter("tier"))
        tiers = ([layout for one in group for layout in one.layouts] for _, group in by_tier)
        calls = sorted((one.call, one.is_read) for one in shown if one.call)
        return Analysis(
            layouts=tuple(sorted(views.best_views(tiers), key=lambda layout: (layout.sink, layout.calls))),
            problems=tuple(sorted({problem for one in shown for problem in one.problems})),
            reads_cache_usage=self._reads_cache_usage(),
            unparsable=tuple(summaries.problems_in(self.project, given)),
            calls=tuple(span for span, _ in calls),
            calls_not_read=tuple(span for span, is_read in calls if not is_read),
        )

    @cached_property
    def _solver(self) -> "Solver":
        from promptlint.analysis.solver import Solver

        return Solver(self.project, self.settings, self.languages, self._room)

    @cached_property
    def _index(self) -> "Index":
        from promptlint.ir.index import Index

        return Index(self.project, self.languages.syntax_of)

    def _reads_cache_usage(self) -> bool:
        return self.project.results.get(("reads cache usage", ""), lambda: self._solver.reads_cache_usage())

    def _summarise(self, paths: Iterable[str]) -> None:
        """In a large project, a file is not kept for later if its own code shows that it has no site."""
        collector.keep_present()
        for path in paths:
            if path in self.project.summaries:
                continue
            self._index.summarise(path)
            if (used := self._room.used) > _SHARE_UNSURE and (self._solver.rule_out(path) or used > _SHARE_NEEDED):
                self.project.drop(path)
            collector.sweep_recent()

    def _compare(self, old: SourceFile, summary: bytes, lowered: object) -> Edit | None:
        from promptlint.ir import differences

        return differences.since(old, summary, lowered, self._index)

    def _serve(self, messages: Iterator[Any], answer: Callable[[Any], None]) -> None:
        """In a worker. An answer is what it has added to the project's tables."""
        project = self.project
        tables: list[dict[Any, Any]] = [project.summaries, project.copies, project.results.known, project.states]

        def work() -> None:
            for task, paths, briefing in messages:
                project.summaries.update(briefing or {})
                sizes = list(map(len, tables))
                self._summarise(paths) if task == "summarise" else self._solver.solve(paths)
                added = (dict(islice(table.items(), size, None)) for table, size in zip(tables, sizes, strict=True))
                answer((*added, project.is_steady))

        on_deep_stack(work)

    def _take(self, summarised: Any, copies: Any, entries: Any, states: Any, is_steady: bool) -> None:
        self.project.summaries.update(summarised)
        self.project.copies.update(copies)
        self.project.results.known.update(entries)
        self.project.is_steady &= is_steady
        for path, state in states.items():
            self.project.note(path, state)
