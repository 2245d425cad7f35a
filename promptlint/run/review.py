"""From layouts to a report: runs the checks, and keeps what concerns the given files."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from promptlint.checks.merge import merge
from promptlint.checks.run import run_checks
from promptlint.config.settings import Settings
from promptlint.ir.summaries import HAS_DIRECTIVE
from promptlint.model.findings import Finding, Report
from promptlint.model.layout import Analysis
from promptlint.providers import model_for
from promptlint.run.acceptance import accepted
from promptlint.run.baseline import Entry
from promptlint.run.fingerprints import with_fingerprints
from promptlint.run.fixing import Wanted, with_fixes
from promptlint.run.layouts import given_layouts
from promptlint.run.quiet import without_quiet
from promptlint.run.sizes import prompt_sizes
from promptlint.run.suppressions import Suppressions
from promptlint.workspace.discovery import Scope


def review(
    analysis: Analysis,
    scope: Scope,
    settings: Settings,
    sizes: bool = False,
    baseline: Collection[Entry] = (),
    fixes: Wanted = "all",
) -> Report:
    suppressions = Suppressions(scope.project)
    findings, in_baseline = _findings(analysis, scope, settings, suppressions, baseline)
    findings = with_fixes(findings, analysis, scope, settings, fixes)
    layouts = given_layouts(analysis, scope)
    involved = frozenset[str]().union(*(layout.files() for layout in layouts))
    files = {path for path in scope.given if path in scope.project.summaries or path in involved}

    problems = {*scope.problems, *analysis.unparsable}
    problems.update(
        problem if problem.path in scope.given else problem._replace(fatal=False)
        for problem in analysis.problems
        if problem.path in scope.given or problem.path in involved
    )
    commented = files & {*involved, *scope.project.summarised_with(HAS_DIRECTIVE)}
    # A file that could not be read may be all that keeps a suppression from being used.
    if not any(problem.unparsed for problem in (*problems, *analysis.problems)):
        problems.update(suppressions.unused(commented, settings))
    problems.update(suppressions.malformed(commented))

    prompts = {layout.prompt for layout in layouts}
    report = Report(
        tuple(findings),
        tuple(sorted(problems)),
        len(files),
        len(prompts),
        len(prompts - {layout.prompt for layout in layouts if not layout.fully_known}),
        in_baseline,
        calls=sum(span.path in scope.given for span in set(analysis.calls)),
        calls_not_read=sum(span.path in scope.given for span in set(analysis.calls_not_read)),
        prompts_with_model=len({layout.prompt for layout in layouts if model_for(layout, settings).id}),
        prompts_cut_short=len({layout.prompt for layout in layouts if layout.cut_short}),
    )
    return replace(report, sizes=prompt_sizes(layouts, settings)) if sizes else report


def _findings(
    analysis: Analysis, scope: Scope, settings: Settings, suppressions: Suppressions, baseline: Collection[Entry]
) -> tuple[list[Finding], int]:
    """The findings to report, and how many more the baseline accepts."""
    wanted = [
        finding
        for finding in run_checks(without_quiet(analysis, scope.project, settings), settings)
        if settings.enabled(finding.code, finding.span.path)
        and not suppressions.hide(finding)
        and (finding.span.path in scope.given or not settings.excludes(finding.span.path))
    ]
    merged = [
        replace(found, severity=settings.severities.get(found.code, found.severity))
        for found in _with_outranked(merge(wanted), wanted)
    ]
    merged.sort(key=lambda finding: (finding.span, finding.code, finding.trace, finding.message))

    def reported(finding: Finding) -> bool:
        concerns_given = finding.span.path in scope.given or not finding.files.isdisjoint(scope.given)
        return concerns_given and finding.severity.rank >= settings.min_severity.rank

    paths = {finding.span.path for finding in merged if reported(finding)}
    old = accepted(merged, baseline, scope.project, settings)
    positions = [position for position, finding in enumerate(merged) if finding.span.path in paths]
    named = with_fingerprints((merged[position] for position in positions), scope.project, settings)
    shown = {position: finding for position, finding in zip(positions, named, strict=True) if reported(finding)}
    recorded = {entry.fingerprint for entry in baseline}
    new = [
        finding for position, finding in shown.items() if position not in old and finding.fingerprint not in recorded
    ]
    return new, len(shown) - len(new)


def _with_outranked(merged: list[Finding], unmerged: Iterable[Finding]) -> list[Finding]:
    shown = {(finding.span, finding.code) for finding in merged}
    outranked = defaultdict(set)
    for finding in unmerged:
        if (finding.span, finding.code) not in shown:
            outranked[finding.span].add(finding.code)
    return [replace(finding, outranks=tuple(sorted(outranked[finding.span]))) for finding in merged]
