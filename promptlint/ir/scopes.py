"""A lowered file, linked: its scopes, what each binds, and where each name is mentioned."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, cast

from promptlint.ir import nodes, shapes
from promptlint.ir.folds import Folds
from promptlint.ir.language import Folding, Syntax
from promptlint.ir.mentions import Mentions, part_of
from promptlint.ir.nodes import Class, Fold, Function, Module, Node, Parameter
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Text
from promptlint.workspace.cache import reads
from promptlint.workspace.cache.reads import note

# What gives a variable a value. An `Assign` or a `Loop` does so through its `Name`.
Binding = nodes.Assign | nodes.Loop | nodes.Import | Function | Class | Parameter

_LABEL_LENGTH = 48
_PROSE = (0, 60, 100, 150, 200, 250, 300, 350)  # characters, rounded down so that most edits leave the size as it is
_SHORTEST_SENTENCE = 24  # characters; shorter strings are keys, labels and separators


class Scope:
    """A module, a class or a function."""

    def __init__(self, file: File, node: Module | Class | Function, parent: Scope | None) -> None:
        self.file = file
        self.node = node
        self.parent = parent
        self.name = "" if isinstance(node, Module) else node.name
        self.is_class = isinstance(node, Class)
        self.is_function = isinstance(node, Function)
        self.is_closure = parent is not None and isinstance(node.parent, nodes.Closure)
        self.bindings: dict[str, list[Binding]] = {}
        self.returns: list[nodes.Return | nodes.Yield] = []
        self.children: list[Scope] = []
        self.facts: dict[Any, Any] = {}  # what others work out from its own statements, and nothing else

    def __repr__(self) -> str:
        return self.qualified

    @property
    def function(self) -> Function:
        assert isinstance(self.node, Function)
        return self.node

    @property
    def span(self) -> Span:
        """Its first line."""
        return Span(self.file.path, self.node.span.line, 1, self.node.span.line, 1)

    @property
    def owner(self) -> Scope | None:
        """The class, if this is a method."""
        is_method = self.is_function and not self.is_closure and self.parent and self.parent.is_class
        return self.parent if is_method else None

    @property
    def named(self) -> Scope:
        """This scope, or for a closure the nearest one around it that is none."""
        return self.parent.named if self.is_closure and self.parent else self

    @cached_property
    def title(self) -> str:
        """What people call it: a constructor by its class, and a closure by what it is stored in."""
        if self.is_closure and not self.name:
            holder = self.node.parent.parent
            return shapes.last_name(holder.target) if isinstance(holder, nodes.Assign) else self.named.title
        return self.parent.name if self.parent and self.name.startswith("<") else shapes.plain(self.name)

    @cached_property
    def qualified(self) -> str:
        if self.parent:
            return f"{self.parent.qualified}.{self.name}"
        return self.file.path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")

    @cached_property
    def decorators(self) -> tuple[str, ...]:
        return tuple(map(shapes.dotted, getattr(self.node, "decorators", ())))

    def is_decorated(self, *names: str) -> bool:
        return any(decorator.rpartition(".")[2] in names for decorator in self.decorators)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Without the receiver."""
        return {one.name: one for one in self.node.parameters} if isinstance(self.node, Function) else {}

    @cached_property
    def positional(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.kind == "positional"]

    @cached_property
    def receiver(self) -> str | None:
        return self.node.receiver.name if isinstance(self.node, Function) and self.node.receiver else None

    @cached_property
    def fields(self) -> dict[str, Parameter]:
        return {field.name: field for field in self.node.fields} if isinstance(self.node, Class) else {}

    @cached_property
    def members(self) -> dict[str, list[Scope]]:
        """The functions and classes defined in it, without setters. Several of one name are overloads."""
        found = defaultdict(list)
        for child in self.children:
            if not child.is_closure and not (child.is_function and child.function.kind == "setter"):
                found[child.name].append(child)
        return dict(found)

    @cached_property
    def is_stub(self) -> bool:
        """Whether a function only stands for those that override it."""
        return all(isinstance(statement, nodes.Raise) for statement in self.node.body)

    def is_within(self, other: Scope) -> bool:
        return self is other or (self.parent is not None and self.parent.is_within(other))

    def holder(self, name: str) -> Scope | None:
        """The scope of this file that a name used here belongs to."""
        scope: Scope | None = self
        while scope:
            if name in scope.bindings and (
                not scope.is_class or scope is self or self.file.syntax.has_implicit_members
            ):
                return scope
            scope = scope.parent
        return None


def _recorded(name: str) -> Any:
    def read(scope: Any) -> Any:
        note(scope.node.part)
        if scope.node.unfold:
            scope.node.unfold()
        return scope.__dict__[name] if name in scope.__dict__ else getattr(Scope, name).__get__(scope)

    return property(read)


