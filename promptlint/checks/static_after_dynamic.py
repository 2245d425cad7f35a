"""PCH201: stable text comes after changing text."""

from collections.abc import Iterator, Sequence
from itertools import islice

from promptlint.checks import advice, wording
from promptlint.checks.gains import judge
from promptlint.checks.prefix_values import MAX_VALUES
from promptlint.checks.shadows import shadowed, to_move
from promptlint.checks.verdicts import STABLE_TEXT, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind, Segment
from promptlint.model.spans import Span, Step
from promptlint.providers.measure import Measure, Part, size
from promptlint.providers.model import Range
from promptlint.providers.plans import data_in_way, is_marked_for_reuse, is_worth_moving, plan, stretches, text_behind


def check(measure: Measure) -> Iterator[Finding]:
    for stretch in stretches(measure):
        for cause in islice(_causes(measure, stretch), MAX_VALUES):
            if is_worth_moving(measure, stable := text_behind(measure, cause)):
                yield _finding(measure, cause, stable)


def _causes(measure: Measure, stretch: Sequence[Part]) -> Iterator[Part]:
    """The first per-call value, and those ahead of it: a date or the like must not hide the next."""
    origins = set()
    for part in stretch:
        if part.is_value and part.kind is not Kind.ORDER and not is_marked_for_reuse(measure, part):
            in_prefix, per_call = part.position < len(measure.prefix), measure.per_call(part)
            if part.origin not in origins and (in_prefix or per_call or not measure.shared_by_batch(part)):
                origins.add(part.origin)
                yield part
            if per_call and (part.kind is not Kind.STATE or not in_prefix):
                return


def _finding(measure: Measure, cause: Part, stable: Sequence[Part]) -> Finding:
    cure, name, moved = plan(measure, cause), wording.named(cause), size(stable)
    verdict = judge(measure, cause, cure)
    if moved.middle < measure.tenth:
        unsized = next(part for part in stable if measure.may_be_long(part))
        message = f"Stable text of unknown size ({wording.named(unsized)}) comes after {name}"
        text = Step("step", unsized.segment.span, STABLE_TEXT)
    else:
        message = f"{wording.tokens(moved, 'stable tokens')} come after {name}, which changes"
        longest = max((segment for part in stable for segment in part.segments), key=lambda one: len(one.text))
        text = Step("step", _from_first_word(longest), STABLE_TEXT)
    data = data_in_way(measure, cause, stable)
    ahead = [one for one in measure.parts[: cause.position] if one.kind is Kind.UNKNOWN and one.block is cause.block]
    if unknown := next((part for part in ahead if part not in data), None):
        note = f"{wording.named(unknown)} comes earlier and is not known; if it changes too, move it as well."
        verdict = verdict._replace(notes=(*verdict.notes, note))
    if ahead and cause.block.section == "messages" and not _gains_regardless(measure, cause, moved):
        verdict = verdict._replace(severity=Severity.NOTE)
    if stable[-1].position >= measure.cacheable_end:
        reported = f"{wording.model_name(measure)} is reported to place `instructions` behind the input."
        verdict = verdict._replace(assumptions=(*verdict.assumptions, reported))
    moves = sorted([*data, *to_move(measure, cause, cure)], key=lambda part: part.position)
    return report(
        measure,
        "PCH201",
        verdict,
        message,
        _help(measure, cause, moves, stable),
        at=cause,
        steps=[text],
        moves=moves,
        shadows=shadowed(measure, cause, cure),
    )


def _gains_regardless(measure: Measure, cause: Part, moved: Range) -> bool:
    """An unknown value in a message is most often input, so the message differs before it reaches this value.

    Then the move is worth a warning only if it adds a floor's worth, or surely takes a repeated call over the floor.
    """
    shared, is_repeated = size(measure.markable), measure.layout.repeats in ("loop", "handler") and not measure.turns
    crosses = is_repeated and not measure.may_fill_floor(shared) and measure.fills_floor(shared.plus(moved))
    return measure.per_call(cause) and (crosses or moved.high >= measure.telling_floor.low)


def _from_first_word(segment: Segment) -> Span:
    """Text that starts with a line break would otherwise point at the placeholder ahead of it."""
    span, blank = segment.span, segment.text[: len(segment.text) - len(segment.text.lstrip())]
    line = span.line + blank.count("\n")
    return span._replace(line=line, column=1) if span.line < line < span.end_line else span


def _help(measure: Measure, cause: Part, moves: Sequence[Part], stable: Sequence[Part]) -> str:
    if stable[-1].position >= measure.cacheable_end:
        help = "Send the stable text as a leading `developer` message, not as `instructions`"
    elif measure.is_one_block(cause):
        return "Move the stable text to the system prompt. The framework sends this message as one block."
    elif measure.turns and cause.position > measure.turns.position:
        help = "Move the stable text to the system prompt, ahead of the history"
    else:
        help = f"Put the stable text first and {wording.all_named(moves)} last"
    earlier = (part for part in measure.parts[: cause.position] if part.block.kind == "unseen")
    if not measure.turns and (image := next(filter(measure.may_be_data, earlier), None)):
        help += f". It must go ahead of {wording.named(image)} too"
    if measure.by_marker:
        help += f". Give the stable text a block of its own, and mark it with {advice.phrase(measure, 'marker')}"
    return f"{help}."
