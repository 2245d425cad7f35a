"""Finds the project root and its configuration, checks it, and combines it with the options given."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from promptlint.config.gitignore import repository_of
from promptlint.config.model_rows import model_row
from promptlint.config.patterns import rebased
from promptlint.config.readers import Reader, choice, count, list_of, pattern, record, row, switch, table_of, text
from promptlint.config.roots import CONFIG_FILES, find_root, workspace_root
from promptlint.config.selection import expand, selected
from promptlint.config.settings import FORMATS, Settings
from promptlint.config.traffic_rows import traffic_row
from promptlint.model.errors import ConfigError
from promptlint.model.findings import Severity


def load_settings(
    paths: Sequence[Path], config: Path | None = None, options: Mapping[str, Any] | None = None
) -> Settings:
    """The settings for checking some paths. Raises `ConfigError`.

    Options are named as configuration keys, with `-` or `_`. One that is None or an empty list was not given.
    """
    root = find_root(paths)
    file, table = (config, _read(config) or {}) if config else _nearest_config(root)
    # Patterns and baselines start here, so that they hold whichever package of a repository is the root.
    folder = Path(os.path.realpath(file.parent)) if file else repository_of(root) or root
    start = folder if folder in root.parents else root
    where = f"{os.path.relpath(file)}: " if file else ""
    values = _checked(table, folder, where)
    for key in ("output-file", "baseline"):
        if not config and key in values and not Path(os.path.realpath(values[key])).is_relative_to(folder):
            raise ConfigError(f"{where}`{key}` leads outside the project; pass --{key} to use such a file")
    given = {key.replace("_", "-"): value for key, value in (options or {}).items() if value not in (None, (), [])}
    flags = _checked(given, Path.cwd(), "")
    flags["exclude"] = tuple(rebased(written, Path.cwd(), start) for written in flags.get("exclude", ()))

    if "select" in flags:
        values.pop("ignore", None)
    if "model" in flags:
        values.pop("per-path-models", None)
    for key in ("ignore", "exclude"):
        flags[key] = values.get(key, ()) + flags.get(key, ())
    values |= flags
    return Settings(
        root=root if values.pop("standalone", False) else workspace_root(root),
        project_root=root,
        config_root=start,
        codes=selected(values.pop("select", ["ALL"]), values.pop("ignore")),
        path_models=values.pop("per-path-models", {}),
        **{key.replace("-", "_"): value for key, value in values.items()},
    )


def _nearest_config(root: Path) -> tuple[Path | None, dict[str, Any]]:
    """A package with no configuration of its own takes that of the repository around it."""
    for folder in (root, *root.parents):
        for name in CONFIG_FILES:
            if os.path.isfile(folder / name) and (table := _read(folder / name)) is not None:
                return folder / name, table
        if os.path.exists(folder / ".git"):
            break
    return None, {}


def _read(file: Path) -> dict[str, Any] | None:
    """The file's promptlint table; None for a `pyproject.toml` without one."""
    name = os.path.relpath(file)
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{name}: cannot read the configuration: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{name}: TOML must be saved as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{name}: invalid TOML: {error}") from None
    match document:
        case {"tool": {"promptlint": dict() as table}}:
            return table
        case {"tool": {"promptlint": _}}:
            raise ConfigError(f"{name}: `tool.promptlint` must be a table")
    return None if file.name == "pyproject.toml" else document


def _checked(table: Mapping[str, Any], folder: Path, where: str) -> dict[str, Any]:
    values = record(table, KEYS, where)
    return {key: folder / value if isinstance(value, Path) else value for key, value in values.items()}


def _path(value: object) -> Path:
    return value if isinstance(value, Path) else Path(text(value))


def _severity(value: object) -> Severity:
    return Severity(choice(value, list(Severity)))


def _selector(value: object) -> str:
    expand(text(value))
    return str(value)


def _codes(value: object) -> tuple[str, ...]:
    return tuple(code for selector in list_of(text)(value) for code in expand(selector))


def _severities(value: object) -> dict[str, Severity]:
    levels = table_of(_selector, _severity)(value)
    widest_first = sorted(levels, key=lambda selector: -len(expand(selector)))
    return {code: levels[selector] for selector in widest_first for code in expand(selector)}


KEYS: dict[str, Reader] = {
    "select": list_of(_selector),
    "ignore": list_of(_selector),
    "per-file-ignores": table_of(pattern, _codes),
    "severities": _severities,
    "min-severity": _severity,
    "exclude": list_of(pattern),
    "force-exclude": switch,
    "standalone": switch,
    "baseline": _path,
    "model": text,
    "floor": count,
    "per-path-models": table_of(pattern, text),
    "format": lambda value: choice(value, FORMATS),
    "output-file": _path,
    "statistics": switch,
    "fail-on": _severity,
    "exit-zero": switch,
    "no-cache": switch,
    "fix": switch,
    "unsafe-fixes": switch,
    "models": list_of(model_row),
    "sinks": list_of(row),
    "sources": list_of(row),
    "stable-names": list_of(text),
    "traffic": list_of(traffic_row),
    "usage-shapes": list_of(row),
}
