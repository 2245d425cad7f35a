"""Finds the input of a request in which nothing is known to change. Something must, or it would not be sent again."""

from dataclasses import replace

from promptlint.model.layout import Confidence, Kind, Layout, Volatility
from promptlint.providers.model import Model
from promptlint.providers.tokens import count


def with_input(layout: Layout, model: Model) -> Layout:
    """The last unknown value of the user's message is taken to be it, if a floor's worth of text rests on that."""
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
    hole = replace(
        hole, kind=Kind.INPUT, volatility=Volatility.CALL, confidence=Confidence.INFERRED, assumption=assumption
    )
    segments = (*last.segments[:at], replace(last.segments[at], hole=hole), *last.segments[at + 1 :])
    return replace(layout, blocks=(*earlier, replace(last, segments=segments)))
