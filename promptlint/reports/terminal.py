"""Text that is safe to show on a terminal: its width, its wrapping and its colour."""

import re
from typing import Any, NamedTuple

import click

from promptlint.model.findings import Severity

SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}

# Controls, line separators, marks that reorder text, and the surrogates that stand for undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Style(NamedTuple):
    colour: bool = False
    columns: int = 100

    def paint(self, text: str, fg: str | None = None, **styles: Any) -> str:
        """`click.style`, if colour is on."""
        return click.style(text, fg=fg, **styles) if self.colour and text else text


def safe(text: str) -> str:
    """One line of plain text: whatever would act on a terminal is written as its escape."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def width(text: str) -> int:
    """The terminal cells that safe text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(0, int(wcswidth(text)))


def pad(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def clip(text: str, cells: int) -> str:
    """Safe text cut to a width, ending in `...` if any was lost."""
    if width(text) <= cells:
        return text
    text = text[:cells]
    while text and width(text) > cells - 3:
        text = text[:-1]
    return text + "..."


def wrap(text: str, cells: int) -> list[str]:
    """Safe text broken at spaces. A word that is too long, such as a path, stays whole."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and width(lines[-1]) + 1 + width(word) <= cells:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return lines


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
