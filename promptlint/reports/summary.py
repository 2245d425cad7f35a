"""Sentences that several formats share."""

from collections import Counter

from promptlint.model.findings import Finding, Report, Severity
from promptlint.reports.places import Places
from promptlint.reports.terminal import Style, plural, safe


def remarks(finding: Finding) -> list[str]:
    """What a finding says besides its message and help."""
    lines = list(finding.notes)
    if finding.dollars_per_million and finding.dollars_per_million[1] > 0:
        low, high = (f"${amount:,.{0 if amount >= 10 else 2}f}" for amount in finding.dollars_per_million)
        lines.append(f"This costs about {low if low == high else f'{low} to {high}'} per million requests.")
    if finding.other_calls:
        lines.append(f"The same cause reaches {plural(finding.other_calls, 'other call')}.")
    return lines


def full_message(finding: Finding) -> str:
    """Safe text, with a line for each part."""
    return "\n".join(map(safe, [finding.message, *remarks(finding), f"help: {finding.help}"]))


def coverage(report: Report) -> str:
    """Said even of a clean run, so that it cannot be mistaken for one that understood nothing."""

    def unless_none(count: int, words: str) -> str:
        return f", {count:,} {words}" if count else ""

    prompts = f"{plural(report.prompts, 'prompt')} in {plural(report.files, 'file')}"
    prompts += f", {report.prompts_fully_known:,} fully known"
    prompts += unless_none(report.prompts_with_model, "with a model") + unless_none(
        report.prompts_cut_short, "cut short"
    )
    calls = plural(report.calls, "LLM call") + unless_none(report.calls_not_read, "not read") if report.calls else ""
    accepted = f"{plural(report.in_baseline, 'finding')} in the baseline" if report.in_baseline else ""
    return "; ".join(filter(None, (prompts, calls, accepted)))


def closing_lines(report: Report, places: Places, style: Style) -> list[str]:
    """The problems, the totals and the coverage."""
    lines = [style.paint(safe(places.describe(p)), "red" if p.fatal else "yellow") for p in report.problems]
    levels = Counter(finding.severity for finding in report.findings)
    if levels:
        totals = ", ".join(plural(levels[level], level) for level in reversed(Severity) if levels[level])
        lines.append(style.paint(f"Found {totals}.", bold=True) + _fixable(report))
    return [*lines, coverage(report)]


def _fixable(report: Report) -> str:
    """Notes are left out, as `--fix` leaves them alone."""
    fixes = Counter(one.fix.safety for one in report.findings if one.fix and one.severity is not Severity.NOTE)
    flags = {"safe": "--fix", "unsafe": "--fix --unsafe-fixes"}
    offers = [f"{count:,} fixable with `{flags[safety]}`" for safety, count in sorted(fixes.items())]
    return f" {', '.join(offers)}." if offers else ""
