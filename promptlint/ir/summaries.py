"""What is kept of a file between runs, so that it is lowered again only if a prompt needs it."""

import json
from typing import NamedTuple

from promptlint.ir.index import terms_of
from promptlint.ir.scopes import File
from promptlint.model.errors import SourceError
from promptlint.model.spans import Problem

HAS_DIRECTIVE = "#promptlint"  # the term of a file that may hold a suppression comment


class Summary(NamedTuple):
    terms: list[str]
    problems: list[Problem]  # with its syntax


def of(file: File | SourceError) -> Summary:
    if isinstance(file, SourceError):
        return Summary([], [Problem(file.path, file.line, file.message)])
    directive = [HAS_DIRECTIVE] if "promptlint:" in file.source.text else []
    return Summary([*sorted(terms_of(file)), *directive], list(file.module.problems))


def encode(summary: Summary) -> bytes:
    return json.dumps(summary, separators=(",", ":")).encode()


def decode(data: bytes) -> Summary:
    terms, problems = json.loads(data)
    return Summary(terms, [Problem(*problem) for problem in problems])
