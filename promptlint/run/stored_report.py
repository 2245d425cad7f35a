"""The last report, which answers a run when nothing has changed."""

import json

from promptlint.config.settings import Settings
from promptlint.model.findings import Report
from promptlint.workspace.cache import codec, folder
from promptlint.workspace.cache.states import FileState, digest_of
from promptlint.workspace.discovery import Scope


def load(scope: Scope, settings: Settings, request: object) -> Report | None:
    """`request` is all that decides the report beside the files. Its findings have no subjects."""
    project = scope.project
    lines = folder.read(project.root, "report") if _is_kept(scope, settings) else None
    if lines is None or next(lines) != _key(scope, request):
        return None
    states = {path: FileState(*state) for path, state in json.loads(next(lines)).items()}
    if any(project.state(path, earlier).digest != earlier.digest for path, earlier in states.items()):
        return None
    report: Report = codec.decode(next(lines))
    if project.states != states:  # files have settled since, and need not be read next time
        save(scope, settings, request, report)
    return report


def save(scope: Scope, settings: Settings, request: object, report: Report) -> None:
    project = scope.project
    if _is_kept(scope, settings) and project.is_steady:
        lines = [_key(scope, request), json.dumps(project.states).encode(), codec.encode(report)]
        folder.write(project.root, "report", lines)


def _is_kept(scope: Scope, settings: Settings) -> bool:
    return not (settings.no_cache or settings.fix or scope.project.earlier)


def _key(scope: Scope, request: object) -> bytes:
    return digest_of(repr((request, scope.project.files, sorted(scope.given), scope.problems))).encode()
