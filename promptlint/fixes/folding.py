"""Reads a block as one of the texts that build it has it: what a placeholder brings in is then one value.

Rows that a loop formats, or a helper's sentence, can so move with the label that the outer text gives them.
"""

from collections.abc import Iterator
from itertools import groupby

from promptlint.fixes.passages import MAX_LENGTH
from promptlint.fixes.written import Fold, Reading, Spot, Written, may_change
from promptlint.model.layout import Segment


def readings(whole: Reading, value: Segment) -> Iterator[Reading]:
    """As the model reads it, and then from the innermost text that holds a value to the outermost."""
    yield whole
    for written in way_of(whole, value):
        if folds := list(_folds(whole, written)):
            yield Reading(whole.block, whole.writings, folds)


def way_of(reading: Reading, value: Segment) -> list[Written]:
    steps = [step.span for step in value.hole.trace if step.role == "interpolation"] if value.hole else []
    return list(filter(None, dict.fromkeys(map(reading.writings.at, (value.span, *steps)))))


def _folds(reading: Reading, written: Written) -> Iterator[Fold]:
    def spot(number: int, last: bool = False) -> Spot | None:
        start, end = reading.starts[number : number + 2] if 0 <= number < len(reading.segments) else (0, 0)
        return reading.spot(end - 1 if last else start) if start < end else None

    def text_of(number: int) -> Written | None:
        return (found := spot(number)) and found.written

    def is_own_text(number: int) -> bool:
        """A value among very few words has the place of the outer placeholder, so no value counts."""
        return text_of(number) is written and not reading.segments[number].hole

    for is_own, group in groupby(range(len(reading.segments)), is_own_text):
        run = list(group)
        values = [one for one in (reading.segments[at] for at in run) if may_change(reading.block, one)]
        ahead, behind = spot(run[0] - 1, last=True), spot(run[-1] + 1)
        if is_own or not values or not (ahead or behind) or all(text_of(at) is written for at in run):
            continue
        if not (ahead and behind):  # at the text's edge, the run goes on with what outer texts add
            ways = [way[: way.index(written)] for value in values if written in (way := way_of(reading, value))]
            inner = [at for at in run if any(text_of(at) in way for way in ways)]
            run = [at for at in run if inner and (at <= inner[-1] if ahead else at >= inner[0])]
        start, end = ahead.end if ahead else 0, behind.start if behind else len(written.text)
        gap, segments = written.text[start:end], [reading.segments[at] for at in run]
        is_short = sum(len(one.text) for one in segments) <= MAX_LENGTH
        if gap.strip() and is_short and any(one in values for one in segments):
            yield Fold(run[0], run[-1] + 1, Spot(written, end - len(gap.lstrip()), start + len(gap.rstrip())))
