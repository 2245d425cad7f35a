"""PCH405: the cache key is new on every call."""

import re
from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.measure import NOTHING, Measure, Part
from promptlint.checks.verdicts import priced, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Block, Hole, Kind, Volatility

# Other IDs name a user, a tenant or a conversation, and those make good keys.
_PER_REQUEST_ID = re.compile(r"(?<![a-z])(request|req|trace|span|correlation|call|message|msg)[_.-]?(uu)?id", re.I)


def check(measure: Measure) -> Iterator[Finding]:
    layout = measure.layout
    segment = next((s for s in layout.cache_key if s.hole and not s.guard and _is_new_each_call(s.hole)), None)
    if segment is None:
        return
    part = Part(0, Block("system", "", 0, segment.span, layout.cache_key), (segment,), NOTHING)
    yield report(
        measure,
        "PCH405",
        Severity.ERROR,
        f"`prompt_cache_key` holds {wording.named(part)}, which is new on every call",
        "Use one key for all the requests that share a prefix, such as the prompt's name and version, or leave it out.",
        at=part,
        notes=["Requests with different keys do not share a cache."],
        gain=priced(measure, NOTHING, measure.now),
    )


def _is_new_each_call(hole: Hole) -> bool:
    if hole.volatility is not Volatility.CALL or hole.reused or hole.assumption:
        return False
    if hole.kind in (Kind.IDENTIFIER, Kind.INPUT):
        return any(map(_PER_REQUEST_ID.search, [hole.label, *(step.message for step in hole.trace[:1])]))
    return hole.kind in (Kind.CLOCK, Kind.RANDOM)
