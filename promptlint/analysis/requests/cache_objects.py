"""Explicit caches, which a program creates on the server and then names in its requests."""

from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Request
from promptlint.analysis.requests.options import named, parts, with_bodies
from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import Arguments, Map, Opaque, Value, force
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Kind, Volatility


def add(request: Request, options: Map, session: Session) -> None:
    """A cache that is made for this request alone is part of it."""
    keys = session.knowledge.words["cache-objects"]
    for part in parts(options, keys, session):
        made = [_fresh(option) for option in options_of(force(part.value)) if not is_none(option)]
        if not made or not all(made) or not (call := made[0]) or _has_other_users(call, keys, session):
            continue
        held = with_bodies(named("", call, session), ("config",), session)
        request.cache_created = call.span
        request.tools[:0] = parts(held, ("tools",), session)
        request.system[:0] = parts(held, ("system_instruction",), session)
        request.messages[:0] = parts(held, ("contents",), session)


def _fresh(name: Value) -> Arguments | None:
    """The call that makes a cache, if that certainly runs as often as the request is sent."""
    if not isinstance(name, Opaque) or not name.foreign or name.kind is not Kind.RANDOM:
        return None
    is_fresh = name.volatility is Volatility.CALL and not (name.reused or name.assumption)
    return next((call for _, call in name.foreign.calls()), None) if is_fresh else None


def _has_other_users(call: Arguments, keys: list[str], session: Session) -> bool:
    """Whether the function that makes a cache hands it to several calls."""
    file = session.names.index.file(call.span.path)
    assert file
    for field in file.fields.get("create", ()):
        if (made := shapes.call_of(field)) and made.span == call.span:
            variable = shapes.dotted(getattr(made.parent, "target", made.parent))
            reads = (one for one in file.names.get(variable, ()) if file.scope_of(one) is file.scope_of(made))
            takers = {one.parent.parent if shapes.last_name(one.parent) == "name" else one.parent for one in reads}
            return sum(_takes_cache(one, keys, session) for one in takers) > 1
    return False


def _takes_cache(call: nodes.Node, keys: list[str], session: Session) -> bool:
    return isinstance(call, nodes.Call) and bool(shapes.entries_of(call).keys() & keys or session.names.callees(call))
