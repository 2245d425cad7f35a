"""Calls that match a row of `rules/sinks.toml`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.knowledge.knowledge import Knowledge, ends_with, in_package
from promptlint.analysis.knowledge.rows import Sink
from promptlint.analysis.libraries.prompt_templates import PromptTemplate
from promptlint.analysis.limits import MAX_CLIENTS
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.requests import rows
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, mappings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.items import per_call_item
from promptlint.analysis.values.types import (
    Arguments,
    Class,
    Foreign,
    Function,
    Instance,
    Lazy,
    Opaque,
    Partial,
    Seq,
    Splice,
    Str,
    Value,
)
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Caller
from promptlint.ir.names import Outside
from promptlint.ir.scopes import File
from promptlint.model.layout import Kind

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def find(file: File, reach: Reach) -> Iterator[Site]:
    by_word = reach.knowledge.sinks_by_word
    mentions: list[tuple[str, nodes.Name | nodes.Field]] = []
    for word in sorted(by_word.keys() & {*file.names, *file.fields}):
        mentions += [(word, node) for node in (*file.names.get(word, ()), *file.fields.get(word, ()))]
    for one in file.imports:
        if one.member and one.member != one.name and one.member in by_word:
            mentions += [(one.member, node) for node in file.names.get(one.name, ())]
    for word, mention in mentions:
        if any(_may_be(row, word, mention, file, reach) for row in by_word[word] if row.reach != "message"):
            is_built = word[0].isupper() and any(row.reach != "request" for row in by_word[word])
            tier = Tier.SENT if is_built else Tier.CALL
            for caller in _calls(mention, reach):
                decorated = caller.call.parent if isinstance(caller.call.parent, nodes.Function) else None
                scope = reach.index.scope_for(decorated) if decorated else reach.index.scope_of(caller.call)
                yield Site(decorated or caller.call, scope, tier, partial(_read, mention, caller, word))


def _calls(mention: nodes.Expression, reach: Reach) -> list[Caller]:
    """It is called, or handed to a function with its arguments, or kept in a variable."""
    parent = mention.parent
    if isinstance(parent, nodes.Call) and mention in parent.positional:
        later = reach.callers.reached_from(parent) if shapes.last_name(parent) == "partial" else []
        return later or ([Caller(parent, mention, "callback")] if parent.keywords else [])
    return reach.callers.reached_from(mention)


def _may_be(row: Sink, word: str, mention: nodes.Expression, file: File, reach: Reach) -> bool:
    """A quick no, for the many calls of something else that is named `run` or `create`."""
    knowledge, spelled = reach.knowledge, _plain(shapes.dotted(mention), reach.knowledge)
    if row in knowledge.own_sinks or any("." in call and ends_with(spelled, call) for call in row.call):
        return True
    if row.api == "http":
        texts = (text for node in file.sentences for text in shapes.texts_of(node))
        has_endpoint = any(end in text for text in (*texts, *file.words) for end in knowledge.endpoints)
        return has_endpoint or "messages" in file.keys or "contents" in file.keys
    meanings = reach.names.meanings(mention)
    if any(isinstance(one, Outside) and in_package(one.name, row.package) for one in meanings):
        return True
    if meanings and not any(isinstance(one, Outside) for one in meanings):
        return False
    if word in row.call and not knowledge.matches("common-calls", word):
        return True
    imported = (file.syntax.outside_name(one.module, None) for one in file.imports)
    if any(in_package(name, row.package) for name in imported):
        return True
    is_used = (reach.index.paths_with(f"@{name.partition('.')[0]}") for name in row.package)
    return knowledge.matches("travelling-calls", word) and any(is_used)


def _plain(name: str, knowledge: Knowledge) -> str:
    parts = name.replace("()", "").split(".")
    return ".".join(part for part in parts if not knowledge.matches("transparent-fields", part))


def _read(mention: nodes.Expression, caller: Caller, word: str, session: Session) -> Request | None:
    from promptlint.analysis.evaluate import calls, expressions, positions

    call, spelled = caller.call, shapes.dotted(mention)
    at, named_at = positions.at(call, session), positions.at(mention, session)
    owners = list(options_of(expressions.receiver_of(mention, named_at))) if isinstance(mention, nodes.Field) else ()
    template = next((one for one in owners if isinstance(one, PromptTemplate)), None)
    if template and template.model is None:
        return None
    chat, appended = next(filter(None, map(_as_chat, owners)), (None, None))
    if model := template.model if template else chat:
        callee = session.attribute(model, word, call.span)
    else:
        callee = expressions.evaluate(mention, named_at)
    callees, arguments = list(options_of(callee)), expressions.arguments_of(call, at, caller.skipped)
    if isinstance(begun := mention.parent, nodes.Call) and begun is not call and mention in begun.positional:
        early = expressions.arguments_of(begun, named_at, begun.positional.index(mention) + 1)
        arguments = calls.combined(early if named_at.frame.scope.parent else holes.given_once(early), arguments)
    found = _matching_rows(callees, spelled, word, template is not None, session.knowledge)
    receiver = template.model if template else next(iter(owners), None)
    if not found:
        return _to_any_model(receiver, arguments, spelled, word, session)
    row = found[0][0]
    if appended and "appended" in row.messages:
        arguments = replace(arguments, keywords={**arguments.keywords, "appended": appended})
    is_at_import = at.frame.scope.parent is None and not shapes.loops_around(call)
    if is_at_import and row.reach == "agent" and not word.startswith(("run", "iter", "query")):
        arguments = holes.given_once(arguments)  # the agent is only built here
    is_batch = word.endswith("batch") or "prompts" in row.messages
    if is_batch and (inputs := arguments.get(0, row.messages[-1])) and not isinstance(inputs, Str):
        arguments = replace(arguments, positional=[per_call_item(inputs, arguments.span_of(0), "input")], keywords={})
    if isinstance(given := template or (row.api == "llama-index" and arguments.get(0, "prompt")), PromptTemplate):
        arguments = _filled(given, arguments, is_piped=template is not None)
    if isinstance(call.parent, nodes.Function):  # it decorates the function that gives the messages
        messages = Lazy(partial(calls.returned, session.frame(session.index.scope_for(call.parent))))
        arguments = replace(arguments, keywords={**arguments.keywords, "messages": messages})
    built = (rows.build(row, word, foreign, arguments, spelled, session) for row, foreign in found)
    first, *others = [request and session.library.sent(request, session) for request in built]
    if first and template and receiver and not found[0][1]:
        first.model, first.unseen = Argument(receiver, call.span), (*first.unseen, "the model's object")
        first.hidden_marker = "the model's object" * any(
            map(session.index.mentions, session.knowledge.words["markers"])
        )
    return first and replace(first, others=[one for one in others if one])


def _as_chat(owner: Value) -> tuple[Opaque, Seq] | None:
    """A library's object that messages were appended to, and those messages."""
    first = owner.parts[0] if isinstance(owner, Seq) and owner.parts else None
    if isinstance(owner, Seq) and isinstance(first, Splice) and isinstance(first.value, Opaque) and first.value.foreign:
        return first.value, Seq(owner.parts[1:])
    return None


