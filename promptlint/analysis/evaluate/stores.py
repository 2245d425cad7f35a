"""What other functions do to a shared variable or field after it gets its first value."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import conditions, expressions, first_time, flow, histories, inference, windows
from promptlint.analysis.evaluate.frames import Frame
from promptlint.analysis.limits import MAX_STORE_DEPTH
from promptlint.analysis.values import holes, sequences, strings
from promptlint.analysis.values.choices import as_many_as_followed, choose, each_option, is_none
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Const,
    Function,
    Lazy,
    Lead,
    Map,
    Namespace,
    Opaque,
    Repeat,
    Seq,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.names import Variable, iterated_by
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_STATE = "it is stored by one function and sent by another, which are taken to run as often as each other"
FrameOf = Callable[[Scope], Frame]


def of_variable(value: Value, variable: Variable, span: Span, session: Session) -> Value:
    """A variable of a module or a function, after other functions have run."""
    if isinstance(value, Function | Class | Namespace):
        return value
    if isinstance(value, Opaque) and value.foreign:
        # A library's container may give back what it was given.
        mentions = session.reach.changers(variable, is_text=True) if value.foreign.call else []
        statements = (shapes.statement_of(node) for node in mentions)
        added = (partial(_added, one, session.frame(session.index.scope_of(one))) for one in statements)
        leads = tuple(Lead(Lazy(one), variable.name) for one in added)
        return changed(value, leads=(*value.leads, *leads)) if leads else value
    if not (mentions := session.reach.changers(variable, is_text=isinstance(value, Str | Const))):
        return value

    def work() -> Value:
        is_cache = variable.scope.parent is None and (value is MISSING or is_none(value))
        return after(value, variable.name, mentions, session.frame, session.root, is_cache)

    return session.once((variable, value), work, lambda: value)


def after(
    value: Value,
    name: str,
    mentions: Sequence[nodes.Expression],
    frame_of: FrameOf,
    session: Session,
    is_cache: bool = False,
) -> Value:
    """`mentions` are the nodes that name it where it is changed."""
    if isinstance(value, Map) and (by_key := _by_key(mentions)):
        # Each entry that is changed under a constant key is a shared variable of its own.
        entries = {
            key: Lazy(partial(_entry_after, value, key, found, frame_of, session, is_cache))
            for key, found in by_key.items()
        }
        mentions = [node for node in mentions if _entry_named(node) is None]
        value = changed(value, entries={**value.entries, **entries})
    by_statement = {shapes.statement_of(node): node for node in mentions}
    frames = {statement: frame_of(session.index.scope_of(statement)) for statement in by_statement}
    assignments = [one for one, node in by_statement.items() if _assigns(one, node)]
    edits = [one for one in by_statement if one not in assignments]
    growing = [one for one in edits if histories.grows(one, frames[one].scope.file.syntax.mutators)]
    options = [] if value is MISSING else [value]
    # A list that grows is reassigned only to be reset, restored or trimmed.
    for statement in as_many_as_followed(assignments) if not (growing and isinstance(value, Seq)) else ():
        assert isinstance(statement, nodes.Assign)
        stored = session.evaluation.as_helper(partial(_stored, statement, name, frames[statement]))
        session.evaluation.count_size(stored)
        stored = first_time.as_kept(conditions.as_guarded(stored, statement, session.knowledge), statement, session)
        options.append(holes.once_per_process(stored) if is_cache else holes.assuming(holes.shared(stored), _STATE))
    if not options or not edits:
        return choose(options) if options else value
    span = by_statement[(growing or edits)[0]].span
    more = holes.unknown(name, span, "other code changes it")
    is_rebuilt = all(histories.follows_emptying(by_statement[one]) for one in growing)
    if not is_rebuilt and (
        session.knowledge.kind_of_name(name) is Kind.HISTORY
        or any(histories.adds_turn(one, session) for one in growing)
    ):
        window = next(filter(None, (windows.of_statement(one, frame) for one, frame in frames.items())), None)
        more = changed(holes.source(Kind.HISTORY, name, span, f"`{name}` grows with each turn"), rewrite=window)
    else:
        added = (Lazy(partial(_added, one, frames[one])) for one in edits)
        more = changed(more, leads=tuple(Lead(value, name) for value in added))
    registered = [] if more.varies else list(_registered(edits, frames))
    order = _filling_order(name, edits, frames)
    return each_option(choose(options), partial(_edited, more, bool(growing), registered, order, session))


def _entry_named(mention: nodes.Expression) -> str | None:
    entry = mention.parent
    return shapes.text_of(entry.key) if isinstance(entry, nodes.Index) and entry.owner is mention else None


def _by_key(mentions: Sequence[nodes.Expression]) -> dict[str, list[nodes.Expression]]:
    found: dict[str, list[nodes.Expression]] = {}
    for node in mentions:
        if (key := _entry_named(node)) is not None and isinstance(node.parent, nodes.Index):
            found.setdefault(key, []).append(node.parent)
    return found


def _entry_after(
    record: Map, key: str, mentions: list[nodes.Expression], frame_of: FrameOf, session: Session, is_cache: bool
) -> Value:
    first = record.get(key) or NONE
    is_cache = is_cache or (is_none(first) and not session.index.scope_of(mentions[0]).owner)
    found = after(first, key, mentions, frame_of, session, is_cache)
    return session.knowledge.named(found, key, mentions[0].span)


def _stored(statement: nodes.Assign, name: str, frame: Frame) -> Value:
    path, at, evaluation = writes.path_of(statement.target), frame.before(statement), frame.session.evaluation
    is_far = evaluation.stores >= (1 if evaluation.is_frugal else MAX_STORE_DEPTH)
    if (is_far and not isinstance(statement.value, nodes.Literal)) or _is_worked_out(statement.value, frame.session):
        unknown = holes.unknown(
            name, statement.target.span, holes.NOT_FOLLOWED if is_far else "other code works it out"
        )
        return inference.traceable(unknown, statement.value, at)
    evaluation.stores += 1
    try:
        if path and not path.hops:
            return flow.after(path.variable, statement, frame, statement.target.span)
        return expressions.evaluate(statement.value, at)
    finally:
        evaluation.stores -= 1


def _is_worked_out(value: nodes.Expression, session: Session) -> bool:
    """Whether a value is the result of the project's functions, and they show nothing of a prompt."""
    called = session.reach.graph.into_node(value).vertices
    is_result = any(not vertex.name for vertex in called)
    return is_result and not session.reach.is_of_note(value) and not session.names.meanings(value)


