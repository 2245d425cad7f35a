"""Remembers the layouts in which no check finds anything. They are most, and need not be checked again."""

from dataclasses import replace
from functools import partial

from promptlint.checks.run import check_layout
from promptlint.config.settings import Settings
from promptlint.model.layout import Analysis, Layout
from promptlint.providers.measure import measure
from promptlint.run.reuse import version_of
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import Project


def without_quiet(analysis: Analysis, project: Project, settings: Settings) -> Analysis:
    """The checks find the same in what is left."""
    results, version = project.results, version_of(settings)

    def solve(key: Input) -> list[bool]:
        return [_is_quiet(layout, settings) for layout in results.use(key).layouts]

    quiet: set[int] = set()
    for (kind, name), entry in list(results.known.items()):
        if kind == "shown" and entry.value.layouts:
            found = results.get(("quiet", name), partial(solve, (kind, name)), version)
            verdicts = zip(entry.value.layouts, found, strict=True)
            quiet.update(id(layout) for layout, is_quiet in verdicts if is_quiet)
    return replace(analysis, layouts=tuple(layout for layout in analysis.layouts if id(layout) not in quiet))


def _is_quiet(layout: Layout, settings: Settings) -> bool:
    """One with a locale or a marker has a part in the checks that compare layouts."""
    measured = measure(layout, settings)
    return not (layout.locale or measured.has_marker or any(check_layout(measured)))
