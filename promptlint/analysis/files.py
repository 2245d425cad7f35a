"""Paths, and the project's files that they lead to. Nothing outside the project root is ever read."""

import fnmatch
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from promptlint.analysis import externals, holes, imports, mappings, strings
from promptlint.analysis.choices import choose, each_option
from promptlint.analysis.frames import Session
from promptlint.analysis.limits import MAX_OPTIONS
from promptlint.analysis.values import (
    NONE,
    ROOT,
    TRUE,
    Arguments,
    Choice,
    Const,
    FilePath,
    Lazy,
    Map,
    Namespace,
    Opaque,
    Repeat,
    Seq,
    Slot,
    Str,
    Value,
)
from promptlint.model.errors import SourceError
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Problem, Span
from promptlint.model.text import Text, Verbatim

_PATHS = frozenset({"Path", "PurePath", "PosixPath", "PurePosixPath"})
_SAME_PATH = frozenset({"abspath", "realpath", "normpath", "fspath", "expanduser", "resolve", "absolute", "as_posix"})
_OPENED = frozenset({"open", "as_file", "__enter__", "decode", "copy"})
_NEW_NAMES = (Kind.CLOCK, Kind.DATE, Kind.RANDOM)
_ANY_USERS_FILES = ("SKILL.md", "README.md", "AGENTS.md", "CLAUDE.md", "MEMORY.md")  # in a folder that is not known
_MAX_MATCHES = 12
_NOT_A_WHOLE_PROMPT = re.compile(r"^_|user|human|readme", re.IGNORECASE)  # left out when any name would fit


def as_path(value: Value, span: Span) -> Value:
    def of(option: Value) -> Value:
        if isinstance(option, FilePath):
            return option
        if isinstance(option, Opaque) and isinstance(option.default, Str | FilePath):
            return replace(_single(of(option.default), span), pending=option.pending)
        if isinstance(option, Str):
            return _of_text(option, span)
        return FilePath("*", span, getattr(option, "pending", ()), _new_name(option))

    return each_option(value, of)


def _of_text(text: Str, span: Span) -> Value:
    for index, part in enumerate(text.parts):
        if isinstance(part, Choice):
            before, after = text.parts[:index], text.parts[index + 1 :]
            options = [_of_text(Str((*before, *inner.parts, *after)), span) for inner in strings.nested(part)[:4]]
            return choose(options, part.key) if text.weight < 50 else options[0]

    def spelled(part: object) -> str:
        if isinstance(part, Slot) and isinstance(part.value.default, FilePath):
            return part.value.default.pattern
        return part.text if isinstance(part, Text) else "*"

    pattern = "".join(map(spelled, text.parts)).replace("\\", "/")
    return FilePath(pattern, span, holes.summary(text, "", span).pending, _new_name(text))


def _new_name(value: Value) -> Opaque | None:
    return next((hole for hole in holes.inside(value) if hole.kind in _NEW_NAMES and not hole.by_name), None)


def _single(value: Value, span: Span) -> FilePath:
    return value if isinstance(value, FilePath) else FilePath("*", span)


def joined(pieces: Sequence[Value], span: Span, separator: str = "/") -> Value:
    def append(head: Value, tail: Value) -> Value:
        first, second = _single(head, span), _single(tail, span)
        if separator and second.pattern.startswith(ROOT):
            return second
        pattern = f"{first.pattern}{separator}{second.pattern}"
        return FilePath(pattern, span, first.pending + second.pending, first.changing or second.changing)

    result = as_path(pieces[0], span) if pieces else FilePath(".", span)
    for piece in pieces[1:]:
        tails = as_path(piece, span)
        result = each_option(result, lambda head: each_option(tails, partial(append, head)))  # noqa: B023
    return result


def extended(left: Value, right: Value, span: Span) -> Value:
    """`path + ".txt"`; or text that merely mentions a path."""
    if len(strings.known_text(left) or "") + len(strings.known_text(right) or "") > 80 or isinstance(left, Str):
        return strings.concat([strings.to_text(left, span), strings.to_text(right, span)])
    return joined([left, right], span, separator="")


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, name, span = qualified.partition(".")[0], qualified.rpartition(".")[2], arguments.span
    if package not in (
        "pathlib",
        "os",
        "posixpath",
        "importlib",
        "importlib_resources",
        "pkgutil",
        "pkg_resources",
        "aiofiles",
        "codecs",
        "io",
        "anyio",
    ):
        return None
    given = [arguments.get(index) or NONE for index in range(len(arguments.positional))]
    if name in _PATHS or name == "join":
        return joined(given, span)
    if name in ("cwd", "getcwd"):
        return FilePath("*", span)
    if not given:
        return None
    if name in _SAME_PATH or name in _OPENED:
        return as_path(given[0], span)
    if name == "dirname":
        return each_option(as_path(given[0], span), lambda path: _parent(_single(path, span)))
    if name == "import_module" and (dotted := strings.known_text(given[0])):
        found = imports.find(dotted, span.path, session)
        return Namespace(found) if found is not None else None
    if package in ("importlib", "importlib_resources", "pkgutil", "pkg_resources"):
        path = joined([package_folder(given[0], span, session), *given[1:2]], span)
        return (
            contents(path, span, session)
            if name in ("read_text", "read_binary", "get_data", "resource_string")
            else path
        )
    return None


