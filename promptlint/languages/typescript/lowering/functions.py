"""Functions of every form, and their parameters."""

from collections.abc import Callable, Iterable
from typing import Any

from tree_sitter import Node

from promptlint.config.tables import load_table
from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import blocks, patterns
from promptlint.languages.typescript.lowering.annotations import declared_type
from promptlint.languages.typescript.lowering.context import ExpressionHandlers, Lowering, StatementHandlers
from promptlint.languages.typescript.parsing import FUNCTIONS, children, part

_UNKNOWN_THIS = "<this>"
_WRAPPERS = frozenset(load_table("typescript")["words"]["function-wrappers"])


def function(
    lowering: Lowering,
    node: Node,
    name: str = "",
    *,
    is_method: bool = False,
    sees_this: bool = False,
    kind: Any = "function",
    decorators: tuple[ir.Expression, ...] = (),
    finish: Callable[[list[ir.Statement]], None] | None = None,
) -> ir.Function:
    """`finish` may add to the body, in the function's scope."""
    span = lowering.span(node)
    parameters: tuple[ir.Parameter, ...] = ()
    with lowering.scoped(is_function=True) as scope, lowering.capturing() as body, lowering.returning(False):
        if is_method:
            scope.declare("this")
        elif not sees_this and node.type != "arrow_function":
            scope.names["this"] = _UNKNOWN_THIS
        if node.id in lowering.hollow:
            body.append(ir.Return(span, ir.Unknown(span)))
        else:
            parameters = _parameters(lowering, node)
            if (written := node.child_by_field_name("body")) and written.type == "statement_block":
                blocks.lower_here(lowering, written)
            elif written:
                value = lowering.expression(written)
                body.append(ir.Return(lowering.span(written), value))
            if finish:
                finish(body)
    receiver = ir.Parameter(span, "this") if is_method else None
    returns = declared_type(lowering.tree, node.child_by_field_name("return_type"))
    return ir.Function(span, name, parameters, tuple(body), receiver, kind, decorators, returns, frozenset(scope.outer))


def wrapped_by(lowering: Lowering, call: Node) -> Node | None:
    """The function in `useCallback(function, [])` and the like."""
    if call.type != "call_expression" or lowering.text(part(call, "function")).removeprefix("React.") not in _WRAPPERS:
        return None
    given = children(part(call, "arguments"))
    return given[0] if given and given[0].type in FUNCTIONS else None


def written_parameters(node: Node) -> list[Node]:
    if only := node.child_by_field_name("parameter"):
        return [only]
    return [child for child in children(part(node, "parameters")) if pattern_of(child).type != "this"]


def pattern_of(parameter: Node) -> Node:
    return parameter.child_by_field_name("pattern") or parameter


def lowered_decorators(lowering: Lowering, nodes: Iterable[Node]) -> tuple[ir.Expression, ...]:
    return tuple(lowering.expression(children(node)[0]) for node in nodes)


def _parameters(lowering: Lowering, node: Node) -> tuple[ir.Parameter, ...]:
    written = written_parameters(node)
    for parameter in written:
        patterns.declare(lowering, pattern_of(parameter))
    return tuple(_parameter(lowering, parameter) for parameter in written)


def _parameter(lowering: Lowering, node: Node) -> ir.Parameter:
    pattern = pattern_of(node)
    if is_rest := pattern.type == "rest_pattern":
        pattern = children(pattern)[0]
    span = lowering.span(pattern)
    value = node.child_by_field_name("value")
    default = lowering.expression(value) if value else None
    if node.type == "optional_parameter":
        default = ir.Constant(span, None)
    if pattern.type == "identifier":
        name = lowering.text(pattern)
    else:
        name = lowering.scope.temporary()
        patterns.bind(lowering, pattern, ir.Name(span, name), pattern)
    type = declared_type(lowering.tree, node.child_by_field_name("type"))
    decorators = lowered_decorators(lowering, node.children_by_field_name("decorator"))
    return ir.Parameter(span, name, default, type, "rest" if is_rest else "positional", decorators)


def _declaration(lowering: Lowering, node: Node) -> None:
    lowering.out.append(function(lowering, node, lowering.scope.declare(lowering.text(part(node, "name")))))


def _closure(lowering: Lowering, node: Node) -> ir.Expression:
    lowered = function(lowering, node)
    return ir.Closure(lowered.span, lowered)


STATEMENTS: StatementHandlers = dict.fromkeys(("function_declaration", "generator_function_declaration"), _declaration)
EXPRESSIONS: ExpressionHandlers = dict.fromkeys(
    ("arrow_function", "function_expression", "generator_function"), _closure
)
