"""Picks the callers that are worth evaluating, by what reach says of their arguments."""

from collections.abc import Hashable, Iterator

from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.requests.layouts import Asked
from promptlint.analysis.requests.needs import Need
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Caller, arguments_for
from promptlint.ir.scopes import Scope

Steps = tuple[tuple[Scope, Caller], ...]
_A_PROMPT = Mark.PROMPT | Mark.SOURCE | Mark.SENTENCE


def ways_to_ask(scope: Scope, wanted: Asked, linked: set[Scope], has_text: bool, reach: Reach) -> list[Steps]:
    """Each way is one caller, or a run of them that only pass the value on."""
    if wanted.need <= Need.MESSAGES and scope.is_function:
        marks = Mark.PROMPT if wanted.need is Need.MESSAGES else _A_PROMPT
        if (found := list(_to_prompts(scope, wanted.names, marks, linked, reach))) or not has_text:
            return found
        if wanted.need is Need.MESSAGES:
            return []
    distinct: dict[Hashable, Caller] = {}
    for caller in reach.callers.of(scope):
        if reach.index.scope_of(caller.call) not in linked:
            distinct.setdefault(
                _likeness(caller, _arguments(scope, wanted.names, caller, reach), wanted, reach), caller
            )
    return [((scope, caller),) for caller in distinct.values()]


def _to_prompts(wrapper: Scope, names: set[str], marks: Mark, linked: set[Scope], reach: Reach) -> Iterator[Steps]:
    """Up to each call that gives a wrapper a prompt, without evaluating the wrappers in between."""
    waiting: list[tuple[Scope, set[str], Steps]] = [(wrapper, names, ())]
    seen = {wrapper, *linked}
    for scope, wanted, steps in waiting:
        for caller in reach.callers.of(scope):
            given, longer = _arguments(scope, wanted, caller, reach), (*steps, (scope, caller))
            above = reach.index.scope_of(caller.call)
            if any(reach.may_hold(node, marks) for node in given):
                yield longer
            elif above.named not in seen:
                passed = {name for holder, name in reach.parameters_in(given) if holder is above.named}
                if passed := passed & above.named.parameters.keys():
                    seen.add(above.named)
                    waiting.append((above.named, passed, longer))


def _arguments(scope: Scope, names: set[str], caller: Caller, reach: Reach) -> list[nodes.Expression]:
    function = next(iter(reach.names.callees(caller.call)), None) if scope.is_class else scope
    found: list[nodes.Expression] = []
    for name in names:
        if function and name in function.parameters and caller.how != "mapped":
            found += arguments_for(function, name, caller)
        elif name in (entries := shapes.entries_of(caller.call)):
            found.append(entries[name])
        elif name and not function and not caller.call.positional:
            found += [value for key, value in caller.call.keywords if key is None]
        else:
            found += shapes.arguments_of(caller.call)
    return found


def _likeness(caller: Caller, given: list[nodes.Expression], wanted: Asked, reach: Reach) -> Hashable:
    """The same for callers that cannot differ in what they say."""
    scope = reach.index.scope_of(caller.call)
    if not all(isinstance(node, nodes.Literal | nodes.Constant) for node in given):
        return caller
    if any(reach.may_hold(node, Mark.SENTENCE) for node in given):
        return caller
    is_plain = not (shapes.loops_around(caller.call) or scope.is_closure or scope.decorators or caller.how != "call")
    kind = shapes.dotted(caller.mention) if wanted.names or not is_plain else scope
    return (kind, is_plain or caller, *sorted(map(repr, map(shapes.shape, given))))
