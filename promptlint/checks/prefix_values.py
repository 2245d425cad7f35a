"""What PCH101 to PCH105 have in common: where a changing value stands in the prefix, and what moving it gains."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from promptlint.checks import advice, wording
from promptlint.checks.gains import Verdict, judge
from promptlint.checks.shadows import shadowed, to_move
from promptlint.checks.verdicts import report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Step
from promptlint.providers.measure import Measure, Part, documents, size
from promptlint.providers.plans import LABEL_TOKENS, Plan, is_marked_for_reuse, plan
from promptlint.providers.simulator import writes

MAX_VALUES = 20  # of one rule in one request; the first finding lists the rest


class PrefixValue(NamedTuple):
    """A changing value in the prefix."""

    part: Part
    again: tuple[Part, ...]  # the later places that print the same value
    plan: Plan
    verdict: Verdict
    harmless: str  # if its place makes it lose nothing: why, as the end of a message


def values(measure: Measure, kinds: Collection[Kind]) -> Iterator[PrefixValue]:
    """The values of some kinds that are worth at least a note."""
    by_source: dict[Hashable, list[Part]] = defaultdict(list)
    for part in measure.prefix:
        if part.hole and part.is_value and part.kind in kinds and not is_marked_for_reuse(measure, part):
            by_source[part.origin].append(part)
    for part, *again in islice(by_source.values(), MAX_VALUES):
        is_behind_marker = _is_behind_marker(measure, part)
        if is_behind_marker and not measure.history:
            continue
        cure, harmless = plan(measure, part), ""
        verdict = judge(measure, part, cure)
        if is_behind_marker and measure.history and not writes(measure, measure.history):
            harmless = ", behind the marker but ahead of the history"
        elif _ends_long_prompt(measure, part) and size(cure.text).middle < measure.tenth:
            harmless = ", at its end, where it costs little on this model"
        if harmless:
            verdict = Verdict(Severity.NOTE)
        yield PrefixValue(part, tuple(again), cure, verdict, harmless)


def report_value(measure: Measure, value: PrefixValue, code: str, what: str, help: str = "") -> Finding:
    part = value.part
    moves = {one.position: one for one in (*to_move(measure, part, value.plan), *value.again)}
    return report(
        measure,
        code,
        value.verdict,
        f"{what} in {wording.place(part)}{value.harmless}",
        help or _relocation(measure, value),
        at=part,
        steps=[Step("step", other.segment.span, "and again here") for other in value.again],
        moves=[moves[position] for position in sorted(moves)],
        shadows=shadowed(measure, part, value.plan),
    )


def report_fresh(measure: Measure, value: PrefixValue, code: str, what: str) -> Finding:
    """A clock or a random value that is read on each call is an error in a prompt of any size: prompts grow."""
    verdict = value.verdict
    # Where its way was not followed, a random value is most often the ID of a record, among that record's data.
    # One that may be kept for good is no sure loss either.
    is_assumed = bool(value.part.hole and value.part.hole.assumption)
    is_doubtful = is_assumed and (value.part.kind is Kind.RANDOM or value.part.volatility is Volatility.CONVERSATION)
    if measure.per_call(value.part) and not value.harmless and not is_doubtful:
        is_once_a_conversation = measure.history is not None and not measure.per_turn(value.part)
        if value.part.volatility is Volatility.CALL and not is_once_a_conversation:
            verdict = verdict._replace(severity=Severity.ERROR, assumptions=())
        elif verdict.severity is Severity.NOTE:
            verdict = verdict._replace(severity=Severity.WARNING)
        if value.verdict.severity is Severity.NOTE:
            lost = "shared between conversations" if is_once_a_conversation else "cached"
            note = f"Nothing behind it can ever be {lost}, however long the prompt grows."
            verdict = verdict._replace(notes=(note,))
    return report_value(measure, value._replace(verdict=verdict), code, what)


def _is_behind_marker(measure: Measure, part: Part) -> bool:
    """Whether the stable text is safe behind an earlier marker."""
    end = max((mark.end for mark in measure.marks if mark.end <= part.position), default=0)
    exposed = measure.prefix[end:]
    if not end or documents(exposed):
        return False
    only_tools = measure.parts[end - 1].block.section == "tools"
    marked_again = any(
        part.position < mark.end <= len(measure.prefix) and not mark.on_request for mark in measure.marks
    )
    if only_tools and marked_again:
        return False
    return size(exposed).middle < (measure.tenth if only_tools or marked_again else measure.model.floor.low)


def _ends_long_prompt(measure: Measure, part: Part) -> bool:
    behind = measure.prefix[part.position :]
    return (
        measure.model.matching == "token"
        and (measure.one_shot or measure.layout.is_single_run)
        and part.block.section == "system"
        and measure.fills_floor(size(measure.parts[: part.position]))
        and size(behind).middle < LABEL_TOKENS
        and not documents(behind)
    )


def _relocation(measure: Measure, value: PrefixValue) -> str:
    part = value.part
    move = f"Move {wording.all_named([part, *to_move(measure, part, value.plan)])} to the end of the last user message"
    if part.block.section == "tools":
        return f"{move}. The provider reads {wording.place(part)} first, so a change there loses the whole request."
    if measure.model.matching == "token" and measure.one_shot:
        return f"{move}, or at least behind all the stable text."
    if not measure.by_marker:
        return f"{move}. The end of the system prompt is not far enough: the history, if any, comes after it."
    is_marked = any(mark.marker and not mark.on_request for mark in measure.marks)
    if not measure.history and not advice.marks_by_switch(measure):
        move += f", or to a new block behind {'the' if is_marked else 'a'} `{advice.dialect(measure)}` marker"
    who = "the provider" if measure.model.provider == "unknown" else measure.model.title
    move += f". The end of the same string is not far enough: {who} reuses a block only whole."
    needs_marker = measure.opt_in and not measure.has_marker and not measure.may_hide_marker
    return f"{move} The stable text needs a marker too." if needs_marker else move
