"""What `promptlint check` does for `--fix` and `--diff`."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from promptlint.cli.shared import warn
from promptlint.config.selection import expand
from promptlint.model.findings import Finding, Report, Severity
from promptlint.model.spans import Problem
from promptlint.reports import diff
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, plural
from promptlint.run import fixed_files
from promptlint.run.fix_rounds import Lint, fix_in_memory
from promptlint.workspace.discovery import Scope


class Choice(NamedTuple):
    """Which fixes to apply."""

    unsafe: bool
    selectors: Iterable[str] = ()  # a note is fixed only if one of these names its rule
    paths: Collection[str] = ()  # if given, the only files that may change

    def takes(self, finding: Finding) -> bool:
        assert finding.fix
        is_named = finding.severity is not Severity.NOTE or (finding.code,) in map(expand, self.selectors)
        is_within = not self.paths or all(edit.span.path in self.paths for edit in finding.fix.edits)
        return is_named and is_within and (self.unsafe or finding.fix.safety == "safe")


def fix_files(scope: Scope, report: Report, lint: Lint, choice: Choice) -> tuple[Scope, Report]:
    """Writes the fixes. Returns what is left to report."""
    outcome, places = fix_in_memory(scope, report, lint, choice.takes), Places(scope.project)
    written, problems, count = dict[str, str](), [], 0
    for change in outcome.changes:
        try:
            fixed_files.write_all(scope.project.root, change.before, change.after)
        except fixed_files.NotWritten as error:
            problems.append(Problem(error.path, 1, f"not fixed, nor the files that share its fix: {error.cause}"))
            continue
        written |= change.after
        count += len(change.findings)
        for finding in change.findings:
            assert finding.fix
            warn(f"{places.path(finding.span.path)}: fixed {finding.code}: {finding.fix.title}")
    if count:
        warn(f"Fixed {plural(count, 'finding')} in {plural(len(written), 'file')}.")
    if not problems:
        return outcome.scope, outcome.report
    scope = scope.with_overlays(written)
    report = lint(scope)
    return scope, replace(report, problems=(*report.problems, *problems))


def fix_buffer(scope: Scope, report: Report, lint: Lint, choice: Choice) -> tuple[Scope, Report]:
    """Applies the fixes that need no file but the one on standard input."""
    outcome = fix_in_memory(scope, report, lint, choice._replace(paths=scope.project.overlays).takes)
    return outcome.scope, outcome.report


def as_diff(scope: Scope, report: Report, lint: Lint, choice: Choice, style: Style) -> str:
    """All the fixes, safe and unsafe."""
    outcome = fix_in_memory(scope, report, lint, choice._replace(unsafe=True).takes)
    places, lines = Places(scope.project), []
    for change in outcome.changes:
        lines += [diff.label(finding, places.path(finding.span.path), style) for finding in change.findings]
        for path in sorted(change.after):
            old, new = change.before[path], change.after[path]
            if path not in scope.project.overlays:
                old, new = fixed_files.as_saved(scope.project.root, path, new)
            lines += diff.of_file(places.path(path), old, new, style, sys.stdout.isatty())
    warn(diff.summary(outcome.fixed, outcome.report.findings))
    return "".join(lines)
