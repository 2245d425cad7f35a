"""The peak memory of `promptlint usage` on long logs, and its time beside that of only parsing their lines."""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

LOGS = (("jsonl", 100_000), ("jsonl", 1_000_000), ("json", 1_000_000), ("csv", 1_000_000))
ENDPOINTS = 50
MONTH = 30 * 24 * 3600
COLUMNS = (
    "timestamp",
    "endpoint",
    "model",
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cached_tokens",
)
BARE = {
    "jsonl": "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)",
    "json": "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line.strip(b'[],\\n'))",
    "csv": "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1])): pass",
}


def requests(count):
    """A month of them, in no order of time."""
    chance = random.Random(0)
    for _ in range(count):
        fresh, cached = chance.randrange(20, 2000), chance.choice((0, 4096, 4096))
        model, usage = chance.choice(
            (
                ("claude-sonnet-4-5", {"input_tokens": fresh, "cache_read_input_tokens": cached}),
                ("gpt-5", {"input_tokens": fresh + cached, "cached_tokens": cached}),
            )
        )
        labels = {"timestamp": 1_790_000_000 + chance.uniform(0, MONTH), "endpoint": chance.randrange(ENDPOINTS)}
        yield {**labels, "model": model}, {**usage, "output_tokens": 200}


def write_log(path, form, count):
    with path.open("w", newline="") as file:
        if form == "csv":
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            writer.writerows(labels | usage for labels, usage in requests(count))
            return
        start, between, end = ("[", ",\n", "]") if form == "json" else ("", "\n", "")
        for number, (labels, usage) in enumerate(requests(count)):
            file.write((between if number else start) + json.dumps({**labels, "usage": usage}))
        print(end, file=file)


def run(*arguments):
    """The output, peak megabytes and CPU seconds of a Python process."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, _, used = os.wait4(process.pid, 0)
    return output, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, used.ru_utime + used.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "usage"
        for form, count in LOGS:
            write_log(log, form, count)
            output, megabytes, seconds = run("-m", "promptlint", "usage", log, "--by", "endpoint", "--format", "json")
            read = sum(group["requests"] for group in json.loads(output)["groups"])
            ratio = seconds / run("-c", BARE[form], log)[2]
            size = log.stat().st_size / 1e6
            print(f"{form:5} {read:>9,} lines, {size:.0f} MB: peak {megabytes:.0f} MB, {seconds:.1f} s, {ratio:.1f}x")


if __name__ == "__main__":
    main()
