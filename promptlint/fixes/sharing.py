"""Whether all the users of some code are among the requests that a finding is about."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from promptlint.fixes import cuts, names, references
from promptlint.fixes.code import Codebase, Function, Site, Unfixable, last_name
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Span

_MAX_DEPTH = 5
_MOVED = ("PCH101", "PCH102", "PCH103", "PCH104")


def with_peers(finding: Finding, others: Iterable[Finding], place: Span) -> Finding:
    """With the requests of the other findings whose values are printed at the same place. One edit cures them all."""
    peers = [
        subject
        for other in others
        if other is not finding and other.code in _MOVED and other.severity is not Severity.NOTE
        for subject in other.subjects
        if subject.segment and place in cuts.places(subject.segment)
    ]
    return replace(finding, subjects=(*finding.subjects, *peers))


def check_all_flagged(uses: Iterable[Site], finding: Finding) -> None:
    """Each use must hold some step of one of the finding's requests."""
    spans = _steps(finding)
    for use in uses:
        if not any(map(use.span.contains, spans)):
            raise Unfixable(f"the code has another user at {use.place}")


def check_callers_flagged(expression: Site, finding: Finding, codebase: Codebase, depth: int = 0) -> None:
    """So must each call that gives an expression its value, however far out."""
    function = expression.frame
    parameters = _parameters_behind(expression)
    if not parameters or not isinstance(function.node, Function):
        return
    if depth > _MAX_DEPTH:
        raise Unfixable("its text comes through too many calls")
    uses = references.of_variable(codebase, function.frame, function.node.name)
    check_all_flagged([use.statement for use in uses], finding)
    for use in uses:
        if isinstance(use.parent.node, ast.Call) and not use.call:
            given = references.arguments(function, use.parent)
            for name in parameters & given.keys():
                check_callers_flagged(given[name], finding, codebase, depth + 1)


def _parameters_behind(expression: Site) -> set[str]:
    pending, seen, found = list(names.variables(expression)), {"self", "cls"}, set()
    while pending:
        name = last_name(pending.pop().node)
        for binding in () if name in seen else names.changes(expression.frame, name):
            if isinstance(binding.node, ast.arg):
                found.add(name)
            else:
                statement = binding.statement
                pending += names.variables(statement.to(getattr(statement.node, "iter", statement.node)))
        seen.add(name)
    return found


def _steps(finding: Finding) -> set[Span]:
    spans: set[Span] = set()
    for layout, value in finding.subjects:
        spans.update((layout.sink, *layout.calls))
        spans.update(span for block in layout.blocks for span in (block.span, block.message_span) if span)
        spans.update(step.span for step in (value.hole.trace if value and value.hole else ()))
    return spans
