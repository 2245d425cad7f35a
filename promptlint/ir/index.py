"""The lowered files of a project, and which of them mention which name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from posixpath import commonpath

from promptlint.ir import nodes, shapes, summaries
from promptlint.ir.folds import is_searchable
from promptlint.ir.language import Package, Syntax
from promptlint.ir.nodes import Node
from promptlint.ir.scopes import File, Scope
from promptlint.model.errors import SourceError
from promptlint.model.spans import Problem
from promptlint.workspace.cache import reads
from promptlint.workspace.project import Project

SyntaxOf = Callable[[str], Syntax | None]
MAX_NEAR_FILES = 60
CUT = "a search was cut short"  # a fact
_VERSIONED = re.compile(r"(?:\S{0,60}[/:.])?([a-z]+)-[a-z-]*\d\S*")


def terms_of(file: File) -> set[str]:
    """What a file is listed under.

    `name`: it imports that member, or uses it unbound. `.name`: it uses such a field. `=name`: it changes one, on an
    object other than a method's own. `+name`: it defines that at its top, or as a method. `:name`: it has such a key.
    `@name`: it imports from that package. `*name`: that is its first wildcard import, which on the JVM is
    its own package. `<name`: it extends such a class. `^name`: it imports that under another name. `!name`: it changes
    such a variable of another file. `~name`: it has a string like `name-4`, which may be a model.
    """
    terms = {f".{name}" for name in file.fields} | {f":{key}" for key in file.keys if key.isidentifier()}
    terms.update(f":{word}" for word in file.words if word.isidentifier())
    strings = (*file.words, *filter(None, map(shapes.text_of, file.sentences)))
    terms.update(f"~{found[1]}" for found in map(_VERSIONED.fullmatch, strings) if found)
    terms.update(f"+{name}" for name in file.scope.bindings)
    terms.update(f"+{scope.name}" for scope in file.scopes.values() if scope.owner)
    terms.update(one.member for one in file.imports if one.member)
    terms.update(f"@{file.syntax.outside_name(one.module, None).partition('.')[0]}" for one in file.imports)
    terms.update(f"*{one.module}" for one in file.wildcards[:1])
    terms.update(f"^{one.member}" for one in file.imports if one.member and one.member != one.name)
    terms.update(f"<{name}" for kind in file.classes for name in base_names(kind))
    mutators, is_open = file.syntax.mutators, file.wildcards or file.syntax.has_implicit_members
    terms.update(file.names if is_open else ())
    foreign = file.names if is_open else {one.name for one in file.imports}
    terms.update(f"!{name}" for name in foreign if any(is_changed(node, mutators) for node in file.names[name]))
    terms.update(
        f"={name}"
        for name, fields in file.fields.items()
        if any(is_changed(field, mutators) and not is_own(field, file) for field in fields)
    )
    return terms


def base_names(kind: Scope) -> set[str]:
    assert isinstance(kind.node, nodes.Class)
    return {shapes.last_name(base) for base in kind.node.bases}


def is_changed(node: Node, mutators: Mapping[str, str]) -> bool:
    """Whether a variable or a field is assigned to, or changed in place, where this node names it."""
    parent = node.parent
    while (type(parent) is nodes.Index or type(parent) is nodes.Slice) and parent.owner is node:
        node, parent = parent, parent.parent
    if type(parent) is nodes.Field:
        if parent.name == "setdefault" and (call := shapes.call_of(parent)):
            return is_changed(call, mutators) or type(call.parent) is nodes.Do
        return parent.name in mutators and shapes.call_of(parent) is not None
    if type(parent) is nodes.Operator:
        parent = parent.parent
    return (type(parent) is nodes.Assign or type(parent) is nodes.Delete) and parent.target is node


def is_own(field: nodes.Field, file: File) -> bool:
    """Whether it is a field of the object that the method around it runs on."""
    if type(field.owner) is not nodes.Name:
        return False
    holder = file.scope_of(field).holder(field.owner.name)
    return holder is not None and holder.receiver == field.owner.name and holder.owner is not None


def _is_spelled_out(file: File) -> bool:
    """Whether a search of its text finds each short string that is a word: none is split, or has an escape."""
    return all(
        node.span.end_column - node.span.column == len(word) + 2 or word in file.source.excerpt(node.span)
        for word, found in file.words.linked.items()
        if is_searchable(word)
        for node in found
    )


class Index:
    """Lowers a file when it is first wanted. Every question is recorded as an input of whatever asked it."""

    def __init__(self, project: Project, syntax_of: SyntaxOf, searched: Sequence[str] | None = None) -> None:
        """By default, the code of every language is searched."""
        self.project = project
        self.syntax_of = syntax_of
        self._searched = searched
        self.loaded: dict[str, File | SourceError] = project.lowered

    def load(self, path: str, is_whole: bool = False) -> File | SourceError:
        """`is_whole` says that all of it will be read, which is quicker done at once."""
        if path not in self.loaded:
            syntax = self.syntax_of(path)
            try:
                if syntax is None:
                    raise SourceError(path, 1, "it is not code")
                source, summary = self.project.outlined(path), self.project.summaries.get(path)
                folds = summaries.folds_in(summary) if summary and self.project.is_steady and not is_whole else ()
                self.loaded[path] = File(source, syntax, [nodes.Fold(*fold) for fold in folds])
            except SourceError as error:
                self.loaded[path] = error.with_traceback(None)
        if type(found := self.loaded[path]) is not File or found.module.problems:
            self.project.record(("file", path))
        self.project.record(("outline", path))
        return found

    def summarise(self, path: str) -> None:
        with reads.apart(is_passed_on=False):
            file = self.load(path)
            if isinstance(file, SourceError):
                self.project.summaries[path] = summaries.encode((), [Problem(file.path, file.line, file.message)])
                return
            folds = file.module.folds if _is_spelled_out(file) else ()
            directive = [summaries.HAS_DIRECTIVE] if "promptlint:" in file.source.text else []
            self.project.summaries[path] = summaries.encode([*terms_of(file), *directive], file.module.problems, folds)

    def file(self, path: str) -> File | None:
        """None for a file that cannot be read; whoever is asked to check that file says why."""
        found = self.load(path)
        return found if isinstance(found, File) else None

    def file_of(self, node: Node) -> File:
        found = self.load(node.span.path)
        assert isinstance(found, File)
        return found

    def scope_of(self, node: Node) -> Scope:
        return self.file_of(node).scope_of(node)

    def scope_for(self, node: nodes.Function | nodes.Class) -> Scope:
        """The scope that a definition opens."""
        return self.file_of(node).scopes[node]

    def paths_with(self, term: str) -> list[str]:
        self.project.record(("term", term))
        return self._by_term.get(term, [])

    @cached_property
    def _by_term(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in filter(self.syntax_of, self.project.files) if self._searched is None else self._searched:
            if path not in self.project.summaries:
                self.summarise(path)
            for term in summaries.terms_in(self.project.summaries[path]):
                found[term].append(path)
        return found

    def mentions(self, word: str) -> bool:
        """Whether any code has a key, a field, an import or a short string of this name."""
        return any(self.paths_with(term) for term in (word, f".{word}", f":{word}", f"+{word}"))

    def files_with(self, *terms: str) -> Iterator[File]:
        paths = sorted({path for term in terms for path in self.paths_with(term)})
        return (file for path in paths if (file := self.file(path)))

    def files_near(self, home: File, *terms: str) -> Iterator[File]:
        """Of the files that are listed under a very common name, only those nearest to one."""
        paths = sorted({path for term in terms for path in self.paths_with(term)})
        if len(paths) > MAX_NEAR_FILES:
            reads.meet(CUT)
            paths = sorted(nlargest(MAX_NEAR_FILES, paths, lambda path: len(commonpath([path, home.path]))))
        return (file for path in paths if (file := self.file(path)))

    def find(self, module: str, file: File) -> Package | None:
        """What an import in a file names."""
        key = ("import", module, file.path)
        return self.project.memo(key, lambda: file.syntax.find(module, file.path, self.project))


class NeedsOthers(Exception):
    pass


class LoneIndex(Index):
    """For one file, while the others are not summarised yet. A question about them raises `NeedsOthers`."""

    path = ""

    def load(self, path: str, is_whole: bool = False) -> File | SourceError:
        if path != self.path:
            raise NeedsOthers
        return super().load(path, is_whole)

    def paths_with(self, term: str) -> list[str]:
        raise NeedsOthers
