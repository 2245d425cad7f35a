"""Operators and conditionals."""

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import variables
from promptlint.languages.typescript.lowering.context import ExpressionHandlers, Lowering, builtin_call
from promptlint.languages.typescript.parsing import bare, part
from promptlint.model.spans import Span

_LOGICAL = {"&&": "and", "||": "or", "??": "??"}
_BINARY = {
    **{operator: operator for operator in (*variables.ARITHMETIC, "==", "!=", "<", "<=", ">", ">=", "in")},
    "===": "==",
    "!==": "!=",
    "instanceof": "is-instance",
}


def _binary(lowering: Lowering, node: Node) -> ir.Expression:
    span, written = lowering.span(node), part(node, "operator").type
    if written in _LOGICAL:
        return _logical(lowering, span, _LOGICAL[written], _chain(node, written))
    left, right = part(node, "left"), part(node, "right")
    operator = _BINARY.get(written)
    if operator in ("==", "!=") and (test := _type_test(lowering, span, left, right)):
        return test if operator == "==" else ir.Operator(span, "not", (test,))
    operands = lowering.expression(left), lowering.expression(right)
    return ir.Operator(span, operator, operands) if operator else ir.Unknown(span, operands)


def _chain(node: Node, operator: str) -> list[Node]:
    """The operands of `a || b || c`."""
    operands = []
    while node.type == "binary_expression" and part(node, "operator").type == operator:
        operands.append(part(node, "right"))
        node = part(node, "left")
    return [node, *reversed(operands)]


def _logical(lowering: Lowering, span: Span, operator: str, written: list[Node]) -> ir.Expression:
    operands = [lowering.expression(written[0])]
    for node in written[1:]:
        with lowering.capturing() as needed:
            operand = lowering.expression(node)
        if needed:  # they run only if this operand is reached
            so_far = lowering.held(operands[0] if len(operands) == 1 else ir.Operator(span, operator, tuple(operands)))
            lowering.out.append(ir.If(span, goes_on(operator, so_far()), tuple(needed)))
            operands = [so_far()]
        operands.append(operand)
    return ir.Operator(span, operator, tuple(operands))


def goes_on(operator: str, left: ir.Expression) -> ir.Expression:
    """The test of whether a logical operator works out its right side."""
    if operator in ("and", "&&"):
        return left
    if operator == "??":
        return ir.Operator(left.span, "==", (left, ir.Constant(left.span, None)))
    return ir.Operator(left.span, "not", (left,))


def _type_test(lowering: Lowering, span: Span, left: Node, right: Node) -> ir.Expression | None:
    """`typeof x === "string"`."""
    left = bare(left)
    if right.type != "string" or left.type != "unary_expression" or part(left, "operator").type != "typeof":
        return None
    value, name = lowering.expression(part(left, "argument")), lowering.word(right)
    if name == "undefined":
        return ir.Operator(span, "==", (value, ir.Constant(span, None)))
    return ir.Operator(span, "is-instance", (value, ir.Name(lowering.span(right), f"<{name}>")))


def _unary(lowering: Lowering, node: Node) -> ir.Expression:
    span, operand = lowering.span(node), lowering.expression(part(node, "argument"))
    match part(node, "operator").type:
        case "!":
            return ir.Operator(span, "not", (operand,))
        case "-" if isinstance(operand, ir.Constant) and operand.value:
            return ir.Constant(span, -operand.value)
        case "-":
            return ir.Operator(span, "neg", (operand,))
        case "+":
            return builtin_call(span, "Number", operand)
        case "delete" if isinstance(operand, ir.Field | ir.Index):
            lowering.out.append(ir.Delete(span, operand))
            return ir.Constant(span, True)
        case "void":
            lowering.out.append(ir.Do(span, operand))
            return ir.Constant(span, None)
    return ir.Unknown(span, (operand,))


def _ternary(lowering: Lowering, node: Node) -> ir.Expression:
    span, test = lowering.span(node), lowering.expression(part(node, "condition"))
    with lowering.capturing() as for_yes:
        yes = lowering.expression(part(node, "consequence"))
    with lowering.capturing() as for_no:
        no = lowering.expression(part(node, "alternative"))
    if not for_yes and not for_no:
        return ir.Conditional(span, test, yes, no)
    result = lowering.scope.temporary()
    for_yes.append(ir.Assign(yes.span, ir.Name(yes.span, result), yes))
    for_no.append(ir.Assign(no.span, ir.Name(no.span, result), no))
    lowering.out.append(ir.If(span, test, tuple(for_yes), tuple(for_no)))
    return ir.Name(span, result)


def _assignment(lowering: Lowering, node: Node) -> ir.Expression:
    if node.type == "update_expression" and node.children[0].is_named:  # `i++` gives the old value
        span = lowering.span(node)
        lowering.assign(old := lowering.scope.temporary(), span, lowering.expression(part(node, "argument")))
        variables.assignment(lowering, node)
        return ir.Name(span, old)
    left = variables.assignment(lowering, node)
    return ir.Unknown(lowering.span(node)) if left.type.endswith("pattern") else lowering.expression(left)


ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")
EXPRESSIONS: ExpressionHandlers = {
    "binary_expression": _binary,
    "unary_expression": _unary,
    "ternary_expression": _ternary,
    **dict.fromkeys(ASSIGNMENTS, _assignment),
}
