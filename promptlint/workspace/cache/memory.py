"""What one run leaves for the next, and its form as bytes."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from promptlint.workspace.cache.results import Entry, Input
from promptlint.workspace.cache.states import FileState


class Memory(NamedTuple):
    basis: str  # the settings that the results hold for
    root_name: str
    files: list[str]
    states: Mapping[str, FileState]
    summaries: Mapping[str, bytes]
    copies: Mapping[str, bytes]  # of the files whose edits are told apart by function or by key
    entries: Mapping[Input, Entry]
    lowered: Mapping[str, object]  # not written


def to_pieces(memory: Memory) -> list[bytes]:
    entries = memory.entries
    table = [(key, entry.version, entry.uses) for key, entry in entries.items()]
    header = json.dumps([*memory[:4], list(memory.summaries), list(memory.copies), table])
    stored = (piece for entry in entries.values() for piece in (entry.inputs, entry.data))
    return [header.encode(), *memory.summaries.values(), *memory.copies.values(), *stored]


def from_pieces(pieces: Iterator[bytes]) -> Memory:
    basis, root_name, files, states, summarised, copied, table = json.loads(next(pieces))
    return Memory(
        basis,
        root_name,
        files,
        {path: FileState(*state) for path, state in states.items()},
        {path: next(pieces) for path in summarised},
        {path: next(pieces) for path in copied},
        {
            (kind, subject): Entry(next(pieces), next(pieces), [(a, b) for a, b in uses], version)
            for (kind, subject), version, uses in table
        },
        {},
    )
