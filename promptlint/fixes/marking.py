"""PCH401, PCH402 and PCH407: the ways to add or move markers, from the one that gains most."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from promptlint.config.tables import load_table
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.fixes.last_turn import mark_last_turn, options_of
from promptlint.fixes.marked_blocks import mark_stable_text, set_option, stable_ends
from promptlint.fixes.patch import Patch
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Variable
from promptlint.ir.nodes import Call, Node
from promptlint.model.layout import Block, Layout, Marker
from promptlint.model.spans import Span
from promptlint.providers.measure import Measure, size

_Step = Callable[[Patch, Measure], None]


def attempts(code: str, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    def attempt(title: str, *steps: _Step) -> Attempt:
        return partial(_draft, codebase, measure, title, steps)

    stable_text: list[_Step] = [partial(mark_stable_text, end=end) for end in stable_ends(measure)]
    if code == "PCH402":
        for end, step in zip(stable_ends(measure), stable_text, strict=True):
            yield attempt("Move the marker to the end of the stable text", partial(_unmark, kept=end[0]), step)
        return
    if measure.history:
        for step in stable_text if code == "PCH401" else ():
            yield attempt("Mark the stable text and the last turn", partial(_if_it_fills_floor, step), mark_last_turn)
        yield attempt("Mark the last turn, so that the history is cached", mark_last_turn)
    layout = measure.layout
    for row in load_table("fixes")["switch"]:
        is_wanted = bool(measure.history) if row["covers"] == "history" else code == "PCH401"
        if is_wanted and row["api"] == layout.api and row.get("platform") in (None, measure.model.platform):
            yield partial(_switch, codebase, layout, row)
    for step in stable_text if code == "PCH401" else ():
        yield attempt("Mark the end of the stable text", step)


def _if_it_fills_floor(step: _Step, patch: Patch, measure: Measure) -> None:
    ahead = [part for part in measure.markable if part.block.section != "messages"]
    if not measure.may_fill_floor(size(ahead)) and not any(map(measure.may_be_long, ahead)):
        raise NotThisWay("the stable text is under the floor")
    step(patch, measure)


def _draft(codebase: Codebase, measure: Measure, title: str, steps: tuple[_Step, ...]) -> Draft:
    patch = Patch(codebase)
    for step in steps:
        step(patch, measure)
    return Draft("mark", title, patch.texts())


def _switch(codebase: Codebase, layout: Layout, row: dict[str, Any]) -> Draft:
    patch = Patch(codebase)
    holder: Node | None = None
    if row["on"] == "model" and layout.model_span:
        holder = _call_given(codebase, layout.model_span)
    elif row["on"] != "model":
        system = next((block.message_span for block in layout.blocks if block.section == "system"), None)
        holder = codebase.expression(layout.sink if row["on"] == "call" else system)
    if "call" in row and (holder is None or shapes.last_name(holder) != row["call"]):
        raise Unfixable(f"`{row['option']}` belongs to a `{row['call']}`, and none is made here")
    set_option(patch, holder, row["option"], row["value"])
    return Draft("mark", f"Switch caching on with `{row['option']}`", patch.texts())


def _call_given(codebase: Codebase, place: Span) -> Node | None:
    """The call that a text is written in, or the only one that is given the constant which holds it."""
    around = codebase.holding(place)[::-1]
    store = next((one for one in around if isinstance(one, Call | nodes.Assign)), None)
    if not (
        isinstance(store, nodes.Assign) and isinstance(name := codebase.names.definition_of(store.target), Variable)
    ):
        return store
    takers = [one.parent for one in codebase.names.references(name) if isinstance(one.parent, Call)]
    return takers[0] if len(takers) == 1 else None


def _unmark(patch: Patch, measure: Measure, kept: Block) -> None:
    codebase = patch.codebase
    for mark in measure.marks:
        if mark.marker is None:
            set_option(patch, options_of(codebase, measure.layout), "prompt_cache_options", {"mode": "explicit"})
        elif mark.end > len(measure.shared) and mark.marker is not kept.marker:
            patch.remove(_written_marker(codebase, mark.marker))


def _written_marker(codebase: Codebase, marker: Marker) -> Node:
    node = codebase.expression(marker.span)
    if marker.dialect != "cachePoint":
        return node
    if not isinstance(node.parent.parent, nodes.List):
        raise Unfixable("the marker is added by code that is not edited")
    return node.parent
