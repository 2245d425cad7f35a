"""Adds a marker as a request leaves, whatever code has built its parts, and changes nothing that is kept."""

from contextlib import suppress

from promptlint.config.tables import load_table
from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Code, NotThisWay, Unfixable
from promptlint.fixes.flow import Flow
from promptlint.fixes.gains import PASSING
from promptlint.fixes.marked_blocks import helper_for, mark_block, marker_for
from promptlint.fixes.options import held_back, set_option
from promptlint.fixes.patch import Patch
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside
from promptlint.ir.nodes import Call, Node, Record
from promptlint.model.layout import Block, Layout
from promptlint.providers.measure import Measure

_BODIES = ("json", "body", "data", "content")  # of a request that is posted without an SDK


def passing_turns(measure: Measure) -> int:
    """How many messages at the end have a value, or follow one, that the next turn's history will not hold."""
    behind = measure.parts[measure.history.position :] if measure.history else ()
    first = next((part.position for part in behind if part.kind in PASSING), len(measure.parts))
    return len({part.block.message for part in measure.parts[first:]})


def mark_last_turn(patch: Patch, measure: Measure) -> None:
    layout, (dialect, marker), passing = measure.layout, marker_for(measure, is_last=True), passing_turns(measure)
    if layout.api not in words.listed("apis", "unwrapped") or layout.reach != "request":
        raise NotThisWay("the framework builds the last turn")
    if passing > 1:
        raise Unfixable("the last turns have a value that the next turn's history will not hold")
    extra = _extra_option(patch.codebase, layout) if dialect == "cache_control" and not passing else None
    if measure.model.request_marker and extra is not None and _has_one_platform(patch.codebase, layout):
        with suppress(Unfixable):  # the option may be among those that are spread
            options = options_of(patch.codebase, layout)
            set_option(patch, options, extra or dialect, {dialect: marker} if extra else marker)
            return
    if not passing and _is_sent_once(patch.codebase, layout, layout.blocks[-1]):
        mark_block(patch, measure, layout.blocks[-1])
    elif dialect == "cachePoint" and measure.model.provider != "claude":
        raise Unfixable("the last turn may be a tool's result, which takes no marker for this model")
    else:
        mark_a_copy(patch, measure, "messages", but_last=bool(passing))


def _is_sent_once(codebase: Codebase, layout: Layout, block: Block) -> bool:
    if block.kind != "text" or block.role != "user":
        return False
    return shapes.statement_of(codebase.expression(block.span)) is shapes.statement_of(codebase.expression(layout.sink))


def mark_a_copy(patch: Patch, measure: Measure, key: str, but_last: bool = False) -> None:
    """The request's `messages`, `system` or `tools` go through a small function, which is added to the file."""
    codebase, layout = patch.codebase, measure.layout
    if layout.api not in words.listed("apis", "unwrapped"):
        raise NotThisWay(f"its `{key}` are put together by code that is not edited")
    body, (dialect, _) = _body(codebase, layout), marker_for(measure, is_last=key == "messages")
    helper = helper_for(patch, measure, body, key if key == "messages" else "list")
    editor, name = codebase.editor(body.span.path), helper["name"]
    record = _record(codebase, body) or body
    if key == "tools" and dialect == "cachePoint":
        record = shapes.entries_of(record).get("toolConfig", record)
        record = record.yes if isinstance(record, nodes.Conditional) else record
    given = shapes.entries_of(record).get(key)
    if given and (shapes.statement_of(given) is shapes.statement_of(body) or _is_left_alone(given, key, body)):
        if not but_last:
            patch.wrap(given, lambda code: f"{name}({code})")
        elif isinstance(given, nodes.List) and isinstance(history := given.items[:-1][-1], nodes.Spread):
            patch.wrap(history.value, lambda code: f"{name}({code})")
        elif shapes.dotted(given) == (code := codebase.code(given)):
            patch.replace(given, helper["but-last"].format(code))
        else:
            raise Unfixable("the last turn has a value that the next turn's history will not hold")
    elif key == "messages" and not but_last and shapes.dotted(body) == (code := codebase.code(body)):
        marked = Code(f"{name}({code}[{editor.data(key)}])")
        patch.replace(body, editor.data({"": Code(code, is_spread=True), key: marked}))
    else:
        raise NotThisWay(f"its `{key}` are put together by code that is not edited")


