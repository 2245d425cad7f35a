"""A request as the code spells it, before any branch is chosen."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

from promptlint.analysis.frames import Session
from promptlint.analysis.holes import once_per_process, unknown
from promptlint.analysis.modules import Module, Use
from promptlint.analysis.strings import concat, to_text
from promptlint.analysis.values import Lazy, Map, Str, Value, force
from promptlint.model.spans import Span


class Part(NamedTuple):
    value: Value | Lazy
    span: Span


@dataclass(slots=True)
class Request:
    sink: Span
    callee: str
    reach: Literal["request", "agent", "messages", "system", "template"]
    tools: list[Part] = field(default_factory=list)
    system: list[Part] = field(default_factory=list)
    messages: list[Part] = field(default_factory=list)
    user: list[Part] = field(default_factory=list)
    model: Part | None = None
    options: Map | None = None  # all its arguments
    api: str = ""
    platform: str = ""
    hidden_marker: str = ""
    doubts: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    is_certain: bool = False  # a known client sends it, so it counts as a prompt even if no text is known
    is_summary: bool = False  # it is built where a conversation is compacted, and not sent from there
    needs_system: bool = False  # it was found by a system message, which may turn out to be a later one

    def settle(self) -> None:
        """Take its parts to be made at import, for functions to send."""
        for parts in (self.system, self.messages, self.tools):
            parts[:] = [part._replace(value=once_per_process(force(part.value))) for part in parts]


def system_only(sink: Span, callee: str, prompt: Part, doubt: str) -> Request:
    """A system prompt that is seen without the rest of its request."""
    doubts = (doubt,) if doubt else ()
    return Request(sink, callee, "system", system=[prompt], doubts=doubts, unseen=("the code that sends it",))


def behind_unseen_prompt(text: Str, span: Span) -> Str:
    """Text that is added to a system prompt which other code built."""
    earlier = unknown("the system prompt", span, "it is built elsewhere")
    return concat([to_text(earlier, span), text])


class Tier(IntEnum):
    """How much of a request a site shows. A prompt is judged at the best site that it reaches."""

    CALL = 0
    SENT = 1
    ROLE = 2
    NAME = 3
    FILE = 4


class Site(NamedTuple):
    """A place where the code shows a prompt."""

    use: Use
    tier: Tier
    read: Callable[[Session], Request | None]
    # Its entry in `Session.seen`, if all that it shows is one variable or result. A result has no variable name.
    shows: tuple[Module, ast.AST, str] | None = None
