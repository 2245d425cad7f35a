"""Resolves imports to the project's own modules. A package's name is its folders, or its file without the suffix."""

import posixpath
import sys
from collections.abc import Iterable
from functools import cache

from promptlint.config.tables import load_table
from promptlint.ir.language import Package
from promptlint.workspace.project import Project

_SEPARATOR = "\0"  # between the folders of a namespace package
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def find(module: str, importer: str, project: Project) -> Package | None:
    dotted, folder = module.lstrip("."), posixpath.dirname(importer)
    names = dotted.split(".") if dotted else []
    package: Package | None
    if levels := len(module) - len(dotted):
        for _ in range(levels - 1):
            folder = posixpath.dirname(folder)
        package = _module(folder, project) or Package(folder, ())
    else:
        top = names.pop(0)
        package = project.memo(("top", top, folder), lambda: _top(top, folder, project))
        if package and package.files == (importer,) and not importer.endswith("__init__.py"):
            return None
    for name in names:
        package = package and child(package, name, project)
    return package


def child(package: Package, name: str, project: Project) -> Package | None:
    return _first([posixpath.join(folder, name) for folder in package.name.split(_SEPARATOR)], project)


def _module(stem: str, project: Project) -> Package | None:
    path = next((one for one in (posixpath.join(stem, "__init__.py"), f"{stem}.py") if project.exists(one)), None)
    return Package(stem, (path,)) if path else None


def _first(stems: Iterable[str], project: Project) -> Package | None:
    """As Python searches its path: the first module, or else all the plain folders as one namespace package."""
    folders = []
    for stem in dict.fromkeys(stems):
        if found := _module(stem, project):
            return found
        folders += [stem] if project.is_folder(stem) else []
    return Package(_SEPARATOR.join(folders), ()) if folders else None


def _top(name: str, folder: str, project: Project) -> Package | None:
    if name in sys.stdlib_module_names:
        return None
    if name in _sdk_packages():  # a file that is named after an SDK, in a folder of providers, is not that SDK
        return _module(name, project) or _module(f"src/{name}", project)

    def is_package(path: str) -> bool:
        return project.exists(posixpath.join(path, "__init__.py"))

    ancestors = [folder]
    while ancestors[-1]:
        ancestors.append(posixpath.dirname(ancestors[-1]))
    roots = [root for above in ancestors if not is_package(above) for root in (above, posixpath.join(above, "src"))]
    own = _first((posixpath.join(root, name) for root in roots), project)
    if own and own.files:
        return own
    members = [stem for stem in _in_other_members(name, project) if not is_package(posixpath.dirname(stem))]
    members.sort(key=lambda stem: -len(posixpath.commonpath([stem, folder])))
    modules = [stem for stem in members if _module(stem, project)]
    # Two applications may each have an `app`, and neither is the other's.
    is_tied = len(modules) > 1 and len({posixpath.commonpath([stem, folder]) for stem in modules[:2]}) == 1
    if is_tied or (own and folder.startswith(tuple(own.name.split(_SEPARATOR)))):
        members = [stem for stem in members if stem not in modules]
    if own:  # a namespace package may go on in the folders beside its own, with no manifest for any of them
        homes = {posixpath.dirname(posixpath.dirname(stem)) for stem in own.name.split(_SEPARATOR) if "/" in stem}
        beside = (stem for stem in project.folders_named(name) if "/" in stem and not is_package(stem))
        members += [stem for stem in beside if posixpath.dirname(posixpath.dirname(stem)) in homes]
    found = _first([*(own.name.split(_SEPARATOR) if own else ()), *members], project)
    # Scripts import their neighbours, even from within a package.
    found = found or _first((posixpath.join(root, name) for root in ancestors), project)
    return found or (_module("", project) if project.is_named(name) else None)


def _in_other_members(name: str, project: Project) -> list[str]:
    """Where a workspace's members hold a package, or a module at their top."""

    def is_source_root(folder: str) -> bool:
        above = posixpath.dirname(folder) if posixpath.basename(folder) == "src" else folder
        return any(project.exists(posixpath.join(above, mark)) for mark in _PROJECT_FILES)

    stems = [*project.folders_named(name), *(path.removesuffix(".py") for path in project.named(f"{name}.py"))]
    return [stem for stem in stems if project.exists(f"{stem}/__init__.py") or is_source_root(posixpath.dirname(stem))]


@cache
def _sdk_packages() -> frozenset[str]:
    packages = (row.get("package", ()) for row in load_table("sinks")["sinks"])
    return frozenset(name for one in packages for name in ([one] if isinstance(one, str) else one))
