"""PCH301: the stable prefix is too short to cache."""

from collections.abc import Iterator, Sequence

from promptlint.checks import wording
from promptlint.checks.padding import padding, shortfall, useful_text
from promptlint.checks.verdicts import report, text_step
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Volatility
from promptlint.providers.measure import Measure, Part, documents, in_sight, size
from promptlint.providers.plans import movable


def check(measure: Measure) -> Iterator[Finding]:
    prefix = known_prefix(measure)
    tokens = size(prefix)
    if not measure.one_shot or measure.model.activation == "none" or measure.layout.warming:
        return
    if not measure.parts or measure.parts[-1].block.section != "messages":
        return
    if tokens.middle < max(1, measure.tenth) or tokens.middle >= measure.model.floor.high:
        return
    if any(mark.end <= len(prefix) and mark.marker for mark in measure.marks):
        return
    rest = movable(measure, measure.parts[len(prefix) :])
    if size(rest).middle >= measure.tenth or documents(rest):
        return  # reordering comes before padding
    yield _finding(measure, prefix)


def known_prefix(measure: Measure) -> Sequence[Part]:
    """The stable prefix, if all its text is known. An unknown value in the last message is taken to end it."""
    end = next((part for part in in_sight(measure.parts[: measure.cacheable_end]) if part.hole), None)
    if end is None:
        return measure.parts[: measure.cacheable_end]
    if end.position < len(measure.prefix):
        return []
    known = measure.parts[: end.position]
    in_last_message = end.block.message == measure.layout.blocks[-1].message
    # An unknown value ahead of the one that changes may be more stable text.
    is_the_input = end.volatility is Volatility.UNKNOWN and measure.first_change is None
    may_end_it = is_the_input or measure.shared_by_batch(end)
    return known if measure.per_call(end) or (may_end_it and in_last_message) else []


def _finding(measure: Measure, prefix: Sequence[Part]) -> Finding:
    tokens = size(prefix)
    missing, pays, verdict = padding(measure, tokens)
    if not _is_in_sight(measure, prefix):
        verdict = verdict._replace(severity=Severity.NOTE)
    message = f"The stable prefix has {wording.tokens(tokens)}, {shortfall(measure, tokens)} {wording.floor(measure)}"
    if pays:
        help = f"Add {missing:,} tokens of {useful_text(measure)}"
    else:
        help = f"Leave it as it is, unless the answers would gain from {missing:,} more tokens of stable text."
        message += "; padding is unlikely to pay"
    text = text_step(prefix, "too short to be cached")
    return report(measure, "PCH301", verdict, message, help, at=text.span, steps=[text])


def _is_in_sight(measure: Measure, prefix: Sequence[Part]) -> bool:
    """Whether this is the request that is sent, and nothing in it may fill the floor in a better order or in a loop."""
    layout, rest = measure.layout, measure.parts[len(prefix) :]
    if not rest and len(layout.blocks[-1].segments) > 1:
        return False  # the input went into the message on another path, or came out as empty
    is_followed = not (layout.merged or layout.cut_short or layout.assumptions)
    return layout.fully_known and is_followed and not any(map(measure.shared_by_batch, rest))
