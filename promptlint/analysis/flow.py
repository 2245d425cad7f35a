"""Finds a variable's value at a point by walking back to the statements that made it.

Only what a prompt depends on is ever evaluated. Values are immutable: `parts.append(x)` gives `parts` a new one.
"""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import cast

from promptlint.analysis import access, conditions, effects, holes, loops, mutations, scopes, writes
from promptlint.analysis.choices import TooLarge, choose
from promptlint.analysis.frames import At, Frame
from promptlint.analysis.limits import MANY_PARTS, MAX_NESTING
from promptlint.analysis.modules import LoopNode, Module, Place, blocks_of
from promptlint.analysis.values import MISSING, Instance, Lazy, Map, Modelled, Opaque, Value, force
from promptlint.model.spans import Span

_IN_PROGRESS = Value()
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def read_name(name: str, at: At, span: Span) -> Value:
    """A name's object, which knows the attributes that this function has set on it so far."""
    if at.names and name in at.names:
        return force(at.names[name])
    value = lookup(name, at, span)
    scope = at.frame.scope
    changed = name in writes.objects_changed(scope)
    if changed and isinstance(value, Map | Modelled):
        return with_attributes(value, name, at, span)
    if not (isinstance(value, Instance) or (changed and isinstance(value, Opaque))):
        return value
    if not changed and f"{name}.*" not in writes.of_scope(scope):
        return value
    return replace(value, view=lambda attribute: lookup(f"{name}.{attribute}", at, span))


def with_attributes(value: Value, name: str, at: At, span: Span) -> Value:
    """A message or a modelled object, with the attributes that have been set on it."""
    for variable in writes.of_scope(at.frame.scope):
        root, _, attribute = variable.partition(".")
        if root == name and attribute not in ("", "*"):
            value = mutations.set_attribute(value, attribute, Lazy(partial(lookup, variable, at, span)), span)
    return value


def lookup(variable: str, at: At, span: Span) -> Value:
    """The value just before `at`. `span` is the use that asks."""
    frame, place = at.frame, at.place
    module = frame.scope.module
    root, _, attribute = variable.partition(".")
    keys = (variable, f"{variable}.*", root, f"{root}.*") if attribute else (variable, f"{variable}.*")
    while True:
        index = writes.of_block(place.block, module)
        latest = -1
        for key in keys:
            if (positions := index.get(key)) and (count := bisect_left(positions, place.position)):
                latest = max(latest, positions[count - 1])
        if latest >= 0:
            return after(variable, At(frame, Place(place.block, latest, place.parent)), span)
        if place.parent is None:
            return remembered(frame, variable, span, lambda: _on_entry(variable, frame, span))
        block, place = place.block, place.parent
        statement = place.statement
        if isinstance(statement, LoopNode) and block is statement.body:
            if not writes.of_statement(statement, module).isdisjoint(keys[::2]) or frame.loop_pass:
                return loops.at_head(variable, At(frame, place), span)
        elif isinstance(statement, LoopNode) and variable in writes.of_block(statement.body, module):
            return loops.after_passes(variable, At(frame, place), span)
        elif isinstance(statement, ast.Try | ast.TryStar) and block is not statement.body:
            if block is statement.orelse or block is statement.finalbody:
                place = place.end_of(statement.body)
        elif (bound := effects.bound_by_header(variable, At(frame, place), span)) is not None:
            return bound


def remembered(frame: Frame, key: Hashable, span: Span, compute: Callable[[], Value]) -> Value:
    value = frame.memo.get(key)
    if value is _IN_PROGRESS:
        return holes.unknown("a recursive value", span, "it depends on itself")
    if value is None:
        session = frame.session
        session.step()
        frame.memo[key] = _IN_PROGRESS
        session.nesting += 1
        try:
            if session.nesting > MAX_NESTING:
                raise TooLarge("it is nested deeper than the analysis follows")
            value = compute()
        except TooLarge as error:
            session.limit(span, f"a value was left unknown, as {error}")
            value = holes.unknown("a large value", span, str(error))
        finally:
            session.nesting -= 1
            del frame.memo[key]
        frame.memo[key] = value
        if (parts := len(getattr(value, "parts", ()))) > MANY_PARTS:
            session.steps += parts // 50  # each statement that adds to it copies it
    return value


def after(variable: str, at: At, span: Span) -> Value:
    return remembered(at.frame, (at.place.statement, variable), span, lambda: _after(variable, at, span))


def _on_entry(variable: str, frame: Frame, span: Span) -> Value:
    root, _, attribute = variable.partition(".")
    if not attribute:
        return scopes.on_entry(variable, frame, span)
    owner = lookup(root, At(frame, frame.scope.end._replace(position=0)), span)
    return access.attribute(owner, attribute, span, frame.session)


