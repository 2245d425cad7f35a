"""Evaluates one site along each call chain that says something more about it."""

import ast
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from promptlint.analysis import attempts, callers, conditions, holes, layouts, markers, points, repetition, senders
from promptlint.analysis.callers import Caller
from promptlint.analysis.choices import TooLarge
from promptlint.analysis.frames import OutOfSteps, Session
from promptlint.analysis.knowledge import Knowledge
from promptlint.analysis.limits import MAX_CHAIN, MAX_FILE_STEPS, MAX_SITE_STEPS, MAX_STEPS
from promptlint.analysis.modules import Modules, Scope, Use
from promptlint.analysis.questions import WORTH_PROTECTING, Need, text_size
from promptlint.analysis.requests import Site, Tier
from promptlint.model.layout import Kind, Layout
from promptlint.model.spans import Problem

_WORTH_CLIMBING = 2_000  # characters of text; with this much, a loop or a fan-out further up matters
_CLIMB = 3
_COMPACTS = re.compile(r"compact|summar|compress|truncat|condens", re.IGNORECASE)
_FEW_STEPS = 200  # with fewer in all, each caller is simply tried
_CALLERS_ASKED = {Need.VALUE: 8, Need.SETTING: 4}
Chain = Mapping[Scope, Caller]


@dataclass(slots=True)
class Outcome:
    layouts: list[Layout] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    pending: dict[Scope, Need] = field(default_factory=dict)
    seen: set[object] = field(default_factory=set)
    steps: int = 0
    waits_for_file: bool = False
    is_sink: bool = True


class _Branch(NamedTuple):
    chain: Chain
    parent: Outcome | None = None  # it stands in for this branch if the steps run out
    settled: frozenset[Scope] = frozenset()  # a sibling asks these callers, so this branch need not


def explore(site: Site, modules: Modules, knowledge: Knowledge, spent: int = 0) -> Outcome:
    """`spent` counts the steps that the file's earlier sites took. Twins of one call need not all be followed far."""
    total = Outcome()
    is_guess = site.tier >= Tier.NAME
    budget = MAX_SITE_STEPS // (4 if spent >= MAX_FILE_STEPS else 2 if is_guess else 1)
    most = MAX_SITE_STEPS if is_guess else MAX_STEPS
    queue = deque([_Branch({})])
    while queue:
        chain, parent, settled = queue.popleft()
        is_cheap = parent is not None and parent.steps < _FEW_STEPS and Need.PROMPT in parent.pending.values()
        if parent and total.steps > budget * (8 if is_cheap else 1):
            total.layouts += parent.layouts
            parent.layouts = []
            continue
        max_steps = min(most, parent.steps * 2 + MAX_SITE_STEPS) if parent else most
        session = Session(modules, knowledge, chain, max_steps)
        outcome = _attempt(site, session)
        total.steps += outcome.steps
        if parent and _says_less(outcome, parent, chain):
            total.layouts += parent.layouts
            continue
        total.is_sink = total.is_sink and (outcome.is_sink or bool(chain))
        total.seen |= session.seen if outcome.layouts else set()
        if branches := _branches(site, outcome, settled, session):
            queue += branches
            continue
        if outcome.waits_for_file and max(map(text_size, outcome.layouts), default=0) < WORTH_PROTECTING:
            session = Session(modules, knowledge, chain, max_steps)
            session.is_last_resort = True
            outcome = _attempt(site, session)
        total.layouts += outcome.layouts
        total.problems += [] if parent or is_guess else outcome.problems
    total.layouts = list(dict.fromkeys(total.layouts))
    return total


def _says_less(outcome: Outcome, parent: Outcome, chain: Chain) -> bool:
    """Whether a caller only hid the prompt. One place that builds a class says nothing of its subclasses."""
    if outcome.problems and not outcome.layouts:
        return True
    size, before = (max(map(text_size, one.layouts), default=0) for one in (outcome, parent))
    return next(reversed(list(chain))).is_class and size * 2 < before


def _branches(site: Site, outcome: Outcome, settled: frozenset[Scope], session: Session) -> list[_Branch]:
    """One for each caller of the function that can say most."""
    chain = session.chain
    for scope, need in outcome.pending.items() if len(chain) < MAX_CHAIN else ():
        if scope in chain or scope in settled or (need is Need.MESSAGES and not _adds_to_callers(site, outcome)):
            continue
        found = _callers(scope, chain, session)
        if need <= Need.MESSAGES and scope.is_function and outcome.steps * len(found) > _FEW_STEPS:
            only_large = need is Need.MESSAGES and outcome.steps > _FEW_STEPS
            if ways := senders.chains_to_prompts(scope, dict(chain), only_large, session):
                return [_Branch(way, outcome, settled) for way in ways]
            if need is Need.MESSAGES or not _has_text(outcome.layouts):
                return []
            need = Need.VALUE
        others = settled if need <= Need.MESSAGES else settled.union(outcome.pending)
        if found:
            return [
                _Branch({**chain, scope: caller}, outcome, others if number else settled)
                for number, caller in enumerate(found[: _CALLERS_ASKED.get(need)])
            ]
    return []


