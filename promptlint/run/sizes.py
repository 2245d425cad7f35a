"""Each prompt's stable prefix, set against its floor."""

from collections.abc import Iterable

from promptlint.config.settings import Settings
from promptlint.model.findings import PromptSize
from promptlint.model.layout import Layout
from promptlint.providers import plans
from promptlint.providers.measure import all_known, measure, size


def prompt_sizes(layouts: Iterable[Layout], settings: Settings) -> tuple[PromptSize, ...]:
    return tuple(sorted({_size(layout, settings) for layout in layouts}))


def _size(layout: Layout, settings: Settings) -> PromptSize:
    measured = measure(layout, settings)
    model, tokens, fixed = measured.model, size(measured.shared), size(plans.fixed(measured).shared)
    if measured.fills_floor(tokens):
        verdict = "over"
    elif all_known(measured.shared):
        verdict = "under" if measured.under_floor(measured.shared) else "near"
    else:
        verdict = "against"
    unknown = "" if all_known(measured.shared) else " and text of unknown size"
    floor = f"the {'' if model.floor_known else 'assumed '}floor of {model.floor}"
    summary = f"{tokens} stable tokens{unknown}, {verdict} {floor}" + (f" ({model.id})" if model.id else "")
    if fixed.low - tokens.low >= max(1, measured.tenth):
        summary += f"; {fixed} with all stable text first"
    return PromptSize(tokens.low, summary, layout.prompt, layout.sink)
