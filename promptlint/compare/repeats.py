"""Finds the text of a request that an earlier one held too, wherever it stood there."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

# Text counts as repeated in runs of so many words, and so many characters. Shorter runs recur by chance.
_RUN_WORDS = 8
_RUN_CHARACTERS = 80
# Chinese and Japanese have no spaces, so each of their characters is a word.
WORD = re.compile(r"([\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+)")

Stretch = tuple[str, bool]  # text, and whether it is repeated


def runs_of(texts: Iterable[str]) -> set[int]:
    """A hash of each run of words."""
    return {run for text in texts for run in _runs(WORD.findall(text))}


def shared_start(first: str, second: str) -> int:
    return bisect_left(range(min(len(first), len(second))), True, key=lambda at: first[: at + 1] != second[: at + 1])


def shared_end(first: str, second: str) -> int:
    """Nothing, if it is short enough to be chance."""
    length = shared_start(first[::-1], second[::-1])
    return length if length >= _RUN_CHARACTERS else 0


def stretches(text: str, known: set[int]) -> list[Stretch]:
    """A text cut into what is among some runs and what is not."""
    cuts = WORD.split(text)  # gaps and words by turns, starting and ending with a gap
    offsets = [0, *accumulate(map(len, cuts))]
    spans: list[list[int]] = []
    for word, run in enumerate(_runs(cuts[1::2])):
        if run in known:
            start, end = offsets[2 * word + 1], offsets[min(2 * (word + _RUN_WORDS) + 1, len(cuts))]
            if spans and start <= spans[-1][1]:
                spans[-1][1] = end
            else:
                spans.append([start, end])
    found, reached = [], 0
    for start, end in spans:
        if end - start >= _RUN_CHARACTERS:
            found += [(text[reached:start], False), (text[start:end], True)]
            reached = end
    return [stretch for stretch in (*found, (text[reached:], False)) if stretch[0]]


def _runs(words: list[str]) -> Iterator[int]:
    if len(words) < _RUN_WORDS:
        return iter([hash(tuple(words))] if words else [])
    return map(hash, zip(*(words[start:] for start in range(_RUN_WORDS)), strict=False))
