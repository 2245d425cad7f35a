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
from promptlint.ir.names import Outside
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
            pace = path and _pace(path.variable, kept, (guard,), session)
            return FirstTime(False, (guard,), path.variable, pace) if path and pace else None
    if not isinstance(guard, nodes.If):
        return None
    return session.project.memo(("first time", guard), partial(_of, guard, session))


def _of(guard: nodes.If, session: Session) -> FirstTime | None:
    rest = guard.block[guard.position + 1 :]
    for thing, answer, is_file in _missing(guard.test, session):
        missing, present = (guard.then, guard.otherwise) if answer else (guard.otherwise, guard.then)
        code = missing + rest * shapes.always_exits(present)
        if is_file:
            later = present + rest * (not shapes.always_exits(present))
            saves = any(session.knowledge.matches("file-writers", one) for one in _given_to(thing, code))
            if saves and any(_given_to(thing, later)):
                return FirstTime(answer, code, "", Volatility.UNKNOWN)
        elif (path := writes.path_of(thing)) and (pace := _pace(path.variable, guard.test, code, session)):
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


def _pace(variable: str, test: nodes.Node, code: nodes.Body, session: Session) -> Volatility | None:
    """None unless `code` fills the variable, and it stays filled from one call to the next."""
    scope, (root, _, field) = session.index.scope_of(test), variable.partition(".")
    holder = scope.holder(root)
    if not scope.is_function or (holder and holder.is_function and root != holder.receiver):
        return None  # what a call is given, or makes itself, may be missing every time
    is_foreign = isinstance(session.names.definition(root, scope), Outside)
    if is_foreign and "session" not in variable:  # a library's other objects may last for one request
        return None
    changing = changes.of(variable, scope, session.names)
    own = (write.node for some in changing.writes.values() for write in some)
    if changing.statements.isdisjoint(code) or any(_resets(node, test) for node in own):
        return None
    is_keyed = any(isinstance(one, nodes.Index) or getattr(one, "operator", "") == "in" for one in shapes.walk(test))
    return Volatility.CONVERSATION if field or is_keyed else Volatility.PROCESS


def _resets(write: nodes.Node, test: nodes.Node) -> bool:
    if not isinstance(write, nodes.Assign):
        return isinstance(write, nodes.Delete) or shapes.last_name(write) == "clear"
    is_ahead = write.span < test.span and not write.span.contains(test.span)
    return is_ahead or (isinstance(write.value, nodes.Constant) and not write.value.value)


def _given_to(file: nodes.Expression, code: nodes.Body) -> Iterator[str]:
    """The names of the calls that are made with a path."""
    for call in shapes.calls_in(code):
        if shapes.shape(file) in map(shapes.shape, (*call.positional, getattr(call.callee, "owner", call))):
            yield shapes.last_name(call)
