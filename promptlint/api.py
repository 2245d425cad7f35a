"""The Python interface, exported by the package."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from promptlint.config.loading import load_settings
from promptlint.model.errors import ConfigError
from promptlint.model.findings import Finding, Report, Severity
from promptlint.model.spans import Problem, Span
from promptlint.run import engine
from promptlint.workspace.discovery import discover

__all__ = ["ConfigError", "Finding", "Report", "Severity", "assert_cacheable", "check"]


def check(
    *paths: str | PathLike[str],
    config: str | PathLike[str] | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    model: str | None = None,
    floor: int | None = None,
) -> Report:
    """Lint files and folders as `promptlint check` does. Paths in the report are relative to the project root.

    Raises `ConfigError` for bad options or configuration. A file that cannot be read is in `Report.problems`.
    """
    given = [Path(path) for path in paths or ["."]]
    options = {"select": list(select), "ignore": list(ignore), "model": model, "floor": floor}
    settings = load_settings(given, Path(config) if config else None, options)
    report = engine.lint(discover(given, settings), settings)
    if settings.project_root in (None, settings.root):
        return report
    moved: Report = _with_paths(
        report, lambda path: os.path.relpath(settings.root / path, settings.project_root).replace(os.sep, "/")
    )
    return moved


def assert_cacheable(
    first: Mapping[str, Any] | str | bytes,
    second: Mapping[str, Any] | str | bytes,
    *,
    model: str | None = None,
    floor: int | None = None,
) -> None:
    """Raise `AssertionError` if the second request pays again for a floor's worth of text that the first one held.

    Each is a request's body, as JSON or as the arguments of an SDK call. `model` is for bodies that name none.
    Raises `ValueError` for what is no request, and `ConfigError` for bad options or configuration.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    from promptlint.compare.inputs import failure

    if report := failure(first, second, load_settings([Path()], None, {"model": model, "floor": floor})):
        raise AssertionError(report)


def _with_paths(part: Any, rename: Callable[[str], str]) -> Any:
    """A report, or a part of one, with each path renamed."""
    match part:
        case Span() | Problem():
            return part._replace(path=rename(part.path))
        case Report():
            return replace(
                part, findings=_with_paths(part.findings, rename), problems=_with_paths(part.problems, rename)
            )
        case Finding():
            places = {name: _with_paths(getattr(part, name), rename) for name in ("span", "trace", "fix")}
            return replace(part, files=frozenset(map(rename, part.files)), **places)
        case tuple():
            return getattr(part, "_make", tuple)(_with_paths(item, rename) for item in part)
    return part
