"""Turns values into text, and joins and edits text, keeping each piece's origin."""

from __future__ import annotations

import json
import operator
import re
import textwrap
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from promptlint.analysis.limits import MAX_WEIGHT
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import TooLarge, bounded, choose, each_option, keep_options
from promptlint.analysis.values.types import (
    EMPTY,
    MISSING,
    NONE,
    Choice,
    Const,
    FilePath,
    Map,
    Opaque,
    Repeat,
    Seq,
    SeqPart,
    Serialised,
    Slot,
    Splice,
    Str,
    TextPart,
    Value,
    changed,
    force,
)
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span
from promptlint.model.text import Derived, Text

_NAME_PARTS = re.compile(r"[A-Za-z0-9]{0,12}[-_./][A-Za-z0-9_./-]{0,20}")
_WORD = re.compile(r"[^\W\d_]{4}|[^\x00-\x7f]|[A-Z][a-z]+[ :]")
_MAX_SERIALISED_DEPTH = 12
_LONGEST_TAIL = 24
NOT_PLAIN = object()


def literal(text: str, span: Span) -> Str:
    """Text that the code computes, rather than spells out."""
    return Str((Text(text, Derived(span)),)) if text else EMPTY


def known_text(value: Value | None) -> str | None:
    if not isinstance(value, Str):
        return None
    texts = [part.text for part in value.parts if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(value.parts) else None


def as_plain(value: Value, depth: int = 0) -> Any:
    """The Python object that a fully known value stands for, or `NOT_PLAIN`."""
    if isinstance(value, Const) and value is not MISSING:
        return value.value
    if isinstance(value, Seq) and value.items is not None and depth < _MAX_SERIALISED_DEPTH:
        items = [as_plain(item, depth + 1) for item in value.items]
        return NOT_PLAIN if NOT_PLAIN in items else items
    if isinstance(value, Map) and value.is_closed and depth < _MAX_SERIALISED_DEPTH:
        entries = {key: as_plain(force(entry), depth + 1) for key, entry in value.entries.items()}
        return NOT_PLAIN if NOT_PLAIN in entries.values() else entries
    text = known_text(value)
    return NOT_PLAIN if text is None else text


def texts_in(value: Str) -> Iterator[Text]:
    for part in value.parts:
        if isinstance(part, Text):
            yield part
        elif not isinstance(part, Slot):
            for inner in nested(part):
                yield from texts_in(inner)


def nested(part: Choice | Repeat) -> list[Str]:
    return [inner for inner in (part.options if isinstance(part, Choice) else [part.body]) if isinstance(inner, Str)]


def to_text(value: Value, span: Span) -> Str:
    """What `str(value)` gives."""
    match value:
        case Str():
            return value
        case Opaque():
            return Str((Slot(value, span),))
        case Const():
            return literal(str(value.value), span)
        case Choice():
            if value.as_text is None:
                text = each_option(value, lambda option: to_text(option, span))
                value.as_text = text if isinstance(text, Str) else _choice_in_text(text)
            return value.as_text
        case Map(is_object=True):  # it quotes another request, whose text is judged where that is made
            return Str((Slot(holes.unknown("a message", span, "it is printed as an object"), span),))
        case Seq() | Map():
            return serialise(value, span, repr)
        case FilePath(changing=Opaque() as changing):
            assumption = changing.assumption or "each request gets a new path"
            return Str(
                (Slot(changed(changing, label="a path", foreign=None, default=value, assumption=assumption), span),)
            )
        case FilePath():
            is_fixed = "*" not in value.pattern
            known = (Kind.CONFIG, Volatility.STABLE) if is_fixed else (Kind.UNKNOWN, Volatility.UNKNOWN)
            return Str((Slot(Opaque("a path", span, *known, default=value, pending=value.pending), span),))
    return Str((Slot(holes.unknown("an object", span, "the text of this object is not known"), span),))


def _choice_in_text(value: Value) -> Str:
    if not isinstance(value, Choice):
        return value if isinstance(value, Str) else EMPTY
    return Str((Choice([_choice_in_text(option) for option in value.options], value.key, value.locales),))


def has_words(text: Str) -> bool:
    return any(_WORD.search(piece.text) for piece in texts_in(text))


def _is_only_trimmed(text: Str) -> bool:
    """Whether it is a value with a short tail, such as `text[:limit] + " [truncated]"`."""
    if text.size > _LONGEST_TAIL:
        return False
    first = text.parts[0]
    while isinstance(first, Choice) and (inner := nested(first)[0].parts):
        first = inner[0]
    kinds = {hole.kind for hole in holes.inside(text)}
    return isinstance(first, Slot) and len(kinds) == 1 and kinds.isdisjoint((Kind.CLOCK, Kind.DATE, Kind.RANDOM))


def _is_only_a_name(text: Str) -> bool:
    """Whether it is an ID or a file name, such as `f"run-{number}"`."""
    return text.varies and bool(_NAME_PARTS.fullmatch("".join(piece.text for piece in texts_in(text))))


def embed(value: Value, span: Span, label: str = "") -> Str:
    """A value as it is printed by the placeholder at `span`."""
    text = to_text(value, span)
    # Text with no words of its own, such as `str(now)`, has not entered a prompt yet.
    is_small = text.weight < 40
    bare = is_small and (not has_words(text) or _is_only_trimmed(text) or _is_only_a_name(text))
    may_be_inferred = is_small and any(hole.leads for hole in holes.inside(text))
    if not (bare or may_be_inferred or text.varies):
        return text
    if any(isinstance(part, Repeat) and part.order for part in text.parts):
        text = Str([_order_placed(part, span) for part in text.parts])

    def place(slot: Slot) -> Sequence[TextPart]:
        hole = slot.value
        if bare:
            return (Slot(changed(hole, label=label) if label and len(text.parts) == 1 else hole, span),)
        if not (hole.varies or hole.leads):
            return (slot,)
        if not any(step.span == slot.span and step.role == "interpolation" for step in hole.trace):
            hole = holes.with_step(hole, slot.span, f"`{hole.label}` enters the text", "interpolation")
        return (Slot(holes.with_step(hole, span, "that text is placed here", "interpolation"), slot.span),)

    return rebuild(text, on_slot=place, is_kept=lambda part: not (bare or may_be_inferred or part.varies))


def _order_placed(part: TextPart, span: Span) -> TextPart:
    if not isinstance(part, Repeat) or not part.order:
        return part
    return Repeat(part.body, holes.with_step(part.order, span, "its items enter the text", "interpolation"))


def concat(pieces: Iterable[Str]) -> Str:
    text = Str([part for piece in pieces for part in piece.parts])
    bounded(text)
    return text


def rebuild(
    value: Str,
    on_text: Callable[[Text], Sequence[TextPart]] = lambda text: (text,),
    on_slot: Callable[[Slot], Sequence[TextPart]] = lambda slot: (slot,),
    is_kept: Callable[[Choice | Repeat], bool] = lambda part: False,
) -> Str:
    """Replace each piece of known text, or each slot, wherever it is nested."""
    parts: list[TextPart] = []
    for part in value.parts:
        if isinstance(part, Text):
            parts += on_text(part)
        elif isinstance(part, Slot):
            parts += on_slot(part)
        elif is_kept(part):
            parts.append(part)
        elif (inner := [rebuild(one, on_text, on_slot, is_kept) for one in nested(part)]) == nested(part):
            parts.append(part)  # branches are joined by the parts that they share
        elif isinstance(part, Choice):
            parts.append(Choice(inner, part.key, part.locales))
        else:
            parts.append(Repeat(inner[0], part.order))
        if len(parts) > MAX_WEIGHT:
            raise TooLarge(holes.TOO_LARGE)
    if len(parts) == len(value.parts) and all(map(operator.is_, parts, value.parts)):
        return value
    rebuilt = Str([part for part in parts if not isinstance(part, Text) or part.text])
    bounded(rebuilt)
    return rebuilt


def cut(run: Sequence[Text], start: int, end: int) -> list[Text]:
    """A range of the text that adjacent pieces make together."""
    pieces = []
    for text in run:
        if start < len(text.text) and end > 0 and start < end:
            pieces.append(text.slice(max(start, 0), end))
        start -= len(text.text)
        end -= len(text.text)
    return pieces


def substitute(
    value: Str,
    pattern: re.Pattern[str],
    replacement: Callable[[re.Match[str], list[Text]], Sequence[TextPart] | None],
) -> Str:
    """Replace matches in known text, even across adjacent pieces. `replacement` gives None to keep one."""
    parts: list[TextPart] = []
    run: list[Text] = []

    def flush() -> None:
        joined, done = "".join([text.text for text in run]), 0
        if not pattern.search(joined):
            parts.extend(run)
            return run.clear()
        starts = list(accumulate((len(text.text) for text in run), initial=0))

        def between(start: int, end: int) -> list[Text]:
            first = bisect_right(starts, start) - 1
            return cut(run[first : bisect_right(starts, end)], start - starts[first], end - starts[first])

        for match in pattern.finditer(joined):
            new = replacement(match, between(*match.span()))
            if new is not None:
                parts.extend((*between(done, match.start()), *new))
                done = match.end()
            if len(parts) > MAX_WEIGHT:
                raise TooLarge(holes.TOO_LARGE)
        parts.extend(between(done, len(joined)) if done else run)
        return run.clear()

    for part in value.parts:
        if isinstance(part, Text):
            run.append(part)
            continue
        flush()
        if not part.size:
            parts.append(part)
        elif isinstance(part, Choice):
            options = [substitute(inner, pattern, replacement) for inner in nested(part)]
            parts.append(Choice(options, part.key, part.locales))
        elif isinstance(part, Repeat):
            parts.append(Repeat(substitute(nested(part)[0], pattern, replacement), part.order))
    flush()
    return concat([Str(parts)])


def span_of(pieces: Sequence[Text]) -> Span:
    first, last = pieces[0].span, pieces[-1].span
    return Span(*first[:3], *last[3:]) if first.path == last.path and first <= last else first


def replace_text(value: Str, old: str, new: Callable[[Span], Str], count: int = -1) -> Str:
    seen = 0

    def replacement(_: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        nonlocal seen
        seen += 1
        return new(span_of(pieces)).parts if count < 0 or seen <= count else None

    return substitute(value, re.compile(re.escape(old)), replacement)


def strip(value: Str, characters: str | None = None, left: bool = True, right: bool = True) -> Str:
    parts = list(value.parts)
    while left and parts and isinstance(first := parts[0], Text):
        if kept := len(first.text.lstrip(characters)):
            parts[0] = first if kept == len(first.text) else first.slice(len(first.text) - kept)
            break
        del parts[0]
    while right and parts and isinstance(last := parts[-1], Text):
        if kept := len(last.text.rstrip(characters)):
            parts[-1] = last if kept == len(last.text) else last.slice(0, kept)
            break
        del parts[-1]
    return Str(parts)


def expand_tabs(value: Str) -> Str:
    def spaces(match: re.Match[str], pieces: list[Text]) -> list[Text]:
        since_stop = match.start() - match.string.rfind("\t", 0, match.start()) - 1
        column = len(match.string[match.start() - since_stop : match.start()].rpartition("\n")[2])
        return [pieces[0].rewritten(" " * (8 - column % 8))]

    return substitute(value, re.compile("\t"), spaces)


def dedent(value: Str, skip_first_line: bool = False) -> Str:
    """`textwrap.dedent`, taking each unknown value to be one line."""
    outline = "".join(part.text if isinstance(part, Text) else "x" for part in value.parts)
    lines = outline.split("\n")[skip_first_line:] or [""]
    after = textwrap.dedent("\n".join(lines)).split("\n")
    margin = next((len(old) - len(new) for old, new in zip(lines, after, strict=True) if new.strip()), 0)
    # A mark at each end tells the true start and end of the text from the edges of a slot.
    start, end = (Text(mark, Derived(Span("", 0, 0, 0, 0))) for mark in ("x" if skip_first_line else "\n", "\n"))
    pattern = re.compile(rf"(?<=\n)(?:[ \t]+(?=\n){f'|[ {chr(9)}]{{{margin}}}' if margin else ''})")
    parts = substitute(Str((start, *value.parts, end)), pattern, lambda *_: ()).parts
    return Str(parts[1:-1])


def join(separator: Str, items: Value, span: Span) -> Str:
    if isinstance(items, Choice):
        return to_text(each_option(items, lambda option: join(separator, option, span)), span)
    if not isinstance(items, Seq):
        return to_text(holes.summary(items, "items", span), span)
    return _joined(separator, items, span, lambda item: to_text(item, span), False)[0]


def _joined(separator: Str, items: Seq, span: Span, show: Callable[[Value], Str], started: bool) -> tuple[Str, bool]:
    """The items with separators, and whether any item is certainly among them."""
    pieces: list[Str] = []
    for index, part in enumerate(items.parts):
        # Until an item is certain, an optional one carries its separator behind it, as Python would print it.
        trailing = not started and any(isinstance(later, Value) for later in items.parts[index + 1 :])
        if isinstance(part, Value):
            pieces += [separator if started else EMPTY, show(part)]
            started = True
        elif trailing:
            pieces.append(_optional(part, span, lambda seq: _trailed(separator, seq, span, show)))
        else:
            ahead = started or index > 0
            pieces.append(_optional(part, span, lambda seq, a=ahead: _joined(separator, seq, span, show, a)[0]))  # type: ignore[misc]
    text = concat(pieces)
    return Str((Repeat(text, items.order),)) if items.order else text, started


def _trailed(separator: Str, items: Seq, span: Span, show: Callable[[Value], Str]) -> Str:
    text = _joined(separator, items, span, show, False)[0]
    return concat([text, separator]) if items.parts else text


def _optional(part: SeqPart, span: Span, joined: Callable[[Seq], Str]) -> Str:
    def of(value: Value) -> Str:
        if isinstance(value, Choice):
            return to_text(choose([of(option) for option in value.options], value.key, value.locales), span)
        if isinstance(value, Seq):
            return joined(value)
        return joined(Seq([holes.derive(value)])) if isinstance(value, Opaque) else EMPTY

    if isinstance(part, Repeat):
        return Str((Repeat(of(part.body), part.order),))
    return of(part.value) if isinstance(part, Splice) else EMPTY


def serialise(value: Value, span: Span, scalar: Callable[[object], str] = json.dumps, depth: int = 0) -> Str:
    """A structure as `json.dumps` or `repr` prints it, on one line."""

    def show(inner: Value) -> Str:
        return serialise(inner, span, scalar, depth + 1)

    def wrap(start: str, body: Str, end: str) -> Str:
        return concat([literal(start, span), body, literal(end, span)])

    if depth > _MAX_SERIALISED_DEPTH:
        return to_text(holes.unknown("nested data", span, holes.TOO_LARGE), span)
    match value:
        case Const():
            return literal(scalar(value.value), span)
        case Str():
            if (text := known_text(value)) is not None and value.parts:
                return Str((next(texts_in(value)).rewritten(scalar(text)),))
            quote = scalar("")[0]
            return wrap(quote, rebuild(value, lambda text: (text.rewritten(scalar(text.text)[1:-1]),)), quote)
        case Choice():
            return to_text(each_option(value, show), span)
        case Seq():
            start, end = "{}" if value.is_set else "()" if value.is_tuple and scalar is repr else "[]"
            end = ",)" if end == ")" and len(value.parts) == 1 else end
            return wrap(start, _joined(literal(", ", span), value, span, show, False)[0], end)
        case Map():
            entries: list[SeqPart] = []
            for key, entry in value.entries.items():
                if (present := keep_options(force(entry), lambda option: option is not MISSING)) is not None:
                    name = scalar(key if scalar is repr else str(key))
                    shown = serialise(present, value.span_of(key), scalar, depth + 1)
                    entries.append(concat([literal(f"{name}: ", span), shown]))
            entries += [Repeat(Seq([show(more)]), value.order) for more in (value.rest, value.others) if more]
            return wrap("{", join(literal(", ", span), Seq(entries), span), "}")
    return to_text(value, span)


def as_json(value: Value, span: Span) -> Value:
    if isinstance(value, Opaque):
        return holes.derive(value)
    return bounded(Serialised(serialise(value, span), value))


def doc_of(scope: Scope) -> Value:
    return Str((scope.node.doc.text,)) if scope.node.doc else NONE
