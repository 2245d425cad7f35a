"""The `.gitignore` rules in force in a folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class _File(NamedTuple):
    folder: str  # absolute, ending in `/`
    anything: re.Pattern[str]  # all its rules in one search, since most paths match none
    rules: tuple[tuple[re.Pattern[str], bool], ...]  # the last first; true if it ignores


class Ignores(NamedTuple):
    """Paths are absolute, with `/`, and a folder's ends in `/`."""

    files: tuple[_File, ...] = ()  # the innermost first

    def adding(self, folder: str, name: str = ".gitignore") -> "Ignores":
        if not os.path.isfile(folder + name):
            return self
        from pathspec import GitIgnoreSpec

        rules = []
        with suppress(OSError):
            for line in Path(folder + name).read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines():
                with suppress(ValueError, re.error):  # git also passes over a malformed line
                    patterns = GitIgnoreSpec.from_lines([_below_only(line)]).patterns
                    rules += [(_own_name(p.regex.pattern), bool(p.include)) for p in patterns if p.regex]
        if not rules:
            return self
        anything = re.compile("|".join(f"(?:{regex})" for regex, _ in rules))
        compiled = tuple((re.compile(regex), ignores) for regex, ignores in reversed(rules))
        return Ignores((_File(folder, anything, compiled), *self.files))

    def match(self, path: str) -> bool:
        for file in self.files:
            relative = path[len(file.folder) :]
            if file.anything.search(relative):
                return next(ignores for regex, ignores in file.rules if regex.search(relative))
        return False


def _below_only(rule: str) -> str:
    """To git, `a/**` is what lies in `a`; pathspec would match the folder too, and a walk would not enter it."""
    return re.sub(r"/\*\*(/?)$", r"/**/*\1", rule)


def _own_name(regex: str) -> str:
    """Make a rule match an entry and not all that is below it: a walk has already decided on the folders above."""
    return regex.replace("(?P<ps_d>/)", "/$")


def inherited(folder: Path) -> Ignores:
    """The rules that a folder gets from the repository around it."""
    top = repository_of(folder)
    if top is None:
        return Ignores()
    ignores = Ignores().adding(as_folder(top), ".git/info/exclude")
    for above in reversed(folder.parents):
        if above.is_relative_to(top):
            ignores = ignores.adding(as_folder(above))
    return ignores


def repository_of(folder: Path) -> Path | None:
    """The top of the git repository that holds a folder."""
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def as_folder(path: Path) -> str:
    return path.as_posix().rstrip("/") + "/"
