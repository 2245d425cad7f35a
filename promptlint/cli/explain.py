"""`promptlint explain`."""

import os
import re
import sys
from pathlib import Path

import click

from promptlint.cli.shared import (
    PATH,
    emit,
    no_cache_option,
    open_project,
    project_options,
    stdout_style,
    warn_of_problems,
)
from promptlint.reports.places import Places
from promptlint.reports.terminal import safe, wrap
from promptlint.workspace.discovery import relative_to_root

_WITH_LINE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?:?")
_COLUMNS = 80  # when the output is not a terminal


@click.command("explain")
@click.argument("target", metavar="[PATH[:LINE]]", type=PATH, default=".")
@click.option("--format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--all", "every_variant", is_flag=True, help="Draw every branch and caller of each prompt.")
@click.option("--summary", is_flag=True, help="List every prompt on one line, and draw none.")
@project_options
@no_cache_option
def command(
    target: Path,
    format: str,
    every_variant: bool,
    summary: bool,
    model: str | None,
    floor: int | None,
    config: Path | None,
    no_cache: bool | None,
) -> None:
    """Draw each prompt as the provider reads it, and show where caching stops.

    With a LINE, only the prompts that take their call, text or a value from that line.
    """
    from promptlint.explain import json, text
    from promptlint.explain import summary as listing
    from promptlint.explain.prompts import explain, passes_through
    from promptlint.run import engine
    from promptlint.run.layouts import given_layouts

    if summary and format == "json":
        raise click.UsageError("--summary is for text; JSON has every prompt already")
    path, line = _split(target)
    scope, settings = open_project([path], config, model=model, floor=floor, no_cache=no_cache)
    places = Places(scope.project)
    with engine.analysed(scope, settings) as analysis:
        layouts = given_layouts(analysis, scope)
        if line is not None:
            name = relative_to_root(path, settings.root)
            layouts = [layout for layout in layouts if passes_through(layout, name, line, places)]
        explained = explain(layouts, analysis.layouts, scope.project, settings)
    problems = sorted({*scope.problems, *analysis.unparsable, *(p for p in analysis.problems if p.path in scope.given)})
    failed = any(problem.fatal for problem in problems)

    if format == "json":
        emit(json.render(explained, problems, places))
    else:
        style = stdout_style() if sys.stdout.isatty() else stdout_style()._replace(columns=_COLUMNS)
        unread = [span for span in analysis.calls_not_read if span.path in scope.given and line is None]
        if summary and (explained or unread):
            emit(listing.render(explained, sorted(set(unread)), places, stdout_style()))
        elif explained:
            emit(text.render(explained, places, style, every_variant))
        elif not failed:
            emit("\n".join(wrap(safe(_nothing_found(target, line)), style.columns)) + "\n")
        warn_of_problems(problems, places)
    sys.exit(2 if failed else 0)


def _split(target: Path) -> tuple[Path, int | None]:
    match = None if os.path.lexists(target) else _WITH_LINE.fullmatch(str(target))
    if match and os.path.isdir(match[1]):
        raise click.UsageError(f"a line needs a file, and {safe(match[1])} is a folder")
    return (Path(match[1]), int(match[2])) if match else (target, None)


def _nothing_found(target: Path, line: int | None) -> str:
    advice = "Leave out the line to see the file's prompts. " if line is not None else ""
    return (
        f"No prompt was found {'at' if line is not None else 'in'} {target}. {advice}Text is a prompt once it reaches "
        "a known SDK call or a message with a role; declare a wrapper of your own under `sinks` in the configuration."
    )
