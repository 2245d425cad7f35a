"""The facts about one model, as reached through one platform and API."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from promptlint.model.layout import Block, Marker, MarkerDialect

_LOWEST_TELLING_FLOOR = 512


class Range(NamedTuple):
    """A number of tokens that is estimated or disputed."""

    low: int
    high: int

    @property
    def middle(self) -> int:
        return (self.low + self.high) // 2

    def plus(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def __str__(self) -> str:
        return f"{self.low:,}" if self.low == self.high else f"{self.low:,}-{self.high:,}"


NOTHING = Range(0, 0)
# How it is known that a request goes to a model: the code names it, or gives it as the default of a setting; the
# project names it somewhere; an Azure deployment has its name; or it comes from a flag or the configuration.
Basis = Literal["code", "default", "guess", "deployment", "configuration"]


class Prices(NamedTuple):
    input: float  # dollars per million tokens
    output: float | None
    read: float  # a multiple of `input`
    batch: float | None = None  # a multiple of every price, if there is a batch API
    long_above: int | None = None  # a prompt longer than this is billed at these multiples:
    long_input: float = 1
    long_output: float = 1

    def at(self, prompt: int, batch: bool = False) -> tuple[float, float]:
        """The input and output prices for a prompt of this length. An output price that is not known is 0."""
        long = self.long_above is not None and prompt > self.long_above
        discount = (self.batch or 1) if batch else 1
        return (
            self.input * discount * (self.long_input if long else 1),
            (self.output or 0) * discount * (self.long_output if long else 1),
        )


class Ttl(NamedTuple):
    name: str  # "5m"
    seconds: int
    write: float  # a multiple of the input price; 1 where writes are free


@dataclass(frozen=True, slots=True)
class Model:
    id: str | None  # as the code or the configuration spells it
    name: str  # the row's ID; for a model with no row, `id` or ""
    known: bool  # it has a row
    provider: str  # the name of a row in providers.toml
    title: str  # the provider, for a sentence: "Claude on Bedrock"
    platform: str
    floor: Range
    floor_known: bool  # if not, 1,024 is assumed
    activation: Literal["opt-in", "automatic", "none", "unknown"]
    # marker: a prefix is reused only whole, up to a marker. token: up to the last step before the first difference.
    matching: Literal["marker", "token", "unknown"]
    step: int
    dialects: tuple[MarkerDialect, ...] | None  # the markers it takes, the usual one first; None if that is not known
    marker_ttls: tuple[str, ...] | None  # what a marker's `ttl` may be; None if any will do, or that is not known
    marker_sections: tuple[str, ...]  # where a marker may stand
    max_markers: int | None
    request_marker: bool | None  # whether it takes a top-level `cache_control`; None if that is not known
    message_marker: bool  # whether a marker may stand on a message, as opposed to one of its blocks
    unmarkable: tuple[str, ...]  # the kinds of block, and the roles, that take no marker
    default_breakpoint: bool  # with no marker, it writes up to the end of the last message
    caches_instructions: bool  # whether the Responses API's `instructions` are part of the prefix
    caches_schema: bool  # whether the response schema is
    tool_prompt: int  # the most tokens that it adds to a request with tools, which may count toward the floor
    max_cached: int | None
    batch_caches: bool  # whether requests to the batch API can hit the cache
    ttls: tuple[Ttl, ...]  # the default first
    tokenizer: str
    is_billed: bool  # a server on your own machine is not
    prices: Prices | None
    disputed: tuple[str, ...]  # the facts on which sources disagree: "activation", "default-breakpoint", "floor"...
    notes: tuple[str, ...]
    source: str
    date: str
    basis: Basis = "code"

    @property
    def assumed(self) -> bool:
        return self.basis == "configuration"

    @property
    def telling_floor(self) -> Range:
        """What a gain is set against. Some models cache a few dozen tokens, but saving so few is worth little."""
        return Range(*(max(end, _LOWEST_TELLING_FLOOR) for end in self.floor))

    @property
    def exact_counts(self) -> bool:
        return self.tokenizer == "o200k"

    def refusing(self, block: Block, marker: Marker) -> str:
        """The kind or the role of a block, if that is why it takes no marker."""
        return next((name for name in (marker.on_type, block.role) if name in self.unmarkable), "")

    def ttl(self, name: str | None = None) -> Ttl:
        """The lifetime of that name, or the default if there is none such."""
        return next((ttl for ttl in self.ttls if ttl.name == name), self.ttls[0])
