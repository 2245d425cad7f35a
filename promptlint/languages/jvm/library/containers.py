"""Lists, sets, maps, streams and optionals. A stream is its list, and an optional its value."""

from dataclasses import dataclass

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import defaults, holes, logic, mappings, mutations, sequences, slices, strings
from promptlint.analysis.values.choices import each_option, is_none, options_of
from promptlint.analysis.values.types import (
    EMPTY,
    NONE,
    Arguments,
    Choice,
    Const,
    Function,
    Lazy,
    Map,
    Modelled,
    Opaque,
    Seq,
    SeqPart,
    Splice,
    Str,
    Value,
    changed,
)
from promptlint.languages.jvm.library import orders, texts
from promptlint.languages.jvm.lowering.base import ENTRIES
from promptlint.languages.jvm.words import words
from promptlint.model.layout import Kind
from promptlint.model.spans import Span


@dataclass(eq=False, slots=True)
class Collector(Modelled):
    name: str
    arguments: Arguments


def call(name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in words("list-makers"):
        return _listed(arguments)
    if name == "listOfNotNull":
        return Seq([part for item in arguments.values for part in _if_present(item)])
    if name in words("list-copiers"):
        return _copied(arguments)
    if name in ("Set.of", "Set.copyOf"):
        return orders.salted_set(_listed(arguments) if name == "Set.of" else _copied(arguments), arguments)
    if name in ("HashSet", "hashSetOf"):
        return orders.hashed(
            _copied(arguments) if name == "HashSet" else _listed(arguments), arguments.label, span, session
        )
    if name in ("TreeSet", "sortedSetOf"):
        return sequences.in_order(_copied(arguments) if name == "TreeSet" else _listed(arguments))
    if name in ("Map.entry", "Pair", "Pair.of"):
        return Seq(arguments.values, is_tuple=True)
    if name in ("Map.of", "ImmutableMap.of", "Collections.singletonMap"):
        keys = [
            mappings.key_of(key) for key in (arguments.get(at) or NONE for at in range(0, len(arguments.positional), 2))
        ]
        made = Map({}, span)
        for position, key in enumerate(keys[: len(arguments.positional) // 2]):
            at = 2 * position + 1
            if key is mappings.UNKNOWN_KEY:
                made = changed(made, others=arguments.get(at))
            else:
                made = changed(
                    made,
                    entries={**made.entries, key: arguments.positional[at]},
                    spans={**made.spans, key: arguments.span_of(at)},
                )
        return orders.salted_map(made, arguments) if name == "Map.of" else made
    if name in words("map-makers"):
        made = mappings.as_map(_listed(arguments), span)
        return orders.salted_map(made, arguments) if name == "Map.ofEntries" else made
    if name in words("map-copiers"):
        given = arguments.get(0)
        made = mappings.as_map(given, span) if isinstance(given, Map | Opaque | Choice) else Map({}, span)
        if name == "Map.copyOf":
            return orders.salted_map(made, arguments)
        return (
            made if name == "LinkedHashMap" else _sorted_map(made) if name == "TreeMap" else changed(made, order=None)
        )
    if name in words("same-value-calls"):
        return arguments.get(0)
    if name in words("fallback-calls") and (first := arguments.get(0)):
        return _or_else(first, Lazy(lambda: arguments.get(1) or NONE))
    if name == "Stream.concat" and len(arguments.positional) == 2:
        return sequences.concat(*arguments.values)
    if name == "Optional.empty":
        return NONE
    return Collector(name.partition(".")[2], arguments) if name.startswith("Collectors.") else None


def _listed(arguments: Arguments) -> Seq:
    return Seq([*arguments.values, *([Splice(arguments.more_positional)] if arguments.more_positional else [])])


def _copied(arguments: Arguments) -> Seq:
    """A number only sets the capacity."""
    given = arguments.get(0)
    is_size = isinstance(given, Const) or (isinstance(given, Opaque) and "size" in given.label)
    return Seq() if given is None or is_size else Seq(sequences.inlined(given))


def _if_present(item: Value) -> list[SeqPart]:
    if isinstance(item, Choice) and any(map(is_none, options_of(item))):
        return list(sequences.as_seq(each_option(item, lambda one: Seq([] if is_none(one) else [one]))).parts)
    return [] if is_none(item) else [item]


def _or_else(value: Value, fallback: Lazy) -> Value:
    def of(option: Value) -> Value:
        if isinstance(option, Opaque):
            return defaults.either(option, fallback.get())
        return fallback.get() if is_none(option) else option

    return each_option(value, of)


def _sorted_map(mapping: Map) -> Map:
    return changed(mapping, entries=dict(sorted(mapping.entries.items(), key=lambda entry: str(entry[0]))), order=None)


def of_any(value: Value, name: str, arguments: Arguments, session: Session) -> Value | None:
    """What an optional has, and what Kotlin gives to every value that may be null."""
    span, first = arguments.span, arguments.get(0) if name.startswith(("or", "map", "if")) else None
    if name in ("orElse", "orElseGet") and first:
        present = sequences.element(value, span) if isinstance(value, Seq) and value.items is None else value
        return _or_else(present, Lazy(lambda: session.call(first, Arguments(span)) if name == "orElseGet" else first))
    if name in ("ifBlank", "ifEmpty") and first and isinstance(value, Opaque):
        return defaults.either(value, session.call(first, Arguments(span)))
    if name in ("orEmpty", "orElseThrow", "getOrThrow"):
        return EMPTY if is_none(value) else value
    if is_none(value):
        return Const("Not" not in name) if name.startswith(("isNullOr", "isBlank", "isEmpty", "isNot")) else NONE
    if name == "map" and first and isinstance(value, Str):
        return session.call(first, Arguments(span, [value]))
    return None


def of_items(items: Seq | Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in words("same-items-methods") or name == ENTRIES:
        return holes.derive(items) if isinstance(items, Opaque) else Seq(sequences.inlined(items))
    if name in words("filtering-methods"):
        return holes.derive(items) if isinstance(items, Opaque) else _filtered(items, name, arguments, session)
    if name.startswith("sorted"):
        return sequences.in_order(items, plain=name == "sorted" and not arguments.positional)
    first = arguments.get(0) if name in words("item-methods") else None
    match name:
        case "withIndex":
            return _indexed(items, span)
        case "mapIndexed" if first:
            return sequences.map_items(
                _indexed(items, span), lambda pair: Seq([session.call(first, Arguments(span, _two(pair, span)))]), span
            )
        case "map" | "mapNotNull" | "mapToObj" | "flatMap" if first:
            return _mapped(items, name, first, span, session)
        case "joinToString":
            return _joined_to_string(items, arguments, session)
        case "collect" if isinstance(first, Collector):
            return _collected(items, first, span, session)
        case "toHashSet":
            return orders.hashed(items, arguments.label, span, session)
        case "toSortedSet":
            return sequences.in_order(items)
        case "takeLast":
            return slices.sliced(items, slices.Unbounded.FROM_END, None, span)
        case "take" | "limit":
            return slices.sliced(items, None, texts.bound(first), span)
        case "drop" | "skip" | "subList":
            start = texts.bound(first)
            return slices.sliced(items, start if isinstance(start, int) else slices.Unbounded.FROM_END, None, span)
        case "dropLast" if isinstance(count := texts.bound(first), int) and count:
            return slices.sliced(items, None, -count, span)
        case "first" | "getFirst" | "firstOrNull" | "findFirst" | "last" | "getLast" | "lastOrNull":
            if arguments.positional:
                return sequences.element(items, span)
            return session.subscript(items, Const(-1 if "ast" in name else 0), span)
        case "shuffled":
            return Seq(sequences.as_seq(items).parts, holes.source(Kind.RANDOM, arguments.label, span))
        case "plus" if first:
            return plus(items, first, span)
    if isinstance(items, Opaque):
        return None
    match name:
        case "get" | "getOrNull" if first:
            return session.subscript(items, first, span)
        case "getKey" | "getValue" if items.is_tuple:
            return sequences.unpack(items, int(name == "getValue"), span)
        case "reversed" | "asReversed":
            return sequences.stepped(items, True, span)
        case "isEmpty" | "isNotEmpty" | "isNullOrEmpty":
            has_items = logic.truth(items)
            return logic.as_value(
                None if has_items is None else has_items == (name == "isNotEmpty"), arguments.label, span
            )
        case "contains" if first:
            return logic.as_value(logic.contains(items, first), arguments.label, span)
        case "toMap":
            return mappings.as_map(items, span)
        case "random":
            return holes.source(Kind.RANDOM, arguments.label, span)
        case "size" | "lastIndex" if items.items is not None:
            return Const(len(items.items) - (name == "lastIndex"))
        case "size" | "lastIndex" | "count":
            return holes.unknown(arguments.label, span)
    return None


def _indexed(items: Seq | Opaque, span: Span) -> Seq:
    if isinstance(items, Seq) and items.items is not None:
        return Seq([Seq([Const(position), item], is_tuple=True) for position, item in enumerate(items.items)])
    position = holes.unknown("a position", span)
    return sequences.map_items(items, lambda item: Seq([Seq([position, item], is_tuple=True)]), span)


def _two(pair: Value, span: Span) -> list[Value]:
    return [sequences.unpack(pair, position, span) for position in (0, 1)]


def _mapped(items: Value, name: str, function: Value, span: Span, session: Session) -> Seq:
    def of(item: Value) -> Seq:
        result = session.call(function, Arguments(span, [item], label=getattr(item, "label", "an item")))
        return sequences.as_seq(result) if name == "flatMap" else Seq(_if_present(result))

    return sequences.map_items(items, of, span)


def _filtered(items: Seq, name: str, arguments: Arguments, session: Session) -> Seq:
    test = arguments.get(0)

    def of(item: Value) -> Seq:
        if not isinstance(test, Function):
            return Seq(_if_present(item))
        is_kept = logic.truth(session.call(test, Arguments(arguments.span, [item])))
        if is_kept is None:
            return Seq([sequences.some_of(Seq([item]))] if items.items is not None else [item])
        return Seq([item] if is_kept != (name == "filterNot") else [])

    return sequences.map_items(items, of, arguments.span)


def _joined_to_string(items: Value, arguments: Arguments, session: Session) -> Str:
    span, given = arguments.span, arguments.values
    transform = given.pop() if given and isinstance(given[-1], Function) else arguments.get(None, "transform")
    named = Arguments(span, given, arguments.keywords)
    items = _mapped(items, "map", transform, span, session) if transform else items
    separator = named.get(0, "separator") or strings.literal(", ", span)
    return _wrapped(
        named.get(1, "prefix"), texts.joined(separator, items, span, session), named.get(2, "postfix"), span
    )


def _wrapped(prefix: Value | None, text: Str, suffix: Value | None, span: Span) -> Str:
    return strings.concat([strings.to_text(prefix or EMPTY, span), text, strings.to_text(suffix or EMPTY, span)])


def _collected(items: Value, collector: Collector, span: Span, session: Session) -> Value | None:
    given = collector.arguments
    match collector.name:
        case "joining":
            return _wrapped(given.get(1), texts.joined(given.get(0) or EMPTY, items, span, session), given.get(2), span)
        case "toSet":
            return orders.hashed(items, given.label, given.span, session)
        case "toUnmodifiableSet":
            return orders.salted_set(items, given)
    return items if collector.name in ("toList", "toUnmodifiableList", "toCollection") else None


def of_mapping(mapping: Map, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in ("get", "getOrDefault", "getOrElse", "getValue", "getString", "remove") and (key := arguments.get(0)):

        def fallback() -> Value:
            given = arguments.get(1) or NONE
            return session.call(given, Arguments(span)) if name == "getOrElse" else given

        default = Lazy(fallback)
        found = mappings.get(mapping, key, default, span, session.subscript)
        return found if mapping.is_closed or not isinstance(found, Opaque) else defaults.of_entry(found, default.get())
    if name in ("computeIfAbsent", "getOrPut") and (key := arguments.get(0)) and (make := arguments.get(1)):
        return mappings.get(
            mapping, key, Lazy(lambda: session.call(make, Arguments(span, arguments.positional[:1]))), span, None
        )
    match name:
        case "keySet" | "keys":
            return orders.in_order_of(mapping, mappings.keys(mapping))
        case "values":
            return orders.in_order_of(mapping, mappings.values(mapping))
        case "containsKey" if key := arguments.get(0):
            return logic.as_value(logic.contains(mapping, key), arguments.label, span)
        case "toMap" | "toMutableMap" | "build":
            return mapping
        case "toSortedMap":
            return _sorted_map(mapping)
        case "put" | "fluentPut" | "set":
            return mutated(mapping, name, arguments, session)
    if name in ("entrySet", "entries", ENTRIES):
        return orders.entries(mapping)
    return of_items(orders.entries(mapping), name, arguments, session) if name in words("item-methods") else None


def plus(left: Value, right: Value, span: Span) -> Value | None:
    """Kotlin's `+` on a list or a map."""
    if isinstance(left, Map):
        return mappings.merge([left, Seq([right]) if isinstance(right, Seq) and right.is_tuple else right], span)
    is_item = all(not isinstance(one, Seq | Opaque) for one in options_of(right))
    is_list = isinstance(left, Opaque) and left.kind is Kind.HISTORY
    if is_list or any(isinstance(one, Seq) for one in options_of(left)) or isinstance(right, Map):
        return sequences.concat(left, Seq([right]) if is_item else right)
    return None


def _is_memory(holder: Opaque, session: Session) -> bool:
    """LangChain4j's chat memory keeps one system message, ahead of the turns."""
    return session.knowledge.matches("chat-memories", holder.foreign.name if holder.foreign else holder.label)


def _is_system(message: Value | None) -> bool:
    return isinstance(message, Map) and strings.known_text(message.get("role")) == "system"


def mutated(container: Value, name: str, arguments: Arguments, session: Session) -> Value:
    span, first, second = arguments.span, arguments.get(0), arguments.positional[1:]
    if name.startswith("append") or name == "insert":
        return texts.appended(container, name, arguments, session)
    if isinstance(container, Str):
        return EMPTY if name == "clear" or (name == "setLength" and texts.bound(first) == 0) else container
    is_keyed = name.startswith("put") or isinstance(container, Map) or isinstance(first, Str)
    if name == "add" and isinstance(container, Opaque) and _is_memory(container, session) and _is_system(first):
        return sequences.concat(Seq([first or NONE]), holes.source(Kind.HISTORY, container.label, span))
    match name:
        case "put" | "set" | "add" | "addProperty" | "fluentPut" if first and second and (is_keyed or name == "set"):
            return mutations.set_item(container, first, second[0], arguments.span_of(1))
        case "putIfAbsent" if first and second and isinstance(container, Map):
            return mutations.set_default(container, first, second[0], span)
        case "putAll" if first:
            return mappings.merge([container, first], span)
        case "add" if first and second:
            return mutations.insert(container, first, arguments.get(1) or NONE)
        case "addAll" if first and second:
            return (
                sequences.concat(arguments.get(1) or NONE, container)
                if texts.bound(first) == 0
                else sequences.concat(container, arguments.get(1) or NONE)
            )
        case "addFirst" | "push" if first:
            return sequences.concat(Seq([first]), container)
        case "add" | "addLast" | "offer" | "put" | "addAll" if first and not isinstance(container, Map):
            grown = sequences.concat(container, first if name == "addAll" else Seq([first]))
            is_hashed = isinstance(container, Seq) and container.is_set and container.order is None
            return orders.hashed(grown, arguments.label.partition(".")[0], span, session) if is_hashed else grown
        case "remove" | "removeAt" if first:
            return mutations.remove(container, first, span)
        case "removeFirst" | "poll" | "pollFirst" | "removeLast":
            return mutations.remove(container, Const(-1 if name == "removeLast" else 0), span)
        case "sort" | "sortBy" | "sortWith":
            return sequences.in_order(container, plain=first is None or is_none(first))
        case "shuffle":
            return Seq(sequences.as_seq(container).parts, holes.source(Kind.RANDOM, arguments.label, span))
        case "clear" if not isinstance(container, Opaque):
            return container.with_parts(()) if isinstance(container, Seq) else Map({}, span)
    return container
