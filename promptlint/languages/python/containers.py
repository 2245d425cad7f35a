"""The methods and operators of lists, sets and dicts."""

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files, placeholders
from promptlint.analysis.values import defaults, mappings, mutations, sequences, slices, strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import NONE, Arguments, Const, FilePath, Lazy, Map, Opaque, Seq, Str, Value
from promptlint.languages.python import objects
from promptlint.model.spans import Span


def of_sequence(items: Seq, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, other = arguments.span, arguments.get(0)
    if name == "copy":
        return items
    if name == "pop":
        return session.subscript(items, other or Const(-1), span)
    if name in ("union", "intersection", "difference", "symmetric_difference") and other:
        return slices.set_operation(items, other, name in ("union", "symmetric_difference"), span)
    return None


def of_mapping(mapping: Map, name: str, arguments: Arguments, session: Session) -> Value | None:
    span = arguments.span
    if name in ("get", "pop", "setdefault") and (key := arguments.get(0)):
        default = Lazy(lambda: arguments.get(1, "default") or NONE)
        found = mappings.get(mapping, key, default, span, session.subscript)
        return found if mapping.is_closed or not isinstance(found, Opaque) else defaults.of_entry(found, default.get())
    if name in ("keys", "values", "items"):
        return {"keys": mappings.keys, "values": mappings.values, "items": mappings.items}[name](mapping)
    if name in (*objects.COPIES, *objects.DUMPS):
        return mappings.merge([mapping, arguments.get(None, "update") or NONE], span)
    return None


def mutated(container: Value, method: str, arguments: Arguments) -> Value:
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
            return mutations.insert(container, position, arguments.get(1) or NONE)
        case "update", _:
            return mappings.merge([container, *([first] if first else []), mappings.of_keywords(arguments)], span)
        case "setdefault", Value() as key if isinstance(container, Map):
            return mutations.set_default(container, key, Lazy(lambda: arguments.get(1) or NONE), span)
        case "pop" | "popleft", _:
            return mutations.remove(container, first or Const(-1 if method == "pop" else 0), span)
        case "sort", _:
            return sequences.in_order(container, plain=not arguments.keywords)
        case "reverse", _ if isinstance(container, Seq):
            return container.with_parts(container.parts[::-1])
        case "clear", _ if isinstance(container, Seq):
            return container.with_parts(())
        case "clear", _ if isinstance(container, Map):
            return Map({}, span)
    return container


def operator(sign: str, left: Value, right: Value, spans: tuple[Span, Span], session: Session) -> Value | None:
    span = Span(*spans[0][:3], *spans[1][3:])
    sides = [*options_of(left), *options_of(right)]

    def involves(kind: type[Value]) -> bool:
        return any(isinstance(side, kind) for side in sides)

    match sign:
        case "/" if involves(FilePath) or isinstance(right, Str):
            return files.joined([left, right], span)
        case "%" if any(isinstance(side, Str) for side in options_of(left)):
            return placeholders.fill_percent(strings.to_text(left, spans[0]), right, session)
        case "*" if isinstance(right, Const) or isinstance(left, Const):
            repeated, times = (left, right) if isinstance(right, Const) else (right, left)
            if isinstance(repeated, Str | Seq) and isinstance(times, Const) and isinstance(times.value, int):
                return slices.times(repeated, times.value)
        case "|" if involves(Map):
            return mappings.merge([left, right], span)
        case "|" | "&" | "-" | "^" if involves(Seq) or (isinstance(left, Opaque) and left.is_keys):
            return slices.set_operation(left, right, sign in "|^", span)
    return None
