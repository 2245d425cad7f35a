"""Every rule's code, name and page. Cheap to import: it loads no check."""

from typing import NamedTuple

from promptlint.config.tables import RULES_DIR


class Rule(NamedTuple):
    code: str
    name: str
    summary: str

    @property
    def page(self) -> str:
        """The rule's Markdown page."""
        return (RULES_DIR / f"{self.code}.md").read_text(encoding="utf-8")


RULES = {
    rule.code: rule
    for rule in (
        Rule("PCH101", "clock-in-prefix", "The time of day is in the prefix"),
        Rule("PCH102", "date-in-prefix", "The date is in the prefix"),
        Rule("PCH103", "random-in-prefix", "A random value is in the prefix"),
        Rule("PCH104", "request-value-in-prefix", "A per-request value is in the prefix"),
        Rule("PCH105", "unordered-in-prefix", "Text or tools are in no fixed order"),
        Rule("PCH106", "tools-vary", "The tool list changes between calls"),
        Rule("PCH201", "static-after-dynamic", "Stable text comes after changing text"),
        Rule("PCH202", "history-rewritten", "Earlier turns change on every turn"),
        Rule("PCH301", "prefix-below-floor", "The stable prefix is too short to cache"),
        Rule("PCH302", "marker-below-floor", "A marker is on a prefix too short to cache"),
        Rule("PCH303", "locales-straddle-floor", "Only some translations are long enough to cache"),
        Rule("PCH401", "missing-marker", "A cacheable prefix or a growing history has no marker"),
        Rule("PCH402", "marker-after-dynamic", "Every marker is behind changing text"),
        Rule("PCH403", "invalid-marker", "The provider rejects or ignores a marker"),
        Rule("PCH404", "cold-fan-out", "Parallel calls start on a cold cache"),
        Rule("PCH405", "volatile-cache-key", "The cache key is new on every call"),
        Rule("PCH406", "cache-hits-unobserved", "Nothing reads the cache usage fields"),
        Rule("PCH407", "history-unmarked", "No marker covers the growing history"),
        Rule("PCH408", "cache-created-per-request", "A cache object is created for each request"),
    )
}
