"""Phrases that several rules share."""

from collections.abc import Iterable

from promptlint.model.layout import Hole
from promptlint.providers import Range
from promptlint.providers.measure import Measure, Part

_LABEL_LENGTH = 40
_MOST_NAMES = 4


def tokens(size: Range, noun: str = "tokens") -> str:
    return f"{size} {noun}"


def named(value: Part | Hole) -> str:
    """A value as the code spells it, in backticks."""
    hole = value.hole if isinstance(value, Part) else value
    label = " ".join(hole.label.split()) if hole else ""
    if len(label) > _LABEL_LENGTH:
        label = label[: _LABEL_LENGTH - 3] + "..."
    return f"`{label}`" if label else "this value"


def all_named(parts: Iterable[Part]) -> str:
    names = list(dict.fromkeys(map(named, parts)))
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"{len(names) - _MOST_NAMES + 1} more values"]
    return listed(names)


def listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def place(part: Part) -> str:
    places = {"tools": "the tool definitions", "system": "the system prompt", "messages": "an opening message"}
    return "the response schema" if part.block.role == "schema" else places[part.block.section]


def model_name(measure: Measure) -> str:
    model = measure.model
    return model.name or ("the provider" if model.provider == "unknown" else model.title)


def floor(measure: Measure) -> str:
    model = measure.model
    if model.floor_known:
        return f"the {model.floor}-token floor" + (f" of {model.name}" if model.name else "")
    return f"an assumed {model.floor}-token floor"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."
