"""Finds the passage that a value belongs to: the least text that makes sense alone, and leaves no gap behind."""

import re
from contextlib import suppress
from itertools import dropwhile

from promptlint.fixes import structures, words
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.sentences import (
    CHANGING,
    ENDED,
    HEADING,
    ITEM,
    LABEL_ENDS,
    LABELLED,
    LETTER,
    VALUE,
    Passage,
    ahead_of,
    behind,
    line_at,
    sentence_at,
    units,
)
from promptlint.fixes.structures import LONGEST_STRUCTURE

MAX_LENGTH = 700  # more than this is a section, and belongs where its author put it
_REACH = 3 * MAX_LENGTH  # text further from a value has no bearing on its passage
_LONGEST_REMARK = MAX_LENGTH // 3
_LEADING_WORDS = 4  # a pronoun later in a sentence has something nearer to refer to
_SUBHEADING = re.compile(r"(?<![\w#])#{2,6} \S")


def around(text: str, index: int) -> Passage:
    """A value's sentence with its label, the tags around it, and the sentences that lean on it."""
    offset = max(0, index - _REACH)
    near = text[offset : index + _REACH]
    found = sentence_at(near, index - offset)
    while found.end - found.start <= MAX_LENGTH and (wider := _widened(near, found)) != found:
        found = wider
    return Passage(found.start + offset, found.end + offset)


def movable(text: str, index: int) -> Passage:
    """The passage around a character, or else the least structure that holds it. Raises `Unfixable`."""
    offset = max(0, text.rfind("\n\n", 0, max(0, index - _REACH)))
    found = around(text, index)
    try:
        check_movable(text, found, MAX_LENGTH)
    except Unfixable:
        # What is cut off may open a fence, so the result is checked against the whole text.
        near, wider = text[offset : index + _REACH], Passage(found.start - offset, found.end - offset)
        while wider.end - wider.start <= LONGEST_STRUCTURE:
            if (step := _widened(near, structures.widened(near, wider))) == wider:
                found = Passage(wider.start + offset, wider.end + offset)
                with suppress(Unfixable):
                    check_movable(text, found, LONGEST_STRUCTURE)
                    return found
                break
            wider = step
        raise
    return found


def movable_record(text: str, index: int) -> Passage:
    """The same, with the rows of data that it stands among. Raises `Unfixable`."""
    own = movable(text, index)
    if (found := structures.record(text, own)) != own:
        check_movable(text, found, LONGEST_STRUCTURE)
    return found


def around_record(text: str, index: int) -> Passage:
    return structures.record(text, around(text, index))


def check_can_land(text: str, found: Passage, goal: int, said: str) -> None:
    """A passage without words of its own is read as a part of whatever it follows. Raises `Unfixable`."""
    if LETTER.search(re.sub(r"```\w*", "", said)):
        return
    end = len(text[:goal].rstrip())
    lines = text[structures.paragraphs(text, Passage(end - 1, end)).start : end].split("\n")
    labels = (line.split()[0].strip("#*:") for line in lines if line.endswith(LABEL_ENDS))
    if any(label in words.listed("prose", "example-turns") for label in labels):
        raise Unfixable("it has no label, and would read as a part of the example that it would follow")
    if _SUBHEADING.search(text, 0, found.start) and _SUBHEADING.search(text, found.end, goal):
        raise Unfixable("it has no label, and would come under another heading")


def tears_section(text: str, found: Passage) -> bool:
    """Whether a passage has a heading, and the paragraph under that goes on behind it."""
    paragraph, down = re.split(r"\n\s*\n", found.of(text))[-1], behind(text, found)
    if not down or down.of(text).startswith("#") or structures.is_rule(down.of(text)):
        return False
    return text.count("\n", found.end, down.start) < 2 and bool(re.match(r"\s*#+ .*\n", paragraph))


def pointing_at(text: str, found: Passage, names: str) -> list[int]:
    """Where later text speaks of a passage as being above it. `names` is what its values are called."""
    own = _keywords(f"{found.of(text)} {names}")
    following = sentence_at(text, down.start).of(text) if (down := behind(text, found)) else ""
    # With nothing ahead of the passage, the "it" of "Grade it" can mean nothing else.
    second_word = "".join(following.split()[1:2])
    is_object = not text[: found.start].strip() and words.prose("refers-back").fullmatch(second_word)
    paragraph = structures.paragraphs(text, down) if down else found
    is_remark = paragraph.start > found.end and paragraph.end - paragraph.start < _LONGEST_REMARK
    is_taken_up = is_object or takes_up(following) or (is_remark and _leans_back(following))
    pointers = [down.start] if down and is_taken_up else []
    for match in words.prose("points-up").finditer(text, found.end):
        if re.match(r" ([$€£]?\d|all\b|and beyond)", text[match.end() : match.end() + 12]):
            continue
        if structures.is_quoted(text, match.start(), found.end):
            continue
        named = text[max(found.end, match.start() - 30) : match.end() + 20]
        sentence = sentence_at(text, match.start())
        is_next = not text[found.end : sentence.start].strip(" \n-=")
        if is_next or own & _keywords(named) or words.prose("any-value").search(named):
            pointers.append(match.start())
    return pointers


