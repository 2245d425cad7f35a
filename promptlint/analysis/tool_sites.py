"""Tool definitions that show by their shape or their name, where no SDK call is in sight."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from promptlint.analysis import calls, expressions, holes, mappings, points, sequences
from promptlint.analysis.choices import each_option
from promptlint.analysis.frames import Session
from promptlint.analysis.knowledge import Knowledge
from promptlint.analysis.modules import Module, Scope, Use, dotted_name
from promptlint.analysis.requests import Part, Request, Site, Tier
from promptlint.analysis.values import Map, Seq, Value
from promptlint.model.spans import Span

PATTERNS = (
    re.compile(r"""description["']?\]?\s*[:=]\s*\(?\s*(?:f["']|[a-z_.]+\(|"[^"\n]*" \+)"""),
    re.compile(r"tools=(?!None|\[\]|tools\b)|bind_tools\("),
    re.compile(r"def _?(?:get|build|make|create|load)_\w*(?:tools|tool_(?:definitions|schemas|specs))\("),
)
_SCHEMA_KEYS = frozenset({"input_schema", "parameters", "inputSchema"})
_TOOL_CLASS = re.compile(r"Tool$|ToolDefinition$|Tool\.from_\w+$|(^|[._])tool$")
_BUILDS_TOOLS = re.compile(r"Tool\b|[sS]chema|\Wfunction\W[:,]")
_TAKES_TOOLS = re.compile(r"(?:Agent|GenerationConfig|LLM)$")
_DESCRIPTION = re.compile(r"""(?:tool|schema|function)\w*\W*(?:\.description|\[["']description["']\])$""")


def find(module: Module, lines: list[int], knowledge: Knowledge) -> Iterator[Site]:
    for use in module.nodes_near(lines):
        match node := use.node:
            case ast.Dict(keys=keys) if _is_tool({key.value for key in keys if isinstance(key, ast.Constant)}):
                yield Site(use, Tier.NAME, partial(_definition, use))
            case ast.Call():
                yield from _of_call(use, node, knowledge)
            case ast.Assign(targets=[target]) if _DESCRIPTION.search(module.text_of(target)):
                yield Site(use, Tier.NAME, partial(_description, use, node.value))
            case ast.FunctionDef() | ast.AsyncFunctionDef() if PATTERNS[2].match(f"def {node.name}("):
                function = use.scope.child(use.place)
                inside = Use(function, function.end._replace(position=0), use.path)
                if _BUILDS_TOOLS.search(function.text):
                    yield Site(inside, Tier.NAME, partial(_returned, function), (function.module, function.node, ""))


def _is_tool(keys: set[object]) -> bool:
    return {"name", "description"} <= keys and not _SCHEMA_KEYS.isdisjoint(keys)


def _of_call(use: Use, call: ast.Call, knowledge: Knowledge) -> Iterator[Site]:
    callee, keywords = dotted_name(call.func), {word.arg: word.value for word in call.keywords}
    if "description" in keywords and _TOOL_CLASS.search(callee):
        yield Site(use, Tier.NAME, partial(_definition, use))
    elif callee.endswith("bind_tools") and call.args:
        yield Site(use, Tier.NAME, partial(_given, use, call.args[0]))
    elif "tools" in keywords and (knowledge.is_sender(callee) or _TAKES_TOOLS.search(callee)):
        yield Site(use, Tier.NAME, partial(_given, use, keywords["tools"]))


def _request(tools: Value, span: Span, scope: Scope, doubt: str = "") -> Request:
    tools = tools if scope.is_function else holes.once_per_process(tools)
    request = Request(span, "a tool definition", "system", tools=[Part(tools, span)], doubts=(doubt,) if doubt else ())
    request.unseen = ("the code that sends it",)
    return request


def _definition(use: Use, session: Session) -> Request:
    assert isinstance(use.node, ast.expr)
    at = points.at_use(use, session)
    if isinstance(use.node, ast.Call):
        given = mappings.of_keywords(expressions.arguments_of(use.node, at))
        tool: Value = Map({"description": given.entries["description"]}, use.span, spans=given.spans)
    else:
        tool = expressions.evaluate(use.node, at)
    return _request(Seq([tool]), use.span, use.scope)


def _description(use: Use, text: ast.expr, session: Session) -> Request:
    tool = Map({"description": expressions.evaluate(text, points.at_use(use, session))}, use.span)
    return _request(Seq([tool]), use.span, use.scope, "this describes a tool to a language model")


def _given(use: Use, tools: ast.expr, session: Session) -> Request:
    at = points.at_use(use, session)
    return _request(_only_order(expressions.evaluate(tools, at), at.span(tools)), at.span(tools), use.scope)


def _returned(function: Scope, session: Session) -> Request:
    def listed(option: Value) -> Value:
        return option if isinstance(option, Seq) and not option.is_set else Seq()

    tools = _only_order(each_option(calls.returned(session.frame(function)), listed), function.span)
    return _request(tools, function.span, function, f"by its name, `{function.name}` gives a language model's tools")


def _only_order(tools: Value, span: Span) -> Value:
    """Each definition has a site of its own, and reading them all again is costly."""
    return sequences.map_items(
        tools, lambda _: Seq([holes.unknown("a tool", span, "only its place is read here")]), span
    )
