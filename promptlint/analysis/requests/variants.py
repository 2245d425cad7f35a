"""Picks one option at each branch, and plans further picks until every option has been seen."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from promptlint.analysis.libraries.roles import role_of
from promptlint.analysis.limits import MAX_OPTIONS, MAX_VARIANTS
from promptlint.analysis.values.choices import is_none
from promptlint.analysis.values.strings import texts_in
from promptlint.analysis.values.types import Choice, Map, Opaque, Seq, Str, Value
from promptlint.model.layout import Locale

Branch = tuple[Hashable, int]  # the key of a choice, and how many options it has
Pick = tuple[Hashable, int]


_WORTH_OF_A_CHANGE = 100_000  # in characters: an option that holds a changing value is looked at first


class Variants:
    """The picks for one request. The first takes the fullest option everywhere."""

    def __init__(self) -> None:
        self._seen: set[Pick] = set()
        self._waiting: dict[Pick, tuple[dict[Branch, int], bool]] = {}  # the picks that lead to it; is it a locale
        self._guards: dict[Hashable, int] = {}
        self._picks: dict[Branch, int] = {}
        self._path: dict[Branch, int] = {}
        self._explores = False
        self.guard: frozenset[int] = frozenset()
        self.locale: Locale | None = None
        self.branches: set[Hashable] = set()

    def __iter__(self) -> Iterator[None]:
        yield
        others = 1
        for _ in range(MAX_OPTIONS):
            unseen = [entry for pick, entry in self._waiting.items() if pick not in self._seen]
            unseen = [entry for entry in unseen if entry[1]] or (unseen if others < MAX_VARIANTS else [])
            if not unseen:
                return
            picks, is_locale = unseen[0]
            self._seen.update(picks.items())
            others += not is_locale
            # Translations are compared with each other, so nothing else may differ between them.
            self._picks, self._explores, self.locale, self.branches = dict(picks), not is_locale, None, set()
            yield

    @contextmanager
    def option(self, choice: Choice) -> Iterator[Value]:
        key = (choice.key, len(choice.options))
        if key not in self._picks:
            ranked = sorted(
                range(len(choice.options)), key=lambda index: _fullness(choice.options[index]), reverse=True
            )
            fresh = [
                index for index in ranked if (key, index) not in self._seen and self._explores and not choice.locales
            ]
            self._picks[key] = (fresh or ranked)[0]
        index = self._picks[key]
        self._seen.add((key, index))
        for other in range(len(choice.options)):
            self._waiting.setdefault((key, other), ({**self._path, key: other}, choice.locales is not None))
        if choice.locales:
            self.locale = self.locale or Locale(choice.locales.codes[index], choice.locales.span)
        else:
            self.branches.add(key)
        path, self._path = self._path, {**self._path, key: index}
        with self.guarded(None if choice.locales else (key, index)):
            yield choice.options[index]
        self._path = path

    def taken(self) -> Iterator[Pick]:
        """The key of each choice around this point, with the option that was picked."""
        return ((key, index) for (key, _), index in self._path.items())

    @contextmanager
    def guarded(self, condition: Hashable) -> Iterator[None]:
        outer = self.guard
        if condition is not None:
            self.guard = outer | {self._guards.setdefault(condition, len(self._guards))}
        yield
        self.guard = outer


def _fullness(value: Value) -> tuple[int, int]:
    if isinstance(value, Str):
        return 2, sum(len(text.text) for text in texts_in(value)) + _WORTH_OF_A_CHANGE * value.varies + len(value.parts)
    if isinstance(value, Seq):
        first = value.parts[0] if value.parts else None
        return 2 + (isinstance(first, Map) and role_of(first.get("role")) == "system"), value.weight
    return (0, 0) if is_none(value) else (1, value.varies) if isinstance(value, Opaque) else (2, value.weight)
