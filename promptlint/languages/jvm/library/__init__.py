"""The JDK, Kotlin's standard library and the LLM libraries of the JVM, as the evaluator asks for them."""

import re

from promptlint.analysis.builders import objects
from promptlint.analysis.builders.objects import Built
from promptlint.analysis.protocols import Library, Session
from promptlint.analysis.values import holes, mutations, strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Class,
    Const,
    FilePath,
    Function,
    Instance,
    Map,
    Modelled,
    Opaque,
    Seq,
    Serialised,
    Str,
    Value,
)
from promptlint.ir import nodes
from promptlint.ir.scopes import Scope
from promptlint.languages.jvm.library import (
    clients,
    containers,
    injection,
    members,
    patterns,
    resources,
    settings,
    templates,
    texts,
    times,
)
from promptlint.languages.jvm.library.names import EnumConstant, without_package
from promptlint.languages.jvm.lowering.base import BECAME, COMPONENT, ENUM, SETTING
from promptlint.languages.jvm.words import words
from promptlint.model.spans import Span


class JvmLibrary(Library):
    def name(self, qualified: str, span: Span, session: Session) -> Value | None:
        return times.constant(without_package(qualified)) or clients.constant(qualified, span)

    def call(self, qualified: str, arguments: Arguments, session: Session) -> Value | None:
        name = without_package(qualified)
        if name == SETTING:
            return settings.injected(arguments, session)
        if name == ENUM:
            constant, made = EnumConstant(strings.to_text(arguments.values[0], arguments.span).parts), arguments.get(1)
            return mutations.set_attribute(made, ENUM, constant, arguments.span) if made else constant
        return (
            clients.call(qualified, arguments, session)
            or texts.call(name, arguments, session)
            or containers.call(name, arguments, session)
            or times.call(name, arguments)
            or patterns.call(name, arguments, session)
            or resources.call(name, arguments, session)
            or templates.call(name, arguments, session)
            or members.referred_to(name, arguments, session)
        )

    def method(self, receiver: Value, name: str, arguments: Arguments, session: Session) -> Value | None:
        if name == COMPONENT:
            return members.component(receiver, arguments, session)
        if isinstance(receiver, Built):
            return objects.method(receiver, name, arguments, session)
        if isinstance(receiver, Function) and name in words("calling-methods"):
            return session.call(receiver, arguments)
        if (
            isinstance(receiver, Opaque)
            and receiver.foreign
            and not re.search(r"\(\)|\.[A-Z_]+$", receiver.foreign.name)
        ):
            return None  # a static method
        if found := containers.of_any(receiver, name, arguments, session):
            return found
        if times.as_clock(receiver) and (isinstance(receiver, Opaque) or name in words("time-cutting-methods")):
            return times.method_of(receiver, name, arguments)
        match receiver:
            case Str():
                return texts.method(receiver, name, arguments, session)
            case Seq():
                found = containers.of_items(receiver, name, arguments, session)
            case Map():
                found = containers.of_mapping(receiver, name, arguments, session)
            case FilePath():
                return resources.of_path(receiver, name, arguments, session)
            case Opaque():
                return members.of_unknown(receiver, name, arguments, session)
            case Instance() | Class():
                found = members.of_own(receiver, name, arguments, session)
        if not found and name == nodes.TO_TEXT and isinstance(receiver, Seq | Map | Const):
            return Serialised(texts.printed(receiver, arguments.span, session), receiver)  # it may be a JSON node
        return found

    def field(self, owner: Value, name: str, span: Span, session: Session) -> Value | None:
        return members.field(owner, name, span, session)

    def mutate(self, container: Value, name: str, arguments: Arguments, session: Session) -> Value:
        if name == BECAME:
            may_be_builder = isinstance(container, Built) or (isinstance(container, Opaque) and not container.varies)
            result = (arguments.get(0) or NONE) if may_be_builder else NONE
            return result if objects.among(result) else container
        if isinstance(container, Modelled):
            return container.method(name, arguments) or container
        return containers.mutated(container, name, arguments, session)

    def operator(
        self, operator: str, left: Value, right: Value, spans: tuple[Span, Span], session: Session
    ) -> Value | None:
        if operator != "+":
            return None
        if any(isinstance(one, Str) for one in options_of(left)) and any(
            isinstance(one, Seq | Map) for one in options_of(right)
        ):
            return strings.concat([strings.to_text(left, spans[0]), texts.printed(right, spans[1], session)])
        return (
            containers.plus(left, right, spans[0])
            if not any(isinstance(one, Str) for one in options_of(left))
            else None
        )

    def format(self, value: Value, span: Span, label: str, spec: str | None, conversion: str, session: Session) -> Str:
        return texts.printed(value, span, session, label)

    def filled(self, template: Value, notation: str, variables: Map, span: Span, session: Session) -> Value:
        return templates.filled(template, notation, variables, span, session)

    def is_instance(self, value: Value, qualified: str) -> bool | None:
        kind = {"String": Str, "List": Seq, "Map": Map}.get(without_package(qualified))
        return isinstance(value, kind) if kind and isinstance(value, Str | Seq | Map) else None

    def absent(self, key: str, span: Span, session: Session) -> Value:
        return holes.unknown(key, span, "this key was not found")

    def declared(self, parameter: nodes.Parameter, scope: Scope, session: Session) -> Value | None:
        return injection.provided(parameter, scope, session)


LIBRARY = JvmLibrary()
