"""Who calls a function, and who builds a class: directly, or through variables, tables, parameters and fields."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from promptlint.ir import nodes, shapes
from promptlint.ir.index import MAX_NEAR_FILES, is_own
from promptlint.ir.mentions import rank_of
from promptlint.ir.names import ITEM_METHODS, Names, Object, Outside, Variable
from promptlint.ir.nodes import CALL, CONSTRUCTOR, Call, Expression, Node
from promptlint.ir.scopes import Scope

# `callback` is `submit(function, a, b)`; `partial` leaves some arguments for later; `mapped` is `map(function, items)`.
How = Literal["call", "callback", "partial", "mapped"]


class Caller(NamedTuple):
    call: Call
    mention: Expression  # of the function: the callee, or the argument that hands it over
    how: How = "call"
    assumption: str = ""

    @property
    def skipped(self) -> int:
        """How many of the call's positional arguments are not the function's."""
        return 0 if self.how == "call" else self.call.positional.index(self.mention) + 1


class Callers:
    def __init__(self, names: Names, handing: Callable[[str], How | None], matches: Callable[[str, str], bool]) -> None:
        """`handing` says how a library's function of some name calls the function that it is given.

        `matches` says whether a word list holds a name.
        """
        self.names = names
        self.index = names.index
        self._handing = handing
        self._matches = matches

    def of(self, target: Scope) -> list[Caller]:
        """In the order of the files. A function's calls to itself are left out."""

        def resolve() -> list[Caller]:
            found = {caller.call: caller for caller in reversed(list(self._of(target)))}.values()
            outside = [one for one in found if self._is_outside(one, target)]
            return sorted(
                outside, key=lambda one: (bool(one.assumption), one.call.span.path, rank_of(one.call), one.call.span)
            )

        return self.index.project.memo(("callers", target), resolve)

    def first(self, target: Scope, count: int = 1) -> list[Caller]:
        """So many, for which the files of the others need not be lowered."""

        def resolve() -> list[Caller]:
            return list(islice((one for one in self._of(target) if self._is_outside(one, target)), count))

        return self.index.project.memo(("first callers", target, count), resolve)

    def _is_outside(self, caller: Caller, target: Scope) -> bool:
        return target.is_class or not self.index.scope_of(caller.call).is_within(target)

    def _of(self, target: Scope) -> Iterator[Caller]:
        seen: set[object] = set()
        if target.is_class:
            for kind in (target, *self.names.subclasses(target)):
                yield from self._builders(kind, seen)
        elif target.owner and target.name == CONSTRUCTOR:
            for kind in (target.owner, *self.names.subclasses(target.owner)):
                if target in self.names.methods(kind, CONSTRUCTOR):
                    yield from (one for one in self._builders(kind, seen) if self._fits(one, target))
        else:
            for mention, assumption in self.mentions(target):
                found = self._following(mention, seen)
                yield from (one._replace(assumption=assumption) for one in found if self._fits(one, target))
                yield from self._queued(mention, target)
            for decorator in target.function.decorators:
                for parameter in self.decorating(decorator):
                    yield from filter(_spells_arguments, self._of_variable(parameter, seen))

    def _queued(self, mention: Expression, task: Scope) -> Iterator[Caller]:
        """`task.delay(...)`. A task that is bound takes itself first, which no caller passes."""
        method, decorators = mention.parent, task.function.decorators
        if decorators and isinstance(method, nodes.Field) and self._matches("task-calls", method.name):
            if (call := shapes.call_of(method)) and not any("bind" in shapes.entries_of(one) for one in decorators):
                yield Caller(call, mention)

    def _fits(self, caller: Caller, target: Scope) -> bool:
        overloads = target.owner.members.get(target.name, []) if target.owner else []
        return len(overloads) < 2 or target in fitting(overloads, len(shapes.arguments_of(caller.call)))

    def _builders(self, kind: Scope, seen: set[object]) -> Iterator[Caller]:
        assert kind.parent
        variables = [Variable(kind.parent, kind.name)]
        variables += [
            Variable(method, method.receiver)
            for method in kind.children
            if method.is_function and method.function.kind == "class-method" and method.receiver
        ]
        for variable in variables:
            yield from (
                one for one in self._of_variable(variable, seen) if not isinstance(one.call.parent, nodes.Class)
            )

    def mentions(self, target: Scope) -> Iterator[tuple[Expression, str]]:
        """Each expression that names a function, with what must be assumed for it to mean this one."""
        assert target.parent
        if isinstance(target.node.parent, nodes.Closure):
            yield target.node.parent, ""
        elif not target.owner or target.file.syntax.has_implicit_members:
            yield from ((node, "") for node in self.names.mentions(Variable(target.parent, target.name)))
        if target.owner and target.name == CALL:
            yield from ((one.call, "") for one in self.of(target.owner))
        elif target.owner or target.receiver:
            for file in self.index.files_with(f".{target.name}"):
                for field in file.fields[target.name] if file.syntax.name == target.file.syntax.name else ():
                    if (assumption := self._reaches(field, target)) is not None:
                        yield field, assumption

    def _reaches(self, field: nodes.Field, method: Scope) -> str | None:
        kind = method.owner
        if kind is None:  # an extension of some type, which is in sight wherever it is called
            found = self.names.definition(field.name, self.index.scope_of(field))
            return "" if found == (method.parent, method.name) else None
        if isinstance(field.owner, nodes.Super):
            return "" if method in self.names.meanings(field) else None
        owners = self.names.meanings(field.owner)
        for owner in owners:
            other = owner.kind if isinstance(owner, Object) else owner
            if isinstance(other, Scope) and other.is_class:
                is_open = isinstance(owner, Object) and owner.is_open
                if method in self.names.methods(other, field.name) or (is_open and other in self.names.lineage(kind)):
                    return ""
        is_untyped = all(isinstance(one, Outside) and self._matches("any-type", one.name) for one in owners)
        if is_untyped and self.only_family(method.name) in self.names.lineage(kind):
            if self._may_meet(field.span.path, method.file.path):
                return f"`{shapes.dotted(field)}` is taken to be `{kind.name}.{method.name}`"
        return None

    def _may_meet(self, *paths: str) -> bool:
        """False for two top-level packages that no code brings together."""
        tops = {path.partition("/")[0] for path in paths}
        if len(tops) == 1 or not all(self.index.project.exists(f"{top}/__init__.py") for top in tops):
            return True
        one, other = ({top, *(path.partition("/")[0] for path in self.index.paths_with(f"@{top}"))} for top in tops)
        return not one.isdisjoint(other)

    def only_family(self, method: str) -> Scope | None:
        """The class that a method's name alone picks out: all that define it descend from this one."""

        def resolve() -> Scope | None:
            if self._matches("everyday-methods", method) or method.startswith("<"):
                return None
            common: list[Scope] | None = None
            files = islice(self.index.files_with(f"+{method}"), MAX_NEAR_FILES)  # so many stand for all
            for one in (one for file in files for one in file.methods(method)):
                lineage = self.names.lineage(one.owner) if one.owner else []
                if not (common := [kind for kind in common or lineage if kind in lineage]):
                    break
            return common[0] if common else None

        return self.index.project.memo(("only family", method), resolve)

    def decorating(self, decorator: Expression) -> Iterator[Variable]:
        """The parameters of the project's own functions that a decorated function is handed to."""
        for function in self.names.meanings(decorator):
            if isinstance(function, Scope) and function.is_function and function.positional:
                yield Variable(function, function.positional[0])

    def _of_variable(self, variable: Variable, seen: set[object]) -> Iterator[Caller]:
        if variable not in seen:
            seen.add(variable)
            for node in self.names.mentions(variable):
                yield from self._following(node, seen)

    def _of_field(self, kind: Scope, name: str, seen: set[object]) -> Iterator[Caller]:
        if ("field", kind, name) in seen:
            return
        seen.add(("field", kind, name))
        for file in self.index.files_near(kind.file, f".{name}"):
            for field in file.fields[name]:
                owners = (one.kind for one in self.names.meanings(field.owner) if isinstance(one, Object))
                if any(kind in self.names.lineage(owner) for owner in owners):
                    yield from self._following(field, seen)

    def _stored_in(self, target: Node, seen: set[object]) -> Iterator[Caller]:
        while isinstance(target, nodes.Index):
            target = target.owner
        file = self.index.file_of(target)
        if isinstance(target, nodes.Field) and is_own(target, file):
            for owner in self.names.meanings(target.owner):
                if isinstance(kind := owner.kind if isinstance(owner, Object) else owner, Scope):
                    yield from self._of_field(kind, target.name, seen)
        elif isinstance(variable := self.names.definition_of(target), Variable):
            yield from self._of_variable(variable, seen)
            if variable.scope.is_class:  # its objects read it too
                yield from self._of_field(variable.scope, variable.name, seen)

    def reached_from(self, mention: Node) -> list[Caller]:
        """The calls of something from outside the project, which an expression names, within its scope or class."""
        scope = self.index.scope_of(mention)
        scope = scope.owner or scope
        found = _Nearby(self, scope)._following(mention, set())
        return [one for one in found if self.index.scope_of(one.call).is_within(scope)]

    def _following(self, node: Node, seen: set[object]) -> Iterator[Caller]:
        """The calls that a function reaches from an expression that holds it."""
        if node in seen:
            return
        seen.add(node)
        match parent := node.parent:
            case Call() if parent.callee is node:
                yield Caller(parent, parent.callee)
            case Call():
                assert isinstance(node, Expression)
                yield from self._handed(node, parent, seen)
            case nodes.Assign() if parent.value is node:
                yield from self._stored_in(parent.target, seen)
            case nodes.Loop() if parent.items is node and parent.item:
                yield from self._stored_in(parent.item, seen)
            case nodes.Parameter() if isinstance(parent.parent, nodes.Function):
                yield from self._of_variable(Variable(self.index.scope_for(parent.parent), parent.name), seen)
            case nodes.Operator(operator="each", operands=(items, nodes.Closure(function=body))):
                if items is node:
                    yield from self._of_variable(Variable(self.index.scope_for(body), body.parameters[0].name), seen)
            case nodes.Return() if not (scope := self.index.scope_of(parent)).is_closure and scope.is_function:
                for mention, _ in self.mentions(scope):
                    if call := shapes.call_of(mention):
                        yield from self._following(call, seen)
            case nodes.Field() if parent.name in ITEM_METHODS and (call := shapes.call_of(parent)):
                yield from self._following(call, seen)
            case nodes.Field() if ("key", parent.name) in seen:
                yield from self._following(parent, seen)
            case nodes.Index() | nodes.Slice() if parent.owner is node:
                yield from self._following(parent, seen)
            case nodes.Record():
                seen.update(("key", key) for key, value in shapes.entries_of(parent).items() if value is node)
                yield from self._following(parent, seen)
            case nodes.List() | nodes.Conditional() | nodes.Operator(operator="or" | "??"):
                yield from self._following(parent, seen)

    def _handed(self, node: Expression, call: Call, seen: set[object]) -> Iterator[Caller]:
        name, is_positional = shapes.last_name(call), node in call.positional
        if is_positional and (how := self._handing(name)) and (how != "mapped" or call.positional[-1] is not node):
            yield Caller(call, node, how)
            return
        callees = self.names.callees(call)
        for callee in callees:
            if parameter := parameter_for(callee, call, node):
                yield from filter(_spells_arguments, self._of_variable(Variable(callee, parameter), seen))
        if callees:
            return
        if isinstance(call.callee, nodes.Field) and name in self.index.file_of(call).syntax.mutators:
            yield from self._stored_in(call.callee.owner, seen)
        keyword = next((key for key, value in call.keywords if value is node), None)
        for kind in self.names.meanings(call.callee) if keyword else ():
            if keyword and isinstance(kind, Scope) and kind.is_class:
                yield from self._of_field(kind, keyword, seen)