def is_said_to_be_here(text: str, found: Passage) -> bool:
    """Whether a sentence names the system prompt together with what a passage is called."""
    own = _keywords(found.of(text))
    sentences = (sentence_at(text, match.start()) for match in words.prose("names-itself").finditer(text))
    return any(own & _keywords(sentence.of(text)) for sentence in sentences)


def takes_up(sentence: str) -> bool:
    """Whether a sentence starts from what was just given, as "Based on this information" does."""
    opening = " ".join(sentence.split()[:_LEADING_WORDS])
    return bool(
        (back := words.prose("refers-back").search(opening)) and words.prose("any-value").search(opening, back.end())
    )


def points_past(own: str) -> bool:
    """Whether a passage speaks of text below that is not its own."""
    last_value = max((match.end() for match in re.finditer(VALUE, own)), default=0)

    def announces_own_text(pointer: re.Match[str]) -> bool:
        rest = own[pointer.end() :]
        opens_value = pointer.start() < last_value and re.search(r"[:：\n\"'<]", rest)
        return bool(opens_value or re.match(r"[^\n.]*[:：]\**\s*\S", rest))

    return not all(map(announces_own_text, words.prose("points-down").finditer(own)))


def gives_role(line: str) -> bool:
    return bool(words.prose("role-openings").match(line.strip()))


def check_gives_no_role(ahead: str, own: str) -> None:
    if len(ahead.split()) < _LEADING_WORDS and any(map(gives_role, own.split("\n"))):
        raise Unfixable("its sentence gives the model its role")


def is_closing(line: str) -> bool:
    """Whether it marks the end of a value."""
    return bool(re.match(r"(?i)\W*(the )?end\b", line))


def check_movable(text: str, found: Passage, longest: int) -> None:
    own = found.of(text)
    if len(own) > longest:
        raise Unfixable("it is part of a long instruction")
    check_gives_no_role(text[: found.start], own)
    if len(text[: found.start].split()) < _LEADING_WORDS and _leads_into(text, found):
        raise Unfixable("its sentence sets the task, which the text behind it goes on from")
    for step in re.finditer(r"(?m)^[ \t]*(#+ \D{0,12})(\d+)", own):
        if f"{step[1]}{int(step[2]) + 1}" in text[found.end :]:
            raise Unfixable("it is in a numbered section")
    _check_ties(text, found)
    if ITEM.match(own):
        _check_item(text, found)
    if longest == MAX_LENGTH and not ITEM.match(own) and (item := structures.opening_item(text, found.start)):
        if item.of(text)[0].isdigit() or item.of(text).endswith(":"):
            raise Unfixable("it is part of a list's item")
    if re.search(r"(?m)^\s*\d+[.)] ", own) and re.match(r"\s*(?!1\D)\d+[.)] ", text[found.end :]):
        raise Unfixable("it is an item of a numbered list")
    next_lines = "\n".join(text[found.end : found.end + MAX_LENGTH].split("\n", 2)[:2])
    turn = rf"(?m)^[ \t]*({'|'.join(words.listed('prose', 'example-turns'))})( \d+)?: *\S"
    ahead = text[: found.start].lower()
    is_in_example = re.search(turn, own + next_lines) or ahead.count("<example") > ahead.count("</example")
    if is_in_example or structures.is_torn(text, found):
        raise Unfixable("it is inside an example, a table or other structured text")


def _leads_into(text: str, found: Passage) -> bool:
    """Whether a passage has a whole sentence, and without it the text would start with a bare label."""
    down = behind(text, found)
    is_sentence = any(unit.endswith((".", "。")) and not LABELLED.match(unit) for unit in units(found.of(text)))
    return is_sentence and down is not None and bool(LABELLED.fullmatch(down.of(text)))


def without_bullet(text: str, found: Passage) -> int:
    """Where a passage starts once it has left its list."""
    bullet = ITEM.match(text, found.start)
    return bullet.end() if bullet and not any(map(ITEM.match, found.of(text).split("\n")[1:])) else found.start


def _keywords(text: str) -> set[str]:
    """Where a script puts no space between words, each pair of letters stands for one."""
    found = re.findall(r"[^\W_]{3,}", text.lower()) + re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)
    return {word.rstrip("s") for word in found if word not in words.listed("prose", "common")}


