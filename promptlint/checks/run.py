"""Runs every rule. The findings are not merged yet, so that selection and suppressions come first."""

from collections.abc import Iterator, Sequence

from promptlint.checks import (
    cache_created_per_request,
    cache_hits_unobserved,
    clock_in_prefix,
    cold_fan_out,
    date_in_prefix,
    history_rewritten,
    history_unmarked,
    invalid_marker,
    locales_straddle_floor,
    marker_after_dynamic,
    marker_below_floor,
    missing_marker,
    prefix_below_floor,
    random_in_prefix,
    request_value_in_prefix,
    static_after_dynamic,
    tools_vary,
    unordered_in_prefix,
    volatile_cache_key,
)
from promptlint.config.settings import Settings
from promptlint.model.findings import Finding
from promptlint.model.layout import Analysis
from promptlint.providers.measure import Measure, measure

_LAYOUT_CHECKS = (
    clock_in_prefix.check,
    date_in_prefix.check,
    random_in_prefix.check,
    request_value_in_prefix.check,
    unordered_in_prefix.check,
    tools_vary.check,
    static_after_dynamic.check,
    history_rewritten.check,
    prefix_below_floor.check,
    missing_marker.check,
    marker_after_dynamic.check,
    invalid_marker.check,
    cold_fan_out.check,
    volatile_cache_key.check,
    history_unmarked.check,
    cache_created_per_request.check,
)


def run_checks(analysis: Analysis, settings: Settings) -> Iterator[Finding]:
    measures = [measure(layout, settings) for layout in analysis.layouts]
    for measured in measures:
        yield from check_layout(measured)
    yield from check_project(measures, analysis.reads_cache_usage)


def check_layout(measured: Measure) -> Iterator[Finding]:
    """The findings that depend on one layout alone."""
    for check in _LAYOUT_CHECKS:
        yield from check(measured)


def check_project(measures: Sequence[Measure], reads_cache_usage: bool) -> Iterator[Finding]:
    """The findings that compare layouts. Only those with a locale or a marker play a part."""
    yield from marker_below_floor.check(measures)
    yield from locales_straddle_floor.check(measures)
    if not reads_cache_usage:
        yield from cache_hits_unobserved.check(measures)
