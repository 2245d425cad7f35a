"""`import`, `import()` and `require()`."""

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering.context import Lowering, StatementHandlers
from promptlint.languages.typescript.parsing import bare, children, part


def required(lowering: Lowering, node: Node) -> tuple[str, str | None] | None:
    """The module and the member that `require("m")`, `require("m").member` or `import("m")` gives."""
    if node.type == "member_expression":
        whole = _whole_module(lowering, bare(part(node, "object")))
        member = lowering.text(part(node, "property")) if whole else ""
        return (whole[0], member) if whole and member not in ("then", "catch") else None
    return _whole_module(lowering, node)


def import_members(lowering: Lowering, pattern: Node, value: Node) -> bool:
    """Puts out `const {a, b: c} = require("m")`, if that is what this is."""
    if pattern.type != "object_pattern" or not (whole := _whole_module(lowering, bare(value))):
        return False
    pairs = [
        (entry.child_by_field_name("key") or entry, entry.child_by_field_name("value") or entry)
        for entry in children(pattern)
    ]
    if not all(name.type in ("identifier", "shorthand_property_identifier_pattern") for _, name in pairs):
        return False
    for member, name in pairs:
        known_as = lowering.scope.writing(lowering.text(name))
        lowering.out.append(ir.Import(lowering.span(name), known_as, whole[0], lowering.word(member)))
    return True


def _whole_module(lowering: Lowering, node: Node) -> tuple[str, str | None] | None:
    if node.type != "call_expression" or (callee := part(node, "function")).type not in ("identifier", "import"):
        return None
    if (name := lowering.text(callee)) not in ("require", "import"):
        return None
    arguments = children(part(node, "arguments"))
    if not arguments or arguments[0].type != "string":
        return None
    return lowering.word(arguments[0]), ir.DEFAULT_EXPORT if name == "require" else None


def _statement(lowering: Lowering, node: Node) -> None:
    def bind(name: Node, source: Node, member: str | None) -> None:
        known_as = lowering.scope.declare(lowering.text(name))
        lowering.out.append(ir.Import(lowering.span(name), known_as, lowering.word(source), member))

    clause = children(node)[0]
    if clause.type == "import_require_clause":
        bind(children(clause)[0], part(clause, "source"), ir.DEFAULT_EXPORT)
    elif clause.type == "import_clause":
        source = part(node, "source")
        for item in children(clause):
            if item.type == "identifier":
                bind(item, source, ir.DEFAULT_EXPORT)
            elif item.type == "namespace_import":
                bind(children(item)[0], source, None)
            else:
                for specifier in children(item):
                    member = part(specifier, "name")
                    bind(specifier.child_by_field_name("alias") or member, source, lowering.word(member))


STATEMENTS: StatementHandlers = {"import_statement": _statement}
