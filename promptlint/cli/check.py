"""`promptlint check`."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from promptlint.cli.progress import progress_bar
from promptlint.cli.shared import PATH, emit, no_cache_option, project_options, stdout_style, warn, warn_of_problems
from promptlint.config.catalog import RULES
from promptlint.config.loading import load_settings
from promptlint.config.settings import FORMATS, Settings
from promptlint.formats.decoding import decode
from promptlint.model.findings import Report, Severity
from promptlint.reports import render
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, plural
from promptlint.run.fixing import Wanted
from promptlint.workspace.discovery import Scope, discover

_LEVELS = click.Choice([severity.value for severity in reversed(Severity)])


def _split_commas(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _complete_rules(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    earlier, comma, last = typed.rpartition(",")
    words = [*RULES, *(rule.name for rule in RULES.values())]
    return [earlier + comma + word for word in words if word.startswith(last)]


_RULE_LIST: dict[str, Any] = {
    "metavar": "RULES",
    "multiple": True,
    "callback": _split_commas,
    "shell_complete": _complete_rules,
}
# A switch that is not given leaves the configuration in force.
_SWITCH: dict[str, Any] = {"is_flag": True, "default": None}


@click.command("check", short_help="Find what breaks prompt caching.")
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--format", type=click.Choice(FORMATS), help="How to write the findings.  [default: text]")
@click.option("--output-file", type=PATH, metavar="FILE", help="Write them to a file.")
@click.option("--statistics", **_SWITCH, help="Count the findings of each rule instead of listing them.")
@click.option("--select", **_RULE_LIST, help="Run only these: codes, code prefixes or names, with commas between.")
@click.option("--ignore", **_RULE_LIST, help="Do not run these.")
@project_options
@click.option("--min-severity", type=_LEVELS, help="Leave out findings below this level.  [default: note]")
@click.option("--fail-on", type=_LEVELS, help="Exit with 1 on a finding at this level or above.  [default: error]")
@click.option("--exit-zero", **_SWITCH, help="Exit with 0 whatever is found.")
@click.option("--exclude", metavar="PATTERNS", multiple=True, callback=_split_commas, help="Do not report on these.")
@click.option("--force-exclude", **_SWITCH, help="Skip excluded, ignored and test files even when they are named.")
@click.option("--stdin-filename", type=PATH, metavar="NAME", help="The file that standard input (`-`) stands for.")
@click.option("--baseline", type=PATH, metavar="FILE", help="Leave out the findings that this file accepts.")
@click.option("--update-baseline", is_flag=True, help="Accept the present findings into the baseline.")
@click.option("--fix", **_SWITCH, help="Apply the safe fixes, and report what is left.")
@click.option("--unsafe-fixes", **_SWITCH, help="With --fix, also apply those that change what the model reads.")
@click.option("--diff", is_flag=True, help="Write no file, and print all the fixes as a diff.")
@no_cache_option
def command(
    paths: Sequence[Path],
    config: Path | None,
    stdin_filename: Path | None,
    update_baseline: bool,
    diff: bool,
    **options: Any,
) -> None:
    """Find what breaks prompt caching in PATHS (default: the working directory).

    Exits with 1 if there are findings at the failing level, and with 2 if a file or the configuration cannot be read.
    """
    piped = _standard_input(paths, stdin_filename)
    # An overlay is a file's own text, and decoding a notebook would leave only its code.
    overlays = {name: decode(str(name).removesuffix(".ipynb"), data).text for name, data in piped.items()}
    paths = list(overlays or paths or [Path()])
    settings = load_settings(paths, config, options)
    if settings.statistics and settings.format not in ("text", "concise", "json"):
        raise click.UsageError(f"--statistics cannot be written as {settings.format}; use text or json")
    if update_baseline and (diff or options["fix"]):
        raise click.UsageError("--update-baseline cannot be used with --fix or --diff")
    if update_baseline:
        sys.exit(_update_baseline(paths, settings, overlays))
    fixes = _wanted_fixes(settings, diff, options["select"])
    scope, report = _lint(paths, settings, overlays, fixes)
    if diff:
        _show_diff(scope, report, settings, fixes, options["select"])
    elif settings.fix:
        report = _fix(scope, report, settings, fixes, options["select"], next(iter(piped.values()), None))
    else:
        _show(report, Places(scope.project), settings)
    sys.exit(_exit_status(report, settings))


def _standard_input(paths: Sequence[Path], name: Path | None) -> dict[Path, bytes]:
    if name is None and Path("-") not in paths:
        return {}
    if any(path != Path("-") for path in paths):
        raise click.UsageError("standard input cannot be checked together with other paths")
    from promptlint.workspace.project import MAX_FILE_BYTES

    name = name or Path("stdin.py")
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise click.UsageError(f"standard input is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return {name: data}


def _wanted_fixes(settings: Settings, diff: bool, select: Sequence[str]) -> Wanted:
    """Each fix is proved by a second analysis, so none is planned that will be neither shown nor applied."""
    is_applied, shown_in = diff or settings.fix, "" if settings.statistics else settings.format
    if shown_in in ("json", "sarif") or (is_applied and select):
        return "all"
    return "text" if is_applied or shown_in == "text" else "none"


def _lint(paths: Sequence[Path], settings: Settings, overlays: dict[Path, str], fixes: Wanted) -> tuple[Scope, Report]:
    from promptlint.run import engine

    with progress_bar() as progress:
        scope = discover(paths, settings, overlays)
        return scope, engine.lint(scope, settings, progress, fixes=fixes)


def _lint_again(settings: Settings, fixes: Wanted) -> Callable[[Scope], Report]:
    from promptlint.run import engine

    return lambda scope: engine.lint(scope, settings, fixes=fixes)


def _show_diff(scope: Scope, report: Report, settings: Settings, fixes: Wanted, select: Sequence[str]) -> None:
    from promptlint.cli import fixing

    warn_of_problems(report.problems, Places(scope.project))
    style = Style() if settings.output_file else stdout_style()
    text = fixing.as_diff(scope, report, _lint_again(settings, fixes), fixing.Choice(True, select), style)
    if settings.output_file:
        emit(text, settings.output_file)
    else:
        click.echo(text.encode(errors="surrogateescape"), nl=False)  # a patch must hold the file's own bytes


def _fix(
    scope: Scope, report: Report, settings: Settings, fixes: Wanted, select: Sequence[str], piped: bytes | None
) -> Report:
    """Standard input is fixed onto standard output, so the findings then go to standard error."""
    from promptlint.cli import fixing
    from promptlint.run.fixed_files import encoded

    lint, choice = _lint_again(settings, fixes), fixing.Choice(settings.unsafe_fixes, select)
    if piped is None:
        scope, report = fixing.fix_files(scope, report, lint, choice)
        _show(report, Places(scope.project), settings)
        return report
    scope, report = fixing.fix_buffer(scope, report, lint, choice)
    fixed = (encoded(path, piped, text) for path, text in scope.project.overlays.items())
    click.echo(next(fixed, piped), nl=False)
    with redirect_stdout(sys.stderr):
        _show(report, Places(scope.project), settings)
    return report


def _update_baseline(paths: Sequence[Path], settings: Settings, overlays: dict[Path, str]) -> int:
    from promptlint.run import baseline

    if settings.baseline is None:
        raise click.UsageError("--update-baseline needs --baseline FILE, or `baseline` in the configuration")
    scope, report = _lint(paths, replace(settings, baseline=None, min_severity=Severity.NOTE), overlays, "none")
    total = baseline.update(settings.baseline, report, scope.given, settings)
    remaining = replace(report, findings=(), in_baseline=len(report.findings))
    _show(remaining, Places(scope.project), settings)
    warn(f"{settings.baseline.name} now accepts {plural(total, 'finding')}.")
    return _exit_status(remaining, settings)


def _show(report: Report, places: Places, settings: Settings) -> None:
    style = Style() if settings.output_file else stdout_style()
    emit(render(report, places, settings.format, style, settings.statistics), settings.output_file)
    if settings.output_file or settings.format == "gitlab":  # or the cause of exit status 2 would not be seen
        warn_of_problems(report.problems, places)


def _exit_status(report: Report, settings: Settings) -> int:
    if any(problem.fatal for problem in report.problems):
        return 2
    failing = any(finding.severity.rank >= settings.fail_on.rank for finding in report.findings)
    return int(failing and not settings.exit_zero)
