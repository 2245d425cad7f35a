"""Moves facts out of the system prompt, to the user's last message or to one beside it."""

from collections.abc import Callable, Sequence

from promptlint.fixes import cuts, meaning, reordering, words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Change, Code, NotThisWay, Unfixable, changed
from promptlint.fixes.flow import Flow, is_pair, reads
from promptlint.fixes.moves import Move
from promptlint.fixes.patch import Patch, as_code, item_of
from promptlint.fixes.sentences import GAP
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Reading
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Caller, arguments_for
from promptlint.ir.names import Variable
from promptlint.ir.nodes import Call, Expression, Node
from promptlint.model.layout import Block, Layout

Way = Callable[[Patch, Sequence[Move], Layout], None]


def ways() -> list[Way]:
    """From the smallest edit to the largest."""
    return [_into_its_text, _into_its_template, _into_its_blocks, _beside_it, into_a_copy]


def _users_message(layout: Layout) -> Block:
    block = next((one for one in layout.blocks[::-1] if one.role == "user" and one.kind == "text"), None)
    if block is None:
        raise Unfixable("the user's message is out of sight")
    if meaning.is_data(layout, block):
        raise Unfixable("the user's message is data, which nothing may join")
    return block


def _into_its_text(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    codebase, block = patch.codebase, _users_message(layout)
    content = codebase.expression(block.span)
    is_typed = shapes.entries_of(content.parent).get("text") is content  # a block's `text` can be nothing else
    node = _given(codebase, content, moves[0], layout)
    if block.marker or not (is_typed or is_text(codebase, node) or is_text(codebase, content)):
        raise NotThisWay("the user's content may be text or a list")
    reading = Reading(block, moves[0].reading.writings)
    written = reading.writings.of(node)
    if reordering.is_template(reading, written) or is_pair(content.parent):
        raise NotThisWay("the user's message is a template")
    _check_not_kept(codebase, node)
    cue = meaning.cue_start(reading.text)
    spot = reading.spot(cue) if cue else None
    if cue is None or (spot and spot.written is written):
        ahead = written.text[: spot.start] if spot else written.text
        patch.insert(written, len(ahead.rstrip()), reordering.appended(patch, moves, node))
    else:
        patch.insert(written, 0, [*reordering.carried(patch, moves, node), GAP])


def _into_its_template(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    """Templates that are listed together are filled together."""
    reading = Reading(_users_message(layout), moves[0].reading.writings)
    spot = reading.spot(len(reading.text.rstrip()) - 1) if reading.text.strip() else None
    roots = [
        written.root for written in (spot and spot.written, *(cut.written for m in moves for cut in m.cuts)) if written
    ]
    is_together = all(roots) and len({shapes.statement_of(root) for root in roots if root}) == 1
    if not (spot and is_together and reordering.is_template(reading, spot.written)) or meaning.cue_start(reading.text):
        raise NotThisWay("the user's message is built apart from it")
    for move in moves:
        move.route.flow.check_only_sent("the text")
        for cut in move.cuts:
            patch.insert(spot.written, spot.end, [GAP, *reordering.as_written(patch, cut)])
    reordering.take_out(patch, moves)


def _into_its_blocks(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    record = patch.codebase.expression(_users_message(layout).span).parent
    _check_not_kept(patch.codebase, record)
    reordering.add_block(patch, moves, record)


def _beside_it(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    """A message of its own is right whatever the user's content is."""
    codebase, block = patch.codebase, _users_message(layout)
    _check_repeated_role(layout)
    message, content = codebase.expression(block.message_span), codebase.expression(block.span)
    if (
        content.parent is not message
        or is_pair(message)
        or len(shapes.children(message)) > (4 if isinstance(message, nodes.Record) else 3)
    ):
        raise Unfixable("the user's message has a form that is not copied")
    _check_not_kept(codebase, message)
    for holder in Flow(codebase, message).expressions:
        if isinstance(holder, nodes.Slice | nodes.Index) or words.is_call_of("measuring", holder.parent):
            raise NotThisWay("messages are counted, or picked by their position")
    statement, is_ahead = shapes.statement_of(message), meaning.cue_start(meaning.plain(block)) is not None
    text = as_code(codebase, reordering.carried(patch, moves, message, alone=True), message)
    marks = codebase.marks(message.span.path)
    if isinstance(message.parent, nodes.List):
        start, end = codebase.extent(message)
        code = changed(marks.text[start:end], [Change(*codebase.extent(content), text)], start)
        code = code.replace(f"\n{marks.margin(start)}", "\n")
        patch.add(message, marks.insert(code, item_of(codebase, message)[1], is_ahead))
    elif cuts.addition(statement) is message:
        start, end = codebase.extent(statement)
        margin, (first, last) = marks.margin(start), marks.lines(start, end)
        code = changed(
            marks.text[start:end], [Change(*codebase.extent(content), text.replace("\n", f"\n{margin}"))], start
        )
        at = first if is_ahead else last
        patch.add(message, [Change(at, at, f"{margin}{code}\n")])
    else:
        raise Unfixable("the user's message is listed by code that is not edited")


def into_a_copy(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    """A history that is kept is left as it is: only what is sent gets one more message."""
    block, loops = _users_message(layout), shapes.loops_around(patch.codebase.expression(layout.sink))
    _check_repeated_role(layout)
    if block is not layout.blocks[-1]:
        raise NotThisWay("the user's message is not the last")
    if loops and not loops[-1].span.contains(block.span):
        raise Unfixable("a later pass of the loop may end in a tool's result")
    add_message(patch, moves, layout, "user")


def add_message(patch: Patch, moves: Sequence[Move], layout: Layout, role: str) -> None:
    """At the end of what is sent."""
    codebase, last = patch.codebase, layout.blocks[-1]
    messages = _messages_sent(codebase, layout)
    is_open = last.role != "assistant" and meaning.cue_start(meaning.plain(last)) is None
    if messages is None or not is_open:
        raise NotThisWay("the request's messages are listed by code that is not edited")
    editor = codebase.editor(messages.span.path)
    message = reordering.as_last_items(patch, moves, messages, lambda text: {"role": role, "content": text})
    if isinstance(messages, nodes.List):
        code = editor.data([message])[1:-1] if isinstance(message, Code) else editor.data(message)
        patch.add(messages, codebase.marks(messages.span.path).append(code, codebase.extent(messages)[1]))
    elif isinstance(messages, nodes.Name | nodes.Field | nodes.Index | Call) and not getattr(
        messages, "awaited", False
    ):
        patch.wrap(messages, lambda code: editor.data([Code(code, is_spread=True), message]))
    elif isinstance(messages, nodes.Operator) and messages.operator == "+":
        patch.wrap(messages, lambda code: f"{code} + {editor.data([message])}")
    else:
        raise Unfixable("the messages are listed by code that is not edited")


def _messages_sent(codebase: Codebase, layout: Layout) -> Expression | None:
    """A list that takes records with `role` and `content`. LangChain is also called with texts and prompts."""
    call = codebase.expression(layout.sink)
    if layout.api in words.listed("apis", "plain-messages"):
        return shapes.entries_of(call).get("messages")
    if layout.api == "openai-responses":  # its input may be text, and the server may keep it
        options = shapes.entries_of(call)
        is_listed = any(one.message_span for one in layout.blocks)
        return options.get("input") if is_listed and options.keys().isdisjoint(words.listed("apis", "held")) else None
    if layout.api != "langchain" or layout.reach != "request" or not isinstance(call, Call) or not call.positional:
        return None
    given, first = call.positional[0], next((one.message_span for one in layout.blocks if one.message_span), None)
    bindings = codebase.scope(given).bindings.get(given.name, []) if isinstance(given, nodes.Name) else []
    listed = bindings[0].value if len(bindings) == 1 and isinstance(bindings[0], nodes.Assign) else given
    listed = listed.operands[0] if isinstance(listed, nodes.Operator) and listed.operator == "+" else listed
    if not isinstance(listed, nodes.List) or not listed.items or not first:
        return None
    opening = codebase.scope(listed).bindings.get(getattr(listed.items[0], "name", ""), [])
    return given if any(one.span.contains(first) for one in (listed, *opening)) else None


def _given(codebase: Codebase, node: Expression, move: Move, layout: Layout) -> Expression:
    """The argument that a wrapper or a helper makes its message of, in a function that has the passage at hand."""
    at_hand = {codebase.scope(stop) for stop in move.route.stops}
    while (scope := codebase.scope(node)) not in at_hand:
        name = node.name if isinstance(node, nodes.Name) else ""
        calls = [one for one in codebase.callers.of(scope) if one.how == "call"] if scope.is_function else []
        calls = [one for one in calls if one.call.span in layout.calls] or calls
        is_passed_on = name in scope.parameters and len(scope.bindings[name]) == 1 and len(calls) == 1
        given = arguments_for(scope, name, Caller(calls[0].call, calls[0].mention)) if is_passed_on else []
        if len(given) != 1 or isinstance(given[0], nodes.Spread) or len(reads(codebase, Variable(scope, name))) > 1:
            raise Unfixable(f"it is built apart from the user's message at {codebase.place(node)}")
        node = given[0]
    return node


def _check_repeated_role(layout: Layout) -> None:
    is_openai_shape = not layout.api and layout.reach == "messages"
    if not (is_openai_shape or layout.api in words.listed("apis", "repeated-roles")) or layout.platform == "custom":
        raise Unfixable("the user's content may be text or a list, and a second user message may be refused")


def _check_not_kept(codebase: Codebase, node: Node) -> None:
    """What joins a message that is kept would stay in the history."""
    flow = Flow(codebase, node)
    flow.check_only_sent("the user's message")
    if flow.stores:
        raise Unfixable(f"the user's message is kept at {codebase.place(flow.stores[0])}")
    if reader := next((one for one in flow.expressions if _is_other_reader(codebase, flow, one)), None):
        raise Unfixable(f"the user's message is read again at {codebase.place(reader)}")
    own = (one for one in flow.expressions if codebase.scope(one) is codebase.scope(node))
    if picker := next((one for one in own if _picks_messages(codebase, flow, one)), None):
        raise Unfixable(f"the user's message may be replaced or read again at {codebase.place(picker)}")
    statement, loops = shapes.statement_of(node), shapes.loops_around(node)
    bindings = codebase.scope(node).bindings.get(cuts.added_to(statement), [])
    if loops and bindings and not loops[-1].span.contains(bindings[0].span):
        raise Unfixable(f"the user's message is kept at {codebase.place(statement)}")


def _picks_messages(codebase: Codebase, flow: Flow, node: Expression) -> bool:
    """Whether it takes items of a list by their position, or takes them off."""
    is_picked = isinstance(node, nodes.Slice) or (isinstance(node, nodes.Index) and shapes.text_of(node.key) is None)
    is_taken_off = codebase.index.file_of(node).syntax.mutators.get(shapes.last_name(node)) == "shrink"
    if not (is_picked or is_taken_off):
        return False
    is_logged = words.is_call_of("logging", getattr(shapes.statement_of(node), "value", node))
    is_reply = any(stop.node in flow.sinks for stop in flow.way_to(node))
    return not is_logged and not is_reply


def _is_other_reader(codebase: Codebase, flow: Flow, node: Expression) -> bool:
    """Whether the function that sends a message also returns it, or its text is taken out for no request."""
    statement = shapes.statement_of(node)
    is_returned = node.parent is statement and isinstance(statement, nodes.Return)
    if not is_returned and not (isinstance(node, nodes.Index) and shapes.text_of(node.key) == "content"):
        return False
    if words.is_call_of("logging", getattr(statement, "value", node)):
        return False
    if any(stop.node in flow.sinks for stop in flow.way_to(node)):  # that is the reply
        return False
    if not is_returned:
        return not Flow(codebase, node).sinks
    senders = (call for sink in flow.sinks for call in (sink, *flow.way_to(sink)[-1].calls))
    return any(codebase.scope(call) is codebase.scope(node) and call.span < node.span for call in senders)
