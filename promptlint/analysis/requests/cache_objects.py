"""Explicit caches, which a program creates on the server and then names in its requests."""

from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Request
from promptlint.analysis.requests.options import named, parts, with_bodies
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import Arguments, Map, Opaque, Value, force
from promptlint.model.layout import Kind, Volatility


def add(request: Request, options: Map, session: Session) -> None:
    """A cache that is made for this request alone is part of it."""
    for part in parts(options, session.knowledge.words["cache-objects"], session):
        request.pending += [one for hole in holes.inside(force(part.value)) for one in hole.pending]
        made = [making(option) for option in options_of(force(part.value)) if not is_none(option)]
        if not made or not all(made) or not (call := made[0]):
            continue
        held = with_bodies(named("", call, session), ("config",), session)
        request.cache_created = call.span
        request.tools[:0] = parts(held, ("tools",), session)
        request.system[:0] = parts(held, ("system_instruction",), session)
        request.messages[:0] = parts(held, ("contents",), session)


def making(name: Value) -> Arguments | None:
    """The call that makes a cache, if that certainly runs as often as the request is sent."""
    if not isinstance(name, Opaque) or not name.foreign or name.kind is not Kind.RANDOM:
        return None
    is_fresh = name.volatility is Volatility.CALL and not (name.reused or name.assumption)
    return next((call for _, call in name.foreign.calls()), None) if is_fresh else None
