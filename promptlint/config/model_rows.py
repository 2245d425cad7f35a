"""Checks the rows under `models` in a user's configuration."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from promptlint.config.model_table import built_in_row, providers
from promptlint.config.readers import Reader, choice, count, expected, list_of, record, suggestion, table_of, text
from promptlint.config.tables import load_table
from promptlint.model.errors import ConfigError

_MAX_PRICE = 1e6


def model_row(value: object) -> dict[str, Any]:
    """Raises `ConfigError`."""
    row = record(value, KEYS)
    if "id" not in row:
        raise ConfigError("each row needs an `id`")
    if "price" in row and "read" not in row and "read" not in built_in_row(row.get("like", row["id"])):
        raise ConfigError(f"`{row['id']}` has a `price`, so it needs `read` too: what a cached token costs, as in 0.1")
    return row


def lifetime(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[1-9][0-9]{0,5}[mh]", value):
        raise expected("minutes or hours, as in 5m or 1h", value)
    return value


def _number(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        if type(value) not in (int, float) or not low <= value <= high:
            raise expected(f"a number from {low:,g} to {high:,.0f}", value)
        return float(value)

    return read


def _floor(value: object) -> int | tuple[int, ...]:
    if not isinstance(value, list | tuple):
        return count(value)
    if len(value) != 2 or count(value[0]) > count(value[1]):
        raise expected("a number, or [low, high]", value)
    return tuple(value)


def _built_in(value: object) -> str:
    if not built_in_row(name := text(value)):
        known = (row["id"] for row in load_table("models")["models"])
        raise ConfigError(f"unknown model `{name}`{suggestion(name, known)}")
    return name


def _ttls(value: object) -> dict[str, float]:
    ttls: dict[str, float] = table_of(lifetime, _number(1, 100))(value)
    if not ttls:
        raise expected("at least one lifetime, as in { 5m = 1.25 }", value)
    return ttls


KEYS: dict[str, Reader] = {
    "id": text,
    "aliases": list_of(text),
    "like": _built_in,
    "provider": lambda value: choice(value, list(providers())),
    "floor": _floor,
    "step": count,
    "price": _number(0, _MAX_PRICE),
    "output-price": _number(0, _MAX_PRICE),
    "read": _number(0, 1),
    "ttls": _ttls,
    "batch": _number(0, 1),
    "activation": lambda value: choice(value, ("opt-in", "automatic", "none")),
    "matching": lambda value: choice(value, ("marker", "token")),
    "tokenizer": lambda value: choice(value, ["o200k", *load_table("providers")["tokenizers"]]),
    "note": text,
    "source": text,
    "date": lambda value: str(value) if isinstance(value, date) else text(value),
}
