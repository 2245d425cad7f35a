"""Templates whose text is not known, such as those in a database. They nearly always print the values given to them."""

from dataclasses import replace

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes
from promptlint.analysis.values.types import NONE, Arguments, Map, Opaque, Slot, Str, Value, force
from promptlint.model.spans import Span

FILLS = ("format", "render", "compile", "substitute", "safe_substitute")
_FEW_VALUES = 4


def filled(template: Opaque, method: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    positional = range(len(arguments.positional) if method == "format" else 0)
    keys: list[int | str] = [*positional, *arguments.keywords]
    if len(keys) > _FEW_VALUES or arguments.more_keywords or arguments.has_spread:
        return None
    slots = []
    for key in keys:
        value = arguments.get(key) if isinstance(key, int) else arguments.get(None, key)
        slots += _printed(value or NONE, key, arguments.span_of(key), method == "format", session)
    return Str([Slot(holes.forget(template, arguments.label, span), span), *slots]) if slots else None


def rendered(template: Opaque, variables: Map, span: Span, session: Session) -> Value:
    """A template that was handed to an engine."""
    whole = holes.derive(template)
    if not holes.is_unknown(template) or len(variables.entries) > _FEW_VALUES:
        return whole
    slots = []
    for key, entry in variables.entries.items():
        place = variables.span_of(key) if key in variables.spans else span
        slots += _printed(force(entry), str(key), place, False, session)
    return Str([Slot(whole, span), *slots]) if slots else whole


def _printed(given: Value, key: int | str, span: Span, is_format: bool, session: Session) -> list[Slot]:
    """An engine's template may branch on a value and not print it, so there only a clock or the like counts."""
    value: Value = holes.summary(given, str(key), span)
    if isinstance(key, str):
        value = session.knowledge.named(value, key, span)
    if not isinstance(value, Opaque) or not value.varies or value.is_guess:
        return []
    if not is_format and value.kind not in holes.SELF_EVIDENT:
        return []
    return [Slot(replace(value, label=key if isinstance(key, str) else value.label, assumption=holes.PRINTED), span)]
