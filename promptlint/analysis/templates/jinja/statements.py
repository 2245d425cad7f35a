"""Jinja's statements, in the order they run."""

from collections.abc import Sequence
from dataclasses import replace

from jinja2 import nodes

from promptlint.analysis.templates import variables
from promptlint.analysis.templates.jinja import composition, control, expressions, filters, functions
from promptlint.analysis.templates.jinja.state import Context, Jump, Scope
from promptlint.analysis.values import strings
from promptlint.analysis.values.types import EMPTY, MISSING, Opaque, Str, Value

_LONGEST_LABEL = 40


def run(body: Sequence[nodes.Node], context: Context) -> Str:
    """What statements print. Raises `Jump`."""
    pieces = []
    for node in body:
        context.session.step()
        try:
            if isinstance(node, nodes.Output):
                pieces += [_printed(child, context) for child in node.nodes]
            else:
                pieces.append(_statement(node, context.at(node)))
        except Jump as jump:
            jump.printed = strings.concat([*pieces, jump.printed])
            raise
    return strings.concat(pieces)


def _printed(node: nodes.Expr, context: Context) -> Str:
    if isinstance(node, nodes.TemplateData):
        return context.template.outline.cut(
            node.lineno,
            node.lineno + len(node.data),
            lambda part: composition.whole(
                part, Scope(parent=context.scope), context.rendering, context.span, None, True
            ),
        )
    context = context.at(node)
    value = expressions.evaluate(node, context)
    is_short = len(context.words) <= _LONGEST_LABEL and "\n" not in context.words
    label = context.words if is_short and not isinstance(node, nodes.Filter) else ""
    if isinstance(value, Opaque) and label:
        value = replace(value, label=label)
    return EMPTY if value is MISSING else strings.embed(value, context.span, label)


def _statement(node: nodes.Node, context: Context) -> Str:
    match node:
        case nodes.If():
            return control.conditional([node, *node.elif_], node.else_, context)
        case nodes.For():
            return control.loop(node, context)
        case nodes.Break() | nodes.Continue():
            raise Jump(isinstance(node, nodes.Break))
        case nodes.Include():
            return composition.include(node, context)
        case nodes.Block():
            return composition.block(node.name, context)
        case nodes.With():
            inner = context.inner()
            for target, value in zip(node.targets, node.values, strict=True):
                inner.bind(target, expressions.evaluate(value, context))
            return run(node.body, inner)
        case nodes.Scope() | nodes.ScopedEvalContextModifier():
            return run(node.body, context.inner())
        case nodes.FilterBlock():
            return strings.to_text(_filtered(node.filter, context.inner().output(node.body), context), context.span)
        case nodes.CallBlock():
            return strings.embed(functions.call(node.call, context, functions.macro(node, context)), context.span)
    _define(node, context)
    return EMPTY


def _define(node: nodes.Node, context: Context) -> None:
    match node:
        case nodes.Assign() if isinstance(node.node, nodes.Expr):
            context.bind(node.target, expressions.evaluate(node.node, context))
        case nodes.AssignBlock():
            context.bind(node.target, _filtered(node.filter, context.inner().output(node.body), context))
        case nodes.ExprStmt() if isinstance(node.node, nodes.Expr):
            expressions.evaluate(node.node, context)
        case nodes.Macro():
            context.assign(node.name, functions.macro(node, context))
        case nodes.Extends():
            composition.extend(node, context)
        case nodes.Import():
            context.assign(node.target, composition.imported(node, context))
        case nodes.FromImport():
            module = composition.imported(node, context)
            for entry in node.names:
                name, alias = entry if isinstance(entry, tuple) else (entry, entry)
                context.assign(alias, variables.member(module, name, context.span, context.session))


def _filtered(node: nodes.Expr | None, text: Str, context: Context) -> Value:
    """The body of a block, through its chain of filters."""
    if not isinstance(node, nodes.Filter):
        return text
    return filters.apply(node.name, _filtered(node.node, text, context), functions.arguments(node, context), context)
