"""What a name may mean, wherever and whenever it is read. A container means whatever its items mean."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from promptlint.ir import nodes, shapes
from promptlint.ir.index import CUT, Index, base_names, is_changed, is_own
from promptlint.ir.language import Package, Syntax
from promptlint.ir.nodes import CONSTRUCTOR, Node
from promptlint.ir.scopes import Binding, File, Scope
from promptlint.workspace.cache import reads

_MAX_SUBCLASSES = 200
_LONGEST_OUTSIDE_NAME = 200  # characters; a loop of fluent calls would lengthen it for ever
# Methods of a container that give its items, or the container again.
ITEM_METHODS = frozenset({"get", "pop", "values", "items", "copy", "setdefault", "entries", "getOrDefault"})


class Variable(NamedTuple):
    scope: Scope
    name: str


class Object(NamedTuple):
    """An object of a class of the project; if `is_open`, perhaps of a subclass."""

    kind: Scope
    is_open: bool


class Imported(NamedTuple):
    package: Package
    syntax: Syntax


class Outside(NamedTuple):
    """Something from outside the project, by the way it was reached: `anthropic.Anthropic().messages`."""

    name: str


Definition = Variable | Imported | Outside
Meaning = Scope | Object | Imported | Outside
Meanings = tuple[Meaning, ...]


class Names:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._memo = index.project.memo

    # Where a name is defined

    def definition(self, name: str, scope: Scope) -> Definition | None:
        """What a name that is used in a scope leads to, through any imports."""
        holder = scope.holder(name)
        if scope.file.syntax.has_implicit_members and not (holder and holder.parent):
            around: Scope | None = scope
            while around:
                owners = self.lineage(around) if around.is_class else ()
                if owner := next((one for one in owners if name in one.bindings or name in one.fields), None):
                    return Variable(owner, name)
                around = around.parent
        if holder is None:
            return self._memo(("unbound", scope.file.path, name), lambda: self._unbound(name, scope.file))
        if type(holder.bindings[name][0]) is not nodes.Import:
            return Variable(holder, name)
        return self._memo(("definition", holder, name), lambda: self._bound(holder, name, set()))

    def imported(self, statement: nodes.Import, seen: set[Hashable] | None = None) -> Definition | None:
        file = self.index.file_of(statement)
        package = self.index.find(statement.module, file)
        if package is None:
            return Outside(file.syntax.outside_name(statement.module, statement.member))
        whole = Imported(package, file.syntax)
        if statement.member is None or (not any(map(self.index.syntax_of, package.files)) and package.files):
            return whole
        return self.exported(whole, statement.member, seen)

    def exported(self, owner: Imported, name: str, seen: set[Hashable] | None = None) -> Definition | None:
        seen = set() if seen is None else seen
        paths = owner.package.files
        if len(paths) > 1:
            paths = tuple(path for path in self.index.paths_with(f"+{name}") if path in paths)
        files = [file for path in paths if (path, name) not in seen and (file := self.index.file(path))]
        seen.update((path, name) for path in paths)
        for file in files:
            bindings = file.scope.bindings.get(name)
            is_private = bindings and type(bindings[0]) is nodes.Import and file.syntax.has_implicit_members
            if bindings and not is_private and (found := self._bound(file.scope, name, seen)):
                return found
        if child := owner.syntax.child(owner.package, name, self.index.project):
            return Imported(child, owner.syntax)
        if owner.syntax.has_implicit_members:  # such languages pass on nothing that they import
            return None
        return next(filter(None, (self._from_wildcards(name, file, seen) for file in files)), None)

    def _bound(self, holder: Scope, name: str, seen: set[Hashable]) -> Definition | None:
        """An import with a fallback, as in `except ImportError: x = None`, is taken to succeed."""
        first = holder.bindings[name][0]
        is_rebound = any(
            one.parent is holder.node for one in holder.bindings[name][1:] if type(one) is not nodes.Import
        )
        return self.imported(first, seen) if type(first) is nodes.Import and not is_rebound else Variable(holder, name)

    def _from_wildcards(self, name: str, file: File, seen: set[Hashable]) -> Definition | None:
        for statement in file.wildcards:
            package = self.index.find(statement.module, file)
            if package and (found := self.exported(Imported(package, file.syntax), name, seen)):
                return found
        return None

    def _unbound(self, name: str, file: File) -> Definition | None:
        if found := self._from_wildcards(name, file, set()):
            return found
        outside = tuple(one.module for one in file.wildcards if self.index.find(one.module, file) is None)
        qualified = file.syntax.builtin_name(name, outside)
        return Outside(qualified) if qualified else None

    def definition_of(self, node: Node) -> Definition | None:
        """For a name, or a chain of fields that starts at a module or a class."""
        if type(node) is nodes.Name:
            return self.definition(node.name, self.index.scope_of(node))
        return self.within(self.definition_of(node.owner), node.name) if type(node) is nodes.Field else None

    def within(self, owner: Definition | None, name: str) -> Definition | None:
        if isinstance(owner, Imported):
            return self._memo(("exported", owner.package, name), lambda: self.exported(owner, name))
        if isinstance(owner, Outside):
            return Outside(f"{owner.name}.{name}")
        kind = self._class(owner)
        holder = next((one for one in self.lineage(kind) if name in one.bindings), None) if kind else None
        return Variable(holder, name) if holder else None

    def _class(self, found: Definition | None) -> Scope | None:
        members = found.scope.members.get(found.name) if isinstance(found, Variable) else None
        return members[-1] if members and members[-1].is_class else None

    def type_of(self, declared: nodes.Type, scope: Scope) -> Scope | Outside | None:
        root, *fields = declared.name.split(".")
        found = self.definition(root, scope) if root else None
        for name in fields:
            found = self.within(found, name)
        if isinstance(found, Variable) and not self._class(found):  # another name for a class
            values = [one.value for one in found.scope.bindings.get(found.name, ()) if type(one) is nodes.Assign]
            found = self.definition_of(values[0]) if len(values) == 1 else None
        return found if isinstance(found, Outside) else self._class(found)

    # Classes

    def bases(self, kind: Scope) -> list[Scope | Outside]:
        def resolve() -> list[Scope | Outside]:
            assert isinstance(kind.node, nodes.Class) and kind.parent
            self.index.file(kind.file.path)
            types = [nodes.Type(base.span, shapes.dotted(base)) for base in kind.node.bases]
            return [base for one in types if (base := self.type_of(one, kind.parent)) and base is not kind]

        return self._memo(("bases", kind), resolve, list)

    def lineage(self, kind: Scope) -> list[Scope]:
        """A class and its bases within the project, in the order that members are looked up."""

        def resolve() -> list[Scope]:
            bases = [base for base in self.bases(kind) if isinstance(base, Scope)]
            above = [ancestor for base in bases for ancestor in self.lineage(base) if ancestor is not kind]
            return [kind, *reversed(dict.fromkeys(reversed(above)))]

        return self._memo(("lineage", kind), resolve, lambda: [kind])

    def outside_bases(self, kind: Scope) -> list[str]:
        return [base.name for one in self.lineage(kind) for base in self.bases(one) if isinstance(base, Outside)]

    def subclasses(self, kind: Scope) -> list[Scope]:
        """At any depth."""

        def direct(base: Scope) -> Iterator[Scope]:
            assert base.parent
            for word in self._names_of(Variable(base.parent, base.name)):
                classes = (one for file in self.index.files_near(base.file, f"<{word}") for one in file.classes)
                yield from (one for one in classes if word in base_names(one) and base in self.bases(one))

        def resolve() -> list[Scope]:
            found = [kind]
            for base in found:
                if len(found) > _MAX_SUBCLASSES:
                    reads.meet(CUT)
                    break
                found += [child for child in dict.fromkeys(direct(base)) if child not in found]
            return found[1:]

        return self._memo(("subclasses", kind), resolve)

    def own_changes(self, kind: Scope, name: str) -> list[nodes.Field]:
        """Where the methods of one class change a field of their object."""
        file = kind.file

        def resolve() -> list[nodes.Field]:
            self.index.file(file.path)
            return [
                field
                for field in file.fields.get(name, ())
                if kind.node.span.contains(field.span) or file.scope_of(field).is_within(kind)
                if is_changed(field, file.syntax.mutators) and is_own(field, file)
                if (holder := file.scope_of(field).holder(shapes.dotted(field.owner))) and holder.owner is kind
            ]

        return self._memo(("own changes", kind, name), resolve)

    def outside_changes(self, kind: Scope, name: str) -> list[nodes.Field]:
        """Where other code changes that field, on an object that is known to be of this class."""

        def resolve() -> list[nodes.Field]:
            found = self.foreign_changes(name, kind.file)
            return [field for field in found if any(map(is_kin, self.meanings(field.owner)))]

        def is_kin(owner: Meaning) -> bool:
            other = owner.kind if isinstance(owner, Object) else owner
            if not (isinstance(other, Scope) and other.is_class):
                return False
            return other in self.lineage(kind) or kind in self.lineage(other)

        return self._memo(("outside changes", kind, name), resolve)

    def foreign_changes(self, name: str, near: File) -> list[nodes.Field]:
        """Where any code changes a field of this name on an object that is not its own."""
        return self._memo(
            ("foreign changes", name, near.path),
            lambda: [
                field
                for file in self.index.files_near(near, f"={name}")
                for field in file.fields[name]
                if is_changed(field, file.syntax.mutators) and not is_own(field, file)
            ],
        )

    # Uses

    def references(self, variable: Variable) -> list[nodes.Name | nodes.Field]:
        """Every mention of a variable, a function or a class, under any name that it is imported by."""
        return self._memo(("references", variable), lambda: list(self.mentions(variable)))

    def changes(self, variable: Variable) -> list[nodes.Name | nodes.Field]:
        """Those mentions that assign to it, or change it in place."""
        mutators = variable.scope.file.syntax.mutators
        return [node for node in self.mentions(variable, is_change=True) if is_changed(node, mutators)]

    def mentions(self, variable: Variable, is_change: bool = False) -> Iterator[nodes.Name | nodes.Field]:
        """As `references`, but a file is lowered only when its turn comes."""
        scope, name = variable
        self.index.file(scope.file.path)
        if scope.is_function:
            yield from (one for one in scope.file.names.around(scope.node, name) if self.definition_of(one) == variable)
            return
        for word, importers in self._names_of(variable).items():
            if is_change:
                others = self.index.files_near(scope.file, f"!{word}", f"={word}")
            else:
                others = self.index.files_with(word, f".{word}")
            for file in chain(dict.fromkeys(importers), (one for one in others if one not in importers)):
                if file.syntax.name == scope.file.syntax.name:
                    found: list[nodes.Name | nodes.Field] = [*file.names[word], *file.fields[word]]
                    yield from (one for one in found if self.definition_of(one) == variable)

    def _names_of(self, variable: Variable) -> dict[str, list[File]]:
        """Its own and those that imports give it, each with the files that give it."""

        def resolve() -> dict[str, list[File]]:
            found, words = {variable.name: [variable.scope.file]}, [variable.name]
            for word in words:
                for file in self.index.files_with(f"^{word}"):
                    for one in file.imports_of(word):
                        if one.name != word and self.imported(one) == variable:
                            words += [one.name] * (one.name not in found)
                            found.setdefault(one.name, []).append(file)
            return found

        return self._memo(("names of", variable), resolve)

    # What an expression may be

    def meanings(self, node: Node) -> Meanings:
        return self._memo(node, lambda: _Search(self).of(node))

    def callees(self, call: nodes.Call) -> list[Scope]:
        """The functions of the project that a call may run."""
        found: list[Scope] = []
        for meaning in self.meanings(call.callee):
            if isinstance(meaning, Scope) and meaning.is_function:
                found.append(meaning)
            elif isinstance(meaning, Scope):
                found += self.methods(meaning, CONSTRUCTOR)
            elif isinstance(meaning, Object):
                found += self.methods(meaning.kind, nodes.CALL)
        return found

    def methods(self, kind: Scope, name: str) -> list[Scope]:
        """The definition that a class has or inherits, with its overloads."""
        return next((owner.members[name] for owner in self.lineage(kind) if name in owner.members), [])


class _Search:
    """One question. What it meets again it takes as far as it is known, so its parts are not kept for others."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.index = names.index
        self.known: dict[Hashable, Meanings] = {}

    def once(self, key: Hashable, work: Callable[[], Iterable[Meaning]]) -> Meanings:
        if key not in self.known:
            self.known[key] = ()
            self.known[key] = tuple(dict.fromkeys(work()))
        return self.known[key]

    def all(self, found: Iterable[Node | None]) -> Meanings:
        return tuple(dict.fromkeys(meaning for node in found if node for meaning in self.of(node)))

    def of(self, node: Node) -> Meanings:
        match node:
            case nodes.Name():
                return self.defined(self.names.definition_of(node))
            case nodes.Field(owner=nodes.Super()):
                kind = self.index.scope_of(node).named.owner
                above = self.names.lineage(kind)[1:] if kind else []
                return tuple(next((one.members[node.name] for one in above if node.name in one.members), ()))
            case nodes.Field() if (entry := self.entry(node)) is not None:
                return self.once(entry, lambda: self.of(entry))
            case nodes.Field():
                found = (self.member(owner, node.name) for owner in self.of(node.owner))
                return tuple(dict.fromkeys(meaning for meanings in found for meaning in meanings))
            case nodes.Call():
                return self.once(node, lambda: self.result(node))
            case nodes.Closure():
                return (self.index.scope_for(node.function),)
            case nodes.Index() | nodes.Slice():
                return self.of(node.owner)
            case nodes.Conditional():
                return self.all((node.yes, node.no))
            case nodes.Record():
                return self.all(value for _, value in node.entries)
            case nodes.Operator(operator="each"):
                return tuple(one for body in self.of(node.operands[1]) for one in self.returned(body))
            case nodes.List() | nodes.Spread() | nodes.Operator(operator="or" | "and" | "??" | "to-record"):
                return self.all(shapes.children(node))
        return ()

    def entry(self, field: nodes.Field) -> Node | None:
        """A field of a variable that holds a record."""
        owner = self.names.definition_of(field.owner)
        bindings = owner.scope.bindings.get(owner.name, ()) if isinstance(owner, Variable) else ()
        records = (one.value for one in bindings if type(one) is nodes.Assign and type(one.value) is nodes.Record)
        return next((shapes.entries_of(record).get(field.name) for record in records), None)

    def defined(self, found: Definition | None) -> Meanings:
        if not isinstance(found, Variable):
            return (found,) if found else ()
        scope, name = found
        self.index.file(scope.file.path)
        if scope.is_class and name in scope.fields and name not in scope.bindings:
            return self.member(Object(scope, True), name)
        return self.once(found, lambda: (one for binding in scope.bindings[name] for one in self.bound(binding, scope)))

    def bound(self, binding: Binding, scope: Scope) -> Meanings:
        match binding:
            case nodes.Function() | nodes.Class():
                return (scope.file.scopes[binding],)
            case nodes.Import():
                return self.defined(self.names.imported(binding))
            case nodes.Loop():
                return self.all([binding.items])
            case nodes.Assign():
                return self.declared(binding.type, scope) or self.of(binding.value)
        if binding.name == scope.receiver and scope.owner:
            return (scope.owner if scope.function.kind == "class-method" else Object(scope.owner, True),)
        return self.declared(binding.type, scope) or self.all([binding.default, iterated_by(scope)])

    def declared(self, declared: nodes.Type | None, scope: Scope) -> Meanings:
        if declared is None or (declared.kind and not declared.item):
            return ()
        if declared.kind:
            found = self.declared(declared.item, scope)
            return tuple(one.kind if declared.kind == "class" and isinstance(one, Object) else one for one in found)
        kind = self.names.type_of(declared, scope)
        return () if kind is None else (Outside(f"{kind.name}()") if isinstance(kind, Outside) else Object(kind, True),)

    def member(self, owner: Meaning, name: str) -> Meanings:
        if isinstance(owner, Outside):
            return (Outside(f"{owner.name}.{name}"),) if len(owner.name) < _LONGEST_OUTSIDE_NAME else ()
        if isinstance(owner, Imported):
            return self.defined(self.names.exported(owner, name))
        kind = owner.kind if isinstance(owner, Object) else owner
        # As a key, a bare pair would equal the `Variable` of a class attribute, which this goes on to ask about.
        return self.once(("member", kind, name), lambda: self.of_class(kind, name)) if kind.is_class else ()

    def of_class(self, kind: Scope, name: str) -> Iterator[Meaning]:
        if methods := self.names.methods(kind, name):
            for method in methods:
                yield from (
                    self.returned(method) if method.is_function and method.function.kind == "getter" else [method]
                )
            return
        for owner in self.names.lineage(kind):
            if name in owner.fields and (declared := self.declared(owner.fields[name].type, owner)):
                yield from declared
                return
            if name in owner.bindings:
                yield from self.defined(Variable(owner, name))
            for field in self.names.own_changes(owner, name):
                if isinstance(store := shapes.statement_of(field), nodes.Assign):
                    yield from self.declared(store.type, owner) or self.of(store.value)
                elif call := shapes.call_of(field.parent):
                    yield from self.all(call.positional)

    def result(self, call: nodes.Call) -> Iterator[Meaning]:
        callees = self.of(call.callee)
        if not callees and isinstance(call.callee, nodes.Field) and call.callee.name in ITEM_METHODS:
            yield from self.of(call.callee.owner)
        for callee in callees:
            if isinstance(callee, Outside):
                yield Outside(f"{callee.name}()")
            elif isinstance(callee, Scope):
                yield from [Object(callee, False)] if callee.is_class else self.returned(callee)

    def returned(self, function: Meaning) -> Meanings:
        if not (isinstance(function, Scope) and function.is_function):
            return ()
        self.index.file(function.file.path)
        declared = self.declared(function.function.returns, function)
        if any(isinstance(one, Object | Scope) for one in declared):
            return declared
        return self.once(function, lambda: self.all(one.value for one in function.returns)) or declared


def iterated_by(closure: Scope) -> nodes.Expression | None:
    """The items that a closure is called on, one by one."""
    if not closure.is_closure:
        return None
    match closure.node.parent.parent:
        case nodes.Operator(operator="each", operands=(items, _)):
            return items
        case nodes.Call(callee=nodes.Field(owner=items, name=name)) if name in closure.file.syntax.iterators:
            return items
    return None
