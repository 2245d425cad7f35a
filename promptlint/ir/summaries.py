"""What is kept of a file between runs, so that it is lowered again only if a prompt needs it."""

import json
from collections.abc import Iterable, Iterator, Sequence

from promptlint.model.spans import Problem
from promptlint.workspace.project import Project

HAS_DIRECTIVE = "#promptlint"  # the term of a file that may hold a suppression comment
_HAS_PROBLEM = "#problem"


def encode(terms: Iterable[str], problems: Sequence[Problem]) -> bytes:
    """The problems are those with its syntax."""
    return json.dumps([sorted([*terms, *[_HAS_PROBLEM] * bool(problems)]), problems], separators=(",", ":")).encode()


def terms_in(summary: bytes) -> list[str]:
    terms: list[str] = json.loads(summary)[0]
    return terms


def problems_in(project: Project, paths: Iterable[str]) -> Iterator[Problem]:
    for path in sorted(set(project.summarised_with(_HAS_PROBLEM)).intersection(paths)):
        project.record(("file", path))
        yield from (Problem(*problem) for problem in json.loads(project.summaries[path])[1])
