"""Java's files, classes and methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.jvm.lowering import generated
from promptlint.languages.jvm.lowering.base import child_of, dotted_name, parts
from promptlint.languages.jvm.lowering.java_code import CLASS_DECLARATIONS, JavaCode
from promptlint.languages.jvm.lowering.scopes import THIS, Members, Variables
from promptlint.model.spans import Span

_CLASSES = frozenset(CLASS_DECLARATIONS.split())
_FIELDS = ("field_declaration", "constant_declaration")


class _Field(NamedTuple):
    declared: ir.Parameter
    value: Node | None
    is_final: bool


@dataclass
class _Class:
    span: Span
    members: Members
    annotations: tuple[ir.Expression, ...] = ()
    extends: bool = False
    components: Node | None = None  # of a record
    fields: list[_Field] = field(default_factory=list)
    starts: list[_Field | Node] = field(default_factory=list)  # the fields and the initialiser blocks, in order

    def has(self, *annotations: str) -> bool:
        return any(generated.annotation_name(each) in annotations for each in self.annotations)


class JavaFile(JavaCode):
    def module(self, root: Node) -> ir.Body:
        package = ""
        for node in parts(root):
            dotted = self.word(child_of(node, "scoped_identifier", "identifier")).split(".")
            if node.type == "package_declaration":
                package = ".".join(dotted)
            elif node.type == "import_declaration":
                is_wildcard = child_of(node, "asterisk") is not None
                self.has_static_wildcard |= is_wildcard and child_of(node, "static") is not None
                self.add_import(self.span(node), dotted, ir.WILDCARD if is_wildcard else dotted[-1])
        for node in _declarations(root):
            with self.within_depth(node):
                if node.type in _CLASSES:
                    self.declare_class(node)
                elif node.type == "method_declaration":  # of a file with no class
                    with self.function(is_local=False):
                        function = self._function(node, None)
                    self.emit(function)
        own_package = ir.Import(self.source.span(0, 0), ir.WILDCARD, package)
        return own_package, *self.imports, *self.body

    def declare_class(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        extended = parts(node.child_by_field_name("superclass"))
        listed = child_of(child_of(node, "super_interfaces", "extends_interfaces"), "type_list")
        about = _Class(
            self.span(name or node), self.members_of(self.word(name)), self.annotations(node), bool(extended)
        )
        about.components = node.child_by_field_name("parameters")
        self._class(self.span(node), about, [*extended, *parts(listed)], node.child_by_field_name("body"))

    def anonymous_class(self, base: Node, body: Node) -> ir.Expression:
        name = self.temporary()
        self._class(self.span(body), _Class(self.span(base), self.members_of(name)), [base], body)
        return ir.Name(self.span(base), name)

    def _class(self, span: Span, about: _Class, base_nodes: list[Node], body_node: Node | None) -> None:
        bases = tuple(self.class_named(base) for base in base_nodes)
        nodes = list(_declarations(body_node))
        self._list_members(about, nodes)
        with self.inside_class(span, about.members) as body:
            self._collect_fields(about, nodes)
            for node in sorted(nodes, key=_is_run_in_order):
                with self.within_depth(node):
                    self._member(about, node)
            if about.has("ConfigurationProperties"):  # only the container calls these, with the settings
                setters = {generated.accessor_name("set", each.declared) for each in about.fields}
                body[:] = [each for each in body if not (isinstance(each, ir.Function) and each.name in setters)]
            written = [each for each in body if isinstance(each, ir.Function)]
            body[:0] = [*self._implied_constructors(about, written), *self._implied_methods(about, written)]
            generated.add_container_calls(about.span, body)
        fields = tuple(each.declared for each in about.fields)
        self.emit(ir.Class(span, about.members.path[-1], bases, tuple(body), fields, about.annotations))

    def _list_members(self, about: _Class, nodes: list[Node]) -> None:
        members = about.members
        for component in parts(about.components):
            name = self.word(component.child_by_field_name("name"))
            members.fields[name] = members.methods[name] = False
        for node in nodes:
            name = self.word(node.child_by_field_name("name"))
            if node.type in _FIELDS:
                for declarator in node.children_by_field_name("declarator"):
                    members.fields[self.word(declarator.child_by_field_name("name"))] = _is_static(node)
            elif node.type == "method_declaration":
                members.methods[name] = _is_static(node) and members.methods.get(name, True)
            elif node.type == "enum_constant":
                members.fields[name] = True
            elif node.type in _CLASSES:
                members.classes.add(name)

    def _collect_fields(self, about: _Class, nodes: list[Node]) -> None:
        outer, self.variables = self.variables, Variables()
        about.fields += [_Field(component, None, True) for component in self.parameters(about.components)]
        self.variables = outer
        for node in nodes:
            if node.type == "block":
                about.starts.append(node)
            elif node.type in _FIELDS and not _is_static(node):
                for declared, value in self._declarators(node):
                    about.fields.append(_Field(declared, value, _has_modifier(node, "final")))
                    about.starts.append(about.fields[-1])

    def _declarators(self, node: Node) -> Iterator[tuple[ir.Parameter, Node | None]]:
        for declarator in node.children_by_field_name("declarator"):
            name = declarator.child_by_field_name("name") or declarator
            type, annotations = self.type(node.child_by_field_name("type")), self.annotations(node)
            declared = ir.Parameter(self.span(name), self.word(name), None, type, decorators=annotations)
            yield declared, declarator.child_by_field_name("value")

    def _member(self, about: _Class, node: Node) -> None:
        span = self.span(node)
        if node.type == "method_declaration":
            with self.method(is_static := _is_static(node)):
                function = self._function(node, None if is_static else ir.Parameter(span, THIS))
            self.emit(function)
        elif node.type in ("constructor_declaration", "compact_constructor_declaration"):
            self.emit(self._constructor(about, node))
        elif node.type in _FIELDS and _is_static(node):
            for declared, value in self._declarators(node):
                start = self.expression(value) if value else ir.Constant(declared.span, None)
                if isinstance(start, ir.Constant) and not (value and _is_final(node)):  # other code sets it
                    start = ir.Unknown(declared.span)
                self.emit(ir.Assign(span, ir.Name(declared.span, declared.name), start, declared.type))
        elif node.type == "enum_constant":
            name, arguments = self.word(node.child_by_field_name("name")), tuple(self.arguments(node))
            made = ir.Call(span, dotted_name(span, *about.members.path), arguments)
            self.set(name, generated.enum_constant(span, name, made))
        elif node.type != "block":
            self.statement(node)

    def _function(self, node: Node, receiver: ir.Parameter | None) -> ir.Function:
        name, annotations = self.word(node.child_by_field_name("name")), self.annotations(node)
        parameters = self.parameters(node.child_by_field_name("parameters"))
        if body := node.child_by_field_name("body"):
            self._inject(parameters, ())
            self.statement(body)
            if not self.body:  # an empty body is that of an abstract method
                self.emit(ir.Return(self.span(body)))
        return ir.Function(
            self.span(node),
            ir.TO_TEXT if name == "toString" and not parameters else name,
            tuple(parameters),
            tuple(self.body),
            receiver,
            decorators=annotations,
            returns=self.type(node.child_by_field_name("type")),
        )

    def _inject(self, parameters: Sequence[ir.Parameter], of_class: generated.Annotations) -> None:
        for parameter in parameters:
            if value := generated.injected(parameter, of_class, None):
                self.set(parameter.name, value)

    def _constructor(self, about: _Class, node: Node) -> ir.Function:
        span, body = self.span(node), node.child_by_field_name("body")
        is_compact = node.type == "compact_constructor_declaration"
        with self.method(is_static=False):
            parameters = self.parameters(about.components if is_compact else node.child_by_field_name("parameters"))
            self._inject(parameters, about.annotations if is_compact else ())
            first = child_of(body, "explicit_constructor_invocation")
            if first:
                at = self.span(first)
                owner = ir.Name(at, THIS) if child_of(first, THIS) else ir.Super(at)
                self.do(ir.Call(at, ir.Field(at, owner, ir.CONSTRUCTOR), tuple(self.arguments(first))))
            if not child_of(first, THIS):
                self._start_object(about, calls_super=first is None)
            if body:
                self.statement(body)
            self.body += map(generated.stored, parameters if is_compact else ())
            function = generated.method(span, ir.CONSTRUCTOR, parameters, *self.body)
        function.decorators = self.annotations(node)
        return function

    def _start_object(self, about: _Class, calls_super: bool) -> None:
        """What runs ahead of a constructor's own code. It does not see the constructor's parameters."""
        if calls_super and about.extends:
            self.do(ir.Call(about.span, ir.Field(about.span, ir.Super(about.span), ir.CONSTRUCTOR)))
        blocks, self.variables.blocks = self.variables.blocks, [{}]
        for start in about.starts:
            if not isinstance(start, _Field):
                self.statement(start)
                continue
            declared, written = start.declared, self.expression(start.value) if start.value else None
            if value := generated.injected(declared, about.annotations, written):
                span = self.span(start.value.parent) if start.value and start.value.parent else declared.span
                self.emit(ir.Assign(span, generated.own(declared.span, declared.name), value, declared.type))
        self.variables.blocks = blocks

    def _implied_constructors(self, about: _Class, written: list[ir.Function]) -> Iterator[ir.Function]:
        arities = {len(each.parameters) for each in written if each.name == ir.CONSTRUCTOR}
        required = [each for each in about.fields if each.is_final and not each.value]
        every = [each for each in about.fields if not (each.is_final and each.value)]
        wanted = []
        if about.components or about.has("AllArgsConstructor", "Value"):
            wanted.append(every)
        if about.has("RequiredArgsConstructor") or (about.has("Data") and not arities and not wanted):
            wanted.append(required)
        if about.has("NoArgsConstructor", "Builder", "SuperBuilder") or not (arities or wanted or not about.starts):
            wanted.append([])
        for fields in wanted:
            if len(fields) not in arities:
                arities.add(len(fields))
                parameters = [generated.as_parameter(each.declared) for each in fields]
                with self.method(is_static=False):
                    self._inject([each.declared for each in fields], about.annotations)
                    self._start_object(about, calls_super=True)
                    body = [*self.body, *map(generated.stored, parameters)]
                yield generated.method(about.span, ir.CONSTRUCTOR, parameters, *body)

    def _implied_methods(self, about: _Class, written: list[ir.Function]) -> Iterator[ir.Statement]:
        fields, path = [each.declared for each in about.fields], about.members.path
        implied: list[ir.Statement] = []
        for each in fields:
            annotations = {generated.annotation_name(one) for one in (*about.annotations, *each.decorators)}
            if about.components:
                implied.append(generated.getter(each, each.name))
            if annotations & {"Getter", "Data"} or about.has("Value"):
                implied.append(generated.getter(each, generated.accessor_name("get", each)))
            is_setting = about.has("ConfigurationProperties") or "Value" in map(
                generated.annotation_name, each.decorators
            )
            if annotations & {"Setter", "Data"} and not is_setting:
                implied.append(generated.setter(each, generated.accessor_name("set", each)))
        if about.components or about.has("Data", "Value", "ToString"):
            implied.append(generated.to_text(about.span, path[-1], fields, "[]" if about.components else "()"))
        if about.components or about.has("Data", "Value", "EqualsAndHashCode"):
            implied.append(generated.hash_code(about.span))
        on_constructor = (one for each in written if each.name == ir.CONSTRUCTOR for one in each.decorators)
        if about.has("Builder", "SuperBuilder") or "Builder" in map(generated.annotation_name, on_constructor):
            implied += generated.builder(about.span, path, fields)
        taken = {(each.name, len(each.parameters)) for each in written}
        for one in implied:
            if not isinstance(one, ir.Function) or (one.name, len(one.parameters)) not in taken:
                yield one


def _declarations(body: Node | None) -> Iterator[Node]:
    for node in parts(body):
        if node.type in ("enum_body_declarations", "ERROR"):
            yield from _declarations(node)
        elif node.type in _CLASSES or not node.has_error:
            yield node


def _is_run_in_order(node: Node) -> bool:
    """Static fields come after the methods and classes, which they may use wherever those are written."""
    return node.type in (*_FIELDS, "enum_constant", "static_initializer")


def _has_modifier(node: Node, modifier: str) -> bool:
    return child_of(child_of(node, "modifiers"), modifier) is not None


def _is_final(node: Node) -> bool:
    return node.type == "constant_declaration" or _has_modifier(node, "final")


def _is_static(node: Node) -> bool:
    return node.type == "constant_declaration" or _has_modifier(node, "static")
