"""What a check reports."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Literal, NamedTuple

from promptlint.model.spans import Problem, Span, Step

if TYPE_CHECKING:
    from promptlint.model.layout import Layout, Segment


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Edit(NamedTuple):
    """Replace a span with text. Line breaks in it are `\\n`, whatever the file uses."""

    span: Span
    text: str


class Fix(NamedTuple):
    safety: Literal["safe", "unsafe"]
    title: str
    edits: tuple[Edit, ...]


class Subject(NamedTuple):
    """A layout in which a finding holds, and the segment at fault. Fixes and prices start from it."""

    layout: "Layout"
    segment: "Segment | None" = None


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    name: str
    severity: Severity
    message: str
    help: str
    span: Span
    trace: tuple[Step, ...]
    model: str | None
    floor: int
    cacheable_now: int
    cacheable_after_fix: int
    files: frozenset[str]  # it is reported when one of these is among the paths given
    notes: tuple[str, ...] = ()  # what is lost, and each assumption made, a sentence each
    other_calls: int = 0  # further calls that the same cause reaches
    dollars_per_million: tuple[float, float] | None = None  # lost per million requests, low and high
    fix: Fix | None = None
    fingerprint: str = ""
    outranks: tuple[str, ...] = ()  # rules that would report the same place if this one were suppressed
    # The worst layout first. Within a layout, the finding's own value comes first, then each other that must move.
    subjects: tuple[Subject, ...] = field(default=(), compare=False, repr=False)
    prompt: Span | None = None  # where the text of its prompt starts
    shadows: tuple[Step, ...] = field(default=(), compare=False, repr=False)  # later values that it speaks for
    # Each finding that this one stands for, itself too: those of the same cause, and those that it outranks or shadows.
    merged: tuple["Finding", ...] = field(default=(), compare=False, repr=False)
    fix_gain: str = ""  # what is cached once the fix is made, and what is left to gain


class PromptSize(NamedTuple):
    """A request's stable prefix against its floor, for editors."""

    tokens: int  # at least
    summary: str
    start: Span
    sink: Span


@dataclass(frozen=True, slots=True)
class Report:
    """The result of one run."""

    findings: tuple[Finding, ...]
    problems: tuple[Problem, ...]
    files: int
    prompts: int
    prompts_fully_known: int
    in_baseline: int = 0  # findings left out because the baseline accepts them
    sizes: tuple[PromptSize, ...] = ()  # only if they were asked for
    calls: int = 0  # to a language model, in the files that were checked
    calls_not_read: int = 0  # those whose request could not be laid out
    prompts_with_model: int = 0
    prompts_cut_short: int = 0  # the analysis stopped at a limit somewhere in them
