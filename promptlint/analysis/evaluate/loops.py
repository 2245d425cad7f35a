"""Loops: followed item by item where the items are known, and as one repeated pass where they are not."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from promptlint.analysis.evaluate import access, changes, expressions, flow, histories, windows
from promptlint.analysis.evaluate.frames import At, Frame, Pass
from promptlint.analysis.values import holes, mutations, sequences, strings
from promptlint.analysis.values.choices import added_to, choose, is_none, options_of
from promptlint.analysis.values.items import per_call_item
from promptlint.analysis.values.types import (
    FALSE,
    MISSING,
    TRUE,
    Choice,
    Const,
    Lazy,
    Map,
    Opaque,
    Repeat,
    Seq,
    Splice,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Kind, Rewrite
from promptlint.model.spans import Span

State = Callable[[str], Value]


def at_head(variable: str, loop: nodes.Loop, frame: Frame, is_changed: bool, span: Span) -> Value:
    """A variable as a pass through the loop finds it."""
    if not (frame.loop_pass and frame.loop_pass.loop is loop):
        if not is_changed:
            return flow.lookup(variable, frame.before(loop), span)
        frame = _any_pass(loop, frame)
    current = frame.loop_pass
    assert current
    root, _, field = variable.partition(".")
    if loop.item and root == loop.item.name:
        item = flow.remembered(frame, root, span, partial(_named, current.item, loop.item))
        return access.attribute(item, field, span, frame.session) if field else item
    if is_changed:
        return flow.remembered(frame, variable, span, partial(current.carried, variable))
    value = flow.lookup(variable, current.outer.before(loop), span)
    if not current.around_sink or (frame.scope.parent and histories.is_retry(loop, frame.session)):
        return value
    settle = holes.shared_by_calls if frame.scope.parent else holes.once_per_process
    return flow.remembered(frame, variable, span, partial(settle, value))


def _named(item: Lazy, name: nodes.Name) -> Value:
    value, label = item.get(), shapes.plain(name.name)
    if not isinstance(value, Opaque) or label.startswith("$"):
        return value
    return changed(holes.with_step(value, name.span, f"stored in `{label}`"), label=label)


def after(variable: str, loop: nodes.Loop, frame: Frame, span: Span) -> Value:
    if variable not in frame.writes.positions(loop.otherwise) or shapes.always_exits(loop.otherwise):
        return after_passes(variable, loop, frame, span)
    ends = [flow.lookup(variable, frame.end_of(loop.otherwise, loop), span)]
    if _may_break(loop, frame):
        ends.append(after_passes(variable, loop, frame, span))
    return choose([end for end in ends if end is not MISSING] or ends)


def after_passes(variable: str, loop: nodes.Loop, frame: Frame, span: Span) -> Value:
    """A variable ahead of the loop's `otherwise`."""
    at = frame.before(loop)
    if frame.writes.edited_in_place(loop) == variable:
        return _edited(flow.lookup(variable, at, span), loop, frame, span)
    value = _all_passes(_items(loop, frame), loop, frame, lambda name: flow.lookup(name, at, span), span)(variable)
    is_window = isinstance(value, Seq | Choice) and windows.fills_budget(loop)
    return sequences.rewritten(value, Rewrite("window", loop.items.span)) if loop.items and is_window else value


