"""Lists a project's files, and works out which of them were asked for."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from promptlint.config.gitignore import Ignores, as_folder, inherited
from promptlint.config.settings import Settings
from promptlint.config.skipping import Skips, is_environment
from promptlint.model.spans import Problem
from promptlint.workspace.project import Project


class Scope(NamedTuple):
    """A project, and the part of it to report on. Paths are relative to its root."""

    project: Project
    given: frozenset[str]
    problems: tuple[Problem, ...] = ()  # given paths that are missing or cannot be listed

    def with_overlays(self, overlays: Mapping[str, str]) -> "Scope":
        return self._replace(project=self.project.with_overlays(overlays))


def discover(paths: Sequence[Path], settings: Settings, overlays: Mapping[Path, str] | None = None) -> Scope:
    """Walk the root. An overlay is the text of a file, which need not exist on disk."""
    root = settings.root
    buffers = {relative_to_root(path, root): text for path, text in (overlays or {}).items()}
    walker = _Walker(root)
    walked = frozenset(walker.walk_root())
    files, given, problems = set(walked), set[str](), list[Problem]()
    for path in paths:
        name = relative_to_root(path, root)
        if name not in buffers and not os.path.lexists(path):
            problems.append(Problem(name, 1, "there is no such file or folder"))
        elif os.path.isdir(path):
            prefix = "" if name == "." else name + "/"
            excluded = bool(settings.configured_path(prefix)) and settings.excludes(prefix)
            skipped = walker.skips.passes_over(prefix)
            if settings.force_exclude and (excluded or skipped):
                continue
            inside = walker.walk_named(prefix) if skipped else [file for file in walked if file.startswith(prefix)]
            files.update(inside)
            given.update(inside if excluded else (file for file in inside if not settings.excludes(file)))
            problems += [p for p in walker.problems if p.path.startswith(prefix) and not settings.excludes(p.path)]
        elif settings.force_exclude and (
            settings.excludes(name) or (name not in walked and walker.skips.passes_over(name))
        ):
            continue
        elif name in buffers or os.path.isfile(path):
            files.add(name)
            given.add(name)
        else:
            problems.append(Problem(name, 1, "it is not a regular file"))
    project = Project(root, files, {name: text for name, text in buffers.items() if name in files})
    return Scope(project, frozenset(given), tuple(problems))


def relative_to_root(path: Path, root: Path) -> str:
    """A path's name in the project. Links to folders are resolved; a link to a file keeps its own name."""
    real = os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(path.parent), path.name)
    return Path(os.path.relpath(real, root)).as_posix()


class _Walker:
    """Names are relative to the root, and a folder's ends in `/`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._base = as_folder(root)
        self.skips = Skips(root)
        self.problems: list[Problem] = []

    def walk_root(self) -> Iterator[str]:
        return self.walk("", inherited(self._root), skip_tests=True)

    def walk(self, start: str, ignores: Ignores, skip_tests: bool) -> Iterator[str]:
        pending = [(start, ignores)]
        while pending:
            folder, ignores = pending.pop()
            try:
                with os.scandir(self._base + folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self.problems.append(Problem(folder or ".", 1, f"cannot list the folder: {error.strerror}"))
                continue
            if folder != start and is_environment(entries):
                continue
            if ".gitignore" in entries:
                ignores = ignores.adding(self._base + folder)
            for entry in entries.values():
                is_folder = entry.is_dir(follow_symlinks=False)
                own_name = entry.name + "/" * is_folder
                name = folder + own_name
                if ignores.match(self._base + name) or self.skips.is_foreign(folder, own_name):
                    continue
                if skip_tests and self.skips.is_test(folder, own_name):
                    continue
                if is_folder:
                    pending.append((name, ignores))
                elif entry.is_file(follow_symlinks=False) or self._links_to_own_file(entry.path):
                    yield name

    def walk_named(self, folder: str) -> list[str]:
        """Walk a folder that the walk of the root passes over, lifting the reason for that."""
        ignores = inherited(self._root / folder)
        if ignores.match(self._base + folder):
            ignores = Ignores()
        steps = re.finditer(r"[^/]+/", folder)
        among_tests = any(self.skips.is_test(folder[: step.start()], step[0]) for step in steps)
        return list(self.walk(folder, ignores, skip_tests=not among_tests))

    def _links_to_own_file(self, path: str) -> bool:
        return os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(self._root)
