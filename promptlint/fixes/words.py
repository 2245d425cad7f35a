"""The lists of `rules/fixes.toml`."""

import re
from functools import cache

from promptlint.config.tables import load_table
from promptlint.ir import shapes
from promptlint.ir.nodes import Node


def listed(table: str, name: str) -> list[str]:
    words: list[str] = load_table("fixes")[table][name]
    return words


def is_call_of(kind: str, call: Node) -> bool:
    return shapes.last_name(call) in listed("calls", kind)


@cache
def helper_names() -> frozenset[str]:
    """Of the functions that fixes add to a file."""
    languages = load_table("fixes")["helper"].values()
    return frozenset(row["name"] for dialects in languages for rows in dialects.values() for row in rows.values())


@cache
def prose(name: str) -> re.Pattern[str]:
    """Matches any word of a list. Scripts that put no space between words need none."""
    words = (re.escape(word).replace(r"\*", "[a-z]*") for word in listed("prose", name))
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z'])", re.IGNORECASE)
