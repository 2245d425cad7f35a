"""Says which prompt or finding of one side is which of the other, through moves, renames and edits."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, product
from typing import NamedTuple, TypeVar

from promptlint.changes.sides import Side
from promptlint.cost.ranking import Priced
from promptlint.model.findings import Finding
from promptlint.model.layout import Block, Marker
from promptlint.providers.cache_keys import volatile_key
from promptlint.providers.measure import Measure
from promptlint.run.fingerprints import place_identity, spelling

T = TypeVar("T")

_ALIKE = 0.5  # of the shorter text


class Matches(NamedTuple):
    changed: list[tuple[Priced, Priced]]
    removed: list[Priced]
    added: list[Priced]


def match_prompts(before: Side, after: Side) -> Matches:
    """Without the unchanged. A prompt is the same if the same functions send it, or it keeps half its text."""

    def content(prompt: Priced, side: Side) -> Hashable:
        return frozenset(content_of(way.measure) for way in prompt.ways)

    def content_in_place(prompt: Priced, side: Side) -> Hashable:
        return content(prompt, side), _callers(prompt, side)

    _, old, new = _paired(before.prompts, after.prompts, before, after, [content_in_place, content])
    old_callers, new_callers = [_callers(one, before) for one in old], [_callers(one, after) for one in new]
    candidates = []
    for i, j in product(range(len(old)), range(len(new))):
        first, second = old[i].estimate.measure, new[j].estimate.measure
        same_call, alike = not old_callers[i].isdisjoint(new_callers[j]), likeness(first, second)
        if same_call or alike >= _ALIKE:
            same_file = first.layout.prompt.path == second.layout.prompt.path
            fit = same_call + (alike >= _ALIKE), first.model.name == second.model.name, same_file, alike
            candidates.append((fit, i, j))
    pairs: dict[int, int] = {}
    for _, i, j in sorted(candidates, key=lambda candidate: candidate[0], reverse=True):
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return Matches(
        [(old[i], new[j]) for i, j in pairs.items()],
        [prompt for i, prompt in enumerate(old) if i not in pairs],
        [prompt for j, prompt in enumerate(new) if j not in pairs.values()],
    )


def match_findings(before: Side, after: Side) -> tuple[list[Finding], list[Finding]]:
    """The new and the fixed. A finding whose level has risen is new."""

    def fingerprint(finding: Finding, side: Side) -> Hashable:
        return finding.fingerprint

    def moved(finding: Finding, side: Side) -> Hashable:
        line = finding.span._replace(column=1, end_line=finding.span.line + 1)
        return finding.code, spelling(line, side.scope.project), spelling(finding.span, side.scope.project)

    def reworded(finding: Finding, side: Side) -> Hashable:
        sources = (spelling(step.span, side.scope.project) for step in finding.trace[:1] if step.role == "source")
        return finding.code, place_identity(finding.span, side.scope.project, side.settings)[:2], *sources

    def renamed(finding: Finding, side: Side) -> Hashable:
        return finding.code, finding.span.path, spelling(finding.span, side.scope.project)

    keys = [fingerprint, moved, reworded, renamed]
    pairs, fixed, new = _paired(before.report.findings, after.report.findings, before, after, keys)
    new += [later for earlier, later in pairs if later.severity.rank > earlier.severity.rank]
    fingerprints = {finding.fingerprint for finding in new}
    return [finding for finding in after.unaccepted if finding.fingerprint in fingerprints], fixed


def content_of(measure: Measure) -> Hashable:
    """All that decides a request's bill, without where it is written or what its values are called."""
    layout = measure.layout
    return (
        measure.model.name,
        measure.model.prices,
        measure.model.floor,
        tuple(map(_block, layout.blocks)),
        _marker(layout.request_marker),
        layout.cache_mode,
        (bool(volatile_key(layout)), bool(layout.cache_created), measure.tools_vary, measure.may_hide_marker),
    )


def likeness(first: Measure, second: Measure) -> float:
    """The share of the shorter text that the other holds too."""
    old, new = (_word_pairs(" ".join(part.text for part in one.parts)) for one in (first, second))
    return len(old & new) / (min(len(old), len(new)) or 1)


@lru_cache(maxsize=1024)
def _word_pairs(text: str) -> frozenset[int]:
    return frozenset(map(hash, pairwise(text.split())))


def _block(block: Block) -> Hashable:
    runs = groupby(block.segments, lambda s: s.hole and (s.hole.kind, s.hole.volatility, s.hole.reused))
    content = tuple(hole or "".join(segment.text for segment in run) for hole, run in runs)
    return block.section, block.role, block.kind, content, _marker(block.marker), bool(block.rewrite)


def _marker(marker: Marker | None) -> Hashable:
    return marker and (marker.dialect, marker.ttl, marker.on_message)


def _callers(prompt: Priced, side: Side) -> frozenset[Hashable]:
    """For each way in which it is sent, the files and functions that lead to the request."""
    layouts = (way.measure.layout for way in prompt.ways)
    return frozenset(
        tuple(place_identity(span, side.scope.project, side.settings)[:2] for span in (*layout.calls, layout.sink))
        for layout in layouts
    )


def _paired(
    old: Sequence[T], new: Sequence[T], before: Side, after: Side, keys: Iterable[Callable[[T, Side], Hashable]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """The pairs, and what is left of each side. What one key leaves is tried with the next."""
    pairs = []
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for number, item in enumerate(old):
            waiting[key(item, before)].append(number)
        left = []
        for item in new:
            if partners := waiting[key(item, after)]:
                pairs.append((old[partners.popleft()], item))
            else:
                left.append(item)
        old, new = [old[number] for number in sorted(n for numbers in waiting.values() for n in numbers)], left
    return pairs, list(old), list(new)
