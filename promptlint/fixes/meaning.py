"""What may be said in the user's message, and what must stay last in a message."""

import re

from promptlint.fixes import words
from promptlint.fixes.sentences import HEADING, LETTER, STEADY, VALUE, units
from promptlint.model.layout import Block, Hole, Kind, Layout, Segment, Volatility
from promptlint.providers.measure import Measure

_LONGEST_STATEMENT = 12  # words
_LONGEST_REMARK = 3  # words behind a value, such as its time zone
_LONGEST_CJK_LABEL = 8  # characters
_OPENING = 400  # characters in which a system prompt says what it is for, and in which a message ends with its cue

_LABEL = rf"[^\n.{VALUE[1:-1]}]{{1,120}}[:：]\**"
_CLOSING_HEADING = rf"#+ [^\n.{VALUE[1:-1]}]{{1,60}}"
_BLANK_ENTRY = re.compile(rf"(?m)^[ \t]*({_LABEL}[ \t]*(?:<[^<>\n]+>|\[[^][\n]+\])?)\s*\Z")
_OPEN_FENCE = r"(?:[^\n]+\n[ \t]*)?```\w+"  # with the line that announces it
_CUE = re.compile(rf"(?m)^[ \t]*((?:{_LABEL}\n[ \t]*)?<\w+>|{_OPEN_FENCE}|{_LABEL}|{_CLOSING_HEADING})\s*\Z")
_FORM = re.compile(rf"(?m)^(?:{_LABEL}[ \t]*\n){{2}}{_LABEL}\Z")  # a run of empty labels is a form to fill in


def plain(block: Block) -> str:
    return "".join(STEADY if segment.hole else segment.text for segment in block.segments)


def cue_start(text: str) -> int | None:
    """Where a closing cue such as `Answer:` starts. The model goes on from there, so nothing may follow it."""
    cue = _CUE.search(text, max(0, len(text.rstrip()) - _OPENING))
    if not cue or _FORM.search(text[-_OPENING:].rstrip()):
        return None
    while entry := _BLANK_ENTRY.search(text, max(0, cue.start() - _OPENING), cue.start()):  # it ends a format
        cue = entry
    return cue.start(1)


def is_fact(text: str, values: list[Segment]) -> bool:
    """Whether a passage only states something that the user might as well have said."""
    holes = [value.hole for value in values if value.hole]
    names = " ".join(_names(hole) for hole in holes if hole.kind not in (Kind.CLOCK, Kind.DATE, Kind.RANDOM))
    if words.prose("instructs").search(names) or any(map(_is_about_the_user, holes)):
        return False
    if any(hole.kind is Kind.RANDOM for hole in holes) and not re.search(r"(?i)(\b|_)(uu)?id\b", text):
        return False  # it may be a secret, which the user is to guess or to prove
    if any(hole.kind not in (Kind.CLOCK, Kind.DATE, Kind.RETRIEVAL) for hole in holes):
        if words.prose("vouches").search(f"{text} {names}") or not _is_english(text):
            return False
    return all(map(states_only, units(text)))


def _names(hole: Hole) -> str:
    """What a value is called on its way."""
    return " ".join([hole.label, *(name for step in hole.trace for name in re.findall("`([^`]*)`", step.message))])


def _is_about_the_user(hole: Hole) -> bool:
    return hole.kind is Kind.STATE or (hole.kind is Kind.IDENTIFIER and hole.volatility is not Volatility.CALL)


def states_only(unit: str) -> bool:
    if not LETTER.search(unit):
        return True
    if words.prose("instructs").search(unit) or len(unit.split()) > _LONGEST_STATEMENT:
        return False
    *ahead, behind = re.split(VALUE, unit)
    if ahead and (len(behind.split()) > _LONGEST_REMARK or ";" in behind):  # the sentence goes on to say more
        return False
    label = re.match(rf"([^:：]*)[:：]|([^:：]*){VALUE}\W*\Z", unit)
    if not _is_english(unit):
        return bool(label and len(label[1] or label[2] or "") <= _LONGEST_CJK_LABEL)
    named = (label[1] or label[2] or "").split() if label else None
    # "Refunds end at:" is a sentence, and may well be a rule.
    is_short_label = named is not None and len(named) <= _LONGEST_STATEMENT // 3
    if label and named and named[-1] in words.listed("prose", "open-ended"):
        is_short_label = is_short_label and len(named) <= 2 and label[1] is not None
    elif label and named and label[1] is None:  # with no colon, more words may be an order in another language
        is_short_label = len(named) <= 2
    # "The time is X" gives a value. "Text inside X is untrusted" says something about one.
    verb = words.prose("states").search(unit)
    gives_value = verb and not re.search(VALUE, unit[: verb.start()])
    return bool(is_short_label or HEADING.match(unit) or unit[0] == "<" or gives_value)


def _is_english(text: str) -> bool:
    """The word lists speak for nothing else."""
    return "".join(LETTER.findall(text)).isascii()


def is_data(layout: Layout, message: Block) -> bool:
    """Whether a user's message is all matter to work on, so that whatever joins it is taken for a part of that."""
    text, first = plain(message).strip(), message.segments[0].hole if message.segments else None
    if text.startswith(("{", "[{", '["')) or (first and re.search("(?i)json|dump", first.label)):
        return True
    system = "".join(plain(block) for block in layout.blocks if block.section == "system")
    is_framed = LETTER.search(text) and not text.endswith(STEADY)
    is_transformed = words.prose("transforms").search(system[:_OPENING] + text[:_OPENING])
    return not is_framed and (layout.has_format or bool(is_transformed))


def takes_late_system(measure: Measure) -> bool:
    """Other servers' chat templates may refuse a system message behind the first turn, or move it to the front."""
    layout = measure.layout
    is_fixed = layout.api in ("langchain", "litellm") and measure.model.basis == "code" and not layout.model_is_default
    is_own = layout.api in ("openai-chat", "openai-responses")
    is_direct = (is_own or is_fixed) and layout.platform in ("", "openai", "azure")
    return is_direct and measure.model.provider in words.listed("apis", "late-system-providers")


def title(text: str, values: list[Segment]) -> list[str]:
    """Up to three words that name a passage."""
    label = re.match(r"[-#*<[= ]*([A-Za-z][A-Za-z' _]*?)[*\]= -]*(?:[\n:>]| is\b| are\b)", text)
    found = re.findall("[a-z]+", label[1].lower().replace("'s", "")) if label else []
    found = [word for word in found if len(word) > 2 and word not in words.listed("prose", "common")]
    is_time = any(value.hole and value.hole.kind in (Kind.CLOCK, Kind.DATE) for value in values)
    found = [word for word in found if word != "context"]
    return found if 0 < len(found) <= 3 else ["time" if is_time else "request"]
