"""Decides tests where the values allow it, and joins both branches where they do not."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import classes, expressions, first_time
from promptlint.analysis.evaluate.frames import At, Frame
from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.libraries import roles
from promptlint.analysis.values import holes, logic
from promptlint.analysis.values.choices import choose, options_of
from promptlint.analysis.values.types import FALSE, TRUE, Const, Lazy, Opaque, Str, Value
from promptlint.ir import guards, nodes, shapes, writes
from promptlint.model.layout import Kind

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
TESTS = frozenset({"not", "==", "!=", "in", "is-instance", *_ORDERINGS})
_UNDECIDED = Value()


@dataclass(frozen=True, slots=True)
class Condition:
    """The key of the choices that one test makes. The same test in the same frame is the same condition."""

    frame: Frame
    shape: Hashable
    tested: Lazy = field(compare=False)  # the value that the first option is taken for, if it is true
    test: nodes.Expression = field(compare=False)
    at: At = field(compare=False)


def decide(test: nodes.Expression, at: At) -> bool | None:
    def work() -> Value:
        evaluation = at.session.evaluation
        answer = None if evaluation.skims(at.frame.scope) else evaluation.briefly(partial(_decide, test, at))
        return _UNDECIDED if answer is None else TRUE if answer else FALSE

    key, memo = ("test", test), at.frame.memo
    found = (memo.get(key) or memo.setdefault(key, Lazy(work))).get()
    return True if found is TRUE else False if found is FALSE else None


def branch(
    test: nodes.Expression, at: At, yes: Callable[[], Value], no: Callable[[], Value], test_first: bool = True
) -> Value:
    """`yes() if test else no()`. Without `test_first`, the test is evaluated only if the two differ."""
    if not test_first:
        yes, no = Lazy(yes).get, Lazy(no).get
        if yes() is no():
            return yes()
    if (answer := decide(test, at)) is not None:
        return yes() if answer else no()
    options = [yes(), no()]
    if options[0] is options[1]:
        return options[0]
    if any(one.varies for one in options) and (first := first_time.of(test.parent, at.session)):
        options[not first.answer] = first_time.settled(options[not first.answer], first.pace)
    while isinstance(test, nodes.Operator) and test.operator == "not":
        test, options = test.operands[0], options[::-1]
    if picks_system(test, at.session.knowledge) and any(map(_is_text, options_of(options[0]))):
        options[0] = holes.rewrite_changing(options[0], _of_any_message)
    return choose(options, Condition(at.frame, shapes.shape(test), expressions.later(test, at), test, at))


def as_guarded(value: Value, statement: nodes.Statement, knowledge: Knowledge) -> Value:
    """A value that was evaluated at a statement, with no regard to the tests around it."""
    return holes.rewrite_changing(value, _of_any_message) if is_for_system(statement, knowledge) else value


def is_for_system(code: nodes.Node, knowledge: Knowledge) -> bool:
    """Whether it runs only for a message that is found to be the system message."""
    tests = (one.test for one, block in shapes.enclosing(code) if isinstance(one, nodes.If) and block is one.then)
    return any(picks_system(test, knowledge) for test in tests)


def picks_system(test: nodes.Node, knowledge: Knowledge) -> bool:
    """Whether a test asks if a message is the system message."""
    if not isinstance(test, nodes.Operator):
        return False
    if test.operator in ("and", "or"):
        return any(picks_system(operand, knowledge) for operand in test.operands)
    if test.operator == "is-instance":
        return any(
            roles.role_of_class(shapes.last_name(one), knowledge) == "system" for one in shapes.walk(test.operands[1])
        )
    if test.operator not in ("==", "in") or not any(_spelling(one) == "role" for one in shapes.walk(test.operands[0])):
        return False
    return any(roles.role_named(_spelling(one)) == "system" for one in shapes.walk(test.operands[1]))


def _spelling(node: nodes.Node) -> str:
    return shapes.text_of(node) or shapes.last_name(node)


def _is_text(value: Value) -> bool:
    return isinstance(value, Str) or (isinstance(value, Opaque) and value.varies and value.kind is not Kind.HISTORY)


def _of_any_message(value: Opaque) -> Opaque:
    """A wrapper gathers the system messages, and which those are was not decided. Their own sites judge them."""
    return holes.forget(value, value.label, value.span, holes.ANY_ROLE)


def pinned(use: nodes.Name | nodes.Field, at: At) -> Value | None:
    """The constant that the tests on the way have found a variable or its field to be, if nothing has set it since."""
    name = shapes.dotted(use)
    for test, holds in guards.passed(use):
        for left, right in guards.equalities(test, holds):
            is_temporary = isinstance(left, nodes.Name) and left.name.startswith("$")
            held = at.frame.scope.bindings.get(getattr(left, "name", ""), ()) if is_temporary else ()
            if len(held) == 1 and isinstance(held[0], nodes.Assign):
                left = held[0].value  # the subject of a `match`
            if shapes.dotted(left) == name and type(left) is type(use) and not _is_set_since(test, use, at):
                if not (value := expressions.evaluate(right, at)).varies and isinstance(value, Const | Str):
                    return value
    return None


def _is_set_since(test: nodes.Expression, use: nodes.Name | nodes.Field, at: At) -> bool:
    """A loop that does not hold the test may set it behind the use, for the next pass."""
    path = writes.path_of(use)
    loops = [one for one in shapes.loops_around(use) if not one.span.contains(test.span)]
    names = {path.variable, path.variable.partition(".")[0]} if path else ()
    places = (write.node.span for name in names for write in at.frame.writes.by_variable.get(name, ()) if write.rebinds)
    end = loops[0].span[3:] if loops else use.span[1:3]
    return not path or any(test.span[1:3] < one[1:3] < end and (loops or not one.contains(use.span)) for one in places)


def is_reachable(at: At) -> bool:
    """False if the tests around a point, or the guards ahead of it, certainly keep control from it."""
    frame, block, position, holder = at
    while True:
        for statement in block[:position]:
            if isinstance(statement, nodes.If) and shapes.always_exits(statement.then):
                if decide(statement.test, frame.before(statement)) and not _calls_again(statement.then, frame):
                    return False
        if holder is frame.scope.node:
            return True
        assert isinstance(holder, nodes.Statement)
        if frame.loop_pass and frame.loop_pass.loop is holder:
            frame = frame.loop_pass.outer
        if isinstance(holder, nodes.If) and decide(holder.test, frame.before(holder)) is (block is not holder.then):
            return False
        block, position, holder = holder.block, holder.position, holder.parent


def _calls_again(code: nodes.Body, frame: Frame) -> bool:
    """A function that calls itself may get past its guard with other arguments."""
    return any(shapes.last_name(call) == frame.scope.name for call in shapes.calls_in(code))


def _decide(test: nodes.Expression, at: At) -> bool | None:
    if isinstance(test, nodes.Operator) and test.operator == "not":
        answer = _decide(test.operands[0], at)
        return None if answer is None else not answer
    if isinstance(test, nodes.Operator) and test.operator in ("and", "or"):
        deciding, undecided = test.operator == "or", False
        for operand in test.operands:
            if (answer := _decide(operand, at)) is deciding:
                return deciding
            undecided |= answer is None
        return None if undecided else not deciding
    is_decidable = partial(_is_decidable, at.session.knowledge)
    if isinstance(test, nodes.Operator) and test.operator in TESTS:
        if not all(map(is_decidable, test.operands)):
            return None
        return _compare(test.operator, *(expressions.evaluate(one, at) for one in test.operands), session=at.session)
    return at.session.library.truth(expressions.evaluate(test, at)) if is_decidable(test) else None


def _is_decidable(knowledge: Knowledge, node: nodes.Expression) -> bool:
    """A test that calls anything else is nearly never decided, and is costly to evaluate."""
    return not isinstance(node, nodes.Call) or knowledge.matches("decidable-calls", shapes.last_name(node))


def _compare(test: str, left: Value, right: Value, *, session: Session) -> bool | None:
    if test in ("==", "!="):
        answer = logic.equal(left, right)
        return None if answer is None else answer == (test == "==")
    if test == "in":
        return logic.contains(right, left)
    if test == "is-instance":
        return logic.agreed(classes.is_instance(one, right, session) for one in options_of(left))
    if not (isinstance(left, Const) and isinstance(right, Const)) or left.value is None or right.value is None:
        return None
    return bool(_ORDERINGS[test](left.value, right.value))
