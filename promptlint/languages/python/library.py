"""Python's builtins and standard library, as the evaluator asks for them."""

from promptlint.analysis.protocols import Library, Session
from promptlint.analysis.templates import placeholders
from promptlint.analysis.values import clocks, holes
from promptlint.analysis.values.types import Arguments, Class, Const, FilePath, Instance, Map, Opaque, Seq, Str, Value
from promptlint.ir import nodes
from promptlint.ir.scopes import Scope
from promptlint.languages.python import builtins, containers, objects, paths, stdlib, text_methods
from promptlint.model.spans import Span


class PythonLibrary(Library):
    def name(self, qualified: str, span: Span, session: Session) -> Value | None:
        return stdlib.constant(qualified, span, session)

    def call(self, qualified: str, arguments: Arguments, session: Session) -> Value | None:
        package, _, name = qualified.partition(".")
        if package == "builtins" and "." not in name:
            return builtins.call(name, arguments, session)
        return paths.call(qualified, arguments, session) or stdlib.call(qualified, arguments, session)

    def method(self, receiver: Value, name: str, arguments: Arguments, session: Session) -> Value | None:
        match receiver:
            case Str():
                return text_methods.call(receiver, name, arguments, session)
            case Seq():
                return containers.of_sequence(receiver, name, arguments, session)
            case Map():
                return containers.of_mapping(receiver, name, arguments, session)
            case FilePath():
                return paths.method(receiver, name, arguments, session)
            case Instance() | Class():
                return objects.method(receiver, name, arguments, session)
            case Opaque() if not clocks.is_clock(receiver):
                return stdlib.method(receiver, name, arguments, session)
        return None

    def field(self, owner: Value, name: str, span: Span, session: Session) -> Value | None:
        if isinstance(owner, FilePath):
            return paths.attribute(owner, name)
        if name == "value" and isinstance(owner, Str | Const):  # a member of an enum
            return owner
        return objects.special(owner, name, span, session) if name.startswith("__") else None

    def mutate(self, container: Value, name: str, arguments: Arguments, session: Session) -> Value:
        return containers.mutated(container, name, arguments)

    def operator(
        self, operator: str, left: Value, right: Value, spans: tuple[Span, Span], session: Session
    ) -> Value | None:
        return None if operator == "+" else containers.operator(operator, left, right, spans, session)

    def format(self, value: Value, span: Span, label: str, spec: str | None, conversion: str, session: Session) -> Str:
        shown = value if conversion == "r" else session.text_of(value, span)
        return placeholders.format_value(shown, span, label, spec, conversion)

    def is_instance(self, value: Value, qualified: str) -> bool | None:
        return builtins.is_instance(value, qualified.rpartition(".")[2])

    def default(self, value: Value) -> Value:
        return holes.once_per_process(value)

    def declared(self, parameter: nodes.Parameter, scope: Scope, session: Session) -> Value | None:
        return objects.declared(parameter, scope, session)

    def construct(self, kind: Class, arguments: Arguments, session: Session) -> Value | None:
        return objects.construct(kind, arguments, session)

    def is_plain_data(self, kind: Scope, session: Session) -> bool:
        return objects.has_base(kind, ("TypedDict", "Enum"), session)

    def takes_fields(self, kind: Scope, session: Session) -> bool:
        return objects.takes_fields(kind, session)


LIBRARY = PythonLibrary()
