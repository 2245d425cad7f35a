"""Names that a function does not bind itself: those of the functions around it, of its module, and of imports."""

from __future__ import annotations

import posixpath
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import access, flow, parameters, positions, stores
from promptlint.analysis.evaluate.frames import Frame
from promptlint.analysis.templates import files
from promptlint.analysis.values import holes
from promptlint.analysis.values.types import MISSING, ROOT, Class, Foreign, Function, Namespace, Seq, Value
from promptlint.formats.data import FORMATS
from promptlint.ir import nodes, writes
from promptlint.ir.names import Definition, Outside, Variable, iterated_by
from promptlint.ir.scopes import Scope
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def on_entry(variable: str, frame: Frame, span: Span) -> Value:
    scope = frame.scope
    if variable == writes.YIELDED:
        return Seq()
    if variable in scope.parameters or variable == scope.receiver:
        return parameters.value_of(variable, frame.base)
    if variable in scope.bindings and not scope.is_class:
        return MISSING
    session, holder = frame.session, (scope.parent if scope.is_class and scope.parent else scope).holder(variable)
    if holder and holder.is_function:
        return _of_enclosing(variable, holder, frame, span)
    found = session.names.definition(variable, scope.parent if scope.is_class and scope.parent else scope)
    if isinstance(found, Variable) and found.scope.is_class:
        receiver = scope.named.receiver
        is_member = receiver and scope.named.owner and found.scope in session.names.lineage(scope.named.owner)
        owner = flow.read_name(receiver, frame.start, span) if receiver and is_member else Class(found.scope)
        return access.attribute(owner, variable, span, session)
    if found is None:
        return holes.unknown(variable, span, "no definition of it was found")
    return defined(found, variable, span, session)


def _of_enclosing(variable: str, holder: Scope, frame: Frame, span: Span) -> Value:
    session, inner = frame.session, frame.scope
    while inner.parent and inner.parent.is_class:
        inner = inner.parent
    at = frame.closure or positions.at(inner.node, session)
    value = flow.read_name(variable, at, span)
    value = flow.read_name(variable, at.frame.base.end, span) if value is MISSING else value
    is_called_there = frame.closure is not None and frame.arguments is not None and _is_running(at.frame, session)
    if at.frame.scope is not holder or is_called_there or (inner.is_closure and iterated_by(inner)):
        return value
    return stores.of_variable(holes.shared(value), Variable(holder, variable), span, session)


def _is_running(outer: Frame, session: Session) -> bool:
    calls = outer.session.running
    return session.running[: len(calls)] == calls


def defined(found: Definition, label: str, span: Span, session: Session) -> Value:
    if isinstance(found, Outside):
        return access.external(Foreign(found.name), label, span, session)
    if isinstance(found, Variable):
        return global_value(found, span, session)
    paths = found.package.files
    if len(paths) == 1 and not session.index.syntax_of(paths[0]):
        text = files.read(f"{ROOT}/{paths[0]}", span, session)
        notation = FORMATS.get(posixpath.splitext(paths[0])[1])
        return files.parsed(text, notation, span, session) if notation else text
    return Namespace(found)


def imported(statement: nodes.Import, session: Session) -> Value:
    found = session.project.memo(statement, partial(session.names.imported, statement))
    if found is None:
        return holes.unknown(statement.name, statement.span, "its module does not define it")
    return defined(found, statement.name, statement.span, session)


def member(namespace: Namespace, name: str, span: Span, session: Session) -> Value | None:
    found = session.names.within(namespace.imported, name)
    return found and defined(found, name, span, session)


def global_value(variable: Variable, span: Span, session: Session) -> Value:
    """A module's variable, as code that runs after the import sees it."""
    scope, name = variable
    frame = session.frame(scope)
    binding = scope.bindings[name][-1]
    if isinstance(binding, nodes.Function | nodes.Class) and binding.parent is scope.node:
        return (Class if isinstance(binding, nodes.Class) else Function)(scope.file.scopes[binding])

    def at_import() -> Value:
        value = flow.read_name(name, frame.end, span)
        # `flask.request` is imported once, and yet is new on each request.
        return value if isinstance(binding, nodes.Import) else holes.once_per_process(value)

    value = flow.remembered(frame, ("global", name), span, at_import)
    return stores.of_variable(value, variable, span, session)
