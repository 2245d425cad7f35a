"""Templates made of other templates: `include`, `import`, `extends` and blocks."""

import posixpath
import re
from collections.abc import Callable, Hashable

from jinja2 import nodes

from promptlint.analysis.templates import files
from promptlint.analysis.templates.jinja import control, syntax
from promptlint.analysis.templates.jinja.state import Blocks, Context, Rendering, Routine, Scope, Template
from promptlint.analysis.templates.outline import Outline
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import EMPTY, MISSING, Choice, Opaque, Seq, Str, Value
from promptlint.model.spans import Problem, Span
from promptlint.model.text import Text

MAX_NESTED = 40  # templates, blocks and macros within each other
MAX_REENTRIES = 3  # of one of them, within itself

_CARRIAGE_RETURN = re.compile(r"\r\n?")
_PARENT = "{% extends %}"


def whole(
    text: Str, scope: Scope, rendering: Rendering, span: Span, derived: Blocks | None = None, fragment: bool = False
) -> Str:
    """What a template prints. `derived` holds the blocks of the templates that extend it."""
    if any(isinstance(part, Text) and "\r" in part.text for part in text.parts):
        text = strings.substitute(text, _CARRIAGE_RETURN, lambda _, found: (found[0].rewritten("\n"),))
    outline = Outline(text, span)
    options = syntax.options_in({**rendering.syntax, "keep_trailing_newline": True} if fragment else rendering.syntax)
    parsed = rendering.session.project.memo(
        ("jinja", outline.text, options), lambda: syntax.parse(outline.text, options)
    )
    if isinstance(parsed, syntax.Invalid):
        place, cause = outline.span(parsed.offset, parsed.offset + 1), f"cannot read it as Jinja: {parsed.cause}"
        if outline.is_known and not fragment:  # else the cause may be a tag that the code builds
            rendering.session.report(Problem(place.path, place.line, cause, fatal=False))
        return strings.to_text(holes.unknown("a template", place, cause), place)
    template, blocks = Template(outline, parsed), dict(derived or {})
    for node in parsed.blocks:
        blocks[node.name] = (*blocks.get(node.name, ()), (node, template))
    context = Context(rendering, template, scope, blocks, span)
    return _run(context) if fragment else nested(outline.text, context, lambda: _run(context))


def _run(context: Context) -> Str:
    printed = context.output(context.template.parsed.tree.body)
    if (parent := context.scope.names.get(_PARENT, MISSING)) is MISSING:
        return printed
    context.assign(_PARENT, MISSING)

    def extended(text: Value) -> Str:
        if isinstance(text, Str):
            return whole(text, context.scope, context.rendering, context.span, context.blocks)
        return printed if text is MISSING else strings.to_text(text, context.span)

    return control.each(parent, context, extended)


def nested(key: Hashable, context: Context, run: Callable[[], Str]) -> Str:
    running = context.rendering.running
    if len(running) >= MAX_NESTED or running.count(key) >= MAX_REENTRIES:
        context.session.limit(context.span, "templates or macros are nested too deeply, or within themselves")
        return strings.to_text(holes.unknown("a template", context.span, "it is nested too deeply"), context.span)
    running.append(key)
    try:
        return run()
    finally:
        running.pop()


def extend(node: nodes.Extends, context: Context) -> None:
    context.assign(_PARENT, _load(node.template, context))


def block(name: str, context: Context, level: int = 0) -> Str:
    versions = context.blocks.get(name, ())
    if level >= len(versions) or context.scope.attribute(_PARENT) is not MISSING:
        return EMPTY
    node, template = versions[level]
    inner = context._replace(template=template).inner({"super": Routine(lambda _: block(name, context, level + 1))})
    return nested(id(node), context, lambda: inner.output(node.body))


def include(node: nodes.Include, context: Context) -> Str:
    def included(text: Value) -> Str:
        if isinstance(text, Str):
            return whole(text, _scope_for(node, context), context.rendering, context.span)
        absent = node.ignore_missing and isinstance(node.template, nodes.Const)
        return EMPTY if absent else strings.to_text(text, context.span)

    return control.each(_load(node.template, context), context, included)


def imported(node: nodes.Import | nodes.FromImport, context: Context) -> Value:
    def module(text: Value) -> Value:
        if not isinstance(text, Str):
            return text
        scope = _scope_for(node, context)
        whole(text, scope, context.rendering, context.span)
        return Scope(dict(scope.names))

    return each_option(_load(node.template, context), module)


def _scope_for(node: nodes.Include | nodes.Import | nodes.FromImport, context: Context) -> Scope:
    # Globals arrive mixed with the variables, so both stay in sight even without the context.
    return Scope(parent=context.scope if node.with_context else Scope(passed=context.scope.holder("").passed))


def _load(node: nodes.Expr, context: Context) -> Value:
    span, folder = context.span, context.rendering.folder

    def read(name: Value) -> Value:
        if isinstance(name, Seq) and name.items:  # the first of them that exists
            found = [each_option(item, read) for item in name.items]
            return next((text for text in found if not isinstance(text, Opaque)), found[0])
        if isinstance(name, Str) and len(name.parts) == 1 and isinstance(name.parts[0], Choice):
            return each_option(name.parts[0], read)
        if not isinstance(name, Str) or not any(isinstance(part, Text) for part in name.parts):
            return holes.forget(holes.summary(name, "a template", span), "a template", span, "its name is not known")
        pattern = "".join(part.text if isinstance(part, Text) else "*" for part in name.parts)
        return files.read(pattern, span, context.session, posixpath.dirname(span.path) if folder is None else folder)

    return each_option(context.evaluate(node), read)
