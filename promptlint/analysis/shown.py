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
    syntax_of: "SyntaxOf"
    library_of: Callable[[str], "Library"]  # by the name of a syntax


class Shown(NamedTuple):
    """What the sites of one file show."""

    layouts: list[tuple[int, Layout]]  # each with the tier of its site
    problems: list[Problem]
    calls: list[tuple[Span, bool]]  # each call to a model, and whether its request was laid out