def _after(variable: str, at: At, span: Span) -> Value:
    statement = at.place.statement
    at.frame.session.seen.add((at.frame.scope.module, statement, variable))

    def at_end(block: list[ast.stmt]) -> Value:
        return lookup(variable, at.end_of(block), span)

    match statement:
        case ast.If():
            live = [block for block in (statement.body, statement.orelse) if not always_exits(block)]
            if len(live) == 1:
                return at_end(live[0])
            certain = variable in writes.of_statement(statement, at.frame.scope.module)
            return _defined(
                conditions.branch(
                    statement.test, at, lambda: at_end(statement.body), lambda: at_end(statement.orelse), certain
                )
            )
        case ast.For() | ast.AsyncFor() | ast.While():
            return loops.after(variable, at, span)
        case ast.With() | ast.AsyncWith():
            return at_end(statement.body)
        case ast.Try() | ast.TryStar():
            if variable in writes.of_block(statement.finalbody, at.frame.scope.module):
                return at_end(statement.finalbody)
            # A handler matters only if it gives the variable a value of its own.
            handlers = [
                h.body for h in statement.handlers if variable in writes.of_block(h.body, at.frame.scope.module)
            ]
            blocks = [statement.orelse or statement.body, *handlers]
            return _defined(choose([at_end(block) for block in [b for b in blocks if not always_exits(b)] or blocks]))
        case ast.Match():
            blocks = conditions.matching_cases(statement, at)
            return _defined(choose([at_end(block) for block in [b for b in blocks if not always_exits(b)] or blocks]))
    return effects.of_statement(variable, at, span)


def _defined(value: Value) -> Value:
    """Leave out the branches on which a variable is not bound: code that reads it does not take them."""
    options = getattr(value, "options", ())
    return choose([option for option in options if option is not MISSING]) if MISSING in options else value


def always_exits(block: list[ast.stmt]) -> bool:
    while block:
        last = block[-1]
        if isinstance(last, ast.If) and always_exits(last.body):
            block = last.orelse
        elif isinstance(last, ast.With | ast.AsyncWith):
            block = last.body
        elif isinstance(last, ast.Try):
            return all(always_exits(inner) for inner in (last.orelse or last.body, *(h.body for h in last.handlers)))
        else:
            return isinstance(last, _EXITS)
    return False


def outcome(at: At, exits: tuple[type[ast.stmt], ...], value_at: Callable[[At], Value], test_first: bool) -> Value:
    """A value as it stands where control leaves the block that ends at `at`: at one of `exits`, or at its end."""
    frame, module = at.frame, at.frame.scope.module

    def onward(place: Place, then: Callable[[], Value]) -> Value:
        for position in range(place.position, len(place.block)):
            statement = place.block[position]
            here = Place(place.block, position, place.parent)
            if isinstance(statement, exits):
                return value_at(At(frame, here))
            if isinstance(statement, _EXITS):
                return MISSING
            if not _exits_within(statement, module).isdisjoint(exits):
                return split(here, once(lambda: onward(here._replace(position=here.position + 1), then)))  # noqa: B023
        return then()

    def split(place: Place, rest: Callable[[], Value]) -> Value:
        frame.session.step()
        statement = place.statement

        def inner(block: list[ast.stmt]) -> Value:
            return onward(Place(block, 0, place), rest)

        match statement:
            case ast.If():
                yes, no = (lambda: inner(statement.body)), (lambda: inner(statement.orelse))
                return _defined(conditions.branch(statement.test, At(frame, place), yes, no, test_first))
            case ast.Try() | ast.TryStar():
                # What a handler returns is a fallback for failures, not the prompt.
                return onward(Place(statement.body, 0, place), lambda: inner(statement.orelse))
            case ast.Match():
                return _defined(
                    choose([inner(block) for block in conditions.matching_cases(statement, At(frame, place))])
                )
            case ast.With() | ast.AsyncWith():
                return inner(statement.body)
        return _defined(choose([inner(blocks_of(statement)[0]), rest()]))

    return onward(at.place._replace(position=0), once(lambda: value_at(at)))


def once(compute: Callable[[], Value]) -> Callable[[], Value]:
    results: list[Value] = []

    def result() -> Value:
        if not results:
            results.append(compute())
        return results[0]

    return result


def final_value(variable: str, frame: Frame, span: Span) -> Value:
    """A variable as a function leaves it."""
    return outcome(frame.end, (ast.Return,), lambda at: lookup(variable, at, span), test_first=False)


def may_break(loop: ast.For | ast.AsyncFor | ast.While, module: Module) -> bool:
    return any(ast.Break in _exits_within(statement, module) for statement in loop.body)


def _exits_within(statement: ast.stmt, module: Module) -> frozenset[type[ast.stmt]]:
    blocks = blocks_of(statement)
    if not blocks:
        return frozenset([type(statement)] if isinstance(statement, _EXITS) else [])
    key = ("exits", statement)
    if key not in module.facts:
        found = frozenset().union(*[_exits_within(inner, module) for block in blocks for inner in block])
        module.facts[key] = found - {ast.Continue, ast.Break} if isinstance(statement, LoopNode) else found
    return cast(frozenset[type[ast.stmt]], module.facts[key])