def package_folder(anchor: Value, span: Span, session: Session) -> Value:
    dotted = strings.known_text(anchor.default if isinstance(anchor, Opaque) else anchor)
    stem = anchor.path if isinstance(anchor, Namespace) else dotted and imports.find(dotted, span.path, session)
    if stem is None or dotted == "":
        return FilePath(f"*/{dotted.replace('.', '/')}" if dotted else "*", span)
    return FilePath(f"{ROOT}/{posixpath.dirname(stem) if session.project.exists(f'{stem}.py') else stem}", span)


def _parent(path: FilePath, levels: int = 1) -> FilePath:
    if path.pattern.endswith("*") or levels > MAX_OPTIONS:
        return replace(path, pattern="*", changing=None)
    return replace(path, pattern=posixpath.normpath(path.pattern + "/.." * levels), changing=None)


def path_attribute(path: FilePath, name: str) -> Value | None:
    if name == "parent":
        return _parent(path)
    if name == "parents":
        return Seq([_parent(path, levels) for levels in range(1, 9)], is_tuple=True)
    last = posixpath.basename(path.pattern)
    text = {"name": last, "stem": posixpath.splitext(last)[0], "suffix": posixpath.splitext(last)[1]}.get(name)
    if text is not None and "*" not in text:
        return strings.literal(text, path.span)
    return None if text is None else holes.unknown(name, path.span, "it is the name of a file that is not known")


