"""Names each finding by what it is about, so that the name survives when lines move."""

import ast
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from promptlint.analysis.stack import on_deep_stack
from promptlint.config.settings import Settings
from promptlint.languages.python.parsing import parse_python
from promptlint.model.errors import SourceError
from promptlint.model.findings import Finding
from promptlint.model.spans import Span
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import PYTHON_SUFFIXES, Project

_Definition = tuple[str, int, int]  # its name, and its first and last lines


def with_fingerprints(findings: Iterable[Finding], project: Project, settings: Settings) -> Iterator[Finding]:
    """Findings that are alike in everything else are told apart by their order, so pass whole files, sorted."""

    def read(key: Input) -> list[_Definition]:
        with suppress(SourceError):
            if key[1].endswith(PYTHON_SUFFIXES):
                source, module = project.source(key[1]), project.modules.get(key[1])
                found = on_deep_stack(lambda: list(_definitions(module.scope.node if module else parse_python(source))))
                return sorted(found, key=lambda definition: definition[1])
        return []

    seen = Counter[tuple[str, ...]]()
    for finding in findings:
        span = finding.span
        definitions: list[_Definition] = project.results.get(("definitions", span.path), read)
        identity = (
            finding.code,
            settings.configured_path(span.path),
            ".".join(name for name, first, last in definitions if first <= span.line <= last),
            _first_line(span._replace(column=1, end_line=span.line + 1), project),
            _first_line(span, project),
            *(_first_line(step.span, project) for step in finding.trace[:1] if step.role == "source"),
        )
        seen[identity] += 1
        digest = hashlib.sha256(ascii((identity, seen[identity])).encode()).hexdigest()
        yield replace(finding, fingerprint=digest[:32])


def _first_line(span: Span, project: Project) -> str:
    """The start of a span, without the spacing and quotes that a formatter may change."""
    try:
        text = project.source(span.path).excerpt(span)
    except SourceError:
        return ""
    return "".join(text.partition("\n")[0].split()).replace("'", '"').rstrip(",")


def _definitions(tree: ast.AST) -> Iterator[_Definition]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node.lineno, node.end_lineno or node.lineno
        pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
