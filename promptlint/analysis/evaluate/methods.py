"""Method calls, by the kind of receiver."""

from __future__ import annotations

from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import access, calls, classes, outside, overloads, parameters
from promptlint.analysis.libraries import searches, template_engines
from promptlint.analysis.templates import unseen
from promptlint.analysis.values import clocks, defaults, holes
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Choice,
    Class,
    Foreign,
    Function,
    Instance,
    Map,
    Modelled,
    Namespace,
    Opaque,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes
from promptlint.ir.names import Variable
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def call_method(
    receiver: Value, name: str, arguments: Arguments, session: Session, caller: Scope | None = None
) -> Value:
    if isinstance(receiver, Choice):
        each = session.repeated(len(receiver.options))
        return each_option(receiver, lambda option: call_method(option, name, arguments, each, caller))
    span, count = arguments.span, len(arguments.positional) + len(arguments.keywords)
    if isinstance(receiver, Instance):
        if rendered := template_engines.of_own_class(receiver, name, arguments, session):
            return rendered
        if own := classes.method(receiver, name, span, session, count):
            return calls.call(overloads.picked(own, arguments, session), arguments, session)
    elif isinstance(receiver, Class) and session.names.methods(receiver.scope, name):
        callee = overloads.picked(access.attribute(receiver, name, span, session), arguments, session)
        return calls.call(callee, arguments, session)
    if caller and (extension := _extension(name, caller, session)):
        return calls.call(overloads.picked(Function(extension, None, receiver), arguments, session), arguments, session)
    if found := session.library.method(receiver, name, arguments, session):
        return found
    match receiver:
        case Modelled():
            found = receiver.method(name, arguments)
        case Opaque():
            found = _of_opaque(receiver, name, arguments, session)
        case Instance() if name != nodes.CALL:
            found = searches.search(name, receiver.scope.name, arguments, session)
            found = found or calls.call(access.attribute(receiver, name, span, session), arguments, session)
        case Map() if name in receiver.entries:
            found = calls.call(access.attribute(receiver, name, span, session), arguments, session)
        case Class() | Namespace():
            found = calls.call(access.attribute(receiver, name, span, session), arguments, session)
    return found or holes.handed(holes.unknown(arguments.label, span, f"`{name}` is not followed"), arguments, receiver)


def _extension(name: str, caller: Scope, session: Session) -> Scope | None:
    """A function outside any class that is called as a method."""
    if not caller.file.syntax.has_implicit_members:
        return None
    found = session.names.definition(name, caller.file.scope)
    functions = found.scope.members.get(found.name, ()) if isinstance(found, Variable) else ()
    return next((one for one in functions if one.receiver and not one.owner), None)


def _of_opaque(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, label, knowledge = arguments.span, arguments.label, session.knowledge
    if clocks.is_clock(value):
        return changed(clocks.method(value, name, arguments), label=label)
    if isinstance(value.default, Instance | Class):
        return call_method(value.default, name, arguments, session)
    if value.foreign and "()" not in value.foreign.name:
        return calls.call(access.attribute(value, name, span, session), arguments, session)
    found = searches.search(name, value.label.rpartition(".")[2], arguments, session)
    if found and found.varies:
        return found
    if knowledge.matches("getters", name) and isinstance(key := arguments.get(0), Str):
        return defaults.of_entry(access.subscript(value, key, span, session), arguments.get(1, "default") or NONE)
    if (value.kind is Kind.UNKNOWN or value.is_guess) and (text := _as_unseen_code(value, name, arguments, session)):
        return text
    result: Value
    if not knowledge.matches("plain-methods", name):
        if value.foreign and value.kind is Kind.UNKNOWN:
            result = calls.call(
                changed(value, foreign=Foreign(f"{value.foreign.name}.{name}", None, value.foreign)), arguments, session
            )
        else:
            result = outside.unresolved(holes.forget(value, label, span), name, arguments, session, value)
    elif name in ("items", "keys", "values") and value.kind is Kind.UNKNOWN:
        result = holes.part_of(value, label, span)
    else:
        result = changed(holes.derive(value), default=value.default if name in ("strip", "lower", "copy") else None)
    return changed(result, pending=result.pending + found.pending) if found and isinstance(result, Opaque) else result


def _as_unseen_code(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """What the name of a method says of an unknown object."""
    if name in unseen.FILLS and (text := unseen.filled(value, name, arguments, session)):
        return text
    kind = None if value.foreign else session.callers.only_family(name)
    if kind is None or not any(map(session.reach.is_telling, session.names.methods(kind, name))):
        return None
    result = call_method(parameters.of_class(value, kind, session), name, arguments, session)
    # Text with nothing changing in it stays unknown: a guess must not make a prompt fully known.
    if not any(hole.varies for hole in holes.inside(result)):
        return None
    return holes.assuming(result, f"`{value.label}` is a `{kind.name}`")
