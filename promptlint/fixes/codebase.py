"""The project as fixes see it: the IR, and each file's editor."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from promptlint.fixes.editor import Editor, Editors, Unfixable, extent
from promptlint.fixes.punctuation import Extent, Punctuation
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Callers
from promptlint.ir.nodes import Expression, Node
from promptlint.ir.scopes import Scope
from promptlint.model.errors import SourceError
from promptlint.model.layout import Layout
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span, lines_named


class Seen:
    """What a plan has read of the text of code files, beyond their IR."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.spans: set[Span] = set()  # whose spelling it read, with the comments and the space around them
        self.places: set[Span] = set()  # that it may name


class Codebase:
    def __init__(self, callers: Callers, editors: Editors, layouts: Sequence[Layout]) -> None:
        self.callers = callers
        self.names = callers.names
        self.index = callers.index
        self.layouts = layouts
        self.seen = Seen()  # that of the plan being made
        self._editor_of = editors
        self._editors: dict[str, Editor | None] = {}
        self._by_line: dict[Node, dict[int, list[Node]]] = {}
        self._marks: dict[str, Punctuation] = {}

    @cached_property
    def by_sink(self) -> dict[Span, list[Layout]]:
        found = defaultdict(list)
        for layout in self.layouts:
            found[layout.sink].append(layout)
        return dict(found)

    def cut_short_from(self, paths: Iterable[str]) -> set[Span]:
        """The sinks of the requests that some files have a part in, and that were not followed to their end."""
        return {sink for path in paths for sink in self._cut_short[path]}

    @cached_property
    def _cut_short(self) -> dict[str, set[Span]]:
        found = defaultdict(set)
        for layout in (one for one in self.layouts if one.cut_short):
            for path in layout.files():
                found[path].add(layout.sink)
        return found

    def source(self, path: str) -> SourceFile:
        """For a file's tokens, and for its text around what is `seen`."""
        project = self.index.project
        source = project.outlined(path) if self.is_code(path) else project.source(path)
        if source.cells:
            raise Unfixable("it is in a notebook")
        self.seen.paths.add(path)
        return source

    def source_at(self, span: Span) -> SourceFile:
        self.seen.spans.add(span)
        return self.source(span.path)

    def mentions(self, path: str, word: str) -> bool:
        """Anywhere in a file, even in a comment."""
        try:
            return word in self.index.project.source(path).text
        except SourceError:
            return False

    def place(self, node: Node) -> str:
        return self.lines(node.span.path, node.span.line)

    def lines(self, path: str, first: int, last: int = 0) -> str:
        """How a help text names them. A plan that is kept renumbers only what is named here."""
        span = Span(path, first, 1, max(first, last), 1)
        self.seen.places.add(span)
        return lines_named(span)

    def with_key(self, key: str) -> Iterator[Node]:
        """The records, calls and subscripts of the whole project that have a key."""
        return (one for file in self.index.files_with(f":{key}") for one in file.keys.get(key, ()))

    def is_code(self, path: str) -> bool:
        return self.index.syntax_of(path) is not None

    def editor(self, path: str) -> Editor:
        source = self.source(path)
        if path not in self._editors:
            self._editors[path] = self._editor_of(source)
        if (editor := self._editors[path]) is None:
            raise Unfixable("its language has no edits")
        return editor

    def marks(self, path: str) -> Punctuation:
        editor = self.editor(path)
        if path not in self._marks:
            self._marks[path] = Punctuation(self.source(path).text, editor.tokens())
        return self._marks[path]

    def extent(self, node: Node) -> Extent:
        return extent(self.source_at(node.span), node.span)

    def code(self, node: Node) -> str:
        return self.source_at(node.span).excerpt(node.span)

    def scope(self, node: Node) -> Scope:
        return self.index.scope_of(node)

    def holding(self, span: Span) -> list[Node]:
        """The nodes that hold a place, outermost first."""
        file = self.index.file(span.path) if self.is_code(span.path) else None
        found: list[Node] = []
        inner: Node | None = file.module if file else None
        while inner:
            found.append(inner)
            inner = _child_holding(inner, span, self._on_line(inner, span.line) if len(found) == 1 else None)
        return found

    def _on_line(self, module: Node, line: int) -> list[Node]:
        """A module's own statements, of which there may be thousands."""
        if module not in self._by_line:
            self._by_line[module] = defaultdict(list)
            for statement in _inner(module):
                for own in range(statement.span.line, statement.span.end_line + 1):
                    self._by_line[module][own].append(statement)
        return self._by_line[module][line]

    def expression(self, span: Span | None) -> Expression:
        """The one that is written at exactly this place."""
        for node in self.holding(span) if span else ():
            if node.span == span and isinstance(node, Expression):
                return node
        raise Unfixable("the request is built by code that is not edited")


def _child_holding(node: Node, span: Span, among: Sequence[Node] | None = None) -> Node | None:
    """Lowering gives several nodes one span, so the one with the place itself in it wins."""
    holders = [child for child in (_inner(node) if among is None else among) if _holds(child, span)]
    if len(holders) < 2:
        return holders[0] if holders else None
    if isinstance(node, nodes.Record):  # the key of `{ system }` stands where its value does
        holders.reverse()
    return max(holders, key=lambda child: (_has(child, span), _child_holding(child, span) is not None, child.span))


def _has(node: Node, span: Span) -> bool:
    return node.span == span or any(_holds(child, span) and _has(child, span) for child in _inner(node))


def _holds(node: Node, span: Span) -> bool:
    """A constructor also holds the values that fields start with, wherever in its class they are written."""
    is_constructor = isinstance(node, nodes.Function) and node.name == nodes.CONSTRUCTOR
    return node.span.contains(span) or (is_constructor and any(one.span.contains(span) for one in _inner(node)))


def _inner(node: Node) -> Iterator[Node]:
    yield from shapes.children(node)
    if isinstance(node, nodes.Module | nodes.Class | nodes.Function):
        yield from node.body
    for block in shapes.blocks_of(node):
        yield from block
