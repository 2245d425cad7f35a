"""JavaScript's builtins, Node's modules and the common packages, as the evaluator asks for them."""

from promptlint.analysis.protocols import Library, Session
from promptlint.analysis.request import Request
from promptlint.analysis.values import clocks, strings
from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Class,
    Const,
    FilePath,
    Function,
    Map,
    Modelled,
    Opaque,
    Partial,
    Seq,
    Str,
    Value,
)
from promptlint.ir import nodes
from promptlint.ir.scopes import Scope
from promptlint.languages.typescript.library import (
    arrays,
    builtins,
    dates,
    langchain,
    packages,
    paths,
    primitives,
    records,
    requests,
    servers,
    texts,
)
from promptlint.model.spans import Span


class TypeScriptLibrary(Library):
    def name(self, qualified: str, span: Span, session: Session) -> Value | None:
        return paths.constant(qualified, span)

    def call(self, qualified: str, arguments: Arguments, session: Session) -> Value | None:
        models = (dates, paths, builtins, langchain, packages)
        return next(filter(None, (model.call(qualified, arguments, session) for model in models)), None)

    def method(self, receiver: Value, name: str, arguments: Arguments, session: Session) -> Value | None:
        if is_none(receiver):  # `nothing?.method()`
            return NONE
        if isinstance(receiver, Opaque) and receiver.foreign and not receiver.foreign.call:
            if "()" not in receiver.foreign.name:  # a function of a module
                return None
        if isinstance(receiver, Map) and name in receiver.entries:
            return None
        if name in ("then", "catch", "finally"):
            handler = arguments.get(0) if name == "then" else None
            return session.call(handler, Arguments(arguments.span, [receiver])) if handler else receiver
        match receiver:
            case Opaque() if clocks.is_clock(receiver):
                return dates.method(receiver, name, arguments, session)
            case Opaque():
                models = (servers.of_unknown, packages.of_unknown, texts.of_unknown, arrays.of_unknown)
                return next(filter(None, (model(receiver, name, arguments, session) for model in models)), None)
            case Str():
                return texts.method(receiver, name, arguments, session)
            case Seq():
                return arrays.method(receiver, name, arguments, session)
            case Map():
                return records.method(receiver, name, arguments, session)
            case Const():
                return primitives.method(receiver, name, arguments)
            case Function() | Partial():
                return builtins.of_function(receiver, name, arguments, session)
            case Modelled():
                return langchain.method(receiver, name, arguments)
        return paths.method(receiver, name, arguments, session)

    def field(self, owner: Value, name: str, span: Span, session: Session) -> Value | None:
        if is_none(owner):
            return NONE
        if isinstance(owner, Class) and (found := session.names.methods(owner.scope, name)):
            is_getter = found[-1].is_function and found[-1].function.kind == "getter"
            return session.call(Function(found[-1], None, owner), Arguments(span, label=name)) if is_getter else None
        if name == "length" or (name == "size" and not (isinstance(owner, Map) and name in owner.entries)):
            return primitives.length(owner, span)
        if isinstance(owner, Opaque):
            return dates.member(owner, name, session) if clocks.is_clock(owner) else servers.field(owner, name, session)
        return owner if name in ("default", "pathname") and isinstance(owner, Str | FilePath) else None

    def mutate(self, container: Value, name: str, arguments: Arguments, session: Session) -> Value:
        if isinstance(container, Opaque) and clocks.is_clock(container):
            return dates.member(container, name, session)
        if isinstance(container, Map):
            return records.mutated(container, name, arguments)
        return arrays.mutated(container, name, arguments, session)

    def operator(
        self, operator: str, left: Value, right: Value, spans: tuple[Span, Span], session: Session
    ) -> Value | None:
        if operator == "+" and any(isinstance(one, Seq) for side in (left, right) for one in options_of(side)):
            sides = zip((left, right), spans, strict=True)
            return strings.concat([self.format(side, span, "", "", "", session) for side, span in sides])
        return dates.divided(left, right) if operator == "/" else None

    def format(self, value: Value, span: Span, label: str, spec: str | None, conversion: str, session: Session) -> Str:
        return strings.embed(primitives.printable(value, span, session), span, label)

    def truth(self, value: Value) -> bool | None:
        return primitives.truth(value)

    def is_instance(self, value: Value, qualified: str) -> bool | None:
        return primitives.is_instance(value, qualified.rpartition(".")[2])

    def absent(self, key: str, span: Span, session: Session) -> Value:
        return NONE

    def argument(self, given: Value | None, parameter: nodes.Parameter) -> Value | None:
        if given is None or is_none(given):
            return None if parameter.default else NONE
        return given

    def declared(self, parameter: nodes.Parameter, scope: Scope, session: Session) -> Value | None:
        return servers.parameter(parameter, scope, session)

    def sent(self, request: Request, session: Session) -> Request | None:
        return requests.as_sent(request, session)


LIBRARY = TypeScriptLibrary()
