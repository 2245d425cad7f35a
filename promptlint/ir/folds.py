"""The bodies of a file that are not lowered yet. Most of those in the files on a prompt's way never need to be."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from promptlint.ir.nodes import Fold, Node
from promptlint.model.source import SourceFile

N = TypeVar("N", bound=Node)
_IN_WORD = re.compile(r"[A-Za-z_]")


class Folds:
    def __init__(self, source: SourceFile, folds: Sequence[Fold]) -> None:
        self.waiting: dict[Fold, Callable[[], None]] = {}  # each with what lowers it
        self._source = source
        self._folds = folds
        self._edges = [line for fold in folds for line in (fold.body_line, fold.end_line + 1)]

    def open_all(self) -> None:
        for unfold in list(self.waiting.values()):
            unfold()

    def open_with(self, word: str) -> None:
        """At least those that mention a word. Its spelling only rules the others out."""
        if not (self.waiting and is_searchable(word)):
            return self.open_all()
        text, start = self._source.text, 0
        while (found := text.find(word, start)) >= 0:
            start = found + len(word)
            if not (_IN_WORD.match(text, start) or (found and _IN_WORD.match(text, found - 1))):
                number, is_within = divmod(bisect_right(self._edges, self._source.position(found)[0]), 2)
                if is_within and (unfold := self.waiting.get(self._folds[number])):
                    unfold()
        return None

    def place(self, node: Node) -> int:
        """Sorted by this, nodes are in the same order whenever their bodies were lowered."""
        return bisect_right(self._edges, node.span.line)

    def in_order(self, found: Iterable[N]) -> list[N]:
        listed = list(found)
        if self._edges and len(listed) > 1:
            listed.sort(key=self.place)
        return listed


def is_searchable(word: str) -> bool:
    return word.isidentifier() and word.isascii()
