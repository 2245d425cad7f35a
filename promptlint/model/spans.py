"""Places in the checked project."""

from typing import Literal, NamedTuple


class Span(NamedTuple):
    """A stretch of a file. The path is relative to the project root, with `/`.

    Lines and columns start at 1, columns count characters, and the end is exclusive.
    In a notebook, lines run through its code cells; `SourceFile.in_cell` converts them.
    """

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    def contains(self, other: "Span") -> bool:
        return self.path == other.path and self[1:3] <= other[1:3] and other[3:5] <= self[3:5]


def lines_named(span: Span) -> str:
    return f"{span.path}:{span.line}{f'-{span.end_line}' * (span.end_line > span.line)}"


class Step(NamedTuple):
    """One stop on a value's way into a request."""

    role: Literal["source", "step", "interpolation", "sink"]
    span: Span
    message: str


class Problem(NamedTuple):
    """A file that could not be read, or an analysis that stopped at a limit."""

    path: str
    line: int
    message: str
    fatal: bool = True  # False for a limit: the file was checked, in part

    @property
    def unparsed(self) -> bool:
        """Whether the file's syntax is at fault. In a template or data file that is not fatal: it may be a dialect."""
        return self.fatal or self.message.startswith("cannot read it as ")
