"""Plans the edits that cure findings. Files are read only through the project, and only `files` writes."""

from collections.abc import Iterable

from promptlint.config.settings import Settings
from promptlint.model.findings import Finding
from promptlint.workspace.project import Project

FIXABLE = ("PCH101", "PCH102", "PCH103", "PCH104", "PCH105", "PCH201", "PCH401", "PCH402")


def attach(findings: Iterable[Finding], project: Project, settings: Settings) -> list[Finding]:
    """The findings, each with its fix or with the reason why it has none."""
    findings = list(findings)
    if not any(finding.code in FIXABLE for finding in findings):
        return findings
    from promptlint.fixes.planning import with_fix

    return [with_fix(one, findings, project, settings) if one.code in FIXABLE else one for one in findings]
