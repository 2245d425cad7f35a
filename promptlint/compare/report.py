"""What `promptlint compare` shows, and what `assert_cacheable` raises."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from promptlint.compare.differences import Difference
from promptlint.compare.groups import Group
from promptlint.compare.pairs import Outcome
from promptlint.model.layout import Kind
from promptlint.reports.figures import dollar_range, paragraph, percent
from promptlint.reports.places import Place
from promptlint.reports.terminal import Style, clip, pad, plural, safe, width
from promptlint.usage.files import Files

Locate = Callable[[Difference], list[Place]]

_LEAD = 30  # cells of shared text ahead of a value
_ADVICE = {
    Kind.ORDER: "Sort them, so that they come in the same order every time.",
    Kind.CONFIG: "Send the same value on the requests that should share a cache.",
    Kind.HISTORY: "Only append to the history. If it must shrink, drop many turns at once, and seldom.",
}


def as_json(groups: Sequence[Group], locate: Locate, files: Files) -> str:
    rows = [_group(group, locate) for group in groups]
    return json.dumps({"version": 1, "groups": rows, **files.as_json()}, indent=2) + "\n"


def _group(group: Group, locate: Locate) -> dict[str, Any]:
    example, dollars = group.example, group.dollars
    difference = example and example.difference
    counts = {"repeated_tokens": "repeated", "cached_tokens": "read", "lost_tokens": "lost"}
    return {
        "first_request": group.first,
        "model": group.model.name or None,
        "floor": group.model.floor.low,
        "requests": group.requests,
        "requests_losing": len(group.losing),
        "tokens": group.mean("tokens") if example else group.tokens,
        **{key: group.mean(count) if example else None for key, count in counts.items()},
        "dollars_per_million": dollars and {"low": round(dollars[0], 2), "high": round(dollars[1], 2)},
        "needs_marker": bool(example and example.needs_marker),
        "difference": {
            "requests": [example.earlier, example.later],
            "field": difference.field,
            "offset": difference.offset,
            "kind": difference.kind,
            "description": difference.what,
            "text_ahead": difference.ahead,
            "values": [difference.earlier, difference.later],
            "written_at": [{"path": place.path, "line": place.line} for place in _places(example, locate)],
        }
        if example and difference
        else None,
    }


def as_text(groups: Sequence[Group], locate: Locate, style: Style) -> str:
    lines = [line for group in groups if group.outcomes for line in (*describe(group, locate, style), "")]
    losing, alone = sum(bool(group.losing) for group in groups), sum(not group.outcomes for group in groups)
    closing = f"{plural(sum(group.requests for group in groups), 'request')} of {plural(len(groups), 'prompt')}"
    closing += f"; {losing:,} {'loses' if losing == 1 else 'lose'} the cache." if losing else "."
    if alone:
        closing += f" {plural(alone, 'request')} had no other for the same model that starts alike."
    return "\n".join([*lines, *paragraph(closing, style), ""])


def describe(group: Group, locate: Locate, style: Style) -> list[str]:
    example, model = group.example, group.model
    assert example
    heading = f"{plural(group.requests, 'request')} to {clip(safe(model.name), 60) or 'an unnamed model'}: "
    opening = clip(safe(" ".join(group.opening.split())), max(20, style.columns - width(heading) - 2))
    lines = [style.paint(heading, bold=True) + f'"{opening}"']
    tokens, repeated, read = (group.mean(count) for count in ("tokens", "repeated", "read"))
    sizes = f"Of about {tokens:,} tokens, {min(tokens, repeated):,} repeat, and {min(tokens, read):,} can be read"
    lines += paragraph(f"{sizes} from the cache ({percent(min(1, read / (tokens or 1)))}).", style, "  ")
    if difference := example.difference:
        lines += paragraph(f"The first difference is {difference.what}, in `{difference.field}`:", style, "  ")
        lines += _excerpts(example, difference, style)
        if places := _places(example, locate):
            found = " or ".join(f"{place.file}:{place.line}" for place in places)
            lines += paragraph(f"The text around it is written at {found}.", style, "  ")
    for label, sentence in _verdict(group, example):
        first, *rest = paragraph(sentence, style, f"  {label}: ")
        lines += [first.replace(label, style.paint(label, "red" if label == "error" else "cyan", bold=True), 1), *rest]
    return lines


def _places(example: Outcome, locate: Locate) -> list[Place]:
    """A difference that loses nothing is the request's own input, and needs no place."""
    return locate(example.difference) if example.difference and example.loses_floor else []


def _excerpts(example: Outcome, difference: Difference, style: Style) -> list[str]:
    names = safe(example.earlier), safe(example.later)
    margin = max(map(width, names))
    lead = safe(difference.ahead)
    lead = lead if width(lead) <= _LEAD else clip(lead[::-1], _LEAD)[::-1]
    room = max(_LEAD, style.columns - margin - width(lead) - 6)
    rows = zip(names, (difference.earlier, difference.later), strict=True)
    lines = [f"    {pad(name, margin)}  {lead}{clip(safe(value), room)}" for name, value in rows]
    return [*lines, " " * (6 + margin + width(lead)) + style.paint("^", "red", bold=True)]


def _verdict(group: Group, example: Outcome) -> Iterator[tuple[str, str]]:
    model = group.model
    if group.losing:
        cost = f", which costs {dollar_range(*group.dollars)} per million requests" if group.dollars else ""
        count = f"{len(group.losing):,} of {len(group.outcomes):,} requests" if group.requests > 2 else "The second"
        lost = sum(found.lost for found in group.losing) // len(group.losing)
        yield "error", f"{count} {'pay' if group.losing[1:] else 'pays'} again for {lost:,} repeated tokens{cost}."
        yield "help", _advice(example)
    elif model.activation == "none":
        yield "note", f"Nothing is cached on {model.title}."
    elif example.condition and example.lost:
        yield "note", f"{example.lost:,} more tokens are read if {example.condition}. A marker makes that certain."
    elif not group.mean("read"):
        yield "note", f"What repeats is too short: the floor is {model.floor} tokens."
    if group.never_cached:
        yield "note", f"This model never caches `instructions`, which hold {group.never_cached:,} tokens."
    if not model.floor_known:
        remedy = "`--model` names the model" if not model.name else "`--floor` sets another"
        yield "note", f"A floor of {model.floor} tokens is assumed; {remedy}."


def _advice(example: Outcome) -> str:
    difference = example.difference
    advice = []
    if difference and (example.stranded or not example.needs_marker):
        advice.append(_ADVICE.get(difference.kind, "Move what changes behind all the text that repeats."))
    if example.needs_marker:
        advice.append("End a block where the repeated text ends, and put a cache marker on it.")
    return " ".join(advice)
