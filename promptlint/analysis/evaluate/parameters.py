"""The value of a parameter: its argument, its default, or what its declaration says of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import classes, loops, positions
from promptlint.analysis.evaluate.frames import Frame
from promptlint.analysis.libraries import graphs
from promptlint.analysis.limits import WORTH_PROTECTING
from promptlint.analysis.reach import marks
from promptlint.analysis.values import defaults, holes, mappings, sequences
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Foreign,
    Instance,
    Lazy,
    Map,
    Opaque,
    Pending,
    Seq,
    Splice,
    Str,
    Value,
    changed,
    force,
)
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside, iterated_by
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind, Volatility

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_HELPER_STATEMENTS = 12


def value_of(name: str, frame: Frame) -> Value:
    scope, session = frame.scope, frame.session
    arguments, receiver = frame.arguments, frame.receiver
    if arguments is None and scope in session.links:
        arguments, receiver = positions.bind(session.links[scope], session)
    if name == scope.receiver:
        return _receiver(scope, receiver, session)
    parameter = scope.parameters[name]
    if arguments is None:
        return _without_caller(parameter, scope, session)
    if parameter.kind == "rest-keywords":
        given = mappings.of_keywords(arguments)
        return changed(given, entries={key: one for key, one in given.entries.items() if key not in scope.parameters})
    if parameter.kind == "rest":
        more = [Splice(arguments.more_positional)] if arguments.more_positional else []
        return Seq([*map(force, arguments.positional[len(scope.positional) :]), *more], is_tuple=True)
    position = scope.positional.index(name) if parameter.kind == "positional" else None
    absent = Lazy(lambda: _absent(parameter, scope, arguments, session))
    passed = arguments.get(position, shapes.plain(name))
    if not (arguments.more_positional or arguments.more_keywords):
        passed = session.library.argument(passed, parameter)
    value = mappings.or_else(passed or MISSING, absent)
    if frame.arguments is None:
        value = holes.shared(value)
    if isinstance(value, Opaque) and not (scope.is_closure and frame.arguments):
        label = shapes.plain(name) if name[0] != "$" else value.label
        where = arguments.span_of(name if name in arguments.keywords or position is None else position)
        value = changed(holes.with_step(value, where, f"passed to `{scope.title}` as `{label}`"), label=label)
        if value.kind is Kind.UNKNOWN and not value.foreign:
            # An argument that is itself not understood leaves the parameter unresolved.
            value = typed(value, parameter.type, scope, session)
            named = session.knowledge.named(value, _telling_name(parameter, session), parameter.span)
            if isinstance(value, Opaque) and value.setting and getattr(named, "kind", None) in (Kind.CLOCK, Kind.DATE):
                return value  # a stored time, which has a name of its own
            # Any helper calls its parameter `text`.
            return value if frame.arguments and getattr(named, "is_guess", False) and _is_helper(scope) else named
    return session.knowledge.declared(value, name, parameter.span)


def _is_helper(scope: Scope) -> bool:
    statements = list(shapes.statements_in(scope.node.body))
    sizes = (marks.prose_in(node) for one in scope.node.body for node in shapes.walk(one))
    is_small = len(statements) <= _HELPER_STATEMENTS and sum(sizes) < WORTH_PROTECTING
    return is_small and "prompt" not in scope.name.lower()


def _receiver(scope: Scope, receiver: Value | None, session: Session) -> Value:
    if scope.owner is None:
        declared = scope.function.receiver
        assert declared
        return receiver or typed(holes.unknown(declared.name, declared.span), declared.type, scope, session)
    if scope.function.kind == "class-method":
        return Class(receiver.scope if isinstance(receiver, Instance | Class) else scope.owner)
    if isinstance(receiver, Instance) and scope.owner in session.names.lineage(receiver.scope):
        return receiver
    # The caller knows only a base class, or a sibling. This method runs on an object of its own class.
    return classes.any_instance(scope.owner, session)


def _absent(parameter: nodes.Parameter, scope: Scope, arguments: Arguments, session: Session) -> Value:
    more = arguments.more_keywords or (arguments.more_positional if parameter.kind == "positional" else None)
    if more is not None:
        pending = more.pending if isinstance(more, Opaque) else ()
        pending = tuple(one._replace(name=one.name or parameter.name) for one in pending)
        return _declared(parameter, scope, session) or _unresolved(parameter, scope, pending, session)
    return _default(parameter, session) or _unresolved(parameter, scope, (), session)


def _without_caller(parameter: nodes.Parameter, scope: Scope, session: Session) -> Value:
    name, span, knowledge = parameter.name, parameter.span, session.knowledge
    if (items := iterated_by(scope)) and name == scope.positional[0]:
        return loops.item_of(items, parameter, positions.at(items, session))
    pending = (Pending(scope, name),) if scope not in session.links and session.callers.first(scope) else ()
    if parameter.kind in ("rest", "rest-keywords"):
        more = Opaque(name, span, reason=f"no caller of `{scope.title}` was found", pending=pending)
        return Seq([Splice(more)], is_tuple=True) if parameter.kind == "rest" else Map({}, span, rest=more)
    is_handled = session.reach.is_handler(scope) and not knowledge.is_stable(name)
    is_asker = is_handled and knowledge.matches("askers", name)
    if not is_asker and (injected := _declared(parameter, scope, session)) is not None:
        return injected
    if is_handled:
        kind = knowledge.kind_of_name(name)
        kind = kind if kind in (Kind.IDENTIFIER, Kind.HISTORY) else Kind.INPUT
        given = holes.source(kind, name, span, f"`{name}` comes with each request")
        if kind is Kind.IDENTIFIER and knowledge.is_per_conversation(name):
            return changed(given, volatility=Volatility.CONVERSATION)
        return holes.per_user(given) if is_asker else given
    unresolved = _unresolved(parameter, scope, pending, session)
    return graphs.with_state(unresolved, scope, session) if [name] == scope.positional[:1] else unresolved


def _declared(parameter: nodes.Parameter, scope: Scope, session: Session) -> Value | None:
    value = session.library.declared(parameter, scope, session)
    return (
        typed(value, parameter.type, scope, session)
        if value and holes.is_unknown(value) and isinstance(value, Opaque)
        else value
    )


def _unresolved(parameter: nodes.Parameter, scope: Scope, pending: tuple[Pending, ...], session: Session) -> Value:
    reason = f"no caller of `{scope.title}` that passes it was found"
    value = Opaque(shapes.plain(parameter.name), parameter.span, reason=reason, pending=pending)
    default = _default(parameter, session)
    return or_default(typed(value, parameter.type, scope, session), default, _telling_name(parameter, session), session)


def _telling_name(parameter: nodes.Parameter, session: Session) -> str:
    """`task: int`, `task: list[Message]` or a member of an enum is not the user's text, whatever its name."""
    declared, name = parameter.type, shapes.plain(parameter.name)
    holds_messages = declared and declared.kind == "list" and declared.item and declared.item.name.endswith("Message")
    kind = declared and not declared.kind and session.names.type_of(declared, session.index.scope_of(parameter))
    is_member = isinstance(kind, Scope) and any(one.endswith("Enum") for one in session.names.outside_bases(kind))
    if declared and (declared.kind in ("number", "function") or holds_messages or is_member):
        return name if session.knowledge.kind_of_name(name) in (Kind.HISTORY, Kind.IDENTIFIER) else ""
    return name


