"""Searches and history look-ups, which are known by the names of their methods."""

from dataclasses import replace

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Arguments, Foreign, Instance, Map, Opaque, Seq, Value, force
from promptlint.model.layout import Confidence, Kind

_MAX_ARGUMENTS = 4
_QUERY_KINDS = (Kind.INPUT, Kind.ITEM, Kind.HISTORY, Kind.RETRIEVAL)


def search(method: str, receiver: str, arguments: Arguments, session: Session) -> Opaque | None:
    """What a search gives, if the call is one. A fixed query has a fixed result."""
    row = session.knowledge.method_source(method, receiver)
    if row is None:
        return None
    found = holes.source(Kind(row.kind), arguments.label, arguments.span)
    if row.weak:
        found = replace(
            found,
            confidence=Confidence.BY_NAME,
            assumption=f"by its name, `{method}` gives {holes.DESCRIPTIONS[found.kind]}",
        )
    if not row.needs_query:
        return replace(found, foreign=Foreign(f"{receiver}.{method}()", arguments))
    named = [value for name, value in arguments.keywords.items() if session.knowledge.matches("query-names", name)]
    given = [_flattened(force(value), session) for value in (named or arguments.positional[:_MAX_ARGUMENTS])]
    inputs = [hole for value in given for hole in holes.inside(value)]
    pending = tuple(dict.fromkeys(scope for hole in inputs for scope in hole.pending))
    query = next((hole for hole in inputs if hole.kind in _QUERY_KINDS), None)
    if query is None and any(hole.kind is Kind.UNKNOWN for hole in inputs):
        return replace(
            found, confidence=Confidence.BY_NAME, assumption=f"the query of `{method}` changes", pending=pending
        )
    if query is None:
        return Opaque(arguments.label, arguments.span, reason="its query is not known to change", pending=pending)
    confidence = min(max(query.confidence, found.confidence), Confidence.BY_NAME)
    return replace(found, confidence=confidence, assumption=found.assumption or query.assumption, pending=pending)


def _flattened(value: Value, session: Session) -> Value:
    """A query, which may be wrapped in a form or a dict."""
    first = next(options_of(value))
    if isinstance(first, Instance) and first.arguments:
        first = session.fields_of(first, first.arguments.span)
    if not isinstance(first, Map):
        return value
    names = [key for key in first.entries if session.knowledge.matches("query-names", str(key))]
    return Seq([force(first.entries[name]) for name in names])
