"""What `promptlint models` shows."""

import json
from collections.abc import Iterator, Sequence

from promptlint.config.readers import suggestion
from promptlint.model.errors import ConfigError
from promptlint.providers import Model
from promptlint.reports.figures import paragraph, table, unit_price
from promptlint.reports.terminal import Style, safe

_ACTIVATION = {
    "opt-in": "only with a marker",
    "automatic": "automatic",
    "none": "none",
    "unknown": "not known",
}


def listing(models: Sequence[Model], style: Style) -> str:
    rows = [("Model", "Caching", "Floor", "Input", "Output", "Read", "Write", "Source", "Date")]
    for model in models:
        prices, caches = model.prices, model.activation != "none"
        rows.append(
            (
                model.name,
                model.activation,
                "-" if not caches else str(model.floor) if model.floor_known else "?",
                unit_price(prices and prices.input),
                unit_price(prices and prices.output),
                "-" if not caches else f"{prices.read:g}x" if prices else "?",
                f"{model.ttl().write:g}x" if caches else "-",
                model.source.split("/")[2].split(".", 1)[1] if "://" in model.source else model.source.split(",")[0],
                model.date,
            )
        )
    legend = (
        "Prices are dollars per million tokens; read and write are multiples of the input price. "
        "A range means that sources disagree, and ? that none says. `promptlint models ID` shows more."
    )
    return "\n".join([*table(rows, "<<>>>>><<", style), "", *paragraph(legend, style), ""])


def details(model: Model, style: Style) -> str:
    lines = [style.paint(safe(f"{model.name} ({model.title})"), bold=True)]
    for label, text in _facts(model):
        lines += paragraph(text, style, f"  {label:<10}")
    return "\n".join([*lines, ""])


def as_json(models: Sequence[Model]) -> str:
    rows = [
        {
            "id": model.name,
            "provider": model.provider,
            "activation": model.activation,
            "matching": model.matching,
            "step": model.step,
            "floor": model.floor._asdict() if model.floor_known else None,
            "markers": model.dialects,
            "price": model.prices and round(model.prices.input, 6),
            "output_price": model.prices and model.prices.output and round(model.prices.output, 6),
            "read": model.prices and model.prices.read,
            "write": {ttl.name: ttl.write for ttl in model.ttls},
            "disputed": model.disputed,
            "notes": model.notes,
            "source": model.source,
            "date": model.date,
        }
        for model in models
    ]
    return json.dumps({"version": 1, "models": rows}, indent=2) + "\n"


def unknown(model: Model, names: Sequence[str]) -> ConfigError:
    hint = suggestion(model.name, names) or "."
    return ConfigError(
        f"unknown model `{model.name}`{hint} It has no price, and a floor of {model.floor} tokens is assumed; "
        "a row under `models` in the configuration sets both."
    )


def _facts(model: Model) -> Iterator[tuple[str, str]]:
    yield "Caching", _ACTIVATION[model.activation]
    if model.activation != "none":
        yield "Floor", f"{model.floor} tokens" + ("" if model.floor_known else " (assumed: no source states it)")
        if model.matching != "unknown":
            yield "Matching", _matching(model)
        if model.dialects:
            yield (
                "Markers",
                " or ".join(model.dialects) + (f", at most {model.max_markers}" if model.max_markers else ""),
            )
        writes = (f"{ttl.name}, written at {ttl.write:g}x" for ttl in model.ttls)
        yield "Lifetime", "; ".join(writes)
    if prices := model.prices:
        read = (
            "" if model.activation == "none" else f", {unit_price(prices.input * prices.read)} read ({prices.read:g}x)"
        )
        yield (
            "Prices",
            f"{unit_price(prices.input)} input{read}, {unit_price(prices.output)} output, per million tokens",
        )
        if prices.long_above:
            yield "", f"over {prices.long_above:,} tokens: input {prices.long_input:g}x, output {prices.long_output:g}x"
    yield "Tokens", "counted exactly" if model.exact_counts else "estimated, as a range"
    yield from (("Note", note) for note in model.notes)
    yield "Source", model.source + (f" ({model.date})" if model.date else "")


def _matching(model: Model) -> str:
    if model.matching == "token":
        return "up to the first difference" + (f", in steps of {model.step:,} tokens" if model.step > 1 else "")
    default = "; by default, the end of the last message is one" if model.default_breakpoint else ""
    return f"the whole prefix up to a marker{default}"
