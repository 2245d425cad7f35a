"""What one simple statement does to one variable: assignments, mutations, and calls that change what they are given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import (
    access,
    calls,
    changes,
    conditions,
    expressions,
    first_time,
    flow,
    operators,
    outer_names,
    parameters,
    windows,
)
from promptlint.analysis.evaluate.frames import At, Frame
from promptlint.analysis.values import holes, mappings, mutations, sequences, strings
from promptlint.analysis.values.choices import choose, each_option, options_of
from promptlint.analysis.values.types import (
    MISSING,
    Arguments,
    Choice,
    Class,
    Const,
    Function,
    Instance,
    Lazy,
    Lead,
    Map,
    Modelled,
    Opaque,
    Seq,
    Str,
    Value,
    changed,
    force,
)
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.writes import Hop, Write
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


Change = Value | Lazy | Callable[[Value], Value]


def of_statement(variable: str, statement: nodes.Statement, frame: Frame, span: Span) -> Value:
    at, session = frame.before(statement), frame.session
    root, _, field = variable.partition(".")
    found = changes.of(variable, frame.scope, session.names).writes[statement]
    if rebinding := next((write for write in found if write.rebinds), None):
        if rebinding.path.variable == variable:
            return _bound(variable, statement, at, span)
        return access.attribute(flow.after(root, statement, frame, span), field, span, session)
    value = Lazy(partial(flow.lookup, variable, at, span))
    for write in found:
        if write.path.variable != variable:
            value = Lazy(partial(_field_after_call, write, field, value, at))
        elif write.how == "capture":
            value = Lazy(partial(_after_closure, write, value, at))
        else:
            value = Lazy(partial(_updated, value, _container_hops(write), _change(write, at), at))
    return value.get()


def _bound(variable: str, statement: nodes.Statement, at: At, span: Span) -> Value:
    frame, session = at.frame, at.session
    match statement:
        case nodes.Function():
            return Function(frame.scope.file.scopes[statement], at if frame.scope.is_function else None)
        case nodes.Class():
            return Class(frame.scope.file.scopes[statement])
        case nodes.Import():
            return outer_names.imported(statement, session)
        case nodes.Yield(value=item):
            more = expressions.evaluate(item.value if isinstance(item, nodes.Spread) else item, at)
            earlier = flow.lookup(variable, at, span)
            return sequences.concat(earlier, more if isinstance(item, nodes.Spread) else Seq([more]))
    assert isinstance(statement, nodes.Assign)
    stored, place, name = expressions.evaluate(statement.value, at), statement.target.span, shapes.plain(variable)
    if name.startswith("$"):
        return stored
    if stored.varies and (first := first_time.of(statement, session)):
        stored = first_time.settled(stored, first.pace)
    if isinstance(stored, Opaque):
        stored = changed(holes.with_step(stored, place, f"stored in `{name}`"), label=name)
        if statement.type and stored.kind is Kind.UNKNOWN and not stored.foreign:
            stored = parameters.typed(stored, statement.type, frame.scope, session)
    elif isinstance(stored, Seq) and stored.order:
        stored = Seq(stored.parts, changed(stored.order, label=name), stored.is_set)
    return session.knowledge.declared(stored, name.rpartition(".")[2], place)


def _container_hops(write: Write) -> Sequence[Hop]:
    hops = write.path.hops
    return hops[:-1] if write.how == "delete" or (hops and isinstance(hops[-1].key, nodes.Slice)) else hops


def _change(write: Write, at: At) -> Change:
    node, session = write.node, at.session
    last = write.path.hops[-1] if write.path.hops else None
    if isinstance(node, nodes.Call):
        return partial(_after_call, write, node, at)
    if last and isinstance(last.key, nodes.Slice):
        if isinstance(node, nodes.Assign) and last.key.start is None and last.key.stop is None:
            return expressions.later(node.value, at)
        return partial(windows.after_deleting, last.key, at) if write.how == "delete" else lambda same: same
    if not isinstance(node, nodes.Assign):
        assert last
        if isinstance(last.key, nodes.Name) and shapes.loops_around(node) and type(node) is nodes.Delete:
            if isinstance(_key(last, at), Const):  # the first pass does not say which items a loop takes out
                return lambda same: same
        return lambda old: mutations.remove(old, _key(last, at), last.node.span)
    if isinstance(node.value, nodes.Operator) and shapes.is_augmented(node):
        operator, (target, added) = node.value.operator, node.value.operands
        return lambda old: operators.binary(
            operator, old, expressions.evaluate(added, at), (target.span, added.span), session
        )
    return expressions.later(node.value, at)


def _key(hop: Hop, at: At) -> Value:
    return strings.literal(hop.key, hop.node.span) if isinstance(hop.key, str) else expressions.evaluate(hop.key, at)


def _updated(container: Value | Lazy, hops: Sequence[Hop], new: Change, at: At) -> Value:
    """`container` with what lies at the end of `hops` replaced, or passed through a function."""
    if not hops:
        return new(force(container)) if callable(new) else force(new)
    owner, hop, span = force(container), hops[0], hops[0].node.span
    key = _key(hop, at)

    def inner() -> Value:
        if isinstance(hop.key, str):
            old = access.attribute(owner, hop.key, span, at.session)
        else:
            old = access.subscript(owner, key, span, at.session)
        if hop.default and isinstance(old, Opaque):
            old = expressions.evaluate(hop.default, at)
        return _updated(old, hops[1:], new, at)

    value = Lazy(inner) if hops[1:] or callable(new) else new
    if isinstance(hop.key, str):
        return mutations.set_attribute(owner, hop.key, value, span)
    return mutations.set_item(owner, key, value, span)


def _after_call(write: Write, call: nodes.Call, at: At, before: Value) -> Value:
    session, mutators = at.session, at.frame.scope.file.syntax.mutators

    def of(value: Value) -> Value:
        if isinstance(value, Instance):
            if not write.path.hops and "." not in write.path.variable:
                return value
            changing, earlier, memo = changes.changed_by(write, session.names), value.view, dict[str, Lazy]()

            def view(field: str) -> Value | None:
                if field not in changing:
                    return earlier and earlier(field)
                old = Lazy(partial(access.attribute, value, field, call.span, session))
                return memo.setdefault(field, Lazy(partial(_field_after_call, write, field, old, at))).get()

            return changed(value, view=view)
        for link in writes.chained_calls(call) if write.how == "receive" else ():
            name = shapes.last_name(link)
            if mutators.get(name) == "shrink" and (
                (isinstance(at.holder, nodes.Loop) and windows.is_cut_seldom(None, at))
                or _takes_system_from_turns(value, link, session)
                or windows.is_tidying(link, at)
            ):
                continue
            if name in mutators and isinstance(value, Seq | Map | Opaque | Str | Modelled):
                value = each_option(value, partial(_mutated, name, expressions.arguments_of(link, at), session))
        return value

    if write.how == "pass" and any(isinstance(option, Seq | Map | Str | Opaque) for option in options_of(before)):
        return _after_passing(write, call, at, before)
    return each_option(before, of)


def _takes_system_from_turns(messages: Value, call: nodes.Call, session: Session) -> bool:
    """A wrapper takes the system message off a list that is not spelled out. That drops no turn."""
    is_spelled = isinstance(messages, Seq) and any(isinstance(part, Value) for part in messages.parts[:1])
    return not is_spelled and not isinstance(messages, Choice) and conditions.is_for_system(call, session.knowledge)


def _mutated(name: str, arguments: Arguments, session: Session, container: Value) -> Value:
    return session.library.mutate(container, name, arguments, session)


def _after_passing(write: Write, call: nodes.Call, at: At, before: Value) -> Value:
    callee = next(options_of(expressions.evaluate(call.callee, at)))
    if isinstance(callee, Opaque) and callee.foreign and at.session.knowledge.matches("shuffles", callee.foreign.name):
        name = write.path.variable
        return Seq(sequences.as_seq(before).parts, holes.source(Kind.RANDOM, name, call.span, f"`{name}` is shuffled"))
    result = _left_by(callee, call, write.argument, "", at)
    return result or before


def _left_by(callee: Value, call: nodes.Call, argument: int | str | None, field: str, at: At) -> Value | None:
    """What a function leaves of its receiver or of an argument, or of one of its fields."""
    if not isinstance(callee, Function):
        return None
    scope, name = callee.scope, argument
    if not isinstance(argument, str):
        taken = [*([scope.receiver] if scope.receiver and callee.receiver is None else []), *scope.positional]
        name = scope.receiver if argument is None else taken[argument] if argument < len(taken) else None
    if not isinstance(name, str) or name not in scope.bindings:
        return None
    if changes.changed_in(scope, name, at.session.names).isdisjoint((field, changes.ANY_FIELD)):
        return None
    variable, arguments = f"{name}.{field}" if field else name, expressions.arguments_of(call, at)
    left = calls.within(callee, arguments, at.session, lambda frame: flow.final_value(variable, frame, call.span))
    return None if left is MISSING else left


def _field_after_call(write: Write, field: str, before: Lazy, at: At) -> Value:
    call = write.node
    assert isinstance(call, nodes.Call)
    if write.how == "pass":
        callee = next(options_of(expressions.evaluate(call.callee, at)))
        return _left_by(callee, call, write.argument, field, at) or before.get()
    links = [(link, link.callee) for link in writes.chained_calls(call) if isinstance(link.callee, nodes.Field)]
    if isinstance(links[0][1].owner, nodes.Super) and not at.session.names.callees(call):
        given = expressions.arguments_of(call, at).get(None, field)
        return mappings.or_else(given, before) if given else before.get()
    start = next(options_of(expressions.receiver_of(links[0][1], at)))
    # In `page.add(a).add(b)`, the last call that is made on the object has seen all the others.
    for link, method in reversed(links):
        receiver = start if link is links[0][0] else next(options_of(expressions.receiver_of(method, at)))
        if isinstance(receiver, Instance) and receiver.identity is getattr(start, "identity", None):
            callees = options_of(expressions.callee_of(link, receiver, at))
            results = [_left_by(callee, link, None, field, at) for callee in callees]
            if any(results) or link is not links[0][0]:
                return choose([one or access.attribute(receiver, field, call.span, at.session) for one in results])
    return before.get()


def _after_closure(write: Write, before: Lazy, at: At) -> Value:
    call = write.node
    assert isinstance(call, nodes.Call)
    callee = expressions.evaluate(call.callee, at)
    if not isinstance(callee, Function):
        return before.get()
    arguments, variable = expressions.arguments_of(call, at), write.path.variable
    left = calls.within(callee, arguments, at.session, lambda frame: flow.final_value(variable, frame, call.span))
    return before.get() if left is MISSING else left


def changed_fields(name: str, frame: Frame) -> frozenset[str]:
    """The fields of a variable's object that a function may change anywhere."""

    def work() -> frozenset[str]:
        found, names = set[str](), frame.session.names
        for variable, some in frame.writes.by_variable.items():
            root, _, field = variable.partition(".")
            if root == name and field and changes.of(variable, frame.scope, names).writes:
                found.add(field)
            elif variable == name:
                calling = (write for write in some if write.how in ("receive", "pass") and not write.path.hops)
                found.update(*(changes.changed_by(write, names) for write in calling))
        return frozenset(found - {changes.CONTENT})

    return frame.session.project.memo(("changed fields", frame.scope, name), work)


