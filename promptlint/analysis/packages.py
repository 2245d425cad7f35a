"""Keeps a search for a name to the packages that can use it, so that a monorepo costs no more than its parts."""

import posixpath

from promptlint.analysis.frames import Session
from promptlint.analysis.lasting import lasting
from promptlint.workspace.project import Project


def mentioning(word: str, home: str, session: Session) -> list[str]:
    """The files that hold a word, and may mean by it what is defined in the file `home`."""
    paths, package = session.project.mentioning(word), of(home, session.project)
    if not package or all(path.startswith(f"{package}/") for path in paths):
        return paths
    inside = tuple(f"{user}/" for user in _users(package, session))
    return [path for path in paths if path.startswith(inside) or not of(path, session.project)]


def of(path: str, project: Project) -> str:
    """The outermost package around a file, if any."""
    folder = ""
    for name in path.split("/")[:-1]:
        folder = posixpath.join(folder, name)
        if project.exists(f"{folder}/__init__.py"):
            return folder
    return ""


@lasting
def _users(package: str, session: Session) -> list[str]:
    """A package, those that name it, those that name one of them, and so on."""
    found = [package]
    for used in found:
        paths = session.project.mentioning(posixpath.basename(used))
        naming = {of(path, session.project) for path in paths}
        found += sorted(naming.difference(found, [""]))
    return found
