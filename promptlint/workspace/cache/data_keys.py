"""Makes a result that only looks keys up in a YAML, TOML or JSON file depend on those keys alone.

The file's outline is its keys, and every value that is not a string. Each string is a part.
"""

import posixpath

from promptlint.formats.data import FORMATS, Format, parse_data
from promptlint.formats.scalars import Data
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.text import Text, Verbatim
from promptlint.workspace.cache import reads
from promptlint.workspace.cache.edits import Edit


class DataText(Text):
    """A whole data file. Whatever looks at its characters depends on them all."""

    __slots__ = ("path", "plain")

    def __init__(self, source: SourceFile) -> None:
        self.path = source.path
        self.plain = Text(source.text, Verbatim(source))
        self.origin, self.start, self._span = self.plain.origin, 0, None

    @property
    def text(self) -> str:  # type: ignore[override]
        reads.note(("file", self.path))
        return self.plain.text


def format_of(path: str) -> Format | None:
    return FORMATS.get(posixpath.splitext(path)[1].lower())


def below(part: str, key: object) -> str:
    """The name of a part. That of the whole is the file's path."""
    return f"{part} {key!r}"


def compare(old: SourceFile, new: SourceFile) -> Edit | None:
    """None if the outline has changed."""
    edit, format = Edit(old, new), format_of(old.path)
    if format is None or len(old.text) >> 10 != len(new.text) >> 10:  # the analysis weighs a text by the kilobyte
        return None

    def is_alike(before: Data, after: Data, part: str) -> bool:
        if isinstance(before, dict) and isinstance(after, dict):
            return list(before) == list(after) and all(is_alike(before[k], after[k], below(part, k)) for k in before)
        if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
            return all(is_alike(item, after[at], below(part, at)) for at, item in enumerate(before))
        if not (isinstance(before, Text) and isinstance(after, Text)):
            return type(before) is type(after) and before == after
        edit.pairs.append(pair := (before.span, after.span))
        if before.text == after.text and old.excerpt(pair[0]) == new.excerpt(pair[1]):
            edit.copies.append(pair)
        else:
            edit.changed.append(("part", part))
        return True

    try:
        before, after = (parse_data(Text(one.text, Verbatim(one)), format) for one in (old, new))
    except SourceError:
        return None
    edit.pairs.append((old.span(0, 0), new.span(0, 0)))
    return edit if is_alike(before, after, old.path) else None
