"""Turns a file's bytes into text."""

from importlib.util import decode_source

from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile, with_newlines


def decode(path: str, data: bytes) -> SourceFile:
    try:
        if path.endswith(".py"):
            return from_text(path, decode_source(data))
        return from_text(path, data.decode("utf-8-sig"))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise SourceError(path, 1, f"cannot decode the file: {error}") from None


def from_text(path: str, text: str) -> SourceFile:
    """A file from text that is already decoded, such as an editor's buffer."""
    text = text.removeprefix("\ufeff")
    if path.endswith(".ipynb"):
        from promptlint.formats.notebooks import read_notebook

        return read_notebook(path, text)
    return SourceFile(path, with_newlines(text))