def _widened(text: str, found: Passage) -> Passage:
    up, down = ahead_of(text, found), behind(text, found)
    is_all_of_section = not down or structures.is_rule(down.of(text)) or not LETTER.search(found.of(text))
    if up and is_all_of_section and (banner := structures.banner_ending(text, up)):
        return Passage(banner.start, found.end)
    if up and down and _encloses(up.of(text), down.of(text)):
        return Passage(up.start, down.end)
    if down and _goes_along(text, found, following := sentence_at(text, down.start)):
        return Passage(found.start, following.end)
    if not up:
        return found
    if section := _section_of_values(text, found) or _section_about(text, found):
        return section
    preceding = sentence_at(text, up.end - 1)
    is_near = text.count("\n", up.end, found.start) < 2
    is_kin = is_near and CHANGING in preceding.of(text) and not HEADING.match(found.of(text).partition("\n")[0])
    if _is_label(text, up, found):
        is_announced = words.prose("points-down").search(text, up.start, preceding.start)
        is_short = len(preceding.of(text).split()) <= _LEADING_WORDS
        needs_its_line = _leans_back(preceding.of(text)) and (is_short or is_announced)
        return Passage(up.start if needs_its_line else preceding.start, found.end)
    return Passage(preceding.start, found.end) if is_kin and not preceding.of(text)[0].isdigit() else found


def _goes_along(text: str, found: Passage, following: Passage) -> bool:
    own, said = found.of(text), following.of(text)
    breaks = text.count("\n", found.end, following.start)
    if own.endswith(LABEL_ENDS):
        return bool(re.search(VALUE, said)) or said.startswith(("<", "```", "~~~"))
    opened = re.findall(r"(?m)^[ \t]*<([^/<>]+)>$", own)
    if any(f"</{tag}>" not in own and f"</{tag}>" in text[found.end : found.end + 80] for tag in opened):
        return True
    if is_closing(said) and _keywords(own) & _keywords(said):
        return True
    if breaks > 1 or HEADING.match(said) or gives_role(said):
        return False
    if CHANGING in said:
        return not said[0].isdigit()
    if item := ITEM.match(said):
        return not said[0].isdigit() and _leans_back(said[item.end() :]) and bool(_keywords(own) & _keywords(said))
    if breaks == 0:  # an author's line is one thought, unless it only lists facts
        last = sentence_at(text, found.end - 1).of(text)
        if words.prose("instructs").search(last) and found.start == line_at(text, found.start).start:
            return True
        if _keywords(re.split(VALUE, own)[0]) & _keywords(said):
            return True
    return _leans_back(said) and len(said) < _LONGEST_REMARK


def _leans_back(sentence: str) -> bool:
    return bool(words.prose("refers-back").search(" ".join(sentence.split()[:_LEADING_WORDS])))


def _is_label(text: str, up: Passage, found: Passage) -> bool:
    """Whether the line above a passage is about that alone."""
    above, own, down = up.of(text), found.of(text), behind(text, found)
    first_line, gap = own.partition("\n")[0], text.count("\n", up.end, found.start)
    is_bare = not LETTER.search(first_line) or own.startswith(("<", "```", "~~~"))
    next_is_heading = not down or bool(HEADING.match(down.of(text)) or structures.is_rule(down.of(text)))
    if HEADING.match(first_line):
        return False
    if HEADING.match(above):
        is_apart = down is not None and text.count("\n", found.end, down.start) > 1
        return next_is_heading or (is_apart and (gap == 1 or not LETTER.search(own)))
    if above.endswith(LABEL_ENDS):
        if gap > 1 and first_line.endswith(LABEL_ENDS) and down and down.of(text).endswith(LABEL_ENDS):
            return False  # it announces several sections, each with a label of its own
        return is_bare or next_is_heading or (down is not None and text.count("\n", found.end, down.start) > 1)
    if not LETTER.search(own) and words.prose("points-down").search(sentence_at(text, up.end - 1).of(text)):
        return True
    # A few words need no colon right above a bare value, or if they would be all that is left of their paragraph.
    ends_paragraph = down is None or text.count("\n", found.end, down.start) > 1
    is_orphan = ends_paragraph and bool(re.search(r"\n\s*\n\s*\Z", text[: up.start]))
    return (is_bare or is_orphan) and gap == 1 and len(above.split()) < 6 and not ENDED.search(above)


