"""Whether a call is made once, many times, or many times at once, as the code around its call chain shows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from promptlint.analysis.evaluate import histories
from promptlint.analysis.evaluate.session import Session
from promptlint.analysis.request import Request
from promptlint.analysis.requests import cache_objects, command_line
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Const, Opaque
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside, iterated_by
from promptlint.ir.scopes import File
from promptlint.model.layout import FanOut

_POOL = "a thread pool"
_BATCHES = ("batch", "abatch")


def repeats(way: Sequence[nodes.Node], session: Session) -> Literal["", "loop", "handler", "once"]:
    """`way` runs from the sink outwards. Each node is a call, or a closure that holds the one before."""
    if any(_is_repeated(node, session) for node in way):
        return "loop"
    scopes = [session.index.scope_of(node) for node in way]
    if any(map(session.reach.is_handler, scopes)):
        return "handler"
    return "once" if scopes[0].parent is None and not _is_rerun(scopes[0].file, session) else ""


def _is_rerun(file: File, session: Session) -> bool:
    return any(session.knowledge.matches("rerun-packages", one.module.partition(".")[0]) for one in file.imports)


def _is_repeated(node: nodes.Node, session: Session) -> bool:
    if iterated_by(session.index.scope_of(node)) or shapes.last_name(node) in _BATCHES:
        return True
    return any(not histories.is_retry(loop, session) for loop in shapes.loops_around(node))


def shares_cache(request: Request, way: Sequence[nodes.Node], session: Session) -> bool:
    """Whether a function on the way hands the cache that it makes to a chat, an inner function or several requests."""
    sender, made = session.index.scope_of(way[0]).named, request.cache_created
    outer = sender.parent if sender.parent and sender.parent.is_function else None
    is_inner = made and outer and outer.node.span.contains(made) and not sender.node.span.contains(made)
    if request.reach == "agent" or is_inner:
        return True
    for call in (node for node in way if isinstance(node, nodes.Call)):
        scope, held, users = session.index.scope_of(call).named, set[str](), list[nodes.Call]()
        for statement in shapes.statements_in(scope.node.body):
            found = [one for part in shapes.children(statement) for one in shapes.walk(part)]
            reads = [one for one in found if isinstance(one, nodes.Name) and one.name in held]
            around = {one for read in reads for one in _outwards(read, session) if isinstance(one, nodes.Call)}
            sending = [one for one in around if shapes.dotted(one) == shapes.dotted(call)]
            users += sending
            if isinstance(statement, nodes.Assign) and isinstance(statement.target, nodes.Name) and not sending:
                if reads or any(map(cache_objects.making, options_of(session.evaluate(statement.value)))):
                    held.add(statement.target.name)
        if len(users) > 1 or any(iterated_by(session.index.scope_of(one)) for one in users):
            return True
    return False


def fan_out(way: Sequence[nodes.Node], session: Session) -> FanOut | None:
    for depth, node in enumerate(way):
        if isinstance(node, nodes.Closure) and isinstance(node.parent, nodes.Record):
            return None  # it is stored for later, as a tool's code is, so what made it does not run it
        if found := _parallel(node, session):
            width = _width(way[: depth + 1], session)
            if width != 1:
                return FanOut(found[0].span, found[1], width, _is_warmed(way, depth, session))
    return None


def _outwards(node: nodes.Node, session: Session) -> Iterator[nodes.Node]:
    """A node and the expressions around it, through the closures that are called for each item."""
    while not isinstance(node, nodes.Statement) or (
        isinstance(node, nodes.Return) and iterated_by(session.index.scope_of(node))
    ):
        yield node
        node = node.parent.parent if isinstance(node, nodes.Return) else node.parent


def _parallel(node: nodes.Node, session: Session) -> tuple[nodes.Call, str] | None:
    knowledge, around = session.knowledge, list(_outwards(node, session))
    found = [one for one in around if isinstance(one, nodes.Call)]
    if not found:
        return None
    is_awaited, is_many = found[0].awaited, _is_repeated(node, session)
    if isinstance(node, nodes.Closure) and iterated_by(session.index.scope_for(node.function)):
        is_many = node.parent is found[0]  # each call of it may wait, and they still run at once
    for call in found:
        name = shapes.last_name(call)
        if name in _BATCHES and call is found[0]:
            return call, f"`{name}`"
        if knowledge.matches("mappers", name) and isinstance(call.callee, nodes.Field):
            made = (one.name for one in session.names.meanings(call.callee.owner) if isinstance(one, Outside))
            if any(knowledge.matches("pools", one.lower()) for one in (shapes.dotted(call.callee.owner), *made)):
                return call, _POOL
        if is_awaited or not is_many:
            continue
        if knowledge.matches("task-starters", name) and not _is_waited_for(node, call, session):
            return call, _POOL if name == "submit" else "tasks"
        if knowledge.matches("gatherers", name):
            return call, f"`{shapes.dotted(call.callee)}`"
    return None if is_awaited or not is_many else _gathered_later(around[-1], session)


def _is_waited_for(node: nodes.Node, call: nodes.Call, session: Session) -> bool:
    """`submit(...).result()` in a loop runs one at a time. So do tasks started for events that come when they come."""
    store = call.parent
    if isinstance(store, nodes.Assign) and isinstance(task := store.target, nodes.Name):
        later = (one for statement in store.block[store.position + 1 :] for one in shapes.walk(statement))
        for use in (one for one in later if isinstance(one, nodes.Name) and one.name == task.name):
            if isinstance(use.parent, nodes.Statement) or shapes.last_name(use.parent) == "result":
                return True
    is_over_items = iterated_by(session.index.scope_of(node)) or any(loop.items for loop in shapes.loops_around(node))
    return call.awaited or isinstance(store, nodes.Field) or not is_over_items


def _gathered_later(whole: nodes.Node, session: Session) -> tuple[nodes.Call, str] | None:
    """Coroutines that are put in a list, which is then gathered."""
    match shapes.statement_of(whole):
        case (
            nodes.Assign(target=nodes.Name(name=name))
            | nodes.Do(value=nodes.Call(callee=nodes.Field(owner=nodes.Name(name=name))))
        ):
            file = session.index.file_of(whole)
        case _:
            return None
    for use in file.names[name]:
        if use.span > whole.span and file.scope_of(use) is file.scope_of(whole):
            for call in _outwards(use, session):
                if isinstance(call, nodes.Call) and session.knowledge.matches("gatherers", shapes.last_name(call)):
                    return call, f"`{shapes.dotted(call.callee)}`"
    return None


def _width(way: Sequence[nodes.Node], session: Session) -> int | None:
    """The bound that a semaphore or a pool puts on the calls in flight."""
    for node in way:
        file = session.index.file_of(node)
        scope = file.scope_of(node)
        named = (
            one
            for table in (file.names, file.fields)
            for name in table
            if session.knowledge.matches("bounds", name)
            for one in table[name]
        )
        bounds = [given[0] for call in map(shapes.call_of, named) if call and (given := shapes.arguments_of(call))]
        bounds += filter(
            None, (shapes.entries_of(one).get("max_concurrency") for one in file.keys.get("max_concurrency", ()))
        )
        for bound in bounds:
            home = file.scope_of(bound)
            if scope.is_within(home) or not home.is_function or home.name == nodes.CONSTRUCTOR:
                value = session.evaluate(bound)
                if isinstance(value, Opaque):
                    option = dict(command_line.defaults(file, session.knowledge)).get(shapes.last_name(bound))
                    value = value.default or (session.evaluate(option) if option else value)
                if isinstance(value, Const) and isinstance(value.value, int):
                    return value.value
    return None


def _is_warmed(way: Sequence[nodes.Node], depth: int, session: Session) -> bool:
    """Whether the code ahead of the fan-out makes one call of the same kind, or one that says it warms the cache."""
    names = {session.index.scope_of(node).name for node in way[:depth]} - {""}
    if not names:
        callee = shapes.last_name(way[0])
        names.update(("invoke", "ainvoke") if callee.endswith("batch") else (callee,))
    for node in way[depth:]:
        places = [shapes.statement_of(node), *(holder for holder, _ in shapes.enclosing(node))]
        earlier = (one for place in places for one in place.block[: place.position])
        for call in _calls_in(earlier):
            inner = (one for function in session.names.callees(call) for one in _calls_in(function.node.body))
            if session.knowledge.matches("warm-up-names", shapes.last_name(call)) or any(
                shapes.last_name(one) in names for one in (call, *inner)
            ):
                return True
    return False


def _calls_in(statements: Iterable[nodes.Statement]) -> Iterator[nodes.Call]:
    return (node for one in statements for node in shapes.walk(one) if isinstance(node, nodes.Call))
