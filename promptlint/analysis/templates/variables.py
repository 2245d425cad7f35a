"""What a template's names and attributes stand for. `MISSING` is a template's undefined value."""

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import MISSING, Map, Opaque, Value
from promptlint.model.spans import Span


def passed(variables: Map, name: str, span: Span, session: Session) -> Value:
    """A variable as the code passes it, or `MISSING` if the code certainly does not."""
    if name in variables.entries:
        return session.knowledge.named(variables.get(name) or MISSING, name, span)
    if isinstance(variables.rest, Opaque) and (variables.rest.pending or not variables.rest.by_name):
        return session.subscript(variables.rest, strings.literal(name, span), span)
    return MISSING if variables.is_closed else by_name(name, span, session)


def by_name(name: str, span: Span, session: Session) -> Value:
    unknown = holes.unknown(name, span, "no code was seen to pass it to the template")
    return session.knowledge.named(unknown, name, span)


def member(owner: Value, name: str, span: Span, session: Session) -> Value:
    """`owner.name`, which in a template is an attribute or a key."""

    def of(option: Value) -> Value:
        if isinstance(option, Map) and option.is_closed and name not in option.entries:
            return MISSING
        if isinstance(option, Map):
            return mappings.get(option, strings.literal(name, span), MISSING, span, session.subscript)
        return MISSING if option is MISSING else session.attribute(option, name, span)

    return each_option(owner, of)
