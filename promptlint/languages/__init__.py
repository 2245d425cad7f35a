"""Parsing, lowering, library models and edits, for each language. Each is imported when it is first met."""

import posixpath
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from promptlint.ir.language import Syntax

if TYPE_CHECKING:
    from promptlint.analysis.protocols import Library

# The folder of each suffix, which is also the name of its syntax.
# Its `syntax.py` has `SYNTAX`, and its `library.py` has `LIBRARY`.
FOLDERS = {
    **dict.fromkeys((".py", ".ipynb"), "python"),
    **dict.fromkeys((".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"), "typescript"),
    **dict.fromkeys((".java", ".kt"), "jvm"),
}


def language_of(path: str) -> str | None:
    return FOLDERS.get(posixpath.splitext(path)[1])


def syntax_of(path: str) -> Syntax | None:
    return _syntax(folder) if (folder := language_of(path)) else None


@cache
def _syntax(folder: str) -> Syntax:
    syntax: Syntax = import_module(f"promptlint.languages.{folder}.syntax").SYNTAX
    return syntax


def library_of(language: str) -> "Library":
    library: Library = import_module(f"promptlint.languages.{language}.library").LIBRARY
    return library
