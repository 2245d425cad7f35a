"""Divides a block into lines and sentences. Its text is as the model reads it, with one character for each value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.fixes import words

GAP = "\n\n"
CHANGING, STEADY = "\ufffc", "\ufffd"
VALUE = f"[{CHANGING}{STEADY}]"
LETTER = re.compile(r"[^\W\d_]")
HEADING = re.compile(
    r"\s*(#+ .*|\*\*[^*]+\*\*:?|\[[^][]+\]|【[^】]+】(（[^）]*）)?|(-{2,}|={2,}) ?\w.*[-=]{2,}|[A-Z][A-Z _]+)\s*$"
)
ITEM = re.compile(r"\s*([-*•+]|\d+[.)]) +")
LABELLED = re.compile(rf"\s*[\w*][\w *()/'-]{{0,40}}[:：=](\s|$|\*|{VALUE})")
LABEL_ENDS = (":", "：", ":**", "：**")
ENDED = re.compile(r"([.!?。！？>][\"')\]*]*|```\w*|---+|===+|~~~)\s*$")
_NOT_SHORTENED = "".join(rf"(?<!\b{re.escape(word)}.)" for word in words.listed("prose", "abbreviations"))
SENTENCE_END = re.compile(rf"[.!?]{_NOT_SHORTENED}(?<!\b[A-Z]\.)[\"')\]*]*+(?=\s|\Z)(?![ \t]+[a-z])|[。！？]")


class Passage(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def line_at(text: str, index: int) -> Passage:
    """Without the space around it."""
    start, end = text.rfind("\n", 0, index) + 1, text.find("\n", index)
    line = text[start : end if end >= 0 else None]
    return Passage(start + len(line) - len(line.lstrip()), start + len(line.rstrip()))


def ahead_of(text: str, found: Passage) -> Passage | None:
    """What stands ahead of a passage on its line, or else the last line that is not blank."""
    end = len(text[: found.start].rstrip())
    return Passage(line_at(text, end - 1).start, end) if end else None


def behind(text: str, found: Passage) -> Passage | None:
    start = len(text) - len(text[found.end :].lstrip())
    return Passage(start, line_at(text, start).end) if start < len(text) else None


def sentence_at(text: str, index: int) -> Passage:
    """The sentence that holds a character, over line breaks. A heading or a list item is one."""
    lines = line_at(text, index)
    while (up := ahead_of(text, lines)) and _wraps(text, up, line_at(text, lines.start)):
        lines = Passage(up.start, lines.end)
    while (down := behind(text, lines)) and _wraps(text, line_at(text, lines.end - 1), down):
        lines = Passage(lines.start, down.end)
    if ITEM.match(text, lines.start) or text[lines.start] in "<#":
        return lines
    ends = [match.end() for match in SENTENCE_END.finditer(text, *lines)]
    start = max((end for end in ends if end <= index), default=lines.start)
    start += len(text[start:index]) - len(text[start:index].lstrip())
    return Passage(start, min((end for end in ends if end > index), default=lines.end))


def units(text: str) -> Iterator[str]:
    """Sentences and lines without their bullets, which a move leaves as they are."""
    text = re.sub(rf"(</[\w-]+>|[.!?](?={VALUE}))", "\\g<0>\n", text)  # what other code adds starts anew
    for line in SENTENCE_END.sub("\\g<0>\n", text).split("\n"):
        if unit := " ".join(line.split()).lstrip("-*•+ "):
            yield unit


def _wraps(text: str, first: Passage, second: Passage) -> bool:
    """Whether a sentence runs on over a line break."""
    line, following = first.of(text), second.of(text)
    if text.count("\n", first.end, second.start) != 1 or ENDED.search(line[-20:]) or HEADING.match(line):
        return False
    if any(form.match(following) for form in (ITEM, HEADING, LABELLED)) or following.startswith(("<", "```", "~~~")):
        return False
    is_open = line[-1] in ",;(，、；" or line.split()[-1] in words.listed("prose", "open-ended")
    return is_open or following[0].islower() or following[0] in ",;("
