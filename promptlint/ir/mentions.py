"""Where a file mentions each word. A look-up counts as reading the functions that hold it, and no others."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from promptlint.ir import nodes
from promptlint.ir.nodes import Node
from promptlint.workspace.cache.reads import note
from promptlint.workspace.cache.results import Input

N = TypeVar("N", bound=Node)


def part_of(node: Node) -> Input | None:
    """The body of the outermost function that a node is in. None in the outline."""
    while (parent := node.parent) is not node:
        if type(parent) is nodes.Function and parent.part and isinstance(node, nodes.Statement):
            return parent.part
        node = parent
    return None


class Mentions(Mapping[str, list[N]]):
    def __init__(self, path: str, found_at: dict[str, list[N]]) -> None:
        self._nodes = found_at
        self._whole = "code", path
        self._by_part: dict[str, dict[Input | None, list[N]]] = {}

    def __getitem__(self, word: str) -> list[N]:
        found: list[N] = self.get(word, [])
        return found

    def __contains__(self, word: object) -> bool:
        note(("word", word))
        return word in self._nodes

    def __iter__(self) -> Iterator[str]:
        note(self._whole)
        return iter(self._nodes)

    def __len__(self) -> int:
        note(self._whole)
        return len(self._nodes)

    def items(self) -> Any:
        note(self._whole)
        return self._nodes.items()

    def get(self, word: str, default: Any = None) -> Any:
        if word not in self:
            return default
        for part in self._parts_with(word):
            if part:
                note(part)
        return self._nodes[word]

    def around(self, node: Node, word: str) -> list[N]:
        """Only those in the outermost function that a node is, or is in. This is enough for a local variable."""
        part = getattr(node, "part", None) or part_of(node)
        if part is None:
            return self[word]
        note(part)
        return self._parts_with(word).get(part, [])

    def in_part(self, part: Input | None) -> list[str]:
        return [word for word in self._nodes if part in self._parts_with(word)]

    def _parts_with(self, word: str) -> dict[Input | None, list[N]]:
        if word not in self._by_part:
            found = self._by_part[word] = {}
            for node in self._nodes.get(word, ()):
                found.setdefault(part_of(node), []).append(node)
        return self._by_part[word]
