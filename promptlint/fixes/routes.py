"""The way of a text from where it is written into its block."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from promptlint.fixes import flow
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.cuts import Cut
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.flow import Flow
from promptlint.fixes.written import Reading
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Call, Node
from promptlint.ir.scopes import Scope


class Route:
    def __init__(self, codebase: Codebase, reading: Reading, cut: Cut) -> None:
        self.codebase = codebase
        self._reading = reading
        self._cut = cut

    @cached_property
    def flow(self) -> Flow:
        return self.flow_to(None)

    def flow_to(self, goal: Node | None) -> Flow:
        written = self._cut.written
        start = written.root or _loaded_at(self.codebase, written.source.path)
        return Flow(self.codebase, start, lambda node: node is not goal)

    @cached_property
    def stops(self) -> list[Node]:
        """Those outside the functions that it is passed into."""
        way = self.flow.way_to(self.codebase.expression(self._reading.block.span))
        if not way:
            raise Unfixable("its way into the request leads through code that is not edited")
        onward = self.flow.way_to(self.flow.sinks[0]) if self.flow.sinks else []
        way = onward if way[-1] in onward else way
        return [stop.node for stop in way if not stop.calls]

    def check_sent_whole(self) -> None:
        """What a cut takes from a text depends on its order."""
        try:
            way = self.flow.way_to(self.codebase.expression(self._reading.block.span))
        except Unfixable:
            return
        for node in takewhile(lambda node: not isinstance(node, nodes.Record | nodes.List), (s.node for s in way)):
            if isinstance(node, nodes.Slice):
                raise Unfixable(f"only a part of the text is sent, at {self.codebase.place(node)}")

    def check_not_vetted(self) -> None:
        """What is done to a whole text would no longer reach a value that has left it."""
        if self.flow.measured:
            raise Unfixable(f"the length of the text is tested at {self.codebase.place(self.flow.measured[0])}")
        for stop in self.stops:
            if isinstance(stop, Call) and shapes.last_name(stop) in ("replace", "replaceAll") and stop.positional:
                old = shapes.text_of(stop.positional[0]) or ""
                if old[:1].isalnum() and old not in self._cut.written.text:  # or else it is a placeholder
                    raise Unfixable(f"words are replaced in the whole text at {self.codebase.place(stop)}")

    def call_of(self, function: Scope) -> Call | nodes.Field:
        """The only use of a function that builds the text."""
        uses = flow.results(self.codebase, function)
        if len(uses) != 1 or not isinstance(use := uses[0], Call | nodes.Field) or use not in self.stops:
            raise Unfixable(f"`{function.title}` has other callers")
        kin = self.codebase.names.subclasses(function.owner) if function.owner else []
        kin += self.codebase.names.lineage(function.owner)[1:] if function.owner else []
        if any(function.name in one.members for one in kin):
            raise Unfixable(f"`{function.title}` has more than one definition")
        if function.decorators and not function.is_decorated("staticmethod", "classmethod", "property"):
            raise Unfixable(f"`{function.title}` has a decorator")
        return use


def _loaded_at(codebase: Codebase, path: str) -> Node:
    """The one string of the project that names a file, with its suffix or for a loader that adds it."""
    listing, name = codebase.index.project.listing(), posixpath.basename(path)
    stem, suffix = posixpath.splitext(name)

    def naming(word: str) -> Iterator[Node]:
        for other in listing:
            if codebase.is_code(other) and codebase.mentions(other, word) and (file := codebase.index.file(other)):
                strings = (*file.sentences, *(one for same in file.words.values() for one in same))
                texts = ((one, text) for one in strings for text in shapes.texts_of(one))
                yield from (one for one, text in texts if posixpath.basename(text) == stem or text.endswith(name))

    # A stem such as "system" is in many files, which are lowered only if the whole name is in none.
    found = [one for one in naming(name) if shapes.texts_of(one)[-1].endswith(name)] or list(naming(stem))
    # Another template includes it by its name in quotes. A manual only speaks of it.
    templates = (other for other in listing if other.endswith(suffix) and not codebase.is_code(other))
    is_included = any(codebase.mentions(other, name + quote) for other in templates for quote in "'\"")
    if len(found) != 1 or is_included:
        raise Unfixable(f"{name} may have other readers")
    return found[0]
