"""PCH401, PCH402 and PCH407: puts markers at the end of the stable text, and on a history that grows."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from promptlint.config.tables import load_table
from promptlint.fixes import cuts, passages, pins, words
from promptlint.fixes.carrying import Carrier, Route
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import Code, Data, NotThisWay, Unfixable
from promptlint.fixes.flow import Flow, is_only_handed_on
from promptlint.fixes.gains import PASSING
from promptlint.fixes.patch import Patch, as_code, item_of
from promptlint.fixes.sentences import Passage
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Reading, Writings
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Variable
from promptlint.ir.nodes import Call, Expression, Node, Record
from promptlint.model.layout import Block, Kind, Layout, Marker
from promptlint.model.spans import Span
from promptlint.providers.measure import Measure, size

_MARKERS: dict[str, dict[str, Data]] = {
    "cache_control": {"type": "ephemeral"},
    "cachePoint": {"type": "default"},
    "prompt_cache_breakpoint": {"mode": "explicit"},
}
_BODIES = ("json", "body", "data")  # of a request that is posted without an SDK
_Step = Callable[[Patch, Measure], None]


def attempts(code: str, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    def attempt(title: str, *steps: _Step) -> Attempt:
        return partial(_draft, codebase, measure, title, steps)

    stable_text: list[_Step] = [partial(_mark_stable_text, end=end) for end in _stable_ends(measure)]
    if code == "PCH402":
        for end, step in zip(_stable_ends(measure), stable_text, strict=True):
            yield attempt("Move the marker to the end of the stable text", partial(_unmark, kept=end[0]), step)
        return
    if measure.history:
        for step in stable_text if code == "PCH401" else ():
            yield attempt("Mark the stable text and the last turn", partial(_if_it_fills_floor, step), _mark_last_turn)
        yield attempt("Mark the last turn, so that the history is cached", _mark_last_turn)
    layout = measure.layout
    for row in load_table("fixes")["switch"]:
        is_wanted = bool(measure.history) if row["covers"] == "history" else code == "PCH401"
        if is_wanted and row["api"] == layout.api and row.get("platform") in (None, measure.model.platform):
            yield partial(_switch, codebase, layout, row)
    for step in stable_text if code == "PCH401" else ():
        yield attempt("Mark the end of the stable text", step)


def _if_it_fills_floor(step: _Step, patch: Patch, measure: Measure) -> None:
    ahead = [part for part in measure.markable if part.block.section != "messages"]
    if not measure.may_fill_floor(size(ahead)) and not any(map(measure.may_be_long, ahead)):
        raise NotThisWay("the stable text is under the floor")
    step(patch, measure)


def _draft(codebase: Codebase, measure: Measure, title: str, steps: tuple[_Step, ...]) -> Draft:
    patch = Patch(codebase)
    for step in steps:
        step(patch, measure)
    return Draft("mark", title, patch.texts())


def _switch(codebase: Codebase, layout: Layout, row: dict[str, Any]) -> Draft:
    patch = Patch(codebase)
    holder: Node | None = None
    if row["on"] == "model" and layout.model_span:
        holder = _call_given(codebase, layout.model_span)
    elif row["on"] != "model":
        system = next((block.message_span for block in layout.blocks if block.section == "system"), None)
        holder = codebase.expression(layout.sink if row["on"] == "call" else system)
    _set(patch, holder, row["option"], row["value"])
    return Draft("mark", f"Switch caching on with `{row['option']}`", patch.texts())


def _call_given(codebase: Codebase, place: Span) -> Node | None:
    """The call that a text is written in, or the only one that is given the constant which holds it."""
    around = codebase.holding(place)[::-1]
    store = next((one for one in around if isinstance(one, Call | nodes.Assign)), None)
    if not (
        isinstance(store, nodes.Assign) and isinstance(name := codebase.names.definition_of(store.target), Variable)
    ):
        return store
    takers = [one.parent for one in codebase.names.references(name) if isinstance(one.parent, Call)]
    return takers[0] if len(takers) == 1 else None


def _set(patch: Patch, holder: Node | None, name: str, value: Data) -> None:
    if not isinstance(holder, Call | Record) or name in shapes.entries_of(holder):
        raise Unfixable(f"`{name}` would have to be merged into code that is not edited")
    patch.add(holder, patch.codebase.editor(holder.span.path).set_option(holder, name, value))


def _marker(measure: Measure) -> tuple[str, dict[str, Data]]:
    """A marker that is moved keeps its lifetime."""
    layout = measure.layout
    dialect = (
        "cachePoint" if layout.api == "bedrock-converse" else next(iter(measure.model.dialects or ()), "cache_control")
    )
    lifetimes = [mark.marker.ttl for mark in measure.marks if mark.marker and mark.marker.ttl]
    if "?" in lifetimes:
        raise Unfixable("the marker's lifetime is not known")
    return dialect, {**_MARKERS[dialect], **({"ttl": lifetimes[-1]} if lifetimes else {})}


def _options(codebase: Codebase, layout: Layout) -> Node:
    """The call that sends a request, or the record that is its body."""
    call = codebase.expression(layout.sink)
    given = shapes.entries_of(call)
    body = next((given[name] for name in _BODIES if name in given), None)
    while isinstance(body, Call) and body.positional:  # it is serialised
        body = body.positional[0]
    if isinstance(body, nodes.Name) and len(bindings := codebase.scope(body).bindings.get(body.name, [])) == 1:
        body = getattr(bindings[0], "value", None)
    spread = [value for name, value in getattr(call, "keywords", ()) if name is None and isinstance(value, nodes.Name)]
    if len(spread) == 1 and len(bindings := codebase.scope(call).bindings.get(spread[0].name, [])) == 1:
        shared = getattr(bindings[0], "value", None)  # other calls that take these options are cured too
        if isinstance(shared, Record) and "messages" in shapes.entries_of(shared):
            flow = Flow(codebase, shared)
            body = body or (shared if flow.sinks and not flow.other_uses and not flow.stores else None)
    if body is None and isinstance(call, Call) and len(call.positional) == 1 and isinstance(call.positional[0], Record):
        return call.positional[0]
    return body or call


def _mark_last_turn(patch: Patch, measure: Measure) -> None:
    layout, (dialect, marker) = measure.layout, _marker(measure)
    ahead = measure.parts[: measure.history.position if measure.history else 0]
    if value := next((part.hole for part in ahead if measure.per_turn(part)), None):
        raise Unfixable(f"`{value.label}` changes ahead of the history, and has to move first")
    if any(part.kind in PASSING for part in measure.parts[measure.history.position if measure.history else 0 :]):
        raise Unfixable("the last turn has a value that the next turn's history will not hold")
    if measure.model.request_marker and dialect == "cache_control" and layout.api in ("anthropic", "openai-chat"):
        holder, extra = _options(patch.codebase, layout), _extra_option(patch.codebase, layout)
        if isinstance(given := shapes.entries_of(holder).get(extra), Record):
            _set(patch, given, dialect, marker)
        else:
            _set(patch, holder, *((extra, {dialect: marker}) if extra else (dialect, marker)))
    elif _is_sent_once(patch.codebase, layout.blocks[-1]):
        _mark_block(patch, measure, layout.blocks[-1])
    elif layout.api == "bedrock-converse" and measure.model.provider == "claude":
        _mark_a_copy(patch, layout, {dialect: marker})
    else:
        raise Unfixable("the last turn is kept in the history, where markers would pile up")


def _is_sent_once(codebase: Codebase, block: Block) -> bool:
    if block.kind != "text" or block.role != "user":
        return False
    flow = Flow(codebase, codebase.expression(block.span))
    return not flow.stores and not any(map(shapes.loops_around, flow.sinks))


def _mark_a_copy(patch: Patch, layout: Layout, point: Data) -> None:
    """In Converse, content is always a list."""
    codebase = patch.codebase
    messages = shapes.entries_of(holder := _options(codebase, layout)).get("messages")
    spelt = load_table("fixes")["last-turn"].get(codebase.index.file_of(holder).syntax.name)
    is_plain = messages and all(isinstance(one, nodes.Name | nodes.Field) for one in shapes.walk(messages))
    if not (messages and spelt and is_plain and holder.span == layout.sink):
        raise Unfixable("the messages are listed by code that is not edited")
    earlier, last, content = (Code(one.format(codebase.code(messages)), is_spread=True) for one in spelt)
    patch.replace(messages, codebase.editor(holder.span.path).data([earlier, {"": last, "content": [content, point]}]))


def _extra_option(codebase: Codebase, layout: Layout) -> str:
    """Where a client takes a marker for the request, if it has no option for that."""
    call, path = codebase.expression(layout.sink), layout.sink.path
    row = load_table("fixes")["request-marker"].get(codebase.index.file_of(call).syntax.name)
    if row is None or not shapes.entries_of(call).keys().isdisjoint(_BODIES):
        return ""
    is_old = row["old-client"] in layout.callee
    is_old = is_old or pins.is_held_below(codebase.index.project, path, row["package"], row["since"], row["manifests"])
    return str(row["extra"]) if is_old or layout.api != "anthropic" else ""


def _unmark(patch: Patch, measure: Measure, kept: Block) -> None:
    codebase = patch.codebase
    for mark in measure.marks:
        if mark.marker is None:
            _set(patch, _options(codebase, measure.layout), "prompt_cache_options", {"mode": "explicit"})
        elif mark.end > len(measure.shared) and mark.marker is not kept.marker:
            patch.remove(_written_marker(codebase, mark.marker))


def _written_marker(codebase: Codebase, marker: Marker) -> Node:
    node = codebase.expression(marker.span)
    if marker.dialect != "cachePoint":
        return node
    if not isinstance(node.parent.parent, nodes.List):
        raise Unfixable("the marker is added by code that is not edited")
    return node.parent


def _stable_ends(measure: Measure) -> list[tuple[Block, int]]:
    """Where a marker may go, the best place first: a block, and how many of its segments lie ahead."""
    parts = list(measure.markable)
    # A value that is not known may change. Near the end, the marker loses little by going ahead of it.
    while unknown := [at for at, part in enumerate(parts) if part.kind is Kind.UNKNOWN and part.block.kind == "text"]:
        if size(parts[unknown[-1] :]).middle >= measure.tenth or not measure.may_fill_floor(size(parts[: unknown[-1]])):
            break
        del parts[unknown[-1] :]
    ends = []
    reach = measure.markable if measure.history else parts  # a conversation caches what it starts with anyway
    for ahead in (parts, reach):
        own = [part for part in ahead if part.block is ahead[-1].block]
        # A few words that open a block which goes on to change are not worth a split.
        if own and (own[-1].segments[-1] is own[-1].block.segments[-1] or size(own).middle >= measure.tenth):
            ends.append((own[-1].block, sum(len(part.segments) for part in own)))
    whole = [part.block for part in reach if part.segments[-1] is part.block.segments[-1]]
    tools = [block for block in whole if block.role == "tool" and block.section == "tools"]
    ends += [(block, len(block.segments)) for block in (*whole[-1:], *tools[-1:])]
    return list(dict.fromkeys(ends))


def _mark_stable_text(patch: Patch, measure: Measure, end: tuple[Block, int]) -> None:
    block, stable = end
    if block.section == "tools":
        tool = patch.codebase.expression(block.span)
        if not isinstance(tool.parent, nodes.List) or shapes.loops_around(tool) != shapes.loops_around(tool.parent):
            raise Unfixable("the tools are listed by code that is not edited")
        Flow(patch.codebase, tool).check_only_sent("the tool")
        _mark_record(patch, measure, tool)
    elif stable == len(block.segments):
        _mark_block(patch, measure, block)
    else:
        _split(patch, measure, block, stable)


def _written(codebase: Codebase, block: Block) -> Expression:
    """What is put into a record afterwards is known by the place that it is put in."""
    node = codebase.expression(block.span)
    if isinstance(statement := node.parent, nodes.Assign) and statement.target is node:
        node = statement.value
    is_added = isinstance(statement := shapes.statement_of(node), nodes.Assign) and shapes.is_augmented(statement)
    if isinstance(node, Record) or node.span in codebase.by_sink or (is_added and node.parent is statement):
        raise Unfixable("the request is built by code that is not edited")
    return node


def _content(patch: Patch, measure: Measure, block: Block) -> tuple[Expression, bool]:
    """The expression of a block's text, and whether that is in a block's record already."""
    layout, node = measure.layout, _written(patch.codebase, block)
    is_instructions = layout.api == "openai-responses" and (block.role == "assistant" or block.message_span is None)
    if layout.api not in words.listed("apis", "blocks") or is_instructions:
        raise Unfixable("that text takes no marker in this API")
    is_added_in_loop = shapes.loops_around(node) and cuts.added_to(shapes.statement_of(node))
    if is_added_in_loop or patch.codebase.scope(node).is_closure:
        raise Unfixable("its block is made in a loop, so each pass would add a marker")
    Flow(patch.codebase, node).check_only_sent("the block")
    return node, isinstance(node.parent, Record) and shapes.entries_of(node.parent).get("text") is node


def _block(measure: Measure, code: str) -> dict[str, Data]:
    if measure.layout.api == "bedrock-converse":
        return {"text": Code(code)}
    return {"type": "input_text" if measure.layout.api == "openai-responses" else "text", "text": Code(code)}


def _marked(measure: Measure, code: str) -> list[Data]:
    dialect, marker = _marker(measure)
    block = _block(measure, code)
    return [block, {dialect: marker}] if dialect == "cachePoint" else [{**block, dialect: marker}]


def _mark_block(patch: Patch, measure: Measure, block: Block) -> None:
    codebase, (node, is_in_record) = patch.codebase, _content(patch, measure, block)
    editor = codebase.editor(node.span.path)
    if is_in_record:
        _mark_record(patch, measure, node.parent)
    elif is_text(codebase, node, filled=True):
        patch.wrap(node, lambda code: editor.data(_marked(measure, code)))
    elif all(isinstance(one, nodes.Name | nodes.Field | nodes.Index | nodes.Literal) for one in shapes.walk(node)):
        _mark_if_text(patch, measure, node, codebase.code(node))
    elif is_text(codebase, node) and all(_has_text(one, node) for one in codebase.by_sink[measure.layout.sink]):
        patch.wrap(node, lambda code: editor.data(_marked(measure, code)))
    else:
        _mark_if_text(patch, measure, node, patch.hoist(node, [block.role, "prompt"]))


def _mark_if_text(patch: Patch, measure: Measure, node: Expression, variable: str) -> None:
    """An empty block is refused, and a list is no block's text."""
    codebase, editor = patch.codebase, patch.codebase.editor(node.span.path)
    guarded = editor.if_text(variable, editor.data(_marked(measure, variable)), is_text(codebase, node))
    patch.replace(node, guarded)


