"""Finds the project that some paths belong to, and the repository around it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from promptlint.config.gitignore import as_folder, repository_of
from promptlint.config.skipping import Skips, file_names, is_tool_folder

CONFIG_FILES = ("promptlint.toml", "pyproject.toml")


def find_root(paths: Sequence[Path]) -> Path:
    """The nearest folder above the paths that marks a project, else their common folder."""
    folders = [path if os.path.isdir(path) else path.parent for path in paths]
    existing = [os.path.realpath(folder) for folder in folders if os.path.isdir(folder)]
    common = Path(os.path.commonpath(existing or [os.getcwd()]))
    return marked_root(common) or common


def marked_root(start: Path) -> Path | None:
    """Another language's manifest is no root for Python code: a `package.json` often serves only its front end."""
    may_be_other_language = True
    for folder in (start, *start.parents):
        if _has(folder, (*CONFIG_FILES, ".git")):
            return folder
        if may_be_other_language and not _is_shared(folder) and _has(folder, file_names("manifests")):
            if not _holds_python(folder):
                return folder
            may_be_other_language = False
    return None


def workspace_root(project: Path) -> Path:
    """The folder through which a project's flows are followed: its repository, or else the outermost project around it.

    A project that the walk of that folder would pass over, such as a test's fixture, stands alone.
    """
    top = repository_of(project)
    if top is None or _is_shared(top):
        marks = (*CONFIG_FILES, *file_names("manifests"), *file_names("build-scripts"))
        top = next(
            (folder for folder in reversed(project.parents) if not _is_shared(folder) and _has(folder, marks)), None
        )
    if top is None or top == project or Skips(top).passes_over(as_folder(project.relative_to(top))):
        return project
    return top


def _has(folder: Path, names: Iterable[str]) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def _is_shared(folder: Path) -> bool:
    """A home folder gathers unrelated projects, even if it has a repository of dotfiles or a stray manifest."""
    return folder == folder.parent or Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)


def _holds_python(folder: Path) -> bool:
    for _, folders, files in os.walk(folder):
        if any(file.endswith((".py", ".ipynb")) for file in files):
            return True
        folders[:] = (name for name in folders if not is_tool_folder(name))
    return False
