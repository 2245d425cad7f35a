"""Comments that switch rules off for a statement or a file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from promptlint.config.selection import expand
from promptlint.config.settings import Settings
from promptlint.ir.summaries import HAS_DIRECTIVE
from promptlint.languages.outlines import Outline, outline
from promptlint.model.errors import ConfigError, SourceError
from promptlint.model.findings import Edit, Finding
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem, Span
from promptlint.workspace.project import Project

_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_COMMENT = re.compile(
    r"(?:(?P<in_template>\{#|<!--|\{\{!-*)|(?P<opener>#|//|/\*|\*))[-+]?[ \t]*promptlint:[ \t]*"
    r"(?P<verb>[\w-]+)[ \t]*(?:\[(?P<selectors>[^\]]{0,500})\])?"
)


class Suppression(NamedTuple):
    line: int
    selector: str
    codes: tuple[str, ...]
    lines: range | None  # None for the whole file


class Suppressions:
    """Reads a file's comments when they are first needed, and remembers which of them hid a finding."""

    def __init__(self, project: Project, used: Iterable[tuple[str, int, str]] = ()) -> None:
        self._project = project
        self._files: dict[str, list[Suppression | Problem]] = {}
        self.used = set(used)  # the path, line and selector of each
        self._with_directives = set(project.summarised_with(HAS_DIRECTIVE))

    def hide(self, finding: Finding) -> bool:
        hiding = {
            (span.path, comment.line, comment.selector)
            for span in _places(finding)
            for comment in self._in_file(span.path)
            if isinstance(comment, Suppression)
            and finding.code in comment.codes
            and (comment.lines is None or span.line in comment.lines)
        }
        self.used |= hiding
        return bool(hiding)

    def malformed(self, paths: Iterable[str]) -> list[Problem]:
        return [comment for path in paths for comment in self._in_file(path) if isinstance(comment, Problem)]

    def unused(self, paths: Iterable[str], settings: Settings) -> list[Problem]:
        """Call it after `hide` has seen every finding. Comments for rules that are off are left in peace."""
        return [
            Problem(path, comment.line, f"unused suppression: nothing here is reported as {comment.selector}", False)
            for path in paths
            for comment in self._in_file(path)
            if isinstance(comment, Suppression)
            and (path, comment.line, comment.selector) not in self.used
            and any(settings.enabled(code, path) for code in comment.codes)
        ]

    def _in_file(self, path: str) -> list[Suppression | Problem]:
        if path not in self._files:
            self._files[path] = []
            if path in self._with_directives or path not in self._project.summaries:
                with suppress(SourceError):
                    self._files[path] = list(_read(self._project.source(path)))
        return self._files[path]


def suppression_edit(finding: Finding, project: Project) -> Edit | None:
    """An edit that hides a finding and leaves the prompt's text as it is; None if no file on its trace allows one."""
    directive = f"promptlint: ignore[{', '.join((finding.code, *finding.outranks))}]"
    for span in _places(finding):
        source = project.source(span.path)
        if span.path.endswith(_JINJA_SUFFIXES):
            # On a line of its own, the comment would add a line break to the prompt.
            start = source.text.rfind("{{", 0, source.offset(span.line, span.column) + 2)
            line, column = source.position(start)
            if start >= 0 and span.line in outline(source).statement(line):
                return Edit(Span(span.path, line, column, line, column), f"{{# {directive} #}}")
        elif above := (shape := outline(source)).comment_line(span.line):
            text = source.line(above)
            indent = text[: len(text) - len(text.lstrip())]
            return Edit(Span(span.path, above, 1, above, 1), f"{indent}{shape.comment_openers[0]} {directive}\n")
    return None


def _places(finding: Finding) -> list[Span]:
    return [finding.span, *(step.span for step in finding.trace)]


def _read(source: SourceFile) -> Iterator[Suppression | Problem]:
    if "promptlint:" not in source.text:
        return
    shape = outline(source)
    for match in _COMMENT.finditer(source.text):
        line, column = source.position(match.start())
        # Within a string, `#` and `//` are text. A template's own comment is still a comment.
        if not match["in_template"] and not (
            match["opener"] in shape.comment_openers and shape.in_comment(line, column)
        ):
            continue
        selectors = (match["selectors"] or "").replace(",", " ").split()
        if match["verb"] not in ("ignore", "ignore-file") or not selectors:
            message = "malformed suppression: write `promptlint: ignore[CODE]` or `promptlint: ignore-file[CODE]`"
            yield Problem(source.path, line, message, False)
            continue
        lines = _covered(source, shape, line) if match["verb"] == "ignore" else None
        for selector in selectors:
            try:
                yield Suppression(line, selector, expand(selector), lines)
            except ConfigError as error:
                yield Problem(source.path, line, f"suppression of an {error}", False)


def _covered(source: SourceFile, shape: Outline, line: int) -> range:
    """A comment covers the statement that it is in, or else the next one."""
    last = source.position(len(source.text))[0]
    target = next((number for number in range(line, last + 1) if shape.holds_code(number)), line)
    return shape.statement(target)
