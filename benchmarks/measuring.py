"""The time and memory of a command, with the processes that it starts. Linux only."""

import os
import re
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: float = 0  # bytes

    def __str__(self):
        return f"{self.wall:.2f} ({self.cpu:.2f})"


class TooSlow(Exception):
    pass


def typical(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def measure(command, folder, environment=None, watch_memory=False, limit=None):
    """Findings are no failure; a crash, which would look quick, is. Raises `TooSlow` past `limit` seconds."""
    peaks, finished = [], threading.Event()
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output, process_group=0)
        stop = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        stop.daemon = True
        stop.start()

        def watch():
            while not finished.wait(0.25):
                peaks.append(_memory(process.pid))

        if watch_memory:
            threading.Thread(target=watch, daemon=True).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        stop.cancel()
        wall = time.perf_counter() - start
        finished.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read().decode(errors="replace")
    if limit and wall >= limit:
        raise TooSlow
    if process.returncode not in (0, 1, 2) or re.search(r"^Traceback|internal error: |No module named", said, re.M):
        raise SystemExit(f"{command} failed with status {process.returncode}:\n{said[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, max([usage.ru_maxrss * 1024, *peaks]))


def cpu_seconds(pid):
    """So far, of a process that is still running."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _memory(pid):
    """Of a process and its children together. A page that they share counts once."""
    total = 0
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            if str(pid) in (status.parent.name, status.read_text().rpartition(")")[2].split()[1]):
                total += int(re.findall(r"^Pss: +(\d+)", status.with_name("smaps_rollup").read_text(), re.M)[0]) * 1024
    return total
