"""Picks among the functions of one name, by what a call passes."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import Arguments, Const, Function, Instance, Map, Seq, Str, Value
from promptlint.ir.callers import fitting
from promptlint.ir.nodes import Parameter
from promptlint.ir.scopes import Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_KINDS = ((Str, "text"), (Seq, "list"), (Map, "record"), (Const, "number"), (Function, "function"))


def picked(callee: Value, arguments: Arguments, session: Session) -> Value:
    if not (isinstance(callee, Function) and callee.scope.file.syntax.has_implicit_members):
        return callee
    return replace(callee, scope=_best(callee.scope, arguments, session))


def _best(function: Scope, arguments: Arguments, session: Session) -> Scope:
    """Where the values do not decide, one overload is taken to call another rather than itself."""
    named = function.parent.members.get(function.name, []) if function.parent else []
    alike = [one for one in named if one.is_function and (function.owner or one.receiver == function.receiver)]
    if len(alike) < 2 or len(found := fitting(alike, len(arguments.positional) + len(arguments.keywords))) < 2:
        return function if len(alike) < 2 else found[0]

    def score(overload: Scope) -> tuple[int, bool]:
        pairs = zip(overload.parameters.values(), arguments.values, strict=False)
        return sum(_fit(*pair, overload, session) for pair in pairs), overload not in session.running

    return max(reversed(found), key=score)


def _fit(parameter: Parameter, given: Value, function: Scope, session: Session) -> int:
    """1 if a value has the declared type, -1 if it has another, and 0 if that is not known."""
    value = next((one for one in options_of(given) if not is_none(one)), None)
    if parameter.type is None or parameter.kind == "rest":
        return 0
    if isinstance(value, Instance):
        return 1 if session.names.type_of(parameter.type, function) in session.names.lineage(value.scope) else -1
    kind = (
        "" if getattr(value, "is_object", False) else next((name for of, name in _KINDS if isinstance(value, of)), None)
    )
    return 0 if kind is None else 1 if kind == parameter.type.kind else -1
