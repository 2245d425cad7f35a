"""Finds the closing cue of a message, such as `Answer:`. The model goes on from there, so nothing may follow it."""

import re

from promptlint.fixes.prose import CHANGING, STEADY
from promptlint.model.layout import Block

_LABEL = rf"[^\n.{CHANGING}{STEADY}]{{1,120}}[:：]\**"
_HEADING = r"#+ (?:Answer|Response|Output|Result)"
_OPENING_TAG = r"<\w+>"
_OPEN_FENCE = r"(?:[^\n]+\n[ \t]*)?```\w+"  # with the line that announces it
_CUE = re.compile(rf"(?m)^[ \t]*((?:{_LABEL}\n[ \t]*)?{_OPENING_TAG}|{_OPEN_FENCE}|{_LABEL}|{_HEADING})\s*\Z")
_FORM = re.compile(rf"(?m)^(?:{_LABEL}[ \t]*\n){{2}}{_LABEL}\Z")  # a run of empty labels is a form to fill in
_REACH = 400


def start(text: str) -> int | None:
    cue = _CUE.search(text, max(0, len(text.rstrip()) - _REACH))
    return cue.start(1) if cue and not _FORM.search(text[-_REACH:].rstrip()) else None


def closes(block: Block) -> bool:
    """A label that is all of a block stands over an empty value, and is no cue."""
    return bool(start("".join(STEADY if segment.hole else segment.text for segment in block.segments)))
