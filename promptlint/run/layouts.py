"""From a project to its layouts: hands the analysis the languages, which it may not import."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from promptlint.config.settings import Settings
from promptlint.workspace.discovery import Scope
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from promptlint.analysis.run import Run
    from promptlint.model.layout import Analysis, Layout

# Told what is being done, how much of it is finished, and how much there is (0 if that is not known).
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    pass


def analyse(project: Project, settings: Settings, given: Iterable[str] = (), progress: Progress = silent) -> "Analysis":
    return updated(project, settings, progress).analysis(given)


def updated(project: Project, settings: Settings, progress: Progress = silent) -> "Run":
    from promptlint.analysis.run import Run
    from promptlint.analysis.shown import Languages
    from promptlint.languages import language_of, library_of, syntax_of

    run = Run(project, settings, Languages(language_of, syntax_of, library_of))
    run.update(partial(progress, "Following prompts"))
    return run


def given_layouts(analysis: "Analysis", scope: Scope) -> list["Layout"]:
    """The layouts that a given file has a part in."""
    return [layout for layout in analysis.layouts if not layout.files().isdisjoint(scope.given)]
