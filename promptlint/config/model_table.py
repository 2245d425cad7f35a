"""The built-in rows of models and providers, by name."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from promptlint.config.model_names import Spelling, key, parse
from promptlint.config.tables import load_table

Row = Mapping[str, Any]


@cache
def providers() -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in load_table("providers")["providers"]:
        rows[row["name"]] = {**rows.get(row.get("like", "unknown"), {}), "ids": (), "serves": (), **row}
    return rows


@cache
def built_in_rows() -> dict[str, Row]:
    return by_name(load_table("models")["models"])


def built_in_row(model_id: str) -> Row:
    return find_row(parse(model_id), built_in_rows())


def by_name(rows: Iterable[Row]) -> dict[str, Row]:
    return {key(name): row for row in rows for name in (row["id"], *row.get("aliases", ()))}


def find_row(spelling: Spelling, rows: Mapping[str, Row]) -> Row:
    return next((rows[name] for name in spelling.names if name in rows), {})
