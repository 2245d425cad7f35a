"""Method calls, by the kind of receiver."""

import ast
from dataclasses import replace

from promptlint.analysis import (
    access,
    calls,
    classes,
    clocks,
    externals,
    files,
    holes,
    library,
    lookups,
    mappings,
    operators,
    receivers,
    regexes,
    sequences,
    template_objects,
    text_methods,
    unseen_templates,
)
from promptlint.analysis.choices import each_option
from promptlint.analysis.frames import Session
from promptlint.analysis.values import (
    NONE,
    Arguments,
    Choice,
    Class,
    Const,
    FilePath,
    Instance,
    Lazy,
    Map,
    Modelled,
    Opaque,
    Seq,
    Str,
    Value,
)
from promptlint.model.layout import Kind

_DUMPS = ("model_dump", "dict", "to_dict", "_asdict", "as_dict")
_LISTINGS = ("iterdir", "glob", "rglob")
_COPIES = ("copy", "model_copy", "_replace", "__enter__", "__aenter__")


def call_method(receiver: Value, name: str, arguments: Arguments, session: Session) -> Value:
    found: Value | None = None
    match receiver:
        case Choice():
            return each_option(receiver, lambda option: call_method(option, name, arguments, session))
        case Str():
            found = text_methods.call(receiver, name, arguments, session)
        case Seq():
            found = _of_sequence(receiver, name, arguments, session)
        case Map():
            found = _of_mapping(receiver, name, arguments, session)
        case FilePath():
            found = files.path_method(receiver, name, arguments, session)
        case Modelled():
            found = receiver.method(name, arguments)
        case Opaque():
            found = _of_opaque(receiver, name, arguments, session)
        case Instance():
            found = _of_instance(receiver, name, arguments, session)
        case Class() if name in ("model_validate", "parse_obj", "model_construct"):
            data = mappings.as_map(arguments.get(0) or mappings.of_keywords(arguments), arguments.span)
            found = classes.construct(receiver, mappings.as_keywords(data, arguments), session)
        case Class() if name in ("model_json_schema", "schema", "schema_json"):
            found = holes.source(Kind.DOCUMENT, arguments.label, arguments.span)
        case Const():
            pass
        case _:
            found = calls.call(access.attribute(receiver, name, arguments.span, session), arguments, session)
    return found or holes.unknown(arguments.label, arguments.span, f"`{name}` is not followed")


def _of_instance(receiver: Instance, name: str, arguments: Arguments, session: Session) -> Value | None:
    if rendered := template_objects.of_own_class(receiver, name, arguments, session):
        return rendered
    span = arguments.span
    if found := classes.method(receiver, name, span, session):
        return calls.call(found, arguments, session)
    if name in (*_DUMPS, "model_dump_json") and not arguments.keywords.keys().isdisjoint(("include", "exclude")):
        return holes.unknown(arguments.label, span, "which fields it keeps is not followed")
    if name in _DUMPS:
        return classes.fields_of(receiver, span, session)
    if name in ("model_dump_json", "json"):
        return library.as_json(classes.fields_of(receiver, span, session), span)
    if name in _COPIES:
        return library.with_changes(receiver, arguments.get(None, "update") or mappings.of_keywords(arguments), span)
    if name == "__call__":
        return None
    if found := lookups.search(name, receiver.scope.name, arguments, session):
        return found
    return calls.call(access.attribute(receiver, name, span, session), arguments, session)


def _of_sequence(items: Seq, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, other = arguments.span, arguments.get(0)
    if name == "copy":
        return items
    if name == "pop":
        return access.subscript(items, other or Const(-1), span, session)
    if name in ("union", "intersection", "difference", "symmetric_difference") and other:
        return operators.set_operation(items, other, name in ("union", "symmetric_difference"), span)
    return None


def _of_mapping(mapping: Map, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in ("get", "pop", "setdefault") and (key := arguments.get(0)):
        default = Lazy(lambda: arguments.get(1, "default") or NONE)
        found = mappings.get(mapping, key, default, span, session)
        return found if mapping.is_closed or not isinstance(found, Opaque) else _or(found, default.get())
    if name in ("keys", "values", "items"):
        return {"keys": mappings.keys, "values": mappings.values, "items": mappings.items}[name](mapping)
    if name in (*_COPIES, *_DUMPS):
        return mappings.merge([mapping, arguments.get(None, "update") or NONE], span)
    return None


def _or(value: Opaque, default: Value) -> Value:
    """An entry that may be missing."""
    if isinstance(default, Str) and default.parts and value.kind is not Kind.INPUT:
        return operators.either(value, default)
    return value


def _of_opaque(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, label = arguments.span, arguments.label
    if clocks.is_clock(value):
        return replace(clocks.method(value, name, arguments), label=label)
    if isinstance(value.default, Instance | Class):
        return call_method(value.default, name, arguments, session)
    if name == "sub" and (pattern := regexes.compiled_pattern(value)) and (text := arguments.get(1, "string")):
        return regexes.substituted(pattern, arguments.get(0, "repl") or NONE, text, arguments, session)
    if value.foreign and "()" not in value.foreign.name:
        return calls.call(access.attribute(value, name, span, session), arguments, session)
    if name == "run_in_executor" and (function := arguments.get(1)):
        return calls.call(function, replace(arguments, positional=arguments.positional[2:]), session)
    if name == "format" and value.kind is Kind.CONFIG and isinstance(value.default, Str):
        return text_methods.call(value.default, name, arguments, session)
    if name in _LISTINGS and value.kind in (Kind.UNKNOWN, Kind.CONFIG):
        return files.path_method(FilePath("*", value.span, value.pending), name, arguments, session)
    found = lookups.search(name, value.label.rpartition(".")[2], arguments, session)
    if found and found.varies:
        return found
    if name in ("get", "pop", "getlist") and isinstance(key := arguments.get(0), Str):
        entry = access.subscript(value, key, span, session)
        return _or(entry, arguments.get(1, "default") or NONE) if isinstance(entry, Opaque) else entry
    if (value.kind is Kind.UNKNOWN or value.faint) and (text := _as_unseen_code(value, name, arguments, session)):
        return text
    if value.foreign and value.kind is Kind.UNKNOWN and not session.knowledge.matches("plain-methods", name):
        result = calls.call(access.attribute(value, name, span, session), arguments, session)
    elif name in ("items", "keys", "values") and value.kind is Kind.UNKNOWN:
        result = holes.forget(value, label, span)
    elif session.knowledge.matches("plain-methods", name):
        result = _transformed(value, name, arguments, session)
    else:
        result = externals.unresolved(holes.forget(value, label, span), name, arguments, session)
    return replace(result, pending=result.pending + found.pending) if found and isinstance(result, Opaque) else result


def _as_unseen_code(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """What the name of a method says of an unknown object."""
    if name in unseen_templates.FILLS:
        return unseen_templates.filled(value, name, arguments, session)
    return None if value.foreign else receivers.call_by_name(value, name, arguments, session)


def _transformed(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value:
    """A method that only reshapes what it is called on."""
    if name in ("union", "intersection", "difference") and (other := arguments.get(0)):
        return operators.binary(ast.BitOr(), sequences.as_seq(value), other, (arguments.span,) * 2, session)
    if name == "join" and (items := arguments.get(0)):
        return holes.summary(items, arguments.label, arguments.span)
    keeps_default = name in ("strip", "lower", "copy")
    return replace(holes.derive(value), default=value.default if keeps_default else None)
