"""`promptlint models`."""

from pathlib import Path

import click

from promptlint.cli.shared import config_option, emit, stdout_style
from promptlint.config.loading import load_settings
from promptlint.providers.lookup import model_ids, resolve
from promptlint.reports import models as model_report


def _complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [name for name in model_ids() if name.startswith(typed)]


@click.command("models")
@click.argument("model_id", metavar="[ID]", required=False, shell_complete=_complete)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@config_option
def command(model_id: str | None, format_: str, config: Path | None) -> None:
    """List the models with their floors and prices, or show all that is known of one.

    ID may be spelled as on Bedrock, Vertex AI, LiteLLM or OpenRouter. Exits with 2 if it is not known.
    """
    settings = load_settings([Path()], config)
    names = model_ids(settings)
    models = [resolve(name, settings=settings) for name in ([model_id] if model_id else names)]
    if not models[0].known:
        raise model_report.unknown(models[0], names)
    if format_ == "json":
        emit(model_report.as_json(models))
    else:
        emit(
            model_report.details(models[0], stdout_style())
            if model_id
            else model_report.listing(models, stdout_style())
        )
