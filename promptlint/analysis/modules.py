"""Parsed files, their scopes, and the places of their statements. Nothing here is evaluated."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from promptlint.analysis.limits import MAX_LOADED_LINES
from promptlint.languages.python.lazy_bodies import LazyTree
from promptlint.languages.python.parsing import check_syntax
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem, Span
from promptlint.workspace import collector
from promptlint.workspace.cache.results import Input
from promptlint.workspace.project import Project

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
LoopNode = ast.For | ast.AsyncFor | ast.While
Positioned = ast.expr | ast.stmt | ast.arg | ast.keyword
ScopeKey = tuple[str, int]  # its file and first line: it stays valid when the syntax tree is dropped
T = TypeVar("T")
_LABEL_LENGTH = 48
_LONGEST_NAME = 50  # parts


class Place(NamedTuple):
    """The point just before a statement; or the end of a block, if `position` is its length."""

    block: list[ast.stmt]
    position: int
    parent: Place | None  # the compound statement that holds the block, within the same scope

    @property
    def statement(self) -> ast.stmt:
        return self.block[self.position]

    def end_of(self, block: list[ast.stmt]) -> Place:
        """The end of one of this statement's blocks."""
        return Place(block, len(block), self)

    def enclosing(self) -> Iterator[tuple[Place, list[ast.stmt]]]:
        """Each compound statement around this, innermost first, with the block of it that leads here."""
        place = self
        while place.parent:
            yield place.parent, place.block
            place = place.parent


class Scope:
    """A module, a class or a function."""

    def __init__(
        self, module: Module, node: ast.Module | ast.ClassDef | FunctionNode, parent: Scope | None, place: Place | None
    ) -> None:
        self.module = module
        self.node = node
        self.parent = parent
        self.place = place  # of its definition, in the parent
        self.name = "" if isinstance(node, ast.Module) else node.name
        self.is_class = isinstance(node, ast.ClassDef)
        self.is_function = isinstance(node, FunctionNode)

    def __repr__(self) -> str:
        return self.qualified

    @cached_property
    def end(self) -> Place:
        return Place(self.node.body, len(self.node.body), None)

    @property
    def key(self) -> ScopeKey:
        return self.module.path, getattr(self.node, "lineno", 0)

    @property
    def span(self) -> Span:
        """Its first line."""
        return Span(*self.key, 1, self.key[1], 1) if self.parent else Span(self.module.path, 1, 1, 1, 1)

    @property
    def owner(self) -> Scope | None:
        """The class, if this is a method."""
        return self.parent if self.is_function and self.parent and self.parent.is_class else None

    @property
    def qualified(self) -> str:
        if self.parent:
            return f"{self.parent.qualified}.{self.name}"
        return self.module.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    @cached_property
    def decorators(self) -> tuple[str, ...]:
        nodes = getattr(self.node, "decorator_list", [])
        return tuple(dotted_name(node.func if isinstance(node, ast.Call) else node) for node in nodes)

    def is_decorated(self, *names: str) -> bool:
        return any(decorator.rpartition(".")[2] in names for decorator in self.decorators)

    @cached_property
    def text(self) -> str:
        return self.module.source.text if isinstance(self.node, ast.Module) else self.module.text_of(self.node)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.node.args) if isinstance(self.node, FunctionNode) else {}

    @cached_property
    def receiver_name(self) -> str | None:
        """`self` or `cls`."""
        return next(iter(self.parameters), None) if self.owner and not self.is_decorated("staticmethod") else None

    @cached_property
    def members(self) -> dict[str, Scope]:
        """The functions and classes defined directly in it."""
        found: dict[str, Scope] = {}
        for position, statement in enumerate(self.node.body):
            if isinstance(statement, ast.ClassDef | FunctionNode):
                member = self.child(Place(self.node.body, position, None))
                if not member.is_decorated("setter", "deleter"):
                    found[statement.name] = member
        return found

    @cached_property
    def fields(self) -> dict[str, tuple[Scope, ast.AnnAssign]]:
        """The attributes that a class declares for its objects."""
        return {
            node.target.id: (self, node)
            for node in self.node.body
            if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
            if dotted_name(node.annotation) != "ClassVar"
        }

    def child(self, place: Place) -> Scope:
        node = place.statement
        assert isinstance(node, ast.ClassDef | FunctionNode)
        if node not in self.module.scopes:
            self.module.scopes[node] = Scope(self.module, node, self, place)
        return self.module.scopes[node]


