"""The value-flow graph. It is flow-insensitive, keeps fields and constant keys apart, and is built as it is asked.

Its vertices are what outlives a call: a function's result, a module's variable, a class's field. Within a function,
expressions are followed to those, to sources, and to the function's own parameters.
"""

from collections.abc import Iterator
from typing import NamedTuple

from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.reach import marks
from promptlint.analysis.reach.marks import Mark, Marks
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Callers, parameter_for
from promptlint.ir.index import is_changed
from promptlint.ir.names import Object, Variable, iterated_by
from promptlint.ir.nodes import Node
from promptlint.ir.scopes import Scope

_POSITION = "<result>"  # starts the key of one of a function's several results
_HOLDING_RESULTS = (nodes.Name, nodes.Call, nodes.List, nodes.Conditional)
_TESTS = frozenset({"not", "==", "!=", "<", "<=", ">", ">=", "in", "is-instance"})


class Vertex(NamedTuple):
    """A function's result if it has no `name`, else a variable or a field. With a `key`, only that part of it."""

    scope: Scope
    name: str = ""
    key: str | None = None


Way = tuple[Node, "Way | None"]  # an expression, then those that it flows into


class Inflow(NamedTuple):
    """What flows into some expressions, without leaving their function."""

    marks: Marks
    sources: list[Way]
    vertices: dict[Vertex, Way | None]
    parameters: dict[Variable, None]


class Graph:
    def __init__(self, callers: Callers, knowledge: Knowledge) -> None:
        self.callers = callers
        self.names = callers.names
        self.index = self.names.index
        self.knowledge = knowledge
        self._memo = self.index.project.memo

    def into_node(self, node: Node) -> Inflow:
        return self._memo(("inflow", node), lambda: _Walk(self, is_exact=True).over([node], None))

    def into(self, vertex: Vertex) -> Inflow:
        return self._memo(
            ("inflow", vertex), lambda: _Walk(self, is_exact=True).over(self._feeding(vertex), vertex.key)
        )

    def passed_on(self, function: Scope, position: str | None = None) -> set[str]:
        """The parameters that a function's result, or one of its several, may be made of.

        This is what matches a return to its call."""

        def work() -> set[str]:
            found = _Walk(self, is_exact=False).over(self._feeding(Vertex(function)), position)
            return {name for scope, name in found.parameters if scope is function}

        return self._memo(("passed on", function, position), work)

    def changers(self, variable: Variable, is_text: bool = False) -> list[nodes.Name | nodes.Field]:
        """Where other functions or modules change a variable. Text can only be replaced, which its own file does."""

        def work() -> list[nodes.Name | nodes.Field]:
            scope, name = variable
            is_private = is_text and not self.index.paths_with(f"={name}")
            mentions: list[nodes.Name | nodes.Field] = [*scope.file.names.around(scope.node, name)]
            self.index.file(scope.file.path)
            return [
                node
                for node in (mentions if is_private else self.names.changes(variable))
                if is_changed(node, scope.file.syntax.mutators) and self.index.scope_of(node) is not scope
                if self.names.definition_of(node) == variable
            ]

        return self._memo(("changers", variable, is_text), work)

    def _feeding(self, vertex: Vertex) -> list[Node]:
        scope, name, key = vertex
        self.index.file(scope.file.path)
        if not name:
            return [one.value for one in scope.returns if one.value]
        if not scope.is_class:
            own = [one.value for one in scope.bindings[name] if isinstance(one, nodes.Assign)]
            is_text = all(isinstance(one, nodes.Literal | nodes.Constant | nodes.Interpolation) for one in own)
            mentions = [*scope.file.names.around(scope.node, name), *self.changers(Variable(scope, name), is_text)]
            return [value for node in dict.fromkeys(mentions) for value in stored_by(node, key, scope)]
        family = [*self.names.lineage(scope), *self.names.subclasses(scope)]
        found: list[Node] = [
            one.value for kind in family for one in kind.bindings.get(name, ()) if isinstance(one, nodes.Assign)
        ]
        fields = [field for kind in family for field in self.names.own_changes(kind, name)]
        fields += self.names.outside_changes(scope, name)
        return found + [value for field in fields for value in stored_by(field, key, scope)]


