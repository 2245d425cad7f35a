"""The settings of Spring, Quarkus and Micronaut: `application.yml` and `application.properties`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Arguments, Const, Map, Opaque, Str, TextPart, Value, changed, force
from promptlint.languages.jvm import literals
from promptlint.languages.jvm.library import resources
from promptlint.languages.jvm.packages import shared_depth
from promptlint.model.errors import SourceError
from promptlint.model.layout import Kind
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Text, Verbatim

_FILE = re.compile(r"(?:^|/)(?:application|bootstrap)(?P<profile>-[\w-]+)?\.(?:ya?ml|properties)$")
_PLACEHOLDER = re.compile(r"\$\{(?P<key>[\w.\[\]-]+)(?::(?P<default>(?:[^{}]|\{[^{}]*\})*))?\}")
_PROPERTY = re.compile(r"^[ \t]*(?P<key>[^\s#!=:][^\s=:]*)[ \t]*[=:][ \t]*(?P<value>(?:\\\n|.)*)", re.M)
_CONTINUED = re.compile(r"\\\n[ \t]*")
_NEXT_DOCUMENT = re.compile(r"(?<=\S)\s*\n---")
_MOST_HOPS = 4  # of one setting that names another


def injected(arguments: Arguments, session: Session) -> Value:
    """The value of `@Value`, given its text and what the field holds without it."""
    text, otherwise, span = arguments.get(0), arguments.get(1), arguments.span
    assert isinstance(text, Str)
    whole = _PLACEHOLDER.fullmatch(strings.known_text(text) or "")
    if whole and otherwise and lookup(whole["key"], span, session) is None:
        return otherwise if _is_a_prompt(otherwise) else _unset(whole["key"], otherwise, span)
    value = _resolved(text, span, session, _MOST_HOPS)
    written = strings.known_text(value.default if isinstance(value, Opaque) else value) or ""
    return resources.on_classpath(value, span) if written.startswith(("classpath", "file:")) else value


def lookup(key: str, span: Span, session: Session, hops: int = _MOST_HOPS) -> Value | None:
    """From the files nearest the code. A profile's file counts where the plain one is silent."""
    for path in _files_for(span.path, session):
        found = _read(path, session).get(_relaxed(key))
        if found is not None:
            return _resolved(found, span, session, hops - 1) if isinstance(found, Str) and hops else found
    return None


def are_in(depth: int, code: str, session: Session) -> bool:
    """Whether a file of settings lies in the folder that holds the code at this depth."""
    return any(shared_depth(path, code) >= depth for path in _files_for(code, session))


def place_of(value: Value, fallback: Span) -> Span:
    return next((text.span for text in strings.texts_in(value)), fallback) if isinstance(value, Str) else fallback


def _resolved(text: Str, span: Span, session: Session, hops: int) -> Value:
    def value_of(match: re.Match[str], pieces: list[Text]) -> Value:
        found = lookup(match["key"], span, session, hops)
        if found is not None:
            return found
        start, end = (at - match.start() for at in match.span("default"))
        default = Str(strings.cut(pieces, start, end)) if match["default"] else None
        return default if default and _is_a_prompt(default) else _unset(match["key"], default, strings.span_of(pieces))

    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart]:
        return strings.to_text(value_of(match, pieces), strings.span_of(pieces)).parts

    written = strings.known_text(text) or ""
    if whole := _PLACEHOLDER.fullmatch(written):
        return value_of(whole, list(strings.texts_in(text)))
    if written in ("true", "false"):
        return Const(written == "true")
    return strings.substitute(text, _PLACEHOLDER, field)


def _is_a_prompt(default: Value) -> bool:
    return " " in (strings.known_text(default) or "")


def _unset(key: str, default: Value | None, span: Span) -> Value:
    written = strings.known_text(default)
    default = Const(written == "true") if written in ("true", "false") else default
    return changed(holes.source(Kind.CONFIG, key, span), default=default)


def _relaxed(key: str) -> str:
    """`model-id`, `model_id` and `modelId` are one key."""
    return re.sub(r"[-_]", "", key).lower()


def _files_for(code: str, session: Session) -> list[str]:
    project = session.project
    found = project.memo("jvm settings", lambda: [path for path in project.listing() if _FILE.search(path)])
    shared = {path: shared_depth(path, code) for path in found}
    # A module with settings of its own does not read its siblings'.
    nearest = [path for path in found if shared[path] == max(shared.values())]
    return sorted(nearest, key=lambda path: ("-" in posixpath.basename(path), path))


def _read(path: str, session: Session) -> dict[str, Value]:
    def work() -> dict[str, Value]:
        with suppress(SourceError):
            source = session.project.source(path)
            if path.endswith(".properties"):
                return dict(_properties(source))
            first = Str([Text(_NEXT_DOCUMENT.split(source.text, 1)[0], Verbatim(source))])
            return dict(_flattened(files.parsed(first, "yaml", source.span(0, 0), session), ""))
        return {}

    return session.project.memo(("jvm settings", path), work)


def _flattened(value: Value, key: str) -> Iterator[tuple[str, Value]]:
    yield _relaxed(key), value
    if isinstance(value, Map):
        for name, entry in value.entries.items():
            yield from _flattened(force(entry), f"{key}.{name}" if key else str(name))


def _properties(source: SourceFile) -> Iterator[tuple[str, Value]]:
    for found in _PROPERTY.finditer(source.text):
        start, end = found.span("value")
        edges = [start, *(at for gap in _CONTINUED.finditer(source.text, start, end) for at in gap.span()), end]
        text = literals.decoded(source, list(zip(edges[::2], edges[1::2], strict=True)))
        yield _relaxed(found["key"]), Str([text] if text.text else [])
