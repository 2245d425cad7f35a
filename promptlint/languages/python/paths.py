"""`pathlib`, `os.path`, package resources, and listings."""

import posixpath
from dataclasses import replace

from promptlint.analysis.limits import MAX_OPTIONS
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files
from promptlint.analysis.values import holes, sequences, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import (
    NONE,
    ROOT,
    TRUE,
    Arguments,
    FilePath,
    Namespace,
    Opaque,
    Repeat,
    Seq,
    Value,
)
from promptlint.ir.names import Imported
from promptlint.languages.python import imports
from promptlint.languages.python.syntax import SYNTAX
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span

_PACKAGES = frozenset(
    {"pathlib", "os", "posixpath", "aiofiles", "codecs", "io", "anyio"}
    | {"importlib", "importlib_resources", "pkgutil", "pkg_resources"}
)
_PATHS = frozenset({"Path", "PurePath", "PosixPath", "PurePosixPath"})
_SAME_PATH = frozenset({"abspath", "realpath", "normpath", "fspath", "expanduser", "resolve", "absolute", "as_posix"})
_OPENED = frozenset({"open", "as_file", "__enter__", "decode", "copy"})


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, name, span = qualified.partition(".")[0], qualified.rpartition(".")[2], arguments.span
    if (row := session.knowledge.call_source(qualified)) and row.kind == Kind.ORDER:
        return listing(qualified, arguments, session)
    if package not in _PACKAGES:
        return None
    given = arguments.values
    if name in _PATHS or name == "join":
        return files.joined(given, span)
    if name in ("cwd", "getcwd"):
        return FilePath("*", span)
    if not given:
        return None
    if name in _SAME_PATH or name in _OPENED:
        return files.as_path(given[0], span)
    if name == "dirname":
        return each_option(files.as_path(given[0], span), lambda path: files.parent(files.single(path, span)))
    if name == "import_module" and (dotted := strings.known_text(given[0])):
        found = imports.find(dotted, span.path, session.project)
        return Namespace(Imported(found, SYNTAX)) if found else None
    if package in ("importlib", "importlib_resources", "pkgutil", "pkg_resources"):
        path = files.joined([package_folder(given[0], span, session), *given[1:2]], span)
        return (
            files.contents(path, span, session)
            if name in ("read_text", "read_binary", "get_data", "resource_string")
            else path
        )
    return None


def package_folder(anchor: Value, span: Span, session: Session) -> Value:
    dotted = strings.known_text(anchor.default if isinstance(anchor, Opaque) else anchor)
    package = anchor.imported.package if isinstance(anchor, Namespace) else None
    package = package or (imports.find(dotted, span.path, session.project) if dotted else None)
    if package is None:
        return FilePath(f"*/{dotted.replace('.', '/')}" if dotted else "*", span)
    return FilePath(f"{ROOT}/{posixpath.dirname(package.files[0]) if package.files else package.name}", span)


def attribute(path: FilePath, name: str) -> Value | None:
    if name == "parent":
        return files.parent(path)
    if name == "parents":
        return Seq([files.parent(path, levels) for levels in range(1, 9)], is_tuple=True)
    last = posixpath.basename(path.pattern)
    text = {"name": last, "stem": posixpath.splitext(last)[0], "suffix": posixpath.splitext(last)[1]}.get(name)
    if text is not None and "*" not in text:
        return strings.literal(text, path.span)
    return None if text is None else holes.unknown(name, path.span, "it is the name of a file that is not known")


def method(path: FilePath, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in _SAME_PATH or name in _OPENED:
        return path
    match name:
        case "read" | "read_text" | "read_bytes":
            return files.contents(path, span, session)
        case "readlines":
            return Seq([files.contents(path, span, session)])
        case "joinpath":
            return files.joined(
                [path, *(arguments.get(index) or NONE for index in range(len(arguments.positional)))], span
            )
        case "with_name":
            return files.joined([files.parent(path), arguments.get(0) or NONE], span)
        case "with_suffix":
            return files.joined(
                [replace(path, pattern=posixpath.splitext(path.pattern)[0]), arguments.get(0) or NONE], span, ""
            )
        case "exists" | "is_file" if path.pattern.startswith(ROOT) and "*" not in path.pattern:
            return TRUE if files.matching(path.pattern, span, session) else None
        case "glob" | "rglob" | "iterdir":
            return _listed(files.joined([path, arguments.get(0) or FilePath("*", span)], span), arguments, session)
    return None


def listing(qualified: str, arguments: Arguments, session: Session) -> Value:
    """A call that gives its items in no fixed order."""
    first, span = arguments.get(0) or NONE, arguments.span
    if not qualified.startswith(("os.", "glob.")):
        return _completions(first, arguments)
    if qualified.startswith("glob."):
        return _listed(files.as_path(first, span), arguments, session)
    name = Opaque("a file name", span, Kind.CONFIG, Volatility.STABLE)
    return _shuffled(Seq([Repeat(Seq([name]))]), arguments)


def _listed(pattern: Value, arguments: Arguments, session: Session) -> Seq:
    path = files.single(pattern, arguments.span)
    found = files.matching(path.pattern, path.span, session) if path.pattern.startswith(ROOT) else []
    if 1 < len(found) <= MAX_OPTIONS:
        return _shuffled(Seq([FilePath(f"{ROOT}/{one}", path.span) for one in found]), arguments)
    return _shuffled(Seq([Repeat(Seq([FilePath("*", path.span)]))]), arguments)


def _shuffled(items: Seq, arguments: Arguments) -> Seq:
    why = f"`{arguments.label}` lists files in the order that the file system keeps them"
    order = replace(
        holes.source(Kind.ORDER, arguments.label, arguments.span, why), sortable="scandir" not in arguments.label
    )
    return Seq(items.parts, order)


def _completions(items: Value, arguments: Arguments) -> Seq:
    """Tasks in the order that they finish."""
    why = f"`{arguments.label}` gives results in the order that they finish"
    result = holes.forget(holes.summary(items, "a result", arguments.span), "a result", arguments.span)
    return sequences.shuffled(Seq([Repeat(Seq([result]))]), arguments.label, arguments.span, why)
