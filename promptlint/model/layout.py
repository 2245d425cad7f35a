"""What a request will look like, in the order the provider reads it. Nothing here knows Python."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple

from promptlint.model.spans import Problem, Span, Step

ANOTHER_BRANCH = "another branch"  # as the place of a hidden marker
SMALL_TOOLS = "tools that only return a constant or a sum add enough to the history"  # as a history's assumption
_LONGEST_LABEL = 40  # characters


class Volatility(StrEnum):
    """How often a value changes, from least to most, with `UNKNOWN` beside the scale."""

    UNKNOWN = "unknown"
    STABLE = "stable"
    PROCESS = "process"
    DAY = "day"
    CONVERSATION = "conversation"
    CALL = "call"

    @property
    def changes(self) -> bool:
        return self not in (Volatility.STABLE, Volatility.UNKNOWN)

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {volatility: rank for rank, volatility in enumerate(Volatility)}


class Kind(StrEnum):
    """What a value is."""

    UNKNOWN = "unknown"
    CONFIG = "config"  # environment, settings, anything else that is stable but unseen
    DOCUMENT = "document"  # stable text of unknown size that is probably large: a bundled file, a schema
    CLOCK = "clock"
    DATE = "date"
    RANDOM = "random"
    IDENTIFIER = "identifier"  # request, trace, session and user IDs
    INPUT = "input"  # what a user typed, or a web request's field
    ITEM = "item"  # the item of a loop around the call
    RETRIEVAL = "retrieval"
    HISTORY = "history"
    STATE = "state"  # per-user text that a framework adds by design: worth a note at most
    ORDER = "order"  # items in the order of a set, a directory listing or task completion


class Confidence(IntEnum):
    """How the kind of a value is known, from the surest way to the least sure."""

    CERTAIN = 0  # it was followed from its source
    INFERRED = 1  # its source is seen, but not every step of its way
    BY_NAME = 2  # only its name says what it is
    GUESS = 3  # it may as well be a setting, so in the prefix it makes only a note


@dataclass(frozen=True, slots=True)
class Hole:
    """A value whose text is not known."""

    label: str  # as the code spells it: `now`, `user.name`
    kind: Kind
    volatility: Volatility
    trace: tuple[Step, ...] = ()  # the source first, then steps and interpolations, in the order they happen
    confidence: Confidence = Confidence.CERTAIN
    assumption: str = ""  # what must hold for it to change as said; it caps a finding at warning
    reason: str = ""  # for an unknown value: why it was not understood
    reused: bool = False  # made outside a loop that is around the call, so several calls share it
    sortable: bool = False  # for ORDER: the items are known to be strings or paths
    is_from_start: bool = False  # for HISTORY: the loop around the call adds every turn


@dataclass(frozen=True, slots=True)
class Segment:
    """Known text, or a hole. An ORDER hole takes no room: it stands just ahead of the items that it shuffles."""

    span: Span  # where the text is written, or where the value enters the prompt text
    text: str = ""
    hole: Hole | None = None
    guard: frozenset[int] = frozenset()  # the branches and loops that must be taken for it to be sent

    def sent_whenever(self, other: "Segment") -> bool:
        return self.guard <= other.guard


MarkerDialect = Literal["cache_control", "cachePoint", "prompt_cache_breakpoint"]


class Marker(NamedTuple):
    span: Span
    dialect: MarkerDialect
    ttl: str | None = None  # as written; None for the default, "?" if it is not known
    type: str | None = None  # its `type` or `mode` as written, if known
    written: Span | None = None  # where its dict is, which may be a constant in another file
    on_message: bool = False  # it is a key of the message, beside `role`, and not of a content block
    switch: str = ""  # the option with which a framework adds it
    on_type: str = ""  # the kind of block that it is a key of: "text", "thinking"; empty if it is a block by itself
    is_kept: bool = False  # it is stored with its turn, and no code takes it off again


class Rewrite(NamedTuple):
    """How earlier turns are changed on every turn."""

    how: Literal["window", "edit"]
    span: Span
    kept: int | None = None  # the messages in a window, if that is known


@dataclass(frozen=True, slots=True)
class Block:
    """One tool, one content block, or a run of messages that the code does not spell out.

    `history` is a run that grows from call to call. `unseen` is any other run, or content such as an image.
    Both hold one hole. A marker is the end of its block.
    """

    section: Literal["tools", "system", "messages"]  # "system" is the leading system messages only
    role: str  # "tool" or "schema" in the tools section; else "system", "user", "assistant" or "tool"; "" if not known
    message: int  # blocks of one message share this number
    span: Span  # the expression that gives the content
    segments: tuple[Segment, ...]
    kind: Literal["text", "history", "unseen"] = "text"
    marker: Marker | None = None
    rewrite: Rewrite | None = None
    message_span: Span | None = None  # the dict or constructor call that makes the message

    def text_around(self, value: Segment) -> tuple[str, str]:
        at = next((at for at, segment in enumerate(self.segments) if segment is value), 0)
        before = "".join(segment.text for segment in self.segments[max(0, at - 1) : at])
        return before, "".join(segment.text for segment in self.segments[at + 1 : at + 2])

    def is_slot(self, value: Segment) -> bool:
        """Whether a value is set apart, as data is: by lines or tags of its own, or behind a line's label."""
        before, after = self.text_around(value)
        lead, rest = before.rpartition("\n")[2].strip().removeprefix("-"), after.partition("\n")[0].strip()
        if rest in ("`", '"', "'"):
            lead, rest = lead.removesuffix(rest).rstrip(), ""
        is_label = lead.rstrip("*").endswith((":", "：")) and len(lead) <= _LONGEST_LABEL
        return (not rest and (not lead or is_label)) or (lead.endswith(">") and rest.startswith("</"))


