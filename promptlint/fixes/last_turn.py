"""Marks the last turn of a history, so that no marker is kept with it."""

from promptlint.config.tables import load_table
from promptlint.fixes import pins
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Code, Data, NotThisWay, Unfixable
from promptlint.fixes.flow import Flow
from promptlint.fixes.gains import PASSING
from promptlint.fixes.marked_blocks import mark_block, marker_for, set_option
from promptlint.fixes.patch import Patch
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Call, Node, Record
from promptlint.model.layout import Block, Layout
from promptlint.providers.measure import Measure

_BODIES = ("json", "body", "data")  # of a request that is posted without an SDK


def options_of(codebase: Codebase, layout: Layout) -> Node:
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


def mark_last_turn(patch: Patch, measure: Measure) -> None:
    layout, (dialect, marker) = measure.layout, marker_for(measure)
    ahead = measure.parts[: measure.history.position if measure.history else 0]
    if value := next((part.hole for part in ahead if measure.per_turn(part)), None):
        raise Unfixable(f"`{value.label}` changes ahead of the history, and has to move first")
    if any(part.kind in PASSING for part in measure.parts[measure.history.position if measure.history else 0 :]):
        raise Unfixable("the last turn has a value that the next turn's history will not hold")
    if measure.model.request_marker and dialect == "cache_control" and layout.api in ("anthropic", "openai-chat"):
        holder, extra = options_of(patch.codebase, layout), _extra_option(patch.codebase, layout)
        if isinstance(given := shapes.entries_of(holder).get(extra), Record):
            set_option(patch, given, dialect, marker)
        else:
            set_option(patch, holder, *((extra, {dialect: marker}) if extra else (dialect, marker)))
    elif _is_sent_once(patch.codebase, layout.blocks[-1]):
        mark_block(patch, measure, layout.blocks[-1])
    elif layout.api == "bedrock-converse" and measure.model.provider == "claude":
        _mark_a_copy(patch, layout, {dialect: marker})
    elif layout.reach == "agent":
        raise NotThisWay("the framework builds the last turn")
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
    messages = shapes.entries_of(holder := options_of(codebase, layout)).get("messages")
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
