"""Tool definitions that show by their shape or their name, where no SDK call is in sight."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, sequences
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import Map, Seq, Value, changed
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File, Scope
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def find(file: File, reach: Reach) -> Iterator[Site]:
    knowledge = reach.knowledge
    for node in (*file.keys.get("description", ()), *file.fields.get("description", ())):
        scope, entries, store = file.scope_of(node), shapes.entries_of(node), node.parent
        if "description" in entries:
            schemas = (value for key, value in entries.items() if knowledge.matches("schema-keys", key))
            is_tool = "name" in entries and any(not isinstance(one, nodes.List) for one in schemas)  # it is an object
            is_tool = (
                knowledge.matches("tool-classes", shapes.dotted(node)) if isinstance(node, nodes.Call) else is_tool
            )
            if (is_tool and reach.may_hold(node, Mark.SOURCE | Mark.REQUEST)) or (
                is_tool and not isinstance(entries["description"], nodes.Literal)
            ):
                yield Site(node, scope, Tier.NAME, partial(_definition, node))
        elif isinstance(store, nodes.Assign) and store.target is node and isinstance(node, nodes.Field | nodes.Index):
            if knowledge.matches("tool-holders", shapes.last_name(node.owner)) and not isinstance(
                store.value, nodes.Literal
            ):
                yield Site(store, scope, Tier.NAME, partial(_description, store))
    lists = [
        (one, one.positional[0])
        for field in file.fields.get("bind_tools", ())
        if (one := shapes.call_of(field)) and one.positional
    ]
    for call in file.keys.get("tools", ()):
        callee = shapes.dotted(call)
        if isinstance(call, nodes.Call) and (knowledge.is_sender(callee) or knowledge.matches("tool-takers", callee)):
            lists.append((call, shapes.entries_of(call)["tools"]))
    for call, given in lists:
        if reach.may_hold(given, Mark.SOURCE):
            yield Site(call, file.scope_of(call), Tier.NAME, partial(_given, given))
    for function in file.scopes.values():
        if function.is_function and knowledge.matches("tool-builders", function.name) and _makes_tools(function):
            if any(reach.may_hold(one.value, Mark.SOURCE) for one in function.returns if one.value):
                yield Site(function.node, function, Tier.NAME, partial(_returned, function))


def _makes_tools(function: Scope) -> bool:
    found = (node for statement in function.node.body for node in shapes.walk(statement))
    words = [shapes.text_of(node) or shapes.last_name(node) for node in found]
    declared = function.function.returns
    words += [declared.item.name] if declared and declared.item else []
    return any(word.endswith("Tool") or "schema" in word.lower() or word == "function" for word in words)


def request_of(tools: Value, span: Span, scope: Scope, assumption: str = "") -> Request:
    tools = tools if scope.is_function else holes.once_per_process(tools)
    request = Request(
        span, "a tool definition", "system", tools=[Argument(tools, span)], unseen=("the code that sends it",)
    )
    request.assumptions = (assumption,) if assumption else ()
    return request


def _definition(node: nodes.Expression, session: Session) -> Request:
    if isinstance(node, nodes.Call):
        text = shapes.entries_of(node)["description"]
        tool: Value = Map({"description": session.evaluate(text)}, node.span, spans={"description": text.span})
    else:
        tool = each_option(session.evaluate(node), partial(_as_sent, session))
    return request_of(Seq([tool]), node.span, session.index.scope_of(node))


def _as_sent(session: Session, tool: Value) -> Value:
    """A record that has a tool's shape may hold more, such as its author and its date, which no provider takes."""
    if not isinstance(tool, Map):
        return tool
    sent = ("name", "description", *session.knowledge.words["schema-keys"])
    return changed(tool, entries={key: entry for key, entry in tool.entries.items() if key in sent})


def _description(store: nodes.Assign, session: Session) -> Request:
    tool = Map({"description": session.evaluate(store.value)}, store.span)
    return request_of(
        Seq([tool]), store.span, session.index.scope_of(store), "this describes a tool to a language model"
    )


def _given(tools: nodes.Expression, session: Session) -> Request:
    return request_of(_only_order(session.evaluate(tools), tools.span), tools.span, session.index.scope_of(tools))


def _returned(function: Scope, session: Session) -> Request:
    from promptlint.analysis.evaluate import calls

    def listed(option: Value) -> Value:
        return option if isinstance(option, Seq) and not option.is_set else Seq()

    tools = _only_order(each_option(calls.returned(session.frame(function)), listed), function.span)
    return request_of(tools, function.span, function, f"by its name, `{function.name}` gives a language model's tools")


def _only_order(tools: Value, span: Span) -> Value:
    """Each definition has a site of its own, and reading them all again is costly."""
    return sequences.map_items(
        tools, lambda _: Seq([holes.unknown("a tool", span, "only its place is read here")]), span
    )
