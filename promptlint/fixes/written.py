"""Text as it is written, and which character of it gives which character of a request."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Unfixable, extent
from promptlint.fixes.sentences import CHANGING, STEADY, Passage
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Expression, Node
from promptlint.model.layout import Block, Kind, Segment
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Text, Verbatim

_LONGEST_BLOCK = 500_000


class Chunk(NamedTuple):
    content: Text | Node  # a placeholder, or an operand that is no string
    operand: Expression | None


class Written:
    """A string, a sum of strings and values, or a file. In `text`, one character stands for each value of the code."""

    def __init__(self, source: SourceFile, root: Expression | None) -> None:
        self.source = source
        self.root = root
        self.operands = _operands(root) if root else []
        self.chunks = [Chunk(part, one) for one in self.operands for part in _parts(one)]
        self.chunks += [] if root else [Chunk(Text(source.text, Verbatim(source)), None)]
        texts = [one.content.text if isinstance(one.content, Text) else STEADY for one in self.chunks]
        self.text = "".join(texts)
        self.starts = [0, *accumulate(map(len, texts))]

    def chunk(self, index: int) -> Chunk:
        return self.chunks[bisect_right(self.starts, index, hi=len(self.chunks)) - 1]

    def place(self, index: int) -> tuple[int, int]:
        """Where a character is in the file."""
        number = bisect_right(self.starts, index, hi=len(self.chunks)) - 1
        content, at = self.chunks[number].content, index - self.starts[number]
        return extent(self.source, (content.slice(at, at + 1) if isinstance(content, Text) else content).span)

    def within(self, span: Span) -> tuple[int, int]:
        """The characters that a place in the file touches."""
        (start, end), indexes = extent(self.source, span), range(len(self.text))
        first = bisect_right(indexes, start, key=lambda index: self.place(index)[1])
        return first, bisect_left(indexes, end, first, key=lambda index: self.place(index)[0])

    def contents(self, start: int, end: int) -> Iterator[str | Node]:
        for chunk, first, last in zip(self.chunks, self.starts, self.starts[1:], strict=False):
            if max(first, start) < min(last, end):
                is_text = isinstance(chunk.content, Text)
                yield self.text[max(first, start) : min(last, end)] if is_text else chunk.content  # type: ignore[misc]

    def margin(self, index: int) -> str:
        line = self.text[self.text.rfind("\n", 0, index) + 1 : index]
        return line[: len(line) - len(line.lstrip())] if "\n" in self.text else ""


class Writings:
    """One `Written` for each text, so that all changes to it meet."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._known: dict[Node | str, Written] = {}

    def of(self, node: Node) -> Written:
        """The text that a string, a placeholder or an operand is a part of."""
        node = node.parent if isinstance(node.parent, nodes.Placeholder) else node
        node = node.parent if isinstance(node, nodes.Placeholder) else node
        while _is_sum(node.parent):
            node = node.parent
        assert isinstance(node, Expression)
        if node not in self._known:
            self._known[node] = Written(self.codebase.source_at(node.span), node)
        return self._known[node]

    def at(self, span: Span) -> Written | None:
        if not self.codebase.is_code(span.path):
            return self._known.setdefault(span.path, Written(self.codebase.source(span.path), None))
        holders = self.codebase.holding(span)
        exact = next((one for one in holders if one.span == span and isinstance(one, nodes.Placeholder)), None)
        node = exact or (holders[-1] if holders else None)
        if isinstance(node, nodes.Literal | nodes.Interpolation | nodes.Placeholder):
            return self.of(node)
        return self.of(node) if isinstance(node, Expression) and node.span == span else None

    def listed(self, span: Span, label: str) -> Span:
        """A bare item enters a text where its list is joined. This is where it enters the list."""
        holders = self.codebase.holding(span)
        if not holders or not isinstance(node := holders[-1], nodes.Name | nodes.List) or node.span != span:
            return span
        file, items = self.codebase.index.file_of(node), list(getattr(node, "items", ()))
        for mention in file.names.around(file.scope_of(node).node, node.name) if isinstance(node, nodes.Name) else ():
            match mention.parent:
                case nodes.Assign(value=nodes.List() as given) | nodes.Operator(operands=(_, nodes.List() as given)):
                    items += given.items
                case nodes.Field() if (call := shapes.call_of(mention.parent)) and words.is_call_of("appending", call):
                    items += call.positional
        found = [item for item in items if file.label(item) == label]
        return found[0].span if len(found) == 1 else span


class Spot(NamedTuple):
    written: Written
    start: int
    end: int


class Fold(NamedTuple):
    """Segments that come into a text through one of its placeholders, and are read as one value."""

    first: int
    last: int
    spot: Spot


