"""What JavaScript makes of any value: its truth, its type, its length and its text."""

from collections.abc import Callable

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, logic, strings
from promptlint.analysis.values.choices import each_option, is_none
from promptlint.analysis.values.types import (
    EMPTY,
    Arguments,
    Choice,
    Class,
    Const,
    FilePath,
    Function,
    Instance,
    Map,
    Opaque,
    Partial,
    Seq,
    Str,
    Value,
)
from promptlint.ir.nodes import TO_TEXT
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

# By what `typeof` gives, in angle brackets, or by class.
_TYPES: dict[str, Callable[[Value], bool]] = {
    "<string>": lambda value: isinstance(value, Str | FilePath),
    "<number>": lambda value: isinstance(value, Const) and type(value.value) in (int, float),
    "<boolean>": lambda value: isinstance(value, Const) and isinstance(value.value, bool),
    "<function>": lambda value: isinstance(value, Function | Partial | Class),
    "<object>": lambda value: isinstance(value, Seq | Map | Instance),
    "Array": lambda value: isinstance(value, Seq),
    "Date": lambda value: False,  # a date is never known
}


def truth(value: Value) -> bool | None:
    if isinstance(value, Choice):
        return logic.agreed(map(truth, value.options))
    return True if isinstance(value, Seq | Map) else logic.truth(value)


def is_instance(value: Value, name: str) -> bool | None:
    return _TYPES[name](value) if name in _TYPES and not isinstance(value, Opaque) else None


def integer(value: Value | None) -> int | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else None


def spelled(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "undefined" if value is None else str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def printable(value: Value, span: Span, session: Session) -> Value:
    """What `${value}` prints: text, or a value that is not known."""

    def of(option: Value) -> Value:
        match option:
            case Const():
                return strings.literal(spelled(option.value), span)
            case Seq():
                return joined(option, strings.literal(",", span), span, session)
            case Map():
                return strings.literal("[object Object]", span)
        return session.text_of(option, span)

    return each_option(value, of)


def joined(items: Seq, separator: Str, span: Span, session: Session) -> Str:
    def shown(item: Value) -> Value:
        if isinstance(item, Choice):
            return Choice([shown(option) for option in item.options], item.key, item.locales)
        return EMPTY if is_none(item) else printable(item, span, session)

    return strings.join(
        separator, Seq([shown(p) if isinstance(p, Value) else p for p in items.parts], items.order), span
    )


def length(value: Value, span: Span) -> Value | None:
    if isinstance(value, Seq) and (items := Seq(value.parts).items) is not None:
        return Const(len(items))
    if (text := strings.known_text(value)) is not None:
        return Const(len(text.encode("utf-16-le", "surrogatepass")) // 2)
    if not isinstance(value, Seq | Str | Opaque | Map):
        return None
    whole = holes.summary(value, "a length", span)
    # A count of per-call things is often the same from call to call; a history's length never is.
    is_history = whole.kind is Kind.HISTORY and not whole.is_turn
    return holes.derive(whole, f"{whole.label}.length") if is_history else holes.forget(whole, "a length", span)


def method(number: Const, name: str, arguments: Arguments) -> Value:
    if name == TO_TEXT and not arguments.positional:
        return strings.literal(spelled(number.value), arguments.span)
    return holes.source(Kind.CONFIG, arguments.label, arguments.span)
