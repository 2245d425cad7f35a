"""Calls that only spell out a list or a message, which other languages write as literals."""

from collections.abc import Sequence

from promptlint.ir import nodes as ir
from promptlint.ir import shapes
from promptlint.languages.jvm.words import words
from promptlint.model.spans import Span


def literal(span: Span, callee: ir.Expression, given: Sequence[ir.Expression]) -> ir.Expression | None:
    is_static = isinstance(callee, ir.Field) and isinstance(callee.owner, ir.Name)
    name = shapes.dotted(callee).rpartition("$")[2] if is_static or isinstance(callee, ir.Name) else ""
    if name in words("list-makers"):
        return ir.List(span, tuple(given))
    if name in ("Map.of", "ImmutableMap.of"):
        entries = list(zip(given[::2], given[1::2], strict=False))
    elif name in words("map-makers"):
        entries = [(one.items[0], one.items[1]) for one in given if isinstance(one, ir.List) and one.is_tuple]
    else:
        return None
    # The order of a request's own keys changes no prompt, so only other maps need their order modelled.
    is_request = any(shapes.text_of(key) in words("request-keys") for key, _ in entries)
    return ir.Record(span, tuple(entries)) if is_request and len(entries) * 2 >= len(given) else None
