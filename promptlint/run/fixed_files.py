"""Writes fixed text back to disk: all the files or none, each with its encoding, line ends and permissions."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from difflib import SequenceMatcher
from pathlib import Path

from promptlint.formats.decoding import decode
from promptlint.languages.python.edits.tokens import encoding_of
from promptlint.model.errors import SourceError

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class NotWritten(Exception):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path = path
        self.cause = cause


def encoded(path: str, data: bytes, text: str) -> bytes:
    """New text in the form of a file's present bytes. Lines that stay keep their own ends."""
    encoding = "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"
    if path.endswith(".py"):
        encoding = encoding_of(data)
    old, new = _LINE.findall(data.decode(encoding)), _LINE.findall(text)
    ends = [line[len(line.rstrip("\r\n")) :] for line in old]
    usual = max(("\n", "\r\n", "\r"), key=ends.count)
    plain = [line.rstrip("\r\n") + "\n" * bool(end) for line, end in zip(old, ends, strict=True)]
    lines: list[str] = []
    for tag, old_start, old_end, start, end in SequenceMatcher(None, plain, new).get_opcodes():
        lines += old[old_start:old_end] if tag == "equal" else [line.replace("\n", usual) for line in new[start:end]]
    return "".join(lines).encode(encoding)


def as_saved(root: Path, path: str, text: str) -> tuple[str, str]:
    """A file and its new text, each with the line ends and the byte order mark that it has on disk."""
    data = (root / path).read_bytes()
    return data.decode(errors="surrogateescape"), encoded(path, data, text).decode(errors="surrogateescape")


def write_all(root: Path, before: Mapping[str, str], after: Mapping[str, str]) -> None:
    """Raises `NotWritten`, with every file as it was, if one has changed since it was read or cannot be written."""
    staged: list[tuple[str, Path, Path, Path]] = []
    replaced = 0
    path = ""
    with ExitStack() as cleanup:
        try:
            for path, text in after.items():
                file = (root / path).resolve()
                data = file.read_bytes()
                if decode(path, data).text != before[path]:
                    raise NotWritten(path, "it has changed since it was read")
                if not os.access(file, os.W_OK) or not file.stat().st_mode & 0o222:
                    raise NotWritten(path, "it is read-only")
                new, old = (_beside(file, content, cleanup) for content in (encoded(path, data, text), data))
                staged.append((path, file, new, old))
            for path, file, new, _ in staged:  # noqa: B007
                os.replace(new, file)
                replaced += 1
        except BaseException as error:
            for _, file, _, old in staged[:replaced]:
                os.replace(old, file)
            if isinstance(error, OSError | UnicodeError | SourceError):
                raise NotWritten(path, f"it cannot be written: {getattr(error, 'strerror', None) or error}") from None
            raise


def _beside(file: Path, data: bytes, cleanup: ExitStack) -> Path:
    """A file in the same folder, so that it can take the other's place in one step."""
    descriptor, name = tempfile.mkstemp(prefix=".promptlint-", dir=file.parent)
    cleanup.callback(Path(name).unlink, missing_ok=True)
    with open(descriptor, "wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(descriptor)
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(name, file.stat().st_uid, file.stat().st_gid)
    shutil.copymode(file, name)
    return Path(name)
