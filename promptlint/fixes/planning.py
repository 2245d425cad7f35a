"""Gives each finding the first of its fixes that is proved, or the reason why it has none."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from promptlint.config.settings import Settings
from promptlint.fixes import advice, chains, marking, proof, relocation, sorting
from promptlint.fixes.chains import Chain
from promptlint.fixes.codebase import Codebase, Seen
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.fixes.patch import edited, edits_between
from promptlint.fixes.proof import Request
from promptlint.model.errors import SourceError, describe_failure
from promptlint.model.findings import Edit, Finding, Fix, Severity
from promptlint.model.layout import Layout
from promptlint.model.spans import Span
from promptlint.workspace.cache import reads
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import Project

T = TypeVar("T")
# For one finding. A site that is cut short is the dearest to lay out again, and gets as many as a note.
_MAX_PROOFS = {Severity.NOTE: 2, Severity.WARNING: 5, Severity.ERROR: 5}
_MAX_CUT_SHORT = 25  # sites that an edit concerns; with more, its proof would take longer than the whole check

# Lays out a project in which some files have other texts: first its requests to some sinks, and then, with True, all.
Stage = tuple[Project, Sequence[Layout], bool]
LayOut = Callable[[Mapping[str, str], Collection[Span]], Iterator[Stage]]


class _Case:
    """A finding on its way to a fix."""

    def __init__(self, finding: Finding, request: Request, chain: Chain) -> None:
        self.finding = finding
        self.request = request
        self.chain = chain
        self.drafts: Iterator[Draft] = iter(())
        self.draft: Draft | None = None
        self.edits: tuple[Edit, ...] = ()
        self.chains: set[Chain] = set()  # whose requests the draft is expected to change
        self.is_alone = False  # it shared a trial whose result it could not be told from
        self.refusals: list[str] = []  # of the planner
        self.misfits: list[str] = []
        self.failures: list[str] = []  # of the proof
        self.fix: Fix | None = None
        self.gain = ""
        self.paths = {finding.span.path, request.layout.sink.path}
        self.inputs: set[Input] = set()
        self.seen = Seen()


class Planned(NamedTuple):
    finding: Finding
    paths: set[str]  # the plan rests on each request that is made from these files
    inputs: set[Input]  # and on whatever else it read
    seen: Seen


class _Lines(Generic[T]):
    """What stands on each line."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, int], set[T]] = defaultdict(set)

    def add(self, span: Span, items: Iterable[T]) -> None:
        for line in range(span.line, span.end_line + 1):
            self._found[span.path, line].update(items)

    def under(self, edits: Iterable[Edit]) -> set[T]:
        lines = ((span.path, line) for span, _ in edits for line in range(span.line, span.end_line + 1))
        return {item for line in lines for item in self._found.get(line, ())}


def with_fixes(findings: Sequence[Finding], codebase: Codebase, settings: Settings, lay_out: LayOut) -> list[Planned]:
    """Drafts that touch different requests are proved in one analysis."""
    original, before = codebase.index.project, defaultdict[Chain, list[Request]](list)
    for layout in codebase.layouts:
        before[chains.of(layout)].append(Request(layout, original, settings))
    places, cases = _places(before), []
    for finding in map(_fullest_first, findings):
        layout = finding.subjects[0].layout
        case = _Case(finding, Request(layout, original, settings), chains.of(layout))
        case.drafts = _drafts(case, codebase, settings)
        _advance(case, codebase, places)
        cases.append(case)
    while trial := _independent(list(filter(_is_open, cases))):
        edits = list(dict.fromkeys(edit for case in trial for edit in case.edits))
        paths = {edit.span.path for edit in edits}
        texts = {path: edited(original.source(path), edits) for path in paths}
        for project, layouts, is_whole in lay_out(texts, {case.chain[-1] for case in trial}):
            matched = chains.matched(before, layouts, edits, original, project)
            after = {chain: [Request(one, project, settings) for one in own] for chain, own in matched.items()}
            outcome = _Outcome(trial, before, after)
            for case in filter(_is_open, trial):
                (_judge if is_whole and case.draft and case.draft.aim != "sort" else _screen)(case, outcome)
            if not any(map(_is_open, trial)):
                break
        for case in trial:
            if not case.fix and not case.draft:
                _advance(case, codebase, places)
    planned = []
    for case in cases:
        with _watching(case, codebase):
            planned.append(Planned(_concluded(case, codebase), case.paths, case.inputs, case.seen))
    return planned


