"""Prints the figures of docs/accuracy.md, from a list of applications and a label for each error and warning.

python benchmarks/accuracy/measure.py CHECKOUTS [--sample FOLDER]

The sample's `applications.txt` has one `OWNER/NAME==COMMIT` a line. CHECKOUTS/NAME holds that commit, and is fetched
from GitHub if it is missing. Its code is only read. A finding that `labels.tsv` lacks is added to it with no verdict,
and one that is no longer reported is removed. Until every verdict is filled in, the exit status is 1.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from promptlint.cli.shared import open_project
from promptlint.model.findings import Severity
from promptlint.providers import model_for
from promptlint.run.layouts import analyse
from promptlint.run.review import review

VERDICTS = ("pays", "gains-nothing", "false")
DATE_RULE = "PCH102"


class Label(NamedTuple):
    application: str
    place: str
    code: str
    level: str
    verdict: str
    reason: str

    @property
    def finding(self):
        return self.application, self.place, self.code

    @property
    def group(self):
        return "Dates" if self.code == DATE_RULE else f"{self.level.capitalize()}s"


def checkout(application, checkouts):
    repository, commit = application.split("==")
    folder = checkouts / repository.split("/")[1]
    if not folder.exists():
        checkouts.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=checkouts) as scratch:
            fetch = ("fetch", "--quiet", "--depth=1", f"https://github.com/{repository}.git", commit)
            subprocess.run(["git", "init", "--quiet", "tree"], cwd=scratch, check=True)
            for command in (fetch, ("checkout", "--quiet", commit)):
                subprocess.run(["git", *command], cwd=Path(scratch, "tree"), check=True)
            Path(scratch, "tree").rename(folder)
    return folder


def measure(folder):
    """An unfilled label for each error and warning, and the counts of notes and calls."""
    scope, settings = open_project([folder])
    analysis = analyse(scope.project, settings, scope.given)
    report, labels = review(analysis, scope, settings, fixes="none"), {}
    for found in sorted(report.findings, key=lambda found: -found.severity.rank):
        label = Label(
            folder.name, f"{found.span.path}:{found.span.line}", found.code, found.severity, "", found.message
        )
        if found.severity is not Severity.NOTE:
            labels.setdefault(label.finding, label)
    calls = {span for span in analysis.calls if span.path in scope.given}
    models = ((layout.sink, model_for(layout, settings)) for layout in analysis.layouts)
    with_floor = calls & {sink for sink, model in models if model.floor_known or model.activation == "none"}
    notes = sum(found.severity is Severity.NOTE for found in report.findings)
    counts = Counter(calls=len(calls), with_floor=len(with_floor), not_read=report.calls_not_read, notes=notes)
    return sorted(labels.values()), counts


def with_verdicts(labels, file):
    """The labels with what the file says of them. The file is brought up to date."""
    lines = file.read_text(encoding="utf-8").splitlines()[1:] if file.exists() else []
    known = {label.finding: label for label in map(Label._make, csv.reader(lines, dialect="excel-tab"))}
    labels = [known.get(label.finding, label)._replace(level=label.level) for label in labels]
    with file.open("w", encoding="utf-8", newline="") as output:
        csv.writer(output, dialect="excel-tab", lineterminator="\n").writerows([Label._fields, *labels])
    return labels


def share(part, whole):
    return f"{part / whole:.0%}" if whole else "-"


def figures(labels, counts):
    yield "| | Findings | Worth acting on | Gain nothing | False | Share worth acting on |"
    yield "|---|---|---|---|---|---|"
    for group in ("Errors", "Warnings", "Dates"):
        verdicts = Counter(label.verdict for label in labels if label.group == group)
        cells = (
            group,
            verdicts.total(),
            *map(verdicts.__getitem__, VERDICTS),
            share(verdicts["pays"], verdicts.total()),
        )
        yield f"| {' | '.join(map(str, cells))} |"
    calls, with_floor = counts["calls"], counts["with_floor"]
    yield ""
    yield f"Of {calls} calls, the floor is known for {with_floor} ({share(with_floor, calls)})."
    yield f"Calls not read: {counts['not_read']}. Notes, which are not labelled: {counts['notes']}."


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--sample", type=Path, default=Path(__file__).parent, metavar="FOLDER")
    options = parser.parse_args()
    labels, counts = [], Counter()
    for application in (options.sample / "applications.txt").read_text(encoding="utf-8").split():
        found, counted = measure(checkout(application, options.checkouts))
        print(f"{application}: {len(found)} errors and warnings, {dict(counted)}", file=sys.stderr)
        labels += found
        counts += counted
    labels = with_verdicts(labels, options.sample / "labels.tsv")
    if unread := sum(label.verdict not in VERDICTS for label in labels):
        raise SystemExit(f"{options.sample / 'labels.tsv'}: {unread} rows need a verdict: {', '.join(VERDICTS)}")
    print(*figures(labels, counts), sep="\n")


if __name__ == "__main__":
    main()
