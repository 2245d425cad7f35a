"""One cause, one finding, and one prompt, one plan: a finding stands for those that its advice would end too."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace

from promptlint.checks.histories import GROWS
from promptlint.checks.verdicts import CALLER, STABLE_TEXT
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Confidence
from promptlint.model.spans import Span, Step

# Of the rules that point at one value, the lowest number here speaks for it.
_PRECEDENCE = {"PCH101": 0, "PCH102": 0, "PCH103": 0, "PCH105": 0, "PCH104": 1, "PCH201": 2, "PCH402": 3}
_CURED_BY_MOVING = ("PCH101", "PCH102", "PCH103", "PCH104", "PCH201")
_FRESH = ("PCH101", "PCH103")

_Speakers = Callable[[Finding], Iterable[Finding]]


def merge(findings: Iterable[Finding]) -> list[Finding]:
    kept = [replace(finding, merged=(finding,)) for finding in findings]
    for speakers in (_outranking, _shadowing, _replacing):
        kept = _absorbed(kept, speakers(kept))
    combined = [_combined(group) for group in _grouped(kept, _cause)]
    combined = _absorbed(combined, _planning(combined))
    return [_with_shadows(_first_of(group)) for group in _grouped(combined, _remedy)]


def _absorbed(findings: list[Finding], speakers: _Speakers) -> list[Finding]:
    """Without those for which another speaks. `speakers` never leads in a circle."""
    speaker = {id(finding): next(iter(speakers(finding)), None) for finding in findings}
    absorbed: dict[int, list[Finding]] = defaultdict(list)
    for finding in findings:
        last = finding
        while other := speaker[id(last)]:
            last = other
        if last is not finding:
            absorbed[id(last)] += finding.merged
    kept = (finding for finding in findings if speaker[id(finding)] is None)
    return [replace(one, merged=(*one.merged, *absorbed[id(one)])) if id(one) in absorbed else one for one in kept]


def _outranking(findings: list[Finding]) -> _Speakers:
    def rank(finding: Finding) -> tuple[bool, int]:
        return finding.severity is Severity.NOTE, _PRECEDENCE[finding.code]  # a note hides no loss

    best: dict[Span, dict[str, Finding]] = {}
    for group in _grouped((f for f in findings if f.code in _PRECEDENCE), lambda finding: finding.span):
        first = min(map(rank, group))
        best[group[0].span] = {finding.code: finding for finding in group if rank(finding) == first}

    def speakers(finding: Finding) -> Iterable[Finding]:
        is_outranked = finding.code in _PRECEDENCE and finding.code not in best[finding.span]
        return best[finding.span].values() if is_outranked else ()

    return speakers


def _shadowing(findings: list[Finding]) -> _Speakers:
    """An earlier value speaks for a later one in the same request. A clock or a random value keeps its own rule."""
    earlier: dict[tuple[int, Span], list[Finding]] = defaultdict(list)
    for finding in findings:
        for step in finding.shadows:
            earlier[id(finding.subjects[0].layout), step.span].append(finding)

    def speaks_for(first: Finding, later: Finding) -> bool:
        # Whoever rejects a guess must not lose sight of a clock.
        is_telling = later.severity is not Severity.NOTE or _is_guess(first)
        keeps_rule = later.code in _FRESH and later.code != first.code and is_telling
        is_mutual = any(step.span == first.span for step in later.shadows)  # one helper prints both
        return first.severity.rank >= later.severity.rank and not keeps_rule and not is_mutual

    def speakers(finding: Finding) -> Iterable[Finding]:
        others = earlier[id(finding.subjects[0].layout), finding.span] if finding.code in _CURED_BY_MOVING else ()
        return (first for first in others if first.span != finding.span and speaks_for(first, finding))

    return speakers


def _is_guess(finding: Finding) -> bool:
    value = finding.subjects[0][1]
    return bool(value and value.hole and value.hole.confidence is Confidence.GUESS)


def _planning(findings: list[Finding]) -> _Speakers:
    """Whichever branch brings a value into a request, one plan moves them all. Each clock keeps its own finding."""

    def requests(finding: Finding) -> Iterator[Hashable]:
        for layout, _ in finding.subjects if finding.code in ("PCH104", *_FRESH) else ():
            same = finding.trace[0].span if finding.code in _FRESH else layout.prompt
            yield finding.code, same, layout.sink, layout.calls

    def order(finding: Finding) -> tuple[int, bool, int, Span]:
        layout, value = finding.subjects[0]
        is_inferred = value is not None and value.hole is not None and value.hole.confidence is Confidence.INFERRED
        is_far_from_clock = finding.code in _FRESH and (is_inferred or finding.span.path != finding.trace[0].span.path)
        return -finding.severity.rank, is_far_from_clock, [*layout.segments(), value].index(value), finding.span

    first: dict[Hashable, Finding] = {}
    for finding in sorted((one for one in findings if any(requests(one))), key=order):
        for request in requests(finding):
            first.setdefault(request, finding)
    return lambda finding: (first[request] for request in requests(finding) if first[request] is not finding)


def _replacing(findings: list[Finding]) -> _Speakers:
    """PCH302 and PCH303 say all that PCH301 would of their text, and reordering comes before padding."""

    def request(finding: Finding) -> Hashable:
        layout = finding.subjects[0].layout
        return layout.sink, layout.calls, layout.prompt

    covering = {step.span: one for one in findings if one.code in ("PCH302", "PCH303") for step in one.trace}
    reordering = {request(finding): finding for finding in findings if finding.code == "PCH201"}

    def speakers(finding: Finding) -> Iterable[Finding]:
        others = (covering.get(finding.span), reordering.get(request(finding))) if finding.code == "PCH301" else ()
        return (other for other in others if other and other.severity.rank >= finding.severity.rank)

    return speakers


def _cause(finding: Finding) -> Hashable:
    if finding.code == "PCH406":
        return finding.code
    if finding.code == "PCH402":  # whichever value comes first, it is the call's marker that has to move
        return finding.code, finding.trace[-1].span
    return finding.code, finding.span


def _remedy(finding: Finding) -> Hashable:
    """One sort, one move of the stable text, or padding at one call ends all the findings that share this."""
    if finding.code in ("PCH401", "PCH407"):  # a retry or a fallback sends the same text from a second call
        return finding.code, finding.span.path, finding.trace[0].span
    if finding.code == "PCH202":  # a question and its answer drop off on two lines
        return finding.code, finding.message, finding.span.path, *(step.span for step in finding.trace[1:])
    steps = {"PCH105": finding.trace[:1], "PCH201": [step for step in finding.trace if step.message == STABLE_TEXT]}
    if finding.code == "PCH201":  # two prompts that share a text each need their own move
        layout = finding.subjects[0].layout
        return finding.code, layout.sink, layout.calls[-1:], *(step.span for step in steps["PCH201"])
    steps["PCH301"] = [step for step in finding.trace if step.role == "sink" or step.message == CALLER]
    return (finding.code, *(step.span for step in steps[finding.code])) if finding.code in steps else id(finding)


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], Hashable]) -> Iterable[list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
    return groups.values()


def _first_of(group: list[Finding]) -> Finding:
    first, *rest = sorted(group, key=_worst_first)
    merged = tuple(one for finding in (first, *rest) for one in finding.merged)
    return replace(first, files=frozenset[str]().union(*(finding.files for finding in group)), merged=merged)


def _combined(group: list[Finding]) -> Finding:
    group = sorted(group, key=_worst_first)
    return replace(
        _first_of(group),
        other_calls=0 if group[0].code == "PCH406" else _count_calls(group) - 1,
        subjects=tuple(subject for finding in group for subject in finding.subjects),
    )


def _with_shadows(finding: Finding) -> Finding:
    """Lists the other values in its trace: those of its own plan, and each whose finding it stands for."""
    steps = {step.span: step for step in finding.shadows}
    if finding.code in _CURED_BY_MOVING:
        absorbed = {one.span: one for one in finding.merged if one.code in _CURED_BY_MOVING}
        for step in (step for one in finding.merged for step in one.shadows if step.span in absorbed):
            steps.setdefault(step.span, step)
        for span in sorted(absorbed):
            steps.setdefault(span, Step("interpolation", span, "this changes too"))
        # Where each of those clocks is read has to change too.
        for one in finding.merged:
            if one.code in _FRESH and one.trace[0].role == "source":
                steps.setdefault(one.trace[0].span, one.trace[0])
            for source in (step for step in one.shadows if step.role == "source"):
                steps.setdefault(source.span, source)
    own = {step.span for step in finding.trace if step.role in ("source", "interpolation")}
    end = next(at for at, step in enumerate(finding.trace) if step.role == "sink" or step.message == CALLER)
    added = (step for span, step in steps.items() if span not in own)
    return replace(finding, trace=(*finding.trace[:end], *added, *finding.trace[end:]))


def _worst_first(finding: Finding) -> tuple[object, ...]:
    dollars = finding.dollars_per_million[1] if finding.dollars_per_million else 0
    gain = finding.cacheable_after_fix - finding.cacheable_now
    # The figures count known text alone, so they are the same for a conversation's first turn as for the later ones.
    loss = finding.severity.rank, dollars, gain, any(step.message == GROWS for step in finding.trace)
    return *(-one for one in loss), finding.span, finding.trace, finding.message, finding.notes


def _count_calls(group: list[Finding]) -> int:
    """A wrapper's call counts once for each of its callers."""
    callers: dict[Span, set[Span]] = defaultdict(set)
    for finding in group:
        callers[finding.trace[-1].span].update(step.span for step in finding.trace if step.message == CALLER)
    return sum(len(spans) or 1 for spans in callers.values())
