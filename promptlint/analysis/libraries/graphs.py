"""The state of a LangGraph graph, which carries what one node returns to the nodes that follow."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, mutations, strings
from promptlint.analysis.values.choices import choose, options_of
from promptlint.analysis.values.types import Instance, Lazy, Map, Opaque, Str, Value, changed
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside
from promptlint.ir.scopes import File, Scope
from promptlint.model.layout import Confidence, Kind
from promptlint.model.spans import Span


def with_state(unknown: Value, function: Scope, session: Session) -> Value:
    """The first parameter of a function, with the keys that are written for it if the function is a node."""
    graph = session.project.memo("graphs", partial(_graphs, session)).get(function)
    if graph is None:
        return unknown
    writes = session.project.memo(("state", graph), partial(_writes, graph, session))
    span = function.span
    entries = {key: Lazy(partial(_entry, unknown, key, written, session)) for key, written in writes.items()}
    entries |= {name: Lazy(partial(_turns, name, at)) for name, at in _message_fields(function, session)}
    if isinstance(unknown, Instance):
        return mutations.with_changes(unknown, Map({**entries}, span), span)  # type: ignore[dict-item]
    return Map({**entries}, span, rest=unknown) if isinstance(unknown, Opaque) else unknown  # type: ignore[dict-item]


def _message_fields(node: Scope, session: Session) -> Iterator[tuple[str, Span]]:
    """The fields of a node's state that are declared to collect the messages that nodes return."""
    declared = node.parameters[node.positional[0]].type
    state = session.names.type_of(declared, node) if declared else None
    bases = session.names.outside_bases(state) if isinstance(state, Scope) else [declared.name] if declared else []
    if declared and any(session.knowledge.matches("message-states", one.rpartition(".")[2]) for one in bases):
        yield "messages", declared.span
    for owner in session.names.lineage(state) if isinstance(state, Scope) else ():
        for field in owner.fields.values():
            reducers = list(map(shapes.last_name, field.decorators))
            is_summed = "add" in reducers and session.knowledge.kind_of_name(field.name) is Kind.HISTORY
            if is_summed or any(session.knowledge.matches("message-reducers", one) for one in reducers):
                yield field.name, field.span


def _turns(name: str, span: Span) -> Value:
    turns = holes.source(Kind.HISTORY, name, span, f"`{name}` collects the messages of each step")
    return changed(turns, confidence=Confidence.INFERRED)


def _entry(state: Value, key: str, written: list[nodes.Expression], session: Session) -> Value:
    """A list may be added to what was there, and an empty text only starts a key off, so neither says what it holds."""
    unknown = session.subscript(state, strings.literal(key, written[0].span), written[0].span)
    if not isinstance(unknown, Opaque):
        return unknown
    if unknown.kind is Kind.HISTORY:
        added = (one for one in written if isinstance(one, nodes.List) and isinstance(one.parent.parent, nodes.Return))
        return next((_turns(key, one.span) for one in added), unknown)
    found = [(node, option) for node in written for option in options_of(session.on(()).evaluate(node))]
    known = [
        holes.rewrite_changing(one, lambda hole: holes.with_step(hole, node.span, f"stored in the state as `{key}`"))  # noqa: B023
        for node, one in found
        if (isinstance(one, Str) and strings.has_words(one) and len(written) == 1)
        or any(hole.varies and not hole.is_guess for hole in holes.inside(one))
    ]
    leads = tuple(lead for _, one in found for hole in holes.inside(one) for lead in hole.leads)
    return choose(known) if known else changed(unknown, leads=leads)


def _graphs(session: Session) -> dict[Scope, tuple[Scope, ...]]:
    """For each node, all the nodes of its graph. The graphs of one file count as one."""
    adders = session.knowledge.words["node-adders"]
    files = session.names.index.files_with(*(f".{name}" for name in adders))
    graphs = (tuple(dict.fromkeys(_nodes(file, adders, session))) for file in files)
    return {node: graph for graph in graphs for node in graph}


def _writes(graph: tuple[Scope, ...], session: Session) -> dict[str, list[nodes.Expression]]:
    """What nodes return and callers pass, by key."""
    results = [(one.value, node) for node in graph for one in node.returns if one.value]
    found = defaultdict(list)
    for update, scope in (*results, *_inputs(session)):
        for key, value in _entries(update, scope, session, set()):
            found[key].append(value)
    return found


def _nodes(file: File, adders: list[str], session: Session) -> Iterator[Scope]:
    calls = filter(None, (shapes.call_of(field) for name in adders for field in file.fields.get(name, ())))
    arguments = (one for call in calls for one in shapes.arguments_of(call)[:2])
    for given in (one for each in arguments for one in (each.items if isinstance(each, nodes.List) else [each])):
        is_partial = isinstance(given, nodes.Call) and shapes.last_name(given) == "partial" and given.positional
        meanings = session.names.meanings(
            given.positional[0] if isinstance(given, nodes.Call) and is_partial else given
        )
        yield from (one for one in meanings if isinstance(one, Scope) and one.is_function and one.positional)


def _inputs(session: Session) -> Iterator[tuple[nodes.Expression, Scope]]:
    """What a compiled graph is started with."""
    runners = session.knowledge.words["graph-runners"]
    for file in session.names.index.files_with(*(f".{name}" for name in runners)):
        for field in (one for name in runners for one in file.fields.get(name, ())):
            is_graph = (isinstance(one, Outside) and "Graph()" in one.name for one in session.names.meanings(field))
            if (call := shapes.call_of(field)) and call.positional and any(is_graph):
                yield call.positional[0], file.scope_of(call)


def _entries(
    update: nodes.Expression, scope: Scope, session: Session, seen: set[nodes.Node]
) -> Iterator[tuple[str, nodes.Expression]]:
    """The entries of a record, which may be in a variable or a `Command`, or come from a helper."""
    if update in seen:
        return
    seen.add(update)
    inner: list[tuple[nodes.Expression, Scope]] = []
    if isinstance(update, nodes.Name):
        for store in (one for one in shapes.statements_in(scope.node.body) if isinstance(one, nodes.Assign)):
            if shapes.dotted(getattr(store.target, "owner", store.target)) == shapes.plain(update.name):
                is_entry = not isinstance(store.target, nodes.Name)
                yield from [(shapes.last_name(store.target), store.value)] * is_entry
                inner += [] if is_entry else [(store.value, scope)]
    elif isinstance(update, nodes.Call) and (helpers := session.names.callees(update)):
        inner = [(one.value, helper) for helper in helpers for one in helper.returns if one.value]
    elif isinstance(update, nodes.Call) and shapes.last_name(update) == "Command":
        inner = [(one, scope) for key, one in update.keywords if key == "update"]
    else:
        yield from shapes.entries_of(update).items()
    for node, home in inner:
        yield from _entries(node, home, session, seen)