def _assigns(statement: nodes.Statement, mention: nodes.Expression) -> bool:
    return isinstance(statement, nodes.Assign) and statement.target is mention and not shapes.is_augmented(statement)


def _edited(
    more: Opaque, grows: bool, registered: list[Value], order: Opaque | None, session: Session, value: Value
) -> Value:
    name, is_history = more.label, more.kind is Kind.HISTORY
    match value:
        case Const(value=int()) if grows and session.knowledge.matches("turn-counters", name):
            count = holes.source(Kind.ITEM, name, more.span, f"`{name}` is counted up here")
            return changed(count, assumption=f"`{name}` is counted up for each request")
        case Seq() if registered:
            return sequences.concat(value, Seq(registered))
        case Seq() if grows and not is_history and order:
            return sequences.concat(value, Seq([Repeat(Seq([more]), order)]))
        case Seq() if grows:
            return sequences.concat(value, more)
        case Str():
            return strings.concat([value, strings.to_text(more, more.span)])
        case Map():
            holds_histories = is_history and not value.entries
            empty = Seq(maxlen=value.others.maxlen if isinstance(value.others, Seq) else None)
            others = sequences.concat(empty, more) if holds_histories else choose(registered or [value.others or more])
            return changed(value, others=others, order=value.order or order)
        case Opaque() if more.varies and value.kind in (Kind.UNKNOWN, Kind.HISTORY) and not value.foreign:
            return changed(more, pending=value.pending)
    return more if isinstance(value, Const) else value


def _item(statement: nodes.Statement) -> nodes.Expression | None:
    """What a statement puts into a container."""
    if isinstance(statement, nodes.Assign):
        return statement.value.operands[-1] if isinstance(statement.value, nodes.Operator) else statement.value
    call = getattr(statement, "value", None)
    return call.positional[-1] if isinstance(call, nodes.Call) and call.positional else None


def _added(statement: nodes.Statement, frame: Frame) -> Value:
    item = _item(statement)
    added = expressions.evaluate(item, frame.before(statement)) if item else NONE
    return first_time.as_kept(added, statement, frame.session)


def _registered(edits: Sequence[nodes.Statement], frames: dict[nodes.Statement, Frame]) -> Iterator[Value]:
    """The functions, classes and objects that are put into a registry, in the order that they are written."""
    for statement in edits:
        scope, session = frames[statement].scope, frames[statement].session
        if not scope.is_function or (item := _item(statement)) is None:
            continue
        for name, given in session.reach.registrations(item, scope):
            if isinstance(given, nodes.Function | nodes.Class):
                value: Value = (Function if isinstance(given, nodes.Function) else Class)(
                    session.index.scope_for(given)
                )
            else:
                assert isinstance(given, nodes.Expression)
                value = session.on(()).evaluate(given)
            unknown = holes.unknown("an argument", given.span)
            arguments = Arguments(given.span, keywords={name: value}, more_keywords=unknown)
            yield _added(statement, Frame(session, scope, arguments, frames[statement].receiver))


def _filling_order(name: str, edits: Sequence[nodes.Statement], frames: dict[nodes.Statement, Frame]) -> Opaque | None:
    """A registry that is filled from a directory listing keeps that listing's order. Tasks fill one as they finish."""
    for statement in edits:
        frame = frames[statement]
        if start := _started_at_once(statement, frame):
            why = f"the tasks of `{shapes.dotted(start.callee)}` add to `{name}` in the order that they finish"
            return holes.source(Kind.ORDER, name, start.span, why)
        for loop in shapes.loops_around(statement):
            if loop.items and frame.session.reach.lists_files(loop.items):
                if isinstance(items := expressions.evaluate(loop.items, frame.before(loop)), Seq) and items.order:
                    return items.order
    return None


def _started_at_once(statement: nodes.Statement, frame: Frame) -> nodes.Call | None:
    """The call that gathers runs of a function, one for each item, if the function waits ahead of a statement."""
    scope, session = frame.scope, frame.session
    ahead = (*takewhile(lambda one: one is not statement, shapes.statements_in(scope.node.body)), statement)
    calls = shapes.calls_in(part for one in ahead for part in shapes.children(one))
    if not scope.is_function or not any(call.awaited for call in calls):
        return None
    for caller in session.callers.of(scope):
        around = session.index.scope_of(caller.call)
        if not iterated_by(around) or caller.call.awaited:
            continue
        for call in shapes.calls_in(around.named.node.body):
            if session.knowledge.matches("gatherers", shapes.last_name(call)):
                return call
    return None
