"""A layout set against its model: what each part weighs, and how far the cache gets."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.layout import Block, Confidence, Hole, Kind, Layout, Marker, Segment, Volatility
from promptlint.providers import Model, Range, count, model_for
from promptlint.providers.arithmetic import cacheable

NOTHING = Range(0, 0)
LABEL_TOKENS = 20  # shorter text between values is taken to be their label, which moves with them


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
        """The first run of messages that grows from call to call."""
        return next((part for part in self.parts if part.block.kind == "history"), None)

    @property
    def one_shot(self) -> bool:
        """Whether all the messages are in sight, and none of them is a history."""
        return self.layout.reach in ("request", "messages") and all(
            block.kind == "text" or block.section == "tools" or (block.kind == "unseen" and block.role)
            for block in self.layout.blocks
        )

    @property
    def marked(self) -> bool:
        """Whether the code sets any marker, valid or not."""
        return bool(self.layout.request_marker) or any(block.marker for block in self.layout.blocks)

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
    def tenth(self) -> int:
        """The least text that is worth a finding."""
        return self.model.floor.low // 10

    @cached_property
    def prefix(self) -> tuple[Part, ...]:
        """Tools, the system prompt, and opening messages ahead of a marker."""
        parts = self.parts[: self.cacheable_end]
        end = next((part.position for part in parts if part.block.section == "messages"), len(parts))
        last = self.history.position if self.history else len(parts) - 1
        return parts[: max([end, *(mark.end for mark in self.marks if mark.end <= last)])]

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
    def shared(self) -> tuple[Part, ...]:
        """What calls have in common: all that is ahead of the first per-call part. Unknown parts are taken to be."""
        parts = self.parts[: self.cacheable_end]
        return parts[: next((part.position for part in parts if self.per_call(part)), len(parts))]

    @property
    def first_change(self) -> Part | None:
        """The first part that is new on each call."""
        return self.parts[len(self.shared)] if len(self.shared) < self.cacheable_end else None

    def reused_until(self, change: int) -> int:
        """How many parts are read from the cache, floor aside, when the first difference is at that position."""
        if self.model.activation == "none":
            return 0
        if not self.by_marker:
            return change
        if self.history and change == self.history.position and any(mark.end > change for mark in self.marks):
            return change  # the entry that the last turn wrote holds it
        return max((mark.end for mark in self.marks if mark.end <= change), default=0)

    def caches(self, part: Part) -> bool:
        """Whether a part is written to the cache, by a marker behind it or unasked."""
        marked = any(mark.end > part.position for mark in self.marks)
        return marked or (self.model.activation == "automatic" and not self.opt_in)

    @cached_property
    def stop(self) -> int:
        """How many parts are read from the cache today. None are, if they are certainly under the floor."""
        end = self.reused_until(len(self.shared))
        if self.history and self.history is self.first_change and self.caches(self.history):
            end = self.history.position + 1
        return 0 if self.under_floor(self.parts[:end]) else end

    @property
    def now(self) -> Range:
        """The known text that is reused today, floor aside."""
        return size(self.parts[: self.reused_until(len(self.shared))])

    @property
    def fixed(self) -> Range:
        """The known text that would be reused, floor aside, with all stable text first and a marker behind it."""
        end = max(len(self.shared), len(self.prefix))
        return size(self.parts[:end]).plus(size(movable(self.parts[end:])))

    @property
    def written(self) -> Range:
        """The known text that each call writes to the cache, when the end of that entry is never read."""
        change = self.first_change
        if not self.by_marker or not self.marks or change is None or change is self.history:
            return NOTHING
        return size(self.parts[: self.marks[-1].end]) if self.marks[-1].end > change.position else NOTHING

    def cached(self, tokens: Range) -> Range:
        """What the floor and the step leave of a prefix."""
        return cacheable(self.model, tokens)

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
    trailing = [] if model.caches_instructions else [b for b in layout.blocks if _is_instructions(b, layout)]
    parts: list[Part] = []
    marks: list[Mark] = []

    def add(block: Block) -> None:
        for segments in _runs(block.segments):
            text = "".join(segment.text for segment in segments)
            parts.append(Part(len(parts), block, segments, count(text, model)))

    for block in layout.blocks:
        if block not in trailing:
            add(block)
            if block.marker and _takes(model, block.marker) and block.section in model.marker_sections:
                marks.append(Mark(len(parts), block.marker))
    end = len(parts)
    if any(block.section == "messages" for block in layout.blocks):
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


def minus(whole: Range, part: Range) -> Range:
    return Range(max(0, whole.low - part.low), max(0, whole.high - part.high))


def all_known(parts: Iterable[Part]) -> bool:
    return not any(part.hole for part in parts)


def in_sight(parts: Iterable[Part]) -> list[Part]:
    """Without the tools whose definitions were not found. A verdict on the rest states that as an assumption."""
    return [part for part in parts if not (part.block.section == "tools" and part.block.kind == "unseen")]


def documents(parts: Iterable[Part]) -> list[Part]:
    """The stable parts whose size is not known, but is probably large."""
    return [part for part in parts if part.kind is Kind.DOCUMENT]


def movable(parts: Iterable[Part]) -> list[Part]:
    """The stable parts that are more than the labels of the values between them."""
    found = []
    for stable, group in groupby(parts, lambda part: part.volatility is Volatility.STABLE):
        run = list(group)
        if stable and (size(run).middle >= LABEL_TOKENS or documents(run)):
            found += run
    return found


def _often(hole: Hole) -> bool:
    return hole.volatility in (Volatility.CONVERSATION, Volatility.CALL)


def _takes(model: Model, marker: Marker) -> bool:
    return model.dialects is None or marker.dialect in model.dialects


def _is_instructions(block: Block, layout: Layout) -> bool:
    return layout.api == "openai-responses" and block.section == "system" and block.message_span is None


def _runs(segments: Iterable[Segment]) -> Iterator[tuple[Segment, ...]]:
    """Neighbouring text is counted as one, since a token can span the seam."""
    for key, group in groupby(segments, lambda s: None if s.hole else (s.span.path, s.guard)):
        if key:
            yield tuple(group)
        else:
            yield from ((segment,) for segment in group)