class _Nearby(Callers):
    """Follows a function through the variables of one scope, and looks at no other file."""

    def __init__(self, callers: Callers, scope: Scope) -> None:
        super().__init__(callers.names, callers._handing, callers._matches)
        self._scope = scope

    def _of_variable(self, variable: Variable, seen: set[object]) -> Iterator[Caller]:
        return super()._of_variable(variable, seen) if variable.scope.file is self._scope.file else iter(())

    def _of_field(self, kind: Scope, name: str, seen: set[object]) -> Iterator[Caller]:
        for field in self._scope.file.fields.around(self._scope.node, name):
            yield from self._following(field, seen) if is_own(field, self._scope.file) else ()

    def _following(self, node: Node, seen: set[object]) -> Iterator[Caller]:
        is_near = node.span.path == self._scope.file.path and self.index.scope_of(node).is_within(self._scope)
        return super()._following(node, seen) if is_near and not isinstance(node.parent, nodes.Return) else iter(())


def parameter_for(function: Scope, call: Call, argument: Node) -> str | None:
    if argument in call.positional:
        position = call.positional.index(argument)
        return function.positional[position] if position < len(function.positional) else None
    return next((name for name, value in call.keywords if value is argument and name in function.parameters), None)


def arguments_for(function: Scope, name: str, caller: Caller) -> list[Expression]:
    """The expressions of a call that may give a parameter its value."""
    positional, keywords = caller.call.positional[caller.skipped :], caller.call.keywords
    parameter = function.parameters[name]
    if parameter.kind == "rest":
        return list(positional[len(function.positional) :] or positional[-1:])
    if parameter.kind == "rest-keywords":
        return [value for key, value in keywords if key not in function.parameters]
    if named := [value for key, value in keywords if key == name]:
        return named
    position = function.positional.index(name) if name in function.positional else len(positional)
    spreads = [one for one in positional[: position + 1] if isinstance(one, nodes.Spread)]
    if position < len(positional) and not spreads:
        return [positional[position]]
    return [*spreads, *(value for key, value in keywords if key is None)]


def fitting(overloads: list[Scope], count: int) -> list[Scope]:
    """The overloads that take so many arguments; all, if none does."""

    def fits(function: Scope) -> bool:
        parameters = function.parameters.values()
        needed = sum(one.default is None and one.kind == "positional" for one in parameters)
        return needed <= count and (count <= len(parameters) or any(one.kind == "rest" for one in parameters))

    return [one for one in overloads if one.is_function and fits(one)] or overloads


def _spells_arguments(caller: Caller) -> bool:
    """A wrapper that only passes on `*args` says nothing: its own callers are the function's."""
    return not any(isinstance(one, nodes.Spread) for one in caller.call.positional)
