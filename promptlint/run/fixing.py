"""Hands the planner of fixes what it may not import: the languages, and the analysis for its proofs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from promptlint.config.settings import Settings
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Span
from promptlint.workspace import collector
from promptlint.workspace.cache import reads
from promptlint.workspace.discovery import Scope

if TYPE_CHECKING:
    from promptlint.fixes.codebase import Codebase
    from promptlint.model.layout import Analysis
    from promptlint.run.kept_plans import Plans

FIXABLE = ("PCH101", "PCH102", "PCH103", "PCH104", "PCH105", "PCH201", "PCH401", "PCH402", "PCH407")
FEW_FINDINGS = 3  # in text, a run with more shows its notes in one line each

# The findings whose fix the output will show. With "advice", none is planned, and the help says what to move by hand.
Wanted = Literal["all", "text", "advice", "none"]


def with_fixes(
    findings: list[Finding],
    in_full: Callable[[], list[Finding]],
    analysed: Callable[[], "Analysis"],
    scope: Scope,
    settings: Settings,
    wanted: Wanted,
) -> list[Finding]:
    """`in_full` gives the findings again, with their subjects. It and `analysed` are called only for a new plan."""
    has_notes = wanted != "text" or len(findings) <= FEW_FINDINGS
    chosen = [
        position
        for position, finding in enumerate(findings if wanted != "none" else ())
        if finding.code in FIXABLE and (has_notes or finding.severity is not Severity.NOTE)
    ]
    if not chosen:
        return findings
    if wanted == "advice":
        from promptlint.fixes.advice import by_hand

        full, codebase = in_full(), _codebase(analysed(), scope)
        return [
            replace(one, help=by_hand(full[at], codebase)) if at in chosen else one for at, one in enumerate(findings)
        ]

    from promptlint.run.kept_plans import planned_once

    def plan(numbers: Iterable[int]) -> "Plans":
        full = in_full()
        return _plans([full[chosen[number]] for number in numbers], analysed(), scope, settings)

    planned = dict(
        zip(chosen, planned_once([findings[at] for at in chosen], plan, scope.project, settings), strict=True)
    )
    return [planned.get(position, finding) for position, finding in enumerate(findings)]


def _codebase(analysis: "Analysis", scope: Scope) -> "Codebase":
    from promptlint.fixes.codebase import Codebase
    from promptlint.ir.callers import Callers
    from promptlint.ir.index import Index
    from promptlint.ir.names import Names
    from promptlint.languages import syntax_of
    from promptlint.languages.editors import editor_of

    callers = Callers(Names(Index(scope.project, syntax_of)), lambda name: None, lambda words, name: False)
    return Codebase(callers, editor_of, analysis.layouts)


def _plans(findings: list[Finding], analysis: "Analysis", scope: Scope, settings: Settings) -> "Plans":
    from promptlint.fixes import planning
    from promptlint.run import trials

    results = []

    def lay_out(texts: Mapping[str, str], sinks: Collection[Span]) -> Iterator[planning.Stage]:
        for stage in trials.lay_out(scope.project, settings, texts, sinks):
            results.append(stage[0].results.known)
            yield stage

    with reads.apart(is_passed_on=False), collector.all_in_use():
        return planning.with_fixes(findings, _codebase(analysis, scope), settings, lay_out), results