def _adds_to_callers(site: Site, outcome: Outcome) -> bool:
    """Whether a site that only passes messages on shows anything that its callers' own sites do not."""
    return site.tier is Tier.CALL or _has_text(outcome.layouts) or any(map(markers.is_marked, outcome.layouts))


def _callers(scope: Scope, chain: Chain, session: Session) -> list[Caller]:
    """Its callers, without the function's calls to itself."""
    assert isinstance(scope.node, ast.stmt)
    inside = scope.module.span(scope.node)
    return [
        caller
        for caller in callers.of(scope, session)
        if caller not in chain.values()
        and not (caller.path == inside.path and inside.contains(caller.use(session.modules).span))
    ]


@attempts.kept
def _attempt(site: Site, session: Session) -> Outcome:
    try:
        outcome = _evaluate(site, session)
    except (OutOfSteps, TooLarge, RecursionError):
        outcome = Outcome()
        session.limit(site.use.span, "this prompt is larger than the analysis follows, so it was not checked")
    outcome.problems, outcome.steps = session.limits, session.steps + 20
    outcome.waits_for_file = session.waits_for_file
    return outcome


def _evaluate(site: Site, session: Session) -> Outcome:
    uses = _call_chain(site.use, session)
    session.runs_once = uses[-1].scope.parent is None and len(uses) == 1 and not points.enclosing_loops(uses[0].place)
    request = site.read(session)
    if request is None:
        return Outcome(is_sink=False)
    if session.runs_once and Tier.ROLE <= site.tier < Tier.FILE and "def " in site.use.scope.text:
        request.settle()
    request.is_summary = site.tier >= Tier.ROLE and bool(_COMPACTS.search(site.use.scope.qualified))
    built = layouts.build(request, session)
    if session.chain and not all(conditions.is_reachable(points.at_use(use, session)) for use in uses):
        return Outcome()
    kept = [layout for layout in built.layouts if request.is_certain or _says_something(layout, site.tier)]
    size = max(map(text_size, kept), default=0)
    repeats = repetition.repeats(uses, session)
    fan_out = repetition.fan_out(uses, session) if size >= _WORTH_CLIMBING else None
    if (
        size >= _WORTH_CLIMBING
        and request.reach == "request"
        and len(uses) <= _CLIMB
        and not fan_out
        and uses[-1].scope.is_function
    ):
        built.pending.setdefault(uses[-1].scope, Need.SETTING)
    doubts = tuple(caller.doubt for caller in session.chain.values() if caller.doubt)
    finished = [
        replace(
            layout,
            calls=tuple(use.span for use in reversed(uses[1:])),
            doubts=(*layout.doubts, *doubts),
            repeats=repeats,
            fan_out=fan_out,
            hidden_marker=markers.hidden(layout, kept, site.use.scope, session),
        )
        for layout in kept
    ]
    # Only the best sites are worth following upwards when they show no text of their own: callers have sites too.
    return Outcome(finished, pending=built.pending if kept or site.tier < Tier.NAME or _has_text(built.layouts) else {})


def _has_text(found: list[Layout]) -> bool:
    return any(segment.text.strip() for layout in found for segment in layout.segments())


def _says_something(layout: Layout, tier: Tier) -> bool:
    """Whether a layout is worth keeping, given how little may be known of the place that showed it."""
    kinds = {segment.hole.kind for segment in layout.segments() if segment.hole and segment.hole.volatility.changes}
    if not kinds.isdisjoint((*holes.SELF_EVIDENT, Kind.STATE)):
        return True
    if tier >= Tier.NAME and not any(block.section == "tools" for block in layout.blocks):
        return bool(kinds) and _has_text([layout])
    has_document = any(segment.hole and segment.hole.kind is Kind.DOCUMENT for segment in layout.segments())
    return tier < Tier.NAME and (has_document or _has_text([layout]))


def _call_chain(sink: Use, session: Session) -> list[Use]:
    """The sink, then each call that leads to it, outwards."""
    uses = [sink]
    while len(uses) <= MAX_CHAIN and (caller := session.chain.get(uses[-1].scope)):
        uses.append(caller.use(session.modules).outer)
    return uses
