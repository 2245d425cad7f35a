"""Attributes, subscripts, truth and equality, for every kind of value."""

from collections.abc import Iterable
from dataclasses import replace

from promptlint.analysis import classes, clocks, files, holes, imports, mappings, parameters, sequences, strings
from promptlint.analysis.choices import each_option, is_none, options_of
from promptlint.analysis.frames import Session
from promptlint.analysis.values import (
    MISSING,
    Choice,
    Class,
    Const,
    FilePath,
    Foreign,
    Function,
    Instance,
    Lazy,
    Map,
    Modelled,
    Namespace,
    Opaque,
    Seq,
    Str,
    Value,
)
from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.model.text import Text


def attribute(value: Value, name: str, span: Span, session: Session) -> Value:
    found: Value | None = None
    match value:
        case Choice():
            return each_option(value, lambda option: attribute(option, name, span, session))
        case Opaque():
            found = (value.view and value.view(name)) or _of_opaque(value, name, span, session)
        case Instance():
            found = classes.method(value, name, span, session) or (value.view and value.view(name))
            found = found or classes.instance_attribute(value, name, span, session)
        case Class():
            found = classes.class_attribute(value, name, span, session)
        case Namespace():
            found = imports.member(value, name, span, session)
        case Map():
            return subscript(value, strings.literal(name, span), span, session)
        case FilePath():
            found = files.path_attribute(value, name)
        case Modelled():
            found = value.attribute(name)
        case Function() if name == "__doc__":
            found = parameters.docstring(value.scope, session)
        case Str() | Const() if name == "value":  # a member of an enum
            return value
        case Str() | Seq() if value.varies:
            return _reached(holes.summary(value, name, span), name, name, span, session)
    return found or session.knowledge.named(holes.unknown(name, span, "this attribute was not found"), name, span)


def _of_opaque(value: Opaque, name: str, span: Span, session: Session) -> Value:
    label = f"{value.label}.{name}"
    if clocks.is_clock(value):
        return clocks.member(value, name)
    if isinstance(value.default, Instance | Class):
        return attribute(value.default, name, span, session)
    if value.foreign is None:
        row = session.knowledge.attribute_source(label) if value.kind is Kind.UNKNOWN else None
        return holes.source(Kind(row.kind), label, span) if row else _reached(value, name, label, span, session)
    if value.foreign.call and (given := value.foreign.call.get(None, name)) is not None:
        return given
    if (value.foreign.name, name) == ("os", "linesep"):
        return strings.literal("\n", span)
    found = external(Foreign(f"{value.foreign.name}.{name}", parent=value.foreign), label, span, session)
    if found.kind is Kind.UNKNOWN and "()" in value.foreign.name:
        reached = _reached(value, name, label, span, session)
        return replace(reached, foreign=found.foreign) if isinstance(reached, Opaque) else reached
    return found if found.kind is not Kind.UNKNOWN or value.kind is Kind.UNKNOWN else holes.derive(value, label)


def external(foreign: Foreign, label: str, span: Span, session: Session) -> Opaque:
    """A name from outside the project."""
    if row := session.knowledge.attribute_source(foreign.name):
        return holes.source(Kind(row.kind), label, span)
    return Opaque(label, span, reason=f"it comes from `{foreign.name.partition('.')[0]}`", foreign=foreign)


def _reached(owner: Opaque, name: str, label: str, span: Span, session: Session) -> Value:
    """An attribute or key of an opaque value."""
    knowledge = session.knowledge
    if owner.kind in (Kind.CONFIG, Kind.DOCUMENT, Kind.RANDOM):
        return holes.derive(owner, label)
    if owner.varies and knowledge.is_stable(name):
        return knowledge.declared(holes.forget(owner, label, span, "its name suggests that it is stable"), name, span)
    if owner.varies and (not owner.by_name or knowledge.matches("content-fields", name)):
        if knowledge.kind_of_name(name) is Kind.HISTORY:
            return replace(holes.derive(owner, label), kind=Kind.HISTORY)
        return replace(holes.derive(owner, label), rewrite=owner.rewrite if owner.is_turn else None)
    return knowledge.named(holes.forget(owner, label, span), name, span)


def subscript(value: Value, key: Value, span: Span, session: Session) -> Value:
    name = mappings.key_of(key)
    match value:
        case Choice():
            return each_option(value, lambda option: subscript(option, key, span, session))
        case Map():
            absent = holes.unknown(str(name), span, "this key was not found")
            default = Lazy(lambda: session.knowledge.named(absent, str(name), span))
            found = mappings.get(value, key, MISSING, span, session)
            return default.get() if found is MISSING else each_option(found, lambda option: option)
        case Seq():
            return sequences.unpack(value, name, span) if isinstance(name, int) else sequences.element(value, span)
        case Opaque() if isinstance(name, str):
            if value.foreign and value.foreign.call and (given := value.foreign.call.get(None, name)) is not None:
                return given
            return _reached(value, name, f'{value.label}["{name}"]', span, session)
        case Opaque():
            if value.kind is Kind.HISTORY and name == 0:
                return holes.forget(value, f"{value.label}[0]", span, "the first message may be a fixed one")
            if value.kind is Kind.HISTORY and isinstance(name, int) and name < 0 and not value.is_turn:
                return replace(holes.derive(value, f"{value.label}[{name}]"), kind=Kind.INPUT, rewrite=None)
            return value if value.foreign and not value.foreign.call else sequences.element(value, span)
        case Instance() if isinstance(name, str):
            return attribute(value, name, span, session)
        case Class():
            return value  # a generic class with its type arguments
    return holes.summary(value, "an item", span)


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
            return _agreed(truth(option) for option in value.options)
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
        return _agreed(equal(option, right) for option in left.options)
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
        return _agreed(contains(option, item) for option in container.options)
    if isinstance(container, Seq):
        answers = [equal(part, item) if isinstance(part, Value) else None for part in container.parts]
        return True if any(answers) else None if None in answers else False
    key = mappings.key_of(item)
    if key is mappings.UNKNOWN_KEY:
        return None
    if isinstance(container, Map):
        if key in container.entries:
            return _agreed(option is not MISSING for option in options_of(container.get(key) or MISSING))
        return False if container.is_closed else None
    if isinstance(container, Str) and isinstance(key, str):
        if (text := strings.known_text(container)) is not None:
            return key in text
        return True if any(isinstance(part, Text) and key in part.text for part in container.parts) else None
    return None


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None
