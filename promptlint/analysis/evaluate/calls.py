"""Calls: enters the project's own functions, and hands the rest to the models of libraries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from promptlint.analysis.evaluate import classes, expressions, first_time, flow, methods, outside
from promptlint.analysis.evaluate.frames import At, Frame
from promptlint.analysis.libraries import loaders, searches
from promptlint.analysis.limits import MAX_CALL_DEPTH, MAX_DETOUR, MAX_RECURSION, WORTH_PROTECTING
from promptlint.analysis.values import holes, sequences
from promptlint.analysis.values.choices import each_option, options_of
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    Choice,
    Class,
    Foreign,
    Function,
    Instance,
    Lazy,
    Lead,
    Map,
    Modelled,
    Opaque,
    Partial,
    Seq,
    Str,
    Value,
    changed,
    force,
)
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.callers import fitting
from promptlint.ir.index import CUT
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span
from promptlint.workspace.cache import reads

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_GETTER = 6  # statements


class MarksIn(NamedTuple):
    """A fact: a function that writes a cache marker into something had a part in a value."""

    function: str
    span: Span


def call(callee: Value, arguments: Arguments, session: Session) -> Value:
    match callee:
        case Choice():
            each = session.repeated(len(callee.options))
            return each_option(callee, lambda option: call(option, arguments, each))
        case Function():
            return _decorated(callee, arguments, session) or _function(callee, arguments, session)
        case Class():
            return classes.construct(callee, arguments, session)
        case Partial():
            return call(callee.function, combined(callee.arguments, arguments), session)
        case Instance() | Modelled():
            return methods.call_method(callee, nodes.CALL, arguments, session)
        case Opaque(default=Class() | Function() | Opaque(foreign=Foreign()) as default):
            return call(default, arguments, session)
        case Opaque():
            return outside.call(callee, arguments, session)
    return holes.unknown(arguments.label, arguments.span, "what it calls is not known")


def combined(first: Arguments, second: Arguments) -> Arguments:
    return replace(
        second,
        positional=[*first.positional, *second.positional],
        keywords={**first.keywords, **second.keywords},
        more_keywords=second.more_keywords or first.more_keywords,
        spans={key: span for key, span in {**first.spans, **second.spans}.items() if isinstance(key, str)},
        constant=None,
    )


def within(callee: Function, arguments: Arguments, session: Session, read: Callable[[Frame], Value]) -> Value:
    """Enter a call, and read a value from its frame. `MISSING` if it is further than the analysis follows."""
    scope, receiver, detour = callee.scope, callee.receiver, session.detour
    if not scope.is_closure:
        depth = sum(not one.is_closure for one in session.running)
        if depth >= MAX_CALL_DEPTH:
            session.limit(arguments.span, "calls are nested deeper than the analysis follows")
            return MISSING
        if not session.has_room_for(scope.function) or (session.evaluation.stores and session.evaluation.is_spent):
            return MISSING
        if session.evaluation.skims(scope) and (depth or not session.reach.makes_of_note(scope)):
            reads.meet(CUT)
            return MISSING
        detour = 0 if session.reach.leads_to_text(scope) else detour + shapes.length_of(scope.function)
        is_far = detour > _GETTER if session.evaluation.is_frugal else detour > MAX_DETOUR and session.detour
        if is_far and not session.reach.makes_of_note(scope) and not _is_given_prompt(scope, arguments, session):
            return MISSING
    # A closure is made anew by each call of the function around it.
    again = session.running.count(scope) - scope.is_closure * max(session.running.count(scope.named) - 1, 0)
    if again > 0 and not (again < MAX_RECURSION and _takes_data_apart(arguments)):
        return MISSING
    if scope.receiver and receiver is None and arguments.positional:  # `Base.method(self, ...)`
        spans = {key - 1 if isinstance(key, int) else key: span for key, span in arguments.spans.items()}
        receiver, arguments = arguments.get(0), replace(arguments, positional=arguments.positional[1:], spans=spans)
    note_entry(scope, session)
    work = partial(read, Frame(session.entering(scope, detour), scope, arguments, receiver, callee.closure))
    return session.evaluation.as_helper(work) if detour else work()


def _passed_on(scope: Scope, arguments: Arguments, session: Session) -> list[Value | Lazy]:
    """The arguments that, by reach, the result may be made of."""
    names = session.reach.graph.passed_on(scope)
    named = [*zip(scope.positional, arguments.positional, strict=False), *arguments.keywords.items()]
    more = arguments.positional[len(scope.positional) :] if names else ()
    return [*(value for name, value in named if name in names or (names and name not in scope.parameters)), *more]


def _is_given_prompt(scope: Scope, arguments: Arguments, session: Session) -> bool:
    def is_prompt(value: object) -> bool:
        if isinstance(value, Seq):
            return any(isinstance(part, Map) and "role" in part.entries for part in value.parts)
        return isinstance(value, Str) and value.size >= WORTH_PROTECTING

    given = _passed_on(scope, arguments, session) if session.repeats == 1 else ()
    values = (session.if_quick(partial(force, value)) or NONE for value in given)
    return any(is_prompt(option) for value in values for option in options_of(value))


def note_entry(scope: Scope, session: Session) -> None:
    session.project.record(("outline", scope.file.path))
    if session.reach.writes_markers(scope):
        reads.meet(MarksIn(scope.title, scope.span))


def _takes_data_apart(arguments: Arguments) -> bool:
    """Only then does a recursion end where the code says."""
    first = arguments.get(0, next(iter(arguments.keywords), ""))
    return isinstance(first, Map | Str | Instance) or (isinstance(first, Seq) and first.items is not None)


def _decorated(callee: Function, arguments: Arguments, session: Session) -> Value | None:
    """A call through those of the project's own decorators that add text or a changing value to the result."""
    scope = callee.scope
    if not scope.decorators or callee.is_bare:
        return None
    active = [one for one in scope.function.decorators if session.reach.decorator_adds(one)]
    if not active or scope in session.running:
        return None
    wrapped: Value = Function(scope, callee.closure, is_bare=True)
    for decorator in reversed(active):
        wrapped = call(session.evaluate(decorator), Arguments(decorator.span, [wrapped]), session)
    own = Arguments(arguments.span, [callee.receiver] if callee.receiver else [])
    return call(wrapped, combined(own, arguments), session) if isinstance(wrapped, Function) else None


