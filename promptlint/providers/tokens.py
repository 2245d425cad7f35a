"""Token counts: exact on o200k models, and a range scaled from that count on the others."""

import math
import re
from functools import cache, lru_cache

from promptlint.config.tables import load_table
from promptlint.providers.model import Model, Range
from promptlint.workspace.cache.states import digest_of

COUNTS: dict[str, int] = {}  # by the digest of the text; the cache keeps them, since the tokenizer is slow to load


def count(text: str, model: Model) -> Range:
    if not text:
        return Range(0, 0)
    tokens = o200k_tokens(text)
    if model.exact_counts:
        return Range(tokens, tokens)
    ratios = load_table("providers")["tokenizers"][model.tokenizer]
    shares = _script_shares(text)
    low, high = (tokens * sum(share * ratios[script][end] for script, share in shares.items()) for end in (0, 1))
    return Range(max(1, math.floor(low)), math.ceil(high))


@lru_cache(maxsize=8192)
def o200k_tokens(text: str) -> int:
    """Every count goes through here."""
    if (digest := digest_of(text)) not in COUNTS:
        from promptlint.providers import o200k

        COUNTS[digest] = o200k.count(text)
    return COUNTS[digest]


@lru_cache(maxsize=8192)
def _script_shares(text: str) -> dict[str, float]:
    """Roughly what share of a text's tokens each script accounts for."""
    plain = "latin" if _other_language(text) else "ascii"
    if text.isascii():
        return {plain: 1.0}
    weights = {}
    for script, letters, per_token in _scripts():
        rest = letters.sub("", text)
        weights[plain if script == "ascii" else script] = (len(text) - len(rest)) / per_token
        text = rest
    total = sum(weights.values())
    return {script: weight / total for script, weight in weights.items()}


def _other_language(text: str) -> bool:
    """Claude takes up to half as many tokens again for German or Indonesian as o200k suggests for English."""
    latin = load_table("providers")["latin"]
    return bool(len(re.findall(latin["pattern"], text)) > latin["share"] * (text.count(" ") + 1))


@cache
def _scripts() -> list[tuple[str, re.Pattern[str], float]]:
    rows = load_table("providers")["scripts"]
    return [(name, re.compile(row["pattern"]), row["characters-per-token"]) for name, row in rows.items()]
