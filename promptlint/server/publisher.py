"""Keeps the editor's diagnostics in step with its buffers."""

import asyncio
import time
from collections import defaultdict
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from promptlint import __version__
from promptlint.reports.terminal import safe
from promptlint.server.diagnostics import all_diagnostics
from promptlint.server.session import Buffer, Session
from promptlint.server.view import View
from promptlint.workspace import collector

_IDLE = 1.0  # seconds
_Publication = tuple[int | None, list[lsp.Diagnostic]]


class Publisher(LanguageServer):
    """One run at a time, in a thread, so that messages are still read. A run that a change overtook is not shown."""

    def __init__(self) -> None:
        # With whole texts, nothing rests on the two sides agreeing on what ends a line.
        super().__init__("promptlint", __version__, text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.unsaved: set[str] = set()
        self._session = Session()
        self._views: list[View] = []
        self._published: dict[str, _Publication] = {}
        self._failures: set[str] = set()
        self._with_fixes = False
        self._due: float | None = None
        self._worker: asyncio.Task[None] | None = None

    def recheck(self, delay: float = 0, with_fixes: bool = False) -> None:
        """A fix takes an analysis to prove, so fixes are planned only when they are asked for."""
        self._with_fixes |= with_fixes
        self._due = time.monotonic() + delay
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def view_of(self, uri: str) -> tuple[View, str] | None:
        """The result that holds an open file, once it is up to date, and the file's path in it."""
        if self._worker:
            await asyncio.shield(self._worker)
        return next(((view, path) for view in self._views if (path := view.path(uri))), None)

    async def _work(self) -> None:
        while self._due is not None:
            if (wait := self._due - time.monotonic()) > 0:
                await asyncio.sleep(wait)
                continue
            self._due = None
            buffers = {
                Path(path): Buffer(document.uri, document.source, document.uri not in self.unsaved)
                for document in self.workspace.text_documents.values()
                if (path := to_fs_path(document.uri))
            }
            uris = [*self.workspace.folders, self.workspace.root_uri or ""]
            folders = [Path(path) for path in map(to_fs_path, uris) if path]
            results, failures = await asyncio.to_thread(self._session.check, buffers, folders, self._with_fixes)
            if self._due is None:
                self._show([View(checked, self.workspace.position_codec) for checked in results], failures)
                self._with_fixes = False
        asyncio.get_running_loop().call_later(_IDLE, self._tidy)

    def _tidy(self) -> None:
        if self._worker and self._worker.done():
            collector.sweep(is_idle=True)

    def _show(self, views: list[View], failures: set[str]) -> None:
        resized = [view.report.sizes for view in views] != [view.report.sizes for view in self._views]
        self._views = views
        for failure in sorted(failures - self._failures):
            self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, f"promptlint: {safe(failure)}"))
        self._failures = failures
        self._publish()
        abilities = self.client_capabilities.workspace
        if resized and abilities and abilities.code_lens and abilities.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)

    def _publish(self) -> None:
        """Send what differs from last time, and an empty list for a file that has nothing left."""
        versions = {document.uri: document.version for document in self.workspace.text_documents.values()}
        found: dict[str, list[lsp.Diagnostic]] = defaultdict(list, {uri: [] for uri in versions})
        for view in self._views:
            for path, diagnostic in all_diagnostics(view):
                if diagnostic not in found[view.uri(path)]:  # two members of a workspace may share a finding
                    found[view.uri(path)].append(diagnostic)
        earlier, self._published = self._published, {uri: (versions.get(uri), found[uri]) for uri in found}
        for uri in sorted({*earlier, *found}):
            version, diagnostics = publication = self._published.get(uri, (None, []))
            if publication != earlier.get(uri):
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics, version))
