"""What the server does with each message."""

from lsprotocol import types as lsp

from promptlint.config.skipping import is_tool_folder
from promptlint.server.actions import code_actions, selected
from promptlint.server.publisher import Publisher
from promptlint.server.sizes import code_lenses, hover

_TYPING_PAUSE = 0.02  # seconds; the changes of one keystroke come within it

server = Publisher()


@server.feature(lsp.INITIALIZED)
def watch_files(params: lsp.InitializedParams) -> None:
    """A prompt can be in a file of any type, and a checkout changes files that are not open."""
    abilities = server.client_capabilities.workspace
    if abilities and abilities.did_change_watched_files and abilities.did_change_watched_files.dynamic_registration:
        options = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher("**/*")])
        watch = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(lsp.RegistrationParams([watch]))


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def files_changed(params: lsp.DidChangeWatchedFilesParams) -> None:
    # A run writes the cache, which must not start the next run.
    if any(not any(map(is_tool_folder, change.uri.split("/"))) for change in params.changes):
        server.recheck(_TYPING_PAUSE)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(params: lsp.DidOpenTextDocumentParams) -> None:
    server.recheck()


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: lsp.DidChangeTextDocumentParams) -> None:
    server.unsaved.add(params.text_document.uri)
    server.recheck(_TYPING_PAUSE)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def saved_or_closed(params: lsp.DidSaveTextDocumentParams | lsp.DidCloseTextDocumentParams) -> None:
    server.unsaved.discard(params.text_document.uri)
    server.recheck()


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix]))
async def code_action(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    if params.context.only and lsp.CodeActionKind.QuickFix not in params.context.only:
        return []
    found = await server.view_of(params.text_document.uri)
    if not found or not any(selected(*found, params.range)):
        return []
    server.recheck(with_fixes=True)  # a file that is not open may also have changed unannounced
    found = await server.view_of(params.text_document.uri)
    return list(code_actions(*found, params.range)) if found else []


@server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
async def code_lens(params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    found = await server.view_of(params.text_document.uri)
    return code_lenses(*found) if found else []


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def hovered(params: lsp.HoverParams) -> lsp.Hover | None:
    found = await server.view_of(params.text_document.uri)
    return hover(*found, params.position.line) if found else None
