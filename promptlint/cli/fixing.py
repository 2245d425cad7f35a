"""What `promptlint check` does for `--fix` and `--diff`."""

import sys
from collections.abc import Collection
from dataclasses import replace

from promptlint.cli.shared import warn
from promptlint.fixes import files
from promptlint.fixes.change_sets import change_sets
from promptlint.fixes.rounds import Lint, Outcome, fix_in_memory
from promptlint.model.findings import Report
from promptlint.model.spans import Problem
from promptlint.reports import diff
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, plural
from promptlint.workspace.discovery import Scope


def fix_files(scope: Scope, report: Report, lint: Lint, unsafe: bool) -> tuple[Scope, Report]:
    """Writes the fixes. Returns what is left to report."""
    outcome, places = _confirmed(scope, report, lint, unsafe), Places(scope.project)
    written, problems, count = dict[str, str](), [], 0
    for change in change_sets(outcome.applied):
        try:
            files.write_all(scope.project.root, change.before, change.after)
        except files.NotWritten as error:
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


def fix_buffer(scope: Scope, report: Report, lint: Lint, unsafe: bool) -> tuple[Scope, Report]:
    """Applies the fixes that need no file but the one on standard input."""
    outcome = _confirmed(scope, report, lint, unsafe, only=scope.project.overlays)
    return outcome.scope, outcome.report


def as_diff(scope: Scope, report: Report, lint: Lint, style: Style) -> str:
    """All the fixes, safe and unsafe."""
    outcome, places, lines = _confirmed(scope, report, lint, unsafe=True), Places(scope.project), []
    for change in change_sets(outcome.applied):
        lines += [diff.label(finding, places.path(finding.span.path), style) for finding in change.findings]
        for path in sorted(change.after):
            old, new = change.before[path], change.after[path]
            if path not in scope.project.overlays:
                old, new = files.as_saved(scope.project.root, path, new)
            lines += diff.of_file(places.path(path), old, new, style, sys.stdout.isatty())
    count, left = len(outcome.applied), len(outcome.report.findings)
    unsafe = sum(step.finding.fix is not None and step.finding.fix.safety == "unsafe" for step in outcome.applied)
    flags = "--fix --unsafe-fixes" if unsafe else "--fix"
    warn(
        f"`{flags}` would fix {plural(count, 'finding')}, and leave {left:,}." if count else "There is nothing to fix."
    )
    return "".join(lines)


def _confirmed(scope: Scope, report: Report, lint: Lint, unsafe: bool, only: Collection[str] = ()) -> Outcome:
    outcome = fix_in_memory(scope, report, lint, unsafe, only)
    for finding in outcome.rejected:
        path = Places(scope.project).path(finding.span.path)
        warn(f"{path}: {finding.code} is not fixed: a second analysis did not confirm its fix")
    return outcome
