"""PCH403: the provider rejects or ignores a marker."""

from collections.abc import Iterator
from typing import NamedTuple

from promptlint.checks import advice, assumptions, wording
from promptlint.checks.gains import Verdict
from promptlint.checks.verdicts import MARKER, report
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Block, Marker, MarkerDialect
from promptlint.model.spans import Span, Step
from promptlint.providers.measure import Measure

_TYPES: dict[MarkerDialect, str] = {
    "cache_control": "ephemeral",
    "cachePoint": "default",
    "prompt_cache_breakpoint": "explicit",
}
# What an API takes, whatever the model.
_API_DIALECTS: dict[str, tuple[MarkerDialect, ...]] = {
    "anthropic": ("cache_control",),
    "bedrock-converse": ("cachePoint",),
}
_USUAL_LIMIT = 4


class Fault(NamedTuple):
    span: Span
    message: str
    help: str
    assumption: str = ""
    severity: Severity = Severity.ERROR


def check(measure: Measure) -> Iterator[Finding]:
    faults = [*_request_faults(measure), *_too_many(measure), *_piling_up(measure), *_ttl_order(measure)]
    for block in measure.layout.blocks:
        if block.marker:
            faults += [*_placement_faults(measure, block, block.marker), *_form_faults(measure, block.marker)]
    for fault in faults:
        yield report(
            measure,
            "PCH403",
            Verdict(
                fault.severity, None, (), (*filter(None, [fault.assumption]), *assumptions.about_branches(measure))
            ),
            fault.message,
            fault.help,
            at=fault.span,
            steps=[Step("source", fault.span, MARKER)],
        )


def _model_assumption(measure: Measure) -> str:
    """Why a marker that is wrong for the model may never reach it."""
    if other_model := assumptions.about_model(measure):
        return other_model[0]
    if measure.model.assumed:
        return f"Assumed: this request goes to the configured model, {measure.model.id}."
    return "" if measure.layout.reach == "request" else "Assumed: the marker reaches the provider as it is written."


def _placement_faults(measure: Measure, block: Block, marker: Marker) -> Iterator[Fault]:
    model, name, assumption = measure.model, wording.model_name(measure), _model_assumption(measure)
    layout, by_api = measure.layout, _API_DIALECTS.get(measure.layout.api)
    # The test that adds a marker is most often a test of the vendor.
    level = Severity.NOTE if layout.merged and layout.has_other_clients else Severity.ERROR
    if (dialects := by_api or model.dialects) and marker.dialect not in dialects:
        form = advice.phrase(measure, "marker", dialects[0])
        message = f"`{marker.dialect}` is another API's marker; this one takes `{dialects[0]}`"
        yield Fault(marker.span, message, f"Mark the text with {form}.", "" if by_api else assumption, level)
    elif model.dialects == ():
        help = "Remove it: this model caches by itself." if model.activation == "automatic" else "Remove it."
        yield Fault(marker.span, f"{name} takes no `{marker.dialect}` marker here", help, assumption, level)
    elif marker.on_message and not model.message_marker:
        help = f"Make the content a list of blocks, and mark the last with {advice.phrase(measure, 'marker')}."
        yield Fault(marker.span, "The marker is on a message; only a content block takes one", help, assumption)
    elif block.section not in model.marker_sections:
        help = "Mark the end of the system prompt instead."
        yield Fault(marker.span, f"{name} takes no marker in the {block.section}", help, assumption)
    elif refusing := model.refusing(block, marker):
        yield Fault(marker.span, *_wrong_block(marker, refusing), assumption)
    elif _is_empty(block) and not layout.merged:
        help = "Leave the block out when it is empty, and mark the last block that has text."
        yield Fault(marker.span, "The marker is on empty text, which the provider rejects", help)


def _wrong_block(marker: Marker, kind_or_role: str) -> tuple[str, str]:
    if kind_or_role == "text":
        return (
            f"A block holds `text` or `{marker.dialect}`, never both",
            "Give the marker a block of its own, behind the text.",
        )
    what = "block" if kind_or_role == marker.on_type else "message"
    return f"A `{kind_or_role}` {what} takes no marker", f"Mark the {what} ahead of it, or the one behind it."


