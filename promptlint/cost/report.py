"""What `promptlint cost` shows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from promptlint.cost.assumptions import COMMON, assumptions, verdicts
from promptlint.cost.ranking import Priced
from promptlint.cost.scenarios import Scenario
from promptlint.model.spans import Span
from promptlint.reports.figures import dollar_range, paragraph, percent, table
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, clip, safe

MAX_DETAILED = 10


def as_json(prompts: Sequence[Priced], places: Places) -> str:
    return json.dumps({"version": 1, "prompts": [_entry(prompt, places) for prompt in prompts]}, indent=2) + "\n"


def as_text(prompts: Sequence[Priced], places: Places, style: Style) -> str:
    if not prompts:
        return "No prompts found.\n"
    lines = [*_ranking(prompts, places, style), ""] if len(prompts) > 1 else []
    priced = [prompt for prompt in prompts if prompt.estimate.savings]
    for prompt in priced[:MAX_DETAILED] or prompts[:1]:
        lines += [*_details(prompt, places, style), ""]
    if len(priced) > MAX_DETAILED:
        lines += paragraph(
            f"Only {MAX_DETAILED} are shown in full. Name a file, or use --format json, for more.", style
        )
    if len(prompts) > max(1, len(priced)):
        lines += paragraph("A ? means that the model or its price is not known; --model gives one to assume.", style)
    return "\n".join([*lines, *paragraph(COMMON, style), ""])


def _ranking(prompts: Sequence[Priced], places: Places, style: Style) -> list[str]:
    estimates = [prompt.estimate for prompt in prompts]
    layouts = [found.measure.layout for found in estimates]
    columns = {
        "prompt": [_place(layout.prompt, places) for layout in layouts],
        "call": [_place(layout.sink, places) for layout in layouts],
        "model": [clip(found.measure.model.name or "?", 30) for found in estimates],
        "requests": [f"{found.traffic.requests_per_month:,.0f}" for found in estimates],
        "now": [_money(found.now.amounts) for found in estimates],
        "fixed": [_money(found.fixed.amounts) for found in estimates],
        "padded": [_money(found.padded.amounts) if found.padded and found.savings else "" for found in estimates],
        "saves a month": [_money(found.savings) for found in estimates],
    }
    if len(set(zip(columns["prompt"], columns["model"], strict=True))) == len(prompts):
        del columns["call"]
    if len(set(columns["requests"])) == 1:
        del columns["requests"]
    if not any(columns["padded"]):
        del columns["padded"]
    align = "".join("<" if name in ("prompt", "call", "model") else ">" for name in columns)
    return table([list(columns), *zip(*columns.values(), strict=True)], align, style)


def _details(prompt: Priced, places: Places, style: Style) -> Iterator[str]:
    found = prompt.estimate
    layout, model = found.measure.layout, found.measure.model
    sent = f", sent at {_place(layout.sink, places)}" + (f" to {model.name}" if model.name else "")
    yield style.paint(safe(_place(layout.prompt, places)), bold=True) + safe(sent)
    rows = [["", "cached tokens", "hit rate", "a month", "saves"]]
    for scenario in _scenarios(prompt):
        savings = [found.now.amounts[i] - amount for i, amount in enumerate(scenario.amounts)]
        rows.append(
            [
                scenario.name,
                f"{scenario.cached:,}",
                percent(scenario.hit_rate) if scenario.cached else "-",
                _money(scenario.amounts),
                "" if scenario is found.now else _money(savings),
            ]
        )
    yield from (f"  {line}" for line in table(rows, "<>>>>", style))
    for verdict in verdicts(found):
        yield from (style.paint(line, "yellow") for line in paragraph(verdict, style, "  ! "))
    for sentence in assumptions(prompt):
        yield from paragraph(sentence, style, "  - ")


def _scenarios(prompt: Priced) -> Iterable[Scenario]:
    found = prompt.estimate
    return filter(None, (found.now, found.fixed, found.padded, *found.options))


def _place(span: Span, places: Places) -> str:
    place = places.of(span)
    return f"{place.file}:{place.line}"


def _money(amounts: Sequence[float]) -> str:
    return dollar_range(min(amounts), max(amounts)) if amounts else "?"


def _entry(prompt: Priced, places: Places) -> dict[str, Any]:
    found = prompt.estimate
    place = places.of(found.measure.layout.prompt)
    return {
        "path": place.path,
        **({} if place.cell is None else {"cell": place.cell}),
        "line": place.line,
        "call": _place(found.measure.layout.sink, places),
        "model": found.measure.model.id,
        "requests_per_month": round(found.traffic.requests_per_month),
        "hit_rate": round(found.fixed.hit_rate, 6),
        "monthly_now": _rounded(found.now.amounts[:1]),
        "monthly_fixed": _rounded(found.fixed.amounts[:1]),
        "monthly_padded": _rounded(found.padded.amounts[:1] if found.padded else ()),
        "monthly_saving": _rounded(found.savings[:1]),
        "scenarios": [
            {
                "name": scenario.name,
                "cached_tokens": scenario.cached,
                "hit_rate": round(scenario.hit_rate, 6),
                "monthly": _rounded(scenario.amounts[:1]),
                "monthly_low": _rounded(sorted(scenario.amounts)[:1]),
                "monthly_high": _rounded(sorted(scenario.amounts)[-1:]),
            }
            for scenario in _scenarios(prompt)
        ],
        "warnings": list(verdicts(found)),
        "assumptions": assumptions(prompt),
    }


def _rounded(amount: Sequence[float]) -> float | None:
    return round(amount[0], 6) if amount else None
