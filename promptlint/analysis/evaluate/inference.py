"""The safety net: finds a changing value that gets into an unknown one, by a way that the evaluator cannot follow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis import protocols
from promptlint.analysis.evaluate import first_time
from promptlint.analysis.evaluate.frames import At
from promptlint.analysis.limits import MAX_LEAD_DEPTH, MAX_LEADS
from promptlint.analysis.values import holes
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Choice,
    Instance,
    Lazy,
    Lead,
    Map,
    Opaque,
    Repeat,
    Seq,
    Slot,
    Splice,
    Str,
    Value,
    changed,
    force,
)
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Confidence, Kind, Volatility

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_OF_A_REQUEST = (Kind.INPUT, Kind.HISTORY, Kind.RETRIEVAL)


def traceable(value: Value, node: nodes.Expression, at: At) -> Value:
    """An unknown value, with the means to ask reach about it later."""
    if type(value) is not Opaque or value.kind is not Kind.UNKNOWN or value.foreign or value.reason == holes.ANY_ROLE:
        return value
    base = at.session.on(())
    lead = base.leads.get(node) or base.leads.setdefault(node, Lead(Lazy(partial(_by_reach, node, base)), ""))
    return changed(value, leads=(*value.leads, lead))


def _by_reach(node: nodes.Expression, session: Session) -> Value:
    """The evaluator says what the source has become, as far along the way as it can."""
    for path in () if _is_fill(node, session) else session.reach.paths_to(node):
        source, last = path[0].span, None
        value: Value = NONE
        for step in path:
            was_shuffled = isinstance(value, Seq) and value.order is not None
            value = session.once(("on a path", step), partial(session.evaluate, step), lambda: NONE)
            found = (
                one for one, _ in _within(value) if one.varies and one.trace and source.contains(one.trace[0].span)
            )
            # On this way, a template that is not known is most likely one of many that a helper is given.
            if (hole := next(found, None)) and hole.assumption != holes.PRINTED:
                last = hole
                continue
            kinds = {one.kind for one, _ in _within(value)}
            is_sorted = was_shuffled and isinstance(value, Seq) and Kind.ORDER not in kinds
            is_gone = is_sorted and last is not None and last.kind is Kind.ORDER
            if hole or is_gone or _is_fill(step, session) or Kind.UNKNOWN not in kinds or _is_kept_in_turn(last, kinds):
                last = None  # it is gone, as the day is from a year
                break
        if last and last.kind is Kind.ORDER and any(_is_option(step, session) for step in path):
            continue
        if last and not (last.kind in _OF_A_REQUEST and any(_is_setting(one, session) for one in (*path, node))):
            last = holes.as_guess(last) if last.kind is Kind.RANDOM and _is_left_in_record([*path, node]) else last
            value = Str([Slot(holes.with_step(last, node.span, "it may come out here"), node.span)])
            for step in path:
                value = first_time.as_kept(value, step, session)
            return value
    return NONE


def _is_setting(step: nodes.Expression, session: Session) -> bool:
    """Whether it takes a part of something, by a name that is taken to be stable."""
    if isinstance(step, nodes.Call) and session.knowledge.matches("getters", shapes.last_name(step)):
        return any(session.knowledge.is_stable(shapes.text_of(key) or "") for key in step.positional[:1])
    return isinstance(step, nodes.Index) and session.knowledge.is_stable(shapes.last_name(step))


def _is_option(step: nodes.Expression, session: Session) -> bool:
    """Whether a library's method is given it by keyword, as the names to leave out are. Their order plays no part."""
    call = step.parent
    if not isinstance(call, nodes.Call) or step not in dict(call.keywords).values():
        return False
    is_method = isinstance(call.callee, nodes.Field) and not session.names.callees(call)
    return is_method and not session.knowledge.matches("fills", shapes.last_name(call))


def _is_left_in_record(path: Sequence[nodes.Expression]) -> bool:
    """Whether a value goes into a record, under a key that nothing further on asks for. Most records have IDs."""
    for position, step in enumerate(path):
        keys = {key for key, entry in shapes.entries_of(step.parent).items() if entry is step}
        if isinstance(store := step.parent, nodes.Assign) and isinstance(store.target, nodes.Index):
            keys = {shapes.last_name(store.target)} - {""}
        elif not isinstance(store, nodes.Record):
            continue
        later = (one for onward in path[position + 1 :] for one in (onward, *getattr(onward, "positional", ())))
        if keys and keys.isdisjoint(shapes.text_of(one) or shapes.last_name(one) for one in later):
            return True
    return False


def _is_kept_in_turn(source: Opaque | None, kinds: set[Kind]) -> bool:
    """A clock that has gone into a history is the stamp of an old turn, and is not read again."""
    return source is not None and source.kind in holes.SELF_EVIDENT and Kind.HISTORY in kinds


def _is_fill(node: nodes.Expression, session: Session) -> bool:
    if not isinstance(node, nodes.Call):
        return False
    return session.knowledge.matches("fills", shapes.last_name(node)) and not session.names.callees(node)


