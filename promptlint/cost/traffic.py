"""How often a prompt is sent, and what share of those requests find it in the cache."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from promptlint.config.patterns import matches
from promptlint.config.readers import Reader, expected, pattern, record, switch, table_of, text
from promptlint.config.settings import Settings
from promptlint.model.errors import ConfigError
from promptlint.model.layout import Layout
from promptlint.providers.rows import lifetime

if TYPE_CHECKING:
    from promptlint.usage.arrivals import Arrivals

MONTH_SECONDS = 30 * 24 * 3600
ASSUMED_REQUESTS = 1_000_000
MAX_COUNT = 10**15
_LINE = re.compile(r":([0-9]{1,9})\Z")


@dataclass(frozen=True, slots=True)
class Traffic:
    requests_per_month: float = ASSUMED_REQUESTS
    burst: int = 1  # calls that start together
    warm: bool = False  # the first call of a burst goes ahead of the others
    ttl: str | None = None
    changing_tokens: int = 0
    output_tokens: int = 0
    origin: str = ""  # where `requests_per_month` is from, to end a sentence; empty if it is assumed
    prompt_tokens: float | None = None  # the logged average, which replaces `changing_tokens`
    arrivals: "Arrivals | None" = None  # logged times, which replace the rate and the burst

    def hit_rate(self, ttl_seconds: float) -> float:
        """Bursts arrive at random, and each hit renews the entry. Every call of a cold burst misses, unless warmed."""
        if self.arrivals is not None:
            return 1 - self.arrivals.misses(ttl_seconds, self.warm) / self.arrivals.requests
        cold = math.exp(-self.requests_per_month / self.burst / MONTH_SECONDS * ttl_seconds)
        return 1 - cold / (self.burst if self.warm else 1)


def traffic_row(value: object) -> dict[str, Any]:
    """Checks a row under `traffic` in the configuration. Raises `ConfigError`."""
    row = record(value, KEYS)
    if "path" not in row:
        raise ConfigError("each row needs a `path`")
    return row


def applies(row: Mapping[str, Any], layout: Layout, settings: Settings) -> bool:
    """Whether a row's path names the prompt's text, its call, or a call that leads there."""
    path, line = _place(row["path"])
    return any(
        matches((path,), settings.configured_path(span.path)) and (line is None or span.line <= line <= span.end_line)
        for span in (layout.prompt, layout.sink, *layout.calls)
    )


def _place(written: str) -> tuple[str, int | None]:
    line = _LINE.search(written)
    return (written[: line.start()], int(line[1])) if line else (written, None)


def _path(value: object) -> str:
    pattern(_place(text(value))[0])
    return str(value)


def _whole(least: int) -> Reader:
    def read(value: object) -> int:
        if type(value) is not int or not least <= value <= MAX_COUNT:
            raise expected(f"a whole number, {least} or more", value)
        return value

    return read


KEYS: dict[str, Reader] = {
    "path": _path,
    "label": table_of(text, text),
    "requests-per-month": _whole(0),
    "burst": _whole(1),
    "warm": switch,
    "ttl": lifetime,
    "changing-tokens": _whole(0),
    "output-tokens": _whole(0),
}
