"""Makes harmless changes to copies of some projects, and prints each finding that comes or goes.

python benchmarks/invariance.py PROJECT...
"""

import argparse
import ast
import random
import shutil
import sys
import tempfile
import tokenize
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from harmless_changes import CHANGES

import promptlint


def python_files(project):
    """Those that this interpreter can parse. The others are left as they are."""
    files = {}
    for path in sorted(project.rglob("*.py")):
        with suppress(SyntaxError, ValueError, OSError), tokenize.open(path) as file:
            ast.parse(text := file.read())
            files[path.relative_to(project).as_posix()] = text
    return files


def findings(project, files, copy):
    """Each with what no harmless change may alter."""
    shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns(".git", ".promptlint_cache"))
    (copy / ".git").mkdir()
    for path, text in files.items():
        (copy / path).parent.mkdir(exist_ok=True)
        (copy / path).unlink(missing_ok=True)  # it may be a link into the original
        (copy / path).write_text(text, encoding="utf-8")
    return [
        ((found.span.path, found.code, found.severity, found.cacheable_now, found.cacheable_after_fix), found)
        for found in promptlint.check(copy).findings
    ]


def differences(first, second):
    """The findings of the first that have no match in the second."""
    surplus = Counter(key for key, _ in first) - Counter(key for key, _ in second)
    return surplus.total(), [found for key, found in first if key in surplus]


def compare(project, changes, seed, folder):
    files, total = python_files(project), 0
    before = findings(project, {}, folder / "original")
    for name in changes:
        after = findings(project, CHANGES[name](files, random.Random(seed)), folder / name)
        (lost, old), (gained, new) = differences(before, after), differences(after, before)
        print(f"{project.name}, {name}: of {len(before)} findings, {lost} went and {gained} came", flush=True)
        for sign, found in [*(("-", found) for found in old), *(("+", found) for found in new)]:
            print(f"  {sign} {found.span.path}:{found.span.line}: {found.code} {found.message} [{found.severity}]")
        total += lost + gained
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--change", action="append", choices=CHANGES, help="make only this one; may be repeated")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the changed copies in this new folder")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # of escapes in the projects' strings
    total = 0
    for project in map(Path.resolve, options.projects):
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / project.name
            total += compare(project, options.change or CHANGES, options.seed, folder)
    sys.exit(bool(total))


if __name__ == "__main__":
    main()
