"""What could add a cache marker where the analysis does not see it."""

import re
from collections.abc import Iterator

from promptlint.analysis.frames import Session
from promptlint.analysis.modules import Scope
from promptlint.model.layout import ANOTHER_BRANCH, Kind, Layout

_DIRECT_APIS = ("anthropic", "bedrock-converse", "bedrock-invoke", "openai-chat", "openai-responses", "gemini")
_EDITS_IN = re.compile(
    r"""\[["'](cache_control|cachePoint)["']\]\s*=|\.(append|insert|update|extend|setdefault)\(.*[cC]ache"""
)


def is_marked(layout: Layout) -> bool:
    return layout.request_marker is not None or any(block.marker for block in layout.blocks)


def _count(layout: Layout) -> int:
    return sum(block.marker is not None for block in layout.blocks)


def _later(layout: Layout, siblings: list[Layout], home: Scope, session: Session) -> str:
    """What could add to the markers that are seen."""
    if any(_count(sibling) > _count(layout) for sibling in siblings):
        return ANOTHER_BRANCH
    if any(block.marker for block in layout.blocks if block.section == "messages"):
        return ""
    return next((f"`{name}`" for name in _editors(home, session) if "message" in name), "")


def _editors(home: Scope, session: Session) -> Iterator[str]:
    """The other functions on the way that write a marker into something."""
    return (scope.name for scope in session.entered if scope is not home and _EDITS_IN.search(scope.text))


def hidden(layout: Layout, siblings: list[Layout], home: Scope, session: Session) -> str:
    """`siblings` are the other ways through the same code."""
    project, words = session.project, session.knowledge.words
    if layout.hidden_marker or layout.reach not in ("request", "agent"):
        return layout.hidden_marker
    if layout.api not in _DIRECT_APIS and (switch := next(filter(project.mentioning, words["marker-switches"]), None)):
        return f"`{switch}`"
    if escaped := next((name for name in session.escapes if "cach" in name.lower()), None):
        return f"`{escaped}`"
    if is_marked(layout):
        return _later(layout, siblings, home, session)
    if not any(map(project.mentioning, words["markers"])):
        return ""
    if any(map(is_marked, siblings)):
        return ANOTHER_BRANCH
    if _EDITS_IN.search(home.text):
        return "the code around the call"
    if editor := next(_editors(home, session), None):
        return f"`{editor}`"
    for block in layout.blocks:
        hole = block.segments[0].hole if len(block.segments) == 1 else None
        if hole and (block.kind != "text" or (hole.kind is Kind.UNKNOWN and block.section == "system")):
            return f"`{hole.label}`"
    return ""
