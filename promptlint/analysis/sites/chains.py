"""The calls that send a builder's request, or that make an agent of it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.builders import objects, requests
from promptlint.analysis.builders.objects import Built
from promptlint.analysis.builders.rows import Builder, Table, table_of
from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Request
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Names, Outside
from promptlint.ir.scopes import File, Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def find(file: File, reach: Reach) -> Iterator[Site]:
    table = table_of(file.syntax.name)
    for row in table.builders:
        for name in (*row.sends, *row.holds):
            for mention in (*file.fields.get(name, ()), *file.names.get(name, ())):
                if (call := shapes.call_of(mention)) and _may_be(row, call, file, reach.names):
                    sends = name in row.sends or bool(row.api and not row.shown_by)  # an agent needs no more than this
                    yield Site(
                        call, file.scope_of(call), Tier.CALL if sends else Tier.SENT, partial(_read, call, table)
                    )


def _may_be(row: Builder, call: nodes.Call, file: File, names: Names) -> bool:
    if isinstance(call.callee, nodes.Field) and row in _declared_rows(call.callee.owner, row.table, names):
        return True
    if meanings := names.meanings(call.callee):
        classes = [row.table.of_class(one.name) for one in meanings if isinstance(one, Outside)]
        return row in classes or (any(classes) and not set(row.shown_by).isdisjoint(_links(call)))
    imported = (one.module for one in file.imports)
    if any(in_package(module, row.package) for module in imported):
        return shapes.last_name(call) in row.sends or any(map(row.pattern.match, file.names))
    return not set(row.shown_by).isdisjoint(_links(call))


def _declared_rows(node: nodes.Expression, table: Table, names: Names) -> list[Builder]:
    """By the type of a variable, or by the type that a function of the project says it returns."""
    found = [one.name for one in names.meanings(node) if isinstance(one, Outside) and "()" in one.name]
    for function in names.callees(node) if isinstance(node, nodes.Call) else ():
        if (returns := function.function.returns) and isinstance(kind := names.type_of(returns, function), Outside):
            found.append(kind.name)
    return [row for row in map(table.of_class, found) if row]


def _links(call: nodes.Call) -> list[str]:
    return shapes.dotted(call.callee).split(".")


def sent(call: nodes.Call, table: Table, session: Session) -> Built | None:
    """The object that a call is made on, with what the call itself adds."""
    from promptlint.analysis.evaluate import expressions, positions

    name, at = shapes.last_name(call), positions.at(call, session)
    if not isinstance(call.callee, nodes.Field) or not (receivers := _receivers(call.callee, table, session)):
        return next((one for one in objects.among(session.evaluate(call)) if name in one.row.holds), None)
    if name not in (*receivers[0].row.sends, *receivers[0].row.holds):
        return None
    found = objects.with_call(receivers[0], name, expressions.arguments_of(call, at), session)
    return max(objects.among(found), key=lambda one: len(one.entries))


def _receivers(method: nodes.Field, table: Table, session: Session) -> list[Built]:
    """If the object is not known, its declared type may still have a row."""
    from promptlint.analysis.evaluate import expressions, positions

    value = expressions.receiver_of(method, positions.at(method, session))
    if found := objects.among(value):
        # Of several models, none is known to be the one that is sent to.
        is_one = len({requests.served_by(one) for one in found}) == 1
        return found if is_one else [requests.without_model(found[0])]
    unseen = holes.forget(holes.summary(value, "its options", method.span), "its options", method.span)
    rows = _declared_rows(method.owner, table, session.names)
    return [objects.blank(row, method.span, None if row.is_client else unseen) for row in rows]


def _read(call: nodes.Call, table: Table, session: Session) -> Request | None:
    built, name = sent(call, table, session), shapes.last_name(call)
    if built is None:
        return None
    if name in built.row.holds and _is_run_once(session.index.scope_of(call), session):
        built = objects.among(holes.once_per_process(built))[0]
    links = [link for link in _links(call) if link not in ("", "this")]
    # An agent that is set up over several statements is shown where its builder is made.
    is_set_up_here = name in built.row.holds and session.index.scope_of(call).node.span.contains(built.span)
    request = requests.of(
        built,
        built.span if is_set_up_here else call.span,
        ".".join(links if len(links) < 5 else [links[0], "…", name]),
        session,
    )
    if request and name in built.row.holds:
        request.is_certain = "memory" in built.entries
        if built.row.shown_by or not request.api:  # each request may add to it, or replace it
            request.reach, request.unseen = "system", ("the code that sends it",)
        else:
            request.reach, request.unseen = "agent", (*request.unseen, "the framework")
    return request


def _is_run_once(scope: Scope, session: Session) -> bool:
    is_constructor = scope.name in (nodes.CONSTRUCTOR, nodes.AFTER_CONSTRUCTOR) or scope.is_decorated("PostConstruct")
    marked = scope.owner if scope.owner and is_constructor else scope
    return scope.is_class or any(session.knowledge.matches("singleton-decorators", one) for one in marked.decorators)
