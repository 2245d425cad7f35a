"""The models that a project's settings name by default: in command-line options, example files and configuration."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from promptlint.analysis.knowledge.knowledge import snake_case
from promptlint.analysis.protocols import Session
from promptlint.analysis.requests import command_line
from promptlint.analysis.requests.vendors import Vendor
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
from promptlint.providers.lookup import ASSUMED_FLOOR, resolve

_VARIABLE = re.compile(r"""^[# \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]+)""", re.MULTILINE)
_MAX_CATALOGUES = 8  # files that are read for a guess


class Setting(NamedTuple):
    name: str
    model: Str
    path: str


def is_name(text: Str) -> bool:
    """An error message or a label is no model."""
    return len((strings.known_text(text) or "").split()) == 1


def named(value: Opaque, vendor: Vendor, session: Session) -> Str | None:
    """The default of the setting that a value was read from."""
    name = _plain(value.setting or value.label.rpartition(".")[2])
    if not session.knowledge.matches("model-settings", name):
        return None
    found = _served(vendor, [*_settings(value.span.path, session), *_defined(value, session)], session)
    # A settings class may put a prefix on its variables.
    found = [one for one in found if one.name == name] or [one for one in found if one.name.endswith(f"_{name}")]
    return _agreed(_nearest(found, value.span.path), session)


def of_project(place: Span, vendor: Vendor, session: Session) -> Str | None:
    """For a model that was not followed: the first in the settings, if all are one vendor's."""
    return _agreed(_nearest(_served(vendor, _settings(place.path, session), session), place.path), session)


def guess(place: Span, vendor: Vendor, looks_further: bool, session: Session) -> Str | None:
    """A model that the call's file lists, or else one from further off. One that caches comes first."""
    own = _agreed(_served(vendor, _elsewhere(_listed(place.path, session), place), session), session)
    found = filter(None, chain([own], _candidates(place, vendor, session) if looks_further else ()))
    first = next(found, None)
    if first is None or caches(first):
        return first
    return next((one for one in found if not _what_it_hides(one)[0]), first)


def caches(model: Str) -> bool:
    return resolve(strings.known_text(model)).activation != "none"


def _candidates(place: Span, vendor: Vendor, session: Session) -> Iterator[Str]:
    """The models that the settings, and then the nearest code, name for a client of this kind.

    A client that takes any vendor's is given OpenAI's, if there is one: it needs no marker, so no finding rests on it.
    """
    knowledge, index = session.knowledge, session.names.index
    paths = sorted({path for stem in knowledge.words["model-stems"] for path in index.paths_with(f"~{stem}")})
    paths.sort(key=lambda path: -len(posixpath.commonpath([path, place.path])))
    sources = (_elsewhere(_listed(path, session), place) for path in paths[:_MAX_CATALOGUES])
    for found in chain([_settings(place.path, session)], sources):
        served = _nearest(_served(vendor, found, session), place.path)
        for maker in [vendor.own] if vendor.own in knowledge.words else knowledge.words["vendors"]:
            if own := [one.model for one in served if knowledge.matches(maker, _text(one))]:
                yield min(own, key=_what_it_hides)
                break


def is_written_in(model: Str, call: Span) -> bool:
    places = (text.span for text in strings.texts_in(model))
    return any(place.path == call.path and call.line <= place.line <= call.end_line for place in places)


def _elsewhere(found: list[Setting], call: Span) -> list[Setting]:
    """A name in the call itself has been read already, and found to be no model."""
    return [one for one in found if not is_written_in(one.model, call)]


def _what_it_hides(name: Str) -> tuple[bool, int]:
    """Where there is a choice, a guess must not be a model that caches little, and so silences findings."""
    model = resolve(strings.known_text(name))
    return not model.floor_known or model.activation == "none", max(model.floor.low, ASSUMED_FLOOR)


def _listed(path: str, session: Session) -> list[Setting]:
    """The models that a file lists or stores, as opposed to those that it only compares with."""

    def work() -> list[Setting]:
        file = session.names.index.file(path)
        texts = (*file.sentences, *(one for _, words in file.words.items() for one in words)) if file else ()
        literals = (one for one in texts if isinstance(one, nodes.Literal) and _is_stored(one, session))
        models = (Str([node.text]) for node in sorted(literals, key=lambda node: node.span))
        return [Setting("model", model, path) for model in models if _is_chat("model", model, session)]

    return session.project.memo(("listed models", path), work)


def _is_stored(node: nodes.Literal, session: Session) -> bool:
    text = node.text.text
    if len(text.split()) != 1 or "://" in text or not session.knowledge.matches("models", text):
        return False
    if not any(map(str.isdigit, text)) and not resolve(text).known:  # a package or an image, named after a model
        return False
    holder = node.parent.parent if isinstance(node.parent, nodes.List) else node.parent
    if isinstance(holder, nodes.Call):  # `name.startswith("gpt-4")` compares too
        return holder.positional[:1] != (node,) or len(shapes.arguments_of(holder)) > 1
    return not isinstance(holder, nodes.Operator) or holder.operator in ("or", "??")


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


def _served(vendor: Vendor, found: list[Setting], session: Session) -> list[Setting]:
    knowledge = session.knowledge
    found = [one for one in found if not vendor.cannot_serve(strings.known_text(one.model) or "", knowledge)]
    is_open = not vendor.is_sole or vendor.own not in knowledge.words
    return [one for one in found if is_open or knowledge.matches(vendor.own, _text(one))]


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
    written = [*command_line.defaults(file, session.knowledge), *(_defaults(file) if holds_settings else ())]
    for name, node in sorted(written, key=lambda pair: pair[1].span):
        if _is_model_setting(name, session) and (model := _default(node, session)):
            yield name, model


def _defaults(file: File) -> Iterator[tuple[str, nodes.Expression]]:
    """The constants, fields and entries of records that are set at import."""
    for scope in (file.scope, *file.classes):
        for statement in scope.node.body:
            if isinstance(statement, nodes.Assign):
                yield shapes.last_name(statement.target), statement.value
                yield from shapes.entries_of(statement.value).items()
