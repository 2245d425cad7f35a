"""What a walk passes over: ignored files, tools' folders, a build's output, and tests."""

import fnmatch
import os
import re
from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path

from promptlint.config.gitignore import Ignores, as_folder, inherited
from promptlint.config.tables import load_table

_SAMPLE_BYTES = 16 * 1024
_BUNDLED = re.compile(rb"^//# sourceMappingURL=\S+\s*\Z|;export\{[\w$]+ as [\w$]+[,}]", re.MULTILINE)
_LONG_LINE = 500  # bytes; code that people write has no such line, unless it is a string


@cache
def file_names(key: str) -> tuple[str, ...]:
    """A list of `rules/files.toml`."""
    return tuple(load_table("files")[key])


@cache
def _any_of(key: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, file_names(key))))


def is_tool_folder(name: str) -> bool:
    return name in file_names("tool-folders")


def is_environment(entries: Container[str]) -> bool:
    return any(mark in entries for mark in file_names("environment-marks"))


class Skips:
    """Paths are relative to the root, and a folder's ends in `/`."""

    def __init__(self, root: Path) -> None:
        self._base = as_folder(root)
        self._inherited = inherited(root)
        self._ignores: dict[str, Ignores] = {}

    def passes_over(self, path: str) -> bool:
        """Whether the walk of the root does not reach a path, or would not if it existed."""
        ignores, folder = self._inherited, ""
        for name in re.findall(r"[^/]+/?", path):
            if folder not in self._ignores:  # a hook may name thousands of files
                self._ignores[folder] = ignores.adding(self._base + folder)
            ignores, reached = self._ignores[folder], self._base + folder + name
            if self.is_foreign(folder, name) or self.is_test(folder, name) or ignores.match(reached):
                return True
            if name.endswith("/") and any(os.path.exists(reached + mark) for mark in file_names("environment-marks")):
                return True
            folder += name
        return False

    def is_foreign(self, folder: str, name: str) -> bool:
        """Whether a tool put it there."""
        if name.endswith("/"):
            return is_tool_folder(name[:-1]) or (
                name[:-1] in file_names("output-folders") and self._is_output(folder, name)
            )
        if _any_of("generated-files").match(name):
            return True
        return name.endswith(file_names("bundle-suffixes")) and _is_minified(self._base + folder + name)

    def is_test(self, folder: str, name: str) -> bool:
        if not name.endswith("/"):
            named_so = bool(_any_of("test-files").match(name))
        elif f"/{folder}".endswith("/src/") and _any_of("test-source-sets").match(name[:-1]):
            named_so = not _listing(self._base + folder + name).isdisjoint(("java", "kotlin"))
        else:
            named_so = name[:-1] in file_names("test-folders")
        return named_so and not any(f"/{main}" in f"/{self._base}{folder}" for main in file_names("main-source-sets"))

    def _is_output(self, folder: str, name: str) -> bool:
        beside, inside = _listing(self._base + folder), _listing(self._base + folder + name)
        if folder and beside.isdisjoint((*file_names("manifests"), *file_names("build-scripts"))):
            return False
        originals = beside | _listing(f"{self._base}{folder}src")
        written = (file for file in inside - originals if file.endswith(file_names("written-suffixes")))
        return inside.isdisjoint(file_names("source-marks")) and all(map(_any_of("generated-files").match, written))


def _listing(folder: str) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))
    return set()


def _is_minified(path: str) -> bool:
    """Mostly long lines, in which a tenth is punctuation; a prompt on one line has far less. Or a bundler's marks."""
    start = end = b""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            start = file.read(_SAMPLE_BYTES)
            file.seek(max(0, os.path.getsize(path) - _SAMPLE_BYTES))
            end = file.read()
    return bool(_BUNDLED.search(end)) or _is_dense(start) or _is_dense(end)


def _is_dense(sample: bytes) -> bool:
    long = b"".join(line for line in sample.splitlines() if len(line) > _LONG_LINE)
    return len(long) * 2 > len(sample) and sum(map(long.count, b";,(){}=")) * 10 > len(long)