def _to_any_model(
    receiver: Value | None, arguments: Arguments, spelled: str, word: str, session: Session
) -> Request | None:
    """Messages for an object that is not known yet. Its callers may show which model it is."""
    if not (isinstance(receiver, Opaque) and receiver.pending and session.knowledge.matches("travelling-calls", word)):
        return None
    messages = arguments.get(0, "input") or arguments.get(None, "messages")
    turns = messages if isinstance(messages, Opaque) and messages.kind is Kind.HISTORY else None
    is_followed = turns is not None and (bool(turns.pending) or not turns.by_name)
    if not messages or not (isinstance(messages, Seq) or is_followed) or word.endswith("batch"):
        return None
    request = Request(arguments.span, spelled, "messages", unseen=("the code that sends it",))
    request.messages, request.model = [Argument(messages, arguments.span_of(0))], Argument(receiver, arguments.span)
    return request


def _filled(template: PromptTemplate, arguments: Arguments, is_piped: bool) -> Arguments:
    given = arguments.get(0, "input") if is_piped else None
    variables = mappings.as_map(given, arguments.span) if given else mappings.of_keywords(arguments)
    return replace(arguments, positional=[template.filled(variables)], keywords={})


def _matching_rows(
    callees: list[Value], spelled: str, word: str, is_piped: bool, knowledge: Knowledge
) -> list[tuple[Sink, Foreign | None]]:
    """A factory may give any of several vendors' models. Of an SDK's clients, the vendor's own stands for all."""
    found = _matching_row(callees, spelled, word, is_piped, knowledge)
    if found is None or found[1] is None:
        return [found] if found else []
    own = [one for one in callees if not _is_other_sdk(one, found[0], knowledge)]
    if not own:
        return [(found[0], None)]
    if len(callees) == 1:
        return [found]
    each = filter(None, (_matching_row([one], spelled, word, False, knowledge) for one in own))
    known = {foreign.name: (row, foreign) for row, foreign in each if foreign and row is found[0]}

    def rank(name: str) -> int:
        served = (knowledge.platforms[one] for one in name.replace("()", "").split(".") if one in knowledge.platforms)
        return {"custom": 2, "local": 2, "groq": 2, "azure": 1}.get(next(served, "custom"), 0)

    holds_model = found[0].api in ("langchain", "llama-index")
    return [known[name] for name in sorted(known, key=rank)[: MAX_CLIENTS if holds_model else 1]] or [found]


