"""What `promptlint changes` shows on a terminal."""

from collections.abc import Iterator, Sequence

from promptlint.changes import wording
from promptlint.changes.effects import Changes, Effect
from promptlint.changes.git import Base
from promptlint.reports.concise import one_line
from promptlint.reports.figures import paragraph, table
from promptlint.reports.terminal import Style, clip, safe


def render(changes: Changes, base: Base, failures: Sequence[str], style: Style) -> str:
    lines = []
    for effect, (name, call) in zip(changes.effects, wording.names(changes), strict=True):
        lines += [*_prompt(effect, name + (f", sent at {call}" if call else ""), style), ""]
    for title, findings, side in (
        ("New findings", changes.new_findings, changes.after),
        ("Fixed findings", changes.fixed_findings, changes.before),
    ):
        if findings:
            lines += [style.paint(title, bold=True), *(f"  {one_line(f, side.places, style)}" for f in findings), ""]
    lines.append(style.paint(f"{wording.headline(changes)}.", bold=True))
    if failures:
        lines += [style.paint(line, "red") for line in paragraph(f"Failed: {'; '.join(failures)}.", style)]
    return "\n".join([*lines, *paragraph(" ".join(wording.notes(changes, base)), style), ""])


def _prompt(effect: Effect, name: str, style: Style) -> Iterator[str]:
    models = " -> ".join(clip(safe(model), 60) for model in wording.models(effect))
    status = style.paint(wording.status(effect), "red" if effect.loses_cache else "cyan", bold=True)
    yield f"{style.paint(safe(name), bold=True)}  {models}  {status}"
    nothing = ["-"] * len(wording.FIGURES)
    before, after = (wording.figures(side) if side else nothing for side in (effect.before, effect.after))
    amount = effect.monthly_change
    change = [""] * (len(nothing) - 1) + ["" if amount is None else wording.signed(amount)]
    rows = [("", "before", "after", ""), *zip(wording.FIGURES, before, after, change, strict=True)]
    yield from (f"  {line}" for line in table(rows, "<>>>", style))
