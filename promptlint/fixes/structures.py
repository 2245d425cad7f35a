"""Finds the list, table, fence or tags that a passage cannot leave, so that all of that can move."""

import re
from collections.abc import Iterator

from promptlint.fixes import words
from promptlint.fixes.sentences import (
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
)

LONGEST_STRUCTURE = 1400  # a list, a table or a record moves whole
_TAG = re.compile(r"<(/?)([\w-]+)[^<>]*>")
_STEP = re.compile(r"(?m)^([ \t]*(?:#+ |\*\*)[^\d\n]{0,12})(\d{1,3})|^([ \t]*(?:\w+ )?)(\d{1,3})[.):]")
_LINE = re.compile(r"\S.*")
_GAP = re.compile(r"[ \t]*\n[ \t]*\n\s*")


def widened(text: str, found: Passage) -> Passage:
    """By one step. The same passage, if it tears nothing."""
    for step in (_fence, _frame, _tags, _brackets, _table, _list, _run_on, _section):
        if (other := step(text, found)) and (other.start < found.start or other.end > found.end):
            return Passage(min(found.start, other.start), max(found.end, other.end))
    return found


def paragraphs(text: str, found: Passage) -> Passage:
    """Out to the blank lines on both sides."""
    start = max((gap.end() for gap in _GAP.finditer(text, 0, found.start + 1)), default=len(text) - len(text.lstrip()))
    gap = _GAP.search(text, found.end)
    return Passage(min(start, found.start), max(gap.start() if gap else len(text.rstrip()), found.end))


def record(text: str, found: Passage) -> Passage:
    """With the rows around it, as in a list of `Label: value`, and their heading if it has no other lines."""
    paragraph = paragraphs(text, found)
    near = max(paragraph.start, found.start - LONGEST_STRUCTURE), min(paragraph.end, found.end + LONGEST_STRUCTURE)
    lines = [line_at(text, one.start()) for one in _LINE.finditer(text, *near)]
    own = [at for at, line in enumerate(lines) if line.start < found.end and found.start < line.end]
    said = [line.of(text) for line in lines]
    is_headed = len(lines) > 1 and is_title(said[0])
    rows = [_is_row(*pair, is_headed) for pair in zip(["", *said], said, strict=False)]
    first, last = own[0], own[-1]
    if not any(rows[first : last + 1]):
        return found
    while first > is_headed and rows[first - 1]:
        first -= 1
    while last + 1 < len(rows) and rows[last + 1]:
        last += 1
    first -= is_headed and (first, last + 1) == (1, len(rows))
    while last > own[-1] and said[last].endswith(LABEL_ENDS):  # it is the label of what follows
        last -= 1
    return Passage(min(lines[first].start, found.start), max(lines[last].end, found.end))


def _is_row(above: str, line: str, is_headed: bool) -> bool:
    """Under a heading, a row is one even if its value is known. Elsewhere that may be how the instructions start."""
    bullet = ITEM.match(line)
    if not LETTER.search(line):
        return is_headed and above.endswith(LABEL_ENDS) and bool(re.search(VALUE, line))
    is_labelled = LABELLED.match(line, bullet.end() if bullet else 0) and not line[0].isdigit()
    return bool(is_labelled) and (bool(re.search(VALUE, line)) or (is_headed and bool(bullet)))


def is_title(line: str) -> bool:
    return bool(HEADING.match(line)) or line.endswith(LABEL_ENDS)


def is_rule(line: str) -> bool:
    return bool(re.fullmatch(r"([^\w\s`])\1{2,}", line))


def banner_ending(text: str, line: Passage) -> Passage | None:
    """A title between two equal rules, if this line is the second of them."""
    title = ahead_of(text, line) if is_rule(line.of(text)) else None
    top = title and ahead_of(text, title)
    is_worded = title and LETTER.search(title.of(text)) and not re.search(VALUE, title.of(text))
    return Passage(top.start, line.end) if top and is_worded and top.of(text) == line.of(text) else None


def is_part_of_section(text: str, found: Passage) -> bool:
    """Whether a passage leaves a list, or other lines under the same heading."""
    paragraph = paragraphs(text, found)
    return paragraph != found and bool(
        is_title(line_at(text, paragraph.start).of(text)) or ITEM.match(text, found.start)
    )


