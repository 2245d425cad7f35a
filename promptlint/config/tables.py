"""Finds and reads the data in `rules/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout, beside it.
RULES_DIR = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "rules"


@cache
def load_table(name: str) -> dict[str, Any]:
    return tomllib.loads((RULES_DIR / f"{name}.toml").read_text(encoding="utf-8"))
