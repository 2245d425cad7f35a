"""Where a template is being evaluated, and the variables that it has set so far."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jinja2 import nodes

from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import variables
from promptlint.analysis.templates.jinja.syntax import Parsed, Tag
from promptlint.analysis.templates.outline import Outline
from promptlint.analysis.values import sequences, strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import EMPTY, MISSING, Arguments, Map, Modelled, Str, Value
from promptlint.model.spans import Span


@dataclass(eq=False, slots=True)
class Scope(Modelled):
    """Variables. As a value, it is a `namespace()` or an imported template."""

    names: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    passed: Map | None = None

    def attribute(self, name: str) -> Value:
        return self.names.get(name, MISSING)

    def holder(self, name: str) -> Scope:
        """The scope that has set a name, else the outermost."""
        return self.parent.holder(name) if self.parent and name not in self.names else self

    def find(self, name: str, span: Span, session: Session) -> Value:
        holder = self.holder(name)
        if name in holder.names or holder.passed is None:
            return holder.attribute(name)
        return variables.passed(holder.passed, name, span, session)


@dataclass(eq=False, slots=True)
class Routine(Modelled):
    """What a template can call: a macro, `caller`, `super`."""

    call: Callable[[Arguments], Value]


class Jump(Exception):
    """A `break` or a `continue`, with what was printed ahead of it."""

    def __init__(self, ends_loop: bool) -> None:
        self.ends_loop = ends_loop
        self.printed = EMPTY


class Interpreter(NamedTuple):
    """The ways back into expressions and statements, for the parts that those are made of."""

    evaluate: Callable[[nodes.Expr, Context], Value]
    or_missing: Callable[[nodes.Expr, Context], Value]
    run: Callable[[Sequence[nodes.Node], Context], Str]


Changes = dict[tuple[Scope, str], Value]


@dataclass(eq=False, slots=True)
class Rendering:
    session: Session
    syntax: Mapping[str, Any]
    folder: str | None
    interpreter: Interpreter
    running: list[Hashable] = field(default_factory=list)  # templates, blocks and macros
    overwritten: list[tuple[Scope, str, Value | None]] = field(default_factory=list)

    def assign(self, scope: Scope, name: str, value: Value) -> None:
        self.overwritten.append((scope, name, scope.names.get(name)))
        scope.names[name] = value

    def trial(self, run: Callable[[], Str]) -> tuple[Str, Changes]:
        """Run code that may or may not run, and take back what it sets."""
        mark = len(self.overwritten)
        text = run()
        changes = {(scope, name): scope.names[name] for scope, name, _ in self.overwritten[mark:]}
        while len(self.overwritten) > mark:
            scope, name, old = self.overwritten.pop()
            if old is None:
                del scope.names[name]
            else:
                scope.names[name] = old
        return text, changes


class Template(NamedTuple):
    outline: Outline
    parsed: Parsed

    def tag(self, node: nodes.Node) -> Tag:
        return self.parsed.tags[bisect_right(self.parsed.tags, node.lineno, key=lambda tag: tag.start) - 1]


Blocks = Mapping[str, tuple[tuple[nodes.Block, Template], ...]]  # the most derived first


class Context(NamedTuple):
    rendering: Rendering
    template: Template
    scope: Scope
    blocks: Blocks
    span: Span  # of the tag that is being evaluated
    words: str = ""  # of that tag

    @property
    def session(self) -> Session:
        return self.rendering.session

    def at(self, node: nodes.Node) -> Context:
        tag = self.template.tag(node)
        return self._replace(span=self.template.outline.span(tag.start, tag.end), words=tag.words)

    def inner(self, names: Mapping[str, Value] | None = None) -> Context:
        return self._replace(scope=Scope(dict(names or {}), self.scope))

    def find(self, name: str) -> Value:
        return self.scope.find(name, self.span, self.session)

    def assign(self, name: str, value: Value) -> None:
        self.rendering.assign(self.scope, name, value)

    def bind(self, target: nodes.Node, value: Value) -> None:
        match target:
            case nodes.Name():
                self.assign(target.name, value)
            case nodes.Tuple():
                for index, inner in enumerate(target.items):
                    self.bind(inner, sequences.unpack(value, index, self.span))
            case nodes.NSRef():
                for owner in options_of(self.find(target.name)):
                    if isinstance(owner, Scope):
                        self.rendering.assign(owner, target.attr, value)

    def as_text(self, value: Value) -> Str:
        return EMPTY if value is MISSING else strings.to_text(value, self.span)

    def evaluate(self, node: nodes.Expr) -> Value:
        return self.rendering.interpreter.evaluate(node, self)

    def or_missing(self, node: nodes.Expr) -> Value:
        return self.rendering.interpreter.or_missing(node, self)

    def run(self, body: Sequence[nodes.Node]) -> Str:
        return self.rendering.interpreter.run(body, self)

    def output(self, body: Sequence[nodes.Node]) -> Str:
        """Like `run`, where a jump leads no further than the end of the statements."""
        try:
            return self.run(body)
        except Jump as jump:
            return jump.printed
