"""PCH401: a cacheable prefix has no marker."""

from collections.abc import Iterator
from itertools import takewhile

from promptlint.checks import wording
from promptlint.checks.measure import NOTHING, Measure, Part, size
from promptlint.checks.verdicts import priced, report, size_doubts, text_step, unknown_doubts
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind

_REPEATS = {"loop": "The call is in a loop", "handler": "The call is in a request handler"}


def check(measure: Measure) -> Iterator[Finding]:
    # An unknown value in a system prompt is more often a setting, and one in a message the input.
    shared = list(takewhile(lambda part: not _may_be_input(part), measure.shared))
    layout, tokens = measure.layout, size(shared)
    if layout.reach not in ("request", "agent") or layout.hidden_marker or measure.marked:
        return
    if not measure.opt_in or not measure.may_fill_floor(tokens):
        return
    doubts = [*size_doubts(measure, tokens), *unknown_doubts(measure)]
    if "activation" in measure.model.disputed:
        doubts.append(f"Sources disagree on whether {measure.model.title} caches a prompt that has no marker.")
    repeats = _REPEATS.get(layout.repeats) or ("The call runs in parallel" if layout.fan_out else "")
    yield report(
        measure,
        "PCH401",
        Severity.ERROR if repeats else Severity.WARNING,
        f"{wording.tokens(tokens, 'stable tokens')} go to {wording.model_name(measure)} with no cache marker",
        wording.marking_advice(measure),
        at=layout.sink,
        steps=[text_step(shared, "this text is the same on every call")],
        notes=[f"{repeats}, and pays for them in full each time." if repeats else "Each call pays for them in full."],
        doubts=doubts,
        gain=priced(measure, NOTHING, tokens),
    )


def _may_be_input(part: Part) -> bool:
    return part.kind is Kind.UNKNOWN and part.block.section == "messages"
