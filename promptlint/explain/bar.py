"""The request as a bar, scaled by tokens, with pointers to the floor, the markers and the end of the cached part."""

import math
from itertools import accumulate, groupby

from promptlint.explain.outcome import cache_use
from promptlint.explain.paces import Pace, pace
from promptlint.providers.measure import Measure, size
from promptlint.reports.terminal import Style

_SHORT = Pace(-1, ".", "bright_black", "short of the floor")
_HOLE_CELLS = 2  # a value has no known size, and gets this much of the bar


def draw(measure: Measure, cells: int, style: Style) -> list[str]:
    edges, floor = _edges(measure, cells)
    paces = [_SHORT] * max(1, min(cells, math.ceil(max(edges[-1], floor))))
    for part in measure.parts:
        start = min(round(edges[part.position]), len(paces) - 1)
        for cell in range(start, min(max(start + 1, round(edges[part.position + 1])), len(paces))):
            paces[cell] = max(paces[cell], pace(measure, part))
    if floor <= edges[-1]:
        paces = [drawn for drawn in paces if drawn is not _SHORT] or paces
    bar = "".join(style.paint(drawn.glyph * len(list(run)), drawn.colour) for drawn, run in groupby(paces))

    pointers = [(round(floor) - 1, f"floor ({measure.model.floor})")] if measure.model.activation != "none" else []
    pointers += [(round(edges[m.end]) - 1, "marker" if m.marker else "default breakpoint") for m in measure.marks]
    stop = len(cache_use(measure).read)
    if measure.layout.reach in ("request", "messages") or stop:
        pointers.append((round(edges[stop]), "caching stops" if stop else "nothing is cached"))
    rows = [_pointer(max(0, min(cell, len(paces) - 1)), text, cells) for cell, text in sorted(set(pointers))]
    legend = [f"{style.paint(drawn.glyph, drawn.colour)} {drawn.name}" for drawn in sorted(set(paces))]
    return [bar, *rows, *("   ".join(legend[start : start + 3]) for start in range(0, len(legend), 3))]


def _edges(measure: Measure, cells: int) -> tuple[list[float], float]:
    """The cell at which each part starts, then that at which the last ends; and the cell of the floor."""
    floor, known = measure.model.floor.high, size(measure.parts).middle
    holes = sum(1 for part in measure.parts if part.hole)
    per_hole = min(_HOLE_CELLS, cells / 2 / max(1, holes))
    per_token = (cells - holes * per_hole) / max(known, floor)
    widths = (per_hole if part.hole else part.tokens.middle * per_token for part in measure.parts)
    counted = accumulate(part.tokens.middle for part in measure.parts)
    holes_ahead = sum(1 for part, so_far in zip(measure.parts, counted, strict=True) if part.hole and so_far < floor)
    return [0, *accumulate(widths)], floor * per_token + holes_ahead * per_hole


def _pointer(cell: int, text: str, cells: int) -> str:
    return f"{' ' * cell}^ {text}" if cell + len(text) + 2 <= cells else f"{text:>{max(0, cell - 1)}} ^"
