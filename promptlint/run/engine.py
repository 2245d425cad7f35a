"""One run of the linter, from a project's files to a report. Nothing here prints, and only the cache is written."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from promptlint.config.settings import Settings
from promptlint.model.findings import Report
from promptlint.run import baseline
from promptlint.run import stored_report as reports
from promptlint.run.fixing import Wanted
from promptlint.workspace.discovery import Scope
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from promptlint.model.layout import Analysis, Layout

# Told what is being done, how much of it is finished, and how much there is (0 if that is not known).
Progress = Callable[[str, int, int], None]


def _silent(stage: str, done: int, total: int) -> None:
    pass


def lint(
    scope: Scope, settings: Settings, progress: Progress = _silent, sizes: bool = False, fixes: Wanted = "all"
) -> Report:
    """With `sizes`, the report also measures each prompt that a given file has a part in. Raises `ConfigError`."""
    accepted = baseline.read(settings.baseline) if settings.baseline else []
    request = settings, sizes, accepted, fixes
    if (report := reports.load(scope, settings, request)) is None:
        with analysed(scope, settings, progress) as analysis:
            from promptlint.run.review import review

            progress("Checking prompts", 0, 0)
            report = review(analysis, scope, settings, sizes, accepted, fixes)
        reports.save(scope, settings, request, report)
    return report


@contextmanager
def analysed(scope: Scope, settings: Settings, progress: Progress = _silent) -> Iterator["Analysis"]:
    """The analysis, with earlier results reused. The cache is written when the block ends, with its token counts."""
    from promptlint.run.reuse import reusing

    with reusing(scope.project, settings):
        yield analyse(scope.project, settings, scope.given, progress)


def analyse(
    project: Project, settings: Settings, given: Iterable[str] = (), progress: Progress = _silent
) -> "Analysis":
    from promptlint.analysis import run
    from promptlint.languages import library_of, syntax_of

    return run.analyse(
        project, settings, run.Languages(syntax_of, library_of), given, partial(progress, "Following prompts")
    )


def given_layouts(analysis: "Analysis", scope: Scope) -> list["Layout"]:
    """The layouts that a given file has a part in."""
    return [layout for layout in analysis.layouts if not layout.files().isdisjoint(scope.given)]
