"""Keeps the plan for a fix until something changes that it read, or that a request through its files read."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from promptlint.config.settings import Settings
from promptlint.model.findings import Edit, Finding, Fix
from promptlint.model.spans import Span, lines_named
from promptlint.run.reuse import version_of
from promptlint.run.spellings import CodeFile, Renumber, Spelling
from promptlint.workspace.cache import codec, reads
from promptlint.workspace.cache.results import Entry, Input, number_of
from promptlint.workspace.cache.states import digest_of
from promptlint.workspace.project import Project

if TYPE_CHECKING:
    from promptlint.fixes.planning import Planned

Plans = tuple[list["Planned"], list[dict[Input, Entry]]]  # with the results of each trial


class Answer(NamedTuple):
    """What planning adds to a finding."""

    fix: Fix | None
    gain: str
    help: str
    places: list[Span]  # that the help names


class KeptPlan(NamedTuple):
    finding: Finding  # that it was made for
    answer: str  # encoded, so that the cache leaves its lines alone: they move with the text that it read
    spellings: list[Spelling]
    readers: list[tuple[str, str]]  # of each file that it concerns


def planned_once(
    findings: list[Finding], plan: Callable[[Iterable[int]], Plans], project: Project, settings: Settings
) -> list[Finding]:
    """`plan` is given the positions of the findings that have no plan yet."""
    kept = _Plans(project, version_of(settings))
    answers = [kept.answer_to(finding) for finding in findings]
    if new := [position for position, answer in enumerate(answers) if answer is None]:
        plans, trials = plan(new)
        kept.keep_requests({path for one in plans for path in one.paths}, trials)
        for position, planned in zip(new, plans, strict=True):
            answers[position] = kept.keep(findings[position], planned)
    return [
        replace(finding, fix=answer.fix, fix_gain=answer.gain, help=answer.help)
        for finding, answer in zip(findings, filter(None, answers), strict=True)
    ]


class _Plans:
    def __init__(self, project: Project, version: str) -> None:
        self._project = project
        self._results = project.results
        self._version = version
        self._readers = cache(partial(_readers, project.results.known))
        self._digest_of_readers = cache(lambda path: _digest_of_readers(self._readers(path), path))
        self._file = cache(partial(CodeFile, project))

    def answer_to(self, finding: Finding) -> Answer | None:
        if not self._results.has(key := ("fix", finding.fingerprint), self._version):
            return None
        kept: KeptPlan = self._results.use(key)
        if kept.finding != finding or any(self._digest_of_readers(path) != known for path, known in kept.readers):
            return None
        renumberings = {}
        for spelling in kept.spellings:
            if (renumber := self._file(spelling.path).renumbering(spelling)) is None:
                return None
            renumberings[spelling.path] = renumber
        return _renumbered(codec.decode(kept.answer.encode()), renumberings)

    def keep_requests(self, paths: Iterable[str], trials: Iterable[Mapping[Input, Entry]]) -> None:
        for path in paths:
            in_trials = (one for trial in trials for one in _readers(trial, path).values())
            self._results.keep_union(("requests through", path), [*self._readers(path).values(), *in_trials])

    def keep(self, finding: Finding, planned: "Planned") -> Answer:
        from promptlint.languages import syntax_of

        fixed, paths, inputs, seen = planned
        places = sorted(span for span in seen.places if lines_named(span) in fixed.help)
        answer, spans = Answer(fixed.fix, fixed.fix_gain, fixed.help, places), [*seen.spans, *places]
        spelt = seen.paths | {span.path for span in spans}
        with reads.apart(is_passed_on=False):
            spellings = [
                self._file(path).spelling_at(span for span in spans if span.path == path)
                for path in sorted(filter(syntax_of, spelt))
            ]
        read = paths | spelt | {path for kind, path in inputs if kind == "outline"}
        whole = ((kind, path) for path in read for kind in (("outline", "code") if syntax_of(path) else ("file",)))
        readers = [(path, self._digest_of_readers(path)) for path in sorted(paths)]
        kept = KeptPlan(finding, codec.encode(answer).decode(), spellings, readers)
        key = "fix", finding.fingerprint
        self._results.keep(key, kept, [*inputs, *whole, *(("requests through", path) for path in paths)], self._version)
        for one in (key, *(("file", spelling.path) for spelling in spellings)):
            reads.note(one)
        return answer


def _readers(entries: Mapping[Input, Entry], path: str) -> dict[Input, Entry]:
    numbers = {number_of((kind, path)) for kind in ("file", "outline")}
    return {key: one for key, one in entries.items() if key[0] in ("sites", "shown") and one.has_any(numbers)}


def _digest_of_readers(readers: Mapping[Input, Entry], path: str) -> str:
    """Which results read a file, and which of their lines there are next to each other, since a check may ask."""
    return digest_of(repr([(key, codec.gaps_in(readers[key].data, path)) for key in sorted(readers)]))


def _renumbered(answer: Answer, renumberings: Mapping[str, Renumber]) -> Answer:
    def moved(span: Span) -> Span:
        line = renumberings[span.path](span.line) if span.path in renumberings else span.line
        return span._replace(line=line, end_line=line + span.end_line - span.line)

    names = {lines_named(span): lines_named(moved(span)) for span in answer.places}
    pattern = rf"(?<= )({'|'.join(map(re.escape, names))})(?!-?\d)"
    return answer._replace(
        fix=answer.fix and answer.fix._replace(edits=tuple(Edit(moved(span), text) for span, text in answer.fix.edits)),
        help=re.sub(pattern, lambda match: names[match[0]], answer.help) if names else answer.help,
    )
