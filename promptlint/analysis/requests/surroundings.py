"""What the text around a value says of it."""

from dataclasses import dataclass, replace

from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Choice, Opaque, Str
from promptlint.analysis.wording import wording
from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.model.text import Text

_HEADING = 80  # characters


@dataclass(slots=True)
class Surroundings:
    """Of one block, as far as it has been read."""

    is_system: bool = False
    is_wordless: bool = False
    in_compaction: bool = False  # the code that builds it replaces old turns
    is_recap: bool = False  # it calls itself a summary of earlier turns
    is_behind_boundary: bool = False

    def passed(self, piece: Text) -> None:
        self.is_behind_boundary |= bool(wording("cache-boundary").search(piece.text))

    def judged(self, value: Opaque, span: Span, repeated: bool) -> Opaque:
        if self.is_system and self._is_taken_out(value, repeated):
            return holes.forget(value, value.label, value.span, "it may be a system message that is passed on")
        if self.is_behind_boundary or (self.is_system and self._changes_seldom(value, repeated)):
            return holes.as_guess(value)
        if repeated and value.kind in (Kind.CLOCK, Kind.RANDOM) and not value.assumption and _is_stamp(value, span):
            return replace(value, assumption="these items are made anew for each request")
        if self.is_wordless and value.kind is Kind.RANDOM and value.trace and "choice" in value.trace[0].message:
            return holes.forget(value, value.label, value.span, "it is one of several prompts, which are each cached")
        return value

    def _is_taken_out(self, value: Opaque, repeated: bool) -> bool:
        """Wrappers take the system message out of a list of messages, and send it as the system prompt."""
        is_whole = (value.is_turn and not repeated) or (self.is_wordless and (value.by_name or value.is_turn))
        return is_whole and value.assumption != holes.PRINTED and value.kind in (Kind.HISTORY, Kind.INPUT)

    def _changes_seldom(self, value: Opaque, repeated: bool) -> bool:
        """A summary changes only when it is made again. A run of questions or IDs is examples, or a directory."""
        if value.kind is Kind.HISTORY:
            return self.is_recap or self.in_compaction
        is_listed = repeated and value.by_name and value.kind in (Kind.INPUT, Kind.IDENTIFIER)
        return is_listed or (self.is_recap and value.kind is Kind.INPUT)


def of(text: Str, is_system: bool, in_compaction: bool) -> Surroundings:
    opening = next(strings.texts_in(text), None)
    is_recap = bool(opening and wording("recap").search(opening.text[:_HEADING]))
    return Surroundings(is_system, not strings.has_words(text), in_compaction, is_recap)


def as_alternative(option: Str, choice: Choice) -> Str:
    """`files or "(none)"`: the request with only the stand-in is not a prompt that is known in full."""
    stand_in = option.parts[0] if len(option.parts) == 1 else None
    if not isinstance(stand_in, Text) or not wording("stand-in").fullmatch(stand_in.text):
        return option
    if not (value := next(holes.inside(choice), None)):
        return option
    return strings.to_text(holes.unknown(value.label, stand_in.span, "a text stands in for it here"), stand_in.span)


def _is_stamp(value: Opaque, printed: Span) -> bool:
    """Whether a value was stored in an item, and not made where the item is printed."""
    return bool(value.trace) and value.trace[0].span[:2] != printed[:2]
