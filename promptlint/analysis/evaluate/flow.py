"""Finds a variable's value at a point by walking back to the statements that made it.

Only what a prompt depends on is ever evaluated. Values are immutable: `parts.append(x)` gives `parts` a new one.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from promptlint.analysis.evaluate import access, changes, conditions, effects, first_time, loops, outer_names
from promptlint.analysis.evaluate.frames import At, Frame
from promptlint.analysis.limits import MANY_PARTS, MAX_NESTING
from promptlint.analysis.values import holes, mutations
from promptlint.analysis.values.choices import TooLarge, choose, each_option
from promptlint.analysis.values.types import (
    MISSING,
    RECURSIVE,
    Choice,
    Function,
    Instance,
    Lazy,
    Map,
    Modelled,
    Opaque,
    Seq,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.index import CUT
from promptlint.ir.scopes import Scope
from promptlint.ir.writes import Write
from promptlint.model.spans import Span
from promptlint.workspace.cache import reads

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


Exits = tuple[type[nodes.Statement], ...]
_EXITS = (nodes.Return, nodes.Raise, nodes.Continue, nodes.Break)


def read_name(name: str, at: At, span: Span) -> Value:
    """A name's object, which knows the fields that this function has changed so far."""
    frame = at.frame
    value = lookup(name, at, span)
    if type(value) is Function and value.closure and value.closure.frame.base is frame.base:
        return Function(value.scope, at, value.receiver)
    if name not in frame.writes.by_variable and name not in frame.writes.with_fields:
        return value
    if isinstance(value, Choice) and not any(isinstance(option, Instance) for option in value.options):
        return value
    if isinstance(value, Map | Modelled):
        return with_fields(value, name, at, span)
    if not isinstance(value, Instance | Opaque | Choice) or not (names := effects.changed_fields(name, frame)):
        return effects.absorbing(value, name, at) if isinstance(value, Opaque) else value

    def viewed(option: Value) -> Value:
        if not isinstance(option, Instance | Opaque):
            return option
        earlier = option.view

        def view(field: str) -> Value | None:
            is_changed = field in names or changes.ANY_FIELD in names
            return lookup(f"{name}.{field}", at, span) if is_changed else earlier and earlier(field)

        return changed(option, view=view)

    return each_option(value, viewed)


def with_fields(value: Value, name: str, at: At, span: Span) -> Value:
    """A record or a modelled object, with the fields that have been set on it."""
    for variable, found in at.frame.writes.by_variable.items() if name in at.frame.writes.with_fields else ():
        root, _, field = variable.partition(".")
        if root == name and field and any(_is_ahead(write, at) for write in found):
            value = mutations.set_attribute(value, field, Lazy(partial(lookup, variable, at, span)), span)
    return value


def _is_ahead(write: Write, at: At) -> bool:
    here = at.statement
    is_earlier = here is None or write.node.span < here.span or at.frame.loop_pass is not None
    return is_earlier and writes.changes_in_place(write, at.frame.scope)


def lookup(variable: str, at: At, span: Span) -> Value:
    """The value just before `at`. `span` is the use that asks."""
    frame, block, position, holder = at
    by_variable = frame.writes.by_variable
    is_written = variable in by_variable or ("." in variable and variable.partition(".")[0] in by_variable)
    changing = changes.of(variable, frame.scope, frame.session.names) if is_written else None
    while changing or frame.loop_pass:
        if (
            changing
            and (positions := changing.positions.get(id(block)))
            and (count := bisect_left(positions, position))
        ):
            return after(variable, block[positions[count - 1]], frame, span)
        if holder is frame.scope.node:
            break
        assert isinstance(holder, nodes.Statement)
        if type(holder) is nodes.Loop:
            is_changed = changing is not None and holder in changing.statements
            if block is holder.body and (is_changed or frame.loop_pass):
                return loops.at_head(variable, holder, frame, is_changed, span)
            if is_changed:
                return loops.after_passes(variable, holder, frame, span)
        block, position, holder = holder.block, holder.position, holder.parent
    return remembered(frame, variable, span, partial(_on_entry, variable, frame, span))


def remembered(frame: Frame, key: Hashable, span: Span, compute: Callable[[], Value]) -> Value:
    memo = frame.memo.get(key)
    if memo is None:
        memo = frame.memo[key] = Lazy(partial(_bounded, compute, frame.session, span))
    value = memo.get()
    return changed(RECURSIVE, span=span) if value is RECURSIVE else value


def _bounded(compute: Callable[[], Value], session: Session, span: Span) -> Value:
    evaluation = session.evaluation
    session.step()
    evaluation.nesting += 1
    try:
        if evaluation.nesting > MAX_NESTING:
            raise TooLarge("it is nested deeper than the analysis follows")
        value = compute()
    except TooLarge as error:
        session.limit(span, f"a value was left unknown, as {error}")
        return holes.unknown("a large value", span, str(error))
    finally:
        evaluation.nesting -= 1
    if isinstance(value, Str | Seq) and len(value.parts) > MANY_PARTS:
        evaluation.steps += len(value.parts) // 25  # each statement that adds to it copies it
    return value