class _Part(Scope):
    """An outermost function. Whoever looks into it depends on its body, and nobody else does."""

    bindings, returns, children, facts, members, is_stub = map(
        _recorded, ("bindings", "returns", "children", "facts", "members", "is_stub")
    )


def _outermost_functions(scope: Scope) -> Iterator[Scope]:
    for child in scope.children:
        yield from [child] if child.is_function else _outermost_functions(child)


class _Scopes(dict[Node, Scope]):
    def values(self) -> Any:
        """To list them all is to read the whole file."""
        file = next(iter(super().values())).file
        note(("code", file.path))
        file.folds.open_all()
        return [self[node] for node in file.folds.in_order(self)]


class File:
    def __init__(self, source: SourceFile, syntax: Syntax, folds: Sequence[Fold] = ()) -> None:
        """`folds` are those of an earlier lowering of the same text. Raises `SourceError`."""
        self.path = source.path
        self.source = source
        self.syntax = syntax
        if folds:
            self.module, self._lower_fold = cast(Folding, syntax).lower_folded(source, folds)
        else:
            self.module = syntax.lower(source)
        self.folds = Folds(source, folds or self.module.folds)
        self.scope = Scope(self, self.module, None)
        self.scopes: dict[Node, Scope] = _Scopes({self.module: self.scope})
        self.classes: list[Scope] = []  # none is in a fold
        self._names: dict[str, list[nodes.Name]] = defaultdict(list)
        self._fields: dict[str, list[nodes.Field]] = defaultdict(list)
        self._keys: dict[str, list[nodes.Record | nodes.Call | nodes.Index]] = defaultdict(list)
        self._words: dict[str, list[nodes.Literal]] = defaultdict(list)
        self._sentences: list[nodes.Literal | nodes.Interpolation] = []
        self._imports: list[nodes.Import] = []
        self._labels: dict[Node, tuple[str, list[Any]]] = {}
        self.module.parent = self.module
        self._link_block(self.module.body, self.module, self.scope)
        self.names = Mentions(self.path, self._names, self.folds)
        self.fields = Mentions(self.path, self._fields, self.folds)
        self.keys = Mentions(self.path, self._keys, self.folds)  # and keywords
        self.words = Mentions(self.path, self._words, self.folds)  # the short strings
        by_line = {fold.line: fold for fold in folds}
        seen = Counter[str]()
        for scope in _outermost_functions(self.scope):
            scope.function.part = "part", f"{self.path} {scope.name} {seen[scope.name]}"
            seen[scope.name] += 1
            scope.__class__ = _Part
            if not scope.is_closure and (fold := by_line.get(scope.node.span.line)):
                scope.function.unfold = self.folds.waiting[fold] = partial(self._unfold, scope, fold)
        docs = (scope.node.doc for scope in (self.scope, *self.classes) if not part_of(scope.node))
        self._name_strings([*self._sentences, *filter(None, docs)])

    def _name_strings(self, strings: Sequence[nodes.String]) -> None:
        """The words of each long string are a part too. Within a function, only those of prose are."""
        counts = Counter[str]()
        for string in strings:
            string.prose = prose = _PROSE[bisect_right(_PROSE, shapes.prose_in(string)) - 1]
            is_linked = hasattr(string, "parent")
            function = part_of(string) if is_linked else None
            if (prose or not function) and not (is_linked and _is_key(string)):  # the file is listed under its keys
                holder = function[1] if function else self.path
                string.part = "part", f"{holder} text {counts[holder]}"
                counts[holder] += 1

    def _unfold(self, scope: Scope, fold: Fold) -> None:
        function, whole = scope.function, self._lower_fold(fold)
        function.unfold = None
        del self.folds.waiting[fold]
        for name in nodes.OF_BODY:
            setattr(function, name, getattr(whole, name))
        with reads.apart(is_passed_on=False):
            linked = len(self._sentences)
            self._link_block(whole.body, function, scope)
            self._name_strings(self._sentences[linked:])

    @cached_property
    def imports(self) -> list[nodes.Import]:
        """Those within functions too, which count as part of the outline."""
        self.folds.open_with("import")
        return self.folds.in_order(self._imports)

    def imports_of(self, member: str) -> list[nodes.Import]:
        self.folds.open_with(member)
        return self.folds.in_order(one for one in self._imports if one.member == member)

    def methods(self, name: str) -> list[Scope]:
        """Of any class, with their overloads and setters."""
        return self._methods.get(name, [])

    @cached_property
    def _methods(self) -> dict[str, list[Scope]]:
        found = defaultdict(list)
        for method in (one for kind in self.classes for one in kind.children if one.owner):
            found[method.name].append(method)
        return found

    @property
    def sentences(self) -> list[nodes.Literal | nodes.Interpolation]:
        note(("code", self.path))
        return self._all_sentences

    @cached_property
    def _all_sentences(self) -> list[nodes.Literal | nodes.Interpolation]:
        self.folds.open_all()
        return self.folds.in_order(self._sentences)

    def scope_of(self, node: Node) -> Scope:
        """The scope in which a node is evaluated. For a decorator, a base or a default, that is the outer one."""
        while True:
            parent = node.parent
            if parent in self.scopes and (parent is self.module or isinstance(node, nodes.Statement)):
                return self.scopes[parent]
            node = parent

    @cached_property
    def wildcards(self) -> list[nodes.Import]:
        return [one for one in self._imports if one.name == nodes.WILDCARD]

    def label(self, node: Node) -> str:
        """A short spelling of an expression, for people to read. Nothing is decided by it."""
        if type(node) is nodes.Name and node.name[0] != "$":
            return shapes.plain(node.name)
        if node not in self._labels:
            text = self.source.excerpt(node.span)
            shows_strings = isinstance(node, nodes.String) or not part_of(node)
            if len(text) > _LABEL_LENGTH or "\n" in text:
                if isinstance(node, nodes.Call):
                    text = f"{shapes.dotted(node.callee)[-_LABEL_LENGTH:]}(...)"
                else:
                    text, shows_strings = " ".join(text[: _LABEL_LENGTH * 4].split())[: _LABEL_LENGTH - 3] + "...", True
            within = shapes.walk(node) if shows_strings else ()
            self._labels[node] = text, [one.part for one in within if isinstance(one, nodes.String) and one.part]
        text, parts = self._labels[node]
        for part in parts:
            note(part)
        return text

    def _link_block(self, block: nodes.Body, holder: Node, scope: Scope) -> None:
        for position, statement in enumerate(block):
            statement.block, statement.position = block, position
            self._link(statement, holder, scope)

    def _link(self, node: Any, parent: Node, scope: Scope) -> None:
        # This runs for every node of every file, so the commonest kinds come first.
        node.parent = parent
        kind = type(node)
        if kind is nodes.Name:
            self._names[node.name].append(node)
        elif kind is nodes.Field:
            self._fields[node.name].append(node)
            self._link(node.owner, node, scope)
        elif kind is nodes.Literal:
            text = node.text.text
            (self._words[text] if len(text) < _SHORTEST_SENTENCE else self._sentences).append(node)
        elif kind is nodes.Call:
            self._link(node.callee, node, scope)
            for value in node.positional:
                self._link(value, node, scope)
            for name, value in node.keywords:
                if name:
                    self._keys[name].append(node)
                self._link(value, node, scope)
        elif kind is not nodes.Constant:
            if children := shapes.CHILDREN.get(kind):
                for child in children(node):
                    if child is not None:
                        self._link(child, node, scope)
            if kind is not nodes.Operator and kind is not nodes.Do and kind is not Parameter:
                self._note(node, scope)

    def _note(self, node: Node, scope: Scope) -> None:
        match node:
            case nodes.Assign(target=nodes.Name(name=name)):
                _bind(name, node, scope)
            case nodes.If() | nodes.Try() | nodes.Loop():
                if isinstance(node, nodes.Loop) and node.item:
                    _bind(node.item.name, node, scope)
                for block in shapes.blocks_of(node):
                    self._link_block(block, node, scope)
            case nodes.Return() | nodes.Yield():
                scope.returns.append(node)
            case nodes.Index(key=nodes.Literal(text=key)):
                self._keys[key.text].append(node)
            case nodes.Record():
                for name in shapes.entries_of(node):
                    self._keys[name].append(node)
            case nodes.Interpolation() if sum(len(p.text) for p in node.parts if type(p) is Text) >= _SHORTEST_SENTENCE:
                self._sentences.append(node)
            case nodes.Import():
                self._imports.append(node)
                _bind(node.name, node, scope)
            case Function() | Class():
                inner = self.scopes[node] = Scope(self, node, scope)
                scope.children.append(inner)
                self.classes += [inner] * inner.is_class
                if not inner.is_closure:
                    _bind(node.name, node, scope)
                for parameter in (node.receiver, *node.parameters) if isinstance(node, Function) else ():
                    if parameter:
                        inner.bindings[parameter.name] = [parameter]
                self._link_block(node.body, node, inner)


def _is_key(string: nodes.String) -> bool:
    holder = string.parent
    if isinstance(holder, nodes.Record):
        return any(key is string for key, _ in holder.entries)
    return isinstance(holder, nodes.Index) and holder.key is string


def _bind(name: str, binding: Binding, scope: Scope) -> None:
    """A name that belongs to an outer scope is bound there, or is about to be."""
    if not (isinstance(scope.node, Function) and name in scope.node.outer):
        scope.bindings.setdefault(name, []).append(binding)
