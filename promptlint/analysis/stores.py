"""What other functions do to a global or an attribute after it gets its first value."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from promptlint.analysis import expressions, flow, holes, sequences, strings, writes
from promptlint.analysis.choices import choose, each_option, is_none
from promptlint.analysis.frames import At, Session
from promptlint.analysis.lasting import lasting
from promptlint.analysis.limits import MAX_TEST_STEPS
from promptlint.analysis.modules import Scope, Use
from promptlint.analysis.values import MISSING, Class, Const, Function, Map, Namespace, Opaque, Repeat, Seq, Str, Value
from promptlint.model.layout import Kind, Rewrite
from promptlint.model.spans import Span

_MAX_STORES = 3
_COUNTS_TURNS = re.compile(r"(?<![a-z])(?:turn|step|iteration|round)s?(?![a-z])")
_LISTS_FILES = re.compile(r"iterdir|glob|listdir|scandir|walk")
_GROWERS = frozenset({"append", "extend", "add", "insert", "appendleft"})


def of_variable(value: Value, name: str, owner: Scope, span: Span, session: Session) -> Value:
    """A variable of a module or a function, after the functions within it have run."""
    if isinstance(value, Function | Class | Namespace) or (isinstance(value, Opaque) and value.foreign):
        return value
    if isinstance(value, Str | Const) and "global " not in owner.text and "nonlocal " not in owner.text:
        return value
    uses = [
        use
        for use in owner.module.uses(name)
        if use.scope.is_function and _is_within(use.scope, owner) and _changes(use, name)
        if not writes.is_local(name, use.scope) and name not in use.scope.parameters
    ]
    return _after(value, name, uses, span, session, cached=owner.parent is None)


def of_attribute(value: Value, name: str, uses: Sequence[Use], span: Span, session: Session) -> Value:
    return _after(value, name, uses, span, session, cached=False)


def attribute_uses(name: str, owner: Scope) -> list[Use]:
    """Where the methods of a class change an attribute of their object."""
    key = ("stores", owner.node, name)
    if key not in owner.module.facts:
        # Reads far outnumber changes, and need no syntax to be told apart.
        change = rf"\.{re.escape(name)}\b(?:[^\n]*=|\s*\[|\.(?:{'|'.join(sorted(writes.MUTATORS))})\()"
        uses = owner.module.uses(name) if re.search(change, owner.text) else []
        owner.module.facts[key] = [
            use for use in uses if use.scope.owner is owner and _changes(use, f"{use.scope.receiver_name}.{name}")
        ]
    return cast(list[Use], owner.module.facts[key])


@lasting
def grows_elsewhere(name: str, session: Session) -> bool:
    """Whether any code adds to a list of this name on an object other than its own."""
    growth = re.compile(rf"\.{re.escape(name)}(?<!self\.{re.escape(name)})\.(?:append|extend)\(")
    return any(growth.search(session.modules.text(path)) for path in session.project.mentioning(name))


def _is_within(scope: Scope, owner: Scope) -> bool:
    return scope.parent is not None and (scope.parent is owner or _is_within(scope.parent, owner))


def _changes(use: Use, variable: str) -> bool:
    statement = use.place.statement
    is_simple = isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Delete)
    return is_simple and variable in writes.of_statement(statement, use.scope.module)


def _after(value: Value, name: str, uses: Sequence[Use], span: Span, session: Session, cached: bool) -> Value:
    uses = list({use.place.statement: use for use in uses}.values())
    assignments = [use for use in uses if _assigns(use.place.statement)]
    edits = [use for use in uses if use not in assignments]
    grows = any(_grows(use.place.statement) for use in edits)
    is_unset = value is MISSING or is_none(value)
    options = [] if value is MISSING else [value]
    # A list that grows is reassigned only to be reset, restored or trimmed.
    if not (grows and isinstance(value, Seq)):
        for use in assignments[:_MAX_STORES]:
            variable = f"{use.scope.receiver_name}.{name}" if isinstance(use.node, ast.Attribute) else name
            stored = flow.after(variable, At(session.frame(use.scope), use.place), span)
            options.append(holes.once_per_process(stored) if cached and is_unset else _as_state(stored))
        if assignments[_MAX_STORES:]:
            options.append(holes.unknown(name, span, "it is set in many places"))
    if not options:
        return value
    joined = choose(options)
    return each_option(joined, lambda option: _edited(option, name, edits, uses, session)) if edits else joined


def _as_state(stored: Value) -> Value:
    """A value that one method stores for another. How often that happens is not known."""
    doubt = "it is stored by one function and sent by another, which are taken to run as often as each other"
    return holes.rewrite_changing(stored, lambda hole: replace(hole, doubt=hole.doubt or doubt))


def _assigns(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return False
    leaves = (leaf for target in writes.assigned(statement) for leaf in writes.leaves(target))
    return any((target := writes.target_of(leaf)) and not target.steps for leaf in leaves)


def _grows(statement: ast.stmt) -> bool:
    call = writes.main_call(statement)
    return isinstance(statement, ast.AugAssign) or bool(call and getattr(call.func, "attr", "") in _GROWERS)


def _edited(value: Value, name: str, edits: Sequence[Use], uses: Sequence[Use], session: Session) -> Value:
    growing = [use for use in edits if _grows(use.place.statement)]
    span = (growing or edits)[0].span
    more = holes.unknown(name, span, "other code changes it")
    is_history = session.knowledge.kind_of_name(name) is Kind.HISTORY or any(_adds_turn(use) for use in growing)
    if growing and is_history:
        more = holes.source(Kind.HISTORY, name, span, f"`{name}` grows with each turn")
        more = replace(more, rewrite=next(filter(None, map(_window, uses)), None))
    match value:
        case Const(value=int()) if growing and _COUNTS_TURNS.search(name):
            count = holes.source(Kind.ITEM, name, span, f"`{name}` is counted up here")
            return replace(count, doubt=f"`{name}` is counted up for each request")
        case Seq() if growing and not is_history and (order := _filling_order(growing, session)):
            return sequences.concat(value, Seq([Repeat(Seq([more]), order)]))
        case Seq() if growing:
            if value.maxlen and is_history:
                more = replace(more, rewrite=Rewrite("window", value.maxlen))
            return sequences.concat(value, more)
        case Str():
            return strings.concat([value, strings.to_text(more, span)])
        case Map():
            holds_histories = growing and is_history and not value.entries
            others = Seq(sequences.inlined(more)) if holds_histories else value.others or more
            return replace(value, others=others, order=value.order or _filling_order(edits, session))
        case Opaque() if more.varies and value.kind in (Kind.UNKNOWN, Kind.HISTORY) and not value.foreign:
            return replace(more, pending=value.pending)
    return more if isinstance(value, Const) else value


def _filling_order(edits: Sequence[Use], session: Session) -> Opaque | None:
    """A registry that is filled from a directory listing keeps that listing's order."""
    for use in edits[:_MAX_STORES]:
        for place, _ in use.place.enclosing():
            loop = place.statement
            if isinstance(loop, ast.For) and _LISTS_FILES.search(use.scope.module.text_of(loop.iter)):
                evaluate = partial(expressions.evaluate, loop.iter, At(session.frame(use.scope), place))
                if isinstance(items := session.cheaply(MAX_TEST_STEPS, evaluate), Seq) and items.order:
                    return items.order
    return None


def _adds_turn(use: Use) -> bool:
    text = use.scope.module.text_of(use.place.statement)
    return any(word in text for word in ('"role"', "'role'", "role=", "Message("))


def _window(use: Use) -> Rewrite | None:
    """`history = history[-10:]`."""
    match use.place.statement:
        case ast.Assign(value=ast.Subscript(slice=ast.Slice(lower=ast.UnaryOp(), upper=None)) as kept):
            is_every_turn = use.place.parent is None
            return Rewrite("window", use.scope.module.span(kept)) if is_every_turn else None
    return None
