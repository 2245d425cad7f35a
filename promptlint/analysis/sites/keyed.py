"""System prompts that are stored under a key, or written into a message that other code made."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.knowledge.knowledge import Knowledge, snake_case
from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request, behind_unseen_prompt, system_only
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Value
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def find(file: File, reach: Reach) -> Iterator[Site]:
    knowledge = reach.knowledge
    for key, holders in file.keys.items():
        is_generic = knowledge.matches("generic-system-names", key)
        for holder in holders if is_generic or knowledge.matches("system-names", key) else ():
            store = _store_into(holder)
            value = (
                store.value
                if store
                else shapes.entries_of(holder).get(key)
                if isinstance(holder, nodes.Record)
                else None
            )
            if value is None or isinstance(value, nodes.Literal | nodes.Constant | nodes.List | nodes.Record):
                continue
            if not is_generic or _is_beside_a_prompt(holder, file) or _is_from_hook(holder, file, knowledge):
                yield _site(store or holder, value, f"by its key, `{key}` is a system prompt", file)
    for content in (*file.keys.get("content", ()), *file.fields.get("content", ())):
        if (store := _store_into(content)) and isinstance(content, nodes.Index | nodes.Field):
            yield from _written_into(content.owner, store, file, knowledge)
        elif isinstance(content, nodes.Record) and "role" not in (entries := shapes.entries_of(content)):
            copied = (one for key, one in content.entries if key is None)
            if "content" in entries and any(_is_system(one, content, file, knowledge) for one in copied):
                yield _site(content, entries["content"], "", file)
    for field in file.fields.get("system", ()):
        call = shapes.call_of(field.parent) if isinstance(field.parent, nodes.Field) else None
        if call and call.positional and shapes.last_name(call) in file.syntax.mutators:
            if reach.may_hold(call.positional[-1], Mark.SENTENCE):
                assumption = f"by its name, `{shapes.dotted(field)}` holds the parts of a system prompt"
                yield Site(call, file.scope_of(call), Tier.NAME, partial(_added, call, assumption))
    for word in file.words.get("system", ()):
        if isinstance(call := word.parent, nodes.Call) and (text := _opening_message(call, word, file, knowledge)):
            yield _site(call, text, "this system message opens the conversation", file)


def _store_into(target: nodes.Node) -> nodes.Assign | None:
    store = shapes.statement_of(target)
    return store if isinstance(store, nodes.Assign) and store.target is target else None


def _is_beside_a_prompt(node: nodes.Node, file: File) -> bool:
    scope = file.scope_of(node)
    return any(
        file.scope_of(one) is scope for word in ("messages", "session.update") for one in file.words.get(word, ())
    )


def _is_from_hook(record: nodes.Node, file: File, knowledge: Knowledge) -> bool:
    """Whether a framework's callback returns it, to change the next request."""
    closure = file.scope_of(record).node.parent
    hooks = (value for key, value in shapes.entries_of(closure.parent).items() if key in knowledge.words["hooks"])
    return isinstance(shapes.statement_of(record), nodes.Return) and any(one is closure for one in hooks)


def _is_system(message: nodes.Expression, use: nodes.Node, file: File, knowledge: Knowledge) -> bool:
    """Whether a message is the system message: by its name, by a test around its use, or by how it was found."""
    from promptlint.analysis.evaluate import conditions

    if snake_case(shapes.last_name(message)).endswith(("system_message", "system_msg", "sys_message", "sys_msg")):
        return True
    root, scope = shapes.dotted(message).partition(".")[0], file.scope_of(use)
    guards = [one.test for one, block in shapes.enclosing(use) if isinstance(one, nodes.If) and block is one.then]
    guards += [use.parent.test] if isinstance(use.parent, nodes.Conditional) and use.parent.yes is use else []
    tests = [test for test in guards if any(shapes.dotted(one) == root for one in shapes.walk(test))]
    found = message.key if isinstance(message, nodes.Index) else message
    match scope.bindings.get(found.name, ()) if isinstance(found, nodes.Name) else ():
        case [nodes.Assign(value=nodes.Call() as search)]:
            bodies = (one.function.body for one in search.positional if isinstance(one, nodes.Closure))
            tests += [one.value for body in bodies for one in body if isinstance(one, nodes.Return) and one.value]
    return any(conditions.picks_system(test, knowledge) for test in tests)


def _written_into(message: nodes.Expression, store: nodes.Assign, file: File, knowledge: Knowledge) -> Iterator[Site]:
    if _is_system(message, store, file, knowledge):
        yield _site(store, store.value, "", file)
    elif isinstance(message, nodes.Index) and getattr(message.key, "value", None) == 0:
        if snake_case(shapes.last_name(message.owner)).endswith(("messages", "msgs")):
            yield _site(store, store.value, "the first message is the system prompt", file, may_be_users=True)


def _opening_message(call: nodes.Call, role: nodes.Node, file: File, knowledge: Knowledge) -> nodes.Expression | None:
    """`add_message("system", text)` is more often a notice, unless it comes first."""

    def adds(one: nodes.Node) -> bool:
        return isinstance(one, nodes.Call) and snake_case(shapes.last_name(one)).endswith("_message")

    given, scope = shapes.arguments_of(call), file.scope_of(call)
    if (
        len(given) < 2
        or given[0] is not role
        or not snake_case(shapes.last_name(call)).endswith(("add_message", "append_message"))
    ):
        return None
    others = [one for statement in scope.node.body for one in shapes.walk(statement) if adds(one) and one is not call]
    if any(one.span < call.span for one in others):
        return None
    adds_user = any(shapes.text_of(part) == "user" for one in others for part in shapes.children(one))
    return given[1] if adds_user or knowledge.matches("starters", scope.name) else None


def _site(node: nodes.Node, value: nodes.Expression, assumption: str, file: File, may_be_users: bool = False) -> Site:
    return Site(node, file.scope_of(node), Tier.NAME, partial(_read, node, value, assumption, may_be_users))


def _added(call: nodes.Call, assumption: str, session: Session) -> Request:
    part = call.positional[-1]
    text = behind_unseen_prompt(strings.embed(session.evaluate(part), part.span), call.span)
    return system_only(call.span, "a system prompt", Argument(text, part.span), assumption)


def _read(node: nodes.Node, value: nodes.Expression, assumption: str, may_be_users: bool, session: Session) -> Request:
    if isinstance(node, nodes.Assign) and isinstance(value, nodes.Operator) and shapes.is_augmented(node):
        value = value.operands[1]
        text: Value = behind_unseen_prompt(strings.embed(session.evaluate(value), value.span), node.span)
    else:
        text = session.evaluate(value)
    if may_be_users:
        text = holes.rewrite_changing(text, lambda one: one if one.kind in holes.SELF_EVIDENT else holes.as_guess(one))
    return system_only(node.span, "a system prompt", Argument(text, value.span), assumption)
