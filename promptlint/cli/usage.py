"""`promptlint usage`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from promptlint.cli.shared import PATH, config_option, emit, stdout_style, warn
from promptlint.config.loading import load_settings
from promptlint.usage import report
from promptlint.usage.logs import Logs
from promptlint.usage.tally import tally


def _share(ctx: click.Context, param: click.Parameter, written: str | None) -> float | None:
    if written is None:
        return None
    number = click.FLOAT(written.removesuffix("%"), param, ctx)
    share = number / 100 if written.endswith("%") or number > 1 else number
    if not 0 <= share <= 1:
        raise click.BadParameter("expected a share such as 0.8 or 80%")
    return share


@click.command("usage")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option(
    "--by", default="model", show_default=True, metavar="FIELDS", help="Group by labels, day or hour: endpoint,day."
)
@click.option("--min-cached-share", callback=_share, metavar="SHARE", help="Exit with 1 if a group is under it: 80%.")
@click.option("--min-hit-rate", callback=_share, metavar="SHARE", help="The same, for the share of requests that hit.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--model", metavar="ID", help="The model to assume for lines that name none.")
@config_option
def command(
    files: Sequence[Path],
    by: str,
    min_cached_share: float | None,
    min_hit_rate: float | None,
    format_: str,
    model: str | None,
    config: Path | None,
) -> None:
    """Add up tokens, the cached share and cost from usage logs.

    FILES are JSON Lines, JSON or CSV, plain or gzipped; `-` is standard input. Each entry holds a model, the
    provider's counts of tokens, and any labels, such as `endpoint`. Bedrock invocation logs, batch results, stream
    chunks and the exports of OpenTelemetry, LiteLLM and Langfuse are read as they are.
    """
    settings = load_settings([Path()], config, {"model": model})
    labels = [label.strip() for label in by.split(",")]
    logs = Logs(settings, labels)
    counted = tally(logs.records(files), labels, settings)
    for message in logs.messages():
        warn(message)
    emit(report.as_json(counted, logs) if format_ == "json" else report.as_text(counted, logs, stdout_style()))
    failures = report.shortfalls(counted.groups, "cached_share", min_cached_share or 0)
    failures += report.shortfalls(counted.groups, "hit_rate", min_hit_rate or 0)
    for failure in failures:
        warn(failure)
    sys.exit(2 if logs.failed else 1 if failures else 0)
