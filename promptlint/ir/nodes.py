"""A small structured tree: guards and repeats need the `if` and the loop, so it is no control-flow graph.

Nothing changes a node once its file is lowered. Nodes compare by identity, and each has the span of the code it came
from. Lowering removes what this list lacks, by putting statements on temporaries ahead of the statement that needs
them. A temporary's name starts with `$`, and a second variable of one name in a function is `name#2`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from typing import Literal as OneOf

from promptlint.model.spans import Problem, Span
from promptlint.model.text import Text
from promptlint.workspace.cache.reads import note

# The methods that a language calls unasked have these names, where they are defined and where they are called.
CONSTRUCTOR = "<new>"
AFTER_CONSTRUCTOR = "<built>"
TO_TEXT = "<text>"
CALL = "<call>"
WILDCARD = "*"  # as the name of an import
DEFAULT_EXPORT = "default"


@dataclass(eq=False, slots=True)
class Node:
    span: Span
    parent: Node = field(init=False, repr=False)  # set when the file is linked; a module is its own


class Expression(Node):
    __slots__ = ()


@dataclass(eq=False, slots=True)
class Statement(Node):
    block: Body = field(init=False, repr=False)  # the one that holds it, set with `parent`
    position: int = field(init=False, repr=False)


Body = tuple[Statement, ...]


@dataclass(eq=False, slots=True)
class Constant(Expression):
    value: bool | int | float | None


@dataclass(eq=False, slots=True)
class String(Expression):
    part: tuple[str, str] | None = field(default=None, init=False)  # the cache's name for the words of a long one
    prose: int = field(default=0, init=False)  # roughly how many characters those are, if they make a sentence


@dataclass(eq=False, slots=True)
class Literal(String):
    """A string with no placeholder, decoded."""

    text: Text


@dataclass(eq=False, slots=True)
class Placeholder(Node):
    """Its span takes in its delimiters. `spec` and `conversion` are for the language's own formatter."""

    value: Expression
    spec: Expression | None = None
    conversion: str = ""


@dataclass(eq=False, slots=True)
class Interpolation(String):
    parts: tuple[Text | Placeholder, ...]


@dataclass(eq=False, slots=True)
class Name(Expression):
    """A local, a parameter, or a name of an enclosing function or the module; `this` is an ordinary name."""

    name: str


@dataclass(eq=False, slots=True)
class Super(Expression):
    """Only as the owner of a field."""


@dataclass(eq=False, slots=True)
class Field(Expression):
    owner: Expression
    name: str


@dataclass(eq=False, slots=True)
class Index(Expression):
    owner: Expression
    key: Expression


@dataclass(eq=False, slots=True)
class Slice(Expression):
    owner: Expression
    start: Expression | None
    stop: Expression | None
    step: Expression | None = None


@dataclass(eq=False, slots=True)
class Spread(Expression):
    """Only among a list's items or a call's positional arguments."""

    value: Expression


@dataclass(eq=False, slots=True)
class Call(Expression):
    """`new` is a call of the class. A keyword with no name spreads a record."""

    callee: Expression
    positional: tuple[Expression, ...] = ()
    keywords: tuple[tuple[str | None, Expression], ...] = ()
    awaited: bool = False


@dataclass(eq=False, slots=True)
class Operator(Expression):
    """One operand: `not`, `neg`, `to-set`, and `to-record`, of a list of pairs.

    Two: `== != < <= > >= in`, `is-instance`, `+ - * / // % ** | & ^`, and `each`, which calls a closure on each item
    of a list and joins the lists that it gives. Two or more: `and`, `or`, `??`.
    """

    operator: str
    operands: tuple[Expression, ...]


@dataclass(eq=False, slots=True)
class Conditional(Expression):
    test: Expression
    yes: Expression
    no: Expression


@dataclass(eq=False, slots=True)
class List(Expression):
    items: tuple[Expression, ...]
    is_tuple: bool = False


@dataclass(eq=False, slots=True)
class Record(Expression):
    """A dict or an object literal. A plain key is a `Literal`, and an entry with no key spreads its value."""

    entries: tuple[tuple[Expression | None, Expression], ...]


@dataclass(eq=False, slots=True)
class Closure(Expression):
    function: Function


@dataclass(eq=False, slots=True)
class Unknown(Expression):
    """What has no counterpart here. Its children are kept, since calls and values may be among them."""

    children: tuple[Expression, ...] = ()


@dataclass(eq=False, slots=True)
class Assign(Statement):
    """The target is a `Name`, `Field`, `Index` or `Slice`. In `x += y`, the target node is also the first operand."""

    target: Expression
    value: Expression
    type: Type | None = None


@dataclass(eq=False, slots=True)
class Delete(Statement):
    target: Expression


@dataclass(eq=False, slots=True)
class Do(Statement):
    value: Expression


@dataclass(eq=False, slots=True)
class If(Statement):
    test: Expression
    then: Body
    otherwise: Body = ()


