"""PCH302: a marker is on a prefix too short to cache."""

from collections.abc import Iterator, Sequence

from promptlint.checks import wording
from promptlint.checks.assumptions import assumed
from promptlint.checks.gains import Verdict
from promptlint.checks.padding import padding, shortfall
from promptlint.checks.verdicts import MARKER, report, text_step
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import ANOTHER_BRANCH
from promptlint.model.spans import Span, Step
from promptlint.providers.measure import Mark, Measure, Part, all_known, in_sight, size


def check(measures: Sequence[Measure]) -> Iterator[Finding]:
    marks = [(m, mark, mark.marker.span) for m in measures if m.by_marker for mark in m.marks if mark.marker]
    serving = {(m.layout.sink, span) for m, mark, span in marks if _is_long(m, m.parts[: mark.end])}
    for measure, mark, span in marks:
        is_one_of_several = mark.marker and mark.marker.switch and mark is not measure.marks[-1]
        if not is_one_of_several and _is_short(measure, measure.parts[: mark.end]):
            yield _finding(measure, mark, span, serves_others=(measure.layout.sink, span) in serving)


def _is_long(measure: Measure, prefix: Sequence[Part]) -> bool:
    unsized = any(measure.may_be_long(part) or part is measure.history for part in prefix)
    return unsized or size(prefix).middle >= measure.model.floor.high


def _is_short(measure: Measure, prefix: Sequence[Part]) -> bool:
    has_words = any(letter.isalpha() for part in prefix for letter in part.segment.text)  # not just separators
    return has_words and all_known(in_sight(prefix)) and size(prefix).middle < measure.model.floor.high


def _finding(measure: Measure, mark: Mark, span: Span, serves_others: bool) -> Finding:
    layout, prefix = measure.layout, measure.parts[: mark.end]
    tokens = size(prefix)
    missing, pays, verdict = padding(measure, tokens, Severity.ERROR)
    verb = "is" if tokens.high < measure.model.floor.low else "may be"
    message = f"The marker {verb} ignored: {wording.tokens(tokens)} are {shortfall(measure, tokens)}"
    message += f" {wording.floor(measure)}"
    later = (measure.parts[: other.end] for other in measure.marks if other.end > mark.end and other.marker)
    help = f"Put {missing:,} more tokens of useful stable text ahead of the marker, or use a model with a lower floor."
    if layout.hidden_marker == ANOTHER_BRANCH or any(not measure.under_floor(parts) for parts in later):
        verdict, message, pays = Verdict(Severity.NOTE), f"{message}; a later marker may cover them", False
    elif serves_others:
        verdict, message, pays = Verdict(Severity.NOTE), f"{message}; it serves a longer prompt of another call", False
    elif measure.history:
        verdict, help = Verdict(Severity.NOTE), "Mark the history, which grows past the floor by itself."
        pays = True
    elif layout.hidden_marker:
        clause = assumed(f"{layout.hidden_marker} adds no later marker")
        verdict = verdict._replace(assumptions=(*verdict.assumptions, clause))
    return report(
        measure,
        "PCH302",
        verdict._replace(notes=("The request succeeds, and no error says that nothing was cached.", *verdict.notes)),
        message,
        help if pays else "Leave it: a marker that is ignored costs nothing.",
        at=span,
        steps=[text_step(prefix, "too short to be cached"), Step("step", span, MARKER)],
    )
