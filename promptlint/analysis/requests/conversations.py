"""Messages that are out of sight are a history if the code that sends them adds the model's reply to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from promptlint.analysis.libraries import roles
from promptlint.analysis.protocols import Session
from promptlint.analysis.requests.blocks import Reader
from promptlint.analysis.values.types import Const
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Block, Confidence, Kind, Rewrite, Volatility
from promptlint.model.spans import Step

_MAX_CALLERS = 12
_REPLIES = ("assistant", "tool")


def with_history(blocks: list[Block], way: Sequence[nodes.Node], reader: Reader) -> list[Block]:
    """`way` is the call, and those that lead to it. Of several runs the last grows; the others may be examples."""
    runs = [one for one in blocks if one.section == "messages" and not one.role and one.segments]
    run = next((one for one in runs if one.kind == "history"), runs[-1] if runs else None)
    if run is None or not (hole := run.segments[0].hole):
        return blocks
    if hole.confidence < Confidence.BY_NAME if run.kind == "history" else hole.kind is not Kind.UNKNOWN:
        return blocks
    session, pending = reader.session, reader.pending.get(id(hole), ())
    senders = (one.scope for one in pending if one.scope.is_function)
    callers = (caller.call for scope in senders for caller in session.reach.callers.of(scope))
    calls = [one for one in (*way, *islice(callers, _MAX_CALLERS)) if isinstance(one, nodes.Call)]
    if (kept := next(filter(None, (_kept_reply(call, session) for call in calls)), None)) is None:
        return blocks
    turns = replace(
        hole,
        kind=Kind.HISTORY,
        volatility=Volatility.CALL,
        confidence=Confidence.INFERRED,
        trace=hole.trace if run.kind == "history" else (Step("source", kept.span, "the reply is kept here"),),
        reason="",
    )
    reader.pending[id(turns)] = pending
    rewrite = run.rewrite or next(filter(None, (_window_kept(call, session) for call in calls)), None)
    history = replace(run, kind="history", segments=(replace(run.segments[0], hole=turns),), rewrite=rewrite)
    return [history if one is run else one for one in blocks]


def _kept_reply(call: nodes.Call, session: Session) -> nodes.Node | None:
    return session.project.memo(("kept reply", call), lambda: next(_kept_replies(call, session), None))


def _kept_replies(call: nodes.Call, session: Session) -> Iterator[nodes.Node]:
    """The expressions behind a call that add a reply to a list that it is given. A retry holds no conversation."""
    heads = (part for loop in shapes.loops_around(call) for part in shapes.children(loop))
    if any(session.knowledge.matches("retry-names", shapes.last_name(one)) for at in heads for one in shapes.walk(at)):
        return
    scope, own = session.names.index.scope_of(call), shapes.statement_of(call)
    given = (name for argument in shapes.arguments_of(call) for name in _lists_in(argument))
    sent = {name for name in given if shapes.loops_around(call) or not _starts_anew(name, scope)}
    result = shapes.dotted(own.target) if isinstance(own, nodes.Assign) else None
    later = (one for one in shapes.statements_in(scope.node.body) if one.span > call.span)
    simple = (one for one in later if isinstance(one, nodes.Do | nodes.Assign | nodes.Return))
    for node in (one for statement in simple for one in shapes.walk(statement)):
        is_extended = not sent.isdisjoint(_extended(node, scope.file.syntax.mutators))
        # A helper may as well log the list, so there the reply must be spelled as a turn.
        is_handed = isinstance(node, nodes.Call) and any(shapes.dotted(one) in sent for one in node.positional[:1])
        for part in shapes.walk(node) if is_extended or is_handed else ():
            if _is_reply(part, session) or (is_extended and isinstance(part, nodes.Name) and part.name == result):
                yield node


def _window_kept(call: nodes.Call, session: Session) -> Rewrite | None:
    """The end of a list that is sent, if that alone is stored for the next turn."""
    sent = {name for argument in shapes.arguments_of(call) for name in _lists_in(argument)}
    for statement in session.names.index.scope_of(call).node.body:
        match statement:
            case nodes.Assign(
                target=nodes.Index() | nodes.Field(),
                value=nodes.Slice(start=nodes.Operator(operator="neg", operands=(size,)), stop=None) as kept,
            ) if shapes.dotted(kept.owner) in sent:
                count = session.evaluate(size)
                return Rewrite("window", kept.span, int(count.value or 0) if isinstance(count, Const) else None)
    return None


def _starts_anew(name: str, scope: Scope) -> bool:
    stores = [one.value if isinstance(one, nodes.Assign) else one for one in scope.bindings.get(name, ())]
    return scope.is_function and bool(stores) and isinstance(stores[0], nodes.List)


def _lists_in(node: nodes.Node) -> Iterator[str]:
    """The variables and fields that a list is, or is joined from."""
    match node:
        case nodes.Name() | nodes.Field() | nodes.Index():
            yield shapes.dotted(node)
        case nodes.Operator(operator="+"):
            yield from (name for one in node.operands for name in _lists_in(one))
        case nodes.List():
            yield from (name for one in node.items if isinstance(one, nodes.Spread) for name in _lists_in(one.value))


def _extended(node: nodes.Node, mutators: Mapping[str, str]) -> Iterator[str]:
    """The lists that an expression adds to, or that a statement replaces with a result's own messages."""
    if isinstance(node, nodes.Call) and isinstance(node.callee, nodes.Field):
        yield from _lists_in(node.callee.owner) if mutators.get(node.callee.name) == "grow" else ()
    elif isinstance(node, nodes.Operator | nodes.List):
        yield from _lists_in(node)
    elif isinstance(node, nodes.Assign) and isinstance(node.value, nodes.Call):
        yield from _lists_in(node.target) if "messages" in shapes.last_name(node.value) else ()


def _is_reply(node: nodes.Node, session: Session) -> bool:
    if roles.role_named(shapes.text_of(shapes.entries_of(node).get("role")) or "") in _REPLIES:
        return True
    if not isinstance(node, nodes.Call):
        return False
    words = (*shapes.last_name(node).split("_"), *map(shapes.text_of, node.positional))
    return "assistant" in words or roles.role_of_class(shapes.last_name(node), session.knowledge) in _REPLIES
