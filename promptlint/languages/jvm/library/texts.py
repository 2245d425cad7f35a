"""Strings and text buffers."""

import re
from collections.abc import Sequence

from promptlint.analysis.limits import MAX_UNROLLED
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, logic, sequences, slices, strings
from promptlint.analysis.values.choices import choose, each_option, is_none
from promptlint.analysis.values.types import (
    EMPTY,
    NONE,
    Arguments,
    Choice,
    Const,
    Function,
    Map,
    Opaque,
    Seq,
    Str,
    TextPart,
    Value,
)
from promptlint.ir.nodes import TO_TEXT
from promptlint.languages.jvm.library import orders, patterns, times
from promptlint.languages.jvm.words import words
from promptlint.model.spans import Span
from promptlint.model.text import Derived, Text

_CONVERSION = re.compile(
    r"%(?:(?P<position>\d+)\$|(?P<again><))?(?P<flags>[-#+ 0,(]*\d{0,3}(?:\.\d{1,2})?)(?P<type>[tT]\w|[a-zA-Z%])"
)
_MESSAGE_FIELD = re.compile(r"''|'(?P<quoted>[^']*)'?|\{(?P<position>\d+)(?P<type>,[^{}]*)?\}")
_EMPTY_BRACES = re.compile(r"\{\}")
_REGEX_SIGNS = re.compile(r"\\\w|(?<!\\)[.*+?^$|()\[]")
_CASES = {"toUpperCase": str.upper, "uppercase": str.upper, "toLowerCase": str.lower, "lowercase": str.lower}
_TRIMS = {
    **dict.fromkeys(("trim", "strip"), (True, True)),
    **dict.fromkeys(("trimStart", "stripLeading"), (True, False)),
    **dict.fromkeys(("trimEnd", "stripTrailing"), (False, True)),
}


def printed(value: Value, span: Span, session: Session, label: str = "") -> Str:
    """As `"" + value` gives it."""

    def of(option: Value) -> Value:
        if isinstance(option, Const):
            return strings.literal("null" if option.value is None else str(option.value).lower(), span)
        if isinstance(option, Function) and option.scope.function.kind == "getter":  # a property outside any class
            return session.call(option, Arguments(span, label=option.scope.name))
        if isinstance(option, Seq) and not option.is_tuple:
            return _listed(option, "[]", span, session)
        if isinstance(option, Map) and not option.is_object:
            return _listed(orders.entries(option), "{}", span, session)
        if isinstance(option, Seq) and option.items:
            return strings.join(
                strings.literal("=", span), Seq([printed(one, span, session) for one in option.items]), span
            )
        return session.text_of(option, span)

    return strings.embed(each_option(value, of), span, label)


def _listed(items: Seq, brackets: str, span: Span, session: Session) -> Str:
    inside = joined(strings.literal(", ", span), items, span, session)
    return strings.concat([strings.literal(brackets[0], span), inside, strings.literal(brackets[1], span)])


def joined(separator: Value, items: Value, span: Span, session: Session) -> Str:
    if not isinstance(items, Opaque):
        items = sequences.map_items(items, lambda item: Seq([_item_text(item, span, session)]), span)
    return strings.join(strings.to_text(separator, span), items, span)


def _item_text(item: Value, span: Span, session: Session) -> Value:
    return item if isinstance(item, Str | Opaque) else printed(item, span, session)


def call(name: str, arguments: Arguments, session: Session) -> Value | None:
    span, count = arguments.span, len(arguments.positional)
    if name in ("StringBuilder", "StringBuffer", "StringWriter"):
        first = arguments.get(0)
        return EMPTY if first is None or isinstance(first, Const) else printed(first, arguments.span_of(0), session)
    if name == "System.lineSeparator":
        return strings.literal("\n", span)
    if not count:
        return None
    if name in ("String.valueOf", "Objects.toString", "Integer.toString", "Long.toString"):
        first = arguments.get(0) or NONE
        return first if isinstance(first, Opaque) else printed(first, span, session)
    if name == "String.join":
        items = arguments.get(1) if count == 2 and not isinstance(arguments.get(1), Str) else Seq(arguments.values[1:])
        return joined(arguments.get(0) or EMPTY, items or Seq(), arguments.span_of(1), session)
    if name == "StringUtils.join" and count == 2:
        return joined(arguments.get(1) or EMPTY, arguments.get(0) or Seq(), arguments.span_of(0), session)
    if name in ("String.format", "MessageFormat.format", "StrUtil.format"):
        has_locale = isinstance(first := arguments.get(0), Opaque) and "Locale" in first.label and count > 1
        template, rest = arguments.get(int(has_locale)) or NONE, without_first(arguments, 1 + has_locale)
        fill = {"String.format": _formatted, "MessageFormat.format": _as_message, "StrUtil.format": _in_braces}[name]
        return each_option(
            template,
            lambda one: fill(one, rest, session) if isinstance(one, Str) else session.method(one, "format", rest),
        )
    owner, _, method = name.rpartition(".")
    if owner in words("string-helpers") and method in (
        "replace",
        "trim",
        "isBlank",
        "isNotBlank",
        "isEmpty",
        "isNotEmpty",
    ):
        return session.method(arguments.get(0) or NONE, method, without_first(arguments))
    return None


