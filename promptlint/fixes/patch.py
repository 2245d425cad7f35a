"""Collects the edits of one fix, in the layout of the code around them."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from promptlint.fixes import wrapping
from promptlint.fixes.code import Site, Unfixable
from promptlint.formats.data import FORMATS, parse_data
from promptlint.languages.python.parsing import parse_python
from promptlint.model.findings import Edit
from promptlint.model.source import SourceFile
from promptlint.model.text import Text, Verbatim

_GAP = r"(?:\s|\\\n|#.*)*+"


class _Change(NamedTuple):
    start: int
    end: int
    text: str


class Patch:
    """Asking twice for one change makes it once, so the routes of a value can share their first steps."""

    def __init__(self) -> None:
        self._changes: dict[SourceFile, dict[_Change, None]] = defaultdict(dict)
        self._statements: dict[Site, bool] = {}  # to remove, and whether their comments go too
        self._items: dict[Site, None] = {}
        self._kept_bodies: set[Site] = set()

    def change(self, source: SourceFile, start: int, end: int, text: str = "") -> None:
        self._changes[source][_Change(start, end, text)] = None

    def replace(self, site: Site, text: str) -> None:
        self._items = {item: None for item in self._items if not site.holds(item)}
        self.change(site.code.source, site.start, site.end, text)

    def surround(self, site: Site, before: str, after: str) -> None:
        self.change(site.code.source, site.start, site.start, before)
        self.change(site.code.source, site.end, site.end, after)

    def before(self, statement: Site, text: str) -> None:
        """Add a statement ahead of another, or in its place if that is to be removed."""
        if statement in self._statements:
            del self._statements[statement]
            self.replace(statement, text)
        elif _Change(statement.start, statement.end, text) not in self._changes[statement.code.source]:
            start = lines_of(statement, comments=True)[0]
            self.change(statement.code.source, start, start, f"{statement.indent}{text}\n")
            self._kept_bodies.add(statement)

    def after(self, statement: Site, text: str, blank_lines: int = 0) -> None:
        end = lines_of(statement)[1]
        unended = not statement.code.text[:end].endswith("\n")
        self.change(statement.code.source, end, end, "\n" * (blank_lines + unended) + f"{statement.indent}{text}\n")

    def add_item(self, last: Site, text: str, end: int | None = None) -> None:
        """Add an element, an argument or an entry behind another: on a line of its own, if that one has."""
        code, end = last.code, end or last.end
        if code.text[end:].lstrip(" ").startswith(")") and code.text[: last.start].rstrip().endswith("("):
            end += _own_bracket(last)
        rest = re.compile(r" *(,?) *(#.*)?\n").match(code.text, end)
        if not rest or code.text[last.start - last.span.column + 1 : last.start].strip():
            self.change(code.source, end, end, f", {text}")
            return
        if not rest[1]:
            self.change(code.source, end, end, ",")
        self.change(code.source, rest.end(), rest.end(), f"{last.indent}{text}{rest[1]}\n")

    def remove_statement(self, statement: Site, comments: bool = False) -> None:
        self._statements[statement] = comments

    def remove_item(self, item: Site) -> None:
        """Remove an element, an argument, a parameter, or the dict entry with this value."""
        self._items[item] = None

    def removes(self, site: Site) -> bool:
        if any(outer in self._statements or outer in self._items for outer in (site, *site.ancestors())):
            return True
        return any(c.start <= site.start and site.end <= c.end for c in self._changes[site.code.source])

    def removes_statement(self, statement: Site) -> bool:
        return statement in self._statements

    def edits(self) -> tuple[Edit, ...]:
        self._remove_statements()
        self._remove_items()
        edits = []
        for source in sorted(self._changes, key=lambda source: source.path):
            changes = _merged(self._changes[source])
            if changes and source.path.endswith(".py"):
                changes = _with_lines_wrapped(source, changes)
            elif notation := FORMATS.get(posixpath.splitext(source.path)[1]):
                result = _applied(source, changes)
                parse_data(Text(result.text, Verbatim(result)), notation)
            edits += [Edit(source.span(start, end), text) for start, end, text in changes]
        return tuple(edits)

    def _remove_statements(self) -> None:
        pending = list(self._statements)
        while pending:
            statement = pending.pop()
            body = [statement.to(node) for node in statement.siblings]
            if all(site in self._statements and site not in self._kept_bodies for site in body):
                outer = statement.parent
                if not isinstance(outer.node, ast.If) or outer.node.orelse or not outer.text.startswith("if"):
                    raise Unfixable(f"the block at {outer.place} would be left empty")
                self._statements[outer] = True
                pending.append(outer)
        for statement, comments in self._statements.items():
            if not any(outer in self._statements for outer in statement.ancestors()):
                self._remove_lines(statement, comments)

    def _remove_lines(self, statement: Site, comments: bool) -> None:
        text = statement.code.text
        start, end = lines_of(statement, comments)
        comment = "" if comments else text[statement.end : end].strip()
        index = statement.siblings.index(statement.node)
        while index and statement.to(statement.siblings[index - 1]) in self._statements:
            index -= 1
        # A blank line behind the removed statements goes too, if it would start a block or follow another.
        top = lines_of(statement.to(statement.siblings[index]), comments)[0]
        opens = re.search(r"""(:|\"\"\"|''') *\n\Z|\n[ \t]*\n\Z""", text[max(0, top - 200) : top])
        if opens and not comment and (blank := re.compile(r"[ \t]*\n").match(text, end)):
            end = blank.end()
        self.change(statement.code.source, start, end, comment and f"{statement.indent}{comment}\n")

    def _remove_items(self) -> None:
        for item in self._items:
            if any(outer in self._statements or outer in self._items for outer in item.ancestors()):
                continue
            text, source = item.code.text, item.code.source
            start, end = _extent(item)
            comma = re.compile(r"\s*,").match(text, end)
            line = text.rfind("\n", 0, start) + 1
            rest = re.compile(r" *,? *(#.*)?\n").match(text, end)
            if rest and not text[line:start].strip():
                self.change(source, line, rest.end(), f"{text[line:start]}{rest[1]}\n" if rest[1] else "")
            elif self._empties(item, line, stop := text.find("\n", end) + 1):
                self.change(source, line, stop)
            elif comma and self._is_followed(item):
                self.change(source, start, len(text) - len(text[comma.end() :].lstrip(" ")))
            elif (before := text[:start].rstrip()).endswith(",") and "#" not in text[before.rfind("\n") : start]:
                self.change(source, len(before) - 1, end)
            else:
                self.change(source, start, comma.end() if comma else end)

    def _empties(self, item: Site, start: int, end: int) -> bool:
        """Whether a line holds nothing but items that are removed."""
        gone = [_extent(other) for other in self._items if other.code is item.code]
        left = (item.code.text[at] for at in range(start, end) if not any(low <= at < high for low, high in gone))
        return end > start and not "".join(left).strip(", \t\n")

    def _is_followed(self, item: Site) -> bool:
        later = (item.to(node) for node in ast.iter_child_nodes(item.parent.node) if hasattr(node, "lineno"))
        end = _extent(item)[1]
        return any(
            site.start >= end
            and not any(_extent(i)[0] <= site.start < _extent(i)[1] for i in self._items if i.code is item.code)
            for site in later
        )


