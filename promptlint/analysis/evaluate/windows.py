"""Tells a history that slides on every turn from one that is cut now and then, which keeps its cache between cuts."""

from __future__ import annotations

from collections.abc import Iterator

from promptlint.analysis.evaluate import expressions
from promptlint.analysis.evaluate.frames import At, Frame
from promptlint.analysis.values import sequences
from promptlint.analysis.values.types import Const, Value
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Rewrite

_MESSAGES_IN_TURN = 4
_FEW_CALLERS = 4
_COMPARISONS = (">", ">=", "<", "<=")


def is_cut_seldom(start: object, at: At) -> bool:
    """Whether `history[start:]` is part of a compaction or of the handling of an error, or is under
    `if len(history) > limit` with room to grow."""
    if at.session.knowledge.matches("compactors", at.frame.scope.named.name):
        return True
    around = shapes.enclosing(at.statement) if at.statement else ()
    if any(isinstance(holder, nodes.Try) and block is not holder.body for holder, block in around):
        return True
    match at.holder:
        case nodes.Loop(
            test=nodes.Operator(operator=">" | ">=", operands=(_, low)),
            parent=nodes.If(test=nodes.Operator(operator=">" | ">=", operands=(_, high))),
        ):  # it starts at one size, and cuts down to a lower one
            return shapes.shape(low) != shapes.shape(high)
        case nodes.If(test=nodes.Operator(operator=">" | ">=", operands=(_, limit))) as guard:
            if isinstance(start, int) and start < 0:  # a limit on tokens or characters leaves room too
                return _number(limit, at.frame.before(guard)) > _MESSAGES_IN_TURN - start
        case nodes.If() | nodes.Function() if isinstance(start, int) and start < 0:
            limits = _limits_elsewhere(at)
            return bool(limits) and min(limits) > _MESSAGES_IN_TURN - start
    return False


def _limits_elsewhere(at: At) -> list[int]:
    """The sizes past which a cut is made, where a function makes the test or the callers do. 0 if one is not known."""
    session, holders = at.session, [at.holder]
    if at.holder is at.frame.scope.node:
        holders = [shapes.statement_of(one.call).parent for one in session.callers.first(at.frame.scope, _FEW_CALLERS)]
    limits = []
    for test in (one.test if isinstance(one, nodes.If) else None for one in holders):
        if isinstance(test, nodes.Call) and len(asked := session.names.callees(test)) == 1:
            test = asked[0].returns[0].value if len(asked[0].returns) == 1 else None
        limit = None
        if isinstance(test, nodes.Operator) and test.operator in (">", ">="):
            limit = session.evaluate(test.operands[1])
        limits.append(int(limit.value or 0) if isinstance(limit, Const) else 0)
    return limits


def drops_oldest(cut: nodes.Slice, start: object) -> bool:
    """Whether a list that has grown too long is given its own later items: `if len(turns) > n: turns = turns[2:]`."""
    statement = shapes.statement_of(cut)
    test = getattr(statement.parent, "test", None)
    is_over_limit = isinstance(test, nodes.Operator) and test.operator in (">", ">=")
    is_stored_back = isinstance(statement, nodes.Assign) and shapes.dotted(statement.target) == shapes.dotted(cut.owner)
    return is_over_limit and is_stored_back and isinstance(start, int) and 0 < start <= _MESSAGES_IN_TURN


def fills_budget(loop: nodes.Loop) -> bool:
    """Whether a loop goes back from the newest item, and stops at some size."""
    match loop.items:
        case nodes.Call(callee=nodes.Name(name="reversed")) | nodes.Slice(step=nodes.Operator(operator="neg")):
            guards = (one for one in loop.body if isinstance(one, nodes.If))
            sizes = (one for one in guards if getattr(one.test, "operator", "") in _COMPARISONS)
            return any(isinstance(last, nodes.Break) for one in sizes for last in (*one.then, *one.otherwise))
    return False


def keeps_a_share(start: nodes.Expression | None, at: At) -> bool:
    """Whether a slice starts at a fraction of a list's length from its end, which leaves room to grow."""
    size = start.operands[0] if isinstance(start, nodes.Operator) and start.operator == "neg" else None
    stores = at.frame.scope.bindings.get(size.name, ()) if isinstance(size, nodes.Name) else ()
    sizes = (size, *(one.value for one in stores if isinstance(one, nodes.Assign)))
    wholes = (one.operands[0] for one in sizes if isinstance(one, nodes.Operator) and one.operator in ("/", "//"))
    names = (shapes.last_name(part) for whole in wholes for part in shapes.walk(whole))
    return any(at.session.knowledge.matches("lengths", name) for name in names)


def after_deleting(cut: nodes.Slice, at: At, items: Value) -> Value:
    """A list after `del items[a:b]`."""
    window = _deleting(cut, at)
    return sequences.rewritten(items, window) if window else items


