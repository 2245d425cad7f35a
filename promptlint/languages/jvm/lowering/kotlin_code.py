"""Kotlin's expressions and statements."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.jvm import literals
from promptlint.languages.jvm.lowering.base import (
    Arm,
    any_of,
    child_of,
    dotted_name,
    ends,
    negated,
    parts,
)
from promptlint.languages.jvm.lowering.kotlin_calls import KotlinCalls
from promptlint.model.text import Text

_OPERATORS = frozenset(["==", "!=", "<", "<=", ">", ">=", "-", "*", "/", "%"])
_LAZY = {"&&": "and", "||": "or", "?:": "??"}
_CONSTANTS = {"true": True, "false": False, "null": None}
_SILENT_ANNOTATIONS = frozenset({"Suppress", "OptIn", "JvmStatic", "JvmField", "JvmOverloads", "Composable"})
_ESCAPE_OR_NAME = re.compile(r"\\.|(\$+)([^\W\d]\w*)")
_NAME = re.compile(r"(\$+)([^\W\d]\w*)")
TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")


class KotlinCode(KotlinCalls):
    def declaration(self, node: Node) -> None:
        raise NotImplementedError

    def anonymous_object(self, node: Node) -> ir.Expression:
        raise NotImplementedError

    def expression(self, node: Node) -> ir.Expression:
        if lower := _EXPRESSIONS.get(node.type):
            return lower(self, node)
        if node.type in _STATEMENTS:
            self.statement(node)
            return ir.Constant(self.span(node), None)
        return self.unknown(node)

    def statement(self, node: Node) -> None:
        if lower := _STATEMENTS.get(node.type):
            lower(self, node)
        else:
            self.do(self.expression(node))

    # Types and annotations

    def type(self, node: Node | None) -> ir.Type | None:
        if node is None:
            return None
        if node.type == "function_type":
            return ir.Type(self.span(node), "Function", "function")
        if node.type != "user_type":
            return self.type(child_of(node, *TYPES))
        arguments = [self.type(each) for each in parts(child_of(node, "type_arguments"))]
        return self.named_type(self.span(node), self._type_words(node), arguments)

    def declared_type(self, declaration: Node) -> ir.Type | None:
        return self.type(child_of(declaration, *TYPES))

    def class_named(self, node: Node | None) -> ir.Expression:
        while node is not None and node.type != "user_type" and child_of(node, *TYPES):
            node = child_of(node, *TYPES)
        assert node is not None
        span = self.span(node)
        return dotted_name(span, *self.class_path(span, self._type_words(node)))

    def _type_words(self, node: Node) -> list[str]:
        return [self.word(child) for child in node.children if child.type == "identifier"] or ["Any"]

    def annotations(self, modifiers: Node | None) -> tuple[ir.Expression, ...]:
        found = []
        for annotation in parts(modifiers):
            for node in parts(annotation) if annotation.type == "annotation" else ():
                if self.word(node).partition("(")[0] not in _SILENT_ANNOTATIONS:
                    if node.type == "user_type":
                        found.append(self.class_named(node))
                    elif node.type == "constructor_invocation":
                        positional, keywords = self.arguments(child_of(node, "value_arguments"))
                        positional += [value for key, value in keywords if key == "value"]
                        others = tuple((key, value) for key, value in keywords if key != "value")
                        found.append(ir.Call(self.span(annotation), self.class_named(node), tuple(positional), others))
        return tuple(found)

    # Expressions

    def _identifier(self, node: Node) -> ir.Expression:
        span, name = self.span(node), self.word(node)
        if name in _CONSTANTS:
            return ir.Constant(span, _CONSTANTS[name])
        if name in ("break", "continue"):
            self.emit(ir.Break(span) if name == "break" else ir.Continue(span))
            return ir.Unknown(span)
        return self.read(span, name)

    def _string(self, node: Node) -> ir.Expression:
        """The grammar misses `$name` in some strings, so only `${...}` is taken from the tree."""
        quotes = 3 if node.type == "multiline_string_literal" else 1
        first = node.start_byte
        while first and self.text[first - 1] == "$":
            first -= 1
        dollars = max(node.start_byte - first, 1)
        pieces: list[Text | ir.Placeholder] = []
        position = node.start_byte + quotes
        for child in node.named_children:
            if child.type == "interpolation" and self.text[child.start_byte + 1] == "{" and parts(child):
                start = child.start_byte + 1 - dollars
                pieces += self._text_and_names(position, start, quotes == 3, dollars)
                value, span = self.expression(parts(child)[0]), self.source.span(start, child.end_byte)
                pieces.append(value.text if isinstance(value, ir.Literal) else ir.Placeholder(span, value))
                position = child.end_byte
        pieces += self._text_and_names(position, node.end_byte - quotes, quotes == 3, dollars)
        span = self.span(node) if first == node.start_byte else self.source.span(first, node.end_byte)
        if len(pieces) == 1 and isinstance(pieces[0], Text):
            return ir.Literal(span, pieces[0])
        if not pieces:
            return ir.Literal(span, literals.raw(self.source, position, position))
        return ir.Interpolation(span, tuple(pieces))

    def _text_and_names(self, start: int, end: int, is_raw: bool, dollars: int) -> Iterator[Text | ir.Placeholder]:
        decode = literals.raw if is_raw else literals.escaped
        for found in (_NAME if is_raw else _ESCAPE_OR_NAME).finditer(self.text, start, end):
            if found[1] and len(found[1]) >= dollars:
                first = found.start(2) - dollars
                if start < first:
                    yield decode(self.source, start, first)
                at = self.source.span(*found.span(2))
                value = self.own(at, "") if found[2] == "this" else self.read(at, found[2])
                yield ir.Placeholder(self.source.span(first, found.end()), value)
                start = found.end()
        if start < end:
            yield decode(self.source, start, end)

    def _character(self, node: Node) -> ir.Expression:
        return ir.Literal(self.span(node), literals.escaped(self.source, node.start_byte + 1, node.end_byte - 1))

    def _suffixed(self, node: Node) -> ir.Expression:
        """A call, a member or an index. The grammar reads `!a.b()` as `(!a).b()`, which is put right here."""
        prefixes, self.prefixes = self.prefixes, []
        value = self.operand(node)
        for prefix in reversed(self.prefixes):
            value = self._prefixed(node, prefix, value)
        self.prefixes = prefixes
        return value

    def operand(self, node: Node) -> ir.Expression:
        kind = node.type
        if kind == "call_expression":
            return self.invocation(node)
        if kind == "navigation_expression":
            owner, name = self.operand(node.children[0]), self.word(node.children[-1])
            is_the_class = name in ("class", "Companion") or self.word(node).endswith("::class.java")
            return owner if is_the_class else self.field(self.operand_span(node), owner, name)
        if kind == "index_expression":
            return ir.Index(self.operand_span(node), self.operand(node.children[0]), self.expression(parts(node)[-1]))
        if kind == "unary_expression" and (argument := node.child_by_field_name("argument")):
            operator = self.word(node.child_by_field_name("operator"))
            if operator in ("!", "-", "+"):
                self.prefixes.append(operator)
            value = self.operand(argument)
            if operator in ("++", "--"):
                span = self.span(node)
                self.assign(span, value, f"{operator[0]}=", ir.Constant(span, 1))
                return ir.Unknown(span)
            return value
        return self.expression(node)

    def _prefixed(self, node: Node, operator: str, value: ir.Expression) -> ir.Expression:
        return value if operator == "+" else ir.Operator(self.span(node), "not" if operator == "!" else "neg", (value,))

    def _binary(self, node: Node) -> ir.Expression:
        span, operator = self.span(node), self.word(node.child_by_field_name("operator"))
        if operator == "+":
            return self.sum(node)
        left, right = self.part(node, "left"), node.child_by_field_name("right")
        if operator in _LAZY and right:
            return self.lazily(span, _LAZY[operator], left, right)
        operands = left, self.part(node, "right")
        return ir.Operator(span, operator[:2], operands) if operator[:2] in _OPERATORS else ir.Unknown(span, operands)

    def _infix(self, node: Node) -> ir.Expression:
        span, (left, name, right) = self.span(node), parts(node)
        first, second = self.expression(left), self.expression(right)
        if self.word(name) == "to":
            return ir.List(span, (first, second), is_tuple=True)
        return ir.Call(span, ir.Field(span, first, self.word(name)), (second,))

    def _test(self, node: Node, subject: ir.Expression | None = None) -> ir.Expression:
        """`is` and `in`, and their negations."""
        last = parts(node)[-1]
        left = subject or self.part(node, "left")
        if child_of(node, "is", "!is"):
            test = ir.Operator(self.span(node), "is-instance", (left, self.class_named(last)))
        else:
            test = ir.Operator(self.span(node), "in", (left, self.expression(last)))
        return negated(test) if child_of(node, "!is", "!in") else test

    def _labelled(self, node: Node) -> ir.Expression:
        label = self.word(node.children[0])
        if label not in ("break@", "continue@"):
            return self.expression(parts(node)[-1])
        self.emit(ir.Break(self.span(node)) if label == "break@" else ir.Continue(self.span(node)))
        return ir.Unknown(self.span(node))

    def _reference(self, node: Node) -> ir.Expression:
        span, name = self.span(node), self.word(node.children[-1])
        if owner := child_of(node, *TYPES):
            return self.class_named(owner) if name == "class" else ir.Field(span, self.class_named(owner), name)
        return self.member(span, name, is_called=True) or self.read(span, name)

    def _if_value(self, node: Node) -> ir.Expression:
        test, (then, otherwise) = self.part(node, "condition"), _branches(node)
        return self.choice(
            self.span(node), test, lambda: self.value_of(then, node), lambda: self.value_of(otherwise, node)
        )

    def _branching_value(self, node: Node) -> ir.Expression:
        result = self.temporary()
        (self._when if node.type == "when_expression" else self._try)(node, result)
        return ir.Name(self.span(node), result)

    def _return(self, node: Node) -> ir.Expression:
        label = node.child_by_field_name("label")
        values = [child for child in parts(node) if child != label]
        if label and self.word(label) in self.loop_labels:
            self.emit(ir.Continue(self.span(node)))
        else:
            self.emit(ir.Return(self.span(node), self.expression(values[0]) if values else None))
        return ir.Name(self.span(node), self.temporary())

    def _throw(self, node: Node) -> ir.Expression:
        self.do(self.expression(parts(node)[0]))
        self.emit(ir.Raise(self.span(node)))
        return ir.Name(self.span(node), self.temporary())

    # Statements

    def _statements(self, node: Node) -> None:
        for child in parts(node):
            self.statement(child)

    def _assignment(self, node: Node) -> None:
        left, operator = parts(node)[0], self.word(node.child_by_field_name("operator"))
        target = self.target(self.span(left), self.word(left)) if left.type == "identifier" else self.expression(left)
        self.assign(self.span(node), target, operator, self.part(node, "right"))

    def _variable(self, node: Node) -> None:
        written = initialiser(node)
        value = self.initial_value(node)
        if several := child_of(node, "multi_variable_declaration"):
            self.take_apart(self.variable_names(several), self.kept(value or ir.Unknown(self.span(node))))
        elif (one := child_of(node, "variable_declaration")) and (name := child_of(one, "identifier")):
            if value is None:
                self.variables.declare(self.word(name))
            else:
                self.declare(name, value, self.declared_type(one), self.span(node))
            if written and written.type in ("lambda_literal", "anonymous_function", "callable_reference"):
                self.variables.functions.add(self.word(name))

    def initial_value(self, node: Node) -> ir.Expression | None:
        """Of a property. `by lazy { x }` is `x`, and any other delegate is unknown."""
        if delegate := child_of(node, "property_delegate"):
            call = parts(delegate)[0]
            function = child_of(child_of(call, "annotated_lambda"), "lambda_literal")
            if function and self.word(call).startswith("lazy"):
                return self.inlined(function, "lazy", None, None)
            return self.unknown(delegate)
        written = initialiser(node)
        return self.expression(written) if written else None

    def _if(self, node: Node) -> None:
        test, (then, otherwise) = self.part(node, "condition"), _branches(node)
        self.emit(ir.If(self.span(node), test, self.body_of(then), self.body_of(otherwise)))

    def _arm(self, node: Node | None, result: str | None) -> ir.Body:
        if result is None or node is None:
            return self.body_of(node)
        with self.block() as body:
            value = self.value_of(node, node)
            if not ends(body):
                self.set(result, value)
        return tuple(body)

    def _when(self, node: Node, result: str | None = None) -> None:
        self.variables.blocks.append({})
        subject = None
        if head := child_of(node, "when_subject"):
            subject = self.kept(self.expression(parts(head)[-1]))
            if name := child_of(child_of(head, "variable_declaration"), "identifier"):
                self.declare(name, ir.Name(self.span(name), subject))
        arms: list[Arm] = []
        for entry in parts(node):
            if entry.type == "when_entry":
                tests = [self._condition(each, subject) for each in entry.children_by_field_name("condition")]
                arms.append((any_of(self.span(entry), tests) if tests else None, self._arm(parts(entry)[-1], result)))
        self.variables.blocks.pop()
        self.branches(self.span(node), arms)

    def _condition(self, node: Node, subject: str | None) -> ir.Expression:
        if subject is None:
            return self.expression(node)
        span = self.span(node)
        if node.type in ("type_test", "range_test"):
            return self._test(node, ir.Name(span, subject))
        return ir.Operator(span, "==", (ir.Name(span, subject), self.expression(node)))

    def _try(self, node: Node, result: str | None = None) -> None:
        body, handlers = self._arm(child_of(node, "block"), result), []
        for clause in parts(node):
            if clause.type == "catch_block":
                with self.block() as handler:
                    if name := child_of(clause, "identifier"):
                        self.declare(name, ir.Unknown(self.span(name)))
                    handler += self._arm(child_of(clause, "block"), result)
                handlers.append(tuple(handler))
        self.body += [ir.Try(self.span(node), body, tuple(handlers))] if handlers else body
        self.body += self.body_of(child_of(child_of(node, "finally_block"), "block"))

    def _loop_body(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self.statement(node)

    def _for(self, node: Node) -> None:
        variables = child_of(node, "variable_declaration", "multi_variable_declaration")
        items, *body = _after(node, "in")
        self.repeat_for(
            self.span(node), self.variable_names(variables), self.expression(items), lambda: self._loop_body(body)
        )

    def _while(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        self.repeat_while(self.span(node), condition, lambda: self._loop_body(_after(node, ")")))

    def _do_while(self, node: Node) -> None:
        def lower_body() -> None:
            self._loop_body([child for child in parts(node)[:-1] if child.type != "label"])
            test = self.part(node, "condition")
            self.emit(ir.If(test.span, negated(test), (ir.Break(test.span),)))

        self.repeat_while(self.span(node), None, lower_body)


def initialiser(node: Node) -> Node | None:
    """What follows the `=` of a declaration."""
    return next(iter(_after(node, "=")), None)


def _after(node: Node, token: str) -> list[Node]:
    mark = child_of(node, token)
    return [child for child in parts(node) if child.start_byte >= mark.end_byte] if mark else []


def _branches(node: Node) -> tuple[Node | None, Node | None]:
    both, otherwise = _after(node, ")"), _after(node, "else")
    return both[0] if len(both) > len(otherwise) else None, otherwise[0] if otherwise else None


def _each(names: str, lower: Callable[[KotlinCode, Node], Any]) -> dict[str, Callable[[KotlinCode, Node], Any]]:
    return dict.fromkeys(names.split(), lower)


_EXPRESSIONS: dict[str, Callable[[KotlinCode, Node], ir.Expression]] = {
    "identifier": KotlinCode._identifier,
    "character_literal": KotlinCode._character,
    "binary_expression": KotlinCode._binary,
    "infix_expression": KotlinCode._infix,
    "labeled_expression": KotlinCode._labelled,
    "callable_reference": KotlinCode._reference,
    "if_expression": KotlinCode._if_value,
    "return_expression": KotlinCode._return,
    "throw_expression": KotlinCode._throw,
    "lambda_literal": KotlinCode.lambda_value,
    "as_expression": lambda code, node: code.part(node, "left"),
    "super_expression": lambda code, node: ir.Super(code.span(node)),
    "this_expression": lambda code, node: code.own(code.span(node), code.word(child_of(node, "identifier"))),
    "spread_expression": lambda code, node: ir.Spread(code.span(node), code.expression(parts(node)[0])),
    "collection_literal": lambda code, node: ir.List(code.span(node), tuple(map(code.expression, parts(node)))),
    **_each("object_literal anonymous_function", lambda code, node: code.anonymous_object(node)),
    **_each("parenthesized_expression annotated_expression", lambda code, node: code.expression(parts(node)[-1])),
    **_each("call_expression navigation_expression index_expression unary_expression", KotlinCode._suffixed),
    **_each("string_literal multiline_string_literal", KotlinCode._string),
    **_each("number_literal float_literal", KotlinCode.number),
    **_each("is_expression in_expression", KotlinCode._test),
    **_each("when_expression try_expression", KotlinCode._branching_value),
}
_STATEMENTS: dict[str, Callable[[KotlinCode, Node], None]] = {
    "block": KotlinCode._statements,
    "assignment": KotlinCode._assignment,
    "property_declaration": KotlinCode._variable,
    "if_expression": KotlinCode._if,
    "when_expression": KotlinCode._when,
    "try_expression": KotlinCode._try,
    "for_statement": KotlinCode._for,
    "while_statement": KotlinCode._while,
    "do_while_statement": KotlinCode._do_while,
    **_each("function_declaration class_declaration object_declaration", lambda code, node: code.declaration(node)),
}
