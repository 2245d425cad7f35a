"""PCH408: an explicit cache object is created for each request that uses it."""

from collections.abc import Iterator

from promptlint.checks.gains import Verdict, gain_of
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure
from promptlint.providers.plans import sharing_cache


def check(measure: Measure) -> Iterator[Finding]:
    if created := measure.layout.cache_created:
        note = "Each request pays in full to create the cache, then to store it and to read it: more than with none."
        yield report(
            measure,
            "PCH408",
            Verdict(Severity.WARNING, gain_of(measure, sharing_cache(measure)), (note,)),
            "A cache is created for each request, and used once",
            "Create it once, keep its name, and pass that to each request until it expires. "
            "If its contents differ on every request, send them in the request instead.",
            at=created,
            steps=[Step("source", created, "a new cache on every call")],
        )
