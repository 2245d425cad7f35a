"""Turns codes, code prefixes and rule names into codes."""

from collections.abc import Sequence

from promptlint.config.catalog import RULES
from promptlint.config.readers import suggestion
from promptlint.model.errors import ConfigError


def expand(selector: str) -> tuple[str, ...]:
    """The codes that a selector stands for. Raises `ConfigError` if there are none."""
    prefix = "PCH" if selector.upper() == "ALL" else selector.upper()
    codes = tuple(
        code
        for code, rule in RULES.items()
        if selector.lower() == rule.name or (prefix.startswith("PCH") and code.startswith(prefix))
    )
    if not codes:
        known = [*RULES, *(rule.name for rule in RULES.values())]
        hint = suggestion(selector, known) or "; `promptlint rule` lists them"
        raise ConfigError(f"unknown rule `{selector}`{hint}")
    return codes


def selected(select: Sequence[str], ignore: Sequence[str]) -> tuple[str, ...]:
    """The codes left on. The narrower selector decides, and `ignore` wins a tie."""
    verdicts = [(expand(selector), True) for selector in select] + [(expand(selector), False) for selector in ignore]
    verdicts.sort(key=lambda verdict: -len(verdict[0]))
    on = {code: keep for codes, keep in verdicts for code in codes}
    return tuple(code for code in RULES if on.get(code))
