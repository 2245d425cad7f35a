"""Splits a text, as it is sent, at the words that open its changing end. The code that builds it stays as it is."""

import re

from promptlint.fixes import passages, words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Code, Data, NotThisWay, Unfixable
from promptlint.fixes.flow import reads
from promptlint.fixes.options import set_option
from promptlint.fixes.patch import Patch, item_of
from promptlint.fixes.sentences import LETTER, VALUE, ahead_of
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Caller, arguments_for
from promptlint.ir.names import Outside, Variable
from promptlint.ir.nodes import Call, Node
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Layout

_LENGTH = 40  # characters after which a label ends with its word
_LINES_BACK = 2


def label_for(text: str, value: int) -> str:
    """Words that start the passage of a value, or a line just above it, and that no earlier text has."""
    found = passages.around(text, value)
    for _ in range(_LINES_BACK + 1):
        own = re.split(rf"\n|{VALUE}", found.of(text), maxsplit=1)[0]
        label = re.sub(rf"(?<=.{{{_LENGTH}}}) .*", "", own).rstrip()
        # Earlier text may speak of a tag, but will not start a line with it.
        for start in (found.start, text.rfind("\n", 0, found.start)) if LETTER.search(label) else ():
            opening = text[start : found.start] + label
            if opening.lstrip() == label and text.find(opening) == start >= value - passages.MAX_LENGTH:
                return opening
        found = ahead_of(text, found) or found
    raise NotThisWay("no words tell where its stable text ends")


def passed_to(patch: Patch, text: Node, value: Data, layout: Layout, helper: dict[str, str]) -> str:
    """A value, as code where the text is. A wrapper that serves other prompts too is told it by its caller."""
    codebase, name = patch.codebase, helper["parameter"]
    scope = codebase.scope(text).named
    is_given = is_parameter(codebase, text, scope)
    calls = [one.call for one in codebase.callers.of(scope) if one.how == "call"] if is_given else []
    if len(calls) < 2:
        return codebase.editor(text.span.path).data(value)
    assert isinstance(text, nodes.Name)

    def given(call: Node | None) -> Node | None:
        found = arguments_for(scope, text.name, Caller(call, call.callee)) if isinstance(call, Call) else []
        return found[0] if len(found) == 1 else None

    call = next((one for one in calls if one.span in layout.calls), None)
    if (argument := given(call)) is None or not isinstance(call, Call) or not _takes_one_more(codebase, scope, call):
        raise Unfixable(f"`{scope.title}` serves other prompts, and cannot be told what to cache of this one")
    # A retry sends the same text again, from the wrapper itself or from its caller.
    own = (one for one in shapes.calls_in(scope.function.body) if scope in codebase.names.callees(one))
    retries = [one for one in own if _is_same_variable(codebase, given(one), text)]
    twins = [one for one in calls if one is call or _is_same_variable(codebase, given(one), argument)]
    if name in scope.parameters and not _is_from_earlier_fix(codebase, Variable(scope, name)):
        raise Unfixable(f"`{scope.title}` has a `{name}` of its own")
    if name not in scope.parameters:
        last = [one for one in scope.parameters.values() if one.kind != "rest-keywords"][-1]
        marks, item = item_of(codebase, last)
        if marks.word(marks.index(item[1]) + 1) == "/" or name in scope.bindings:
            raise Unfixable(f"`{scope.title}` cannot take `{name}`")
        is_typed = any(one.type for one in scope.parameters.values())
        patch.add(last, marks.insert(helper["typed" if is_typed else "untyped"], item))
        for retry in retries:
            set_option(patch, retry, name, Code(name))
    passed = Code(passed_to(patch, argument, value, layout, helper))
    for twin in twins:
        set_option(patch, twin, name, passed)
    return name


def _is_from_earlier_fix(codebase: Codebase, parameter: Variable) -> bool:
    """Whether a parameter is only passed on, or is used beside one of the functions that fixes add."""

    def is_ours(use: Node) -> bool:
        is_passed_on = shapes.entries_of(use.parent).get(parameter.name) is use
        return is_passed_on or not words.helper_names().isdisjoint(map(shapes.last_name, shapes.walk(use.parent)))

    uses = reads(codebase, parameter)
    return bool(uses) and all(map(is_ours, uses))


def is_parameter(codebase: Codebase, node: Node | None, function: Scope) -> bool:
    if not isinstance(node, nodes.Name) or node.name not in function.parameters:
        return False
    return codebase.names.definition_of(node) == Variable(function, node.name)


def _is_same_variable(codebase: Codebase, one: Node | None, other: Node) -> bool:
    """Whether both name one parameter, or one local that is set only once."""
    if not isinstance(one, nodes.Name) or not isinstance(other, nodes.Name) or one.name != other.name:
        return False
    scope = codebase.scope(other)
    is_set_once = len(scope.bindings.get(other.name, ())) == 1 or other.name in scope.parameters
    return is_set_once and scope.is_function and codebase.names.definition_of(one) == Variable(scope, other.name)


def _takes_one_more(codebase: Codebase, function: Scope, call: Call) -> bool:
    """Whether a new keyword of the call gets to this function, and to no other."""
    for decorator in function.function.decorators:
        maker = decorator.callee if isinstance(decorator, Call) else decorator
        is_known = shapes.last_name(maker) in words.listed("calls", "passing-keywords")
        if not (is_known and isinstance(codebase.names.definition_of(maker), Outside)):
            return False
    if function.owner is None:
        return list(codebase.names.callees(call)) == [function]
    files = codebase.index.files_with(f"+{function.name}")
    return [one for file in files for one in file.scopes.values() if one.owner and one.name == function.name] == [
        function
    ]
