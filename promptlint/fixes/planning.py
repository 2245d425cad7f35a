"""Gives a finding its fix, or advice that says which lines to move and why no edit is offered."""

import os
from collections.abc import Sequence
from dataclasses import replace

from promptlint.config.settings import Settings
from promptlint.fixes import advice, marking, ordering, relocation, swapping
from promptlint.fixes.code import Codebase, Unfixable
from promptlint.model.errors import SourceError, describe_failure
from promptlint.model.findings import Finding, Fix, Severity
from promptlint.workspace.project import Project


def with_fix(finding: Finding, others: Sequence[Finding], project: Project, settings: Settings) -> Finding:
    if finding.severity is Severity.NOTE:  # nothing is to be gained
        return finding
    try:
        fix = _plan(finding, others, Codebase(project), settings)
        for path in {edit.span.path for edit in fix.edits} - {finding.span.path}:
            if settings.excludes(path):
                raise Unfixable(f"it would change {path}, which is excluded")
        return replace(finding, fix=fix)
    except Unfixable as refusal:
        reason = str(refusal)
    except (SourceError, SyntaxError, RecursionError):
        reason = "the code around it has a form that is not edited"
    except Exception as error:  # a fault in a fix must not cost the finding
        if os.environ.get("PROMPTLINT_DEBUG"):
            raise
        return replace(finding, help=f"{finding.help} There is no automatic fix, after an {describe_failure(error)}")
    return replace(finding, help=f"{finding.help} {advice.by_hand(finding, reason)}")


def _plan(finding: Finding, others: Sequence[Finding], codebase: Codebase, settings: Settings) -> Fix:
    match finding.code:
        case "PCH105":
            return ordering.plan(finding, codebase)
        case "PCH201":
            return swapping.plan(finding, codebase)
        case "PCH401" | "PCH402":
            return marking.plan(finding, codebase, settings)
    return relocation.plan(finding, codebase, others)
