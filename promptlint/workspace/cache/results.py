"""Results that outlive a run, each with the inputs that it was worked out from."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from promptlint.workspace.cache import codec, reads

# A question about the files, listed in `Project`, or the key of a result.
Input = tuple[str, str]
Solver = Callable[[Input], object]
ABOUT_FILES = frozenset({"file", "term", "name", "folder", "listing"})


class Entry:
    """It is given its value or its bytes, and works out the other when that is wanted."""

    def __init__(self, inputs: frozenset[Input], data: bytes | None = None, value: object = None) -> None:
        self.inputs = inputs
        if data is None:
            self.value = value
        else:
            self.data = data

    def __reduce__(self) -> tuple[object, ...]:
        return Entry, (self.inputs, self.data)  # between processes, too, it travels as bytes

    @cached_property
    def value(self) -> Any:
        return codec.decode(self.data)

    @cached_property
    def data(self) -> bytes:
        return codec.encode(self.value)

    @cached_property
    def uses(self) -> list[Input]:
        return sorted(key for key in self.inputs if key[0] not in ABOUT_FILES)


class Results:
    """An earlier result is reused if none of its files changed, and each result that it used comes out the same."""

    def __init__(self) -> None:
        self.known: dict[Input, Entry] = {}
        self._earlier: Mapping[Input, Entry] = {}
        self._changed: frozenset[Input] = frozenset()
        self._doubted: set[Input] = set()

    def inherit(self, earlier: Mapping[Input, Entry], changed: Iterable[Input]) -> None:
        self._earlier, self._changed = earlier, frozenset(changed)
        reached = self._changed
        while reached:
            untouched = (item for item in earlier.items() if item[0] not in self._doubted)
            reached = frozenset(key for key, entry in untouched if not reached.isdisjoint(entry.inputs))
            self._doubted |= reached
        self.known.update({key: entry for key, entry in earlier.items() if key not in self._doubted})

    def get(self, key: Input, solve: Solver) -> Any:
        """`solve` works out this key, and any that it uses. It may read nothing but the project."""
        reads.note(key)
        return self.entry(key, solve).value

    def entry(self, key: Input, solve: Solver) -> Entry:
        if key not in self.known and not self._is_confirmed(key, solve):
            # Even a new result is read back from its bytes, so that it cannot differ from a stored one.
            value, inputs = self._watched(partial(solve, key))
            self.known[key] = Entry(inputs, codec.encode(value))
        return self.known[key]

    def _is_confirmed(self, key: Input, solve: Solver) -> bool:
        if key not in self._doubted:
            return False
        self._doubted.remove(key)  # so that results which use each other are solved, not confirmed for ever
        entry = self._earlier[key]
        if not self._changed.isdisjoint(entry.inputs) or not all(self._is_same(used, solve) for used in entry.uses):
            return False
        self.known[key] = entry
        return True

    def _is_same(self, key: Input, solve: Solver) -> bool:
        if key not in self._earlier:  # working it out failed
            return False
        entry, earlier = self.entry(key, solve), self._earlier[key]
        return entry is earlier or entry.data == earlier.data

    def _watched(self, work: Callable[[], object]) -> tuple[object, frozenset[Input]]:
        with reads.apart(is_passed_on=False):  # its users depend on its value alone
            return work(), frozenset(fact for fact in reads.so_far() if type(fact) is tuple)