def or_default(value: Value, default: Value | None, name: str, session: Session) -> Value:
    """A value that nobody was seen to set. A default that is a prompt of its own is one alternative."""
    if not isinstance(value, Opaque):
        return value
    if isinstance(default, Str):
        return session.knowledge.named(defaults.either(value, default), name, value.span)
    if isinstance(default, Opaque) and default.varies:
        return changed(default, pending=value.pending)
    known = value.default if default is None or default is NONE else default
    return session.knowledge.named(changed(value, default=known), name, value.span)


def typed(value: Opaque, declared: nodes.Type | None, scope: Scope, session: Session) -> Value:
    """An unknown value, with what its declared type adds."""
    if declared is None:
        return value
    if declared.kind == "text":
        return changed(value, is_text=True)
    if declared.kind == "set" and not (declared.item and declared.item.kind == "number"):
        return sequences.as_set(value, value.label, value.span)
    named = declared.item if declared.kind == "class" else None if declared.kind else declared
    found = named and session.names.type_of(named, scope)
    if isinstance(found, Scope) and not session.library.is_plain_data(found, session):
        if declared.kind == "class":
            return changed(value, default=Class(found))
        return of_class(value, found, session)
    if isinstance(found, Outside):
        if session.knowledge.is_sink_package(found.name) and not declared.kind:
            return changed(value, foreign=Foreign(f"{found.name}()"))
        if row := session.knowledge.attribute_source(found.name):
            return holes.source(Kind(row.kind), value.label, value.span)
    return value


def of_class(value: Opaque, kind: Scope, session: Session) -> Instance:
    """An unknown value that is an object of some class."""
    return changed(classes.unknown_instance(kind, session), typed=value, pending=value.pending)


def _default(parameter: nodes.Parameter, session: Session) -> Value | None:
    if parameter.default is None:
        return None
    if isinstance(parameter.default, nodes.Constant | nodes.Literal):
        return session.on(()).evaluate(parameter.default)
    return session.library.default(session.evaluate(parameter.default))
