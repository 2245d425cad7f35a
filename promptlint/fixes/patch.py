"""Collects the changes of one fix, and works out the files that result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import StringIO

from promptlint.fixes.codebase import Codebase
from promptlint.fixes.cuts import Cut
from promptlint.fixes.editor import Change, Data, Piece, Printed, Splice, Unfixable, changed, extent
from promptlint.fixes.punctuation import Extent, Punctuation
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Written
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Node
from promptlint.model.differences import differing
from promptlint.model.findings import Edit
from promptlint.model.source import SourceFile

_String = nodes.Literal | nodes.Interpolation
_HOLE = "\0"


class Patch:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.imports: dict[str, list[nodes.Import]] = defaultdict(list)
        self.names: set[str] = set()  # that it declares
        self.landing: Node | None = None  # comments that lose their line go above this one's statement
        self._changes: dict[str, list[Change]] = defaultdict(list)
        self._beside: dict[Change, Node] = {}
        self._splices: dict[Written, list[Splice]] = defaultdict(list)  # by the characters of the text
        self._cuts: dict[Written, list[Cut]] = defaultdict(list)
        self._removed: dict[tuple[str, int], set[int]] = defaultdict(set)  # by the end of their brackets
        self._dropped: set[Node] = set()
        self._replaced: set[Node] = set()  # statements whose block is not empty without them
        self._wraps: list[tuple[Node, str, str]] = []

    def add(self, beside: Node, changes: Sequence[Change]) -> None:
        self._changes[beside.span.path] += changes
        self._beside.update(dict.fromkeys(changes, beside))

    def wrap(self, node: Node, around: Callable[[str], str]) -> None:
        """Other changes may lie within the node."""
        margin = self.codebase.marks(node.span.path).margin(self.codebase.extent(node)[0])
        ahead, behind = around(_HOLE).replace("\n", f"\n{margin}").split(_HOLE)
        self._wraps.append((node, self._key_of(node) + ahead, behind))

    def replace(self, node: Node, code: str) -> None:
        start, end = self.codebase.extent(node)
        placed = code.replace("\n", f"\n{self.codebase.marks(node.span.path).margin(start)}")
        self.add(node, [Change(start, end, self._key_of(node) + placed)])

    def _key_of(self, node: Node) -> str:
        """A shorthand entry, `{ system }`, needs its key once it has another value."""
        entries = node.parent.entries if isinstance(node.parent, nodes.Record) else ()
        is_shorthand = any(key and key.span == node.span for key, value in entries if value is node)
        return f"{self.codebase.code(node)}: " * is_shorthand

    def above(self, statement: Node, code: str) -> None:
        """`code` is whole lines, without a margin."""
        marks, (start, _) = self.codebase.marks(statement.span.path), self.codebase.extent(statement)
        at, margin = marks.above(start), marks.margin(start)
        self.add(statement, [Change(at, at, "".join(f"{margin}{line}\n" for line in code.splitlines()))])

    def declare(self, statement: Node, title: Sequence[str], code: str) -> str:
        """A new variable above a statement. Gives its name."""
        name, declaration = self._named(statement, title, code)
        self.above(statement, declaration)
        return name

    def declare_within(
        self, outer: Node, statement: nodes.Statement, title: Sequence[str], code: str, empty: Data
    ) -> str:
        """A new variable that is `empty` above a condition, and is set above a statement in one of its branches."""
        marks, (start, _) = self.codebase.marks(statement.span.path), self.codebase.extent(statement)
        is_in_block = statement.position or marks.text[marks.code[marks.index(start) - 1].start] in "{:"
        if not (is_in_block and marks.starts_line(start) and marks.starts_line(self.codebase.extent(outer)[0])):
            raise Unfixable("it is added only under a condition")
        name, _ = self._named(statement, title, code)
        declaration, assignment = self.codebase.editor(statement.span.path).variable(name, empty, code)
        self.above(outer, declaration)
        self.above(statement, assignment)
        self._replaced.add(statement)
        return name

    def _named(self, statement: Node, title: Sequence[str], code: str) -> tuple[str, str]:
        scope, editor = self.codebase.scope(statement), self.codebase.editor(statement.span.path)
        for naming in (title, [*title[:-1], "prompt", title[-1]], [*title, "text"]):
            name, declaration = editor.assignment(list(dict.fromkeys(naming)), code, not scope.is_function)
            if name not in scope.file.names and name not in self.names:
                self.names.add(name)
                return name, declaration
        raise Unfixable("no name is free for it")

    def define(self, user: Node, name: str, code: str) -> None:
        """A function of the module, ahead of its first other one. Each fix picks the same place."""
        file, marks = self.codebase.index.file_of(user), self.codebase.marks(user.span.path)
        mentions = partial(self.codebase.mentions, file.path)
        code = code.replace("    ", "\t") if mentions("\n\t") and not mentions("\n    ") else code
        if mentions(code) or code in (change.text.strip("\n") + "\n" for change in self._changes[file.path]):
            return
        if name in file.names or name in file.scope.bindings:
            raise Unfixable(f"`{name}` means something else there")
        earlier = [one for one in file.module.body if one.span.column == 1 and one.span.line <= user.span.line]
        first = next((one for one in earlier if isinstance(one, nodes.Function | nodes.Class)), earlier[-1])
        start = min(self.codebase.extent(one)[0] for one in (first, *getattr(first, "decorators", ())))
        at = marks.above(marks.line_start(start))
        self.add(user, [Change(at, at, "\n" * (3 - marks.text[max(at - 3, 0) : at].count("\n")) + f"{code}\n\n")])

    def hoist(self, node: Node, title: Sequence[str]) -> str:
        """Declares a variable for an expression that its statement always works out. The caller replaces that."""
        statement, inner = shapes.statement_of(node), node
        while isinstance(inner.parent, nodes.Call | nodes.Record | nodes.List):
            inner = inner.parent
        is_plain = inner.parent is statement and isinstance(statement, nodes.Assign | nodes.Do | nodes.Return)
        if not is_plain or "\n" in (code := self.codebase.code(node)) or getattr(node, "awaited", False):
            raise Unfixable("the content may be text or a list")
        return self.declare(statement, title, code)

    def insert(self, written: Written, index: int, pieces: Sequence[Piece]) -> None:
        self._splices[written].append(Splice(index, index, pieces))

    def cut(self, cut: Cut) -> None:
        if cut.unit is None:
            self._cuts[cut.written].append(cut)
        else:
            self.remove(cut.unit)

    def split(self, cut: Cut) -> None:
        """Takes the end off a text, and leaves the space ahead of that."""
        self._splices[cut.written].append(Splice(cut.start, len(cut.written.text)))

    def remove(self, node: Node) -> None:
        """A statement, or the item, argument or entry that a node is in."""
        marks, (start, end) = self.codebase.marks(node.span.path), self.codebase.extent(node)
        if isinstance(node, nodes.Statement):
            self._dropped.add(node)
            if all(other in self._dropped - self._replaced for other in node.block):
                raise Unfixable("it is added only under a condition")
            self.add(node, [Change(*marks.lines(start, end))])
        else:
            closing, item = marks.item_at(start, end)
            self._removed[node.span.path, closing].add(marks.items(closing).index(item))

    def changes(self) -> dict[str, list[Change]]:
        changes = defaultdict(list, {path: list(own) for path, own in self._changes.items()})
        for written in {**self._cuts, **self._splices}:
            splices = sorted([*_closing_up(written, self._cuts[written]), *self._splices[written]], key=lambda s: s[:2])
            changes[written.source.path] += self._in_text(written, splices)
        for (path, closing), gone in self._removed.items():
            marks = self.codebase.marks(path)
            changes[path] += marks.remove(marks.items(closing), gone)
        for node, ahead, behind in self._wraps:
            start, end = self.codebase.extent(node)
            own = [Change(start, start, ahead), *changes[node.span.path], Change(end, end, behind)]
            # An option that its call gets at the same place stays outside.
            changes[node.span.path] = sorted(own, key=partial(self._is_added_around, node))
        return changes

    def _is_added_around(self, node: Node, change: Change) -> bool:
        holder = self._beside.get(change, node)
        return holder.span != node.span and holder.span.contains(node.span)

    def texts(self) -> dict[str, str]:
        """The new text of each file that changes."""
        changes = self.changes()
        if self.landing and (comments := self._lost_comments(changes)):
            path, start = self.landing.span.path, self.codebase.extent(shapes.statement_of(self.landing))[0]
            marks = self.codebase.marks(path)
            at, margin = marks.above(start), marks.margin(start)
            changes[path].insert(0, Change(at, at, "".join(f"{margin}{comment}\n" for comment in comments)))
        texts = {path: changed(self.codebase.source(path).text, own) for path, own in changes.items()}
        for path in filter(self.codebase.is_code, texts):
            texts[path] = self.codebase.editor(path).finish(texts[path], self.imports[path])
        return texts

    def _lost_comments(self, changes: dict[str, list[Change]]) -> list[str]:
        lost, added = Counter[str](), "".join(change.text for own in changes.values() for change in own)
        for path in filter(self.codebase.is_code, changes):
            marks = self.codebase.marks(path)
            for change in sorted(changes[path]):
                lost.update(marks.text[one.start : one.end] for one in marks.comments_in(change.start, change.end))
        return [comment for comment in lost if comment not in added]

    def _in_text(self, written: Written, splices: list[Splice]) -> Iterator[Change]:
        if written.root is None:
            yield from (Change(start, end, "".join(map(str, pieces))) for start, end, pieces in splices)
            return
        path = written.source.path
        editor, marks = self.codebase.editor(path), self.codebase.marks(path)
        ranges: dict[Node | None, tuple[int, int]] = {}
        for chunk, start, end in zip(written.chunks, written.starts, written.starts[1:], strict=False):
            ranges[chunk.operand] = ranges.get(chunk.operand, (start,))[0], end
        gone = {one for one, (a, b) in ranges.items() if any(s.start <= a and b <= s.end for s in splices)}
        if len(gone) == len(written.operands):
            yield Change(*self.codebase.extent(written.root), editor.text([p for s in splices for p in s.pieces]))
            return
        own: dict[Node | None, list[Splice]] = defaultdict(list)
        ahead: list[Piece] = []
        behind: list[Piece] = []
        for start, end, pieces in splices:
            hosts = [one for one, (a, b) in ranges.items() if a <= end and start <= b and isinstance(one, _String)]
            host = next((one for one in hosts if one not in gone), None) or next(iter(hosts), None)
            if start == len(written.text) and _has_text_operand(pieces) and written.operands[-1] not in gone:
                host = None
            if pieces and host:
                gone.discard(host)
            elif pieces and (start == 0 or end == len(written.text)):
                (behind if start else ahead).extend(pieces)
            elif pieces:
                raise Unfixable("there is no string at the place where it would go")
            for one in hosts:
                first, last = max(start, ranges[one][0]), min(end, ranges[one][1])
                if first < last or (pieces and one is host):
                    own[one].append(_placed(written, first, last, ranges[one][0], pieces if one is host else ()))
        for string, its_own in own.items():
            if string not in gone and isinstance(string, _String):
                yield from self._bare(string, its_own) or editor.splice(string, its_own)
        if gone:
            operands = [marks.bracketed(*self.codebase.extent(one)) for one in written.operands]
            yield from marks.remove(operands, {at for at, one in enumerate(written.operands) if one in gone})
        if ahead or behind:
            yield from editor.concatenate(written.root, ahead, behind)

    def _bare(self, string: _String, splices: Sequence[Splice]) -> list[Change]:
        """A string that is left with nothing but a variable of text gives way to that."""
        if not isinstance(string, nodes.Interpolation) or any(splice.pieces for splice in splices):
            return []
        source = self.codebase.source(string.span.path)
        places = [extent(source, part.span) for part in string.parts]
        left = [part for part, (a, b) in zip(string.parts, places, strict=True) if not _covers(splices, a, b)]
        match left:
            case [nodes.Placeholder(value=nodes.Name() as name, spec=None, conversion="")]:
                start, end = self.codebase.extent(string)
                if is_text(self.codebase, name) and not self.codebase.marks(source.path).comments_in(start, end):
                    return [Change(start, end, shapes.plain(name.name))]
        return []


def _has_text_operand(pieces: Sequence[Piece]) -> bool:
    """What was an operand of a sum stays one."""
    return any(isinstance(piece, Printed) and piece.is_text for piece in pieces)


def _covers(splices: Sequence[Splice], start: int, end: int) -> bool:
    return any(splice.start <= start and end <= splice.end for splice in splices)


def _placed(written: Written, start: int, end: int, first: int, pieces: Sequence[Piece]) -> Splice:
    """From a text's characters to the file's. What is put in joins the character ahead of it."""
    at = written.place(start - 1)[1] if start > first and (pieces or start == end) else written.place(start)[0]
    return Splice(at, written.place(end - 1)[1] if end > start else at, pieces)


def _closing_up(written: Written, cuts: list[Cut]) -> Iterator[Splice]:
    """Of the two gaps around what leaves a text, the wider stays."""
    text, runs = written.text, list[Cut]()
    for cut in sorted(cuts, key=lambda cut: cut.start):
        if runs and not text[runs[-1].end : cut.start].strip():
            runs[-1] = runs[-1]._replace(end=max(cut.end, runs[-1].end))
        else:
            runs.append(cut)
    for cut in runs:
        start, end = len(text[: cut.start].rstrip()), len(text) - len(text[cut.end :].lstrip())
        ahead, behind = text[start : cut.start], text[cut.end : end]
        if not start and end == len(text):
            kept = ""
        elif not start or (cut.passage.start == 0 and end < len(text)):
            kept = ahead
        elif end == len(text) or behind.count("\n") > ahead.count("\n"):
            kept = behind
        else:
            kept = ahead[: ahead.rfind("\n")] + behind[behind.rfind("\n") :] if "\n" in behind else ahead
        if kept == behind and kept != ahead and not kept.startswith(ahead):
            yield Splice(start, cut.end)
        else:
            shared = len(ahead) if kept.startswith(ahead) else 0
            yield Splice(start + shared, end, [kept[shared:]] if kept[shared:] else ())


def item_of(codebase: Codebase, node: Node) -> tuple[Punctuation, Extent]:
    marks = codebase.marks(node.span.path)
    return marks, marks.item_at(*codebase.extent(node))[1]


def as_code(codebase: Codebase, pieces: Sequence[Piece], beside: Node) -> str:
    """Pieces that were carried are text, so a lone one needs no string around it."""
    match pieces:
        case [Printed(code, "")]:
            return code
    return codebase.editor(beside.span.path).text(pieces)


def edits_between(source: SourceFile, text: str) -> Iterator[Edit]:
    old, new = (StringIO(one, newline="\n").readlines() for one in (source.text, text))
    for old_start, old_end, start, end in differing(old, new):
        span = source.span(source.offset(old_start + 1, 1), source.offset(old_end + 1, 1))
        yield Edit(span, "".join(new[start:end]))


def edited(source: SourceFile, edits: Sequence[Edit]) -> str:
    own = (edit for edit in edits if edit.span.path == source.path)
    return changed(source.text, [Change(*extent(source, edit.span), edit.text) for edit in own])
