"""What the commands have in common: their options, the project, and output."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from promptlint.config.loading import load_settings
from promptlint.config.settings import Settings
from promptlint.model.errors import ConfigError
from promptlint.model.spans import Problem
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, safe
from promptlint.workspace.discovery import Scope, discover

F = TypeVar("F", bound=Callable[..., Any])

# A path that cannot be read is a problem of the run, not a usage error: the other paths are still checked.
PATH = click.Path(path_type=Path, readable=False)

config_option = click.option("--config", type=PATH, metavar="FILE", help="Read this configuration, not the project's.")
no_cache_option = click.option("--no-cache", is_flag=True, default=None, help="Neither read nor write the cache.")


def project_options(function: F) -> F:
    """Adds `--model`, `--floor` and `--config`, to pass on to `open_project`."""
    model = click.option("--model", metavar="ID", help="The model to assume where the code does not name one.")
    floor = click.option(
        "--floor", type=click.IntRange(min=1), metavar="TOKENS", help="The shortest prefix that the model caches."
    )
    return model(floor(config_option(function)))


def open_project(paths: Sequence[Path], config: Path | None = None, **options: Any) -> tuple[Scope, Settings]:
    """The files and settings for some paths, or for the working directory. Options are configuration keys."""
    paths = paths or [Path()]
    settings = load_settings(paths, config, options)
    return discover(paths, settings), settings


def stdout_style() -> Style:
    """Colour on a terminal, unless `NO_COLOR` is set; `FORCE_COLOR` asks for it anywhere."""
    terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    colour = not os.environ.get("NO_COLOR") and (terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0"))
    if not sys.stdout.isatty():
        return Style(colour)
    import shutil

    return Style(colour, max(40, min(shutil.get_terminal_size().columns, 120)))


def emit(text: str, file: Path | None = None) -> None:
    """Write finished output, with whatever colour it has, to standard output or a file."""
    try:
        if file is None:
            click.echo(text, nl=False, color=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode(errors="backslashreplace"))
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` does
    except OSError as error:
        name = f"{os.path.relpath(file)}: " if file else ""
        raise ConfigError(f"{name}cannot write the output: {error.strerror}") from None


def warn(message: str) -> None:
    click.echo(safe(message), err=True)


def warn_of_problems(problems: Iterable[Problem], places: Places) -> None:
    for problem in problems:
        warn(places.describe(problem))