def _has_text(layout: Layout, node: Node) -> bool:
    return any(block.span == node.span and any(one.text.strip() for one in block.segments) for block in layout.blocks)


def _mark_record(patch: Patch, measure: Measure, record: Node) -> None:
    dialect, marker = _marker(measure)
    if dialect != "cachePoint":
        _set(patch, record, dialect, marker)
    elif isinstance(record.parent, nodes.List):
        marks, item = item_of(patch.codebase, record)
        patch.add(record, marks.insert(patch.codebase.editor(record.span.path).data({dialect: marker}), item))
    else:
        raise Unfixable("its blocks are listed by code that is not edited")


def _handed_on(codebase: Codebase, text: Expression, content: Expression) -> Expression:
    """A builder may give blocks in place of text, if nothing is done with its result but to send it."""
    while (call := shapes.call_of(text.parent)) and words.is_call_of("filling", call):
        text = call
    if codebase.scope(text).is_function and is_only_handed_on(codebase, text, content):
        return text
    return content


def _split(patch: Patch, measure: Measure, block: Block, stable: int) -> None:
    """The changing end of a block gets a block of its own. No character is added or lost."""
    codebase, (node, is_in_record) = patch.codebase, _content(patch, measure, block)
    reading = Reading(block, Writings(codebase))
    first = next(at for at, value in reading.values.items() if value in block.segments[stable:])
    tail = Passage(passages.around(reading.text, first).start, len(reading.text.rstrip()))
    if tail.end - tail.start > passages.MAX_LENGTH:
        raise Unfixable("its block goes on with changing text, and would have to be split")
    cut, *others = cuts.cuts_for(reading, tail)
    if others or cut.unit or cut.written.text[cut.end :].strip():
        raise Unfixable("its block is put together in several places, and would have to be split there")
    if not any(isinstance(part, str) and part.strip() for part in cut.written.contents(cut.start, cut.end)):
        raise Unfixable("the changing end would get a block of its own, and may be empty")
    origin = cut.written.root
    if origin and not is_in_record and codebase.scope(origin) is not codebase.scope(node):
        node = _handed_on(codebase, origin, node)
    if not (is_in_record or is_text(codebase, node)):
        raise Unfixable("the content may be text or a list")
    pieces = Carrier(patch, Route(codebase, reading, cut), node).pieces(reading, [cut])
    rest = _block(measure, as_code(codebase, [*pieces, *filter(None, [reading.text[tail.end :]])], node))
    editor = codebase.editor(node.span.path)
    patch.split(cut)
    if not is_in_record:
        patch.wrap(node, lambda code: editor.data([*_marked(measure, code), rest]))
        return
    record, dialect = node.parent, _marker(measure)[0]
    if not isinstance(record.parent, nodes.List):
        raise Unfixable("its blocks are listed by code that is not edited")
    if not block.marker:
        _mark_record(patch, measure, record)
    follows = record.parent.items[record.parent.items.index(record) + bool(block.marker and dialect == "cachePoint")]
    marks, item = item_of(codebase, follows)
    patch.add(record, marks.insert(editor.data(rest), item))
