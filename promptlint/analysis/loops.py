"""Loops: followed item by item where the items are known, and as one repeated pass where they are not."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from promptlint.analysis import access, effects, expressions, flow, holes, sequences, strings, writes
from promptlint.analysis.choices import added_to, choose, each_option, options_of
from promptlint.analysis.frames import At, Frame, Pass
from promptlint.analysis.modules import LoopNode, Place
from promptlint.analysis.values import (
    FALSE,
    MISSING,
    TRUE,
    Choice,
    Const,
    Instance,
    Key,
    Lazy,
    Map,
    Opaque,
    Repeat,
    Seq,
    Splice,
    Str,
    Value,
    force,
)
from promptlint.model.layout import Kind, Rewrite
from promptlint.model.spans import Span

_LONGEST_ITEM = 400  # a longer known string in a list is a prompt of its own, not an item of data


def at_head(variable: str, at: At, span: Span) -> Value:
    """A variable as a pass through the loop at `at` finds it."""
    loop, frame = at.place.statement, at.frame
    assert isinstance(loop, LoopNode)
    if not (frame.loop_pass and frame.loop_pass.loop is loop):
        frame = _any_pass(at)
    current = frame.loop_pass
    assert current
    root, _, attribute = variable.partition(".")
    if not isinstance(loop, ast.While) and root in writes.variables_in(loop.target):
        inner = At(frame, Place(loop.body, 0, at.place))
        item = flow.remembered(
            frame, root, span, lambda: effects.bind(loop.target, root, current.item, inner, lambda: MISSING) or MISSING
        )
        return access.attribute(item, attribute, span, at.session) if attribute else item
    if (bound := effects.bound_by_header(variable, At(current.outer, at.place), span)) is not None:
        return bound
    if not writes.of_statement(loop, frame.scope.module).isdisjoint((variable, root)):
        return flow.remembered(frame, variable, span, lambda: current.carried(variable))
    value = flow.lookup(variable, At(current.outer, at.place), span)
    if not current.around_sink or not value.varies:
        return value
    settle = holes.shared_by_calls if frame.scope.parent else holes.once_per_process
    return flow.remembered(frame, variable, span, lambda: settle(value))


def after(variable: str, at: At, span: Span) -> Value:
    loop = at.place.statement
    assert isinstance(loop, LoopNode)
    if variable not in writes.of_block(loop.orelse, at.frame.scope.module) or flow.always_exits(loop.orelse):
        return after_passes(variable, at, span)
    ends = [flow.lookup(variable, at.end_of(loop.orelse), span)]
    if flow.may_break(loop, at.frame.scope.module):
        ends.append(after_passes(variable, at, span))
    return choose([end for end in ends if end is not MISSING] or ends)


def after_passes(variable: str, at: At, span: Span) -> Value:
    """A variable ahead of the loop's `else`."""
    loop = at.place.statement
    assert isinstance(loop, LoopNode)
    module = at.frame.scope.module
    if variable not in writes.of_statement(loop, module):
        return flow.lookup(variable, at, span)
    if isinstance(loop, ast.For) and (edited := writes.edited_in_place(loop, module)) and edited.variable == variable:
        return _edited(flow.lookup(variable, at, span), loop, at, span)
    items = _items(loop, at)
    return _through(items, at, lambda name: flow.lookup(name, at, span), span)(variable)


def pass_around_sink(at: At) -> Frame:
    """The frame for a call that stands inside the loop at `at`, and so runs once for each item."""
    loop = at.place.statement
    assert isinstance(loop, LoopNode)
    span = at.span(loop if isinstance(loop, ast.While) else loop.target)

    def carried(variable: str) -> Value:
        before = flow.lookup(variable, at, span)
        if isinstance(before, Const) and f"{variable} += 1" in at.frame.scope.module.text_of(loop):
            return holes.source(Kind.ITEM, variable, span, f"`{variable}` counts the passes of this loop")
        if not any(isinstance(option, Seq) for option in options_of(before)):
            return before
        is_named = at.session.knowledge.kind_of_name(variable.rpartition(".")[2]) is Kind.HISTORY
        turns = (part for option in options_of(before) if isinstance(option, Seq) for part in option.parts)
        adds_turns = re.search(rf"{re.escape(variable)}\W[^)]*(?:role|Message\()", at.frame.scope.module.text_of(loop))
        if not (is_named or adds_turns or any(isinstance(turn, Map) and "role" in turn.entries for turn in turns)):
            return sequences.concat(before, holes.unknown(variable, span, "it grows in this loop"))
        return sequences.concat(before, holes.source(Kind.HISTORY, variable, span, f"`{variable}` grows in this loop"))

    item = Lazy(lambda: _items(loop, at) if isinstance(loop, ast.While) else item_of(loop, at))
    return at.frame.in_pass(Pass(loop, at.frame, item, carried, around_sink=True))


