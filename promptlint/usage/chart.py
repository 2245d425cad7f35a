"""Draws the cached share over time, one line for each series."""

from datetime import UTC, datetime

from promptlint.reports.terminal import Style, clip, pad, plural, safe, width
from promptlint.usage.timeline import Timeline, regrouped

_BARS = "▁▂▃▄▅▆▇█"
_MAX_BARS = 60
_MAX_SERIES = 10


def chart(timeline: Timeline, style: Style) -> list[str]:
    """Nothing if the log is too short to show a course. A period with no request is blank."""
    seconds = timeline.length_for(_MAX_BARS)
    series = timeline.series()
    shown = {key: regrouped(periods, seconds) for key, periods in list(series.items())[:_MAX_SERIES]}
    numbers = {number for periods in shown.values() for number in periods}
    if len(numbers) < 3:
        return []
    span = range(min(numbers), max(numbers) + 1)
    margin = max(width(name_of(key)) for key in shown)
    lines = [style.paint(f"Cached share from {moment(span[0] * seconds)} UTC, {_length(seconds)} a bar", bold=True)]
    for key, periods in shown.items():
        bars = (_BARS[round(periods[n].cached_share * (len(_BARS) - 1))] if n in periods else " " for n in span)
        lines.append(f"{pad(name_of(key), margin)}  {''.join(bars)}".rstrip())
    if len(series) > len(shown):
        lines.append(f"and {len(series) - len(shown):,} more")
    return [*lines, ""]


def name_of(key: str | None) -> str:
    return "(none)" if key is None else clip(safe(key), 60)


def moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M")


def _length(seconds: int) -> str:
    size, unit = next(pair for pair in ((86_400, "day"), (3_600, "hour"), (60, "minute")) if seconds >= pair[0])
    return plural(seconds // size, unit)