def _is_empty(block: Block) -> bool:
    is_text = block.kind == "text" and block.section != "tools"
    return is_text and not any(segment.hole or segment.text.strip() for segment in block.segments)


def _form_faults(measure: Measure, marker: Marker) -> Iterator[Fault]:
    expected = _TYPES[marker.dialect]
    if marker.type not in (None, "?", expected):
        yield Fault(marker.span, f'"{marker.type}" is not a kind of `{marker.dialect}`', f'Write "{expected}".')
    else:
        yield from _ttl_faults(measure, marker.ttl, marker.span)


def _ttl_faults(measure: Measure, ttl: str | None, span: Span) -> Iterator[Fault]:
    if (ttls := measure.model.marker_ttls) is not None and ttl not in (None, "?", *ttls):
        help = f"Use {' or '.join(ttls)}, or leave it out." if ttls else "Leave it out."
        message = f'{wording.model_name(measure)} does not take the `ttl` "{ttl}" here'
        yield Fault(span, message, help, _model_assumption(measure))


def _request_faults(measure: Measure) -> Iterator[Fault]:
    layout, model, name = measure.layout, measure.model, wording.model_name(measure)
    if layout.cache_mode and model.dialects == () and model.activation == "automatic":
        help = "Remove it: this model caches by itself."
        yield Fault(layout.sink, f"{name} does not take `prompt_cache_options`", help, _model_assumption(measure))
    elif model.default_breakpoint:
        yield from _ttl_faults(measure, layout.cache_ttl, layout.sink)
    if not (marker := layout.request_marker):
        return
    last = layout.blocks[-1].marker if layout.blocks else None
    if model.request_marker is False:
        instead = f"Remove it, and mark the last block with {advice.phrase(measure, 'marker')}."
        help = instead if model.dialects else "Remove it."
        yield Fault(marker.span, f"{name} takes no top-level `cache_control` here", help, _model_assumption(measure))
    elif last and "?" not in (last.ttl, marker.ttl) and _ttl(last) != _ttl(marker):
        message = "The top-level marker and the last block's have different lifetimes"
        yield Fault(marker.span, message, "Give them the same `ttl`, or remove one.")
    yield from _form_faults(measure, marker)


def _too_many(measure: Measure) -> Iterator[Fault]:
    model, markers = measure.model, [mark.marker for mark in measure.marks if mark.marker]
    limit = model.max_markers or _USUAL_LIMIT
    if len(markers) <= limit or not measure.by_marker:
        return
    assumption = "" if model.max_markers else f"Assumed: the model has the usual limit of {limit}."
    if model.default_breakpoint:
        assumption = f"The request is accepted, but only {limit} breakpoints are written."
    help = (
        f"Keep at most {limit}. A marker covers all that is ahead of it, so keep those where the pace of change rises."
    )
    # Code that marks some of a list's items has a test to keep count, and that test was not decided.
    may_keep_count = measure.layout.merged and len({marker.span for marker in markers}) <= limit
    message = f"The request has {len(markers)} markers; the limit is {limit}"
    yield Fault(markers[limit].span, message, help, assumption, Severity.NOTE if may_keep_count else Severity.ERROR)


def _piling_up(measure: Measure) -> Iterator[Fault]:
    markers = [mark.marker for mark in measure.marks if mark.marker]
    kept, limit = next((marker for marker in markers if marker.is_kept), None), measure.model.max_markers
    if kept and limit and len(markers) <= limit:
        help = "Store the turn without its marker, and mark a copy of the last turn as the request is sent."
        turns = limit - len(markers) + 1
        message = f"The history keeps the marker of each turn, so the request passes the limit of {limit}"
        yield Fault(kept.span, message, help, assumptions.assumed(f"a conversation has more than {turns} turns"))


def _ttl_order(measure: Measure) -> Iterator[Fault]:
    has_both = {"5m", "1h"} <= {ttl.name for ttl in measure.model.ttls}
    for marker in measure.out_of_order if has_both and not measure.layout.merged else ():
        help = 'Give the earlier markers `"ttl": "1h"` too, or take it off this one.'
        yield Fault(marker.span, "A one-hour marker comes after a five-minute one", help)


def _ttl(marker: Marker) -> str:
    return marker.ttl or "5m"
