"""How to mark text, in the terms of the library that sends it. The phrases are in `rules/advice.toml`."""

from promptlint.checks import wording
from promptlint.config.tables import load_table
from promptlint.model.layout import Kind, MarkerDialect
from promptlint.providers.measure import Measure, Part, size


def dialect(measure: Measure) -> MarkerDialect:
    """The form of marker that this request uses, or should."""
    used = (mark.marker.dialect for mark in measure.marks if mark.marker)
    return next(used, measure.model.dialects[0] if measure.model.dialects else "cache_control")


def phrase(measure: Measure, key: str, form: MarkerDialect | None = None) -> str:
    """Empty if neither the library nor the default has one."""
    table = load_table("advice")
    for row in (table.get(measure.layout.api, {}), table["default"]):
        written = row.get(key, "")
        if found := written.get(form or dialect(measure)) if isinstance(written, dict) else written:
            return str(found)
    return ""


def marks_by_switch(measure: Measure) -> bool:
    """Whether the library puts the marker behind the last system block, so that a new block gains nothing."""
    return "split" in load_table("advice").get(measure.layout.api, {})


def mark_text(measure: Measure) -> str:
    """A sentence on how to mark the text that calls share."""
    if switch := _switch(measure, "switch"):
        return switch
    change, marker = measure.first_change, phrase(measure, "marker")
    in_same_block = size(part for part in measure.shared if change and part.block is change.block)
    if change and in_same_block.middle >= measure.tenth:
        return phrase(measure, "split").format(value=wording.named(change), marker=marker)
    return f"Mark the end of the stable text with {marker}."


def mark_history(measure: Measure) -> str:
    if switch := _switch(measure, "history-switch") or _switch(measure, "switch"):
        return switch
    if passing := _left_out_of_history(measure):
        return (
            f"Mark the last message of the history with {phrase(measure, 'marker')}. A marker behind "
            f"{wording.named(passing)} is read only if the history keeps that message as it was sent."
        )
    on_request = phrase(measure, "request-marker") if measure.model.request_marker else ""
    return f"Mark the history with {on_request or phrase(measure, 'history')}."


def _left_out_of_history(measure: Measure) -> Part | None:
    """A value that is added to the last message for one turn. Most chats keep only the user's own words."""
    last = max(part.position for part in measure.parts if part.block.kind == "history")
    return next((part for part in measure.parts[last + 1 :] if part.kind in (Kind.RETRIEVAL, Kind.CLOCK)), None)


def _switch(measure: Measure, key: str) -> str:
    is_by_gateway = measure.layout.wire == "openai-chat" and measure.model.provider == "claude"
    if is_by_gateway and (gateway := phrase(measure, "gateway")):
        return gateway
    switch = phrase(measure, key) if measure.layout.reach == "agent" else ""
    return switch and f"Switch on the framework's prompt caching: {switch}."
