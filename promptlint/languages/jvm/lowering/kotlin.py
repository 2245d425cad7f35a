"""Kotlin's files, classes, functions and properties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.ir import shapes
from promptlint.languages.jvm.lowering import generated
from promptlint.languages.jvm.lowering.base import child_of, dotted_name, ends, parts
from promptlint.languages.jvm.lowering.kotlin_calls import Receiver
from promptlint.languages.jvm.lowering.kotlin_code import TYPES, KotlinCode, initialiser
from promptlint.languages.jvm.lowering.scopes import THIS, Members
from promptlint.model.spans import Span

_CLASSES = ("class_declaration", "object_declaration")
_EXTENDED = "$this"  # the first parameter of an extension that is a member of a class


class _Member(NamedTuple):
    node: Node
    is_static: bool


@dataclass
class _Class:
    span: Span
    members: Members
    annotations: tuple[ir.Expression, ...]
    declared: list[_Member]
    super_call: Node | None


class KotlinFile(KotlinCode):
    def module(self, root: Node) -> ir.Body:
        package, nodes = "", list(_declarations(root))
        for node in nodes:
            dotted = [self.word(word) for word in parts(child_of(node, "qualified_identifier"))]
            if node.type == "package_header":
                package = ".".join(dotted)
            elif node.type == "import" and dotted:
                alias = self.word(child_of(node, "identifier")) or dotted[-1]
                self.add_import(self.span(node), dotted, ir.WILDCARD if child_of(node, "*") else alias)
            else:
                self.top_level.add(self._name_of(node))
        self._find_block_takers(nodes)
        for node in sorted(nodes, key=lambda node: node.type not in ("function_declaration", *_CLASSES)):
            with self.within_depth(node):
                if node.type == "property_declaration":
                    self._property(node, is_static=True)
                elif node.type == "type_alias" and (meant := child_of(node, "user_type")):
                    self.set(self.word(node.child_by_field_name("type")), self.class_named(meant))
                elif node.type not in ("package_header", "import", "file_annotation", "shebang", "type_alias"):
                    self.statement(node)
        own_package = ir.Import(self.source.span(0, 0), ir.WILDCARD, package)
        return own_package, *self.imports, *self.body

    def declaration(self, node: Node) -> None:
        if node.type in _CLASSES:
            return self._class(node, self._name_of(node))
        if "expect" in self._modifiers(node):
            return None
        name = self._name_of(node)
        if self.variables.around or len(self.variables.blocks) > 1:
            self.variables.functions.add(name)
            name = self.variables.declare(name)
        with self.function(is_local=True):
            function = self._function(node, name, None)
        return self.emit(function)

    def anonymous_object(self, node: Node) -> ir.Expression:
        span = self.span(node)
        if node.type == "anonymous_function":
            with self.function(is_local=True):
                return ir.Closure(span, self._function(node, "", None))
        self._class(node, name := self.temporary())
        return ir.Call(span, ir.Name(span, name))

    def _name_of(self, node: Node) -> str:
        return self.word(
            node.child_by_field_name("name") or child_of(child_of(node, "variable_declaration"), "identifier")
        )

    def _modifiers(self, node: Node) -> set[str]:
        return {self.word(each) for each in parts(child_of(node, "modifiers")) if each.type != "annotation"}

    def _find_block_takers(self, nodes: list[Node]) -> None:
        for node in nodes:
            for last in parts(child_of(node, "function_value_parameters"))[-1:]:
                if child_of(child_of(last, "function_type"), "."):
                    self.block_takers.add(self._name_of(node))

    # Functions

    def _function(self, node: Node, name: str, receiver: ir.Parameter | None) -> ir.Function:
        """Of the function that is being collected: a named one, an accessor, or an anonymous one."""
        declaration = node.parent if node.type in ("getter", "setter") and node.parent else node
        listed, receivers, labels = child_of(node, "function_value_parameters"), self.receivers, self.loop_labels
        parameters, self.loop_labels = [], []
        if extended := _extended_type(declaration):
            first = ir.Parameter(self.span(extended), _EXTENDED, type=self.type(extended))
            self.receivers = [*receivers, Receiver(first.name, name)]
            if self.variables.around and (self.classes or self.variables.around.holds_function(name)):
                parameters.append(first)
            else:
                receiver = first
        parameters += self._parameters(listed)
        if not child_of(node, "function_body"):
            self.body.clear()  # an abstract function stays empty, whatever its defaults
        if node.type == "setter" and (given := child_of(node, "identifier")):
            parameters.append(ir.Parameter(self.span(given), self.variables.declare(self.word(given), True)))
        if body := child_of(node, "function_body"):
            if block := child_of(body, "block"):
                self.statement(block)
                self.body += [] if self.body else [ir.Return(self.span(block))]  # an empty body is an abstract one
            elif (value := self.expression(parts(body)[0])) and not ends(self.body):
                self.emit(ir.Return(value.span, value))
        self.receivers, self.loop_labels = receivers, labels
        returned = [each for each in parts(node) if each.type in TYPES and each != extended]
        return ir.Function(
            self.span(node),
            {"toString": ir.TO_TEXT, "invoke": ir.CALL}.get(name, name),
            tuple(parameters),
            tuple(self.body),
            receiver,
            "getter" if node.type == "getter" else "setter" if node.type == "setter" else "function",
            self.annotations(child_of(node, "modifiers")),
            self.type(returned[0]) if returned else None,
            frozenset(self.variables.assigned_outside),
        )

    def _parameters(self, listed: Node | None) -> list[ir.Parameter]:
        found: list[ir.Parameter] = []
        modifiers = None
        for node in parts(listed):
            if node.type == "parameter_modifiers":
                modifiers = node
            elif node.type in ("parameter", "class_parameter"):
                found.append(parameter := self._parameter(node, modifiers or child_of(node, "modifiers")))
                self._add_default(parameter, initialiser(node))
                self.variables.declare(parameter.name, is_parameter=True)
                if parameter.type and parameter.type.kind == "function":
                    self.variables.functions.add(parameter.name)
                modifiers = None
            elif found:
                self._add_default(found[-1], node)
        return found

    def _parameter(self, node: Node, modifiers: Node | None) -> ir.Parameter:
        name = child_of(node, "identifier") or node
        parameter = ir.Parameter(self.span(name), self.word(name), None, self.declared_type(node))
        parameter.kind = "rest" if any(self.word(each) == "vararg" for each in parts(modifiers)) else "positional"
        parameter.decorators = self.annotations(modifiers)
        return parameter

    def _add_default(self, parameter: ir.Parameter, node: Node | None) -> None:
        """The IR works a default out ahead of the call, so one that is more than a constant moves into the body."""
        if node is None:
            return
        with self.block() as body:
            value = self.expression(node)
        names = (one.name for one in _names_in(value))
        if not body and not any(name in (THIS, _EXTENDED) or self.variables.own(name) for name in names):
            parameter.default = value
            return
        span, parameter.default = value.span, ir.Constant(value.span, None)
        self.body += body
        self.set(parameter.name, ir.Operator(span, "??", (ir.Name(span, parameter.name), value)))

    def _property(self, node: Node, is_static: bool) -> None:
        """Its accessors, and its value if that belongs to no object."""
        name, declared = self._name_of(node), child_of(node, "variable_declaration")
        accessors = [
            each for each in parts(node) if each.type in ("getter", "setter") and child_of(each, "function_body")
        ]
        self.backing_field = f"{name}#field"
        for accessor in accessors if not initialiser(node) else ():
            with self.method(is_static) if self.classes else self.function(is_local=False):
                function = self._function(accessor, name, None if is_static else ir.Parameter(self.span(node), THIS))
            self.emit(function)
        self.backing_field = None
        if is_static and declared and (value := self.initial_value(node)):
            if isinstance(value, ir.Constant) and self.classes and child_of(node, "var"):  # other code sets it
                value = ir.Unknown(value.span)
            self.emit(
                ir.Assign(self.span(node), ir.Name(self.span(declared), name), value, self.declared_type(declared))
            )

    # Classes

    def _class(self, node: Node, name: str) -> None:
        span, members = self.span(node), self.members_of(name)
        specifiers = [parts(each)[-1] for each in parts(child_of(node, "delegation_specifiers"))]
        bases = tuple(self.class_named(each) for each in specifiers)
        super_call = next((each for each in specifiers if each.type == "constructor_invocation"), None)
        declared = list(_members(node, is_static=node.type == "object_declaration"))
        annotations = self.annotations(child_of(node, "modifiers"))
        about = _Class(self.span(node.child_by_field_name("name") or node), members, annotations, declared, super_call)
        listed = child_of(child_of(node, "primary_constructor"), "class_parameters")
        properties = [each for each in parts(listed) if child_of(each, "val", "var")]
        members.fields.update({self.word(child_of(each, "identifier")): False for each in properties})
        self._list_members(about)
        receivers, self.receivers = self.receivers, []
        with self.inside_class(span, members) as body:
            fields = [self._parameter(each, child_of(each, "modifiers")) for each in properties]
            if "data" in self._modifiers(node):
                body += [
                    generated.hash_code(about.span),
                    generated.to_text(about.span, name, fields, "()"),
                ]
            has_primary = listed is not None or not any(each.node.type == "secondary_constructor" for each in declared)
            if has_primary and node.type != "object_declaration" and not child_of(node, "interface"):
                with self.within_depth(node):
                    self._primary_constructor(about, listed, {each.name for each in fields})
            for member in sorted(declared, key=_is_run_in_order):
                with self.within_depth(member.node):
                    self._member(about, member, has_primary)
            generated.add_container_calls(about.span, body)
            fields += filter(None, (self._field(each.node) for each in declared if not each.is_static))
        self.receivers = receivers
        self.emit(ir.Class(span, name, bases, tuple(body), tuple(fields), annotations))

    def _list_members(self, about: _Class) -> None:
        members = about.members
        self._find_block_takers([each.node for each in about.declared])
        for node, is_static in about.declared:
            if node.type == "property_declaration":
                members.fields[self._name_of(node)] = is_static
            elif node.type == "enum_entry":
                members.fields[self.word(child_of(node, "identifier"))] = True
            elif node.type in _CLASSES:
                members.classes.add(self._name_of(node))
            elif node.type == "function_declaration":
                members.methods[self._name_of(node)] = is_static
                if _extended_type(node):
                    members.extensions.add(self._name_of(node))

    def _field(self, node: Node) -> ir.Parameter | None:
        declared = child_of(node, "variable_declaration") if node.type == "property_declaration" else None
        is_computed = child_of(child_of(node, "getter"), "function_body") and not initialiser(node)
        return self._parameter(declared, child_of(node, "modifiers")) if declared and not is_computed else None

    def _member(self, about: _Class, member: _Member, has_primary: bool) -> None:
        node, is_static = member
        span = self.span(node)
        if node.type == "function_declaration":
            with self.method(is_static):
                function = self._function(node, self._name_of(node), None if is_static else ir.Parameter(span, THIS))
            self.emit(function)
        elif node.type == "property_declaration":
            self._property(node, is_static)
        elif node.type == "secondary_constructor":
            self._secondary_constructor(about, node, has_primary)
        elif node.type == "enum_entry":
            name = self.word(child_of(node, "identifier"))
            positional, keywords = self.arguments(child_of(node, "value_arguments"))
            made = ir.Call(span, dotted_name(span, *about.members.path), tuple(positional), tuple(keywords))
            self.set(name, generated.enum_constant(span, name, made))
        elif node.type in _CLASSES:
            self.declaration(node)
        elif node.type == "anonymous_initializer" and is_static:
            self.body += self.body_of(child_of(node, "block"))

    def _primary_constructor(self, about: _Class, listed: Node | None, properties: set[str]) -> None:
        with self.method(is_static=False) as body:
            parameters = self._parameters(listed)
            for parameter in parameters:
                if value := generated.injected(parameter, about.annotations, ir.Name(parameter.span, parameter.name)):
                    if not isinstance(value, ir.Name):
                        self.set(parameter.name, value)
            if about.super_call:
                self._delegate(about.super_call, ir.Super(self.span(about.super_call)))
            body += [generated.stored(each) for each in parameters if each.name in properties]
            self._start_object(about)
        if body or parameters:
            self.emit(generated.method(about.span, ir.CONSTRUCTOR, parameters, *body))

    def _secondary_constructor(self, about: _Class, node: Node, has_primary: bool) -> None:
        with self.method(is_static=False) as body:
            parameters = self._parameters(child_of(node, "function_value_parameters"))
            first = child_of(node, "constructor_delegation_call")
            if first:
                self._delegate(
                    first, self.this(self.span(first)) if child_of(first, THIS) else ir.Super(self.span(first))
                )
            if not has_primary and not child_of(first, THIS):
                self._start_object(about)
            body += self.body_of(child_of(node, "block"))
        self.emit(generated.method(self.span(node), ir.CONSTRUCTOR, parameters, *body))

    def _delegate(self, call: Node, owner: ir.Expression) -> None:
        span = self.span(call)
        positional, keywords = self.arguments(child_of(call, "value_arguments"))
        self.do(ir.Call(span, ir.Field(span, owner, ir.CONSTRUCTOR), tuple(positional), tuple(keywords)))

    def _start_object(self, about: _Class) -> None:
        for node, is_static in about.declared:
            if is_static:
                continue
            if node.type == "anonymous_initializer":
                self.body += self.body_of(child_of(node, "block"))
            elif field := self._field(node):
                if value := generated.injected(field, about.annotations, self.initial_value(node)):
                    self.emit(ir.Assign(self.span(node), generated.own(field.span, field.name), value, field.type))


def _declarations(body: Node | None) -> Iterator[Node]:
    for node in parts(body):
        if node.type == "ERROR":
            yield from (
                each for each in _declarations(node) if each.type.endswith("_declaration") and not each.has_error
            )
        elif node.type in (*_CLASSES, "companion_object") or not node.has_error:
            yield node


def _members(declaration: Node, is_static: bool) -> Iterator[_Member]:
    """Those of a companion are the class's own."""
    body = child_of(declaration, "class_body", "enum_class_body")
    if body is None:  # the grammar takes the body in `: I by d { ... }` for an argument of `d`
        for last in parts(child_of(declaration, "delegation_specifiers"))[-1:]:
            call = child_of(child_of(last, "explicit_delegation"), "call_expression")
            body = child_of(child_of(call, "annotated_lambda"), "lambda_literal")
    for node in _declarations(body):
        if node.type == "companion_object":
            yield from _members(node, is_static=True)
        else:
            yield _Member(node, is_static)


def _names_in(node: ir.Node) -> Iterator[ir.Name]:
    if isinstance(node, ir.Name):
        yield node
    for child in shapes.children(node):
        yield from _names_in(child)


def _is_run_in_order(member: _Member) -> bool:
    return member.node.type in ("property_declaration", "enum_entry", "anonymous_initializer")


def _extended_type(declaration: Node) -> Node | None:
    """The `A` of `fun A.f()` or `val A.x`."""
    dot = child_of(declaration, ".")
    return dot.prev_named_sibling if dot else None
