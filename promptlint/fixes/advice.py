"""Says why a finding has no edit, and which lines to move by hand."""

import re

from promptlint.fixes import meaning, passages
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.sentences import VALUE
from promptlint.fixes.written import Reading, Writings
from promptlint.model.errors import SourceError
from promptlint.model.findings import Finding
from promptlint.model.layout import Layout

_LONGEST_QUOTE = 60


def by_hand(finding: Finding, codebase: Codebase, reason: str = "") -> str:
    """The finding's whole help. There is no reason if no fix was planned."""
    layout, value = finding.subjects[0]
    refusal = f" There is no automatic fix, since {reason}." if reason else ""
    block = next((one for one in layout.blocks if value in one.segments and one.section != "tools"), None)
    if block is None or value is None or finding.code.startswith(("PCH105", "PCH4")):
        return f"{finding.help}{refusal}"
    try:
        reading = Reading(block, Writings(codebase))
        passage = passages.around(reading.text, next(at for at, one in reading.values.items() if one == value))
        source = codebase.source_at(value.span)
        spots = filter(None, map(reading.spot, (passage.start, passage.end - 1)))
        lines = [
            source.position(spot.written.place(spot.start)[0])[0] for spot in spots if spot.written.source is source
        ]
    except (Unfixable, SourceError, RecursionError):
        return f"{finding.help}{refusal}"
    text = passage.of(reading.text)
    # How far apart they are counts, and so does a comment between them.
    top, bottom = min([*lines, value.span.line]), max([*lines, value.span.line])
    codebase.seen.spans.add(value.span._replace(line=top, end_line=bottom))
    lines = [line for line in lines if abs(line - value.span.line) <= text.count("\n")]
    first, last = min([*lines, value.span.line]), max([*lines, value.span.end_line])
    words = " ".join(re.sub(f"{VALUE}+", "...", text).split())
    quoted = f' ("{words if len(words) <= _LONGEST_QUOTE else words[: _LONGEST_QUOTE - 3] + "..."}")' * bool(
        words.strip(". ")
    )
    where = codebase.lines(value.span.path, first, last) + quoted
    if block.section != "system":
        return f"{finding.help}{refusal} By hand: reword {where} so that it can follow the stable text."
    if _has_data(layout):
        return (
            f"Keep it out of the user's message, which is data.{refusal} By hand: put {where} behind the stable text."
        )
    if meaning.is_fact(text, reading.values_in(passage)):
        return f"{finding.help}{refusal} By hand: move {where} {_to_user(layout, codebase)}."
    # An instruction would end up where the user can imitate it.
    return f"{finding.help}{refusal} By hand: reword {where} so that any instruction keeps the system role."


def _has_data(layout: Layout) -> bool:
    return layout.blocks[-1].role == "user" and meaning.is_data(layout, layout.blocks[-1])


def _to_user(layout: Layout, codebase: Codebase) -> str:
    last = layout.blocks[-1]
    if last.role == "user":
        span = last.message_span or last.span
        return f"to the end of the user's message at {codebase.lines(span.path, span.line)}"
    if layout.reach in ("request", "messages"):
        sink = codebase.lines(layout.sink.path, layout.sink.line)
        return f"to the end of the last user message that is sent at {sink}"
    return "to where the user's message is built"
