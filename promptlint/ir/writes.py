"""Def-use: which statements of a scope may change which variable.

A variable is a name (`parts`) or one field of a name (`self.prompt`). Two variables that hold one object are both
changed when either is.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Assign, Body, Call, Expression, Node, Statement
from promptlint.ir.scopes import Scope

YIELDED = "<yielded>"


class Hop(NamedTuple):
    """One step into a container: a field, or a key."""

    node: Expression
    key: Expression | str
    default: Expression | None = None  # what the step puts there if it finds nothing


class Path(NamedTuple):
    """`self.data["a"][0]` is the variable `self.data`, then two hops."""

    variable: str
    hops: tuple[Hop, ...] = ()


class Write(NamedTuple):
    """`bind`: an import, a definition, a loop's item or a yield. `receive`: the path is the receiver of `node`.

    `pass`: it is `argument` of that call. `capture`: the function that is called changes it as an outer variable.
    """

    how: Literal["bind", "assign", "delete", "receive", "pass", "capture"]
    path: Path
    node: Node
    argument: int | str | None = None

    @property
    def rebinds(self) -> bool:
        """Whether the variable holds another object afterwards."""
        if self.how == "assign" and not self.path.hops:
            return not (isinstance(self.node, Assign) and shapes.is_augmented(self.node))
        return self.how == "bind"


def path_of(node: Expression, receiver: str | None = None) -> Path | None:
    hops: list[Hop] = []
    while not isinstance(node, nodes.Name):
        match node:
            case nodes.Field():
                hops.append(Hop(node, node.name))
                node = node.owner
            case nodes.Index():
                hops.append(Hop(node, node.key))
                node = node.owner
            case Call(callee=nodes.Field(name="setdefault" | "get", owner=owner), positional=(key, *default)):
                hops.append(Hop(node, key, default[0] if default else None))
                node = owner
            case nodes.Super() if receiver:
                node = nodes.Name(node.span, receiver)
            case _:
                return None
    return _path(node.name, tuple(hops[::-1]))


def _path(variable: str, hops: tuple[Hop, ...]) -> Path:
    if hops and "." not in variable and isinstance(hops[0].key, str):
        return Path(f"{variable}.{hops[0].key}", hops[1:])
    return Path(variable, hops)


def chained_calls(call: Call) -> list[Call]:
    """`a.b().c()` as its calls, in the order that they run."""
    calls = [call]
    while isinstance(callee := calls[-1].callee, nodes.Field) and isinstance(callee.owner, Call):
        if path_of(callee.owner):
            break
        calls.append(callee.owner)
    return calls[::-1]


class Writes:
    """Of one scope. In `keys`, `name.*` says that the object goes to a call, which may change it or its fields."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.by_variable: dict[str, list[Write]] = defaultdict(list)
        self.keys: dict[Statement, frozenset[str]] = {}  # of the statements that hold others
        self._positions: dict[int, dict[str, list[int]]] = {}
        self.in_body = self._index(scope.node.body, [])
        self.with_fields = frozenset(key.partition(".")[0] for key in self.in_body if "." in key)

    def positions(self, block: Body) -> dict[str, list[int]]:
        """Where the statements stand that may change each variable."""
        return self._positions[id(block)] if block else {}

    def rebinds(self, variable: str) -> bool:
        return any(write.rebinds for write in self.by_variable.get(variable, ()))

    def _index(self, block: Body, aliases: list[tuple[Path, Path]]) -> dict[str, list[int]]:
        """`aliases` are the pairs of paths that hold one object as the block starts; those that it ends are removed."""
        index: dict[str, list[int]] = {}
        inherited, aliases = aliases, list(aliases)
        for statement in block:
            own = list(self._own(statement))
            if aliases:
                own += [copy for write in own for copy in _mirrored(write, aliases)]
                ended = {write.path.variable for write in own if write.rebinds}
                aliases = [pair for pair in aliases if not any(_is_under(path, ended) for path in pair)]
            keys = {self._key(write) for write in own}
            for write in own:
                self.by_variable[write.path.variable].append(write)
            for inner in (blocks := shapes.blocks_of(statement)):
                keys.update(self._index(inner, aliases))
            if type(statement) is nodes.Loop and (edited := self.edited_in_place(statement)):
                keys.add(edited)
            if type(statement) is Assign:
                aliases += _aliases(statement)
            if blocks:
                self.keys[statement] = frozenset(keys)
            for key in keys:
                index.setdefault(key, []).append(statement.position)
        inherited[:] = [pair for pair in inherited if pair in aliases]
        self._positions[id(block)] = index
        return index

    def _key(self, write: Write) -> str:
        is_call = write.how in ("pass", "receive")
        return f"{write.path.variable}.*" if is_call else write.path.variable

    def edited_in_place(self, loop: nodes.Loop) -> str | None:
        """The list whose items a loop changes: `for message in history: message["content"] = ...`."""
        if not (loop.item and loop.items) or loop.item.name not in self.positions(loop.body):
            return None
        if not any(one.how == "assign" and one.path.hops for one in self.by_variable[loop.item.name]):
            return None
        path = path_of(loop.items.owner if isinstance(loop.items, nodes.Slice) else loop.items)
        return path.variable if path and not path.hops else None

    def _own(self, statement: Statement) -> Iterator[Write]:
        value = None
        match statement:
            case nodes.Do():
                value = statement.value
            case Assign(target=target) | nodes.Delete(target=target):
                is_assignment = isinstance(statement, Assign)
                value = statement.value if isinstance(statement, Assign) else None
                if isinstance(target, nodes.Slice) and (path := path_of(target.owner)):
                    path = path._replace(hops=(*path.hops, Hop(target, target)))
                elif not (path := path_of(target)):
                    return
                if is_assignment or path.hops:
                    yield Write("assign" if is_assignment else "delete", path, statement)
            case nodes.Function(name=name) | nodes.Class(name=name) | nodes.Import(name=name):
                yield Write("bind", Path(name), statement)
            case nodes.Loop(item=nodes.Name(name=name)):
                yield Write("bind", Path(name), statement)
            case nodes.Yield():
                yield Write("bind", Path(YIELDED), statement)
            case nodes.Return():
                value = statement.value
            case nodes.If() | nodes.Loop():
                value = statement.test
        is_effect = type(value) is Call and type(statement) in (nodes.Do, Assign)
        for call in _calls_within(value):
            yield from self._of_call(call) if is_effect and call is value else _passed(call)

    def _of_call(self, call: Call) -> Iterator[Write]:
        first = chained_calls(call)[0].callee
        if type(first) is nodes.Field and (path := path_of(first.owner, self.scope.named.receiver)):
            yield Write("receive", path, call)
        elif type(first) is nodes.Name and self.scope.is_function:
            for inner in self._local_functions(first.name):
                yield from (Write("capture", Path(name), call) for name in _captured(inner))
        yield from _passed(call)

    def _local_functions(self, name: str) -> Iterator[Scope]:
        for binding in self.scope.bindings.get(name, ()):
            if isinstance(binding, Assign) and isinstance(binding.value, nodes.Closure):
                yield self.scope.file.scopes[binding.value.function]
            elif isinstance(binding, nodes.Function):
                yield self.scope.file.scopes[binding]