def enclosures(text: str) -> Iterator[Passage]:
    """What only makes sense whole: fences, tags, data in brackets, and the steps of a numbered sequence."""
    yield from (Passage(*fence.span()) for fence in re.finditer(r"(?s)(```|~~~).*?\1", text))
    opened: dict[str, list[int]] = {}
    for mark in re.finditer(r"</([^<>\n]+)>|^[ \t]*<([^<>\n]+)>|[][{}]", text, re.MULTILINE):
        starts = opened.setdefault((mark[1] or mark[2] or "{").partition(" ")[0], [])
        if mark[2] or mark[0] in "[{":
            starts.append(mark.start())
        elif starts:
            yield Passage(starts.pop(), mark.end())
    steps: dict[tuple[str, int], int] = {}
    for step in _STEP.finditer(text):
        form, number = step[1] or step[3] or "", int(step[2] or step[4])
        if (form, number - 1) in steps:
            yield Passage(steps.pop((form, number - 1)), step.end())
        steps[form, number] = step.start(0) + len(step[0]) - len(step[0].lstrip())


def is_torn(text: str, found: Passage) -> bool:
    own = found.of(text)
    is_open = own.count('"') % 2 or any(own.count(pair[0]) != own.count(pair[1]) for pair in ("[]", "{}"))
    ahead = text[line_at(text, found.start).start : found.start]
    is_open = is_open or any(one.count("(") > one.count(")") for one in (own, ahead))
    row = _table(text, found)
    is_entry = re.match(r'"[^"]*" *:', own)
    is_in_part = any(whole(text, found) for whole in (_fence, _frame, _tags))
    return bool(is_open or is_entry or is_in_part or (row and row != found))


def is_quoted(text: str, index: int, start: int) -> bool:
    """Whether a character is in a fence or in data that opens behind `start`, and so speaks only of that."""
    own = Passage(index, index + 1)
    return any(found and found.start >= start for found in (_fence(text, own), _brackets(text, own)))


def stands_alone(text: str, found: Passage) -> bool:
    """Whether a passage is a paragraph of prose, in no tags."""
    is_list = any(map(ITEM.match, found.of(text).split("\n")))
    return paragraphs(text, found) == found and not is_list and not is_enclosed(text, found)


def is_enclosed(text: str, found: Passage) -> bool:
    """Whether a passage stands between tags that have lines of their own."""
    opened = re.findall(r"(?m)^[ \t]*<([\w -]+)>[ \t]*$", text[: found.start])
    unclosed = (tag for tag in opened if text.count(f"</{tag}>", 0, found.start) < opened.count(tag))
    return any(f"</{tag}>" in text[found.end :] for tag in unclosed)


def _lines(text: str, start: int, end: int) -> Passage:
    return Passage(line_at(text, start).start, line_at(text, end - 1).end)


def _fence(text: str, found: Passage) -> Passage | None:
    for mark in ("```", "~~~"):
        start = text.rfind(mark, 0, found.start) if text.count(mark, 0, found.start) % 2 else found.start
        end = text.find(mark, found.end) + len(mark) if text.count(mark, 0, found.end) % 2 else found.end
        if (start, end) != found:
            return _lines(text, start, end if end >= len(mark) else len(text))
    return None


def _frame(text: str, found: Passage) -> Passage | None:
    """A paragraph whose first and last lines are set off by the same marks."""
    paragraph = paragraphs(text, found)
    first, *rest = (line.strip() for line in paragraph.of(text).split("\n"))
    marks = re.match(rf"[^\w\s{VALUE[1:-1]}]{{3,}}", first)
    is_framed = marks and len(rest) > 1 and rest[-1].startswith(marks[0]) and found.start == paragraph.start
    return paragraph if is_framed and paragraph != found else None