class Parameter(NamedTuple):
    node: ast.arg
    position: int | None
    default: ast.expr | None
    stars: int = 0


def parameters_of(node: ast.arguments) -> dict[str, Parameter]:
    positional = [*node.posonlyargs, *node.args]
    defaults = [None] * (len(positional) - len(node.defaults)) + list(node.defaults)
    found = [Parameter(arg, index, defaults[index]) for index, arg in enumerate(positional)]
    found += [Parameter(arg, None, default) for arg, default in zip(node.kwonlyargs, node.kw_defaults, strict=True)]
    found += [Parameter(node.vararg, len(positional), None, 1)] if node.vararg else []
    found += [Parameter(node.kwarg, None, None, 2)] if node.kwarg else []
    return {parameter.node.arg: parameter for parameter in found}


class Use(NamedTuple):
    """An expression or a statement, with all that surrounds it."""

    scope: Scope
    place: Place
    path: tuple[ast.AST, ...]  # from the statement down to the node

    @property
    def node(self) -> ast.AST:
        return self.path[-1]

    @property
    def outer(self) -> Use:
        return Use(self.scope, self.place, self.path[:-1])

    @property
    def span(self) -> Span:
        return self.scope.module.span(next(node for node in reversed(self.path) if isinstance(node, Positioned)))


class Module:
    def __init__(self, source: SourceFile) -> None:
        self.path = source.path
        self.source = source
        self.scopes: dict[ast.AST, Scope] = {}
        self.tree = LazyTree(source)
        self.scope = Scope(self, self.tree.root, None, None)
        self.by_line = {0: self.scope}
        self.facts: dict[object, object] = {}  # what other modules of the analysis work out from this file alone
        self.span = cache(source.node_span)
        self.label = cache(self._label)
        self.writes: dict[int, dict[str, list[int]]] = {}  # for each block, by identity
        self._uses: dict[str, list[Use]] = {}

    def take_apart(self) -> None:
        """Break its cycles, so that it is freed at once."""
        for part in (self.scope, *self.scopes.values(), self.tree, self):
            vars(part).clear()

    @cached_property
    def walrus_lines(self) -> list[int]:
        return self.lines_matching(re.compile(":="))

    def text_of(self, node: Positioned) -> str:
        return self.source.excerpt(self.span(node))

    def _label(self, node: Positioned) -> str:
        """A short spelling of an expression."""
        if isinstance(node, ast.Name):
            return node.id
        text = self.text_of(node)
        if len(text) <= _LABEL_LENGTH and "\n" not in text:
            return text
        if isinstance(node, ast.Call):
            return f"{dotted_name(node.func)[-_LABEL_LENGTH:]}(...)"
        return " ".join(text[: _LABEL_LENGTH * 4].split())[: _LABEL_LENGTH - 3] + "..."

    def statements_at(self, line: int) -> Iterator[tuple[Scope, Place]]:
        """Every statement that covers a line, outermost first."""
        stack: list[tuple[Scope, list[ast.stmt], Place | None]] = [(self.scope, self.scope.node.body, None)]
        while stack:
            scope, block, parent = stack.pop()
            position = bisect_left(block, line, key=lambda statement: statement.end_lineno or 0)
            while position < len(block) and _first_line(block[position]) <= line:
                place = Place(block, position, parent)
                yield scope, place
                if isinstance(statement := block[position], ast.ClassDef | FunctionNode):
                    stack.append((scope.child(place), statement.body, None))
                else:
                    stack += [(scope, inner, place) for inner in blocks_of(statement)]
                position += 1

    def nodes_near(self, lines: list[int]) -> Iterator[Use]:
        """Every node that covers one of the lines, each once."""
        places = {place.statement: (scope, place) for line in lines for scope, place in self.statements_at(line)}
        for statement, (scope, place) in places.items():
            stack: list[tuple[ast.AST, ...]] = [(statement,)]
            while stack:
                path = stack.pop()
                yield Use(scope, place, path)
                children = [child for child in _own_children(path[-1]) if _covers(child, lines)]
                stack += [(*path, child) for child in reversed(children)] if len(path) < 200 else []

    def lines_matching(self, *patterns: re.Pattern[str]) -> list[int]:
        ends = (match.end() - 1 for pattern in patterns for match in pattern.finditer(self.source.text))
        return sorted({self.source.position(end)[0] for end in ends})

    def uses(self, word: str) -> list[Use]:
        """Each name, attribute, import and class statement that spells a word."""
        if word not in self._uses:
            lines = self.lines_matching(re.compile(rf"{re.escape(word)}\b"))
            self._uses[word] = [use for use in self.nodes_near(lines) if _spelling(use.node) == word]
        return self._uses[word]


