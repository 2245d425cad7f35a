"""The two ways in: files of captured requests, and two bodies in a test."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from promptlint.compare import report
from promptlint.compare.bodies import Request, read_request
from promptlint.compare.differences import Difference
from promptlint.compare.groups import group_of
from promptlint.compare.pairs import Sent, outcome
from promptlint.compare.sources import written_at
from promptlint.config.roots import marked_root
from promptlint.config.settings import Settings
from promptlint.reports.places import Place, Places
from promptlint.reports.terminal import Style
from promptlint.usage.files import BadLine, Files
from promptlint.workspace.discovery import Scope, discover, relative_to_root

Body = Mapping[str, Any] | str | bytes


def requests_in(paths: Sequence[Path], files: Files) -> Iterator[Request]:
    for path in paths:
        name = path.as_posix()
        yield from files.read(path, lambda entry, line: read_request(entry, f"{name}:{line}"))  # noqa: B023


def locator(settings: Settings, captures: Sequence[Path] = ()) -> report.Locate:
    """Searches the project around the working directory, if there is one, and only when asked."""

    @cache
    def scope() -> Scope:
        return discover([Path()], settings)

    def locate(difference: Difference) -> list[Place]:
        if marked_root(Path.cwd()) is None:
            return []
        project = scope().project
        left_out = {relative_to_root(path, project.root) for path in captures}
        return [Places(project).of(span) for span in written_at(difference, project, left_out)]

    return locate


def failure(first: Body, second: Body, settings: Settings) -> str | None:
    """The report on two bodies, if the second loses the cache. Raises `ValueError` for what is no request."""
    earlier, later = Sent(_request(first, "first"), settings), Sent(_request(second, "second"), settings)
    group = group_of(later)
    group.outcomes.append(outcome(earlier, later, settings))
    return "\n".join(report.describe(group, locator(settings), Style())) if group.losing else None


def _request(body: Body, name: str) -> Request:
    try:
        entry = json.loads(body if isinstance(body, str | bytes) else json.dumps(body, default=_as_sent))
        return read_request(entry if isinstance(entry, dict) else {}, name)
    except (BadLine, ValueError) as error:
        raise ValueError(f"cannot read the {name} request: {error}") from None


def _as_sent(value: Any) -> object:
    """What an SDK's arguments hold beside JSON: its own models, the bytes of an image, and its "not given"."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, type):
        return value.model_json_schema() if hasattr(value, "model_json_schema") else value.__name__
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if not value:
        return None
    raise ValueError(f"it holds a {type(value).__name__}, which is not JSON")
