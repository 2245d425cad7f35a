"""Counts the errors and warnings of some projects that get an edit, and prints each edit to be read.

python benchmarks/fix_share.py PROJECT... > fixes.diff
"""

import difflib
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

RULES = "PCH1,PCH201,PCH401,PCH402,PCH407"
LONGEST_RUN = 300  # seconds


def findings(project: Path) -> list[dict]:
    options = ("--no-cache", "--format", "json", "--select", RULES, "--min-severity", "warning")
    command = [sys.executable, "-m", "promptlint", "check", *options]
    output = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False, timeout=LONGEST_RUN)
    return json.loads(output.stdout)["findings"]


def edited(text: str, edits: list[dict]) -> str:
    lines = text.split("\n")

    def offset(line: int, column: int) -> int:
        return sum(len(one) + 1 for one in lines[: line - 1]) + column - 1

    for edit in sorted(edits, key=lambda edit: (edit["line"], edit["column"]), reverse=True):
        start, end = offset(edit["line"], edit["column"]), offset(edit["end_line"], edit["end_column"])
        text = text[:start] + edit["text"] + text[end:]
    return text


def faults(path: str, text: str) -> Counter[str]:
    """Syntax errors and undefined names."""
    if not path.endswith(".py"):
        return Counter()
    options = ("--isolated", "--target-version", "py314", "--select", "F821", "--output-format", "json")
    command = [sys.executable, "-m", "ruff", "check", *options, "-"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return Counter(fault["message"] for fault in json.loads(output.stdout))


def measure(project: Path) -> Counter[str]:
    counts = Counter[str]()
    for finding in findings(project):
        code, fix = finding["code"], finding["fix"]
        counts.update({"all": 1, "all with an edit": int(bool(fix)), code: 1, f"{code} with an edit": int(bool(fix))})
        print(f"# {project.name}/{finding['path']}:{finding['line']} {code}:", fix["gain"] if fix else finding["help"])
        for path in sorted({edit["path"] for edit in fix["edits"]}) if fix else ():
            old = (project / path).read_text(encoding="utf-8-sig")
            new = edited(old, [edit for edit in fix["edits"] if edit["path"] == path])
            print(*difflib.unified_diff(old.split("\n"), new.split("\n"), path, path, lineterm=""), sep="\n")
            counts["new syntax errors and undefined names"] += (faults(path, new) - faults(path, old)).total()
    return counts


def main() -> None:
    total = Counter({"new syntax errors and undefined names": 0})
    for project in map(Path, sys.argv[1:]):
        try:
            counts = measure(project)
        except subprocess.TimeoutExpired:
            counts = Counter({"projects that took too long": 1})
        print(project.name, dict(+counts), file=sys.stderr, flush=True)
        total.update(counts)
    for name, count in sorted(total.items()):
        print(f"{count:5} {name}", file=sys.stderr)


if __name__ == "__main__":
    main()
