"""Which sets and maps are iterated in another order after a restart.

`Set.of`, `Map.of` and their copies mix in a salt that each JVM draws at its start. A `HashSet` goes by its items'
hashes: those of strings, numbers and records never change, while those of enums and plain objects do.
"""

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, mappings, sequences
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Arguments, Instance, Map, Seq, Value, changed
from promptlint.languages.jvm.library.names import EnumConstant
from promptlint.model.layout import Kind
from promptlint.model.spans import Span


def salted_set(items: Value, arguments: Arguments) -> Seq:
    why = f"the order of `{_maker(arguments)}` differs from one start of the JVM to the next"
    return sequences.shuffled(Seq(sequences.as_seq(items).parts), arguments.label, arguments.span, why, is_set=True)


def salted_map(mapping: Map, arguments: Arguments) -> Map:
    if mapping.is_closed and len(mapping.entries) < 2:
        return mapping
    why = f"the order of `{_maker(arguments)}` differs from one start of the JVM to the next"
    return changed(mapping, order=holes.source(Kind.ORDER, arguments.label, arguments.span, why))


def hashed(items: Value, label: str, span: Span, session: Session) -> Seq:
    """A `HashSet` of these. It forgets the order that they came in."""
    kept = sequences.as_seq(sequences.in_order(sequences.as_seq(items), plain=False))
    if any(_hashes_by_address(item, session) for item in options_of(sequences.element(kept, span))):
        why = "the items of this `HashSet` hash by their addresses, which differ from one start of the JVM to the next"
        return sequences.shuffled(kept, label, span, why, is_set=True)
    return Seq(kept.parts, is_set=True)


def entries(mapping: Map) -> Seq:
    return in_order_of(mapping, mappings.items(mapping))


def in_order_of(mapping: Map, listed: Seq) -> Seq:
    return Seq(listed.parts, mapping.order) if mapping.entries else listed


def _maker(arguments: Arguments) -> str:
    return arguments.label.partition("(")[0]


def _hashes_by_address(item: Value, session: Session) -> bool:
    if isinstance(item, Instance):
        is_known = item.arguments is not None and not session.names.outside_bases(item.scope)
        return is_known and not session.names.methods(item.scope, "hashCode")
    return isinstance(item, EnumConstant)
