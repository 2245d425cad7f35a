"""Hands the planner of fixes what it may not import: the languages, and the analysis for its proofs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.findings import Finding, Fix, Severity
from promptlint.model.spans import Span
from promptlint.workspace import collector
from promptlint.workspace.cache import codec, reads
from promptlint.workspace.cache.results import Entry, Input, number_of
from promptlint.workspace.cache.states import digest_of
from promptlint.workspace.discovery import Scope

if TYPE_CHECKING:
    from promptlint.fixes.codebase import Codebase
    from promptlint.fixes.planning import Planned
    from promptlint.model.layout import Analysis

FIXABLE = ("PCH101", "PCH102", "PCH103", "PCH104", "PCH105", "PCH201", "PCH401", "PCH402", "PCH407")
FEW_FINDINGS = 3  # in text, a run with more shows its notes in one line each

# The findings whose fix the output will show. With "advice", none is planned, and the help says what to move by hand.
Wanted = Literal["all", "text", "advice", "none"]


Plans = tuple[list["Planned"], list[dict[Input, Entry]]]  # with the results of each trial


class KeptPlan(NamedTuple):
    fix: Fix | None
    gain: str
    help: str
    paths: list[str]
    readers: list[str]  # for each path, a digest of which results read it


def with_fixes(
    findings: list[Finding],
    in_full: Callable[[], list[Finding]],
    analysed: Callable[[], "Analysis"],
    scope: Scope,
    settings: Settings,
    wanted: Wanted,
) -> list[Finding]:
    """`in_full` gives the findings again, with their subjects. It and `analysed` are called only for a new plan."""
    has_notes = wanted != "text" or len(findings) <= FEW_FINDINGS
    chosen = [
        position
        for position, finding in enumerate(findings if wanted != "none" else ())
        if finding.code in FIXABLE and (has_notes or finding.severity is not Severity.NOTE)
    ]
    if not chosen:
        return findings
    if wanted == "advice":
        from promptlint.fixes.advice import by_hand

        full, codebase = in_full(), _codebase(analysed(), scope)
        return [
            replace(one, help=by_hand(full[at], codebase)) if at in chosen else one for at, one in enumerate(findings)
        ]

    def plan(numbers: Iterable[int]) -> Plans:
        full = in_full()
        return _plans([full[chosen[number]] for number in numbers], analysed(), scope, settings)

    planned = dict(zip(chosen, _planned([findings[at] for at in chosen], plan, scope, settings), strict=True))
    return [planned.get(position, finding) for position, finding in enumerate(findings)]


def _planned(
    findings: list[Finding], plan: Callable[[Iterable[int]], Plans], scope: Scope, settings: Settings
) -> list[Finding]:
    """A plan is kept until something changes that it read, or that a request through its files read."""
    from promptlint.run.reuse import version_of

    results, version = scope.project.results, version_of(settings)
    readers = cache(partial(_readers, results.known))
    keys = [("fix", digest_of(codec.encode(finding).decode())) for finding in findings]

    def names_of_readers(paths: Iterable[str]) -> list[str]:
        return [digest_of(repr(sorted(readers(path)))) for path in paths]

    def is_kept(key: Input) -> bool:
        return results.has(key, version) and (kept := results.known[key].value).readers == names_of_readers(kept.paths)

    if new := {key: number for number, key in enumerate(keys) if not is_kept(key)}:
        plans, trials = plan(new.values())
        for path in {path for one in plans for path in one.paths}:
            entries = [*readers(path).values(), *(one for trial in trials for one in _readers(trial, path).values())]
            results.keep_union(("requests through", path), entries)
        for key, (finding, paths, inputs) in zip(new, plans, strict=True):
            # An edit and its advice also rest on where the code stands.
            files = [("file", path) for path in {*paths, *(path for kind, path in inputs if kind == "outline")}]
            kept = KeptPlan(finding.fix, finding.fix_gain, finding.help, sorted(paths), names_of_readers(sorted(paths)))
            results.keep(key, kept, [*inputs, *files, *(("requests through", path) for path in paths)], version)
    kept_plans = map(results.use, keys)
    return [
        replace(one, fix=kept.fix, fix_gain=kept.gain, help=kept.help)
        for one, kept in zip(findings, kept_plans, strict=True)
    ]


def _readers(entries: Mapping[Input, Entry], path: str) -> dict[Input, Entry]:
    numbers = {number_of((kind, path)) for kind in ("file", "outline")}
    return {key: one for key, one in entries.items() if key[0] in ("sites", "shown") and one.has_any(numbers)}


def _codebase(analysis: "Analysis", scope: Scope) -> "Codebase":
    from promptlint.fixes.codebase import Codebase
    from promptlint.ir.callers import Callers
    from promptlint.ir.index import Index
    from promptlint.ir.names import Names
    from promptlint.languages import syntax_of
    from promptlint.languages.editors import editor_of

    callers = Callers(Names(Index(scope.project, syntax_of)), lambda name: None, lambda words, name: False)
    return Codebase(callers, editor_of, analysis.layouts)


def _plans(findings: list[Finding], analysis: "Analysis", scope: Scope, settings: Settings) -> Plans:
    from promptlint.fixes import planning
    from promptlint.run import trials

    results = []

    def lay_out(texts: Mapping[str, str], sinks: Collection[Span]) -> Iterator[planning.Stage]:
        for stage in trials.lay_out(scope.project, settings, texts, sinks):
            results.append(stage[0].results.known)
            yield stage

    with reads.apart(is_passed_on=False), collector.all_in_use():
        return planning.with_fixes(findings, _codebase(analysis, scope), settings, lay_out), results
