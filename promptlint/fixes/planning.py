"""Gives each finding the first of its fixes that is proved, or the reason why it has none."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from promptlint.config.settings import Settings
from promptlint.fixes import advice, marking, proof, relocation, sorting
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.fixes.patch import edited, edits_between
from promptlint.fixes.proof import Chain, Request
from promptlint.model.errors import SourceError, describe_failure
from promptlint.model.findings import Edit, Finding, Fix
from promptlint.model.layout import Layout
from promptlint.workspace.project import Project

_MAX_PROOFS = 4  # for one finding

# Lays out a project in which some files have other texts.
LayOut = Callable[[Mapping[str, str]], tuple[Project, Sequence[Layout]]]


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


def with_fixes(findings: Sequence[Finding], codebase: Codebase, settings: Settings, lay_out: LayOut) -> list[Finding]:
    """Drafts that touch different requests are proved in one analysis."""
    before = proof.by_chain(codebase.layouts, codebase.index.project, settings)
    homes = {(one.layout.sink, one.layout.calls): chain for chain, requests in before.items() for one in requests}
    cases = []
    for finding in findings:
        layout = finding.subjects[0].layout
        case = _Case(finding, Request(layout, codebase.index.project, settings), homes[layout.sink, layout.calls])
        case.drafts = _drafts(case, codebase, settings)
        _advance(case, codebase, before)
        cases.append(case)
    while trial := _independent([case for case in cases if case.draft and not case.fix]):
        edits = list(dict.fromkeys(edit for case in trial for edit in case.edits))
        paths = {edit.span.path for edit in edits}
        project, layouts = lay_out({path: edited(codebase.source(path), edits) for path in paths})
        after = proof.by_chain(layouts, project, settings)
        changed = {one for one in {*before, *after} if not proof.is_unchanged(before.get(one, ()), after.get(one, ()))}
        for case in trial:
            _judge(case, trial, changed, before, after)
            if not case.fix and not case.draft:
                _advance(case, codebase, before)
    return [_concluded(case, codebase) for case in cases]


def _attempts(case: _Case, codebase: Codebase) -> Iterator[Attempt]:
    finding = case.finding
    if finding.code == "PCH105":
        return sorting.attempts(finding, codebase)
    if finding.code.startswith("PCH4"):
        return marking.attempts(finding.code, case.request.measure, codebase)
    return relocation.attempts(finding, codebase)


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
            if draft.texts not in seen and len(seen) < _MAX_PROOFS:
                seen.append(draft.texts)
                yield draft
    except Unfixable as refusal:
        case.refusals.append(str(refusal))
    except (SourceError, RecursionError):
        case.refusals.append("the code around it has a form that is not edited")
    except Exception as error:  # a fault in a fix must not cost the finding
        if os.environ.get("PROMPTLINT_DEBUG"):
            raise
        case.refusals.insert(0, f"of an {describe_failure(error)}".rstrip("."))


def _advance(case: _Case, codebase: Codebase, before: Mapping[Chain, list[Request]]) -> None:
    case.draft, case.is_alone = next(case.drafts, None), False
    texts = case.draft.texts if case.draft else {}
    case.edits = tuple(edit for path in sorted(texts) for edit in edits_between(codebase.source(path), texts[path]))
    case.chains = {case.chain} | {
        chain
        for chain, requests in before.items()
        if case.edits and any(_is_touched(one.layout, case.edits) for one in requests)
    }


def _is_touched(layout: Layout, edits: Sequence[Edit]) -> bool:
    places = [layout.sink, *(block.span for block in layout.blocks), *(one.span for one in layout.segments())]
    return any(
        place.path == span.path and place.line <= span.end_line and span.line <= place.end_line
        for span, _ in edits
        for place in places
    )


def _independent(cases: Sequence[_Case]) -> list[_Case]:
    trial: list[_Case] = []
    for case in cases:
        if not any(one.edits != case.edits and (one.is_alone or case.is_alone or _meet(one, case)) for one in trial):
            trial.append(case)
    return trial


def _meet(one: _Case, other: _Case) -> bool:
    return bool(one.chains & other.chains) or overlap(one.edits, other.edits)


def overlap(some: Sequence[Edit], others: Sequence[Edit]) -> bool:
    return any(
        one.path == other.path and one.line <= other.end_line and other.line <= one.end_line
        for one, _ in some
        for other, _ in others
    )


def _judge(
    case: _Case,
    trial: Sequence[_Case],
    changed: set[Chain],
    before: Mapping[Chain, list[Request]],
    after: Mapping[Chain, list[Request]],
) -> None:
    """A request that changed unexpectedly is held against each draft of the trial that it shares a file with."""
    assert case.draft
    others = {chain for one in trial if one.edits != case.edits for chain in one.chains}
    is_shared = any(one.edits != case.edits for one in trial)

    def concerns(chain: Chain) -> bool:
        files = (one.layout.files() for one in (*before.get(chain, ()), *after.get(chain, ())))
        return chain in case.chains or (chain not in others and (not is_shared or any(f & paths for f in files)))

    paths = case.draft.texts.keys()
    try:
        for chain in filter(concerns, sorted(changed)):
            proof.check_harmless(before.get(chain, ()), after.get(chain, ()), case.draft)
        gain = proof.gain(case.finding, case.request, after.get(case.chain, [case.request]), case.draft)
        case.fix = Fix(case.draft.safety, case.draft.title, case.edits, gain)
    except Unfixable as failure:
        if is_shared and changed - others - case.chains:
            case.is_alone = True
        else:
            case.failures.append(str(failure))
            case.draft = None


def _concluded(case: _Case, codebase: Codebase) -> Finding:
    if case.fix:
        return replace(case.finding, fix=case.fix)
    reason = next(iter([*case.refusals[:1], *case.failures, *case.misfits]), "this request has no place for the edit")
    return replace(case.finding, help=advice.by_hand(case.finding, reason, codebase))
