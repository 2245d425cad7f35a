"""Code that runs only the first time: it finds that something lasting is missing, and puts it there."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from promptlint.analysis.evaluate import changes
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import added_to
from promptlint.analysis.values.types import Opaque, Seq, Value, changed
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind, Volatility

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_EACH_ITS_OWN = "it is kept from its first use, and each conversation keeps its own"


class FirstTime(NamedTuple):
    answer: bool  # of the test, when the thing is missing
    code: nodes.Body  # what runs then
    variable: str  # that holds the thing; empty for a file
    pace: Volatility  # how often that code runs


def of(guard: nodes.Node, session: Session) -> FirstTime | None:
    """Of an `if`, or of `kept = kept or value`."""
    match guard:
        case nodes.Assign(target=kept, value=nodes.Operator(operator="or" | "??", operands=(first, _))):
            path = writes.path_of(kept) if shapes.shape(first) == shapes.shape(kept) else None
            pace = path and _pace(path.variable, kept, session.index.scope_of(guard))
            return FirstTime(False, (guard,), path.variable, pace) if path and pace else None
    if not isinstance(guard, nodes.If):
        return None
    return session.project.memo(("first time", guard), partial(_of, guard, session))


def _of(guard: nodes.If, session: Session) -> FirstTime | None:
    scope = session.index.scope_of(guard)
    for thing, answer, is_file in _missing(guard.test, session):
        code, other = (guard.then, guard.otherwise) if answer else (guard.otherwise, guard.then)
        code += guard.block[guard.position + 1 :] if shapes.always_exits(other) else ()
        if is_file and _hands_on(thing, code, session):
            return FirstTime(answer, code, "", Volatility.UNKNOWN)
        path = None if is_file else writes.path_of(thing)
        if path and (pace := _pace(path.variable, guard.test, scope)):
            if not changes.of(path.variable, scope, session.names).statements.isdisjoint(code):
                return FirstTime(answer, code, path.variable, pace)
    return None


def as_kept(value: Value, place: nodes.Node, session: Session) -> Value:
    """A value that was evaluated somewhere, with no regard to the tests on the way there."""
    if not value.varies:
        return value
    around = [shapes.statement_of(place), *(holder for holder, _ in shapes.enclosing(place))]
    for guard in (one for statement in around for one in statement.block[: statement.position + 1]):
        if (first := of(guard, session)) and not set(around).isdisjoint(first.code):
            return settled(value, first.pace)
    return value


def settled(value: Value, pace: Volatility) -> Value:
    """A value that is made the first time, as all the later requests see it."""
    return holes.rewrite_changing(value, partial(_settled, pace))


def with_opening(before: Value, after: Value, first: FirstTime) -> Value | None:
    """A list that is given its first items only while it is empty starts with them on every turn."""
    added = added_to(before, after)
    if not (isinstance(before, Seq) and isinstance(added, Seq) and added.parts):
        return None
    opening = settled(added, first.pace)
    assert isinstance(opening, Seq)
    return before.with_parts((*opening.parts, *before.parts))


def _settled(pace: Volatility, hole: Opaque) -> Opaque:
    if pace is Volatility.UNKNOWN:
        return holes.forget(hole, hole.label, hole.span, "it is saved once, and then read back")
    if hole.kind is Kind.HISTORY:  # a window that only seeds a history does not slide
        return changed(hole, rewrite=None)
    if pace is Volatility.PROCESS and hole.kind not in holes.SELF_EVIDENT:
        return holes.forget(hole, hole.label, hole.span, "it is set once")
    if hole.volatility.rank <= pace.rank:
        return hole
    return changed(
        hole, volatility=pace, assumption=hole.assumption or _EACH_ITS_OWN * (pace is not Volatility.PROCESS)
    )


def _missing(test: nodes.Expression, session: Session) -> Iterator[tuple[nodes.Expression, bool, bool]]:
    """Each thing that a test looks for, the answer that says it is missing, and whether it is a file."""
    match test:
        case (
            nodes.Operator(operator="not", operands=(inner,))
            | nodes.Operator(operator="==", operands=(inner, nodes.Constant(value=None | 0)))
        ):
            yield from ((thing, not answer, is_file) for thing, answer, is_file in _missing(inner, session))
        case nodes.Operator(operator="!=", operands=(inner, nodes.Constant(value=None))):
            yield from _missing(inner, session)
        case nodes.Operator(operator="and"):
            yield from (one for operand in test.operands for one in _missing(operand, session) if one[1])
        case nodes.Operator(operator="in", operands=(key, owner)):
            yield nodes.Index(test.span, owner, key), False, False
        case nodes.Call(callee=callee) if session.knowledge.matches("file-tests", shapes.last_name(test)):
            yield (test.positional or (getattr(callee, "owner", callee),))[0], False, True
        case nodes.Call(positional=(inner,)) if session.knowledge.matches("lengths", shapes.last_name(test)):
            yield inner, False, False
        case nodes.Call(callee=nodes.Name(name="hasattr"), positional=(owner, nodes.Literal(text=name))):
            yield nodes.Field(test.span, owner, name.text), False, False
        case nodes.Name() | nodes.Field() | nodes.Index() | nodes.Call():
            yield test, False, False


def _pace(variable: str, test: nodes.Node, scope: Scope) -> Volatility | None:
    """None for what a call is given or makes itself: that may be missing every time."""
    root, _, field = variable.partition(".")
    holder = scope.holder(root)
    if not scope.is_function or (holder and holder.is_function and root != holder.receiver):
        return None
    is_keyed = any(isinstance(one, nodes.Index) or getattr(one, "operator", "") == "in" for one in shapes.walk(test))
    return Volatility.CONVERSATION if field or is_keyed else Volatility.PROCESS


def _hands_on(file: nodes.Expression, code: nodes.Body, session: Session) -> bool:
    """Code that has found a file missing has no use for its path, but to write it or to say so."""
    calls = (one for one in shapes.calls_in(code) if not session.knowledge.matches("stops-flow", shapes.last_name(one)))
    given = (one for call in calls for one in (*call.positional[:1], getattr(call.callee, "owner", call)))
    return shapes.shape(file) in map(shapes.shape, given)
