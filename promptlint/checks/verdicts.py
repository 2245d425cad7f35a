"""Turns a rule's verdict on a layout into a finding, with its trace, its figures and its final level."""

from collections.abc import Iterable, Sequence

from promptlint.checks import wording
from promptlint.checks.assumptions import assumed
from promptlint.checks.gains import Gain, Verdict
from promptlint.checks.templates import place_to_edit
from promptlint.config.catalog import RULES
from promptlint.model.findings import Finding, Severity, Subject
from promptlint.model.layout import Confidence, Kind, Volatility
from promptlint.model.spans import Span, Step
from promptlint.providers.arithmetic import cached_on
from promptlint.providers.measure import Measure, Part, size
from promptlint.providers.simulator import cases, simulate_turn

CALLER = "on the way to the request"
MARKER = "the marker"
STABLE_TEXT = "this text never changes"
_REJECTED = "PCH403"  # the request fails, whatever the cache would gain
_FRESH = ("PCH101", "PCH103")  # a script that is run again reads its clock again
_STALLS = (*_FRESH, "PCH104")  # each makes a local server read a whole conversation again on every turn


def report(
    measure: Measure,
    code: str,
    verdict: Verdict,
    message: str,
    help: str,
    *,
    at: Span | Part,
    steps: Iterable[Step] = (),
    moves: Sequence[Part] = (),
    shadows: Iterable[Step] = (),
) -> Finding:
    """A finding at a value or a place. `moves` are the places of all the values that its advice moves."""
    layout, model = measure.layout, measure.model
    part = at if isinstance(at, Part) else None
    verdict = _capped(measure, code, verdict, part)
    gain = verdict.gain or Gain(*[simulate_turn(cases(measure).taken).matched] * 2)
    values = [part, *(other for other in moves if other.segment is not part.segment)] if part else []
    caches = model.activation != "none"
    return Finding(
        code=code,
        name=RULES[code].name,
        severity=verdict.severity,
        message=message,
        help=help,
        span=place_to_edit(at) if isinstance(at, Part) else at,
        trace=(*(value_steps(part) if part else ()), *steps, *_call_steps(measure, at)),
        model=model.id,
        floor=model.floor.high,
        cacheable_now=caches * cached_on(model, gain.now.middle, model.floor.low),
        cacheable_after_fix=caches * cached_on(model, gain.after.middle, model.floor.low),
        files=measure.files,
        notes=tuple(dict.fromkeys(filter(None, [*verdict.notes, *verdict.assumptions]))),
        dollars_per_million=None if verdict.severity is Severity.NOTE else gain.dollars,
        subjects=tuple(Subject(layout, value.segment) for value in values) or (Subject(layout),),
        prompt=layout.prompt,
        shadows=tuple(shadows),
    )


def may_be_meant(measure: Measure, value: Part) -> bool:
    """Whether a value is there by a framework's design, or may as well be a setting."""
    if value.kind is Kind.INPUT and value.volatility is Volatility.CONVERSATION:
        # It may be the same in other conversations too, so only much text behind it makes the risk worth a warning.
        if not measure.may_fill_floor(size(measure.prefix[value.position :])):
            return True
    if value.hole is None or value.hole.confidence is not Confidence.GUESS:
        return value.kind is Kind.STATE
    is_sent_by_user = value.block.section == "messages" and measure.layout.reach != "template"
    is_fetched_for_turn = value.kind is Kind.RETRIEVAL and measure.history is not None
    return value.kind is Kind.STATE or not (is_sent_by_user or is_fetched_for_turn)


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


def _capped(measure: Measure, code: str, verdict: Verdict, value: Part | None) -> Verdict:
    """Applies what holds for every rule: no error rests on an assumption, and no warning is for nothing."""
    layout, model, severity, notes = measure.layout, measure.model, verdict.severity, verdict.notes
    clauses = [value.hole.assumption if value and value.hole else "", *layout.assumptions]
    assumptions = [*verdict.assumptions, *map(assumed, filter(None, clauses))]
    if layout.reach == "template":
        assumptions.append("No code was seen to fill this template, so its values are judged by their names.")
    is_fresh = code in _FRESH and value is not None and measure.per_call(value) and value.block.section != "messages"
    if model.activation == "none" and code != _REJECTED and not layout.cache_created:
        notes = ()
        assumptions.append(f"Nothing is cached on {model.name or model.title}; this matters on a model that caches.")
        severity = severity if is_fresh else Severity.NOTE
    if not model.is_billed:
        assumptions.append("The model runs on your own machine, where a cache hit saves time and not money.")
        severity = severity if code in _STALLS else Severity.NOTE
    if layout.repeats == "once" and code != _REJECTED and not is_fresh:
        severity, notes = (
            Severity.NOTE,
            ("It is sent once, from the top level, so no later call would read the cache.",),
        )
    if value and may_be_meant(measure, value):
        severity = Severity.NOTE
    if assumptions and severity is Severity.ERROR:
        severity = Severity.WARNING
    return Verdict(severity, verdict.gain, notes, tuple(assumptions))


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