def after(variable: str, statement: nodes.Statement, frame: Frame, span: Span) -> Value:
    return remembered(frame, (statement, variable), span, partial(_after, variable, statement, frame, span))


def _on_entry(variable: str, frame: Frame, span: Span) -> Value:
    root, _, field = variable.partition(".")
    if not field:
        return outer_names.on_entry(variable, frame, span)
    return access.attribute(lookup(root, frame.start, span), field, span, frame.session)


def _after(variable: str, statement: nodes.Statement, frame: Frame, span: Span) -> Value:
    def at_end(block: nodes.Body) -> Value:
        return lookup(variable, frame.end_of(block, statement), span)

    if shapes.blocks_of(statement) and frame.session.evaluation.skims(frame.scope):
        reads.meet(CUT)
        return holes.unknown(shapes.plain(variable), span, holes.NOT_FOLLOWED)
    if isinstance(statement, nodes.If):
        live = [block for block in (statement.then, statement.otherwise) if not shapes.always_exits(block)]
        if len(live) == 1:
            return at_end(live[0])
        yes, no = partial(at_end, statement.then), partial(at_end, statement.otherwise)
        if (first := first_time.of(statement, frame.session)) and first.variable == variable and first.answer:
            if opened := first_time.with_opening(no(), yes(), first):
                return opened if conditions.decide(statement.test, frame.before(statement)) is not False else no()
        is_certain = variable in frame.writes.keys[statement]
        return _defined(conditions.branch(statement.test, frame.before(statement), yes, no, is_certain))
    if isinstance(statement, nodes.Loop):
        return loops.after(variable, statement, frame, span)
    if isinstance(statement, nodes.Try):
        # A handler matters only if it gives the variable a value of its own.
        blocks = [statement.body, *(one for one in statement.handlers if variable in frame.writes.positions(one))]
        return _defined(choose([at_end(one) for one in [b for b in blocks if not shapes.always_exits(b)] or blocks]))
    return effects.of_statement(variable, statement, frame, span)


def _defined(value: Value) -> Value:
    """Leave out the branches on which a variable is not bound: code that reads it does not take them."""
    if type(value) is Choice and MISSING in value.options:
        return choose([option for option in value.options if option is not MISSING])
    return value


def outcome(end: At, exits: Exits, value_at: Callable[[At], Value], test_first: bool) -> Value:
    """A value as it stands where control leaves a block: at one of `exits`, or at its `end`."""
    return _Ways(end.frame, exits, value_at, test_first).onward(end.block, 0, Lazy(partial(value_at, end)).get)


class _Ways(NamedTuple):
    """Out of a block."""

    frame: Frame
    exits: Exits
    value_at: Callable[[At], Value]
    test_first: bool

    def onward(self, block: nodes.Body, start: int, then: Callable[[], Value]) -> Value:
        frame, exits, value_at, _ = self
        for statement in block[start:]:
            if isinstance(statement, exits):
                return value_at(frame.before(statement))
            if isinstance(statement, _EXITS):
                return MISSING
            if shapes.blocks_of(statement) and not exits_within(statement, frame.scope).isdisjoint(exits):
                return self._split(statement, Lazy(partial(self.onward, block, statement.position + 1, then)).get)
        return then()

    def _split(self, statement: nodes.Statement, rest: Callable[[], Value]) -> Value:
        frame, onward = self.frame, self.onward
        frame.session.step()
        if isinstance(statement, nodes.If):
            yes, no = partial(onward, statement.then, 0, rest), partial(onward, statement.otherwise, 0, rest)
            return _defined(conditions.branch(statement.test, frame.before(statement), yes, no, self.test_first))
        inner = onward(shapes.blocks_of(statement)[0], 0, rest)
        # What a handler returns is a fallback for failures, not the prompt.
        return inner if isinstance(statement, nodes.Try) else _defined(choose([inner, rest()]))


def final_value(variable: str, frame: Frame, span: Span) -> Value:
    """A variable as a function leaves it."""
    return outcome(frame.end, (nodes.Return,), lambda at: lookup(variable, at, span), test_first=False)


def exits_within(statement: nodes.Statement, scope: Scope) -> frozenset[type]:
    blocks = shapes.blocks_of(statement)
    if not blocks:
        return frozenset([type(statement)] if isinstance(statement, _EXITS) else [])
    if statement not in scope.facts:
        found = frozenset[type]().union(*[exits_within(inner, scope) for block in blocks for inner in block])
        scope.facts[statement] = found - {nodes.Continue, nodes.Break} if type(statement) is nodes.Loop else found
    kinds: frozenset[type] = scope.facts[statement]
    return kinds
