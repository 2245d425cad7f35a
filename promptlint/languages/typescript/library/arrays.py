"""Arrays, and sets, which keep their order."""

from collections.abc import Callable, Iterable
from itertools import count

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import choose, each_option, options_of
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Choice,
    Const,
    Function,
    Map,
    Opaque,
    Repeat,
    Seq,
    SeqPart,
    Str,
    Value,
    changed,
)
from promptlint.languages.typescript.library import primitives
from promptlint.model.layout import Kind, Rewrite
from promptlint.model.spans import Span

_AS_FOR_ANY_ARRAY = frozenset({"map", "flatMap", "reduce", "entries"})
_WITH_CALLBACK = frozenset({"map", "flatMap", "reduce", "filter", "find", "findLast"})
_MOST_TESTED = 24  # items; a longer list is a table of data
_SAME_ITEMS = frozenset({"reverse", "toReversed", "flat", "values", "toArray"})


def method(items: Seq, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, first = arguments.span, arguments.get(0)
    if isinstance(first, Function) and name in _WITH_CALLBACK and (passes := sequences.passes_over(items)) > 1:
        is_test = name.startswith(("filter", "find"))
        if not session.has_room_for(first.scope.function, passes) or (is_test and passes > _MOST_TESTED):
            if is_test:
                return Seq([sequences.some_of(items)]) if name == "filter" else sequences.element(items, span)
            items, passes = sequences.blurred(items, span), 1
        session = session.repeated(passes)
    match name:
        case "join":
            return primitives.joined(items, strings.to_text(first or strings.literal(",", span), span), span, session)
        case "map" | "flatMap" if first:
            result = _callback(first, items, span, session)
            wrap = _flattened if name == "flatMap" else lambda one: Seq([one])
            return sequences.map_items(items, lambda item: wrap(result(item)), span)
        case "filter" if first:
            return _filtered(items, first, span, session)
        case "find" | "findLast" if first:
            return _found(_filtered(items, first, span, session), -(name == "findLast"), span)
        case "reduce" if first and (start := arguments.get(1)):
            return _reduced(items, first, start, span, session)
        case "concat":
            return Seq([part for one in (items, *arguments.values) for part in _flattened(one).parts])
        case "flat":
            return sequences.map_items(items, _flattened, span)
        case "sort" | "toSorted" | "reverse" | "toReversed" | "add":
            return mutated(items, name, arguments, session)
        case "values" | "keys" | "toArray":
            return items
        case "entries":
            number = _numbers(items, span)
            return sequences.map_items(items, lambda item: Seq([Seq([number(), item])]), span)
        case "at" | "pop" | "shift":
            return session.subscript(items, first or Const(-(name == "pop")), span)
        case "includes" | "has" if first:
            return logic.as_value(logic.contains(items, first), arguments.label, span)
        case "some" | "every" | "indexOf" | "findIndex" | "findLastIndex" | "push":
            return holes.unknown(arguments.label, span)
    return None


def of_unknown(items: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """A method whose name says that the value is an array."""
    span, first = arguments.span, arguments.get(0) if name in ("filter", "find", "findLast", "concat", "at") else None
    if name in _AS_FOR_ANY_ARRAY or (name == "concat" and not isinstance(first, Str)):
        return method(sequences.as_seq(items), name, arguments, session)
    if name in ("sort", "toSorted"):
        return _sorted(items, arguments, session)
    if name == "join" or (name in _SAME_ITEMS and not items.by_name):
        return changed(holes.derive(items), rewrite=items.rewrite)
    if name in ("at", "pop", "shift"):
        return session.subscript(items, first or Const(-(name == "pop")), span)
    if name not in ("filter", "find", "findLast") or first is None or items.kind is Kind.UNKNOWN:
        return items if name == "filter" or name in _SAME_ITEMS else None
    item = sequences.element(items, span)
    if primitives.truth(_callback(first, Seq([Repeat(Seq([item]))]), span, session)(item)) is False:
        return Seq() if name == "filter" else holes.forget(items, arguments.label, span)
    return items if name == "filter" else item


def mutated(container: Value, name: str, arguments: Arguments, session: Session) -> Value:
    if not isinstance(container, Seq | Opaque):
        return container
    span, is_list = arguments.span, isinstance(container, Seq)
    match name:
        case "push":
            return sequences.concat(container, _given(arguments))
        case "add" if isinstance(container, Seq):
            return distinct(Seq([*container.parts, *_given(arguments).parts]))
        case "unshift":
            return sequences.concat(_given(arguments), container)
        case "splice":
            return (
                _spliced(sequences.as_seq(container), arguments) if is_list or arguments.positional[2:] else container
            )
        case "pop" | "shift" if isinstance(container, Seq) and container.parts:
            is_known = isinstance(container.parts[-(name == "pop")], Value)
            if is_known:
                return container.with_parts(container.parts[:-1] if name == "pop" else container.parts[1:])
        case "sort" | "toSorted":
            return _sorted(container, arguments, session)
        case "reverse" | "toReversed" if isinstance(container, Seq):
            return container.with_parts(container.parts[::-1])
        case "clear" if is_list:
            return Seq()
    return sequences.rewritten(container, Rewrite("window", span)) if name == "shift" else container


def listed(iterable: Value) -> Value:
    """`Array.from(iterable)`."""
    return each_option(iterable, lambda one: mappings.items(one) if isinstance(one, Map) else sequences.as_list(one))


def distinct(items: Value) -> Value:
    if not isinstance(items, Seq):
        return items
    keys: Iterable[object] = (mappings.key_of(part) if isinstance(part, Value) else part for part in items.parts)
    kept: dict[object, SeqPart] = {}
    for position, (key, part) in enumerate(zip(keys, items.parts, strict=True)):
        kept.setdefault((position,) if key is mappings.UNKNOWN_KEY else key, part)
    return items.with_parts(list(kept.values()))


def _given(arguments: Arguments, start: int = 0) -> Seq:
    return Seq([*arguments.values[start:], *sequences.as_seq(arguments.more_positional or NONE).parts])


def _sorted(items: Value, arguments: Arguments, session: Session) -> Value:
    """`sort(() => Math.random() - 0.5)` shuffles."""
    compare = arguments.get(0)
    if isinstance(compare, Function) and not compare.scope.positional:
        answer = session.call(compare, Arguments(arguments.span))
        if isinstance(answer, Opaque) and answer.kind is Kind.RANDOM:
            return Seq(sequences.as_seq(items).parts, answer)
    return sequences.in_order(items, plain=compare is None)


def _spliced(items: Seq, arguments: Arguments) -> Seq:
    start, removed = primitives.integer(arguments.get(0)), primitives.integer(arguments.get(1))
    start = len(items.parts) if start is None else start
    behind = items.parts[start:]
    if all(isinstance(part, Value) for part in behind[:removed]):
        behind = behind[len(behind) if len(arguments.positional) == 1 else removed or 0 :]
    return items.with_parts((*items.parts[:start], *_given(arguments, 2).parts, *behind))


def _flattened(value: Value) -> Seq:
    is_list = any(isinstance(option, Seq) for option in options_of(value))
    if isinstance(value, Choice) and is_list:
        return sequences.as_seq(choose([_flattened(option) for option in value.options], value.key))
    return Seq(sequences.inlined(value) if is_list or isinstance(value, Opaque) else [value])


def _numbers(items: Seq, span: Span) -> Callable[[], Value]:
    """Gives the index of each item in turn."""
    numbers = count()
    return lambda: holes.source(Kind.CONFIG, "an index", span) if items.items is None else Const(next(numbers))


def _callback(function: Value, items: Seq, span: Span, session: Session) -> Callable[[Value], Value]:
    number = _numbers(items, span)
    return lambda item: session.call(function, Arguments(span, [item, number(), items], label="an item"))


def _filtered(items: Seq, test: Value, span: Span, session: Session) -> Seq:
    number = _numbers(items, span)

    def kept(item: Value, index: Value) -> Value:
        # `ready ? text : ""` is dropped on just the condition that empties it.
        if isinstance(item, Str) and len(item.parts) == 1 and isinstance(item.parts[0], Choice):
            item = item.parts[0]
        if isinstance(item, Choice):
            return choose([kept(option, index) for option in item.options], item.key, item.locales)
        return kept_if(session.call(test, Arguments(span, [item, index, items])), item)

    def kept_if(result: Value, item: Value) -> Value:
        if isinstance(result, Choice):
            return choose([kept_if(option, item) for option in result.options], result.key)
        answer = primitives.truth(result)
        return choose([Seq([item]), Seq()]) if answer is None else Seq([item] if answer else [])

    return sequences.map_items(items, lambda item: sequences.as_seq(kept(item, number())), span)


def _found(kept: Seq, end: int, span: Span) -> Value:
    if not kept.parts:
        return NONE
    return edge if isinstance(edge := kept.parts[end], Value) else sequences.element(kept, span)


def _reduced(items: Seq, function: Value, total: Value, span: Span, session: Session) -> Value:
    number = _numbers(items, span)
    for part in sequences.iterated(items, span).parts:
        item = part if isinstance(part, Value) else sequences.element(Seq([part]), span)
        after = session.call(function, Arguments(span, [total, item, number(), items]))
        if isinstance(part, Value):
            total = after
        else:
            total = (
                holes.unknown("a total", span, holes.COUNTED) if isinstance(after, Const) else choose([after, total])
            )
    return total
