"""`promptlint changes`."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from promptlint.changes import json, markdown, text, wording
from promptlint.changes.effects import changes_between
from promptlint.changes.git import Repository
from promptlint.changes.sides import both_sides
from promptlint.cli.cost import read_traffic, traffic_options
from promptlint.cli.shared import PATH, emit, project_options, stdout_style, warn, warn_of_problems
from promptlint.config.gitignore import repository_of
from promptlint.config.loading import load_settings
from promptlint.cost.ranking import Inputs
from promptlint.model.errors import ConfigError
from promptlint.model.findings import Severity


def _dollars(ctx: click.Context, param: click.Parameter, written: str | None) -> float | None:
    if written is None:
        return None
    amount: float = click.FLOAT(written.removeprefix("$").replace(",", "_"), param, ctx)
    if not 0 <= amount < math.inf:
        raise click.BadParameter("expected dollars a month, such as 500")
    return amount


@click.command("changes")
@click.argument("base", required=False)
@click.option("--path", "paths", multiple=True, type=PATH, help="Report only on the prompts here.  [default: .]")
@click.option("--format", "format_", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option(
    "--fail-on",
    type=click.Choice([severity.value for severity in reversed(Severity)]),
    help="Exit with 1 on a new finding at this level or above.  [default: error]",
)
@click.option(
    "--fail-over", callback=_dollars, metavar="DOLLARS", help="Exit with 1 if the monthly bill rises by more."
)
@click.option("--exit-zero", is_flag=True, default=None, help="Exit with 0 whatever changes.")
@traffic_options
@click.option("--usage", multiple=True, type=PATH, metavar="FILE", help="Take the traffic from this usage log.")
@project_options
def command(
    base: str | None,
    paths: Sequence[Path],
    format_: str,
    fail_on: str | None,
    fail_over: float | None,
    exit_zero: bool | None,
    usage: Sequence[Path],
    model: str | None,
    floor: int | None,
    config: Path | None,
    **flags: Any,
) -> None:
    """Show what a change does to each prompt and to the bill.

    Compares the work tree with the git revision BASE (default: the merge base with the default branch; `BRANCH...` is
    the merge base with another). Exits with 1 if a prompt is no longer cached, or a finding is new.
    """
    paths = paths or [Path()]
    settings = load_settings(
        paths, config, {"model": model, "floor": floor, "fail_on": fail_on, "exit_zero": exit_zero}
    )
    top = repository_of(settings.root)
    if top is None:
        raise ConfigError("`changes` compares with a git revision, and this folder is in no git repository")
    repository = Repository(top)
    revision = repository.base(base)
    logs, logged = read_traffic(usage, settings)
    start = top if format_ == "markdown" else Path.cwd()  # a review names files from the top
    inputs = Inputs(settings, flags, None, logged)
    with both_sides(repository, revision.commit, paths, inputs, start, own_models=not (model or config)) as sides:
        changes = changes_between(*sides)
        failures = wording.failures(changes, settings.fail_on, fail_over)
        warn_of_problems(changes.after.report.problems, changes.after.places)
        for problem in changes.unreadable_before:
            warn(f"{changes.before.places.describe(problem._replace(fatal=False))} (in {revision.commit:.7})")
        for message in logs.messages():
            warn(message)
        if format_ == "text":
            emit(text.render(changes, revision, failures, stdout_style()))
        else:
            emit((json if format_ == "json" else markdown).render(changes, revision, failures))
    sys.exit(2 if logs.failed or changes.newly_unreadable else int(bool(failures) and not settings.exit_zero))
