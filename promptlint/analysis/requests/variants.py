"""Picks one option at each branch, and plans further picks until every option has been seen."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from promptlint.analysis.libraries.roles import role_of
from promptlint.analysis.limits import MAX_OPTIONS, MAX_VARIANTS, WORTH_PROTECTING
from promptlint.analysis.values.choices import is_none
from promptlint.analysis.values.types import Choice, Map, Opaque, Repeat, Seq, Slot, Str, TextPart, Value
from promptlint.ir.index import CUT
from promptlint.model.layout import Locale
from promptlint.workspace.cache import reads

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
        self._within_text = 0  # choices of text and repeated runs around this point
        self.is_curious = True  # else a choice gets no layout for its other options
        self.tool_texts: dict[Value, Str] = {}  # they are the same in every layout
        self.guard: frozenset[int] = frozenset()
        self.even_guards: frozenset[int] = frozenset()
        self.locale: Locale | None = None
        self.branches: set[Hashable] = set()

    def __iter__(self) -> Iterator[None]:
        yield
        others = 1
        for _ in range(MAX_OPTIONS):
            unseen = [entry for pick, entry in self._waiting.items() if pick not in self._seen]
            if not unseen:
                return
            if not (unseen := [entry for entry in unseen if entry[1]] or (unseen if others < MAX_VARIANTS else [])):
                break
            picks, is_locale = unseen[0]
            self._seen.update(picks.items())
            others += not is_locale
            # Translations are compared with each other, so nothing else may differ between them.
            self._picks, self._explores, self.locale, self.branches = dict(picks), not is_locale, None, set()
            self.even_guards = frozenset()
            yield
        reads.meet(CUT)

    @contextmanager
    def option(self, choice: Choice) -> Iterator[Value]:
        key = (choice.key, len(choice.options))
        rankings, is_detail = choice.rankings or {}, self._within_text > 1
        if is_detail not in rankings:
            choice.rankings = rankings = {**rankings, is_detail: _worth_a_layout(choice, is_detail)}
        ranked = rankings[is_detail]
        if key not in self._picks:
            is_free = self._explores and not choice.locales
            self._picks[key] = next((one for one in ranked if is_free and (key, one) not in self._seen), ranked[0])
        index = self._picks[key]
        self._seen.add((key, index))
        for other in ranked if self.is_curious or choice.locales else ():
            if (key, other) not in self._waiting:
                self._waiting[key, other] = {**self._path, key: other}, choice.locales is not None
        if choice.locales:
            self.locale = self.locale or Locale(choice.locales.codes[index], choice.locales.span)
        else:
            self.branches.add(key)
        path, self._path = self._path, {**self._path, key: index}
        is_text = isinstance(choice.options[index], Str) and not choice.locales
        with self.guarded(None if choice.locales else (key, index), is_text):
            if not choice.locales and _is_always_a_prompt(choice):
                self.even_guards |= {self._guards[key, index]}
            yield choice.options[index]
        self._path = path

    def taken(self) -> Iterator[Pick]:
        """The key of each choice around this point, with the option that was picked."""
        return ((key, index) for (key, _), index in self._path.items())

    def of_two(self) -> Iterator[Pick]:
        """The same for each choice of two options in this layout so far."""
        return ((key, index) for (key, size), index in self._picks.items() if size == 2 and (key, 2) in self.branches)

    @contextmanager
    def guarded(self, condition: Hashable, is_text: bool = False) -> Iterator[None]:
        outer = self.guard
        self._within_text += is_text
        if condition is not None:
            self.guard = outer | {self._guards.setdefault(condition, len(self._guards))}
        yield
        self._within_text -= is_text
        self.guard = outer


def _is_always_a_prompt(choice: Choice) -> bool:
    """Whether a long stable text is sent whichever option is taken, so that the one in sight stands for all."""
    return all(isinstance(one, Str) and one.size >= WORTH_PROTECTING and not one.varies for one in choice.options)


def _worth_a_layout(choice: Choice, is_detail: bool) -> list[int]:
    """Its options, the fullest first.

    Of texts with the same changing values, a smaller one is worth a layout only if it may be a prompt of its own.
    """
    fullness = [_fullness(option) for option in choice.options]
    ranked = sorted(range(len(fullness)), key=fullness.__getitem__, reverse=True)
    if choice.locales or not all(isinstance(option, Str) for option in choice.options):
        return ranked
    distinct: dict[Hashable, int] = {}
    for index in ranked:
        is_prompt = not is_detail and fullness[index][1] % _WORTH_OF_A_CHANGE >= WORTH_PROTECTING
        distinct.setdefault(index if is_prompt else _open_ends(choice.options[index]), index)
    return list(distinct.values())


def _open_ends(text: Value) -> frozenset[Hashable]:
    """Where the changing values of a text are made, and what callers could say of its unknown ones."""
    found: set[Hashable] = set()
    waiting: list[Value | TextPart] = [text]
    for part in waiting:
        if type(part) is Slot:
            hole = part.value
            found.update((hole.kind, *hole.trace[:1], part.span) if hole.varies else hole.pending)
            found.update([hole.span] if hole.leads and not hole.pending else ())
        elif isinstance(part, Str):
            waiting += part.parts
        elif type(part) is Choice:
            waiting += part.options
        elif type(part) is Repeat:
            found.update(part.order.trace[:1] if part.order else ())
            waiting.append(part.body)
    return frozenset(found)


def _fullness(value: Value) -> tuple[int, int]:
    if isinstance(value, Str):
        return 2, value.size + _WORTH_OF_A_CHANGE * value.varies + len(value.parts)
    if isinstance(value, Seq):
        first = value.parts[0] if value.parts else None
        return 2 + (isinstance(first, Map) and role_of(first.get("role")) == "system"), value.weight
    return (0, 0) if is_none(value) else (1, value.varies) if isinstance(value, Opaque) else (2, value.weight)