def item_of(loop: ast.For | ast.AsyncFor | ast.comprehension, at: At) -> Value:
    items, span = expressions.evaluate(loop.iter, at), at.span(loop.target)
    names = re.findall(r"\w+", at.label(loop.iter).lower())
    if any(at.session.knowledge.matches("rosters", name) for name in names):
        return sequences.element(items, span)
    return per_call_item(items, span, at.label(loop.target))


def per_call_item(items: Value, span: Span, label: str) -> Value:
    """The item of a loop around a call."""
    item = holes.source(Kind.ITEM, label, span, f"`{label}` is a different item on each pass")

    def differing(options: list[Value]) -> Value:
        first = options[0]
        if len(options) == 1 and isinstance(first, Opaque):
            return first if first.varies and not first.by_name else replace(item, pending=first.pending)
        if all(isinstance(option, Seq) and option.is_tuple and option.items for option in options):
            columns = zip(*(option.items or () for option in options if isinstance(option, Seq)), strict=False)
            return Seq(
                [differing([o for cell in column for o in options_of(cell)]) for column in columns], is_tuple=True
            )
        maps = [option for option in options if isinstance(option, Map)]
        if len(maps) == len(options) and len(maps) > 1 and "role" not in maps[0].entries:

            def column(key: Key) -> Lazy:
                return Lazy(lambda: differing([one.get(key) or MISSING for one in maps]))

            return replace(maps[0], entries={key: column(key) for key in maps[0].entries})
        texts = {strings.known_text(option) for option in options}
        if len(texts) > 1 and all(text is not None and len(text) <= _LONGEST_ITEM for text in texts):
            return item
        if all(isinstance(option, Const | Opaque) for option in options) and len(options) > 1:
            return item
        return choose([_unknowns_as(item, option) for option in options])

    return differing(list(options_of(sequences.element(items, span))))


def _unknowns_as(item: Opaque, value: Value) -> Value:
    """A record from a list that is looped over: what is not known of it is taken to differ from the next one's."""
    if isinstance(value, Opaque) and (value.kind is Kind.UNKNOWN or value.by_name):
        return item
    if isinstance(value, Seq) and value.is_tuple and value.items:
        return value.with_parts([_unknowns_as(item, part) for part in value.items])
    if isinstance(value, Map) and "role" not in value.entries:
        entries = {key: Lazy(partial(_entry_as, item, entry)) for key, entry in value.entries.items()}
        return replace(value, entries=entries, rest=value.rest and item)
    if isinstance(value, Instance) and value.arguments:
        given = value.arguments
        positional = [Lazy(partial(_entry_as, item, entry)) for entry in given.positional]
        keywords = {key: Lazy(partial(_entry_as, item, entry)) for key, entry in given.keywords.items()}
        return replace(value, arguments=replace(given, positional=positional, keywords=keywords), attributes={})
    if isinstance(value, Instance):
        return item
    if isinstance(value, Choice):
        return each_option(value, partial(_unknowns_as, item))
    return value


def _entry_as(item: Opaque, entry: Value | Lazy) -> Value:
    return _unknowns_as(item, force(entry))


def _items(loop: LoopNode, at: At) -> Value:
    if isinstance(loop, ast.While):
        return holes.unknown("a pass", at.span(loop))
    return flow.remembered(at.frame, loop.iter, at.span(loop.iter), lambda: expressions.evaluate(loop.iter, at))


