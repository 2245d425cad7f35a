"""Jinja's filters, and the date filters that applications add to them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from promptlint.analysis.templates import placeholders, variables
from promptlint.analysis.templates.jinja import conditions, functions
from promptlint.analysis.templates.jinja.state import Context
from promptlint.analysis.values import clocks, holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import TooLarge, each_option
from promptlint.analysis.values.types import (
    EMPTY,
    FALSE,
    MISSING,
    Arguments,
    Const,
    Function,
    Lazy,
    Map,
    Opaque,
    Partial,
    Seq,
    Str,
    Value,
    force,
)
from promptlint.model.layout import Kind
from promptlint.model.text import Derived, Text

TAKE_UNDEFINED = frozenset({"default", "d", "length", "count", "list"})

_BUILTINS = {"length": "len", "count": "len", "int": "int", "float": "float", "abs": "abs", "round": "round"}
_CASES: dict[str, Callable[[str], str]] = {"upper": str.upper, "lower": str.lower, "title": str.title}
_KEEPING_TEXT = frozenset({"safe", "string", "e", "escape", "forceescape", "striptags", "wordwrap", "center"})
_KEEPING_TIME = frozenset(
    {"as_timestamp", "as_datetime", "as_local", "timestamp_local", "timestamp_utc", "isoformat", "time", "datetime"}
)
_WIDEST_INDENT = 1000
_LINE_START = re.compile(r"\n(?!\n)")


def apply(name: str, value: Value, given: Arguments, context: Context) -> Value:
    if name in ("default", "d"):
        return _default(value, given)
    passed = context.scope.holder("").passed
    own = passed.get(name) if passed else None
    if isinstance(own, Function | Partial) or (isinstance(own, Opaque) and own.foreign and not own.foreign.call):
        return functions.invoke(own, replace(given, positional=[value, *given.positional]), context)

    def of(option: Value) -> Value:
        option = Seq() if option is MISSING and name in TAKE_UNDEFINED else option
        if name in _BUILTINS:
            rest = given.positional if name == "round" else ()
            return context.session.call_outside(f"builtins.{_BUILTINS[name]}", Arguments(given.span, [option, *rest]))
        if name == "random":
            return holes.source(Kind.RANDOM, context.words, given.span)
        found = _of_text(name, option, given, context) or _of_items(name, option, given, context)
        return found or _unmodelled(name, option, given, context)

    return each_option(value, of)


def _default(value: Value, given: Arguments) -> Value:
    fallback = given.get(0, "default_value") or EMPTY
    if logic.truth(given.get(1, "boolean") or FALSE):
        return conditions.Test(value).pick(lambda: value, lambda: fallback)
    return mappings.or_else(value, fallback)


def _of_text(name: str, value: Value, given: Arguments, context: Context) -> Value | None:
    span = given.span

    def text() -> Str:
        return context.as_text(value)

    if name in ("tojson", "to_json", "json"):
        return strings.serialise(_with_sorted_keys(value), span)
    if isinstance(value, Opaque) and name in (*_KEEPING_TEXT, *_CASES, "trim", "indent", "capitalize"):
        return holes.derive(value)
    if name in _KEEPING_TEXT:
        return text()
    if name in _CASES:
        return strings.rebuild(text(), lambda piece: (piece.rewritten(_CASES[name](piece.text)),))
    match name:
        case "capitalize":
            known = strings.known_text(text())
            return text() if known is None else strings.literal(known.capitalize(), span)
        case "trim":
            return strings.strip(text(), strings.known_text(given.get(0, "chars")))
        case "indent":
            return _indented(text(), given)
        case "replace" if old := strings.known_text(given.get(0, "old")):
            new, count = given.get(1, "new") or EMPTY, _number(given.get(2, "count"), -1)
            return strings.replace_text(text(), old, lambda place: strings.embed(new, place), count)
        case "format":
            positional = Seq([force(argument) for argument in given.positional], is_tuple=True)
            operand = mappings.of_keywords(given) if given.keywords else positional
            return placeholders.fill_percent(text(), operand, context.session)
        case "truncate" if (known := strings.known_text(value)) is not None:
            return value if len(known) <= _number(given.get(0, "length"), 255) else None
    return None


def _with_sorted_keys(data: Value | Lazy) -> Value:
    value = force(data)
    if isinstance(value, Map):
        entries = _by_key(value).entries.items()
        return replace(
            value, entries={key: Lazy(partial(_with_sorted_keys, entry)) for key, entry in entries}, order=None
        )
    if isinstance(value, Seq):
        return value.with_parts([_with_sorted_keys(part) if isinstance(part, Value) else part for part in value.parts])
    return value


def _indented(text: Str, given: Arguments) -> Str:
    width = given.get(0, "width")
    if (count := _number(width, 4)) > _WIDEST_INDENT:
        raise TooLarge(holes.TOO_LARGE)
    margin = strings.literal(strings.known_text(width) or " " * count, given.span)
    end = Text("\n", Derived(given.span))  # so that the last line counts as blank if it is empty
    indented = strings.substitute(Str((*text.parts, end)), _LINE_START, lambda _, found: (*found, *margin.parts))
    first = margin if logic.truth(given.get(1, "first") or FALSE) else EMPTY
    return strings.concat([first, Str(indented.parts[: -1 - len(margin.parts)])])


def _of_items(name: str, value: Value, given: Arguments, context: Context) -> Value | None:
    span = given.span
    if isinstance(value, Str):
        return None
    match name:
        case "join":
            items = _attributes(value, given.get(1, "attribute"), context)
            return strings.join(context.as_text(given.get(0, "d") or EMPTY), items, span)
        case "list" | "unique":
            return sequences.as_list(value)
        case "sort":
            return sequences.in_order(value, plain=not given.positional and not given.keywords)
        case "reverse":
            items = sequences.as_list(value)
            return items.with_parts(items.parts[::-1]) if isinstance(items, Seq) else items
        case "first" | "last":
            return sequences.unpack(sequences.as_list(value), 0 if name == "first" else -1, span)
        case "items" | "dictsort" if isinstance(value, Map):
            return mappings.items(value if name == "items" else _by_key(value))
        case "attr":
            return _attribute(value, given.get(0, "name"), context)
        case "map" if "attribute" in given.keywords:
            return _attributes(value, given.get(None, "attribute"), context)
        case "map" if inner := strings.known_text(given.get(0)):
            rest = replace(given, positional=given.positional[1:])
            return sequences.map_items(value, lambda item: Seq([apply(inner, item, rest, context)]), span)
        case "select" | "reject" | "selectattr" | "rejectattr":
            return conditions.kept(value, lambda item: _selects(name, item, given, context), span)
    return None


def _by_key(mapping: Map) -> Map:
    return replace(mapping, entries={key: mapping.entries[key] for key in sorted(mapping.entries, key=str)}, order=None)


def _attributes(items: Value, path: Value | None, context: Context) -> Value:
    if path is None:
        return sequences.as_list(items)
    return sequences.map_items(items, lambda item: Seq([_attribute(item, path, context)]), context.span)


def _attribute(value: Value, path: Value | None, context: Context) -> Value:
    if (dotted := strings.known_text(path)) is None:
        return context.session.subscript(value, path or MISSING, context.span)
    for name in dotted.split("."):
        value = variables.member(value, name, context.span, context.session)
    return value


def _selects(name: str, item: Value, given: Arguments, context: Context) -> "conditions.Test":
    arguments = [force(argument) for argument in given.positional]
    if name.endswith("attr") and arguments:
        item = _attribute(item, arguments.pop(0), context)
    if arguments:
        item = conditions.holds(strings.known_text(arguments[0]) or "", item, arguments[1:], context.span)
    return conditions.Test(item, negated=name.startswith("reject"))


def _unmodelled(name: str, value: Value, given: Arguments, context: Context) -> Value:
    """The result changes when the value does, except that a filter may keep any part of a clock."""
    hole = holes.summary(value, context.words, given.span)
    if not clocks.is_clock(hole) or name in _KEEPING_TIME:
        return hole
    pattern = given.get(0, "format")
    if "%" in (strings.known_text(pattern) or ""):
        return clocks.formatted(hole, pattern)
    if "date" in name and "time" not in name and pattern is None:
        return clocks.cut_to_date(hole)
    return holes.forget(hole, hole.label, given.span, f"what the filter `{name}` keeps of it is not known")


def _number(value: Value | None, default: int) -> int:
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else default
