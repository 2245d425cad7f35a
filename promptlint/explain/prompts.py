"""Picks the requests to explain, and gathers what the rules say of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from promptlint.checks.merge import merge
from promptlint.checks.run import check_layout, check_project
from promptlint.config.settings import Settings
from promptlint.model.findings import Finding
from promptlint.model.layout import Layout
from promptlint.model.spans import Span
from promptlint.providers.measure import Measure, measure, size
from promptlint.reports.places import Places
from promptlint.run.suppressions import Suppressions
from promptlint.workspace.project import Project


class Explained(NamedTuple):
    measure: Measure
    findings: tuple[Finding, ...]
    silenced: tuple[Finding, ...]  # by a comment or the configuration


def explain(
    layouts: Sequence[Layout], everyone: Sequence[Layout], project: Project, settings: Settings
) -> list[Explained]:
    """Some rules compare a layout with others of the project, so `everyone` holds them all."""
    measures = [measure(layout, settings) for layout in layouts]
    sinks, chosen = {layout.sink for layout in layouts}, set(map(id, layouts))
    others = [measure(layout, settings) for layout in everyone if layout.sink in sinks and id(layout) not in chosen]
    across: dict[int, list[Finding]] = defaultdict(list)
    for finding in check_project([*measures, *others], reads_cache_usage=True):  # PCH406 is about no prompt
        across[id(finding.subjects[0].layout)].append(finding)
    suppressions = Suppressions(project)
    explained = []
    for measured in measures:
        shown, silenced = list[Finding](), list[Finding]()
        for finding in (*check_layout(measured), *across[id(measured.layout)]):
            enabled = settings.enabled(finding.code, finding.span.path) and not suppressions.hide(finding)
            level = settings.severities.get(finding.code, finding.severity)
            (shown if enabled else silenced).append(replace(finding, severity=level))
        explained.append(Explained(measured, tuple(merge(shown)), tuple(merge(silenced))))
    return sorted(explained, key=lambda one: (one.measure.layout.sink, one.measure.layout.prompt))


def variants(explained: Iterable[Explained]) -> list[list[Explained]]:
    """The requests that differ only in branches or callers, the one with the most to show first."""
    groups = defaultdict(list)
    for one in explained:
        layout = one.measure.layout
        groups[layout.sink, layout.prompt, one.measure.model.id, layout.locale].append(one)
    return [sorted(group, key=_interest, reverse=True) for group in groups.values()]


def passes_through(layout: Layout, path: str, line: int, places: Places) -> bool:
    """Whether a line holds a request's call, or any of its text, values or markers."""
    here = (places.of(span) for span in _spans(layout) if span and span.path == path)
    return any(place.line <= line <= place.end_line for place in here)


def _interest(one: Explained) -> tuple[list[int], int]:
    levels = sorted((finding.severity.rank for finding in one.findings), reverse=True)
    return levels, size(one.measure.parts).middle


def _spans(layout: Layout) -> Iterator[Span | None]:
    yield from (layout.sink, layout.model_span, *layout.calls)
    for block in layout.blocks:
        yield from (block.span, block.message_span, block.marker.span if block.marker else None)
    for segment in layout.segments():
        yield segment.span
        yield from (step.span for step in (segment.hole.trace if segment.hole else ()))
