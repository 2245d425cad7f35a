"""Names each finding by what it is about, so that the name survives when lines move. Baselines store these names."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from promptlint.analysis.stack import on_deep_stack
from promptlint.config.settings import Settings
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File, Scope
from promptlint.languages import syntax_of
from promptlint.model.errors import SourceError
from promptlint.model.findings import Finding
from promptlint.model.spans import Span
from promptlint.workspace.project import Project

Identity = tuple[str, ...]
_Definition = tuple[str, int, int]  # its name, and its first and last lines


def with_fingerprints(findings: Iterable[Finding], project: Project, settings: Settings) -> Iterator[Finding]:
    """Findings that are alike in everything else are told apart by their order, so pass whole files, sorted."""
    seen = Counter[Identity]()
    for finding in findings:
        identity = (
            finding.code,
            *place_identity(finding.span, project, settings),
            *(spelling(step.span, project) for step in finding.trace[:1] if step.role == "source"),
        )
        seen[identity] += 1
        yield replace(finding, fingerprint=fingerprint(identity, seen[identity]))


def fingerprint(identity: Identity, occurrence: int) -> str:
    return hashlib.sha256(ascii((identity, occurrence)).encode()).hexdigest()[:32]


def place_identity(span: Span, project: Project, settings: Settings) -> Identity:
    """Its file, the definitions around it, its line, and its own text."""

    def read() -> list[_Definition]:
        with suppress(SourceError):
            if syntax := syntax_of(span.path):
                source, lowered = project.source(span.path), project.lowered.get(span.path)
                return on_deep_stack(lambda: _definitions(lowered if type(lowered) is File else File(source, syntax)))
        return []

    definitions: list[_Definition] = project.results.get(("definitions", span.path), read)
    return (
        settings.configured_path(span.path),
        ".".join(name for name, first, last in definitions if first <= span.line <= last),
        spelling(span._replace(column=1, end_line=span.line + 1), project),
        spelling(span, project),
    )


def spelling(span: Span, project: Project) -> str:
    """The first line of a span, without the spacing and quotes that a formatter may change."""
    try:
        text = project.source(span.path).excerpt(span)
    except SourceError:
        return ""
    return "".join(text.partition("\n")[0].split()).replace("'", '"').rstrip(",")


def spellings_in(path: str, project: Project) -> list[str]:
    """Of all in a file that can be the source of a value."""

    def read() -> list[str]:
        pending: list[nodes.Node] = []
        with suppress(SourceError):
            if syntax := syntax_of(path):
                pending.append(on_deep_stack(lambda: syntax.lower(project.source(path))))
        for node in pending:
            pending += shapes.children(node)
            pending += chain(*shapes.blocks_of(node))
            pending += node.body if isinstance(node, nodes.Module | nodes.Function | nodes.Class) else ()
        kinds = nodes.Name | nodes.Field | nodes.Index | nodes.Call | nodes.Parameter
        return sorted({spelling(node.span, project) for node in pending if isinstance(node, kinds)})

    found: list[str] = project.results.get(("spellings", path), read)
    return found


def _definitions(file: File) -> list[_Definition]:
    scopes = (scope for scope in file.scopes.values() if scope.parent and not scope.is_closure)
    found = ((_written_name(scope), scope.node.span.line, scope.node.span.end_line) for scope in scopes)
    return sorted(found, key=lambda definition: definition[1])


def _written_name(scope: Scope) -> str:
    """The IR has names of its own for constructors and the like, where a fingerprint has `__init__`."""
    written = scope.name.startswith("<") and re.search(r"(\w+)\s*[(\[]", scope.file.source.line(scope.node.span.line))
    return written[1] if written else scope.name.partition("#")[0] or scope.name
