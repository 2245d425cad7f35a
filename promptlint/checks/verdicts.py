"""Turns a rule's verdict on a layout into a finding: its trace, its figures, and the doubts that cap its level."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from promptlint.checks import wording
from promptlint.checks.measure import NOTHING, Measure, Part, in_sight, size
from promptlint.config.catalog import RULES
from promptlint.model.findings import Finding, Severity, Subject
from promptlint.model.layout import Confidence, Kind
from promptlint.model.spans import Span, Step
from promptlint.providers import Range
from promptlint.providers.arithmetic import cached_on, padded_size
from promptlint.providers.losses import Dollars, dollars_per_million, padding

CALLER = "on the way to the request"
MARKER = "the marker"
STABLE_TEXT = "this text never changes"


class Gain(NamedTuple):
    """The known text that is reused now and after the fix, floor aside."""

    now: Range
    fixed: Range
    dollars: Dollars | None = None


def priced(measure: Measure, now: Range, fixed: Range, written: Range = NOTHING) -> Gain:
    """A loss that every request suffers."""
    return Gain(now, fixed, dollars_per_million(measure.model, now, fixed, written))


def padding_gain(measure: Measure, prefix: Range) -> Gain:
    """What padding a prefix to the floor would save."""
    target = padded_size(measure.model.floor.high, measure.model.step)
    padded, saving = padding(measure.model, prefix), None
    if padded and padded.hit_rate is not None:
        saving = (max(0.0, padded.now[0] - padded.padded[0]), padded.now[1] - padded.padded[1])
    return Gain(NOTHING, Range(target, target), saving)


def report(
    measure: Measure,
    code: str,
    severity: Severity,
    message: str,
    help: str,
    *,
    at: Span | Part,
    steps: Iterable[Step] = (),
    notes: Iterable[str] = (),
    doubts: Iterable[str] = (),
    gain: Gain | None = None,
    also: Sequence[Part] = (),
) -> Finding:
    """A finding at a value or a place. A doubt is a sentence that caps it at warning. `also` repeats the value."""
    layout, model = measure.layout, measure.model
    part = at if isinstance(at, Part) else None
    hole = part.hole if part else None
    assumptions = [*doubts, *map(_assumed, filter(None, [hole.assumption if hole else "", *layout.doubts]))]
    if layout.reach == "template":
        assumptions.append("No code was seen to fill this template, so its values are judged by their names.")
    if assumptions and severity is Severity.ERROR:
        severity = Severity.WARNING
    if model.activation == "none" and code != "PCH403":
        gain = Gain(NOTHING, NOTHING)
        assumptions.append(f"Nothing is cached on {model.name or model.title}; this matters on a model that caches.")
    is_sent_by_user = part is not None and part.block.section == "messages" and layout.reach != "template"
    if hole and (hole.kind is Kind.STATE or (hole.confidence is Confidence.GUESS and not is_sent_by_user)):
        severity = Severity.NOTE
    gain = gain or Gain(measure.now, measure.now)
    return Finding(
        code=code,
        name=RULES[code].name,
        severity=severity,
        message=message,
        help=help,
        span=at.segment.span if isinstance(at, Part) else at,
        trace=(*(value_steps(part) if part else ()), *steps, *_call_steps(measure, at)),
        model=model.id,
        floor=model.floor.high,
        cacheable_now=cached_on(model, gain.now.middle, model.floor.low),
        cacheable_after_fix=cached_on(model, gain.fixed.middle, model.floor.low),
        files=measure.files,
        notes=tuple(dict.fromkeys(filter(None, [*notes, *assumptions]))),
        dollars_per_million=gain.dollars,
        subjects=tuple(Subject(layout, p.segment) for p in (part, *also)) if part else (Subject(layout),),
    )


def value_steps(part: Part) -> list[Step]:
    """A value's way from its source into the text."""
    steps = list(part.hole.trace if part.hole else ())
    if not any(step.role == "interpolation" and step.span == part.segment.span for step in steps):
        steps.append(Step("interpolation", part.segment.span, f"{wording.named(part)} enters the prompt here"))
    return steps


def text_step(parts: Iterable[Part], message: str) -> Step:
    """Points at the largest stable text among some parts, outside the tools if there is any."""
    largest = max(parts, key=lambda p: (p.block.section != "tools" and bool(p.text.strip()), p.tokens.middle))
    written = next((segment for segment in largest.segments if segment.text.strip()), largest.segment)
    return Step("source", written.span, message)


def size_doubts(measure: Measure, tokens: Range) -> list[str]:
    """Why it is not certain on which side of the floor a size lies."""
    model, doubts = measure.model, []
    if not model.floor_known:
        cause = f"The floor of {model.name} is not known" if model.name else "The model is not known"
        remedy = "`--floor`" if model.name else "`--model` or `--floor`"
        doubts.append(f"{cause}, so {model.floor} tokens are assumed; set it with {remedy}.")
    elif tokens.low < model.floor.high and tokens.high >= model.floor.low:
        if tokens.low != tokens.high:
            doubts.append("The count is an estimate, and it may lie on either side of the floor.")
        if model.floor.low != model.floor.high:
            doubts.append(f"Sources put the floor anywhere from {model.floor.low:,} to {model.floor.high:,} tokens.")
    return [*doubts, *merge_doubts(measure)]


def merge_doubts(measure: Measure) -> list[str]:
    return ["Several branches were combined, so this exact request may never be sent."] * measure.layout.merged


def unseen_doubts(measure: Measure) -> list[str]:
    """Why a prefix may be longer than what is in sight."""
    layout = measure.layout
    unseen = layout.unseen or (() if layout.reach == "request" else ("the code that sends it",))
    if len(in_sight(measure.parts)) < len(measure.parts):
        unseen = ("the tools", *unseen)
    return [_assumed(f"too little text to matter is added by {' or '.join(unseen)}")] if unseen else []


def unknown_doubts(measure: Measure) -> list[str]:
    """Why calls may share less than a floor's worth: an unknown value comes ahead of it."""
    unknown = next((part for part in measure.shared if part.kind is Kind.UNKNOWN), None)
    if unknown is None or measure.may_fill_floor(size(measure.parts[: unknown.position])):
        return []
    return [_assumed(f"{wording.named(unknown)} is the same on every call")]


def _assumed(clause: str) -> str:
    return wording.sentence(f"Assumed: {clause}")


def _call_steps(measure: Measure, at: Span | Part) -> list[Step]:
    layout = measure.layout
    messages = {
        "request": f"sent to {wording.model_name(measure)} here",
        "agent": "the framework builds its requests from this",
        "messages": "these messages make the request",
        "system": "it becomes part of a request here",
        "template": "this reads as a prompt",
    }
    callers = [Step("step", span, CALLER) for span in layout.calls[-1:] if span != at]
    return [*callers, Step("sink", layout.sink, messages[layout.reach])]
