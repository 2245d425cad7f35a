"""Results that outlive a run, each with the inputs that it was worked out from."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar
from zlib import crc32

from promptlint.model.spans import Span
from promptlint.workspace.cache import codec, reads

T = TypeVar("T")
# A question about the files, listed in `Project`, or the key of a result.
Input = tuple[str, str]
ABOUT_FILES = frozenset({"file", "outline", "part", "code", "word", "term", "name", "folder", "listing", "root"})


@lru_cache(maxsize=1 << 17)
def number_of(one: Input) -> int:
    """Inputs are kept as these. Two that share a number only cause needless work."""
    return crc32(" ".join(one).encode(errors="surrogatepass"))


class Entry:
    def __init__(self, inputs: bytes, data: bytes, uses: Sequence[Input] = (), version: str = "") -> None:
        self.inputs = inputs
        self.data = data
        self.uses = uses  # the keys of other results
        self.version = version  # whatever else it holds for

    def __reduce__(self) -> tuple[object, ...]:
        return Entry, (self.inputs, self.data, self.uses, self.version)

    @property
    def numbers(self) -> Sequence[int]:
        return memoryview(self.inputs).cast("I")

    def read(self, path: str) -> bool:
        """Whether a file is among its inputs."""
        marks = (array("I", [number_of((kind, path))]).tobytes() for kind in ("file", "outline"))
        return any(mark in self.inputs and memoryview(mark).cast("I")[0] in self.numbers for mark in marks)

    @cached_property
    def value(self) -> Any:
        return codec.decode(self.data)


class Results:
    """An earlier result is reused if none of its inputs changed, and each result that it used came out the same."""

    def __init__(self) -> None:
        self.known: dict[Input, Entry] = {}
        self._earlier: Mapping[Input, Entry] = {}
        self._waiting: dict[Input, Entry] = {}  # for the results that they used

    def inherit(
        self, earlier: Mapping[Input, Entry], changed: Iterable[Input], moves: Mapping[str, Callable[[Span], Any]]
    ) -> None:
        """`moves` gives the new places in each edited file."""
        self._earlier, numbers = earlier, set(map(number_of, changed))
        for key, entry in earlier.items():
            if numbers and not numbers.isdisjoint(entry.numbers):
                continue
            if (data := codec.moved(entry.data, moves) if moves else entry.data) is None:
                continue
            kept = entry if data == entry.data else Entry(entry.inputs, data, entry.uses, entry.version)
            (self._waiting if entry.uses else self.known)[key] = kept

    def has(self, key: Input, version: str = "") -> bool:
        if (entry := self._waiting.pop(key, None)) and key not in self.known and all(map(self._is_same, entry.uses)):
            self.known[key] = entry
        return key in self.known and self.known[key].version == version

    def get(self, key: Input, solve: Callable[[], T], version: str = "") -> T:
        """`solve` may read nothing but the project, and other results."""
        if not self.has(key, version):
            self.work_out(key, solve, version)
        reads.note(key)
        value: T = self.known[key].value  # even a new one is read from its bytes, so that it equals a stored one
        return value

    def work_out(self, key: Input, solve: Callable[[], T], version: str = "") -> T:
        with reads.apart(is_passed_on=False):  # its users depend on its value alone
            value = solve()
            self.keep(key, value, reads.so_far(), version)
        return value

    def keep(self, key: Input, value: object, facts: Iterable[object], version: str = "") -> None:
        """Among the facts, an `Entry` stands for its inputs."""
        numbers: set[int] = set()
        uses: list[Input] = []
        for fact in facts:
            if type(fact) is Entry:
                numbers.update(fact.numbers)
            elif type(fact) is tuple:
                numbers.add(number_of(fact)) if fact[0] in ABOUT_FILES else uses.append(fact)
        self.known[key] = Entry(array("I", numbers).tobytes(), codec.encode(value), uses, version)

    def keep_inputs(self, key: Input, facts: Iterable[object]) -> None:
        """A result that only stands for inputs which many share. Its value counts how often they have changed."""
        if self.has(key):
            self.keep(key, self.known[key].value, [*facts, self.known[key]])
        else:
            self.keep(key, self._earlier[key].value + 1 if key in self._earlier else 0, facts)

    def holding(self) -> dict[Input, Entry]:
        """All that hold now, whether or not this run wanted them."""
        for key in list(self._waiting):
            self.has(key)
        return dict(self.known)

    def _is_same(self, key: Input) -> bool:
        earlier = self._earlier.get(key)
        return earlier is not None and self.has(key, earlier.version) and self.known[key].data == earlier.data