@dataclass(eq=False, slots=True)
class Loop(Statement):
    """For each `item` of `items`; or, with neither, while `test` holds. `otherwise` runs if no `break` did."""

    item: Name | None
    items: Expression | None
    test: Expression | None
    body: Body
    otherwise: Body = ()
    length: int = field(default=0, init=False)  # in statements, once they are counted


@dataclass(eq=False, slots=True)
class Try(Statement):
    """What always runs afterwards follows it as statements of their own."""

    body: Body
    handlers: tuple[Body, ...]


@dataclass(eq=False, slots=True)
class Return(Statement):
    value: Expression | None = None


@dataclass(eq=False, slots=True)
class Yield(Statement):
    """The value is a `Spread` if each of its items is yielded."""

    value: Expression


@dataclass(eq=False, slots=True)
class Break(Statement):
    pass


@dataclass(eq=False, slots=True)
class Continue(Statement):
    pass


@dataclass(eq=False, slots=True)
class Raise(Statement):
    pass


@dataclass(eq=False, slots=True)
class Import(Statement):
    """Binds a name to a module, or to one of its members. `module` is whatever the language's `find` takes."""

    name: str
    module: str
    member: str | None = None


@dataclass(eq=False, slots=True)
class Type(Node):
    """A declared type, without its `null` or `None`. `name` is dotted, and is looked up like any other name."""

    name: str
    kind: OneOf["", "text", "number", "list", "set", "record", "function", "class"] = ""
    item: Type | None = None  # of a list or a set; the values of a record; the class of "class"


@dataclass(eq=False, slots=True)
class Parameter(Node):
    """Also a declared field of a class."""

    name: str
    default: Expression | None = None
    type: Type | None = None
    kind: OneOf["positional", "keyword", "rest", "rest-keywords"] = "positional"
    decorators: tuple[Expression, ...] = ()


@dataclass(eq=False, slots=True)
class Function(Statement):
    """As a statement it binds its name; functions of one name in a class are overloads. A closure's name is a label.

    `receiver` is `self` or `this`, and is not among the parameters. A closure has none: it sees the one around it.
    """

    name: str
    parameters: tuple[Parameter, ...]
    body: Body
    receiver: Parameter | None = None
    kind: OneOf["function", "class-method", "getter", "setter"] = "function"
    decorators: tuple[Expression, ...] = ()  # or annotations
    returns: Type | None = None
    outer: frozenset[str] = frozenset()  # the names that it assigns, but that belong to a scope around it
    doc: Literal | None = None
    part: tuple[str, str] | None = field(default=None, init=False)  # the cache's name for an outermost one's body
    unfold: Callable[[], None] | None = field(default=None, init=False)  # lowers that body, if it is still to be
    length: int = field(default=0, init=False)  # in statements, once they are counted


def _recorded(slot: Any) -> property:
    def read(function: Function) -> Any:
        if function.part:
            note(function.part)
            if function.unfold:
                function.unfold()
        return slot.__get__(function)

    return property(read, slot.__set__)


OF_BODY = ("body", "doc", "outer")
for _name in OF_BODY:  # whoever reads these depends on that part
    setattr(Function, _name, _recorded(getattr(Function, _name)))


def _recorded_text(slot: Any, suffix: str = "") -> property:
    def read(string: String) -> Any:
        if string.part:
            note(("part", string.part[1] + suffix) if suffix else string.part)
        return slot.__get__(string)

    return property(read, slot.__set__)


_PARTS = vars(Interpolation)["parts"]


def placeholders_in(string: Interpolation) -> list[Placeholder]:
    """They belong to the code around the string, so to list them is not to read its words."""
    return [part for part in _PARTS.__get__(string) if type(part) is not Text]


SIZE = " size"  # behind the name of a string's part: its `prose`
for _kind, _name, _suffix in ((Literal, "text", ""), (Interpolation, "parts", ""), (String, "prose", SIZE)):
    setattr(_kind, _name, _recorded_text(getattr(_kind, _name), _suffix))


@dataclass(eq=False, slots=True)
class Class(Statement):
    """Its body binds its methods and what its objects share. What each object starts with is in its constructor."""

    name: str
    bases: tuple[Expression, ...]  # and interfaces
    body: Body
    fields: tuple[Parameter, ...] = ()
    decorators: tuple[Expression, ...] = ()
    doc: Literal | None = None


class Fold(NamedTuple):
    """An outermost function with no class in it, whose body the language can leave out, and lower later."""

    line: int
    body_line: int
    end_line: int
    end: int  # where it ends in that line, in the language's own terms


@dataclass(eq=False, slots=True)
class Module(Node):
    """Every name that its body binds can be imported."""

    body: Body
    doc: Literal | None = None
    problems: tuple[Problem, ...] = ()  # parts that were left out, for their syntax
    folds: tuple[Fold, ...] = field(default=(), init=False)  # in the order of their lines
