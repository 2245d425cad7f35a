"""What the tests on the way to a place have found."""

from collections.abc import Iterator

from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Expression, Node


def passed(node: Node) -> Iterator[tuple[Expression, bool]]:
    """Each test that control has passed within the function, with its answer."""
    inner = node
    while not isinstance(inner, nodes.Statement):
        if isinstance(outer := inner.parent, nodes.Conditional) and inner is not outer.test:
            yield outer.test, inner is outer.yes
        inner = outer
    around = list(shapes.enclosing(node))
    yield from ((one.test, block is one.then) for one, block in around if isinstance(one, nodes.If))
    for place in (shapes.statement_of(node), *(one for one, _ in around)):
        guards = (one for one in place.block[: place.position] if isinstance(one, nodes.If))
        yield from ((one.test, False) for one in guards if shapes.always_exits(one.then))


def equalities(test: Expression, holds: bool) -> Iterator[tuple[Expression, Expression]]:
    """The expressions that certainly equal a constant or a variable, given a test's answer."""
    match test:
        case nodes.Operator(operator="not", operands=(inner,)):
            yield from equalities(inner, not holds)
        case nodes.Operator(operator="and" | "or") if holds == (test.operator == "and"):
            yield from (found for one in test.operands for found in equalities(one, holds))
        case nodes.Operator(
            operator="==" | "!=", operands=(left, nodes.Constant() | nodes.Literal() | nodes.Name() as right)
        ):
            yield from [(left, right)] if holds == (test.operator == "==") else ()
