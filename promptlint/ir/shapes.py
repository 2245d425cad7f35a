"""What can be read off a node alone: its children, its dotted name, its constant text."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from promptlint.ir import nodes
from promptlint.ir.nodes import Body, Call, Expression, Node, Statement
from promptlint.model.text import Text

_LONGEST_NAME = 50  # parts; generated code chains thousands of calls

# The children of each kind of node, without the statements in its blocks. None stands for an absent one.
CHILDREN: dict[type, Callable[[Any], Iterable[Node | None]]] = {
    nodes.Placeholder: lambda node: (node.value, node.spec),
    nodes.Interpolation: nodes.placeholders_in,
    nodes.Field: lambda node: (node.owner,),
    nodes.Index: lambda node: (node.owner, node.key),
    nodes.Slice: lambda node: (node.owner, node.start, node.stop, node.step),
    nodes.Call: lambda node: (node.callee, *node.positional, *[value for _, value in node.keywords]),
    nodes.Operator: lambda node: node.operands,
    nodes.Conditional: lambda node: (node.test, node.yes, node.no),
    nodes.List: lambda node: node.items,
    nodes.Record: lambda node: [part for entry in node.entries for part in entry],
    nodes.Closure: lambda node: (node.function,),
    nodes.Unknown: lambda node: node.children,
    nodes.Assign: lambda node: (node.value, None if is_augmented(node) else node.target),
    nodes.Delete: lambda node: (node.target,),
    nodes.If: lambda node: (node.test,),
    nodes.Loop: lambda node: (node.item, node.items, node.test),
    nodes.Parameter: lambda node: (node.default, *node.decorators),
    nodes.Function: lambda node: (*node.decorators, node.receiver, *node.parameters),
    nodes.Class: lambda node: (*node.decorators, *node.bases, *node.fields),
    **dict.fromkeys((nodes.Spread, nodes.Do, nodes.Return, nodes.Yield), lambda node: (node.value,)),
}


def children(node: Node) -> list[Node]:
    found = CHILDREN.get(type(node))
    return [child for child in found(node) if child is not None] if found else []


def blocks_of(statement: Node) -> tuple[Body, ...]:
    """The blocks of a statement that run in its own scope."""
    if type(statement) is nodes.If:
        return statement.then, statement.otherwise
    if type(statement) is nodes.Loop:
        return statement.body, statement.otherwise
    return (statement.body, *statement.handlers) if type(statement) is nodes.Try else ()


def statements_in(block: Body) -> Iterator[Statement]:
    """In the order they are written, at any depth, but not those of inner functions and classes."""
    pending = list(block[::-1])
    while pending:
        yield (statement := pending.pop())
        for inner in blocks_of(statement)[::-1]:
            pending += inner[::-1]


def walk(node: Node) -> Iterator[Node]:
    """A node and all that is in it, closures included."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += children(node)
        for block in (
            (node.body,) if type(node) is nodes.Function and type(node.parent) is nodes.Closure else blocks_of(node)
        ):
            pending += block


def calls_in(code: Iterable[Node]) -> Iterator[Call]:
    return (one for part in code for one in walk(part) if isinstance(one, Call))


def shape(node: Node) -> tuple[object, ...]:
    """The same for two expressions that are spelled alike."""
    own = (getattr(node, "name", None), getattr(node, "operator", None), *texts_of(node))
    return type(node), own, node.value if type(node) is nodes.Constant else tuple(map(shape, children(node)))


def statement_of(node: Node) -> Statement:
    """The statement that holds a node. A closure is part of an expression."""
    while not isinstance(node, Statement) or type(node.parent) is nodes.Closure:
        node = node.parent
    return node


def is_augmented(statement: nodes.Assign) -> bool:
    return type(statement.value) is nodes.Operator and statement.value.operands[0] is statement.target


def dotted(node: Node) -> str:
    """`a.b.c` for a chain of fields, leaving out the calls and subscripts on the way."""
    names: list[str] = []
    while len(names) < _LONGEST_NAME:
        if type(node) is nodes.Field:
            names.append(node.name)
        elif type(node) is Call:
            node = node.callee
            continue
        elif type(node) is not nodes.Index and type(node) is not nodes.Slice:
            break
        node = node.owner
    if type(node) is nodes.Name:
        names.append(plain(node.name))
    elif type(node) is nodes.Super:
        names.append("super")
    return ".".join(reversed(names))


def plain(variable: str) -> str:
    """A variable's name as the code spells it."""
    return variable.partition("#")[0] or variable


def last_name(node: Node) -> str:
    """The name of a variable, a field or a constant key; of a call, the name of what it calls."""
    while type(node) is Call:
        node = node.callee
    if type(node) is nodes.Name or type(node) is nodes.Field:
        return plain(node.name)
    return (text_of(node.key) or "") if type(node) is nodes.Index else ""


def text_of(node: Node | None) -> str | None:
    return node.text.text if type(node) is nodes.Literal else None


def texts_of(node: Node) -> list[str]:
    """The text that a string spells out itself."""
    if type(node) is nodes.Interpolation:
        return [part.text for part in node.parts if type(part) is Text]
    return [node.text.text] if type(node) is nodes.Literal else []


def prose_in(node: Node) -> int:
    """The characters of a string's own text, unless that is a key or a name."""
    return sum(len(text) for text in texts_of(node) if " " in text or not text.isascii())


def entries_of(node: Node) -> dict[str, Expression]:
    """What a record holds under its constant keys, or what a call is given by name, in a record or as keywords."""
    if type(node) is nodes.Record:
        return {name: value for key, value in node.entries if (name := text_of(key)) is not None}
    if type(node) is not Call:
        return {}
    found = entries_of(node.positional[-1]) if node.positional and type(node.positional[-1]) is nodes.Record else {}
    return found | {name: value for name, value in node.keywords if name}


def arguments_of(call: Call) -> list[Expression]:
    return [*call.positional, *(value for _, value in call.keywords)]


def call_of(callee: Node) -> Call | None:
    """The call that a node is the callee of."""
    parent = callee.parent
    return parent if type(parent) is Call and parent.callee is callee else None


def length_of(code: nodes.Function | nodes.Loop) -> int:
    """In statements."""
    body = code.body  # which counts as reading it
    code.length = code.length or sum(1 for _ in statements_in(body))
    return code.length


def always_exits(block: Body) -> bool:
    while block:
        last = block[-1]
        if type(last) is nodes.If and always_exits(last.then):
            block = last.otherwise
        elif type(last) is nodes.Try:
            return all(map(always_exits, blocks_of(last)))
        else:
            return isinstance(last, nodes.Return | nodes.Raise | nodes.Continue | nodes.Break)
    return False


def enclosing(node: Node) -> Iterator[tuple[Statement, Body]]:
    """Each `if`, loop and `try` around a node within its function, innermost first, with the block that leads to it."""
    statement = statement_of(node)
    while isinstance(holder := statement.parent, nodes.If | nodes.Loop | nodes.Try):
        yield holder, statement.block
        statement = holder


def loops_around(node: Node) -> list[nodes.Loop]:
    """Outermost first."""
    return [loop for loop, block in enclosing(node) if type(loop) is nodes.Loop and block is loop.body][::-1]
