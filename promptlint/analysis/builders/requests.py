"""Reads the request out of a builder."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

from promptlint.analysis.builders import objects
from promptlint.analysis.builders.objects import Built
from promptlint.analysis.builders.tools import defined
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.templates import files
from promptlint.analysis.values import holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option, is_none, options_of
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Const,
    FilePath,
    Function,
    Instance,
    Lazy,
    Map,
    Opaque,
    Str,
    Value,
    changed,
    force,
)
from promptlint.model.layout import Kind, Marker, MarkerDialect
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_UNSEEN_OPTIONS = "options that are set out of sight"


def of(built: Built, sink: Span, callee: str, session: Session) -> Request | None:
    def given(key: str) -> list[Argument]:
        return [Argument(built.entries[key], built.span_of(key))] if key in built.entries else []

    def texts(key: str) -> list[Argument]:
        return [one._replace(value=Lazy(partial(_text, built, key, session))) for one in given(key)]

    system, messages, user = texts("system"), given("messages"), texts("user")
    tools = [one._replace(value=defined(force(one.value), one.span, session)) for one in given("tools")]
    if not (system or messages or user):
        if not (isinstance(built.rest, Opaque) and built.rest.pending):
            return None
        messages = [Argument(built.rest, sink)]
    if memory := _memory(built, session):
        messages.insert(0, Argument(holes.source(Kind.HISTORY, "the chat memory", memory), memory))
    runs_tools = bool(built.row.notation and tools)
    reach: Literal["agent", "request"] = "agent" if runs_tools else "request"
    request = Request(
        sink,
        callee,
        reach,
        tools=tools,
        system=system,
        messages=messages,
        user=user,
        options=built,
        is_certain=reach == "request",
    )
    request.model = next(iter(given("model")), None)
    request.api = _word(built.get("api")) or built.row.api
    request.api = "bedrock-invoke" if "anthropic_version" in built.entries else request.api
    request.platform = _platform(built, session)
    request.unseen = tuple(f"its {key}" for key in ("advisors", "format") if key in built.entries)
    if built.rest is not None or not request.platform:
        request.hidden_marker = _UNSEEN_OPTIONS
        request.unseen += (_UNSEEN_OPTIONS,) * bool(built.row.notation)
    _add_switches(request, built)
    return request


def _text(built: Built, key: str, session: Session) -> Value:
    span, notation = built.span_of(key), built.row.notation

    def written(given: Value) -> Value:
        if isinstance(given, Function):
            owner = holes.source(
                Kind.IDENTIFIER, "the memory's ID", span, "the framework passes each conversation's ID"
            )
            return session.call(given, Arguments(span, [owner]))
        if isinstance(given, Instance):
            return session.library.format(given, span, "", "", "", session)
        return files.contents(given, span, session) if isinstance(given, FilePath) else given

    text = each_option(built.get(key) or NONE, written)
    if variables := built.get(f"{key} {objects.PARAMETERS}") or built.get(objects.PARAMETERS):
        text = session.library.filled(
            text, _word(built.get("notation")) or notation, mappings.as_map(variables, span), span, session
        )
    elif notation and key == "system":
        text = session.library.filled(text, notation, Map({}, span), span, session)
    for transformer in sequences.as_seq(built.get("transformers") or NONE).items or () if key == "system" else ():
        text = session.call(transformer, Arguments(span, [text, holes.unknown("the context", span)]))
    if key == "system" and (advisor := _advisor(built, "system-memory-advisors", session)):
        why = "this advisor writes the earlier turns into the system prompt; `MessageChatMemoryAdvisor` does not"
        turns = holes.source(Kind.HISTORY, "the chat memory", advisor.span, why)
        return strings.concat([strings.to_text(text, span), strings.embed(turns, advisor.span)])
    return text


def _advisor(built: Built, words: str, session: Session) -> Opaque | None:
    advisors = holes.inside(built.get("advisors") or NONE)
    return next(
        (one for one in advisors if session.knowledge.matches(words, (one.foreign.name if one.foreign else one.label))),
        None,
    )


def _memory(built: Built, session: Session) -> Span | None:
    """Where the framework is told to send the earlier turns."""
    advisor = _advisor(built, "memory-advisors", session)
    if advisor and advisor is not _advisor(built, "system-memory-advisors", session):
        return advisor.span
    return built.span_of("memory") if "memory" in built.entries else None


def _platform(built: Built, session: Session) -> str:
    platform, url = _word(built.get("platform")), built.get("base_url")
    if url is None or platform != "openai":  # only this API is served by many
        return platform
    text = _word(url)
    return next((name for host, name in session.knowledge.hosts.items() if host in text), "custom")


def _add_switches(request: Request, built: Built) -> None:
    dialect: MarkerDialect = "cachePoint" if request.platform == "bedrock" else "cache_control"
    ttl = built.get("ttl")
    lifetime = None if ttl is None or is_none(ttl) else _word(ttl) or "?"
    for key, places in built.row.table.switches.items():
        if (value := built.get(key)) is None:
            continue
        if not (word := _word(value)):
            request.hidden_marker = f"`{key}`"
        marker = Marker(built.span_of(key), dialect, lifetime, switch=key)
        request.switched += [(place, marker) for place in places.get(word.upper().replace("-", "_"), ())]
    if logic.truth(built.get("marks_but_last") or NONE) is not False:
        request.switched = [("system-but-last" if at == "system" else at, one) for at, one in request.switched]


def _word(value: Value | Lazy | None) -> str:
    """A constant's name, a known text or a truth value. Of several, the first."""
    for option in options_of(force(value)) if value else ():
        if isinstance(option, Opaque) and option.foreign and "()" not in option.foreign.name:
            return option.foreign.name.rpartition(".")[2]
        option = (option.default or option) if isinstance(option, Opaque) else option
        if isinstance(option, Const) and option.value is not None:
            return str(option.value)
        if isinstance(option, Str):
            return strings.known_text(option) or ""
    return ""


def served_by(built: Built) -> tuple[str, str]:
    return _word(built.get("platform")), _word(built.get("model"))


def without_model(built: Built) -> Built:
    kept = {
        key: one for key, one in built.entries.items() if key not in ("platform", "model", *built.row.table.switches)
    }
    return objects.spread(changed(built, entries=kept), holes.unknown("its model", built.span))