def stored_by(mention: Node, key: str | None, scope: Scope) -> list[Node]:
    """What a statement puts into the variable or field that it names, or into its part under `key`."""
    node, parent, under = mention, mention.parent, None
    while isinstance(parent, nodes.Index | nodes.Field) and parent.owner is node and not shapes.call_of(parent):
        under = under or shapes.last_name(parent)
        node, parent = parent, parent.parent
    if key and under and under != key:
        return []
    if isinstance(parent, nodes.Operator) and isinstance(parent.parent, nodes.Assign) and parent.parent.target is node:
        return [parent.operands[-1]]
    if isinstance(parent, nodes.Assign) and parent.target is node:
        return [parent.value]
    call = shapes.call_of(parent) if isinstance(parent, nodes.Field) else None
    if call and (isinstance(call.parent, nodes.Do) or shapes.last_name(call) in scope.file.syntax.mutators):
        is_mutator = shapes.last_name(call) in scope.file.syntax.mutators
        return [*shapes.arguments_of(call)] if is_mutator or key is None else []
    return []


class _Walk:
    def __init__(self, graph: Graph, is_exact: bool) -> None:
        """Unless it `is_exact`, every call is taken to pass on all its arguments."""
        self.graph = graph
        self.names = graph.names
        self.is_exact = is_exact
        self.found = Inflow(Mark.NONE, [], {}, {})

    def over(self, start: list[Node], key: str | None) -> Inflow:
        pending: list[tuple[Node, str | None, Way | None]] = [
            (node, None if _is_entry(node) else key, None) for node in start
        ]
        seen: set[object] = set()
        total, prose = Mark.NONE, 0
        while pending:
            node, key, onward = pending.pop()
            if (node, key) in seen:
                continue
            seen.add((node, key))
            way = (node, onward)
            own = marks.of(node, self.names, self.graph.knowledge) if self.is_exact else Mark.NONE
            total |= own
            prose += marks.prose_in(node)
            if own & (Mark.SOURCE | Mark.REQUEST):
                self.found.sources.append(way)
            pending += [(inner, part, way) for inner, part in self.behind(node, key, way, seen)]
        return self.found._replace(marks=total | marks.of_prose(prose))

    def behind(self, node: Node, key: str | None, way: Way, seen: set[object]) -> Iterator[tuple[Node, str | None]]:
        if _position_in(key) and not isinstance(node, _HOLDING_RESULTS):
            key = None
        match node:
            case nodes.Name() | nodes.Field() if isinstance(found := self.names.definition_of(node), Variable):
                if (found, key) not in seen:
                    seen.add((found, key))
                    yield from self.variable(found, key, way)
            case nodes.Field():
                kinds = [one.kind for one in self.names.meanings(node.owner) if isinstance(one, Object)]
                for kind in kinds:
                    getters = [one for one in self.names.methods(kind, node.name) if one.is_function]
                    vertices = [Vertex(one, "", key) for one in getters] or [Vertex(kind, node.name, key)]
                    self.found.vertices.update(dict.fromkeys(vertices, way))
                yield node.owner, node.name
            case nodes.Index(owner=nodes.Name(name=held), key=nodes.Constant(value=at)) if held[0] == "$" and not key:
                yield node.owner, f"{_POSITION}{at}"  # it unpacks several results
            case nodes.List(is_tuple=True) if position := _position_in(key):
                own = (one for at, one in enumerate(node.items) if f"{_POSITION}{at}" == position)
                is_counted = "-" not in position and not any(isinstance(one, nodes.Spread) for one in node.items)
                yield from ((one, None) for one in (own if is_counted else node.items))
            case nodes.Index():
                yield node.owner, shapes.text_of(node.key) or key
            case nodes.Call():
                yield from self.call(node, key, way)
            case nodes.Record() if key is not None:
                for written, value in node.entries:
                    name = shapes.text_of(written)
                    if name is None or name == key:
                        yield value, key if written is None else None
            case nodes.Closure():
                yield from ((one.value, key) for one in self.graph.index.scope_for(node.function).returns if one.value)
            case nodes.Conditional():
                yield from ((node.yes, key), (node.no, key))
            case nodes.Slice():
                yield node.owner, key
            case nodes.Operator() if node.operator in _TESTS or (
                node.operator == "-" and len(node.operands) == 2 and not _is_constant(node.operands[1])
            ):
                pass  # an answer, or a duration
            case nodes.Interpolation() | nodes.Literal() if key is not None:
                pass
            case _:
                yield from ((child, key) for child in shapes.children(node))

    def variable(self, variable: Variable, key: str | None, way: Way) -> Iterator[tuple[Node, str | None]]:
        scope, name = variable
        if members := scope.members.get(name):
            self.found.vertices.update({Vertex(one, "", key): way for one in members if one.is_function})
        elif not scope.is_function:
            self.found.vertices[Vertex(scope, name, key)] = way
        else:
            for binding in scope.bindings[name]:
                if isinstance(binding, nodes.Loop) and binding.items:
                    yield binding.items, key
                elif isinstance(binding, nodes.Parameter):
                    self.found.parameters[variable] = None
                    yield from ((one, key) for one in (binding.default, iterated_by(scope)) if one)
            for mention in self.names.references(variable) if name != scope.receiver else ():
                is_whole = isinstance(mention.parent, nodes.Assign | nodes.Operator)
                yield from ((value, key if is_whole else None) for value in stored_by(mention, key, scope))

    def _picked_by_name(self, call: nodes.Call) -> Iterator[Scope]:
        """The methods that a look-up by a computed name may give."""
        start = "".join(shapes.texts_of(call.positional[1])[:1])
        for owner in self.names.meanings(call.positional[0]):
            for kind in self.names.lineage(owner.kind) if isinstance(owner, Object) else ():
                yield from (one for one in kind.children if one.is_function and one.name.startswith(start))

    def call(self, call: nodes.Call, key: str | None, way: Way) -> Iterator[tuple[Node, str | None]]:
        name, callee, knowledge = shapes.last_name(call), call.callee, self.graph.knowledge
        functions = self.names.callees(call)
        if not functions and isinstance(callee, nodes.Field) and not self.names.meanings(callee.owner):
            family = self.graph.callers.only_family(name)
            functions = self.names.methods(family, name) if family else []
        is_built = any(isinstance(one, Scope) and one.is_class for one in self.names.meanings(callee))
        position = _position_in(key)
        if is_built or not functions:
            key = None if position else key
            if knowledge.matches("stops-flow", name) or (knowledge.is_sent_by(call) and not is_built):
                return
            given = shapes.entries_of(call)
            if knowledge.matches("reflections", name) and call.positional[1:]:
                self.found.vertices.update({Vertex(one, "", key): way for one in self._picked_by_name(call)})
            if isinstance(callee, nodes.Call):
                yield callee, key
            elif isinstance(callee, nodes.Field) and not is_built:
                is_lookup = knowledge.matches("getters", name) and call.positional
                yield callee.owner, (shapes.text_of(call.positional[0]) or key) if is_lookup else key
                if is_lookup:
                    yield from ((one, key) for one in call.positional[1:])
                    return
            elif not is_built and isinstance(self.names.definition_of(callee), Variable):
                yield callee, None  # such as a compiled template
            if key is None or key in given:
                yield from ((one, None) for one in ([given[key]] if key else shapes.arguments_of(call)))
            return
        for function in functions:
            if function.is_stub and function.owner:
                overrides = (
                    one for kind in self.names.subclasses(function.owner) for one in kind.members.get(name, ())
                )
                self.found.vertices.update({Vertex(one, "", key): way for one in overrides if one.is_function})
            self.found.vertices[Vertex(function, "", key)] = way
            passed = self.graph.passed_on(function, position) if self.is_exact else None
            for argument in shapes.arguments_of(call):
                parameter = parameter_for(function, call, argument)
                if passed is None or parameter in passed or (parameter is None and passed) or _is_fluent(function):
                    yield argument, None if position else key
            if (
                function.receiver
                and isinstance(callee, nodes.Field)
                and (passed is None or function.receiver in passed)
            ):
                yield callee.owner, None


def _position_in(key: str | None) -> str | None:
    return key if key and key.startswith(_POSITION) else None


def _is_fluent(method: Scope) -> bool:
    """A builder gives back its own object, and keeps what it is given."""
    return any(isinstance(one.value, nodes.Name) and one.value.name == method.receiver for one in method.returns)


def _is_entry(value: Node) -> bool:
    """Whether it is stored under a key: it is then the part that a vertex asks for, and not a record that has it."""
    store = value.parent
    return isinstance(store, nodes.Assign) and isinstance(store.target, nodes.Index)


def _is_constant(node: Node) -> bool:
    """`now - timedelta(days=1)` is still a clock."""
    return all(
        not isinstance(one, nodes.Name | nodes.Field) or shapes.call_of(one) or isinstance(one.parent, nodes.Field)
        for one in shapes.walk(node)
    )
