"""The value of a parameter: its argument, its default, or what its declaration says of it."""

import ast
import re
from dataclasses import replace

from promptlint.analysis import (
    access,
    callers,
    calls,
    classes,
    expressions,
    flow,
    hierarchy,
    holes,
    mappings,
    operators,
    scopes,
    sequences,
)
from promptlint.analysis.choices import options_of
from promptlint.analysis.frames import At, Frame, Session
from promptlint.analysis.modules import Parameter, Scope, dotted_name
from promptlint.analysis.questions import WORTH_PROTECTING
from promptlint.analysis.values import (
    NONE,
    Arguments,
    Class,
    Instance,
    Lazy,
    Map,
    Opaque,
    Seq,
    Splice,
    Str,
    Value,
    force,
)
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

_WRAPPERS = frozenset({"Optional", "Annotated", "Final", "ClassVar", "Union"})
_NOT_TEXT = re.compile(r"(?:Optional\[)?(?:bool|int|float|Callable|[lL]ist\[\w*Message)")
_SETS = frozenset({"set", "Set", "frozenset", "FrozenSet", "AbstractSet"})


def value_of(name: str, frame: Frame) -> Value:
    scope, session = frame.scope, frame.session
    arguments, receiver = frame.arguments, frame.receiver
    if arguments is None and scope in session.chain:
        arguments, receiver = callers.bind(session.chain[scope], session)
    parameter = scope.parameters[name]
    span = scope.module.span(parameter.node)
    if (
        scope.owner
        and name == scope.receiver_name
        and (receiver is not None or arguments is None or not frame.arguments)
    ):
        return _receiver(scope, receiver, session)
    if arguments is None:
        return _without_caller(name, scope, span, session)
    if parameter.stars == 2:
        given = mappings.of_keywords(arguments)
        return replace(
            given, entries={key: entry for key, entry in given.entries.items() if key not in scope.parameters}
        )
    is_bound = scope.receiver_name is not None and (receiver is not None or not frame.arguments)
    position = None if parameter.position is None else parameter.position - is_bound
    if parameter.stars:
        more = [Splice(arguments.more_positional)] if arguments.more_positional else []
        return Seq([*map(force, arguments.positional[position:]), *more], is_tuple=True)
    absent = Lazy(lambda: _absent(name, scope, arguments, span, session))
    value = mappings.or_else(arguments.get(position, name) or absent.get(), absent)
    if isinstance(value, Opaque):
        where = arguments.span_of(name if name in arguments.keywords or position is None else position)
        value = replace(holes.with_step(value, where, f"passed to `{scope.name}` as `{name}`"), label=name)
        if value.kind is Kind.UNKNOWN and not value.foreign:
            # An argument that is itself not understood leaves the parameter unresolved.
            value = typed(value, parameter.node.annotation, _declared_at(scope, session))
            named = session.knowledge.named(value, _telling_name(name, scope, session), span)
            # Any helper calls its parameter `text`.
            return value if frame.arguments and getattr(named, "faint", False) and _is_helper(scope) else named
    return session.knowledge.declared(value, name, span)


def _is_helper(scope: Scope) -> bool:
    return len(scope.text) < WORTH_PROTECTING * 2 and "prompt" not in scope.name


def _receiver(scope: Scope, receiver: Value | None, session: Session) -> Value:
    assert scope.owner
    if scope.is_decorated("classmethod"):
        return Class(receiver.scope if isinstance(receiver, Instance | Class) else scope.owner)
    if isinstance(receiver, Instance) and scope.owner in hierarchy.lineage(receiver.scope, session):
        return receiver
    # The caller knows only a base class, or a sibling. This method runs on an object of its own class.
    return classes.any_instance(scope.owner, session)


def _absent(name: str, scope: Scope, arguments: Arguments, span: Span, session: Session) -> Value:
    parameter = scope.parameters[name]
    more = arguments.more_keywords or (arguments.more_positional if parameter.position is not None else None)
    if more is not None:
        return _unresolved(name, scope, span, more.pending if isinstance(more, Opaque) else (), session)
    if parameter.default is None:
        return _unresolved(name, scope, span, (), session)
    return _default(parameter, scope, session) or NONE


def _without_caller(name: str, scope: Scope, span: Span, session: Session) -> Value:
    parameter = scope.parameters[name]
    if parameter.stars:
        more = Opaque(name, span, reason=f"no caller of `{scope.name}` was found", pending=(scope,))
        return Map({}, span, rest=more) if parameter.stars == 2 else Seq([Splice(more)], is_tuple=True)
    if (injected := _dependency(parameter, scope, span, session)) is not None:
        return injected
    if is_handler(scope, session) and not _is_injected(parameter, scope) and not session.knowledge.is_stable(name):
        kind = session.knowledge.kind_of_name(name)
        kind = kind if kind in (Kind.IDENTIFIER, Kind.HISTORY) else Kind.INPUT
        return holes.source(kind, name, span, f"`{name}` comes with each request")
    return _unresolved(name, scope, span, (scope,), session)


def is_handler(scope: Scope, session: Session) -> bool:
    """Whether a web or chat framework calls a function for each request."""
    if any(session.knowledge.matches("handler-decorators", decorator) for decorator in scope.decorators):
        return True
    names = [name for name in scope.parameters if name != scope.receiver_name]
    return names[:1] == ["request"] and any(word in scope.module.source.text for word in ("django", "rest_framework"))


