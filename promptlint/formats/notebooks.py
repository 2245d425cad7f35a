"""Reads a Jupyter notebook as one Python file: its code cells in order, without IPython's own syntax."""

import json
import re
from typing import Any

from promptlint.formats import quoting
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile, with_newlines

_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_MAGICS_OVER_PYTHON = frozenset({"time", "timeit", "capture", "prun", "debug"})
_TIMED = re.compile(r"([ \t]*)%time (?=\s*\w)")
_IPYTHON_LINE = re.compile(
    r"(?P<indent>[ \t]*)"
    r"(?:(?P<target>[\w., ]+=[ \t]*)[!%]|[!%?]|[\w.*]+\?{1,2}[ \t]*$|(?:pip|conda|uv|cd|ls)[ \t]+[\w~/-])"
    r"(?:\\\n|.)*",
    re.MULTILINE,
)


def read_notebook(path: str, text: str) -> SourceFile:
    """Cells are numbered from 1, counting Markdown cells too. Raises `SourceError`."""
    codes, cells, line = [], [], 1
    for number, cell in enumerate(_cells(path, text), 1):
        if not isinstance(cell, dict):
            raise SourceError(path, 1, f"cell {number} of the notebook is not a JSON object")
        if cell.get("cell_type") != "code":
            continue
        lines = cell.get("source") or ""
        if not isinstance(lines, str | list) or not all(isinstance(part, str) for part in lines):
            raise SourceError(path, 1, f"the source of cell {number} is not text")
        codes.append(_python_in(with_newlines("".join(lines)) + "\n"))
        cells.append((line, number))
        line += codes[-1].count("\n")
    return SourceFile(path, "".join(codes), tuple(cells))


def _cells(path: str, text: str) -> list[Any]:
    try:
        notebook = json.loads(text) if text.strip() else {"cells": []}
    except (ValueError, RecursionError) as error:
        raise SourceError(path, 1, f"the notebook is not valid JSON: {error}") from None
    match notebook:
        case {"metadata": {"language_info": {"name": str(language)}}} | {
            "metadata": {"kernelspec": {"language": str(language)}}
        } if "python" not in language.lower():
            return []
        case {"cells": list(cells)}:
            return cells
    raise SourceError(path, 1, "the notebook has no list of `cells`; only format 4, which Jupyter saves, is read")


def _python_in(cell: str) -> str:
    """The cell with as many lines. A line within a string or brackets is never a magic."""
    if (magic := _CELL_MAGIC.match(cell)) and magic[1] not in _MAGICS_OVER_PYTHON:
        return "\n" * cell.count("\n")
    pieces, start = [], 0
    while start < len(cell):
        if timed := _TIMED.match(cell, start):
            pieces.append(f"{timed[1]}pass; ")
            start = timed.end()
        elif line := _IPYTHON_LINE.match(cell, start):
            stand_in = f"{line['target']}get_ipython()" if line["target"] else "pass" if line["indent"] else ""
            pieces.append(line["indent"] + stand_in + "\n" * line[0].count("\n"))
            start = line.end()
        try:
            end = quoting.outermost(cell, start, "\n") + 1
        except (quoting.Unterminated, RecursionError):
            end = len(cell)
        pieces.append(cell[start:end])
        start = end
    return "".join(pieces)
