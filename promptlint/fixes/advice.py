"""Says exactly which lines to move, and where to, when no edit is offered."""

from promptlint.fixes import cuts, prose
from promptlint.fixes.code import Unfixable
from promptlint.fixes.relocation import block_of
from promptlint.model.findings import Finding
from promptlint.model.layout import Layout, Segment
from promptlint.model.spans import Span


def by_hand(finding: Finding, reason: str) -> str:
    layout, value = finding.subjects[0]
    refusal = f"There is no automatic fix, since {reason}."
    if value is None or finding.code not in ("PCH101", "PCH102", "PCH103", "PCH104", "PCH201"):
        return refusal
    if value.span.path.endswith(".ipynb"):  # its lines are counted through all cells, which no editor shows
        return refusal
    return f"{refusal} By hand: move {_lines(layout, value)} {_goal(layout, value, finding.code)}."


def _lines(layout: Layout, value: Segment) -> str:
    span = value.span
    first, last = span.line, span.end_line
    try:
        read = cuts.reading(block_of(layout, value))
        found = prose.passage(read.text, read.index(value))
    except Unfixable:
        return f"the value at {_place(span)}, with the words that explain it,"
    starts: dict[int, int] = {}
    for at in range(*found):
        segment = read.segments[at]
        if segment.span.path == span.path and not read.text[at].isspace():
            # A segment's line breaks are the file's only if there are as many in each.
            is_verbatim = segment.text.count("\n") == segment.span.end_line - segment.span.line
            if id(segment) not in starts:
                starts[id(segment)] = read.index(segment)
            ahead = read.text[starts[id(segment)] : at].count("\n") if is_verbatim else 0
            if abs((line := segment.span.line + ahead) - span.line) <= read.text.count("\n", *found):
                first, last = min(first, line), max(last, line)
    words = " ".join(prose.with_ellipses(read.text[slice(*found)]).split())
    quoted = f' ("{words if len(words) <= 60 else words[:57] + "..."}")' if words.strip(". ") else ""
    return f"{_place(span._replace(line=first))}{f'-{last}' * (last > first)}{quoted}"


def _goal(layout: Layout, value: Segment, code: str) -> str:
    if code == "PCH201":
        behind = list(layout.segments())
        text = max(behind[behind.index(value) :], key=lambda segment: len(segment.text))
        return f"behind the text that ends at {text.span.path}:{text.span.end_line}" if text.text else "to the end"
    last = layout.blocks[-1]
    if last.role == "user" and value not in last.segments:
        return f"to the end of the user's message at {_place(last.message_span or last.span)}"
    if layout.reach in ("request", "messages"):
        return f"to the end of the last user message that is sent at {_place(layout.sink)}"
    return "to where the user's message is built"


def _place(span: Span) -> str:
    return f"{span.path}:{span.line}"
