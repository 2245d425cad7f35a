"""PCH201: stable text comes after changing text."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from promptlint.checks import wording
from promptlint.checks.measure import LABEL_TOKENS, Measure, Part, all_known, documents, movable, size
from promptlint.checks.prefix_values import is_marked_for_reuse
from promptlint.checks.verdicts import STABLE_TEXT, Gain, priced, report, size_doubts, unseen_doubts
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind, Segment, Volatility
from promptlint.model.spans import Span, Step
from promptlint.providers import Range

_MAX_LATER_VALUES = 3


def check(measure: Measure) -> Iterator[Finding]:
    # Text on the far side of a history is not lost to a value on this side.
    for is_history, group in groupby(measure.parts, lambda part: part.block.kind == "history"):
        stretch = list(takewhile(lambda part: not _is_reply(part), group))
        for cause in () if is_history else _causes(measure, stretch):
            behind = [part for part in stretch if part.position > cause.position and not _is_sequel(cause, part)]
            stable = [part for part in movable(behind) if part.segment.sent_whenever(cause.segment)]
            if size(stable).middle >= max(measure.tenth, LABEL_TOKENS) or documents(stable):
                yield _finding(measure, cause, stable)


def _causes(measure: Measure, stretch: Sequence[Part]) -> Iterator[Part]:
    """The first changing value. A date or the like in the prefix has its own rule, and must not hide the next."""
    origins = set()
    for part in stretch:
        if part.is_value and part.kind is not Kind.ORDER and not is_marked_for_reuse(measure, part):
            if part.origin not in origins:
                origins.add(part.origin)
                yield part
            if part.position >= len(measure.prefix) or (measure.per_call(part) and part.kind is not Kind.STATE):
                return


def _is_reply(part: Part) -> bool:
    """What follows the model's own answer is a later turn, and cannot move ahead of it."""
    return part.block.role == "assistant" and part.volatility is not Volatility.STABLE


def _is_sequel(cause: Part, later: Part) -> bool:
    """Whether other code adds a message to a conversation that was already sent, such as a request to sum it up."""
    first, second = cause.block.message_span, later.block.message_span
    return cause.block.section == "messages" and first is not None and second is not None and first.path != second.path


def _finding(measure: Measure, cause: Part, stable: Sequence[Part]) -> Finding:
    ahead = measure.parts[: cause.position]
    moved, before = size(stable), size(ahead)
    after = before.plus(moved)
    between = [part for part in measure.parts[cause.position : stable[-1].position] if part.is_value]
    every_call = any(map(measure.per_call, between))
    name = wording.named(cause)
    if moved.middle < measure.tenth:
        message = f"Stable text of unknown size ({wording.named(documents(stable)[0])}) comes after {name}"
        severity, notes, doubts = Severity.NOTE, list[str](), list[str]()
    else:
        message = f"{wording.tokens(moved, 'stable tokens')} come after {name}, which changes"
        severity, notes, doubts = _level(measure, ahead, moved, unsized=bool(documents(stable)))
    unknown = next((part for part in ahead if part.kind is Kind.UNKNOWN and part.block is cause.block), None)
    if unknown:
        notes.append(f"{wording.named(unknown)} comes earlier and is not known; if it changes too, move it as well.")
    # A user message that opens with a value nearly always differs before it reaches its date.
    is_too_late = unknown and cause.block.section == "messages" and not every_call
    if measure.model.activation == "none" or is_too_late:
        severity = Severity.NOTE
    if not every_call:
        doubts.append(f"{name} is the same for many calls, so the text is lost only when it changes.")
    if stable[-1].position >= measure.cacheable_end:
        doubts.append(f"{wording.model_name(measure)} is reported to place `instructions` behind the input.")
    later = [Step("step", part.segment.span, f"{wording.named(part)} changes too") for part in between[1:]]
    longest = max((segment for part in stable for segment in part.segments), key=lambda segment: len(segment.text))
    text = Step("step", _from_first_word(longest), STABLE_TEXT)
    return report(
        measure,
        "PCH201",
        severity,
        message,
        _help(measure, cause, stable),
        at=cause,
        steps=[*later[:_MAX_LATER_VALUES], text],
        notes=notes,
        doubts=doubts,
        gain=priced(measure, before, after)._replace(now=measure.now) if every_call else Gain(before, after),
    )


def _from_first_word(segment: Segment) -> Span:
    """Text that starts with a line break would otherwise point at the placeholder ahead of it."""
    span, blank = segment.span, segment.text[: len(segment.text) - len(segment.text.lstrip())]
    line = span.line + blank.count("\n")
    return span._replace(line=line, column=1) if span.line < line < span.end_line else span


def _level(
    measure: Measure, ahead: Sequence[Part], moved: Range, unsized: bool
) -> tuple[Severity, list[str], list[str]]:
    """The level, what is gained, and the doubts."""
    before = size(ahead)
    after = before.plus(moved)
    growth = f"Reordered, the stable prefix grows from {before} to {wording.tokens(after)}"
    if measure.fills_floor(moved):
        return Severity.ERROR, [f"{growth}."], size_doubts(measure, moved)
    if not measure.may_fill_floor(after):
        if unsized or not all_known(ahead):
            return Severity.WARNING, [f"{growth}, plus text of unknown size."], []
        padding = f"{growth}. That is still under {wording.floor(measure)}, so it needs padding too."
        return Severity.WARNING, [padding], []
    if not measure.under_floor(ahead):
        return Severity.WARNING, [f"{growth}."], []
    doubts = [*size_doubts(measure, after), *unseen_doubts(measure)]
    return Severity.ERROR, [f"{growth}, which takes it over {wording.floor(measure)}."], doubts


def _help(measure: Measure, cause: Part, stable: Sequence[Part]) -> str:
    if stable[-1].position >= measure.cacheable_end:
        advice = "Send the stable text as a leading `developer` message, not as `instructions`"
    elif measure.history and cause.position > measure.history.position:
        advice = "Move the stable text to the system prompt, ahead of the history"
    else:
        advice = f"Put the stable text first and {wording.named(cause)} last"
    if measure.by_marker:
        advice += f". Give the stable text a block of its own, and mark it with {wording.marker_form(measure)}"
    return f"{advice}."
