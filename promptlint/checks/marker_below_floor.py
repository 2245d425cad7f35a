"""PCH302: a marker is on a prefix too short to cache."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.measure import Measure, all_known, in_sight, minus, size
from promptlint.checks.verdicts import MARKER, padding_gain, report, size_doubts, text_step, unseen_doubts
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import ANOTHER_BRANCH
from promptlint.model.spans import Step
from promptlint.providers import Range


def check(measure: Measure) -> Iterator[Finding]:
    if not measure.by_marker:
        return
    floor = Range(measure.model.floor.high, measure.model.floor.high)
    for mark in measure.marks:
        prefix = measure.parts[: mark.end]
        tokens = size(prefix)
        if not mark.marker or not all_known(in_sight(prefix)) or not 0 < tokens.middle < floor.high:
            continue
        if not any(letter.isalpha() for part in prefix for letter in part.segment.text):
            continue  # only the separators of text that was not seen
        later = [measure.parts[: other.end] for other in measure.marks if other.end > mark.end and other.marker]
        covered = any(not measure.under_floor(parts) for parts in later)
        covered = covered or measure.layout.hidden_marker == ANOTHER_BRANCH
        doubts = [*size_doubts(measure, tokens), *unseen_doubts(measure)]
        if measure.layout.hidden_marker:
            doubts.append(f"Assumed: {measure.layout.hidden_marker} adds no later marker.")
        missing = minus(floor, Range(tokens.high, tokens.low))
        message = f"The marker is ignored: {wording.tokens(tokens)} are under {wording.floor(measure)}"
        yield report(
            measure,
            "PCH302",
            Severity.NOTE if covered else Severity.ERROR,
            f"{message}; a later marker may cover them" if covered else message,
            f"Put {wording.tokens(missing)} more of useful stable text ahead of the marker, "
            "use a model with a lower floor, or remove the marker.",
            at=mark.marker.span,
            steps=[text_step(prefix, "too short to be cached"), Step("step", mark.marker.span, MARKER)],
            notes=["The request succeeds, and no error says that nothing was cached."],
            doubts=doubts,
            gain=None if covered else padding_gain(measure, tokens),
        )
