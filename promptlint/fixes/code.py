"""Python files as trees whose nodes know their parents and their exact text."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from promptlint.languages.python.parsing import parse_python
from promptlint.model.spans import Span
from promptlint.workspace.project import Project

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_NAME_FIELDS: dict[type[ast.AST], str] = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    **dict.fromkeys((ast.Global, ast.Nonlocal), "names"),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs), "name"),
}


class Unfixable(Exception):
    """No edit can be shown to be right. The message says why, as a clause."""


class Code:
    def __init__(self, project: Project, path: str) -> None:
        self.project = project
        self.source = source = project.source(path)
        self.path = source.path
        self.text = source.text
        self.tree = parse_python(source)
        self.parents: dict[ast.AST, ast.AST] = {}
        self._words: dict[str, list[ast.AST]] = defaultdict(list)
        self._by_line: dict[int, list[ast.expr]] = defaultdict(list)
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:  # outer nodes first; `ast.walk` would visit the children a second time
            for child in ast.iter_child_nodes(node):
                if child._fields or isinstance(child, ast.stmt):
                    self.parents[child] = node
                    nodes.append(child)
            if isinstance(node, ast.expr):
                self._by_line[node.lineno].append(node)
            for word in _words(node):
                self._words[word].append(node)

    @property
    def module(self) -> "Site":
        return Site(self, self.tree)

    @cached_property
    def quote(self) -> str:
        """The quote that this file prefers."""
        return "'" if self.text.count("'") > self.text.count('"') - self.text.count('"""') * 3 + 2 else '"'

    def mentions(self, word: str) -> list["Site"]:
        """The names, attributes, parameters, imports and definitions that are spelled so, in order."""
        return sorted((Site(self, node) for node in self._words.get(word, ())), key=lambda site: site.start)

    def at(self, span: Span) -> "Site | None":
        """The outermost expression that is exactly a span."""
        sites = (Site(self, node) for node in self._by_line.get(span.line, ()))
        return next((site for site in sites if site.span == span), None)

    def string_around(self, span: Span) -> "Site | None":
        """The string literal that holds a span."""
        for line in range(span.line, 0, -1):
            for node in self._by_line.get(line, ()):
                if is_string(node) and (site := Site(self, node)).span.contains(span):
                    return next((outer for outer in site.ancestors() if is_string(outer.node)), site)
        return None


@dataclass(frozen=True)
class Site:
    """A node in its file."""

    code: Code
    node: ast.AST

    def to(self, node: ast.AST) -> "Site":
        return Site(self.code, node)

    @property
    def parent(self) -> "Site":
        return self.to(self.code.parents.get(self.node, self.node))

    def ancestors(self) -> Iterator["Site"]:
        node = self.node
        while node in self.code.parents:
            node = self.code.parents[node]
            yield self.to(node)

    def holds(self, other: "Site") -> bool:
        return self == other or self in other.ancestors()

    @cached_property
    def span(self) -> Span:
        if not hasattr(self.node, "lineno"):
            return self.code.source.span(0, len(self.code.text))
        return self.code.source.node_span(self.node)  # type: ignore[arg-type]

    @property
    def start(self) -> int:
        return self.code.source.offset(self.span.line, self.span.column)

    @property
    def end(self) -> int:
        return self.code.source.offset(self.span.end_line, self.span.end_column)

    @property
    def text(self) -> str:
        return self.code.text[self.start : self.end]

    @property
    def place(self) -> str:
        return f"{self.code.path}:{self.span.line}"

    @property
    def indent(self) -> str:
        """The indentation of the line that it starts on."""
        line = self.code.source.line(self.span.line)
        return line[: len(line) - len(line.lstrip())]

    @property
    def statement(self) -> "Site":
        return next(site for site in (self, *self.ancestors()) if isinstance(site.node, ast.stmt | ast.Module))

    @property
    def frame(self) -> "Site":
        """The function, class body or module whose statements run it."""
        frames = (site for site in self.ancestors() if isinstance(site.node, Function | ast.ClassDef))
        return next(frames, self.code.module)

    @property
    def call(self) -> "Site | None":
        """The call that it is an argument of."""
        outer = self.parent.parent if isinstance(self.parent.node, ast.keyword) else self.parent
        return outer if isinstance(outer.node, ast.Call) and outer.node.func is not self.node else None

    @property
    def siblings(self) -> list[ast.AST]:
        """The list that it is an item of: a body, the elements of a display, the positional arguments."""
        lists = (value for _, value in ast.iter_fields(self.parent.node) if isinstance(value, list))
        return next((items for items in lists if self.node in items), [self.node])


class Codebase:
    """A project's Python files, parsed when they are first needed."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def code(self, path: str) -> Code:
        if path.endswith(".ipynb"):
            raise Unfixable("notebooks are not edited")
        if not path.endswith(".py"):
            raise Unfixable(f"the text is kept in {path}")
        return self.project.memo((Code, path), lambda: Code(self.project, path))

    def at(self, span: Span) -> Site:
        site = self.code(span.path).at(span)
        if site is None:
            raise Unfixable(f"the code at {span.path}:{span.line} has no form that can be edited")
        return site


def is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def last_name(node: ast.AST) -> str:
    """`c` for `c`, `a.b.c` and `a.b.c(...)`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) | ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def entry(site: Site, *keys: str) -> Site | None:
    """A value of a dict display or a keyword argument of a call."""
    match site.node:
        case ast.Dict(keys=written, values=values):
            pairs = [(getattr(key, "value", None), value) for key, value in zip(written, values, strict=True)]
        case ast.Call(keywords=keywords):
            pairs = [(keyword.arg, keyword.value) for keyword in keywords]
        case _:
            pairs = []
    return next((site.to(value) for key, value in pairs if key in keys), None)


def key_of(site: Site) -> str:
    """The key or keyword that a value is given for."""
    match site.parent.node:
        case ast.keyword(arg=str(name)):
            return name
        case ast.Dict(keys=keys, values=values) if isinstance(site.node, ast.expr) and site.node in values:
            key = keys[values.index(site.node)]
            return key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""
    return ""


def _words(node: ast.AST) -> list[str]:
    if field := _NAME_FIELDS.get(type(node)):
        name = getattr(node, field)
        return [name] if isinstance(name, str) else name or []
    if isinstance(node, ast.alias):
        return [node.name.partition(".")[0], *filter(None, [node.asname])]
    return []
