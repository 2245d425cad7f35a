"""How a part is drawn, by how often it changes. ASCII only: block characters are two cells wide on CJK terminals."""

from typing import NamedTuple

from promptlint.model.layout import Volatility
from promptlint.providers.measure import Measure, Part


class Pace(NamedTuple):
    weight: int  # where parts share a cell of the bar, the heaviest is drawn
    glyph: str
    colour: str
    name: str


STABLE = Pace(0, "#", "green", "stable")
UNSIZED = Pace(1, "=", "green", "stable, size unknown")
UNKNOWN = Pace(2, "?", "magenta", "unknown")
HISTORY = Pace(3, "+", "cyan", "history")
SLOW = Pace(4, "~", "yellow", "changes rarely")
FAST = Pace(5, "!", "red", "changes per call")


def pace(measure: Measure, part: Part) -> Pace:
    if part.block.kind == "history":
        return HISTORY
    if part.volatility.changes:
        return FAST if measure.per_call(part) else SLOW
    if part.volatility is Volatility.UNKNOWN:
        return UNKNOWN
    return UNSIZED if part.hole else STABLE
