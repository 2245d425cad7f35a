"""Calls: enters the project's own functions, and hands the rest to the models of libraries."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace

from promptlint.analysis import (
    classes,
    expressions,
    externals,
    flow,
    holes,
    loaders,
    lookups,
    methods,
    relevance,
    sequences,
    writes,
)
from promptlint.analysis.choices import each_option, options_of
from promptlint.analysis.frames import At, Frame, Session
from promptlint.analysis.limits import MAX_CALL_DEPTH
from promptlint.analysis.modules import FunctionNode, Scope, parameters_of
from promptlint.analysis.values import (
    MISSING,
    NONE,
    Arguments,
    Choice,
    Class,
    Foreign,
    Function,
    Instance,
    Lazy,
    Modelled,
    Opaque,
    Partial,
    Value,
)
from promptlint.model.layout import Kind

_CACHES = ("cache", "lru_cache", "cached", "alru_cache", "cache_resource", "cache_data", "memoize")


@dataclass(eq=False, slots=True)
class Lambda(Modelled):
    node: ast.Lambda
    at: At

    def method(self, name: str, arguments: Arguments) -> Value | None:
        def given(name: str, position: int | None, default: ast.expr | None) -> Lazy:
            fallback = (
                expressions.later(default, self.at) if default else Lazy(lambda: holes.unknown(name, arguments.span))
            )
            return Lazy(lambda: arguments.get(position, name) or fallback.get())

        session = self.at.session
        if name != "__call__" or self.node in session.running:
            return None
        names = {key: given(key, p.position, p.default) for key, p in parameters_of(self.node.args).items()}
        with session.entering(self.node):
            return expressions.evaluate(self.node.body, self.at.binding(names))


def call(callee: Value, arguments: Arguments, session: Session) -> Value:
    match callee:
        case Choice():
            return each_option(callee, lambda option: call(option, arguments, session))
        case Function():
            return _function(callee, arguments, session)
        case Class():
            return classes.construct(callee, arguments, session)
        case Partial():
            return call(callee.function, combined(callee.arguments, arguments), session)
        case Instance() | Modelled():
            return methods.call_method(callee, "__call__", arguments, session)
        case Opaque(default=Class() | Function() | Lambda() | Opaque(foreign=Foreign()) as default):
            return call(default, arguments, session)
        case Opaque():
            return externals.call(callee, arguments, session)
    return holes.unknown(arguments.label, arguments.span, "what it calls is not known")


def combined(first: Arguments, second: Arguments) -> Arguments:
    return replace(
        second,
        positional=[*first.positional, *second.positional],
        keywords={**first.keywords, **second.keywords},
        more_keywords=second.more_keywords or first.more_keywords,
        spans={key: span for key, span in {**first.spans, **second.spans}.items() if isinstance(key, str)},
    )


def within(callee: Function, arguments: Arguments, session: Session, read: Callable[[Frame], Value]) -> Value | None:
    """Read something from a call's frame. None if the call is not followed."""
    scope = callee.scope
    if (
        session.running.count(scope.node) > 1
        or len(session.running) >= MAX_CALL_DEPTH
        or not relevance.is_worth_entering(scope, session)
        or session.is_tired(arguments.span)
    ):
        return None
    session.entries[scope] = session.entries.get(scope, 0) + 1
    outer = session.plain_depth
    session.plain_depth = 0 if relevance.is_telling(scope) else outer + 1
    session.running.append(scope.node)
    frame = Frame(session, scope, arguments, callee.receiver, callee.closure)
    frame.allowance[0] = relevance.allowance(scope)
    try:
        return read(frame)
    finally:
        session.running.pop()
        session.plain_depth = outer


def _function(callee: Function, arguments: Arguments, session: Session) -> Value:
    scope = callee.scope
    if row := session.knowledge.declared_source(scope.qualified):
        return holes.source(Kind(row.kind), arguments.label, arguments.span)
    owner = (
        callee.receiver.scope.name if isinstance(callee.receiver, Instance | Class) else scope.module.scope.qualified
    )
    found = lookups.search(scope.name, owner, arguments, session)
    if found and found.varies:
        return found
    result = None if is_stub(scope) else within(callee, arguments, session, returned)
    if result is None or result is MISSING:
        reason = f"`{scope.name}` has no body here" if is_stub(scope) else "it is deeper than the analysis follows"
        result = Opaque(arguments.label, arguments.span, reason=reason, pending=getattr(callee.receiver, "pending", ()))
    if isinstance(result, Opaque):
        result = holes.with_step(result, arguments.span, f"returned by `{scope.name}`")
        result = replace(result, label=arguments.label, pending=result.pending + (found.pending if found else ()))
    if scope.is_decorated(*_CACHES):
        result = _cached(result, scope)
    if scope.is_decorated("contextmanager", "asynccontextmanager"):
        return sequences.element(result, arguments.span)
    if any(
        isinstance(option, Opaque) and option.kind in (Kind.UNKNOWN, Kind.DOCUMENT) for option in options_of(result)
    ):
        return loaders.by_name(scope.name, arguments, session) or result
    return result


def returned(frame: Frame) -> Value:
    scope = frame.scope
    frame.session.seen.add((scope.module, scope.node, ""))
    if writes.YIELDED in writes.of_scope(scope):
        assert isinstance(scope.node, FunctionNode)
        return flow.final_value(writes.YIELDED, frame, scope.module.span(scope.node))

    def value_at(at: At) -> Value:
        statement = at.place.statement if at.place.position < len(at.place.block) else None
        return (
            expressions.evaluate(statement.value, at) if isinstance(statement, ast.Return) and statement.value else NONE
        )

    return flow.outcome(frame.end, (ast.Return,), value_at, test_first=True)


def is_stub(scope: Scope) -> bool:
    """Whether a function only stands for those that override it."""
    body = [
        node for node in scope.node.body if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    return not body or (len(body) == 1 and isinstance(body[0], ast.Pass | ast.Raise))


def _cached(result: Value, scope: Scope) -> Value:
    """A memoised function reads its clock once, but its arguments still tell calls apart."""
    if not set(scope.parameters) - {scope.receiver_name}:
        return holes.once_per_process(result)
    assert isinstance(scope.node, FunctionNode)
    body = scope.module.span(scope.node)

    def settle(hole: Opaque) -> Opaque:
        settled = (
            holes.once_per_process(hole)
            if hole.kind in (Kind.CLOCK, Kind.RANDOM) and body.contains(hole.span)
            else hole
        )
        return settled if isinstance(settled, Opaque) else hole

    return holes.rewrite_changing(result, settle)
