"""The files under a project root. Every read and every search goes through here, so a result's inputs are known."""

import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from promptlint.formats.decoding import decode, from_text
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.workspace.cache import words
from promptlint.workspace.cache.memory import Memory
from promptlint.workspace.cache.results import Input, Results
from promptlint.workspace.cache.states import FileState, digest_of, stamp_of

if TYPE_CHECKING:
    from promptlint.analysis.modules import Module

MAX_FILE_BYTES = 8 * 1024 * 1024
PYTHON_SUFFIXES = (".py", ".ipynb")
_SPARE_TEXTS = 300
T = TypeVar("T")


class Project:
    """Paths are relative to the root, with `/`. Overlays stand in for files on disk: unsaved buffers, trial fixes.

    Each question is recorded as an input. ("file", path): its content, or why it has none. ("word", word): which
    Python files hold it. ("name", file name): which paths end in it. ("exists", path), ("folder", path): whether it is
    there. ("listing", ""): the list of all files.
    """

    def __init__(self, root: Path, files: Iterable[str], overlays: Mapping[str, str] | None = None) -> None:
        self.root = root.resolve()
        self.overlays = dict(overlays or {})
        self.files = sorted({*files, *self.overlays})
        self.python_files = [path for path in self.files if path.endswith(PYTHON_SUFFIXES)]
        self.results = Results()
        self.earlier: Memory | None = None  # what a run of this process left, to be used in place of the disk's
        self.states: dict[str, FileState] = {}
        self.is_steady = True  # False once a file has been seen with two contents: no result may then be kept
        self.modules: dict[str, Module | None] = {}  # the least recently used first
        self._basis: str | None = None
        self._known_words: dict[str, bytes] = {}
        self._sources: dict[str, SourceFile | SourceError] = {}
        self._memo: dict[Hashable, tuple[Any, frozenset[Input]]] = {}

    def with_overlays(self, overlays: Mapping[str, str]) -> "Project":
        """It reuses the results that the overlays leave as they are."""
        project = Project(self.root, self.files, {**self.overlays, **overlays})
        project.earlier = self.memory() or self.earlier
        return project

    def source(self, path: str) -> SourceFile:
        """A file's text. Raises `SourceError`."""
        self.results.inputs.add(("file", path))
        if path not in self._sources:
            try:
                self._sources[path] = self.read(path)
            except SourceError as error:
                self._sources[path] = error
        if isinstance(found := self._sources[path], SourceError):
            raise found.with_traceback(None)
        return found

    def read(self, path: str) -> SourceFile:
        """Like `source`, for a single pass over many files: nothing is kept or recorded."""
        stamp, overlay = self._stamp(path), self.overlays.get(path)
        try:
            source = decode(path, self._bytes(path)) if overlay is None else from_text(path, overlay)
        except SourceError as error:
            self.note(path, FileState(stamp, digest_of(f"{self._stands_at(path)} {error}")))
            raise
        self.note(path, FileState(stamp, digest_of(f"{source.cells} {source.text}")))
        return source

    def forget_texts(self) -> None:
        """Free the texts that no loaded module needs, if they are many. They are read again when wanted."""
        if len(self._sources) > len(self.modules) + _SPARE_TEXTS:
            self._sources = {path: source for path, source in self._sources.items() if path in self.modules}

    def prepare_searches(self) -> None:
        """Ahead of many calls to `mentioning`."""
        self._index.invert()

    def exists(self, path: str) -> bool:
        self.results.inputs.add(("exists", path))
        return path in self._paths

    def is_unlisted_file(self, path: str) -> bool:
        """Whether something stands at a path that the walk left out, such as an ignored prompt file."""
        if path.startswith(("../", "/")):
            return False
        with suppress(SourceError):
            self.source(path)
        return self._stands_at(path)

    def is_folder(self, path: str) -> bool:
        """Whether a folder holds Python files, at any depth."""
        self.results.inputs.add(("folder", path))
        return path in self._python_folders

    def named(self, name: str) -> list[str]:
        """The paths whose last part is `name`."""
        self.results.inputs.add(("name", name))
        return self._by_name.get(name, [])

    def listing(self) -> list[str]:
        self.results.inputs.add(("listing", ""))
        return self.files

    def mentioning(self, word: str) -> list[str]:
        """The Python files that hold an identifier, even in a comment or a string."""
        self.results.inputs.add(("word", word))
        return self._index.files_with(word)

    def record(self, question: Input) -> None:
        self.results.inputs.add(question)

    def folders_named(self, name: str) -> list[str]:
        self.record(("listing", ""))
        return sorted(path for path in self._python_folders if posixpath.basename(path) == name)

    def memo(self, key: Hashable, compute: Callable[[], T], when_recursive: Callable[[], T] | None = None) -> T:
        """Compute something once in this run. Each later use still records its inputs."""
        if key not in self._memo:
            if when_recursive:
                self._memo[key] = when_recursive(), frozenset()
            with self.results.recording() as inputs:
                self._memo[key] = compute(), frozenset(inputs)
        value: T = self._memo[key][0]
        self.results.inputs |= self._memo[key][1]
        return value

    def state(self, path: str, earlier: FileState) -> FileState:
        """A file as it is now. It is read only if its metadata does not show that it is as it was."""
        if path not in self.states:
            if earlier.stamp and earlier.stamp == self._stamp(path):
                self.states[path] = earlier
            else:
                with suppress(SourceError):
                    self.read(path)
        return self.states[path]

    def note(self, path: str, state: FileState) -> None:
        self.is_steady &= self.states.setdefault(path, state).digest == state.digest

    def recall(self, earlier: Memory | None, basis: str) -> None:
        """Take over what still holds of an earlier run. Results hold for one `basis` only."""
        if self._basis is not None:
            return
        self._basis = basis
        if earlier is None:
            return
        same = {path for path, state in earlier.states.items() if self.state(path, state).digest == state.digest}
        self._known_words = {path: found for path, found in earlier.words.items() if path in same}
        self.modules.update({path: module for path, module in earlier.modules.items() if module and path in same})
        self._sources.update({path: module.source for path, module in self.modules.items() if module})
        if basis == earlier.basis:
            self.results.inherit(earlier.entries, self._changes(earlier, same))

    def memory(self) -> Memory | None:
        """What this run leaves for the next."""
        if self._basis is None:
            return None
        by_file, known = self._index.by_file, dict(self.results.known)
        learnt = Memory(self._basis, self.files, dict(self.states), by_file, known, dict(self.modules))
        return learnt if self.is_steady else None

    def _changes(self, earlier: Memory, same: set[str]) -> Iterator[Input]:
        yield from (("file", path) for path in earlier.states.keys() - same)
        if moved := self._paths.symmetric_difference(earlier.files):
            yield "listing", ""
            yield from (("exists", path) for path in moved)
            yield from (("name", posixpath.basename(path)) for path in moved)
            yield from (("folder", path) for path in self._python_folders ^ _folders(earlier.words))
        old, new = earlier.words, self._index.by_file
        for path in old.keys() | new.keys():
            if old.get(path) != new.get(path):
                yield from (("word", word) for word in words.difference(old.get(path, b""), new.get(path, b"")))

    def _stamp(self, path: str) -> str:
        return "" if path in self.overlays else stamp_of(f"{self.root}/{path}")

    def _stands_at(self, path: str) -> bool:
        return os.path.lexists(self.root / path) and not os.path.isdir(self.root / path)

    def _bytes(self, path: str) -> bytes:
        try:
            real = os.path.realpath(self.root / path, strict=True)
            status = os.stat(real)
            if not os.path.join(real, "").startswith(os.path.join(self.root, "")):
                raise SourceError(path, 1, "it leads outside the project root")
            if not stat.S_ISREG(status.st_mode):
                raise SourceError(path, 1, "it is not a regular file")
            if status.st_size > MAX_FILE_BYTES:
                raise SourceError(path, 1, f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
            with open(real, "rb") as file:
                return file.read()
        except (OSError, RuntimeError, ValueError) as error:
            raise SourceError(path, 1, f"cannot read the file: {getattr(error, 'strerror', None) or error}") from None

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(self.files)

    @cached_property
    def _python_folders(self) -> set[str]:
        return _folders(self.python_files)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.files:
            index[posixpath.basename(path)].append(path)
        return index

    @cached_property
    def _index(self) -> words.WordIndex:
        return words.WordIndex({path: self._known_words.get(path) or self._words(path) for path in self.python_files})

    def _words(self, path: str) -> bytes:
        try:
            return words.words_of(self.read(path).text)
        except SourceError:
            return b""  # reported by whoever is asked to check the file


def _folders(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := posixpath.dirname(path)) and path not in folders:
            folders.add(path)
    return folders
