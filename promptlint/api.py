"""The Python interface, exported by the package."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from promptlint.config.loading import load_settings
from promptlint.model.errors import ConfigError
from promptlint.model.findings import Finding, Report, Severity
from promptlint.run import engine
from promptlint.workspace.discovery import discover

__all__ = ["ConfigError", "Finding", "Report", "Severity", "check"]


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
    return engine.lint(discover(given, settings), settings)
