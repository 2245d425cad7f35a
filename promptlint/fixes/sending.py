"""Adds a marker as a request leaves, whatever code has built its parts, and changes nothing that is kept."""

from promptlint.config.tables import load_table
from promptlint.fixes import split_label, words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Code, NotThisWay, Unfixable
from promptlint.fixes.flow import Flow, is_new, reads
from promptlint.fixes.marked_blocks import ANY_VENDOR, helper_for, is_plain, label_behind, mark_stable_text, marker_for
from promptlint.fixes.options import held_back, set_option
from promptlint.fixes.patch import Patch
from promptlint.fixes.switches import is_any_vendor
from promptlint.fixes.text_types import is_text
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside, Variable
from promptlint.ir.nodes import Call, Node, Record
from promptlint.model.layout import Block, Layout
from promptlint.providers.measure import PASSING, Measure

_NOT_EDITED = "its `{}` are put together by code that is not edited"
_BODIES = ("json", "body", "data", "content")  # of a request that is posted without an SDK


def passing_turns(measure: Measure) -> int:
    """How many messages at the end have a value, or follow one, that the next turn's history will not hold."""
    behind = measure.parts[measure.history.position :] if measure.history else ()
    first = next((part.position for part in behind if part.kind in PASSING), len(measure.parts))
    return len({part.block.message for part in measure.parts[first:]})


def is_in_call(codebase: Codebase, layout: Layout, block: Block) -> bool:
    """Whether a block is written among the arguments of the provider's own call, so that no other code handles it."""
    around = [one for one in codebase.holding(block.span) if layout.sink.contains(one.span) and one.span != block.span]
    holders = (one for one in around[1:] if not (isinstance(one, nodes.Operator) and one.operator == "+"))
    is_direct = bool(around) and all(isinstance(one, Record | nodes.List) for one in holders)
    return is_direct and layout.api in words.listed("apis", "unwrapped")


def mark_in_call(patch: Patch, measure: Measure, block: Block) -> None:
    mark_stable_text(patch, measure, (block, len(block.segments)))


def mark_request(patch: Patch, measure: Measure) -> None:
    """The provider puts a marker of the whole request on its last block."""
    codebase, layout, (dialect, marker) = patch.codebase, measure.layout, marker_for(measure, is_last=True)
    _check_last_turn(measure)
    is_taken = dialect == "cache_control" and measure.model.request_marker and not is_any_vendor(measure)
    extra = _extra_option(codebase, layout) if is_taken and not passing_turns(measure) else None
    if extra is None or not _has_one_platform(codebase, layout):
        raise NotThisWay(_NOT_EDITED.format("messages"))
    options = options_of(codebase, layout)
    if _may_be_given(codebase, options, dialect):
        raise NotThisWay(f"a caller may pass `{dialect}` too")
    set_option(patch, options, extra or dialect, {dialect: marker} if extra else marker)


def _may_be_given(codebase: Codebase, options: nodes.Node | None, name: str) -> bool:
    """A keyword of a project's own function may be spread into the call, which raises if it has that one already."""
    if not isinstance(options, nodes.Call) or all(key for key, _ in options.keywords):
        return False
    return any(isinstance(one, nodes.Call) and one.span not in codebase.by_sink for one in codebase.with_key(name))


def mark_last_turn(patch: Patch, measure: Measure) -> None:
    last, passing = measure.layout.blocks[-1], passing_turns(measure)
    _check_last_turn(measure)
    is_sent_once = last.kind == "text" and last.role == "user" and is_in_call(patch.codebase, measure.layout, last)
    if is_sent_once and not passing and not is_any_vendor(measure):
        mark_in_call(patch, measure, last)
    else:
        mark_a_copy(patch, measure, "messages", form="but-last" if passing else "")


def mark_later_turns(patch: Patch, measure: Measure) -> None:
    """For a wrapper whose other callers send one message each, which would be written to the cache in vain."""
    _check_last_turn(measure)
    if passing_turns(measure):
        raise NotThisWay(_NOT_EDITED.format("messages"))
    mark_a_copy(patch, measure, "messages", form="later-turns")


