"""The state of one evaluation: its budget, its call chain, and the frames of the functions it has entered."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from promptlint.analysis.knowledge import Knowledge
from promptlint.analysis.limits import FREE_STEPS, MAX_STEPS, MAX_TEST_STEPS
from promptlint.analysis.modules import Modules, Place, Positioned, Scope
from promptlint.analysis.values import Arguments, Instance, Lazy, Opaque, Value
from promptlint.model.spans import Problem, Span

if TYPE_CHECKING:
    from promptlint.analysis.callers import Caller


T = TypeVar("T")


class OutOfSteps(Exception):
    pass


class TooCostly(Exception):
    """A side question, such as the outcome of a test, has used the steps that it is worth."""


class Session:
    """Evaluates one call chain. Sessions share syntax but no values, so no result depends on what ran before it."""

    def __init__(
        self,
        modules: Modules,
        knowledge: Knowledge,
        chain: Mapping[Scope, Caller] | None = None,
        max_steps: int = MAX_STEPS,
    ) -> None:
        self.modules = modules
        self.project = modules.project
        self.knowledge = knowledge
        self.chain = chain or {}  # the caller chosen for a function, or the place that builds a class
        self.steps = 0
        self.max_steps = max_steps
        self.free_steps = min(FREE_STEPS, max_steps // 6)
        self._deadline = max_steps
        self.nesting = 0
        self.runs_once = False  # the sink is in a script's top level, so nothing is "once per process"
        self.waits_for_file = False
        self.is_last_resort = False  # no caller can say more, so a file of unknown name is any that fits
        self.running: list[ast.AST] = []
        self.plain_depth = 0  # how many of the innermost running functions show no sign of a prompt
        self.entries: dict[Scope, int] = {}  # how often each function was called
        self.seen: set[object] = set()  # the variables and results that a site here could only show again
        self.flags: dict[Hashable, Opaque] = {}  # the value that an undecided branch depends on, by its key
        self.entered: dict[Scope, None] = {}  # every function that had a part in the result
        self.frames: dict[Scope, Frame] = {}
        self.instances: dict[Scope, Instance] = {}
        self.initialisers: dict[object, Frame] = {}
        self.lineages: dict[Scope, list[Scope]] = {}
        self.points: dict[object, At] = {}
        self.bindings: dict[Caller, tuple[Arguments, Value | None]] = {}
        self.limits: list[Problem] = []
        self.escapes: list[str] = []  # unresolved functions that were handed a list or dict of the prompt

    def apart(self, max_steps: int) -> Session:
        """A session for a side question, whose answer must not depend on this chain."""
        return Session(self.modules, self.knowledge, max_steps=max_steps)

    def step(self) -> None:
        self.steps += 1
        if self.steps > self._deadline:
            raise OutOfSteps if self.steps > self.max_steps else TooCostly

    def cheaply(self, steps: int, compute: Callable[[], T]) -> T | None:
        """None if it takes more steps. What was finished by then is kept, so a later try gets further."""
        outer = self._deadline
        self._deadline = min(outer, self.steps + steps)
        try:
            return compute()
        except TooCostly:
            if self.steps > outer:
                raise
            return None
        finally:
            self._deadline = outer

    @property
    def test_steps(self) -> int:
        """What a side question is worth now."""
        return MAX_TEST_STEPS if self.steps < self.free_steps else MAX_TEST_STEPS // 5

    def is_tired(self, span: Span) -> bool:
        """Whether the steps that are left should be kept for finishing, so that no more calls are entered."""
        tired = self.steps > self.max_steps * 2 // 3
        if tired and not self.limits:
            self.limit(span, "the prompt takes more steps than the analysis has, so some calls were not followed")
        return tired

    @contextmanager
    def entering(self, function: ast.AST) -> Iterator[None]:
        self.running.append(function)
        try:
            yield
        finally:
            self.running.pop()

    def limit(self, span: Span, what: str) -> None:
        self.limits.append(Problem(span.path, span.line, f"analysis limit: {what}", fatal=False))

    def frame(self, scope: Scope) -> Frame:
        """The frame of a scope that was not entered by a call: its arguments come from the chain, or are unknown."""
        if scope not in self.frames:
            self.frames[scope] = Frame(self, scope)
        return self.frames[scope]


class Pass(NamedTuple):
    """One pass through a loop."""

    loop: ast.stmt
    outer: Frame
    item: Lazy
    carried: Callable[[str], Value]  # a variable as the pass finds it
    around_sink: bool = False


class Frame:
    __slots__ = ("allowance", "arguments", "closure", "loop_pass", "memo", "receiver", "scope", "session")

    def __init__(
        self,
        session: Session,
        scope: Scope,
        arguments: Arguments | None = None,
        receiver: Value | None = None,
        closure: Frame | None = None,
        loop_pass: Pass | None = None,
    ) -> None:
        self.session = session
        self.scope = scope
        self.arguments = arguments
        self.receiver = receiver
        self.closure = closure
        self.loop_pass = loop_pass
        self.memo: dict[object, Value] = {}
        # The expressions that a call may still evaluate, shared by the passes of its loops.
        self.allowance: list[int] = loop_pass.outer.allowance if loop_pass else [MAX_STEPS]
        if scope.is_function:
            session.entered[scope] = None

    def in_pass(self, loop_pass: Pass) -> Frame:
        return Frame(self.session, self.scope, self.arguments, self.receiver, self.closure, loop_pass)

    @property
    def base(self) -> Frame:
        """The function's own frame, outside every loop."""
        return self.loop_pass.outer.base if self.loop_pass else self

    @property
    def end(self) -> At:
        return At(self, self.scope.end)


class Names(dict[str, Value | Lazy]):
    """Names bound by comprehensions and lambdas. Two bindings are the same only if they are one object."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


class At(NamedTuple):
    """Where an expression is evaluated."""

    frame: Frame
    place: Place
    names: Names | None = None

    @property
    def session(self) -> Session:
        return self.frame.session

    def span(self, node: Positioned) -> Span:
        return self.frame.scope.module.span(node)

    def label(self, node: Positioned) -> str:
        return self.frame.scope.module.label(node)

    def binding(self, names: Mapping[str, Value | Lazy]) -> At:
        return At(self.frame, self.place, Names({**(self.names or {}), **names}))

    def end_of(self, block: list[ast.stmt]) -> At:
        return At(self.frame, self.place.end_of(block))
