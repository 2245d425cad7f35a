"""What goes into the analysis of a file, and what comes out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from promptlint.model.layout import Layout
from promptlint.model.spans import Problem, Span

if TYPE_CHECKING:
    from promptlint.analysis.protocols import Library
    from promptlint.ir.index import SyntaxOf

# Told how many results are finished, and how many there are to work out.
Progress = Callable[[int, int], None]


class Languages(NamedTuple):
    language_of: Callable[[str], str | None]  # it imports none
    syntax_of: "SyntaxOf"
    library_of: Callable[[str], "Library"]  # by the name of a syntax


class Shown(NamedTuple):
    """What one site shows."""

    tier: int
    layouts: list[Layout]
    problems: list[Problem]
    call: Span | None = None  # to a model, if it is one

    @property
    def has_content(self) -> bool:
        return bool(self.layouts or self.problems or self.call)

    @property
    def is_read(self) -> bool:
        """Whether any of its request could be laid out."""
        return any(block.kind != "unseen" for layout in self.layouts for block in layout.blocks)
