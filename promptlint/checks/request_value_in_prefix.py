"""PCH104: a per-request value is in the prefix."""

from collections.abc import Iterator

from promptlint.checks import wording
from promptlint.checks.prefix_values import report_value, values
from promptlint.model.findings import Finding
from promptlint.model.layout import Kind
from promptlint.providers.measure import Measure, Part, documents, size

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
        if not _is_passed_through(measure, part) and not _is_cached_on_purpose(measure, part):
            yield report_value(measure, value, "PCH104", f"{_WHAT[part.kind]} ({wording.named(part)}) is")


def _is_passed_through(measure: Measure, part: Part) -> bool:
    """Whether the caller supplies the whole section, as with a proxy: there is no stable text here to protect."""
    if part.kind is Kind.RETRIEVAL and measure.history:
        return False
    section = (other for other in measure.prefix if other.block.section == part.block.section)
    return not any(other.text.strip() or other.kind is Kind.DOCUMENT for other in section)


def _is_cached_on_purpose(measure: Measure, part: Part) -> bool:
    """Whether it is an opening message that is marked for the sake of the value itself: a task, a document."""
    if part.block.section != "messages" or (measure.history and measure.per_turn(part)):
        return False
    exposed = measure.prefix[max((mark.end for mark in measure.marks if mark.end <= part.position), default=0) :]
    return bool(measure.history) or (size(exposed).middle < measure.tenth and not documents(measure.prefix))
