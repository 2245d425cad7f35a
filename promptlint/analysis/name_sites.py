"""Prompts that show by a name: `system_prompt=`, `request.system_prompt += ...`, and helpers."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from promptlint.analysis import (
    call_requests,
    calls,
    expressions,
    flow,
    holes,
    mappings,
    points,
    role_sites,
    scopes,
    strings,
    writes,
)
from promptlint.analysis.choices import options_of
from promptlint.analysis.frames import Session
from promptlint.analysis.knowledge import Knowledge, snake_case
from promptlint.analysis.modules import FunctionNode, Module, Scope, Use, dotted_name
from promptlint.analysis.requests import Part, Request, Site, Tier, behind_unseen_prompt, system_only
from promptlint.analysis.values import Function, Opaque, Str, Value, force
from promptlint.model.layout import Kind

PATTERNS = (
    re.compile(r"system_(?:prompt|message|instruction|msg|content|template)\w*(?:\s*\+?=(?!=)|\(|: str =|\n)"),
    re.compile(r"SYSTEM_(?:PROMPT|MESSAGE|INSTRUCTION)\w*(?:: str)? = \(?\s*f"),
    re.compile(r"sys_prompt\s*\+?=|developer_(?:prompt|message|instructions)="),
    re.compile(r"system=|instructions?=(?!None)|preamble=|\.instructions\n|dynamic_prompt\n"),
)
_SYSTEM_VARIABLE = re.compile(r"(?:^|_)sys(?:tem)?_(?:prompt|message|instructions?)$")
_LLM_WORDS = re.compile(r"llm|openai|anthropic|claude|gemini|gpt|bedrock|agent|prompt", re.IGNORECASE)
_ONLY_MEASURES = re.compile(r"estimate|count_|_count|num_tokens")
_TEXT_KEYS = ("content", "text", "prompt", "message", "system_prompt")


def find(module: Module, lines: list[int], knowledge: Knowledge) -> Iterator[Site]:
    variables: dict[tuple[Scope, str], Use] = {}
    for use in module.nodes_near(lines):
        match node := use.node:
            case ast.Call():
                yield from _of_call(use, node, knowledge)
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign():
                for variable in (name for target in writes.assigned(node) for name in writes.variables_in(target)):
                    if _SYSTEM_VARIABLE.search(snake_case(variable.rpartition(".")[2])):
                        variables[use.scope, variable] = use
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from _of_function(use, knowledge)
    for (_, variable), use in variables.items():
        is_attribute = "." in variable and knowledge.matches("system-names", variable.rpartition(".")[2].lstrip("_"))
        read = partial(_variable, use, variable, is_attribute)
        yield (
            Site(use, Tier.ROLE, read)
            if is_attribute
            else Site(use, Tier.NAME, read, (use.scope.module, use.node, variable))
        )


def _of_call(use: Use, call: ast.Call, knowledge: Knowledge) -> Iterator[Site]:
    callee = dotted_name(call.func)
    name = callee.rpartition(".")[2]
    if callee == "super.__init__" and use.scope.owner:
        callee = " ".join(map(dotted_name, getattr(use.scope.owner.node, "bases", ())))
    keywords = {keyword.arg for keyword in call.keywords if keyword.arg}
    if knowledge.matches("system-helpers", name):
        yield Site(use, Tier.ROLE, partial(_helper, use))
    elif (
        knowledge.is_keeper(callee)
        or _ONLY_MEASURES.search(use.scope.name)
        or name in ("format", "render", "load", "dict", "Field", "get")
    ):
        return
    elif any(knowledge.matches("system-names", keyword) for keyword in keywords):
        yield Site(use, Tier.SENT if knowledge.is_sender(callee) else Tier.ROLE, partial(_keyword, use, ""))
    elif any(knowledge.matches("generic-system-names", keyword) for keyword in keywords):
        is_evident = not keywords.isdisjoint(("model", "messages", "llm", "max_tokens", "temperature"))
        if is_evident or (_LLM_WORDS.search(callee) and "MCP" not in callee):
            yield Site(use, Tier.ROLE, partial(_keyword, use, ""))
        elif knowledge.is_sender(callee) and _LLM_WORDS.search(use.scope.module.source.text):
            yield Site(use, Tier.NAME, partial(_keyword, use, f"`{name}` sends this to a language model"))


def _of_function(use: Use, knowledge: Knowledge) -> Iterator[Site]:
    function = use.scope.child(use.place)
    inside = Use(function, function.end._replace(position=0), use.path)
    if any(knowledge.matches("system-decorators", decorator) for decorator in function.decorators):
        yield Site(inside, Tier.ROLE, partial(_decorated, function))
    elif _SYSTEM_VARIABLE.search(function.name) and not knowledge.matches("system-helpers", function.name):
        doubt = f"by its name, `{function.name}` gives a system prompt"
        yield Site(inside, Tier.NAME, partial(_returned, function, doubt), (function.module, function.node, ""))


def _system_only(use: Use, callee: str, text: Value, doubt: str = "") -> Request:
    return system_only(use.span, callee, Part(text, use.span), doubt)


def _keyword(use: Use, doubt: str, session: Session) -> Request:
    call, at = use.node, points.at_use(use, session)
    assert isinstance(call, ast.Call)
    arguments = expressions.arguments_of(call, at)
    options = mappings.of_keywords(arguments)
    parts = {name: Part(entry, options.span_of(name)) for name, entry in options.entries.items()}
    if arguments.positional and isinstance(callee := expressions.evaluate(call.func, at), Function):
        names = list(callee.scope.parameters)[callee.receiver is not None :]
        parts |= {
            name: Part(value, arguments.span_of(index))
            for index, (name, value) in enumerate(zip(names, arguments.positional, strict=False))
        }
    request = _system_only(use, dotted_name(call.func), Str(), doubt)
    role_sites.add_siblings(request, options, session)
    words = session.knowledge.words
    request.messages = [parts[name] for name in words["messages-names"] if name in parts]
    request.user = [parts[name] for name in words["user-names"] if name in parts][:1]
    if session.knowledge.is_sender(request.callee) and (request.messages or request.user):
        request.reach = "messages"
    return request


def _helper(use: Use, session: Session) -> Request | None:
    call, at = use.node, points.at_use(use, session)
    assert isinstance(call, ast.Call)
    arguments, callee = expressions.arguments_of(call, at), dotted_name(call.func)
    given = [arguments.keywords[key] for key in _TEXT_KEYS if key in arguments.keywords]
    given += [
        value
        for node, value in zip(call.args, arguments.positional, strict=False)
        if not dotted_name(node).endswith(("_id", ".id"))  # it says whose prompt this is
    ]
    text = next((value for value in map(force, given) if _is_text(value)), None)
    if text is None:
        return None
    text = strings.embed(text, use.span)
    if "append" in callee or "append" in arguments.keywords:
        text = behind_unseen_prompt(text, use.span)
    # `add_system_message` often puts a notice in the conversation, or only on the screen.
    is_plain_add = re.search(r"(add|append)_system_message$", callee)
    opens = "init" in use.scope.name or "add_user_message(" in use.scope.text.partition("add_system_message(")[2]
    return None if is_plain_add and not opens else _system_only(use, callee, text)


def _is_text(value: Value) -> bool:
    return any(
        isinstance(one, Str)
        or (
            isinstance(one, Opaque)
            and one.varies
            and one.kind is not Kind.HISTORY
            and not one.by_name
            and one.kind is not Kind.INPUT
        )
        for one in options_of(value)
    )


def _variable(use: Use, variable: str, is_attribute: bool, session: Session) -> Request:
    if use.scope.parent is None:
        session.runs_once = session.runs_once and "def " not in use.scope.text
        text = scopes.global_value(variable, use.scope.module, use.span, session)
    elif is_attribute and not points.enclosing_loops(use.place):
        text = flow.final_value(variable, session.frame(use.scope), use.span)
    else:
        text = flow.after(variable, points.at_use(use, session), use.span)
    if use.scope.is_class:
        text = holes.once_per_process(text)
    return _system_only(use, variable, text, "" if is_attribute else f"by its name, `{variable}` is a system prompt")


def _decorated(function: Scope, session: Session) -> Request | None:
    """`@agent.instructions` adds a block behind the agent's own instructions."""
    assert isinstance(function.node, FunctionNode) and function.parent and function.place
    request = _returned(function, "", session)
    decorator = function.node.decorator_list[0]
    decorator = decorator.func if isinstance(decorator, ast.Call) else decorator
    if not isinstance(decorator, ast.Attribute):
        return request
    agent = expressions.evaluate(decorator.value, points.at_place(function.parent, function.place, session))
    rows = session.knowledge.sinks_by_word["Agent"]
    if not (isinstance(agent, Opaque) and agent.foreign and agent.foreign.call):
        return request
    row = next((row for row in rows if agent.foreign.name.partition(".")[0] in row.package), None)
    given = holes.given_once(agent.foreign.call) if not function.parent.is_function else agent.foreign.call
    whole = row and call_requests.build(row, "Agent", agent.foreign.parent, given, request.callee, session)
    if not whole or not whole.options:
        return request
    if decorator.attr == "instructions" and any(
        str(key).endswith("_cache_instructions") for key in whole.options.entries
    ):
        return None  # the marker goes between the literal instructions and these
    return replace(whole, sink=request.sink, system=[*whole.system, *request.system])


def _returned(function: Scope, doubt: str, session: Session) -> Request:
    assert isinstance(function.node, FunctionNode) and function.parent and function.place
    text = calls.returned(session.frame(function))
    if function.is_decorated("cache", "lru_cache"):
        text = holes.once_per_process(text)
    if doubt and not session.chain:  # a guess at the role, on top of a guess at the value
        text = holes.rewrite_changing(text, lambda hole: replace(hole, faint=hole.faint or _is_named_input(hole)))
    return system_only(function.span, function.name, Part(text, function.span), doubt)


def _is_named_input(hole: Opaque) -> bool:
    return hole.by_name and hole.kind in (Kind.INPUT, Kind.HISTORY)
