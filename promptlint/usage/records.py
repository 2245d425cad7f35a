"""Reads one line of a log: its model, tokens, time and labels."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from unicodedata import normalize

from promptlint.usage.fields import Fields
from promptlint.usage.files import BadLine
from promptlint.usage.plans import Plan
from promptlint.usage.shapes import Tokens, count_in

PERIODS = {"day": "%Y-%m-%d", "hour": "%Y-%m-%d %H:00"}
_MAX_LABEL = 500
# Seconds since 1970 pass this in the year 5138; milliseconds did in 1973.
_MAX_SECONDS = 1e11


class Record(NamedTuple):
    model: str | None
    tokens: Tokens
    time: float | None  # seconds since 1970
    batch: bool
    price: float  # a multiple of the list price
    labels: tuple[str | None, ...]  # those that were asked for
    line: int
    response_id: str | None = None
    starts_stream: bool = False
    ends_stream: bool = False


def read_record(fields: Fields, plan: Plan, labels: Sequence[str], line: int, model: str | None) -> Record | None:
    """None for a line that is no request of its own. `model` is for a line that names none. Raises `BadLine`."""
    kind = _kind(fields, plan) if plan.kinds else {}
    if kind.get("repeat"):
        return None
    if not plan.shapes or not (plan.shapes[0].has_input or kind.get("end")):
        if kind.get("quiet") and not any(count_in(fields[name]) for name in (*plan.unread, *plan.usage_object)):
            return None
        cause = "its usage object has no" if plan.usage_object else "it has no `usage` object, nor any"
        raise BadLine(f"{cause} count of input tokens that promptlint knows")
    for name in plan.unopened:
        if not isinstance(fields[name], list) and fields[name] != "{}":  # Gemini lists modalities under such a name
            raise BadLine(f"`{name}` is not an object in JSON")
    named = next((fields[name][:_MAX_LABEL] for name in plan.model if isinstance(fields[name], str)), None)
    tokens = plan.shapes[0].read(fields, named or model)
    for shape in plan.shapes[1:]:
        other = shape.read(fields, named or model)
        if not plan.usage_object:
            tokens = tokens.with_later(other)
        elif other.may_restate(tokens):
            tokens = other.with_later(tokens)
    if kind.get("quiet") and not any(tokens):
        return None
    time = seconds(fields[plan.time[0]]) if plan.time else None
    found = zip(labels, plan.labels, strict=True)
    return Record(
        named,
        tokens,
        time,
        kind.get("batch", False),
        kind.get("price", 1),
        tuple([_label(label, _value(fields, name) if name else None, named, time) for label, name in found]),
        line,
        kind.get("response") or (str(fields[plan.response_id[0]])[:_MAX_LABEL] if plan.response_id else None),
        kind.get("start", False),
        kind.get("end", False),
    )


def unread_counts(fields: Fields, plan: Plan, tokens: Tokens) -> list[str]:
    """The fields that speak of the cache, with a number that is none of those read, nor follows from them."""
    explained = {
        None,
        0,
        tokens.cache_read,
        tokens.cache_write,
        tokens.long_write,
        tokens.cache_write - tokens.long_write,
    }
    return [name for name in plan.unread if count_in(fields[name]) not in explained]


def _kind(fields: Fields, plan: Plan) -> Mapping[str, Any]:
    """What the rows of `lines` that hold say together."""
    said: dict[str, Any] = {}
    for when, row, id_name in plan.kinds:
        if all(any(fnmatchcase(str(fields[name]).lower(), p.lower()) for p in patterns) for name, patterns in when):
            said |= row
            if id_name:
                said["response"] = str(fields[id_name])[:_MAX_LABEL]
    return said


def _value(fields: Fields, name: str) -> object:
    if name in fields:
        return fields[name]
    return {key.removeprefix(f"{name}."): value for key, value in fields.items() if key.startswith(f"{name}.")}


def _label(label: str, value: object, model: str | None, time: float | None) -> str | None:
    if label == "model":
        return model
    if value is not None:
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return normalize("NFC", written[:_MAX_LABEL])
    if label in PERIODS and time is not None:
        return datetime.fromtimestamp(time, UTC).strftime(PERIODS[label])
    return None


def seconds(written: object) -> float | None:
    """ISO 8601, in UTC if it names no zone, or a Unix time in seconds or finer."""
    if isinstance(written, str):
        try:
            written = _iso_seconds(written) if _is_date(written) else float(written)
        except ValueError:
            return None
    if isinstance(written, int | float) and not isinstance(written, bool):
        for unit in (1, 1e3, 1e6, 1e9):
            if 0 <= written < _MAX_SECONDS * unit:
                return written / unit
    return None


def _iso_seconds(written: str) -> float:
    moment = datetime.fromisoformat(written.removesuffix(" UTC"))
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _is_date(written: str) -> bool:
    """Eight digits are a date, such as 20260301, and fewer a spreadsheet's count of days; more are a Unix time."""
    whole = written.partition(".")[0]
    return len(whole) <= len("YYYYMMDD") or not whole.isdigit()
