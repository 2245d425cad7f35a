"""Regular expressions, as far as they fill placeholders."""

from dataclasses import dataclass, replace

from promptlint.analysis.libraries import regexes
from promptlint.analysis.protocols import Session
from promptlint.analysis.values.types import NONE, Arguments, Modelled, Seq, Value


@dataclass(eq=False, slots=True)
class Pattern(Modelled):
    """With a `text`, its matcher."""

    source: Value
    session: Session
    text: Value | None = None

    def method(self, name: str, arguments: Arguments) -> Value | None:
        if name == "matcher":
            return replace(self, text=arguments.get(0))
        if name not in ("replace", "replaceAll") or not arguments.positional:
            return None
        return self.replaced(self.text or arguments.get(0) or NONE, arguments)

    def replaced(self, text: Value, arguments: Arguments) -> Value:
        return regexes.substituted(self.source, arguments.values[-1], text, arguments, self.session)


def call(name: str, arguments: Arguments, session: Session) -> Value | None:
    return Pattern(arguments.get(0) or NONE, session) if name in ("Pattern.compile", "Regex") else None


def part_of(found: regexes.Found, name: str) -> Value | None:
    return found.groups[0] if name == "value" else Seq(found.groups) if name in ("groupValues", "groups") else None
