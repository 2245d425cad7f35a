"""Python's builtins."""

from collections.abc import Callable
from dataclasses import replace

from promptlint.analysis import (
    access,
    calls,
    classes,
    files,
    formatting,
    hierarchy,
    holes,
    mappings,
    mutations,
    roles,
    sequences,
    strings,
)
from promptlint.analysis.choices import bounded, choose, each_option, is_none, options_of
from promptlint.analysis.frames import Session
from promptlint.analysis.limits import MAX_UNROLLED
from promptlint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Class,
    Const,
    FilePath,
    Function,
    Instance,
    Map,
    Opaque,
    Repeat,
    Seq,
    Serialised,
    Str,
    Value,
)
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span

_TYPES: dict[str, Callable[[Value], bool]] = {
    "str": lambda value: isinstance(value, Str),
    "list": lambda value: isinstance(value, Seq) and not (value.is_set or value.is_tuple),
    "tuple": lambda value: isinstance(value, Seq) and value.is_tuple,
    "set": lambda value: isinstance(value, Seq) and value.is_set,
    "dict": lambda value: isinstance(value, Map),
    "bytes": lambda value: False,
    **dict.fromkeys(("int", "float", "bool"), lambda value: isinstance(value, Const) and value.value is not None),
}
_NUMERIC = frozenset({"int", "float", "round", "abs", "min", "max", "sum", "hex", "bytes", "divmod"})


def builtin(name: str, arguments: Arguments, session: Session) -> Value:
    span, label, first = arguments.span, arguments.label, arguments.get(0)
    if row := session.knowledge.call_source(f"builtins.{name}"):
        return holes.source(Kind(row.kind), label, span)
    if first is None:
        empty = {"list": Seq(), "tuple": Seq(is_tuple=True), "str": Str(), "dict": mappings.of_keywords(arguments)}
        return sequences.as_set(Seq(), label, span) if name == "set" else empty.get(name) or holes.unknown(label, span)
    found = _of_items(name, first, arguments, session) or _of_object(name, first, arguments, session)
    return found or holes.unknown(label, span, f"`{name}` is not followed")


