"""Lowers a file. A syntax error costs the function, or else the statement, that it is in."""

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import (
    blocks,
    classes,
    exports,
    expressions,
    functions,
    imports,
    loops,
    objects,
    operators,
    statements,
    variables,
)
from promptlint.languages.typescript.lowering.context import Lowering
from promptlint.languages.typescript.parsing import FUNCTIONS, Tree, ancestors, children
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem

_EXPRESSIONS = {
    **classes.EXPRESSIONS,
    **expressions.EXPRESSIONS,
    **functions.EXPRESSIONS,
    **objects.EXPRESSIONS,
    **operators.EXPRESSIONS,
}
_STATEMENTS = {
    **classes.STATEMENTS,
    **exports.STATEMENTS,
    **functions.STATEMENTS,
    **imports.STATEMENTS,
    **loops.STATEMENTS,
    **statements.STATEMENTS,
    **variables.STATEMENTS,
}
# Nothing in these runs, and the grammar lacks some of what they may hold.
_ONLY_TYPES = frozenset(
    {
        "ambient_declaration",
        "interface_declaration",
        "type_alias_declaration",
        "type_annotation",
        "type_arguments",
        "type_parameters",
    }
)


def lower(source: SourceFile) -> ir.Module:
    tree = Tree(source)
    lowering = Lowering(tree, _EXPRESSIONS, _STATEMENTS)
    for error in tree.errors():
        _leave_out(lowering, error)
    try:
        written = children(tree.root)
        # Imports hold from the top of the file, wherever they stand.
        written.sort(key=lambda statement: statement.type != "import_statement")
        blocks.declare_all(lowering, written)
        blocks.lower_all(lowering, written)
    except RecursionError:
        raise SourceError(source.path, 1, "its code is nested too deeply") from None
    span = tree.span(tree.root)
    if not lowering.has_default_export:  # then `require` and a default import give the module itself
        lowering.out.append(ir.Import(span, ir.DEFAULT_EXPORT, lowering.itself))
    return ir.Module(span, tuple(lowering.out), problems=tuple(lowering.problems))


def _leave_out(lowering: Lowering, error: Node) -> None:
    around = [error, *ancestors(error)]
    if any(node.type in _ONLY_TYPES for node in around):
        return
    unit = next((node for node in around if node.type in FUNCTIONS or _stands_alone(node)), around[-1])
    left_out = lowering.hollow if unit.type in FUNCTIONS else lowering.broken
    if unit.id not in left_out:
        left_out.add(unit.id)
        lowering.broken.update(child.id for child in unit.children if unit.is_error and child.has_error)
        span = lowering.span(error)
        message = f"cannot read it as TypeScript or JavaScript, so {_describe(lowering, unit)} was left out"
        lowering.problems.append(Problem(span.path, span.line, message, fatal=False))


def _stands_alone(node: Node) -> bool:
    return node.parent is None or node.parent.type in ("program", "class_body") or node.parent.parent is None


def _describe(lowering: Lowering, unit: Node) -> str:
    holder = unit.parent if unit.type in FUNCTIONS and not unit.child_by_field_name("name") else unit
    if holder and (name := holder.child_by_field_name("name") or holder.child_by_field_name("key")):
        return f"`{lowering.text(name)}`"
    span = lowering.span(unit)
    return f"line {span.line}" if span.line == span.end_line else f"the code of lines {span.line} to {span.end_line}"
