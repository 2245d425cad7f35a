"""What one simple statement does to one variable: assignments, mutations, and calls that change their arguments."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from promptlint.analysis import (
    access,
    calls,
    expressions,
    flow,
    holes,
    imports,
    mutations,
    operators,
    sequences,
    windows,
    writes,
)
from promptlint.analysis.choices import options_of
from promptlint.analysis.frames import At
from promptlint.analysis.limits import MAX_TEST_STEPS
from promptlint.analysis.modules import FunctionNode, Scope, dotted_name
from promptlint.analysis.strings import literal
from promptlint.analysis.values import MISSING, Class, Function, Lazy, Map, Opaque, Seq, Str, Value, force
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

Steps = Sequence[ast.Attribute | ast.Subscript | ast.Call]
_MAX_HELPER_DEPTH = 3
_SHUFFLES = ("random.shuffle", "numpy.random.shuffle")
_WITH = (ast.With, ast.AsyncWith)
_PROMPT_PART = re.compile("prompt|message|system|content|instruction|tools|history|parts|sections|lines")


def of_statement(variable: str, at: At, span: Span) -> Value:
    statement, frame = at.place.statement, at.frame
    root, _, attribute = variable.partition(".")

    def before() -> Value:
        return flow.lookup(variable, at, span)

    if attribute and root in writes.of_statement(statement, frame.scope.module):
        if not any(variable in writes.variables_in(target) for target in writes.assigned(statement)):
            call = writes.main_call(statement)
            if isinstance(statement, ast.Expr) and call:
                return _handed_over(variable, call, at, span)
            return access.attribute(flow.after(root, at, span), attribute, span, at.session)
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return Function(frame.scope.child(at.place), frame if frame.scope.is_function else None)
        case ast.ClassDef():
            return Class(frame.scope.child(at.place))
        case ast.Import() | ast.ImportFrom():
            return imports.bound_by(statement, variable, at)
        case ast.Expr(value=ast.Yield(value=item) | ast.YieldFrom(value=item)) if variable == writes.YIELDED and item:
            value = expressions.evaluate(item, at)
            more = value if isinstance(statement.value, ast.YieldFrom) else Seq([value])
            return sequences.concat(before(), more)
        case ast.AugAssign() if (target := writes.target_of(statement.target)) and target.variable == variable:

            def augment(old: Value) -> Value:
                right = expressions.evaluate(statement.value, at)
                spans = at.span(statement.target), at.span(statement.value)
                return operators.binary(statement.op, old, right, spans, at.session)

            return _updated(before(), target.steps, augment, at)
        case ast.Delete():
            return _deleted(variable, statement, before(), at)
        case ast.Assign(value=source) | ast.AnnAssign(value=source) if source:
            stored = expressions.later(source, at)
            for node in writes.assigned(statement):
                if (bound := bind(node, variable, stored, at, before)) is not None:
                    return bound
    if (bound := bound_by_header(variable, at, span)) is not None:
        return bound
    call = writes.main_call(statement)
    if call is None:
        return before()
    if isinstance(call.func, ast.Attribute) and call.func.attr in writes.MUTATORS:
        target, method = writes.target_of(call.func.value), call.func.attr
        if target and target.variable == variable:
            arguments = expressions.arguments_of(call, at)
            return _updated(before(), target.steps, lambda old: mutations.apply(old, method, arguments), at)
    return _handed_over(variable, call, at, span)


def bound_by_header(variable: str, at: At, span: Span) -> Value | None:
    """What `with ... as name` or `name := ...` in a statement gives a variable."""
    statement = at.place.statement
    if not at.frame.scope.module.walrus_lines and not isinstance(statement, _WITH):
        return None
    root, _, attribute = variable.partition(".")
    sources = [(node.target, node.value) for node in writes.walruses(statement, at.frame.scope.module)]
    if isinstance(statement, ast.With | ast.AsyncWith):
        sources += [(i.optional_vars, i.context_expr) for i in statement.items if isinstance(i.optional_vars, ast.Name)]
    for target, source in sources:
        if target.id == root:
            value = flow.remembered(at.frame, target, span, lambda: expressions.evaluate(source, at))  # noqa: B023
            return access.attribute(value, attribute, span, at.session) if attribute else value
    return None


def bind(node: ast.expr, variable: str, value: Value | Lazy, at: At, before: Callable[[], Value]) -> Value | None:
    """What assigning `value` to a target makes of a variable, if the target involves it."""
    if isinstance(node, ast.Tuple | ast.List):
        starred = next((index for index, item in enumerate(node.elts) if isinstance(item, ast.Starred)), len(node.elts))
        for index, element in enumerate(node.elts):
            if variable in writes.variables_in(element):
                if isinstance(element, ast.Starred):
                    return sequences.sliced(force(value), index, index + 1 - len(node.elts) or None, at.span(element))
                position = index if index < starred else index - len(node.elts)
                return bind(element, variable, sequences.unpack(force(value), position, at.span(element)), at, before)
        return None
    target = writes.target_of(node)
    if target is None or target.variable != variable:
        return None
    if target.steps:
        return _updated(before(), target.steps, value, at)
    stored, span = force(value), at.span(node)
    if isinstance(stored, Opaque):
        stored = replace(holes.with_step(stored, span, f"stored in `{variable}`"), label=variable)
    elif isinstance(stored, Seq) and stored.order:
        stored = Seq(stored.parts, replace(stored.order, label=variable), stored.is_set)
    return at.session.knowledge.declared(stored, variable.rpartition(".")[2], span)


def _updated(container: Value, steps: Steps, new: Value | Lazy | Callable[[Value], Value], at: At) -> Value:
    """`container` with what lies at the end of `steps` replaced, or passed through a function."""
    if not steps:
        return new(container) if callable(new) else force(new)
    step, span = steps[0], at.span(steps[0])
    if isinstance(step, ast.Attribute):
        key: Value = literal(step.attr, span)
    else:
        key = expressions.evaluate(step.args[0] if isinstance(step, ast.Call) else step.slice, at)

    def inner() -> Value:
        if isinstance(step, ast.Attribute):
            old = access.attribute(container, step.attr, span, at.session)
        else:
            old = access.subscript(container, key, span, at.session)
        if isinstance(step, ast.Call) and isinstance(old, Opaque) and step.args[1:]:
            old = expressions.evaluate(step.args[1], at)
        return _updated(old, steps[1:], new, at)

    value = Lazy(inner) if steps[1:] or callable(new) else new
    if isinstance(step, ast.Attribute):
        return mutations.set_attribute(container, step.attr, value, span)
    if isinstance(step, ast.Subscript) and isinstance(step.slice, ast.Slice):
        return force(value) if step.slice.lower is None and step.slice.upper is None else container
    return mutations.set_item(container, key, value, span)


def _deleted(variable: str, statement: ast.Delete, value: Value, at: At) -> Value:
    def without(node: ast.Subscript, old: Value) -> Value:
        if isinstance(node.slice, ast.Slice):
            return windows.after_deleting(old, node, at)
        return mutations.remove(old, expressions.evaluate(node.slice, at), at.span(node))

    for node in statement.targets:
        target = writes.target_of(node)
        if target and target.variable == variable and isinstance(node, ast.Subscript):
            value = _updated(value, target.steps[:-1], partial(without, node), at)
    return value


def _handed_over(variable: str, call: ast.Call, at: At, span: Span) -> Value:
    """A variable after a call that receives it, or receives the object that it is an attribute of."""
    root, _, attribute = variable.partition(".")
    passed = {dotted_name(node): key for key, node in _passed(call) if isinstance(node, ast.Name | ast.Attribute)}
    if variable in passed:
        before = flow.lookup(variable, at, span)
        if not any(isinstance(option, Seq | Map) for option in options_of(before)):
            return before
        key, suffix = passed[variable], ""
    elif attribute:
        key, suffix = passed.get(root, -1), f".{attribute}"
        if not _may_set(call, key, root, attribute, at.frame.scope):
            return flow.lookup(variable, at, span)
    else:
        return flow.lookup(variable, at, span)
    callee = flow.remembered(at.frame, call.func, span, lambda: _callee(call, at))
    if isinstance(callee, Function):
        name = _parameter_for(callee, key)
        if name and not suffix:
            at.session.entered[callee.scope] = None
        if name and _changes(callee.scope, name + suffix):
            arguments = expressions.arguments_of(call, at)
            result = calls.within(
                callee, arguments, at.session, lambda frame: flow.final_value(name + suffix, frame, span)
            )
            if result is not None and (suffix or result is not MISSING):
                return result
    elif isinstance(callee, Opaque) and callee.foreign and callee.foreign.name in _SHUFFLES:
        order = holes.source(Kind.RANDOM, variable, at.span(call), f"`{variable}` is shuffled")
        return Seq(sequences.as_seq(flow.lookup(variable, at, span)).parts, order)
    elif not suffix and not isinstance(callee, Class | Str):
        at.session.escapes.append(dotted_name(call.func))
    return flow.lookup(variable, at, span)


def _callee(call: ast.Call, at: At) -> Value:
    found = at.session.cheaply(MAX_TEST_STEPS, lambda: expressions.evaluate(call.func, at))
    return next(options_of(found or MISSING))


def _may_set(call: ast.Call, key: int | str, root: str, attribute: str, scope: Scope) -> bool:
    """Resolving every call that is handed an object is costly, and few of them set a given attribute."""
    if key == -1:
        if not isinstance(call.func, ast.Attribute):
            return False
        if writes.is_super(call.func.value):
            return True
        if dotted_name(call.func.value) != root:
            return False
        if root == scope.receiver_name and scope.owner and (method := scope.owner.members.get(call.func.attr)):
            return _changes(method, f"{method.receiver_name}.{attribute}")
    return bool(_PROMPT_PART.search(attribute))


def _passed(call: ast.Call) -> list[tuple[int | str, ast.expr]]:
    return [*enumerate(call.args), *((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg)]


def _parameter_for(callee: Function, key: int | str) -> str | None:
    """The parameter that takes an argument. Position -1 is the receiver."""
    if isinstance(key, str):
        return key if key in callee.scope.parameters else None
    position = key + (callee.receiver is not None)
    return next((name for name, p in callee.scope.parameters.items() if p.position == position and not p.stars), None)


def _changes(scope: Scope, variable: str, depth: int = 0) -> bool:
    """Whether a function, or a method that it calls on the same object, changes what a parameter refers to."""
    written = writes.of_scope(scope)
    root, dot, attribute = variable.partition(".")
    if not dot:
        return variable in written and not _rebinds(scope, variable)
    if variable in written:
        return True
    if f"{root}.*" not in written or depth >= _MAX_HELPER_DEPTH:
        return False
    if root == scope.receiver_name and scope.owner:
        if scope.name == "__init__" and "super(" in scope.text:
            return True
        called = (method for name, method in scope.owner.members.items() if f"{root}.{name}(" in scope.text)
        return any(_changes(method, variable, depth + 1) for method in called if f".{attribute}" in method.text)
    return False


def _rebinds(scope: Scope, name: str) -> bool:
    assert isinstance(scope.node, FunctionNode)
    assignments = (node for node in ast.walk(scope.node) if isinstance(node, ast.Assign | ast.AnnAssign))
    targets = (leaf for node in assignments for target in writes.assigned(node) for leaf in writes.leaves(target))
    return any(isinstance(leaf, ast.Name) and leaf.id == name for leaf in targets)
