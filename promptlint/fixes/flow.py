"""Follows a value forward over def-use edges, to the requests that send it and to whatever else reads it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import parameter_for
from promptlint.ir.index import is_own
from promptlint.ir.names import Variable
from promptlint.ir.nodes import Call, Expression, Node
from promptlint.ir.scopes import Scope

_MAX_STOPS = 400
_TESTS = ("not", "==", "!=", "<", "<=", ">", ">=", "in", "is-instance")


class Stop(NamedTuple):
    """An expression that holds the value."""

    node: Node
    calls: tuple[Call, ...] = ()  # that it was passed into, and has not yet come out of


class Flow:
    def __init__(self, codebase: Codebase, start: Node, goes_on: Callable[[Node], bool] = lambda node: True) -> None:
        self._codebase = codebase
        self._came_from: dict[Stop, Stop | None] = {Stop(start): None}
        self.sinks: list[Node] = []
        self.other_uses: list[str] = []
        self.stores: list[Node] = []  # where it is put into something that outlasts the call
        self.measured: list[Node] = []  # where its length decides something
        self.overrides: list[Node] = []  # where it may be taken out of a container, or give way to something else
        pending = [Stop(start)]
        for stop in pending:
            if len(pending) > _MAX_STOPS:
                self.other_uses.append(f"has too many uses to follow from {codebase.place(start)}")
                break
            for onward in self._onward(stop) if goes_on(stop.node) else ():
                if onward not in self._came_from:
                    self._came_from[onward] = stop
                    pending.append(onward)

    @property
    def expressions(self) -> list[Expression]:
        return list(dict.fromkeys(stop.node for stop in self._came_from if isinstance(stop.node, Expression)))

    def way_to(self, goal: Node) -> list[Stop]:
        """The shortest; empty if there is none."""
        stop, way = next((stop for stop in self._came_from if stop.node is goal), None), []
        while stop:
            way.append(stop)
            stop = self._came_from[stop]
        return way[::-1]

    def check_only_sent(self, what: str) -> None:
        """Requests are laid out again for the proof. What else reads the value is not, so it must not change."""
        if self.other_uses:
            raise Unfixable(f"{what} {self.other_uses[0]}")

    def check_not_read_back(self, entry: Node) -> None:
        """Code that takes a text out of its record or message again may need it to be text."""
        holder, first = entry.parent, "content" if isinstance(entry.parent, Call) else ""
        key = next((name for name, value in shapes.entries_of(holder).items() if value is entry), first)
        for node in self.asking_for(shapes.last_name(holder.target) if isinstance(holder, nodes.Assign) else key):
            held = Flow(self._codebase, node, lambda one: isinstance(one.parent, nodes.Assign)).expressions
            is_handed_on = node in shapes.entries_of(node.parent).values() or isinstance(node.parent, nodes.Assign)
            if not is_handed_on or any(map(_is_taken_for_text, held)):
                raise NotThisWay(f"its text is read again at {self._codebase.place(node)}")

    def asking_for(self, key: str) -> Iterator[Expression]:
        """The expressions that take an entry or a field of this name out of what holds the value."""
        for node in self.expressions if key else ():
            is_part = isinstance(node, nodes.Index | nodes.Field) and shapes.last_name(node) == key
            if is_part or key in map(shapes.text_of, getattr(node, "positional", ())[:1]):
                is_store = isinstance(node, nodes.Field) and is_own(node, self._codebase.index.file_of(node))
                if not is_store:
                    yield node

    def _onward(self, stop: Stop) -> Iterator[Stop]:
        node, calls = stop
        if node.span in self._codebase.by_sink:
            self.sinks.append(node)
            if self._codebase.by_sink[node.span][0].reach in ("request", "agent"):
                return
        if _may_override(node):
            self.overrides.append(node)
        match parent := node.parent:
            case nodes.Conditional() if parent.test is node:
                pass
            case nodes.Operator() if parent.operator in _TESTS:
                pass
            case Call() if parent.callee is not node:
                yield from self._passed(stop, parent)
            case nodes.Field() if (call := shapes.call_of(parent)) and words.is_call_of("measuring", call):
                pass
            case nodes.Operator(operator="each", operands=(items, nodes.Closure(function=body))) if items is node:
                variable = Variable(self._codebase.index.scope_for(body), body.parameters[0].name)
                yield from (Stop(read, calls) for read in reads(self._codebase, variable))
            case Expression() | nodes.Placeholder():
                yield Stop(parent, calls)
            case nodes.Assign() if parent.value is node:
                yield from self._stored(parent.target, calls, is_whole=True)
            case nodes.Loop() if parent.items is node and parent.item:
                yield from self._stored(parent.item, calls, is_whole=True)
            case nodes.Return():
                yield from self._returned(stop, self._codebase.scope(parent))
            case nodes.Do() | nodes.If() | nodes.Loop() | nodes.Assign() | nodes.Delete():
                pass
            case _:
                self.other_uses.append(f"has another use at {self._codebase.place(node)}")

    def _passed(self, stop: Stop, call: Call) -> Iterator[Stop]:
        codebase, (node, calls) = self._codebase, stop
        name, callees = shapes.last_name(call), codebase.names.callees(call)
        if call.span in codebase.by_sink and (not callees or codebase.by_sink[call.span][0].reach == "request"):
            yield Stop(call, calls)
        elif callees and call not in calls:
            for callee in callees:
                if parameter := parameter_for(callee, call, node) or _rest(callee):
                    yield from (Stop(read, (*calls, call)) for read in reads(codebase, Variable(callee, parameter)))
                else:
                    self.other_uses.append(f"is passed to `{name}` at {codebase.place(call)}")
        elif words.is_call_of("logging", call) or words.is_call_of("measuring", call):
            if name == "len" and getattr(call.parent, "operator", "") in _TESTS:
                self.measured.append(call)
        elif isinstance(call.callee, nodes.Field) and name in codebase.index.file_of(call).syntax.mutators:
            yield from self._stored(call.callee.owner, calls, is_whole=False)
        elif isinstance(call.parent, nodes.Do):
            self.other_uses.append(f"is passed to `{name}` at {codebase.place(call)}")
        else:
            yield Stop(call, calls)

    def _stored(self, target: Expression, calls: tuple[Call, ...], is_whole: bool) -> Iterator[Stop]:
        codebase, file = self._codebase, self._codebase.index.file_of(target)
        while isinstance(target, nodes.Index | nodes.Slice):
            target, is_whole = target.owner, False
        variable = codebase.names.definition_of(target)
        if isinstance(target, nodes.Field) and is_own(target, file):
            self.stores.append(target)
            for other in codebase.index.files_with(f".{target.name}"):
                fields = other.fields[target.name]
                yield from (Stop(field) for field in fields if other is file or not is_own(field, other))
            if (owner := file.scope_of(target).named.owner) and len(_family(codebase, owner, target.name)) > 1:
                self.other_uses.append(f"is kept in `{file.label(target)}`, which other classes read")
        elif isinstance(variable, Variable):
            is_local = variable.scope.is_function
            if not is_local or not (is_whole or _is_fresh(codebase, variable, target)):
                self.stores.append(target)
                if is_local:
                    self.other_uses.append(f"is kept in `{file.label(target)}` at {codebase.place(target)}")
            yield from (Stop(read, calls if is_local else ()) for read in reads(codebase, variable))
            if variable.scope.is_class:
                for other in codebase.index.files_with(f".{variable.name}"):
                    yield from map(Stop, other.fields[variable.name])
        else:
            self.other_uses.append(f"is kept in `{file.label(target)}` at {codebase.place(target)}")

    def _returned(self, stop: Stop, function: Scope) -> Iterator[Stop]:
        if function.is_closure:
            yield Stop(function.node.parent, stop.calls)
        elif stop.calls:
            yield Stop(stop.calls[-1], stop.calls[:-1])
        else:
            uses = results(self._codebase, function)
            if not uses and not self.sinks:
                self.other_uses.append(f"is returned by `{function.title}` to code that is not in sight")
            yield from map(Stop, uses)


def _is_taken_for_text(node: Node) -> bool:
    tests = (part for one, _ in shapes.enclosing(node) if isinstance(one, nodes.If) for part in shapes.walk(one.test))
    is_asked = any(isinstance(one, nodes.Operator) and one.operator == "is-instance" for one in tests)
    return isinstance(node.parent, nodes.Field) and not is_asked


def _may_override(container: Node) -> bool:
    match parent := container.parent:
        case nodes.Delete():
            return True
        case nodes.Record():
            spread = [value for key, value in parent.entries if key is None]
            return container in spread[:-1]
        case nodes.Field(name="update") if call := shapes.call_of(parent):
            return not all(isinstance(one, nodes.Record) for one in call.positional) or None in dict(call.keywords)
    return False


def is_pair(node: Node) -> bool:
    """`(role, content)`."""
    return isinstance(node, nodes.List) and node.is_tuple and len(node.items) == 2


def is_only_handed_on(codebase: Codebase, start: Node, goal: Node) -> bool:
    """Whether a value gets to an expression as it is, and no code on its way cares of what type it is."""
    flow = Flow(codebase, start, lambda node: node is not goal)

    def is_indifferent(node: Node) -> bool:
        match parent := node.parent:
            case nodes.Assign():
                return isinstance(parent.target, nodes.Name) and parent.type is None
            case nodes.Return():
                return codebase.scope(parent).function.returns is None
            case Call() if parent.callee is not node and (callees := codebase.names.callees(parent)):
                given = ((one, parameter_for(one, parent, node)) for one in callees)
                return all(name and one.parameters[name].type is None and _is_bare(one) for one, name in given)
        return node is goal or words.is_call_of("logging", parent)

    return goal in flow.expressions and not flow.other_uses and all(map(is_indifferent, flow.expressions))


def _is_bare(function: Scope) -> bool:
    """A decorator may hash or join the arguments."""
    return all(words.is_call_of("passing-keywords", one) for one in function.function.decorators)


def reads(codebase: Codebase, variable: Variable) -> list[Expression]:
    """The target of `x += y` is one."""

    def is_read(node: Expression) -> bool:
        parent = node.parent
        return getattr(parent, "target" if isinstance(parent, nodes.Assign) else "item", None) is not node

    return [node for node in codebase.names.references(variable) if is_read(node)]


def results(codebase: Codebase, function: Scope) -> list[Expression]:
    """The expressions that give a function's result. One that hands the function over stands for its calls."""
    return [shapes.call_of(mention) or mention for mention, _ in codebase.callers.mentions(function)]