def of_statement(statement: nodes.Statement, frame: Frame) -> Rewrite | None:
    """Whether a statement drops the oldest turns of a list, a few at a time."""
    at = frame.before(statement)
    match statement:
        case nodes.Assign(target=whole, value=value) if kept := _own_end(whole, value, frame.scope):
            return _keeping(kept, at)
        case nodes.Do(value=nodes.Call(callee=nodes.Field(owner=whole), positional=(value,))) if kept := _own_end(
            whole, value, frame.scope
        ):
            return _keeping(kept, at)
        case nodes.Assign(value=nodes.Slice(start=nodes.Constant(value=start), stop=None) as cut):
            return Rewrite("window", cut.span) if drops_oldest(cut, start) and not is_cut_seldom(start, at) else None
        case nodes.Delete(target=nodes.Slice() as cut):
            return _deleting(cut, at)
        case nodes.Delete(target=nodes.Index(key=nodes.Constant(value=0 | 1)) as first):
            return Rewrite("window", first.span)
        case nodes.Do(value=nodes.Call() as call) if not (is_cut_seldom(None, at) or is_tidying(call, at)):
            name, given = shapes.last_name(call), [getattr(one, "value", None) for one in call.positional]
            is_shrinking = frame.scope.file.syntax.mutators.get(name) == "shrink"
            if is_shrinking and (given[:1] in ([0], [1]) or at.session.knowledge.matches("drops-first", name)):
                return Rewrite("window", call.span)
    return None


def is_tidying(call: nodes.Call, at: At) -> bool:
    """Whether the first item goes for what it is, such as a tool's result, and not because the list is long."""
    test, items = getattr(at.holder, "test", None), getattr(call.callee, "owner", None)
    if test is None or items is None:
        return False
    parts = list(shapes.walk(test))
    firsts = (one.owner for one in parts if isinstance(one, nodes.Index) and getattr(one.key, "value", None) == 0)
    bounds = (one.operands for one in parts if isinstance(one, nodes.Operator) and one.operator in _COMPARISONS)
    is_limited = any(getattr(operands[-1], "value", None) not in (0, 1) for operands in bounds)
    return not is_limited and shapes.dotted(items) in map(shapes.dotted, firsts)


def _own_end(whole: nodes.Expression, value: nodes.Expression, scope: Scope) -> nodes.Slice | None:
    """The slice by which the new content of a list is made of its own last items."""
    for node in _ingredients(value, scope):
        if isinstance(node, nodes.Slice) and node.start and not node.stop and is_negative(node.start):
            is_stored = isinstance(node.parent, nodes.Assign) and node is value
            if is_stored or shapes.dotted(whole) in map(shapes.dotted, _ingredients(node.owner, scope)):
                return node
    return None


def _ingredients(value: nodes.Expression, scope: Scope) -> Iterator[nodes.Node]:
    """The lists that a list is joined, filtered or cut from, through the variables of its function."""
    waiting: list[nodes.Node] = [value]
    found: list[nodes.Node]
    for node in waiting:
        yield node
        match node:
            case nodes.Name() if scope.is_function:
                found = [one.value for one in scope.bindings.get(node.name, ()) if isinstance(one, nodes.Assign)]
            case nodes.Operator(operator="+" | "each") | nodes.Spread():
                found = shapes.children(node)
            case nodes.List():
                found = [one for one in node.items if isinstance(one, nodes.Spread)]
            case nodes.Slice():
                found = [node.owner]
            case _:
                continue
        waiting += [one for one in found if one not in waiting]


def _keeping(kept: nodes.Slice, stored_at: At) -> Rewrite | None:
    assert kept.start
    at = stored_at.frame.before(shapes.statement_of(kept))
    count, guards = _number(kept.start, at), [one.holder for one in (at, stored_at) if isinstance(one.holder, nodes.If)]
    # Under a test, a size that is not known may leave room to grow, unless the test is of that very size.
    sizes = {shapes.shape(one) for one in shapes.children(kept.start)}
    may_have_room = not count and any(sizes.isdisjoint(map(shapes.shape, shapes.children(one.test))) for one in guards)
    is_seldom = (
        may_have_room or keeps_a_share(kept.start, at) or is_cut_seldom(count, at) or is_cut_seldom(count, stored_at)
    )
    return None if is_seldom else Rewrite("window", kept.span, -count or None)


def is_negative(node: nodes.Expression) -> bool:
    while isinstance(node, nodes.Operator) and node.operator != "neg":
        node = node.operands[0]
    return isinstance(node, nodes.Operator) or (isinstance(node, nodes.Constant) and (node.value or 0) < 0)


def _deleting(cut: nodes.Slice, at: At) -> Rewrite | None:
    end = _number(cut.stop, at)
    is_share = isinstance(cut.stop, nodes.Operator) and cut.stop.operator in ("/", "//")
    is_rare = cut.stop is None or is_share or end - _number(cut.start, at) > _MESSAGES_IN_TURN or is_cut_seldom(end, at)
    return None if is_rare else Rewrite("window", cut.span)


def _number(node: nodes.Expression | None, at: At) -> int:
    value = expressions.evaluate(node, at) if node else None
    return int(value.value or 0) if isinstance(value, Const) else 0
