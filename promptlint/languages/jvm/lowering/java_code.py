"""Java's expressions and statements."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.jvm import literals
from promptlint.languages.jvm.lowering.base import (
    ENUM,
    Arm,
    Lowering,
    any_of,
    child_of,
    dotted_name,
    ends,
    made_up,
    negated,
    parts,
)
from promptlint.languages.jvm.lowering.chains import is_parallel
from promptlint.languages.jvm.lowering.scopes import THIS
from promptlint.model.source import SourceFile

_OPERATORS = frozenset(["==", "!=", "<", "<=", ">", ">=", "-", "*", "/", "%", "|", "&", "^"])
_LAZY = {"&&": "and", "||": "or"}
_SILENT_ANNOTATIONS = frozenset({"Override", "SuppressWarnings", "Nullable", "NonNull", "NotNull", "Deprecated"})


class JavaCode(Lowering):
    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self.has_static_wildcard = False
        self._switch_result: str | None = None
        self._in_replacing_loop = False
        self._in_switch = False  # where `break` leaves a `switch`, and no loop
        self._in_inlined_lambda = False  # where `return` goes on to the next item

    def declare_class(self, node: Node) -> None:
        raise NotImplementedError

    def anonymous_class(self, base: Node, body: Node) -> ir.Expression:
        raise NotImplementedError

    def expression(self, node: Node) -> ir.Expression:
        return _EXPRESSIONS.get(node.type, JavaCode.unknown)(self, node)

    def statement(self, node: Node) -> None:
        if lower := _STATEMENTS.get(node.type):
            lower(self, node)

    # Types, annotations and parameters

    def type(self, node: Node | None) -> ir.Type | None:
        if node is None:
            return None
        kind, span = node.type, self.span(node)
        if kind == "array_type":
            return ir.Type(span, "Array", "list", self.type(node.child_by_field_name("element")))
        if kind in ("wildcard", "annotated_type"):
            return self.type(parts(node)[-1]) if parts(node) else None
        arguments = [self.type(each) for each in parts(child_of(node, "type_arguments"))]
        dotted = self._type_words(node)
        return None if dotted in (["var"], ["void"]) else self.named_type(span, dotted, arguments)

    def class_named(self, node: Node) -> ir.Expression:
        span = self.span(node)
        return dotted_name(span, *self.class_path(span, self._type_words(node)))

    def _type_words(self, node: Node) -> list[str]:
        return [word.strip() for word in self.word(node).partition("<")[0].split(".")]

    def annotations(self, declaration: Node) -> tuple[ir.Expression, ...]:
        found = parts(child_of(declaration, "modifiers"))
        return tuple(
            self._annotation(node)
            for node in found
            if self.word(node.child_by_field_name("name")) not in _SILENT_ANNOTATIONS
        )

    def _annotation(self, node: Node) -> ir.Expression:
        name = node.child_by_field_name("name")
        callee = self.class_named(name) if name else ir.Unknown(self.span(node))
        if node.type == "marker_annotation":
            return callee
        positional, keywords = [], []
        for argument in parts(node.child_by_field_name("arguments")):
            key = self.word(argument.child_by_field_name("key"))
            value = self.part(argument, "value") if key else self.expression(argument)
            if key in ("", "value"):
                positional.append(value)
            else:
                keywords.append((key, value))
        return ir.Call(self.span(node), callee, tuple(positional), tuple(keywords))

    def parameters(self, node: Node | None) -> list[ir.Parameter]:
        found = []
        for child in self._parameter_nodes(node):
            name = _parameter_name(child)
            parameter = ir.Parameter(self.span(name), self.variables.declare(self.word(name), is_parameter=True))
            if child.type != "identifier":
                parameter.type = self.type(child.child_by_field_name("type"))
                parameter.kind = "rest" if child.type == "spread_parameter" else "positional"
                parameter.decorators = self.annotations(child)
            found.append(parameter)
        return found

    def _parameter_nodes(self, node: Node | None) -> list[Node]:
        if node is not None and node.type == "identifier":
            return [node]
        return [child for child in parts(node) if child.type != "receiver_parameter"]

    # Expressions

    def _identifier(self, node: Node) -> ir.Expression:
        span, name = self.span(node), self.word(node)
        if variable := self.variables.find(name):
            return ir.Name(span, variable)
        return self.member(span, name, is_called=False) or ir.Name(span, name)

    def _target(self, node: Node) -> ir.Expression:
        """A name that nothing in the file declares can only be an inherited field."""
        target = self.expression(node)
        if isinstance(target, ir.Name) and not self.variables.find(self.word(node)) and not self.in_class_body:
            return ir.Field(target.span, self.this(target.span), target.name)
        return target

    def _string(self, node: Node) -> ir.Expression:
        start, end = node.start_byte, node.end_byte
        if self.text.startswith('"""', start):
            return ir.Literal(self.span(node), literals.text_block(self.source, start + 3, end - 3))
        return ir.Literal(self.span(node), literals.escaped(self.source, start + 1, end - 1))

    def _field_access(self, node: Node) -> ir.Expression:
        name = self.word(node.child_by_field_name("field"))
        if name == THIS:
            return self.this(self.span(node), self.word(node.child_by_field_name("object")))
        return self.field(self.span(node), self.part(node, "object"), name)

    def arguments(self, node: Node) -> list[ir.Expression]:
        return [self.expression(argument) for argument in parts(node.child_by_field_name("arguments"))]

    def _invocation(self, node: Node) -> ir.Expression:
        span, name_node, owner = self.span(node), node.child_by_field_name("name"), node.child_by_field_name("object")
        if name_node is None:
            return self.unknown(node)
        name, (line, column) = self.word(name_node), name_node.end_point
        callee_span = span._replace(end_line=line + 1, end_column=column + 1)
        if owner is not None:
            value = self.expression(owner)
            given = parts(node.child_by_field_name("arguments"))
            if name == "appendReplacement" and self._in_replacing_loop and given:
                self.emit(ir.Return(span, self.expression(given[-1])))
                return ir.Constant(span, None)
            if (
                name == "forEach"
                and len(given) == 1
                and given[0].type == "lambda_expression"
                and not is_parallel(value)
            ):
                return self._for_each(node, value, given[0])
            return self.call(span, ir.Field(callee_span, value, name), [self.expression(each) for each in given])
        callee = self.member(callee_span, name, is_called=True)
        if callee is None:
            is_inherited = not self.has_static_wildcard or self.variables.find(name)
            callee = ir.Field(callee_span, self.this(callee_span), name) if is_inherited else ir.Name(callee_span, name)
        return self.call(span, callee, self.arguments(node))

    def _for_each(self, call: Node, items: ir.Expression, function: Node) -> ir.Expression:
        names = [_parameter_name(each) for each in self._parameter_nodes(function.child_by_field_name("parameters"))]
        before, self._in_inlined_lambda = self._in_inlined_lambda, True
        self.repeat_for(self.span(call), names, items, lambda: self._loop_body(function))
        self._in_inlined_lambda = before
        return ir.Constant(self.span(call), None)

    def _creation(self, node: Node) -> ir.Expression:
        type, body = node.child_by_field_name("type"), child_of(node, "class_body")
        if type is None:
            return self.unknown(node)
        callee = self.anonymous_class(type, body) if body else self.class_named(type)
        return ir.Call(self.span(node), callee, tuple(self.arguments(node)))

    def _array(self, node: Node) -> ir.Expression:
        items = node.child_by_field_name("value") if node.type == "array_creation_expression" else node
        if items is None:
            return ir.Unknown(self.span(node))
        return ir.List(self.span(node), tuple(self.expression(item) for item in parts(items)))

    def _binary(self, node: Node) -> ir.Expression:
        span, operator = self.span(node), self.word(node.child_by_field_name("operator"))
        if operator == "+":
            return self.sum(node)
        left, right = self.part(node, "left"), node.child_by_field_name("right")
        if operator in _LAZY and right:
            return self.lazily(span, _LAZY[operator], left, right)
        operands = left, self.part(node, "right")
        return ir.Operator(span, operator, operands) if operator in _OPERATORS else ir.Unknown(span, operands)

    def _unary(self, node: Node) -> ir.Expression:
        operator, operand = self.word(node.child_by_field_name("operator")), self.part(node, "operand")
        if operator in ("!", "-"):
            return ir.Operator(self.span(node), "not" if operator == "!" else "neg", (operand,))
        return ir.Unknown(self.span(node), (operand,))

    def _assignment(self, node: Node) -> ir.Expression:
        self._assign(node)
        return self._target(parts(node)[0])

    def _assign(self, node: Node) -> None:
        span, target = self.span(node), self._target(parts(node)[0])
        if node.type == "update_expression":
            self.assign(span, target, "+=" if child_of(node, "++") else "-=", ir.Constant(span, 1))
        else:
            self.assign(span, target, self.word(node.child_by_field_name("operator")), self.part(node, "right"))

    def _ternary(self, node: Node) -> ir.Expression:
        test = self.part(node, "condition")
        return self.choice(
            self.span(node), test, lambda: self.part(node, "consequence"), lambda: self.part(node, "alternative")
        )

    def _instance_of(self, node: Node) -> ir.Expression:
        span, value = self.span(node), self.part(node, "left")
        type, name, pattern = (node.child_by_field_name(field) for field in ("right", "name", "pattern"))
        if pattern:
            return self._pattern(pattern, self.kept(value))
        if name:
            self.declare(name, value, self.type(type))
            value = self._identifier(name)
        return ir.Operator(span, "is-instance", (value, self.class_named(type) if type else ir.Unknown(span)))

    def _pattern(self, node: Node, subject: str) -> ir.Expression:
        """Binds the variables of a pattern, and gives its test."""
        span, children = self.span(node), parts(node)
        if node.type == "pattern":
            return self._pattern(children[0], subject)
        if node.type == "type_pattern":
            self.declare(children[-1], ir.Name(span, subject), self.type(children[0]))
        for component in parts(child_of(node, "record_pattern_body")):
            if component.type == "record_pattern_component":
                self.declare(parts(component)[-1], ir.Unknown(span, (ir.Name(span, subject),)))
        return ir.Operator(span, "is-instance", (ir.Name(span, subject), self.class_named(children[0])))

    def _lambda(self, node: Node) -> ir.Expression:
        body = node.child_by_field_name("body")
        before, self._in_inlined_lambda = self._in_inlined_lambda, False
        with self.function(is_local=True):
            parameters = self.parameters(node.child_by_field_name("parameters"))
            if body is not None and body.type == "block":
                self.statement(body)
                if len(parameters) == 1 and not ends(self.body):  # it may have filled in a builder
                    self.emit(ir.Return(self.span(body), ir.Name(parameters[0].span, parameters[0].name)))
            else:
                value = self.part(node, "body")
                self.emit(ir.Return(value.span, value))
            self._in_inlined_lambda = before
            return self.closure(self.span(node), parameters)

    def _method_reference(self, node: Node) -> ir.Expression:
        first, name = node.children[0], self.word(node.children[-1])
        owner = self.class_named(first) if "type" in first.type else self.expression(first)
        return owner if name == "new" else ir.Field(self.span(node), owner, ir.TO_TEXT if name == "toString" else name)

    def _switch_value(self, node: Node) -> ir.Expression:
        result = self.temporary()
        self._switch(node, result)
        return ir.Name(self.span(node), result)

    # Statements

    def _statements(self, node: Node) -> None:
        self.variables.blocks.append({})
        for child in node.named_children:
            self.statement(child)
        self.variables.blocks.pop()

    def _expression_statement(self, node: Node) -> None:
        for child in parts(node):
            self._effect(child)

    def _effect(self, node: Node) -> None:
        if node.type in ("assignment_expression", "update_expression"):
            self._assign(node)
        elif node.type in _STATEMENTS:
            self.statement(node)
        else:
            self.do(self.expression(node))

    def _variables(self, node: Node) -> None:
        for declarator in node.children_by_field_name("declarator") or [node]:
            if name := declarator.child_by_field_name("name"):
                if declarator.child_by_field_name("value"):
                    type = self.type(node.child_by_field_name("type"))
                    self.declare(name, self.part(declarator, "value"), type, self.span(node))
                else:
                    self.variables.declare(self.word(name))

    def _if(self, node: Node) -> None:
        test = self.part(node, "condition")
        then = self.body_of(node.child_by_field_name("consequence"))
        self.emit(ir.If(self.span(node), test, then, self.body_of(node.child_by_field_name("alternative"))))

    def _loop_body(self, node: Node) -> None:
        before, self._in_switch = self._in_switch, False
        for child in (*node.children_by_field_name("body"), *node.children_by_field_name("update")):
            self._effect(child)
        self._in_switch = before

    def _replacing_loop(self, node: Node, matcher: str, buffer: str) -> None:
        """`while (m.find()) { m.appendReplacement(out, x); }` is `out.append(m.replaceAll(m -> x))`."""
        span, before, self._in_replacing_loop = self.span(node), self._in_replacing_loop, True
        owner, out = (ir.Name(span, self.variables.find(name) or name) for name in (matcher, buffer))
        with self.function(is_local=True):
            match = ir.Parameter(span, self.variables.declare(matcher, is_parameter=True))
            self._last_part(node)
            replaced = ir.Call(span, ir.Field(span, owner, "replaceAll"), (self.closure(span, [match]),))
        self._in_replacing_loop = before
        self.call(span, ir.Field(span, out, "append"), [replaced])

    def _while(self, node: Node) -> None:
        finding = re.fullmatch(r"\((\w+)\.find\(\)\)", self.word(node.child_by_field_name("condition")))
        if finding and (adding := re.search(rf"\b{finding[1]}\.appendReplacement\(\s*(\w+)", self.word(node))):
            return self._replacing_loop(node, finding[1], adding[1])
        self.variables.blocks.append({})
        for first in node.children_by_field_name("init"):
            self._effect(first)
        self.repeat_while(self.span(node), node.child_by_field_name("condition"), lambda: self._loop_body(node))
        self.variables.blocks.pop()
        return None

    def _do_while(self, node: Node) -> None:
        def lower_body() -> None:
            self._loop_body(node)
            test = self.part(node, "condition")
            self.emit(ir.If(test.span, negated(test), (ir.Break(test.span),)))

        self.repeat_while(self.span(node), None, lower_body)

    def _for(self, node: Node) -> None:
        names = node.children_by_field_name("name")
        self.repeat_for(self.span(node), names, self.part(node, "value"), lambda: self._loop_body(node))

    def _switch(self, node: Node, result: str | None = None) -> None:
        subject = self.kept(self.part(node, "condition"))
        before = self._switch_result, self._in_switch
        self._switch_result, self._in_switch = result or self._switch_result, True
        arms: list[Arm] = []
        self.variables.blocks.append({})
        for labels, statements in _cases(parts(node.child_by_field_name("body"))):
            with self.block() as body:
                tests = [self._label(label, subject) for label in labels]
                self.variables.blocks[-2].update(self.variables.blocks[-1])
                bindings = body[:]
                body.clear()
                for statement in statements:
                    if result and statement.type == "expression_statement" and child_of(statement.parent, "->"):
                        self.set(result, self.expression(parts(statement)[0]))
                    else:
                        self.statement(statement)
            self.body += bindings
            known = [test for test in tests if test]
            arms.append((any_of(self.span(labels[0]), known) if len(known) == len(tests) else None, tuple(body)))
        self.variables.blocks.pop()
        self._switch_result, self._in_switch = before
        self.branches(self.span(node), arms)

    def _label(self, label: Node, subject: str) -> ir.Expression | None:
        tests, guards = [], []
        for child in parts(label):
            span = self.span(child)
            if child.type == "guard":
                guards.append(self.expression(parts(child)[0]))
            elif child.type == "pattern":
                tests.append(self._pattern(child, subject))
            else:
                value = self.expression(child)
                tested: ir.Expression = ir.Name(span, subject)
                if isinstance(value, ir.Name):  # an enum's constant
                    tested, value = ir.Field(span, tested, ENUM), made_up(span, value.name)
                tests.append(ir.Operator(span, "==", (tested, value)))
        if not tests or child_of(label, "default"):
            return None
        test = any_of(self.span(label), tests)
        return ir.Operator(test.span, "and", (test, *guards)) if guards else test

    def _yield(self, node: Node) -> None:
        self.set(self._switch_result or self.temporary(), self.expression(parts(node)[0]))

    def _try(self, node: Node) -> None:
        with self.block() as body:
            for resource in parts(node.child_by_field_name("resources")):
                self._variables(resource)
            for block in node.children_by_field_name("body"):
                self.statement(block)
        handlers = []
        for clause in parts(node):
            if clause.type == "catch_clause":
                with self.block() as handler:
                    if (caught := child_of(clause, "catch_formal_parameter")) and (
                        name := child_of(caught, "identifier")
                    ):
                        self.declare(name, ir.Unknown(self.span(name)))
                    self._last_part(clause)
                handlers.append(tuple(handler))
        self.body += [ir.Try(self.span(node), tuple(body), tuple(handlers))] if handlers else body
        if last := child_of(node, "finally_clause"):
            self._last_part(last)

    def _last_part(self, node: Node) -> None:
        self.statement(parts(node)[-1])

    def _return(self, node: Node) -> None:
        if self._in_inlined_lambda:
            return self.emit(ir.Continue(self.span(node)))
        values = parts(node)
        return self.emit(ir.Return(self.span(node), self.expression(values[0]) if values else None))

    def _break(self, node: Node) -> None:
        if not self._in_switch or parts(node):
            self.emit(ir.Break(self.span(node)))

    def _throw(self, node: Node) -> None:
        self._expression_statement(node)
        self.emit(ir.Raise(self.span(node)))


