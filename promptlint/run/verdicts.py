"""What is found in a whole project. It is the same whichever files are asked about, so it is kept between runs."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.findings import Finding
from promptlint.model.layout import Analysis
from promptlint.model.spans import Problem, Span
from promptlint.run.baseline import Entry
from promptlint.run.suppressions import Suppressions
from promptlint.workspace.discovery import Scope


class Prompt(NamedTuple):
    """What a report counts of a layout."""

    start: Span
    files: frozenset[str]
    is_fully_known: bool
    has_model: bool
    is_cut_short: bool


class Verdicts(NamedTuple):
    findings: list[Finding]  # merged and sorted
    accepted: frozenset[int]  # the positions of those that the baseline accepts
    suppressions_used: frozenset[tuple[str, int, str]]
    prompts: list[Prompt]
    problems: tuple[Problem, ...]
    calls: tuple[Span, ...]
    calls_not_read: tuple[Span, ...]


def verdicts_on(analysis: Analysis, scope: Scope, settings: Settings, baseline: Collection[Entry]) -> Verdicts:
    """Of the given files, only the excluded ones make a difference."""
    from promptlint.checks.merge import merge
    from promptlint.providers import model_for
    from promptlint.run.acceptance import accepted
    from promptlint.run.judged import findings_in

    suppressions = Suppressions(scope.project)
    wanted = [
        finding
        for finding in findings_in(analysis, scope.project, settings)
        if settings.enabled(finding.code, finding.span.path)
        and not suppressions.hide(finding)
        and (finding.span.path in scope.given or not settings.excludes(finding.span.path))
    ]
    merged = [
        replace(found, severity=settings.severities.get(found.code, found.severity))
        for found in _with_outranked(merge(wanted), wanted)
    ]
    merged.sort(key=lambda finding: (finding.span, finding.code, finding.trace, finding.message))
    prompts = (
        Prompt(one.prompt, one.files(), one.fully_known, bool(model_for(one, settings).id), one.cut_short)
        for one in analysis.layouts
    )
    return Verdicts(
        merged,
        frozenset(accepted(merged, baseline, scope.project, settings)),
        frozenset(suppressions.used),
        list(dict.fromkeys(prompts)),
        analysis.problems,
        analysis.calls,
        analysis.calls_not_read,
    )


def _with_outranked(merged: list[Finding], unmerged: Iterable[Finding]) -> list[Finding]:
    shown = {(finding.span, finding.code) for finding in merged}
    outranked = defaultdict(set)
    for finding in unmerged:
        if (finding.span, finding.code) not in shown:
            outranked[finding.span].add(finding.code)
    return [replace(finding, outranks=tuple(sorted(outranked[finding.span]))) for finding in merged]
