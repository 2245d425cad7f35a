"""Kotlin's calls and lambdas: what a bare name belongs to, and the functions that only run a block in place."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.jvm.lowering.base import BLOCK, Lowering, child_of, ends, negated, parts
from promptlint.languages.jvm.lowering.chains import is_parallel
from promptlint.languages.jvm.words import words
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span

Keywords = list[tuple[str | None, ir.Expression]]

_TAKE_THIS = frozenset({"apply", "run", "with"})
_TAKE_IT = frozenset({"let", "also", "use", "takeIf", "takeUnless"})
_LOOPS = frozenset({"forEach", "onEach", "forEachIndexed"})
# What a `build...` function starts from, and the members of that.
_BUFFER = "StringBuilder", frozenset({"append", "appendLine", "insert", "length", "isEmpty", "isNotEmpty", "toString"})
_LIST = "mutableListOf", frozenset({"add", "addAll", "addJsonObject", "addJsonArray", "size", "isEmpty", "isNotEmpty"})
_MAP = "mutableMapOf", frozenset({"put", "putAll", "set", "putJsonObject", "putJsonArray"})
_BUILDERS = {
    "buildString": _BUFFER,
    **dict.fromkeys(["buildList", "buildSet", "buildJsonArray", "putJsonArray", "addJsonArray"], _LIST),
    **dict.fromkeys(["buildMap", "buildJsonObject", "putJsonObject", "addJsonObject"], _MAP),
}


class Receiver(NamedTuple):
    """A `this` that is not the object of a class."""

    variable: str
    label: str
    members: frozenset[str] | None = None  # if they are known


class KotlinCalls(Lowering):
    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self.receivers: list[Receiver] = []
        self.top_level: set[str] = set()
        self.block_takers: set[str] = set()  # the file's functions whose last parameter is a lambda with a receiver
        self.loop_labels: list[str] = []  # of the lambdas that became loops
        self.prefixes: list[str] = []
        self.backing_field: str | None = None  # what `field` means

    def operand(self, node: Node) -> ir.Expression:
        """Like `expression`, but an operator ahead of it is left in `prefixes`."""
        raise NotImplementedError

    def operand_span(self, node: Node) -> Span:
        span, written = self.span(node), self.text[node.start_byte]
        return span._replace(column=span.column + 1) if written in "!-+" else span

    # Bare names

    def read(self, span: Span, name: str) -> ir.Expression:
        if variable := self.variables.find(name):
            return ir.Name(span, variable)
        if name == "field" and self.backing_field:
            return ir.Field(span, self.this(span), self.backing_field)
        return self._not_local(span, name, is_called=False) or ir.Name(span, name)

    def target(self, span: Span, name: str) -> ir.Expression:
        """A block is given a receiver in order to set its properties, so that comes ahead of the class around it."""
        receiver = self.receivers[-1] if self.receivers else None
        if receiver and receiver.members is None and not self.variables.own(name) and not self.variables.find(name):
            return ir.Field(span, ir.Name(span, receiver.variable), name)
        target = self.read(span, name)
        is_inherited = isinstance(target, ir.Name) and not self.variables.find(name) and name not in self.top_level
        return ir.Field(span, self.this(span), name) if is_inherited and not self.in_class_body else target

    def own(self, span: Span, label: str) -> ir.Expression:
        receiver = next((each for each in reversed(self.receivers) if label in ("", each.label)), None)
        return ir.Name(span, receiver.variable) if receiver else self.this(span, label)

    def _not_local(self, span: Span, name: str, is_called: bool) -> ir.Expression | None:
        """With no types at hand, a name that nothing else explains belongs to the innermost receiver."""
        for receiver in reversed(self.receivers):
            if receiver.members and name in receiver.members:
                return ir.Field(span, ir.Name(span, receiver.variable), name)
        if found := self.member(span, name, is_called):
            return found
        if (
            name in self.top_level
            or not name[:1].islower()
            or name in words("kotlin-functions") | words("root-packages")
        ):
            return ir.Name(span, name)
        nearest = next((each for each in reversed(self.receivers) if each.members is None), None)
        return ir.Field(span, ir.Name(span, nearest.variable), name) if nearest else None

    def _callee(self, span: Span, name: str) -> ir.Expression:
        if self.variables.holds_function(name):
            return self.read(span, name)
        return self._not_local(span, name, is_called=True) or self.read(span, name)

    # Calls

    def arguments(self, node: Node | None) -> tuple[list[ir.Expression], Keywords]:
        positional, keywords = [], []
        for argument in parts(node):
            inside = parts(argument)
            if child_of(argument, "="):
                keywords.append((self.word(inside[0]), self.expression(inside[-1])))
            elif inside:
                positional.append(self.expression(inside[-1]))
        return positional, keywords  # type: ignore[return-value]

    def invocation(self, node: Node) -> ir.Expression:
        span, head, given = self.operand_span(node), node.children[0], child_of(node, "value_arguments")
        block = child_of(child_of(node, "annotated_lambda"), "lambda_literal")
        if block and not given and head.type == "call_expression" and not child_of(head, "annotated_lambda"):
            head, given = head.children[0], child_of(head, "value_arguments")
        while head.type == "unary_expression" and self.word(head.children[0]) in ("!", "-"):
            self.prefixes.append(self.word(head.children[0]))
            head = head.children[-1]
        at, is_member = self.operand_span(head), head.type == "navigation_expression"
        name = self.word(head.children[-1] if is_member else head) if is_member or head.type == "identifier" else ""
        owner = self.operand(head.children[0]) if is_member else None
        if block and name and (in_place := self._in_place(span, head, owner, name, given, block)):
            return in_place
        positional, keywords = self.arguments(given)
        if block:
            positional.append(self.lambda_value(block, takes_this=name in self.block_takers))
        if owner is None:
            callee = self._callee(at, name) if name else self.operand(head)
        elif any(name in members.extensions for members in self.classes) or self.variables.holds_function(name):
            callee, positional = self._callee(at, name), [owner, *positional]
        elif name in ("apply", "also") and len(positional) == 1 and self._is_function(given):
            kept = self.kept(owner)
            self.do(ir.Call(span, positional[0], (ir.Name(owner.span, kept),)))
            return ir.Name(span, kept)
        elif name == "invoke" and self._is_function(head):
            callee = owner
        else:
            callee = self.field(at, owner, name)
        return self.call(span, callee, positional, keywords)

    def _is_function(self, node: Node | None) -> bool:
        return self.variables.holds_function(self.word(parts(node)[0]))

    def _in_place(
        self, span: Span, head: Node, owner: ir.Expression | None, name: str, given: Node | None, block: Node
    ) -> ir.Expression | None:
        """The value of a call that only runs its block. None, with nothing emitted, for any other call."""
        if owner is None and (name in self.top_level or any(name in each.methods for each in self.classes)):
            return None
        if name in _BUILDERS:
            return self._built(span, owner, name, given, block)
        if self._is_builder_block(owner, name):
            return self._configured(span, self.span(head), owner, name, given, block)
        if name in words("kotlin-runs-block"):
            for argument in (*filter(None, [owner]), *self.arguments(given)[0]):
                self.do(argument)
            return self.inlined(block, name, None, None)
        if name == "with" and owner is None and len(parts(given)) == 1:
            owner = self.arguments(given)[0][0]
        elif given is not None:
            return None
        if owner is None:
            return self.inlined(block, name, None, None) if name == "run" else None
        if name in _LOOPS and not is_parallel(owner):
            return self._loop(span, owner, name, block)
        if name not in _TAKE_THIS and name not in _TAKE_IT:
            return None
        subject = self.kept(owner)
        if name.startswith("take"):
            test = self.inlined(block, name, None, subject)
            test = test if name == "takeIf" else negated(test)
            return ir.Conditional(span, test, ir.Name(owner.span, subject), ir.Constant(span, None))

        def run_block() -> ir.Expression:
            receiver = Receiver(subject, name) if name in _TAKE_THIS else None
            value = self.inlined(block, name, receiver, None if receiver else subject, name not in ("apply", "also"))
            return ir.Name(span, subject) if name in ("apply", "also") else value

        if not child_of(head, "?."):
            return run_block()
        is_there = ir.Operator(owner.span, "!=", (ir.Name(owner.span, subject), ir.Constant(owner.span, None)))
        return self.choice(span, is_there, run_block, lambda: ir.Constant(span, None))

    def _built(
        self, span: Span, owner: ir.Expression | None, name: str, given: Node | None, block: Node
    ) -> ir.Expression:
        start, members = _BUILDERS[name]
        receiver = Receiver(self.temporary(), name, members)
        self.set(receiver.variable, ir.Call(span, ir.Name(span, start)))
        self.inlined(block, name, receiver, None, wants_value=False)
        value = ir.Name(span, receiver.variable)
        if name.startswith("build"):
            return ir.Call(span, ir.Field(span, value, ir.TO_TEXT)) if name == "buildString" else value
        around = ir.Field(span, owner, name[:3]) if owner else self._callee(span, name[:3])
        return ir.Call(span, around, (*self.arguments(given)[0], value))

    def _is_builder_block(self, owner: ir.Expression | None, name: str) -> bool:
        """As in `ConverseRequest { modelId = ... }`."""
        if owner is not None:
            return name in words("kotlin-builder-methods")
        package = next((each.module for each in self.imports if each.name == name), None)
        packages = [package] if package else [each.module for each in self.imports if each.name == ir.WILDCARD]
        is_named = name[:1].isupper() or name in words("kotlin-builder-functions")
        return is_named and any(each.startswith(tuple(words("kotlin-builder-packages"))) for each in packages)

    def _configured(
        self, span: Span, at: Span, owner: ir.Expression | None, name: str, given: Node | None, block: Node
    ) -> ir.Expression:
        """Each assignment in the block is a keyword of the call, and each call in it an item of a list."""
        positional, keywords = self.arguments(given)
        items: list[ir.Expression] = []
        listed = self.temporary()
        self.variables.blocks.append({})
        for node in _statements(block):
            if node.type == "assignment" and parts(node)[0].type == "identifier":
                keywords.append((self.word(parts(node)[0]), self.part(node, "right")))
                continue
            if not items:
                self.set(listed, ir.Call(at, ir.Name(at, BLOCK)))
                items.append(ir.Name(self.span(block), listed))
            with self._receiving(Receiver(listed, name)):
                self.statement(node)
        self.variables.blocks.pop()
        callee = ir.Field(at, owner, name) if owner else self.member(at, name, is_called=True) or ir.Name(at, name)
        return ir.Call(span, callee, tuple(positional), (*keywords, *((BLOCK, item) for item in items)))

    def _loop(self, span: Span, items: ir.Expression, name: str, block: Node) -> ir.Expression:
        declared = parts(child_of(block, "lambda_parameters"))
        names: list[Node | str] = [each for one in declared for each in self.variable_names(one)] or ["it"]
        result: ir.Expression = ir.Constant(span, None)
        if name == "onEach":
            kept = self.kept(items)
            items, result = ir.Name(items.span, kept), ir.Name(span, kept)

        if name == "forEachIndexed":
            items = ir.Call(items.span, ir.Field(items.span, items, "withIndex"))

        def lower_body() -> None:
            self.loop_labels.append(self._label(block, name))
            for node in _statements(block):
                self.statement(node)
            self.loop_labels.pop()

        self.repeat_for(span, names, items, lower_body)
        return result

    # Lambdas

    def inlined(
        self, block: Node, name: str, receiver: Receiver | None, argument: str | None, wants_value: bool = True
    ) -> ir.Expression:
        """Emits a lambda's statements, and gives its value. One that is left early stays a function."""
        span = self.span(block)
        if re.search(rf"return@{self._label(block, name)}\b", self.word(block)):
            with self._receiving(receiver):
                call = ir.Call(span, self.lambda_value(block), (ir.Name(span, argument),) if argument else ())
            return ir.Name(span, self.kept(call))
        self.variables.blocks.append({})
        declared = parts(child_of(block, "lambda_parameters"))
        if argument and not declared:
            self.variables.blocks[-1]["it"] = argument
        elif argument and declared[0].type == "multi_variable_declaration":
            self.take_apart(self.variable_names(declared[0]), argument)
        elif argument:
            self.variables.blocks[-1][self.word(self.variable_names(declared[0])[0])] = argument
        with self._receiving(receiver):
            value = self.value_of(block, block, wants_value)
        self.variables.blocks.pop()
        return value

    def lambda_value(self, block: Node, takes_this: bool = False) -> ir.Expression:
        span, labels = self.span(block), self.loop_labels
        self.loop_labels = []
        with self.function(is_local=True):
            receiver = Receiver(self.temporary(), "") if takes_this else None
            parameters = [ir.Parameter(span, receiver.variable)] if receiver else []
            for declared in parts(child_of(block, "lambda_parameters")):
                names = self.variable_names(declared)
                if declared.type == "multi_variable_declaration":
                    parameters.append(ir.Parameter(self.span(declared), self.temporary()))
                    self.take_apart(names, parameters[-1].name)
                else:
                    name = self.variables.declare(self.word(names[0]), is_parameter=True)
                    parameters.append(ir.Parameter(self.span(names[0]), name))
            if not parameters and not child_of(block, "->"):
                name = self.variables.declare("it", is_parameter=True)
                parameters.append(ir.Parameter(span, name, ir.Unknown(span)))  # it may be called with nothing
            with self._receiving(receiver):
                value = self.value_of(block, block)
            if not ends(self.body):
                self.emit(ir.Return(value.span, value))
            self.loop_labels = labels
            return self.closure(span, parameters)

    def value_of(self, node: Node | None, around: Node, wants_value: bool = True) -> ir.Expression:
        """Of a block, its last expression."""
        nodes = [] if node is None else _statements(node) if node.type in ("block", "lambda_literal") else [node]
        for each in nodes[: -1 if wants_value else None]:
            self.statement(each)
        return self.expression(nodes[-1]) if nodes and wants_value else ir.Constant(self.span(around), None)

    def variable_names(self, node: Node | None) -> list[Node]:
        declarations = parts(node) if node and node.type == "multi_variable_declaration" else [node]
        return [name for each in declarations if (name := child_of(each, "identifier"))]

    def _label(self, block: Node, function: str) -> str:
        return self.word(child_of(block.parent, "label")).rstrip("@") or function

    @contextmanager
    def _receiving(self, receiver: Receiver | None) -> Iterator[None]:
        before, self.receivers = self.receivers, [*self.receivers, receiver] if receiver else self.receivers
        try:
            yield
        finally:
            self.receivers = before


def _statements(block: Node) -> list[Node]:
    return [child for child in parts(block) if child.type != "lambda_parameters"]
