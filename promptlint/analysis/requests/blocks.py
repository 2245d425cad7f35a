"""Reads messages, content and tools, in any provider's shape, into the blocks of one layout."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

from promptlint.analysis.evaluate import inference
from promptlint.analysis.evaluate.conditions import Condition
from promptlint.analysis.libraries import roles
from promptlint.analysis.protocols import Session
from promptlint.analysis.requests import selection, surroundings, tools
from promptlint.analysis.requests.variants import Variants
from promptlint.analysis.values import clocks, holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import (
    NONE,
    Choice,
    Const,
    Instance,
    Map,
    Opaque,
    Pending,
    Repeat,
    Seq,
    SeqPart,
    Slot,
    Splice,
    Str,
    Value,
)
from promptlint.ir import nodes
from promptlint.model.layout import (
    Block,
    Confidence,
    Hole,
    Kind,
    Marker,
    MarkerDialect,
    Rewrite,
    Segment,
    ToolSelection,
    Volatility,
)
from promptlint.model.spans import Span
from promptlint.model.text import Text

Section = Literal["tools", "system", "messages"]
_DIALECTS: tuple[MarkerDialect, ...] = ("cache_control", "prompt_cache_breakpoint", "cachePoint")
_TASK = (Kind.ITEM, Kind.INPUT)
_UNESCAPED = partial(json.dumps, ensure_ascii=False)  # the model reads no `\u` of the wire
_SCHEMA_DEPTH = 20  # levels more than other data is followed to: a schema takes two or three for each of its own


class Reader:
    def __init__(self, variants: Variants, session: Session, is_sent: bool) -> None:
        self.is_sent = is_sent
        self.is_summary = False  # the text replaces old turns, and so changes only when they are compacted again
        self.variants = variants
        self.session = session
        self.blocks: list[Block] = []
        self.pending: dict[int, tuple[Pending, ...]] = {}  # for each hole, by identity
        self.tool_selection: ToolSelection | None = None
        self.tools_pending: list[Pending] = []
        self.tools_read: list[Value] = []
        self.has_format = False
        self._section: Section = "system"
        self._role = "system"
        self._number = 0
        self._rewrites: dict[int, Rewrite | None] = {}
        self._around = surroundings.Surroundings()
        self._message_span: Span | None = None
        self._orders: list[Opaque] = []
        self._runs = 0  # how many spread lists and loops are around what is being read

    def picked(self, value: Value) -> Value:
        while isinstance(value, Choice):
            with self.variants.option(value) as option:
                value = option
        return value

    def system(self, value: Value, span: Span) -> None:
        """A `system` argument: text, blocks, or messages of its own."""

        def read(item: Value) -> None:
            is_among_messages = self._message_span or self._section == "messages"
            is_history = is_among_messages and isinstance(item, Opaque) and item.kind is Kind.HISTORY
            self._message(item, span) if is_history or self._is_message(item) else self._content(item, span)

        self._begin("system", None)
        self._each(value, span, read)

    def user(self, value: Value, span: Span) -> None:
        self._begin("user", None)
        self._content(value, span)

    def messages(self, value: Value, span: Span) -> None:
        if isinstance(value, Choice):
            with self.variants.option(value) as option:
                self.messages(option, span)
        elif isinstance(value, Opaque) and value.is_text and value.kind is Kind.UNKNOWN:
            self.user(value, span)
        elif isinstance(value, Opaque) and value.kind in (Kind.UNKNOWN, Kind.HISTORY):
            self._run(value, span)
        else:
            self._each(value, span, lambda item: self._message(item, span))

    def tools(self, value: Value, span: Span) -> None:
        self._section, self._role, self._message_span = "tools", "tool", None
        self._each(value, span, lambda item: self._tool(item, span))
        picked, pending = selection.find(value, self.session)
        self.tools_pending += pending
        if picked and (by := self._hole(picked.by, picked.span).hole) and by.volatility.changes:
            self.tool_selection = ToolSelection(picked.span, by, picked.sets)

    def schema(self, value: Value, span: Span) -> None:
        """The schema of the response. A mere format, such as "any JSON", adds no text."""
        self._section, self._role, self._message_span = "tools", "schema", None
        value = tools.definition(self.picked(value), span, self.session)
        self.has_format |= isinstance(value, Opaque | Map)
        if isinstance(value, Opaque) or (isinstance(value, Map) and value.entries.keys() - {"type"}):
            self._tool(value, span)

    def segments(self, text: Str, repeated: bool = False) -> Iterator[Segment]:
        for before, part in zip((None, *text.parts), text.parts, strict=False):
            if isinstance(part, Text):
                self._around.passed(part)
                yield Segment(part.span, part.text, guard=self.variants.guard)
            elif isinstance(part, Slot):
                value = clocks.labelled(part.value, before.text) if isinstance(before, Text) else part.value
                yield self._hole(self._around.judged(value, part.span, repeated), part.span)
            elif isinstance(part, Choice):
                with self.variants.option(part) as option:
                    if isinstance(option, Str):
                        yield from self.segments(surroundings.as_alternative(option, part), repeated)
            else:
                # Known items are all sent, whatever their order.
                with self.variants.guarded(None if part.order and _is_known(part.body) else part, is_text=True):
                    inner = list(self.segments(strings.nested(part)[0], repeated=True))
                    yield from [self._hole(part.order, _first_place(inner, part.order))] if part.order and inner else []
                    yield from inner or self._dropped(part)

    def for_whole_run(self, block: Block, is_all: bool) -> Block:
        """A block whose values are made ahead of an agent's loop: all of them, or its input and its task.

        The others may be made again for each step, or for each turn of a chat that builds the agent anew.
        """
        segments = [
            replace(one, hole=replace(one.hole, reused=True))
            if one.hole and (is_all or block.section == "messages" or one.hole.kind in _TASK)
            else one
            for one in block.segments
        ]
        for old, new in zip(block.segments, segments, strict=True):
            self.pending[id(new.hole)] = self.pending.get(id(old.hole), ())
        return replace(block, segments=tuple(segments))

    def _dropped(self, run: Repeat) -> list[Segment]:
        """A filter that drops one item does not drop them all."""
        first = next(holes.inside(run), None)
        return [self._hole(holes.forget(first, first.label, first.span), first.span)] if first else []

    def marker(self, holder: Map) -> Marker | None:
        for dialect in _DIALECTS:
            given = self.picked(holder.get(dialect) or NONE)
            if not is_none(given):
                return self._marker(given, dialect, holder.span_of(dialect))
        extra = self.picked(holder.get("additional_kwargs") or NONE)
        return self.marker(extra) if isinstance(extra, Map) else None

    def _marker(self, given: Value, dialect: MarkerDialect, span: Span) -> Marker:
        if not isinstance(given, Map):
            return Marker(span, dialect, "?")
        ttl, kind = (
            self.picked(given.get(key) or NONE) for key in ("ttl", "mode" if "mode" in given.entries else "type")
        )
        lifetime = None if is_none(ttl) else strings.known_text(ttl) or "?"
        return Marker(span, dialect, lifetime, strings.known_text(kind), given.span)

    def _hole(self, value: Opaque, span: Span) -> Segment:
        if value.kind is Kind.ITEM and not self.is_sent:
            value = holes.forget(value, value.label, span, "the loop may build several prompts that are each reused")
        if value.leads and (value.kind is Kind.UNKNOWN or value.is_guess) and self._section == "system":
            # Callers may yet say what a value is, but not what a helper that was not entered makes of its arguments.
            leads = tuple(lead for lead in value.leads if lead.is_traced or not value.pending)
            value = inference.inferred(replace(value, leads=leads), self.session)
        if value.kind is Kind.UNKNOWN and value.setting == holes.GROWING and self._section == "system" and self.is_sent:
            value = holes.changed_by_loop(value.label, value.span)
        value = self._behind_flags(value) if value.varies else value
        hole = Hole(
            value.label,
            value.kind,
            value.volatility,
            value.trace,
            value.confidence,
            value.assumption,
            value.reason,
            value.reused,
            value.sortable,
            value.is_from_start,
        )
        self.pending[id(hole)] = value.pending
        self._rewrites[id(hole)] = value.rewrite
        return Segment(span, hole=hole, guard=self.variants.guard)

    def _behind_flags(self, value: Opaque) -> Opaque:
        """A value that is sent only if a switch is set. The callers say whether it is."""
        for key, index in self.variants.taken():
            is_switch = isinstance(key, Condition) and isinstance(key.test, nodes.Name | nodes.Field)
            flag = key.tested.get() if isinstance(key, Condition) and is_switch else None
            if isinstance(flag, Opaque) and isinstance(flag.default, Const):
                is_default = logic.truth(flag.default or NONE) is (index == 0)
                assumption = "" if is_default else f"`{flag.label}` is changed from its default"
                value = replace(value, pending=value.pending + flag.pending, assumption=value.assumption or assumption)
        return value

    def _begin(self, role: str, span: Span | None) -> None:
        is_leading = role == "system" and not any(block.section == "messages" for block in self.blocks)
        self._section, self._role, self._message_span = "system" if is_leading else "messages", role, span
        self._number += 1

    def _add(
        self,
        segments: list[Segment],
        span: Span,
        marker: Marker | None = None,
        kind: Literal["text", "history", "unseen"] = "text",
    ) -> None:
        if segments or marker:
            # Tools that are ranked for each request are a selection, and are reported as one.
            shuffles = [one for one in self._orders if self._section != "tools" or not selection.is_ranking(one)]
            orders, self._orders = [self._hole(order, _placed(order, span)) for order in shuffles], []
            number = len(self.blocks) + 1000 if self._section == "tools" else self._number
            self.blocks.append(
                Block(
                    self._section,
                    self._role,
                    number,
                    span,
                    (*orders, *segments),
                    kind,
                    marker,
                    None,
                    self._message_span,
                )
            )

    def _mark(self, marker: Marker | None) -> None:
        """A marker that stands by itself, or on a whole message, ends the block before it."""
        if marker and self.blocks and self.blocks[-1].marker is None:
            self.blocks[-1] = replace(self.blocks[-1], marker=marker)
        elif marker:
            self._add([], marker.span, marker)

    def _each(self, value: Value | SeqPart, span: Span, read: Callable[[Value], None]) -> None:
        match value:
            case Choice():
                with self.variants.option(value) as option:
                    self._each(option, span, read)
            case Seq() if not self._is_message(value):
                self._orders += [value.order] if value.order and len(value.parts) + (value.items is None) > 1 else []
                for part in value.parts:
                    self._each(part, span, read)
                self._orders = []
            case Splice() | Repeat():
                self._runs += 1
                self._each(value.value, span, read) if isinstance(value, Splice) else self._repeated(value, span, read)
                self._runs -= 1
            case Value() if not is_none(value):
                read(value)

    def _repeated(self, run: Repeat, span: Span, read: Callable[[Value], None]) -> None:
        start, number = len(self.blocks), self._number
        self._orders += [run.order] if run.order else []
        with self.variants.guarded(None if run.order and _is_known(run.body) else run):
            self._each(run.body, span, read)
        self._orders = []
        added = self.blocks[start:]
        found = [segment for block in added for segment in block.segments if segment.hole]
        if self._number == number or not found:
            return
        # Messages made one for one from a list that is not known are that list, converted.
        turn = next((one for one in found if one.hole and one.hole.kind is Kind.HISTORY), None)
        if turn or any(block.role != "system" for block in added):
            kept = turn or next((one for one in found if one.hole and one.hole.kind is Kind.UNKNOWN), found[0])
            kind: Literal["history", "unseen"] = "history" if turn else "unseen"
            marker = next((block.marker for block in added if block.marker), None)
            rewrite = next(filter(None, (self._rewrites.get(id(one.hole)) for one in found)), None)
            rewrite = rewrite or (_restamped(one.hole for one in found if one.hole) if turn else None)
            self.blocks[start:] = [Block("messages", "", self._number, span, (kept,), kind, marker, rewrite)]

    def _run(self, value: Opaque, span: Span) -> None:
        self._begin("", None)
        value = inference.converted_history(value, self.session) if value.kind is Kind.UNKNOWN else value
        kind: Literal["history", "unseen"] = "history" if value.kind is Kind.HISTORY else "unseen"
        self._add([self._hole(value, span)], span, kind=kind)
        self.blocks[-1] = replace(self.blocks[-1], rewrite=value.rewrite)

    def _is_message(self, value: Value) -> bool:
        if isinstance(value, Seq):
            return value.is_tuple and len(value.parts) == 2 and bool(value.items and roles.role_of(value.items[0]))
        return isinstance(value, Instance) or (isinstance(value, Map) and "role" in value.entries)

    def _fields(self, value: Value, span: Span) -> Value:
        """An object as a dict."""
        if isinstance(value, Instance):
            fields = self.session.fields_of(value, value.arguments.span if value.arguments else span)
            names = [scope.name for scope in self.session.names.lineage(value.scope)]
            names += [base.rpartition(".")[2] for base in self.session.names.outside_bases(value.scope)]
            role = next(filter(None, (roles.role_of_class(name, self.session.knowledge) for name in names)), "")
            is_given = value.arguments is not None and "role" in value.arguments.keywords
            if not role or is_given or roles.role_of(fields.get("role")):
                return fields
            return replace(fields, entries={**fields.entries, "role": strings.literal(role, span)})
        if isinstance(value, Opaque) and value.foreign and (call := value.foreign.call):
            name = value.foreign.name.removesuffix("()").rpartition(".")[2]
            if name in ("CachePoint", "create_cache_point"):
                dialect = "cachePoint" if name[0] == "c" else "cache_control"
                return Map({dialect: Map({**call.keywords} if "ttl" in call.keywords else {}, call.span)}, call.span)  # type: ignore[dict-item]
            if "text" in call.keywords or "parts" in call.keywords or "description" in call.keywords:
                return mappings.of_keywords(call)
        return value

    def _message(self, value: Value, span: Span) -> None:
        if isinstance(value, Seq) and value.items:
            value = Map({"role": value.items[0], "content": value.items[1]}, span)
        original, value = value, self._fields(value, span)
        is_part = isinstance(value, Map) and "text" in value.entries and "role" not in value.entries
        is_declared_text = isinstance(value, Opaque) and value.is_text and value.kind is not Kind.HISTORY
        if isinstance(value, Str) or is_part or (is_declared_text and not self._runs):
            if not self.blocks or self._role != "user" or self._message_span:
                self._begin("user", None)
            return self._content(value, span)
        if not isinstance(value, Map):
            whole = holes.summary(value, "a message", span)
            if isinstance(value, Opaque) and value.kind is Kind.UNKNOWN and value.rewrite:
                whole = replace(_as_turns(value, "only its latest messages are sent"), rewrite=value.rewrite)
            if whole.is_turn and not self._runs and self.blocks:  # the first may be the history's system message
                whole = replace(whole, kind=Kind.INPUT)
            is_text = whole.varies and whole.kind is not Kind.HISTORY and not whole.by_name
            return self.user(whole, span) if is_text or whole.kind is Kind.INPUT else self._run(whole, span)
        key = next((key for key in roles.CONTENT_KEYS if key in value.entries), None)
        role_value = self.picked(value.get("role") or NONE)
        role = roles.role_of(role_value) or ("user" if key == "parts" and is_none(role_value) else "")
        if key is None or not role:
            known = Seq(
                [
                    role_value,
                    value.rest or NONE,
                    (key and value.get(key)) or NONE,
                    getattr(original, "typed", None) or NONE,
                ]
            )
            whole = holes.summary(known, "a message", span)
            if self._runs and holes.is_unknown(role_value) and whole.kind is not Kind.HISTORY and not whole.pending:
                whole = _as_turns(whole, "stored messages are sent again, each in its own role")
            if whole.kind is Kind.HISTORY and self._runs and not whole.rewrite:
                whole = replace(whole, rewrite=getattr(role_value, "rewrite", None) or _restamped(holes.inside(known)))
            self._run(whole if whole.kind is Kind.HISTORY else holes.forget(whole, "a message", span), span)
            if within := self._marker_within(value.get(key) if key else None):
                return self._mark(within)
        else:
            self._begin(role, value.span)
            self._content(value.get(key) or NONE, value.span_of(key))
        marker = self.marker(value)
        return self._mark(marker and marker._replace(on_message=True))

    def _marker_within(self, content: Value | None) -> Marker | None:
        """On a block of a turn that is otherwise not known."""
        content = content and self.picked(content)
        if not isinstance(content, Seq) or not content.parts:
            return None
        blocks = options_of(sequences.element(content, self.blocks[-1].span))
        return next(filter(None, (self.marker(block) for block in blocks if isinstance(block, Map))), None)

    def _content(self, value: Value, span: Span) -> None:
        self._each(value, span, lambda item: self._block(item, span))

    def _block(self, value: Value, span: Span) -> None:
        value = self._fields(value, span)
        if not isinstance(value, Map):
            return self._text(value, span)
        marker = self.marker(value)
        source = self.picked(value.get("source") or NONE)
        if "parts" in value.entries:
            return self._content(value.get("parts") or NONE, value.span_of("parts"))
        if "text" in value.entries or (isinstance(source, Map) and strings.known_text(source.get("type")) == "text"):
            holder, key = (value, "text") if "text" in value.entries else (source, "data")
            assert isinstance(holder, Map)
            return self._text(holder.get(key) or NONE, holder.span_of(key), marker and marker._replace(on_type="text"))
        if marker and len(value.entries) == 1 and value.is_closed:
            return self._mark(marker)
        kind = strings.known_text(value.get("type")) or next(map(str, value.entries), "a block")
        reason = holes.NOT_TEXT if value.is_closed else "not all of its keys are known"
        unseen = holes.forget(holes.summary(value.rest or NONE, kind, span), kind, value.span, reason)
        marker = marker and marker._replace(on_type=kind)
        return self._add([self._hole(unseen, value.span)], value.span, marker, "unseen")

    def _text(self, value: Value, span: Span, marker: Marker | None = None) -> None:
        text = strings.embed(value, span)
        self._around = surroundings.of(text, self._section == "system", self.is_summary)
        self._add(list(self.segments(text)), span, marker)
        self._around = surroundings.Surroundings()

    def _tool(self, given: Value, span: Span) -> None:
        self.tools_read += [given] * (self._role == "tool")
        value = tools.definition(given, span, self.session)
        if not isinstance(value, Map):
            return self._add([self._hole(_as_tool(holes.summary(value, "a tool", span)), span)], span, kind="unseen")
        marker = self.marker(value)
        entries = {key: entry for key, entry in value.entries.items() if key not in _DIALECTS}
        if logic.truth(value.get("defer_loading") or NONE):
            return None
        if not entries and marker:
            return self._mark(marker)
        if (text := self.variants.tool_texts.get(given)) is None:
            text = strings.serialise(replace(value, entries=entries), value.span, _UNESCAPED, -_SCHEMA_DEPTH)
            self.variants.tool_texts[given] = text
        self.variants.is_curious = text.varies
        self._add(list(self.segments(text)), value.span, marker)
        self.variants.is_curious = True
        return None


def _as_turns(messages: Opaque, why: str) -> Opaque:
    """Messages out of sight, which the code treats as it would a history."""
    turns = holes.source(Kind.HISTORY, messages.label, messages.span, why)
    return replace(turns, confidence=Confidence.BY_NAME, pending=messages.pending)


def _as_tool(value: Opaque) -> Opaque:
    """Tools that come with a request are mostly the same from one request to the next."""
    return holes.forget(value, value.label, value.span, "these tools are not known") if value.varies else value


def _is_known(items: Str | Seq) -> bool:
    return not any(isinstance(part, Repeat | Splice | Choice) for part in items.parts) and not any(holes.inside(items))


def _placed(order: Opaque, fallback: Span) -> Span:
    return next((step.span for step in order.trace if step.role == "interpolation"), fallback)


def _first_place(segments: list[Segment], order: Opaque) -> Span:
    """Where shuffled items enter the text. Literal items stand where the set is written, which is its source."""
    item = next((one.span for one in segments if one.hole), None)
    placed = _placed(order, item or segments[0].span)
    return item if item and item.path == placed.path else placed


def _restamped(values: Iterable[Hole | Opaque]) -> Rewrite | None:
    """A clock or a random value that is read anew for each earlier turn, whenever the history is sent."""
    for value in values:
        is_sure = value.confidence is Confidence.CERTAIN and not value.assumption and value.trace
        if is_sure and value.kind in (Kind.CLOCK, Kind.RANDOM) and value.volatility is Volatility.CALL:
            return Rewrite("edit", value.trace[0].span)
    return None
