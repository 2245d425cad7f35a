"""PCH405: the cache key is new on every call."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.gains import Verdict, gain_of, level_of
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Block
from promptlint.providers.cache_keys import volatile_key
from promptlint.providers.measure import Measure, Part
from promptlint.providers.model import NOTHING
from promptlint.providers.plans import fixed


def check(measure: Measure) -> Iterator[Finding]:
    if (segment := volatile_key(measure.layout)) is None:
        return
    part = Part(0, Block("system", "", 0, segment.span, measure.layout.cache_key), (segment,), NOTHING)
    after = fixed(measure)
    gain = gain_of(measure, after)
    severity, note = level_of(measure, NOTHING, gain.after), "Requests with different keys do not share a cache."
    if severity is Severity.NOTE and measure.one_shot and after.shared and after.under_floor(after.shared):
        note += f" This prefix is under {wording.floor(measure)} too, so a stable key gains nothing yet."
    elif severity is Severity.NOTE:
        severity = Severity.WARNING
    yield report(
        measure,
        "PCH405",
        Verdict(severity, gain, (note,)),
        f"`prompt_cache_key` holds {wording.named(part)}, which is new on every call",
        "Use one key for all the requests that share a prefix, such as the prompt's name and version, or leave it out.",
        at=part,
    )
