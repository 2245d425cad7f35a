"""A file of accepted findings, so that an old codebase fails only on new ones."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.errors import ConfigError
from promptlint.model.findings import Report

VERSION = 1


class Entry(NamedTuple):
    path: str
    code: str
    fingerprint: str


def read(file: Path) -> list[Entry]:
    """Raises `ConfigError`."""
    name = os.path.relpath(file)
    try:
        document = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise ConfigError(f"{name}: there is no such baseline; create it with --update-baseline") from None
    except OSError as error:
        raise ConfigError(f"{name}: cannot read the baseline: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{name}: the baseline is not valid JSON: {error}") from None
    match document:
        case {"version": version} if version != VERSION:
            raise ConfigError(f"{name}: the baseline has version {version!r}, and this promptlint reads {VERSION}")
        case {"version": _, "findings": list(rows)}:
            return [_entry(row, name) for row in rows]
    raise ConfigError(f"{name}: this is not a baseline: it needs `version` and `findings`")


def update(file: Path, report: Report, given: Iterable[str], settings: Settings) -> int:
    """Accept a report's findings. Entries that this run could not have seen again are kept. Returns the total."""
    checked = set(map(settings.configured_path, given))
    partial = any(problem.unparsed for problem in report.problems)

    def settled(entry: Entry) -> bool:
        path = Path(os.path.normpath((settings.config_root or settings.root) / entry.path))
        deleted = path.is_relative_to(settings.project_root or settings.root) and not os.path.exists(path)
        return deleted or (entry.path in checked and entry.code in settings.codes and not partial)

    old = read(file) if file.exists() and file.stat().st_size else []
    entries = {entry for entry in old if not settled(entry)}
    entries.update(
        Entry(settings.configured_path(found.span.path), found.code, found.fingerprint) for found in report.findings
    )
    rows = ",".join("\n    " + json.dumps(entry._asdict()) for entry in sorted(entries))
    _replace(file, f'{{\n  "version": {VERSION},\n  "findings": [{rows}\n  ]\n}}\n')
    return len(entries)


def _entry(row: object, name: str) -> Entry:
    match row:
        case {"path": str(path), "code": str(code), "fingerprint": str(fingerprint)}:
            return Entry(path, code, fingerprint)
    raise ConfigError(f"{name}: an entry of the baseline lacks `path`, `code` or `fingerprint`: {row!r:.80}")


def _replace(file: Path, text: str) -> None:
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode())
        draft.replace(target)
    except OSError as error:
        raise ConfigError(f"{os.path.relpath(file)}: cannot write the baseline: {error.strerror}") from None