def pass_around_sink(loop: nodes.Loop, frame: Frame) -> Frame:
    """The frame for a call that stands inside a loop, and so runs once for each item."""
    at, span = frame.before(loop), (loop.item or loop).span

    def carried(variable: str) -> Value:
        before, label = flow.lookup(variable, at, span), shapes.plain(variable)
        inside = changes.of(variable, frame.scope, frame.session.names).writes
        own = [write for some in inside.values() for write in some if loop.span.contains(write.node.span)]
        if isinstance(before, Const) and any(map(histories.counts, own)):
            return holes.source(Kind.ITEM, label, span, f"`{label}` counts the passes of this loop")
        if is_none(before) and own:  # only the first pass finds it empty
            return holes.unknown(label, span, "an earlier pass of this loop sets it")
        is_named = frame.session.knowledge.kind_of_name(label.rpartition(".")[2]) is Kind.HISTORY
        adds_turns = any(histories.adds_turn(write.node, frame.session) for write in own)
        sent = before.get("messages") if isinstance(before, Map) and adds_turns else None
        if isinstance(sent, Seq) and not histories.is_resent(loop, own, frame.session):
            turns = holes.source(Kind.HISTORY, "messages", span, f"the messages of `{label}` grow in this loop")
            grown = sequences.concat(holes.shared_by_calls(sent), changed(turns, is_from_start=True))
            return mutations.set_item(before, strings.literal("messages", span), grown, span)
        lists = [option for option in options_of(before) if isinstance(option, Seq)]
        is_text = isinstance(before, Str | Const) or any(map(_is_document, options_of(before)))
        if is_text and (stores := list(filter(histories.works_out, own))):
            renewed = holes.changed_by_loop(label, span, any(write.node.parent is loop for write in stores))
            return choose([holes.shared(before), *[renewed] * (not histories.is_retry(loop, frame.session))])
        if not lists and not (adds_turns and holes.is_unknown(before)):
            return holes.shared(before)
        has_turns = any(isinstance(turn, Map) and "role" in turn.entries for one in lists for turn in one.parts)
        if not (is_named or adds_turns or has_turns):
            added = holes.unknown(label, span, "it grows in this loop")
            return sequences.concat(before, changed(added, setting=holes.GROWING))
        if histories.is_resent(loop, own, frame.session):
            return before
        turns = holes.source(Kind.HISTORY, label, span, f"`{label}` grows in this loop")
        later = (write.node for write in own if shapes.statement_of(write.node).span > span)
        window = next(filter(None, (windows.of_statement(shapes.statement_of(one), frame) for one in later)), None)
        opening = holes.shared_by_calls(before) if frame.scope.parent else before
        is_from_start = isinstance(before, Seq) and before.items is not None
        return sequences.concat(opening, changed(turns, rewrite=window, is_from_start=is_from_start))

    item = Lazy(lambda: item_of(loop.items, loop.item, at) if loop.items and loop.item else _items(loop, frame))
    return frame.in_pass(Pass(loop, frame, item, carried, around_sink=True))


def _is_document(value: Value) -> bool:
    return isinstance(value, Opaque) and value.kind is Kind.DOCUMENT


def item_of(listed: nodes.Expression, item: nodes.Node, at: At) -> Value:
    """The item of a loop around a call."""
    values = expressions.evaluate(listed, at)
    names = (shapes.last_name(node).lower() for node in shapes.walk(listed))
    if any(at.session.knowledge.matches("rosters", name) for name in names):
        return sequences.element(values, item.span)
    return per_call_item(values, item.span, at.label(item))


def _items(loop: nodes.Loop, frame: Frame) -> Value:
    if loop.items is None:
        return holes.unknown("a pass", loop.span)
    return flow.remembered(
        frame, ("items", loop), loop.span, partial(expressions.evaluate, loop.items, frame.before(loop))
    )


def _any_pass(loop: nodes.Loop, frame: Frame) -> Frame:
    """A pass that stands for all, for a value that is wanted inside a loop, such as one that is returned from it."""
    item = Lazy(lambda: sequences.element(_items(loop, frame), loop.span))
    return frame.in_pass(Pass(loop, frame, item, lambda name: flow.lookup(name, frame.before(loop), loop.span)))


def _all_passes(items: Value, loop: nodes.Loop, frame: Frame, state: State, span: Span) -> State:
    """The variables after the loop has run over `items`, given what they were before."""
    passes = sequences.passes_over(items)
    if passes > 1 and not frame.session.has_room_for(loop, passes):
        items, passes = sequences.blurred(items, span), 1
    return _through(items, loop, frame, state, passes, span)


