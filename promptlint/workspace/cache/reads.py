"""Notes what a computation reads, so that work which many results share is done once and still counts for each.

A set of facts is an integer with one bit for each, since such sets are joined at nearly every step of the analysis.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_CYCLE = 1  # the bit of whatever met itself, and so depends on where it was entered
_TRUTHS = bytes.maketrans(b"01", b"\0\1")
_PENDING: Any = object()
_RUNNING: Any = object()


class _State:
    __slots__ = ("bits", "depth", "facts", "others", "provisional", "reads")

    def __init__(self) -> None:
        self.depth = 0  # of the blocks that are `apart`
        self.provisional: list[Memo[Any]] = []
        self.clear()

    def clear(self) -> None:
        self.reads = 0
        self.others = 0  # the bits of the facts that are no inputs
        self.bits: dict[Hashable, int] = {}
        self.facts: list[Any] = [None]


_state = _State()


class Memo(Generic[T]):
    """A value that is worked out when it is first wanted. Each use counts as reading all that went into it."""

    __slots__ = ("_compute", "_reads", "_value")

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute = compute
        self._value: T = _PENDING

    def get(self) -> T:
        state, value = _state, self._value
        if value is _RUNNING:
            state.reads |= _CYCLE
            return self.when_recursive()
        if value is not _PENDING:
            if self._reads:
                state.reads |= self._reads
            return value
        outer, state.reads, self._value = state.reads, 0, _RUNNING
        try:
            value = self._compute()
        finally:
            self._value = value
            self._reads: int = state.reads
            if outer:
                state.reads |= outer
        if self._reads & _CYCLE:
            state.provisional.append(self)
        else:
            del self._compute  # it may hold a whole evaluation
        return value

    def when_recursive(self) -> T:
        raise RecursionError("a result depends on itself")


class MemoWithFallback(Memo[T]):
    __slots__ = ("_fallback",)

    def __init__(self, compute: Callable[[], T], fallback: Callable[[], T]) -> None:
        super().__init__(compute)
        self._fallback = fallback

    def when_recursive(self) -> T:
        return self._fallback()


def note(fact: Hashable) -> None:
    """A fact is plain data. A bare tuple is an input: a question about the files, or the key of a result."""
    state = _state
    bit = state.bits.get(fact)
    if bit is None:
        bit = state.bits[fact] = 1 << len(state.facts)
        state.facts.append(fact)
        state.others |= 0 if type(fact) is tuple else bit
    state.reads |= bit


def note_cycle() -> None:
    _state.reads |= _CYCLE


def snapshot() -> Memo[None]:
    """Each use of it counts as reading all that the innermost computation has read so far."""
    memo = Memo(lambda: None)
    memo._value, memo._reads = None, _state.reads & ~_CYCLE
    return memo


def so_far() -> list[Any]:
    """The facts that the innermost computation has read, other than its inputs, in no fixed order."""
    return _listed(_state.reads & _state.others)


def inputs_so_far() -> list[Any]:
    return _listed(_state.reads & ~(_state.others | _CYCLE))


def _listed(bits: int) -> list[Any]:
    return list(compress(_state.facts, bin(bits)[:1:-1].encode().translate(_TRUTHS))) if bits else []


@contextmanager
def apart(is_passed_on: bool = True) -> Iterator[None]:
    """Within the block, `so_far` starts from nothing."""
    outer, _state.reads = _state.reads, 0
    _state.depth += 1
    try:
        yield
    finally:
        _state.depth -= 1
        _state.reads = outer | _state.reads if is_passed_on else outer


@contextmanager
def ignored() -> Iterator[None]:
    """What is read within the block does not count, and takes up no bits. It may use no memo."""
    kept = _state.reads, _state.others, _state.bits, _state.facts
    _state.clear()
    try:
        yield
    finally:
        _state.reads, _state.others, _state.bits, _state.facts = kept


def restart() -> None:
    """For when every memo is dropped, so that the sets stay short. Within another computation, memos live on."""
    forget_provisional()
    if not _state.depth:
        _state.clear()


@contextmanager
def without(kind: type) -> Iterator[None]:
    """The facts of one kind that are met within the block do not count."""
    with apart():
        yield
        for fact in so_far():
            _state.reads ^= _state.bits[fact] if isinstance(fact, kind) else 0


def forget_provisional() -> None:
    """Between results, so that none depends on which of them met a cycle first."""
    for memo in _state.provisional:
        memo._value = _PENDING
    _state.provisional.clear()
