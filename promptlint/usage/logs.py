"""Streams the records of JSON Lines files, and keeps account of what could not be used."""

import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from promptlint.model.spans import Problem
from promptlint.usage.records import Record, parse_line
from promptlint.usage.shapes import BadLine

MAX_LINE_BYTES = 8 * 1024 * 1024
MAX_NAMED_LINES = 100


@dataclass(slots=True)
class Logs:
    problems: list[Problem] = field(default_factory=list)  # fatal for a whole file; line 0 if it names none
    skipped: int = 0

    @property
    def failed(self) -> bool:
        return any(problem.fatal for problem in self.problems)

    def records(self, paths: Iterable[Path]) -> Iterator[Record]:
        for path in dict.fromkeys(paths):
            try:
                yield from self._read(path)
            except (OSError, EOFError, zlib.error) as error:
                cause = getattr(error, "strerror", None) or error
                self.problems.append(Problem(path.as_posix(), 0, f"cannot read the log: {cause}"))

    def messages(self) -> Iterator[str]:
        for path, line, message, fatal in self.problems:
            yield f"{path}: error: {message}" if fatal else f"{path}:{line}: warning: skipped: {message}"
        if self.skipped > MAX_NAMED_LINES:
            yield f"{self.skipped - MAX_NAMED_LINES:,} more lines were skipped."

    def _read(self, path: Path) -> Iterator[Record]:
        skipped_before, usable = self.skipped, False
        for number, line in enumerate(_lines(path), 1):
            if line is None:
                self._skip(path, number, f"it is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
            elif line.removeprefix(b"\xef\xbb\xbf").strip():
                try:
                    record = parse_line(line)
                except BadLine as error:
                    self._skip(path, number, str(error))
                else:
                    usable = True
                    yield record
        if self.skipped > skipped_before and not usable:
            message = "no line can be used; a log is UTF-8 JSON Lines, each with a `model` and a `usage` object"
            self.problems.append(Problem(path.as_posix(), 0, message))

    def _skip(self, path: Path, line: int, reason: str) -> None:
        self.skipped += 1
        if self.skipped <= MAX_NAMED_LINES:
            self.problems.append(Problem(path.as_posix(), line, reason, fatal=False))


def _lines(path: Path) -> Iterator[bytes | None]:
    """None stands for a line that is too long to hold."""
    opener = gzip.open if path.suffix == ".gz" else open
    with nullcontext(sys.stdin.buffer) if path == Path("-") else opener(path, "rb") as file:
        pieces = iter(partial(file.readline, MAX_LINE_BYTES + 1), b"")
        for line in pieces:
            if len(line) <= MAX_LINE_BYTES or line.endswith(b"\n"):
                yield line
            else:
                yield None
                next((piece for piece in pieces if piece.endswith(b"\n")), None)