def lines_of(statement: Site, comments: bool = False) -> tuple[int, int]:
    """Where the lines of a statement start and end, with the comments just above it if asked."""
    source, span = statement.code.source, statement.span
    first = min([span.line, *(node.lineno for node in getattr(statement.node, "decorator_list", ()))])
    tail = source.line(span.end_line)[span.end_column - 1 :].strip()
    if source.line(span.line)[: span.column - 1].strip() or tail[:1] not in ("", "#") or statement.text[:4] == "elif":
        raise Unfixable(f"the statement at {statement.place} shares its line")
    index = statement.siblings.index(statement.node)
    floor = getattr(statement.siblings[index - 1], "end_lineno", 0) if index else 0
    while comments and first - 1 > max(floor, 2) and source.line(first - 1).startswith(f"{statement.indent}#"):
        first -= 1
    return source.offset(first, 1), source.offset(span.end_line + 1, 1)


def next_token(text: str, position: int) -> int:
    """Where code goes on, past spaces and comments."""
    gap = re.compile(_GAP).match(text, position)
    return gap.end() if gap else position


def edited(source: SourceFile, edits: Iterable[Edit]) -> str:
    """A file's text after the edits that are for it."""
    own = sorted(edit for edit in edits if edit.span.path == source.path)
    changes = [_Change(source.offset(*span[1:3]), source.offset(*span[3:]), text) for span, text in own]
    return _applied(source, changes).text


