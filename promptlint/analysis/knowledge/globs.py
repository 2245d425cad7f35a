"""Lists of shell patterns. Few need a regex, and compiling them all would take longer than a small run."""

import fnmatch
import re
from collections.abc import Iterable

_WILDCARD = re.compile(r"[*?\[]")


class Globs:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._names: set[str] = set()
        starts, ends, self._others = [], [], []
        for pattern in patterns:
            if not _WILDCARD.search(pattern):
                self._names.add(pattern)
            elif pattern[-1] == "*" and not _WILDCARD.search(pattern[:-1]):
                starts.append(pattern[:-1])
            elif pattern[0] == "*" and not _WILDCARD.search(pattern[1:]):
                ends.append(pattern[1:])
            else:  # with a text that every match holds
                self._others.append((max(re.split(r"[*?]", pattern.partition("[")[0]), key=len), pattern))
        self._starts, self._ends = tuple(starts), tuple(ends)

    def match(self, name: str) -> bool:
        return (
            name in self._names
            or name.startswith(self._starts)
            or name.endswith(self._ends)
            or any(text in name and fnmatch.fnmatchcase(name, pattern) for text, pattern in self._others)
        )
