"""Sorts requests into prompts, and compares each with the earlier one whose cache would serve it best."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from promptlint.compare.bodies import Request
from promptlint.compare.pairs import Outcome, Sent, outcome
from promptlint.compare.repeats import runs_of, shared_start
from promptlint.config.settings import Settings
from promptlint.providers import Model

_RECENT = 50  # earlier requests of a group that a new one is matched with
_ALIKE_WORDS = 400  # openings that share so much are of one prompt, however much else they hold
_SAMPLE = 4_000  # characters from each end of a long text


@dataclass(slots=True)
class Group:
    model: Model
    first: str  # where its first request is
    opening: str
    tokens: int  # of its first request, as is the next
    never_cached: int
    outcomes: list[Outcome] = field(default_factory=list)  # of all requests but the first

    @property
    def requests(self) -> int:
        return len(self.outcomes) + 1

    @property
    def losing(self) -> list[Outcome]:
        return [found for found in self.outcomes if found.loses_floor]

    @property
    def example(self) -> Outcome | None:
        """The first request with the most usual difference, among those that lose if any does."""
        outcomes = self.losing or self.outcomes
        causes = [found.difference and found.difference.what for found in outcomes]
        return outcomes[causes.index(Counter(causes).most_common(1)[0][0])] if outcomes else None

    def mean(self, count: str) -> int:
        return round(fmean(getattr(found, count) for found in self.outcomes))

    @property
    def dollars(self) -> tuple[float, float] | None:
        """Lost per million requests."""
        if not any(found.dollars for found in self.outcomes):
            return None
        low, high = zip(*(found.dollars or (0, 0) for found in self.outcomes), strict=True)
        return fmean(low), fmean(high)


def group_of(sent: Sent) -> Group:
    pieces = sent.request.pieces
    opening = next((piece.text for piece in pieces if piece.section != "tools"), "")
    return Group(sent.model, sent.request.origin, opening[:200], sent.tokens, sent.never_cached)


def grouped(requests: Iterable[Request], settings: Settings) -> list[Group]:
    """Those that lose the most come first."""
    groups: list[tuple[Group, list[set[int]], deque[Sent]]] = []
    by_opening: dict[tuple[str, int], int] = {}
    for request in requests:
        sent = Sent(request, settings)
        texts = _openings(sent.request)
        key = sent.model.name, hash(tuple(texts[0]))
        if key not in by_opening:
            runs = list(map(runs_of, texts))
            alike = (
                number
                for number, (group, its_runs, _) in enumerate(groups)
                if group.model.name == sent.model.name and any(map(_alike, runs, its_runs))
            )
            by_opening[key] = next(alike, len(groups))
            if by_opening[key] == len(groups):
                groups.append((group_of(sent), runs, deque(maxlen=_RECENT)))
        group, _, recent = groups[by_opening[key]]
        if recent:
            group.outcomes.append(outcome(_closest(sent, recent), sent, settings))
        recent.append(sent)
    return sorted((group for group, *_ in groups), key=lambda group: -sum(found.lost for found in group.losing))


def _openings(request: Request) -> list[list[str]]:
    """The system prompt, or what stands in for one; and all that is ahead of the first reply."""
    pieces = request.pieces
    end = next((at for at, piece in enumerate(pieces) if piece.role == "assistant"), len(pieces))
    tools, system, first = (
        [_sample(piece.text) for piece in pieces[:end] if piece.section == section]
        for section in ("tools", "system", "messages")
    )
    return [system or tools or first, system + first]


def _sample(text: str) -> str:
    return text[:_SAMPLE] + text[_SAMPLE:][-_SAMPLE:]


def _alike(first: set[int], second: set[int]) -> bool:
    return len(first & second) >= max(1, min(len(first) / 2, len(second) / 2, _ALIKE_WORDS))


def _closest(sent: Sent, recent: deque[Sent]) -> Sent:
    """The one that starts the same for longest, and of those the latest."""
    pieces = sent.request.pieces

    def same_links(other: Sent) -> int:
        return sum(map(int.__eq__, sent.chain, other.chain))

    most = max(map(same_links, recent))
    closest = [other for other in reversed(recent) if same_links(other) == most]
    at = most - 1  # the first link stands for the settings
    if not 0 <= at < len(pieces):
        return closest[0]
    texts = ["".join(piece.text for piece in other.request.pieces[at : at + 1]) for other in closest]
    starts = [shared_start(text, pieces[at].text) // sent.model.floor.low for text in texts]
    return closest[starts.index(max(starts))]