def _own_bracket(item: Site) -> int:
    """How far behind an item the bracket ends that is around it alone."""
    end = item.code.text.index(")", item.end) + 1
    return end - item.end if end < item.parent.end else 0


def _extent(item: Site) -> tuple[int, int]:
    start, end, text = item.start, item.end, item.code.text
    match item.parent.node:
        case ast.Dict(keys=keys, values=values):
            start = item.to(next(k for k, v in zip(keys, values, strict=True) if v is item.node) or item.node).start
        case ast.arguments() if default := default_of(item):
            end = default.end
    if (closing := re.compile(rf"{_GAP}\)").match(text, end)) and closing.end() < item.parent.end:
        ahead = text[:start].rstrip()
        if isinstance(item.parent.node, ast.Dict):
            end = closing.end()
        elif ahead.endswith("(") and isinstance(item.node, ast.expr):
            start, end = len(ahead) - 1, closing.end()
    return start, end


def default_of(parameter: Site) -> Site | None:
    arguments = parameter.parent.node
    assert isinstance(arguments, ast.arguments)
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [*zip(positional[::-1], arguments.defaults[::-1], strict=False)]
    keyword_only = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return next(
        (parameter.to(value) for arg, value in (*pairs, *keyword_only) if arg is parameter.node and value), None
    )


def _merged(changes: Iterable[_Change]) -> Sequence[_Change]:
    """In order, with those that touch made one, so that no client has to decide which comes first."""
    merged: list[_Change] = []
    for change in sorted(changes, key=lambda change: change[:2]):
        if not merged or change.start > merged[-1].end:
            merged.append(change)
        elif change.start == merged[-1].end or not (change.text or merged[-1].text):
            last = merged.pop()
            merged.append(_Change(last.start, max(last.end, change.end), last.text + change.text))
        else:
            raise Unfixable("its uses would need different edits in one place")
    return [change for change in merged if change.text or change.end > change.start]


def _applied(source: SourceFile, changes: Sequence[_Change]) -> SourceFile:
    text = source.text
    for start, end, new in reversed(changes):
        text = text[:start] + new + text[end:]
    return SourceFile(source.path, text)


def _with_lines_wrapped(source: SourceFile, changes: Sequence[_Change]) -> Sequence[_Change]:
    """Raises if the result does not parse."""
    result = _applied(source, changes)
    tree, wrapped, shift = parse_python(result), list[_Change](), 0
    for start, end, own in _by_lines(source.text, changes):
        growth = sum(len(change.text) - (change.end - change.start) for change in own)
        span, limit = result.span(start + shift, end + shift + growth), wrapping.limit_for(source.text[start:end])
        numbers = range(span.line, span.end_line + 1)
        lines = [wrapping.wrapped(result, tree, number, limit) for number in numbers] if limit else []
        wrapped += [_Change(start, end, "\n".join(lines))] if any("\n" in line for line in lines) else own
        shift += growth
    if wrapped != changes:
        parse_python(_applied(source, wrapped))
    return wrapped


def _by_lines(text: str, changes: Sequence[_Change]) -> list[tuple[int, int, list[_Change]]]:
    """The runs of whole lines that change, each with its changes."""
    runs: list[tuple[int, int, list[_Change]]] = []
    for change in changes:
        start, end = text.rfind("\n", 0, change.start) + 1, (text + "\n").index("\n", change.end)
        start, _, own = runs.pop() if runs and start <= runs[-1][1] else (start, end, [])
        runs.append((start, end, [*own, change]))
    return runs
