"""Prompts that are plain text: handed to a call which may send it, worded as a prompt, or a template in a constant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.knowledge.knowledge import snake_case
from promptlint.analysis.limits import WORTH_PROTECTING
from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.sites import prompt_files, recognition
from promptlint.analysis.sites.senders import sends
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import clocks, holes, strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Opaque, Str
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Variable
from promptlint.ir.scopes import File
from promptlint.model.layout import Kind

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_SYSTEM = re.compile(r"(?<![a-z])sys(?:tem)?(?![a-z])")
_PLACEHOLDER = re.compile(r"\{\s*[A-Za-z_][\w.]*\s*\}")


def find(file: File, reach: Reach) -> Iterator[Site]:
    for call in dict.fromkeys(_given_a_prompt(file)):
        if (given := _prompt_argument(call)) and _may_send(call, reach):
            yield Site(call, file.scope_of(call), Tier.NAME, partial(_sent, call, given))
    for node in file.sentences:
        store, texts = node.parent, shapes.texts_of(node)
        if isinstance(node, nodes.Literal) and isinstance(store, nodes.Assign) and not file.scope_of(store).is_function:
            name = f"{shapes.dotted(store.target)} {shapes.last_name(store.target)}"
            is_worth = len(texts[0]) >= WORTH_PROTECTING or _SYSTEM.search(snake_case(name))
            if is_worth and reach.knowledge.matches("prompt-constants", name) and _PLACEHOLDER.search(texts[0]):
                yield Site(store, file.scope_of(store), Tier.FILE, partial(_unfilled, store, name))
        if any(map(recognition.addresses_model, texts)) and file.scope_of(node).is_function:
            whole = _whole_text(node, file)
            if reach.may_hold(whole, Mark.SOURCE):
                yield Site(whole, file.scope_of(whole), Tier.WORDING, partial(_worded, whole))


def _given_a_prompt(file: File) -> Iterator[nodes.Call]:
    for table in (file.names, file.fields):
        for name, mentions in table.items():
            for node in mentions if "prompt" in name.lower() else ():
                whole: nodes.Node = node
                while isinstance(whole.parent, nodes.Field | nodes.Index) or shapes.call_of(whole):
                    whole = whole.parent
                if isinstance(whole.parent, nodes.Call):
                    yield whole.parent
    for key, holders in file.keys.items():
        yield from (one for one in (holders if "prompt" in key.lower() else ()) if isinstance(one, nodes.Call))


def _may_send(call: nodes.Call, reach: Reach) -> bool:
    callee, knowledge = shapes.dotted(call.callee), reach.knowledge
    if knowledge.matches("not-chat", callee.lower()) or knowledge.is_keeper(callee):
        return False
    owner = callee.rpartition(".")[0].rpartition(".")[2]
    return knowledge.matches("model-objects", owner) or sends(call, reach)


def _prompt_argument(call: nodes.Call) -> nodes.Expression | None:
    for keyword, node in (*call.keywords, *(("", one) for one in call.positional[:2])):
        names = snake_case(f"{keyword} {shapes.dotted(node)}")
        if "prompt" in names and not _SYSTEM.search(names):
            return node
    return None


def _sent(call: nodes.Call, node: nodes.Expression, session: Session) -> Request | None:
    text, callee, file = session.evaluate(node), shapes.dotted(call.callee), session.index.file_of(call)
    options = (option for option in options_of(text) if isinstance(option, Str))
    if all(sum(len(piece.text) for piece in strings.texts_in(option)) < WORTH_PROTECTING for option in options):
        return None
    request = Request(call.span, callee, "system", user=[Argument(text, node.span)], unseen=("the code that sends it",))
    earlier = (value for name, value in call.keywords if name in session.knowledge.words["messages-names"])
    request.messages = [Argument(holes.source(Kind.HISTORY, file.label(one), one.span), one.span) for one in earlier]
    request.assumptions = (f"`{callee}` sends this to a language model, as the user's message",)
    return request


def _whole_text(node: nodes.Expression, file: File) -> nodes.Expression:
    """The expression that a piece of text is added into."""
    while True:
        parent = node.parent
        if isinstance(parent, nodes.Operator) and parent.operator in ("+", "%"):
            node = parent
        elif isinstance(parent, nodes.Field) and (call := shapes.call_of(parent)):
            node = call
        else:
            return node


def _worded(node: nodes.Expression, session: Session) -> Request:
    """Its role is not known, so only what holds for any message is said of it."""

    def self_evident(hole: Opaque) -> Opaque:
        return (
            hole if hole.kind in holes.SELF_EVIDENT and not hole.by_name else holes.forget(hole, hole.label, hole.span)
        )

    text = holes.rewrite_changing(session.evaluate(node), self_evident)
    request = Request(
        node.span, "a prompt", "system", user=[Argument(text, node.span)], unseen=("the code that sends it",)
    )
    request.assumptions = ("this text is sent to a language model, as its wording suggests",)
    return request


def _unfilled(store: nodes.Assign, name: str, session: Session) -> Request | None:
    """A template that no code was seen to fill: its placeholders are known by their names."""
    file, target = session.index.file_of(store), store.target
    if isinstance(target, nodes.Name) and file.scope_of(store) is file.scope:
        is_used = len(session.names.references(Variable(file.scope, target.name))) > 1
    else:
        word = shapes.last_name(target)
        is_used = (
            bool(session.index.paths_with(f".{word}"))
            or len(session.index.paths_with(f":{word}")) > 1
            or len(file.words.get(word, ())) > 1
        )
    template = session.evaluate(store.value)
    if not is_used or not isinstance(template, Str):
        return None
    # With no sign that it is sent as it reads, only a clock is worth more than a note.
    text = prompt_files.filled(template, file.path, session)
    parts = [
        Argument(
            holes.rewrite_changing(text, lambda one: one if clocks.is_clock(one) else holes.as_guess(one)), store.span
        )
    ]
    is_system = bool(_SYSTEM.search(snake_case(name)))
    request = Request(
        store.span,
        name.partition(" ")[0],
        "template",
        system=parts if is_system else [],
        user=[] if is_system else parts,
    )
    request.unseen = ("the code that sends it",)
    return request
