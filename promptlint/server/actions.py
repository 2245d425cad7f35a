"""Quick fixes, and the action that suppresses a finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from lsprotocol import types as lsp

from promptlint.model.findings import Edit, Finding, Fix
from promptlint.reports.terminal import safe
from promptlint.run.suppressions import suppression_edit
from promptlint.server.diagnostics import diagnostics_of
from promptlint.server.view import View


def selected(view: View, path: str, selection: lsp.Range) -> Iterator[tuple[Finding, Fix | None, lsp.Diagnostic]]:
    """The findings on the selected lines."""
    for finding, fix in zip(view.report.findings, chain(view.fixes, repeat(None)), strict=False):
        shown = diagnostics_of(finding, view).get(path)
        if shown and shown.range.start.line <= selection.end.line and shown.range.end.line >= selection.start.line:
            yield finding, fix, shown


def code_actions(view: View, path: str, selection: lsp.Range) -> Iterator[lsp.CodeAction]:
    for finding, fix, shown in selected(view, path, selection):
        for title, edits, preferred in _offers(finding, fix, view):
            if all(view.is_editable(edit.span.path) for edit in edits):
                yield lsp.CodeAction(
                    title, lsp.CodeActionKind.QuickFix, [shown], is_preferred=preferred, edit=_edit(edits, view)
                )


def _offers(finding: Finding, fix: Fix | None, view: View) -> Iterator[tuple[str, tuple[Edit, ...], bool]]:
    if fix:
        # Editors apply a preferred action without asking.
        is_safe = fix.safety == "safe"
        yield f"{finding.code}: {safe(fix.title)}{'' if is_safe else ' (unsafe)'}", fix.edits, is_safe
    if comment := suppression_edit(finding, view.project):
        yield f"{finding.code}: Suppress with a comment", (comment,), False


def _edit(edits: Iterable[Edit], view: View) -> lsp.WorkspaceEdit:
    changes = defaultdict(list)
    for span, text in edits:
        changes[view.uri(span.path)].append(lsp.TextEdit(view.range(span), text))
    return lsp.WorkspaceEdit(changes=dict(changes))
