"""The text that a template prints for each item of a list whose length may not be known."""

from collections.abc import Callable
from functools import partial

from promptlint.analysis.limits import MAX_UNROLLED
from promptlint.analysis.values import sequences, strings
from promptlint.analysis.values.choices import choose
from promptlint.analysis.values.types import Choice, Opaque, Repeat, Seq, Splice, Str, Value
from promptlint.model.spans import Span

# Runs passes that may not happen, given the order of their items.
Uncertain = Callable[[Callable[[], Str], Opaque | None], Str]


def over(items: Value, body: Callable[[Value], Str], span: Span, maybe: Uncertain = lambda run, _: run()) -> Str:
    if isinstance(items, Choice):
        texts = [maybe(partial(over, option, body, span, maybe), None) for option in items.options]
        return strings.to_text(choose(texts, items.key), span)
    pieces = []
    for part in sequences.iterated(items, span).parts:
        if isinstance(part, Value):
            pieces.append(body(part))
        elif isinstance(part, Splice) and isinstance(part.value, Choice):
            pieces.append(over(part.value, body, span, maybe))
        else:
            order = part.order if isinstance(part, Repeat) else None
            spelled_out = isinstance(part, Repeat) and len(part.body.parts) <= MAX_UNROLLED
            repeated = (
                part.body if isinstance(part, Repeat) and spelled_out else Seq([sequences.element(Seq([part]), span)])
            )
            text = maybe(partial(over, repeated, body, span, maybe), order)
            pieces += [Str((Repeat(text, order),))] if text.parts else []
    return strings.concat(pieces)
