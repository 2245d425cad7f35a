"""Loops, with `forEach` among them."""

from collections.abc import Callable

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import blocks, functions, patterns
from promptlint.languages.typescript.lowering.context import Lowering, StatementHandlers, builtin_call
from promptlint.languages.typescript.parsing import FUNCTIONS, bare, children, part

Effect = Callable[[Lowering, Node], None]


def for_each(lowering: Lowering, call: Node, effect: Effect) -> bool:
    """Puts out `items.forEach(closure)` as a loop, if that is what this is."""
    callee = part(call, "function")
    if callee.type != "member_expression" or lowering.text(part(callee, "property")) != "forEach":
        return False
    arguments = [bare(argument) for argument in children(part(call, "arguments"))]
    if len(arguments) != 1 or (closure := arguments[0]).type not in FUNCTIONS or closure.id in lowering.hollow:
        return False
    taken = [functions.pattern_of(parameter) for parameter in functions.written_parameters(closure)]
    if len(taken) not in (1, 2) or any(pattern.type == "rest_pattern" for pattern in taken):
        return False
    owner = lowering.expression(part(callee, "object"))
    # Arrays, sets and maps all have these two, and pass a callback the value and then its key.
    items = ir.Call(owner.span, ir.Field(owner.span, owner, "values" if len(taken) == 1 else "entries"))
    with lowering.scoped(), lowering.capturing() as body, lowering.returning(continues=True):
        for pattern in taken:
            patterns.declare(lowering, pattern)
        if len(taken) == 1:
            item = _item(lowering, taken[0])
        else:
            item = ir.Name(lowering.span(taken[0]), lowering.scope.temporary())
            for position, pattern in zip((1, 0), taken, strict=True):
                span = lowering.span(pattern)
                value = ir.Index(span, ir.Name(span, item.name), ir.Constant(span, position))
                patterns.bind(lowering, pattern, value, pattern)
        written = part(closure, "body")
        (blocks.block if written.type == "statement_block" else effect)(lowering, written)
    lowering.out.append(ir.Loop(lowering.span(call), item, items, None, tuple(body)))
    return True


def _item(lowering: Lowering, pattern: Node) -> ir.Name:
    span = lowering.span(pattern)
    if pattern.type == "identifier":
        return ir.Name(span, lowering.scope.writing(lowering.text(pattern)))
    name = lowering.scope.temporary()
    patterns.bind(lowering, pattern, ir.Name(span, name), pattern)
    return ir.Name(span, name)


def _for_in(lowering: Lowering, node: Node) -> None:
    pattern, items = part(node, "left"), lowering.expression(part(node, "right"))
    if part(node, "operator").type == "in":
        items = ir.Call(items.span, ir.Field(items.span, ir.Name(items.span, "Object"), "keys"), (items,))
    elif pattern.type == "array_pattern" and not isinstance(items, ir.Call):  # it may be a `Map`
        items = builtin_call(items.span, "<pairs>", items)
    with lowering.scoped(), lowering.capturing() as body:
        if keyword := node.child_by_field_name("kind"):
            patterns.declare(lowering, pattern, is_var=keyword.type == "var")
        item = _item(lowering, pattern)
        lowering.statement(part(node, "body"))
    lowering.out.append(ir.Loop(lowering.span(node), item, items, None, tuple(body)))


def _for(lowering: Lowering, node: Node) -> None:
    with lowering.scoped():
        if (start := part(node, "initializer")).type.endswith(("declaration", "statement")):
            lowering.statement(start)
        else:
            _do(lowering, start)
        _while(lowering, node)


def _while(lowering: Lowering, node: Node) -> None:
    span, condition = lowering.span(node), part(node, "condition")
    with lowering.capturing() as testing:
        test = ir.Constant(span, True) if condition.type == "empty_statement" else lowering.expression(condition)
    with lowering.capturing() as body:
        lowering.statement(part(node, "body"))
        if step := node.child_by_field_name("increment"):
            _do(lowering, step)
    if testing or node.type == "do_statement":
        testing.append(ir.If(test.span, ir.Operator(test.span, "not", (test,)), (ir.Break(test.span),)))
        body, test = body + testing if node.type == "do_statement" else testing + body, ir.Constant(span, True)
    lowering.out.append(ir.Loop(span, None, None, test, tuple(body)))


def _do(lowering: Lowering, node: Node) -> None:
    if not isinstance(value := lowering.expression(node), ir.Name):
        lowering.out.append(ir.Do(value.span, value))


STATEMENTS: StatementHandlers = {
    "for_in_statement": _for_in,
    "for_statement": _for,
    "while_statement": _while,
    "do_statement": _while,
}
