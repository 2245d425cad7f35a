"""Abstract values: what is known of an object without running the code. All are immutable."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from promptlint.ir.names import Imported
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Confidence, Kind, Rewrite, Volatility
from promptlint.model.spans import Span, Step
from promptlint.model.text import Text
from promptlint.workspace.cache.reads import Once


class Value:
    __slots__ = ()
    varies = False  # it holds something that changes
    leaves = 1  # the values that it may be
    weight = 1  # its size as a tree, counting a shared part each time it occurs
    size = 0  # for text: the characters that are known, on all its branches together


_STEADY = (Volatility.UNKNOWN, Volatility.STABLE)
V = TypeVar("V", bound="Opaque | Map | Instance")


class Lazy(Once[Value]):
    """A value that is worked out only if it is needed."""

    __slots__ = ()

    def when_recursive(self) -> Value:
        return RECURSIVE


class Pending(NamedTuple):
    """What the callers of a function, or the places that build a class, would say more of."""

    scope: Scope
    name: str = ""  # the parameter or the field, if that is known


class Lead(NamedTuple):
    """Something that went into an unknown value, by a way that was not followed."""

    value: Value | Lazy
    through: str  # what it was handed to
    is_part: bool = False  # the unknown value is only a part of the result
    is_traced: bool = False  # reach shows a way from it to the result


def changed(value: V, **changes: Any) -> V:
    """`dataclasses.replace`, at a fifth of its cost."""
    copy = object.__new__(type(value))
    copy.__dict__ = value.__dict__ | changes
    return copy


def force(value: Value | Lazy) -> Value:
    return value.get() if isinstance(value, Lazy) else value


@dataclass(eq=False, slots=True)
class Arguments:
    """The arguments of one call."""

    span: Span
    positional: Sequence[Value | Lazy] = ()
    keywords: Mapping[str, Value | Lazy] = field(default_factory=dict)
    more_positional: Opaque | None = None  # from `*unknown`
    more_keywords: Value | None = None  # from `**unknown`
    label: str = ""  # the call as the code spells it
    spans: Mapping[int | str, Span] = field(default_factory=dict)
    has_spread: bool = False  # some keywords come from `**record`
    constant: Hashable = None  # if all are constants: the same for equal arguments

    def get(self, position: int | None, name: str = "") -> Value | None:
        if position is not None and position < len(self.positional):
            return force(self.positional[position])
        return force(self.keywords[name]) if name in self.keywords else None

    @property
    def values(self) -> list[Value]:
        """The positional ones."""
        return [force(value) for value in self.positional]

    def span_of(self, key: int | str) -> Span:
        return self.spans.get(key, self.span)


@dataclass(eq=False, slots=True)
class Const(Value):
    value: int | float | bool | None


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


class Foreign(NamedTuple):
    """How an object from outside the project was reached: `anthropic.Anthropic().messages`."""

    name: str
    call: Arguments | None = None  # if the last step was a call
    parent: Foreign | None = None

    def calls(self) -> Iterator[tuple[str, Arguments]]:
        """Each call on the way, last first, with the name of what was called."""
        step: Foreign | None = self
        while step:
            if step.call:
                yield step.name.removesuffix("()"), step.call
            step = step.parent


@dataclass(eq=False)
class Opaque(Value):
    """A value whose content is not known. It becomes a hole if it reaches a prompt."""

    label: str
    span: Span
    kind: Kind = Kind.UNKNOWN
    volatility: Volatility = Volatility.UNKNOWN
    trace: tuple[Step, ...] = ()
    confidence: Confidence = Confidence.CERTAIN
    assumption: str = ""
    is_turn: bool = False  # one message of a history, which may be its system message
    is_text: bool = False  # it is declared to be a string
    is_keys: bool = False  # the keys of a record, which combine as sets do
    reason: str = ""
    reused: bool = False
    is_from_start: bool = False
    sortable: bool = False
    pending: tuple[Pending, ...] = ()
    foreign: Foreign | None = None
    default: Value | None = None  # what it is unless someone sets it
    setting: str = ""  # the key, field or variable of the environment that it was read from
    rewrite: Rewrite | None = None
    view: Callable[[str], Value | None] | None = None  # attributes that the code has set on it
    leads: tuple[Lead, ...] = ()

    @property
    def by_name(self) -> bool:
        return self.confidence >= Confidence.BY_NAME

    @property
    def is_guess(self) -> bool:
        return self.confidence is Confidence.GUESS

    @property
    def varies(self) -> bool:  # type: ignore[override]
        return self.volatility not in _STEADY


RECURSIVE = Opaque("a recursive value", Span("", 1, 1, 1, 1), reason="it depends on itself")


class Choice(Value):
    """One of several values. Choices with equal keys take the same option together."""

    __slots__ = ("as_text", "key", "leaves", "locales", "options", "rankings", "size", "varies", "weight")

    def __init__(self, options: Sequence[Value], key: Hashable, locales: Locales | None = None) -> None:
        self.options = tuple(options)
        self.key = key
        self.locales = locales
        self.as_text: Str | None = None
        self.rankings: dict[bool, list[int]] | None = None  # of its options, once a layout has met it
        varies, weight, leaves, size = False, 0, 0, 0
        for option in options:
            varies = varies or option.varies
            weight += option.weight
            leaves += option.leaves
            size += option.size
        self.varies, self.weight, self.leaves, self.size = varies, weight, leaves, size


class Locales(NamedTuple):
    codes: tuple[str, ...]  # one for each option
    span: Span


class Slot:
    """An opaque value placed in text."""

    __slots__ = ("span", "value", "varies")
    weight = 1
    size = 0

    def __init__(self, value: Opaque, span: Span) -> None:
        self.value = value
        self.span = span
        self.varies = value.varies


class Repeat:
    """Text, or items of a list, any number of times. `order` is set if the order of the repeats is not stable."""

    __slots__ = ("body", "order", "size", "varies", "weight")

    def __init__(self, body: Str | Seq, order: Opaque | None = None) -> None:
        self.body = body
        self.order = order
        self.varies: bool = body.varies or order is not None
        self.weight: int = body.weight + 1
        self.size: int = body.size


class Splice:
    """Items within a list: an unknown run, or a choice between lists."""

    __slots__ = ("value", "varies", "weight")

    def __init__(self, value: Opaque | Choice) -> None:
        self.value = value
        self.varies = value.varies
        self.weight = value.weight


TextPart = Text | Slot | Choice | Repeat  # the options of a Choice and the body of a Repeat are Strs
SeqPart = Value | Splice | Repeat


class Str(Value):
    __slots__ = ("parts", "size", "varies", "weight")

    def __init__(self, parts: Sequence[TextPart] = ()) -> None:
        self.parts = tuple(parts)
        varies, weight, size = False, 0, 0
        for part in self.parts:
            if isinstance(part, Text):
                weight += 1 + (len(part.text) >> 10)
                size += len(part.text)
            else:
                varies = varies or part.varies
                weight += part.weight
                size += part.size
        self.varies, self.weight, self.size = varies, weight, size


EMPTY = Str()


class Serialised(Str):
    """JSON text that remembers its data, which may be the body of a request."""

    __slots__ = ("data",)

    def __init__(self, text: Str, data: Value) -> None:
        super().__init__(text.parts)
        self.data = data


class Member(Str):
    """A member of an enum, which stands for its value but does not compare as that does."""

    __slots__ = ()


class Seq(Value):
    """A list, tuple, set or generator. `order` is set if the order of all its items is not stable."""

    __slots__ = ("is_set", "is_tuple", "maxlen", "order", "parts", "varies", "weight")

    def __init__(
        self,
        parts: Sequence[SeqPart] = (),
        order: Opaque | None = None,
        is_set: bool = False,
        is_tuple: bool = False,
        maxlen: Rewrite | None = None,
    ) -> None:
        self.parts = tuple(parts)
        self.order = order
        self.is_set = is_set
        self.is_tuple = is_tuple
        self.maxlen = maxlen  # of a deque that is given a length
        varies, weight = order is not None, 1
        for part in self.parts:
            varies = varies or part.varies
            weight += part.weight
        self.varies, self.weight = varies, weight

    @property
    def items(self) -> tuple[Value, ...] | None:
        """Its items, if their number and order are known."""
        items = tuple(part for part in self.parts if isinstance(part, Value))
        return items if len(items) == len(self.parts) and self.order is None else None

    def with_parts(self, parts: Sequence[SeqPart]) -> Seq:
        return Seq(parts, self.order, self.is_set, self.is_tuple)


Key = str | int | float | bool | None


@dataclass(eq=False)
class Map(Value):
    """A dict, or a message object. An entry that is only sometimes there is a choice with `MISSING`."""

    entries: Mapping[Key, Value | Lazy]
    span: Span
    rest: Value | None = None  # an Opaque mapping that gives further keys
    others: Value | None = None  # the values stored under keys that are not known
    order: Opaque | None = None
    spans: Mapping[Key, Span | Text] = field(default_factory=dict)
    is_object: bool = False  # made by a message class
    varies = True  # its entries are lazy, so it may

    def get(self, key: Key) -> Value | None:
        return force(self.entries[key]) if key in self.entries else None

    def span_of(self, key: Key) -> Span:
        place = self.spans.get(key, self.span)
        return place.span if isinstance(place, Text) else place

    @property
    def is_closed(self) -> bool:
        return self.rest is None and self.others is None


MISSING = Const(None)


@dataclass(eq=False, slots=True)
class Function(Value):
    scope: Scope
    closure: Any = None  # the evaluator's point at which its outer variables are read
    receiver: Value | None = None
    is_bare: bool = False  # as its decorators are given it


@dataclass(eq=False, slots=True)
class Partial(Value):
    function: Value
    arguments: Arguments


@dataclass(eq=False, slots=True)
class Class(Value):
    scope: Scope


class Identity(dict[Hashable, Any]):
    """One for all states of an object, with their memos. It equals only itself."""

    __slots__ = ()
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__  # type: ignore[assignment]


@dataclass(eq=False)
class Instance(Value):
    """An object of a project class. Without arguments it stands for any object of that class or a subclass."""

    scope: Scope
    arguments: Arguments | None = None
    pending: tuple[Pending, ...] = ()
    typed: Opaque | None = None  # the unknown value that an annotation says is such an object
    once: bool = False  # built at import
    is_shared: bool = False  # code out of sight may have changed it
    view: Callable[[str], Value | None] | None = None  # its fields, as far as the code in sight has changed them
    home: Any = None  # the evaluator's session, in which it was made
    identity: Identity = field(default_factory=Identity)
    varies = True


@dataclass(eq=False, slots=True)
class Namespace(Value):
    """A module or a package of the project."""

    imported: Imported


@dataclass(eq=False, slots=True)
class FilePath(Value):
    """A path, or a file opened at it. `*` stands for an unknown part, and a leading `ROOT` for the project root."""

    pattern: str
    span: Span
    pending: tuple[Pending, ...] = ()
    changing: Opaque | None = None  # what makes its name new each time, such as a temporary folder
    varies: bool = field(init=False)

    def __post_init__(self) -> None:
        self.varies = self.changing is not None


ROOT = "/<root>"


@dataclass(eq=False, slots=True)
class Modelled(Value):
    """An object of a library that the analysis models, such as a template. Subclasses give its methods."""

    def method(self, name: str, arguments: Arguments) -> Value | None:
        return None

    def attribute(self, name: str) -> Value | None:
        return None

    def rewritten(self, change: Callable[[Value], Value]) -> Value:
        """This object with a change made to the values that it holds."""
        return self

    def with_attribute(self, name: str, value: Value) -> Value:
        return self


@dataclass(eq=False, slots=True)
class FieldDefault(Modelled):
    """What a class body gives a field in place of a plain default, such as `field(default_factory=list)`."""

    default: Value | None
    factory: Value | None
    span: Span
    description: Value | Lazy | None = None
