"""The command line. Command NAME is `command` in the module of that name, imported only when it runs."""

import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from promptlint import __version__
from promptlint.model.errors import ConfigError, SourceError, describe_failure
from promptlint.workspace import collector

COMMANDS = ("check", "explain", "cost", "changes", "usage", "compare", "rule", "models", "server")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"promptlint.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and (not args or args[0] not in (*COMMANDS, "-h", "--help", "-V", "--version")):
            if args and args[0].isalpha() and not os.path.lexists(args[0]):
                from promptlint.config.readers import suggestion

                ctx.fail(f"there is no command or path `{args[0]}`{suggestion(args[0], COMMANDS)}")
            args = ["check", *args]
        if args[:1] != ["server"]:
            ctx.with_resource(collector.for_one_command())
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            ctx.exit(130)
        except (ConfigError, SourceError) as error:
            _fail(f"error: {error}")
        except Exception as error:
            if os.environ.get("PROMPTLINT_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)
            _fail(describe_failure(error))


def _fail(message: str) -> NoReturn:
    from promptlint.reports.terminal import safe

    click.echo(f"promptlint: {safe(message)}", err=True)
    raise click.exceptions.Exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, "-V", "--version", message="promptlint %(version)s")
def main() -> None:
    """Find what breaks LLM prompt caching, without running the code.

    `promptlint PATHS` is short for `promptlint check PATHS`.
    """
