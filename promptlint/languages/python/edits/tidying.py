"""Leaves an edited file as its author would: with the imports that it needs, and no line grown too long."""

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress

from promptlint.fixes.editor import Change, Unfixable, changed
from promptlint.fixes.punctuation import Punctuation
from promptlint.ir.nodes import Import
from promptlint.languages.python.edits.imports import added, unused, used_in
from promptlint.languages.python.edits.tokens import tokens_of
from promptlint.languages.python.parsing import parse_python
from promptlint.model.differences import shared_ends
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile

_WIDTH = 100
# A line that is all of an argument, an entry or an assignment, with what `if_text` writes.
_GUARDED = re.compile(
    r"""(?P<margin>\s*)[\w.\[\]"']+(=|: | = )(?P<yes>\[\{.*\}\]) """
    r"(?P<test>if (?P<name>[^\s,]+)( and [^,]+, str\))?) (?P<no>else (?P=name)),?"
)


class Tidier:
    """Of one file. Most edits concern only the top-level statements that they touch, so only those are read again."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._lines = source.text.split("\n")
        tree = parse_python(source)
        firsts = [one for one in tree.body if not one.col_offset]
        starts = (min(node.lineno for node in (one, *getattr(one, "decorator_list", ()))) - 1 for one in firsts)
        self._starts = [0, *starts, len(self._lines)]
        imports = (one for one in tree.body if isinstance(one, ast.Import | ast.ImportFrom))
        self._imported = {alias.asname or alias.name for one in imports for alias in one.names}

    def finished(self, text: str, imports: Sequence[Import]) -> str:
        lines, starts = text.split("\n"), self._starts
        head, tail = shared_ends(self._lines, lines)
        # Lines added just ahead of a statement may belong to the one before it.
        start = starts[max(bisect_left(starts, head) - 1, 0)]
        rest = len(self._lines) - starts[bisect_left(starts, len(self._lines) - tail)]
        old, new = ("\n".join(one[start : len(one) - rest]) for one in (self._lines, lines))
        with suppress(Unfixable, SourceError):
            before, after = (SourceFile(self._source.path, one) for one in (old, new))
            trees = parse_python(before), parse_python(after)
            touched = self._imported.intersection(re.findall(r"\w+", old))
            has_imports = any(isinstance(one, ast.Import | ast.ImportFrom) for tree in trees for one in tree.body)
            if not imports and not has_imports and touched <= used_in(trees[1]):
                return "\n".join([*lines[:start], _finished(before, new, ()), *lines[len(lines) - rest :]])
        return _finished(self._source, text, imports)


def _finished(before: SourceFile, text: str, imports: Sequence[Import]) -> str:
    after = SourceFile(before.path, text)
    try:
        tree = parse_python(after)
    except SourceError:
        raise Unfixable("the edited file would not parse") from None
    if not _compiles(text) and _compiles(before.text):
        raise Unfixable("the edited file would not compile")
    text = changed(text, [*added(after, tree, imports), *unused(before, after, tree)])
    old_lines = set(before.text.split("\n"))
    while change := next(_breaks(text, old_lines), None):
        text = changed(text, [change])
    return text


def _compiles(text: str) -> bool:
    """The parser takes more than Python does, such as an `await` in a plain function. Nothing is run."""
    with suppress(SyntaxError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        return bool(compile(text, "", "exec", dont_inherit=True))
    return False


def _step(margin: str) -> str:
    return "\t" if "\t" in margin else "    "


def _breaks(text: str, old_lines: set[str]) -> Iterator[Change]:
    """Gives each item of a new, long line's widest brackets a line. Strings are not split."""
    long = [line for line in re.finditer(rf"(?m)^.{{{_WIDTH + 1},}}", text) if line[0] not in old_lines]
    marks = Punctuation(text, tokens_of(text) if long else [])
    for line in long:
        tokens = [token for token in marks.code if line.start() <= token.start and token.end <= line.end()]
        if tokens and (guarded := _GUARDED.fullmatch(line[0])) and marks.starts_line(tokens[0].start):
            margin = guarded["margin"]
            parts = "".join(f"\n{margin}{_step(margin)}{part}" for part in guarded.group("yes", "test", "no"))
            yield Change(line.start() + guarded.start("yes"), line.start() + guarded.end("no"), f"({parts}\n{margin})")
        opened, pairs = [], []
        for token in tokens:
            if (word := text[token.start : token.end]) in ("(", "[", "{"):
                opened.append(token.start)
            elif word in (")", "]", "}") and opened:
                pairs.append((opened.pop(), token.end))
        start, end = max(pairs, key=lambda pair: pair[1] - pair[0], default=(0, 0))
        items = marks.items(end) if end and tokens[-1].end - line.start() > _WIDTH else []
        nested = [pair for pair in pairs if start < pair[0] < end]
        own = [one for one in tokens if start < one.start < end and not any(a < one.start < b for a, b in nested)]
        is_grouping = any(text[token.start : token.end] in ("for", "lambda") for token in own)
        if items and end - start > _WIDTH // 3 and not is_grouping and marks.starts_line(tokens[0].start):
            margin = marks.margin(start)
            inner = margin + _step(margin)
            # A comma would make a tuple of one item in round brackets, or of an index.
            follows_value = re.search(r"[\w)\]]\Z", text[line.start() : start])
            comma = "," if len(items) > 1 or text[start] == "{" or (text[start] == "(") == bool(follows_value) else ""
            body = "".join(f"\n{inner}{text[slice(*item)]}{comma}" for item in items)
            if len(items) > 1 or text[items[0][1] : end - 1].strip() != ",":
                yield Change(start + 1, end - 1, f"{body}\n{margin}")
