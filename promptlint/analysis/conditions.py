"""Decides tests where the values allow it, and joins both branches where they do not."""

import ast
import re
from collections.abc import Callable
from functools import partial

from promptlint.analysis import access, expressions, flow, holes
from promptlint.analysis.choices import choose, options_of
from promptlint.analysis.frames import At
from promptlint.analysis.limits import MAX_TEST_STEPS
from promptlint.analysis.modules import dotted_name
from promptlint.analysis.values import FALSE, NONE, TRUE, Const, Opaque, Str, Value
from promptlint.model.layout import Kind

# A test that calls anything else is nearly never decided, and is costly to evaluate.
_DECIDABLE_CALLS = frozenset(
    {"isinstance", "len", "bool", "callable", "getattr", "hasattr", "str", "get", "startswith", "endswith", "lower"}
    | {"strip", "exists", "is_file", "isfile"}
)
_TOO_COSTLY = Value()
_PICKS_SYSTEM = re.compile(r"""role\W* (?:==|in|is) .*(?:system|SYSTEM)|isinstance\(\w+, System""")


def decide(test: ast.expr, at: At) -> bool | None:
    key, memo = (test, at.names), at.frame.memo
    if key not in memo:
        memo[key] = at.session.cheaply(at.session.test_steps, lambda: _as_value(_decide(test, at))) or _TOO_COSTLY
    return True if memo[key] is TRUE else False if memo[key] is FALSE else None


def branch(test: ast.expr, at: At, yes: Callable[[], Value], no: Callable[[], Value], test_first: bool = True) -> Value:
    """`yes() if test else no()`. Without `test_first`, the test is evaluated only if the two differ."""
    if not test_first:
        yes, no = flow.once(yes), flow.once(no)
        if yes() is no():
            return yes()
    if (answer := decide(test, at)) is not None:
        return yes() if answer else no()
    options = [yes(), no()]
    if at.frame.memo.get((test, at.names)) is _TOO_COSTLY and options[0] is not options[1]:
        # `if text: prompt += text` has worked out what the test needs.
        answer = at.session.cheaply(MAX_TEST_STEPS // 8, lambda: _decide(test, at))
        if answer is not None:
            return options[not answer]
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, options = test.operand, options[::-1]
    # The same words in the same frame are the same condition.
    words = at.frame.scope.module.text_of(test)
    if _PICKS_SYSTEM.search(words) and options[0] is not options[1]:
        if any(map(_is_text, options_of(options[0]))):
            options[0] = holes.rewrite_changing(options[0], _of_any_message)
    key = (at.frame, at.names, words)
    if isinstance(test, ast.Name | ast.Attribute) and any(option.varies for option in options):
        flag = at.session.cheaply(MAX_TEST_STEPS // 8, partial(expressions.evaluate, test, at))
        if isinstance(flag, Opaque) and isinstance(flag.default, Const):
            at.session.flags[key] = flag
    return choose(options, key)


def _is_text(value: Value) -> bool:
    return isinstance(value, Str) or (isinstance(value, Opaque) and value.varies and value.kind is not Kind.HISTORY)


def _of_any_message(value: Opaque) -> Opaque:
    """A wrapper gathers the system messages, and which those are was not decided. Their own sites judge them."""
    return holes.forget(value, value.label, value.span, "it may be from a message of another role")


def matching_cases(statement: ast.Match, at: At) -> list[list[ast.stmt]]:
    """The blocks that may run; an empty one if no case need match."""
    subject = expressions.evaluate(statement.subject, at)
    blocks = []
    for case in statement.cases:
        answer = _matches(case.pattern, subject, at)
        if answer is not False:
            blocks.append(case.body)
        if answer and case.guard is None:
            return blocks
    return [*blocks, []]


def is_reachable(at: At) -> bool:
    """False if the tests around a point, or the guards ahead of it, certainly keep control from it."""
    frame, place = at.frame, at.place
    while True:
        for position, statement in enumerate(place.block[: place.position]):
            if isinstance(statement, ast.If) and flow.always_exits(statement.body):
                if decide(statement.test, At(frame, place._replace(position=position))):
                    return False
        if place.parent is None:
            return True
        block, place = place.block, place.parent
        statement = place.statement
        if frame.loop_pass and frame.loop_pass.loop is statement:
            frame = frame.loop_pass.outer
        if isinstance(statement, ast.If) and decide(statement.test, At(frame, place)) is (block is not statement.body):
            return False


def _matches(pattern: ast.pattern, subject: Value, at: At) -> bool | None:
    match pattern:
        case ast.MatchValue():
            return access.equal(subject, expressions.evaluate(pattern.value, at))
        case ast.MatchAs(pattern=None):
            return True
        case ast.MatchOr():
            answers = [_matches(inner, subject, at) for inner in pattern.patterns]
            return True if any(answers) else None if None in answers else False
    return None


def _as_value(answer: bool | None) -> Value:
    return NONE if answer is None else TRUE if answer else FALSE


def _decide(test: ast.expr, at: At) -> bool | None:
    match test:
        case ast.UnaryOp(op=ast.Not()):
            answer = _decide(test.operand, at)
            return None if answer is None else not answer
        case ast.BoolOp():
            deciding, result = isinstance(test.op, ast.Or), isinstance(test.op, ast.And)
            undecided = False
            for operand in test.values:
                if (answer := _decide(operand, at)) is deciding:
                    return deciding
                undecided |= answer is None
            return None if undecided else result
        case ast.Compare(ops=[operator], comparators=[right]):
            return _compare(test.left, operator, right, at)
        case ast.Compare():
            return None
    return access.truth(expressions.evaluate(test, at)) if _is_decidable(test) else None


def _is_decidable(node: ast.expr) -> bool:
    node = node.value if isinstance(node, ast.Await) else node
    return not isinstance(node, ast.Call) or dotted_name(node.func).rpartition(".")[2] in _DECIDABLE_CALLS


def _compare(left_node: ast.expr, operator: ast.cmpop, right_node: ast.expr, at: At) -> bool | None:
    if not (_is_decidable(left_node) and _is_decidable(right_node)):
        return None
    left, right = expressions.evaluate(left_node, at), expressions.evaluate(right_node, at)
    match operator:
        case ast.Eq() | ast.Is() | ast.NotEq() | ast.IsNot():
            answer = access.equal(left, right)
            return None if answer is None else answer == isinstance(operator, ast.Eq | ast.Is)
        case ast.In() | ast.NotIn():
            answer = access.contains(right, left)
            return None if answer is None else answer == isinstance(operator, ast.In)
    if not (isinstance(left, Const) and isinstance(right, Const)) or left.value is None or right.value is None:
        return None
    if left.value == right.value:
        return isinstance(operator, ast.LtE | ast.GtE)
    return (left.value < right.value) == isinstance(operator, ast.Lt | ast.LtE)
