"""Classes, enums and namespaces."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import blocks, functions, patterns
from promptlint.languages.typescript.lowering.annotations import declared_type
from promptlint.languages.typescript.lowering.context import (
    ExpressionHandlers,
    Lowering,
    StatementHandlers,
    literal,
    member_name,
)
from promptlint.languages.typescript.parsing import FUNCTIONS, bare, children, has_keyword, part

_KINDS = {"get": "getter", "set": "setter", "static": "class-method"}


def lowered_class(lowering: Lowering, node: Node, name: str) -> ir.Class:
    members = [member for member in children(part(node, "body")) if member.id not in lowering.broken]
    fields = [member for member in members if member.type == "public_field_definition"]
    own = [field for field in fields if _value_of(field) and not _is_function(field) and not _is_static(field)]
    constructor = next((member for member in members if _is_constructor(lowering, member)), None)
    properties = (
        [each for each in functions.written_parameters(constructor) if _is_property(each)] if constructor else []
    )
    bases, extends = _bases(lowering, node)
    body = list(_members(lowering, members, constructor))
    if constructor:
        body.append(_constructor(lowering, constructor, properties, own))
    elif own:
        body.append(_implied_constructor(lowering, node, own, extends))
    declared = tuple(_field(lowering, field) for field in fields + properties if not _is_function(field))
    written = node.children_by_field_name("decorator")
    if (parent := node.parent) and parent.type == "export_statement":
        written += parent.children_by_field_name("decorator")
    return ir.Class(
        lowering.span(node), name, bases, tuple(body), declared, functions.lowered_decorators(lowering, written)
    )


def _bases(lowering: Lowering, node: Node) -> tuple[tuple[ir.Expression, ...], bool]:
    """What it extends and implements, and whether it extends anything."""
    clauses = [clause for child in children(node) if child.type == "class_heritage" for clause in children(child)]
    bases = [lowering.expression(part(clause, "value")) for clause in clauses if clause.type == "extends_clause"]
    interfaces = [
        ir.Name(declared.span, declared.name)
        for clause in clauses
        if clause.type == "implements_clause"
        for interface in children(clause)
        if (declared := declared_type(lowering.tree, interface)) and "." not in declared.name
    ]
    return (*bases, *interfaces), bool(bases)


def _members(lowering: Lowering, members: list[Node], constructor: Node | None) -> Iterator[ir.Statement]:
    waiting: list[Node] = []  # a method's decorators stand before it
    for member in members:
        if member.type == "decorator":
            waiting.append(member)
            continue
        written, waiting = waiting + member.children_by_field_name("decorator"), []
        if member == constructor or not (key := member.child_by_field_name("name")):
            continue
        name, value = member_name(lowering.word(key)), _value_of(member)
        if member.type in ("method_definition", "abstract_method_signature") or _is_function(member):
            keywords = {child.type for child in member.children}
            kind = next((kind for keyword, kind in _KINDS.items() if keyword in keywords), "function")
            decorators = functions.lowered_decorators(lowering, written)
            yield functions.function(
                lowering, bare(value) if value else member, name, is_method=True, kind=kind, decorators=decorators
            )
        elif value and _is_static(member):
            with lowering.capturing() as statements:
                lowering.assign(name, lowering.span(member), lowering.expression(value))
            yield from statements


def _constructor(lowering: Lowering, node: Node, properties: list[Node], fields: list[Node]) -> ir.Function:
    def finish(body: list[ir.Statement]) -> None:
        start = next((index + 1 for index, statement in enumerate(body) if _calls_super(statement)), 0)
        with lowering.capturing() as statements:
            for parameter in properties:
                name = functions.pattern_of(parameter)
                _store(lowering, parameter, name, lowering.expression(name))
            _initialise(lowering, fields)
        body[start:start] = statements

    return functions.function(lowering, node, ir.CONSTRUCTOR, is_method=True, finish=finish)


def _implied_constructor(lowering: Lowering, node: Node, fields: list[Node], extends: bool) -> ir.Function:
    span = lowering.span(node.child_by_field_name("name") or node)
    parameters: tuple[ir.Parameter, ...] = ()
    with lowering.scoped(is_function=True) as scope, lowering.capturing() as body:
        scope.declare("this")
        if extends:
            parameters = (ir.Parameter(span, scope.temporary(), kind="rest"),)
            passed = ir.Spread(span, ir.Name(span, parameters[0].name))
            body.append(ir.Do(span, ir.Call(span, ir.Field(span, ir.Super(span), ir.CONSTRUCTOR), (passed,))))
        _initialise(lowering, fields)
    receiver = ir.Parameter(span, "this")
    return ir.Function(span, ir.CONSTRUCTOR, parameters, tuple(body), receiver, outer=frozenset(scope.outer))


def _initialise(lowering: Lowering, fields: list[Node]) -> None:
    for field in fields:
        _store(lowering, field, part(field, "name"), lowering.expression(part(field, "value")))


def _store(lowering: Lowering, declaration: Node, name: Node, value: ir.Expression) -> None:
    span = lowering.span(name)
    place = ir.Field(span, ir.Name(span, "this"), lowering.word(name))
    type = declared_type(lowering.tree, declaration.child_by_field_name("type"))
    lowering.out.append(ir.Assign(lowering.span(declaration), place, value, type))


def _field(lowering: Lowering, node: Node) -> ir.Parameter:
    name = node.child_by_field_name("name") or functions.pattern_of(node)
    type = declared_type(lowering.tree, node.child_by_field_name("type"))
    return ir.Parameter(lowering.span(name), lowering.word(name), type=type)


def _value_of(field: Node) -> Node | None:
    return field.child_by_field_name("value")


def _is_function(field: Node) -> bool:
    return bool((value := _value_of(field)) and bare(value).type in FUNCTIONS)


def _is_static(member: Node) -> bool:
    return has_keyword(member, "static")


def _is_property(parameter: Node) -> bool:
    return has_keyword(parameter, "accessibility_modifier") or has_keyword(parameter, "readonly")


def _is_constructor(lowering: Lowering, member: Node) -> bool:
    return member.type == "method_definition" and lowering.text(part(member, "name")) == "constructor"


def _calls_super(statement: ir.Statement) -> bool:
    match statement:
        case ir.Do(value=ir.Call(callee=ir.Field(owner=ir.Super(), name=ir.CONSTRUCTOR))):
            return True
    return False


def _declaration(lowering: Lowering, node: Node) -> None:
    lowering.out.append(lowered_class(lowering, node, lowering.scope.declare(lowering.text(part(node, "name")))))


def _class_expression(lowering: Lowering, node: Node) -> ir.Expression:
    lowered = lowered_class(lowering, node, lowering.scope.temporary())
    lowering.out.append(lowered)
    return ir.Name(lowered.span, lowered.name)


def _interface(lowering: Lowering, node: Node) -> None:
    """One with methods leads to the classes that implement it. Any other only describes a record."""
    name, span = lowering.text(part(node, "name")), lowering.span(node)
    written = [one for one in children(part(node, "body")) if one.type == "method_signature" and not one.has_error]
    if written and lowering.scope.owner(name) is None:
        methods = (
            functions.function(lowering, one, lowering.word(part(one, "name")), is_method=True) for one in written
        )
        lowering.out.append(ir.Class(span, lowering.scope.declare(name), (), tuple(methods)))


def _enum(lowering: Lowering, node: Node) -> None:
    entries: list[tuple[ir.Expression | None, ir.Expression]] = []
    following: int | None = 0
    for member in children(part(node, "body")):
        span, written = lowering.span(member), _value_of(member)
        if written:
            value = lowering.expression(written)
        else:
            value = ir.Unknown(span) if following is None else ir.Constant(span, following)
        following = value.value + 1 if isinstance(value, ir.Constant) and isinstance(value.value, int) else None
        entries.append((patterns.key(lowering, member.child_by_field_name("name") or member), value))
    _bind_record(lowering, node, entries)


def namespace(lowering: Lowering, node: Node) -> None:
    """Its declarations, and then an object that holds them."""
    span = lowering.span(part(node, "name"))
    with lowering.scoped() as scope:
        if body := node.child_by_field_name("body"):
            blocks.lower_here(lowering, body)
    _bind_record(lowering, node, [(literal(span, name), ir.Name(span, known)) for name, known in scope.names.items()])


def _bind_record(lowering: Lowering, node: Node, entries: list[tuple[ir.Expression | None, ir.Expression]]) -> None:
    span, name = lowering.span(node), lowering.scope.declare(lowering.text(part(node, "name")))
    lowering.assign(name, span, ir.Record(span, tuple(entries)))


STATEMENTS: StatementHandlers = {
    "class_declaration": _declaration,
    "abstract_class_declaration": _declaration,
    "enum_declaration": _enum,
    "interface_declaration": _interface,
    "internal_module": namespace,
}
EXPRESSIONS: ExpressionHandlers = {"class": _class_expression}
