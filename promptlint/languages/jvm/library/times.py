"""How much of a clock survives the formatters and methods of `java.time`, and of the libraries that resemble it."""

import re
from dataclasses import dataclass
from typing import Literal

from promptlint.analysis.values import clocks, holes, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import NONE, Arguments, Const, Modelled, Opaque, Slot, Str, Value, changed
from promptlint.languages.jvm.library.names import constant_name, property_name
from promptlint.languages.jvm.words import words
from promptlint.model.layout import Kind

Precision = Literal["time", "day", "slower", "unknown"]

_QUOTED = re.compile(r"'[^']*'")
_TIME_LETTERS = frozenset("HhKkmsSAnN")
_DAY_LETTERS = frozenset("dDEecFgaB")
_BY_FACTORY: dict[str, Precision] = {
    **dict.fromkeys(("ofLocalizedDate", "getDateInstance"), "day"),
    **dict.fromkeys(("ofLocalizedTime", "ofLocalizedDateTime", "getTimeInstance", "getDateTimeInstance"), "time"),
}
_FROM_PATTERN = (
    "DateTimeFormatter.ofPattern",
    "SimpleDateFormat",
    "DateTimeFormat.forPattern",
    "FastDateFormat.getInstance",
)
_TIME_CLASSES = (
    "LocalDate",
    "LocalDateTime",
    "LocalTime",
    "ZonedDateTime",
    "OffsetDateTime",
    "Instant",
    "Date",
    "Timestamp",
)


@dataclass(eq=False, slots=True)
class Formatter(Modelled):
    precision: Precision

    def method(self, name: str, arguments: Arguments) -> Value | None:
        if name in ("format", "print") and (time := arguments.get(0)):
            return each_option(time, lambda one: _shown(one, self.precision, arguments))
        return self if name.startswith(("with", "localizedBy", "append", "toFormatter")) else None


def constant(name: str) -> Value | None:
    owner, _, member = name.partition(".")
    if owner != "DateTimeFormatter" or not member.isupper():
        return None
    return Formatter("day" if member.endswith("DATE") else "time")


def call(name: str, arguments: Arguments) -> Value | None:
    owner, _, method = name.rpartition(".")
    if name in _FROM_PATTERN:
        return each_option(arguments.get(0) or NONE, lambda pattern: Formatter(_precision(pattern)))
    if method in _BY_FACTORY or name == "DateTimeFormatterBuilder":
        return Formatter(_BY_FACTORY.get(method, "unknown"))
    if name in words("date-formatting-calls") and (time := arguments.get(0)) and clocks.is_clock(time):
        return method_of(time, "format", Arguments(arguments.span, arguments.positional[1:], label=arguments.label))
    if (owner or name) in _TIME_CLASSES and method != "now" and (given := arguments.get(0)):
        made = holes.summary(given, arguments.label, arguments.span)  # from another time, which may be a stored one
        return clocks.cut_to_date(made) if owner == "LocalDate" and made.kind is Kind.CLOCK else made
    return None


def as_clock(value: Value) -> Opaque | None:
    """A clock, or text that is only a clock."""
    if isinstance(value, Str) and len(value.parts) == 1 and isinstance(value.parts[0], Slot):
        value = value.parts[0].value
    return value if isinstance(value, Opaque) and clocks.is_clock(value) else None


def member(clock: Opaque, name: str) -> Opaque:
    name = property_name(name) or name
    if name in words("slow-members"):
        return clocks.cut_to_month(clock)
    return clocks.cut_to_date(clock) if name in words("day-members") else holes.derive(clock)


def method_of(time: Value, name: str, arguments: Arguments) -> Value:
    clock, first = as_clock(time), arguments.get(0)
    assert clock
    if name in words("comparing-methods"):
        return holes.unknown(arguments.label, arguments.span, "it compares two times")
    if name in ("format", "toString", "<text>") and first:
        return each_option(first, lambda one: _shown(clock, _precision(one), arguments))
    length = arguments.get(1) if name == "substring" else first
    if name in ("substring", "take") and isinstance(length, Const) and isinstance(length.value, int):
        is_leading = name == "take" or (isinstance(first, Const) and first.value == 0)
        return clocks.leading(clock, length.value) if is_leading else clock
    if name in ("split", "substringBefore") and strings.known_text(first) in ("T", " "):
        return clocks.cut_to_date(clock)
    if name in ("truncatedTo", "get", "with") and (unit := constant_name(first)):
        if unit.startswith("DAY") or unit in ("DATE", "MIN", "MIDNIGHT", "MAX", "NOON"):
            return clocks.cut_to_date(clock)
        if unit.startswith(("YEAR", "MONTH", "WEEK")):
            return clocks.cut_to_month(clock)
    return changed(member(clock, name), label=arguments.label)


def by_conversion(clock: Opaque, letter: str) -> Opaque:
    """`%tF` and its kin, in `String.format`."""
    return (
        clock
        if letter in "HIklMSLNsQRTrc"
        else (clocks.cut_to_date if letter in "AajdeDFp" else clocks.cut_to_month)(clock)
    )


def _precision(pattern: Value) -> Precision:
    if isinstance(pattern, Formatter):
        return pattern.precision
    text = strings.known_text(pattern.default if isinstance(pattern, Opaque) else pattern)
    if text is None:
        return "unknown"
    letters = set(_QUOTED.sub("", text))
    return "time" if letters & _TIME_LETTERS else "day" if letters & _DAY_LETTERS else "slower"


def _shown(time: Value, precision: Precision, arguments: Arguments) -> Value:
    clock = as_clock(time)
    if clock is None:
        return holes.summary(time, arguments.label, arguments.span)
    if precision == "slower":
        return clocks.cut_to_month(clock)
    if precision == "unknown" and clock.kind is Kind.CLOCK:
        return holes.forget(clock, clock.label, clock.span, "its time format is not known")
    return changed(clocks.cut_to_date(clock) if precision == "day" else holes.derive(clock), label=arguments.label)