def _tags(text: str, found: Passage) -> Passage | None:
    """A tag within a sentence may only be spoken of."""
    tags = list(_TAG.finditer(text, *found))
    opened, closed = ({tag[2] for tag in tags if bool(tag[1]) is is_closing} for is_closing in (False, True))
    for tag in tags:
        if tag[1] and tag[2] not in opened and (start := text.rfind(f"<{tag[2]}", 0, found.start)) >= 0:
            return _lines(text, start, found.end)
        starts_line = line_at(text, tag.start()).start == tag.start()
        if starts_line and tag[2] not in closed and (end := re.compile(f"</{tag[2]}[ >]").search(text, found.end)):
            return _lines(text, found.start, end.end())
    return None


def _brackets(text: str, found: Passage) -> Passage | None:
    """Of data that is laid out in lines."""
    opened: list[int] = []
    for mark in re.finditer(r"[][{}]", text):
        if mark[0] in "[{":
            opened.append(mark.start())
        elif opened and (start := opened.pop()) < found.end and mark.start() >= found.start:
            if start < found.start or mark.start() >= found.end:
                return _lines(text, start, mark.end())
    return None


def _table(text: str, found: Passage) -> Passage | None:
    rows = (row.span(1) for row in re.finditer(r"(?m)^[ \t]*(\|.*(?:\n[ \t]*\|.*)*)", text))
    hit = next((row for row in rows if row[0] < found.end and found.start < row[1]), None)
    return hit and Passage(min(hit[0], found.start), max(line_at(text, hit[1] - 1).end, found.end))


def _list(text: str, found: Passage) -> Passage | None:
    """With the sentence that leads into it."""
    up, down = ahead_of(text, found), behind(text, found)
    if down and found.of(text).endswith(":") and ITEM.match(down.of(text)):
        return down
    if opening_item(text, found.start) is not None and up:
        is_within = opening_item(text, up.start) is not None
        if is_within and (_is_tight(text, up, found) or ITEM.match(text, found.start)):
            return line_at(text, up.start)
        if is_title(up.of(text)):
            return sentence_at(text, up.end - 1)
    if opening_item(text, found.end - 1) is not None and down:
        return down if _is_tight(text, found, down) or ITEM.match(down.of(text)) else None
    return None


def _is_tight(text: str, first: Passage, second: Passage) -> bool:
    return text.count("\n", first.end, second.start) < 2


def opening_item(text: str, index: int) -> Passage | None:
    """The line of the list item that a character is in: its own, or one that it is the body of."""
    own = line = line_at(text, index)
    while not ITEM.match(line.of(text)):
        if (up := ahead_of(text, line)) is None or not _is_tight(text, up, line):
            return None
        line = up
    is_body = depth(text, own) > depth(text, line) or line.of(text).rstrip("*").endswith(":")
    return line if own == line or is_body else None


def is_nested(text: str, item: Passage) -> bool:
    line = item
    while (up := ahead_of(text, line)) and ITEM.match(up.of(text)):
        if depth(text, up) < depth(text, item):
            return True
        line = up
    return False


def depth(text: str, line: Passage) -> int:
    return line.start - text.rfind("\n", 0, line.start)


def _run_on(text: str, found: Passage) -> Passage | None:
    """A sentence that goes on around a value of its own lines."""
    up, down, joining = ahead_of(text, found), behind(text, found), words.listed("prose", "open-ended")
    if up and found.of(text).split()[0] in joining:
        return sentence_at(text, up.end - 1)
    is_open = down and not ENDED.search(found.of(text)) and down.of(text).split()[0] in joining
    return sentence_at(text, down.start) if down and is_open else None


def _section(text: str, found: Passage) -> Passage | None:
    """A heading or a label is followed by what it announces, and a line under one belongs to it."""
    last, up, down = line_at(text, found.end - 1).of(text), ahead_of(text, found), behind(text, found)
    is_heading = HEADING.match(last) and not re.search(r"(?i)\bend\b", last)
    if down and (is_heading or found.of(text).endswith(LABEL_ENDS)):
        gap = re.compile(r"\s*\n\s*\n|\s*\Z").search(text, down.start)
        return gap and Passage(found.start, gap.start())
    is_bare = not LETTER.search(line_at(text, found.start).of(text))
    if up and is_bare and _is_tight(text, up, found):
        return sentence_at(text, up.end - 1)
    is_labelled = is_title(line_at(text, found.start).of(text))
    return down if down and is_labelled and _is_tight(text, found, down) else None
