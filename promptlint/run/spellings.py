"""What a plan has read of a code file's text. It holds wherever those lines move, if only comments and space change."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import starmap
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from promptlint.model.spans import Span
from promptlint.workspace.cache.states import digest_of
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from promptlint.ir.nodes import Node


class Stretch(NamedTuple):
    """The lines between two statements, whose spans move with the code. None stands for an end of the file."""

    behind: Span | None
    ahead_of: Span | None
    line: int  # its first, when the plan was made
    text: str  # a digest


class Spelling(NamedTuple):
    """What a plan has read of one file's text."""

    path: str
    stretches: list[Stretch]
    tokens: str  # a digest of all but the comments, since an edit tidies imports by code that the IR may leave out
    text: str  # a digest of the whole, which spares reading the tokens


Renumber = Callable[[int], int]  # from a line in a stretch to that line now


class CodeFile:
    def __init__(self, project: Project, path: str) -> None:
        self._project = project
        self._source = project.source(path)

    def spelling_at(self, spans: Iterable[Span]) -> Spelling:
        ranges: list[tuple[int, int]] = []  # of positions among the statements
        for span in sorted(spans):
            first = bisect_left(self._statements, span.line, key=lambda run: run[-1].end_line)
            end = bisect_right(self._statements, span.end_line, key=lambda run: run[0].line)
            if ranges and first <= ranges[-1][1]:
                ranges[-1] = ranges[-1][0], max(end, ranges[-1][1])
            else:
                ranges.append((first, end))
        return Spelling(self._source.path, list(starmap(self._stretch, ranges)), self._tokens, self._digest)

    def renumbering(self, spelling: Spelling) -> Renumber | None:
        """None if the file is no longer spelt that way."""
        if spelling.text == self._digest:
            return lambda line: line
        old = spelling.stretches
        new = [self._between(one.behind, one.ahead_of) for one in old]
        if [one.text for one in old] != [one.text for one in new] or spelling.tokens != self._tokens:
            return None

        def renumber(line: int) -> int:
            at = bisect_right(old, line, key=attrgetter("line")) - 1
            return line + new[at].line - old[at].line

        return renumber

    def _stretch(self, first: int, end: int) -> Stretch:
        runs = self._statements
        return self._between(runs[first - 1][-1] if first else None, runs[end][0] if end < len(runs) else None)

    def _between(self, behind: Span | None, ahead_of: Span | None) -> Stretch:
        source, line = self._source, behind.end_line if behind else 1
        end = source.offset(ahead_of.line + 1, 1) if ahead_of else None
        return Stretch(behind, ahead_of, line, digest_of(source.text[source.offset(line, 1) : end]))

    @cached_property
    def _digest(self) -> str:
        return digest_of(self._source.text)

    @cached_property
    def _tokens(self) -> str:
        from promptlint.fixes.editor import Unfixable
        from promptlint.languages.editors import editor_of

        editor, text = editor_of(self._source), self._source.text
        try:
            tokens = editor.tokens() if editor else None
        except (Unfixable, RecursionError):
            tokens = None
        return digest_of(
            repr([text[start:end] for start, end, kind in tokens if kind != "comment"]) if tokens else text
        )

    @cached_property
    def _statements(self) -> list[tuple[Span, Span]]:
        """Of the module and its classes, in order. Those that share a line are one run: its first, and its last."""
        from promptlint.ir.index import Index
        from promptlint.languages import syntax_of

        file = Index(self._project, syntax_of).file(self._source.path)
        # What lowering adds, such as a default export, has the span of the whole module.
        spans = set(_spans_of(file.module.body)) - {file.module.span} if file else set()
        runs: list[tuple[Span, Span]] = []
        for span in sorted(spans):
            if not runs or runs[-1][1].end_line < span.line:
                runs.append((span, span))
            elif runs[-1][1].end_line < span.end_line:
                runs[-1] = runs[-1][0], span
        return runs


def _spans_of(body: Iterable["Node"]) -> Iterator[Span]:
    from promptlint.ir.nodes import Class

    for statement in body:
        yield from _spans_of(statement.body) if isinstance(statement, Class) else [statement.span]
