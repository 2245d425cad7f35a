"""`export` and `module.exports`. Every name of a module can be imported, so an export only binds further names."""

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import imports, variables
from promptlint.languages.typescript.lowering.context import Lowering, StatementHandlers
from promptlint.languages.typescript.parsing import bare, children, has_keyword, part

ALL_EXPORTS = ("module.exports", "exports")


def common_js(lowering: Lowering, node: Node) -> bool:
    """Puts out an assignment to `module.exports` or to a field of it, if that is what this is."""
    left, right = part(node, "left"), part(node, "right")
    if lowering.scope.depth or left.type != "member_expression":
        return False
    if lowering.text(part(left, "object")) in ALL_EXPORTS:
        _export(lowering, part(left, "property"), right, node)
    elif lowering.text(left) not in ALL_EXPORTS:
        return False
    elif bare(right).type == "object":
        _export_entries(lowering, bare(right))
    else:
        _export_default(lowering, right, node)
    return True


def _export_entries(lowering: Lowering, node: Node) -> None:
    for entry in children(node):
        if entry.type == "pair":
            _export(lowering, part(entry, "key"), part(entry, "value"), entry)
        elif entry.type == "method_definition":
            _export(lowering, part(entry, "name"), entry, entry)
        elif entry.type == "spread_element" and (whole := imports.required(lowering, children(entry)[0])):
            lowering.out.append(ir.Import(lowering.span(entry), ir.WILDCARD, whole[0]))


def _export(lowering: Lowering, name: Node, value: Node, whole: Node) -> None:
    word = lowering.word(name)
    if lowering.scope.owner(word) is None:
        _bind(lowering, name, word, value, whole)
    elif value.type != "identifier":  # the module's own variable of that name is kept
        lowered = lowering.expression(value)
        lowering.out.append(ir.Do(lowering.span(whole), lowered))


def _export_default(lowering: Lowering, value: Node, whole: Node) -> None:
    _bind(lowering, None, ir.DEFAULT_EXPORT, value, whole)


def _bind(lowering: Lowering, name: Node | None, word: str, value: Node, whole: Node) -> None:
    """A second name for a variable is an import from the file itself, so that both lead to one definition."""
    lowering.has_default_export |= word == ir.DEFAULT_EXPORT
    if value.type in ("identifier", "type_identifier"):
        if (member := lowering.scope.reading(lowering.text(value))) != word:
            lowering.out.append(ir.Import(lowering.span(name or value), word, lowering.itself, member))
    else:
        variables.define(lowering, name, word, value, whole)


def _statement(lowering: Lowering, node: Node) -> None:
    span, source = lowering.span(node), node.child_by_field_name("source")
    if declaration := node.child_by_field_name("declaration"):
        lowering.statement(declaration)
        is_value = declaration.type not in ("interface_declaration", "function_signature")
        if has_keyword(node, "default") and is_value:
            _export_default(lowering, part(declaration, "name"), node)
    elif has_keyword(node, "default") or has_keyword(node, "="):
        _export_default(lowering, children(node)[-1], node)
    elif (clause := children(node)[0]).type == "export_clause":
        for specifier in children(clause):
            member = part(specifier, "name")
            name = specifier.child_by_field_name("alias") or member
            if source is None:
                _export(lowering, name, member, specifier)
            elif lowering.scope.owner(word := lowering.word(name)) is None:
                lowering.has_default_export |= word == ir.DEFAULT_EXPORT
                lowering.out.append(ir.Import(lowering.span(name), word, lowering.word(source), lowering.word(member)))
    elif source:
        word = lowering.word(clause.children[-1]) if clause.type == "namespace_export" else ir.WILDCARD
        lowering.out.append(ir.Import(span, word, lowering.word(source)))


STATEMENTS: StatementHandlers = {"export_statement": _statement}
