"""Findings and problems as diagnostics."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Span
from promptlint.reports.summary import full_message
from promptlint.reports.terminal import safe
from promptlint.server.view import View

_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.NOTE: lsp.DiagnosticSeverity.Information,
}


def all_diagnostics(view: View) -> Iterator[tuple[str, lsp.Diagnostic]]:
    """Each with the path of its file."""
    for finding in view.report.findings:
        yield from diagnostics_of(finding, view).items()
    for problem in view.report.problems:
        message = view.places.of_problem(problem).with_cell(safe(problem.message))
        severity = _SEVERITIES[Severity.ERROR if problem.fatal else Severity.WARNING]
        yield problem.path, lsp.Diagnostic(view.problem_range(problem), message, severity, source="promptlint")


def diagnostics_of(finding: Finding, view: View) -> dict[str, lsp.Diagnostic]:
    """By path: the finding itself, and a hint in each other open file that the value passes through."""
    place = view.places.of(finding.span)
    stops = [(step.span, safe(step.message)) for step in finding.trace if step.span != finding.span]

    def at(span: Span, text: str, level: lsp.DiagnosticSeverity, others: list[tuple[Span, str]]) -> lsp.Diagnostic:
        related = [lsp.DiagnosticRelatedInformation(view.location(other), label) for other, label in others]
        return lsp.Diagnostic(
            view.range(span), text, level, finding.code, source="promptlint", related_information=related
        )

    message = place.with_cell(full_message(finding))
    found = {finding.span.path: at(finding.span, message, _SEVERITIES[finding.severity], stops)}
    for span, _ in stops:
        if span.path in view.buffers and span.path not in found:
            hint = safe(f"{finding.message} ({place.file}:{place.line})")
            found[span.path] = at(span, hint, lsp.DiagnosticSeverity.Hint, [(finding.span, "reported here")])
    return found
