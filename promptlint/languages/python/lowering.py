"""Lowers Python's statements and declarations."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from promptlint.ir import nodes
from promptlint.ir.nodes import Body, Expression, Fold, Operator
from promptlint.languages.python import annotations, folding
from promptlint.languages.python.expressions import OPERATORS, SPECIAL_METHODS, Expressions
from promptlint.languages.python.parsing import parse_python
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem, Span
from promptlint.model.text import Derived, Text

_KINDS: dict[str, Any] = {
    **dict.fromkeys(("property", "cached_property", "computed_field", "classproperty"), "getter"),
    "classmethod": "class-method",
    "setter": "setter",
}


def lower(source: SourceFile) -> nodes.Module:
    skipped: list[SourceError] = []
    tree = parse_python(source, skipped)
    lowering = _Statements(source)
    lowering.around.append(tree)
    problems = tuple(Problem(cell.path, cell.line, cell.message, fatal=False) for cell in skipped)
    span = Span(source.path, 1, 1, source.text.count("\n") + 2, 1)
    module = nodes.Module(span, lowering.block(tree.body), lowering.doc(tree.body), problems)
    module.folds = () if source.cells else tuple(sorted(lowering.folds))
    return module


def lower_folded(source: SourceFile, folds: Sequence[Fold]) -> tuple[nodes.Module, Callable[[Fold], nodes.Function]]:
    tree, lowering = parse_python(folding.without(source, folds)), _Statements(source)
    lowering.left_out, lowering.is_whole, lines = {fold.line for fold in folds}, False, lowering.lines
    lowering.around.append(tree)
    span = Span(source.path, 1, 1, source.text.count("\n") + 2, 1)
    module = nodes.Module(span, lowering.block(tree.body), lowering.doc(tree.body))
    lowering.left_out, lowering.around = set(), [ast.Module([], [])]

    def unfold(fold: Fold) -> nodes.Function:
        (statement,) = parse_python(folding.alone(source, fold)).body
        lowering.lines = [0, 0, *lines[fold.line : fold.end_line + 2]]
        function = lowering.block(statement.body if isinstance(statement, ast.If) else [statement])[-1]
        assert isinstance(function, nodes.Function)
        return function

    return module, unfold


class _Statements(Expressions):
    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self._outer: set[str] = set()
        self._in_class = False
        self._classes = 0
        self.is_whole = True
        self.folds: list[Fold] = []
        self.left_out: set[int] = set()  # the lines of the functions whose bodies are only stand-ins

    def block(self, statements: Sequence[ast.stmt], start: Callable[[], object] | None = None) -> Body:
        if not statements:
            return ()
        outer, self.out = self.out, []
        if start:
            start()
        self._inline(statements)
        body, self.out = tuple(self.out), outer
        return body

    def doc(self, body: list[ast.stmt]) -> nodes.Literal | None:
        first = body[0] if body else None
        if type(first) is ast.Expr and type(first.value) is ast.Constant:
            text = self.expression(first.value)
            return text if isinstance(text, nodes.Literal) else None
        return None

    def _inline(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if handler := _HANDLERS.get(type(statement)):
                handler(self, statement)

    def _do(self, node: ast.Expr) -> None:
        span = self.span(node)
        match node.value:
            case ast.Constant():
                pass
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, ast.Constant(value=str(name)), value]):
                target = nodes.Field(self.span(node.value), self.expression(owner), name)
                self.out.append(nodes.Assign(span, target, self.expression(value)))
            case ast.Call(func=ast.Name(id="print"), keywords=[ast.keyword(arg="file", value=ast.Name() as buffer)]):
                self._print_to(buffer, node.value)
            case _:
                self.out.append(nodes.Do(span, self.expression(node.value)))

    def _print_to(self, buffer: ast.Name, call: ast.Call) -> None:
        span, parts = self.span(call), list[Text | nodes.Placeholder]()
        for printed in map(self.expression, call.args):
            parts += [nodes.Placeholder(printed.span, printed), Text(" ", Derived(span))]
        line = nodes.Interpolation(span, (*parts[:-1], Text("\n", Derived(span))))
        write = nodes.Field(self.span(buffer), self.expression(buffer), "write")
        self.out.append(nodes.Do(span, nodes.Call(span, write, (line,), ())))

    def _assign(self, node: ast.Assign) -> None:
        span, value = self.span(node), self.expression(node.value)
        if len(node.targets) == 1:
            return self.assign(node.targets[0], value, span)
        name = next((target.id for target in node.targets if isinstance(target, ast.Name)), None) or self.temporary()
        self.out.append(nodes.Assign(span, nodes.Name(value.span, name), value))
        for target in node.targets:
            if getattr(target, "id", None) != name:
                self.assign(target, nodes.Name(value.span, name), span)
        return None

    def _annotated(self, node: ast.AnnAssign) -> None:
        if node.value:
            span, value = self.span(node), self.expression(node.value)
            declared = annotations.lower(node.annotation, span)
            self.out.append(nodes.Assign(span, self.expression(node.target), value, declared))

    def _augmented(self, node: ast.AugAssign) -> None:
        span, target = self.span(node), self.expression(node.target)
        value = Operator(span, OPERATORS.get(type(node.op), "?"), (target, self.expression(node.value)))
        self.out.append(nodes.Assign(span, target, value))

    def _delete(self, node: ast.Delete) -> None:
        self.out += [nodes.Delete(self.span(node), self.expression(target)) for target in node.targets]

    def _return(self, node: ast.Return) -> None:
        self.out.append(nodes.Return(self.span(node), self.optional(node.value)))

    def _if(self, node: ast.If) -> None:
        test = self.expression(node.test)
        self.out.append(nodes.If(self.span(node), test, self.block(node.body), self.block(node.orelse)))

    def _for(self, node: ast.For | ast.AsyncFor) -> None:
        loop = nodes.Loop(self.span(node), None, self.expression(node.iter), None, (), self.block(node.orelse))
        loop.body = self.block(node.body, lambda: setattr(loop, "item", self.item(node.target)))
        self.out.append(loop)

    def _while(self, node: ast.While) -> None:
        loop = nodes.Loop(self.span(node), None, None, None, (), self.block(node.orelse))
        loop.body = self.block(node.body, lambda: setattr(loop, "test", self.expression(node.test)))
        self.out.append(loop)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            value = self.expression(item.context_expr)
            if item.optional_vars:
                self.assign(item.optional_vars, value, value.span)
            else:
                self.out.append(nodes.Do(value.span, value))
        self._inline(node.body)

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        def handler(one: ast.ExceptHandler) -> Body:
            span = self.span(one)
            caught = [nodes.Assign(span, nodes.Name(span, one.name), nodes.Unknown(span))] if one.name else []
            return self.block(one.body, lambda: self.out.extend(caught))

        if node.handlers:
            body = self.block([*node.body, *node.orelse])
            self.out.append(nodes.Try(self.span(node), body, tuple(map(handler, node.handlers))))
        else:
            self._inline(node.body)
        self._inline(node.finalbody)

    def _match(self, node: ast.Match) -> None:
        value, subject = self.expression(node.subject), self.temporary()
        self.out.append(nodes.Assign(value.span, nodes.Name(value.span, subject), value))
        rest: Body = ()
        for case in reversed(node.cases):
            span = self.span(case.pattern)
            outer, self.out = self.out, []
            tests = self._pattern(case.pattern, lambda: nodes.Name(value.span, subject))
            tests += [self.expression(case.guard)] if case.guard else []
            body, captures, self.out = self.block(case.body), self.out, outer
            test = tests[0] if len(tests) == 1 else Operator(span, "and", tuple(tests))
            whole = Span(*span[:3], *self.span(node)[3:])
            rest = (*captures, *([nodes.If(whole, test, body, rest)] if tests else body))
        self.out += rest

    def _pattern(self, node: ast.pattern, subject: Callable[[], Expression]) -> list[Expression]:
        """The tests of a pattern. What it captures is written to the current block."""
        span = self.span(node)
        inner: list[tuple[ast.pattern, Callable[[], Expression]]] = []
        tests: list[Expression] = [nodes.Unknown(span)]
        match node:
            case ast.MatchValue():
                return [Operator(span, "==", (subject(), self.expression(node.value)))]
            case ast.MatchSingleton():
                return [Operator(span, "==", (subject(), nodes.Constant(span, node.value)))]
            case ast.MatchOr():
                options = [self._pattern(one, subject) or [nodes.Constant(span, True)] for one in node.patterns]
                return [
                    Operator(span, "or", tuple(one[0] if len(one) == 1 else nodes.Unknown(span) for one in options))
                ]
            case ast.MatchAs() | ast.MatchStar():
                if node.name:
                    self.out.append(nodes.Assign(span, nodes.Name(span, node.name), subject()))
                pattern = getattr(node, "pattern", None)
                return self._pattern(pattern, subject) if pattern else []
            case ast.MatchClass():
                tests = [Operator(span, "is-instance", (subject(), self.expression(node.cls)))]
                inner = [(one, subject) for one in node.patterns]
                for name, one in zip(node.kwd_attrs, node.kwd_patterns, strict=True):
                    inner.append((one, lambda name=name: nodes.Field(span, subject(), name)))  # type: ignore[misc]
            case ast.MatchMapping() | ast.MatchSequence():
                keys = node.keys if isinstance(node, ast.MatchMapping) else None
                for index, one in enumerate(node.patterns):

                    def part(index: int = index) -> Expression:
                        key = self.expression(keys[index]) if keys else nodes.Constant(span, index)
                        return nodes.Index(span, subject(), key)

                    inner.append((one, part))
        return tests + [test for one, value in inner for test in self._pattern(one, value)]

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            self.out.append(nodes.Import(self.span(node), alias.asname or module, module))

    def _import_from(self, node: ast.ImportFrom) -> None:
        span, module = self.span(node), "." * node.level + (node.module or "")
        for alias in node.names:
            member = None if alias.name == nodes.WILDCARD else alias.name
            self.out.append(nodes.Import(span, alias.asname or alias.name, module, member))

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        marks = [annotations.dotted(one).rpartition(".")[2] for one in node.decorator_list]
        if "overload" in marks or "deleter" in marks:
            return
        span, parameters = self.span(node), self.parameters(node.args)
        function = nodes.Function(span, node.name, (), (), doc=self.doc(node.body))
        function.decorators = tuple(map(self.expression, node.decorator_list))
        function.returns = annotations.lower(node.returns, span)
        if self._in_class:
            function.name = SPECIAL_METHODS.get(node.name, node.name)
            function.kind = next((_KINDS[mark] for mark in marks if mark in _KINDS), "function")
            if "staticmethod" not in marks and parameters and parameters[0].kind == "positional":
                function.receiver = parameters.pop(0)
        function.parameters = tuple(parameters)
        outer, in_class, self._outer, self._in_class = self._outer, self._in_class, set(), False
        self.around.append(node)
        classes = self._classes
        function.body = () if node.lineno in self.left_out else self.block(node.body)
        self.around.pop()
        may_fold = self.is_whole and len(self.around) == 1 and classes == self._classes
        if may_fold and (fold := folding.of(node, self.source)):
            self.folds.append(fold)
        if self._outer:
            function.outer = frozenset(self._outer)
        self._outer, self._in_class = outer, in_class
        self.out.append(function)

    def _class(self, node: ast.ClassDef) -> None:
        self._classes += 1
        fields = [
            nodes.Parameter(span, one.target.id, None, annotations.lower(one.annotation, span), decorators=extras)
            for one in node.body
            if type(one) is ast.AnnAssign and type(one.target) is ast.Name
            if not annotations.dotted(one.annotation).endswith("ClassVar")
            for span in [self.span(one.target)]
            for extras in [tuple(map(self.expression, annotations.extras(one.annotation)))]
        ]
        bases = tuple(self.expression(one.value if isinstance(one, ast.Subscript) else one) for one in node.bases)
        decorators = tuple(map(self.expression, node.decorator_list))
        in_class, self._in_class = self._in_class, True
        body, self._in_class = self.block(node.body), in_class
        self.out.append(
            nodes.Class(self.span(node), node.name, bases, body, tuple(fields), decorators, self.doc(node.body))
        )


_HANDLERS: dict[type, Callable[[_Statements, Any], None]] = {
    ast.Expr: _Statements._do,
    ast.Assign: _Statements._assign,
    ast.AnnAssign: _Statements._annotated,
    ast.AugAssign: _Statements._augmented,
    ast.Delete: _Statements._delete,
    ast.Return: _Statements._return,
    ast.If: _Statements._if,
    ast.While: _Statements._while,
    ast.Match: _Statements._match,
    ast.Import: _Statements._import,
    ast.ImportFrom: _Statements._import_from,
    ast.ClassDef: _Statements._class,
    ast.Raise: lambda self, node: self.out.append(nodes.Raise(self.span(node))),
    ast.Break: lambda self, node: self.out.append(nodes.Break(self.span(node))),
    ast.Continue: lambda self, node: self.out.append(nodes.Continue(self.span(node))),
    **dict.fromkeys((ast.Global, ast.Nonlocal), lambda self, node: self._outer.update(node.names)),
    **dict.fromkeys((ast.For, ast.AsyncFor), _Statements._for),
    **dict.fromkeys((ast.With, ast.AsyncWith), _Statements._with),
    **dict.fromkeys((ast.Try, ast.TryStar), _Statements._try),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _Statements._function),
}
