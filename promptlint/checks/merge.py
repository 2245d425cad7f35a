"""One cause, one finding: the worst is reported, and the other calls that it reaches are counted."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from promptlint.checks.verdicts import CALLER, STABLE_TEXT
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Span

# Of the rules that point at one value, the lowest number here speaks for it.
_PRECEDENCE = {"PCH101": 0, "PCH102": 0, "PCH103": 0, "PCH105": 0, "PCH104": 1, "PCH201": 2, "PCH402": 3}


def merge(findings: Iterable[Finding]) -> list[Finding]:
    kept = _without_replaced(_without_outranked(list(findings)))
    combined = [_combined(group) for group in _grouped(kept, _cause)]
    return [_first_of(group) for group in _grouped(combined, _remedy)]


def _without_outranked(findings: list[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[bool, int]:
        return finding.severity is Severity.NOTE, _PRECEDENCE[finding.code]  # a note hides no loss

    kept = [finding for finding in findings if finding.code not in _PRECEDENCE]
    for group in _grouped((f for f in findings if f.code in _PRECEDENCE), lambda finding: finding.span):
        best = min(map(rank, group))
        codes = {finding.code for finding in group if rank(finding) == best}
        kept += [finding for finding in group if finding.code in codes]
    return kept


def _without_replaced(findings: list[Finding]) -> list[Finding]:
    """PCH302 and PCH303 say all that PCH301 would of the text that they point at."""
    covered = {
        step.span
        for finding in findings
        if finding.code in ("PCH302", "PCH303") and finding.severity is not Severity.NOTE
        for step in finding.trace
    }
    # Where a value is left out on one branch, the same request still needs reordering before padding.
    reordered = {
        (subject.layout.sink, subject.layout.calls, subject.layout.prompt)
        for finding in findings
        if finding.code == "PCH201" and finding.severity is not Severity.NOTE
        for subject in finding.subjects
    }

    def is_replaced(finding: Finding) -> bool:
        layout = finding.subjects[0].layout
        return finding.span in covered or (layout.sink, layout.calls, layout.prompt) in reordered

    return [finding for finding in findings if finding.code != "PCH301" or not is_replaced(finding)]


def _cause(finding: Finding) -> Hashable:
    if finding.code == "PCH406":
        return finding.code
    if finding.code == "PCH402":  # whichever value comes first, it is the call's marker that has to move
        return finding.code, finding.trace[-1].span
    return finding.code, finding.span


def _remedy(finding: Finding) -> Hashable:
    """One `sorted`, one move of the stable text, or padding at one call ends all the findings that share this."""
    if finding.code == "PCH401":  # a retry or a fallback sends the same text from a second call
        return finding.code, finding.span.path, finding.trace[0].span
    steps = {"PCH105": finding.trace[:1], "PCH201": [step for step in finding.trace if step.message == STABLE_TEXT]}
    steps["PCH301"] = [step for step in finding.trace if step.role == "sink" or step.message == CALLER]
    return (finding.code, *(step.span for step in steps[finding.code])) if finding.code in steps else id(finding)


def _first_of(group: list[Finding]) -> Finding:
    first = min(group, key=_worst_first)
    return replace(first, files=frozenset[str]().union(*(finding.files for finding in group)))


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], Hashable]) -> Iterable[list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
    return groups.values()


def _combined(group: list[Finding]) -> Finding:
    group = sorted(group, key=_worst_first)
    return replace(
        group[0],
        other_calls=0 if group[0].code == "PCH406" else _count_calls(group) - 1,
        files=frozenset[str]().union(*(finding.files for finding in group)),
        subjects=tuple(subject for finding in group for subject in finding.subjects),
    )


def _worst_first(finding: Finding) -> tuple[object, ...]:
    dollars = finding.dollars_per_million[1] if finding.dollars_per_million else 0
    gain = finding.cacheable_after_fix - finding.cacheable_now
    return -finding.severity.rank, -dollars, -gain, finding.span, finding.trace, finding.message, finding.notes


def _count_calls(group: list[Finding]) -> int:
    """A wrapper's call counts once for each of its callers."""
    callers: dict[Span, set[Span]] = defaultdict(set)
    for finding in group:
        callers[finding.trace[-1].span].update(step.span for step in finding.trace if step.message == CALLER)
    return sum(len(spans) or 1 for spans in callers.values())
