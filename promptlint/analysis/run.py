"""The analysis of a whole project."""

import gc
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from promptlint.analysis.evaluate.frames import OutOfSteps
from promptlint.analysis.evaluate.session import LIMIT, Evaluation
from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.limits import MAX_LOADED_LINES
from promptlint.analysis.protocols import Library
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.sites import exploration, finding, prompt_files, recognition, views
from promptlint.analysis.sites.site import Tier
from promptlint.analysis.stack import on_deep_stack
from promptlint.analysis.values.choices import TooLarge
from promptlint.config.settings import Settings
from promptlint.ir import nodes, summaries
from promptlint.ir.index import Index, SyntaxOf
from promptlint.ir.scopes import File
from promptlint.model.errors import describe_failure
from promptlint.model.layout import Analysis, Layout
from promptlint.model.spans import Problem, Span
from promptlint.workspace.cache import reads
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import Project

# Told how many results are finished, and how many there are to work out.
Progress = Callable[[int, int], None]


class Languages(NamedTuple):
    syntax_of: SyntaxOf
    library_of: Callable[[str], Library]  # by the name of a syntax


class FileResult(NamedTuple):
    """What the sites of one file show. It depends on nothing but the inputs that are recorded for it."""

    layouts: list[tuple[Tier, Layout]]
    problems: list[Problem]
    calls: list[tuple[Span, bool]]  # each call to a model, and whether its request was laid out


def analyse(
    project: Project,
    settings: Settings,
    languages: Languages,
    given: Iterable[str] = (),
    progress: Progress = lambda done, total: None,
) -> Analysis:
    """The syntax of the `given` files is checked, even if they lead to no prompt. Raises `ConfigError`."""
    solver = _Solver(project, settings, languages)
    keys = [("code", path) for path in solver.code]
    keys += [("template", path) for path in project.files if recognition.may_be_prompt_file(path)]

    def work() -> dict[str, summaries.Summary]:
        found = solver.summarise()
        left = [key for key in keys if key not in project.results.known]
        for done, key in enumerate(left):
            progress(done, len(left))
            solver.make_room()
            project.results.entry(key, solver)
        return found

    by_path = on_deep_stack(work)
    results: list[FileResult] = [project.results.known[key].value for key in keys]
    tiers = ([layout for result in results for found, layout in result.layouts if found is tier] for tier in Tier)
    calls = sorted(call for result in results for call in result.calls)
    return Analysis(
        layouts=tuple(sorted(views.best_views(tiers), key=lambda layout: (layout.sink, layout.calls))),
        problems=tuple(sorted({problem for result in results for problem in result.problems})),
        reads_cache_usage=solver.reads_cache_usage(),
        unparsable=tuple(problem for path in sorted(given) if path in by_path for problem in by_path[path].problems),
        calls=tuple(span for span, _ in calls),
        calls_not_read=tuple(span for span, is_read in calls if not is_read),
    )


class _Solver:
    def __init__(self, project: Project, settings: Settings, languages: Languages) -> None:
        self.project = project
        self.languages = languages
        self.code = {path: syntax.name for path in project.files if (syntax := languages.syntax_of(path))}
        # Prompt files that no code loads are read with the first language, or with none.
        self.knowledge = {name: Knowledge(settings, name) for name in sorted(set(self.code.values())) or [""]}
        self.indexes = {name: Index(project, languages.syntax_of) for name in self.knowledge}
        self._evaluations: dict[str, Evaluation] = {}

    def summarise(self) -> dict[str, summaries.Summary]:
        found: dict[str, summaries.Summary] = {}
        terms: dict[str, dict[str, list[str]]] = defaultdict(dict)
        lines = 0
        for path, language in self.code.items():
            if path not in self.project.summaries:
                self.project.summaries[path] = summaries.encode(summaries.of(self.indexes[language].load(path)))
                if (lines := lines + _lines(self.project.lowered[path])) > MAX_LOADED_LINES:
                    lines = 0
                    self._forget()
            found[path] = summaries.decode(self.project.summaries[path])
            terms[language][path] = found[path].terms
        for language, index in self.indexes.items():
            index.use_terms(terms[language])
        self.project.inherit(lambda data: summaries.decode(data).terms)
        return found

    def reads_cache_usage(self) -> bool:
        fields = (
            (index, word) for name, index in self.indexes.items() for word in self.knowledge[name].words["usage-fields"]
        )
        return any(index.mentions(word) for index, word in fields)

    def make_room(self) -> None:
        if sum(map(_lines, self.project.lowered.values())) > MAX_LOADED_LINES:
            self._forget()

    def _forget(self) -> None:
        """Nothing depends on what is kept, so all of it can go at once."""
        self._evaluations.clear()
        self.project.forget()
        gc.collect()

    def evaluation(self, language: str) -> Evaluation:
        if language not in self._evaluations:
            reach = Reach(self.indexes[language], self.knowledge[language])
            self._evaluations[language] = Evaluation(
                reach, self.languages.library_of(language) if language else Library()
            )
        return self._evaluations[language]

    def __call__(self, key: Input) -> FileResult:
        kind, path = key
        try:
            if kind == "code":
                return _of_code(path, self.evaluation(self.code[path]))
            return _of_template(
                path, self.evaluation("python" if "python" in self.knowledge else next(iter(self.knowledge)))
            )
        except Exception as error:  # the other files keep their findings
            if os.environ.get("PROMPTLINT_DEBUG"):
                raise
            self.project.is_steady = False
            return FileResult([], [Problem(path, 1, describe_failure(error))], [])


def _lines(file: object) -> int:
    return file.module.span.end_line if isinstance(file, File) else 0


def _of_code(path: str, evaluation: Evaluation) -> FileResult:
    result, file = FileResult([], [], []), evaluation.reach.index.file(path)
    sinks: set[nodes.Node] = set()
    reads.forget_provisional()
    for site in finding.in_file(file, evaluation.reach) if file else ():
        if site.node in sinks:
            continue
        found = exploration.explore(site, evaluation)
        result.layouts.extend((site.tier, layout) for layout in found.layouts)
        result.problems.extend(found.problems)
        if found.is_sink and (found.layouts or site.tier is Tier.CALL):
            sinks.add(site.node)
        if found.is_sink and site.tier is Tier.CALL:
            result.calls.append((site.node.span, any(layout.blocks for layout in found.layouts)))
    return result


def _of_template(path: str, evaluation: Evaluation) -> FileResult:
    evaluation.steps = 0
    try:
        found = prompt_files.layouts(path, evaluation.session())
    except (OutOfSteps, TooLarge, RecursionError):
        return FileResult(
            [], [Problem(path, 1, f"{LIMIT}this template is larger than the analysis follows", False)], []
        )
    problems = [fact for fact in reads.so_far() if isinstance(fact, Problem)]
    return FileResult([(Tier.FILE, layout) for layout in found], sorted(problems), [])
