"""`promptlint compare`."""

import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click

from promptlint.cli.shared import PATH, config_option, emit, stdout_style, warn
from promptlint.compare import report
from promptlint.compare.groups import grouped
from promptlint.compare.inputs import locator, requests_in
from promptlint.config.loading import load_settings
from promptlint.usage.files import Files

MAX_REQUESTS = 2_000


@click.command("compare")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--model", metavar="ID", help="The model to assume for bodies that name none.")
@click.option("--floor", type=click.IntRange(min=1), metavar="TOKENS", help="The shortest prefix that is cached.")
@config_option
def command(files: Sequence[Path], format_: str, model: str | None, floor: int | None, config: Path | None) -> None:
    """Show where captured requests differ, and what the cache loses.

    FILES hold request bodies in the order they were sent, as JSON or JSON Lines in any provider's shape, or Bedrock
    invocation logs. `-` is standard input. Exits with 1 if a floor's worth of repeated text is not read from the cache.
    """
    settings = load_settings([Path()], config, {"model": model, "floor": floor})
    read = Files("each must be the body of a request to a language model")
    requests = requests_in(files, read)
    groups = grouped(islice(requests, MAX_REQUESTS), settings)
    if next(requests, None):
        warn(f"warning: only the first {MAX_REQUESTS:,} requests were compared")
    for message in read.messages():
        warn(message)
    locate = locator(settings, files)
    emit(report.as_json(groups, locate, read) if format_ == "json" else report.as_text(groups, locate, stdout_style()))
    too_few = sum(group.requests for group in groups) < 2
    if too_few and not read.failed:
        warn("error: it takes two requests or more to compare")
    sys.exit(2 if read.failed or too_few else 1 if any(group.losing for group in groups) else 0)
