"""Prompts that show by a name: `system_prompt=`, `request.system_prompt += ...`, and helpers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.knowledge.knowledge import Knowledge, snake_case
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request, behind_unseen_prompt, system_only
from promptlint.analysis.sites import system_messages
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Opaque, Str, Value
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.names import Variable
from promptlint.ir.scopes import File, Scope
from promptlint.model.layout import Kind

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_TEXT_KEYS = ("content", "text", "prompt", "message", "system_prompt")


def find(file: File, reach: Reach) -> Iterator[Site]:
    knowledge = reach.knowledge
    keys = (
        key
        for key in file.keys
        if knowledge.matches("system-names", key) or knowledge.matches("generic-system-names", key)
    )
    holders = (one if isinstance(one, nodes.Call) else one.parent for key in keys for one in file.keys[key])
    for call in dict.fromkeys(one for one in holders if isinstance(one, nodes.Call)):
        yield from _of_call(call, file, knowledge)
    last: dict[tuple[Scope, str], nodes.Assign] = {}
    for table in (file.names, file.fields):
        for name, mentions in table.items():
            if knowledge.matches("system-helpers", name):
                helpers = filter(None, map(shapes.call_of, mentions))
                yield from (Site(call, file.scope_of(call), Tier.ROLE, partial(_helper, call)) for call in helpers)
            elif knowledge.matches("system-variables", shapes.plain(name)):
                for mention in mentions:
                    store, path = shapes.statement_of(mention), writes.path_of(mention)
                    if isinstance(store, nodes.Assign) and store.target is mention and path and not path.hops:
                        last[file.scope_of(store), path.variable] = store
    for (scope, variable), store in last.items():
        is_field = "." in variable and knowledge.matches("system-names", variable.rpartition(".")[2].lstrip("_"))
        yield Site(store, scope, Tier.ROLE if is_field else Tier.NAME, partial(_variable, store, variable, is_field))
    for function in file.scopes.values():
        if not function.is_function:
            continue
        taker = function.node.parent.parent if function.is_closure else None
        wrappers = [shapes.last_name(taker)] if isinstance(taker, nodes.Call) else function.decorators
        if any(knowledge.matches("system-decorators", wrapper) for wrapper in wrappers):
            yield Site(function.node, function, Tier.ROLE, partial(_returned, function, ""))
        elif knowledge.matches("system-variables", function.name) and not knowledge.matches(
            "system-helpers", function.name
        ):
            assumption = f"by its name, `{function.name}` gives a system prompt"
            yield Site(function.node, function, Tier.NAME, partial(_returned, function, assumption))


def _of_call(call: nodes.Call, file: File, knowledge: Knowledge) -> Iterator[Site]:
    scope, callee, name = file.scope_of(call), shapes.dotted(call.callee), shapes.last_name(call)
    if name == nodes.CONSTRUCTOR and scope.owner and isinstance(scope.owner.node, nodes.Class):
        callee = " ".join(map(shapes.dotted, scope.owner.node.bases))
    keys = list(shapes.entries_of(call))

    def has(words: str) -> bool:
        return any(knowledge.matches(words, key) for key in keys)

    if (
        knowledge.is_keeper(callee)
        or knowledge.matches("holders", name)
        or knowledge.matches("measurers", scope.named.name)
    ):
        return
    if has("system-names"):
        yield Site(call, scope, Tier.SENT if knowledge.is_sender(callee) else Tier.ROLE, partial(_keyword, call, ""))
    elif not has("generic-system-names"):
        return
    elif has("model-options") or (knowledge.matches("model-words", callee) and "MCP" not in callee):
        yield Site(call, scope, Tier.ROLE, partial(_keyword, call, ""))
    elif knowledge.is_sender(callee) and any(
        knowledge.matches("model-words", one) for one in (*file.names, *file.fields)
    ):
        yield Site(call, scope, Tier.NAME, partial(_keyword, call, f"`{name}` sends this to a language model"))


def _keyword(call: nodes.Call, assumption: str, session: Session) -> Request:
    from promptlint.analysis.evaluate import expressions, positions

    options = system_messages.options_of_call(call, session)
    given = system_messages.by_plain_name(options)
    at = positions.at(call, session)
    for function in session.names.callees(call)[:1]:
        for name, node in zip(function.positional, call.positional, strict=False):
            given.setdefault(snake_case(name), Argument(expressions.later(node, at), node.span))
    request = system_only(call.span, shapes.dotted(call.callee), Argument(Str(), call.span), assumption)
    system_messages.add_siblings(request, options, session)
    words = session.knowledge.words
    request.messages = [given[name] for name in words["messages-names"] if name in given]
    request.user = [given[name] for name in words["user-names"] if name in given][:1]
    if session.knowledge.is_sender(request.callee) and (request.messages or request.user):
        request.reach = "messages"
    return request


def _helper(call: nodes.Call, session: Session) -> Request | None:
    name, named = snake_case(shapes.last_name(call)), shapes.entries_of(call)
    # An argument that is named as an ID says whose prompt this is.
    plain = (node for node in call.positional if snake_case(shapes.last_name(node)).rpartition("_")[2] != "id")
    given = map(session.evaluate, (*(named[key] for key in _TEXT_KEYS if key in named), *plain))
    value = next(filter(_is_text, given), None)
    if value is None:
        return None
    text = strings.embed(value, call.span)
    if "append" in name or "append" in named:
        text = behind_unseen_prompt(text, call.span)
    # `add_system_message` often puts a notice in the conversation, or only on the screen.
    if name in ("add_system_message", "append_system_message") and not _opens(call, session):
        return None
    return system_only(call.span, shapes.dotted(call.callee), Argument(text, call.span), "")


def _opens(call: nodes.Call, session: Session) -> bool:
    scope = session.index.scope_of(call)
    calls = shapes.calls_in(scope.node.body)
    is_followed = any(snake_case(shapes.last_name(one)) == "add_user_message" and one.span > call.span for one in calls)
    return is_followed or scope.name == nodes.CONSTRUCTOR or "init" in scope.name


def _is_text(value: Value) -> bool:
    def is_made(one: Opaque) -> bool:
        return one.varies and not one.by_name and one.kind not in (Kind.HISTORY, Kind.INPUT)

    return any(isinstance(one, Str) or (isinstance(one, Opaque) and is_made(one)) for one in options_of(value))


def _variable(store: nodes.Assign, variable: str, is_field: bool, session: Session) -> Request:
    from promptlint.analysis.evaluate import flow, outer_names, positions

    scope, span, name = session.index.scope_of(store), store.span, shapes.plain(variable)
    if scope.parent is None and variable in scope.bindings:
        text = outer_names.global_value(Variable(scope, variable), span, session)
    elif is_field and not shapes.loops_around(store):
        text = flow.final_value(variable, session.frame(scope), span)
    else:
        text = flow.after(variable, store, positions.at(store, session).frame, span)
    if scope.is_class:
        text = holes.once_per_process(text)
    return system_only(
        span, name, Argument(text, span), "" if is_field else f"by its name, `{name}` is a system prompt"
    )


def _returned(function: Scope, assumption: str, session: Session) -> Request:
    from promptlint.analysis.evaluate import calls

    text = calls.returned(session.frame(function))
    if function.is_decorated("cache", "lru_cache"):
        text = holes.once_per_process(text)
    if assumption and not session.chain:  # a guess at the role, on top of a guess at the value
        text = holes.rewrite_changing(text, lambda hole: holes.as_guess(hole) if _is_named_input(hole) else hole)
    return system_only(function.span, function.name, Argument(text, function.span), assumption)


def _is_named_input(hole: Opaque) -> bool:
    return hole.by_name and hole.kind in (Kind.INPUT, Kind.HISTORY)
