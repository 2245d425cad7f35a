"""The options of one run, after configuration and flags are combined."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from promptlint.config.catalog import RULES
from promptlint.config.patterns import matches
from promptlint.model.findings import Severity

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab")


@dataclass(frozen=True, slots=True)
class Settings:
    root: Path  # flows are followed through all of it, and the paths of a run start here
    project_root: Path | None = None  # the member of a workspace that was asked for; the Python API's paths start here
    config_root: Path | None = None  # patterns, baselines and fingerprints start here
    model: str | None = None  # assumed where the code does not name one
    floor: int | None = None
    path_models: Mapping[str, str] = field(default_factory=dict)
    # Rows in the form of the tables in `rules/`.
    models: tuple[Mapping[str, Any], ...] = ()
    sinks: tuple[Mapping[str, Any], ...] = ()
    sources: tuple[Mapping[str, Any], ...] = ()
    stable_names: tuple[str, ...] = ()
    traffic: tuple[Mapping[str, Any], ...] = ()
    usage_shapes: tuple[Mapping[str, Any], ...] = ()
    # What is reported.
    codes: tuple[str, ...] = tuple(RULES)
    per_file_ignores: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    severities: Mapping[str, Severity] = field(default_factory=dict)
    min_severity: Severity = Severity.NOTE
    exclude: tuple[str, ...] = ()
    force_exclude: bool = False
    baseline: Path | None = None
    # What the command does with it.
    format: str = "text"
    output_file: Path | None = None
    statistics: bool = False
    fail_on: Severity = Severity.ERROR
    exit_zero: bool = False
    no_cache: bool = False
    fix: bool = False
    unsafe_fixes: bool = False

    def configured_path(self, path: str) -> str:
        """A path of the run, as patterns and baselines name it. A folder's ends in `/`, and `config_root` is empty."""
        if self.config_root is None or self.config_root == self.root:
            return path
        name = os.path.relpath(f"{self.root}/{path}", self.config_root).replace(os.sep, "/")
        return "" if name == "." else name + "/" * path.endswith("/")

    def model_for(self, path: str) -> str | None:
        """The model to assume for a prompt in this file. The last pattern that matches decides."""
        for pattern, model in reversed(list(self.path_models.items())):
            if matches((pattern,), self.configured_path(path)):
                return model
        return self.model

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and matches(self.exclude, self.configured_path(path))

    def enabled(self, code: str, path: str) -> bool:
        """Whether a rule is on in a file."""
        return code in self.codes and not any(
            code in codes and matches((pattern,), self.configured_path(path))
            for pattern, codes in self.per_file_ignores.items()
        )
