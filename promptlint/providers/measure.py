"""A layout set against its model: what each part weighs, how often it changes, and where the cache is written."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, groupby
from typing import NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.layout import Block, Confidence, Hole, Kind, Layout, Marker, Segment, Volatility
from promptlint.providers.inputs import with_input
from promptlint.providers.lookup import model_for
from promptlint.providers.model import Model, Range
from promptlint.providers.tokens import count

FEW_TOOL_SETS = 4  # so few prefixes each stay warm by themselves
PASSING = (Kind.CLOCK, Kind.DATE, Kind.RANDOM, Kind.RETRIEVAL)  # sent with a turn, and seldom kept with it
_WHOLE_REQUEST = ("request", "agent")


class Part(NamedTuple):
    """One hole, or known text that is written in one file and sent together."""

    position: int
    block: Block
    segments: tuple[Segment, ...]
    tokens: Range  # nothing, for a hole

    @property
    def segment(self) -> Segment:
        return self.segments[0]

    @property
    def hole(self) -> Hole | None:
        return self.segment.hole

    @property
    def text(self) -> str:
        return "".join(segment.text for segment in self.segments)

    @property
    def kind(self) -> Kind | None:
        return self.hole.kind if self.hole else None

    @property
    def volatility(self) -> Volatility:
        return self.hole.volatility if self.hole else Volatility.STABLE

    @property
    def origin(self) -> Hashable:
        """The same for each place that prints one value."""
        if self.hole and self.hole.confidence >= Confidence.BY_NAME and self.kind is not Kind.HISTORY:
            return self.hole.kind, self.hole.label
        return self.hole.trace[0].span if self.hole and self.hole.trace else self.segment.span

    @property
    def is_value(self) -> bool:
        """Whether it is a changing value in text, as opposed to a run of messages."""
        return self.block.kind != "history" and self.volatility.changes

    @property
    def text_around(self) -> tuple[str, str]:
        return self.block.text_around(self.segment)

    @property
    def is_paragraph(self) -> bool:
        """Whether it has its lines to itself. A value inside a sentence is a word or a number."""
        before, after = self.text_around
        return before.rstrip(" \t")[-1:] in ("", "\n") and after.lstrip(" \t")[:1] in ("", "\n", "\r")


class Mark(NamedTuple):
    """A place where the provider writes the cache."""

    end: int  # how many parts lie ahead of it
    marker: Marker | None  # None for the provider's default breakpoint
    on_request: bool = False  # it was put on no block, and so lands on the last


@dataclass(frozen=True)
class Measure:
    layout: Layout
    model: Model
    parts: tuple[Part, ...]
    marks: tuple[Mark, ...]  # those that the model takes, in order
    cacheable_end: int  # parts from here on are placed behind the input, and are never cached

    @cached_property
    def files(self) -> frozenset[str]:
        return self.layout.files()

    @cached_property
    def history(self) -> Part | None:
        """The first run of messages that grows from call to call. A window cut ahead of a tool loop stays put."""
        runs = [part for part in self.parts if part.block.kind == "history"]
        moving = (part for part in runs if not (part.block.rewrite and part.hole and part.hole.reused))
        return next(moving, runs[0] if runs else None)

    @cached_property
    def turns(self) -> Part | None:
        """The history, or else a run of messages out of sight, which may be one."""
        unseen = (p for p in self.parts if p.block.kind == "unseen" and p.block.section == "messages")
        return self.history or next((part for part in unseen if not part.block.role), None)

    @cached_property
    def passing(self) -> Part | None:
        """A value for one turn only, ahead of the first marker behind the history. No later turn holds that entry.

        Its message is put together within the call, so the history cannot have kept that as it is sent."""
        start = self.history.position if self.history else len(self.parts)
        mark = next((mark for mark in self.marks if mark.end > start), None)
        covered = self.parts[start : mark.end] if mark and mark.marker else ()
        in_call = [part.block for part in covered if part.text and self.layout.sink.contains(part.segment.span)]
        return next((p for p in covered if p.kind in PASSING and self.per_call(p) and p.block in in_call), None)

    @property
    def one_shot(self) -> bool:
        """Whether all the messages are in sight, and none of them is a history."""
        return self.layout.reach in ("request", "messages") and self.turns is None

    @property
    def out_of_order(self) -> list[Marker]:
        """The one-hour markers that come after a five-minute one."""
        markers = (mark.marker for mark in self.marks if mark.marker)
        return [one for one in dropwhile(lambda one: one.ttl not in (None, "5m"), markers) if one.ttl == "1h"]

    @property
    def has_marker(self) -> bool:
        """Whether the code sets any marker, valid or not."""
        return bool(self.layout.request_marker) or any(block.marker for block in self.layout.blocks)

    @property
    def may_hide_marker(self) -> bool:
        """Whether code that is out of sight could add a marker."""
        return bool(self.layout.hidden_marker) or self.layout.reach not in _WHOLE_REQUEST

    @property
    def by_marker(self) -> bool:
        """Whether a prefix is reused only whole, up to a marker."""
        return self.model.matching == "marker" or (self.model.matching == "unknown" and bool(self.marks))

    @property
    def opt_in(self) -> bool:
        """Whether nothing is cached without a marker."""
        switched_off = self.model.default_breakpoint and self.layout.cache_mode == "explicit"
        return self.model.activation == "opt-in" or switched_off

    @property
    def telling_floor(self) -> Range:
        return self.model.telling_floor

    @property
    def tenth(self) -> int:
        """The least text that is worth a finding."""
        return self.telling_floor.low // 10

    @cached_property
    def prefix(self) -> tuple[Part, ...]:
        """Tools, the system prompt, and opening messages ahead of a marker or that spoil the history."""
        parts = self.parts[: self.cacheable_end]
        end = next((part.position for part in parts if part.block.section == "messages"), len(parts))
        last = self.history.position if self.history else len(parts) - 1
        opening = parts[end:last] if self.history and self._starts_conversation else ()
        spoiling = (part.position + 1 for part in opening if self.per_turn(part))
        return parts[: max([end, *spoiling, *(mark.end for mark in self.marks if mark.end <= last)])]

    @cached_property
    def _is_batch(self) -> bool:
        """Whether a loop around the call sends something new on each pass. A retry loop does not."""
        return not self.history and any(p.hole and not p.hole.reused and _often(p.hole) for p in self.parts)

    def shared_by_batch(self, part: Part) -> bool:
        """Whether a value changes only from one batch of calls to the next."""
        return bool(part.hole and part.hole.reused) and self._is_batch

    def per_call(self, part: Part) -> bool:
        """Whether two calls a moment apart differ here. Once per conversation counts."""
        if part.block.kind == "history":
            return True
        return part.hole is not None and _often(part.hole) and not self.shared_by_batch(part)

    @cached_property
    def _starts_conversation(self) -> bool:
        """Whether the opening message is in sight, ahead of the history or among the turns that a loop adds."""
        if self.turns and self.turns.hole and self.turns.hole.is_from_start:
            return True
        ahead = self.parts[: self.turns.position] if self.turns else ()
        messages = [part.block for part in ahead if part.block.section == "messages"]
        return bool(messages) and all(block.role for block in messages)  # a run out of sight may be earlier turns

    def per_turn(self, part: Part) -> bool:
        """Whether a value differs between two turns of one conversation."""
        if not part.hole or not part.is_value or part.volatility is not Volatility.CALL:
            return False
        if not self._starts_conversation and not (part.hole.reused and part.block.section == "messages"):
            return self.per_call(part)
        # What is made ahead of the loop lasts as long as the conversation, and so does its opening message.
        is_fetched = part.kind is Kind.RETRIEVAL and part.hole.confidence < Confidence.GUESS
        is_renewed = part.kind in (Kind.CLOCK, Kind.RANDOM) or is_fetched
        return not part.hole.reused and (part.block.section != "messages" or is_renewed)

    def may_be_data(self, part: Part) -> bool:
        """Whether it is an image or the like, or an unknown value that a message sets apart. Most of those change."""
        if part.kind is not Kind.UNKNOWN or part.block.section != "messages" or self.shared_by_batch(part):
            return False
        return bool(part.block.role) and (part.block.kind == "unseen" or part.block.is_slot(part.segment))

    def is_one_block(self, part: Part) -> bool:
        """Whether a part is in a message that no marker can split, so that no order within it gains anything."""
        return self.by_marker and self.layout.reach == "agent" and part.block.section == "messages"

    def may_be_long(self, part: Part) -> bool:
        """Whether a part is stable text of unknown size that may well fill the floor."""
        if part.kind is Kind.DOCUMENT:
            return True
        if not part.hole or part.block.kind != "text" or self.per_call(part) or not part.is_paragraph:
            return False
        is_setting = part.block.section == "system" and part.kind in (Kind.UNKNOWN, Kind.CONFIG)
        return is_setting or self.shared_by_batch(part)

    @cached_property
    def shared(self) -> tuple[Part, ...]:
        """What calls have in common: all that is ahead of the first per-call part. Unknown parts are taken to be."""
        parts = self.parts[: self.cacheable_end]
        return parts[: next((part.position for part in parts if self.per_call(part)), len(parts))]

    @property
    def markable(self) -> tuple[Part, ...]:
        """The shared parts that a marker can safely cover: an unknown value in a message is most often the input."""
        inputs = (p for p in self.shared if p.kind is Kind.UNKNOWN and p.block.section == "messages")
        return self.shared[: next((p.position for p in inputs if not self.shared_by_batch(p)), len(self.shared))]

    @property
    def first_change(self) -> Part | None:
        """The first part that is new on each call."""
        return self.parts[len(self.shared)] if len(self.shared) < self.cacheable_end else None

    @property
    def tools_vary(self) -> bool:
        """Whether the tool list takes so many forms that calls seldom share one."""
        selection = self.layout.tool_selection
        return selection is not None and (selection.sets is None or selection.sets > FEW_TOOL_SETS)

    def fills_floor(self, tokens: Range) -> bool:
        """Whether a size reaches the floor, by any estimate of either."""
        return tokens.low >= self.model.floor.high

    def may_fill_floor(self, tokens: Range) -> bool:
        """Whether a size reaches the floor by the best estimate, if the floor is the lowest that is claimed."""
        return tokens.middle >= self.model.floor.low

    def under_floor(self, parts: Sequence[Part]) -> bool:
        """Whether parts are certainly too short to cache."""
        return all_known(parts) and size(parts).high < self.model.floor.low


def measure(layout: Layout, settings: Settings) -> Measure:
    model = model_for(layout, settings)
    layout = with_input(layout, model)
    blocks = [block for block in layout.blocks if model.caches_schema or block.role != "schema"]
    trailing = [] if model.caches_instructions else [block for block in blocks if _is_instructions(block, layout)]
    parts: list[Part] = []
    marks: list[Mark] = []

    def add(block: Block) -> None:
        for segments in _runs(block.segments):
            text = "".join(segment.text for segment in segments)
            parts.append(Part(len(parts), block, segments, count(text, model)))

    for block in blocks:
        if block not in trailing:
            add(block)
            if block.marker and _takes(model, block, block.marker):
                marks.append(Mark(len(parts), block.marker))
    end = len(parts)
    if any(block.section == "messages" for block in blocks):
        if layout.request_marker and model.request_marker is not False:
            marks.append(Mark(end, layout.request_marker, on_request=True))
        elif model.default_breakpoint and layout.cache_mode in (None, "implicit"):
            marks.append(Mark(end, None, on_request=True))
    for block in trailing:
        add(block)
    return Measure(layout, model, tuple(parts), tuple(marks), end)


def size(parts: Iterable[Part]) -> Range:
    """The known text among some parts."""
    low = high = 0
    for part in parts:
        low, high = low + part.tokens.low, high + part.tokens.high
    return Range(low, high)


def all_known(parts: Iterable[Part]) -> bool:
    return not any(part.hole for part in parts)


def in_sight(parts: Iterable[Part]) -> list[Part]:
    """Without the tools whose definitions were not found."""
    return [part for part in parts if not (part.block.section == "tools" and part.block.kind == "unseen")]


def documents(parts: Iterable[Part]) -> list[Part]:
    """The stable parts whose size is not known, but is probably large."""
    return [part for part in parts if part.kind is Kind.DOCUMENT]


def _often(hole: Hole) -> bool:
    return hole.volatility in (Volatility.CONVERSATION, Volatility.CALL)


def _takes(model: Model, block: Block, marker: Marker) -> bool:
    in_dialect = model.dialects is None or marker.dialect in model.dialects
    in_place = block.section in model.marker_sections and not model.refusing(block, marker)
    return in_dialect and in_place and (model.message_marker or not marker.on_message)


def _is_instructions(block: Block, layout: Layout) -> bool:
    return layout.api == "openai-responses" and block.section == "system" and block.message_span is None


def _runs(segments: Iterable[Segment]) -> Iterator[tuple[Segment, ...]]:
    """Neighbouring text is counted as one, since a token can span the seam."""
    for key, group in groupby(segments, lambda s: None if s.hole else (s.span.path, s.guard)):
        if key:
            yield tuple(group)
        else:
            yield from ((segment,) for segment in group)
