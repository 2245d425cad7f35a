"""Where statements and comments lie in a file, as far as suppression comments need to know."""

from importlib import import_module
from typing import Protocol

from promptlint.languages.outlines.code import CodeOutline
from promptlint.languages.outlines.texts import YAML_SUFFIXES, TemplateOutline, YamlOutline
from promptlint.languages.python.outline import PythonOutline
from promptlint.model.source import SourceFile

# Languages with `//` and `/* */`, and the module whose `statements_and_comments(source)` gives `CodeOutline` its spans.
_CODE: dict[tuple[str, ...], str] = {
    (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"): "promptlint.languages.typescript.outline",
    (".java", ".kt"): "promptlint.languages.jvm.outline",
}


class Outline(Protocol):
    comment_openers: tuple[str, ...]  # the first opens a comment that runs to the end of the line

    def statement(self, line: int) -> range:
        """The lines of the statement that a line belongs to."""

    def holds_code(self, line: int) -> bool:
        """Whether a line is part of a statement, rather than blank or a comment between statements."""

    def in_comment(self, line: int, column: int) -> bool:
        """Whether a comment's opener at this place is outside every string."""

    def comment_line(self, line: int) -> int | None:
        """The line above which a new comment covers this one, and changes no text. None if there is no such line."""


def outline(source: SourceFile) -> Outline:
    if source.path.endswith((".py", ".ipynb", ".toml")):
        return PythonOutline(source)
    for suffixes, module in _CODE.items():
        if source.path.endswith(suffixes):
            return CodeOutline(source, *import_module(module).statements_and_comments(source))
    return YamlOutline(source) if source.path.endswith(YAML_SUFFIXES) else TemplateOutline(source)
