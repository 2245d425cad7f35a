"""Puts the markers that a library's switch adds on the blocks where that library puts them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from promptlint.model.layout import Block, Marker

_MOST_MARKERS = 4  # libraries add none past the providers' limit


def placed(blocks: list[Block], markers: list[tuple[str, Marker]], late: Sequence[Block] = ()) -> list[Block]:
    """A place is `tools`, `system`, `system-but-last`, `first-user`, `last-user`, `last-message` or a message's index.

    The `late` blocks of the system prompt stay behind its marker.
    """
    marked = list(blocks)
    for place, marker in markers:
        for position in _positions(blocks, place, late):
            if not marked[position].marker and sum(bool(block.marker) for block in marked) < _MOST_MARKERS:
                marked[position] = replace(marked[position], marker=marker)
    return marked


def _positions(blocks: list[Block], place: str, late: Sequence[Block]) -> list[int]:
    if place.lstrip("-").isdigit():
        return _of_message(blocks, int(place))
    section = place.partition("-")[0] if place.startswith(("tools", "system")) else "messages"
    found = [at for at, one in enumerate(blocks) if one.section == section and one.role != "schema" and one not in late]
    if place.endswith("user"):
        found = [position for position in found if blocks[position].role in ("user", "")]
    if place == "system-but-last":
        return found[-2:][:1]
    return found[:1] if place == "first-user" else found[-1:]


def _of_message(blocks: list[Block], index: int) -> list[int]:
    """The end of a message, counted from either end of the list. A run on the way takes the marker."""
    positions = (at for at, block in enumerate(blocks) if block.section != "tools")
    ends = [list(group)[-1] for _, group in groupby(positions, lambda at: blocks[at].message)]
    passed = ends[: index + 1] if index >= 0 else ends[::-1][:-index]
    return [at for at in passed if not blocks[at].role][:1] or passed[abs(index) - (index < 0) :]