def _is_other_sdk(callee: Value, row: Sink, knowledge: Knowledge) -> bool:
    """One factory may make every vendor's client, but Anthropic's has no `chat.completions`."""
    name = callee.foreign.name if isinstance(callee, Opaque) and callee.foreign else ""
    return not in_package(name, row.package) and in_package(name, knowledge.vendor_packages)


def _matching_row(
    callees: list[Value], spelled: str, word: str, is_piped: bool, knowledge: Knowledge
) -> tuple[Sink, Foreign | None] | None:
    candidates = [row for row in knowledge.sinks_by_word[word] if row.reach != "message"]
    foreigns = [callee.foreign for callee in callees if isinstance(callee, Opaque) and callee.foreign]
    own = [callee.scope.qualified for callee in callees if isinstance(callee, Function | Class)]
    spelled = _plain(spelled, knowledge)
    for row in candidates:
        names = [spelled, *own, *(_plain(foreign.name, knowledge) for foreign in foreigns)]
        if row in knowledge.own_sinks and any(ends_with(name, call) for name in names for call in row.call):
            return row, None
    for foreign in foreigns:
        name = _plain(foreign.name, knowledge)
        for row in candidates:
            if in_package(name, row.package) and any(ends_with(name, call) for call in row.call):
                return (row, foreign) if _is_model(name, row) else None
    if is_piped:
        return next(((row, None) for row in candidates if row.api == "langchain"), None)
    if all(isinstance(callee, Function | Class | Partial | Instance) for callee in callees):
        return None
    for row in candidates:
        for call in row.call:
            is_telling = "." in call or not (knowledge.matches("common-calls", word) or word[0].isupper())
            if is_telling and ends_with(spelled, call) and (row.reach == "request" or row.api == "dspy"):
                return row, foreigns[0] if foreigns else None
    return None


def _is_model(name: str, row: Sink) -> bool:
    """Retrievers, tools, parsers and agents are invoked just as models are."""
    if row.reach != "request" or row.api not in ("langchain", "llama-index", "haystack"):
        return True
    if row.api == "haystack":
        return "Generator." in name
    if row.api == "llama-index":
        return ".llms." in name
    return bool(re.search(r"\.(\w*Chat\w*|init_chat_model)\.", name)) and "History" not in name
