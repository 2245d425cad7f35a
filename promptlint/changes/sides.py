"""Analyses the work tree and a revision in the same way."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from promptlint.changes.git import Repository
from promptlint.changes.snapshot import lend, write_revision
from promptlint.config.loading import load_settings
from promptlint.config.settings import Settings
from promptlint.cost.ranking import Inputs, Priced, rank
from promptlint.model.errors import ConfigError
from promptlint.model.findings import Finding, Report
from promptlint.reports.places import Places
from promptlint.run import baseline, engine
from promptlint.run.layouts import given_layouts
from promptlint.run.review import review
from promptlint.workspace.discovery import Scope, discover


class Side(NamedTuple):
    scope: Scope
    settings: Settings
    places: Places  # both sides name a file as the work tree would
    prompts: list[Priced]
    report: Report  # with no baseline
    unaccepted: tuple[Finding, ...]  # the findings that the baseline leaves


@contextmanager
def both_sides(
    repository: Repository, commit: str, paths: Sequence[Path], inputs: Inputs, start: Path, own_models: bool
) -> Iterator[tuple[Side, Side]]:
    """Before and after. Paths are shown from `start`. With `own_models`, each side's configuration names its models."""
    settings = replace(inputs.settings, no_cache=True)  # the cache would be written into the work tree
    after = _side(discover(paths, settings), inputs._replace(settings=settings), start)
    with TemporaryDirectory(prefix="promptlint-") as folder:
        target = Path(os.path.realpath(folder)) / (repository.top.name or "repository")

        def moved(path: Path) -> Path:
            real = Path(os.path.realpath(path))
            return target / real.relative_to(repository.top) if real.is_relative_to(repository.top) else real

        config_root = settings.config_root or settings.root
        within = config_root if settings.root.is_relative_to(config_root) else settings.root
        write_revision(repository, commit, target, within)
        earlier = replace(
            settings,
            root=moved(settings.root),
            project_root=moved(settings.project_root or settings.root),
            config_root=moved(config_root),
            baseline=None,
        )
        earlier.root.mkdir(parents=True, exist_ok=True)
        read = {path for prompt in after.prompts for way in prompt.ways for path in way.measure.files}
        lend(read.difference(after.scope.project.files), settings.root, earlier.root)
        existing = [path for path in map(moved, paths) if path.exists()]
        if own_models and existing:
            earlier = _with_own_models(earlier, existing)
        yield _side(discover(existing, earlier), inputs._replace(settings=earlier), moved(start)), after


def _with_own_models(settings: Settings, paths: Sequence[Path]) -> Settings:
    """Where the configuration stands in for the code, changing it swaps the model. Adding it only names the model."""
    with suppress(ConfigError):
        own = load_settings(paths)
        if own.model or own.path_models:
            return replace(settings, model=own.model or settings.model, path_models=own.path_models)
    return settings


def _side(scope: Scope, inputs: Inputs, start: Path) -> Side:
    settings = inputs.settings
    accepted = baseline.read(settings.baseline) if settings.baseline else []
    with engine.analysed(scope, settings) as analysis:
        report = review(analysis, scope, settings)
        unaccepted = review(analysis, scope, settings, baseline=accepted) if accepted else report
        prompts = rank(given_layouts(analysis, scope), inputs)
    return Side(scope, settings, Places(scope.project, start), prompts, report, unaccepted.findings)