class FanOut(NamedTuple):
    """The call runs several times at once."""

    span: Span
    how: str  # "asyncio.gather", "a thread pool"
    width: int | None  # the most calls in flight, if bounded
    warmed: bool  # a call that reaches the same sink finishes first


class ToolSelection(NamedTuple):
    """The tool list is filtered or picked by a value that changes between calls."""

    span: Span  # the filter or the look-up
    by: Hole
    sets: int | None  # how many different lists result, if that is known


class Locale(NamedTuple):
    """This layout is one translation of a prompt. Its siblings have the same `span`."""

    code: str
    span: Span  # where the translation is picked


@dataclass(frozen=True, slots=True)
class Layout:
    """One request, along one call chain, with one alternative taken at each branch."""

    sink: Span
    callee: str  # as the code spells it: `client.messages.create`
    # request: an SDK call, so the whole request is in sight. agent: a framework builds the request from these parts.
    # messages: a list of messages on its way to a call that was not found. system: only a system prompt, or only
    # tools, with nothing known of what surrounds it. template: a file or constant that no code was seen to fill.
    reach: Literal["request", "agent", "messages", "system", "template"]
    blocks: tuple[Block, ...]
    # The shape that the code writes: "anthropic", "openai-chat", "openai-responses", "bedrock-converse",
    # "bedrock-invoke", "gemini", "litellm", a framework's name, or "".
    api: str = ""
    # Who serves it, if the client shows that: "anthropic", "bedrock", "vertex", "openai", "azure", "gemini",
    # "mantle" for Bedrock's Messages endpoint, "openrouter", "groq", "local" for a server on the user's own machine,
    # "custom" for another base URL, or "".
    platform: str = ""
    model: str | None = None  # as written
    model_span: Span | None = None
    calls: tuple[Span, ...] = ()  # the calls that lead to the sink, outermost first
    request_marker: Marker | None = None  # a top-level `cache_control`
    cache_mode: str | None = None  # `prompt_cache_options.mode`; "?" if it is set but not known
    cache_ttl: str | None = None  # `prompt_cache_options.ttl`, if it is known
    cache_key: tuple[Segment, ...] = ()  # `prompt_cache_key`
    hidden_marker: str = ""  # what could add a marker out of sight: "**kwargs", a switch. Empty if nothing could
    assumptions: tuple[str, ...] = ()  # that this is a prompt, or that this chain runs, is assumed: at most a warning
    unseen: tuple[str, ...] = ()  # what may add text out of sight (tools, wrappers): sizes make at most a warning
    merged: bool = False  # independent branches were combined, so this exact request may never be sent
    repeats: Literal["", "loop", "handler", "once"] = ""  # "once": from the top level of a script, with no loop
    fan_out: FanOut | None = None
    in_conversation: bool = False  # on another branch the same call sends a history, which this request may start
    has_format: bool = False  # the reply must be in a schema, or be JSON
    warming: bool = False  # sent only to write the cache
    locale: Locale | None = None
    model_is_default: bool = False  # a setting may name another
    model_is_guess: bool = False  # it was not followed to the call, but the project names it and the client serves it
    tool_selection: ToolSelection | None = None
    cache_created: Span | None = None  # an explicit cache object that is made anew for each request that uses it
    wire: str = ""  # the provider's API that a framework calls, if its client shows that
    cut_short: bool = False  # the analysis stopped at a limit somewhere in it
    has_other_clients: bool = False  # a factory may give the call another vendor's client
    even_guards: frozenset[int] = frozenset()  # the branches that pick one of several long stable texts

    def segments(self) -> Iterator[Segment]:
        for block in self.blocks:
            yield from block.segments

    @property
    def fully_known(self) -> bool:
        """Whether every part is known text, or a value of a known kind. The user's own last words need not be."""
        segments = list(self.segments())
        if len(segments) > 1 and self.blocks[-1].role == "user" and self.blocks[-1].segments:
            segments.pop()
        return not any(segment.hole and segment.hole.kind is Kind.UNKNOWN for segment in segments)

    @property
    def is_single_run(self) -> bool:
        """Whether an agent is run on one message, with no tools that could lead to further turns."""
        is_plain = all(one.kind == "text" and one.role != "tool" for one in self.blocks)
        return self.reach == "agent" and bool(self.blocks) and self.blocks[-1].role == "user" and is_plain

    @property
    def prompt(self) -> Span:
        """Identifies the prompt: layouts that differ only in callers or branches behind its first text share this."""
        texts = (s.span for b in self.blocks if b.section != "tools" for s in b.segments if s.text.strip())
        first = next(texts, self.sink)
        return first._replace(end_line=first.line, end_column=first.column)

    def files(self) -> frozenset[str]:
        """The files that give it text, a value, the model or a marker."""
        spans = [self.sink, self.model_span, *self.calls]
        markers = filter(None, (self.request_marker, *(block.marker for block in self.blocks)))
        spans += [span for marker in markers for span in (marker.span, marker.written)]
        for segment in (*self.segments(), *self.cache_key):
            spans.append(segment.span)
            spans += [step.span for step in segment.hole.trace] if segment.hole else []
        return frozenset(span.path for span in spans if span)


@dataclass(frozen=True, slots=True)
class Analysis:
    """All that checks, `explain` and `cost` know of a project."""

    layouts: tuple[Layout, ...]
    problems: tuple[Problem, ...] = ()
    reads_cache_usage: bool = False  # some file mentions a cache usage field
    unparsable: tuple[Problem, ...] = ()  # among the files that were asked about
    calls: tuple[Span, ...] = ()  # every call to a language model that was seen
    calls_not_read: tuple[Span, ...] = ()  # those whose request could not be laid out
