"""Streams the entries of a file of JSON Lines, server-sent events, JSON documents or CSV, plain or compressed."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median_low
from typing import Any, TypeVar

from promptlint.model.spans import Problem
from promptlint.usage.fields import unwrapped

MAX_ENTRY = 8 * 1024 * 1024  # characters
MAX_NAMED_LINES = 100
_HEAD = 64 * 1024  # enough to tell a file's form by
_GZIP = b"\x1f\x8b"
_DOCUMENTS = re.compile(r"\s*(\[\s*[{\]]|\{[ \t]*\n|\{[^\n]*[\[{][ \t]*\n\s+[\"{])")
_JSON_LINE = re.compile(r"^[ \t]*(data: ?)?\{", re.MULTILINE)
_EVENT_FRAME = re.compile(r"(event|id|retry)?:|data: ?\[DONE]")
_BETWEEN_DOCUMENTS = re.compile(r"[\s,\[\]]*")
_UNDECODED = re.compile("[\udc80-\udcff]")

T = TypeVar("T")


class BadLine(Exception):
    """The message says why an entry cannot be used."""


class BadFile(Exception):
    """Nothing from this line on can be read."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"cannot read it from line {line} on: {reason}")


Entry = tuple[int, dict[str, Any] | BadLine]  # with the line that it starts on


@dataclass(slots=True)
class Files:
    """Reads files, and keeps account of what could not be used."""

    expected: str  # ends the sentence "no line can be used; ..."
    problems: list[Problem] = field(default_factory=list)  # fatal for a whole file; line 0 if it names none
    skipped: int = 0

    @property
    def failed(self) -> bool:
        return any(problem.fatal for problem in self.problems)

    def read(self, path: Path, parse: Callable[[dict[str, Any], int], T | None]) -> Iterator[T]:
        """What `parse` makes of each entry and its line. It returns None to pass one over, or raises `BadLine`."""
        name, seen, used = path.as_posix(), False, False
        try:
            for line, entry in entries(path):
                seen = True
                try:
                    if isinstance(entry, BadLine):
                        raise entry
                    parsed = parse(entry, line)
                except BadLine as error:
                    self.skip(name, line, str(error))
                else:
                    if parsed is not None:
                        used = True
                        yield parsed
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            self.problems.append(Problem(name, 0, f"cannot read the log: {cause}"))
        except BadFile as error:
            self.problems.append(Problem(name, 0, str(error)))
        else:
            if seen and not used:
                self.problems.append(Problem(name, 0, f"no line can be used; {self.expected}"))

    def skip(self, path: str, line: int, reason: str) -> None:
        self.skipped += 1
        if self.skipped <= MAX_NAMED_LINES:
            self.problems.append(Problem(path, line, reason, fatal=False))

    def messages(self) -> Iterator[str]:
        for path, line, message, fatal in self.problems:
            yield f"{path}: error: {message}" if fatal else f"{path}:{line}: warning: skipped: {message}"
        if self.skipped > MAX_NAMED_LINES:
            yield f"{self.skipped - MAX_NAMED_LINES:,} more lines were skipped."

    def as_json(self) -> dict[str, Any]:
        problems = [problem._replace(line=problem.line or 1)._asdict() for problem in self.problems]
        return {"problems": problems, "skipped": self.skipped}


def entries(path: Path) -> Iterator[Entry]:
    """`-` is standard input. Raises `BadFile`, and what reading and decompressing raise."""
    with ExitStack() as stack:
        raw: Any = sys.stdin.buffer if path == Path("-") else stack.enter_context(open(path, "rb"))
        raw = io.BufferedReader(raw)
        if raw.peek(2).startswith(_GZIP):
            raw = stack.enter_context(gzip.open(raw))
        text = stack.enter_context(io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), "surrogateescape"))
        try:
            head = text.read(_HEAD)
            if _DOCUMENTS.match(head):
                found = _documents(head, text)
            elif _JSON_LINE.search(head) or not (table := _table_in(head)):
                found = _json_lines(_lines(head, text))
            else:
                found = _rows(_lines(head, text), *table)
            for line, entry in found:
                if isinstance(entry, BadLine):
                    yield line, entry
                else:
                    yield from ((line, inner) for inner in unwrapped(entry))
        except UnicodeError as error:
            raise OSError(f"it is not {text.encoding}") from error


