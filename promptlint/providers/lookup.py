"""Finds a model's row and its provider's, and combines them."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from promptlint.config.model_names import Spelling, key, parse
from promptlint.config.model_table import Row, built_in_rows, by_name, find_row, providers
from promptlint.config.settings import Settings
from promptlint.config.tables import load_table
from promptlint.model.layout import Layout
from promptlint.providers.model import Basis, Model, Prices, Range, Ttl

ASSUMED_FLOOR = 1024
_OWN_SOURCE = "your configuration"
_CLOUDS = ("", "bedrock", "mantle", "vertex", "openrouter")  # they serve each vendor's own API
_SECONDS = {"m": 60, "h": 3600}


def model_for(layout: Layout, settings: Settings) -> Model:
    """The model that a request goes to: the one in the code, else the one configured for its file."""
    configured = settings.model_for(layout.prompt.path)
    if configured == settings.model:
        configured = settings.model_for(layout.sink.path)
    api = layout.wire or layout.api
    model = resolve(layout.model, layout.platform, api, settings)
    if layout.model and not model.known and not _is_model_name(layout.model, model):
        model = resolve(None, model.platform, api, settings)
    if configured and (not model.id or layout.model_is_guess):
        return replace(resolve(configured, model.platform, api, settings), basis="configuration")
    if model.id and model.platform == "azure" and model.source != _OWN_SOURCE and not layout.model_is_guess:
        return replace(model, basis="deployment")
    basis: Basis = "guess" if layout.model_is_guess else "default"
    return replace(model, basis=basis) if model.id and layout.model_is_default else model


def _is_model_name(name: str, model: Model) -> bool:
    """An Azure deployment, a router's alias and an error message are the user's own words, and name no model."""
    if model.platform == "azure" or len(name.split()) != 1:
        return False
    has_version_or_maker = any(letter.isdigit() or letter == "/" for letter in name)
    return has_version_or_maker or model.platform == "local" or model.provider != "unknown"


def resolve(model_id: str | None, platform: str = "", api: str = "", settings: Settings | None = None) -> Model:
    """A model with no row gets what holds for its whole family, but no floor and no price."""
    own = by_name(settings.models) if settings else {}
    spelling = _parse(model_id or "")
    model = _model(model_id, spelling, platform, api, own) if own else _built_in_model(model_id, platform, api)
    if settings and settings.floor:
        undisputed = tuple(fact for fact in model.disputed if fact != "floor")
        return replace(model, floor=Range(settings.floor, settings.floor), floor_known=True, disputed=undisputed)
    return model


@cache
def highest_floor() -> int:
    """A prefix of this size is long enough for every model that has a row."""
    return max(resolve(name).floor.high for name in model_ids())


def model_ids(settings: Settings | None = None) -> list[str]:
    rows = (*load_table("models")["models"], *(settings.models if settings else ()))
    return list({key(row["id"]): row["id"] for row in rows}.values())


_parse = cache(parse)


@cache
def _built_in_model(model_id: str | None, platform: str, api: str) -> Model:
    return _model(model_id, _parse(model_id or ""), platform, api, {})


def _model(model_id: str | None, spelling: Spelling, platform: str, api: str, own_rows: Mapping[str, Row]) -> Model:
    own = find_row(spelling, own_rows)
    if "like" in own:
        spelling = _parse(own["like"])
    row = find_row(spelling, built_in_rows())
    platform = platform or spelling.platform or ("bedrock" if api.startswith("bedrock") else "")
    provider = providers()[own.get("provider") or row.get("provider") or _family(spelling, platform, api)]
    rows = (provider, row, {"variants": load_table("providers")["hosts"]})
    facts = {key: fact for one in rows for key, fact in _with_variants(one, spelling, platform, api).items()}
    if spelling.geo not in ("", "global"):
        facts |= {name: facts[name] * facts["regional-price"] for name in ("price", "output-price") if name in facts}
    if own:
        facts["disputed"] = [fact for fact in facts.get("disputed", ()) if fact not in own]
        facts |= {"source": _OWN_SOURCE, "date": "", **own} | ({"billed": True} if "price" in own else {})
    return _record(model_id, facts, platform, known=bool(own or row))


def _family(spelling: Spelling, platform: str, api: str) -> str:
    """The provider of a model with no row: by the start of its name, or with no name, by who is called."""
    name = spelling.names[-1]
    for provider in providers().values():
        if any(fnmatchcase(name, pattern) for pattern in provider["ids"]):
            return str(provider["name"])
    called = api if platform in _CLOUDS else platform
    served = (row["name"] for row in providers().values() if called in row["serves"])
    return "unknown" if name else next(served, "unknown")


def _with_variants(row: Row, spelling: Spelling, platform: str, api: str) -> dict[str, Any]:
    facts = dict(row)
    for variant in row.get("variants", ()):
        is_named = any(fnmatchcase(spelling.names[-1], pattern) for pattern in variant.get("ids", ["*"]))
        if is_named and variant.get("platform", platform) == platform and variant.get("api", api) == api:
            facts |= variant
    return facts


def _record(model_id: str | None, facts: Row, platform: str, known: bool) -> Model:
    floor = facts.get("floor", ASSUMED_FLOOR)
    low, high = (floor, floor) if isinstance(floor, int) else floor
    ttls = [Ttl(name, int(name[:-1]) * _SECONDS[name[-1]], write) for name, write in facts["ttls"].items()]
    return Model(
        id=model_id,
        name=facts.get("id", model_id or ""),
        known=known,
        provider=facts["name"],
        title=facts["title"],
        platform=platform,
        floor=Range(low, high),
        floor_known="floor" in facts,
        activation=facts["activation"],
        matching=facts["matching"] if known or facts["matching"] != "token" else "unknown",
        step=facts["step"],
        dialects=_listed(facts["markers"]),
        marker_ttls=None if facts["drops-ttl"] else _listed(facts["marker-ttls"]),
        marker_sections=tuple(facts["marker-sections"]),
        max_markers=facts.get("max-markers"),
        request_marker=None if facts["request-marker"] == "unknown" else facts["request-marker"],
        message_marker=facts["message-marker"],
        unmarkable=tuple(facts["unmarkable"]),
        default_breakpoint=facts["default-breakpoint"],
        caches_instructions=facts["caches-instructions"],
        caches_schema=facts["caches-schema"],
        tool_prompt=facts["tool-prompt"],
        max_cached=facts.get("max-cached"),
        batch_caches=facts["batch-caches"],
        ttls=tuple(ttls),
        tokenizer=facts["tokenizer"],
        is_billed=facts.get("billed", True),
        prices=_prices(facts),
        disputed=tuple(sorted({*facts.get("disputed", ()), *(["floor"] if low != high else [])})),
        notes=tuple(facts[name] for name in ("note", "provider-note") if facts.get(name)),
        source=load_table("models")["sources"].get(facts["source"], facts["source"]),
        date=str(facts["date"]),
    )


def _listed(value: Any) -> tuple[Any, ...] | None:
    return None if value == "unknown" else tuple(value)


def _prices(facts: Row) -> Prices | None:
    if not facts.get("billed", True) or "price" not in facts or "read" not in facts:
        return None
    long = facts.get("long", {})
    return Prices(
        facts["price"],
        facts.get("output-price"),
        facts["read"],
        facts.get("batch") or None,
        long.get("above"),
        long.get("input", 1),
        long.get("output", 1),
    )