def _fullest_first(finding: Finding) -> Finding:
    """Of the paths through one call chain, an edit must serve the one on which most values have to move."""
    chain, counts = chains.of(finding.subjects[0].layout), Counter(id(one.layout) for one in finding.subjects)
    fullest = max((one for one, _ in finding.subjects if chains.of(one) == chain), key=lambda one: counts[id(one)])
    return replace(finding, subjects=tuple(sorted(finding.subjects, key=lambda one: one.layout is not fullest)))


@contextmanager
def _watching(case: _Case, codebase: Codebase) -> Iterator[None]:
    codebase.seen = case.seen
    with reads.apart(is_passed_on=False):
        yield
        case.inputs.update(reads.inputs_so_far())


def _attempts(case: _Case, codebase: Codebase) -> Iterator[Attempt]:
    finding = case.finding
    if finding.code == "PCH105":
        return sorting.attempts(finding, codebase)
    if finding.code.startswith("PCH4"):
        return marking.attempts(finding.code, case.request.measure, codebase)
    return relocation.attempts(finding, case.request.measure, codebase)


def _drafts(case: _Case, codebase: Codebase, settings: Settings) -> Iterator[Draft]:
    seen: list[dict[str, str]] = []
    try:
        for attempt in _attempts(case, codebase):
            try:
                draft = attempt()
                for path in draft.texts.keys() - {case.finding.span.path}:
                    if settings.excludes(path):
                        raise Unfixable(f"it would change {path}, which is excluded")
            except Unfixable as refusal:
                (case.misfits if isinstance(refusal, NotThisWay) else case.refusals).append(str(refusal))
                continue
            if case.finding.severity is Severity.NOTE and case.request.layout.cut_short and draft.aim != "sort":
                # Such a site is the dearest to lay out again, and is seldom cut at the same place twice.
                raise Unfixable("the request is larger than the analysis follows, so no edit could be proved")
            if draft.aim != "sort" and len(codebase.cut_short_from(draft.texts)) > _MAX_CUT_SHORT:
                raise Unfixable(
                    f"over {_MAX_CUT_SHORT} very large requests share that code, so no edit could be proved"
                )
            if draft.texts not in seen:
                seen.append(draft.texts)
                yield draft
            if len(seen) == _MAX_PROOFS[Severity.NOTE if case.request.layout.cut_short else case.finding.severity]:
                break
    except Unfixable as refusal:
        case.refusals.append(str(refusal))
    except (SourceError, RecursionError):
        case.refusals.append("the code around it has a form that is not edited")
    except Exception as error:  # a fault in a fix must not cost the finding
        if os.environ.get("PROMPTLINT_DEBUG"):
            raise
        case.refusals.insert(0, f"of an {describe_failure(error)}".rstrip("."))


def _places(before: Mapping[Chain, list[Request]]) -> _Lines[Chain]:
    holders = defaultdict(set)
    for chain, requests in before.items():
        for layout in (one.layout for one in requests):
            for span in (layout.sink, *(one.span for one in layout.blocks), *(one.span for one in layout.segments())):
                holders[span].add(chain)
    found = _Lines[Chain]()
    for span, own in holders.items():
        found.add(span, own)
    return found


def _advance(case: _Case, codebase: Codebase, places: _Lines[Chain]) -> None:
    with _watching(case, codebase):
        case.draft, case.is_alone = next(case.drafts, None), False
    texts = case.draft.texts if case.draft else {}
    case.edits = tuple(edit for path in sorted(texts) for edit in edits_between(codebase.source(path), texts[path]))
    case.chains = {case.chain} | places.under(case.edits)
    case.paths.update(texts)
    for path, edits in groupby(case.edits, lambda edit: edit.span.path):  # how they are cut rests on all between them
        spans = [edit.span for edit in edits]
        case.seen.spans.add(Span(path, *spans[0][1:3], *spans[-1][3:5]))


