"""Lowers annotations to what the analysis uses of them."""

import ast
from typing import Any

from promptlint.ir.nodes import Type
from promptlint.model.spans import Span

_WRAPPERS = frozenset({"Optional", "Annotated", "Final", "ClassVar", "Required", "NotRequired", "Awaitable"})
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("str", "Literal", "LiteralString"), "text"),
    **dict.fromkeys(("int", "float", "bool"), "number"),
    **dict.fromkeys(("list", "List", "Sequence", "Iterable", "Iterator", "tuple", "Tuple", "deque"), "list"),
    **dict.fromkeys(("set", "Set", "frozenset", "FrozenSet", "AbstractSet"), "set"),
    **dict.fromkeys(("dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "OrderedDict"), "record"),
    **dict.fromkeys(("type", "Type"), "class"),
    "Callable": "function",
}
_ANYTHING = frozenset({"Any", "object", "Self", "Union", ""})


def lower(node: ast.expr | None, span: Span) -> Type | None:
    """A union of several types says nothing."""
    arguments: list[ast.expr] = []
    if type(node) is ast.BinOp:
        return lower(node.left, span) if _is_none(node.right) else None
    if type(node) is ast.Constant:
        name = str(node.value).partition("|")[0].strip()
        return Type(span, name) if node.value and name.replace(".", "_").isidentifier() else None
    if type(node) is ast.Subscript:
        arguments = node.slice.elts if type(node.slice) is ast.Tuple else [node.slice]
        node = node.value
    name = dotted(node)
    last = name.rpartition(".")[2]
    if last in _WRAPPERS or (last == "Union" and len(arguments) == 2 and _is_none(arguments[1])):
        return lower(arguments[0], span) if arguments else None
    if last in _ANYTHING:
        return None
    kind = _KINDS.get(last, "")
    has_item = arguments and kind in ("list", "set", "record", "class")
    return Type(span, name, kind, lower(arguments[-(kind == "record")], span) if has_item else None)


def extras(node: ast.expr | None) -> list[ast.expr]:
    """What `Annotated` adds to a type."""
    if type(node) is ast.Subscript and type(node.slice) is ast.Tuple and dotted(node.value).endswith("Annotated"):
        return node.slice.elts[1:]
    return []


def dotted(node: ast.expr | None) -> str:
    if type(node) is ast.Attribute:
        return f"{dotted(node.value)}.{node.attr}"
    if type(node) is ast.Subscript:
        return dotted(node.value)
    return node.id if type(node) is ast.Name else ""


def _is_none(node: ast.expr) -> bool:
    return type(node) is ast.Constant and node.value is None