def _check_last_turn(measure: Measure) -> None:
    if measure.layout.api not in words.listed("apis", "unwrapped") or measure.layout.reach != "request":
        raise NotThisWay("the framework builds the last turn")
    if passing_turns(measure) > 1:
        raise Unfixable("the last turns have a value that the next turn's history will not hold")


def split_last_message(patch: Patch, measure: Measure, end: tuple[Block, int]) -> None:
    """The stable start of the last message is marked in a copy, so that other code and other vendors see no change."""
    (block, stable), codebase, layout = end, patch.codebase, measure.layout
    is_own = layout.api in words.listed("apis", "unwrapped") and layout.api != "openai-responses"
    if not is_own or block is not layout.blocks[-1] or block.section != "messages":
        raise NotThisWay(_NOT_EDITED.format("messages"))
    label = label_behind(codebase, block, stable)
    body = _body(codebase, layout)
    given = _entry(codebase, body, "messages")
    # What the call's own function is given: the text, or else all of the messages.
    scope, helper = codebase.scope(given or body).named, helper_for(patch, measure, body, "start")
    inputs = (*codebase.holding(block.span)[-1:], given)
    passed = next((one for one in inputs if split_label.is_parameter(codebase, one, scope)), None)
    if passed is None and len({one.prompt for one in codebase.by_sink[layout.sink]}) > 1:
        raise NotThisWay(f"`{scope.title}` serves other prompts, and cannot be told what to cache of this one")
    until = split_label.passed_to(patch, passed or body, label, layout, helper)
    mark_a_copy(patch, measure, "messages", kind="start", argument=until)


def mark_a_copy(patch: Patch, measure: Measure, key: str, kind: str = "", form: str = "", argument: str = "") -> None:
    """The request's `messages`, `system` or `tools` go through a small function, which is added to the file.

    `kind` names the function's row, and `form` how it is called, if those are not the plain ones.
    """
    codebase, layout = patch.codebase, measure.layout
    if layout.api not in words.listed("apis", "unwrapped"):
        raise NotThisWay("the framework builds the request")
    body, kind = _body(codebase, layout), kind or (key if key == "messages" else "list")
    if kind == "messages" and layout.api == "bedrock-converse" and measure.model.provider != "claude":
        raise Unfixable("the last turn may be a tool's result, which takes no marker for this model")
    given, editor = _entry(codebase, body, key), codebase.editor(body.span.path)
    if isinstance(given, Call) and key == "system" and shapes.last_name(given) in words.helper_names():
        raise Unfixable(f"`{shapes.last_name(given)}` marks it already")
    if given is None and _is_encoded(codebase, body, layout):
        raise NotThisWay(_NOT_EDITED.format(key))
    if given is None and key == "system" and _is_options(body, layout):
        patch.wrap(body, f"{helper_for(patch, measure, body, 'options')['name']}({{}})".format)  # it may be left out
        return
    helper = helper_for(patch, measure, body, kind)
    model = _model(codebase, measure, body, given or body) if is_any_vendor(measure) else ""
    more, plain = "".join(f", {one}" for one in (argument, model) if one), helper["name"] + "({0}{1})"
    if (call := helper.get(form) if form else plain) is None:
        raise NotThisWay(_NOT_EDITED.format(key))
    if given is None and key == "messages" and is_plain(body):
        options = codebase.code(body)
        entry = Code(call.format(f"{options}[{editor.data(key)}]", more))
        patch.replace(body, editor.data({"": Code(options, is_spread=True), key: entry}))
    elif given and not form:
        patch.wrap(given, lambda code: plain.format(code, more))
    elif given and is_plain(given):
        patch.replace(given, call.format(codebase.code(given), more))
    elif form != "but-last" or given is None:
        raise NotThisWay(_NOT_EDITED.format(key))
    elif isinstance(given, nodes.List) and given.items[1:] and isinstance(history := given.items[-2], nodes.Spread):
        patch.wrap(history.value, lambda code: plain.format(code, more))
    else:
        raise Unfixable("the last turn has a value that the next turn's history will not hold")


def _is_encoded(codebase: Codebase, body: Node, layout: Layout) -> bool:
    """Whether the call sends it as it is, so that it is text by then."""
    given = shapes.entries_of(codebase.expression(layout.sink))
    return any(given.get(name) is body for name in _BODIES if name != "json")