def _of_items(name: str, items: Value, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    match name:
        case "list" | "iter":
            return sequences.as_list(items)
        case "tuple":
            return each_option(
                items, lambda one: one if isinstance(one, Opaque) else Seq(sequences.inlined(one), is_tuple=True)
            )
        case "set" | "frozenset":
            return sequences.as_set(items, arguments.label, span)
        case "sorted":
            return sequences.in_order(items, plain=not arguments.keywords)
        case "reversed":
            return each_option(items, lambda one: Seq(sequences.inlined(one)[::-1]) if isinstance(one, Seq) else one)
        case "dict":
            return mappings.merge([items, mappings.of_keywords(arguments)], span)
        case "next":
            return sequences.unpack(items, 0, span)
        case "enumerate":
            return _enumerated(items, arguments.get(1, "start") or Const(0), span)
        case "zip":
            return _zipped([arguments.get(index) or NONE for index in range(len(arguments.positional))], span)
        case "range":
            return _range([arguments.get(index) or NONE for index in range(len(arguments.positional))], arguments)
        case "map" if mapped := arguments.get(1):
            return sequences.map_items(
                mapped, lambda item: Seq([calls.call(items, Arguments(span, [item]), session)]), span
            )
        case "filter" if filtered := arguments.get(1):
            return _filtered(filtered, items, span)
        case "len":
            return each_option(items, lambda one: _length(one, arguments))
    return None


def _of_object(name: str, value: Value, arguments: Arguments, session: Session) -> Value | None:
    span, label = arguments.span, arguments.label
    match name:
        case "str":
            return each_option(value, lambda one: as_text(one, span, session))
        case "repr" | "ascii":
            return formatting.format_value(value, span, "", conversion=name[0])
        case "format":
            return formatting.format_value(value, span, "", strings.known_text(arguments.get(1) or Str()))
        case "chr" if isinstance(value, Const) and isinstance(value.value, int) and 0 < value.value < 128:
            return strings.literal(chr(value.value), span)
        case "open":
            return files.as_path(value, span)
        case "getattr" if key := arguments.get(1):
            return each_option(key, lambda one: _attribute(value, one, arguments, session))
        case "vars" if isinstance(value, Instance):
            return classes.fields_of(value, span, session)
        case "type" if isinstance(value, Instance):
            return Class(value.scope)
        case "bool":
            return _answer(access.truth(value), arguments)
        case "callable":
            return _agreed(
                [
                    None if isinstance(one, Opaque | Instance) else isinstance(one, Function | Class | calls.Lambda)
                    for one in options_of(value)
                ],
                arguments,
            )
        case "isinstance" if types := arguments.get(1):
            return _agreed([_is_instance(one, types, session) for one in options_of(value)], arguments)
        case "hash" if not isinstance(value, Const):
            return replace(holes.source(Kind.RANDOM, label, span), volatility=Volatility.PROCESS)
        case "int" | "float" if isinstance(value, Const) and value.value is not None and abs(value.value) < 1e30:
            return Const(int(value.value) if name == "int" else float(value.value))
    if name in _NUMERIC:
        values = [arguments.get(index) or NONE for index in range(len(arguments.positional))]
        return holes.summary(Seq(values), label, span)
    return None


def as_text(value: Value, span: Span, session: Session) -> Value:
    if isinstance(value, Instance) and (own := classes.method(value, "__str__", span, session)):
        return calls.call(own, Arguments(span, label="str"), session)
    return value if isinstance(value, Opaque | FilePath) else strings.to_text(value, span)


def as_json(value: Value, span: Span) -> Value:
    if isinstance(value, Opaque):
        return holes.derive(value)
    return bounded(Serialised(strings.serialise(value, span), value))


def with_changes(value: Value, changes: Value, span: Span) -> Value:
    """A copy of an object with some attributes replaced."""
    for name, entry in mappings.as_map(changes, span).entries.items():
        value = mutations.set_attribute(value, str(name), entry, span)
    return value


def _attribute(owner: Value, key: Value, arguments: Arguments, session: Session) -> Value:
    if (name := strings.known_text(key)) is None:
        return holes.forget(holes.summary(key, arguments.label, arguments.span), arguments.label, arguments.span)
    found, default = access.attribute(owner, name, arguments.span, session), arguments.get(2)
    return (
        replace(found, default=found.default or default)
        if isinstance(found, Opaque) and isinstance(default, Str)
        else found
    )


def _enumerated(items: Value, start: Value, span: Span) -> Value:
    known = sequences.as_seq(items).items
    if known is not None and isinstance(start, Const) and isinstance(start.value, int):
        return Seq([Seq([Const(index), item], is_tuple=True) for index, item in enumerate(known, start.value)])
    number = Opaque("a number", span, Kind.CONFIG, Volatility.STABLE)
    return sequences.map_items(items, lambda item: Seq([Seq([number, item], is_tuple=True)]), span)


def _zipped(columns: list[Value], span: Span) -> Value:
    columns = [sequences.iterated(column, span) if isinstance(column, Str) else column for column in columns]
    known = [items for column in columns if (items := sequences.as_seq(column).items) is not None]
    if len(known) == len(columns):
        return Seq([Seq(row, is_tuple=True) for row in zip(*known, strict=False)])
    others = [sequences.element(column, span) for column in columns[1:]]
    return sequences.map_items(columns[0], lambda item: Seq([Seq([item, *others], is_tuple=True)]), span)


def _range(bounds: list[Value], arguments: Arguments) -> Value:
    numbers = [bound.value for bound in bounds if isinstance(bound, Const) and isinstance(bound.value, int)]
    if len(numbers) == len(bounds) <= 3 and numbers[2:] != [0] and not range(*numbers)[MAX_UNROLLED:]:
        return Seq([Const(number) for number in range(*numbers)])
    return Seq([Repeat(Seq([holes.unknown("a number", arguments.span, holes.COUNTED)]))])


def _filtered(items: Value, test: Value, span: Span) -> Value:
    def kept(item: Value) -> Seq:
        answer = access.truth(item) if is_none(test) else None
        if answer is None:
            present = sequences.truthy(item) if is_none(test) else item
            return sequences.as_seq(choose([Seq([present]), Seq()]))
        return Seq([item] if answer else [])

    return sequences.map_items(items, kept, span)


def _length(value: Value, arguments: Arguments) -> Value:
    if isinstance(value, Seq) and not value.is_set and (items := Seq(value.parts).items) is not None:
        return Const(len(items))
    if (text := strings.known_text(value)) is not None:
        return Const(len(text))
    whole = holes.summary(value, arguments.label, arguments.span)
    # A count of per-call things is often the same from call to call; a history's length never is.
    return whole if whole.kind is Kind.HISTORY else holes.forget(whole, arguments.label, arguments.span)


def _is_instance(value: Value, types: Value, session: Session) -> bool | None:
    if isinstance(types, Seq):
        answers = [_is_instance(value, one, session) for one in types.items or ()]
        return True if any(answers) else None if None in answers or not answers else False
    name = types.scope.name if isinstance(types, Class) else getattr(getattr(types, "foreign", None), "name", "")
    name = name.rpartition(".")[2]
    if isinstance(value, Opaque):
        is_turn = value.kind is Kind.HISTORY and roles.role_of_class(name, session) == "system"
        return False if is_turn else None
    if name in _TYPES:
        return None if isinstance(value, FilePath) else _TYPES[name](value)
    if isinstance(value, Instance) and isinstance(types, Class):
        if types.scope in hierarchy.lineage(value.scope, session):
            return True
        return None if value.arguments is None or roles.role_of_class(name, session) else False
    if isinstance(value, Map) and (role := roles.role_of_class(name, session)):
        return access.equal(value.get("role") or NONE, strings.literal(role, value.span))
    return False if is_none(value) or (isinstance(value, Str | Seq) and isinstance(types, Class)) else None


def _agreed(answers: list[bool | None], arguments: Arguments) -> Value:
    return _answer(answers[0] if len(set(answers)) == 1 else None, arguments)


def _answer(answer: bool | None, arguments: Arguments) -> Value:
    return holes.unknown(arguments.label, arguments.span) if answer is None else TRUE if answer else FALSE
