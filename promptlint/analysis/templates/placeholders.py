"""Fills `{name}`, `%s` and `$name`, as Python does and as frameworks in every language do after it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import clocks, holes, sequences, strings
from promptlint.analysis.values.choices import TooLarge, each_option
from promptlint.analysis.values.types import Arguments, Const, Map, Opaque, Seq, Slot, Str, TextPart, Value
from promptlint.model.spans import Span
from promptlint.model.text import Text

# Gives the value of a field, by its name or position, and the span of its placeholder. None leaves it as it is.
Lookup = Callable[[str, Span], Value | None]

_BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>[\w.\[\]-]*)(?:!(?P<conversion>[rsa]))?(?::(?P<spec>[^{}\n]*))?\}")
_PERCENT = re.compile(r"%(?:\((?P<name>[^()]*)\))?(?P<spec>[-#0 +]*\d*(?:\.\d+)?(?P<type>[sdirafgexXo%]))")
_DOLLAR = re.compile(r"\$(?:\$|(?P<name>[A-Za-z_]\w*)|\{(?P<braced>[A-Za-z_]\w*)\})", re.ASCII)
_NAME_FIELD = re.compile(r"\{(?:\w+:)?([A-Za-z_]\w*)\??\}")
_FIELD_STEP = re.compile(r"\.(\w+)|\[([^\]]*)\]")
_HUGE_WIDTH = re.compile(r"\d{6}")


def format_value(value: Value, span: Span, label: str, spec: str | None = "", conversion: str = "") -> Str:
    """One replacement field. `spec` is None if it is not known."""

    def apply(option: Value) -> Value:
        if isinstance(option, Opaque):
            return clocks.formatted(option, spec) if clocks.is_clock(option) and _formats_time(spec) else option
        plain = _plain(option)
        if plain is None:
            return option
        if spec is None:
            return holes.summary(strings.to_text(option, span), label, span)
        shown = {"r": repr, "a": ascii, "s": str}[conversion](plain) if conversion else plain
        return _computed(lambda: format(shown, spec), spec, option, span)

    return strings.embed(each_option(value, apply) if spec != "" or conversion else value, span, label)


def fill(template: Str, variables: Map, session: Session, arguments: Arguments | None = None) -> Str:
    """`template.format(...)`."""

    def lookup(field: str, span: Span) -> Value | None:
        name = re.split(r"[.\[]", field, maxsplit=1)[0]
        if name.isdigit():
            value = (arguments.get(int(name)) or arguments.more_positional) if arguments else None
        else:
            value = session.subscript(variables, strings.literal(name, span), span)
            value = session.knowledge.named(value, name, span) if field == name else value
        for attribute, key in _FIELD_STEP.findall(field) if value else ():
            assert value
            index = Const(int(key)) if key.isdigit() else strings.literal(key, span)
            value = session.attribute(value, attribute, span) if attribute else session.subscript(value, index, span)
        return value

    return fill_braces(template, lookup)


def fill_names(template: Str, session: Session) -> Str:
    """A template that a framework fills from its state. Only `{name}` is a field."""

    def field(match: re.Match[str], pieces: list[Text]) -> tuple[Slot] | None:
        span = strings.span_of(pieces)
        value = session.knowledge.named(holes.unknown(match[1], span, "the framework fills it"), match[1], span)
        return (Slot(value, span),) if isinstance(value, Opaque) else None

    return strings.substitute(template, _NAME_FIELD, field)


def fill_braces(template: Str, lookup: Lookup) -> Str:
    position = 0

    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        nonlocal position
        if (name := match["name"]) is None:
            return strings.cut(pieces, 0, 1)
        if not name or name[0] in ".[":
            name, position = f"{position}{name}", position + 1
        span = strings.span_of(pieces)
        if (value := lookup(name, span)) is None:
            return None
        label = "" if name[0].isdigit() else name
        return format_value(value, span, label, match["spec"] or "", match["conversion"] or "").parts

    return strings.substitute(template, _BRACES, field)


def fill_percent(template: Str, values: Value, session: Session) -> Str:
    position = 0

    def lookup(name: str, span: Span) -> Value:
        if not name.isdigit():
            return session.subscript(values, strings.literal(name, span), span)
        return each_option(
            values, lambda one: sequences.unpack(one, int(name), span) if isinstance(one, Seq) and one.is_tuple else one
        )

    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        nonlocal position
        if match["type"] == "%":
            return strings.cut(pieces, 0, 1)
        if (name := match["name"]) is None:
            name, position = str(position), position + 1
        span = strings.span_of(pieces)
        value = lookup(name, span)
        if match["spec"] != "s" and (plain := _plain(value)) is not None:
            value = _computed(lambda: f"%{match['spec']}" % plain, match["spec"], value, span)
        return strings.embed(value, span, match["name"] or "").parts

    return strings.substitute(template, _PERCENT, field)


def fill_dollars(template: Str, lookup: Lookup) -> Str:
    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        if (name := match["name"] or match["braced"]) is None:
            return strings.cut(pieces, 0, 1)
        span = strings.span_of(pieces)
        return None if (value := lookup(name, span)) is None else strings.embed(value, span, name).parts

    return strings.substitute(template, _DOLLAR, field)


def _formats_time(spec: str | None) -> bool:
    return spec is None or "%" in spec[:-1] or "YY" in spec


def _plain(value: Value) -> str | int | float | None:
    return value.value if isinstance(value, Const) else strings.known_text(value)


def _computed(compute: Callable[[], str], spec: str, original: Value, span: Span) -> Value:
    if _HUGE_WIDTH.search(spec):
        raise TooLarge(holes.TOO_LARGE)
    try:
        return strings.literal(compute(), span)
    except (ValueError, TypeError, OverflowError):
        return original