def _is_options(body: Node, layout: Layout) -> bool:
    """Whether it gives all the options of a request that has its `system` beside its `messages`."""
    return layout.api in ("anthropic", "bedrock-invoke") and body.span != layout.sink and not isinstance(body, Record)


def _model(codebase: Codebase, measure: Measure, body: Node, user: Node) -> str:
    """The model's ID as code where `user` stands, to tell at run time whose it is."""
    options = _record(codebase, body) or body
    model = shapes.entries_of(options).get("modelId")
    variable = codebase.names.definition_of(body)
    uses = (use.parent for use in reads(codebase, variable)) if isinstance(variable, Variable) else ()
    is_replaced = any(shapes.last_name(one) == "modelId" and getattr(one.parent, "target", None) is one for one in uses)
    if model and not is_replaced and measure.model.provider in (measure.model.id or ""):
        if shapes.statement_of(user) is not shapes.statement_of(options):
            return f"{codebase.code(body)}[{codebase.editor(body.span.path).data('modelId')}]"
        if is_plain(model):
            return codebase.code(model)
    raise Unfixable(ANY_VENDOR)


def _entry(codebase: Codebase, body: Node, key: str) -> Node | None:
    """The one expression that gives an option, if no code reads or changes that before it is sent."""
    if key == "tools" and (config := _entry(codebase, body, "toolConfig")):
        return shapes.entries_of(config.yes if isinstance(config, nodes.Conditional) else config).get(key)
    record, variable = _record(codebase, body), codebase.names.definition_of(body)
    if record is None or not isinstance(variable, Variable):
        return shapes.entries_of(body).get(key)
    given = [one for one in (shapes.entries_of(record).get(key),) if one]
    for use in reads(codebase, variable):
        place, statement = use.parent, shapes.statement_of(use)
        name = shapes.text_of(place.key) if isinstance(place, nodes.Index) else None
        if name == key and isinstance(statement, nodes.Assign) and statement.target is place:
            if shapes.is_augmented(statement):
                return None
            given.append(statement.value)
        elif name == key or not (name or use is body or place.span in codebase.by_sink):
            return None
    return given[0] if len(given) == 1 and _is_left_alone(codebase, given[0], body) else None


def _is_left_alone(codebase: Codebase, given: Node, use: Node) -> bool:
    """Whether a copy that is made with the options would still be up to date when they are sent."""
    made, sent = shapes.statement_of(given).span, use.span
    if shapes.loops_around(use) != shapes.loops_around(given) or sent < made:
        return False
    code = (one for statement in codebase.scope(given).node.body for one in shapes.walk(statement))
    later = (one for one in code if made < one.span < sent and not made.contains(one.span))
    between = [one for one in later if not one.span.contains(sent)]
    named = set(map(shapes.dotted, shapes.walk(given))) - {""}
    is_own = is_new(codebase, given) or is_text(codebase, given)  # any call may add to a list that others hold
    return not any(shapes.dotted(one) in named or (isinstance(one, Call) and not is_own) for one in between)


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
    if platforms == {"anthropic"} and _may_be_relayed(codebase):
        return False
    call, resellers = codebase.expression(layout.sink), words.listed("apis", "resellers")
    meanings = codebase.names.meanings(call.callee) if isinstance(call, Call) else ()
    if clients := [one.name for one in meanings if isinstance(one, Outside)]:
        return len(platforms) == 1 and not any(name in client for name in resellers for client in clients)
    return len(platforms) == 1 and not (layout.api == "anthropic" and any(map(codebase.index.mentions, resellers)))


def _may_be_relayed(codebase: Codebase) -> bool:
    """A client that is given an address may get to Bedrock through a relay. Each such server takes a marked block."""
    names = words.listed("apis", "own-clients")
    files = codebase.index.files_with(*names, *(f".{name}" for name in names), *(f"+{name}" for name in names))
    uses = (one for file in files for name in names for one in (*file.names.get(name, ()), *file.fields.get(name, ())))
    options = {key for call in filter(None, map(shapes.call_of, uses)) for key in shapes.entries_of(call)}
    return not options.isdisjoint(words.listed("apis", "addresses"))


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
