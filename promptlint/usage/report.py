"""What `promptlint usage` shows."""

import json
from collections.abc import Iterator, Sequence
from operator import add

from promptlint.reports.figures import dollars, paragraph, percent, short_count, some_of, table
from promptlint.reports.terminal import Style, clip, plural, safe
from promptlint.usage.logs import Logs
from promptlint.usage.shapes import Tokens
from promptlint.usage.tally import Group

_KINDS = ("input", "output", "cache_read", "cache_write")
# A measured hit rate this far under the predicted one is not explained by expiry or chance.
_SHORTFALL = 0.2
_FEW_REQUESTS = 20


def as_json(groups: Sequence[Group], logs: Logs) -> str:
    total = sum(group.total_tokens for group in groups) or 1
    rows = [
        {
            "key": group.key,
            "requests": group.requests,
            "tokens": {kind: getattr(group.tokens, kind) for kind in _KINDS},
            "share": group.total_tokens / total,
            "hit_rate": group.hit_rate,
            "predicted_hit_rate": group.predicted_hit_rate,
            "cost": round(group.cost, 9) if group.priced else None,
            "cost_uncached": round(group.cost_uncached, 9) if group.priced else None,
            "unpriced_requests": group.unpriced,
            "writes_never_read": group.never_reads,
        }
        for group in groups
    ]
    problems = [problem._replace(line=problem.line or 1)._asdict() for problem in logs.problems]
    return json.dumps({"version": 1, "groups": rows, "problems": problems, "skipped": logs.skipped}, indent=2) + "\n"


def as_text(groups: Sequence[Group], by: Sequence[str], logs: Logs, style: Style) -> str:
    if not groups:
        return "No requests.\n"
    total = _total(groups)
    predicts = any(group.timed for group in groups)
    heading = [" / ".join(by), "requests", "share", "input", "output", "read", "write", "hits", "predicted"]
    rows = [[*heading, "cost", "uncached"], *(_row(group, total) for group in groups)]
    if len(groups) > 1:
        rows.append(_row(total, total))
    rows = [row if predicts else row[:8] + row[9:] for row in rows]
    lines = [*table(rows, "<" + ">" * (len(rows[0]) - 1), style), ""]
    for warning in filter(None, map(_warning, groups)):
        first, *rest = paragraph(warning, style, "warning: ")
        lines += [style.paint("warning", "yellow", bold=True) + first.removeprefix("warning"), *rest]
    for note in _notes(groups, total, by, logs):
        lines += paragraph(note, style)
    return "\n".join([*lines, ""])


def shortfalls(groups: Sequence[Group], minimum: float) -> list[str]:
    return [
        f"error: {_name(group)} has a hit rate of {percent(group.hit_rate)}, under the minimum of {percent(minimum)}"
        for group in groups
        if group.falls_short_of(minimum)
    ]


def _total(groups: Sequence[Group]) -> Group:
    total = Group("total")
    for group in groups:
        total.requests += group.requests
        total.hits += group.hits
        total.unpriced += group.unpriced
        total.tokens = Tokens(*map(add, total.tokens, group.tokens))
        total.cost += group.cost
        total.cost_uncached += group.cost_uncached
    return total


def _name(group: Group) -> str:
    return "(none)" if group.key is None else clip(safe(group.key), 60)


def _row(group: Group, total: Group) -> list[str]:
    predicted = group.predicted_hit_rate
    partly = "+" if group.unpriced else ""
    return [
        _name(group),
        f"{group.requests:,}",
        percent(group.total_tokens / (total.total_tokens or 1)),
        *(short_count(getattr(group.tokens, kind)) for kind in _KINDS),
        percent(group.hit_rate),
        "" if predicted is None or not group.cacheable else percent(predicted),
        *(dollars(amount) + partly if group.priced else "?" for amount in (group.cost, group.cost_uncached)),
    ]


def _warning(group: Group) -> str | None:
    premium = group.cost - group.cost_uncached
    excess = f" That cost {dollars(premium)} more than no caching." if premium > 1e-9 else ""
    if group.never_reads:
        return f"{_name(group)} writes the cache and never reads it.{excess}"
    if excess:
        return f"{_name(group)} reads the cache too seldom to pay for its writes.{excess}"
    predicted = group.predicted_hit_rate or 0
    if group.cacheable >= max(_FEW_REQUESTS, group.requests / 2) and predicted - group.hit_rate >= _SHORTFALL:
        return (
            f"{_name(group)} hits on {percent(group.hit_rate)} of its requests, where one stable, cached prefix "
            f"would hit on {percent(predicted)}."
        )
    return None


def _notes(groups: Sequence[Group], total: Group, by: Sequence[str], logs: Logs) -> Iterator[str]:
    if all(group.key is None for group in groups):
        yield f"No line has the label `{'` or `'.join(by)}`."
    if total.unpriced:
        models = (stream.model for group in groups for stream in group.streams.values())
        names = sorted(
            {model.name or "(no model)" for model in models if not model.prices or model.prices.output is None}
        )
        yield (
            f"Costs leave out {plural(total.unpriced, 'request')} with no known price: {some_of(names)}. "
            "A row under `models` in the configuration sets one."
        )
    if timed := sum(group.timed for group in groups):
        untimed = total.requests - timed
        yield "Predicted: the hit rate of one stable prefix per group and model, sent at the logged times." + (
            f" It leaves out {plural(untimed, 'request')} with no readable time." if untimed else ""
        )
    else:
        yield "No line has a `timestamp` in ISO 8601 or Unix time, so no hit rate is predicted."
    if logs.skipped:
        yield f"Skipped {plural(logs.skipped, 'bad line')}."
