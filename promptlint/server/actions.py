"""Quick fixes, and the action that suppresses a finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lsprotocol import types as lsp

from promptlint.model.findings import Edit, Finding
from promptlint.reports.terminal import safe
from promptlint.run.suppressions import suppression_edit
from promptlint.server.diagnostics import diagnostics_of
from promptlint.server.view import View


def code_actions(view: View, path: str, selection: lsp.Range) -> Iterator[lsp.CodeAction]:
    """The actions for the findings on the selected lines."""
    for finding in view.report.findings:
        shown = diagnostics_of(finding, view).get(path)
        if not shown or shown.range.start.line > selection.end.line or shown.range.end.line < selection.start.line:
            continue
        for title, edits, preferred in _offers(finding, view):
            if all(view.is_editable(edit.span.path) for edit in edits):
                yield lsp.CodeAction(
                    title, lsp.CodeActionKind.QuickFix, [shown], is_preferred=preferred, edit=_edit(edits, view)
                )


def _offers(finding: Finding, view: View) -> Iterator[tuple[str, tuple[Edit, ...], bool]]:
    if fix := finding.fix:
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
