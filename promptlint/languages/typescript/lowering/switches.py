"""`switch`, as a chain of `if`s."""

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import blocks
from promptlint.languages.typescript.lowering.context import Lowering
from promptlint.languages.typescript.parsing import children, part
from promptlint.model.spans import Span


class _Clause(NamedTuple):
    span: Span
    labels: list[Node | None]  # all that lead to it, by falling through too; None is `default`
    body: list[ir.Statement]


def switch(lowering: Lowering, node: Node) -> None:
    subject = lowering.held(lowering.expression(part(node, "value")))

    def matches(clause: _Clause) -> ir.Expression:
        tests = [
            ir.Operator(clause.span, "==", (subject(), lowering.expression(label)))
            if label
            else ir.Unknown(clause.span)
            for label in clause.labels
        ]
        return tests[0] if len(tests) == 1 else ir.Operator(clause.span, "or", tuple(tests))

    chain: ir.Body = ()
    with lowering.scoped():
        runs = _runs(lowering, children(part(node, "body")))
        runs.sort(key=lambda run: None in run[-1].labels)  # `default` is tried last, wherever it stands
        for *earlier, last in reversed(runs):
            fallen = [ir.If(each.span, matches(each), _without_breaks(each.body)) for each in earlier if each.body]
            body = (*fallen, *_without_breaks(last.body))
            chain = body if None in last.labels else (ir.If(last.span, matches(last), body, chain),)
    lowering.out += chain


def _runs(lowering: Lowering, written: list[Node]) -> list[list[_Clause]]:
    """The clauses, in runs that fall through from one to the next."""
    bodies = [clause.children_by_field_name("body") for clause in written]
    blocks.declare_all(lowering, [statement for body in bodies for statement in body])
    runs: list[list[_Clause]] = []
    for clause, statements in zip(written, bodies, strict=True):
        with lowering.capturing() as body:
            blocks.lower_all(lowering, statements)
        if not runs or _leaves(runs[-1][-1].body):
            runs.append([])
        labels = runs[-1][-1].labels if runs[-1] else []
        runs[-1].append(_Clause(lowering.span(clause), [*labels, clause.child_by_field_name("value")], body))
    return runs


def _leaves(body: Sequence[ir.Statement]) -> bool:
    match body[-1] if body else None:
        case ir.If(then=then, otherwise=otherwise):
            return _leaves(then) and _leaves(otherwise)
        case ir.Try(body=tried, handlers=handlers):
            return all(map(_leaves, (tried, *handlers)))
        case last:
            return isinstance(last, ir.Break | ir.Continue | ir.Return | ir.Raise)


def _without_breaks(body: Sequence[ir.Statement]) -> ir.Body:
    """What follows `if (test) break` becomes its other branch."""
    kept: list[ir.Statement] = []
    for index, statement in enumerate(body):
        if isinstance(statement, ir.Break):
            break
        if isinstance(statement, ir.If):
            ends_in_break = bool(statement.then) and isinstance(statement.then[-1], ir.Break)
            otherwise = (*statement.otherwise, *body[index + 1 :]) if ends_in_break else statement.otherwise
            kept.append(ir.If(statement.span, statement.test, *map(_without_breaks, (statement.then, otherwise))))
            if ends_in_break:
                break
        elif isinstance(statement, ir.Try):
            handlers = tuple(map(_without_breaks, statement.handlers))
            kept.append(ir.Try(statement.span, _without_breaks(statement.body), handlers))
        else:
            kept.append(statement)
    return tuple(kept)
