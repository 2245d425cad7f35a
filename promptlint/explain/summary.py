"""Every prompt on one line."""

from collections.abc import Sequence

from promptlint.explain.outcome import cached_tokens, gaps
from promptlint.explain.prompts import Explained, variants
from promptlint.model.spans import Span
from promptlint.providers.measure import Measure, all_known, size
from promptlint.providers.simulator import cases, simulate_turn
from promptlint.reports.figures import fitted_table, paragraph
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, clip, plural

_MODEL_CELLS = 18
_GAP_CELLS = 18
_LEGEND = (
    "Stable is the text ahead of the first change, and cached is what a call reads of it; + is text of unknown size. "
    "A floor with ? is assumed, and a model with * may be another. `promptlint explain FILE:LINE` draws one prompt."
)


def render(explained: Sequence[Explained], unread: Sequence[Span], places: Places, style: Style) -> str:
    def where(span: Span) -> str:
        place = places.of(span)
        return f"{place.file}:{place.line}"

    rows = [(where(group[0].measure.layout.prompt), *_cells(group[0].measure)) for group in variants(explained)]
    rows = list(dict.fromkeys(rows))
    calls = [(where(span), "?", "", "", "the call was not read") for span in unread]
    lines = fitted_table(
        [("prompt", "model", "stable/floor", "cached", "not understood"), *rows, *calls], "<<>><", style
    )
    prompts = len({one.measure.layout.prompt for one in explained})
    return "\n".join([*lines, "", *paragraph(f"{plural(prompts, 'prompt')}. {_LEGEND}", style), ""])


def _cells(measure: Measure) -> tuple[str, str, str, str]:
    model, shared = measure.model, measure.shared
    floor = "none" if model.activation == "none" else f"{model.floor.high:,}{'' if model.floor_known else '?'}"
    stable = f"{size(shared).middle:,}{'' if all_known(shared) else '+'}/{floor}"
    cached = " or ".join(dict.fromkeys(_cached(case) for case in cases(measure)[:2] if isinstance(case, Measure)))
    first, *rest = list(dict.fromkeys(gap.subject for gap in gaps(measure))) or [""]
    more = f" +{len(rest)}" if rest else ""
    name = clip(model.name or "?", _MODEL_CELLS) + "*" * (model.basis != "code")
    return name, stable, cached, clip(first, _GAP_CELLS - len(more)) + more


def _cached(case: Measure) -> str:
    use, tokens = simulate_turn(case), cached_tokens(case)
    if use.reads_history:
        return f"{tokens:,}+history" if tokens else "history"
    return f"{tokens:,}{'+' if any(map(case.may_be_long, use.read)) else ''}"
