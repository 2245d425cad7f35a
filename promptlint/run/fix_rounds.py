"""Applies proved fixes to copies in memory, and checks again, until none is left."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from promptlint.fixes.patch import edited
from promptlint.fixes.planning import overlap
from promptlint.model.findings import Edit, Finding, Report
from promptlint.workspace.discovery import Scope

_ROUNDS_PER_FINDING = 4  # a value moves, moves on, and is followed by markers

Lint = Callable[[Scope], Report]


class ChangeSet(NamedTuple):
    """Fixes that stand or fall together, since each builds on a file that another has changed."""

    findings: list[Finding]
    before: dict[str, str]
    after: dict[str, str]


class Outcome(NamedTuple):
    scope: Scope  # with the fixed files as overlays
    report: Report
    changes: list[ChangeSet]

    @property
    def fixed(self) -> list[Finding]:
        return [finding for change in self.changes for finding in change.findings]


def fix_in_memory(scope: Scope, report: Report, lint: Lint, is_wanted: Callable[[Finding], bool]) -> Outcome:
    original, applied = scope.project, list[Finding]()
    for _ in range(_ROUNDS_PER_FINDING * len(report.findings)):
        batch = _independent((one for one in report.findings if one.fix and is_wanted(one)), scope)
        if not batch:
            break
        edits = [edit for finding in batch for edit in _edits(finding)]
        scope = scope.with_overlays({path: edited(scope.project.source(path), edits) for path in _paths(edits)})
        report = lint(scope)
        applied += batch
    changes = [
        ChangeSet(
            findings,
            {path: original.source(path).text for path in paths},
            {path: scope.project.source(path).text for path in paths},
        )
        for paths, findings in _by_files(applied)
    ]
    return Outcome(scope, report, changes)


def _edits(finding: Finding) -> tuple[Edit, ...]:
    return finding.fix.edits if finding.fix else ()


def _paths(edits: Iterable[Edit]) -> set[str]:
    return {edit.span.path for edit in edits}


def _independent(findings: Iterable[Finding], scope: Scope) -> list[Finding]:
    """Each fix was proved alone. Those that could bear on each other are planned anew in the next round."""

    def only_reorders(finding: Finding) -> bool:
        old = "".join(scope.project.source(span.path).excerpt(span) for span, _ in _edits(finding))
        new = "".join(text for _, text in _edits(finding))
        return Counter(re.findall(r"\w+", old.replace("\\n", " "))) == Counter(
            re.findall(r"\w+", new.replace("\\n", " "))
        )

    def meet(one: Finding, other: Finding) -> bool:
        if not _paths(_edits(one)) & _paths(_edits(other)):
            return _request(one) == _request(other)
        is_apart = only_reorders(one) and only_reorders(other) and not overlap(_edits(one), _edits(other))
        return not is_apart or _request(one) == _request(other)

    batch: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.code):  # values move before markers are placed
        if not any(meet(finding, other) for other in batch):
            batch.append(finding)
    return batch


def _request(finding: Finding) -> object:
    """Findings that are read from the cache have no layouts, but they keep their trace."""
    return [step.span for step in finding.trace if step.role == "sink"]


def _by_files(applied: Iterable[Finding]) -> list[tuple[set[str], list[Finding]]]:
    groups: list[tuple[set[str], list[Finding]]] = []
    for finding in applied:
        paths = _paths(_edits(finding))
        joined = [group for group in groups if group[0] & paths]
        groups = [group for group in groups if not group[0] & paths]
        groups.append((paths.union(*(one[0] for one in joined)), [*(f for one in joined for f in one[1]), finding]))
    return sorted(groups, key=lambda group: min(group[0]))
