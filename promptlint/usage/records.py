"""Reads one line of a log: its model, tokens, time and labels."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from promptlint.usage.shapes import BadLine, Tokens, read_usage

_USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata")
_MODEL_KEYS = ("model", "modelId", "model_id", "model_version", "modelVersion")
_TIME_KEYS = ("timestamp", "@timestamp", "time", "ts", "created_at", "created", "create_time", "createTime")
_LABEL_TABLES = ("labels", "metadata", "requestMetadata")
_MAX_LABEL = 500
# Seconds since 1970 pass this in the year 5138; milliseconds did in 1973.
_MAX_SECONDS = 1e11


class Record(NamedTuple):
    model: str | None
    tokens: Tokens
    time: float | None  # seconds since 1970
    batch: bool
    fields: Mapping[str, Any]

    def label(self, name: str) -> str | None:
        """A field of the line or of one of its label tables, or a path with dots, such as `identity.arn`."""
        if name == "model":
            return self.model
        value: Any = self.fields.get(name)
        if value is None:
            tables = (self.fields.get(key) for key in _LABEL_TABLES)
            value = next((table[name] for table in tables if isinstance(table, dict) and name in table), None)
        if value is None:
            value = self.fields
            for key in name.split("."):
                value = value.get(key) if isinstance(value, dict) else None
        if value is None:
            return None
        return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:_MAX_LABEL]


def parse_line(line: bytes) -> Record:
    """Raises `BadLine`."""
    try:
        fields = json.loads(line.decode().removeprefix("\ufeff"))
    except UnicodeError:
        raise BadLine("it is not UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadLine(f"it is not JSON: {getattr(error, 'msg', 'too large or too deep')}") from None
    if not isinstance(fields, dict):
        raise BadLine("it is not a JSON object; a log has one object on each line")
    usage = _first(fields, _USAGE_KEYS)
    if isinstance(usage, dict):
        tokens, batch = read_usage(usage), usage.get("service_tier") == "batch"
    else:
        tokens, batch = _invocation(fields), False
    model = _first(fields, _MODEL_KEYS)
    name = model[:_MAX_LABEL] if isinstance(model, str) else None
    return Record(name, tokens, _seconds(_first(fields, _TIME_KEYS)), batch, fields)


def _invocation(fields: Mapping[str, Any]) -> Tokens:
    """A Bedrock invocation log. Only the response's body has lifetimes, and in older logs, cache counts."""
    request, response = fields.get("input"), fields.get("output") or {}
    if not (isinstance(request, dict) and isinstance(response, dict) and "inputTokenCount" in request):
        raise BadLine("it has no `usage` object")
    counted = read_usage(request | response)
    match response.get("outputBodyJson"):
        case {"usage": dict(usage)} | [*_, {"amazon-bedrock-invocationMetrics": dict(usage)}]:
            return max(read_usage(usage), counted, key=lambda tokens: tokens.cache_read + tokens.cache_write)
    return counted


def _first(fields: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def _seconds(written: object) -> float | None:
    """ISO 8601, in UTC if it names no zone, or a Unix time in seconds or finer."""
    if isinstance(written, str):
        try:
            moment = datetime.fromisoformat(written)
        except ValueError:
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if isinstance(written, int | float) and not isinstance(written, bool):
        return next((written / unit for unit in (1, 1e3, 1e6, 1e9) if 0 <= written < _MAX_SECONDS * unit), None)
    return None
