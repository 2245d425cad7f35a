"""Gives each prompt its traffic and model, and ranks the prompts by what a fix saves."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from promptlint.config.settings import Settings
from promptlint.cost.logged import Logged
from promptlint.cost.scenarios import Estimate, estimate
from promptlint.cost.traffic import Traffic, applies
from promptlint.model.layout import Layout
from promptlint.model.spans import Span
from promptlint.providers import resolve
from promptlint.providers.measure import Measure, measure


class Inputs(NamedTuple):
    settings: Settings
    flags: Mapping[str, Any]  # the fields of `Traffic` that flags set
    model: str | None = None  # to compare with, and to use where a prompt's own has no price
    logged: Sequence[Logged] = ()  # for each row of `settings.traffic`


class Priced(NamedTuple):
    estimate: Estimate
    row: int | None  # of `settings.traffic`
    ways: tuple[Estimate, ...]  # in which the prompt is sent; `estimate` is the one with most to gain
    sharing: int  # prompts that take their traffic from the same row


def rank(layouts: Iterable[Layout], inputs: Inputs) -> list[Priced]:
    """Prompts with known traffic come first, so that an assumed volume does not outrank a real one."""
    variants: dict[tuple[Span, Span, str, int | None], list[Estimate]] = defaultdict(list)
    sinks: dict[Hashable, Span] = {}
    sent = [(layout, _row(layout, inputs.settings)) for layout in layouts if not layout.warming]
    languages = defaultdict(set)
    for layout, row in sent:
        if layout.locale:
            languages[layout.locale.span, row].add(layout.locale.code)
    originals: dict[int | None, set[Hashable]] = defaultdict(
        set
    )  # by row: its prompts, each once however often it is translated
    for layout, row in sent:
        found = _estimate(layout, row, len(languages[layout.locale.span, row]) if layout.locale else 1, inputs)
        sink = sinks.setdefault(_request(layout), layout.sink)
        # With no model in the code, several calls are most often one wrapper's branches for several providers.
        call = sink if layout.model and not found.measure.model.assumed else layout.prompt
        key = layout.prompt, call, found.measure.model.name, row
        variants[key].append(found)
        originals[row].add((layout.locale.span, found.measure.model.name) if layout.locale else key)
    prompts = [
        Priced(max(found, key=_gain), row, tuple(found), 1 if row is None else len(originals[row]))
        for (*_, row), found in sorted(variants.items(), key=lambda item: item[0][:3])
    ]
    return sorted(prompts, key=lambda prompt: _standing(prompt.estimate), reverse=True)


class Total(NamedTuple):
    """Dollars a month, by the best estimate, of the prompts that have a price."""

    prompts: int
    now: float
    saving: float  # a prompt that would cost more once fixed is left as it is


def total(prompts: Iterable[Priced]) -> Total:
    priced = [prompt.estimate for prompt in prompts if prompt.estimate.savings]
    return Total(len(priced), sum(one.now.amounts[0] for one in priced), sum(max(0, one.savings[0]) for one in priced))


def idle_rows(layouts: Sequence[Layout], inputs: Inputs) -> Iterator[str]:
    """A warning for each row of traffic that does nothing."""
    for number, row in enumerate(inputs.settings.traffic):
        if not any(applies(row, layout, inputs.settings) for layout in layouts):
            yield f"warning: `traffic`: no prompt was found at {row['path']}"
        elif inputs.logged and "label" in row and not inputs.logged[number].requests:
            label = ", ".join(f"{name} = {value}" for name, value in row["label"].items())
            yield f"warning: `traffic`: no line of the log has {label}"


def _request(layout: Layout) -> Hashable:
    """The same for the calls of one file that send the very same text, as a retry or a streaming twin does."""
    markers = tuple(bool(block.marker) for block in layout.blocks), bool(layout.request_marker)
    return layout.sink.path, markers, tuple(segment.span for segment in layout.segments())


def _gain(found: Estimate) -> tuple[list[float], int]:
    return found.savings[:1], found.tokens


def _standing(found: Estimate) -> tuple[object, ...]:
    return bool(found.savings), bool(found.traffic.origin), *_gain(found)


def _row(layout: Layout, settings: Settings) -> int | None:
    """The last row that fits decides."""
    return max((number for number, row in enumerate(settings.traffic) if applies(row, layout, settings)), default=None)


def _estimate(layout: Layout, row: int | None, translations: int, inputs: Inputs) -> Estimate:
    settings, traffic = inputs.settings, Traffic(requests_per_month=1) if layout.repeats == "once" else Traffic()
    if row is not None:
        given = {key.replace("-", "_"): value for key, value in settings.traffic[row].items()}
        traffic = _overridden(traffic, given, "from the configuration")
        if inputs.logged and (logged := inputs.logged[row]).requests:
            traffic = logged.over(traffic)
            settings = replace(settings, model=inputs.model or logged.model or settings.model)
    traffic = _overridden(traffic, inputs.flags, "from --requests-per-month")
    if translations > 1 and traffic.requests_per_month > 1:
        # Each has a cache of its own, so the times of all of them do not give its hit rate.
        share = traffic.requests_per_month / translations
        traffic = replace(traffic, requests_per_month=share, translations=translations, arrivals=None)
    own = measure(layout, settings)
    other = _on_model(own, inputs.model, settings) if inputs.model else None
    if other and not own.model.prices:
        return estimate(other, traffic)
    found = estimate(own, traffic)
    if other and other.model.name != own.model.name:
        best = estimate(other, _rescaled(traffic, own, other)).best
        name = f"{'padded' if best.sending.padded_to else 'fixed'}, on {other.model.name}"
        return found._replace(options=(*found.options, best._replace(name=name)))
    return found


def _on_model(own: Measure, model: str, settings: Settings) -> Measure:
    """The same text on another model. One of another provider is reached through that provider's own API."""
    layout = replace(own.layout, model=model)
    if own.model.provider not in ("unknown", resolve(model, settings=settings).provider):
        layout = replace(layout, platform="", api="")
    other = measure(layout, settings)
    return replace(other, model=replace(other.model, basis="configuration"))


def _rescaled(traffic: Traffic, own: Measure, other: Measure) -> Traffic:
    """Keeps the changing part of a logged total the same on a model that counts the known text differently."""
    if traffic.prompt_tokens is None:
        return traffic
    growth = sum(part.tokens.middle for part in other.parts) - sum(part.tokens.middle for part in own.parts)
    return replace(traffic, prompt_tokens=traffic.prompt_tokens + growth, logged=None)


def _overridden(traffic: Traffic, given: Mapping[str, Any], origin: str) -> Traffic:
    fields = {key: value for key, value in given.items() if value is not None and hasattr(traffic, key)}
    if "requests_per_month" in fields:
        fields |= {"origin": origin, "arrivals": None}
    if "burst" in fields:
        fields |= {"arrivals": None, "logged": None}
    if "changing_tokens" in fields:
        fields |= {"prompt_tokens": None, "logged": None}
    return replace(traffic, **fields)
