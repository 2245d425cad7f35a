"""Reads each provider's usage object into the same four kinds of token."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_MAX_TOKENS = 10**12


class BadLine(Exception):
    """The message says why a line of a log cannot be used."""


class Tokens(NamedTuple):
    """No token is in two of the first four."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    long_write: int = 0  # the part of `cache_write` with the longer lifetime

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


def read_usage(usage: Mapping[str, Any]) -> Tokens:
    """Raises `BadLine`."""
    for key, reader in _SHAPES:
        if usage.get(key) is not None:
            return reader(usage)
    raise BadLine("its usage object has no count of input tokens that promptlint knows")


def _claude(usage: Mapping[str, Any]) -> Tokens:
    return Tokens(
        _count(usage, "input_tokens"),
        _count(usage, "output_tokens"),
        _count(usage, "cache_read_input_tokens"),
        _count(usage, "cache_creation_input_tokens"),
        _count(_part(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
    )


def _bedrock(usage: Mapping[str, Any]) -> Tokens:
    """Converse, and the counts of an invocation log."""
    details = usage.get("cacheDetails")
    writes = [write for write in details if isinstance(write, dict)] if isinstance(details, list) else []
    return Tokens(
        _count(usage, "inputTokens", "inputTokenCount"),
        _count(usage, "outputTokens", "outputTokenCount"),
        _count(usage, "cacheReadInputTokens", "cacheReadInputTokenCount"),
        _count(usage, "cacheWriteInputTokens", "cacheWriteInputTokenCount"),
        sum(_count(write, "inputTokens") for write in writes if write.get("ttl") == "1h"),
    )


def _chat(usage: Mapping[str, Any]) -> Tokens:
    """Chat Completions, with the fields that DeepSeek and LiteLLM add to it."""
    details = _part(usage, "prompt_tokens_details")
    prompt, output = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    reasoning = _count(_part(usage, "completion_tokens_details"), "reasoning_tokens")
    if usage.get("total_tokens") == prompt + output + reasoning:  # xAI leaves reasoning out of the completion
        output += reasoning
    return _inside(
        prompt,
        output,
        _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens", "cache_read_input_tokens"),
        _count(details, "cache_write_tokens", "cache_creation_tokens") or _count(usage, "cache_creation_input_tokens"),
        _count(_part(details, "cache_creation_token_details"), "ephemeral_1h_input_tokens"),
    )


def _responses(usage: Mapping[str, Any]) -> Tokens:
    """The Responses API, and LangChain's `usage_metadata`."""
    details = _part(usage, "input_tokens_details") or _part(usage, "input_token_details")
    return _inside(
        _count(usage, "input_tokens"),
        _count(usage, "output_tokens"),
        _count(details, "cached_tokens", "cache_read"),
        _count(details, "cache_write_tokens", "cache_creation")
        or _count(details, "ephemeral_5m_input_tokens") + _count(details, "ephemeral_1h_input_tokens"),
        _count(_part(details, "cache_write_tokens_details"), "ttl_12h_tokens")
        or _count(details, "ephemeral_1h_input_tokens"),
    )


def _pydantic_ai(usage: Mapping[str, Any]) -> Tokens:
    keys = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    return _inside(*(_count(usage, key) for key in keys))


def _gemini(usage: Mapping[str, Any]) -> Tokens:
    """As the Python SDK, the REST API and the Interactions API spell it. Thoughts are billed as output."""
    return _inside(
        _count(usage, "prompt_token_count", "promptTokenCount", "total_input_tokens")
        + _count(usage, "tool_use_prompt_token_count", "toolUsePromptTokenCount", "total_tool_use_tokens"),
        _count(usage, "candidates_token_count", "candidatesTokenCount", "total_output_tokens")
        + _count(usage, "thoughts_token_count", "thoughtsTokenCount", "total_thought_tokens"),
        _count(usage, "cached_content_token_count", "cachedContentTokenCount", "total_cached_tokens"),
    )


# The first key that is present decides. Several shapes have `input_tokens`, so it comes last.
_SHAPES = (
    ("prompt_tokens", _chat),
    ("inputTokens", _bedrock),
    ("inputTokenCount", _bedrock),
    ("prompt_token_count", _gemini),
    ("promptTokenCount", _gemini),
    ("total_input_tokens", _gemini),
    ("input_tokens_details", _responses),
    ("input_token_details", _responses),
    ("cache_read_tokens", _pydantic_ai),
    ("input_tokens", _claude),
)


def _inside(total: int, output: int, read: int, write: int = 0, long_write: int = 0) -> Tokens:
    """For providers whose input total includes what was read and written."""
    if read + write > total:
        raise BadLine(f"its {read + write:,} cached tokens are more than its input total of {total:,}")
    return Tokens(total - read - write, output, read, write, long_write)


def _part(usage: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = usage.get(key)
    if value is not None and not isinstance(value, dict):
        raise BadLine(f"`{key}` is not an object")
    return value or {}


def _count(usage: Mapping[str, Any], *spellings: str) -> int:
    for key in spellings:
        if (value := usage.get(key)) is not None:
            # Data frames write a column that has gaps as floats.
            if type(value) not in (int, float) or not 0 <= value <= _MAX_TOKENS or value % 1:
                raise BadLine(f"`{key}` is {value!r:.40}, not a count of tokens")
            return int(value)
    return 0
