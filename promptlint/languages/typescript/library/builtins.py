"""The functions of the global object. A name in angle brackets is one that lowering puts in place of some syntax."""

from dataclasses import replace

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files
from promptlint.analysis.values import holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option, options_of
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Function,
    Map,
    Opaque,
    Partial,
    Seq,
    Serialised,
    Value,
    changed,
)
from promptlint.languages.typescript.library import arrays, primitives, records
from promptlint.languages.typescript.library.patterns import RegExp
from promptlint.languages.typescript.syntax import GLOBAL
from promptlint.model.spans import Problem
from promptlint.workspace.cache import reads


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, _, name = qualified.partition(".")
    if package != GLOBAL or "()" in name or name == "fetch" or session.knowledge.call_source(qualified):
        return None
    span, label, first = arguments.span, arguments.label, arguments.get(0) or NONE
    match name:
        case "String":
            return primitives.printable(first, span, session)
        case "Boolean":
            return logic.as_value(primitives.truth(first), label, span)
        case "RegExp":
            source = first.source if isinstance(first, RegExp) else strings.known_text(first)
            return RegExp(source, strings.known_text(arguments.get(1)) or "")
        case "Array.isArray":
            return logic.as_value(
                logic.agreed(primitives.is_instance(o, "Array") for o in options_of(first)), label, span
            )
        case "Array.from" if arguments.positional[1:]:
            items = holes.unknown(label, span) if isinstance(first, Map) else first
            return session.method(items, "map", Arguments(span, arguments.positional[1:], label=label))
        case "Array.from" | "<pairs>":
            return arrays.listed(first)
        case "Set":
            return (
                each_option(first, lambda one: arrays.distinct(sequences.as_list(one)))
                if arguments.positional
                else Seq()
            )
        case "Map" | "WeakMap":
            return replace(mappings.as_map(first, span), span=span)
        case "JSON.stringify":
            return records.stringified(first, arguments, session)
        case "JSON.parse":
            with reads.without(Problem):  # code tries it on text of any kind
                return first.data if isinstance(first, Serialised) else files.parsed(first, "json", span, session)
        case "Promise.resolve" | "Promise.all" | "structuredClone" | "Buffer.from":
            return first
        case "Promise.race":
            return sequences.unpack(first, 0, span)
        case "Promise.allSettled":
            status = strings.literal("fulfilled", span)
            return sequences.map_items(first, lambda one: Seq([Map({"status": status, "value": one}, span)]), span)
        case "<tagged>":
            return _tagged(first, arguments, session)
        case "Number" | "Math.floor" | "Math.round" if primitives.integer(first) is not None:
            return first
    if name.startswith("Object."):
        return records.of_object(name.removeprefix("Object."), first, arguments, session)
    if name.startswith("Math.") or name in ("Number", "parseInt", "parseFloat", "encodeURIComponent", "btoa"):
        return changed(holes.summary(Seq(arguments.values), label, span), label=label)
    return None


def of_function(function: Value, name: str, arguments: Arguments, session: Session) -> Value | None:
    rest = Arguments(arguments.span, arguments.positional[1:], label=arguments.label)
    if name == "bind":
        return Partial(function, rest) if rest.positional else function
    return session.call(function, rest) if name == "call" else None


def _tagged(text: Value, arguments: Arguments, session: Session) -> Value:
    """A tag is known by its name. Most that are put on prose take off its margin."""
    tag = arguments.get(1)
    name = tag.scope.name if isinstance(tag, Function) else tag.label if isinstance(tag, Opaque) else ""
    if session.knowledge.matches("command-tags", name.rpartition(".")[2]):
        return holes.unknown(arguments.label, arguments.span, "it is the result of a query or a command")
    return strings.strip(strings.dedent(strings.to_text(text, arguments.span)))
