"""Prompts that code takes without keywords: by a setter, a parameter, or pairs of keys and values."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING

from promptlint.analysis.builders.rows import table_of
from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.libraries import roles
from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request, system_only
from promptlint.analysis.sites import tools
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values.choices import keep_options
from promptlint.analysis.values.types import Map, Opaque, Seq, Str
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.callers import arguments_for
from promptlint.ir.scopes import File, Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_Found = Iterator[tuple[nodes.Call, nodes.Expression, str]]  # a call, its prompt, and what is assumed


def find(file: File, reach: Reach) -> Iterator[Site]:
    if table_of(file.syntax.name).builders:
        for finder in (_set_by_name, _passed_by_position, _put_by_key, _beside_a_role):
            for call, text, assumption in finder(file, reach):
                if _converts_a_role(call):
                    continue
                scope = reach.index.scope_of(call)
                yield Site(call, scope, Tier.NAME if assumption else Tier.ROLE, partial(_read, call, text, assumption))
        for node, text in _descriptions(file, reach):
            if reach.may_hold(text, Mark.SOURCE):
                yield Site(node, file.scope_of(node), Tier.NAME, partial(_read_tool, node, text))


def _converts_a_role(call: nodes.Call) -> bool:
    """Under `case SYSTEM`, code passes on a message that has its own site, wherever in the conversation it stands."""
    tests = (one.test for one, block in shapes.enclosing(call) if isinstance(one, nodes.If) and block is one.then)
    return any(_is_system(node) for test in tests for node in shapes.walk(test))


def _is_system(node: nodes.Node) -> bool:
    return roles.role_named(shapes.text_of(node) or shapes.last_name(node)) == "system"


def _set_by_name(file: File, reach: Reach) -> _Found:
    knowledge = reach.knowledge
    uses_models = any(knowledge.matches("model-words", f"{one.module}.{one.member}".lower()) for one in file.imports)
    for name, mentions in (*file.fields.items(), *file.names.items()):
        if knowledge.matches("system-setters", name):
            assumption = ""
        elif uses_models and knowledge.matches("generic-system-setters", name):
            assumption = f"`{name}` sets a system prompt"
        else:
            continue
        calls = (call for call in map(shapes.call_of, mentions) if call and call.positional and name[0].islower())
        yield from ((call, call.positional[0], assumption) for call in calls)


def _descriptions(file: File, reach: Reach) -> Iterator[tuple[nodes.Node, nodes.Expression]]:
    """What a tool's builder is given, and what a tool's class holds or returns."""
    for mention in file.fields.get("description", ()):
        call, store = shapes.call_of(mention), mention.parent
        if (
            call
            and call.positional
            and any(map(reach.knowledge.matches, repeat("tool-types"), shapes.dotted(call).split(".")))
        ):
            yield call, call.positional[0]
        elif (
            isinstance(store, nodes.Assign) and store.target is mention and _is_tool(file.scope_of(store).owner, reach)
        ):
            yield store, store.value
    for call in file.keys.get("description", ()):
        if shapes.last_name(call) == nodes.CONSTRUCTOR and _is_tool(file.scope_of(call).owner, reach):
            yield call, shapes.entries_of(call)["description"]
    for method in file.scopes.values():
        if method.name in ("description", "getDescription") and _is_tool(method.owner, reach):
            yield from ((one, one.value) for one in method.returns if one.value)


def _is_tool(kind: Scope | None, reach: Reach) -> bool:
    names = [kind.name, *map(shapes.last_name, kind.node.bases)] if kind and isinstance(kind.node, nodes.Class) else []
    return any(reach.knowledge.matches("tool-types", name) for name in names)


def _read_tool(node: nodes.Node, text: nodes.Expression, session: Session) -> Request:
    tool = Map({"description": session.evaluate(text)}, node.span, spans={"description": text.span})
    return tools.request_of(
        Seq([tool]), node.span, session.index.scope_of(node), "this describes a tool to a language model"
    )


def _passed_by_position(file: File, reach: Reach) -> _Found:
    knowledge = reach.knowledge
    for function in file.scopes.values():
        names = [name for name in function.parameters if knowledge.matches("system-names", name)]
        if names and not function.is_closure and _may_send(function.title, knowledge):
            for caller in reach.callers.of(function):
                yield from ((caller.call, text, "") for text in arguments_for(function, names[0], caller)[:1])


def _may_send(function: str, knowledge: Knowledge) -> bool:
    return not knowledge.is_keeper(function) and not knowledge.matches("measurers", function)


def _put_by_key(file: File, reach: Reach) -> _Found:
    """The key may be a constant, which is then named as its text is."""
    for name in file.syntax.mutators:
        for call in filter(None, map(shapes.call_of, file.fields.get(name, ()))):
            key = len(call.positional) == 2 and (
                shapes.text_of(call.positional[0]) or shapes.last_name(call.positional[0])
            )
            if key and reach.knowledge.matches("system-keys", key):
                if key != "system" or "messages" in file.words:
                    yield call, call.positional[1], f"by its key, `{key}` is a system prompt"


def _beside_a_role(file: File, reach: Reach) -> _Found:
    """`put("role", "system")` or `role(SYSTEM)`, and the content that is given to the same object next."""
    for name, mentions in file.fields.items():
        is_setter = reach.knowledge.matches("role-setters", name)
        for call in filter(None, map(shapes.call_of, mentions if is_setter or name in file.syntax.mutators else ())):
            key, role = _pair(call)
            if key == "role" and role and _is_system(role):
                statement = shapes.statement_of(call)
                for other in (*_chain(call), *_next_calls(statement)):
                    if (pair := _pair(other))[0] in ("content", "text") and pair[1]:
                        yield other, pair[1], ""
                        break


def _pair(call: nodes.Call) -> tuple[str, nodes.Expression | None]:
    if len(call.positional) == 2:
        return shapes.text_of(call.positional[0]) or "", call.positional[1]
    return shapes.last_name(call).removeprefix("set").removeprefix("with").lower(), next(iter(call.positional), None)


def _chain(call: nodes.Call) -> list[nodes.Call]:
    while isinstance(call.parent, nodes.Field) and (outer := shapes.call_of(call.parent)):
        call = outer
    return writes.chained_calls(call)


def _next_calls(statement: nodes.Statement) -> Iterator[nodes.Call]:
    for later in statement.block[statement.position + 1 : statement.position + 3]:
        if isinstance(later, nodes.Do | nodes.Assign) and isinstance(later.value, nodes.Call):
            yield from writes.chained_calls(later.value)


def _read(call: nodes.Call, node: nodes.Expression, assumption: str, session: Session) -> Request | None:
    text = keep_options(session.evaluate(node), lambda one: isinstance(one, Str | Opaque))
    return system_only(call.span, shapes.dotted(call.callee), Argument(text, node.span), assumption) if text else None
