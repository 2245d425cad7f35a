"""PCH104: a per-request value is in the prefix."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.measure import Measure, Part, documents
from promptlint.checks.prefix_values import Value, report_value, values
from promptlint.checks.verdicts import size_doubts
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind

_WHAT: dict[Kind | None, str] = {
    Kind.IDENTIFIER: "A per-request ID",
    Kind.INPUT: "Request input",
    Kind.ITEM: "Per-item data",
    Kind.RETRIEVAL: "Retrieved text",
    Kind.HISTORY: "Conversation text",
    Kind.STATE: "Per-user text",
}


def check(measure: Measure) -> Iterator[Finding]:
    for value in values(measure, list(filter(None, _WHAT))):
        part = value.part
        if _is_passed_through(measure, part) or _is_cached_on_purpose(measure, value):
            continue
        large = measure.may_fill_floor(value.lost) and measure.model.activation != "none"
        doubts = size_doubts(measure, value.lost) if large else []
        if measure.shared_by_batch(part):
            doubts.append("The calls of one loop share it, so only the first of them misses.")
        severity = Severity.ERROR if large else Severity.WARNING
        message = f"{_WHAT[part.kind]} ({wording.named(part)}) is in {wording.place(part)}"
        yield report_value(measure, value, "PCH104", severity, message, doubts=doubts)


def _is_passed_through(measure: Measure, part: Part) -> bool:
    """Whether the caller supplies the whole section, as with a proxy: there is no stable text here to protect."""
    section = (other for other in measure.prefix if other.block.section == part.block.section)
    return not any(other.text.strip() or other.kind is Kind.DOCUMENT for other in section)


def _is_cached_on_purpose(measure: Measure, value: Value) -> bool:
    """Whether it is an opening message that is marked for the sake of the value itself: a task, a document."""
    if value.part.block.section != "messages":
        return False
    return bool(measure.history) or (value.lost.middle < measure.tenth and not documents(measure.prefix))
