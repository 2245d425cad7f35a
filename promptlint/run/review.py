"""From layouts to a report: keeps what concerns the given files."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from promptlint.config.settings import Settings
from promptlint.ir import summaries
from promptlint.model.findings import Finding, Report
from promptlint.model.layout import Analysis
from promptlint.run.baseline import Entry
from promptlint.run.fingerprints import with_fingerprints
from promptlint.run.fixing import Wanted, with_fixes
from promptlint.run.layouts import given_layouts
from promptlint.run.reuse import version_of
from promptlint.run.suppressions import Suppressions
from promptlint.run.verdicts import Verdicts, verdicts_on
from promptlint.workspace.cache import reads
from promptlint.workspace.discovery import Scope


def review(
    analysis: Analysis | Callable[[], Analysis],
    scope: Scope,
    settings: Settings,
    sizes: bool = False,
    baseline: Collection[Entry] = (),
    fixes: Wanted = "all",
) -> Report:
    """Given a way to get the analysis, it does without if it can. Findings then have no subjects."""
    results, key = scope.project.results, ("verdicts", "")
    version = version_of(settings, baseline, sorted(filter(settings.excludes, scope.given)))
    analysed = analysis if callable(analysis) else lambda: analysis

    @cache
    def in_full() -> Verdicts:
        if not callable(analysis):
            return verdicts_on(analysis, scope, settings, baseline)
        return results.work_out(key, lambda: verdicts_on(analysed(), scope, settings, baseline), version)

    verdicts: Verdicts = results.known[key].value if callable(analysis) and results.has(key, version) else in_full()
    reads.note(key)
    shown, in_baseline = _to_report(verdicts, scope, settings, baseline)

    def with_subjects() -> list[Finding]:
        return [replace(in_full().findings[position], fingerprint=one.fingerprint) for position, one in shown.items()]

    findings = with_fixes(list(shown.values()), with_subjects, analysed, scope, settings, fixes)
    prompts = [prompt for prompt in verdicts.prompts if not prompt.files.isdisjoint(scope.given)]
    involved = frozenset[str]().union(*(prompt.files for prompt in prompts))
    files = {path for path in scope.given if path in scope.project.summaries or path in involved}

    problems = {*scope.problems, *summaries.problems_in(scope.project, scope.given)}
    problems.update(
        problem if problem.path in scope.given else problem._replace(fatal=False)
        for problem in verdicts.problems
        if problem.path in scope.given or problem.path in involved
    )
    suppressions = Suppressions(scope.project, verdicts.suppressions_used)
    # A file that could not be read may be all that keeps a suppression from being used.
    if not any(problem.unparsed for problem in (*problems, *verdicts.problems)):
        problems.update(suppressions.unused(files, settings))
    problems.update(suppressions.malformed(files))

    starts = {prompt.start for prompt in prompts}
    report = Report(
        tuple(findings),
        tuple(sorted(problems)),
        len(files),
        len(starts),
        len(starts - {prompt.start for prompt in prompts if not prompt.is_fully_known}),
        in_baseline,
        calls=sum(span.path in scope.given for span in set(verdicts.calls)),
        calls_not_read=sum(span.path in scope.given for span in set(verdicts.calls_not_read)),
        prompts_with_model=len({prompt.start for prompt in prompts if prompt.has_model}),
        prompts_cut_short=len({prompt.start for prompt in prompts if prompt.is_cut_short}),
    )
    if not sizes:
        return report
    from promptlint.run.sizes import prompt_sizes

    return replace(report, sizes=prompt_sizes(given_layouts(analysed(), scope), settings) if prompts else ())


def _to_report(
    verdicts: Verdicts, scope: Scope, settings: Settings, baseline: Collection[Entry]
) -> tuple[dict[int, Finding], int]:
    """The findings to report, by their positions, and how many more the baseline accepts."""
    merged = verdicts.findings

    def reported(finding: Finding) -> bool:
        concerns_given = finding.span.path in scope.given or not finding.files.isdisjoint(scope.given)
        return concerns_given and finding.severity.rank >= settings.min_severity.rank

    paths = {finding.span.path for finding in merged if reported(finding)}
    positions = [position for position, finding in enumerate(merged) if finding.span.path in paths]
    named = with_fingerprints((merged[position] for position in positions), scope.project, settings)
    shown = {position: finding for position, finding in zip(positions, named, strict=True) if reported(finding)}
    recorded = {entry.fingerprint for entry in baseline}
    new = {at: one for at, one in shown.items() if at not in verdicts.accepted and one.fingerprint not in recorded}
    return new, len(shown) - len(new)
