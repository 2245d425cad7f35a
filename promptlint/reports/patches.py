"""A fix as a small diff."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.model.differences import differing
from promptlint.model.findings import Fix
from promptlint.model.spans import Span
from promptlint.reports.excerpts import Gutter, window
from promptlint.reports.places import Place, Places
from promptlint.reports.terminal import plural

_MAX_LINES = 8  # of each side of a change; `--diff` shows the rest


class Change(NamedTuple):
    place: Place
    old: list[str]
    new: list[str]
    new_line: int

    @property
    def last_line(self) -> int:
        return max(self.place.line + len(self.old), self.new_line + len(self.new))


def changes(fix: Fix, places: Places) -> list[Change]:
    found = []
    for path in dict.fromkeys(edit.span.path for edit in fix.edits):
        source = places.source(path)
        edits = sorted((edit for edit in fix.edits if edit.span.path == path), key=lambda edit: edit.span)
        text = source.text
        for span, replacement in reversed(edits):
            start, end = source.offset(span.line, span.column), source.offset(span.end_line, span.end_column)
            text = text[:start] + replacement + text[end:]
        old, new = source.text.split("\n"), text.split("\n")
        for old_start, old_end, new_start, new_end in differing(old, new):
            place = places.of(Span(path, old_start + 1, 1, old_start + 1, 1))
            new_line = max(1, place.line + new_start - old_start)
            found.append(Change(place, old[old_start:old_end], new[new_start:new_end], new_line))
    return found


def draw(changes: Sequence[Change], gutter: Gutter) -> Iterator[str]:
    file = None
    for change in changes:
        if change.place.file == file:
            yield gutter.style.paint("...", "blue", bold=True)
        else:
            file = change.place.file
            yield gutter.pointer(":::", file)
        pairs = zip(*change.old[:1], *change.new[:1], strict=False)
        differs_at = next((column for column, pair in enumerate(pairs, 1) if pair[0] != pair[-1]), 1)
        yield from _side(change.old, change.place.line, differs_at, "-", gutter)
        yield from _side(change.new, change.new_line, differs_at, "+", gutter)


def _side(lines: Sequence[str], first: int, differs_at: int, sign: str, gutter: Gutter) -> Iterator[str]:
    for index, line in enumerate(lines[:_MAX_LINES]):
        code = window(line, 1 if index else differs_at, gutter.room)[0]
        row = f"{first + index:>{gutter.digits}} {sign} {code}".rstrip()
        yield gutter.style.paint(row, "green" if sign == "+" else "red")
    if len(lines) > _MAX_LINES:
        yield f"{gutter.sign(sign)} ... and {plural(len(lines) - _MAX_LINES, 'more line')}"
