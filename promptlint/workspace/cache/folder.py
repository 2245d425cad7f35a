"""The files in `.promptlint_cache/`. One that is damaged, or from another version, counts as missing."""

import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import accumulate, pairwise
from pathlib import Path

from promptlint.config.tables import RULES_DIR

NAME = ".promptlint_cache"
_MARKS = {
    ".gitignore": b"*\n",
    "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n",  # backup tools skip a folder with this
}
_versions: dict[bytes, bytes] = {}  # by installation, as far as a cache file has vouched for it


def read(root: Path, name: str) -> Iterator[bytes] | None:
    """The pieces that were written."""
    file = root / NAME / name
    try:
        if file.is_symlink() or not file.is_file():
            return None
        with open(file, "rb", buffering=0) as stream:
            data = stream.read()
        first = data.index(b"\n") + 1
        start = data.index(b"\n", first) + 1
        installation, version, checksum = data[:first].split()
    except (OSError, ValueError):
        return None
    if checksum != b"%d" % zlib.crc32(memoryview(data)[first:]):
        return None
    if installation != _installation() and version != _version():
        return None
    _versions[installation] = version
    ends = accumulate(map(int, data[first:start].split()), initial=start)
    return (data[begin:end] for begin, end in pairwise(ends))


def write(root: Path, name: str, pieces: Sequence[bytes]) -> None:
    """A run at the same time sees the old file or the new one. Where nothing can be written, nothing is."""
    folder, body = root / NAME, b"".join([" ".join(map(str, map(len, pieces))).encode(), b"\n", *pieces])
    draft = folder / f"{name}.{os.urandom(6).hex()}"
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        if folder.is_symlink():
            return
        for mark, content in _MARKS.items():
            with suppress(FileExistsError), open(folder / mark, "xb") as file:
                file.write(content)
        try:
            with open(draft, "wb") as file:
                version = _versions.get(_installation()) or _version()
                file.writelines((b"%b %b %d\n" % (_installation(), version, zlib.crc32(body)), body))
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)


@cache
def _installation() -> bytes:
    """Changes whenever `_version` may, and needs no file to be read."""
    stamps = (f"{entry.path} {entry.stat().st_ctime_ns} {entry.stat().st_mtime_ns}" for entry in _own_files())
    return sha256(os.fsencode("\n".join((sys.version, *stamps)))).hexdigest().encode()


@cache
def _version() -> bytes:
    """Changes with Python's version, and with any of promptlint's code or tables, wherever they are installed."""
    contents = {sha256(entry.name.encode() + Path(entry).read_bytes()).digest() for entry in _own_files()}
    return sha256(b"".join((repr(sys.version_info[:3]).encode(), *sorted(contents)))).hexdigest().encode()


@cache
def _own_files() -> list[os.DirEntry[str]]:
    found, folders = [], [str(RULES_DIR), str(Path(__file__).parents[2])]
    while folders:
        with os.scandir(folders.pop()) as listing:
            for entry in listing:
                if entry.name.endswith((".py", ".toml")):
                    found.append(entry)
                elif entry.is_dir() and entry.name != "__pycache__":
                    folders.append(entry.path)
    return found
