"""Works out results in several processes. Each is a fork, so it starts with the project and the tables in hand."""

import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from promptlint.analysis import packages
from promptlint.workspace.cache.results import Entry, Input
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

MAX_WORKERS = 4  # each parses the shared modules again, so more gain little
MIN_RESULTS = 100  # for each worker
MAX_PACKAGE_BYTES = 32 * 1024 * 1024  # past this, the trees that the workers need would together take over 500 MB
_BATCH = 6  # neighbouring files need the same modules
_SHARED_BYTES = 2_000  # answers up to this size, such as a function's callers, are passed on to the other workers


def worth_starting(results: int, project: Project) -> int:
    """How many workers, or 0. A program that calls from a thread of its own, as the server does, is not forked."""
    if results < MIN_RESULTS or not hasattr(os, "fork") or threading.current_thread() is not threading.main_thread():
        return 0
    if _largest_package(project) > MAX_PACKAGE_BYTES:
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = min(cores, MAX_WORKERS, results // MIN_RESULTS)
    return count if count > 1 else 0


def _largest_package(project: Project) -> int:
    """In bytes. A worker needs the trees of one package at a time."""
    sizes = Counter[str]()
    for path in project.python_files:
        with suppress(OSError):
            sizes[packages.of(path, project)] += os.path.getsize(project.root / path)
    return max(sizes.values(), default=0)


def share(
    stages: list[list[Input]], count: int, work: Callable[[Sequence[Input]], None], project: Project
) -> Iterator[int]:
    """Has `work` done in batches, adds what it finds to the project, and yields the size of each finished batch.

    What a worker leaves undone, because it failed or could not be started, stays for the caller to do.
    """
    import multiprocessing
    from multiprocessing.connection import wait

    context = multiprocessing.get_context("fork")
    queues = [deque(keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH)) for keys in stages]
    news: dict[Any, dict[Input, Entry]] = {}
    processes = []

    def assign(pipe: "Connection") -> None:
        if batches := next(filter(None, queues), None):
            # Workers start from opposite ends, and so load different modules.
            pipe.send((batches.pop() if pipes.index(pipe) % 2 else batches.popleft(), news[pipe]))
            news[pipe] = {}
        else:
            del news[pipe]

    pipes: list[Connection] = []
    try:
        with suppress(OSError, EOFError, AssertionError):  # the last: a daemon process may start no others
            for _ in range(count):
                ours, theirs = context.Pipe()
                pipes.append(ours)
                process = context.Process(target=_serve, args=(theirs, pipes, work, project), daemon=True)
                process.start()
                processes.append(process)
                theirs.close()
                news[ours] = {}
                assign(ours)
            while news:
                ready: Any = wait(list(news))[0]
                done, found, states, is_steady = ready.recv()
                for pipe, unseen in news.items():
                    if pipe is not ready:
                        unseen.update(item for item in found.items() if len(item[1].data) <= _SHARED_BYTES)
                assign(ready)
                project.results.known.update(found)
                project.is_steady &= is_steady
                for path, state in states:
                    project.note(path, state)
                yield done
    finally:
        for process in processes:
            process.kill()
            process.join()
        for pipe in pipes:
            pipe.close()


def _serve(
    pipe: "Connection", parents: list["Connection"], work: Callable[[Sequence[Input]], None], project: Project
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for end in parents:  # so that the pipe ends, and this process with it, if the parent is killed
        end.close()
    known = project.results.known
    with suppress(Exception):  # the parent meets the same failure, and reports it
        while True:
            batch, news = pipe.recv()
            known.update({key: entry for key, entry in news.items() if key not in known})
            entries, states = len(known), len(project.states)
            work(batch)
            found = dict(islice(known.items(), entries, None))
            pipe.send((len(batch), found, list(islice(project.states.items(), states, None)), project.is_steady))
