"""Turns a request into layouts, one for each way through its branches."""

from dataclasses import replace
from typing import NamedTuple

from promptlint.analysis.protocols import Session
from promptlint.analysis.requests import needs, placing
from promptlint.analysis.requests.blocks import Reader
from promptlint.analysis.requests.needs import Need
from promptlint.analysis.requests.request import Argument, Request
from promptlint.analysis.requests.variants import Variants
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.choices import is_none, keep_options, options_of
from promptlint.analysis.values.types import NONE, Choice, Const, Map, Opaque, Pending, Value, force
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Block, Kind, Layout
from promptlint.model.spans import Span

_WORTH_A_MODEL = 400  # characters of text; below this, no rule depends on the model


class Asked(NamedTuple):
    need: Need
    names: set[str]  # the parameters or fields that are wanted; an empty name stands for any


class Built(NamedTuple):
    layouts: list[Layout]
    pending: dict[Scope, Asked]  # whose callers would say more, the most useful first


def build(request: Request, session: Session, asked_before: int = 0) -> Built:
    variants = Variants()
    layouts: dict[Layout, None] = {}
    pending: list[tuple[Need, Pending]] = []
    for _ in variants:
        session.step()
        reader = Reader(variants, session, is_sent=request.reach in ("request", "messages") or bool(request.user))
        reader.is_summary = request.is_summary
        layout, model = _one(request, reader)
        if request.needs_system and not any(block.section == "system" for block in layout.blocks):
            continue
        layouts[layout] = None
        pending += needs.of_layout(layout, reader.pending, asked_before)
        if needs.text_size(layout) >= _WORTH_A_MODEL:
            unknowns = [value for value in (model, request.options.rest if request.options else None) if value]
            scopes = (scope for value in unknowns for hole in holes.inside(value) for scope in hole.pending)
            pending += [(Need.SETTING, scope) for scope in scopes]
    asked: dict[Scope, Asked] = {}
    for need, (scope, name) in sorted(pending, key=lambda entry: entry[0]):
        if asked.setdefault(scope, Asked(need, set())).need is need:
            asked[scope].names.add(name)
    return Built(list(layouts), asked)


def template_layouts(system: Value, user: Value | None, span: Span, session: Session) -> list[Layout]:
    """The layouts of a prompt file that no code was seen to load."""
    request = Request(
        span, span.path, "template", system=[Argument(system, span)], user=[Argument(user, span)] if user else []
    )
    request.unseen = ("the code that sends it",)
    return build(request, session).layouts


def _one(request: Request, reader: Reader) -> tuple[Layout, Value]:
    # Tools are read last, so that they cannot use up the steps that the text needs.
    for read, parts in (
        (reader.system, request.system),
        (reader.messages, request.messages),
        (reader.user, request.user),
    ):
        for part in parts:
            read(force(part.value), part.span)
    text_blocks, reader.blocks = reader.blocks, []
    for part in request.tools:
        reader.tools(force(part.value), part.span)
    blocks = [*reader.blocks, *text_blocks, *_later_turns(request, text_blocks, reader)]
    merged = len(reader.variants.branches) > 1
    model = reader.picked(_servable(force(request.model.value), request.api, reader.session)) if request.model else NONE
    name = _model_name(model)
    layout = Layout(
        request.sink,
        request.callee,
        request.reach,
        tuple(placing.placed(blocks, request.switched)),
        request.api,
        request.platform,
        name or None,
        _model_span(model, request),
        hidden_marker=request.hidden_marker,
        doubts=request.assumptions,
        unseen=request.unseen,
        merged=merged,
        locale=reader.variants.locale,
    )
    return _with_options(layout, request.options, reader) if request.options else layout, model


def _model_name(model: Value) -> str | None:
    return strings.known_text(model.default if isinstance(model, Opaque) else model)


def _servable(model: Value, api: str, session: Session) -> Value:
    """A table of each vendor's model feeds each vendor's client, which is called only with its own."""
    own = f"{api.partition('-')[0]}-models"
    if not isinstance(model, Choice) or own not in session.knowledge.words:
        return model
    names = {option: _model_name(option) or "" for option in options_of(model)}
    if not any(session.knowledge.matches(own, name) for name in names.values()):
        return model
    # A name with a slash goes through a router.
    kept = {one for one, name in names.items() if not name or "/" in name or session.knowledge.matches(own, name)}
    return keep_options(model, kept.__contains__) or model


def _later_turns(request: Request, blocks: list[Block], reader: Reader) -> list[Block]:
    """An agent that has tools sends the same prefix again with each result."""
    if request.reach != "agent" or any(block.kind == "history" for block in blocks):
        return []
    if request.tools or not (request.user or request.messages):
        reader.blocks = list(blocks)
        reader.messages(holes.source(Kind.HISTORY, "the agent's turns", request.sink), request.sink)
        return reader.blocks[-1:]
    return []


def _model_span(model: Value, request: Request) -> Span | None:
    text = model.default if isinstance(model, Opaque) else model
    if strings.known_text(text) and text:
        return next(strings.texts_in(strings.to_text(text, request.sink))).span
    return request.model.span if request.model else None


def _with_options(layout: Layout, options: Map, reader: Reader) -> Layout:
    def option(holder: Value, name: str) -> Value:
        return reader.picked(holder.get(name) or NONE) if isinstance(holder, Map) else NONE

    key, settings = option(options, "prompt_cache_key"), option(options, "prompt_cache_options")
    mode = (
        strings.known_text(option(settings, "mode"))
        if isinstance(settings, Map)
        else None
        if is_none(settings)
        else "?"
    )
    limit, prewarm = option(options, "max_tokens"), option(settings, "prewarm")
    return replace(
        layout,
        api="anthropic" if layout.model is None and "anthropic_version" in options.entries else layout.api,
        request_marker=reader.marker(options),
        cache_key=()
        if is_none(key)
        else tuple(reader.segments(strings.embed(key, options.span_of("prompt_cache_key")))),
        cache_mode=mode,
        warming=(isinstance(limit, Const) and limit.value == 0) or (isinstance(prewarm, Const) and bool(prewarm.value)),
    )
