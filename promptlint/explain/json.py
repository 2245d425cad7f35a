"""Layouts, for other programs."""

import json
from collections.abc import Iterable
from typing import Any

from promptlint.explain.outcome import cache_use, gaps, outcome
from promptlint.explain.prompts import Explained
from promptlint.model.findings import Finding
from promptlint.model.layout import Marker
from promptlint.model.spans import Problem, Span
from promptlint.providers import Range
from promptlint.providers.measure import Part
from promptlint.providers.plans import fixed
from promptlint.providers.simulator import cases, simulate_turn
from promptlint.reports.places import Places


def render(explained: Iterable[Explained], problems: Iterable[Problem], places: Places) -> str:
    document = {
        "version": 1,
        "prompts": [_prompt(one, places) for one in explained],
        "problems": [
            {"path": places.path(p.path), "line": places.of_problem(p).line, "message": p.message, "fatal": p.fatal}
            for p in problems
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _prompt(one: Explained, places: Places) -> dict[str, Any]:
    measure, layout, use = one.measure, one.measure.layout, cache_use(one.measure)
    taken, other, condition = cases(measure)
    return {
        **_place(layout.sink, places),
        "call": layout.callee,
        "callers": [_place(span, places) for span in layout.calls],
        "reach": layout.reach,
        "locale": layout.locale.code if layout.locale else None,
        "model": measure.model.id,
        "model_basis": measure.model.basis if measure.model.id else None,
        "floor": measure.model.floor.high,
        "floor_known": measure.model.floor_known,
        "fully_known": layout.fully_known,
        "cut_short": layout.cut_short,
        "segments": [_segment(part, places) for part in measure.parts],
        "markers": [_marker(mark.end, mark.marker, places) for mark in measure.marks],
        "cached_segments": len(use.read),
        "caches_history": use.reads_history,
        "tokens": {
            "cacheable_now": _range(use.tokens),
            "cacheable_after_fix": _range(simulate_turn(fixed(taken)).tokens),
        },
        "otherwise": other and {"if": condition, "cacheable_now": _range(simulate_turn(other).tokens)},
        "outcome": outcome(measure),
        "findings": [
            *(_finding(finding, places, ignored=False) for finding in one.findings),
            *(_finding(finding, places, ignored=True) for finding in one.silenced),
        ],
        "not_understood": [
            {**(_place(gap.span, places) if gap.span else {}), "message": gap.message} for gap in gaps(measure)
        ],
    }


def _segment(part: Part, places: Places) -> dict[str, Any]:
    hole = part.hole
    value = hole and {
        "label": hole.label,
        "kind": hole.kind,
        "source": _place(hole.trace[0].span, places) if hole.trace else None,
    }
    return {
        "section": part.block.section,
        "role": part.block.role or None,
        "volatility": part.volatility,
        "text": None if hole else part.text,
        "tokens": None if hole else _range(part.tokens),
        "value": value,
        **_place(part.segment.span, places),
    }


def _marker(end: int, marker: Marker | None, places: Places) -> dict[str, Any]:
    if marker is None:
        return {"after_segments": end, "kind": "default", "ttl": None}
    return {"after_segments": end, "kind": marker.dialect, "ttl": marker.ttl, **_place(marker.span, places)}


def _finding(finding: Finding, places: Places, ignored: bool) -> dict[str, Any]:
    said = {"code": finding.code, "severity": finding.severity, "message": finding.message, "ignored": ignored}
    return {**said, **_place(finding.span, places)}


def _place(span: Span, places: Places) -> dict[str, Any]:
    place = places.of(span)
    cell = {} if place.cell is None else {"cell": place.cell}
    return {"path": place.path, **cell, "line": place.line, "column": place.column}


def _range(tokens: Range) -> dict[str, int]:
    return tokens._asdict()