def _function(callee: Function, arguments: Arguments, session: Session) -> Value:
    scope, knowledge, receiver = callee.scope, session.knowledge, callee.receiver
    if scope.is_closure:
        result = within(callee, arguments, session, returned)
        return holes.unknown(arguments.label, arguments.span, "it calls itself") if result is MISSING else result
    if row := knowledge.declared_source(scope.qualified):
        return holes.source(Kind(row.kind), arguments.label, arguments.span)
    if scope.parent and not scope.owner and len(overloads := scope.parent.members[scope.name]) > 1:
        if scope.file.syntax.has_implicit_members:
            scope = fitting(overloads, len(arguments.positional) + len(arguments.keywords))[-1]
            callee = Function(scope, callee.closure, receiver, callee.is_bare)
    owner = receiver.scope.name if isinstance(receiver, Instance | Class) else scope.file.scope.qualified
    found = searches.search(scope.name, owner, arguments, session)
    if found and found.varies:
        return found
    result = _result(callee, arguments, session)
    if isinstance(result, Opaque):
        result = holes.with_step(result, arguments.span, f"returned by `{scope.title}`")
        result = changed(result, label=arguments.label, pending=result.pending + (found.pending if found else ()))
    is_decorated = any(knowledge.matches("caching-decorators", name.rpartition(".")[2]) for name in scope.decorators)
    if is_decorated:
        result = _cached(result, scope)
    elif scope.is_decorated("cached_property"):
        result = first_time.settled(result, Volatility.CONVERSATION)
    if scope.is_decorated("contextmanager", "asynccontextmanager"):
        return sequences.element(result, arguments.span)
    if any(isinstance(one, Opaque) and one.kind in (Kind.UNKNOWN, Kind.DOCUMENT) for one in options_of(result)):
        return loaders.by_name(scope.name, arguments, session) or result
    return result


def _result(callee: Function, arguments: Arguments, session: Session) -> Value:
    scope = callee.scope
    result: Value = MISSING
    if not scope.is_stub:
        if callee.closure or arguments.constant is None:
            result = within(callee, arguments, session, returned)
        else:
            # What is called with constants gives the same wherever it is called from.
            home = getattr(callee.receiver, "home", None) or session.on(())
            start = home.root.aside(min(session.detour, MAX_DETOUR))
            key = (scope, arguments.constant, _state_of(callee.receiver), start.detour)
            result = home.root.once(key, partial(within, callee, arguments, start, returned), lambda: MISSING)
            if any(isinstance(one, Instance) and not one.is_shared for one in options_of(result)):
                result = within(callee, arguments, session, returned)  # each call makes an object of its own
    if result is not MISSING:
        return result
    if scope.is_stub:
        reason = f"`{scope.title}` has no body here"
    else:
        reason = (
            holes.NOT_FOLLOWED if session.reach.may_give_of_note(scope) else f"`{scope.title}` shows no prompt text"
        )
    pending = getattr(callee.receiver, "pending", ())
    unknown = Opaque(arguments.label, arguments.span, reason=reason, pending=pending)
    if scope.is_stub:
        return holes.handed(unknown, arguments)
    given = _passed_on(scope, arguments, session)
    if session.evaluation.skims(scope):  # no steps are left for its arguments, so a history is known by its name
        names = sorted(session.reach.graph.passed_on(scope))
        named = (session.knowledge.named(holes.unknown(name, arguments.span), name, arguments.span) for name in names)
        given += [one for one in named if isinstance(one, Opaque) and one.kind is Kind.HISTORY]
    return changed(unknown, leads=tuple(Lead(value, arguments.label, is_traced=True) for value in given))


def _state_of(receiver: Value | None) -> object:
    if isinstance(receiver, Instance):
        origin = receiver.typed and receiver.pending
        return receiver.identity, receiver.scope, receiver.view, receiver.once, receiver.is_shared, origin
    return receiver.scope if isinstance(receiver, Class) else receiver


def returned(frame: Frame) -> Value:
    scope = frame.scope
    if writes.YIELDED in frame.writes.by_variable:
        return flow.final_value(writes.YIELDED, frame, scope.node.span)

    def value_at(at: At) -> Value:
        statement = at.statement
        return (
            expressions.evaluate(statement.value, at)
            if isinstance(statement, nodes.Return) and statement.value
            else NONE
        )

    return flow.outcome(frame.end, (nodes.Return,), value_at, test_first=True)


def _cached(result: Value, scope: Scope) -> Value:
    """A memoised function reads its clock once, but its arguments still tell calls apart."""
    if not scope.parameters:
        return holes.once_per_process(result)

    def settle(hole: Opaque) -> Opaque:
        is_own = hole.kind in (Kind.CLOCK, Kind.RANDOM) and scope.node.span.contains(hole.span)
        return changed(hole, volatility=Volatility.PROCESS) if is_own else hole

    return holes.rewrite_changing(result, settle, holes.shared)
