"""A framework's switch that puts the time in the system prompt gives way to a sentence in each user's message."""

from typing import Any

from promptlint.config.tables import load_table
from promptlint.fixes import meaning
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Draft
from promptlint.fixes.editor import Piece, Printed, Unfixable
from promptlint.fixes.flow import reads
from promptlint.fixes.patch import Patch
from promptlint.fixes.sentences import GAP
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Writings
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside, Variable
from promptlint.ir.nodes import Expression, Node
from promptlint.model.layout import Block, Layout, Segment

Row = dict[str, Any]


def row_for(layout: Layout, value: Segment | None) -> Row | None:
    label = value.hole.label if value and value.hole else ""
    return next(
        (row for row in load_table("fixes")["clock"] if row["api"] == layout.api and label in row["switch"]), None
    )


def moved(row: Row, layout: Layout, codebase: Codebase) -> Draft:
    patch, writings, agent = Patch(codebase), Writings(codebase), codebase.expression(layout.sink)
    given = shapes.entries_of(agent)
    switch = next((name for name in row["switch"] if name in given), "")
    if not switch or codebase.code(given[switch]) != "True" or not given.keys().isdisjoint(row["unless"]):
        raise Unfixable("the framework adds the time by settings that are not edited")
    ahead, behind = row["says"].split("{}")
    for message in _messages(codebase, agent, row):
        written = writings.of(message)
        block = Block("messages", "user", 0, message.span, (Segment(message.span, written.text),))
        if meaning.is_data(layout, block) or shapes.last_name(message) == "dumps":
            raise Unfixable("the user's message is data, which nothing may join")
        pieces: list[Piece] = [ahead, Printed(_now(patch, message)), behind]
        if meaning.cue_start(written.text) is None:
            patch.insert(written, len(written.text.rstrip()), [GAP, *pieces])
        else:
            patch.insert(written, 0, [*pieces, GAP])
    patch.remove(given[switch])
    return Draft("move", f"Give the time in the user's message, not by `{switch}`", patch.texts(), replaced=switch)


def _messages(codebase: Codebase, agent: Node, row: Row) -> list[Expression]:
    """What the agent is asked. With any other use, some request might be left without the time."""
    variable = codebase.names.definition_of(agent.parent.target) if isinstance(agent.parent, nodes.Assign) else None
    is_steady = isinstance(variable, Variable) and len(variable.scope.bindings[variable.name]) == 1
    if not is_steady or not isinstance(variable, Variable) or variable.scope.is_class:
        raise Unfixable("the user's message is out of sight")
    found = []
    for use in reads(codebase, variable):
        call = shapes.call_of(use.parent) if shapes.last_name(use.parent) in row["asking"] else None
        if call is None or not call.positional:
            raise Unfixable(f"the agent has a use at {codebase.place(use)}, whose message is out of sight")
        if not is_text(codebase, call.positional[0]):
            raise Unfixable(f"the user's message at {codebase.place(use)} may not be text")
        found.append(call.positional[0])
    if not found:
        raise Unfixable("the user's message is out of sight")
    return found


def _now(patch: Patch, user: Node) -> str:
    names, scope = patch.codebase.names, patch.codebase.scope(user)
    if scope.holder("datetime") is None:
        patch.imports[user.span.path].append(nodes.Import(user.span, "datetime", "datetime", "datetime"))
        return "datetime.now()"
    match names.definition("datetime", scope):
        case Outside("datetime.datetime"):
            return "datetime.now()"
        case Outside("datetime"):
            return "datetime.datetime.now()"
    raise Unfixable("`datetime` means something else there")
