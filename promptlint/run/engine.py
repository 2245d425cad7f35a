"""One run of the linter, from a project's files to a report. Nothing here prints, and only the cache is written."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from promptlint.config.settings import Settings
from promptlint.model.findings import Report
from promptlint.run import baseline
from promptlint.run import stored_report as reports
from promptlint.workspace.discovery import Scope

if TYPE_CHECKING:
    from promptlint.model.layout import Analysis, Layout

# Told what is being done, how much of it is finished, and how much there is (0 if that is not known).
Progress = Callable[[str, int, int], None]


def _silent(stage: str, done: int, total: int) -> None:
    pass


def lint(scope: Scope, settings: Settings, progress: Progress = _silent, sizes: bool = False) -> Report:
    """With `sizes`, the report also measures each prompt that a given file has a part in. Raises `ConfigError`."""
    accepted = baseline.read(settings.baseline) if settings.baseline else []
    if (report := reports.load(scope, settings, sizes)) is None:
        report = _new_report(scope, settings, progress, sizes)
        reports.save(scope, settings, sizes, report)
    return without_accepted(report, accepted)


@contextmanager
def analysed(scope: Scope, settings: Settings, progress: Progress = _silent) -> Iterator["Analysis"]:
    """The analysis, with earlier results reused. The cache is written when the block ends, with its token counts."""
    from promptlint.run.reuse import reusing

    with reusing(scope.project, settings):
        from promptlint.analysis.run import analyse

        yield analyse(scope.project, settings, scope.given, partial(progress, "Following prompts"))


def _new_report(scope: Scope, settings: Settings, progress: Progress, sizes: bool) -> Report:
    with analysed(scope, settings, progress) as analysis:
        from promptlint.run.review import review

        progress("Checking prompts", 0, 0)
        return review(analysis, scope, settings, sizes)


def given_layouts(analysis: "Analysis", scope: Scope) -> list["Layout"]:
    """The layouts that a given file has a part in."""
    return [layout for layout in analysis.layouts if not layout.files().isdisjoint(scope.given)]


def without_accepted(report: Report, accepted: Iterable[baseline.Entry]) -> Report:
    fingerprints = {entry.fingerprint for entry in accepted}
    new = tuple(finding for finding in report.findings if finding.fingerprint not in fingerprints)
    return replace(report, findings=new, in_baseline=len(report.findings) - len(new))