def absorbing(value: Opaque, name: str, at: At) -> Opaque:
    """An object that is not understood, with what its methods have been given: a library's builder may give it back."""
    if value.kind is not Kind.UNKNOWN or not (here := at.statement) or (value.foreign and not value.foreign.call):
        return value
    leads = [
        Lead(expressions.later(argument, at.frame.before(statement)), shapes.dotted(link.callee))
        for write in at.frame.writes.by_variable.get(name, ())
        if write.how == "receive" and isinstance(write.node, nodes.Call) and write.node.span < here.span
        if isinstance(statement := shapes.statement_of(write.node), nodes.Do)
        for link in writes.chained_calls(write.node)
        if not _is_for_other_key(link, name, here)
        for argument in shapes.arguments_of(link)
    ]
    return changed(value, leads=(*value.leads, *leads)) if leads else value


def _is_for_other_key(store: nodes.Call, name: str, reader: nodes.Statement) -> bool:
    """Whether a value is stored under one constant key, and a statement only asks the object for others."""
    key = shapes.text_of(store.positional[0]) if len(store.positional) == 2 else None
    uses = [one for one in shapes.walk(reader) if shapes.dotted(one) == name] if key else []
    calls = (shapes.call_of(use.parent) for use in uses)
    asked = {shapes.text_of(call.positional[0]) if call and call.positional else None for call in calls}
    return bool(asked) and asked.isdisjoint((key, None))
