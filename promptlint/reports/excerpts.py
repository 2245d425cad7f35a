"""Lines of code with labelled spans under them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.model.spans import Span
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, clip, safe, width, wrap


class Label(NamedTuple):
    span: Span
    text: str
    primary: bool


class Gutter(NamedTuple):
    """The margin that holds line numbers."""

    digits: int
    style: Style

    @property
    def room(self) -> int:
        return self.style.columns - self.digits - 3

    def sign(self, sign: str, number: int | None = None) -> str:
        return self.style.paint(f"{number or '':>{self.digits}} {sign}", "blue", bold=True)

    def row(self, text: str = "", number: int | None = None) -> str:
        return f"{self.sign('|', number)} {text}".rstrip(" ")

    def pointer(self, arrow: str, place: str) -> str:
        return f"{' ' * self.digits}{self.style.paint(arrow, 'blue', bold=True)} {safe(place)}"


def draw(labels: Sequence[Label], places: Places, gutter: Gutter, colour: str) -> Iterator[str]:
    """One excerpt for each file or notebook cell, in the order that the labels first name them."""
    files = defaultdict(list)
    for label in labels:
        files[places.of(label.span).file].append(label)
    for index, group in enumerate(files.values()):
        yield gutter.pointer(":::" if index else "-->", str(places.of(group[0].span)))
        yield gutter.row()
        yield from _excerpt(group, places, gutter, colour)
        yield gutter.row()


def shown(code: str) -> str:
    return safe(code.replace("\t", "    "))


def window(line: str, column: int, room: int) -> tuple[str, int]:
    """The part of a line that fits and shows a column, and the cell at which that column is drawn."""
    before, after = shown(line[: column - 1][-2 * room :]), shown(line[column - 1 :][: 2 * room])
    if width(before + after) > room and width(before) > room // 2:
        before = clip(before[::-1], max(room // 3, room - width(after)))[::-1]
    return clip(before + after, room), width(before)


def _excerpt(labels: Sequence[Label], places: Places, gutter: Gutter, colour: str) -> Iterator[str]:
    source = places.source(labels[0].span.path)
    previous, drawn = 0, ""
    for label in sorted(labels, key=lambda label: (label.span.line, -label.span.column)):
        span = label.span
        number, line = places.of(span).line, source.line(span.line)
        if previous and span.line == previous + 2:
            yield gutter.row(window(source.line(span.line - 1), 1, gutter.room)[0], number - 1)
        elif previous and span.line > previous + 2:
            yield gutter.style.paint("...", "blue", bold=True)
        code, start = window(line, span.column, gutter.room)
        if (span.line, code) != (previous, drawn):
            yield gutter.row(code, number)
        previous, drawn = span.line, code
        marked = line[span.column - 1 : span.end_column - 1 if span.end_line == span.line else None]
        if not label.primary and start + width(shown(marked[: gutter.room] + label.text)) >= gutter.room:
            marked = marked.partition("(")[0] or marked  # of a long call, the name: that leaves room for the label
        length = max(1, min(width(shown(marked[: gutter.room])), width(code) - start))
        for row in _underline(label, start, length, gutter.room):
            yield gutter.row(gutter.style.paint(row, colour if label.primary else "blue", bold=True))


def _underline(label: Label, start: int, length: int, room: int) -> list[str]:
    marks, text = " " * start + ("^" if label.primary else "-") * length, safe(label.text)
    if not text or len(marks) + 1 + width(text) <= room:
        return [f"{marks} {text}".rstrip()]
    indent = min(start, max(room - width(text), room // 4))
    return [marks, *(" " * indent + part for part in wrap(text, room - indent))]
