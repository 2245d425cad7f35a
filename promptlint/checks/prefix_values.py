"""What PCH101 to PCH105 have in common: where a changing value stands in the prefix, and what that loses."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from promptlint.checks import wording
from promptlint.checks.measure import LABEL_TOKENS, NOTHING, Measure, Part, documents, minus, size
from promptlint.checks.verdicts import Gain, priced, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Step
from promptlint.providers import Range


class Value(NamedTuple):
    """A changing value in the prefix."""

    part: Part
    again: tuple[Part, ...]  # the later places that print the same value
    lost: Range  # the known text that would be reused, were this the only value
    harmless: str  # if it loses no stable text: why, as the end of a message


def values(measure: Measure, kinds: Collection[Kind]) -> Iterator[Value]:
    """The values of some kinds that are worth at least a note."""
    by_source: dict[Hashable, list[Part]] = defaultdict(list)
    for part in measure.prefix:
        if part.hole and part.is_value and part.kind in kinds and not is_marked_for_reuse(measure, part):
            by_source[part.origin].append(part)
    for part, *again in by_source.values():
        harmless = ""
        if _is_behind_marker(measure, part):
            if not measure.history:
                continue
            harmless = ", behind the marker but ahead of the history"
        elif _ends_long_prompt(measure, part):
            harmless = ", at its end, where it costs little on this model"
        yield Value(part, tuple(again), minus(size(measure.prefix), _kept(measure, part)), harmless)


def report_value(
    measure: Measure,
    value: Value,
    code: str,
    severity: Severity,
    message: str,
    *,
    help: str = "",
    notes: Iterable[str] = (),
    doubts: Iterable[str] = (),
) -> Finding:
    part, whole = value.part, size(measure.prefix)
    now = size(measure.parts[: measure.reused_until(min(part.position, len(measure.shared)))])
    gain = Gain(now, whole)
    if measure.per_call(part):
        written = whole if any(mark.end > part.position for mark in measure.marks) else NOTHING
        gain = priced(measure, _kept(measure, part), whole, written)._replace(now=now)
    return report(
        measure,
        code,
        Severity.NOTE if value.harmless else severity,
        message + value.harmless,
        help or _relocation(measure, part),
        at=part,
        steps=[Step("step", other.segment.span, "and again here") for other in value.again],
        notes=[*notes, *([] if value.harmless else [_loss(measure, value)])],
        doubts=doubts,
        gain=gain,
        also=value.again,
    )


def report_fresh(measure: Measure, value: Value, code: str, what: str, made: str) -> Finding:
    """A clock or a random value: an error, unless many calls share it."""
    part = value.part
    message = f"{what} is in {wording.place(part)}"
    if measure.per_call(part):
        return report_value(measure, value, code, Severity.ERROR, message)
    if part.volatility is Volatility.PROCESS:
        note = f"It is {made} once per process, so each restart and each worker starts with a cold cache."
    else:
        note = f"It is {made} ahead of the loop, so each run of the loop starts with a cold cache."
    return report_value(measure, value, code, Severity.WARNING, message, notes=[note])


def is_marked_for_reuse(measure: Measure, part: Part) -> bool:
    """Whether it is a document that is cached on purpose, for the calls of a loop or the turns of a conversation."""
    if not part.hole or not part.hole.reused or part.kind in (Kind.CLOCK, Kind.RANDOM, Kind.DATE, Kind.ORDER):
        return False
    end = next((mark.end for mark in measure.marks if mark.end > part.position and not mark.on_request), None)
    if end is None:
        return False
    own_block = size(other for other in measure.parts[:end] if other.block is part.block).middle < measure.tenth
    return measure.shared_by_batch(part) or (bool(measure.history) and own_block and part.kind is not Kind.IDENTIFIER)


def _kept(measure: Measure, part: Part) -> Range:
    """What is still reused in spite of a value."""
    if measure.by_marker and not any(mark.marker for mark in measure.marks):
        # That a marker is missing is another rule's finding.
        end = next(other.position for other in measure.parts if other.block is part.block)
    else:
        end = measure.reused_until(part.position)
    return NOTHING if measure.under_floor(measure.parts[:end]) else size(measure.parts[:end])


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
        and (measure.one_shot or _is_single_run(measure))
        and part.block.section == "system"
        and measure.fills_floor(size(measure.parts[: part.position]))
        and size(behind).middle < LABEL_TOKENS
        and not documents(behind)
    )


def _is_single_run(measure: Measure) -> bool:
    """Whether an agent is run on one message, with no tools that could lead to further turns."""
    blocks = measure.layout.blocks
    return measure.layout.reach == "agent" and blocks[-1].role == "user" and all(one.kind == "text" for one in blocks)


def _loss(measure: Measure, value: Value) -> str:
    lost = [wording.tokens(value.lost, "stable tokens")] if value.lost.middle >= LABEL_TOKENS else []
    lost += [wording.named(part) for part in documents(measure.prefix[value.part.position :])[:1]]
    lost += ["the whole history"] if measure.history else []
    what = " and ".join(lost) or "whatever follows it"
    if not measure.per_call(value.part):
        return f"Each time it changes, the cache loses {what}."
    if not measure.history and measure.one_shot and not measure.may_fill_floor(size(measure.prefix)):
        return f"No request can reuse {what}, though the text in sight is also under {wording.floor(measure)}."
    return f"Each new value makes the provider read {what} again, at the full price or more."


def _relocation(measure: Measure, part: Part) -> str:
    move = f"Move {wording.named(part)} to the end of the last user message"
    if part.block.section == "tools":
        return f"{move}. Tools are read first, so their definitions must be the same on every request."
    if measure.model.matching == "token" and measure.one_shot:
        return f"{move}, or at least behind all the stable text."
    if not measure.by_marker:
        return f"{move}. The end of the system prompt is not far enough: the history, if any, comes after it."
    if not measure.history:
        marked = any(mark.marker and not mark.on_request for mark in measure.marks)
        move += f", or to a new block behind {'the' if marked else 'a'} `{wording.dialect(measure)}` marker"
    who = "the provider" if measure.model.provider == "unknown" else measure.model.title
    return f"{move}. The end of the same string is not far enough: {who} reuses a block only whole."
