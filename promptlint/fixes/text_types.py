"""Whether an expression certainly gives text. A name says nothing about that."""

from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import Caller, arguments_for
from promptlint.ir.index import is_own
from promptlint.ir.names import Object, Variable
from promptlint.ir.nodes import Node
from promptlint.ir.scopes import Binding, Scope

_MAX_DEPTH = 12


def is_text(codebase: Codebase, node: Node | None, filled: bool = False) -> bool:
    """With `filled`, it is never empty or absent either, which a declared type does not show."""
    return _Question(codebase, filled).of(node, _MAX_DEPTH)


def is_tested(codebase: Codebase, node: nodes.Name) -> bool:
    """Whether a variable is read only where it was found not to be empty."""
    tests = (one.test for one, block in shapes.enclosing(node) if isinstance(one, nodes.If) and block is one.then)
    is_steady = len(codebase.scope(node).bindings.get(node.name, ())) == 1
    return is_steady and any(isinstance(test, nodes.Name) and test.name == node.name for test in tests)


class _Question:
    def __init__(self, codebase: Codebase, filled: bool) -> None:
        self.codebase = codebase
        self.filled = filled

    def of(self, node: Node | None, depth: int) -> bool:
        depth -= 1
        match node:
            case _ if depth < 0:
                return False
            case nodes.Literal() | nodes.Interpolation():
                if not self.filled or "".join(shapes.texts_of(node)).strip():
                    return True
                return any(self.of(getattr(part, "value", None), depth) for part in shapes.children(node))
            case nodes.Operator(operator="+"):
                return any(self.of(operand, depth) for operand in node.operands[::-1])
            case nodes.Operator(operator="%"):
                return self.of(node.operands[0], depth)
            case nodes.Operator(operator="or" | "??"):
                return self.of(node.operands[-1], depth) and all(is_text(self.codebase, one) for one in node.operands)
            case nodes.Conditional():
                return self.of(node.yes, depth) and self.of(node.no, depth)
            case nodes.Call():
                return self._result(node, depth)
            case nodes.Name() if self.filled and is_tested(self.codebase, node):
                return is_text(self.codebase, node)
            case nodes.Name() | nodes.Field():
                return self._variable(node, depth)
        return False

    def _declared(self, declared: nodes.Type | None) -> bool:
        return not self.filled and declared is not None and declared.kind == "text"

    def _result(self, call: nodes.Call, depth: int) -> bool:
        if callees := self.codebase.names.callees(call):
            return all(self._returns(callee, depth) for callee in callees)
        if not self.filled:
            return words.is_call_of("giving-text", call)
        keeps_text = words.is_call_of("trimming", call) or words.is_call_of("filling", call)
        return keeps_text and isinstance(call.callee, nodes.Field) and self.of(call.callee.owner, depth)

    def _returns(self, function: Scope, depth: int) -> bool:
        if self._declared(function.function.returns):
            return True
        values = (one.value if isinstance(one, nodes.Return) else None for one in function.returns)
        return shapes.always_exits(function.node.body) and not function.is_stub and self._all(list(values), depth)

    def _all(self, values: list[nodes.Expression | None], depth: int) -> bool:
        return bool(values) and all(self.of(value, depth) for value in values)

    def _variable(self, node: nodes.Name | nodes.Field, depth: int) -> bool:
        names, file = self.codebase.names, self.codebase.index.file_of(node)
        if isinstance(variable := names.definition_of(node), Variable):
            bindings = variable.scope.bindings.get(variable.name, [])
            plain = [one for one in bindings if not (isinstance(one, nodes.Assign) and shapes.is_augmented(one))]
            return bool(plain) and all(self._binding(one, variable.scope, depth) for one in plain)
        owner = file.scope_of(node).named.owner
        if not isinstance(node, nodes.Field):
            return False
        if not (owner and is_own(node, file)):
            kinds = [one.kind if isinstance(one, Object) else None for one in names.meanings(node.owner)]
            fields = (kind.fields.get(node.name) if isinstance(kind, Scope) else None for kind in kinds)
            return bool(kinds) and all(field and self._declared(field.type) for field in fields)
        if (field := owner.fields.get(node.name)) and self._declared(field.type):
            return True
        if getters := [one for one in names.methods(owner, node.name) if one.function.kind == "getter"]:
            return not names.subclasses(owner) and all(self._returns(one, depth) for one in getters)
        changes = [*names.own_changes(owner, node.name), *names.outside_changes(owner, node.name)]
        return self._all([getattr(change.parent, "value", None) for change in changes], depth)

    def _binding(self, binding: Binding, scope: Scope, depth: int) -> bool:
        if isinstance(binding, nodes.Assign):
            return self._declared(binding.type) or self.of(binding.value, depth)
        if not isinstance(binding, nodes.Parameter) or binding.name not in scope.parameters:
            return False
        if self._declared(binding.type):
            return not isinstance(binding.default, nodes.Constant)  # which is then `None`
        # An untyped parameter holds what its callers give, if they are all in sight.
        calls = [shapes.call_of(mention) for mention, _ in self.codebase.callers.mentions(scope)]
        if not all(calls) or scope.function.decorators or scope.name.startswith("<"):
            return False
        given = (arguments_for(scope, binding.name, Caller(call, call.callee)) for call in calls if call)
        return self._all([value for values in given for value in (*values,) or (binding.default,)], depth)
