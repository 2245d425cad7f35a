"""What `promptlint usage` shows."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from operator import add

from promptlint.reports.figures import dollars, paragraph, percent, short_count, some_of, table
from promptlint.reports.terminal import Style, plural
from promptlint.usage.chart import chart, moment, name_of
from promptlint.usage.logs import Logs
from promptlint.usage.records import PERIODS
from promptlint.usage.shapes import Tokens
from promptlint.usage.tally import Group, Tally
from promptlint.usage.timeline import FEW_REQUESTS, Loss, loss_in

_KINDS = ("input", "output", "cache_read", "cache_write")
# A measured hit rate this far under the predicted one is not explained by expiry or chance.
_SHORTFALL = 0.2
# A hit that reads less than this share of the prompt makes the hit rate misleading.
_SMALL_HIT = 0.25
_MAX_WARNINGS = 20


def as_json(tally: Tally, logs: Logs) -> str:
    total = sum(group.total_tokens for group in tally.groups) or 1
    rows = [
        {
            "key": group.key,
            "requests": group.requests,
            "tokens": {kind: getattr(group.tokens, kind) for kind in _KINDS},
            "share": group.total_tokens / total,
            "cached_share": group.cached_share,
            "hit_rate": group.hit_rate,
            "predicted_hit_rate": group.predicted_hit_rate,
            "cost": round(group.cost, 9) if group.priced else None,
            "cost_uncached": round(group.cost_uncached, 9) if group.priced else None,
            "unpriced_requests": group.unpriced,
            "writes_never_read": group.never_reads,
        }
        for group in tally.groups
    ]
    lost = [
        {
            "key": key,
            "since": datetime.fromtimestamp(after.start, UTC).isoformat(timespec="seconds"),
            "requests_since": after.requests,
            "cached_share_before": before.cached_share,
            "cached_share_since": after.cached_share,
        }
        for key, (before, after) in _losses(tally).items()
    ]
    report = {"version": 1, "groups": rows, "lost": lost, "unread_fields": list(logs.unread_counts)}
    return json.dumps(report | logs.files.as_json(), indent=2) + "\n"


def as_text(tally: Tally, logs: Logs, style: Style) -> str:
    groups = tally.groups
    if not groups:
        return "No requests.\n"
    total = _total(groups)
    heading = [" / ".join(tally.by), "requests", "share", "input", "output", "read", "write", "cached", "hits"]
    rows = [[*heading, "predicted", "cost", "uncached"], *(_row(group, total) for group in groups)]
    if len(groups) > 1:
        rows.append(_row(total, total))
    if not any(group.timed for group in groups):
        rows = [row[: len(heading)] + row[len(heading) + 1 :] for row in rows]
    lines = [*table(rows, "<" + ">" * (len(rows[0]) - 1), style), "", *chart(tally.timeline, style)]
    for warning in _warnings(tally):
        first, *rest = paragraph(warning, style, "warning: ")
        lines += [style.paint("warning", "yellow", bold=True) + first.removeprefix("warning"), *rest]
    for note in _notes(groups, total, tally.by, logs):
        lines += paragraph(note, style)
    return "\n".join([*lines, ""])


def shortfalls(groups: Sequence[Group], figure: str, minimum: float) -> list[str]:
    """`figure` is `hit_rate` or `cached_share`. A group with no request that is long enough to cache is exempt."""
    words = figure.replace("_", " ")
    if minimum and not groups:
        return [f"error: the logs hold no request, so there is no {words}"]
    return [
        f"error: {name_of(group.key)} has a {words} of {percent(share)}, under the minimum of {percent(minimum)}"
        for group in groups
        if group.cacheable and (share := getattr(group, figure)) < minimum
    ]


def _losses(tally: Tally) -> dict[str | None, Loss]:
    return {key: loss for key, periods in tally.timeline.series().items() if (loss := loss_in(periods))}


def _warnings(tally: Tally) -> Iterator[str]:
    losses = _losses(tally)
    for key, (before, after) in losses.items():
        yield (
            f"{name_of(key)}: the cache has been lost since {moment(after.start)} UTC. It served "
            f"{percent(before.cached_share)} of the input before, and {percent(after.cached_share)} in the "
            f"{after.requests:,} requests since."
        )
    others = [warning for group in tally.groups if group.series not in losses and (warning := _warning(group))]
    yield from others[:_MAX_WARNINGS]
    if others[_MAX_WARNINGS:]:
        yield f"{plural(len(others) - _MAX_WARNINGS, 'more group')} fall short too."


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


def _row(group: Group, total: Group) -> list[str]:
    predicted = group.predicted_hit_rate
    partly = "+" if group.unpriced else ""
    return [
        name_of(group.key),
        f"{group.requests:,}",
        percent(group.total_tokens / (total.total_tokens or 1)),
        *(short_count(getattr(group.tokens, kind)) for kind in _KINDS),
        percent(group.cached_share),
        percent(group.hit_rate),
        "" if predicted is None or not group.cacheable else percent(predicted),
        *(dollars(amount) + partly if group.priced else "?" for amount in (group.cost, group.cost_uncached)),
    ]


def _warning(group: Group) -> str | None:
    premium = group.cost - group.cost_uncached
    excess = f" That cost {dollars(premium)} more than no caching." if premium > 1e-9 else ""
    if group.never_reads:
        return f"{name_of(group.key)} writes the cache and never reads it.{excess}"
    if excess:
        return f"{name_of(group.key)} reads the cache too seldom to pay for its writes.{excess}"
    if group.hits and _hits_little(group):
        read, sent = group.tokens.cache_read // group.hits, group.tokens.prompt // group.requests
        return (
            f"{name_of(group.key)} hits on {percent(group.hit_rate)} of its requests, but a hit reads only "
            f"{read:,} of about {sent:,} input tokens. If more of them repeat, something early in the prompt changes."
        )
    predicted = group.predicted_hit_rate or 0
    if group.cacheable >= max(FEW_REQUESTS, group.requests / 2) and predicted - group.hit_rate >= _SHORTFALL:
        return (
            f"{name_of(group.key)} hits on {percent(group.hit_rate)} of its requests, where one stable, cached prefix "
            f"would hit on {percent(predicted)}."
        )
    return None


def _hits_little(group: Group) -> bool:
    return group.hit_rate >= 0.5 and group.cached_share < group.hit_rate * _SMALL_HIT


def _notes(groups: Sequence[Group], total: Group, by: Sequence[str], logs: Logs) -> Iterator[str]:
    if all(group.key is None for group in groups):
        labels = [label for label in by if label not in PERIODS]
        yield f"No line has the label `{'` or `'.join(labels)}`." if labels else "No line has a time to group by."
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
    if logs.unread_counts:
        yield f"The cached share may be too low. Not read: {some_of(f'`{name}`' for name in logs.unread_counts)}."
    if logs.passed_over:
        yield f"Passed over {plural(logs.passed_over, 'line')} with no new request, such as chunks and spans."
    if logs.files.skipped:
        yield f"Skipped {plural(logs.files.skipped, 'bad line')}."
