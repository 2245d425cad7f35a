"""The word lists of `rules/jvm.toml`."""

from functools import cache

from promptlint.config.tables import load_table


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(load_table("jvm")["words"][name])
