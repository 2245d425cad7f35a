"""Writes a report in each output format. A format is `render` in the module of its name."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptlint.model.findings import Report
    from promptlint.reports.places import Places
    from promptlint.reports.terminal import Style


def render(report: "Report", places: "Places", format: str, style: "Style", statistics: bool = False) -> str:
    if statistics:
        from promptlint.reports import counts

        return counts.as_json(report, places) if format == "json" else counts.as_text(report, places, style)
    output: str = import_module(f"promptlint.reports.{format}").render(report, places, style)
    return output
