"""Whether a project holds a library at a release that lacks an option."""

import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatch

from promptlint.model.errors import SourceError
from promptlint.workspace.project import Project


def is_held_below(project: Project, path: str, package: str, release: str, manifests: list[str]) -> bool:
    """By a manifest in a folder above `path`. A lower bound alone holds nothing."""
    name = re.escape(package)
    pin = re.compile(
        rf"(?m)(?:(?<![\w-]){name}(?:\[[^]]*\])?\"? *(?:[^\n\"]*(?:==|~=|<)=? *|= *\"[~^]?)"
        rf"|^name = \"{name}\"\nversion = \")(\d+)\.(\d+)"
    )
    for other in project.listing():
        folder, file = posixpath.split(other)
        if path.startswith(folder) and any(fnmatch(file, pattern) for pattern in manifests):
            with suppress(SourceError):
                found = (tuple(map(int, numbers)) for numbers in pin.findall(project.source(other).text))
                if any(one < tuple(map(int, release.split("."))) for one in found):
                    return True
    return False
