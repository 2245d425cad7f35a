"""Finds which callers of a wrapper hand it a prompt, without following each through the wrapper to its SDK call."""

import ast
import re
from functools import partial
from typing import NamedTuple

from promptlint.analysis import callers, expressions, holes, lasting, points
from promptlint.analysis.callers import Caller
from promptlint.analysis.choices import TooLarge
from promptlint.analysis.frames import OutOfSteps, Session
from promptlint.analysis.limits import MAX_CHAIN, MAX_PROBE_STEPS
from promptlint.analysis.modules import Scope
from promptlint.analysis.questions import WORTH_PROTECTING
from promptlint.analysis.roles import CONTENT_KEYS
from promptlint.analysis.strings import texts_in
from promptlint.analysis.values import Choice, Instance, Map, Opaque, Repeat, Seq, Splice, Str, Value, force
from promptlint.model.layout import Kind
from promptlint.model.text import Text

_PROMPT_ARGUMENT = re.compile(r"prompt|message|msg|system|instruction|content|text|input|query|history|param|request")
_LARGE = 2_500  # characters that may fill a floor
_MAX_STEPS = MAX_PROBE_STEPS * 6
_MAX_ASKED = 40
_MAX_DEPTH = 4


class _Cargo(NamedTuple):
    size: int  # of its known text, in characters
    has_clock: bool
    is_passed_on: bool  # some of it is the calling function's own argument
    steps: int


def chains_to_prompts(
    wrapper: Scope, chain: dict[Scope, Caller], only_large: bool, session: Session
) -> list[dict[Scope, Caller]]:
    """`chain`, extended from a wrapper up to each call that gives it a prompt, the largest first."""
    found, waiting, asked = [], [(wrapper, chain)], {wrapper, *chain}
    steps = 0
    for scope, way in waiting:
        for caller in callers.of(scope, session):
            cargo = lasting.step(("cargo", *caller), partial(_cargo, caller, session), session)
            steps += cargo.steps
            if steps > _MAX_STEPS:
                waiting.clear()
                break
            longer = {**way, scope: caller}
            if cargo.size >= (_LARGE if only_large else WORTH_PROTECTING) or (cargo.has_clock and not only_large):
                found.append((cargo.size, longer))
            elif cargo.is_passed_on and len(longer) < MAX_CHAIN and len(asked) < _MAX_ASKED:
                if (above := caller.use(session.modules).scope) not in asked:
                    asked.add(above)
                    waiting.append((above, longer))
    return [way for _, way in sorted(found, key=lambda entry: -entry[0])]


def _cargo(caller: Caller, outer: Session) -> _Cargo:
    session = outer.apart(MAX_PROBE_STEPS)
    use = caller.use(session.modules)
    call = use.path[-2]
    assert isinstance(call, ast.Call)
    nodes = [node for node in call.args if node is not use.node][:3]
    nodes += [word.value for word in call.keywords if word.arg is None or _PROMPT_ARGUMENT.search(word.arg)]
    texts: list[Text] = []
    unknowns: list[Opaque] = []
    try:
        at = points.at_use(use, session)
        for node in nodes:
            _collect(expressions.evaluate(node, at), texts, unknowns, 0)
    except (OutOfSteps, TooLarge):
        return _Cargo(_LARGE, False, False, session.steps)
    size = sum(len(text.text) for text in set(texts))
    has_clock = size > 0 and any(one.kind in (Kind.CLOCK, Kind.DATE) for one in unknowns)
    return _Cargo(size, has_clock, any(use.scope in one.pending for one in unknowns), session.steps)


def _collect(value: object, texts: list[Text], unknowns: list[Opaque], depth: int) -> None:
    match value:
        case Opaque():
            unknowns.append(value)
        case Str():
            texts += texts_in(value)
            unknowns += holes.inside(value)
        case Instance(arguments=None):
            unknowns += [value.typed] if value.typed else []
        case _ if depth < _MAX_DEPTH:
            for inner in _contents(value):
                _collect(inner, texts, unknowns, depth + isinstance(value, Map | Instance))


def _contents(value: object) -> list[object]:
    match value:
        case Seq():
            return list(value.parts)
        case Choice():
            return list(value.options)
        case Repeat():
            return [value.body]
        case Splice():
            return [value.value]
        case Map():
            return [value.rest, *(force(entry) for key, entry in value.entries.items() if _may_hold_text(str(key)))]
        case Instance() if given := value.arguments:
            named: list[Value] = [force(entry) for key, entry in given.keywords.items() if _may_hold_text(key)]
            return [*map(force, given.positional[:2]), *named]
    return []


def _may_hold_text(key: str) -> bool:
    return key in CONTENT_KEYS or bool(_PROMPT_ARGUMENT.search(key))
