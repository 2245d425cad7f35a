"""Puts the markers that a library's switch adds on the blocks where that library puts them."""

from dataclasses import replace

from promptlint.model.layout import Block, Marker


def placed(blocks: list[Block], markers: list[tuple[str, Marker]]) -> list[Block]:
    """A place is `tools`, `system`, `system-but-last`, `first-user`, `last-user` or `last-message`."""
    blocks = list(blocks)
    for place, marker in markers:
        for position in _positions(blocks, place):
            blocks[position] = replace(blocks[position], marker=blocks[position].marker or marker)
    return blocks


def _positions(blocks: list[Block], place: str) -> list[int]:
    section = place.partition("-")[0] if place.startswith(("tools", "system")) else "messages"
    found = [position for position, block in enumerate(blocks) if block.section == section]
    if place.endswith("user"):
        found = [position for position in found if blocks[position].role in ("user", "")]
    if place == "system-but-last":
        return found[-2:][:1]
    return found[:1] if place == "first-user" else found[-1:]
