"""The patterns of `rules/wording.toml`, by which prose and file names are read."""

import re
from functools import cache

from promptlint.config.tables import load_table


@cache
def wording(name: str) -> re.Pattern[str]:
    """In a pattern, `<<other>>` stands for another."""
    table = load_table("wording")
    return re.compile(re.sub(r"<<([\w-]+)>>", lambda found: table[found[1]], table[name]))
