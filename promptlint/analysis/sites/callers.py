"""Picks the callers that are worth evaluating, by what reach and a look at their arguments say."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeGuard

from promptlint.analysis.evaluate.session import Evaluation
from promptlint.analysis.reach.marks import Mark, Marks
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


class _Way(NamedTuple):
    steps: Steps
    given: list[nodes.Expression]  # what its last call passes for the value that is wanted


def ways_to_ask(
    scope: Scope, wanted: Asked, linked: set[Scope], has_text: bool, is_open: bool, evaluation: Evaluation
) -> list[Steps]:
    """Each way is one caller, or a run of them that only pass the value on.

    An open question is put to every caller that may answer differently; any other, to those that reach points to.
    """
    reach, marks = evaluation.reach, _MARKS[wanted.need]
    if wanted.need <= Need.MESSAGES and scope.is_function:
        found = list(_to_marked(scope, wanted.names, partial(_may_be_prompt, marks, reach), linked, reach))
        if found or not has_text or wanted.need is Need.MESSAGES:
            return [way.steps for way in _changing_first(found, reach)]
    if is_open or wanted.need <= Need.MESSAGES:
        found = list(_to_values(scope, wanted.names, linked, reach))
    else:
        found = list(_to_marked(scope, wanted.names, lambda node: reach.is_near(node, marks), linked, reach))
    distinct: dict[Hashable, Steps] = {}
    for way in _changing_first(found, reach):
        likeness = _likeness(way, wanted, evaluation) if len(found) > 1 else None
        distinct.setdefault((way.steps[:-1] * (wanted.need is not Need.SETTING), likeness), way.steps)
    return list(distinct.values())


def _changing_first(ways: list[_Way], reach: Reach) -> list[_Way]:
    """If the steps run out, the callers that are left are those that seem to pass no changing value."""
    return sorted(ways, key=lambda way: not any(reach.is_near(node, _MARKS[Need.VALUE]) for node in way.given))


def _may_be_prompt(marks: Marks, reach: Reach, node: nodes.Node) -> bool:
    """Reach cannot see text behind a call by reflection, but a message that is spelled out here is worth a look."""
    inflow = reach.graph.into_node(node)
    is_worked_out = bool(inflow.marks & Mark.SHAPE) and any(not vertex.name for vertex in inflow.vertices)
    return is_worked_out or reach.may_hold(node, marks)


def _to_values(start: Scope, names: set[str], linked: set[Scope], reach: Reach) -> Iterator[_Way]:
    """Up to each call that gives more than its own function's parameters."""
    waiting: list[tuple[Scope, set[str], Steps]] = [(start, names, ())]
    seen = {start, *linked}
    for scope, wanted, steps in waiting:
        for caller in reach.callers.of(scope):
            above, longer = reach.index.scope_of(caller.call), (*steps, (scope, caller))
            if above in linked or any(above is one for one, _ in steps):
                continue
            given = _arguments(scope, wanted, caller, reach)
            passed = {node.name for node in given if _is_parameter(node, above)}
            if not (given and len(passed) == len(given) and _is_plain(caller, above) and reach.callers.first(above)):
                yield _Way(longer, given)
            elif above not in seen:
                seen.add(above)
                waiting.append((above, passed, longer))


def _is_parameter(node: nodes.Expression, scope: Scope) -> TypeGuard[nodes.Name]:
    if not isinstance(node, nodes.Name) or node.name == scope.receiver:
        return False
    return [type(one) for one in scope.bindings.get(node.name, ())] == [nodes.Parameter]


def _to_marked(
    wrapper: Scope, names: set[str], is_marked: Callable[[nodes.Node], bool], linked: set[Scope], reach: Reach
) -> Iterator[_Way]:
    """Up to each call that gives a wrapper such a value, without evaluating the wrappers in between."""
    waiting: list[tuple[Scope, set[str], Steps]] = [(wrapper, names, ())]
    seen = {wrapper, *linked}
    for scope, wanted, steps in waiting:
        for caller in reach.callers.of(scope):
            given, longer = _arguments(scope, wanted, caller, reach), (*steps, (scope, caller))
            above = reach.index.scope_of(caller.call)
            if any(map(is_marked, given)):
                yield _Way(longer, given)
                continue
            read = reach.parameters_in(given)
            for holder in dict.fromkeys(one for one, _ in read if above.is_within(one.named) and one not in seen):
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


def _likeness(way: _Way, wanted: Asked, evaluation: Evaluation) -> Hashable:
    """The same for callers that cannot differ in what they say."""
    (scope, caller), reach, session = way.steps[-1], evaluation.reach, evaluation.session()
    above, is_setting = reach.index.scope_of(caller.call), wanted.need is Need.SETTING
    evaluation.next_try()
    if not (_is_plain(caller, above) or (is_setting and wanted.names)):
        return caller
    if not wanted.names:  # only whether the call is repeated
        return above
    others = () if is_setting else shapes.arguments_of(caller.call)
    given = [*way.given, *(node for node in others if node not in way.given and reach.is_near(node, _OF_NOTE))]
    names = [name for name, node in caller.call.keywords if node in given]
    if scope.receiver and isinstance(caller.mention, nodes.Field) and not isinstance(caller.mention.owner, nodes.Super):
        given.append(caller.mention.owner)

    def outlined() -> Hashable:
        values = [one for node in given for one in (*options_of(session.evaluate(node)), NONE)]
        pending = {one.scope for value in values for hole in (value, *holes.inside(value)) for one in _pending(hole)}
        return shapes.dotted(caller.mention) * scope.is_class, *names, *map(outline, values), frozenset(pending)

    with reads.without(Problem), suppress(TooLarge, RecursionError):
        return evaluation.briefly(outlined) or caller
    return caller


def _pending(value: Value) -> tuple[Pending, ...]:
    return value.pending if isinstance(value, Opaque | Instance | FilePath) else ()
