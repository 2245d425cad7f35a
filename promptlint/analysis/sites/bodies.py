"""Requests that code writes as JSON, key by key, for a client of its own choice to post."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.builders.rows import table_of
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Map
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.scopes import File

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def find(file: File, reach: Reach) -> Iterator[Site]:
    if not table_of(file.syntax.name).builders or "model" not in file.words:
        return
    for key in file.words.get("messages", ()):
        holder = key.parent
        if isinstance(holder, nodes.Record) or shapes.last_name(holder) in file.syntax.mutators:
            assert isinstance(holder, nodes.Expression)
            yield Site(holder, file.scope_of(holder), Tier.SENT, partial(_read, holder, file))


def _read(holder: nodes.Expression, file: File, session: Session) -> Request | None:
    body = _body(holder, session)
    if body is None or not {"model", "messages"} <= body.entries.keys():
        return None
    given = {key: [Argument(entry, body.span_of(key))] for key, entry in body.entries.items()}
    written = " ".join((*(text for node in file.sentences for text in shapes.texts_of(node)), *file.words))
    apis = {api for end, api in session.knowledge.endpoints.items() if end in written}
    hosts = {platform for host, platform in session.knowledge.hosts.items() if host in written}
    request = Request(holder.span, "a request's body", "messages", options=body, model=given["model"][0])
    request.system, request.messages, request.tools = (given.get(key, []) for key in ("system", "messages", "tools"))
    # A body that is filled in steps may be added to through the nodes that it holds.
    if len(apis) == 1 and isinstance(holder, nodes.Record):
        request.reach, request.api, request.platform = (
            "request",
            apis.pop(),
            hosts.pop() if len(hosts) == 1 else "custom",
        )
    else:
        request.unseen = ("the code that sends it",)
        if any(word in file.words for word in session.knowledge.words["markers"]):
            return None  # markers that are added to nodes in place are not followed
    return request


def _body(holder: nodes.Expression, session: Session) -> Map | None:
    from promptlint.analysis.evaluate import flow, positions

    first = writes.chained_calls(holder)[0].callee if isinstance(holder, nodes.Call) else None
    if isinstance(first, nodes.Field) and isinstance(first.owner, nodes.Name):
        value = flow.final_value(first.owner.name, positions.at(holder, session).frame, holder.span)
    else:
        while isinstance(link := holder.parent, nodes.Field) and link.name == "put" and (outer := shapes.call_of(link)):
            holder = outer
        value = session.evaluate(holder)
    return next((one for one in options_of(value) if isinstance(one, Map)), None)
