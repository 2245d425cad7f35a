"""Divides a text into the sections that its author would move, and works out which of them must come last."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from promptlint.fixes import meaning, passages, structures
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.passages import MAX_LENGTH
from promptlint.fixes.sentences import (
    CHANGING,
    ENDED,
    HEADING,
    ITEM,
    LABEL_ENDS,
    LABELLED,
    LETTER,
    STEADY,
    VALUE,
    Passage,
    line_at,
    sentence_at,
    units,
)

_TITLED, _PLAIN = 7, 8  # the ranks of seams, behind Markdown's six
_FEW_WORDS = MAX_LENGTH // 2
_SEAM = re.compile(r"\n[ \t]*\n\s*|(?<![-=#])\n[ \t]*(?=#+ )")
_ENDS_IN_VALUE = re.compile(rf"(?m){VALUE}[^\w\n]*$")


class Order(NamedTuple):
    moving: list[Passage]
    goal: int  # they go here, in the order that they have
    passed: int  # the size of the stable text that then comes ahead of them


class Outline:
    """Nothing in `whole` is divided. `documents` are stable values, which may be long if they have a line each."""

    def __init__(self, text: str, whole: Sequence[Passage] = (), documents: Sequence[int] = ()) -> None:
        self._text = text
        self._documents = [at for at in documents if line_at(text, at) == (at, at + 1)]
        self._end = len(text[: meaning.cue_start(text.replace(STEADY, "x"))].rstrip())
        self._start = min(self._end, len(text) - len(text.lstrip()))
        held = sorted([*whole, *structures.enclosures(text)])
        reach = [0, *accumulate((one.end for one in held), max)]
        gaps = (gap.end() for gap in _SEAM.finditer(text, self._start, self._end))
        free = [at for at in gaps if reach[bisect_left(held, (at,))] <= at]
        self._ranks = dict(_seams(text, self._between([self._start, *free, self._end])))
        self._paragraphs = self._between([self._start, *self._ranks, self._end])
        first = next((one for one in self._paragraphs if not _is_heading(one.of(text))), None)
        self._opening = first if first and _sets_task(first.of(text)) else None

    def section_at(self, index: int) -> Passage:
        """Raises `Unfixable`."""
        paragraph = self._paragraph_at(index)
        if paragraph is None or paragraph == self._opening:
            raise Unfixable("its paragraph says what the task is")
        if len(paragraph.of(self._text)) > structures.LONGEST_STRUCTURE:
            raise Unfixable("it is part of a long instruction")
        return next(self._sections(Passage(self._start, self._end), {paragraph}))

    def order(self, inputs: Sequence[int], names: str) -> Order:
        """A stable partition. `inputs` are values that may change, and `names` what the changing ones are called."""
        text, opening = self._text, self._opening
        late = {one for one in self._paragraphs if CHANGING in one.of(text)}
        late |= set(filter(None, (self._paragraph_at(at) for at in inputs if _ENDS_IN_VALUE.match(text, at))))
        if opening and CHANGING in opening.of(text):
            raise Unfixable("its paragraph says what the task is")
        while True:
            runs = self._runs(self._sections(Passage(self._start, self._end), late - {opening}))
            pointers = (at for run in runs for at in passages.pointing_at(text, run, names))
            if (pointing := set(filter(None, map(self._paragraph_at, pointers)))) <= late:
                break
            late |= pointing
        goal = len(text[: runs.pop().start].rstrip()) if runs and runs[-1].end == self._end else self._last_place()
        if not runs:
            raise Unfixable("no section of stable text is free to go ahead of it")
        if any(passages.points_past(run.of(text)) for run in runs):
            raise Unfixable("its sentence points at the text behind it")
        passages.check_can_land(text, runs[0], goal, runs[0].of(text))
        return Order(runs, goal, self._size(Passage(runs[0].start, goal)) - sum(map(self._size, runs)))

    def _last_place(self) -> int:
        """A short order that closes the text is last on purpose."""
        last = self._paragraphs[-1]
        said = last.of(self._text)
        is_order = LETTER.match(said) and ENDED.search(said) and "\n" not in said and self._size(last) < _FEW_WORDS
        return self._paragraphs[-2].end if is_order and len(self._paragraphs) > 1 else self._end

    def _between(self, starts: Sequence[int]) -> list[Passage]:
        return [Passage(start, start + len(self._text[start:end].rstrip())) for start, end in pairwise(starts)]

    def _paragraph_at(self, index: int) -> Passage | None:
        paragraph = self._paragraphs[bisect_right(self._paragraphs, index, key=lambda one: one.start) - 1]
        return paragraph if paragraph.start <= index < paragraph.end else None

    def _size(self, passage: Passage) -> int:
        """Of its stable text. In bytes, a token has much the same size in any script."""
        said = " ".join(re.sub(VALUE, "", passage.of(self._text)).split()).encode(errors="replace")
        return len(said) + MAX_LENGTH * sum(passage.start <= at < passage.end for at in self._documents)

    def _is_data(self, paragraph: Passage) -> bool:
        return bool(_ENDS_IN_VALUE.search(paragraph.of(self._text))) and self._size(paragraph) <= MAX_LENGTH

    def _sections(self, section: Passage, late: set[Passage]) -> Iterator[Passage]:
        """What moves of a section: all of it, unless it is long and can do without the parts that must."""
        own = [one for one in late if section.start <= one.start < section.end]
        ranks = {at: rank for at, rank in self._ranks.items() if section.start < at < section.end}
        if not own:
            return
        top = min(ranks.values(), default=_PLAIN)
        parts = self._between([section.start, *(at for at, rank in ranks.items() if rank == top), section.end])
        rank, opening = _rank(section.of(self._text)), self._opening
        is_outermost = section == (self._start, self._end) or (opening and section.start <= opening.start < section.end)
        # Subsections need their heading, and so do instructions. Only Markdown says how far a heading reaches.
        headed = [one for one in own if one.start < parts[0].end or rank < _TITLED <= top]
        is_all_data = all(re.search(VALUE, part.of(self._text)) for part in parts[1:])
        needs_heading = (headed or is_all_data) if top < _TITLED else not all(map(self._is_data, headed))
        if not ranks or (rank < top and not is_outermost and (needs_heading or self._size(section) <= MAX_LENGTH)):
            yield section
            return
        for part in parts:
            yield from self._sections(part, late)

    def _runs(self, sections: Iterator[Passage]) -> list[Passage]:
        """A few words between two sections, or behind one, speak of them and stay with them."""
        runs: list[Passage] = []
        for section in (*map(self._with_remarks, sections), Passage(self._end, self._end)):
            if runs and self._size(Passage(runs[-1].end, section.start)) < _FEW_WORDS:
                runs[-1] = Passage(runs[-1].start, section.end)
            elif section.start < section.end:
                runs.append(section)
        return runs

    def _with_remarks(self, section: Passage) -> Passage:
        """Up to the next heading, label or tag, if that is near."""
        for ahead, behind in pairwise(one for one in self._paragraphs if one.end >= section.end):
            head = line_at(self._text, behind.start).of(self._text)
            if self._size(Passage(section.end, ahead.end)) >= _FEW_WORDS:
                break
            if self._ranks[behind.start] < _PLAIN or head.endswith((*LABEL_ENDS, ">")):
                return Passage(section.start, ahead.end)
        return section


_outline = lru_cache(maxsize=1)(Outline)


def movable(text: str, index: int) -> Passage:
    """The section that a character is in, if that may leave the text on its own. Raises `Unfixable`."""
    found = _outline(text).section_at(index)
    passages.check_movable(text, found, len(text))
    return found


def around(text: str, index: int) -> Passage:
    """The section, or else the passage."""
    try:
        return movable(text, index)
    except Unfixable:
        return passages.around(text, index)


def _seams(text: str, paragraphs: Sequence[Passage]) -> Iterator[tuple[int, int]]:
    """Where a section may start, and its rank."""
    heads = [one.of(text).partition("\n")[0].rstrip() for one in paragraphs]
    for number, (ahead, behind) in enumerate(pairwise(paragraphs)):
        own, following, head = ahead.of(text), behind.of(text), heads[number + 1]
        # A title, and words that announce several sections, belong to none of those.
        is_title = not number and _is_heading(own) and HEADING.match(head)
        is_labelled = HEADING.match(head) or LABELLED.match(head) or head.endswith(LABEL_ENDS)
        labels = sum(one.endswith(LABEL_ENDS) for one in heads[number + 1 : number + 3])
        is_preface = own.endswith(LABEL_ENDS) and (labels == 2 if number else is_labelled)
        if is_title or is_preface or not (_announces(own, following) or _goes_on(text, ahead, behind)):
            yield behind.start, _rank(text[behind.start : behind.start + MAX_LENGTH])


def _rank(section: str) -> int:
    first = next((line for line in section.split("\n") if LETTER.search(line) or re.search(VALUE, line)), "")
    level = re.match(r"\s*(#{1,6}) ", first)
    return len(level[1]) if level else _TITLED if HEADING.match(first) else _PLAIN


def _announces(own: str, following: str) -> bool:
    """Whether a paragraph is a label, a heading or a rule, or leads up to a value that has no words."""
    if own.endswith((*LABEL_ENDS, ",", "，")):
        return True
    if not LETTER.search(following.partition("\n")[0]) and passages.points_past(sentence_at(own, len(own) - 1).of(own)):
        return True
    return _is_heading(own)


def _is_heading(paragraph: str) -> bool:
    """Or a rule, or both."""
    worded = [line for line in paragraph.split("\n") if LETTER.search(line) or re.search(VALUE, line)]
    return len(worded) < 2 and all(HEADING.match(line) and not passages.is_closing(line) for line in worded)


def _goes_on(text: str, ahead: Passage, behind: Passage) -> bool:
    """Whether a paragraph makes sense only behind the one that it follows."""
    first, last = line_at(text, behind.start), line_at(text, ahead.end - 1)
    said = first.of(text)
    if said.startswith(("```", "~~~", "And ")) or passages.is_closing(said) or passages.takes_up(said):
        return True
    if ITEM.match(said) and structures.opening_item(text, last.start):
        return True
    is_set_in = ahead.start > text.find("\n") and structures.depth(text, first) > structures.depth(text, ahead)
    return is_set_in or (said.partition(" ")[0].isalpha() and said[0].islower())


def _sets_task(opening: str) -> bool:
    """Whether the first paragraph has a sentence, and is more than data with labels."""
    if opening.startswith("<") and opening.endswith(">") and not re.search(r"\w[.!?。]\s", opening):
        return False
    return any(
        (ENDED.search(unit) and LETTER.search(unit) and unit[0] not in "<`~" and not HEADING.match(unit))
        or len(unit.split()) > 12
        or passages.gives_role(unit)
        for unit in units(opening)
    )
