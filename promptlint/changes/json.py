"""`promptlint changes`, for other programs."""

import json
from collections.abc import Sequence
from typing import Any

from promptlint.changes import wording
from promptlint.changes.effects import Changes, Effect
from promptlint.changes.git import Base
from promptlint.cost.scenarios import Estimate
from promptlint.reports.json import finding_entry, problem_entry


def render(changes: Changes, base: Base, failures: Sequence[str]) -> str:
    before, after = changes.before, changes.after
    document = {
        "version": 1,
        "base": base.commit,
        "monthly_change": round(changes.monthly_change, 6),
        "failures": failures,
        "new_findings": [finding_entry(finding, after.places) for finding in changes.new_findings],
        "fixed_findings": [finding_entry(finding, before.places) for finding in changes.fixed_findings],
        "prompts": [_prompt(effect, changes) for effect in changes.effects],
        "problems": [problem_entry(problem, after.places) for problem in after.report.problems],
    }
    return json.dumps(document, indent=2) + "\n"


def _prompt(effect: Effect, changes: Changes) -> dict[str, Any]:
    latest, places = effect.latest, wording.places_of(effect, changes)
    place = places.of(latest.measure.layout.prompt)
    return {
        "path": place.path,
        **({} if place.cell is None else {"cell": place.cell}),
        "line": place.line,
        "call": wording.place(latest.measure.layout.sink, places),
        "model": latest.measure.model.id,
        "status": effect.status,
        "cache_lost": effect.loses_cache,
        "requests_per_month": round(latest.traffic.requests_per_month),
        "before": effect.before and _side(effect.before),
        "after": effect.after and _side(effect.after),
    }


def _side(found: Estimate) -> dict[str, Any]:
    monthly = found.now.monthly
    return {
        "model": found.measure.model.id,
        "tokens": found.tokens,
        "floor": found.measure.model.floor.low,
        "over_floor": wording.over_floor(found),
        "cached_tokens": found.now.cached,
        "monthly": None if monthly is None else round(monthly, 6),
    }
