"""PCH106: the tool list is filtered or picked by a value that changes between calls."""

from collections.abc import Iterator
from dataclasses import replace

from promptlint.checks import wording
from promptlint.checks.assumptions import assumed
from promptlint.checks.gains import Verdict, gain_of
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Confidence
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure, in_sight, size
from promptlint.providers.simulator import with_markers


def check(measure: Measure) -> Iterator[Finding]:
    if (selection := measure.layout.tool_selection) is None:
        return
    name, tokens = wording.named(selection.by), size(measure.shared)
    gain = gain_of(measure, with_markers(replace(measure, layout=replace(measure.layout, tool_selection=None))))
    may_be_long = any(map(measure.may_be_long, measure.shared)) or len(in_sight(measure.parts)) < len(measure.parts)
    if not measure.tools_vary:
        verdict = Verdict(Severity.NOTE, None, ("So few prefixes each stay warm, if the traffic is steady.",))
    elif not (measure.may_fill_floor(tokens) or measure.turns or may_be_long):
        verdict = Verdict(Severity.NOTE, gain, (f"The prefix is under {wording.floor(measure)} either way.",))
    else:
        lost = "the system prompt and the history" if measure.turns else "the system prompt"
        note = f"Tools are read first, so each new list makes the provider read {lost} again."
        severity = Severity.NOTE if selection.by.confidence is Confidence.GUESS else Severity.WARNING
        verdict = Verdict(severity, gain, (note,), tuple(map(assumed, filter(None, [selection.by.assumption]))))
    prefixes = f", which makes up to {selection.sets:,} prefixes" if selection.sets else ""
    yield report(
        measure,
        "PCH106",
        verdict,
        f"The tools depend on {name}{prefixes}",
        "Send the same tools, in the same order, on every call. To narrow them, name the allowed ones in the tool "
        "choice, or in the last message.",
        at=selection.span,
        steps=[*selection.by.trace[:1], Step("interpolation", selection.span, f"{name} picks the tools here")],
    )
