"""Whether a call is made many times, or many times at once, as the code around its call chain shows."""

import ast
import re
from collections.abc import Sequence
from typing import Literal

from promptlint.analysis import expressions, parameters, points
from promptlint.analysis.frames import Session
from promptlint.analysis.modules import Scope, Use, dotted_name
from promptlint.analysis.values import Const, Opaque
from promptlint.model.layout import FanOut

_GATHERERS = ("gather", "as_completed", "wait")
_STARTERS = {
    "create_task": "a task group",
    "start_soon": "a task group",
    "ensure_future": "tasks",
    "submit": "a thread pool",
}
_BOUND = re.compile(r"Semaphore|CapacityLimiter|PoolExecutor|Pool\b|max_concurrency")
_RETRY = re.compile(r"attempt|retr[yi]|tries", re.IGNORECASE)


def repeats(chain: Sequence[Use], session: Session) -> Literal["", "loop", "handler"]:
    if any(_is_repeated(use) for use in chain):
        return "loop"
    return "handler" if any(parameters.is_handler(use.scope, session) for use in chain) else ""


def _is_repeated(use: Use) -> bool:
    if any(isinstance(node, ast.comprehension) for node in points.generators_around(use)):
        return True
    return any(not _is_retry(place.statement, use) for place in points.enclosing_loops(use.place))


def _is_retry(loop: ast.stmt, use: Use) -> bool:
    if _RETRY.search(use.scope.module.source.line(loop.lineno)):
        return True
    attempts = [node for node in getattr(loop, "body", ()) if isinstance(node, ast.Try)]
    return any(isinstance(node.body[-1], ast.Return | ast.Break) for node in attempts)


def fan_out(chain: Sequence[Use], session: Session) -> FanOut | None:
    """`chain` runs from the sink outwards. Each use is a call, or a function that is handed to one."""
    for depth, use in enumerate(chain):
        if found := _parallel(use):
            node, how = found
            width = _width(chain[: depth + 1], session)
            if width != 1:
                return FanOut(use.scope.module.span(node), how, width, _is_warmed(chain, depth))
    return None


def _parallel(use: Use) -> tuple[ast.Call, str] | None:
    calls = [node for node in reversed(use.path) if isinstance(node, ast.Call)]
    is_awaited = any(isinstance(node, ast.Await) and node.value is calls[0] for node in use.path) if calls else False
    is_many = _is_repeated(use)
    for call in calls:
        callee = dotted_name(call.func)
        name = callee.rpartition(".")[2]
        if name in ("batch", "abatch") and call is calls[0]:
            return call, f"`{name}`"
        if (
            name in ("map", "imap", "imap_unordered")
            and "." in callee
            and re.search(r"exec|pool|^ex\.", callee if "Pool" not in use.scope.text else "pool", re.IGNORECASE)
        ):
            return call, "a thread pool"
        is_started = name in _STARTERS and is_many and not _is_waited_for(use, call)
        if not is_awaited and (
            is_started
            or (
                name == "gather"
                and (is_many or len(call.args) > 2)
                and any(isinstance(a, ast.Starred) for a in call.args)
            )
        ):
            return call, _STARTERS.get(name, "`asyncio.gather`")
    return None if is_awaited or not is_many else _gathered_later(use)


def _is_waited_for(use: Use, call: ast.Call) -> bool:
    """`submit(...).result()` in a loop runs one at a time. So do tasks started for events that come when they come."""
    is_for = any(isinstance(place.statement, ast.For) for place in points.enclosing_loops(use.place))
    outer = use.path[use.path.index(call) - 1]
    if isinstance(outer, ast.Assign) and isinstance(task := outer.targets[0], ast.Name):
        later = "\n".join(map(use.scope.module.text_of, use.place.block[use.place.position + 1 :]))
        if re.search(rf"await {task.id}\b|\b{task.id}\.result\(", later):
            return True
    return isinstance(outer, ast.Attribute | ast.Await) or not (is_for or any(points.generators_around(use)))


def _gathered_later(use: Use) -> tuple[ast.Call, str] | None:
    """Coroutines that are put in a list, which is then gathered."""
    match use.place.statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            pass
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append"))):
            pass
        case _:
            return None
    for later in use.scope.module.uses(name):
        calls = [
            node for node in later.path if isinstance(node, ast.Call) and dotted_name(node.func).endswith(_GATHERERS)
        ]
        if calls and later.scope is use.scope and later.span > use.span:
            return calls[-1], "`asyncio.gather`"
    return None


def _width(chain: Sequence[Use], session: Session) -> int | None:
    """The bound that a semaphore or a pool puts on the calls in flight."""
    for use in chain:
        module = use.scope.module
        for found in module.nodes_near(module.lines_matching(_BOUND)):
            is_near = (
                found.scope is use.scope
                or not found.scope.is_function
                or found.scope.name == "__init__"
                or found.scope is use.scope.parent
            )
            if is_near and (node := _bound_in(found.node)) is not None:
                value = expressions.evaluate(node, points.at_use(found, session))
                value = (value.default or value) if isinstance(value, Opaque) else value
                if isinstance(value, Const) and isinstance(value.value, int):
                    return value.value
    return None


def _bound_in(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Dict):
        return next(
            (v for k, v in zip(node.keys, node.values, strict=True) if getattr(k, "value", "") == "max_concurrency"),
            None,
        )
    if isinstance(node, ast.Call) and _BOUND.search(dotted_name(node.func).rpartition(".")[2]):
        return next(iter((*node.args, *(keyword.value for keyword in node.keywords))), None)
    return None


def _is_warmed(chain: Sequence[Use], depth: int) -> bool:
    """Whether the code ahead of the fan-out makes one call of the same kind, or one that says it warms the cache."""
    names = {use.scope.name for use in chain[:depth]}
    own = chain[0].node
    if depth == 0 and isinstance(own, ast.Call):
        callee = dotted_name(own.func).rpartition(".")[2]
        names.update(("invoke", "ainvoke") if callee.endswith("batch") else (callee,))
    return any(_calls_earlier(use, names) for use in chain[depth:])


def _calls_earlier(use: Use, names: set[str]) -> bool:
    places = [use.place, *(outer for outer, _ in use.place.enclosing())]
    earlier = [
        node
        for place in places
        for node in place.block[: place.position]
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    ]
    called = (
        dotted_name(node.func).rpartition(".")[2]
        for statement in earlier
        for node in ast.walk(statement)
        if isinstance(node, ast.Call)
    )
    return any(name in names or re.search(r"warm|prime", name) or _wraps(name, names, use.scope) for name in called)


def _wraps(name: str, names: set[str], scope: Scope) -> bool:
    helper = (scope.owner and scope.owner.members.get(name)) or scope.module.scope.members.get(name)
    return bool(helper and helper.is_function and any(f"{inner}(" in helper.text for inner in names))