def _parameter_name(node: Node) -> Node:
    return (child_of(node, "variable_declarator") or node).child_by_field_name("name") or node


def _cases(groups: list[Node]) -> Iterator[tuple[list[Node], list[Node]]]:
    """The labels of each case, and what runs for it: a case with no `break` runs on into the next one."""
    labels: list[Node] = []
    for position, group in enumerate(groups):
        labels += [child for child in parts(group) if child.type == "switch_label"]
        statements = [child for child in parts(group) if child.type != "switch_label"]
        if statements and labels:
            is_left = statements[-1].type.startswith(("break", "return", "throw", "continue", "yield", "block"))
            if group.type != "switch_rule" and not is_left and position + 1 < len(groups):
                statements += [child for child in parts(groups[position + 1]) if child.type != "switch_label"]
            yield labels, statements
            labels = []


def _each(names: str, lower: Callable[[JavaCode, Node], Any]) -> dict[str, Callable[[JavaCode, Node], Any]]:
    return dict.fromkeys(names.split(), lower)


_EXPRESSIONS: dict[str, Callable[[JavaCode, Node], ir.Expression]] = {
    "identifier": JavaCode._identifier,
    "method_invocation": JavaCode._invocation,
    "field_access": JavaCode._field_access,
    "object_creation_expression": JavaCode._creation,
    "binary_expression": JavaCode._binary,
    "unary_expression": JavaCode._unary,
    "ternary_expression": JavaCode._ternary,
    "instanceof_expression": JavaCode._instance_of,
    "lambda_expression": JavaCode._lambda,
    "method_reference": JavaCode._method_reference,
    "switch_expression": JavaCode._switch_value,
    "this": lambda code, node: code.this(code.span(node)),
    "super": lambda code, node: ir.Super(code.span(node)),
    "null_literal": lambda code, node: ir.Constant(code.span(node), None),
    "cast_expression": lambda code, node: code.part(node, "value"),
    "parenthesized_expression": lambda code, node: code.expression(parts(node)[0]),
    "class_literal": lambda code, node: code.class_named(node.children[0]),
    "array_access": lambda code, node: ir.Index(code.span(node), code.part(node, "array"), code.part(node, "index")),
    **_each("true false", lambda code, node: ir.Constant(code.span(node), node.type == "true")),
    **_each("string_literal character_literal", JavaCode._string),
    **_each("assignment_expression update_expression", JavaCode._assignment),
    **_each("annotation marker_annotation", JavaCode._annotation),
    **_each("array_creation_expression array_initializer element_value_array_initializer", JavaCode._array),
    **_each("decimal_integer_literal hex_integer_literal decimal_floating_point_literal", JavaCode.number),
}
CLASS_DECLARATIONS = "class_declaration interface_declaration enum_declaration record_declaration"
_STATEMENTS: dict[str, Callable[[JavaCode, Node], None]] = {
    "expression_statement": JavaCode._expression_statement,
    "local_variable_declaration": JavaCode._variables,
    "if_statement": JavaCode._if,
    "return_statement": JavaCode._return,
    "enhanced_for_statement": JavaCode._for,
    "do_statement": JavaCode._do_while,
    "switch_expression": JavaCode._switch,
    "yield_statement": JavaCode._yield,
    "throw_statement": JavaCode._throw,
    "break_statement": JavaCode._break,
    "continue_statement": lambda code, node: code.emit(ir.Continue(code.span(node))),
    **_each("block constructor_body", JavaCode._statements),
    **_each("while_statement for_statement", JavaCode._while),
    **_each("try_statement try_with_resources_statement", JavaCode._try),
    **_each("labeled_statement synchronized_statement static_initializer", JavaCode._last_part),
    **_each(CLASS_DECLARATIONS, lambda code, node: code.declare_class(node)),
}
