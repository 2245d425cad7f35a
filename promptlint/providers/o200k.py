"""OpenAI's o200k_base tokenizer, from the bundled vocabulary: tiktoken would download it."""

import gzip
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from functools import cache
from itertools import compress
from pathlib import Path

import tiktoken

VOCABULARY = Path(__file__).with_name("o200k_base.tiktoken.gz")

_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

# A long enough run of one kind of character panics tiktoken's Rust core.
_CHUNK = 20_000
# No token spans the end of a word and a space, or a line break and a word, so a cut there changes no count.
_UP_TO_LAST_CUT = re.compile(r".*(?:[^\W_](?= )|\n(?=\w))", re.DOTALL)
_WORD = re.compile(r".+?(?:(?<=[^\W_])(?= )|\Z)", re.DOTALL)  # from one such cut to the next
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_SMALL_LOADS = 10
_MAX_SMALL_WORK = 150_000
_small_loads = 0


def count(text: str) -> int:
    return sum(len(_encoding_for(chunk).encode_ordinary(chunk)) for chunk in _chunks(text))


def _chunks(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _CHUNK:
        cut = _UP_TO_LAST_CUT.match(text, start, start + _CHUNK)
        end = cut.end() if cut else start + _CHUNK
        yield text[start:end]
        start = end
    yield text[start:]


def _encoding_for(text: str) -> tiktoken.Encoding:
    """The whole vocabulary takes half a second to load. After an edit, only a text or two are new, and only the
    tokens that occur in them can take part in a merge."""
    global _small_loads
    words = set(_WORD.findall(text)) if _small_loads < _MAX_SMALL_LOADS and not _SURROGATE.search(text) else set()
    encoded = [word.encode() for word in words]
    if not encoded or sum(len(word) ** 2 for word in encoded) > _MAX_SMALL_WORK:
        _small_loads = _MAX_SMALL_LOADS
        return _encoding()
    _small_loads += 1
    parts = {word[start:end] for word in encoded for end in range(len(word) + 1) for start in range(end)}
    wanted = {b2a_base64(part, newline=False) for part in parts}
    tokens = _tokens()
    found = {a2b_base64(tokens[rank]): rank for rank in compress(range(len(tokens)), map(wanted.__contains__, tokens))}
    return tiktoken.Encoding("o200k_part", pat_str=PATTERN, mergeable_ranks=found, special_tokens={})


@cache
def _encoding() -> tiktoken.Encoding:
    ranks = dict(zip(map(a2b_base64, _tokens()), range(len(_tokens())), strict=True))
    _tokens.cache_clear()
    return tiktoken.Encoding("o200k_base", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})


@cache
def _tokens() -> list[bytes]:
    # Each line is a token in base64 and its rank, which is its line number.
    return gzip.decompress(VOCABULARY.read_bytes()).split()[::2]
