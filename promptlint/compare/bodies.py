"""Reads a request body, in any provider's shape, into the pieces that the provider reads, in its order."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args
from urllib.parse import unquote

from promptlint.config.tables import load_table
from promptlint.model.layout import Marker, MarkerDialect
from promptlint.model.spans import Span
from promptlint.usage.files import BadLine

Section = Literal["tools", "system", "messages"]
NOWHERE = Span("", 0, 0, 0, 0)

_TABLE = load_table("bodies")
_DIALECTS: tuple[MarkerDialect, ...] = get_args(MarkerDialect)
_MODEL_IN_URL = re.compile(r"/models?/(.+?)(?:/converse|/invoke|:\w*(?:[gG]enerateContent|[rR]awPredict))")
_ROLES = {"developer": "system", "model": "assistant"}
_MAX_WRAPPING = 4
_LONGEST_ADDRESS = 200  # anything longer under an attachment's key is its content


class Piece(NamedTuple):
    """One tool, or one block of content."""

    section: Section
    role: str
    text: str  # JSON, for what is not text
    field: str  # where it is in the body: `messages[2].content[0]`
    marker: Marker | None = None

    @property
    def content(self) -> tuple[str, str]:
        return self.role, self.text


@dataclass(frozen=True, slots=True)
class Request:
    origin: str  # for a sentence: `calls.jsonl:7`
    model: str | None
    api: str
    pieces: tuple[Piece, ...]
    request_marker: Marker | None
    cache_mode: str | None
    settings: Mapping[str, object]  # those whose change can lose the cache


def read_request(entry: Mapping[str, Any], origin: str) -> Request:
    """From a body, or from a line that wraps one. Raises `BadLine`."""
    way = _way_to_body(entry, _MAX_WRAPPING)
    if not way:
        if _at(entry, "input.inputBodyS3Path"):
            raise BadLine("its body is stored apart, at `inputBodyS3Path`; pass that file")
        raise BadLine("it has no request body: no `messages`, `input` or `contents`")
    body = {**way[-1], **_object(way[-1].get("extra_body"))}
    if "contents" in body:
        body |= _object(body.get("config"))  # the Python SDK's arguments
    try:
        pieces = _with_cache_points(_pieces(body))
    except RecursionError:
        raise BadLine("it is nested too deeply") from None
    mode = _at(body, "prompt_cache_options.mode")
    fields = (name for row in _TABLE["settings"] for name in row["fields"])
    return Request(
        origin,
        next(filter(None, map(_model, reversed(way))), None),
        _api(body),
        tuple(pieces),
        _marker(body),
        mode if isinstance(mode, str) else None,
        {name: value for name in fields if (value := _at(body, name)) is not None},
    )


def _way_to_body(entry: Mapping[str, Any], depth: int) -> list[Mapping[str, Any]]:
    """The objects from a line down to its body. An inner body wins: a log may repeat `messages` beside it."""
    for key in _TABLE["wrappers"] if depth else ():
        inner = _object(entry.get(key))
        if inner and (way := _way_to_body(inner, depth - 1)):
            return [entry, *way]
    has_turns = isinstance(entry.get("messages"), list) or isinstance(entry.get("contents"), list | str | dict)
    has_input = "model" in entry and isinstance(entry.get("input", entry.get("prompt")), list | str)
    return [entry] if has_turns or has_input else []


def _object(value: object) -> dict[str, Any]:
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _model(entry: Mapping[str, Any]) -> str | None:
    name = entry.get("model") or entry.get("modelId")
    if isinstance(name, str):
        return name
    found = _MODEL_IN_URL.search(str(entry.get("url", ""))[:1000])
    return unquote(found[1]) if found else None


def _api(body: Mapping[str, Any]) -> str:
    """A body with nothing but turns in it fits several APIs, and gets none."""
    if "contents" in body:
        return "gemini"
    if "messages" not in body:
        return "openai-responses" if "input" in body else ""
    if "anthropic_version" in body:
        return "bedrock-invoke" if str(body["anthropic_version"]).startswith("bedrock") else "anthropic"
    messages = _listed(body["messages"])
    if any(isinstance(part, dict) and "type" not in part for m in messages for part in _listed(_at(m, "content"))):
        return "bedrock-converse"
    if "system" in body:
        return "anthropic"
    return "openai-chat" if any(_at(message, "role") in ("system", "developer") for message in messages) else ""


def _pieces(body: Mapping[str, Any]) -> Iterator[Piece]:
    for key in ("tools", "toolConfig.tools", "functions"):
        for number, tool in enumerate(_listed(_at(body, key))):
            if not _at(tool, "defer_loading"):  # such a tool is no part of the prefix
                yield _piece("tools", "tool", tool, f"{key}[{number}]")
    for key in _TABLE["schemas"]:
        if (schema := _at(body, key)) is not None:
            yield Piece("tools", "schema", _as_json(schema), key)
    for key in ("system", "instructions", "systemInstruction", "system_instruction"):
        yield from _content("system", "system", body.get(key), key)
    key = next(key for key in ("messages", "contents", "input", "prompt") if key in body)
    section: Section = "system"
    for number, message in enumerate(_listed(body[key])):
        role = str(_at(message, "role") or ("tool" if _at(message, "type") else "user"))
        role = _ROLES.get(role, role)
        section = section if role == "system" else "messages"
        yield from _message(section, role, message, f"{key}[{number}]" if isinstance(body[key], list) else key)


def _message(section: Section, role: str, message: object, field: str) -> list[Piece]:
    if not isinstance(message, dict) or "role" not in message:
        return _content(section, role, message, field)
    pieces = _content(section, role, message.get("content"), f"{field}.content")
    pieces += _content(section, role, message.get("parts"), f"{field}.parts")
    pieces += _content(section, role, message.get("tool_calls"), f"{field}.tool_calls")
    if pieces and (marker := _marker(message)):
        pieces[-1] = pieces[-1]._replace(marker=marker._replace(on_message=True))
    return pieces


def _content(section: Section, role: str, content: object, field: str) -> list[Piece]:
    if isinstance(content, dict) and "parts" in content:
        content, field = content["parts"], f"{field}.parts"
    if isinstance(content, list):
        return [_piece(section, role, part, f"{field}[{number}]") for number, part in enumerate(content)]
    return [] if content is None else [_piece(section, role, content, field)]


def _piece(section: Section, role: str, part: object, field: str) -> Piece:
    if not isinstance(part, dict):
        return Piece(section, role, str(part), field)
    # A tool's result may carry the marker on a block inside it.
    marker = _marker(part) or next(filter(None, map(_marker, _listed(part.get("content")))), None)
    if "cachePoint" in part:
        return Piece(section, role, "", field, marker)
    if isinstance(part.get("text"), str):
        return Piece(section, role, part["text"], field, marker)
    return Piece(section, role, _as_json(dict(sorted(part.items()))), field, marker)


def _marker(part: object) -> Marker | None:
    for dialect in _DIALECTS:
        if isinstance(written := _at(part, dialect), dict):
            return Marker(NOWHERE, dialect, str(written["ttl"]) if written.get("ttl") else None)
    return None


def _with_cache_points(pieces: Iterator[Piece]) -> list[Piece]:
    """A `cachePoint` is an element of its own, and marks the one ahead of it."""
    kept: list[Piece] = []
    for piece in pieces:
        if piece.text:
            kept.append(piece)
        elif piece.marker and kept:
            kept[-1] = kept[-1]._replace(marker=piece.marker)
    return kept


def _as_json(value: object) -> str:
    """Inner keys keep their order, since a model reads a schema as it is written."""
    return json.dumps(_as_read(value, ""), ensure_ascii=False)


def _as_read(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {k: _as_read(v, k) for k, v in value.items() if v is not None and k not in _DIALECTS}
    if isinstance(value, list):
        return [_as_read(item, key) for item in value]
    if isinstance(value, str) and key in _TABLE["attachments"] and len(value) > _LONGEST_ADDRESS and " " not in value:
        return f"attachment {hashlib.sha256(value.encode(errors='replace')).hexdigest()[:12]}"
    return value