def _independent(cases: Sequence[_Case]) -> list[_Case]:
    """Cases with the same edits count as one."""
    trial: list[_Case] = []
    numbers: dict[tuple[Edit, ...], int] = {}
    by_line, by_chain = _Lines[int](), defaultdict[Chain, set[int]](set)
    taken, alone = set[int](), set[int]()
    for case in cases:
        own = {numbers.setdefault(case.edits, len(numbers))}
        met = by_line.under(case.edits).union(alone, *(by_chain[chain] for chain in case.chains))
        if (taken if case.is_alone else met) <= own:
            trial.append(case)
            for numbers_met in (taken, *[alone] * case.is_alone, *(by_chain[chain] for chain in case.chains)):
                numbers_met |= own
            for edit in case.edits:
                by_line.add(edit.span, own)
    return trial


def overlap(some: Sequence[Edit], others: Sequence[Edit]) -> bool:
    return any(
        one.path == other.path and one.line <= other.end_line and other.line <= one.end_line
        for one, _ in some
        for other, _ in others
    )


class _Outcome:
    """Of one trial."""

    def __init__(
        self, trial: Sequence[_Case], before: Mapping[Chain, list[Request]], after: Mapping[Chain, list[Request]]
    ) -> None:
        self.before = before
        self.after = after
        self.is_shared = len({case.edits for case in trial}) > 1
        self.expected: dict[tuple[Edit, ...], set[Chain]] = defaultdict(set)
        self.drafts_of: Counter[Chain] = Counter()
        for case in trial:
            self.drafts_of.update(case.chains - self.expected[case.edits])
            self.expected[case.edits] |= case.chains

    @cached_property
    def changed(self) -> set[Chain]:
        before, after = self.before, self.after
        return {one for one in {*before, *after} if not proof.is_unchanged(before.get(one, ()), after.get(one, ()))}

    def beyond(self, case: _Case) -> set[Chain]:
        """The changed requests that neither this case nor one with other edits accounts for."""
        own = {chain for chain in self.expected[case.edits] if self.drafts_of[chain] == 1}
        return ((self.changed - self.drafts_of.keys()) | (own & self.changed)) - case.chains


def _is_open(case: _Case) -> bool:
    return bool(case.draft and not case.fix)


def _screen(case: _Case, outcome: _Outcome) -> None:
    """Judges the finding's own request. That settles a sort, which harms no other."""
    assert case.draft
    before, after = outcome.before.get(case.chain, ()), outcome.after.get(case.chain, ())
    try:
        if case.draft.aim == "sort":  # a lesser site that has no changing value left is no longer shown
            case.gain = proof.gain(case.finding, case.request, after, case.draft) if after else ""
            case.fix = Fix(case.draft.safety, case.draft.title, case.edits)
            return
        # A lesser site may show more than before, while the better ones are left out.
        if len(after) <= len(before) or case.request.layout.reach == "request":
            proof.check_harmless(before, after, case.draft)
        proof.gain(case.finding, case.request, after, case.draft)
    except Unfixable as failure:
        case.failures.append(str(failure))
        case.draft = None


def _judge(case: _Case, outcome: _Outcome) -> None:
    """A request that changed unexpectedly is held against each draft of the trial that it shares a file with."""
    assert case.draft
    before, after, beyond, paths = outcome.before, outcome.after, outcome.beyond(case), case.draft.texts.keys()

    def concerns(chain: Chain) -> bool:
        files = (one.layout.files() for one in (*before.get(chain, ()), *after.get(chain, ())))
        return not outcome.is_shared or any(own & paths for own in files)

    is_in_doubt = False
    try:
        for chain in sorted(case.chains & outcome.changed):
            proof.check_harmless(before.get(chain, ()), after.get(chain, ()), case.draft)
        gain = proof.gain(case.finding, case.request, after.get(case.chain, [case.request]), case.draft)
        is_in_doubt = outcome.is_shared
        for chain in sorted(filter(concerns, beyond)):
            proof.check_harmless(before.get(chain, ()), after.get(chain, ()), case.draft)
        case.fix, case.gain = Fix(case.draft.safety, case.draft.title, case.edits), gain
    except Unfixable as failure:
        if is_in_doubt:
            case.is_alone = True
        else:
            case.failures.append(str(failure))
            case.draft = None


def _concluded(case: _Case, codebase: Codebase) -> Finding:
    if case.fix:
        return replace(case.finding, fix=case.fix, fix_gain=case.gain)
    reason = next(iter([*case.refusals, *case.failures, *case.misfits]), "this request has no place for the edit")
    return replace(case.finding, help=advice.by_hand(case.finding, codebase, reason))
