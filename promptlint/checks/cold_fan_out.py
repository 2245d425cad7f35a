"""PCH404: parallel calls start on a cold cache."""

from collections.abc import Iterator
from itertools import takewhile

from promptlint.checks import advice, assumptions, wording
from promptlint.checks.gains import Gain, Verdict
from promptlint.checks.verdicts import report, text_step
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure, documents, size
from promptlint.providers.model import NOTHING
from promptlint.providers.simulator import simulate

SMALL_POOL = 8  # so few misses at the start are lost in a batch


def check(measure: Measure) -> Iterator[Finding]:
    layout, fan_out = measure.layout, measure.layout.fan_out
    # Text that is one of several may be another in each call.
    shared = takewhile(lambda part: not measure.may_be_data(part), measure.shared)
    tokens = size(part for part in shared if not part.segment.guard)
    if not fan_out or fan_out.warmed or fan_out.width == 1 or layout.warming or measure.model.activation == "none":
        return
    reused = simulate(measure).read
    marked_document = measure.by_marker and (documents(reused) or any(map(measure.shared_by_batch, reused)))
    if not measure.may_fill_floor(tokens) and not marked_document:
        return
    what = wording.tokens(tokens, "stable tokens") if measure.may_fill_floor(tokens) else "a marked prefix"
    small = fan_out.width is not None and fan_out.width <= SMALL_POOL
    is_slight = tokens.low < measure.telling_floor.low and not marked_document
    calls = f"Up to {fan_out.width} parallel calls" if fan_out.width else "Parallel calls"
    warm = "; ".join(filter(None, ["Let one call finish before the rest start", advice.phrase(measure, "warm")]))
    unmarked = measure.by_marker and not reused and not layout.hidden_marker
    verdict = Verdict(
        Severity.NOTE if small or is_slight else Severity.WARNING,
        Gain(NOTHING, tokens),
        ("An entry can be read only once the response that writes it has begun, so all the first calls miss.",),
        (*assumptions.about_size(measure, tokens), *assumptions.about_unknown_values(measure)),
    )
    yield report(
        measure,
        "PCH404",
        verdict,
        f"{calls} share {what}, and start on a cold cache",
        f"{warm}." + (" The stable text needs a marker at its end too." if unmarked else ""),
        at=fan_out.span,
        steps=[
            text_step(measure.shared, "every call starts with this text"),
            Step("step", fan_out.span, f"the calls start together, through {fan_out.how}"),
        ],
    )