def without_first(arguments: Arguments, count: int = 1) -> Arguments:
    spans = {key - count if isinstance(key, int) else key: span for key, span in arguments.spans.items()}
    positional = arguments.positional[count:]
    return Arguments(
        arguments.span, positional, arguments.keywords, arguments.more_positional, None, arguments.label, {**spans}
    )


def appended(buffer: Value, name: str, arguments: Arguments, session: Session) -> Value:
    text, span = strings.to_text(buffer, arguments.span), arguments.span
    position = int(name == "insert")
    given = arguments.get(position)
    more = printed(given, arguments.span_of(position), session) if given else EMPTY
    if name == "insert":
        start = arguments.get(0)
        return strings.concat([more, text] if isinstance(start, Const) and start.value == 0 else [text, more])
    return strings.concat([text, more, strings.literal("\n" * (name == "appendLine"), span)])


def method(text: Str, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in words("same-text-methods") or name == TO_TEXT:
        return text
    if name in _CASES:
        return strings.rebuild(text, lambda piece: (piece.rewritten(_CASES[name](piece.text)),))
    if name in _TRIMS:
        return strings.strip(text, strings.known_text(arguments.get(0)), *_TRIMS[name])
    if name in ("format", "formatted"):
        return _formatted(text, arguments, session)
    first = arguments.get(0, "oldValue")
    known, whole = strings.known_text(first), strings.known_text(text)
    match name:
        case "trimIndent" | "stripIndent":
            return _without_indent(text, trims_ends=name == "trimIndent")
        case "trimMargin":
            return _without_lines_starts(text, rf"[ \t]*{re.escape(known or '|')}", trims_ends=True)
        case "replace" if isinstance(first, patterns.Pattern):
            return first.replaced(text, arguments)
        case "replace" | "replaceAll" | "replaceFirst" if first and (new := arguments.get(1, "newValue")):
            return each_option(first, lambda old: _replaced(text, name, old, new, arguments, session))
        case "concat" | "plus" if first:
            return strings.concat([text, printed(first, arguments.span_of(0), session)])
        case "isEmpty" | "isNotEmpty" | "isBlank" | "isNotBlank" | "isNullOrBlank" | "isNullOrEmpty":
            has_text = logic.truth(strings.strip(text) if "Blank" in name else text)
            return logic.as_value(None if has_text is None else has_text == ("Not" in name), arguments.label, span)
        case "equals" | "equalsIgnoreCase" | "startsWith" | "endsWith" if whole is not None and known is not None:
            answers = {
                "startsWith": whole.startswith(known),
                "endsWith": whole.endswith(known),
                "equals": whole == known,
            }
            return logic.as_value(answers.get(name, whole.lower() == known.lower()), arguments.label, span)
        case "contains" if first:
            return logic.as_value(logic.contains(text, first), arguments.label, span)
        case "equals" | "equalsIgnoreCase" | "startsWith" | "endsWith" | "length" | "indexOf" | "matches":
            return holes.unknown(arguments.label, span)
        case "ifBlank" | "ifEmpty" if first:
            has_text = logic.truth(strings.strip(text))
            other = text if has_text else session.call(first, Arguments(span))
            return other if has_text is not None else choose([text, other])
        case "substring":
            return slices.sliced(text, bound(first), bound(arguments.get(1)), span)
        case "take":
            return slices.sliced(text, None, bound(first), span)
        case "repeat" if isinstance(first, Const) and isinstance(first.value, int):
            return slices.times(text, first.value)
        case "lines" | "readLines" | "lineSequence":
            return _split(text, "\n") if whole is not None and whole.count("\n") < MAX_UNROLLED else Seq([text])
        case "split" if (
            known and whole is not None and not _REGEX_SIGNS.search(known) and whole.count(known) < MAX_UNROLLED
        ):
            return _split(text, known)
        case "toRegex":
            return patterns.Pattern(text, session)
    return holes.summary(text, arguments.label, span)


def bound(value: Value | None) -> int | slices.Unbounded | None:
    if isinstance(value, Const) and isinstance(value.value, int):
        return value.value
    return None if value is None else slices.Unbounded.FROM_START


def _split(text: Str, separator: str) -> Seq:
    pieces, start, found = list(strings.texts_in(text)), 0, []
    for part in (strings.known_text(text) or "").split(separator):
        found.append(Str(strings.cut(pieces, start, start + len(part))))
        start += len(part) + len(separator)
    return Seq(found)


def _replaced(text: Str, name: str, old: Value, new: Value, arguments: Arguments, session: Session) -> Value:
    pattern = strings.known_text(old)
    if pattern and name != "replace" and not _REGEX_SIGNS.search(pattern):
        pattern = re.sub(r"\\(.)", r"\1", pattern)
    elif name != "replace":
        pattern = None
    if pattern:
        count = 1 if name == "replaceFirst" else -1
        return strings.replace_text(text, pattern, lambda place: printed(new, place, session), count)
    # A placeholder whose name is not known may have been filled, so the text is no longer fully known.
    more = holes.forget(holes.summary(Seq([old, new]), "", arguments.span), "a replacement", arguments.span)
    if strings.known_text(new) is not None or any(
        hole.label == more.label for hole in holes.inside(Str(text.parts[-1:]))
    ):
        return text
    return strings.concat([text, strings.to_text(more, arguments.span)])


def _without_indent(text: Str, trims_ends: bool) -> Str:
    """The margin is that of the finished text, so a value of several lines can undo it, as in Kotlin."""
    outline = "".join(part.text if isinstance(part, Text) else "x" for part in text.parts)
    margin = min((len(line) - len(line.lstrip(" \t")) for line in outline.split("\n") if line.strip()), default=0)
    return _without_lines_starts(text, rf"[ \t]{{0,{margin}}}", trims_ends)


def _without_lines_starts(text: Str, start: str, trims_ends: bool) -> Str:
    # A mark at each end tells the true start and end of the text from the edges of a value.
    first, last = (Text(mark, Derived(Span("", 0, 0, 0, 0))) for mark in "\0\0")
    blank_ends = rf"(?<=\x00)[ \t]*\n(?:{start})?|\n[ \t]*(?=\x00)|" if trims_ends else ""
    pattern = re.compile(rf"{blank_ends}(?<=[\n\x00]){start}")
    return Str(
        strings.substitute(Str((first, *text.parts, last)), pattern, lambda match, _: () if match[0] else None).parts[
            1:-1
        ]
    )


def _given(arguments: Arguments, position: int, span: Span) -> Value:
    return arguments.get(position) or arguments.more_positional or holes.unknown("an argument", span)


def _formatted(template: Str, arguments: Arguments, session: Session) -> Str:
    following = last = 0

    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart]:
        nonlocal following, last
        span, kind = strings.span_of(pieces), match["type"]
        if kind in "%n":
            return (pieces[0].rewritten("%" if kind == "%" else "\n"),)
        if match["position"]:
            last = int(match["position"]) - 1
        elif not match["again"]:
            last, following = following, following + 1
        value = _given(arguments, last, span)
        if len(kind) == 2 and (clock := times.as_clock(value)):
            value = times.by_conversion(clock, kind[1])
        elif (match["flags"] or kind not in "sd") and not isinstance(value, Choice) and not is_none(value):
            value = holes.summary(strings.to_text(value, span), "a formatted value", span)
        return printed(value, span, session).parts

    return strings.substitute(template, _CONVERSION, field)


def _as_message(template: Str, arguments: Arguments, session: Session) -> Str:
    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart]:
        if not match["position"]:
            return strings.cut(pieces, 1, 1 + len(match["quoted"] or "'"))
        span = strings.span_of(pieces)
        value = _given(arguments, int(match["position"]), span)
        if "date" in (match["type"] or "") and (clock := times.as_clock(value)):
            value = times.by_conversion(clock, "F")
        return printed(value, span, session).parts

    return strings.substitute(template, _MESSAGE_FIELD, field)


def _in_braces(template: Str, arguments: Arguments, session: Session) -> Str:
    positions = iter(range(len(arguments.positional)))

    def field(_: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        position, span = next(positions, None), strings.span_of(pieces)
        return None if position is None else printed(_given(arguments, position, span), span, session).parts

    return strings.substitute(template, _EMPTY_BRACES, field)
