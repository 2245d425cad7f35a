"""`promptlint rule`."""

import click

from promptlint.cli.shared import emit, stdout_style
from promptlint.config.catalog import RULES
from promptlint.config.selection import expand
from promptlint.reports.terminal import Style


def _complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [code for code in RULES if code.startswith(typed.upper())]


@click.command("rule")
@click.argument("code", required=False, shell_complete=_complete)
def command(code: str | None) -> None:
    """Show a rule's page, or list the rules.

    CODE is a rule's code or name. A code prefix, such as PCH4, lists the rules that have it.
    """
    codes = expand(code) if code else tuple(RULES)
    style = stdout_style()
    emit(_page(RULES[codes[0]].page, style) if len(codes) == 1 else _index(codes, style))


def _page(markdown: str, style: Style) -> str:
    return "".join(
        (style.paint(line, bold=True) if line.startswith("#") else line) + "\n" for line in markdown.splitlines()
    )


def _index(codes: tuple[str, ...], style: Style) -> str:
    rules = [RULES[code] for code in codes]
    cells = max(len(rule.name) for rule in rules)
    return "".join(f"{style.paint(r.code, bold=True)}  {r.name:{cells}}  {r.summary}\n" for r in rules)
