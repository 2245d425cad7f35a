"""Paths, and the project's files that they lead to. Nothing outside the project root is ever read."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, Literal

from promptlint.analysis.limits import MANY_PARTS, MAX_OPTIONS
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import as_many_as_followed, choose, each_option
from promptlint.analysis.values.types import (
    ROOT,
    Choice,
    Const,
    FilePath,
    Key,
    Lazy,
    Map,
    Opaque,
    Seq,
    Slot,
    Str,
    Value,
)
from promptlint.analysis.wording import wording
from promptlint.formats.data import parse_data
from promptlint.ir.index import CUT
from promptlint.model.errors import SourceError
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Problem, Span
from promptlint.model.text import Text, Verbatim
from promptlint.workspace.cache import data_keys, reads
from promptlint.workspace.cache.data_keys import DataText

_NEW_NAMES = (Kind.CLOCK, Kind.DATE, Kind.RANDOM)
_MAX_MATCHES = 12


def as_path(value: Value, span: Span) -> Value:
    def of(option: Value) -> Value:
        if isinstance(option, FilePath):
            return option
        if isinstance(option, Opaque) and isinstance(option.default, Str | FilePath):
            return replace(single(of(option.default), span), pending=option.pending)
        if isinstance(option, Str):
            return _of_text(option, span)
        return FilePath("*", span, getattr(option, "pending", ()), _new_name(option))

    return each_option(value, of)


def _of_text(text: Str, span: Span, room: int = _MAX_MATCHES) -> Value:
    """One path for each way through its branches, as far as there is `room` for paths."""
    for index, part in enumerate(text.parts):
        if isinstance(part, Choice):
            before, after = text.parts[:index], text.parts[index + 1 :]
            ways = as_many_as_followed(strings.nested(part), room)
            options = [_of_text(Str((*before, *one.parts, *after)), span, room // len(ways)) for one in ways]
            return choose(options, part.key)

    def spelled(part: object) -> str:
        if isinstance(part, Slot) and isinstance(part.value.default, FilePath):
            return part.value.default.pattern
        return part.text if isinstance(part, Text) else "*"

    pattern = "".join(map(spelled, text.parts)).replace("\\", "/")
    return FilePath(pattern, span, holes.summary(text, "", span).pending, _new_name(text))


def _new_name(value: Value) -> Opaque | None:
    return next((hole for hole in holes.inside(value) if hole.kind in _NEW_NAMES and not hole.by_name), None)


def single(value: Value, span: Span) -> FilePath:
    return value if isinstance(value, FilePath) else FilePath("*", span)


def joined(pieces: Sequence[Value], span: Span, separator: str = "/") -> Value:
    def append(head: Value, tail: Value) -> Value:
        first, second = single(head, span), single(tail, span)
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


def parent(path: FilePath, levels: int = 1) -> FilePath:
    if path.pattern.endswith("*") or levels > MAX_OPTIONS:
        return replace(path, pattern="*", changing=None)
    return replace(path, pattern=posixpath.normpath(path.pattern + "/.." * levels), changing=None)


def matching(pattern: str, span: Span, session: Session, folder: str | None = None) -> list[str]:
    """The project's files that a path may name."""
    project = session.project
    pattern = posixpath.normpath(re.sub(r"\*+", "*", pattern))
    if pattern.startswith("/") and not pattern.startswith(f"{ROOT}/"):
        return []
    if pattern.startswith(ROOT):
        starts, pattern = [""], pattern.removeprefix(f"{ROOT}/")
    else:
        starts = [] if pattern.startswith("*") else [folder] if folder is not None else _above(span.path)
        starts.append("*")
    name = posixpath.basename(pattern)
    if session.knowledge.matches("users-files", name) and pattern.lstrip("*/") == name != pattern:
        return []
    # With no more than a suffix to go by, any file of the user's could be meant.
    if "*" in name and not re.search(r"\w", re.sub(r"\.\w+$", "", pattern)):
        return []
    paths = (
        [path for path in project.listing() if not session.names.index.syntax_of(path)]
        if "*" in name
        else project.named(name)
    )
    for start in starts:
        wanted = pattern if pattern.startswith("*/") else posixpath.normpath(posixpath.join(start, pattern))
        is_anywhere = wanted.startswith("*/")
        shape = re.compile(fnmatch.translate(wanted.replace("[", "[[]").replace("?", "[?]")))
        found = [path for path in paths if shape.match(f"/{path}" if is_anywhere else path)]
        if not is_anywhere:
            found = [path for path in found if path.count("/") == wanted.count("/")]
        if len(found) > 1 and is_anywhere:
            found = _nearest(found, span.path)
        if found or ("*" not in wanted and (found := [wanted] * project.is_unlisted_file(wanted))):
            return found
    return []


def _above(path: str) -> list[str]:
    """The folders from which a program may be run, the nearest first."""
    return [str(folder) if folder.name else "" for folder in PurePosixPath(path).parents]


