"""Tells, from the shape of a statement, whether it adds a turn to a conversation or counts one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from promptlint.ir import nodes, shapes
from promptlint.ir.writes import Write

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def grows(statement: nodes.Node, mutators: Mapping[str, str]) -> bool:
    if isinstance(statement, nodes.Assign) and shapes.is_augmented(statement):
        return True
    call = getattr(statement, "value", None)
    return isinstance(call, nodes.Call) and mutators.get(shapes.last_name(call)) == "grow"


def follows_emptying(items: nodes.Expression) -> bool:
    """Whether a list was cleared ahead of this mention, on every path and with no loop in between."""
    holders = takewhile(lambda one: not isinstance(one, nodes.Loop), (one for one, _ in shapes.enclosing(items)))
    places = (shapes.statement_of(items), *holders)
    earlier = (one.value for place in places for one in place.block[: place.position] if isinstance(one, nodes.Do))
    return any(shapes.dotted(one) == f"{shapes.dotted(items)}.clear" for one in earlier)


def is_retry(loop: nodes.Loop, session: Session) -> bool:
    names = (shapes.last_name(one) for part in shapes.children(loop) for one in shapes.walk(part))
    if any(session.knowledge.matches("retry-names", name) for name in names):
        return True
    attempts = [one for one in loop.body if isinstance(one, nodes.Try) and one.body]
    return any(isinstance(one.body[-1], nodes.Return | nodes.Break) for one in attempts)


def is_resent(loop: nodes.Loop, own: Sequence[Write], session: Session) -> bool:
    """Whether a loop sends a list of messages again, and holds no conversation: it edits, resets or retries."""
    if own and all(write.how == "assign" and write.path.hops for write in own):
        return not any(adds_turn(write.node, session) for write in own)
    if _is_undone(loop, own):
        return True
    head = (one for part in (loop.item, loop.items, loop.test) if part for one in shapes.walk(part))
    return any(session.knowledge.matches("retry-names", shapes.last_name(one)) for one in head)


def _is_undone(loop: nodes.Loop, own: Sequence[Write]) -> bool:
    """Whether each pass ends by emptying a list, or by taking off as many items as it has added."""
    statements = [shapes.statement_of(write.node) for write in own if write.how in ("assign", "receive", "delete")]
    last = max(statements, key=lambda one: one.span, default=None)
    if last is None or last.parent is not loop:
        return False
    if isinstance(last, nodes.Assign):
        return isinstance(last.value, nodes.List) and not last.value.items
    if isinstance(last, nodes.Delete):
        return isinstance(last.target, nodes.Slice) and not (last.target.start or last.target.stop)
    calls = [one.value for one in statements if isinstance(one, nodes.Do) and isinstance(one.value, nodes.Call)]
    names = [shapes.last_name(call) + "()" * (not call.positional) for call in calls]
    is_balanced = len(calls) == len(statements) and set(names) == {"append", "pop()"}
    return names[-1:] == ["clear()"] or (is_balanced and names.count("append") == names.count("pop()"))


def adds_turn(node: nodes.Node, session: Session) -> bool:
    """Whether a statement or a call spells out a message, or names a local variable that does."""
    scope = session.index.scope_of(node)
    named = (one.name for one in shapes.walk(node) if isinstance(one, nodes.Name) and one.name != scope.receiver)
    values = [one.value for name in set(named) for one in scope.bindings.get(name, ()) if isinstance(one, nodes.Assign)]
    return any(map(_is_message, (*shapes.walk(node), *values)))


def _is_message(node: nodes.Node) -> bool:
    if "role" in shapes.entries_of(node):
        return True
    if not isinstance(node, nodes.Call):
        return False
    name = shapes.last_name(node)
    has_role = any(shapes.text_of(one) == "assistant" or shapes.dotted(one) == "role" for one in node.positional[:1])
    return (has_role and name[:1].isupper() and len(node.positional) > 1) or name.endswith("Message")


def counts(write: Write) -> bool:
    match write.node:
        case nodes.Assign(value=nodes.Operator(operator="+", operands=(counter, nodes.Constant(value=1)))):
            return shapes.dotted(counter) == shapes.plain(write.path.variable)
    return False


def works_out(write: Write) -> bool:
    """Whether a variable is given a value that is not spelled out."""
    node = write.node
    is_worked_out = isinstance(node, nodes.Assign) and not isinstance(node.value, nodes.Literal | nodes.Constant)
    return is_worked_out and not write.path.hops
