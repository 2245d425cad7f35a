"""Fields and subscripts, for every kind of value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import classes, outer_names
from promptlint.analysis.values import clocks, holes, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import (
    MISSING,
    Choice,
    Class,
    Foreign,
    Instance,
    Map,
    Modelled,
    Namespace,
    Opaque,
    Seq,
    Str,
    Value,
    changed,
)
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def attribute(value: Value, name: str, span: Span, session: Session) -> Value:
    if type(value) is Choice:
        return each_option(value, lambda option: attribute(option, name, span, session))
    found = session.library.field(value, name, span, session)
    match value:
        case _ if found:
            pass
        case Opaque():
            found = (value.view and value.view(name)) or _of_opaque(value, name, span, session)
        case Instance():
            found = classes.member(value, name, span, session)
        case Class():
            found = classes.class_attribute(value, name, span, session)
        case Namespace():
            found = outer_names.member(value, name, span, session)
        case Map():
            return subscript(value, strings.literal(name, span), span, session)
        case Modelled():
            found = value.attribute(name)
        case Str() | Seq() if value.varies:
            return _reached(holes.summary(value, name, span), name, name, span, session)
    if found and found is not MISSING:
        return found
    return session.knowledge.named(holes.unknown(name, span, "this attribute was not found"), name, span)


def _of_opaque(value: Opaque, name: str, span: Span, session: Session) -> Value:
    label = f"{value.label}.{name}"
    if clocks.is_clock(value):
        return clocks.member(value, name)
    if name == "value" and isinstance(value.default, Str):  # a member of an enum stands for its value
        return value
    if isinstance(value.default, Instance | Class):
        return attribute(value.default, name, span, session)
    if value.foreign is None:
        row = session.knowledge.attribute_source(label) if value.kind is Kind.UNKNOWN else None
        return holes.source(Kind(row.kind), label, span) if row else _reached(value, name, label, span, session)
    if value.foreign.call and (given := value.foreign.call.get(None, name)) is not None:
        return given
    found = external(Foreign(f"{value.foreign.name}.{name}", parent=value.foreign), label, span, session)
    if not isinstance(found, Opaque) or found.kind is not Kind.UNKNOWN:
        return found
    if "()" in value.foreign.name:
        reached = _reached(value, name, label, span, session)
        return changed(reached, foreign=found.foreign) if isinstance(reached, Opaque) else reached
    return found if value.kind is Kind.UNKNOWN else holes.derive(value, label)


def external(foreign: Foreign, label: str, span: Span, session: Session) -> Value:
    """A name from outside the project."""
    if row := session.knowledge.attribute_source(foreign.name):
        value = holes.source(Kind(row.kind), label, span)
        return holes.per_user(value) if row.per_conversation else value
    if found := session.library.name(foreign.name, span, session):
        return found
    return Opaque(label, span, reason=f"it comes from `{foreign.name.partition('.')[0]}`", foreign=foreign)


def _reached(owner: Opaque, name: str, label: str, span: Span, session: Session) -> Value:
    """A field or a key of an opaque value."""
    knowledge = session.knowledge
    if owner.kind in (Kind.CONFIG, Kind.DOCUMENT, Kind.RANDOM):
        return changed(holes.derive(owner, label), setting=name)
    if not owner.varies:
        window = owner.rewrite if name == "role" else None  # the latest of some rows are turns if they have roles
        return knowledge.named(changed(holes.part_of(owner, label, span), setting=name, rewrite=window), name, span)
    if knowledge.is_stable(name):
        return knowledge.declared(holes.forget(owner, label, span, "its name suggests that it is stable"), name, span)
    is_found = owner.kind is Kind.RETRIEVAL and not owner.is_guess  # any part of a search's result changes with it
    if not owner.by_name or is_found or knowledge.matches("content-fields", name):
        if knowledge.kind_of_name(name) is Kind.HISTORY:
            return changed(holes.derive(owner, label), kind=Kind.HISTORY)
        if owner.kind is Kind.INPUT and knowledge.matches("askers", name):
            return holes.per_user(holes.derive(owner, label))
        return changed(holes.derive(owner, label), rewrite=owner.rewrite if owner.is_turn else None)
    return knowledge.named(holes.forget(owner, label, span), name, span)


def subscript(value: Value, key: Value, span: Span, session: Session) -> Value:
    name = mappings.key_of(key)
    match value:
        case Choice():
            return each_option(value, lambda option: subscript(option, key, span, session))
        case Map():
            found = mappings.get(value, key, MISSING, span, session.subscript)
            if found is MISSING:
                return session.library.absent(str(name), span, session)
            return each_option(found, lambda option: option)
        case Seq():
            return sequences.unpack(value, name, span) if isinstance(name, int) else sequences.element(value, span)
        case Opaque() if isinstance(name, str):
            if value.foreign and value.foreign.call and (given := value.foreign.call.get(None, name)) is not None:
                return given
            return _reached(value, name, f'{value.label}["{name}"]', span, session)
        case Opaque():
            if value.kind is Kind.HISTORY and isinstance(name, int) and not value.is_turn:
                if name == 0:
                    return holes.forget(value, f"{value.label}[0]", span, "the first message may be a fixed one")
                if name < 0:
                    return changed(holes.derive(value, f"{value.label}[{name}]"), kind=Kind.INPUT, rewrite=None)
            return value if value.foreign and not value.foreign.call else sequences.element(value, span)
        case Instance() | Namespace() if isinstance(name, str):
            return attribute(value, name, span, session)
        case Class():
            return value  # a generic class with its type arguments
    return holes.summary(value, "an item", span)
