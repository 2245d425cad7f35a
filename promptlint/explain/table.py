"""The parts of a request, a row each, under the section or message that they belong to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.explain.outcome import cache_use
from promptlint.explain.paces import Pace, pace
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span
from promptlint.providers.measure import Mark, Measure, Part, size
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, clip, pad, safe, width

_LEAST_CONTENT = 16


class Row(NamedTuple):
    heading: str
    pace: Pace
    tokens: str
    changes: str
    content: str
    origin: str
    end: int  # how many parts it and the rows above it hold


def draw(measure: Measure, places: Places, cells: int, style: Style) -> Iterator[str]:
    stop = len(cache_use(measure).read)
    rows = [_row(measure, parts, places) for parts in _grouped(measure, stop)]
    titles = Row("", Pace(0, " ", "", ""), "tokens", "changes", "text or value", "from", 0)
    if max((width(row.origin) for row in rows), default=0) > cells // 4:
        rows = [row._replace(origin=row.origin.rpartition("/")[2]) for row in rows]
    headings, tokens, changes, _, origins = (
        max(map(width, column))
        for column in zip(
            *((r.heading, r.tokens, r.changes, r.content, r.origin) for r in (titles, *rows)), strict=True
        )
    )
    room = cells - headings - tokens - changes - 10
    origins = min(origins, max(room // 2, len(titles.origin) + 4))
    contents = max(_LEAST_CONTENT, room - origins)

    def line(row: Row, heading: str) -> str:
        origin = clip(row.origin[::-1], origins)[::-1]
        content = pad(clip(row.content, contents), contents)
        glyph = style.paint(row.pace.glyph, row.pace.colour or None)
        return f"{heading:{headings}}  {glyph} {row.tokens:>{tokens}}  {row.changes:{changes}}  {content}  {origin}"

    yield style.paint(line(titles, ""), bold=True)
    previous = ""
    for row in rows:
        yield line(row, "" if row.heading == previous else row.heading)
        previous = row.heading
        events = [_marker(mark) for mark in measure.marks if mark.end == row.end]
        events += ["caching stops"] if stop == row.end else []
        if events:
            yield style.paint(f"{'':{headings}}  -- {clip(safe('; '.join(events)), cells - headings - 5)}", bold=True)


def origin(part: Part) -> Span:
    """Where text is written, or where a value comes from."""
    if part.hole and part.hole.trace:
        return part.hole.trace[0].span
    return next((segment.span for segment in part.segments if segment.text.strip()), part.segment.span)


def _grouped(measure: Measure, stop: int) -> Iterator[Sequence[Part]]:
    """Text that follows text from the same file shares its row, and white space joins the row above."""
    cuts = {stop, *(mark.end for mark in measure.marks)}
    row: list[Part] = []
    for part in measure.parts:
        if row and (part.position in cuts or not _continues(row, part)):
            yield row
            row = []
        row.append(part)
    if row:
        yield row


def _continues(row: Sequence[Part], part: Part) -> bool:
    first = row[0]
    if part.hole or _heading(first) != _heading(part):
        return False
    if not part.text.strip():
        return True
    same_message = part.block.section == "tools" or part.block.message == first.block.message
    return not first.hole and same_message and origin(first).path == origin(part).path


def _row(measure: Measure, parts: Sequence[Part], places: Places) -> Row:
    first, place = parts[0], places.of(origin(parts[0]))
    if first.hole:
        kind = "" if first.kind is Kind.UNKNOWN or first.block.kind == "history" else f" ({first.kind})"
        tokens, content = "", "{" + " ".join(first.hole.label.split()) + "}" + kind
    else:
        tokens, content = str(size(parts)), " ".join("".join(part.text for part in parts)[:400].split())
    source = safe(f"{place.file}:{place.line}")
    changes = _changes(measure, first)
    return Row(_heading(first), pace(measure, first), tokens, changes, safe(content), source, parts[-1].position + 1)


def _heading(part: Part) -> str:
    if part.block.role == "schema":
        return "schema"
    return part.block.section if part.block.section != "messages" else part.block.role or "messages"


def _changes(measure: Measure, part: Part) -> str:
    if part.block.kind == "history":
        return "rewritten" if part.block.rewrite else "grows"
    if part.volatility.changes:
        return "per batch" if measure.shared_by_batch(part) else f"per {part.volatility}"
    return "never" if part.volatility is Volatility.STABLE else "unknown"


def _marker(mark: Mark) -> str:
    if mark.marker is None:
        return "default breakpoint"
    details = [mark.marker.dialect, mark.marker.ttl, "top-level" * mark.on_request]
    return f"marker ({', '.join(filter(None, details))})"
