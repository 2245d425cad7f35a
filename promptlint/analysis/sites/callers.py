"""Picks the callers that are worth evaluating, by what reach and a look at their arguments say."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

from promptlint.analysis.evaluate.frames import OutOfSteps
from promptlint.analysis.evaluate.session import Evaluation
from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.requests.layouts import Asked
from promptlint.analysis.requests.needs import Need
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import TooLarge, options_of, outline
from promptlint.analysis.values.types import NONE, FilePath, Instance, Opaque, Pending, Value
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Caller, arguments_for
from promptlint.ir.scopes import Scope
from promptlint.model.spans import Problem
from promptlint.workspace.cache import reads

Steps = tuple[tuple[Scope, Caller], ...]
_MARKS = {
    Need.PROMPT: Mark.PROMPT | Mark.SOURCE | Mark.SENTENCE,
    Need.MESSAGES: Mark.PROMPT,
    Need.VALUE: Mark.SOURCE | Mark.REQUEST,
    Need.SETTING: Mark.MODEL,
}
_OF_NOTE = Mark.SOURCE | Mark.TEXT | Mark.MODEL


def ways_to_ask(
    scope: Scope, wanted: Asked, linked: set[Scope], has_text: bool, is_open: bool, evaluation: Evaluation
) -> list[Steps]:
    """Each way is one caller, or a run of them that only pass the value on.

    An open question is put to every caller that may answer differently; any other, to those that reach points to.
    """
    reach = evaluation.reach
    if not is_open or (wanted.need <= Need.MESSAGES and scope.is_function):
        found = list(_to_marked(scope, wanted.names, _MARKS[wanted.need], linked, reach))
        if found or not is_open or not has_text or wanted.need is Need.MESSAGES:
            return found if wanted.need <= Need.MESSAGES else _distinct(found, wanted, evaluation)
    return _distinct(list(_to_values(scope, wanted.names, linked, reach)), wanted, evaluation)


def _to_values(start: Scope, names: set[str], linked: set[Scope], reach: Reach) -> Iterator[Steps]:
    """Up to each call that gives more than its own function's parameters."""
    waiting: list[tuple[Scope, set[str], Steps]] = [(start, names, ())]
    seen = {start, *linked}
    for scope, wanted, steps in waiting:
        for caller in reach.callers.of(scope):
            above, longer = reach.index.scope_of(caller.call), (*steps, (scope, caller))
            given = _arguments(scope, wanted, caller, reach)
            passed = {node.name for node in given if isinstance(node, nodes.Name)}
            if above in linked or any(above is one for one, _ in steps):
                continue
            if not (
                given
                and len(passed) == len(given)
                and all([type(one) for one in above.bindings.get(name, ())] == [nodes.Parameter] for name in passed)
                and above.receiver not in passed
                and _is_plain(caller, above)
                and reach.callers.of(above)
            ):
                yield longer
            elif above not in seen:
                seen.add(above)
                waiting.append((above, passed, longer))


def _to_marked(wrapper: Scope, names: set[str], marks: Mark, linked: set[Scope], reach: Reach) -> Iterator[Steps]:
    """Up to each call that gives a wrapper such a value, without evaluating the wrappers in between."""
    waiting: list[tuple[Scope, set[str], Steps]] = [(wrapper, names, ())]
    seen = {wrapper, *linked}
    for scope, wanted, steps in waiting:
        for caller in reach.callers.of(scope):
            given, longer = _arguments(scope, wanted, caller, reach), (*steps, (scope, caller))
            above = reach.index.scope_of(caller.call)
            if any(reach.may_hold(node, marks) for node in given):
                yield longer
                continue
            read = reach.parameters_in(given)
            for holder in dict.fromkeys(one for one, _ in read if one.named is above.named and one not in seen):
                if passed := {name for one, name in read if one is holder} & holder.parameters.keys():
                    seen.add(holder)
                    waiting.append((holder, passed, longer))


def _arguments(scope: Scope, names: set[str], caller: Caller, reach: Reach) -> list[nodes.Expression]:
    function = next(iter(reach.names.callees(caller.call)), None) if scope.is_class else scope
    found: list[nodes.Expression] = []
    for name in sorted(names):
        if function and name in function.parameters and caller.how != "mapped":
            found += arguments_for(function, name, caller)
        elif name in (entries := shapes.entries_of(caller.call)):
            found.append(entries[name])
        elif name and not function and not caller.call.positional:
            found += [value for key, value in caller.call.keywords if key is None]
        else:
            found += shapes.arguments_of(caller.call)
    return found


def _is_plain(caller: Caller, above: Scope) -> bool:
    return not (shapes.loops_around(caller.call) or above.is_closure or above.decorators or caller.how != "call")


def _distinct(ways: list[Steps], wanted: Asked, evaluation: Evaluation) -> list[Steps]:
    found: dict[Hashable, Steps] = {}
    for steps in ways if len(ways) > 1 else ():
        found.setdefault((steps[:-1], _likeness(*steps[-1], len(steps) == 1, wanted, evaluation)), steps)
    return list(found.values()) or ways


def _likeness(scope: Scope, caller: Caller, is_first: bool, wanted: Asked, evaluation: Evaluation) -> Hashable:
    """The same for callers that cannot differ in what they say."""
    reach, session = evaluation.reach, evaluation.session()
    above = reach.index.scope_of(caller.call)
    if not _is_plain(caller, above):
        return caller
    if not wanted.names:  # only whether the call is repeated
        return above
    asked = _arguments(scope, wanted.names if is_first else {""}, caller, reach)
    given = [node for node in shapes.arguments_of(caller.call) if node in asked or reach.may_hold(node, _OF_NOTE)]
    names = [name for name, node in caller.call.keywords if node in given]
    if scope.receiver and isinstance(caller.mention, nodes.Field) and not isinstance(caller.mention.owner, nodes.Super):
        given.append(caller.mention.owner)
    evaluation.steps = 0
    with reads.without(Problem), suppress(OutOfSteps, TooLarge, RecursionError):
        values = [one for node in given for one in (*options_of(session.evaluate(node)), NONE)]
        pending = {one.scope for value in values for hole in (value, *holes.inside(value)) for one in _pending(hole)}
        return shapes.dotted(caller.mention) * scope.is_class, *names, *map(outline, values), frozenset(pending)
    return caller


def _pending(value: Value) -> tuple[Pending, ...]:
    return value.pending if isinstance(value, Opaque | Instance | FilePath) else ()
