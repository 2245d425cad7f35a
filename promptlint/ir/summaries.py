"""What is kept of a file between runs, so that it is lowered again only if a prompt needs it."""

import json
from collections.abc import Iterable, Iterator, Sequence

from promptlint.model.spans import Problem
from promptlint.workspace.project import Project

HAS_DIRECTIVE = "#promptlint"  # the term of a file that may hold a suppression comment
_HAS_PROBLEM = "#problem"


def encode(terms: Iterable[str], problems: Sequence[Problem], folds: Sequence[Sequence[int]] = ()) -> bytes:
    """The problems are those with its syntax."""
    lines = sorted([*terms, *[_HAS_PROBLEM] * bool(problems)]), problems, folds
    return "\n".join(json.dumps(line, separators=(",", ":")) for line in lines).encode()


def terms_in(summary: bytes) -> list[str]:
    terms: list[str] = json.loads(summary.partition(b"\n")[0])
    return terms


def folds_in(summary: bytes) -> list[list[int]]:
    folds: list[list[int]] = json.loads(summary.rpartition(b"\n")[2])
    return folds


def problems_in(project: Project, paths: Iterable[str]) -> Iterator[Problem]:
    for path in sorted(set(project.summarised_with(_HAS_PROBLEM)).intersection(paths)):
        project.record(("file", path))
        yield from (Problem(*problem) for problem in json.loads(project.summaries[path].split(b"\n")[1]))
