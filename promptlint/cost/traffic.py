"""How often a prompt is sent, and what share of those requests find it in the cache."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from promptlint.config.patterns import matches
from promptlint.config.settings import Settings
from promptlint.config.traffic_rows import path_and_line
from promptlint.model.layout import Layout
from promptlint.usage.arrivals import Arrivals
from promptlint.usage.shapes import Tokens

MONTH_SECONDS = 30 * 24 * 3600
ASSUMED_REQUESTS = 1_000_000


class LoggedUse(NamedTuple):
    """What the cache did for the requests of a log."""

    requests: int
    hits: int
    tokens: Tokens  # of all of them


@dataclass(frozen=True, slots=True)
class Traffic:
    requests_per_month: float = ASSUMED_REQUESTS
    burst: int = 1  # calls that start together
    warm: bool = False  # the first call of a burst goes ahead of the others
    ttl: str | None = None
    changing_tokens: int = 0
    output_tokens: int = 0
    turns: int | None = None  # of a conversation, for a prompt with a history
    tokens_per_turn: int | None = None
    origin: str = ""  # where `requests_per_month` is from, to end a sentence; empty if it is assumed
    prompt_tokens: float | None = None  # the logged average, which replaces `changing_tokens`
    arrivals: Arrivals | None = None  # logged times, which replace the rate and the burst
    logged: LoggedUse | None = None  # replaces the simulation of the prompt as it is now
    translations: int = 1  # that share the prompt's requests; `requests_per_month` is the share of one

    def hit_rate(self, ttl_seconds: float) -> float:
        """Bursts arrive at random, and each hit renews the entry. Every call of a cold burst misses, unless warmed."""
        if self.arrivals is not None:
            return 1 - self.arrivals.misses(ttl_seconds, self.warm) / self.arrivals.requests
        cold = math.exp(-self.requests_per_month / self.burst / MONTH_SECONDS * ttl_seconds)
        return 1 - cold / (self.burst if self.warm else 1)


def applies(row: Mapping[str, Any], layout: Layout, settings: Settings) -> bool:
    """Whether a row's path names the prompt's text, its call, or a call that leads there."""
    path, line = path_and_line(row["path"])
    return any(
        matches((path,), settings.configured_path(span.path)) and (line is None or span.line <= line <= span.end_line)
        for span in (layout.prompt, layout.sink, *layout.calls)
    )
