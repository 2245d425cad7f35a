"""Names that a scope does not bind itself: closures, globals and builtins."""

import ast
import builtins
import posixpath

from promptlint.analysis import flow, holes, imports, parameters, stores, strings, writes
from promptlint.analysis.frames import At, Frame, Session
from promptlint.analysis.modules import Module
from promptlint.analysis.values import MISSING, ROOT, FilePath, Foreign, Modelled, Opaque, Seq, Value
from promptlint.model.spans import Span

_BUILTINS = frozenset(dir(builtins))


def on_entry(variable: str, frame: Frame, span: Span) -> Value:
    scope = frame.scope
    if variable == writes.YIELDED:
        return Seq()
    if variable in scope.parameters:
        return parameters.value_of(variable, frame.base)
    if scope.parent is None:
        return MISSING if variable in writes.of_scope(scope) else _unbound(variable, scope.module, span, frame.session)
    if scope.is_function and writes.is_local(variable, scope):
        return MISSING
    return _outer(variable, frame, span)


def _outer(variable: str, frame: Frame, span: Span) -> Value:
    inner, session = frame.scope, frame.session
    while inner.parent and inner.parent.is_class:
        inner = inner.parent
    parent = inner.parent
    assert parent and inner.place
    if parent.parent is None:
        return global_value(variable, parent.module, span, session)
    outer = frame.closure if frame.closure and frame.closure.scope is parent else session.frame(parent)
    value = flow.lookup(variable, At(outer, inner.place), span)
    value = flow.lookup(variable, outer.base.end, span) if value is MISSING else value
    return stores.of_variable(value, variable, parent, span, session)


def global_value(name: str, module: Module, span: Span, session: Session) -> Value:
    """A module's variable, as code that runs after the import sees it."""
    frame = session.frame(module.scope)

    def compute() -> Value:
        value = flow.lookup(name, frame.end, span)
        if name not in writes.of_scope(module.scope):
            return value
        value = flow.with_attributes(value, name, frame.end, span) if isinstance(value, Modelled) else value
        # `flask.request` is imported once, and yet is new on each request.
        is_imported = isinstance(module.scope.node.body[writes.of_scope(module.scope)[name][-1]], ast.ImportFrom)
        value = value if session.runs_once or is_imported else holes.once_per_process(value)
        return stores.of_variable(value, name, module.scope, span, session)

    return flow.remembered(frame, ("global", name), span, compute)


def _unbound(name: str, module: Module, span: Span, session: Session) -> Value:
    if name == "__file__":
        return FilePath(f"{ROOT}/{module.path}", span)
    if name == "__package__":
        return strings.literal(posixpath.dirname(module.path).replace("/", "."), span)
    if name == "__name__":
        return Opaque(name, span, default=strings.literal(module.scope.qualified, span))
    if name == "__doc__":
        return parameters.docstring(module.scope, session)
    if name in _BUILTINS:
        return Opaque(name, span, foreign=Foreign(f"builtins.{name}"))
    for position in writes.of_scope(module.scope).get("*", ()):
        for node in ast.walk(module.scope.node.body[position]):
            if isinstance(node, ast.ImportFrom) and (found := imports.starred(node, name, module, span, session)):
                return found
    return holes.unknown(name, span, "no definition of it was found")
