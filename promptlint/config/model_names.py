"""Takes a model ID apart: gateways and clouds each wrap the same name in their own way."""

import re
from functools import lru_cache
from typing import NamedTuple

from promptlint.config.tables import load_table

_BEDROCK = re.compile(r"(?:(?P<geo>[a-z-]+)\.)?(?:anthropic|amazon|openai|meta|mistral|deepseek|cohere|qwen|xai)\.(.+)")
# LangChain's and pydantic-ai's `anthropic:claude-...`. A fine-tuned model has its own prices, so `ft:` stays.
_ROUTE = re.compile(r"(?!ft:)[a-z_-]+:(?=[a-z])")
# Bedrock's and Vertex's versions, release dates, and OpenRouter's variants.
_SUFFIX = re.compile(r"(@\w+|-v\d+(:\w+)*|-1:0|:[a-z]+|\[1m]|-latest|-20\d{6}|-20\d\d-\d\d-\d\d|-00\d)$")


class Spelling(NamedTuple):
    names: tuple[str, ...]  # the keys to look up, the most exact first
    platform: str
    geo: str  # of a Bedrock inference profile


def key(name: str) -> str:
    """OpenRouter writes `4.6` where Anthropic writes `4-6`."""
    return name.strip().lower().replace(".", "-")


@lru_cache(maxsize=1024)
def parse(model_id: str) -> Spelling:
    text = model_id.strip().lower()
    if route := _ROUTE.match(text):
        text = f"{route[0][:-1]}/{text[route.end() :]}"
    *routes, name = text.split("/")
    platforms = load_table("providers")["routes"]
    platform = next((platforms[route] for route in routes if route in platforms), "")
    geo = ""
    if bedrock := _BEDROCK.fullmatch(name):
        platform, geo, name = "bedrock", bedrock["geo"] or "", bedrock[2]
    elif "@" in name:
        platform = platform or "vertex"
    names = [model_id, name]
    while suffix := _SUFFIX.search(name):
        name = name[: suffix.start()]
        names.append(name)
    return Spelling(tuple(map(key, names)), platform, geo)
