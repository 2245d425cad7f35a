"""Makes opaque values, and carries what is known of them from one to the next."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from promptlint.analysis.limits import MAX_OPTIONS, MAX_TRACE
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Choice,
    FilePath,
    Foreign,
    Instance,
    Lazy,
    Lead,
    Map,
    Modelled,
    Opaque,
    Repeat,
    Seq,
    SeqPart,
    Slot,
    Splice,
    Str,
    TextPart,
    Value,
    changed,
    force,
)
from promptlint.model.layout import Confidence, Kind, Volatility
from promptlint.model.spans import Span, Step
from promptlint.model.text import Text

TOO_LARGE = "it is larger than the analysis follows"
NOT_TEXT = "this block is not text"
NOT_FOLLOWED = "it is deeper than the analysis follows"
ANY_ROLE = "it may be from a message of another role"
COUNTED = "it is counted in a loop"
PRINTED = "the template, which was not found, prints this value"
WHOLE_BODY = "<body>"  # as the setting of all that a request brings, as opposed to one of its fields
GROWING = "<growing>"  # as the setting of what a loop adds to a list, as opposed to what is reached through that
SELF_EVIDENT = (Kind.CLOCK, Kind.DATE, Kind.RANDOM, Kind.ORDER)  # these change whoever calls

_VOLATILITY = {
    Kind.UNKNOWN: Volatility.UNKNOWN,
    Kind.CONFIG: Volatility.STABLE,
    Kind.DOCUMENT: Volatility.STABLE,
    Kind.ORDER: Volatility.PROCESS,
    Kind.DATE: Volatility.DAY,
    Kind.STATE: Volatility.CONVERSATION,
}
DESCRIPTIONS = {
    Kind.CONFIG: "configuration",
    Kind.DOCUMENT: "a stable document",
    Kind.CLOCK: "the time of day",
    Kind.DATE: "the date",
    Kind.RANDOM: "a new random value",
    Kind.IDENTIFIER: "a per-request or per-user ID",
    Kind.INPUT: "the user's input",
    Kind.ITEM: "a different item on each pass",
    Kind.RETRIEVAL: "retrieved text",
    Kind.HISTORY: "the conversation so far",
    Kind.STATE: "per-user text",
    Kind.ORDER: "items in no fixed order",
}


def volatility_of(kind: Kind) -> Volatility:
    return _VOLATILITY.get(kind, Volatility.CALL)


def unknown(label: str, span: Span, reason: str = "") -> Opaque:
    return Opaque(label, span, reason=reason)


def is_unknown(value: Value) -> bool:
    return isinstance(value, Opaque) and value.kind is Kind.UNKNOWN


def source(kind: Kind, label: str, span: Span, message: str = "") -> Opaque:
    step = Step("source", span, message or f"`{label}` gives {DESCRIPTIONS[kind]}")
    return Opaque(label, span, kind, volatility_of(kind), (step,))


def changed_by_loop(label: str, span: Span, is_each_pass: bool = False) -> Opaque:
    """A variable that the loop around a request changes."""
    value = source(Kind.ITEM, label, span, f"this loop changes `{label}`")
    return value if is_each_pass else changed(value, assumption=f"`{label}` changes in most passes of the loop")


def derive(value: Opaque, label: str = "") -> Opaque:
    """Something computed from a value, that changes when it does."""
    return changed(value, label=label or value.label, foreign=None, default=None, view=None, is_text=False)


def forget(value: Opaque, label: str, span: Span, reason: str = "") -> Opaque:
    """Something reached through a value, of which nothing follows from what that value is."""
    return Opaque(label, span, reason=reason or value.reason, pending=value.pending)


def part_of(value: Opaque, label: str, span: Span) -> Opaque:
    """A field or an item of a value that is not understood."""
    leads = tuple([lead if lead.is_part else lead._replace(is_part=True) for lead in value.leads])
    return Opaque(label, span, reason=value.reason, pending=value.pending, leads=leads)


def handed(result: Opaque, arguments: Arguments, receiver: Value | None = None) -> Opaque:
    """The result of a call that is not followed. Whatever the call is given may come out again, but for a set that
    is an option."""

    def unless_set(entry: Value | Lazy) -> Lazy:
        return Lazy(lambda: NONE if isinstance(value := force(entry), Seq) and value.is_set else value)

    given = [*arguments.positional, *map(unless_set, arguments.keywords.values()), receiver, arguments.more_keywords]
    return changed(result, leads=(*result.leads, *(Lead(one, arguments.label) for one in given if one)))


def assuming(value: Value, assumption: str) -> Value:
    return rewrite_changing(value, lambda hole: hole if hole.assumption else changed(hole, assumption=assumption))


def per_user(hole: Opaque) -> Opaque:
    """Who is asking, which is the same on each turn of a conversation."""
    return changed(hole, volatility=Volatility.CONVERSATION, assumption=hole.assumption or "it serves many users")


def as_guess(hole: Opaque) -> Opaque:
    return changed(hole, confidence=Confidence.GUESS)


def with_step(value: Opaque, span: Span, message: str, role: Literal["step", "interpolation"] = "step") -> Opaque:
    if not (value.varies or (value.leads and role == "interpolation")):  # it may yet be inferred to change
        return value
    if role == "step" and value.trace and value.trace[-1].span[:2] == span[:2]:
        return value
    kept = value.trace
    if len(kept) >= MAX_TRACE:  # where it enters a text says more than where it is passed on
        spare = max((at for at, step in enumerate(kept) if step.role == "step"), default=len(kept) - 1)
        kept = kept[:spare] + kept[spare + 1 :]
    return changed(value, trace=(*kept, Step(role, span, message)))


def inside(value: Value | TextPart | SeqPart) -> Iterator[Opaque]:
    """The opaque values in text, lists and choices, in order."""
    waiting: list[Any] = [value]
    while waiting:
        kind = type(part := waiting.pop())
        if kind is Opaque:
            yield part
        elif kind is Slot or kind is Splice:
            waiting.append(part.value)
        elif kind is Choice:
            waiting += part.options[::-1]
        elif kind is Repeat:
            waiting.append(part.body)
        elif kind is not Text and isinstance(part, (Str, Seq)):
            waiting += part.parts[::-1]


def summary(value: Value, label: str, span: Span) -> Opaque:
    """One opaque value that stands for all of `value`: its most changing part, else an unknown one."""
    found = [value] if type(value) is Opaque else list(inside(value))
    pending = tuple(dict.fromkeys(scope for hole in found for scope in hole.pending))
    if changing := [hole for hole in found if hole.varies]:
        return changed(derive(max(changing, key=lambda hole: hole.volatility.rank)), pending=pending)
    unknowns = [hole for hole in found if hole.kind is Kind.UNKNOWN]
    if unknowns or not isinstance(value, Str | Opaque):
        leads = tuple(lead for hole in unknowns for lead in hole.leads)[:MAX_OPTIONS]
        return Opaque(label, span, reason=unknowns[0].reason if unknowns else "", pending=pending, leads=leads)
    return Opaque(label, span, Kind.CONFIG, Volatility.STABLE, pending=pending)


def rewrite_changing(
    value: Value, change: Callable[[Opaque], Opaque], on_instance: Callable[[Instance], Value] = lambda same: same
) -> Value:
    """`value` with `change` applied to each changing opaque value in it."""
    return _Rewriting(change, on_instance).whole(value)


class _Rewriting(NamedTuple):
    change: Callable[[Opaque], Opaque]
    on_instance: Callable[[Instance], Value]

    def whole(self, value: Value) -> Value:
        if not value.varies:
            return value
        match value:
            case Opaque():
                return self.change(value)
            case Choice():
                return self._choice(value)
            case Str():
                return self._text(value)
            case Seq():
                return self._sequence(value)
            case Map():
                entries = {key: self._later(entry) for key, entry in value.entries.items()}
                return changed(value, entries=entries, others=value.others and self.whole(value.others))
            case Instance():
                return self.on_instance(value)
            case FilePath(changing=Opaque() as name):
                return replace(value, changing=new if (new := self.change(name)).varies else None)
            case Modelled():
                return value.rewritten(self.whole)
        return value

    def _later(self, entry: Value | Lazy) -> Lazy:
        return Lazy(lambda: self.whole(force(entry)))

    def _choice(self, value: Choice) -> Choice:
        return Choice([self.whole(option) for option in value.options], value.key, value.locales)

    def _repeat(self, part: Repeat) -> Repeat:
        order = part.order if part.order and self.change(part.order).varies else None
        return Repeat(self._text(part.body) if isinstance(part.body, Str) else self._sequence(part.body), order)

    def _text(self, value: Str) -> Str:
        return Str([part if isinstance(part, Text) or not part.varies else self._in_text(part) for part in value.parts])

    def _in_text(self, part: Slot | Choice | Repeat) -> TextPart:
        if isinstance(part, Slot):
            return Slot(self.change(part.value), part.span)
        return self._choice(part) if isinstance(part, Choice) else self._repeat(part)

    def _sequence(self, value: Seq) -> Seq:
        return value.with_parts([self._in_sequence(part) if part.varies else part for part in value.parts])

    def _in_sequence(self, part: SeqPart) -> SeqPart:
        if isinstance(part, Splice):
            return Splice(self.change(part.value) if isinstance(part.value, Opaque) else self._choice(part.value))
        return self._repeat(part) if isinstance(part, Repeat) else self.whole(part)


def once_per_process(value: Value) -> Value:
    """A value that was made at import, as code that runs many times sees it."""

    def settle(hole: Opaque) -> Opaque:
        if hole.kind in (Kind.CLOCK, Kind.RANDOM):
            return changed(hole, volatility=Volatility.PROCESS)
        if hole.kind in (Kind.DATE, Kind.ORDER, Kind.HISTORY) or hole.foreign:
            return hole
        return Opaque(hole.label, hole.span, reason="it is set once, at import")

    if isinstance(value, Opaque) and value.foreign and not value.varies:
        return changed(value, foreign=_built_once(value.foreign))
    return rewrite_changing(value, settle, lambda made: made if made.once else changed(made, once=True, is_shared=True))


def given_once(arguments: Arguments) -> Arguments:
    """The arguments of a call that is made at import."""
    return _each_argument(arguments, once_per_process)


def given_for_life(arguments: Arguments) -> Arguments:
    """The arguments of an object whose methods other code calls later. A loop's item is the same for all of them."""

    def kept(hole: Opaque) -> Opaque:
        return forget(hole, hole.label, hole.span, "each object keeps its own") if hole.kind is Kind.ITEM else hole

    return _each_argument(arguments, lambda value: rewrite_changing(value, kept))


def _each_argument(arguments: Arguments, change: Callable[[Value], Value]) -> Arguments:
    def later(entry: Value | Lazy) -> Lazy:
        return Lazy(lambda: change(force(entry)))

    keywords = {name: later(entry) for name, entry in arguments.keywords.items()}
    return replace(arguments, positional=[*map(later, arguments.positional)], keywords=keywords)


def _built_once(foreign: Foreign) -> Foreign:
    return Foreign(
        foreign.name, foreign.call and given_once(foreign.call), foreign.parent and _built_once(foreign.parent)
    )


def shared_by_calls(value: Value) -> Value:
    """A value that was made ahead of a loop, as a call inside that loop sees it."""
    return rewrite_changing(value, lambda hole: changed(hole, reused=True), shared)


def shared(value: Value) -> Value:
    """An object as code sees it that may run many times, with other code in between."""
    if isinstance(value, Choice) and any(isinstance(option, Instance) for option in value.options):
        return Choice([shared(option) for option in value.options], value.key, value.locales)
    return changed(value, is_shared=True) if isinstance(value, Instance) and not value.is_shared else value