def mark_in_options(patch: Patch, measure: Measure) -> None:
    """For a `system` option that other code reads, adds to, or may leave out."""
    body = _body(patch.codebase, measure.layout)
    if measure.layout.api != "anthropic" or not isinstance(body, nodes.Name | nodes.Field):
        raise NotThisWay("its options are put together by code that is not edited")
    name = helper_for(patch, measure, body, "options")["name"]
    patch.wrap(body, lambda code: f"{name}({code})")


def _is_left_alone(given: Node, key: str, use: Node) -> bool:
    """Whether a copy that is made with the options would still be up to date when they are sent."""
    made, places = shapes.statement_of(given), [shapes.statement_of(use), *(one for one, _ in shapes.enclosing(use))]
    last = next((one for one in places if one.block is made.block), None)
    if last is None or shapes.loops_around(use) != shapes.loops_around(given):
        return False
    named = {key, *(shapes.last_name(one) for one in shapes.walk(given))} - {""}
    between = (one for statement in made.block[made.position + 1 : last.position + 1] for one in shapes.walk(statement))
    return not any(shapes.last_name(one) in named and one.span < use.span for one in between)


def _body(codebase: Codebase, layout: Layout) -> Node:
    """The call that sends a request, or what that is given as all of its options."""
    call = codebase.expression(layout.sink)
    given = shapes.entries_of(call)
    if body := next((given[name] for name in _BODIES if name in given), None):
        while isinstance(value := _value_of(codebase, body), Call) and words.is_call_of("serialising", value):
            body = getattr(value.callee, "owner", body) if shapes.last_name(value) == "encode" else value.positional[0]
        return body
    if not isinstance(call, Call):
        return call
    whole = [value for name, value in call.keywords if name is None and "messages" not in given]
    whole += [one for one in call.positional if isinstance(one, Record) and len(call.positional) == 1]
    return whole[0] if len(whole) == 1 else call


def _value_of(codebase: Codebase, node: Node) -> Node:
    bindings = codebase.scope(node).bindings.get(node.name, []) if isinstance(node, nodes.Name) else []
    return bindings[0].value if len(bindings) == 1 and isinstance(bindings[0], nodes.Assign) else node


def _record(codebase: Codebase, body: Node) -> Record | None:
    """Where the options are written, if they are only sent. Other calls that take them are cured too."""
    record = _value_of(codebase, body)
    if not isinstance(record, Record) or record is body:
        return record if isinstance(record, Record) else None
    flow = Flow(codebase, record)
    return record if flow.sinks and not flow.other_uses and not flow.stores else None


def options_of(codebase: Codebase, layout: Layout) -> Node:
    """What an option of the request is added to."""
    call, body = codebase.expression(layout.sink), _body(codebase, layout)
    if shapes.entries_of(call).keys().isdisjoint(_BODIES):
        record = _record(codebase, body)
        return record if record and "messages" in shapes.entries_of(record) else call
    return _value_of(codebase, body)


def _has_one_platform(codebase: Codebase, layout: Layout) -> bool:
    """A layout shows one client, though a setting may pick among several that have the same methods."""
    platforms = {one.platform or "anthropic" * (one.api == "anthropic") for one in codebase.by_sink[layout.sink]}
    call, resellers = codebase.expression(layout.sink), words.listed("apis", "resellers")
    meanings = codebase.names.meanings(call.callee) if isinstance(call, Call) else ()
    if clients := [one.name for one in meanings if isinstance(one, Outside)]:
        return len(platforms) == 1 and not any(name in client for name in resellers for client in clients)
    return len(platforms) == 1 and not (layout.api == "anthropic" and any(map(codebase.index.mentions, resellers)))


def _extra_option(codebase: Codebase, layout: Layout) -> str | None:
    """Where a client takes a marker for the request, if it may have no option for that. None if it takes none."""
    call, project = codebase.expression(layout.sink), codebase.index.project
    row = load_table("fixes")["request-marker"].get(codebase.index.file_of(call).syntax.name)
    if row is None or not shapes.entries_of(call).keys().isdisjoint(_BODIES):
        return ""
    if "extra" not in row:
        return None if layout.api == "anthropic" and held_back(project, layout.sink.path, row["since"]) else ""
    is_old = row["old-client"] in layout.callee or held_back(project, layout.sink.path, row["since"], or_allowed=True)
    return str(row["extra"]) if is_old or layout.api != "anthropic" else ""