def _lines(head: str, text: io.TextIOBase) -> Iterator[str | None]:
    """None stands for a line that is too long to hold."""
    read_line = partial(text.readline, MAX_ENTRY + 1)
    pieces = chain(io.StringIO(head + read_line()), iter(read_line, ""))
    for line in pieces:
        if len(line) <= MAX_ENTRY:
            yield line
        else:
            yield None
            while line and not line.endswith("\n"):
                line = next(pieces, "")


def _too_long() -> str:
    return f"it is longer than the limit of {MAX_ENTRY >> 20} MiB"


def _not_json(error: Exception) -> str:
    return f"it is not JSON: {getattr(error, 'msg', 'too large or too deep')}"


def _checked(value: object, written: str) -> dict[str, Any] | BadLine:
    if not written.isascii() and _UNDECODED.search(written):
        return BadLine("it is not UTF-8")
    return value if isinstance(value, dict) else BadLine("it is not a JSON object")


def _json_lines(lines: Iterable[str | None]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield number, BadLine(_too_long())
            continue
        if not line.startswith("{"):
            line = line.removeprefix("\ufeff").strip()  # files that were joined keep their marks
            if not line or _EVENT_FRAME.match(line):
                continue
        try:
            yield number, _checked(json.loads(line.removeprefix("data:")), line)
        except (ValueError, RecursionError) as error:
            yield number, BadLine(_not_json(error))


def _documents(buffer: str, text: io.TextIOBase) -> Iterator[Entry]:
    """The items of arrays, and objects that follow one another. Only one is held at a time."""
    decode, line, start = json.JSONDecoder().raw_decode, 1, 0
    while True:
        gap = _BETWEEN_DOCUMENTS.match(buffer, start)
        assert gap
        line += gap[0].count("\n")
        start = gap.end()
        try:
            value, end = decode(buffer, start)
        except (ValueError, RecursionError) as error:
            held = len(buffer) - start
            if held <= MAX_ENTRY and (more := text.read(max(_HEAD, held))):
                buffer, start = buffer[start:] + more, 0
                continue
            if not held:
                return
            at = getattr(error, "pos", start)
            # A cut in a string is reported at the string's start, and any other at the end.
            cut = held > MAX_ENTRY and ("Unterminated" in str(error) or at > len(buffer) - _HEAD)
            if cut:
                raise BadFile(line, f"{_too_long()}; write it as JSON Lines or as one array") from None
            raise BadFile(line + buffer.count("\n", start, at), _not_json(error)) from None
        written = buffer[start:end]
        yield line, _checked(value, written)
        line += written.count("\n")
        start = end


def _table_in(head: str) -> tuple[str, int] | None:
    """The delimiter that splits the most rows alike, and how many cells are filled in a usual row.

    One line with a comma among others with none is some other text, and no table without rows.
    """
    best, table = (2 if "\n" in head.strip() else 1, 0), None
    for delimiter in ",;\t|":
        rows = [row for row in csv.reader(io.StringIO(head), delimiter=delimiter) if _filled(row) > 1]
        for width, count in Counter(map(len, rows)).most_common(1):
            if (count, width) > best:
                best, table = (count, width), (delimiter, median_low(map(_filled, rows)))
    return table


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _rows(lines: Iterable[str | None], delimiter: str, filled: int) -> Iterator[Entry]:
    csv.field_size_limit(MAX_ENTRY)
    reader = csv.reader((line or "\0" * (MAX_ENTRY + 1) for line in lines), delimiter=delimiter)
    header: list[str] = []
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not header:
                # A title fills fewer cells than a row; a header may leave that of an index empty.
                header = cells if _filled(row) >= max(2, filled - 1) else []
            elif any(cells[len(header) :]):
                yield line, BadLine(f"it has {len(cells)} cells, and the header {len(header)}")
            elif cells and cells[0].casefold() == "total":
                yield line, BadLine("it adds up the other rows")
            elif any(cells) and cells != header:
                yield line, _checked({k: v for k, v in zip(header, cells, strict=False) if v}, "".join(cells))
            line = reader.line_num + 1
    except csv.Error:
        raise BadFile(line, _too_long()) from None