def _spelling(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else node.name if isinstance(node, ast.alias) else None


def _covers(node: ast.AST, lines: list[int]) -> bool:
    if not isinstance(node, ast.expr | ast.keyword):
        return True
    index = bisect_left(lines, node.lineno)
    return index < len(lines) and lines[index] <= (node.end_lineno or node.lineno)


def _own_children(node: ast.AST) -> Iterator[ast.AST]:
    for name in node._fields:
        if name in ("body", "orelse") and isinstance(node, ast.stmt):
            continue
        if name not in ("ctx", "op", "ops", "finalbody", "handlers", "cases"):
            child = getattr(node, name, None)
            yield from (item for item in (child if type(child) is list else (child,)) if isinstance(item, ast.AST))


def _first_line(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", None)
    return decorators[0].lineno if decorators else statement.lineno


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The blocks of a compound statement that run in its own scope."""
    match statement:
        case ast.If() | ast.For() | ast.AsyncFor() | ast.While():
            return [statement.body, statement.orelse]
        case ast.With() | ast.AsyncWith():
            return [statement.body]
        case ast.Try() | ast.TryStar():
            return [statement.body, *(one.body for one in statement.handlers), statement.orelse, statement.finalbody]
        case ast.Match():
            return [case.body for case in statement.cases]
    return []


def dotted_name(node: ast.AST) -> str:
    """`a.b.c` for a chain of attributes, leaving out calls and subscripts on the way."""
    names: list[str] = []
    while len(names) < _LONGEST_NAME and isinstance(node, ast.Attribute | ast.Call | ast.Subscript | ast.Await):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Name):
        names.append(node.id)
    return ".".join(reversed(names))


class Modules:
    """Loads modules on demand."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.max_lines = MAX_LOADED_LINES
        self._loaded = project.modules
        self._in_use: list[set[str]] = [set()]  # by each piece of work that is under way
        self._has_grown = False
        self._own: set[Module | None] = set()
        self.resolving: set[Scope] = set()  # the classes whose bases are being worked out

    def text(self, path: str) -> str:
        try:
            return self.project.source(path).text
        except SourceError:
            return ""

    def scope(self, key: ScopeKey) -> Scope | None:
        module = self.get(key[0])
        if module and key[1] not in module.by_line:
            for scope, place in module.statements_at(key[1]):
                if isinstance(place.statement, ast.ClassDef | FunctionNode) and place.statement.lineno == key[1]:
                    module.by_line[key[1]] = scope.child(place)
        return module.by_line.get(key[1]) if module else None

    def get(self, path: str) -> Module | None:
        """None for a file that cannot be parsed; whoever is asked to check that file says why."""
        try:
            source = self.project.source(path)
            if path in self._loaded:
                module = self._loaded.pop(path)
            else:
                problems = self.project.results.entry(("syntax", path), self.syntax_problems).value
                module = None if any(problem.fatal for problem in problems) else Module(source)
                self._own.add(module)
                self._has_grown = True
        except SourceError:
            module = None
        self._loaded[path] = module
        self._in_use[-1].add(path)
        return module

    def syntax_problems(self, key: Input) -> list[Problem]:
        try:
            skipped_cells = check_syntax(self.project.source(key[1]))
        except SourceError as error:
            return [Problem(error.path, error.line, error.message)]
        return [Problem(cell.path, cell.line, cell.message, fatal=False) for cell in skipped_cells]

    def apart(self, work: Callable[[], T]) -> T:
        """For work whose result holds no syntax: afterwards, the modules that it alone used may be dropped."""
        self._in_use.append(set())
        try:
            return work()
        finally:
            self._in_use.pop()
            if self._has_grown:
                self._trim()
            if len(self._in_use) <= 2:  # no call chain is being evaluated
                collector.sweep()

    def _trim(self) -> None:
        self._has_grown = False
        self.project.forget_texts()
        total = sum([module.tree.lines for module in self._loaded.values() if module])
        for path, module in list(self._loaded.items()) if total > self.max_lines else ():
            if module and total > self.max_lines and not any(path in paths for paths in self._in_use):
                total -= module.tree.lines
                del self._loaded[path]
                if module in self._own:  # an earlier run may still use the others
                    self._own.remove(module)
                    module.take_apart()