class Reading:
    """A block as the model reads it."""

    def __init__(self, block: Block, writings: Writings, folds: Sequence[Fold] = ()) -> None:
        self.block = block
        self.writings = writings
        self.segments = [one for one in block.segments if not (one.hole and one.hole.kind is Kind.ORDER)]
        self._spots: dict[int, tuple[Written, int, int, list[int] | None] | None] = {}
        self._folded: dict[int, list[Segment]] = {}
        shift = 0
        for first, last, spot in folds:
            at, inner = first - shift, self.segments[first - shift : last - shift]
            value = max(inner, key=lambda one: (_shown(one) == CHANGING, may_change(block, one)))
            place = spot.written.source.span(spot.written.place(spot.start)[0], spot.written.place(spot.end - 1)[1])
            self.segments[at : last - shift] = [replace(value, span=place)]
            self._spots[at], self._folded[at] = (*spot, None), inner
            shift += len(inner) - 1
        texts = [_shown(segment) for segment in self.segments]
        self.text = "".join(texts)
        self.starts = [0, *accumulate(map(len, texts))]
        if len(self.text) > _LONGEST_BLOCK:
            raise Unfixable(f"its block has more than {_LONGEST_BLOCK:,} characters")

    @cached_property
    def values(self) -> dict[int, Segment]:
        return {start: segment for start, segment in zip(self.starts, self.segments, strict=False) if segment.hole}

    def unfolded(self, passage: Passage) -> list[Segment]:
        """The block's own segments that a passage touches."""
        numbers = range(bisect_right(self.starts, passage.start) - 1, bisect_left(self.starts, passage.end))
        return [one for number in numbers for one in self._folded.get(number, [self.segments[number]])]

    def values_in(self, passage: Passage) -> list[Segment]:
        return [one for one in self.unfolded(passage) if one.hole]

    def said(self, passage: Passage) -> str:
        """A passage with the text that its folded values stand for."""
        folded = {self.starts[number]: "".join(map(_shown, inner)) for number, inner in self._folded.items()}
        return "".join(folded.get(at, self.text[at]) for at in range(*passage))

    def spot(self, index: int) -> Spot | None:
        """Where a character is written. None for text that was computed."""
        number = bisect_right(self.starts, index, hi=len(self.segments)) - 1
        if number not in self._spots:
            self._spots[number] = self._aligned(self.segments[number])
        if (found := self._spots[number]) is None:
            return None
        written, start, end, offsets = found
        if self.segments[number].hole:
            return Spot(written, start, end)
        at = index - self.starts[number]
        at = start + (offsets[at] if offsets else at)
        return Spot(written, at, at + 1)

    def own(self, written: Written, start: int, end: int) -> list[int]:
        """The first and the last character of each stretch in a range that a text spells out itself."""
        found = []
        for segment, first, last in zip(self.segments, self.starts, self.starts[1:], strict=False):
            first, last = max(first, start), min(last, end)
            if first < last and segment.span.path == written.source.path:
                if (spot := self.spot(first)) and spot.written is written:
                    found += [first, last - 1]
        return found

    def _aligned(self, segment: Segment) -> tuple[Written, int, int, list[int] | None] | None:
        span = self.writings.listed(segment.span, segment.hole.label) if segment.hole else segment.span
        if (written := self.writings.at(span)) is None:
            return None
        start, end = written.within(span)
        if segment.hole or written.text[start:end] == segment.text:
            return (written, start, end, None) if start < end else None
        # Doubled braces and margins are written, but not sent.
        offsets, at = [], start
        for character in segment.text:
            while at < end and written.text[at] != character and not (character + written.text[at]).isspace():
                at += 1
            if at == end:
                return None
            offsets.append(at - start)
            at += 1
        return written, start, end, offsets


def may_change(block: Block, segment: Segment) -> bool:
    """In a message, a value that is not known is most often more of the input."""
    hole = segment.hole
    return hole is not None and (hole.volatility.changes or (block.section == "messages" and hole.kind is Kind.UNKNOWN))


def _shown(segment: Segment) -> str:
    if segment.hole is None:
        return segment.text.replace(CHANGING, "?").replace(STEADY, "?")
    return CHANGING if segment.hole.volatility.changes else STEADY


def _is_sum(node: Node) -> bool:
    is_augmented = isinstance(node.parent, nodes.Assign) and shapes.is_augmented(node.parent)
    return isinstance(node, nodes.Operator) and node.operator == "+" and not is_augmented


def _operands(root: Expression) -> list[Expression]:
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Operator) and _is_sum(node):
            pending += node.operands[::-1]
        else:
            found.append(node)
    return found


def _parts(operand: Expression) -> tuple[Text | Node, ...]:
    if isinstance(operand, nodes.Literal):
        return (operand.text,) if operand.text.text else ()
    return operand.parts if isinstance(operand, nodes.Interpolation) else (operand,)
