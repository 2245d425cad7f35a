"""PCH202: earlier turns change on every turn."""

from collections.abc import Iterator

from promptlint.checks.gains import Verdict
from promptlint.checks.histories import first_steps
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step
from promptlint.providers.billing import TYPICAL_CONVERSATION
from promptlint.providers.measure import Measure, Part, documents, size
from promptlint.providers.simulator import writes

_LOSS = "From then on no request extends the one before, so the history is billed again each time."
_NO_LOSS = "No marker covers the history, so it is billed in full either way. It needs one too."
_TOO_SHORT = "So short a window costs about as little as a longer history would from the cache."
# Messages. Cutting in steps pays for each turn twice, when it is new and after a cut, and for a longer history between.
_THREE_TURNS = 6
_WORDING = {
    "window": (
        "A sliding window moves the start of the history on every turn",
        "the oldest turn drops off here",
        "Send the whole history. When it grows too long, cut it in one large step, and leave it alone until the next.",
    ),
    "edit": (
        "Earlier turns of the history are edited on every turn",
        "an earlier turn is changed here",
        "Leave turns as they were first sent, and append what is new. If you must trim, do many at once, rarely.",
    ),
}


def check(measure: Measure) -> Iterator[Finding]:
    for part in measure.parts:
        if rewrite := part.block.rewrite:
            message, label, help = _WORDING[rewrite.how]
            if rewrite.kept is not None and _is_short(measure, part, rewrite.kept):
                verdict = Verdict(Severity.NOTE, None, (_TOO_SHORT,))
            elif writes(measure, part) or measure.may_hide_marker:
                verdict = Verdict(Severity.WARNING, None, (_LOSS,))
            else:
                verdict = Verdict(Severity.NOTE, None, (_NO_LOSS,))
            yield report(
                measure,
                "PCH202",
                verdict,
                message,
                first_steps(measure, part) + help,
                at=rewrite.span,
                steps=[Step("source", rewrite.span, label)],
            )


def _is_short(measure: Measure, history: Part, kept: int) -> bool:
    """Whether a window is too short to gain from the cache, or to fill the floor with turns of a typical size."""
    ahead = measure.parts[: history.position]
    tokens = size(ahead).high + kept * TYPICAL_CONVERSATION.tokens_per_turn // 2
    return kept <= _THREE_TURNS or (tokens < measure.model.floor.low and not documents(ahead))
