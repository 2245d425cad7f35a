"""The item of a loop around a call: what differs from one item to the next is new on each call."""

from dataclasses import replace
from functools import partial

from promptlint.analysis.values import holes, sequences, strings
from promptlint.analysis.values.choices import choose, each_option, options_of
from promptlint.analysis.values.types import (
    MISSING,
    Choice,
    Const,
    Identity,
    Instance,
    Key,
    Lazy,
    Map,
    Opaque,
    Seq,
    Value,
    force,
)
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

_LONGEST_ITEM = 400  # a longer known string in a list is a prompt of its own, not an item of data


def per_call_item(items: Value, span: Span, label: str) -> Value:
    """The item of a loop around a call."""
    item = holes.source(Kind.ITEM, label, span, f"`{label}` is a different item on each pass")

    def differing(options: list[Value]) -> Value:
        first = options[0]
        if len(options) == 1 and isinstance(first, Opaque):
            return first if first.varies and not first.by_name else replace(item, pending=first.pending)
        if all(isinstance(option, Seq) and option.is_tuple and option.items for option in options):
            columns = zip(*(option.items or () for option in options if isinstance(option, Seq)), strict=False)
            return Seq(
                [differing([o for cell in column for o in options_of(cell)]) for column in columns], is_tuple=True
            )
        maps = [option for option in options if isinstance(option, Map)]
        if len(maps) == len(options) and len(maps) > 1 and "role" not in maps[0].entries:

            def column(key: Key) -> Lazy:
                return Lazy(lambda: differing([one.get(key) or MISSING for one in maps]))

            return replace(maps[0], entries={key: column(key) for key in maps[0].entries})
        texts = {strings.known_text(option) for option in options}
        if len(texts) > 1 and all(text is not None and len(text) <= _LONGEST_ITEM for text in texts):
            return item
        if all(isinstance(option, Const | Opaque) for option in options) and len(options) > 1:
            return item
        return choose([_unknowns_as(item, option) for option in options])

    return differing(list(options_of(sequences.element(items, span))))


def _unknowns_as(item: Opaque, value: Value) -> Value:
    """A record from a list that is looped over: what is not known of it is taken to differ from the next one's."""
    if isinstance(value, Opaque) and (value.kind is Kind.UNKNOWN or value.by_name):
        return item
    if isinstance(value, Seq) and value.is_tuple and value.items:
        return value.with_parts([_unknowns_as(item, part) for part in value.items])
    if isinstance(value, Map) and "role" not in value.entries:
        entries = {key: Lazy(partial(_entry_as, item, entry)) for key, entry in value.entries.items()}
        return replace(value, entries=entries, rest=value.rest and item)
    if isinstance(value, Instance) and value.arguments:
        given = value.arguments
        positional = [Lazy(partial(_entry_as, item, entry)) for entry in given.positional]
        keywords = {key: Lazy(partial(_entry_as, item, entry)) for key, entry in given.keywords.items()}
        return replace(value, arguments=replace(given, positional=positional, keywords=keywords), identity=Identity())
    if isinstance(value, Instance):
        return item
    if isinstance(value, Choice):
        return each_option(value, partial(_unknowns_as, item))
    return value


def _entry_as(item: Opaque, entry: Value | Lazy) -> Value:
    return _unknowns_as(item, force(entry))
