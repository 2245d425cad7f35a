"""`Date`, `Intl` and the date libraries: how much of a clock survives each way of printing it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import clocks, holes, mappings, strings
from promptlint.analysis.values.choices import each_option, is_none, options_of
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Const,
    Map,
    Modelled,
    Opaque,
    Seq,
    Slot,
    Str,
    Value,
    changed,
)
from promptlint.languages.typescript.library import primitives
from promptlint.model.layout import Kind
from promptlint.model.text import Derived, Text

_TIME_OPTIONS = ("hour", "minute", "second", "timeStyle", "fractionalSecondDigits")
_DAY_OPTIONS = ("weekday", "day", "dateStyle")
_SLOW_OPTIONS = ("month", "year")
_QUOTED = re.compile(r"\[[^\]]*\]|'[^']*'")
# The tokens of Moment, Day.js, date-fns and Luxon. They disagree on `LLL`, which only Moment follows with no day.
_TIME_TOKENS = re.compile(r"[HhkKmsSptfF]|LT|^(?:L{3,4}|l{3,4}|[TXx]+)$")
_DAY_TOKENS = re.compile(r"[DdEePc]|^[Ll]{1,2}$")
_DAY_IN_MILLISECONDS = 86_400_000


@dataclass(eq=False, slots=True)
class Formatter(Modelled):
    """`Intl.DateTimeFormat`."""

    options: Value
    varies = False

    def method(self, name: str, arguments: Arguments) -> Value | None:
        span, label = arguments.span, arguments.label
        if name not in ("format", "formatToParts"):
            return holes.source(Kind.CONFIG, label, span)
        given = arguments.get(0) or holes.source(Kind.CLOCK, label, span)
        if name == "format":
            return _of_clocks(given, arguments, lambda clock: _localised(clock, self.options, "Date"))

        def part(key: str) -> Map:
            value = _of_clocks(given, arguments, lambda clock: _localised(clock, Map({key: given}, span), "Date"))
            value = holes.source(Kind.CONFIG, label, span) if key == "timeZoneName" else value
            return Map({"type": strings.literal(key, span), "value": value}, span)

        shown = (*_SLOW_OPTIONS, *_DAY_OPTIONS, *_TIME_OPTIONS, "timeZoneName")
        return Seq([part(key) for key in shown if key in mappings.as_map(self.options, span).entries])


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    span, label, knowledge = arguments.span, arguments.label, session.knowledge
    if qualified == "globalThis.Intl.DateTimeFormat":
        return Formatter(arguments.get(1) or NONE)
    if knowledge.matches("date-makers", qualified):
        given = [one for one in arguments.values if not is_none(one) and not isinstance(one, Map)]
        if not given or (qualified.endswith(".tz") and len(given) == 1 and not clocks.is_clock(given[0])):
            return holes.source(Kind.CLOCK, label, span)
        return changed(holes.summary(Seq(given) if given[1:] else given[0], label, span), label=label)
    if not knowledge.matches("date-functions", qualified) or not (first := arguments.get(0)):
        return None
    name = qualified.rpartition(".")[2]
    if name in ("format", "lightFormat", "formatInTimeZone", "dateformat"):
        pattern = arguments.get(2 if name == "formatInTimeZone" else 1)
        return _of_clocks(first, arguments, lambda clock: _formatted(clock, pattern))
    if (
        name == "formatISO"
        and strings.known_text(mappings.as_map(arguments.get(1) or NONE, span).get("representation")) == "date"
    ):
        name = "toISODate"
    return _of_clocks(first, arguments, lambda clock: member(clock, name, session))


def method(clock: Opaque, name: str, arguments: Arguments, session: Session) -> Value:
    span, first = arguments.span, arguments.get(0)
    known = strings.known_text(first)
    match name:
        case "toLocaleString" | "toLocaleDateString" | "toLocaleTimeString":
            options = arguments.get(1) or (first if isinstance(first, Map | Opaque) and _is_luxon(first) else NONE)
            found = _localised(clock, options, name.removeprefix("toLocale").removesuffix("String"))
        case "format" | "toFormat" if first:
            found = _formatted(clock, first)
        case "split" if known in ("T", " ", ",", ", "):
            return Seq([clocks.cut_to_date(clock), holes.derive(clock)])
        case "substring" | "substr" if primitives.integer(first) == 0:
            found = clocks.leading(clock, primitives.integer(arguments.get(1)) or -1)
        case "replace" if getattr(first, "source", "") in ("T.*", "T.+", "T.*$", "T.+$"):
            found = clocks.cut_to_date(clock)
        case "startOf" | "endOf":
            found = clocks.method(clock, "floor", arguments)
        case _:
            found = member(clock, name, session)
    found = changed(found, label=arguments.label or found.label, span=found.span if found.varies else span)
    if name.endswith("TimeString"):
        # As text, and not as a clock, whose first characters would be taken for its date.
        return Str([Slot(found, span), Text("", Derived(span))])
    return found


def member(clock: Opaque, name: str, session: Session) -> Opaque:
    if session.knowledge.matches("slow-members", name):
        return clocks.cut_to_month(clock)
    if session.knowledge.matches("clock-measures", name):
        return holes.unknown(name, clock.span, "it compares the clock with another time")
    return clocks.cut_to_date(clock) if session.knowledge.matches("day-members", name) else holes.derive(clock)


def divided(left: Value, right: Value) -> Value | None:
    is_days = isinstance(right, Const) and (right.value or 0) >= _DAY_IN_MILLISECONDS
    return clocks.cut_to_date(left) if is_days and isinstance(left, Opaque) and clocks.is_clock(left) else None


def _is_luxon(options: Value) -> bool:
    return isinstance(options, Map) or (
        isinstance(options, Opaque) and ".DateTime." in getattr(options.foreign, "name", "")
    )


def _of_clocks(value: Value, arguments: Arguments, change: Callable[[Opaque], Opaque]) -> Value:
    def of(option: Value) -> Value:
        whole = holes.summary(option, arguments.label, arguments.span)
        return changed(change(whole) if clocks.is_clock(whole) else whole, label=arguments.label)

    return each_option(value, of)


def _localised(clock: Opaque, options: Value, by_default: str) -> Opaque:
    """`by_default` is what is printed if no option asks for it: "Date", "Time", or "" for both."""
    if by_default == "Time":
        return holes.derive(clock)
    if isinstance(options, Opaque) and _is_luxon(options):
        return holes.derive(clock) if "TIME" in options.label else clocks.cut_to_date(clock)
    records = [mappings.as_map(option, clock.span) for option in options_of(options)]
    asked = {key for one in records for key in one.entries if not is_none(one.get(key) or NONE)}
    if not asked.isdisjoint(_TIME_OPTIONS):
        return holes.derive(clock)
    if not all(one.is_closed for one in records):
        pending = tuple(scope for one in records for scope in getattr(one.rest, "pending", ()))
        return holes.forget(changed(clock, pending=pending), clock.label, clock.span, "its time format is not known")
    if asked.isdisjoint(_DAY_OPTIONS) and not asked.isdisjoint(_SLOW_OPTIONS):
        return clocks.cut_to_month(clock)
    return clocks.cut_to_date(clock) if by_default or not asked.isdisjoint(_DAY_OPTIONS) else holes.derive(clock)


def _formatted(clock: Opaque, pattern: Value | None) -> Opaque:
    text = strings.known_text(pattern.default if isinstance(pattern, Opaque) else pattern)
    if text is None:
        return clocks.formatted(clock, pattern)
    tokens = _QUOTED.sub("", text)
    if _TIME_TOKENS.search(tokens):
        return holes.derive(clock)
    return clocks.cut_to_date(clock) if _DAY_TOKENS.search(tokens) else clocks.cut_to_month(clock)
