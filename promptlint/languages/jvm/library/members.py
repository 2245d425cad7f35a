"""Getters and properties, which Java and Kotlin spell differently, and the methods of unknown objects."""

from dataclasses import dataclass

from promptlint.analysis.builders import objects
from promptlint.analysis.builders.objects import Built
from promptlint.analysis.libraries.regexes import Found
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import clocks, holes, mappings, mutations, sequences
from promptlint.analysis.values.types import (
    Arguments,
    Class,
    FilePath,
    Function,
    Instance,
    Map,
    Modelled,
    Opaque,
    Seq,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes
from promptlint.ir.nodes import TO_TEXT
from promptlint.ir.scopes import Scope
from promptlint.languages.jvm.library import clients, containers, patterns, resources, templates, texts, times
from promptlint.languages.jvm.library.names import EnumConstant, property_name
from promptlint.languages.jvm.lowering.base import ENTRIES, ENUM
from promptlint.languages.jvm.words import words
from promptlint.model.layout import Kind
from promptlint.model.spans import Span


@dataclass(eq=False, slots=True)
class MethodReference(Modelled):
    """`request::system`"""

    owner: Value
    name: str
    session: Session

    def method(self, name: str, arguments: Arguments) -> Value | None:
        return self.session.method(self.owner, self.name, arguments) if name == nodes.CALL else None


def field(owner: Value, name: str, span: Span, session: Session) -> Value | None:
    getter, nothing = f"get{name[:1].upper()}{name[1:]}", Arguments(span, label=name)
    match owner:
        case Str() | Opaque() if name == ENUM:
            return owner
        case Class() if name in ("java", "INSTANCE", "Companion"):
            return owner
        case Class() if (found := session.names.methods(owner.scope, name)) and _is_getter(found[0]):
            return session.call(Function(found[0]), nothing)
        case Instance() if session.names.methods(owner.scope, getter) and span.path.endswith(".kt"):
            return None if owner.scope.file.path.endswith(".kt") else session.method(owner, getter, nothing)
        case Instance(typed=Opaque() as origin) if not owner.view and _is_only_carried(owner, name, session):
            return session.knowledge.named(holes.part_of(origin, f"{origin.label}.{name}", span), name, span)
        case Opaque() if clocks.is_clock(owner):
            return times.member(owner, name)
        case Built() if owner.row.sends and owner.row.steps(name):
            return MethodReference(owner, name, session)
        case Built() if owner.row.steps(name):
            return objects.method(owner, name, nothing, session)
        case Map() if name in ("keys", "values", "entries") and not owner.is_object:
            return containers.of_mapping(owner, name, nothing, session)
        case Seq(is_tuple=True) if name in ("first", "key", "second", "value"):
            return sequences.unpack(owner, int(name in ("second", "value")), span)
        case Seq() if name in ("size", "lastIndex"):
            return containers.of_items(owner, name, nothing, session)
        case Str() | Map() if name in ("size", "length"):
            return holes.unknown(name, span)
        case Str() if name == "value" or (name == "name" and isinstance(owner, EnumConstant)):
            return owner
        case Found():
            return patterns.part_of(owner, name)
        case FilePath():
            return resources.of_path(owner, name, nothing, session)
    return None


def component(whole: Value, arguments: Arguments, session: Session) -> Value:
    position = arguments.values[0]
    if isinstance(whole, Instance) and isinstance(at := texts.bound(position), int) and at < len(whole.scope.fields):
        return session.attribute(whole, list(whole.scope.fields)[at], arguments.span)
    return session.subscript(whole, position, arguments.span)


def _is_only_carried(bean: Instance, name: str, session: Session) -> bool:
    """Whether a field holds only what a setter or a constructor was given, as those of entities and DTOs do.

    What other code gives to other objects of the class then says nothing of this one.
    """
    if bean.once or not session.names.methods(bean.scope, f"set{name[:1].upper()}{name[1:]}"):
        return False
    changes = (one for kind in session.names.lineage(bean.scope) for one in session.names.own_changes(kind, name))
    return all(isinstance(getattr(one.parent, "value", None), nodes.Name) for one in changes)


def _is_getter(member: Scope) -> bool:
    return member.is_function and member.function.kind == "getter"


def of_own(owner: Instance | Class, name: str, arguments: Arguments, session: Session) -> Value | None:
    """A method that the project's class does not define."""
    held = property_name(name)
    if held and not arguments.positional and isinstance(owner, Instance):
        if any(held in kind.fields or held in kind.members for kind in session.names.lineage(owner.scope)):
            return session.attribute(owner, held, arguments.span)
    if name == "copy" and isinstance(owner, Instance):  # of a data class
        return mutations.with_changes(owner, mappings.of_keywords(arguments), arguments.span)
    if name in ("name", TO_TEXT) and isinstance(owner, Instance) and owner.view and (constant := owner.view(ENUM)):
        return constant
    if name == "get" and not arguments.positional:  # an `Optional`
        return owner
    return resources.of_library(name, arguments, session)


def of_unknown(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, is_bare = arguments.span, not (arguments.positional or arguments.keywords)
    if isinstance(value.default, Instance | Class):
        return None
    if name in (TO_TEXT, ENTRIES) or (is_bare and name in words("same-text-methods")):
        return changed(holes.derive(value), default=value.default)
    if name in words("bean-lookups") and arguments.positional and isinstance(kind := arguments.values[-1], Class):
        return Instance(kind.scope, once=True, is_shared=True, home=session)
    if name == "open" and "assets" in value.label.lower() and arguments.positional:  # Android's
        return resources.on_classpath(arguments.values[0], span)
    if value.kind is Kind.RANDOM:
        return holes.derive(value)
    found = (
        (clients.shown_by(value, name, arguments, session) if not value.varies else None)
        or resources.of_library(name, arguments, session)
        or templates.of_engine(name, arguments, session)
        or (containers.of_items(value, name, arguments, session) if not value.foreign else None)
    )
    if found:
        return found
    if name in ("format", "formatted") and len(arguments.positional) == 1 and times.as_clock(arguments.values[0]):
        return holes.unknown(arguments.label, span, "its time format is not known") if name == "format" else None
    if is_bare and (property_name(name) or value.varies or session.knowledge.kind_of_name(name) is not Kind.UNKNOWN):
        if not session.knowledge.matches("plain-methods", name):
            return session.attribute(value, property_name(name) or name, span)
    return None


def referred_to(name: str, arguments: Arguments, session: Session) -> Value | None:
    """`String::trim` or `Document::getText`, when it is called."""
    owner, _, method = name.rpartition(".")
    is_unbound = (
        owner in ("String", "Object", "Enum")
        or method == TO_TEXT
        or (property_name(method) and "(" not in arguments.label)
    )
    if is_unbound and len(arguments.positional) == 1 and "()" not in owner:
        return session.method(arguments.values[0], method, texts.without_first(arguments))
    return None
