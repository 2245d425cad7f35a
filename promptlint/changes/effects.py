"""Prices each changed prompt before and after at the same traffic, and says what fails the change."""

from dataclasses import replace
from typing import Literal, NamedTuple

from promptlint.changes.matching import content_of, likeness, match_findings, match_prompts
from promptlint.changes.sides import Side
from promptlint.cost.ranking import Priced
from promptlint.cost.scenarios import Estimate, estimate
from promptlint.cost.traffic import Traffic
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Problem
from promptlint.providers.simulator import simulate, simulate_turn


class Effect(NamedTuple):
    """What happens to one prompt on one model. Of several ways to send it, this is the one that fares worst."""

    before: Estimate | None
    after: Estimate | None
    is_branch: bool = False  # a way to send it came or went, and the others are as they were

    @property
    def status(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.before is None else "removed" if self.after is None else "changed"

    @property
    def latest(self) -> Estimate:
        found = self.after or self.before
        assert found
        return found

    @property
    def monthly_change(self) -> float | None:
        """None if a side has no price."""
        before, after = (side.now.monthly if side else 0.0 for side in (self.before, self.after))
        return None if before is None or after is None else after - before

    @property
    def is_bare_wrapper(self) -> bool:
        """Whether a call with no text in sight came or went. Its markers and its model are worth a row; it is not."""
        sides = [side for side in (self.before, self.after) if side]
        is_same_call = len(sides) == 2 and bool(sides[0].measure.history) == bool(sides[1].measure.history)
        return not any(side.tokens for side in sides) and not is_same_call

    @property
    def cache_ends(self) -> bool:
        """Whether tokens were counted as cached, and none is now."""
        return bool(self.before and self.after and self.before.now.cached and not self.after.now.cached)

    @property
    def doubt(self) -> str:
        """Why a cache that ends may not be lost."""
        if not self.before or not self.after or not self.cache_ends:
            return ""
        was_only_history = not simulate(self.before.now.sending.request).tokens.high
        if was_only_history and not self.after.measure.history:
            return "only its history was cached, and none is in sight now"
        request = self.after.now.sending.request
        use = simulate_turn(request)
        if any(map(request.may_be_long, use.read)):
            return "part of its text is now out of sight"
        if not request.model.floor_known and use.matched.middle >= request.tenth:
            return "the floor is assumed"
        if self.after.otherwise and self.after.otherwise.cached:
            return "sources disagree on how this model caches"
        if self.after.traffic.requests_per_month <= 1:
            return "it is sent only once"
        return "only one branch is not cached" if self.is_branch else ""

    @property
    def loses_cache(self) -> bool:
        return self.cache_ends and not self.doubt


class Changes(NamedTuple):
    before: Side
    after: Side
    effects: list[Effect]  # the worst first
    new_findings: list[Finding]
    fixed_findings: list[Finding]

    @property
    def monthly_change(self) -> float:
        return sum(effect.monthly_change or 0.0 for effect in self.effects)

    @property
    def newly_unreadable(self) -> list[Problem]:
        """The prompts of such a file look removed."""
        return _unreadable(self.after, but_not=self.before)

    @property
    def unreadable_before(self) -> list[Problem]:
        """The prompts of such a file look added."""
        return _unreadable(self.before, but_not=self.after)

    def failing_findings(self, level: Severity) -> list[Finding]:
        return [finding for finding in self.new_findings if finding.severity.rank >= level.rank]


def changes_between(before: Side, after: Side) -> Changes:
    changed, removed, added = match_prompts(before, after)
    effects = [
        *(_effect(old, new) for old, new in changed),
        *(Effect(_unlogged(prompt.estimate), None) for prompt in removed),
        *(Effect(None, _unlogged(prompt.estimate)) for prompt in added),
    ]
    effects = [effect for effect in effects if not effect.is_bare_wrapper]
    effects.sort(key=lambda effect: (effect.latest.measure.layout.prompt, effect.latest.measure.model.name))
    effects.sort(key=_badness, reverse=True)
    return Changes(before, after, effects, *match_findings(before, after))


def _unreadable(side: Side, but_not: Side) -> list[Problem]:
    known = {problem.path for problem in but_not.report.problems if problem.fatal}
    return [problem for problem in side.report.problems if problem.fatal and problem.path not in known]


def _badness(effect: Effect) -> tuple[bool, float]:
    return effect.loses_cache, effect.monthly_change or 0


def _effect(old: Priced, new: Priced) -> Effect:
    before, after = ({content_of(way.measure): way for way in prompt.ways} for prompt in (old, new))
    gone = [way for content, way in before.items() if content not in after]
    came = [way for content, way in after.items() if content not in before]

    def closest(way: Estimate, others: list[Estimate]) -> Estimate:
        return max(others, key=lambda other: (likeness(way.measure, other.measure), -abs(way.tokens - other.tokens)))

    pairs = [(closest(way, gone or list(old.ways)), way) for way in came]
    pairs = pairs or [(way, closest(way, list(new.ways))) for way in gone]
    # A row of `traffic` may name the prompt's place on one side only.
    uses_old = old.row is not None and new.row is None
    effects = (_at_same_traffic(first, second, (first if uses_old else second).traffic) for first, second in pairs)
    return max((effect._replace(is_branch=not (gone and came)) for effect in effects), key=_badness)


def _at_same_traffic(before: Estimate, after: Estimate, traffic: Traffic) -> Effect:
    """A log is of the code as it was, so the change in known text is added to its average."""
    traffic = later = replace(traffic, logged=None)
    if traffic.prompt_tokens is not None:
        later = replace(traffic, prompt_tokens=max(traffic.prompt_tokens, before.tokens) + after.tokens - before.tokens)
    return Effect(estimate(before.measure, traffic), estimate(after.measure, later))


def _unlogged(found: Estimate) -> Estimate:
    return estimate(found.measure, replace(found.traffic, logged=None))
