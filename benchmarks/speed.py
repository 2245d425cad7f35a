"""promptlint's speed and memory on crewai and litellm, as ratios to other tools measured in the same run.

    python benchmarks/speed.py [ROW ...] [--work FOLDER] [--limit SECONDS] [--update docs/performance.md]

The two projects, pyflakes and pcdlint are installed into the work folder, once. The projects are never run.
ruff is taken from the PATH. It needs Linux, for the memory and CPU time of a tree of processes.
"""

import argparse
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import growth
from editor import Editor
from measuring import TooSlow, measure, typical

PROJECTS = {"crewai": "1.15.53", "litellm": "1.114.2"}
PEERS = ("pyflakes==4.1.0", "pcdlint==0.3.0")
RUNS = 7  # of a short command, of which the median is taken
QUICK = 10  # seconds; a cold run within this is made three times
FEW = 50  # findings or callers, beside ten times as many
PROMPT_OPENING = "You are "
CHECK = [sys.executable, "-m", "promptlint", "check"]
RUFF = ["ruff", "check", "--no-cache", "--isolated", "."]
HEADINGS = "| Run | Seconds (CPU) | Beside | Seconds (CPU) | Ratio |\n" + "|---" * 5 + "|"


class Bench:
    def __init__(self, work, scratch, limit):
        self.work, self.scratch, self.limit = work, scratch, limit
        self.cold_runs = {}
        self.edits = itertools.count()

    def installed(self, name, *requirements):
        folder = self.work / name
        if not folder.exists():
            pip = ["uv", "pip"] if shutil.which("uv") else [sys.executable, "-m", "pip"]
            subprocess.run([*pip, "install", "--quiet", "--target", folder, *requirements], check=True)
        return folder

    def project(self, name):
        """A copy that holds the package alone."""
        root, version = self.scratch / name, PROJECTS[name]
        if not root.exists():
            source = self.installed(f"{name}-{version}", "--no-deps", f"{name}=={version}")
            shutil.copytree(source / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
            (root / "pyproject.toml").touch()
        return root

    def peer(self, module, root):
        environment = {**os.environ, "PYTHONPATH": str(self.installed("peers", *PEERS))}
        return measure([sys.executable, "-P", "-m", module, "."], root, environment)

    def cold(self, name):
        if name not in self.cold_runs:
            self.cold_runs[name] = None  # so that no later row waits for it again
            first = first_run(root := self.project(name), self.limit)
            self.cold_runs[name] = typical(
                [first, *(first_run(root, self.limit) for _ in range(2 * (first.wall < QUICK)))]
            )
        if self.cold_runs[name] is None:
            raise TooSlow
        return self.cold_runs[name]

    def warm_crewai(self):
        root = self.project("crewai")
        self.cold("crewai")
        time.sleep(2)  # newer files are compared by their content, not their times
        measure(CHECK, root)
        return root

    def new_words(self, text):
        return text.replace(PROMPT_OPENING, f"{PROMPT_OPENING}number {next(self.edits)}, ", 1)

    def new_comment(self, text):
        """It moves every line."""
        return f"# Note {next(self.edits)}.\n{text}"

    def new_function(self, text):
        return f"{text}\n\ndef added_{next(self.edits)}(size):\n    return size + 1\n"


def first_run(root, limit):
    shutil.rmtree(root / ".promptlint_cache", ignore_errors=True)
    return measure(CHECK, root, watch_memory=True, limit=limit)


def prompt_files(root):
    files = sorted(file for suffix in ("py", "json", "j2") for file in root.glob(f"crewai/**/*.{suffix}"))
    return [file for file in files if PROMPT_OPENING in file.read_text(encoding="utf-8")]


def row(run, cost, beside, other):
    return f"| {run} | {cost} | {beside} | {other} | {cost.wall / other.wall:.2f} |"


def edit_rows(run, costs, ruff):
    slowest = max(costs, key=lambda file: costs[file].wall)
    yield row(f"{run}, median of {len(costs)} files", typical(costs.values()), "ruff", typical(ruff))
    yield row(f"The slowest of them (`{slowest.name}`)", costs[slowest], "ruff", typical(ruff))


def cold(bench, name):
    yield row(f"Cold, {name}", bench.cold(name), "pyflakes", bench.peer("pyflakes", bench.project(name)))


def beside_pcdlint(bench):
    yield row("Cold, crewai", bench.cold("crewai"), "pcdlint", bench.peer("pcdlint", bench.project("crewai")))


def memory(bench):
    yield f"| Peak memory of all processes, cold, litellm | {bench.cold('litellm').memory / 1e6:.0f} MB | | | |"


def unchanged(bench):
    root = bench.warm_crewai()
    ours, ruff = zip(*((measure(CHECK, root), measure(RUFF, root)) for _ in range(RUNS)), strict=True)
    yield row("Nothing changed", typical(ours), "ruff", typical(ruff))


def edits(bench, run, files, change, is_whole=False, is_repeated=False):
    root, costs, ruff = bench.warm_crewai(), {}, []
    for file in files(root):
        if is_repeated:  # a check of one file shows the fixes of its notes, which that of the project does not plan
            measure([*CHECK, file], root, limit=bench.limit)
        file.write_text(change(file.read_text(encoding="utf-8")), encoding="utf-8")
        costs[file] = measure(CHECK if is_whole else [*CHECK, file], root, limit=bench.limit)
        ruff.append(measure(RUFF, root))
    return edit_rows(run, costs, ruff)


def commented_files(root):
    """With the base class of every model, which nearly every request passes through."""
    return [*(file for file in prompt_files(root) if file.suffix == ".py"), root / "crewai/llms/base_llm.py"]


def unrelated_files(root):
    return sorted(root.glob("crewai/knowledge/source/*_source.py"))


def server(bench):
    root, costs, ruff = bench.warm_crewai(), {}, []
    with Editor(root) as editor:
        for file in prompt_files(root):
            text = file.read_text(encoding="utf-8")
            editor.open(file)
            editor.change(file, bench.new_words(text))  # the first edit also lowers the files around this one
            costs[file] = editor.change(file, bench.new_words(text))
            editor.close(file)
            ruff.append(measure(RUFF, root))
    return edit_rows("A prompt edited in the language server", costs, ruff)


def tenfold(bench, files_of, what):
    costs = []
    for count in (FEW, 10 * FEW):
        root = bench.scratch / f"{files_of.__name__}{count}"
        root.mkdir()
        for name, text in {"pyproject.toml": "", **files_of(count)}.items():
            (root / name).write_text(text, encoding="utf-8")
        costs.append(first_run(root, bench.limit))
    yield row(f"{10 * FEW} {what}, cold", costs[1], f"{FEW} of them", costs[0])


ROWS = {
    "cold-crewai": lambda bench: cold(bench, "crewai"),
    "pcdlint": beside_pcdlint,
    "cold-litellm": lambda bench: cold(bench, "litellm"),
    "memory": memory,
    "unchanged": unchanged,
    "comment": lambda bench: edits(bench, "A comment added", commented_files, bench.new_comment),
    "comment-again": lambda bench: edits(
        bench, "A comment added since the file was checked alone", commented_files, bench.new_comment, is_repeated=True
    ),
    "unrelated": lambda bench: edits(bench, "Code that no prompt uses edited", unrelated_files, bench.new_function),
    "edit": lambda bench: edits(bench, "A prompt edited", prompt_files, bench.new_words),
    "edit-all": lambda bench: edits(bench, "A prompt edited, and all checked", prompt_files, bench.new_words, True),
    "server": server,
    "findings": lambda bench: tenfold(bench, growth.findings, "findings in one file"),
    "callers": lambda bench: tenfold(bench, growth.callers, "callers of one wrapper"),
}


def report(rows, work, limit):
    ruff = subprocess.run(["ruff", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    yield f"Python {sys.version.split()[0]}, {ruff}, {cores} cores, with a load of {load:.1f} at the start.\n"
    yield HEADINGS
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(work, Path(scratch).resolve(), limit)
        for name in rows:
            try:
                yield from ROWS[name](bench)
            except TooSlow:
                yield f"| `{name}` | stopped after {limit:g} s | | | |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default, all")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "promptlint-benchmark"))
    parser.add_argument("--update", type=Path, metavar="PAGE", help="put the table between the page's two marks")
    parser.add_argument("--limit", type=float, default=180, metavar="SECONDS", help="for one run (default: 180)")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}")
    # An installed promptlint has its bytecode, as its peers do.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    import promptlint

    subprocess.run([sys.executable, "-m", "compileall", "-q", *promptlint.__path__], check=True)
    lines = []
    for line in report(options.rows or ROWS, options.work.resolve(), options.limit):
        print(line, flush=True)
        lines.append(line)
    if options.update:
        ahead, _, behind = re.split(
            r"(?s)(?<=<!-- figures -->\n)(.*)(?=<!-- end -->)", options.update.read_text("utf-8")
        )
        options.update.write_text("\n".join([ahead, *lines, "", behind]), "utf-8")


if __name__ == "__main__":
    main()
