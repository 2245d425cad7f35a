"""Finds the line of a project, in any language, that wrote the text around a difference."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from promptlint.compare.differences import Difference
from promptlint.compare.repeats import WORD
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.workspace.project import Project

_WORDS = 12  # compared on each side
_ENOUGH = 2  # words ahead of the value: "Current time"
_ENOUGH_BEHIND = 6  # where nothing ahead of it is found
_VALUE_WORDS = 12  # that a value, or the expression that prints it, may have
_SHARED_WORDS = 6  # at the start of both values, as the date is in two times of one day
_MOST_PLACES = 3
_ESCAPE = re.compile(r"\\[nrt]")


class _Found(NamedTuple):
    leads_up: bool  # the text ahead of the value is there
    has_placeholder: bool  # the value itself is not, as it would be in a copy of a request
    goes_on: bool  # the text behind the value is there
    nearness: int
    words: int
    span: Span


def written_at(difference: Difference, project: Project, left_out: Collection[str] = ()) -> list[Span]:
    """The places that fit best. Only words are compared, since quotes, escapes and indentation differ in code."""
    if difference.is_setting:
        return []
    ahead = WORD.findall(_ESCAPE.sub("  ", difference.ahead))[-_WORDS - _SHARED_WORDS :]
    values = [WORD.findall(_ESCAPE.sub("  ", text)) for text in (difference.earlier, difference.later)]
    found: list[_Found] = []
    for path in project.files:
        if path not in left_out:
            with suppress(SourceError):
                found += _in_file(project.read(path), ahead, values, _behind(*values))
    best = max((place[:-1] for place in found), default=None)
    spans = list(dict.fromkeys(place.span for place in found if place[:-1] == best))
    # Another file of captured requests has the text once for each of them.
    times = Counter(span.path for span in spans)
    spans = [span for span in spans if times[span.path] == 1] or spans
    return spans if len(spans) <= _MOST_PLACES else []


def _behind(earlier: list[str], later: list[str]) -> list[str]:
    """The words with which both go on after their values."""
    resumed = {tuple(earlier[at : at + _ENOUGH_BEHIND]) for at in range(_VALUE_WORDS + 1)}
    starts = (at for at in range(_VALUE_WORDS + 1) if tuple(later[at : at + _ENOUGH_BEHIND]) in resumed)
    return later[next(starts, len(later)) :][:_WORDS]


def _in_file(source: SourceFile, ahead: list[str], values: list[list[str]], behind: list[str]) -> Iterator[_Found]:
    ends = range(len(ahead), max(0, len(ahead) - _SHARED_WORDS - 1), -1)
    anchors = [*(ahead[:end][-_ENOUGH:] for end in ends), behind[-_ENOUGH_BEHIND:]]
    if not any(anchor and all(word in source.text for word in anchor) for anchor in anchors):
        return
    matches = list(WORD.finditer(_ESCAPE.sub("  ", source.text)))
    words = [match[0] for match in matches]
    wanted = {*ahead[-_SHARED_WORDS - 1 :], *behind}
    for at in (at for at, word in enumerate(words) if word in wanted):
        span = source.span(*matches[at].span())
        for end in (end for end in ends if ahead[end - 1] == words[at]):
            before = _agreeing(words[max(0, at + 1 - _WORDS) : at + 1][::-1], ahead[:end][::-1])
            after = max(_agreeing(words[at + gap : at + gap + _WORDS], behind) for gap in range(1, _VALUE_WORDS + 2))
            if before >= _ENOUGH or after >= _ENOUGH_BEHIND:
                starts = ([*ahead[end:], *value][:_ENOUGH] for value in values)
                copied = words[at + 1 : at + 1 + _ENOUGH] in starts
                yield _Found(True, not copied, after >= _ENOUGH_BEHIND, end, before + after, span)
        # Values may also end alike, as two times do in "UTC".
        for skipped in range(len(behind) - _ENOUGH_BEHIND + 1):
            if _agreeing(words[at : at + _WORDS], behind[skipped:]) >= _ENOUGH_BEHIND:
                yield _Found(False, True, True, -skipped, 0, span)


def _agreeing(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = list(zip(first, second, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))
