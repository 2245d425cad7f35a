"""`promptlint cost`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from promptlint.cli.shared import (
    PATH,
    F,
    config_option,
    emit,
    no_cache_option,
    open_project,
    stdout_style,
    warn,
    warn_of_problems,
)
from promptlint.config.settings import Settings
from promptlint.config.traffic_rows import MAX_COUNT, MAX_TURNS
from promptlint.cost import report
from promptlint.cost.logged import Logged, label_names, read_labels
from promptlint.cost.ranking import Inputs, idle_rows, rank
from promptlint.model.errors import ConfigError
from promptlint.providers import resolve
from promptlint.providers.lookup import model_ids
from promptlint.reports.models import unknown
from promptlint.reports.places import Places
from promptlint.usage.logs import Logs


class _Count(click.IntRange):
    """Takes `1,000,000` too, and keeps its upper limit out of the help."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        value = str(value).replace(",", "_")
        count = super().convert(value, param, ctx)
        return count if count <= MAX_COUNT else self.fail(f"{count} is too large", param, ctx)


_TRAFFIC_OPTIONS = (
    click.option("--requests-per-month", type=_Count(0), metavar="N", help="For each prompt.  [default: 1,000,000]"),
    click.option("--burst", type=_Count(1), metavar="K", help="Calls that start together.  [default: 1]"),
    click.option("--warm", is_flag=True, default=None, help="Send the first call of a burst ahead of the others."),
    click.option("--ttl", type=click.Choice(["5m", "30m", "1h", "12h"]), help="The cache's lifetime once fixed."),
    click.option(
        "--changing-tokens", type=_Count(0), metavar="N", help="Input per request that the code does not show."
    ),
    click.option("--output-tokens", type=_Count(0), metavar="N", help="Output per request."),
    click.option("--turns", type=_Count(1, MAX_TURNS), metavar="N", help="Requests in a conversation.  [default: 10]"),
    click.option(
        "--tokens-per-turn", type=_Count(0), metavar="N", help="What a turn adds to a history.  [default: 500]"
    ),
)


def traffic_options(function: F) -> F:
    """Adds the flags that set the fields of `Traffic`, to pass on in `Inputs.flags`."""
    for option in reversed(_TRAFFIC_OPTIONS):
        function = option(function)
    return function


def read_traffic(usage: Sequence[Path], settings: Settings) -> tuple[Logs, list[Logged]]:
    """What the logs of `--usage` hold for each row of `traffic`."""
    labels = [row.get("label") for row in settings.traffic]
    if usage and all(label is None for label in labels):
        raise ConfigError(
            "--usage needs a row under `traffic` in the configuration that ties a prompt to a label, "
            'such as { path = "app/classify.py", label = { endpoint = "classify" } }'
        )
    logs = Logs(settings, label_names(labels))
    return logs, read_labels(logs.records(usage), labels) if usage else []


@click.command("cost")
@click.argument("paths", nargs=-1, type=PATH)
@traffic_options
@click.option("--usage", multiple=True, type=PATH, metavar="FILE", help="Take the traffic from this usage log.")
@click.option("--model", metavar="ID", help="Compare with this model, and assume it where a prompt's has no price.")
@click.option("--floor", type=_Count(1), metavar="TOKENS", help="The shortest prefix that the model caches.")
@click.option("--summary", is_flag=True, help="Show only the ranking and the total.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@config_option
@no_cache_option
def command(
    paths: Sequence[Path],
    usage: Sequence[Path],
    model: str | None,
    floor: int | None,
    summary: bool,
    format_: str,
    config: Path | None,
    no_cache: bool | None,
    **flags: Any,
) -> None:
    """Rank the prompts in PATHS by what fixing them saves a month.

    Traffic comes from these flags, else from a usage log, else from `traffic` in the configuration.
    """
    from promptlint.run import engine
    from promptlint.run.layouts import given_layouts

    scope, settings = open_project(paths, config, model=model, floor=floor, no_cache=no_cache)
    if model and not (named := resolve(model, settings=settings)).known:
        raise unknown(named, model_ids(settings))
    logs, logged = read_traffic(usage, settings)
    inputs = Inputs(settings, flags, model, logged)
    with engine.analysed(scope, settings) as analysis:
        prompts = rank(given_layouts(analysis, scope), inputs)
    places = Places(scope.project)
    problems = sorted({*scope.problems, *analysis.unparsable, *(p for p in analysis.problems if p.path in scope.given)})
    warn_of_problems(problems, places)
    for message in (*logs.messages(), *idle_rows(analysis.layouts, inputs)):
        warn(message)
    style = stdout_style()
    emit(report.as_json(prompts, places) if format_ == "json" else report.as_text(prompts, places, style, summary))
    sys.exit(2 if logs.failed or any(problem.fatal for problem in problems) else 0)
