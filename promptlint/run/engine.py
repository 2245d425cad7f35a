"""One run of the linter, from a project's files to a report. Nothing here prints, and only the cache is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from promptlint.config.settings import Settings
from promptlint.model.findings import Report
from promptlint.run import baseline
from promptlint.run import stored_report as reports
from promptlint.run.fixing import Wanted
from promptlint.run.layouts import Progress, analyse, silent, updated
from promptlint.workspace.discovery import Scope

if TYPE_CHECKING:
    from promptlint.model.layout import Analysis


def lint(
    scope: Scope, settings: Settings, progress: Progress = silent, sizes: bool = False, fixes: Wanted = "all"
) -> Report:
    """With `sizes`, the report also measures each prompt that a given file has a part in. Raises `ConfigError`."""
    accepted = baseline.read(settings.baseline) if settings.baseline else []
    request = settings, sizes, accepted, fixes
    if (report := reports.load(scope, settings, request)) is None:
        from promptlint.run.reuse import reusing, version_of

        def reviewed() -> Report:
            from promptlint.run.review import review

            progress("Checking prompts", 0, 0)
            return review(run.analysis, scope, settings, sizes, accepted, fixes)

        with reusing(scope.project, settings):
            run, results = updated(scope.project, settings, progress), scope.project.results
            key, version = ("report", ""), version_of(*request, sorted(scope.given), scope.problems)
            report = results.known[key].value if results.has(key, version) else results.work_out(key, reviewed, version)
        reports.save(scope, settings, request, report)
    return report


@contextmanager
def analysed(scope: Scope, settings: Settings, progress: Progress = silent) -> Iterator["Analysis"]:
    """The analysis, with earlier results reused. The cache is written when the block ends, with its token counts."""
    from promptlint.run.reuse import reusing

    with reusing(scope.project, settings):
        yield analyse(scope.project, settings, scope.given, progress)
