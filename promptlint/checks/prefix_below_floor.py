"""PCH301: the stable prefix is too short to cache."""

from collections.abc import Iterator, Sequence

from promptlint.checks import wording
from promptlint.checks.measure import Measure, Part, documents, in_sight, minus, movable, size
from promptlint.checks.verdicts import padding_gain, report, size_doubts, text_step, unseen_doubts
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Volatility
from promptlint.providers import Range
from promptlint.providers.arithmetic import padded_size
from promptlint.providers.losses import Padding, padding
from promptlint.reports.figures import dollar_range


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
    rest = movable(measure.parts[len(prefix) :])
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


def padding_advice(measure: Measure) -> str:
    marking = f", and mark it with {wording.marker_form(measure)}" if measure.by_marker else ""
    return f"useful stable text, such as examples or the output schema{marking}. Then test the answers."


def _finding(measure: Measure, prefix: Sequence[Part]) -> Finding:
    model, tokens = measure.model, size(prefix)
    target = padded_size(model.floor.high, model.step)
    missing = minus(Range(target, target), Range(tokens.high, tokens.low))
    padded = padding(model, tokens)
    # With no price to go by, padding is advised only where it would pay on every model.
    pays = padded.hit_rate is not None if padded else tokens.middle * 2 > target
    # A value that the calls of a loop share may be long enough to fill the floor.
    may_be_filled = any(map(measure.shared_by_batch, measure.parts[len(prefix) : len(prefix) + 1]))
    message = f"The stable prefix has {wording.tokens(tokens)}, {missing} short of {wording.floor(measure)}"
    text = text_step(prefix, "too short to be cached")
    return report(
        measure,
        "PCH301",
        Severity.WARNING if pays and not may_be_filled else Severity.NOTE,
        message if pays or not padded else f"{message}; padding would not pay",
        f"Add {wording.tokens(missing)} of {padding_advice(measure)}"
        if pays or not padded
        else f"Leave it as it is. It would take {wording.tokens(missing)} more to cache, and they would cost more.",
        at=text.span,
        steps=[text],
        notes=[_costs(padded)] if padded else [],
        doubts=[*size_doubts(measure, tokens), *unseen_doubts(measure)],
        gain=padding_gain(measure, tokens),
    )


def _costs(padded: Padding) -> str:
    costs = (
        f"Per million requests it costs {dollar_range(*padded.now)} now, "
        f"and {dollar_range(*padded.padded)} padded to {padded.size:,} tokens and cached."
    )
    if padded.hit_rate is None:
        return costs
    return f"{costs} Padding pays at a hit rate above {padded.hit_rate:.0%}."
