"""The methods of strings."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from promptlint.analysis.limits import MAX_WEIGHT
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import unseen
from promptlint.analysis.values import clocks, holes, logic, sequences, slices, strings
from promptlint.analysis.values.choices import each_option, options_of
from promptlint.analysis.values.types import (
    EMPTY,
    NONE,
    Arguments,
    Function,
    Map,
    Opaque,
    Partial,
    Seq,
    Slot,
    Str,
    TextPart,
    Value,
    changed,
)
from promptlint.ir.nodes import TO_TEXT
from promptlint.languages.typescript.library import dates, primitives
from promptlint.languages.typescript.library.patterns import RegExp
from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.model.text import Text

_CASES = {"toLowerCase": str.lower, "toUpperCase": str.upper}
_TRIMS = ("trim", "trimStart", "trimEnd")
_REFERENCE = re.compile(r"\$([$&1-9])")
_PLACEHOLDER = re.compile(r"[{<%\[]\W*(?:s\*)?(\w{2,})")
_MOST_PIECES = 2_000


def method(text: Str, name: str, arguments: Arguments, session: Session) -> Value:
    span, label = arguments.span, arguments.label
    if len(text.parts) == 1 and isinstance(slot := text.parts[0], Slot) and clocks.is_clock(slot.value):
        return dates.method(slot.value, name, arguments, session)
    whole, first = strings.known_text(text), arguments.get(0) or NONE
    known, number = strings.known_text(first), primitives.integer(first)
    match name:
        case "valueOf" | "normalize" | "toWellFormed" | "<text>":
            return text
        case "trim" | "trimStart" | "trimEnd":
            return strings.strip(text, left=name != "trimEnd", right=name != "trimStart")
        case "toLowerCase" | "toUpperCase":
            return strings.rebuild(text, lambda piece: (piece.rewritten(_CASES[name](piece.text)),))
        case "concat":
            more = (strings.embed(primitives.printable(one, span, session), span) for one in arguments.values)
            return strings.concat([text, *more])
        case "replace" | "replaceAll":
            return each_option(first, lambda old: _replaced(text, old, name == "replaceAll", arguments, session))
        case "split":
            return _split(text, known, arguments)
        case "substring" | "substr" if number is not None:
            return _substring(text, number, name, arguments)
        case "substring" | "substr":
            return slices.sliced(text, slices.Unbounded.FROM_START, None, span)
        case "repeat" if number is not None:
            return slices.times(text, number)
        case "padStart" | "padEnd" if whole is not None and number is not None and number < MAX_WEIGHT:
            filler = strings.known_text(arguments.get(1)) or " "
            padding = strings.literal((filler * number)[: max(number - len(whole), 0)], span)
            return strings.concat([padding, text] if name == "padStart" else [text, padding])
        case "match" | "matchAll" if whole is not None and isinstance(first, RegExp) and (pattern := first.compiled()):
            return _matches(pattern.finditer(whole), name == "matchAll", "g" in first.flags, span)
        case "includes":
            return logic.as_value(logic.contains(text, first), label, span)
        case "startsWith" | "endsWith" if whole is not None and known is not None:
            return logic.as_value(whole.startswith(known) if name[0] == "s" else whole.endswith(known), label, span)
        case "startsWith" | "endsWith" | "indexOf" | "lastIndexOf" | "search" | "match" | "localeCompare":
            return holes.unknown(label, span)
    return holes.summary(text, label, span)


def of_unknown(text: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """A method whose name says that the value is a string."""
    if name in ("replace", "replaceAll") and len(arguments.positional) == 2:
        if text.kind is not Kind.UNKNOWN and isinstance(text.default, Str):
            return method(text.default, name, arguments, session)
        old = arguments.get(0)
        found = _PLACEHOLDER.search((old.source if isinstance(old, RegExp) else strings.known_text(old)) or "")
        if found and text.kind is Kind.UNKNOWN:
            variables = Map({found[1]: arguments.positional[1]}, arguments.span)
            return unseen.rendered(text, variables, arguments.span, session)
        return holes.derive(text)
    return changed(holes.derive(text), default=text.default) if name in (*_TRIMS, TO_TEXT) else None


def _substring(text: Str, start: int, name: str, arguments: Arguments) -> Value:
    stop = primitives.integer(arguments.get(1))
    if stop is None:
        return slices.sliced(text, start, slices.Unbounded.FROM_START if arguments.get(1) else None, arguments.span)
    return slices.sliced(text, start, stop + start * (name == "substr"), arguments.span)


def _replaced(text: Str, old: Value, is_all: bool, arguments: Arguments, session: Session) -> Value:
    span, new = arguments.span, arguments.get(1) or NONE
    if isinstance(old, RegExp):
        is_all |= "g" in old.flags
        pattern = None if old.is_anchored and strings.known_text(text) is None else old.compiled()
    else:
        pattern = re.compile(re.escape(known)) if (known := strings.known_text(old)) else None
    if pattern is None:
        return _changed_somehow(text, new, arguments)
    is_called = any(isinstance(option, Function | Partial) for option in options_of(new))
    done = False

    def replacement(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        nonlocal done
        if (done and not is_all) or not pieces:
            return None
        done, place = True, strings.span_of(pieces)
        groups = [Str(pieces), *(NONE if one is None else strings.literal(one, place) for one in match.groups())]
        if is_called:
            session.step()
            given = session.call(new, Arguments(span, groups, label=match[0]))
        else:
            given = _with_references(new, groups) if isinstance(new, Str) else new
        return strings.embed(primitives.printable(given, place, session), place).parts

    return strings.substitute(text, pattern, replacement)


def _matches(found: Iterator[re.Match[str]], with_groups: bool, is_all: bool, span: Span) -> Value:
    rows = [
        [strings.literal(one or "", span) for one in (match[0], *match.groups())]
        for match in islice(found, _MOST_PIECES)
    ]
    if with_groups:
        return Seq([Seq(row) for row in rows])
    return Seq([row[0] for row in rows] if is_all else rows[0]) if rows else NONE


def _with_references(new: Str, groups: Sequence[Value]) -> Str:
    """`$1`, `$&` and `$$` in a replacement."""

    def referred(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        if match[1] == "$":
            return strings.cut(pieces, 0, 1)
        index = 0 if match[1] == "&" else int(match[1])
        return getattr(groups[index], "parts", ()) if index < len(groups) else None

    return strings.substitute(new, _REFERENCE, referred)


def _changed_somehow(text: Str, new: Value, arguments: Arguments) -> Str:
    """A placeholder whose name is not known may have been filled, so the text is no longer fully known."""
    more = holes.forget(holes.summary(new, arguments.label, arguments.span), "a replacement", arguments.span)
    if text.parts and isinstance(last := text.parts[-1], Slot) and last.value.label == more.label:
        return text
    return strings.concat([text, strings.to_text(more, arguments.span)])


def _split(text: Str, separator: str | None, arguments: Arguments) -> Value:
    """A value that is not known is taken to hold no separator."""
    if not separator or sum(piece.text.count(separator) for piece in strings.texts_in(text)) > _MOST_PIECES:
        return holes.summary(text, arguments.label, arguments.span)
    rows: list[list[TextPart]] = [[]]
    for part in text.parts:
        if not isinstance(part, Text):
            if not isinstance(part, Slot) and any(separator in one.text for one in strings.texts_in(Str([part]))):
                return Seq([sequences.some_of(Seq([text]))])
            rows[-1].append(part)
            continue
        offset = 0
        for piece in part.text.split(separator):
            rows += [[]] * (offset > 0)
            rows[-1] += [part.slice(offset, offset + len(piece))] if piece else []
            offset += len(piece) + len(separator)
    limit = arguments.get(1)
    return Seq([Str(row) if row else EMPTY for row in rows][: primitives.integer(limit)])
