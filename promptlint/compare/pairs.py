"""Lays a request out as the next after another, and asks the simulator what the cache does with it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from promptlint.compare.bodies import NOWHERE, Piece, Request
from promptlint.compare.differences import Difference, first_difference
from promptlint.compare.repeats import Stretch, runs_of, shared_end, stretches
from promptlint.config.settings import Settings
from promptlint.model.layout import Block, Hole, Kind, Layout, Segment, Volatility
from promptlint.providers import Model
from promptlint.providers.billing import Dollars, saving
from promptlint.providers.measure import Mark, Measure, measure, size
from promptlint.providers.plans import rearranged
from promptlint.providers.simulator import cases, simulate, with_markers

_LOOK_BACK = 20  # blocks ahead of a marker in which Claude and GPT-5.6 find an earlier entry
_NEW_TEXT = Hole("new text", Kind.INPUT, Volatility.CALL)


class Sent:
    """A request on its model. Its pieces are those that can be cached, in the order in which they are."""

    def __init__(self, request: Request, settings: Settings) -> None:
        whole = measure(_layout(request, [[(piece.text, True)] for piece in request.pieces]), settings)
        cacheable = whole.parts[: whole.cacheable_end]
        self.request = replace(request, pieces=tuple(request.pieces[part.block.message] for part in cacheable))
        self.model: Model = whole.model
        self.tokens = size(whole.parts).middle
        self.never_cached = self.tokens - size(cacheable).middle
        self.marks: Sequence[Mark] = whole.marks  # each piece is one part, so `end` counts pieces

    @cached_property
    def chain(self) -> list[int]:
        """For each piece, a hash of all up to its end."""
        hashes = [hash(repr(sorted(self.request.settings.items())))]
        for piece in self.request.pieces:
            hashes.append(hash((hashes[-1], piece.content)))
        return hashes


class Outcome(NamedTuple):
    """The later of two requests. Counts are best estimates."""

    earlier: str
    later: str
    tokens: int
    repeated: int  # the text that both hold
    read: int
    lost: int  # what would be read too, with the repeated text first and marked
    dollars: Dollars | None  # for that, per million requests
    difference: Difference | None
    stranded: bool  # a floor's worth of it lies behind the difference
    needs_marker: bool  # the start that they share is not all read for want of one
    condition: str  # under which more is read than the vendor's rule gives, to follow "if"
    loses_floor: bool


def outcome(earlier: Sent, later: Sent, settings: Settings) -> Outcome:
    difference = first_difference(earlier.request, later.request, (earlier.model, later.model))
    same = difference.piece if difference else min(len(earlier.request.pieces), len(later.request.pieces))
    layout = _layout(later.request, list(_cut(earlier.request.pieces, later.request.pieces, same, difference)))
    now = _with_entries(measure(layout, settings), earlier, later, same)
    fixed = with_markers(rearranged(now, [part for part in now.parts if part.hole], ()))
    read, could = simulate(now).tokens.middle, simulate(fixed).tokens.middle
    _, other, condition = cases(now)
    lost = could - read if could - read >= now.tenth else 0  # a few shared words of a question are no loss
    # A disputed fact fails nothing.
    surely_lost = min(lost, could - simulate(other).tokens.middle) if other else lost
    floor = now.model.floor.low
    return Outcome(
        earlier.request.origin,
        later.request.origin,
        later.tokens,
        size(now.parts).middle,
        read,
        lost,
        saving(now, fixed) if lost else None,
        difference,
        size(now.parts[len(now.shared) :]).middle >= floor,
        simulate(with_markers(now)).tokens.middle >= read + floor,
        condition,
        surely_lost >= floor,
    )


def _cut(
    earlier: Sequence[Piece], later: Sequence[Piece], same: int, difference: Difference | None
) -> Iterator[list[Stretch]]:
    """Each piece of the later request, cut into repeated and new text."""
    yield from ([(piece.text, True)] for piece in later[:same])
    old, new = earlier[same:], later[same:]
    if not old or not new:
        yield from ([(piece.text, False)] for piece in new)
        return
    offset = difference.offset if difference else 0
    old_rest, new_rest = old[0].text[offset:], new[0].text[offset:]
    end = shared_end(old_rest, new_rest)
    in_both = {piece.content for piece in old} & {piece.content for piece in new}
    known = runs_of([old_rest[: len(old_rest) - end], *(p.text for p in old[1:] if p.content not in in_both)])

    def cut(piece: Piece, text: str) -> list[Stretch]:
        return [(text, True)] if piece.content in in_both else stretches(text, known)

    middle, tail = new_rest[: len(new_rest) - end], new_rest[len(new_rest) - end :]
    # The difference may be text that is gone, or a setting: it takes no room, and still ends the prefix.
    yield [(new[0].text[:offset], True), ("", False), *cut(new[0], middle), (tail, True)]
    yield from (cut(piece, piece.text) for piece in new[1:])


def _layout(request: Request, cuts: Sequence[Sequence[Stretch]]) -> Layout:
    blocks = [
        Block(
            piece.section,
            piece.role,
            number,
            NOWHERE,
            tuple(
                Segment(NOWHERE, text) if repeated else Segment(NOWHERE, hole=_NEW_TEXT)
                for text, repeated in cut
                if text or not repeated
            ),
            marker=piece.marker,
            message_span=None if piece.field == "instructions" else NOWHERE,
        )
        for number, (piece, cut) in enumerate(zip(request.pieces, cuts, strict=True))
    ]
    return Layout(
        NOWHERE,
        "",
        "request",
        tuple(blocks),
        api=request.api,
        model=request.model,
        request_marker=request.request_marker,
        cache_mode=request.cache_mode,
    )


def _with_entries(now: Measure, earlier: Sent, later: Sent, same: int) -> Measure:
    """In the shared pieces, only what the earlier request wrote can be read, from a marker close enough behind it."""
    written = [
        mark._replace(on_request=False)
        for mark in earlier.marks
        if mark.end <= same and any(0 <= own.end - mark.end <= _LOOK_BACK for own in later.marks)
    ]
    return replace(now, marks=(*written, *(mark for mark in now.marks if mark.end > same)))
