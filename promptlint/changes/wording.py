"""The sentences and figures that the text and the Markdown share. None is escaped yet."""

from collections.abc import Iterator

from promptlint.changes.effects import Changes, Effect
from promptlint.changes.git import Base
from promptlint.cost.scenarios import Estimate
from promptlint.cost.traffic import ASSUMED_REQUESTS
from promptlint.model.findings import Severity
from promptlint.model.spans import Span
from promptlint.providers.measure import size
from promptlint.reports.figures import dollars
from promptlint.reports.places import Places
from promptlint.reports.terminal import plural

FIGURES = ("tokens", "stable start against the floor", "cached tokens", "a month")


def figures(found: Estimate) -> list[str]:
    """In the order of `FIGURES`."""
    margin, monthly = over_floor(found), found.now.monthly
    return [
        f"{found.tokens:,}",
        f"{abs(margin):,} {'under' if margin < 0 else 'over'}",
        f"{found.now.cached:,}",
        "?" if monthly is None else dollars(monthly),
    ]


def over_floor(found: Estimate) -> int:
    return size(found.measure.shared).middle - found.measure.model.floor.low


def signed(amount: float | None) -> str:
    return "?" if amount is None else "+" * (amount > 0) + dollars(amount)


def status(effect: Effect) -> str:
    if effect.cache_ends:
        return "cache in doubt" if effect.doubt else "cache lost"
    gains = effect.before and effect.after and effect.after.now.cached and not effect.before.now.cached
    return "now cached" if gains else effect.status


def models(effect: Effect) -> list[str]:
    """Two, if the model is swapped."""
    return list(dict.fromkeys(side.measure.model.name or "no model" for side in (effect.before, effect.after) if side))


def places_of(effect: Effect, changes: Changes) -> Places:
    return (changes.after if effect.after else changes.before).places


def place(span: Span, places: Places) -> str:
    found = places.of(span)
    return f"{found.file}:{found.line}"


def names(changes: Changes) -> list[tuple[str, str | None]]:
    """Each prompt's place, and its call's where that is all that tells two rows apart."""
    rows = [(effect, effect.latest.measure.layout, places_of(effect, changes)) for effect in changes.effects]
    keys = [(place(layout.prompt, places), *models(effect)) for effect, layout, places in rows]
    return [
        (key[0], place(layout.sink, places) if keys.count(key) > 1 else None)
        for key, (_, layout, places) in zip(keys, rows, strict=True)
    ]


def headline(changes: Changes) -> str:
    if not changes.effects:
        return "No prompt changes"
    total = changes.monthly_change
    if all(effect.monthly_change is None for effect in changes.effects):
        return f"{plural(len(changes.effects), 'prompt')} changed, at a price that is not known"
    course = f"{'rises' if total > 0 else 'falls'} by {dollars(abs(total))} a month" if total else "stays the same"
    return f"The bill {course}"


def failures(changes: Changes, level: Severity, budget: float | None) -> list[str]:
    reasons = []
    if lost := sum(effect.loses_cache for effect in changes.effects):
        reasons.append(f"{plural(lost, 'prompt')} {'is' if lost == 1 else 'are'} no longer cached")
    if failing := changes.failing_findings(level):
        reasons.append(f"{plural(len(failing), 'new finding')} at the level `{level}` or above")
    if budget is not None and changes.monthly_change > budget:
        reasons.append(f"the rise is over the budget of {dollars(budget)} a month")
    if unreadable := {problem.path for problem in changes.newly_unreadable}:
        reasons.append(f"{plural(len(unreadable), 'file')} cannot be read, so prompts may be missing")
    return reasons


def notes(changes: Changes, base: Base) -> Iterator[str]:
    yield f"Compared with {base.name} ({base.commit:.7})."
    effects = changes.effects
    for effect, (name, _) in zip(effects, names(changes), strict=True):
        if effect.doubt:
            yield f"`{name}` may have lost its cache, but does not fail the change: {effect.doubt}."
    traffics = [effect.latest.traffic for effect in effects if effect.monthly_change is not None]
    if assumed := sum(not traffic.origin and traffic.requests_per_month > 1 for traffic in traffics):
        which = "each prompt" if assumed == len(effects) else plural(assumed, "prompt")
        yield f"{ASSUMED_REQUESTS:,} requests a month are assumed for {which}; configure `traffic` to set them."
    if unpriced := len(effects) - len(traffics):
        yield f"The total leaves out {plural(unpriced, 'prompt')} with no known price; `--model` gives one to assume."
    if any(effect.latest.measure.history for effect in effects):
        yield "For a conversation, cached tokens and dollars include the history of an average turn."
    if unsized := sum(any(map(e.latest.measure.may_be_long, e.latest.measure.parts)) for e in effects):
        yield f"In {plural(unsized, 'prompt')}, text that the code does not show is not counted."