def _is_injected(parameter: Parameter, scope: Scope) -> bool:
    declaration = " ".join(scope.module.text_of(node) for node in (parameter.node, parameter.default) if node)
    return "Depends(" in declaration or declaration.rstrip().endswith(("Dep", "Deps", "Settings"))


def _dependency(parameter: Parameter, scope: Scope, span: Span, session: Session) -> Value | None:
    """What FastAPI's `Depends(function)` gives, if that is more than the annotation says."""
    annotation = parameter.node.annotation
    extras = (
        annotation.slice.elts
        if isinstance(annotation, ast.Subscript) and isinstance(annotation.slice, ast.Tuple)
        else []
    )
    for node in (parameter.default, *extras):
        if isinstance(node, ast.Call) and node.args and dotted_name(node.func).endswith("Depends"):
            function = expressions.evaluate(node.args[0], _declared_at(scope, session))
            unseen = holes.unknown("an argument", span, "the framework passes it")
            value = calls.call(function, Arguments(span, more_keywords=unseen, label=parameter.node.arg), session)
            return value if isinstance(value, Str | Instance) or (isinstance(value, Opaque) and value.varies) else None
    return None


def _unresolved(name: str, scope: Scope, span: Span, pending: tuple[Scope, ...], session: Session) -> Value:
    parameter = scope.parameters[name]
    reason = f"no caller of `{scope.name}` that passes it was found"
    value = Opaque(name, span, reason=reason, pending=pending)
    name = _telling_name(name, scope, session)
    at = _declared_at(scope, session)
    return or_default(typed(value, parameter.node.annotation, at), _default(parameter, scope, session), name, session)


def _telling_name(name: str, scope: Scope, session: Session) -> str:
    """`task: int` or `task: list[Message]` is not the user's text, whatever its name."""
    annotation = scope.parameters[name].node.annotation
    if annotation and _NOT_TEXT.match(scope.module.text_of(annotation)):
        return name if session.knowledge.kind_of_name(name) in (Kind.HISTORY, Kind.IDENTIFIER) else ""
    return name


def or_default(value: Value, default: Value | None, name: str, session: Session) -> Value:
    """A value that nobody was seen to set. A default that is a prompt of its own is one alternative."""
    if not isinstance(value, Opaque):
        return value
    if isinstance(default, Str):
        return session.knowledge.named(operators.either(value, default), name, value.span)
    if isinstance(default, Opaque) and default.varies:
        return replace(default, pending=value.pending)
    known = value.default if default is None or default is NONE else default
    return session.knowledge.named(replace(value, default=known), name, value.span)


def typed(value: Opaque, annotation: ast.expr | None, at: At) -> Value:
    """An unknown value, with what its annotation adds."""
    node = _main_type(annotation)
    if node is None:
        return value
    outer = dotted_name(node).rpartition(".")[2]
    if outer in _SETS and dotted_name(getattr(node, "slice", node)) != "int":
        return sequences.as_set(value, value.label, value.span)
    is_class = outer in ("type", "Type") and isinstance(node, ast.Subscript)
    node = _main_type(node.slice) if is_class and isinstance(node, ast.Subscript) else node
    if node is None or not dotted_name(node).rpartition(".")[2][:1].isupper():
        return value
    found = next(options_of(_named_type(dotted_name(node), value.span, at)))
    if isinstance(found, Class) and not classes.is_plain_data(found.scope, at.session):
        return replace(value, default=found) if is_class else Instance(found.scope, pending=value.pending, typed=value)
    if isinstance(found, Opaque) and found.foreign and not found.foreign.name.startswith(("typing", "collections")):
        if at.session.knowledge.is_sink_package(found.foreign.name) and not is_class:
            return replace(value, foreign=found.foreign._replace(name=f"{found.foreign.name}()"))
        if row := at.session.knowledge.attribute_source(found.foreign.name):
            return holes.source(Kind(row.kind), value.label, value.span)
    return value


def _named_type(dotted: str, span: Span, at: At) -> Value:
    root, *attributes = dotted.split(".")
    value = flow.lookup(root, at, span)
    if not isinstance(value, Class):  # the class may be defined further down
        value = scopes.global_value(root, at.frame.scope.module, span, at.session)
    for attribute in attributes:
        value = access.attribute(value, attribute, span, at.session)
    return value


def _main_type(node: ast.expr | None) -> ast.expr | None:
    """`X` in `X | None`, `Optional[X]`, `Annotated[X, ...]` and `"X"`."""
    match node:
        case ast.Constant(value=str() as text):
            name = text.partition("|")[0].strip()
            return ast.Name(name) if name.replace(".", "_").isidentifier() else None
        case ast.BinOp(right=ast.Constant(value=None)):
            return _main_type(node.left)
        case ast.Subscript() if (wrapper := dotted_name(node).rpartition(".")[2]) in _WRAPPERS:
            if not isinstance(node.slice, ast.Tuple):
                return _main_type(node.slice)
            return _main_type(node.slice.elts[0]) if wrapper == "Annotated" else None
    return node if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) else None


def _declared_at(scope: Scope, session: Session) -> At:
    assert scope.parent and scope.place
    return At(session.frame(scope.parent), scope.place)


def _default(parameter: Parameter, scope: Scope, session: Session) -> Value | None:
    if parameter.default is None:
        return None
    value = expressions.evaluate(parameter.default, _declared_at(scope, session))
    return value if session.runs_once else holes.once_per_process(value)


def docstring(scope: Scope, session: Session) -> Value:
    match scope.node.body:
        case [ast.Expr(value=ast.Constant(value=str()) as text), *_]:
            return expressions.evaluate(text, session.frame(scope.module.scope).end)
    return NONE
