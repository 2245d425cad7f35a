"""Fixes as a unified diff, which `git apply` and `patch` take as it is."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff

from promptlint.model.findings import Finding, Severity
from promptlint.reports.terminal import Style, plural, safe

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def label(finding: Finding, path: str, style: Style) -> str:
    assert finding.fix
    line = f"# {path}: {finding.code}, {finding.fix.safety} fix: {finding.fix.title}"
    gain = f"#   {safe(finding.fix_gain)}\n" if finding.fix_gain else ""
    return f"{style.paint(safe(line), bold=True)}\n{gain}"


def summary(fixed: Sequence[Finding], left: Sequence[Finding]) -> str:
    """Accounts for every finding, so that an empty patch is not taken for a clean run."""
    notes = sorted({finding.code for finding in left if finding.fix})
    unfixed = [finding for finding in left if finding.fix is None]
    by_hand = sum(finding.severity is not Severity.NOTE for finding in unfixed)
    flags = "--fix --unsafe-fixes" if any(one.fix and one.fix.safety == "unsafe" for one in fixed) else "--fix"
    sentences = [f"`{flags}` would fix {plural(len(fixed), 'finding')}."] if fixed else []
    if by_hand:
        sentences.append(f"{plural(by_hand, 'finding')} would be left to fix by hand: `promptlint check` says how.")
    if len(unfixed) > by_hand:
        sentences.append(f"{plural(len(unfixed) - by_hand, 'note')} would have no fix.")
    if notes:
        sentences.append(f"Notes are fixed only when their rule is named: `--select {','.join(notes)}`.")
    return " ".join(sentences) or "There are no findings."


def of_file(path: str, before: str, after: str, style: Style, for_terminal: bool) -> Iterator[str]:
    """Only a terminal gets escapes in place of control characters: a patch needs the text itself."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    old_name, new_name = (f"{side}/{safe(path)}" + "\t" * (" " in path) for side in "ab")
    for line in unified_diff(old, new, old_name, new_name):
        text = line.removesuffix("\n")
        if for_terminal:
            text = "\t".join(map(safe, text.removesuffix("\r").split("\t")))
        yield (style.paint(text, _COLOURS[line[0]]) if line[0] in _COLOURS else text) + "\n"
        if not line.endswith("\n"):
            yield "\\ No newline at end of file\n"
