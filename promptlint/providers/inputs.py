"""Finds the input of a request in which nothing is known to change. Something must, or it would not be sent again."""

from dataclasses import replace
from typing import TypeGuard

from promptlint.model.layout import Confidence, Hole, Kind, Layout, Segment, Volatility
from promptlint.providers.model import Model
from promptlint.providers.tokens import count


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
    """The last unknown value of the user's message is taken to be it, if a floor's worth of text rests on that.

    One that is set apart as data is likelier than a later word within a sentence.
    """
    layout = _without_conversation(layout)
    if layout.reach != "request" or not layout.blocks:
        return layout
    *earlier, last = layout.blocks
    values = [(at, segment.hole) for at, segment in enumerate(last.segments) if segment.hole]
    if last.role != "user" or last.kind != "text" or not values or any(block.kind != "text" for block in earlier):
        return layout
    at, hole = values[-1]
    changes = any(one.hole and one.hole.volatility.rank > Volatility.DAY.rank for one in layout.segments())
    behind = "".join(segment.text for segment in last.segments[at + 1 :])
    if changes or hole.kind is not Kind.UNKNOWN or count(behind, model).middle < model.floor.low:
        return layout
    assumption = "it is the input, since nothing else in the request changes"
    slots = [(at, one) for at, one in values if one.kind is Kind.UNKNOWN and last.is_slot(last.segments[at])]
    at, hole = slots[-1] if slots else (at, hole)
    hole = replace(
        hole, kind=Kind.INPUT, volatility=Volatility.CALL, confidence=Confidence.INFERRED, assumption=assumption
    )
    segments = (*last.segments[:at], replace(last.segments[at], hole=hole), *last.segments[at + 1 :])
    return replace(layout, blocks=(*earlier, replace(last, segments=segments)))