def _calls_within(value: Node | None) -> list[Call]:
    """The calls whose results are only passed on or tested, as in `print(step(log))`, in the order that they run."""
    found, pending = [], [value]
    while pending:
        if type(node := pending.pop()) is Call:
            found.append(node)
            pending += node.positional
        elif type(node) is nodes.Operator and node.operator in ("not", "==", "!="):
            pending.append(node.operands[0])
    return found[::-1]


def _passed(call: Call) -> Iterator[Write]:
    for key, argument in (*enumerate(call.positional), *call.keywords):
        if key is not None and type(argument) is not Call and (path := path_of(argument)):
            yield Write("pass", path, call, key)


def of(scope: Scope) -> Writes:
    found: Writes | None = scope.facts.get(Writes)
    if found is None:
        found = scope.facts[Writes] = Writes(scope)
    return found


def changes_in_place(write: Write, scope: Scope) -> bool:
    """Whether a write is certainly a change, and not merely a call that may be one."""
    if write.how == "receive" and isinstance(write.node, Call):
        return shapes.last_name(chained_calls(write.node)[0]) in scope.file.syntax.mutators
    return write.how != "pass"


def _captured(inner: Scope) -> list[str]:
    """The variables of the scope around a function that the function changes."""
    return [
        variable
        for variable, writes in of(inner).by_variable.items()
        if inner.holder(variable.partition(".")[0]) is inner.parent
        and any(changes_in_place(write, inner) for write in writes)
    ]


def _aliases(statement: Assign) -> Iterator[tuple[Path, Path]]:
    """`a = b`, and `a = {"key": b}`."""
    value = statement.value
    if not isinstance(value, nodes.Name | nodes.Field | nodes.Index | nodes.Record | Call):
        return
    if not (target := path_of(statement.target)):
        return
    if isinstance(value, nodes.Record):
        for key, entry in value.entries:
            if (
                isinstance(key, nodes.Literal)
                and isinstance(entry, nodes.Name | nodes.Field)
                and (held := path_of(entry))
            ):
                yield target._replace(hops=(*target.hops, Hop(entry, key))), held
    elif (origin := path_of(value)) and not _is_under(origin, {target.variable}):
        yield target, origin


def _is_under(path: Path, variables: set[str]) -> bool:
    return path.variable in variables or path.variable.partition(".")[0] in variables


def _mirrored(write: Write, aliases: list[tuple[Path, Path]]) -> Iterator[Write]:
    """The same change, as the object's other names see it."""
    if write.how in ("bind", "capture"):
        return
    root, _, field = write.path.variable.partition(".")
    for pair in aliases:
        for one, other in (pair, pair[::-1]):
            depth = len(one.hops)
            if one.variable == write.path.variable and _same_keys(one.hops, write.path.hops[:depth]):
                rest = write.path.hops[depth:]
            elif one.variable == root and field and not depth:
                rest = (Hop(nodes.Unknown(write.node.span), field), *write.path.hops)
            else:
                continue
            if rest or write.how in ("receive", "pass"):
                yield write._replace(path=_path(other.variable, (*other.hops, *rest)))


def _same_keys(one: tuple[Hop, ...], other: tuple[Hop, ...]) -> bool:
    def key(hop: Hop) -> object:
        if isinstance(hop.key, str):
            return hop.key
        return shapes.text_of(hop.key) or shapes.dotted(hop.key) or getattr(hop.key, "value", hop.key)

    return list(map(key, one)) == list(map(key, other))
