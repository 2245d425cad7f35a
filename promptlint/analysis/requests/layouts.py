"""Turns a request into layouts, one for each way through its branches."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.requests import clients, conversations, kept_markers, models, needs, tools
from promptlint.analysis.requests.blocks import Reader
from promptlint.analysis.requests.models import Target
from promptlint.analysis.requests.needs import Need
from promptlint.analysis.requests.variants import Variants
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import is_none
from promptlint.analysis.values.types import NONE, Const, Map, Pending, Value, force
from promptlint.ir.scopes import Scope
from promptlint.model.layout import SMALL_TOOLS, Block, Confidence, Kind, Layout
from promptlint.model.spans import Span

_WORTH_A_MODEL = 400  # characters of text; below this, no rule depends on the model


class Asked(NamedTuple):
    need: Need
    names: set[str]  # the parameters or fields that are wanted; an empty name stands for any


class Built(NamedTuple):
    layouts: list[Layout]
    pending: dict[Scope, Asked]  # whose callers would say more, the most useful first


def build(first: Request, session: Session, asked_before: int = 0) -> Built:
    layouts: dict[Layout, None] = {}
    pending: list[tuple[Need, Pending]] = []
    requests = [(request, Variants()) for request in (first, *first.others)]
    for request, variants in (pair for pair in requests for _ in pair[1]):
        session.step()
        reader = Reader(variants, session, is_sent=request.reach in ("request", "messages") or bool(request.user))
        reader.is_summary = request.is_summary
        layout, target = _one(request, reader)
        if request.needs_system and not any(block.section == "system" for block in layout.blocks):
            continue
        layouts[replace(layout, has_other_clients=True) if first.others else layout] = None
        pending += needs.of_layout(layout, reader.pending, asked_before)
        is_call = request.is_certain or (request.reach == "messages" and not request.needs_system)
        if needs.text_size(layout) >= _WORTH_A_MODEL or (is_call and _has_own_history(layout)):
            more = holes.inside(request.options.rest or NONE) if request.options else ()
            scopes = (*target.pending, *(scope for hole in more for scope in hole.pending), *reader.tools_pending)
            pending += [(Need.SETTING, scope) for scope in scopes]
    asked = {scope: Asked(Need.VALUE, {name}) for scope, name in first.pending}
    for need, (scope, name) in sorted(pending, key=lambda entry: entry[0]):
        if asked.setdefault(scope, Asked(need, set())).need is need:
            asked[scope].names.add(name)
    return Built(list(layouts), asked)


def _has_own_history(layout: Layout) -> bool:
    turns = (one.hole for block in layout.blocks if block.kind == "history" for one in block.segments)
    return any(hole and hole.confidence < Confidence.BY_NAME for hole in turns)


def template_layouts(system: Value, user: Value | None, span: Span, session: Session, is_filled: bool) -> list[Layout]:
    """The layouts of a prompt file that no code was seen to load."""
    request = Request(
        span, span.path, "template", system=[Argument(system, span)], user=[Argument(user, span)] if user else []
    )
    request.unseen = ("the code that sends it",)
    if is_filled:
        request.reach, request.assumptions = (
            "system",
            ("this file is sent as a system prompt, as its name or wording suggests",),
        )
    return build(request, session).layouts


def _one(request: Request, reader: Reader) -> tuple[Layout, Target]:
    def read(how: Callable[[Value, Span], None], parts: list[Argument]) -> list[Block]:
        start = len(reader.blocks)
        for part in parts:
            how(force(part.value), part.span)
        return reader.blocks[start:]

    read(reader.system, request.system)
    late = read(reader.system, request.late_system)
    read(reader.messages, request.messages)
    read(reader.user, request.user)
    # Tools are read last, so that they cannot use up the steps that the text needs.
    text_blocks, reader.blocks = conversations.with_history(reader.blocks, request.way, reader), []
    read(reader.tools, request.tools)
    read(reader.schema, request.schemas)
    blocks = [*reader.blocks, *kept_markers.noted(text_blocks, reader.session)]
    if turns := _later_turns(request, text_blocks, reader):
        blocks = [*(reader.for_whole_run(block, request.is_one_run) for block in blocks), *turns]
    merged = len(reader.variants.branches) > 1
    target = models.target_of(request, reader)
    layout = Layout(
        request.sink,
        request.callee,
        request.reach,
        tuple(blocks),
        request.api,
        target.platform,
        target.name,
        target.span,
        hidden_marker=request.hidden_marker,
        assumptions=request.assumptions,
        unseen=request.unseen,
        merged=merged,
        has_format=reader.has_format,
        even_guards=reader.variants.even_guards,
        locale=reader.variants.locale,
        model_is_default=target.is_default,
        model_is_guess=target.is_guess,
        tool_selection=reader.tool_selection,
        cache_created=request.cache_created,
    )
    layout = _with_options(layout, request.options, reader) if request.options else layout
    layout = replace(layout, request_marker=layout.request_marker or reader.marker(target.settings))
    return clients.sent(layout, request, target, late, reader), target


def _later_turns(request: Request, blocks: list[Block], reader: Reader) -> list[Block]:
    """An agent that has tools sends the same prefix again with each result."""
    if request.reach != "agent" or any(block.kind == "history" for block in blocks):
        return []
    if request.tools or not (request.user or request.messages):
        reader.blocks = list(blocks)
        turns = holes.source(Kind.HISTORY, "the agent's turns", request.sink)
        is_toy = bool(reader.tools_read) and all(map(tools.is_toy, reader.tools_read))
        reader.messages(replace(turns, assumption=SMALL_TOOLS * is_toy, is_from_start=True), request.sink)
        return reader.blocks[-1:]
    return []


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
    # Options that are there only on some ways through the code leave a request that is all in sight on the others.
    is_optional = options.others is None and mappings.is_optional(options.rest)
    may_mark = any(map(reader.session.names.index.mentions, reader.session.knowledge.words["markers"]))
    # An unmarked history costs too much to pass over, for a marker that no code of the project spells.
    is_spelled = "messages" in options.entries or "input" in options.entries
    has_history = is_spelled and any(block.kind == "history" for block in layout.blocks)
    is_open = not options.is_closed and (may_mark or not (is_optional or has_history))
    return replace(
        layout,
        hidden_marker=layout.hidden_marker or ("`**` arguments that are not known" if is_open else ""),
        merged=layout.merged or is_optional,
        api="anthropic" if layout.model is None and "anthropic_version" in options.entries else layout.api,
        request_marker=reader.marker(options),
        cache_key=()
        if is_none(key)
        else tuple(reader.segments(strings.embed(key, options.span_of("prompt_cache_key")))),
        cache_mode=mode,
        cache_ttl=strings.known_text(option(settings, "ttl")),
        warming=(isinstance(limit, Const) and limit.value == 0) or (isinstance(prewarm, Const) and bool(prewarm.value)),
    )
