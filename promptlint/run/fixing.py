"""Hands the planner of fixes what it may not import: the languages, and the analysis for its proofs."""

from collections.abc import Mapping, Sequence
from typing import Literal

from promptlint.config.settings import Settings
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Analysis, Layout
from promptlint.workspace.cache import reads
from promptlint.workspace.discovery import Scope
from promptlint.workspace.project import Project

FIXABLE = ("PCH101", "PCH102", "PCH103", "PCH104", "PCH105", "PCH201", "PCH401", "PCH402", "PCH407")
FEW_FINDINGS = 3  # in text, a run with more shows its notes in one line each

# The findings whose fix the output will show.
Wanted = Literal["all", "text", "none"]


def with_fixes(
    findings: list[Finding], analysis: Analysis, scope: Scope, settings: Settings, wanted: Wanted
) -> list[Finding]:
    has_notes = wanted == "all" or len(findings) <= FEW_FINDINGS
    chosen = [
        position
        for position, finding in enumerate(findings if wanted != "none" else ())
        if finding.code in FIXABLE and finding.subjects and (has_notes or finding.severity is not Severity.NOTE)
    ]
    if not chosen:
        return findings
    planned = dict(zip(chosen, _planned([findings[at] for at in chosen], analysis, scope, settings), strict=True))
    return [planned.get(position, finding) for position, finding in enumerate(findings)]


def _planned(findings: list[Finding], analysis: Analysis, scope: Scope, settings: Settings) -> list[Finding]:
    from promptlint.fixes import planning
    from promptlint.fixes.codebase import Codebase
    from promptlint.ir.callers import Callers
    from promptlint.ir.index import Index
    from promptlint.ir.names import Names
    from promptlint.languages import syntax_of
    from promptlint.languages.editors import editor_of
    from promptlint.run.layouts import analyse
    from promptlint.run.reuse import reusing

    def lay_out(texts: Mapping[str, str]) -> tuple[Project, Sequence[Layout]]:
        trial = scope.project.with_overlays(texts)
        with reusing(trial, settings):
            layouts = analyse(trial, settings).layouts
        for key, entry in trial.results.known.items():
            if entry.inputs != getattr(scope.project.results.known.get(key), "inputs", None):
                reads.note(entry)
        return trial, layouts

    callers = Callers(Names(Index(scope.project, syntax_of)), lambda name: None, lambda name: False)
    with reads.apart():
        planned = planning.with_fixes(findings, Codebase(callers, editor_of, analysis.layouts), settings, lay_out)
        for fact in reads.so_far():  # an edit and its advice rest on where code stands, too
            if type(fact) is tuple and fact[0] == "outline":
                reads.note(("file", fact[1]))
    return planned