def _nearest(paths: list[str], origin: str) -> list[str]:
    def shared(path: str) -> int:
        return len(posixpath.commonpath([path, origin]))

    best = max(map(shared, paths))
    return [path for path in paths if shared(path) == best]


def contents(path: Value, span: Span, session: Session) -> Value:
    def of(option: Value) -> Value:
        file = single(option, span)
        name = posixpath.basename(file.pattern)
        # With callers to ask, it is better to wait than to try every file.
        if (file.pending and "*" in name) or (name.strip("*") == "" and not file.pattern.startswith(ROOT)):
            return Opaque("a file", span, reason="its name is not known", pending=file.pending)
        text = read(file.pattern, span, session)
        return replace(text, pending=file.pending) if isinstance(text, Opaque) else text

    return each_option(path, of)


def read(pattern: str, span: Span, session: Session, folder: str | None = None) -> Value:
    found = matching(pattern, span, session, folder)
    if len(found) > 1 and not re.search(r"\w", posixpath.splitext(posixpath.basename(pattern))[0]):
        found = [path for path in found if not wording("not-a-whole-prompt").search(posixpath.basename(path))]
    names = _differences(found)
    locales = mappings.locales(names, span)
    if not found or (len(found) > _MAX_MATCHES and not locales):
        if found:
            reads.meet(CUT)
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
        source = session.project.outlined(path) if data_keys.format_of(path) else session.project.source(path)
    except SourceError as error:
        reads.note(("file", path))
        if session.project.exists(path):
            session.report(Problem(error.path, error.line, error.message))
        else:  # such as a pipe: the walk passed it over, so it is named where it is read
            session.report(Problem(span.path, span.line, f"{path}: {error.message}", fatal=False))
        return holes.unknown(posixpath.basename(path), span, error.message)
    if source.text and data_keys.format_of(path):
        with reads.apart(is_passed_on=False):
            return Str([DataText(source)])
    reads.note(("file", path))
    return Str([Text(source.text, Verbatim(source))] if source.text else [])


def parsed(value: Value, notation: Literal["yaml", "toml", "json"], span: Span, session: Session) -> Value:
    """The data in a file, or in text."""

    def of(option: Value) -> Value:
        if isinstance(option, FilePath):
            return each_option(contents(option, span, session), of)
        if not isinstance(option, Str) or len(option.parts) != 1 or not isinstance(text := option.parts[0], Text):
            return holes.summary(option, "parsed data", span)
        part, read_as = None, notation
        if isinstance(text, DataText) and (own := data_keys.format_of(text.path)):
            # A loader picks its parser by the extension, unless it is YAML's, which reads JSON too.
            if (notation, own) != ("yaml", "json"):
                part, text, read_as = text.path, text.plain, own
        key = read_as, text.span, len(text.text)
        try:
            data = session.project.memo(("data", *key), lambda: parse_data(text, read_as))
        except SourceError as error:
            reads.note(("file", error.path))
            session.report(Problem(error.path, error.line, error.message, fatal=False))
            return holes.unknown("parsed data", span, error.message)
        if isinstance(data, dict | list) and len(data) > MANY_PARTS:  # a catalogue: all results share its value
            reads.note(("file", text.span.path))
            return session.project.memo(("catalogue", *key), lambda: from_data(data, text.span))
        return from_data(data, text.span, part)

    return each_option(value, of)


def from_data(data: Any, span: Span, part: str | None = None) -> Value:
    """`part` names it to the cache, if only the outline of its file has been recorded."""
    match data:
        case Text():
            if part:
                reads.note(("part", part))
            return Str([data] if data.text else [])
        case dict():
            spans = {key: item for key, item in data.items() if isinstance(item, Text)}
            start = span._replace(end_line=span.line, end_column=span.column)
            return Map(_Entries(data, span, part), start, spans=spans)
        case list():
            return Seq([_below(data, at, span, part) for at in range(len(data))])
        case bool() | int() | float() | None:
            return Const(data)
    return Opaque("a value", span, Kind.CONFIG, Volatility.STABLE)


def _below(data: Any, key: object, span: Span, part: str | None) -> Value:
    return from_data(data[key], span, part and data_keys.below(part, key))


class _Entries(Mapping[Key, Lazy]):
    """Of a record in a file. A catalogue has many thousands, and few are ever looked into."""

    __slots__ = ("_data", "_made", "_part", "_span")

    def __init__(self, data: dict[Key, Any], span: Span, part: str | None) -> None:
        self._data = data
        self._span = span
        self._part = part
        self._made: dict[Key, Lazy] = {}

    def __getitem__(self, key: Key) -> Lazy:
        if key not in self._made and key in self._data:
            self._made[key] = Lazy(partial(_below, self._data, key, self._span, self._part))
        return self._made[key]

    def __contains__(self, key: object) -> bool:
        return key in self._data

    def __iter__(self) -> Iterator[Key]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)
