"""What one run leaves for the next, and its form as bytes."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from promptlint.workspace.cache.results import Entry, Input
from promptlint.workspace.cache.states import FileState


class Memory(NamedTuple):
    basis: str  # the settings that the results hold for
    files: list[str]
    states: Mapping[str, FileState]
    summaries: Mapping[str, bytes]
    entries: Mapping[Input, Entry]
    lowered: Mapping[str, object]  # not written


def to_lines(memory: Memory) -> list[bytes]:
    numbers: dict[Input, int] = {key: number for number, key in enumerate(memory.entries)}
    inputs = [[numbers.setdefault(one, len(numbers)) for one in entry.inputs] for entry in memory.entries.values()]
    listed = set(memory.files)
    states = {path: state for path, state in memory.states.items() if path in listed or ("file", path) in numbers}
    header = json.dumps([memory.basis, memory.files, states, list(memory.summaries), list(numbers), inputs])
    return [header.encode(), *memory.summaries.values(), *(entry.data for entry in memory.entries.values())]


def from_lines(lines: Iterator[bytes]) -> Memory:
    basis, files, states, indexed, table, inputs = json.loads(next(lines))
    keys: list[Input] = [(kind, subject) for kind, subject in table]
    summaries = {path: next(lines) for path in indexed}
    entries = {
        key: Entry(frozenset(map(keys.__getitem__, numbers)), next(lines))
        for key, numbers in zip(keys, inputs, strict=False)
    }
    return Memory(basis, files, {path: FileState(*state) for path, state in states.items()}, summaries, entries, {})
