"""`promptlint changes` as a review comment. Whatever comes from the checked project stays text in it."""

import re
from collections.abc import Iterator, Sequence

from promptlint.changes import wording
from promptlint.changes.effects import Changes, Effect
from promptlint.changes.git import Base
from promptlint.model.findings import Finding
from promptlint.reports.places import Places
from promptlint.reports.terminal import clip, safe

# GitHub takes 65,536 characters in a comment.
_MAX_ROWS = 40
_MAX_FINDINGS = 15
_MAX_CODE = 200
_PLAIN_WORD = re.compile(r"\(?[-+]?\$?(?:[^\W_]|[-,'%]|\.(?=\d))*[).,:;?]*")


def render(changes: Changes, base: Base, failures: Sequence[str]) -> str:
    lines = [f"### Prompt caching: {_prose(_lowered(wording.headline(changes)))}", ""]
    if failures:
        lines += [f"**Failed:** {_prose('; '.join(failures))}.", ""]
    if changes.effects:
        lines += [*_table(changes), ""]
    lines += _findings("New findings", changes.new_findings, changes.after.places, advise=True)
    lines += _findings("Fixed findings", changes.fixed_findings, changes.before.places, advise=False)
    return "\n".join([*lines, " ".join(map(_prose, wording.notes(changes, base))), ""])


def _table(changes: Changes) -> Iterator[str]:
    yield _row(["Prompt", "Model", "Status", *(name.capitalize() for name in wording.FIGURES), "Change"])
    yield _row(["---"] * 3 + ["--:"] * (len(wording.FIGURES) + 1))
    for effect, (name, call) in zip(changes.effects[:_MAX_ROWS], wording.names(changes), strict=False):
        prompt = _code(name) + (f", sent at {_code(call)}" if call else "")
        models = " → ".join(map(_code, wording.models(effect)))
        status = f"**{wording.status(effect)}**" if effect.loses_cache else wording.status(effect)
        yield _row([prompt, models, status, *_figures(effect), _prose(wording.signed(effect.monthly_change))])
    if more := changes.effects[_MAX_ROWS:]:
        change = wording.signed(sum(effect.monthly_change or 0 for effect in more))
        yield _row([f"{len(more):,} more", "", "", *[""] * len(wording.FIGURES), _prose(change)])


def _figures(effect: Effect) -> Iterator[str]:
    sides = [wording.figures(side) for side in (effect.before, effect.after) if side]
    for values in zip(*sides, strict=True):
        yield " → ".join(map(_prose, dict.fromkeys(values)))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _findings(title: str, findings: Sequence[Finding], places: Places, advise: bool) -> list[str]:
    if not findings:
        return []
    lines = [f"**{title}**", ""]
    for finding in sorted(findings, key=lambda finding: -finding.severity.rank)[:_MAX_FINDINGS]:
        where = _code(wording.place(finding.span, places))
        said = f"{finding.message}. {finding.help}" if advise else f"{finding.message}."
        lines.append(f"- {finding.severity} {finding.code} at {where}: {_prose(said)}")
    if findings[_MAX_FINDINGS:]:
        lines.append(f"- {len(findings) - _MAX_FINDINGS:,} more")
    return [*lines, ""]


def _code(text: str) -> str:
    """No markup, link or mention is read in a code span. A bar would still end a table's cell."""
    text = clip(safe(text), _MAX_CODE).replace("|", "\\x7c")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _prose(sentence: str) -> str:
    """Our sentences quote code between backticks. Any other word that is not plain is quoted too."""
    parts = []
    for at, part in enumerate(re.split(r"(?<!\S)`([^`]+)`(?=[.,:;)]*(?:\s|$))", sentence)):
        if at % 2:
            parts.append(_code(part))
        else:
            words = part.split(" ")
            parts.append(" ".join(w.replace("$", "\\$") if _PLAIN_WORD.fullmatch(w) else _code(w) for w in words))
    return "".join(parts)


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
