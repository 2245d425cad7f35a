"""Findings drawn for people: the code, where the value came from, what is lost and what to do."""

from collections import defaultdict
from collections.abc import Sequence

from promptlint.model.findings import Finding, Report, Severity
from promptlint.model.spans import Span, Step
from promptlint.reports import excerpts, patches
from promptlint.reports.concise import one_line
from promptlint.reports.excerpts import Label
from promptlint.reports.places import Places
from promptlint.reports.summary import closing_lines, remarks
from promptlint.reports.terminal import SEVERITY_COLOURS, Style, safe, wrap
from promptlint.run.fixing import FEW_FINDINGS

_MAX_STEPS = 4  # between the source and the call; JSON has them all


def render(report: Report, places: Places, style: Style) -> str:
    full, notes = [], defaultdict(list)
    for finding in report.findings:
        if finding.severity is Severity.NOTE and len(report.findings) > FEW_FINDINGS:
            notes[finding.prompt or finding.span].append(finding)
        else:
            full.append(_finding(finding, places, style))
    lines = [_notes_of_prompt(findings, places, style) for findings in notes.values()]
    paragraphs = [*full, lines, closing_lines(report, places, style)]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _notes_of_prompt(notes: Sequence[Finding], places: Places, style: Style) -> str:
    first, *rest = notes
    codes = ", ".join(sorted({note.code for note in rest}))
    return one_line(first, places, style) + (f" and {len(rest)} more ({codes})" if rest else "")


def _finding(finding: Finding, places: Places, style: Style) -> list[str]:
    colour = SEVERITY_COLOURS[finding.severity]
    labels = _labels(finding)
    changes = patches.changes(finding.fix, places) if finding.fix else []
    numbers = [*(places.of(label.span).line + 1 for label in labels), *(change.last_line for change in changes)]
    gutter = excerpts.Gutter(len(str(max(numbers))), style)

    def remark(title: str, text: str) -> list[str]:
        margin = gutter.digits + len(title) + 5
        first, *rest = wrap(safe(text), style.columns - margin)
        return [f"{gutter.sign('=')} {style.paint(title + ':', bold=True)} {first}", *(" " * margin + r for r in rest)]

    heading = style.paint(f"{finding.severity}[{finding.code}]", colour, bold=True)
    lines = [heading + style.paint(f": {safe(finding.message)}", bold=True)]
    lines += excerpts.draw(labels, places, gutter, colour)
    for note in remarks(finding):
        lines += remark("note", note)
    lines += remark("help", finding.help)
    if finding.fix:
        lines += remark(f"{finding.fix.safety} fix", f"{finding.fix.title}. {finding.fix_gain}".rstrip())
        lines += patches.draw(changes, gutter)
    return lines


def _labels(finding: Finding) -> list[Label]:
    """The primary label, then the trace in its order. A step within the primary span or the call adds no underline."""
    own = [step for step in finding.trace if _within(step, finding.span)]
    origins = [step for step in own if step.role == "source"]
    calls = [step.span for step in finding.trace if step.role == "sink"]
    places = [step.span for step in finding.trace if step.role == "interpolation"]
    # Another value that is made where it is printed needs one underline.
    inline = [one for one in finding.trace[1:] if one.role == "source" and any(_within(one, at) for at in places)]
    others = [step for step in finding.trace if step not in own and step not in inline]
    ends = [step for step in others if step.role in ("source", "sink")]
    between = [step for step in others if step not in ends and not any(_within(step, call) for call in calls)]
    del between[_MAX_STEPS // 2 : -_MAX_STEPS // 2]
    secondary = {step.span: Label(step.span, step.message, False) for step in others if step in ends + between}
    text = "; ".join(dict.fromkeys(step.message for step in origins or own))
    return [Label(finding.span, text, True), *secondary.values()]


def _within(step: Step, span: Span) -> bool:
    """For the steps that are part of what a span shows: its own, or on the value's way through it."""
    on_first_line = step.span.line == span.line and step.role != "sink"
    return step.span == span or (span.contains(step.span) and (on_first_line or step.role == "interpolation"))