def _rest(function: Scope) -> str | None:
    return next((name for name, one in function.parameters.items() if one.kind.startswith("rest")), None)


def _family(codebase: Codebase, kind: Scope, field: str) -> set[str]:
    """The files in which a class or its kin use a field."""
    kin = (*codebase.names.lineage(kind), *codebase.names.subclasses(kind))
    return {one.file.path for one in kin if field in one.file.fields}


def _is_fresh(codebase: Codebase, variable: Variable, use: Node) -> bool:
    """Whether a local holds a container that is made anew for each time that `use` runs."""
    bindings = variable.scope.bindings.get(variable.name, [])
    if codebase.scope(use) is not variable.scope or not all(isinstance(one, nodes.Assign) for one in bindings):
        return False
    return all(is_new(codebase, one.value) for one in bindings if isinstance(one, nodes.Assign))


def is_new(codebase: Codebase, value: Node | None, depth: int = 3) -> bool:
    """Whether it is a list or a record that is made for this use."""
    match value:
        case nodes.List() | nodes.Record() | nodes.Slice() | nodes.Operator(operator="+" | "each" | "|" | "to-record"):
            return True
        case nodes.Conditional():
            return is_new(codebase, value.yes, depth) and is_new(codebase, value.no, depth)
        case nodes.Name() if depth:
            bindings = codebase.scope(value).bindings.get(value.name, [None])
            return all(isinstance(one, nodes.Assign) and is_new(codebase, one.value, depth - 1) for one in bindings)
        case Call() if depth and (callees := codebase.names.callees(value)):
            return all(is_new(codebase, one.value, depth - 1) for callee in callees for one in callee.returns)
        case Call():
            return words.is_call_of("copying", value) or shapes.last_name(value)[:1].isupper()
    return False
