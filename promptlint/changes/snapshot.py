"""Writes a revision's files to a folder outside the repository, where they are analysed as any project is."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from promptlint.changes.git import Repository, TreeEntry
from promptlint.config.skipping import is_tool_folder
from promptlint.model.errors import ConfigError
from promptlint.workspace.project import MAX_FILE_BYTES


def write_revision(repository: Repository, commit: str, target: Path, within: Path) -> None:
    """The files under `within`, a folder of the work tree, and all that says which files are ignored."""
    top = repository.top
    (target / ".git/info").mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        shutil.copyfile(top / ".git/info/exclude", target / ".git/info/exclude")
    entries = [entry for entry in repository.tree(commit) if _is_wanted(entry, top, within)]
    # Links come last, so that nothing is written through one.
    files = sorted((entry for entry in entries if not entry.is_submodule), key=lambda entry: entry.is_link)
    for entry in (entry for entry in entries if entry.is_submodule and (top / entry.path / ".git").exists()):
        submodule = Repository(top / entry.path)
        if not submodule.commit(entry.object):
            raise ConfigError(f"{entry.path}: this submodule lacks commit {entry.object:.12}; run `git fetch` in it")
        write_revision(submodule, entry.object, _inside(target, entry.path), within)
    for entry, content in repository.contents(files, MAX_FILE_BYTES):
        try:
            path = _inside(target, entry.path)
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.is_link:
                with suppress(OSError, ValueError):  # git too makes none where the system has no links
                    path.symlink_to(os.fsdecode(content))
            else:
                path.write_bytes(content)
        except OSError as error:
            raise ConfigError(f"{entry.path}: cannot write its earlier version: {error.strerror}") from None


def lend(paths: Iterable[str], root: Path, target: Path) -> None:
    """Copy files that git ignores and a prompt reads. Their past is not known, so they are taken to be unchanged."""
    for path in paths:
        if not os.path.lexists(target / path):
            with suppress(OSError):
                copy = _inside(target, path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(root / path, copy)


def _is_wanted(entry: TreeEntry, top: Path, within: Path) -> bool:
    parts = PurePosixPath(entry.path).parts
    if any(map(is_tool_folder, parts[:-1])):
        return False
    return within == top or parts[-1] == ".gitignore" or (top / entry.path).is_relative_to(within)


def _inside(target: Path, path: str) -> Path:
    if not Path(os.path.realpath(target / path)).is_relative_to(target):
        raise ConfigError(f"{path}: this path leads outside the repository")
    return target / path
