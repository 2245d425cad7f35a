"""Node's `path`, `url` and `fs`, and their counterparts in Bun and Deno."""

import posixpath

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files
from promptlint.analysis.values import strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import ROOT, TRUE, Arguments, FilePath, Value
from promptlint.ir.nodes import TO_TEXT
from promptlint.model.spans import Span

_META = "globalThis.import.meta"


def constant(qualified: str, span: Span) -> Value | None:
    if qualified in ("globalThis.__filename", f"{_META}.url", f"{_META}.filename", f"{_META}.path"):
        return FilePath(f"{ROOT}/{span.path}", span)
    if qualified in ("globalThis.__dirname", f"{_META}.dirname", f"{_META}.dir"):
        return FilePath(posixpath.normpath(f"{ROOT}/{span.path}/.."), span)
    return strings.literal("\n", span) if qualified == "os.EOL" else None


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, name, span = qualified.partition(".")[0], qualified.rpartition(".")[2], arguments.span
    if qualified == "process.cwd":
        return FilePath(".", span)
    is_on_disk = package in ("fs", "fs-extra", "graceful-fs") or qualified.startswith(
        ("globalThis.Bun.", "globalThis.Deno.")
    )
    if not (is_on_disk or package in ("path", "pathe", "url") or name == "URL") or not (first := arguments.get(0)):
        return None

    def folder_of(path: Value) -> Value:
        return each_option(files.as_path(path, span), lambda one: files.parent(files.single(one, span)))

    match name:
        case "join" | "resolve":
            return files.joined(arguments.values, span)
        case "dirname":
            return folder_of(first)
        case "normalize" | "fileURLToPath" | "pathToFileURL" | "file":
            return files.as_path(first, span)
        case "URL" if isinstance(base := arguments.get(1), FilePath):
            return files.joined([folder_of(base), first], span)
        case "URL":
            return strings.concat([strings.to_text(one, span) for one in arguments.values[::-1]])
        case "existsSync" if (
            isinstance(first, FilePath) and first.pattern.startswith(ROOT) and "*" not in first.pattern
        ):
            return TRUE if files.matching(first.pattern, span, session) else None
    if session.knowledge.matches("file-readers", name) and name != "open":
        return files.contents(files.as_path(first, span), span, session)
    return None


def method(receiver: Value, name: str, arguments: Arguments, session: Session) -> Value | None:
    if not isinstance(receiver, FilePath):
        return None
    return (
        files.contents(receiver, arguments.span, session) if name == "text" else receiver if name == TO_TEXT else None
    )
