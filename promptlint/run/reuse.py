"""Hands a project the results of the last run, and keeps its own for the next."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from promptlint.config.settings import Settings
from promptlint.providers import tokens
from promptlint.workspace import collector
from promptlint.workspace.cache import folder, memory
from promptlint.workspace.cache.states import digest_of
from promptlint.workspace.project import Project

_KEPT_COUNTS = 20_000


@contextmanager
def reusing(project: Project, settings: Settings) -> Iterator[None]:
    """The disk is left alone when an earlier run of this process is at hand, as in an editor or for a trial fix."""
    on_disk = not settings.no_cache and project.earlier is None
    collector.sweep()
    with collector.sparing():
        earlier = _load(project) if on_disk else project.earlier
        project.recall(earlier, repr((settings.sinks, settings.sources, settings.stable_names)))
        counted = len(tokens.COUNTS)
        yield
        learnt = project.memory() if on_disk else None
        if learnt and (learnt._replace(lowered={}) != earlier or len(tokens.COUNTS) != counted):
            counts = json.dumps(list(tokens.COUNTS.items())[-_KEPT_COUNTS:]).encode()
            folder.write(project.root, "results", [counts, *memory.to_pieces(learnt)])


def version_of(settings: Settings, *more: object) -> str:
    """The same wherever the project is checked out."""
    text = repr((settings, settings.configured_path(""), more))
    return digest_of(text.replace(repr(settings.root.as_posix())[:-1], "'"))


def _load(project: Project) -> memory.Memory | None:
    if (lines := folder.read(project.root, "results")) is None:
        return None
    tokens.COUNTS.update(json.loads(next(lines)))
    return memory.from_pieces(lines)