def path_method(path: FilePath, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in _SAME_PATH or name in _OPENED:
        return path
    match name:
        case "read" | "read_text" | "read_bytes":
            return contents(path, span, session)
        case "readlines":
            return Seq([contents(path, span, session)])
        case "joinpath":
            return joined([path, *(arguments.get(index) or NONE for index in range(len(arguments.positional)))], span)
        case "with_name":
            return joined([_parent(path), arguments.get(0) or NONE], span)
        case "with_suffix":
            return joined(
                [replace(path, pattern=posixpath.splitext(path.pattern)[0]), arguments.get(0) or NONE], span, ""
            )
        case "exists" | "is_file" if path.pattern.startswith(ROOT) and "*" not in path.pattern:
            return TRUE if matching(path.pattern, span, session) else None
        case "glob" | "rglob" | "iterdir":
            return _listed(joined([path, arguments.get(0) or FilePath("*", span)], span), arguments, session)
    return None


def listing(qualified: str, arguments: Arguments, session: Session) -> Value:
    """A call that gives its items in no fixed order."""
    first, span = arguments.get(0) or NONE, arguments.span
    if not qualified.startswith(("os.", "glob.")):
        return externals.completions(first, arguments)
    if qualified.startswith("glob."):
        return _listed(as_path(first, span), arguments, session)
    name = Opaque("a file name", span, Kind.CONFIG, Volatility.STABLE)
    return _shuffled(Seq([Repeat(Seq([name]))]), arguments)


def _listed(pattern: Value, arguments: Arguments, session: Session) -> Seq:
    path = _single(pattern, arguments.span)
    found = matching(path.pattern, path.span, session) if path.pattern.startswith(ROOT) else []
    if 1 < len(found) <= MAX_OPTIONS:
        return _shuffled(Seq([FilePath(f"{ROOT}/{one}", path.span) for one in found]), arguments)
    return _shuffled(Seq([Repeat(Seq([FilePath("*", path.span)]))]), arguments)


def _shuffled(items: Seq, arguments: Arguments) -> Seq:
    why = f"`{arguments.label}` lists files in the order that the file system keeps them"
    order = replace(
        holes.source(Kind.ORDER, arguments.label, arguments.span, why), sortable="scandir" not in arguments.label
    )
    return Seq(items.parts, order)


def matching(pattern: str, span: Span, session: Session, folder: str | None = None) -> list[str]:
    """The project's files that a path may name."""
    project = session.project
    pattern = posixpath.normpath(re.sub(r"\*+", "*", pattern))
    if pattern.startswith("/") and not pattern.startswith(f"{ROOT}/"):
        return []
    if pattern.startswith(ROOT):
        starts, pattern = [""], pattern.removeprefix(f"{ROOT}/")
    else:
        starts = (
            [] if pattern.startswith("*") else [folder] if folder is not None else ["", posixpath.dirname(span.path)]
        )
        starts.append("*")
    name = posixpath.basename(pattern)
    if name in _ANY_USERS_FILES and pattern.lstrip("*/") == name != pattern:
        return []
    # With no more than a suffix to go by, any file of the user's could be meant.
    if "*" in name and not re.search(r"\w", re.sub(r"\.\w+$", "", pattern)):
        return []
    paths = [path for path in project.listing() if not path.endswith(".py")] if "*" in name else project.named(name)
    for start in starts:
        wanted = pattern if pattern.startswith("*/") else posixpath.normpath(posixpath.join(start, pattern))
        is_anywhere = wanted.startswith("*/")
        shape = re.compile(fnmatch.translate(wanted.replace("[", "[[]").replace("?", "[?]")))
        found = [path for path in paths if shape.match(f"/{path}" if is_anywhere else path)]
        if not is_anywhere:
            found = [path for path in found if path.count("/") == wanted.count("/")]
        if len(found) > 1 and is_anywhere:
            found = _nearest(found, span.path)
        if found or (not start and "*" not in wanted and (found := [wanted] * project.is_unlisted_file(wanted))):
            return found
    return []


def _nearest(paths: list[str], origin: str) -> list[str]:
    def shared(path: str) -> int:
        return len(posixpath.commonpath([path, origin]))

    best = max(map(shared, paths))
    return [path for path in paths if shared(path) == best]


def contents(path: Value, span: Span, session: Session) -> Value:
    def of(option: Value) -> Value:
        file = _single(option, span)
        # With callers to ask, it is better to wait than to try every file.
        if file.pending and "*" in posixpath.basename(file.pattern) and not session.is_last_resort:
            session.waits_for_file = True
            return Opaque("a file", span, reason="its name is not known", pending=file.pending)
        if posixpath.basename(file.pattern).strip("*") == "" and not session.is_last_resort:
            return holes.unknown("a file", span, "its name is not known")
        text = read(file.pattern, span, session)
        return replace(text, pending=file.pending) if isinstance(text, Opaque) else text

    return each_option(path, of)


def read(pattern: str, span: Span, session: Session, folder: str | None = None) -> Value:
    found = matching(pattern, span, session, folder)
    if len(found) > 1 and not re.search(r"\w", posixpath.splitext(posixpath.basename(pattern))[0]):
        found = [path for path in found if not _NOT_A_WHOLE_PROMPT.search(posixpath.basename(path))]
    names = _differences(found)
    locales = mappings.locales(names, span)
    if not found or (len(found) > _MAX_MATCHES and not locales):
        label = posixpath.basename(pattern) if "*" not in posixpath.basename(pattern) else "a file"
        is_text = "*" not in posixpath.basename(pattern) and pattern.endswith((".md", ".txt"))
        if is_text or (pattern.startswith(ROOT) and "*" in pattern):
            return holes.source(Kind.DOCUMENT, label, span)
        return holes.unknown(label, span, "the file was not found in the project")
    return choose([_text_of(path, span, session) for path in found], ("file", tuple(names)), locales)


def _differences(paths: list[str]) -> list[str]:
    """The part of each path that tells it from the others: `en` in `prompts/en/system.md`."""
    words = [re.split(r"[/.]|_(?![A-Z]{2}\b)", path) for path in paths]
    shared = set.intersection(*map(set, words)) if words else set()
    return ["_".join(word for word in row if word not in shared) for row in words]


def _text_of(path: str, span: Span, session: Session) -> Value:
    try:
        source = session.project.source(path)
    except SourceError as error:
        if session.project.exists(path):
            session.limits.append(Problem(error.path, error.line, error.message))
        else:  # such as a pipe: the walk passed it over, so it is named where it is read
            session.limits.append(Problem(span.path, span.line, f"{path}: {error.message}", fatal=False))
        return holes.unknown(posixpath.basename(path), span, error.message)
    return Str([Text(source.text, Verbatim(source))] if source.text else [])


def parsed(value: Value, notation: Literal["yaml", "toml", "json"], span: Span, session: Session) -> Value:
    """The data in a file, or in text."""
    from promptlint.formats.data import parse_data

    def of(option: Value) -> Value:
        if isinstance(option, FilePath):
            return each_option(contents(option, span, session), of)
        if not isinstance(option, Str) or len(option.parts) != 1 or not isinstance(text := option.parts[0], Text):
            return holes.summary(option, "parsed data", span)
        try:
            data = session.project.memo(
                ("data", notation, text.span, len(text.text)), lambda: parse_data(text, notation)
            )
        except SourceError as error:
            session.limits.append(Problem(error.path, error.line, error.message, fatal=False))
            return holes.unknown("parsed data", span, error.message)
        return from_data(data, text.span)

    return each_option(value, of)


def from_data(data: Any, span: Span) -> Value:
    match data:
        case Text():
            return Str([data] if data.text else [])
        case dict():
            spans = {key: partial(getattr, item, "span") for key, item in data.items() if isinstance(item, Text)}
            entries = {key: Lazy(partial(from_data, item, span)) for key, item in data.items()}
            return Map(entries, span._replace(end_line=span.line, end_column=span.column), spans=spans)
        case list():
            return Seq([from_data(item, span) for item in data])
        case bool() | int() | float() | None:
            return Const(data)
    return Opaque("a value", span, Kind.CONFIG, Volatility.STABLE)
