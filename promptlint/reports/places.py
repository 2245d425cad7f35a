"""Places as users see them: from the working directory, and by cell in a notebook."""

import os
from pathlib import Path
from typing import NamedTuple

from promptlint.config.gitignore import repository_of
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem, Span
from promptlint.workspace.project import Project


class Place(NamedTuple):
    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def file(self) -> str:
        return self.path if self.cell is None else f"{self.path}:cell {self.cell}"

    def without_cell(self) -> "Place":
        """For readers that know nothing of cells, a place in a notebook is the start of its file."""
        return self if self.cell is None else Place(self.path, None, 1, 1, 1, 1)

    def with_cell(self, message: str) -> str:
        """A message that says what `without_cell` loses."""
        return message if self.cell is None else f"cell {self.cell}, line {self.line}: {message}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Places:
    def __init__(self, project: Project, start: Path | None = None) -> None:
        self._project = project
        self._start = start

    def from_repository(self) -> "Places":
        """CI services name files from the top of the repository, wherever the job runs."""
        return Places(self._project, repository_of(self._project.root))

    def path(self, path: str) -> str:
        return Path(os.path.relpath(self._project.root / path, self._start)).as_posix()

    def source(self, path: str) -> SourceFile:
        """A file's text; empty if it cannot be read."""
        try:
            return self._project.source(path)
        except SourceError:
            return SourceFile(path, "")

    def of(self, span: Span) -> Place:
        cell, line = self.source(span.path).in_cell(span.line) if span.path.endswith(".ipynb") else (None, span.line)
        return Place(self.path(span.path), cell, line, span.column, line + span.end_line - span.line, span.end_column)

    def of_problem(self, problem: Problem) -> Place:
        return self.of(Span(problem.path, problem.line, 1, problem.line, 1))

    def describe(self, problem: Problem) -> str:
        place = self.of_problem(problem)
        return f"{place.file}:{place.line}: {'error' if problem.fatal else 'warning'}: {problem.message}"
