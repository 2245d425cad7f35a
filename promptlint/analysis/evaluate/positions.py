"""Sets up evaluation at a call that is sent, or that leads to one: inside its loops, with its caller's arguments."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import calls, classes, expressions, loops
from promptlint.analysis.evaluate.frames import At, Link
from promptlint.analysis.values import holes
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.items import per_call_item
from promptlint.analysis.values.types import Arguments, Class, Instance, Lazy, Opaque, Value, changed
from promptlint.ir import nodes, shapes

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def at(node: nodes.Node, session: Session) -> At:
    """The point of any node, in a frame that no call has entered. A loop around it runs once for each item."""
    statement = shapes.statement_of(node)
    scope = session.index.scope_of(statement)
    calls.note_entry(scope, session)
    frame = session.frame(scope)
    for loop in shapes.loops_around(statement):
        frame = frame.session.once(loop, partial(loops.pass_around_sink, loop, frame))
    return frame.before(statement)


def bind(link: Link, session: Session) -> tuple[Arguments, Value | None]:
    """The arguments that a caller passes, and the object that it calls the method on."""
    above, caller = session.above(link), link.caller

    def work() -> tuple[Arguments, Value | None]:
        here = at(caller.call, above)
        arguments = expressions.arguments_of(caller.call, here, caller.skipped)
        if caller.how == "mapped":
            span, each = arguments.span_of(0), arguments
            item = Lazy(lambda: per_call_item(each.get(0) or Value(), span, "item"))
            arguments = replace(arguments, positional=[item], keywords={})
        elif caller.how == "partial":
            rest = Opaque("an argument", arguments.span, reason="it is passed later, to a partial")
            arguments = replace(arguments, more_positional=rest, more_keywords=rest)
        receivers: list[Value] = []
        if link.scope.receiver and isinstance(caller.mention, nodes.Field) and link.scope.name == caller.mention.name:
            receivers += options_of(expressions.receiver_of(caller.mention, here))
        elif link.scope.owner and link.scope.name == nodes.CONSTRUCTOR:
            return arguments, None
        elif link.scope.receiver:
            bound = options_of(expressions.evaluate(caller.mention, here))
            receivers += [getattr(one, "receiver", None) or one for one in bound]
        receiver = next((one for one in receivers if isinstance(one, Instance | Class) or not link.scope.owner), None)
        if isinstance(receiver, Class) and link.scope.function.kind != "class-method":
            receiver, arguments = arguments.get(0), replace(arguments, positional=arguments.positional[1:])
        return arguments, receiver and holes.shared(receiver)

    unknown = holes.unknown("an argument", caller.call.span, "it depends on itself")
    fallback = Arguments(caller.call.span, more_positional=unknown, more_keywords=unknown), None
    return above.once(link, work, lambda: fallback)


def built_at(link: Link, session: Session) -> Instance | None:
    call = link.caller.call
    kinds = options_of(expressions.evaluate(link.caller.mention, at(call, session.above(link))))
    kind = next(
        (one for one in kinds if isinstance(one, Class) and link.scope in session.names.lineage(one.scope)), None
    )
    built = classes.construct(kind or Class(link.scope), holes.given_for_life(bind(link, session)[0]), session)
    is_at_import = not session.index.scope_of(call).is_function and not any(shapes.enclosing(call))
    return changed(built, once=is_at_import, is_shared=True) if isinstance(built, Instance) else None
