"""The shell commands whose output is known to change."""

import re
from dataclasses import replace

from promptlint.analysis.values import clocks, holes, strings
from promptlint.analysis.values.types import Arguments, Seq, Value
from promptlint.model.layout import Kind

_WORKING_TREE = re.compile(r"git (?:status|diff)\b")
_DATE_ONLY = re.compile(r"^date\b")


def output(command: Value, arguments: Arguments) -> Value | None:
    """`command` is a line, or a list of words."""
    words = command.items if isinstance(command, Seq) else [command]
    text = " ".join(strings.known_text(word) or "?" for word in words or ())
    if state := _WORKING_TREE.match(text):
        why = f"`{state[0]}` gives the state of the repository"
        found = holes.source(Kind.RETRIEVAL, arguments.label, arguments.span, why)
        return replace(found, assumption="the repository changes between requests")
    if not _DATE_ONLY.match(text):
        return None
    clock = holes.source(Kind.CLOCK, arguments.label, arguments.span)
    return clocks.formatted(clock, text.partition("+")[2]) if "+" in text else clock
