"""PCH406: nothing reads the cache usage fields."""

from collections.abc import Iterable, Iterator

from promptlint.checks.measure import Measure
from promptlint.checks.verdicts import MARKER, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.spans import Step

_FIELDS = {
    "bedrock-converse": 'response["usage"]["cacheReadInputTokens"]',
    "litellm": "response.usage.prompt_tokens_details.cached_tokens",
    "openai-chat": "response.usage.prompt_tokens_details.cached_tokens",
    "openai-responses": "response.usage.input_tokens_details.cached_tokens",
}


def check(measures: Iterable[Measure]) -> Iterator[Finding]:
    """For a project that reads no usage field. There is a finding for each marker; merging leaves one."""
    for measure in measures:
        if marker := next((mark.marker for mark in measure.marks if mark.marker), None):
            field = _FIELDS.get(measure.layout.api, "response.usage.cache_read_input_tokens")
            yield report(
                measure,
                "PCH406",
                Severity.NOTE,
                "Markers are set, but nothing in the project reads the cache usage fields",
                f"Log `{field}`: a cache that stops working raises no error.",
                at=marker.span,
                steps=[Step("source", marker.span, MARKER)],
            )