def _inflow(value: Opaque, session: protocols.Session, is_traced: bool = False) -> Iterator[tuple[Opaque, Lead, bool]]:
    """Each changing value that goes into an unknown one, and whether it stands in text."""
    seen: set[Value] = set()
    pending = list(value.leads)
    while pending and len(seen) < MAX_LEADS:
        lead = pending.pop(0)
        if is_traced and not lead.is_traced:
            continue
        # The lead that asks reach has no name. It is the last resort, so it is never cut.
        given = session.if_quick(partial(force, lead.value)) if lead.through else force(lead.value)
        if given is None or given in seen:
            continue
        seen.add(given)
        for hole, is_in_text in session.if_quick(partial(_all_within, given)) or ():
            if hole.kind is Kind.UNKNOWN:
                pending += [one._replace(is_part=one.is_part or lead.is_part) for one in hole.leads]
            elif hole.varies and not hole.is_guess:
                yield hole, lead, is_in_text


def converted_history(messages: Opaque, session: protocols.Session) -> Opaque:
    """Messages that a helper of the project makes of a history are that history, in another shape."""
    for hole, lead, is_in_text in _inflow(messages, session, is_traced=True):
        if hole.kind is Kind.HISTORY and not (is_in_text or lead.is_part):
            confidence = max(hole.confidence, Confidence.INFERRED)
            history = holes.derive(hole, messages.label)
            return changed(history, confidence=confidence, is_turn=False, pending=messages.pending)
    return messages


def inferred(value: Opaque, session: protocols.Session) -> Opaque:
    """What an unknown value is, if something that changes is seen to go into it. Only a search outranks a guess."""
    inflow = (one for one in _inflow(value, session) if not value.is_guess or one[0].kind is Kind.RETRIEVAL)
    found = [(sure, lead) for hole, lead, in_text in inflow if (sure := _as_inferred(hole, lead, in_text))]
    if not found:
        return value
    hole, lead = min(found, key=lambda one: (one[0].confidence, -one[0].volatility.rank))
    through = f" through `{lead.through}`" if lead.through else ""
    hole = holes.with_step(hole, value.span, f"it is inferred to come out in `{value.label}`")
    for step in value.trace:
        hole = holes.with_step(hole, step.span, step.message, "interpolation")
    assumption = f"this is inferred: `{hole.label}` reaches `{value.label}`{through}, by a way that was not followed"
    return changed(holes.derive(hole, value.label), assumption=assumption, pending=value.pending, rewrite=None)


def _as_inferred(hole: Opaque, lead: Lead, is_in_text: bool) -> Opaque | None:
    confidence = max(hole.confidence, Confidence.INFERRED)
    if hole.kind is Kind.HISTORY:  # most often a summary, or the history's own system message
        return changed(hole, confidence=Confidence.GUESS)
    if hole.setting == holes.WHOLE_BODY:  # it may be any field, and most of those last for a conversation
        return changed(hole, volatility=Volatility.CONVERSATION, confidence=confidence)
    if hole.kind in _OF_A_REQUEST:  # whatever is worked out from a request is new with each
        return changed(hole, kind=Kind.RETRIEVAL, is_turn=False, confidence=confidence)
    if lead.is_part or hole.kind not in holes.SELF_EVIDENT:
        return None
    # A bare clock may as well be the bound of a query, and a bare random value a key.
    is_likely = is_in_text or lead.is_traced or hole.kind is Kind.ORDER
    return changed(hole, confidence=confidence if is_likely else Confidence.GUESS)


def _all_within(whole: Value) -> list[tuple[Opaque, bool]]:
    return list(_within(whole))


def _within(whole: Value) -> Iterator[tuple[Opaque, bool]]:
    """Each opaque value, and whether it stands in text. A part that is shared is looked into once."""
    pending: list[tuple[object, bool, int]] = [(whole, False, 0)]
    seen: set[tuple[object, bool]] = set()
    while pending:
        value, is_in_text, depth = pending.pop()
        if (value, is_in_text) in seen:
            continue
        seen.add((value, is_in_text))
        if isinstance(value, Opaque):
            yield value, is_in_text
        elif isinstance(value, Slot | Splice):
            pending.append((value.value, is_in_text, depth))
        elif depth < MAX_LEAD_DEPTH:
            if isinstance(value, Seq | Repeat) and value.order:
                yield value.order, is_in_text
            inner = is_in_text or isinstance(value, Str), depth + isinstance(value, Map | Instance)
            pending += [(one, *inner) for one in reversed(_contents(value))]


def _contents(value: object) -> list[object]:
    match value:
        case Str() | Seq():
            return list(value.parts)
        case Choice():
            return list(value.options)
        case Repeat():
            return [value.body]
        case Map():
            return [*map(force, value.entries.values()), value.others]
        case Instance(arguments=Arguments() as given) if nodes.CONSTRUCTOR not in value.scope.bindings:  # a record
            return [*given.values, *map(force, given.keywords.values())]
    return []
