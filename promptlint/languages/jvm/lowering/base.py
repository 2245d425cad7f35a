"""What lowering Java and lowering Kotlin share: spans, names, temporaries, functions and branches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal as OneOf

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.jvm.lowering import chains, collections
from promptlint.languages.jvm.lowering.scopes import THIS, Members, Variables
from promptlint.languages.jvm.words import words
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem, Span
from promptlint.model.text import Derived, Text

# Names that no program can spell, for what the library models supply.
SETTING = "<setting>"  # a function of a text with `${key:default}` in it, and of the value to keep if a key is not set
ENUM = "<enum>"  # a function of a constant's name and its object; and the field that holds that name
BLOCK = "<block>"  # what the calls in a builder's block are made on, and the keyword that passes it
ENTRIES = "<entries>"  # a method: the pairs of a map, or the items of anything else
COMPONENT = "<component>"  # a method: the item, or the field of a data class, at a position
BECAME = "<became>"  # a method: a builder takes on what a chain of calls on it has given

COMMENTS = frozenset({"line_comment", "block_comment"})
_APPENDS = frozenset({"append", "appendLine"})
_DEEPEST_CHAIN = 32  # of `else if`: the arms of a longer `switch` follow each other, to keep the tree shallow
_Kind = OneOf["", "text", "number", "list", "set", "record", "function", "class"]
_KIND_NAMES: dict[_Kind, str] = {
    "text": "String CharSequence",
    "number": "int long short byte float double Int Integer Long Short Byte Float Double BigDecimal",
    "list": "List ArrayList LinkedList MutableList Collection Iterable Sequence Array Deque ArrayDeque Queue "
    "Set HashSet MutableSet",  # a set's type does not say that its order changes
    "record": "Map HashMap LinkedHashMap TreeMap MutableMap ConcurrentMap ConcurrentHashMap",
    "function": "Function BiFunction Supplier Consumer BiConsumer Runnable Callable UnaryOperator",
    "class": "Class KClass",
}
_KINDS = {name: kind for kind, names in _KIND_NAMES.items() for name in names.split()}
_new_span = tuple.__new__

Arm = tuple[ir.Expression | None, ir.Body]  # with no test, the default


class Lowering:
    """Statements are emitted into the body that is being built, so an expression can put some ahead of itself."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.text = source.text
        self.body: list[ir.Statement] = []
        self.variables = Variables()
        self.classes: list[Members] = []  # around the code, outermost first
        self.in_class_body: Members | None = None  # whose static fields are plain names here
        self.imports: list[ir.Import] = []
        self.imported: dict[str, tuple[str, ...]] = {}  # a name, and the import and the fields that it stands for
        self.problems: list[Problem] = []
        self.free: set[str] = set()  # the names that are read where no variable or member of the file has them
        self._temporaries = 0

    def expression(self, node: Node) -> ir.Expression:
        raise NotImplementedError

    def statement(self, node: Node) -> None:
        raise NotImplementedError

    # The syntax tree

    def span(self, node: Node) -> Span:
        line, column = node.start_point
        end_line, end_column = node.end_point
        return _new_span(Span, (self.source.path, line + 1, column + 1, end_line + 1, end_column + 1))

    def word(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte].strip("`") if node else ""

    def part(self, node: Node, field: str) -> ir.Expression:
        child = node.child_by_field_name(field)
        return self.expression(child) if child else ir.Unknown(self.span(node))

    def unknown(self, node: Node) -> ir.Expression:
        return ir.Unknown(self.span(node), tuple(self.expression(child) for child in parts(node)))

    def number(self, node: Node) -> ir.Expression:
        written = self.word(node).replace("_", "").rstrip("lLuU")
        try:
            value = int(written, 0) if written.isdigit() or written[1:2] in "xXbB" else float(written.rstrip("fFdD"))
        except ValueError:
            return ir.Unknown(self.span(node))
        return ir.Constant(self.span(node), value)

    @contextmanager
    def within_depth(self, node: Node) -> Iterator[None]:
        """A declaration that is nested past Python's stack is left out, and the rest of the file is kept."""
        state = self.body, self.variables, self.classes[:], self.in_class_body
        try:
            yield
        except RecursionError:
            self.body, self.variables, self.classes, self.in_class_body = state
            message = "this declaration is nested too deeply, and is left out"
            self.problems.append(Problem(self.source.path, self.span(node).line, message, fatal=False))

    # Bodies and variables

    def emit(self, statement: ir.Statement) -> None:
        self.body.append(statement)

    def do(self, value: ir.Expression) -> None:
        if builder := chains.builder_set_by(value):
            became = ir.Field(value.span, _again(builder), BECAME)
            value = ir.Call(value.span, became, (ir.Name(value.span, self.kept(value)),))
        if not isinstance(value, ir.Name | ir.Constant):
            self.body.append(ir.Do(value.span, value))

    @contextmanager
    def block(self) -> Iterator[list[ir.Statement]]:
        """Collects what is emitted. The variables that are declared meanwhile end with it."""
        outer, self.body = self.body, []
        blocks = self.variables.blocks
        blocks.append({})
        try:
            yield self.body
        finally:
            blocks.pop()
            self.body = outer

    def body_of(self, node: Node | None) -> ir.Body:
        with self.block() as body:
            if node is not None:
                self.statement(node)
        return tuple(body)

    def temporary(self) -> str:
        self._temporaries += 1
        return f"${self._temporaries}"

    def kept(self, value: ir.Expression) -> str:
        """The name of a variable that holds a value, so that it can be used twice."""
        if isinstance(value, ir.Name):
            return value.name
        name = self.temporary()
        self.set(name, value)
        return name

    def set(self, name: str, value: ir.Expression) -> None:
        self.emit(ir.Assign(value.span, ir.Name(value.span, name), value))

    def declare(self, node: Node, value: ir.Expression, type: ir.Type | None = None, span: Span | None = None) -> None:
        target = ir.Name(self.span(node), self.variables.declare(self.word(node)))
        if isinstance(value, ir.Call) and getattr(value.callee, "name", "").endswith("StringWriter"):
            self.variables.writers.add(target.name)
        self.emit(ir.Assign(span or target.span, target, value, type))

    def assign(self, span: Span, target: ir.Expression, operator: str, value: ir.Expression) -> None:
        if isinstance(target, ir.Name):
            if not self.variables.own(target.name.partition("#")[0]):
                self.variables.assigned_outside.add(target.name)
        elif not isinstance(target, ir.Field | ir.Index):
            return self.do(value)
        if operator != "=":
            is_known = operator[:-1] in ("+", "-", "*", "/", "%")
            value = ir.Operator(span, operator[:-1], (target, value)) if is_known else ir.Unknown(span, (value,))
        return self.emit(ir.Assign(span, target, value))

    # Names

    def add_import(self, span: Span, dotted: Sequence[str], name: str) -> None:
        """A package's name ends before the first capital, or else before the last word."""
        is_wildcard = name == ir.WILDCARD
        first = next((at for at, word in enumerate(dotted) if word[:1].isupper()), len(dotted) - (not is_wildcard))
        package, inside = ".".join(dotted[:first]), dotted[first:]
        if is_wildcard:
            self.imports.append(ir.Import(span, name, package, inside[0] if inside else None))
        elif inside:
            bound = name if len(inside) == 1 else "$".join(dotted[: first + 1])
            if (bound,) not in self.imported.values():
                self.imports.append(ir.Import(span, bound, package, inside[0]))
            self.imported[bound] = (bound,)
            self.imported[name] = (bound, *inside[1:])

    def qualified(self, span: Span, dotted: Sequence[str]) -> str:
        """The name of an import that stands for a class that is written with its package."""
        name = "$".join(dotted)
        if name not in self.imported:
            self.add_import(span, dotted, name)
        return name

    def field(self, span: Span, owner: ir.Expression, name: str) -> ir.Expression:
        if name[:1].isupper() and isinstance(owner, ir.Field):
            dotted, root = [name], owner
            while isinstance(root.owner, ir.Field):
                dotted.append(root.name)
                root = root.owner
            if isinstance(root.owner, ir.Name) and not self.variables.find(root.owner.name.partition("#")[0]):
                dotted += [root.name, root.owner.name]
                if root.owner.name != THIS and all(word.islower() and word.isalnum() for word in dotted[1:]):
                    return ir.Name(span, self.qualified(span, dotted[::-1]))
        return ir.Field(span, owner, name)

    def member(self, span: Span, name: str, is_called: bool) -> ir.Expression | None:
        """A bare name, if a class around the code or an import declares it."""
        for members in reversed(self.classes):
            is_static = (members.methods if is_called else members.fields).get(name)
            if is_static or (is_static is None and name in members.classes):
                return ir.Name(span, name) if members is self.in_class_body else dotted_name(span, *members.path, name)
            if is_static is not None:
                owner = ir.Name(span, members.instance) if members.instance else ir.Unknown(span)
                return ir.Field(span, owner, name)
        self.free.add(name)
        return dotted_name(span, *self.imported[name]) if name in self.imported else None

    def this(self, span: Span, label: str = "") -> ir.Expression:
        """The object of the innermost class, or of the one that is named. A Kotlin `object` is its class."""
        members = next((each for each in reversed(self.classes) if label in ("", each.path[-1])), None)
        if members is None:
            return ir.Unknown(span)
        return ir.Name(span, members.instance) if members.instance else dotted_name(span, *members.path)

    def class_path(self, span: Span, dotted: Sequence[str]) -> tuple[str, ...]:
        """How a class's name, as written, is reached from the top of the file."""
        first = next((at for at, word in enumerate(dotted) if word[:1].isupper()), 0)
        if first:
            return self.qualified(span, dotted[: first + 1]), *dotted[first + 1 :]
        for members in reversed(self.classes):
            if dotted[0] in members.classes:
                return *members.path, *dotted
        return *self.imported.get(dotted[0], dotted[:1]), *dotted[1:]

    def named_type(self, span: Span, dotted: Sequence[str], arguments: Sequence[ir.Type | None]) -> ir.Type | None:
        item = arguments[-1] if arguments else None
        if dotted[-1] == "Optional":
            return item
        kind = _KINDS.get(dotted[-1], "")
        name = dotted[-1] if kind else ".".join(self.class_path(span, dotted))
        return ir.Type(span, name, kind, item if kind != "function" else None)

    # Functions and classes

    @contextmanager
    def function(self, is_local: bool) -> Iterator[list[ir.Statement]]:
        """Collects the body of a function. One that is not local counts its temporaries afresh."""
        state = self.body, self.variables, self.in_class_body
        temporaries = self._temporaries
        self.body, self.variables, self.in_class_body = [], Variables(self.variables), None
        self._temporaries = temporaries if is_local or len(state[1].blocks) > 1 or state[1].around else 0
        try:
            yield self.body
        finally:
            self.body, self.variables, self.in_class_body = state
            self._temporaries = max(temporaries, self._temporaries) if is_local else temporaries

    @contextmanager
    def method(self, is_static: bool) -> Iterator[list[ir.Statement]]:
        members = self.classes[-1]
        before, members.instance = members.instance, None if is_static else THIS
        try:
            with self.function(is_local=False) as body:
                yield body
        finally:
            members.instance = before

    @contextmanager
    def inside_class(self, span: Span, members: Members) -> Iterator[list[ir.Statement]]:
        """Collects the body of a class. Its `this` hides that of a method around it, which gets another name."""
        outer = self.classes[-1] if self.classes and self.classes[-1].instance == THIS else None
        if outer:
            outer.instance = self.temporary()
            self.set(outer.instance, ir.Name(span, THIS))
        before, self.in_class_body = self.in_class_body, members
        self.classes.append(members)
        try:
            with self.block() as body:
                yield body
        finally:
            self.classes.pop()
            self.in_class_body = before
            if outer:
                outer.instance = THIS

    def members_of(self, name: str) -> Members:
        return Members((*self.in_class_body.path, name) if self.in_class_body else (name,))

    def closure(self, span: Span, parameters: Sequence[ir.Parameter]) -> ir.Closure:
        """Of the function that is being collected."""
        outer = frozenset(self.variables.assigned_outside)
        return ir.Closure(span, ir.Function(span, "", tuple(parameters), tuple(self.body), outer=outer))

    # Expressions that need statements

    def call(
        self,
        span: Span,
        callee: ir.Expression,
        positional: Sequence[ir.Expression] = (),
        keywords: Sequence[tuple[str | None, ir.Expression]] = (),
    ) -> ir.Expression:
        """Each link of a chain of `append`s is a statement of its own, on the buffer that the chain starts with."""
        if not keywords and (data := collections.literal(span, callee, positional)):
            return data
        if isinstance(callee, ir.Field):
            if callee.name == "toString" and not positional:
                callee = ir.Field(callee.span, callee.owner, ir.TO_TEXT)
            elif callee.name in words("rendering-methods") and (writer := self._writer_among(positional)):
                rendered = ir.Call(span, callee, tuple(positional), tuple(keywords))
                return self.call(span, ir.Field(span, _again(writer), "append"), [rendered])
            elif callee.name in ("map", "forEach") and len(positional) == 1 and self._is_reference(positional[0]):
                positional = [self._calling(positional[0])]
            elif callee.name in _APPENDS:
                buffer = callee.owner
                if not isinstance(buffer, ir.Field):
                    buffer = ir.Name(buffer.span, self.kept(buffer))
                self.do(ir.Call(span, ir.Field(callee.span, buffer, callee.name), tuple(positional), tuple(keywords)))
                return _again(buffer)
        made = ir.Call(span, callee, tuple(positional), tuple(keywords))
        if not (kind := chains.class_asked_for(made)):
            return made
        self.emit(ir.Assign(span, ir.Name(span, name := self.temporary()), made, ir.Type(span, kind)))
        return ir.Name(span, name)

    def _is_reference(self, value: ir.Expression) -> bool:
        return isinstance(value, ir.Field) and "::" in self.source.excerpt(value.span)

    def _calling(self, reference: ir.Expression) -> ir.Closure:
        """`this::tag` as `item -> this.tag(item)`, which shows that it is called for each item."""
        span, item = reference.span, self.temporary()
        body = ir.Return(span, ir.Call(span, reference, (ir.Name(span, item),)))
        return ir.Closure(span, ir.Function(span, "", (ir.Parameter(span, item),), (body,)))

    def _writer_among(self, arguments: Sequence[ir.Expression]) -> ir.Expression | None:
        """A template engine gives its text by writing it into a `StringWriter`."""
        return next((one for one in arguments if isinstance(one, ir.Name) and one.name in self.variables.writers), None)

    def sum(self, node: Node) -> ir.Expression:
        """In a loop, since a prompt may be a chain of a thousand lines."""
        chain = []
        while node.type == "binary_expression" and self.word(node.child_by_field_name("operator")) == "+":
            chain.append(node)
            node = node.children[0]
        value = self.expression(node)
        for link in reversed(chain):
            value = ir.Operator(self.span(link), "+", (value, self.part(link, "right")))
        return value

    def lazily(self, span: Span, operator: str, left: ir.Expression, right: Node) -> ir.Expression:
        """`and`, `or` and `??`. What the right side emits runs only if that side is evaluated."""
        outer, self.body = self.body, []
        value = self.expression(right)
        emitted, self.body = self.body, outer
        if not emitted:
            same = isinstance(left, ir.Operator) and left.operator == operator
            return ir.Operator(span, operator, (*(left.operands if same else (left,)), value))  # type: ignore[attr-defined]
        name = self.temporary()
        self.set(name, left)
        test: ir.Expression = ir.Name(left.span, name)
        if operator != "and":
            test = negated(test) if operator == "or" else ir.Operator(span, "==", (test, ir.Constant(span, None)))
        if not ends(emitted):
            emitted.append(ir.Assign(value.span, ir.Name(value.span, name), value))
        self.emit(ir.If(span, test, tuple(emitted)))
        return ir.Name(span, name)

    def branches(self, span: Span, arms: Sequence[Arm]) -> None:
        """Emits the first arm whose test holds."""
        chain = next((body for test, body in arms if test is None), ())
        tested = [(test, body) for test, body in arms if test is not None]
        for test, body in tested[: -_DEEPEST_CHAIN or None]:
            self.emit(ir.If(span, test, body))
        for test, body in reversed(tested[-_DEEPEST_CHAIN:]):
            chain = (ir.If(span._replace(line=test.span.line, column=test.span.column), test, body, chain),)
        self.body += chain

    def choice(
        self, span: Span, test: ir.Expression, yes: Callable[[], ir.Expression], no: Callable[[], ir.Expression]
    ) -> ir.Expression:
        with self.block() as then:
            first = yes()
        with self.block() as otherwise:
            second = no()
        if not then and not otherwise:
            return ir.Conditional(span, test, first, second)
        name = self.temporary()
        for body, value in ((then, first), (otherwise, second)):
            if not ends(body):
                body.append(ir.Assign(value.span, ir.Name(value.span, name), value))
        self.emit(ir.If(span, test, tuple(then), tuple(otherwise)))
        return ir.Name(span, name)

    def repeat_while(self, span: Span, condition: Node | None, lower_body: Callable[[], None]) -> None:
        with self.block() as body:
            test = self.expression(condition) if condition else ir.Constant(span, True)
            if body:
                self.emit(ir.If(test.span, negated(test), (ir.Break(test.span),)))
                test = ir.Constant(span, True)
            lower_body()
        self.emit(ir.Loop(span, None, None, test, tuple(body)))

    def repeat_for(
        self, span: Span, names: Sequence[Node | str], items: ir.Expression, lower_body: Callable[[], object]
    ) -> None:
        """Several names take each item apart."""
        with self.block() as body:
            if len(names) == 1:
                only = names[0]
                at, name = (span, only) if isinstance(only, str) else (self.span(only), self.word(only))
                item = ir.Name(at, self.variables.declare(name))
            else:
                item = ir.Name(span, self.temporary())
                items = ir.Call(items.span, ir.Field(items.span, items, ENTRIES))
                self.take_apart([name for name in names if not isinstance(name, str)], item.name)
            lower_body()
        self.emit(ir.Loop(span, item, items, None, tuple(body)))

    def take_apart(self, names: Sequence[Node], whole: str) -> None:
        for position, node in enumerate(names):
            span = self.span(node)
            component = ir.Field(span, ir.Name(span, whole), COMPONENT)
            self.declare(node, ir.Call(span, component, (ir.Constant(span, position),)))


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def child_of(node: Node | None, *types: str) -> Node | None:
    return next((child for child in node.children if child.type in types), None) if node else None


def dotted_name(span: Span, first: str, *rest: str) -> ir.Expression:
    value: ir.Expression = ir.Name(span, first)
    for name in rest:
        value = ir.Field(span, value, name)
    return value


def made_up(span: Span, text: str) -> ir.Literal:
    """A string that the code implies."""
    return ir.Literal(span, Text(text, Derived(span)))


def negated(test: ir.Expression) -> ir.Expression:
    return ir.Operator(test.span, "not", (test,))


def any_of(span: Span, tests: Sequence[ir.Expression]) -> ir.Expression:
    return tests[0] if len(tests) == 1 else ir.Operator(span, "or", tuple(tests))


def ends(body: Sequence[ir.Statement]) -> bool:
    return bool(body) and isinstance(body[-1], ir.Return | ir.Raise | ir.Break | ir.Continue)


def _again(place: ir.Expression) -> ir.Expression:
    """A second read of a variable or a field: no node may stand in the tree twice."""
    if isinstance(place, ir.Field):
        return ir.Field(place.span, _again(place.owner), place.name)
    return ir.Name(place.span, place.name) if isinstance(place, ir.Name) else ir.Unknown(place.span)
