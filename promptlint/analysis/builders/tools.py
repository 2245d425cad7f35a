"""An object whose annotated methods are tools, as the definitions that a framework makes of it."""

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import sequences, strings
from promptlint.analysis.values.types import Instance, Key, Lazy, Map, Opaque, Seq, Value
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import Scope
from promptlint.model.spans import Span


def defined(tools: Value, span: Span, session: Session) -> Value:
    def of(tool: Value) -> Seq:
        kinds = session.names.lineage(tool.scope) if isinstance(tool, Instance) else []
        methods = [
            one
            for kind in kinds
            for one in kind.children
            if one.is_decorated(*session.knowledge.words["tool-annotations"])
        ]
        return Seq([_definition(method, session) for method in methods] or [tool])

    return tools if isinstance(tools, Opaque) else sequences.map_items(tools, of, span)


def _definition(method: Scope, session: Session) -> Map:
    span = method.span
    parameters: dict[Key, Value | Lazy] = {name: _description(one, session) for name, one in method.parameters.items()}
    entries: dict[Key, Value | Lazy] = {
        "name": strings.literal(method.name, span),
        "description": _description(method.node, session),
        "properties": Map(parameters, span),
    }
    return Map(entries, span)


def _description(holder: nodes.Node, session: Session) -> Value:
    """What its annotations say, but for a name."""
    calls = [one for one in getattr(holder, "decorators", ()) if isinstance(one, nodes.Call)]
    calls = [one for one in calls if shapes.last_name(one) in session.knowledge.words["tool-annotations"]]
    given = [one for call in calls for one in (*call.positional, shapes.entries_of(call).get("description")) if one]
    lines = (part for one in given for part in _lines(session.evaluate(one)))
    return strings.join(strings.literal("\n", holder.span), Seq(list(lines)), holder.span)


def _lines(text: Value) -> tuple[Value, ...]:
    return (text.items or ()) if isinstance(text, Seq) else (text,)
