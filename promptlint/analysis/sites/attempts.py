"""Evaluates one site along one call chain."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from promptlint.analysis.evaluate import conditions, positions
from promptlint.analysis.evaluate.frames import At, Chain, OutOfSteps
from promptlint.analysis.evaluate.session import LIMIT, Evaluation, Session
from promptlint.analysis.limits import PARTS_A_STEP
from promptlint.analysis.requests import layouts, markers, needs
from promptlint.analysis.requests.layouts import Asked
from promptlint.analysis.requests.needs import Need
from promptlint.analysis.sites import repetition
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import TooLarge
from promptlint.ir import nodes, shapes
from promptlint.ir.index import CUT, Index
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind, Layout
from promptlint.model.spans import Problem
from promptlint.workspace.cache import reads

_WORTH_CLIMBING = 2_000  # characters of text; with this much, a loop or a fan-out further up matters
_CLIMB = 3


@dataclass(slots=True)
class Attempt:
    layouts: list[Layout] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    pending: dict[Scope, Asked] = field(default_factory=dict)
    is_sink: bool = True
    is_dead: bool = False  # the arguments along the chain keep control from the sink
    size: int = 0  # characters of known text, also in a layout that was not kept


def attempt(site: Site, chain: Chain, evaluation: Evaluation) -> Attempt:
    evaluation.next_try()
    with reads.apart(), suppress(OutOfSteps, TooLarge, RecursionError):
        found = _evaluate(site, evaluation.session(chain))
        facts = reads.so_far()
        found.problems = [fact for fact in facts if isinstance(fact, Problem)]
        is_cut = CUT in facts or any(problem.message.startswith(LIMIT) for problem in found.problems)
        found.layouts = [replace(one, cut_short=True) if is_cut or _has_gap(one) else one for one in found.layouts]
        return found
    message = f"{LIMIT}this prompt is larger than the analysis follows, so it was not checked"
    return Attempt(problems=[Problem(site.node.span.path, site.node.span.line, message, fatal=False)])


def _has_gap(layout: Layout) -> bool:
    return any(segment.hole and segment.hole.reason == holes.NOT_FOLLOWED for segment in layout.segments())


def way_to(site: Site, chain: Chain, index: Index) -> list[nodes.Node]:
    """The sink, then each call or inner function that leads to it, outwards."""
    links, scope = {link.scope: link for link in chain}, site.scope
    way: list[nodes.Node] = [] if site.node is scope.node else [site.node]
    while scope in links or scope.is_closure or (scope.parent in links and scope.parent.is_function):
        way.append(
            links.pop(scope).caller.call if scope in links else scope.node.parent if scope.is_closure else scope.node
        )
        scope = index.scope_of(way[-1])
    return way


def _evaluate(site: Site, session: Session) -> Attempt:
    way, index = way_to(site, session.chain, session.index), session.index
    if session.chain and not all(conditions.is_reachable(_point(node, session)) for node in way):
        return Attempt(is_dead=True)
    session.evaluation.next_try()  # the text has a share of its own
    request = site.read(session)
    if request is None:
        return Attempt(is_sink=False)
    is_imported = site.scope.parent is None and not shapes.loops_around(site.node)
    if (
        is_imported
        and Tier.ROLE <= site.tier < Tier.FILE
        and any(one.is_function for kind in (site.scope, *site.scope.file.classes) for one in kind.children)
    ):
        request.settle()
    request.is_summary = site.tier >= Tier.ROLE and session.knowledge.matches("summarisers", site.scope.qualified)
    for one in (request, *request.others):
        one.way = way
    built = layouts.build(request, session, len(session.chain))
    session.evaluation.bulk += sum(1 for one in built.layouts for _ in one.segments()) // PARTS_A_STEP
    kept = [layout for layout in built.layouts if request.is_certain or _says_something(layout, site.tier)]
    if session.chain and site.tier >= Tier.NAME and not request.tools:
        # A bare value from a caller says nothing, of something that only its name makes a prompt.
        kept = [layout for layout in kept if has_text([layout])]
    is_large = max(map(needs.text_size, kept), default=0) >= _WORTH_CLIMBING
    fan_out = repetition.fan_out(way, session) if is_large else None
    repeats = repetition.repeats(way, session) if way else ""
    top = index.scope_of(way[-1]) if way else site.scope
    if is_large and request.reach == "request" and len(session.chain) < _CLIMB and not fan_out and top.is_function:
        built.pending.setdefault(top, Asked(Need.SETTING, set()))
    assumptions = tuple(link.caller.assumption for link in session.chain if link.caller.assumption)
    facts = reads.so_far() if kept and request.reach in ("request", "agent") else []
    is_cache_shared = request.cache_created and repetition.shares_cache(request, way, session)
    in_conversation = any(block.kind == "history" for layout in kept for block in layout.blocks)
    finished = [
        replace(
            layout,
            calls=tuple(node.span for node in reversed(way) if node is not site.node and isinstance(node, nodes.Call)),
            assumptions=(*layout.assumptions, *assumptions),
            repeats=repeats if repeats != "once" or request.reach == "request" or layout.is_single_run else "",
            in_conversation=in_conversation,
            fan_out=None if is_cache_shared else fan_out,  # that cache is written before any call starts
            cache_created=layout.cache_created if not is_cache_shared else None,
            hidden_marker=markers.hidden(layout, kept, site.scope.named, facts, session),
        )
        for layout in kept
    ]
    # Only the best sites are worth following upwards when they show no text of their own: callers have sites too.
    pending = built.pending if kept or site.tier < Tier.NAME or has_text(built.layouts) else {}
    return Attempt(finished, pending=pending, size=max(map(needs.text_size, built.layouts), default=0))


def _point(node: nodes.Node, session: Session) -> At:
    """A caller is evaluated in the session that its arguments were."""
    link = next((one for one in session.chain if one.caller.call is node), None)
    return positions.at(node, session.above(link) if link else session)


def has_text(found: list[Layout]) -> bool:
    return any(segment.text.strip() for layout in found for segment in layout.segments())


def _says_something(layout: Layout, tier: Tier) -> bool:
    """Whether a layout is worth keeping, given how little may be known of the place that showed it."""
    kinds = {segment.hole.kind for segment in layout.segments() if segment.hole and segment.hole.volatility.changes}
    if not kinds.isdisjoint((*holes.SELF_EVIDENT, Kind.STATE)):
        return True
    if tier >= Tier.NAME and not any(block.section == "tools" for block in layout.blocks):
        return bool(kinds) and has_text([layout])
    if layout.reach == "agent" and layout.model and any(block.role == "tool" for block in layout.blocks):
        return True  # its tools' results make a history, with no prompt at all
    has_document = any(segment.hole and segment.hole.kind is Kind.DOCUMENT for segment in layout.segments())
    return tier < Tier.NAME and (has_document or has_text([layout]))
