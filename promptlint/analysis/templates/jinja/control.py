"""`if` and `for`: decided where the values allow it, and joined where they do not."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from jinja2 import nodes

from promptlint.analysis.templates import sections
from promptlint.analysis.templates.jinja import conditions
from promptlint.analysis.templates.jinja.state import Context, Jump
from promptlint.analysis.values import holes, logic, sequences, strings
from promptlint.analysis.values.choices import added_to, choose
from promptlint.analysis.values.types import Choice, Const, Key, Locales, Map, Opaque, Repeat, Seq, Str, Value
from promptlint.model.layout import Kind, Volatility


def conditional(branches: Sequence[nodes.If], otherwise: Sequence[nodes.Node], context: Context) -> Str:
    for index, branch in enumerate(branches):
        test = conditions.evaluate(branch.test, context.at(branch))
        if (answer := logic.truth(test.value)) is None:
            taken = partial(context.output, branch.body)
            skipped = partial(conditional, branches[index + 1 :], otherwise, context)
            return _joined(*test.arrange(taken, skipped), context)
        if answer != test.negated:
            return context.run(branch.body)
    return context.run(otherwise)


def each(value: Value, context: Context, run: Callable[[Value], Str]) -> Str:
    """Run statements for a value, or for each of its options."""
    if not isinstance(value, Choice):
        return run(value)
    return _joined([partial(each, option, context, run) for option in value.options], value.key, context, value.locales)


def _joined(runs: Sequence[Callable[[], Str]], key: Hashable, context: Context, locales: Locales | None = None) -> Str:
    rendering = context.rendering
    trials = {run: rendering.trial(partial(_without_jumping, run)) for run in dict.fromkeys(runs)}
    outcomes = [trials[run] for run in runs]
    for scope, name in dict.fromkeys(variable for _, changes in outcomes for variable in changes):
        before = scope.find(name, context.span, context.session)
        rendering.assign(scope, name, choose([changes.get((scope, name), before) for _, changes in outcomes], key))
    return strings.to_text(choose([text for text, _ in outcomes], key, locales), context.span)


def _without_jumping(run: Callable[[], Str]) -> Str:
    """A jump that is not certain is not followed."""
    try:
        return run()
    except Jump as jump:
        return jump.printed


def loop(node: nodes.For, context: Context) -> Str:
    def bound(item: Value, state: Value | None = None) -> Context:
        inner = context.inner({"loop": state} if state else {})
        inner.bind(node.target, item)
        return inner

    def through(iterable: Value) -> Str:
        items = sequences.iterated(iterable, context.span)
        if isinstance(test := node.test, nodes.Expr):
            items = conditions.kept(items, lambda item: conditions.evaluate(test, bound(item)), context.span)
        if not items.parts:
            return context.inner().run(node.else_)
        if items.items is None:
            state = Opaque("loop", context.span, Kind.CONFIG, Volatility.STABLE)
            return sections.over(
                items,
                lambda item: bound(item, state).output(node.body),
                context.span,
                partial(_maybe, context),
            )
        pieces = []
        for index, item in enumerate(items.items):
            try:
                pieces.append(bound(item, _loop_state(items.items, index, context)).run(node.body))
            except Jump as jump:
                pieces.append(jump.printed)
                if jump.ends_loop:
                    break
        return strings.concat(pieces)

    assert isinstance(node.iter, nodes.Expr)
    return each(context.or_missing(node.iter), context, through)


def _loop_state(items: Sequence[Value], index: int, context: Context) -> Map:
    left = len(items) - index
    counts = {"index": index + 1, "index0": index, "revindex": left, "revindex0": left - 1, "length": len(items)}
    counts |= {"first": index == 0, "last": left == 1, "depth": 1, "depth0": 0}
    entries: dict[Key, Value] = {name: Const(count) for name, count in counts.items()}
    entries |= {"previtem": items[index - 1]} if index else {}
    entries |= {"nextitem": items[index + 1]} if left > 1 else {}
    return Map(entries, context.span)


def _maybe(context: Context, run: Callable[[], Str], order: Opaque | None) -> Str:
    """Passes through a loop that may happen any number of times."""
    text, changes = context.rendering.trial(run)
    for (scope, name), new in changes.items():
        old = scope.find(name, context.span, context.session)
        added = added_to(old, new)
        if isinstance(old, Seq) and isinstance(added, Seq):
            new = old.with_parts((*old.parts, Repeat(added, order)))
        elif isinstance(old, Str) and isinstance(added, Str):
            new = Str((*old.parts, Repeat(added, order)))
        elif isinstance(old, Const) and isinstance(new, Const):
            new = holes.unknown(name, context.span, "it is set in a loop")
        else:
            new = choose([new, old])
        context.rendering.assign(scope, name, new)
    return text
