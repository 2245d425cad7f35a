"""Files, classpath resources and JSON. A stream or a reader is the path that it was opened at."""

import re

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    FilePath,
    Instance,
    Map,
    Opaque,
    Repeat,
    Seq,
    Serialised,
    Str,
    Value,
    changed,
    force,
)
from promptlint.languages.jvm.words import words
from promptlint.model.spans import Span

_SCHEME = re.compile(r"^(?:classpath\*?:|file:)?/*")
_DEEPEST_DATA = 8


def on_classpath(name: Value, span: Span) -> Value:
    """Any folder may be a root of the classpath. Of several such files, the one nearest the code is read."""

    def of(path: Value) -> Value:
        file = files.single(path, span)
        return FilePath(f"*/{_SCHEME.sub('', file.pattern)}", span, file.pending)

    return each_option(files.as_path(name, span), of)


def call(name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in words("path-makers") and arguments.positional:
        return files.joined(arguments.values, span)
    if name in words("resource-makers") and (first := arguments.get(0)):
        return on_classpath(first, span)
    if name in words("resource-readers") and (first := arguments.get(0)):
        return files.contents(on_classpath(first, span), span, session)
    if name in words("text-readers") and (first := arguments.get(0)):
        return each_option(
            first, lambda one: one if isinstance(one, Str) and name == "String" else text_of(one, span, session)
        )
    if name in ("Files.readAllLines", "Files.lines") and (first := arguments.get(0)):
        return Seq([files.contents(files.as_path(first, span), span, session)])
    return of_library(name.rpartition(".")[2], arguments, session)


def text_of(value: Value, span: Span, session: Session) -> Value:
    """Where a library takes a text or a resource."""
    return each_option(value, lambda one: files.contents(one, span, session) if isinstance(one, FilePath) else one)


def of_library(name: str, arguments: Arguments, session: Session) -> Value | None:
    """Methods that mean the same whatever they are called on: a class, a class loader, a JSON mapper."""
    span = arguments.span
    if name in ("createObjectNode", "createArrayNode"):
        return Map({}, span) if name == "createObjectNode" else Seq()
    if not arguments.positional:
        return None
    if name in ("getResource", "getResourceAsStream"):
        return on_classpath(arguments.get(0) or NONE, span)
    if name in ("load", "loadAs") and isinstance(file := arguments.get(0), FilePath) and file.pattern.endswith("ml"):
        return files.parsed(file, "yaml", span, session)
    if name in words("json-writers"):
        return as_json(
            arguments.get(len(arguments.positional) - 1 if name == "encodeToString" else 0) or NONE, span, session
        )
    if name in words("json-readers") and isinstance(first := text_of(arguments.get(0) or NONE, span, session), Str):
        if isinstance(first, Serialised):
            return first.data
        is_json = (strings.known_text(first) or "").lstrip().startswith(("{", "["))
        return files.parsed(first, "json", span, session) if is_json else None
    return None


def of_path(path: FilePath, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in words("reading-methods"):
        return files.contents(path, span, session)
    if name in ("lines", "readLines"):
        return Seq([files.contents(path, span, session)])
    if name == "resolve" and (more := arguments.get(0)):
        return files.joined([path, more], span)
    if name in ("listFiles", "list"):
        return session.call_outside("java.nio.file.Files.list", arguments)
    return path if name in words("same-path-methods") else None


def as_json(value: Value, span: Span, session: Session) -> Value:
    if isinstance(value, Opaque):
        return holes.derive(value)
    order: Opaque | None = None

    def as_data(part: Value, depth: int) -> Value:
        nonlocal order
        if isinstance(part, Instance) and depth < _DEEPEST_DATA:
            part = (
                session.fields_of(part, span)
                if part.arguments
                else holes.summary(part.typed or NONE, part.scope.name, span)
            )
        if isinstance(part, Map) and depth < _DEEPEST_DATA:
            order = order or part.order
            return changed(part, entries={key: as_data(force(entry), depth + 1) for key, entry in part.entries.items()})
        if isinstance(part, Seq) and part.items and depth < _DEEPEST_DATA:
            return part.with_parts([as_data(item, depth + 1) for item in part.items])
        return part

    text = strings.serialise(as_data(value, 0), span)
    return Serialised(Str([Repeat(text, order)]) if order else text, value)
