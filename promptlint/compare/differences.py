"""Where two requests first differ, and what kind of value stands there."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from promptlint.compare.bodies import Piece, Request, Section
from promptlint.compare.repeats import WORD, shared_end, shared_start
from promptlint.config.tables import load_table
from promptlint.model.layout import Kind
from promptlint.providers import Model

_SECTIONS: tuple[Section, ...] = ("tools", "system", "messages")
_CONTEXT = 200  # characters on each side: more than any value that a pattern knows


class Difference(NamedTuple):
    piece: int  # of the later request; all pieces ahead of it are the same in both
    offset: int  # in that piece's text
    field: str
    kind: Kind
    what: str  # for a sentence: "the time of day"
    ahead: str = ""  # the shared text that leads up to the value
    earlier: str = ""  # the value, and the text behind it
    later: str = ""
    is_setting: bool = False


def first_difference(earlier: Request, later: Request, models: tuple[Model, Model]) -> Difference | None:
    """None if one request is the other, or its start."""
    found = [*_in_settings(earlier, later, models), *filter(None, [_in_text(earlier.pieces, later.pieces)])]
    return min(found, key=lambda difference: (difference.piece, difference.offset), default=None)


def _in_settings(earlier: Request, later: Request, models: tuple[Model, Model]) -> list[Difference]:
    def setting(piece: int, name: str, before: object, after: object) -> Difference:
        values = (json.dumps(value, ensure_ascii=False) for value in (before, after))
        return Difference(piece, 0, name, Kind.CONFIG, "a setting", "", next(values), next(values), is_setting=True)

    found = [setting(0, "model", earlier.model, later.model)] if models[0].name != models[1].name else []
    for row in load_table("bodies")["settings"]:
        lost = _SECTIONS[_SECTIONS.index(row["loses"]) :]
        start = next((at for at, piece in enumerate(later.pieces) if piece.section in lost), None)
        if start is not None and models[1].provider.startswith(row["provider"]):
            values = ((name, earlier.settings.get(name), later.settings.get(name)) for name in row["fields"])
            found += [setting(start, name, before, after) for name, before, after in values if before != after]
    return found


def _in_text(earlier: Sequence[Piece], later: Sequence[Piece]) -> Difference | None:
    pairs = enumerate(zip(earlier, later, strict=False))
    at = next((at for at, (old, new) in pairs if old.content != new.content), None)
    if at is None:
        return None
    old, new = earlier[at], later[at]
    if whole := _of_whole_pieces(earlier[at:], later[at:]):
        return Difference(at, 0, new.field, *whole, "", old.text[:_CONTEXT], new.text[:_CONTEXT])
    offset = shared_start(old.text, new.text)
    kind, what, start = _value(old.text, new.text, offset)
    shown = (text[start : offset + _CONTEXT] for text in (old.text, new.text))
    ahead = new.text[max(0, start - _CONTEXT) : start]
    return Difference(at, offset, new.field, kind, what, ahead, next(shown), next(shown))


def _of_whole_pieces(earlier: Sequence[Piece], later: Sequence[Piece]) -> tuple[Kind, str] | None:
    """For pieces that were added, dropped or moved. The first of each list are the ones that differ."""
    section = min(earlier[0].section, later[0].section, key=_SECTIONS.index)
    old, new = ([piece.content for piece in pieces if piece.section == section] for pieces in (earlier, later))
    things = {"tools": "tools", "system": "system blocks", "messages": "messages"}[section]
    if Counter(old) == Counter(new):
        return Kind.ORDER, f"the same {things} in another order"
    if old and new and old[0] not in new and new[0] not in old and old[0][0] == new[0][0]:
        return None
    if section == "messages" and new and new[0] in old:
        return Kind.HISTORY, "a history that has lost earlier turns"
    return Kind.INPUT, f"another set of {things}"


def _value(old: str, new: str, offset: int) -> tuple[Kind, str, int]:
    """What differs at an offset, and where it starts."""
    window = max(0, offset - _CONTEXT)
    for row in load_table("bodies")["values"]:
        starts = [_match_over(row["pattern"], text, window, offset) for text in (old, new)]
        if starts[0] is not None and starts[1] is not None:
            if Kind(row["kind"]) in (Kind.CLOCK, Kind.DATE) or not _is_reordered(old[window:], new[window:]):
                return Kind(row["kind"]), row["is"], min(starts[0], starts[1])
    cut_words = [word.start() for word in WORD.finditer(new, window, offset) if word.end() == offset]
    start = cut_words[0] if cut_words else offset
    if old.split() == new.split():
        return Kind.INPUT, "white space", start
    if _is_reordered(old[window:], new[window:]):
        return Kind.ORDER, "the same items in another order", start
    return Kind.INPUT, "text", start


def _match_over(pattern: str, text: str, window: int, offset: int) -> int | None:
    matches = re.compile(pattern).finditer(text, window, offset + _CONTEXT)
    # One of the two values may be the start of the other.
    covering = (m for m in matches if m.start() <= offset < m.end() + text[offset - 1 : offset].isalnum())
    return next((match.start() for match in covering), None)


def _is_reordered(old: str, new: str) -> bool:
    if len(old) != len(new):
        return False
    end = len(old) - shared_end(old, new) + _CONTEXT
    words = WORD.findall(old[:end]), WORD.findall(new[:end])
    return words[0] != words[1] and Counter(words[0]) == Counter(words[1])
