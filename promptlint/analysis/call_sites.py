"""Calls that match a row of `rules/sinks.toml`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from promptlint.analysis import access, call_requests, chains, expressions, holes, loops, mappings, points, roles
from promptlint.analysis.choices import options_of
from promptlint.analysis.frames import Session
from promptlint.analysis.knowledge import Knowledge, Sink, ends_with
from promptlint.analysis.modules import Module, Use, dotted_name
from promptlint.analysis.requests import Request, Site, Tier
from promptlint.analysis.values import Arguments, Class, Foreign, Function, Instance, Opaque, Partial, Value
from promptlint.workspace.project import Project

_API_PATHS = re.compile(r"completions|v1/messages|enerateContent|/responses")


def words_in(text: str, knowledge: Knowledge, project: Project) -> list[str]:
    """The names of the sinks that a file may call."""

    def may_call(word: str, row: Sink) -> bool:
        if row.reach == "message" or (row.api == "http" and not _API_PATHS.search(text) and '"messages"' not in text):
            return False
        calls = [call for call in row.call if ends_with(call, word)]
        if any("." in call and call in text for call in calls):
            return True
        if word not in calls or not re.search(rf"{word}(?<!\w{word})[(,)\[]", text):
            return False
        if not knowledge.matches("common-calls", word) or not row.package or any(name in text for name in row.package):
            return True
        return knowledge.matches("travelling-calls", word) and any(map(project.mentioning, row.package))

    rows = knowledge.sinks_by_word.items()
    return [word for word, sinks in rows if word in text and any(may_call(word, row) for row in sinks)]


def find(module: Module, words: list[str]) -> Iterator[Site]:
    for word in words:
        aliases = re.findall(rf"{word}(?<!\w{word}) as (\w+)", module.source.text)
        for use in (use for name in dict.fromkeys([word, *aliases]) for use in module.uses(name)):
            if len(use.path) > 1 and isinstance(generic := use.path[-2], ast.Subscript) and generic.value is use.node:
                use = use.outer  # `Agent[Deps, str](...)`
            call = use.path[-2] if len(use.path) > 1 else None
            if isinstance(call, ast.Call) and (call.func is use.node or (use.node in call.args and call.keywords)):
                yield Site(use.outer, Tier.SENT if word[0].isupper() else Tier.CALL, partial(_read, use, word))


def _read(use: Use, word: str, session: Session) -> Request | None:
    call, node = use.path[-2], use.node
    assert isinstance(call, ast.Call) and isinstance(node, ast.expr)
    at = points.at_use(use, session)
    span, spelled = at.span(call), dotted_name(node)
    receivers = [expressions.evaluate(node.value, at)] if isinstance(node, ast.Attribute) else []
    receivers = [option for receiver in receivers for option in options_of(receiver)]
    chain = next((one for one in receivers if isinstance(one, chains.Chain)), None)
    if chain and chain.model is None:
        return None
    if chain and chain.model:
        callees = [access.attribute(chain.model, word, span, session)]
    else:
        callees = [expressions.evaluate(node, at)]
    callees = [option for callee in callees for option in options_of(callee)]
    found = _matching_row(callees, spelled, word, chain is not None, session)
    if found is None:
        return None
    row, foreign = found
    arguments = expressions.arguments_of(call, at, skip=0 if call.func is node else call.args.index(node) + 1)
    if session.runs_once and row.reach == "agent" and not word.startswith(("run", "iter", "query")):
        session.runs_once = False  # the agent is only built here
        arguments = holes.given_once(arguments)
    if word.endswith("batch") and (inputs := arguments.get(0, "inputs")):
        arguments = replace(
            arguments, positional=[loops.per_call_item(inputs, arguments.span_of(0), "input")], keywords={}
        )
    if isinstance(template := chain or (row.api == "llama-index" and arguments.get(0, "prompt")), chains.Chain):
        arguments = _filled(template, arguments, is_piped=chain is not None)
    return call_requests.build(row, word, foreign, arguments, spelled, session)


def _filled(template: chains.Chain, arguments: Arguments, is_piped: bool) -> Arguments:
    given = arguments.get(0, "input") if is_piped else None
    variables = mappings.as_map(given, arguments.span) if given else mappings.of_keywords(arguments)
    return replace(arguments, positional=[template.filled(variables)], keywords={})


def _matching_row(
    callees: list[Value], spelled: str, word: str, is_chain: bool, session: Session
) -> tuple[Sink, Foreign | None] | None:
    knowledge = session.knowledge
    rows = [row for row in knowledge.sinks_by_word[word] if not roles.role_of_class(word, session)]
    foreigns = [callee.foreign for callee in callees if isinstance(callee, Opaque) and callee.foreign]
    own = [callee.scope.qualified for callee in callees if isinstance(callee, Function | Class)]
    for row in rows:
        names = [spelled, *own, *(foreign.name.replace("()", "") for foreign in foreigns)]
        if row in knowledge.own_sinks and any(ends_with(name, call) for name in names for call in row.call):
            return row, None
    for foreign in foreigns:
        name = foreign.name.replace("()", "")
        for row in rows:
            if name.partition(".")[0] in row.package and any(ends_with(name, call) for call in row.call):
                return (row, foreign) if _is_model(name, row) else None
    if is_chain:
        return next(((row, None) for row in rows if row.api == "langchain"), None)
    if all(isinstance(callee, Function | Class | Partial | Instance) for callee in callees):
        return None
    for row in rows:
        for call in row.call:
            is_telling = "." in call or not (knowledge.matches("common-calls", word) or word[0].isupper())
            if is_telling and ends_with(spelled, call) and (row.reach == "request" or row.api == "dspy"):
                return row, foreigns[0] if foreigns else None
    return None


def _is_model(name: str, row: Sink) -> bool:
    """Retrievers, tools, parsers and agents are invoked just as models are."""
    if row.reach != "request" or row.api not in ("langchain", "llama-index"):
        return True
    return (
        ".llms." in name
        if row.api == "llama-index"
        else bool(re.search(r"\.(\w*Chat\w*|init_chat_model)\.", name)) and "History" not in name
    )
