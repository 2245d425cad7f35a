"""The files in `.promptlint_cache/`. One that is damaged, or from another installation, counts as missing."""

import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from promptlint.config.tables import RULES_DIR
from promptlint.workspace.cache.states import digest_of

NAME = ".promptlint_cache"
_MARKS = {
    ".gitignore": b"*\n",
    "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n",  # backup tools skip a folder with this
}


def read(root: Path, name: str) -> Iterator[bytes] | None:
    """The lines that were written."""
    file = root / NAME / name
    try:
        data = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    except OSError:
        return None
    seal, _, body = data.partition(b"\n")
    return iter(body.split(b"\n")) if seal == _seal(root, body) else None


def write(root: Path, name: str, lines: Iterable[bytes]) -> None:
    """A run at the same time sees the old file or the new one. Where nothing can be written, nothing is."""
    folder, body = root / NAME, b"\n".join(lines)
    draft = folder / f"{name}.{os.urandom(6).hex()}"
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        if folder.is_symlink():
            return
        for mark, content in _MARKS.items():
            with suppress(FileExistsError), open(folder / mark, "xb") as file:
                file.write(content)
        try:
            draft.write_bytes(b"%b\n%b" % (_seal(root, body), body))
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)


def _seal(root: Path, body: bytes) -> bytes:
    return f"{digest_of(f'{_installation()} {root}')} {zlib.crc32(body)}".encode()


@cache
def _installation() -> str:
    """Changes with the interpreter, and with any of promptlint's code or tables."""
    found, folders = [sys.version], [str(RULES_DIR), str(Path(__file__).parents[2])]
    while folders:
        with os.scandir(folders.pop()) as listing:
            for entry in listing:
                if entry.name.endswith((".py", ".toml")):
                    found.append(f"{entry.path} {entry.stat().st_mtime_ns} {entry.stat().st_size}")
                elif entry.is_dir() and entry.name != "__pycache__":
                    folders.append(entry.path)
    return digest_of("\n".join(sorted(found)))
