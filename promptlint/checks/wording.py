"""Phrases that several rules share."""

from promptlint.checks.measure import Measure, Part, size
from promptlint.model.layout import MarkerDialect
from promptlint.providers import Range

_LABEL_LENGTH = 40
MARKER_FORMS: dict[MarkerDialect, str] = {
    "cache_control": '`"cache_control": {"type": "ephemeral"}` on its block',
    "cachePoint": '`{"cachePoint": {"type": "default"}}` as the next item of its list',
    "prompt_cache_breakpoint": '`"prompt_cache_breakpoint": {"mode": "explicit"}` on its content part',
}
_SWITCHES = {
    "agno": "`Claude(cache_system_prompt=True)`",
    "google-adk": "`App(context_cache_config=ContextCacheConfig(...))`",
    "langchain": "`AnthropicPromptCachingMiddleware`, or `BedrockPromptCachingMiddleware`",
    "llama-index": "`Anthropic(cache_idx=...)`, or `BedrockConverse(system_prompt_caching=True)`",
    "pydantic-ai": "the model setting `anthropic_cache_instructions`, or `bedrock_cache_instructions`",
    "strands": '`cache_config=CacheConfig(strategy="auto")` on the model',
}


def tokens(size: Range, noun: str = "tokens") -> str:
    return f"{size} {noun}"


def named(part: Part) -> str:
    """A value as the code spells it, in backticks."""
    label = " ".join(part.hole.label.split()) if part.hole else ""
    if len(label) > _LABEL_LENGTH:
        label = label[: _LABEL_LENGTH - 3] + "..."
    return f"`{label}`" if label else "this value"


def place(part: Part) -> str:
    places = {"tools": "the tool definitions", "system": "the system prompt", "messages": "an opening message"}
    return places[part.block.section]


def model_name(measure: Measure) -> str:
    model = measure.model
    return model.name or ("the provider" if model.provider == "unknown" else model.title)


def floor(measure: Measure) -> str:
    model = measure.model
    if model.floor_known:
        return f"the {model.floor}-token floor" + (f" of {model.name}" if model.name else "")
    return f"an assumed {model.floor}-token floor"


def dialect(measure: Measure) -> MarkerDialect:
    """The form of marker that this request uses, or should."""
    used = (mark.marker.dialect for mark in measure.marks if mark.marker)
    return next(used, measure.model.dialects[0] if measure.model.dialects else "cache_control")


def marker_form(measure: Measure) -> str:
    """How to mark text, to follow "with"."""
    return MARKER_FORMS[dialect(measure)]


def marking_advice(measure: Measure) -> str:
    """How to mark the text that calls share."""
    if measure.layout.reach == "agent" and (switch := _SWITCHES.get(measure.layout.api)):
        return f"Switch on the framework's prompt caching: {switch}."
    change, shared = measure.first_change, measure.shared
    in_same_block = size(part for part in shared if change and part.block is change.block)
    if change and in_same_block.middle >= measure.tenth:
        return f"Split the text ahead of {named(change)} into its own block, and mark it with {marker_form(measure)}."
    return f"Mark the end of the stable text with {marker_form(measure)}."


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."
