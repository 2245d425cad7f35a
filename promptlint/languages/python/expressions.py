"""Lowers Python's expressions."""

import ast
import re
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from promptlint.ir import nodes
from promptlint.ir.nodes import Expression, Operator, Statement
from promptlint.languages.python import annotations, written
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Derived, Text

SPECIAL_METHODS = {
    "__init__": nodes.CONSTRUCTOR,
    **dict.fromkeys(("__post_init__", "model_post_init", "__attrs_post_init__"), nodes.AFTER_CONSTRUCTOR),
    "__str__": nodes.TO_TEXT,
    "__call__": nodes.CALL,
}
OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.BitXor: "^",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "neg",
    ast.Eq: "==",
    ast.Is: "==",
    ast.NotEq: "!=",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_CONTINUATION = re.compile(rb"[\x80-\xbf]")
_LARGEST_NUMBER = 1 << 1024  # Python refuses to print the longest
_new = tuple.__new__


class Expressions:
    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.path = source.path
        self.out: list[Statement] = []  # the block that is being written
        self.around: list[ast.AST] = []  # the module, and the functions that are being lowered
        self._temporaries = 0
        # The file's number for each line of what was parsed. Spans share these, which saves a third of their memory.
        self.lines = list(range(source.text.count("\n") + 3))
        # Columns in a syntax tree count UTF-8 bytes. By line: the bytes that start no character.
        self._extra_bytes = {
            number: [match.start() for match in _CONTINUATION.finditer(line.encode(errors="replace"))]
            for number, line in enumerate(() if source.text.isascii() else source.text.split("\n"), 1)
            if not line.isascii()
        }

    def span(self, node: Any) -> Span:
        line, end_line = self.lines[node.lineno], self.lines[node.end_lineno]
        column, end_column = node.col_offset, node.end_col_offset
        if extra := self._extra_bytes:
            if line in extra:
                column -= bisect_left(extra[line], column)
            if end_line in extra:
                end_column -= bisect_left(extra[end_line], end_column)
        return _new(Span, (self.path, line, column + 1, end_line, end_column + 1))

    def expression(self, node: ast.expr) -> Expression:
        return _HANDLERS.get(type(node), Expressions._unknown)(self, node)

    def optional(self, node: ast.expr | None) -> Expression | None:
        return None if node is None else self.expression(node)

    def temporary(self) -> str:
        self._temporaries += 1
        return f"${self._temporaries}"

    def assign(self, target: ast.expr, value: Expression, span: Span) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            self.out.append(nodes.Assign(span, self.expression(target), value))
            return
        whole = self.temporary()
        self.out.append(nodes.Assign(span, nodes.Name(value.span, whole), value))
        self.unpack(target, whole, span)

    def unpack(self, target: ast.Tuple | ast.List, whole: str, span: Span) -> None:
        position = 0
        for index, element in enumerate(target.elts):
            place = self.span(element)
            owner, key = nodes.Name(place, whole), nodes.Constant(place, position)
            if isinstance(element, ast.Starred):
                position = index - len(target.elts)
                stop = nodes.Constant(place, position + 1) if position + 1 else None
                self.assign(element.value, nodes.Slice(place, owner, key, stop), span)
            else:
                self.assign(element, nodes.Index(place, owner, key), span)
            position += 1

    def item(self, target: ast.expr) -> nodes.Name:
        """The variable of a loop. If the target takes it apart, that is written to the current block."""
        if isinstance(target, ast.Name):
            return nodes.Name(self.span(target), target.id)
        item = nodes.Name(self.span(target), self.temporary())
        if isinstance(target, ast.Tuple | ast.List):
            self.unpack(target, item.name, item.span)
        return item

    def parameters(self, node: ast.arguments) -> list[nodes.Parameter]:
        positional = [*node.posonlyargs, *node.args]
        defaults = [None] * (len(positional) - len(node.defaults)) + list(node.defaults)
        rows: list[tuple[ast.arg | None, ast.expr | None, Any]] = [
            *((arg, default, "positional") for arg, default in zip(positional, defaults, strict=True)),
            (node.vararg, None, "rest"),
            *((arg, default, "keyword") for arg, default in zip(node.kwonlyargs, node.kw_defaults, strict=True)),
            (node.kwarg, None, "rest-keywords"),
        ]
        found = []
        for arg, default, kind in rows:
            if arg:
                span, declared = self.span(arg), arg.annotation
                parameter = nodes.Parameter(span, arg.arg, self.optional(default), None, kind)
                if declared:
                    parameter.type = annotations.lower(declared, span)
                    parameter.decorators = tuple(map(self.expression, annotations.extras(declared)))
                found.append(parameter)
        return found

    def word(self, text: str, span: Span) -> nodes.Literal:
        return nodes.Literal(span, Text(text, Derived(span)))

    def _unknown(self, node: ast.expr) -> Expression:
        inner = [self.expression(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return nodes.Unknown(self.span(node), tuple(inner))

    def _name(self, node: ast.Name) -> Expression:
        return nodes.Name(self.span(node), node.id)

    def _constant(self, node: ast.Constant) -> Expression:
        span, value = self.span(node), node.value
        if type(value) is str:
            return nodes.Literal(span, Text(value, written.Written(self.source, span)))
        if value is None or (isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER):
            return nodes.Constant(span, value)
        return nodes.Unknown(span)

    def _f_string(self, node: ast.JoinedStr) -> Expression:
        span = self.span(node)
        parts = written.parts(self.source, node, span)
        return nodes.Interpolation(span, tuple(p if isinstance(p, Text) else self._placeholder(*p) for p in parts))

    def _placeholder(self, node: ast.FormattedValue, span: Span) -> nodes.Placeholder:
        spec = None
        if isinstance(node.format_spec, ast.JoinedStr):
            parts = [
                self._placeholder(part, span)
                if isinstance(part, ast.FormattedValue)
                else Text(str(getattr(part, "value", "")), Derived(span))
                for part in node.format_spec.values
            ]
            spec = nodes.Interpolation(span, tuple(parts))
        value = self.expression(node.value)
        if not span.contains(value.span):  # Python 3.11 misplaces what is in a string of several lines
            value.span = span._replace(column=span.column + 1, end_column=max(1, span.end_column - 1))
        return nodes.Placeholder(span, value, spec, chr(node.conversion) if node.conversion > 0 else "")

    def _attribute(self, node: ast.Attribute) -> Expression:
        name = node.attr
        return nodes.Field(self.span(node), self.expression(node.value), SPECIAL_METHODS.get(name, name))

    def _subscript(self, node: ast.Subscript) -> Expression:
        span, key = self.span(node), node.slice
        if _is_call_of(node.value, "globals"):
            return nodes.Unknown(span, (self.expression(key),) if not isinstance(key, ast.Slice) else ())
        owner = self.expression(node.value)
        if type(key) is ast.Slice:
            return nodes.Slice(span, owner, self.optional(key.lower), self.optional(key.upper), self.optional(key.step))
        return nodes.Index(span, owner, self.expression(key))

    def _call(self, node: ast.Call) -> Expression:
        span, function = self.span(node), node.func
        if type(function) is ast.Name:
            if function.id == "super":
                return nodes.Super(span)
            if function.id == "isinstance" and len(node.args) == 2:
                return Operator(span, "is-instance", tuple(map(self.expression, node.args)))
            if function.id in ("locals", "vars", "globals") and not node.args:
                return self._variables(self.around[0 if function.id == "globals" else -1], span)
        keywords = tuple([(word.arg, self.expression(word.value)) for word in node.keywords]) if node.keywords else ()
        return nodes.Call(span, self.expression(function), tuple([self.expression(one) for one in node.args]), keywords)

    def _variables(self, scope: ast.AST, span: Span) -> Expression:
        found = [one.arg for one in ast.walk(scope.args) if isinstance(one, ast.arg)] if hasattr(scope, "args") else []
        pending = list(getattr(scope, "body", ()))
        for node in pending:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                found.append(node.id)
            elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.comprehension):
                pending += ast.iter_child_nodes(node)
        return nodes.Record(
            span, tuple((self.word(name, span), nodes.Name(span, name)) for name in dict.fromkeys(found))
        )

    def _await(self, node: ast.Await) -> Expression:
        value = self.expression(node.value)
        if type(value) is nodes.Call:
            value.awaited = True
        return value

    def _binary(self, node: ast.BinOp) -> Expression:
        if type(node.op) not in OPERATORS:
            return self._unknown(node)
        operands = self.expression(node.left), self.expression(node.right)
        return Operator(self.span(node), OPERATORS[type(node.op)], operands)

    def _boolean(self, node: ast.BoolOp) -> Expression:
        return Operator(self.span(node), OPERATORS[type(node.op)], tuple(map(self.expression, node.values)))

    def _unary(self, node: ast.UnaryOp) -> Expression:
        if type(node.op) not in OPERATORS:
            return self._unknown(node)
        return Operator(self.span(node), OPERATORS[type(node.op)], (self.expression(node.operand),))

    def _compare(self, node: ast.Compare) -> Expression:
        if len(node.ops) > 1:
            return self._unknown(node)
        span, kind = self.span(node), type(node.ops[0])
        test = Operator(span, OPERATORS[kind], (self.expression(node.left), self.expression(node.comparators[0])))
        return Operator(span, "not", (test,)) if kind is ast.NotIn else test

    def _conditional(self, node: ast.IfExp) -> Expression:
        return nodes.Conditional(self.span(node), *map(self.expression, (node.test, node.body, node.orelse)))

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> Expression:
        items = nodes.List(self.span(node), tuple(map(self.expression, node.elts)), type(node) is ast.Tuple)
        return Operator(items.span, "to-set", (items,)) if type(node) is ast.Set else items

    def _dict(self, node: ast.Dict) -> Expression:
        entries = zip(map(self.optional, node.keys), map(self.expression, node.values), strict=True)
        return nodes.Record(self.span(node), tuple(entries))

    def _starred(self, node: ast.Starred) -> Expression:
        return nodes.Spread(self.span(node), self.expression(node.value))

    def _walrus(self, node: ast.NamedExpr) -> Expression:
        self.assign(node.target, self.expression(node.value), self.span(node))
        return self.expression(node.target)

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Expression:
        span = self.span(node)
        value = self.optional(node.value) or nodes.Constant(span, None)
        self.out.append(nodes.Yield(span, nodes.Spread(span, value) if type(node) is ast.YieldFrom else value))
        return nodes.Unknown(span)

    def _lambda(self, node: ast.Lambda) -> Expression:
        span, parameters = self.span(node), self.parameters(node.args)
        outer, self.out = self.out, []
        self.out.append(nodes.Return(span, self.expression(node.body)))
        body, self.out = tuple(self.out), outer
        return nodes.Closure(span, nodes.Function(span, "", tuple(parameters), body))

    def _comprehension(self, node: _Comprehension) -> Expression:
        span = self.span(node)
        whole = self._level(node, node.generators, span)
        if isinstance(node, ast.SetComp | ast.DictComp):
            return Operator(span, "to-set" if isinstance(node, ast.SetComp) else "to-record", (whole,))
        return whole

    def _level(self, node: _Comprehension, generators: list[ast.comprehension], span: Span) -> Expression:
        if not generators and isinstance(node, ast.DictComp):
            pair = nodes.List(span, (self.expression(node.key), self.expression(node.value)), is_tuple=True)
            return nodes.List(span, (pair,))
        if not generators and not isinstance(node, ast.DictComp):
            return nodes.List(span, (self.expression(node.elt),))
        first = generators[0]
        items = self.expression(first.iter)
        outer, self.out = self.out, []
        item = self.item(first.target)
        tests = [self.expression(test) for test in first.ifs]
        result = self._level(node, generators[1:], span)
        if tests:
            test = tests[0] if len(tests) == 1 else Operator(span, "and", tuple(tests))
            result = nodes.Conditional(span, test, result, nodes.List(span, ()))
        body, self.out = (*self.out, nodes.Return(span, result)), outer
        closure = nodes.Closure(span, nodes.Function(span, "", (nodes.Parameter(item.span, item.name),), body))
        return Operator(span, "each", (items, closure))


def _is_call_of(node: ast.expr, name: str) -> bool:
    return type(node) is ast.Call and type(node.func) is ast.Name and node.func.id == name


_HANDLERS: dict[type, Callable[[Expressions, Any], Expression]] = {
    ast.Name: Expressions._name,
    ast.Constant: Expressions._constant,
    ast.JoinedStr: Expressions._f_string,
    ast.Attribute: Expressions._attribute,
    ast.Subscript: Expressions._subscript,
    ast.Call: Expressions._call,
    ast.Await: Expressions._await,
    ast.BinOp: Expressions._binary,
    ast.BoolOp: Expressions._boolean,
    ast.UnaryOp: Expressions._unary,
    ast.Compare: Expressions._compare,
    ast.IfExp: Expressions._conditional,
    ast.Dict: Expressions._dict,
    ast.Starred: Expressions._starred,
    ast.NamedExpr: Expressions._walrus,
    ast.Lambda: Expressions._lambda,
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions._yield),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), Expressions._list),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Expressions._comprehension),
}
