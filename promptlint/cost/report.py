"""What `promptlint cost` shows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from promptlint.cost.assumptions import COMMON, assumptions, verdicts
from promptlint.cost.ranking import Priced, total
from promptlint.cost.scenarios import Scenario
from promptlint.cost.traffic import ASSUMED_REQUESTS
from promptlint.model.spans import Span
from promptlint.reports.figures import dollar_range, dollars, fitted_table, paragraph, percent, short_count, table
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, clip, plural

MAX_COLUMNS = 100
MAX_DETAILED = 3
MAX_RANKED = 20
_MODEL_CELLS = 20


def as_json(prompts: Sequence[Priced], places: Places) -> str:
    priced, now, saving = total(prompts)
    amounts = {"monthly_now": now, "monthly_fixed": now - saving, "monthly_saving": saving}
    whole = {**{key: round(amount, 6) for key, amount in amounts.items()}, "prompts_priced": priced}
    document = {"version": 1, "prompts": [_entry(prompt, places) for prompt in prompts], "total": whole}
    return json.dumps(document, indent=2) + "\n"


def as_text(prompts: Sequence[Priced], places: Places, style: Style, summary: bool = False) -> str:
    if not prompts:
        return "No prompts found.\n"
    style = style._replace(columns=min(style.columns, MAX_COLUMNS))
    priced = [prompt for prompt in prompts if prompt.estimate.savings]
    lines = [] if summary else _in_full(priced or prompts[:1], places, style)
    if summary or len(prompts) > 1:
        lines += [*_ranking((priced or prompts)[:MAX_RANKED], places, style), ""]
    return "\n".join([*lines, *_total(prompts, style), ""])


def _in_full(prompts: Sequence[Priced], places: Places, style: Style) -> list[str]:
    lines = [line for prompt in prompts[:MAX_DETAILED] for line in (*_details(prompt, places, style), "")]
    more = " Name a file, or use --format json, to see another prompt in full." * (len(prompts) > MAX_DETAILED)
    return [*lines, *paragraph(COMMON + more, style), ""]


def _total(prompts: Sequence[Priced], style: Style) -> list[str]:
    priced, now, saving = total(prompts)
    sentences = []
    if priced > MAX_RANKED:
        sentences.append(f"The first {MAX_RANKED} of {priced:,} prompts are listed.")
    if left_out := len(prompts) - priced:
        sentences.append(f"Left out, with no known model or price: {plural(left_out, 'prompt')}. --model gives one.")
    if len(prompts) > 1 and not any(prompt.estimate.traffic.origin for prompt in prompts):
        sentences.append(f"The traffic is assumed: {ASSUMED_REQUESTS:,} requests a month for each prompt.")
    lines = [line for sentence in sentences for line in paragraph(sentence, style)]
    if priced:
        share = f" ({saving / now:.0%})" if now else ""
        said = f"Total: {dollars(now)} a month now, {dollars(now - saving)} fixed. Saves {dollars(saving)}{share}."
        lines += [style.paint(line, bold=True) for line in paragraph(said, style)]
    return lines


def _ranking(prompts: Sequence[Priced], places: Places, style: Style) -> list[str]:
    """By the best estimate; the details have the ranges."""
    estimates = [prompt.estimate for prompt in prompts]
    layouts = [found.measure.layout for found in estimates]
    columns = {
        "prompt": [_place(layout.prompt, places) for layout in layouts],
        "call": [_place(layout.sink, places) for layout in layouts],
        "model": [clip(found.measure.model.name or "?", _MODEL_CELLS) for found in estimates],
        "requests": [short_count(round(found.traffic.requests_per_month)) for found in estimates],
        "now": [_money(found.now.amounts[:1]) for found in estimates],
        "fixed": [_money(found.best.amounts[:1]) for found in estimates],
        "saves": [_money(found.savings[:1]) for found in estimates],
        "": ["padded" if found.best is found.padded else "" for found in estimates],
    }
    if len(set(zip(columns["prompt"], columns["model"], strict=True))) == len(prompts):
        del columns["call"]
    if len(set(columns["requests"])) == 1:
        del columns["requests"]
    if not any(columns[""]):
        del columns[""]
    align = "".join("<" if name in ("prompt", "call", "model") else ">" for name in columns)
    return fitted_table([list(columns), *zip(*columns.values(), strict=True)], align, style, 1 + ("call" in columns))


def _details(prompt: Priced, places: Places, style: Style) -> Iterator[str]:
    found = prompt.estimate
    layout, model = found.measure.layout, found.measure.model
    start, call = (clip(_place(span, places)[::-1], style.columns - 1)[::-1] for span in (layout.prompt, layout.sink))
    heading = f"{start}, sent at {call}" + (f" to {model.name}" if model.name else "")
    yield from (style.paint(line, bold=True) for line in paragraph(heading, style))
    rows = [["", "cached tokens", "hit rate", "a month", "saves"]]
    for scenario in _scenarios(prompt):
        savings = [found.now.amounts[i] - amount for i, amount in enumerate(scenario.amounts)]
        rows.append(
            [
                scenario.name,
                f"{scenario.cached:,}",
                percent(scenario.hit_rate) if scenario.cached else "-",
                _money(scenario.amounts),
                "" if scenario in (found.now, found.otherwise) else _money(savings),
            ]
        )
    yield from (f"  {line}" for line in table(rows, "<>>>>", style))
    for verdict in verdicts(found):
        yield from (style.paint(line, "yellow") for line in paragraph(verdict, style, "  ! "))
    for sentence in assumptions(prompt):
        yield from paragraph(sentence, style, "  - ")


def _scenarios(prompt: Priced) -> Iterable[Scenario]:
    found = prompt.estimate
    return filter(None, (found.now, found.otherwise, found.fixed, found.padded, *found.options))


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
