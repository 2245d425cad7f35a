"""Calls in a template: macros, methods, Jinja's globals, and the clocks that applications add to them."""

from jinja2 import nodes

from promptlint.analysis.templates.jinja import composition
from promptlint.analysis.templates.jinja.state import Context, Routine, Scope
from promptlint.analysis.templates.jinja.syntax import NOW_TAG
from promptlint.analysis.values import clocks, holes, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option, options_of
from promptlint.analysis.values.types import MISSING, NONE, Arguments, Map, Opaque, Seq, Str, Value, force
from promptlint.model.layout import Kind

# What a function gives, by its last name, when the code that provides it is out of sight.
_SOURCES = {
    **dict.fromkeys(("now", "utcnow", "strftime_now", "current_time", "current_datetime", NOW_TAG), Kind.CLOCK),
    **dict.fromkeys(("today", "current_date"), Kind.DATE),
    **dict.fromkeys(("uuid", "uuid4", "lipsum"), Kind.RANDOM),
}


def call(node: nodes.Call, context: Context, caller: Value | None = None) -> Value:
    given = arguments(node, context)
    if caller:
        given.keywords = {**given.keywords, "caller": caller}
    target = node.node
    if isinstance(target, nodes.Getattr):
        return _method(target, given, context)
    callee = context.or_missing(target)
    if isinstance(target, nodes.Name) and _is_unseen(callee):
        return _global(target.name, given, context)
    return invoke(callee, given, context)


def invoke(callee: Value, given: Arguments, context: Context) -> Value:
    return each_option(
        callee, lambda one: one.call(given) if isinstance(one, Routine) else context.session.call(one, given)
    )


def arguments(node: nodes.Call | nodes.Filter, context: Context) -> Arguments:
    positional = [context.evaluate(argument) for argument in node.args]
    keywords = {str(keyword.key): context.evaluate(keyword.value) for keyword in node.kwargs}
    given = Arguments(context.span, positional, keywords, label=context.words)
    if node.dyn_args:
        more = sequences.as_seq(context.evaluate(node.dyn_args))
        positional += more.items or ()
        given.more_positional = holes.summary(more, "arguments", context.span) if more.items is None else None
    if node.dyn_kwargs:
        named = mappings.as_map(context.evaluate(node.dyn_kwargs), context.span)
        keywords |= {str(name): force(value) for name, value in named.entries.items()}
        given.more_keywords = named.rest
    return given


def macro(node: nodes.Macro | nodes.CallBlock, context: Context) -> Routine:
    names = [parameter.name for parameter in node.args]
    defaults = dict(zip(reversed(names), reversed(node.defaults), strict=False))

    def run(given: Arguments) -> Str:
        others = {name: value for name, value in given.keywords.items() if name not in (*names, "caller")}
        inner = context.inner(
            {
                "varargs": Seq([force(value) for value in given.positional[len(names) :]], is_tuple=True),
                "kwargs": Map({**others}, given.span),  # type: ignore[dict-item]
                "caller": given.get(None, "caller") or MISSING,
            }
        )
        for position, name in enumerate(names):
            value = given.get(position, name)
            if value is None and (given.more_positional or given.more_keywords):
                value = holes.unknown(name, given.span, "the macro's arguments are not known")
            elif value is None and name in defaults:
                value = inner.evaluate(defaults[name])
            inner.scope.names[name] = value or MISSING
        return composition.nested(id(node), inner, lambda: inner.output(node.body))

    return Routine(run)


def _is_unseen(value: Value) -> bool:
    if isinstance(value, Opaque):
        return not value.foreign and (value.by_name or value.kind in (Kind.UNKNOWN, Kind.CONFIG))
    return value is MISSING


def _global(name: str, given: Arguments, context: Context) -> Value:
    if name == "namespace":
        return Scope({name: force(value) for name, value in given.keywords.items()})
    if name in ("range", "dict"):
        return context.session.call_outside(f"builtins.{name}", given)
    if name in ("_", "gettext"):
        return given.get(0) or MISSING
    return _source(name, given, context)


def _source(name: str, given: Arguments, context: Context) -> Value:
    if name not in _SOURCES:
        return holes.unknown(f"{name}()", context.span, "this function of the template was not found")
    value = holes.source(_SOURCES[name], name if name == NOW_TAG else f"{name}()", context.span)
    if not clocks.is_clock(value):
        return value
    pattern = given.get(0, "format")
    if "%" in (strings.known_text(pattern) or "") or name == "strftime_now":
        return clocks.formatted(value, pattern)
    return clocks.cut_to_date(value) if name == NOW_TAG else value  # that tag's default format is a date


def _method(target: nodes.Getattr, given: Arguments, context: Context) -> Value:
    name, receiver = target.attr, context.evaluate(target.node)
    if isinstance(target.node, nodes.Name):
        variable = target.node.name
        if variable == "self" and name in context.blocks:
            return composition.block(name, context)
        if (changed := _changed(receiver, name, given)) is not None:
            context.rendering.assign(context.scope.holder(variable), variable, changed)
            return NONE
    if name in _SOURCES and isinstance(receiver, Opaque) and _is_unseen(receiver):
        return _source(name, given, context)
    if any(isinstance(option, Scope) for option in options_of(receiver)):
        return invoke(context.evaluate(target), given, context)
    return context.session.method(receiver, name, given)


def _changed(receiver: Value, name: str, given: Arguments) -> Value | None:
    """A list or a dict after a method that changes it in place."""
    argument = given.get(0)
    if isinstance(receiver, Seq) and argument and name in ("append", "extend"):
        return sequences.concat(receiver, Seq([argument]) if name == "append" else argument)
    if isinstance(receiver, Map) and name == "update":
        return mappings.merge([receiver, argument or NONE, mappings.of_keywords(given)], given.span)
    return None
