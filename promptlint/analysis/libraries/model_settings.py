"""The models that a project's settings name by default: in command-line options, example files and configuration."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from promptlint.analysis.knowledge.knowledge import snake_case
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Opaque, Str
from promptlint.formats.data import FORMATS, parse_data
from promptlint.formats.scalars import Data
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File
from promptlint.model.errors import SourceError
from promptlint.model.spans import Span
from promptlint.model.text import Text, Verbatim
from promptlint.providers.lookup import resolve

_VARIABLE = re.compile(r"""^[# \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]+)""", re.MULTILINE)


class Setting(NamedTuple):
    name: str
    model: Str
    path: str


def is_name(text: Str) -> bool:
    """An error message or a label is no model."""
    return len((strings.known_text(text) or "").split()) == 1


def named(value: Opaque, vendor: str, session: Session) -> Str | None:
    """The default of the setting that a value was read from."""
    name = _plain(value.setting or value.label.rpartition(".")[2])
    if not session.knowledge.matches("model-settings", name):
        return None
    found = _served(vendor, [*_settings(value.span.path, session), *_defined(value, session)], session)
    # A settings class may put a prefix on its variables.
    found = [one for one in found if one.name == name] or [one for one in found if one.name.endswith(f"_{name}")]
    return _agreed(_nearest(found, value.span.path), session)


def of_project(place: Span, vendor: str, session: Session) -> Str | None:
    """For a model that was not followed: the first in the settings, or else in the file, if all are one vendor's."""
    found = _served(vendor, _settings(place.path, session), session)
    if not found:
        listed = session.project.memo(("listed models", place.path), lambda: _listed(place.path, session))
        found = _served(vendor, listed, session)
    return _agreed(_nearest(found, place.path), session)


def _listed(path: str, session: Session) -> list[Setting]:
    """The models that a file lists or stores, as opposed to those that it only compares with."""
    file, found = session.names.index.file(path), list[nodes.Literal]()
    for node in (*file.sentences, *(one for _, words in file.words.items() for one in words)) if file else ():
        holder = node.parent.parent if isinstance(node.parent, nodes.List) else node.parent
        if isinstance(node, nodes.Literal) and isinstance(holder, nodes.Assign | nodes.Parameter):
            found += [node] * (session.knowledge.matches("models", node.text.text))
    models = (Str([node.text]) for node in sorted(found, key=lambda node: node.span))
    return [Setting("model", model, path) for model in models if _is_chat("model", model, session)]


def _defined(value: Opaque, session: Session) -> list[Setting]:
    """The constants and the entries of records, in any code, that are named just as a setting is."""
    name, syntax, found = value.setting, session.names.index.syntax_of(value.span.path), list[Setting]()
    for file in session.names.index.files_with(f"+{name}", f":{name}") if "_" in name else ():
        stores = [one.value for one in file.scope.bindings.get(name, ()) if isinstance(one, nodes.Assign)]
        entries = [shapes.entries_of(one).get(name) for one in file.keys.get(name, ()) if isinstance(one, nodes.Record)]
        models = (_default(node, session) for node in (*stores, *entries) if node and file.syntax is syntax)
        found += [Setting(_plain(name), one, file.path) for one in models if one and _is_chat(name, one, session)]
    return found


def _default(node: nodes.Expression, session: Session) -> Str | None:
    value = next(options_of(session.on(()).evaluate(node)))
    return text if isinstance(text := getattr(value, "default", value), Str) else None


def _served(vendor: str, found: list[Setting], session: Session) -> list[Setting]:
    knowledge = session.knowledge
    return [one for one in found if vendor not in knowledge.words or knowledge.matches(vendor, _text(one))]


def _agreed(found: list[Setting], session: Session) -> Str | None:
    def maker(setting: Setting) -> str:
        lists = (name for name in session.knowledge.words["vendors"] if session.knowledge.matches(name, _text(setting)))
        return next(lists, _text(setting))

    if len(set(map(maker, found))) != 1:
        return None
    # Where there is a choice, a guess must not be a model that caches nothing, and so silences every finding.
    return max(found, key=lambda one: resolve(strings.known_text(one.model)).floor_known).model


def _text(setting: Setting) -> str:
    return re.split(r"[/:](?=[a-z])", strings.known_text(setting.model) or "")[-1]


def _nearest(found: list[Setting], path: str) -> list[Setting]:
    """In a repository of several programs, each has settings of its own."""

    def shared(setting: Setting) -> int:
        return len(posixpath.commonpath([setting.path, path]))

    best = max(map(shared, found), default=0)
    return [one for one in found if shared(one) == best]


def _plain(name: str) -> str:
    return snake_case(name.replace("-", "_"))


def _settings(user: str, session: Session) -> list[Setting]:
    index, knowledge = session.names.index, session.knowledge

    def work() -> list[Setting]:
        files = [path for path in session.project.listing() if knowledge.matches("settings-files", f"/{path.lower()}")]
        options = (path for word in knowledge.words["option-calls"] for path in index.paths_with(f".{word}"))
        found: list[Setting] = []
        for path in sorted({*files, *options}, key=lambda path: (path.count("/"), path)):
            with suppress(SourceError):  # nothing says that the program reads it
                if not (syntax := index.syntax_of(path)):
                    pairs = _in_text(path, session)
                elif syntax is index.syntax_of(user) and (file := index.file(path)):
                    pairs = _in_code(file, path in files, session)
                else:
                    continue
                found += [Setting(_plain(name), model, path) for name, model in pairs if _is_chat(name, model, session)]
        return found

    return session.project.memo(("model settings", getattr(index.syntax_of(user), "name", "")), work)


def _is_model_setting(name: str, session: Session) -> bool:
    return session.knowledge.matches("model-settings", _plain(name))


def _is_chat(name: str, model: Str, session: Session) -> bool:
    text, matches = strings.known_text(model) or "", session.knowledge.matches
    is_versioned = any(map(str.isdigit, text)) or matches("models", text)
    is_other = matches("other-models", _plain(name)) or matches("other-models", text.lower())
    return _is_model_setting(name, session) and is_name(model) and is_versioned and not is_other


def _in_text(path: str, session: Session) -> Iterator[tuple[str, Str]]:
    source = session.project.source(path)
    text = Text(source.text, Verbatim(source))
    if notation := next((FORMATS[f".{word}"] for word in path.split(".")[1:] if f".{word}" in FORMATS), None):
        yield from _in_data(parse_data(text, notation), "") if re.search("(?i)model|llm", text.text) else ()
    else:
        yield from ((found[1], Str([text.slice(*found.span(2))])) for found in _VARIABLE.finditer(text.text))


def _in_data(data: Data, above: str) -> Iterator[tuple[str, Str]]:
    """A list of models is a catalogue, and no choice."""
    for key, value in data.items() if isinstance(data, dict) else ():
        name = f"{above}_{key}" if above else str(key)
        yield from [(name, Str([value]))] if isinstance(value, Text) else _in_data(value, name)


def _in_code(file: File, holds_settings: bool, session: Session) -> Iterator[tuple[str, Str]]:
    written = [*_options(file, session), *(_defaults(file) if holds_settings else ())]
    for name, node in sorted(written, key=lambda pair: pair[1].span):
        if _is_model_setting(name, session) and (model := _default(node, session)):
            yield name, model


def _options(file: File, session: Session) -> Iterator[tuple[str, nodes.Expression]]:
    """`add_argument("--model", default=...)` and the like."""
    for call in file.keys.get("default", ()):
        if isinstance(call, nodes.Call) and shapes.last_name(call) in session.knowledge.words["option-calls"]:
            entries = shapes.entries_of(call)
            names = [text for one in (*call.positional, entries.get("dest")) if (text := shapes.text_of(one))]
            if names and "default" in entries:
                yield next((one for one in names if one[0] != "-"), max(names, key=len)), entries["default"]


def _defaults(file: File) -> Iterator[tuple[str, nodes.Expression]]:
    """The constants, fields and entries of records that are set at import."""
    for scope in (file.scope, *file.classes):
        for statement in scope.node.body:
            if isinstance(statement, nodes.Assign):
                yield shapes.last_name(statement.target), statement.value
                yield from shapes.entries_of(statement.value).items()
