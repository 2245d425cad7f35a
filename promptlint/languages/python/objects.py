"""What dataclasses, Pydantic, FastAPI and Python itself add to a project's classes and functions."""

from promptlint.analysis.libraries import schemas
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, mappings, mutations, strings
from promptlint.analysis.values.types import (
    NONE,
    ROOT,
    Arguments,
    Class,
    FilePath,
    Function,
    Instance,
    Namespace,
    Opaque,
    Str,
    Value,
)
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span

DUMPS = ("model_dump", "dict", "to_dict", "_asdict", "as_dict")
COPIES = ("copy", "model_copy", "_replace", "__enter__", "__aenter__")
_NO_FIELDS = ("abc.", "typing.Generic", "typing.Protocol", "builtins.")


def has_base(kind: Scope, endings: tuple[str, ...], session: Session) -> bool:
    return any(base.endswith(endings) for base in session.names.outside_bases(kind))


def construct(kind: Class, arguments: Arguments, session: Session) -> Value | None:
    if has_base(kind.scope, ("TypedDict",), session):
        return mappings.of_keywords(arguments)
    if set(kind.scope.members) == {"__missing__"}:  # a dict for `format_map` that leaves unknown fields as they are
        return mappings.merge([arguments.get(0) or NONE, mappings.of_keywords(arguments)], arguments.span)
    if has_base(kind.scope, ("Enum",), session):
        return arguments.get(0) or holes.unknown(arguments.label, arguments.span)
    return None


def takes_fields(kind: Scope, session: Session) -> bool:
    if any(not base.startswith(_NO_FIELDS) for base in session.names.outside_bases(kind)):
        return True
    is_generated = not session.names.methods(kind, nodes.CONSTRUCTOR)
    return is_generated and any(one.decorators for one in session.names.lineage(kind))


def declared(parameter: nodes.Parameter, scope: Scope, session: Session) -> Value | None:
    name, span = parameter.name, parameter.span
    if scope.is_class:
        return (
            Opaque(name, span, Kind.CONFIG, Volatility.STABLE, setting=name)
            if has_base(scope, ("Settings",), session)
            else None
        )
    injected = holes.unknown(name, span, "the framework passes it")
    for node in (parameter.default, *parameter.decorators):
        if isinstance(node, nodes.Call) and shapes.last_name(node) == "Depends":
            given = Arguments(span, more_keywords=injected, label=name)
            value = session.call(session.evaluate(node.positional[0]), given) if node.positional else injected
            made = value.foreign if isinstance(value, Opaque) else None
            is_client = made is not None and session.knowledge.is_sink_package(made.name)
            is_known = isinstance(value, Str | Instance) or (isinstance(value, Opaque) and value.varies)
            return value if is_known or is_client else injected
    is_alias = parameter.type and parameter.type.name.endswith(("Dep", "Deps", "Settings")) and scope.decorators
    return injected if is_alias else None


def special(owner: Value, name: str, span: Span, session: Session) -> Value | None:
    if isinstance(owner, Function | Class):
        if name == "__doc__":
            return strings.doc_of(owner.scope)
        return strings.literal(owner.scope.name, span) if name == "__name__" else None
    if isinstance(owner, Namespace) and name == "__file__" and (paths := owner.imported.package.files):
        return FilePath(f"{ROOT}/{paths[0]}", span)
    if isinstance(owner, Instance) and name == "__class__":
        return Class(owner.scope)
    return session.fields_of(owner, span) if isinstance(owner, Instance) and name == "__dict__" else None


def method(receiver: Instance | Class, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if isinstance(receiver, Class):
        if name in ("model_validate", "parse_obj", "model_construct"):
            data = mappings.as_map(arguments.get(0) or mappings.of_keywords(arguments), span)
            return session.call(receiver, mappings.as_keywords(data, arguments))
        if name not in ("model_json_schema", "schema", "schema_json"):
            return None
        return schemas.as_printed(receiver.scope, arguments, session)
    if name in (*DUMPS, "model_dump_json") and not arguments.keywords.keys().isdisjoint(("include", "exclude")):
        return holes.unknown(arguments.label, span, "which fields it keeps is not followed")
    if name in DUMPS:
        return session.fields_of(receiver, span)
    if name in ("model_dump_json", "json"):
        return strings.as_json(session.fields_of(receiver, span), span)
    if name in COPIES:
        return mutations.with_changes(receiver, arguments.get(None, "update") or mappings.of_keywords(arguments), span)
    return None
