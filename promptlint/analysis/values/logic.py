"""Truth, equality and membership, where the values allow an answer."""

from collections.abc import Iterable

from promptlint.analysis.values import clocks, holes, mappings, strings
from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import FALSE, MISSING, TRUE, Choice, Const, Instance, Map, Opaque, Seq, Str, Value
from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.model.text import Text


def truth(value: Value) -> bool | None:
    match value:
        case Const():
            return bool(value.value)
        case Str():
            return True if any(isinstance(p, Text) and p.text for p in value.parts) else None if value.parts else False
        case Seq():
            return True if any(isinstance(part, Value) for part in value.parts) else None if value.parts else False
        case Map():
            return False if value.is_closed and not value.entries else None if _may_be_empty(value) else True
        case Choice():
            return agreed(truth(option) for option in value.options)
        case Opaque():
            return True if clocks.is_clock(value) and not value.by_name else None
        case Instance():
            return None if value.typed else True
    return True


def _may_be_empty(mapping: Map) -> bool:
    first = next(iter(mapping.entries), None)
    return first is None or MISSING in options_of(mapping.get(first) or MISSING)


def equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, Choice):
        return agreed(equal(option, right) for option in left.options)
    if isinstance(right, Choice):
        return equal(right, left)
    keys = mappings.key_of(left), mappings.key_of(right)
    if mappings.UNKNOWN_KEY not in keys:
        return keys[0] == keys[1]
    for one, other in ((left, right), (right, left)):
        # Code that picks the system messages out of a list finds none in the history.
        if (
            isinstance(one, Opaque)
            and one.kind is Kind.HISTORY
            and strings.known_text(other) in ("system", "developer")
        ):
            return False
        if is_none(one) and (isinstance(other, Str | Seq | Map) or truth(other)):
            return False
    if isinstance(left, Opaque) and isinstance(right, Opaque) and left.foreign and right.foreign:
        return True if left.foreign.name == right.foreign.name and "()" not in left.foreign.name else None
    return None


def contains(container: Value, item: Value) -> bool | None:
    if isinstance(container, Choice):
        return agreed(contains(option, item) for option in container.options)
    if isinstance(container, Seq):
        answers = [equal(part, item) if isinstance(part, Value) else None for part in container.parts]
        return True if any(answers) else None if None in answers else False
    key = mappings.key_of(item)
    if key is mappings.UNKNOWN_KEY:
        return None
    if isinstance(container, Map):
        if key in container.entries:
            return agreed(option is not MISSING for option in options_of(container.get(key) or MISSING))
        return False if container.is_closed else None
    if isinstance(container, Str) and isinstance(key, str):
        if (text := strings.known_text(container)) is not None:
            return key in text
        return True if any(isinstance(part, Text) and key in part.text for part in container.parts) else None
    return None


def agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def as_value(answer: bool | None, label: str, span: Span) -> Value:
    return holes.unknown(label, span) if answer is None else TRUE if answer else FALSE
