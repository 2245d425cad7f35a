"""How much of a clock survives formatting, slicing and its own methods."""

import re
from dataclasses import replace

from promptlint.analysis.values import holes
from promptlint.analysis.values.strings import known_text
from promptlint.analysis.values.types import Arguments, Opaque, Value
from promptlint.analysis.wording import wording
from promptlint.model.layout import Confidence, Kind, Volatility

_DIRECTIVE = re.compile(r"%[-_0^#:EO]?(.)")
_TIME_DIRECTIVES = frozenset("HIMSfXcTRrsklp+")
_DAY_DIRECTIVES = frozenset("dejaAwuxDF")
_DAY_MEMBERS = frozenset(
    {"date", "day", "weekday", "isoweekday", "toordinal", "days", "to_date_string", "day_name", "normalize"}
    | {"to_formatted_date_string", "day_of_week", "day_of_year", "tm_mday", "tm_wday", "tm_yday"}
)
_SLOW_MEMBERS = frozenset(
    {"year", "month", "quarter", "isocalendar", "month_name", "tm_year", "tm_mon", "tm_isdst", "tm_zone", "tm_gmtoff"}
    | {"tzname", "tzinfo", "tz", "utcoffset", "dst", "timezone", "timezone_name", "offset", "fold"}
)
_ISO_DATE_LENGTH = len("2000-01-01")


def is_clock(value: Value) -> bool:
    return isinstance(value, Opaque) and value.kind in (Kind.CLOCK, Kind.DATE)


def labelled(value: Opaque, ahead: str) -> Opaque:
    """`{time}` and `{date}` may be those of an event, unless the text ahead of them says that they are the present."""
    is_date = value.kind is Kind.UNKNOWN and value.label in ("date", "date_str")
    if not (is_date or (value.is_guess and value.kind is Kind.CLOCK)) or not wording("calls-it-current").search(
        ahead[-50:]
    ):
        return value
    if not is_date:
        return replace(value, confidence=Confidence.BY_NAME)
    why = f"by its name and its label, `{value.label}` is the date"
    return replace(
        holes.source(Kind.DATE, value.label, value.span, why),
        confidence=Confidence.BY_NAME,
        assumption=why,
        pending=value.pending,
    )


def cut_to_date(clock: Opaque) -> Opaque:
    return replace(clock, kind=Kind.DATE, volatility=Volatility.DAY, foreign=None)


def cut_to_month(clock: Opaque) -> Opaque:
    return Opaque(clock.label, clock.span, Kind.CONFIG, Volatility.STABLE)


def formatted(clock: Opaque, pattern: Value | str | None) -> Opaque:
    """A clock through `strftime`, or through the tokens of arrow and pendulum."""
    text = pattern if isinstance(pattern, str) else known_text(pattern)
    if text is None and isinstance(pattern, Opaque):
        text = known_text(pattern.default)
    if text is None:
        pending = pattern.pending if isinstance(pattern, Opaque) else ()
        return holes.forget(replace(clock, pending=pending), clock.label, clock.span, "its time format is not known")
    if "%" in text:
        used = set(_DIRECTIVE.findall(text))
        time, day = bool(used & _TIME_DIRECTIVES), bool(used & _DAY_DIRECTIVES)
    else:
        tokens = re.sub(r"\[.*?\]", "", text)
        time, day = bool(re.search("[Hhs]|mm|LT|LLL", tokens)), bool(re.search("[DdL]", tokens))
    if time and clock.kind is Kind.CLOCK:
        return holes.derive(clock)
    return cut_to_date(clock) if time or day else cut_to_month(clock)


def member(clock: Opaque, name: str) -> Opaque:
    if name in _SLOW_MEMBERS:
        return cut_to_month(clock)
    return cut_to_date(clock) if name in _DAY_MEMBERS else holes.derive(clock)


def method(clock: Opaque, name: str, arguments: Arguments) -> Opaque:
    if name in ("strftime", "format", "__format__") and (pattern := arguments.get(0, "format")) is not None:
        return formatted(clock, pattern)
    if name == "replace" and "hour" in arguments.keywords:
        return cut_to_date(clock)
    if name in ("floor", "start_of", "end_of", "ceil"):
        unit = (known_text(arguments.get(0)) or "").lower()
        if unit not in ("hour", "minute", "second", "h", "min", "s"):
            return cut_to_date(clock) if unit in ("day", "d") else cut_to_month(clock)
    if name in ("split", "partition") and known_text(arguments.get(0)) in ("T", " ", None):
        return cut_to_date(clock)  # nearly always followed by `[0]`
    return member(clock, name)


def leading(clock: Opaque, length: int) -> Opaque:
    """The first characters of a clock in ISO form."""
    if length > _ISO_DATE_LENGTH + 1 or length < 0:
        return clock
    return cut_to_date(clock) if length >= _ISO_DATE_LENGTH else cut_to_month(clock)
