"""What a language supplies for fixes: how its code is spelt. What moves, and where to, is decided without it.

Places are offsets into the file's text. Any method may raise `Unfixable`, and the next plan is then tried.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal as OneOf
from typing import NamedTuple, Protocol, Union

from promptlint.ir.nodes import Call, Expression, Import, Interpolation, Literal, Placeholder, Record
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span


class Unfixable(Exception):
    """Its message completes "There is no automatic fix, since ..."."""


class NotThisWay(Unfixable):
    """One kind of edit does not fit the code. It says less than any other reason."""


class Change(NamedTuple):
    """Changes may touch, but not overlap. Insertions at one place keep their order."""

    start: int
    end: int
    text: str = ""


class Token(NamedTuple):
    """A string is one token, with all its placeholders. Space and line ends are none."""

    start: int
    end: int
    kind: OneOf["code", "string", "comment"] = "code"


class Printed(NamedTuple):
    """A value within text."""

    code: str
    format: str = ""  # as `Editor.printed` or `Editor.field` gave it
    is_text: bool = False  # if not, it may be anything that can be printed


Piece = str | Printed


class Splice(NamedTuple):
    """Puts pieces in place of a stretch of a string. Neither end is within an escape or a placeholder."""

    start: int
    end: int
    pieces: Sequence[Piece] = ()


class TemplateField(NamedTuple):
    """A template's placeholder that only prints what it is filled with."""

    name: str  # empty if it is filled by position
    access: str = ""  # code to put behind the argument: `.name`
    format: str = ""


class Code(NamedTuple):
    """Within data: code that is written as it is."""

    code: str
    is_spread: bool = False  # among a list's items, or as the value of any key of a record


Data = Union[str, bool, int, Code, list["Data"], Mapping[str, "Data"]]  # noqa: UP007


class Editor(Protocol):
    """For one file. Code of several lines is returned without the margin of the place where it will stand."""

    def tokens(self) -> Sequence[Token]:
        """In order. Commas, brackets and comments are found among them by `fixes.punctuation`."""

    def text(self, pieces: Sequence[Piece]) -> str:
        """An expression that gives this text."""

    def splice(self, string: Literal | Interpolation, splices: Sequence[Splice]) -> list[Change]:
        """Edits a string in place. The splices are in order, and something of the string is left."""

    def concatenate(self, text: Expression, ahead: Sequence[Piece], behind: Sequence[Piece]) -> list[Change]:
        """Adds to an expression that is known to give text. Other changes may lie within it, unless it is a name."""

    def printed(self, placeholder: Placeholder) -> tuple[int, int, str]:
        """Where a placeholder's expression starts and ends, and how it is formatted."""

    def field(self, placeholder: str) -> TemplateField | None:
        """Reads a template's placeholder, such as `{now}`. With None, its passage moves only within the template."""

    def data(self, data: Data) -> str:
        """A literal."""

    def set_option(self, holder: Call | Record, name: str, value: Data) -> list[Change]:
        """Gives a call, a record or a builder an option that it does not have."""

    def assignment(self, words: Sequence[str], code: str, is_constant: bool) -> tuple[str, str]:
        """A name made of these words, and the statement that declares it with this value."""

    def variable(self, name: str, empty: Data, code: str) -> tuple[str, str]:
        """The statement that declares a local as empty text or an empty list, and one that gives it this value."""

    def if_text(self, variable: str, code: str, is_typed: bool) -> str:
        """An expression: `code` if the variable holds text that is not empty, and else the variable.

        With `is_typed`, it is known to hold text or nothing.
        """

    def sort(self, items: Expression, made: str, is_comparable: bool, field: str) -> list[Change]:
        """Sorts a set or a listing, which the code `made` made. `field` is one that is read of each item, if any."""

    def finish(self, text: str, imports: Sequence[Import]) -> str:
        """The edited file, with these imports from outside the project, and without those that it no longer needs."""


Editors = Callable[[SourceFile], Editor | None]  # None for a file that is not code


def extent(source: SourceFile, span: Span) -> tuple[int, int]:
    return source.offset(span.line, span.column), source.offset(span.end_line, span.end_column)


def changed(text: str, changes: Sequence[Change], offset: int = 0) -> str:
    """`text` stands at `offset` in its file."""
    parts, position = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        if start - offset < position:
            raise Unfixable("two of its edits would overlap")
        parts += [text[position : start - offset], new]
        position = end - offset
    return "".join(parts) + text[position:]
