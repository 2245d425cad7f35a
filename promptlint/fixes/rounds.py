"""Applies fixes to copies in memory, and keeps those that a new analysis confirms."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from promptlint.fixes.patch import edited
from promptlint.model.findings import Finding, Report, Severity
from promptlint.workspace.discovery import Scope

MAX_ROUNDS = 10
# A changing value hides these: once it has gone, the prefix is seen to need a marker, or to be too short for one.
_UNCOVERED = ("PCH104", "PCH302", "PCH401", "PCH402")

Lint = Callable[[Scope], Report]


class Applied(NamedTuple):
    finding: Finding
    before: dict[str, str]  # the text of each file that it changes
    after: dict[str, str]


class Outcome(NamedTuple):
    scope: Scope  # with the fixed files as overlays
    report: Report
    applied: list[Applied]
    rejected: list[Finding]  # their fixes did not hold up


def fix_in_memory(scope: Scope, report: Report, lint: Lint, unsafe: bool, only: Collection[str] = ()) -> Outcome:
    """Fixes that share no file are tried together; those that do are planned anew in the next round.

    `only`, if given, holds the files that may change.
    """
    applied: list[Applied] = []
    rejected: dict[tuple[str, ...], Finding] = {}
    together = True
    for _ in range(MAX_ROUNDS * len(report.findings)):
        offered = [f for f in report.findings if f.fix and (unsafe or f.fix.safety == "safe")]
        offered = [f for f in offered if f.fix and all(not only or edit.span.path in only for edit in f.fix.edits)]
        batch = _independent([f for f in offered if _identity(f) not in rejected], scope)
        batch = batch if together else batch[:1]
        if not batch:
            break
        trial = scope.with_overlays({path: text for step in batch for path, text in step.after.items()})
        after = lint(trial)
        if _confirms(after, report, [step.finding for step in batch]):
            scope, report = trial, after
            applied += batch
        elif len(batch) == 1:
            rejected[_identity(batch[0].finding)], together = batch[0].finding, True
        else:
            together = False
    findings = (replace(f, fix=None) if _identity(f) in rejected else f for f in report.findings)
    return Outcome(scope, replace(report, findings=tuple(findings)), applied, list(rejected.values()))


def _identity(finding: Finding) -> tuple[str, ...]:
    return finding.code, finding.span.path, finding.fingerprint


def _independent(findings: Iterable[Finding], scope: Scope) -> list[Applied]:
    batch: list[Applied] = []
    for finding in sorted(findings, key=lambda finding: finding.code):  # values move before markers are placed
        assert finding.fix
        sources = [scope.project.source(path) for path in sorted({edit.span.path for edit in finding.fix.edits})]
        if not any(source.path in step.before for step in batch for source in sources):
            before = {source.path: source.text for source in sources}
            batch.append(Applied(finding, before, {s.path: edited(s, finding.fix.edits) for s in sources}))
    return batch


def _confirms(after: Report, before: Report, fixed: Sequence[Finding]) -> bool:
    """Whether the findings are gone, no new error has come, and the prompts are still in sight."""

    def tally(findings: Iterable[Finding]) -> Counter[tuple[str, ...]]:
        return Counter(
            (f.code, f.span.path, *(s.message for s in f.trace if s.role == "source"))
            for f in findings
            if f.severity is not Severity.NOTE
        )

    def errors(report: Report) -> Counter[str]:
        return Counter(f.code for f in report.findings if f.severity is Severity.ERROR and f.code not in _UNCOVERED)

    remain, allowed = tally(after.findings), tally(before.findings) - tally(fixed)
    return (
        all(remain[key] <= allowed[key] for key in tally(fixed))
        and not errors(after) - errors(before)
        and sum(p.unparsed for p in after.problems) <= sum(p.unparsed for p in before.problems)
        and after.prompts >= max(1, before.prompts - len(fixed))  # two prompts may now start alike
    )
