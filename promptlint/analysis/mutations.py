"""The new value of a list, set, dict or object after it is changed in place."""

from dataclasses import replace

from promptlint.analysis import mappings, sequences, strings
from promptlint.analysis.choices import choose, each_option, options_of
from promptlint.analysis.values import (
    NONE,
    Arguments,
    Const,
    Instance,
    Lazy,
    Map,
    Modelled,
    Opaque,
    Seq,
    Splice,
    Str,
    Value,
    force,
)
from promptlint.model.layout import Rewrite
from promptlint.model.spans import Span


def apply(container: Value, method: str, arguments: Arguments) -> Value:
    return each_option(container, lambda option: _apply(option, method, arguments))


def _apply(container: Value, method: str, arguments: Arguments) -> Value:
    span = arguments.span
    if not isinstance(container, Seq | Map | Opaque | Str):
        return container
    first = arguments.get(0)
    if isinstance(container, Str):  # a StringIO
        if first and method == "writelines":
            return strings.concat([container, strings.join(Str(), first, span)])
        return strings.concat([container, strings.to_text(first, span)]) if method == "write" and first else container
    match method, first:
        case "append" | "add", Value() as item if isinstance(container, Seq) or method == "append":
            return sequences.concat(container, Seq([item]))
        case "appendleft", Value() as item:
            return sequences.concat(Seq([item]), container)
        case "extend" | "update", Value() as items if isinstance(container, Seq) or method == "extend":
            return sequences.concat(container, items)
        case "insert", Value() as position:
            return _inserted(sequences.as_seq(container), position, arguments.get(1) or NONE)
        case "update", _:
            return mappings.merge([container, *([first] if first else []), mappings.of_keywords(arguments)], span)
        case "setdefault", Value() as key if isinstance(container, Map):
            default = Lazy(lambda: arguments.get(1) or NONE)
            return set_item(container, key, Lazy(lambda: mappings.get(container, key, default, span, None)), span)
        case "pop" | "popleft", _:
            return remove(container, first or Const(-1 if method == "pop" else 0), span)
        case "sort", _:
            return sequences.in_order(container, plain=not arguments.keywords)
        case "reverse", _ if isinstance(container, Seq):
            return container.with_parts(container.parts[::-1])
        case "clear", _ if isinstance(container, Seq):
            return container.with_parts(())
        case "clear", _ if isinstance(container, Map):
            return Map({}, span)
    return container


def _inserted(items: Seq, position: Value, item: Value) -> Seq:
    index = position.value if isinstance(position, Const) and isinstance(position.value, int) else len(items.parts)
    return items.with_parts((*items.parts[:index], item, *items.parts[index:]))


def remove(container: Value, key: Value, span: Span) -> Value:
    name = mappings.key_of(key)
    if isinstance(container, Map):
        return replace(container, entries={k: entry for k, entry in container.entries.items() if k != name})
    if not isinstance(name, int):
        return container
    if isinstance(container, Opaque):
        return replace(container, rewrite=Rewrite("window", span)) if name >= 0 and not container.is_turn else container
    if isinstance(container, Seq) and -len(container.parts) <= name < len(container.parts):
        parts = list(container.parts)
        if isinstance(parts[name], Value):
            del parts[name]
        elif name >= 0:
            return sequences.rewritten(container, Rewrite("window", span))
        return container.with_parts(parts)
    return container


def set_item(container: Value, key: Value, value: Value | Lazy, span: Span) -> Value:
    name = mappings.key_of(key)

    def store(option: Value) -> Value:
        if isinstance(option, Opaque) and isinstance(name, str):
            option = Map({}, span, rest=option)
        if isinstance(option, Map):
            if name == "role" and _is_promoted(option, force(value)):
                return option
            if name is mappings.UNKNOWN_KEY:
                return replace(option, others=choose([force(value), *([option.others] if option.others else [])]))
            return replace(option, entries={**option.entries, name: value}, spans={**option.spans, name: lambda: span})
        if not isinstance(option, Seq | Opaque) or not isinstance(name, int):
            return option
        items = sequences.as_seq(option)
        parts = list(items.parts)
        if -len(parts) <= name < len(parts) and isinstance(parts[name], Value):
            parts[name] = force(value)
        elif name in (0, -1) and parts and isinstance(parts[name], Splice):
            parts.insert(len(parts) if name else 0, force(value))  # the run is one shorter, which changes nothing
        return items.with_parts(parts)

    return each_option(container, store)


def _is_promoted(message: Map, role: Value) -> bool:
    """Code that sets the system role has picked the system message, even if the analysis could not tell which."""
    is_turn = strings.known_text(message.get("role")) in ("user", "assistant")
    return is_turn and any(strings.known_text(option) == "system" for option in options_of(role))


def set_attribute(owner: Value, name: str, value: Value | Lazy, span: Span) -> Value:
    def store(option: Value) -> Value:
        if isinstance(option, Instance | Opaque):
            earlier = option.view
            return replace(option, view=lambda asked: force(value) if asked == name else earlier and earlier(asked))
        if isinstance(option, Modelled):
            return option.with_attribute(name, force(value))
        return set_item(option, strings.literal(name, span), value, span) if isinstance(option, Map) else option

    return each_option(owner, store)
