"""A value that is not known, with what stands in for it if it is not set."""

from promptlint.analysis.values import holes, logic, strings
from promptlint.analysis.values.choices import choose
from promptlint.analysis.values.types import Const, Map, Opaque, Str, Value, changed
from promptlint.model.layout import Kind

_SHORTEST_PROMPT = 60


def either(value: Opaque, fallback: Value) -> Value:
    """`value or fallback`. A fallback that is a prompt of its own is one alternative; a small one is a default."""
    if logic.truth(fallback) is False:
        return changed(value, default=fallback) if isinstance(fallback, Map) and not value.default else value
    text = strings.known_text(fallback)
    if isinstance(fallback, Const) or (text is not None and len(text) < _SHORTEST_PROMPT):
        return changed(value, default=value.default or fallback)
    if isinstance(fallback, Opaque) and fallback.kind is Kind.RANDOM and value.kind is Kind.UNKNOWN:
        fallback = holes.as_guess(fallback)  # an ID is made up only for what is new, and is stored from then on
    return choose([value, holes.assuming(fallback, f"`{value.label}` is not given, so its fallback is used")])


def of_entry(value: Value, default: Value) -> Value:
    """An entry that may be missing."""
    is_telling = (isinstance(default, Map) and not default.entries) or (isinstance(default, Str) and default.parts)
    if isinstance(value, Opaque) and is_telling and value.kind is not Kind.INPUT:
        return either(value, default)
    return value
