"""PCH407: markers cover the system prompt or the tools, and never the growing history."""

from collections.abc import Iterator

from promptlint.checks import advice, assumptions, wording
from promptlint.checks.gains import Verdict
from promptlint.checks.histories import first_steps, history_step, loss, unmarked_history
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure


def check(measure: Measure) -> Iterator[Finding]:
    markers = [mark.marker for mark in measure.marks if mark.marker]
    if not markers or not (history := unmarked_history(measure)):
        return
    help = first_steps(measure, history) + advice.mark_history(measure)
    if (limit := measure.model.max_markers) and len(markers) >= limit:
        help += f" Remove an earlier marker, since the limit is {limit}."
    yield report(
        measure,
        "PCH407",
        Verdict(Severity.WARNING, None, (loss(measure),), tuple(assumptions.about_model(measure))),
        f"A growing history goes to {wording.model_name(measure)} behind the last marker",
        help,
        at=measure.layout.sink,
        steps=[history_step(history), Step("step", markers[-1].span, "the cache ends here")],
    )
