"""Finds the input of a request in which nothing is known to change. Something must, or it would not be sent again."""

from dataclasses import replace
from typing import TypeGuard

from promptlint.model.layout import Confidence, Hole, Kind, Layout, Segment, Volatility
from promptlint.providers.model import Model
from promptlint.providers.tokens import count

TAKEN_FOR_INPUT = "it is the input, since nothing else in the request changes"


def _without_conversation(layout: Layout) -> Layout:
    """Where no turns are sent, the input of a conversation is that of one call."""

    def is_lasting(hole: Hole | None) -> TypeGuard[Hole]:
        return hole is not None and hole.kind is Kind.INPUT and hole.volatility is Volatility.CONVERSATION

    def per_call(one: Segment) -> Segment:
        return replace(one, hole=replace(one.hole, volatility=Volatility.CALL)) if is_lasting(one.hole) else one

    has_turns = layout.reach == "system" or any(not block.role for block in layout.blocks)
    if has_turns or not any(is_lasting(one.hole) for one in layout.segments()):
        return layout
    blocks = (replace(block, segments=tuple(map(per_call, block.segments))) for block in layout.blocks)
    return replace(layout, blocks=tuple(blocks))


def with_input(layout: Layout, model: Model) -> Layout:
    """An unknown value of the user's message is taken to be it, if a floor's worth of text rests on that.

    That is the last which is set apart as data, or else the last of all.
    """
    layout = _without_conversation(layout)
    if layout.reach != "request" or not layout.blocks:
        return layout
    *earlier, last = layout.blocks
    values = [(at, segment.hole) for at, segment in enumerate(last.segments) if segment.hole]
    if last.role != "user" or last.kind != "text" or not values or any(block.kind != "text" for block in earlier):
        return layout
    if any(one.hole and one.hole.volatility.rank > Volatility.DAY.rank for one in layout.segments()):
        return layout

    def may_be_it(at: int, hole: Hole) -> bool:
        behind = "".join(segment.text for segment in last.segments[at + 1 :])
        return hole.kind is Kind.UNKNOWN and count(behind, model).middle >= model.telling_floor.low

    slots = [one for one in values[::-1] if last.is_slot(last.segments[one[0]])]
    if (found := next((one for one in (*slots, values[-1]) if may_be_it(*one)), None)) is None:
        return layout
    at, hole = found
    hole = replace(
        hole, kind=Kind.INPUT, volatility=Volatility.CALL, confidence=Confidence.INFERRED, assumption=TAKEN_FOR_INPUT
    )
    segments = (*last.segments[:at], replace(last.segments[at], hole=hole), *last.segments[at + 1 :])
    return replace(layout, blocks=(*earlier, replace(last, segments=segments)))