def _through(items: Value, loop: nodes.Loop, frame: Frame, state: State, passes: int, span: Span) -> State:
    if isinstance(items, Choice):
        states = [_through(option, loop, frame, state, passes, span) for option in items.options]
        return _cached(lambda name: choose([each(name) for each in states], items.key))
    for part in sequences.iterated(items, span).parts:
        if isinstance(part, Value):
            end = _end_of_pass(part, loop, frame, state, passes)
            state = _one_pass(end, state, span)
            if _breaks(loop, end):
                break
        elif isinstance(part, Splice) and isinstance(part.value, Choice):
            state = _through(part.value, loop, frame, state, passes, span)
        elif isinstance(part, Repeat) and part.order and isinstance(part.body, Seq) and part.body.items:
            state = _repeated(_through(part.body, loop, frame, state, passes, span), state, part.order, span)
        else:
            order = part.order if isinstance(part, Repeat) else None
            for item in sequences.representatives(part, span):
                end = _end_of_pass(item, loop, frame, state, passes)
                state = _repeated(_one_pass(end, state, span), state, order, span)
    return state


def _end_of_pass(item: Value, loop: nodes.Loop, frame: Frame, before: State, passes: int) -> At:
    return frame.in_pass(Pass(loop, frame, Lazy(lambda: item), before), passes).end_of(loop.body, loop)


def _may_break(loop: nodes.Loop, frame: Frame) -> bool:
    return any(nodes.Break in flow.exits_within(statement, frame.scope) for statement in loop.body)


def _breaks(loop: nodes.Loop, end: At) -> bool:
    """Whether a pass is certainly the last."""

    def is_break(at: At) -> Value:
        return TRUE if isinstance(at.statement, nodes.Break) else FALSE

    return _may_break(loop, end.frame) and flow.outcome(end, (nodes.Continue, nodes.Break), is_break, True) is TRUE


def _one_pass(end: At, before: State, span: Span) -> State:
    def at_end(name: str) -> Value:
        end.session.step()
        value = flow.outcome(end, (nodes.Continue, nodes.Break), lambda at: flow.lookup(name, at, span), False)
        return before(name) if value is MISSING else value

    return _cached(at_end)


def _repeated(once: State, before: State, order: Opaque | None, span: Span) -> State:
    def joined(name: str, old: Value, new: Value) -> Value:
        added = added_to(old, new)
        if added is not None and added.parts and isinstance(new, Seq | Str):
            kept = len(new.parts) - len(added.parts)
            if isinstance(new, Seq):
                return new.with_parts((*new.parts[:kept], Repeat(added, order)))
            return Str((*new.parts[:kept], Repeat(added, order)))
        if isinstance(new, Map) and order and new.others and new is not old:
            return changed(new, order=order)
        if isinstance(new, Const) and isinstance(old, Const) and new.value != old.value:
            return holes.unknown(name, span, holes.COUNTED)
        return new if old is MISSING else choose([new, old])

    return _cached(lambda name: joined(name, before(name), once(name)))


def _cached(compute: State) -> State:
    values: dict[str, Lazy] = {}
    return lambda name: (values.get(name) or values.setdefault(name, Lazy(partial(compute, name)))).get()


def _edited(items: Value, loop: nodes.Loop, frame: Frame, span: Span) -> Value:
    """A list after a loop has changed its items in place."""
    assert loop.item and loop.items
    name, is_partial = loop.item.name, isinstance(loop.items, nodes.Slice)

    def outer(variable: str) -> Value:
        return flow.lookup(variable, frame.before(loop), span)

    if isinstance(items, Seq) and items.items is not None and not is_partial:
        ends = (_end_of_pass(item, loop, frame, outer, len(items.parts)) for item in items.items)
        return items.with_parts([_one_pass(end, outer, span)(name) for end in ends])
    keys = (hop.key for write in frame.writes.by_variable[name] for hop in write.path.hops)
    # Only a loop that spares the latest turns changes, on each turn, something that was already sent.
    if is_partial and any((key if isinstance(key, str) else shapes.text_of(key)) == "content" for key in keys):
        return sequences.rewritten(items, Rewrite("edit", loop.items.span))
    return items