def _section_of_values(text: str, found: Passage) -> Passage | None:
    """The paragraph, if it is headings, a label or tags over lines that each give a value."""
    whole = structures.paragraphs(text, found)
    head, *lines = (line.strip() for line in whole.of(text).split("\n"))
    is_tagged = bool(lines) and _encloses(head, lines[-1])
    body = lines[:-1] if is_tagged else lines
    rows = list(dropwhile(lambda line: HEADING.match(line) and not re.search(VALUE, line), body))
    is_list = rows and all(re.search(VALUE, row) and (LABELLED.match(row) or ITEM.match(row)) for row in rows)
    is_headed = is_tagged or structures.is_title(head)
    return whole if is_list and is_headed and whole != found and len(whole.of(text)) <= MAX_LENGTH else None


def _section_about(text: str, found: Passage) -> Passage | None:
    """A heading and a few words that lead up to data, and would be left with nothing to speak of."""
    down, own = behind(text, found), found.of(text)
    is_data = own.startswith(("<", "```", "~~~", "---", "===")) or not LETTER.search(own)
    heading = next(reversed(list(re.finditer(r"(?m)^[ \t]*(#+ .*)$", text[: found.start]))), None)
    if not (is_data and heading and down and down.of(text).startswith("#")):
        return None
    lead = text[heading.end() : found.start]
    is_short = lead.strip().count("\n") == 0 and len(lead) < MAX_LENGTH // 2 and text[: heading.start()].strip()
    return Passage(heading.start(1), found.end) if is_short else None


def _encloses(above: str, below: str) -> bool:
    if closing := re.fullmatch(r"</([^<>]+)>", below):
        return bool(re.fullmatch(rf"<{re.escape(closing[1])}( [^<>]*)?>", above))
    is_bound = (bool(above) and not above[0].isalnum()) or above.lower().startswith(("begin", "start"))
    if is_bound and (closed := re.sub(r"\b(begin|start)\b", "end", above.lower())) != above.lower():
        return re.findall(r"\w+", closed) == re.findall(r"\w+", below.lower())
    if (marks := re.match(r"[^\w\s]+", above)) and " " not in above and re.search(r"(?i)(\b|_)end(\b|_)", below):
        return below.startswith(marks[0])
    return bool(re.fullmatch(r"(\W)\1\1+\w*", above)) and above.startswith(below) and len(below) > 2


def _check_ties(text: str, found: Passage) -> None:
    """Refuses a passage that the text around it cannot do without."""
    own, up, down = found.of(text), ahead_of(text, found), behind(text, found)
    above, below = up.of(text) if up else "", down.of(text) if down else ""
    if points_past(own) or (below and own.endswith(LABEL_ENDS)):
        raise Unfixable("its sentence points at the text behind it")
    last_line = own.rpartition("\n")[2]
    is_heading = HEADING.match(last_line) and re.search(VALUE, last_line) and not last_line.startswith("[")
    is_only_a_label = LABELLED.match(own[1:]) and not ITEM.match(below)
    if below and is_heading and not HEADING.match(below) and not is_only_a_label:
        raise Unfixable("it is in the heading of the text behind it")
    runs_on = not ENDED.search(own) and below.partition(" ")[0] in words.listed("prose", "open-ended")
    runs_on = runs_on or bool(below and own.endswith((",", "，", "、"))) or bool(above and own.startswith("And "))
    if runs_on or own.split()[0] in words.listed("prose", "open-ended") or above.endswith((",", " and", " or")):
        raise Unfixable("its sentence goes on in the text around it")
    is_under_label = re.search(r"(<[^/<>]*>|[:：])\Z", above) or HEADING.match(above)
    if not LETTER.search(own) and (is_under_label or below.startswith("</")):
        raise Unfixable("it shares its label with other text")


def _check_item(text: str, found: Passage) -> None:
    own, down = found.of(text), behind(text, found)
    up = ahead_of(text, found)
    is_whole_list = not any(one and structures.opening_item(text, one.start) for one in (up, down))
    if own[0].isdigit() and not (is_whole_list and own.startswith("1") and "\n" in own):
        raise Unfixable("it is an item of a numbered list")
    depth = found.start - text.rfind("\n", 0, found.start)
    if structures.is_nested(text, found):
        raise Unfixable("its list item belongs to another")
    if down and ITEM.match(down.of(text)) and down.start - text.rfind("\n", 0, down.start) > depth:
        raise Unfixable("its list item has items of its own")
    lead = found
    while ITEM.match(lead.of(text)) and (up := ahead_of(text, lead)):
        lead = up
    heading = lead.of(text)
    is_negated = re.search(r"(?i)\b(not|never|don't|avoid)\b[^.]*:\W*\Z", heading)
    completes = heading.endswith(":") and (is_negated or text[without_bullet(text, found)].islower())
    if completes and not LABELLED.match(text, without_bullet(text, found)):
        raise Unfixable("its list item completes the sentence above the list")