def _any_pass(at: At) -> Frame:
    """A pass that stands for all, for a value that is wanted inside a loop, such as one that is returned from it."""
    loop = at.place.statement
    assert isinstance(loop, LoopNode)
    span = at.span(loop)
    item = Lazy(lambda: sequences.element(_items(loop, at), span))
    return at.frame.in_pass(Pass(loop, at.frame, item, lambda name: flow.lookup(name, at, span)))


State = Callable[[str], Value]


def _through(items: Value, at: At, state: State, span: Span) -> State:
    """The variables after the loop has run over `items`, given what they were before."""
    if isinstance(items, Choice):
        states = [_through(option, at, state, span) for option in items.options]
        return _cached(lambda name: choose([each(name) for each in states], items.key))
    run = sequences.iterated(items, span)
    for part in run.parts:
        if isinstance(part, Value):
            is_last = _breaks(part, at, state)
            state = _one_pass(part, at, state, span)
            if is_last:
                break
        elif isinstance(part, Splice) and isinstance(part.value, Choice):
            state = _through(part.value, at, state, span)
        else:
            order = part.order if isinstance(part, Repeat) else None
            state = _repeated(_one_pass(sequences.element(Seq([part]), span), at, state, span), state, order, span)
    return state


def _end_of_pass(item: Value, at: At, before: State) -> At:
    loop = at.place.statement
    assert isinstance(loop, LoopNode)
    return At(at.frame.in_pass(Pass(loop, at.frame, Lazy(lambda: item), before)), at.place.end_of(loop.body))


def _breaks(item: Value, at: At, before: State) -> bool:
    """Whether the pass for an item is certainly the last."""
    loop = at.place.statement
    assert isinstance(loop, LoopNode)
    if not flow.may_break(loop, at.frame.scope.module):
        return False
    end = _end_of_pass(item, at, before)

    def is_break(exit_: At) -> Value:
        place = exit_.place
        return TRUE if place.position < len(place.block) and isinstance(place.statement, ast.Break) else FALSE

    ending = partial(flow.outcome, end, (ast.Continue, ast.Break), is_break, True)
    return at.session.cheaply(at.session.test_steps, ending) is TRUE


def _one_pass(item: Value, at: At, before: State, span: Span) -> State:
    end = _end_of_pass(item, at, before)

    def at_end(name: str) -> Value:
        at.session.step()
        value = flow.outcome(end, (ast.Continue, ast.Break), lambda exit_: flow.lookup(name, exit_, span), False)
        return before(name) if value is MISSING else value

    return _cached(at_end)


def _repeated(once: State, before: State, order: Opaque | None, span: Span) -> State:
    def value(name: str) -> Value:
        old, new = before(name), once(name)
        added = added_to(old, new)
        if added is not None and added.parts:
            kept = new.parts[: len(new.parts) - len(added.parts)]  # type: ignore[attr-defined]
            return (
                new.with_parts((*kept, Repeat(added, order)))
                if isinstance(new, Seq)
                else Str((*kept, Repeat(added, order)))
            )
        if isinstance(new, Map) and order and new.others and new is not old:
            return replace(new, order=order)
        if isinstance(new, Const) and isinstance(old, Const) and new.value != old.value:
            return holes.unknown(name, span, holes.COUNTED)
        return new if old is MISSING else choose([new, old])

    return _cached(value)


def _cached(compute: State) -> State:
    values: dict[str, Value] = {}

    def state(name: str) -> Value:
        if name not in values:
            values[name] = compute(name)
        return values[name]

    return state


def _edited(items: Value, loop: ast.For, at: At, span: Span) -> Value:
    """A list after a loop has changed its items in place."""
    assert isinstance(loop.target, ast.Name)
    name = loop.target.id
    if isinstance(items, Seq) and items.items is not None and not isinstance(loop.iter, ast.Subscript):
        outer: State = lambda variable: flow.lookup(variable, at, span)  # noqa: E731
        return items.with_parts([_one_pass(item, at, outer, span)(name) for item in items.items])
    stores = (node for node in ast.walk(loop) if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
    edits_text = any(isinstance(store.slice, ast.Constant) and store.slice.value == "content" for store in stores)
    # Only a loop that spares the latest turns changes, on each turn, something that was already sent.
    if edits_text and isinstance(loop.iter, ast.Subscript):
        return sequences.rewritten(items, Rewrite("edit", at.span(loop.iter)))
    return items
