"""Money, shares and tables, for a terminal."""

from collections.abc import Iterable, Sequence

from promptlint.model.money import dollar_range as dollar_range
from promptlint.model.money import dollars as dollars
from promptlint.reports.terminal import Style, clip, pad, safe, width, wrap

_LEAST_PLACE = 12  # cells: the end of a file's name, and its line


def unit_price(amount: float | None) -> str:
    if amount is None:
        return "?"
    return f"${amount:.2f}" if round(amount, 2) == round(amount, 4) else f"${round(amount, 4):g}"


def duration(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} seconds"


def percent(share: float) -> str:
    return f"{share:.1%}"


def short_count(count: int) -> str:
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= max(size, 10_000):
            return f"{count / size:,.1f}{suffix}"
    return f"{count:,}"


def some_of(names: Iterable[str], most: int = 5) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most:,} more" if distinct[most:] else "")


def table(rows: Sequence[Sequence[str]], align: str, style: Style) -> list[str]:
    """The first row is the heading. `align` has `<` or `>` for each column."""
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(
            pad(cell, size) if side == "<" else " " * (size - width(cell)) + cell
            for cell, size, side in zip(row, widths, align, strict=True)
        ).rstrip()
        for row in cells
    ]
    return [style.paint(lines[0], bold=True), *lines[1:]]


def fitted_table(rows: Sequence[Sequence[str]], align: str, style: Style, places: int = 1) -> list[str]:
    """A table within the width. Its first columns hold places, which lose their start if they must."""
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    room = style.columns - sum(widths[places:]) - 2 * (len(widths) - 1)
    while sum(widths[:places]) > max(room, places * _LEAST_PLACE):
        widths[widths.index(max(widths[:places]))] -= 1
    fitted = [[*(clip(row[at][::-1], widths[at])[::-1] for at in range(places)), *row[places:]] for row in cells]
    return table(fitted, align, style)


def paragraph(text: str, style: Style, lead: str = "") -> list[str]:
    """Wrapped text, hanging from a lead such as a bullet."""
    lines = wrap(safe(text), style.columns - len(lead))
    return [(" " * len(lead) if number else lead) + line for number, line in enumerate(lines)]
