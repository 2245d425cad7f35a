"""What an evaluation knows, and where in the tree of calls it stands.

The call chains of a site share the frames that they have in common, and each is worked out once.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, TypeVar

from promptlint.analysis.evaluate import (
    access,
    calls,
    classes,
    expressions,
    fields,
    methods,
    operators,
    outside,
    positions,
)
from promptlint.analysis.evaluate.frames import Chain, Frame, Link, OutOfSteps
from promptlint.analysis.limits import (
    ASIDE_SHARE,
    CHAIN_SHARE,
    FULL_SHARE,
    HELPER_SHARE,
    MAX_REPEATED_STATEMENTS,
    MAX_STEPS,
    PARTS_A_STEP,
)
from promptlint.analysis.protocols import Library
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.values.types import Arguments, Foreign, Instance, Lead, Map, Opaque, Value
from promptlint.ir import nodes, shapes
from promptlint.ir.index import CUT
from promptlint.ir.scopes import Scope
from promptlint.model.spans import Problem, Span
from promptlint.workspace.cache import reads
from promptlint.workspace.cache.reads import Once, OnceWithFallback

T = TypeVar("T")
_FEW_STEPS = 20
LIMIT = "analysis limit: "


class Evaluation:
    """Of the sites of one class or function. Others share no values, so what a bound cuts is the same in every run."""

    def __init__(self, reach: Reach, library: Library, path: str = "") -> None:
        self.path = path  # of the sites
        self.reach = reach
        self.library = library
        self.steps = 0  # of the current call chain
        self.bulk = 0  # what large values have cost it besides, in steps
        self.deadline = MAX_STEPS
        self._earlier = 0  # both, for the tries that are over
        self.nesting = 0
        self.helper_began: int | None = None  # the steps at which the outermost call that is running was entered
        self.stores = 0  # how many stores by other functions are being evaluated, one for the sake of another
        self.sessions: dict[Chain, Session] = {}
        self.memos: list[dict[Any, Any]] = [self.sessions]  # whose values refer back to their holders

    def release(self) -> None:
        """When it is over. Most of its values are then freed at once, at far less cost than by the collector."""
        for memo in self.memos:
            memo.clear()

    def next_try(self) -> None:
        self._earlier += self.steps + self.bulk
        self.steps = self.bulk = 0

    @property
    def spent(self) -> int:
        return self.steps + self.bulk

    @property
    def chain_steps(self) -> int:
        return self._earlier + self.spent

    def next_chain(self) -> int:
        """Gives the steps since it was last called."""
        self.next_try()
        steps, self._earlier = self._earlier, 0
        return steps

    def as_helper(self, work: Callable[[], T]) -> T:
        """One costly part of a prompt leaves the others their share."""
        if self.helper_began is not None:
            return work()
        self.helper_began = self.steps + self.bulk
        try:
            return work()
        finally:
            self.helper_began = None

    def briefly(self, work: Callable[[], T]) -> T | None:
        """None if it takes more than its share, which shrinks once the chain's is spent.

        Only the parts that were finished are remembered, so no value is the worse.
        """
        outer, steps = self.deadline, max(ASIDE_SHARE * CHAIN_SHARE**2 // max(self.spent, CHAIN_SHARE) ** 2, _FEW_STEPS)
        self.deadline = min(self.steps + steps, outer)
        try:
            return work()
        except OutOfSteps:
            if self.steps > outer:
                raise
            return None
        finally:
            self.deadline = outer

    def count_size(self, value: Value) -> None:
        self.bulk += value.weight // PARTS_A_STEP

    @property
    def is_frugal(self) -> bool:
        """Once a helper or the whole chain has had its share of steps, only what leads to prompt text is followed."""
        began = self.helper_began
        return self.is_spent or (began is not None and self.steps + self.bulk - began > HELPER_SHARE)

    @property
    def is_spent(self) -> bool:
        """Past the chain's share, what other functions store is taken as it is written, with no call entered."""
        return self.steps + self.bulk > CHAIN_SHARE

    def skims(self, scope: Scope) -> bool:
        """Whether a function's branches and loops are left out. What it builds is then judged at its own sites."""
        return self.steps + self.bulk > FULL_SHARE and scope.is_function and scope.file.path != self.path

    def session(self, chain: Chain = ()) -> Session:
        if chain not in self.sessions:
            self.sessions[chain] = Session(self, chain)
        return self.sessions[chain]


class Session:
    def __init__(self, evaluation: Evaluation, chain: Chain) -> None:
        self.evaluation = evaluation
        self.reach = evaluation.reach
        self.library = evaluation.library
        self.callers = self.reach.callers
        self.names = self.callers.names
        self.index = self.names.index
        self.project = self.index.project
        self.knowledge = self.reach.knowledge
        self.chain = chain
        self.links = {link.scope: link for link in chain}
        self.root = self
        self.running: tuple[Scope, ...] = ()  # the calls that lead here from the root
        self.detour = 0  # statements in the innermost of them that lead to no prompt text
        self.repeats = 1  # how often the code here is evaluated, for the items and alternatives around it
        self.leads: dict[nodes.Expression, Lead] = {}  # what reach says of each, asked when it is wanted
        self._frames: dict[Scope, Frame] = {}
        self._memo: dict[Hashable, Once[Any]] = {}
        evaluation.memos += self.leads, self._frames, self._memo

    def entering(self, function: Scope, detour: int) -> Session:
        inner = copy(self)
        inner.running = (*self.running, function)
        inner.detour = detour
        return inner

    def aside(self, detour: int) -> Session:
        inner = copy(self)
        inner.detour = detour
        return inner

    def repeated(self, times: int) -> Session:
        if times < 2:
            return self
        inner = copy(self)
        inner.repeats *= times
        return inner

    def has_room_for(self, code: nodes.Function | nodes.Loop, times: int = 1) -> bool:
        """Loops and alternatives multiply when they nest, so long code is not followed for each of many."""
        room = MAX_REPEATED_STATEMENTS // 4 if self.evaluation.is_frugal else MAX_REPEATED_STATEMENTS
        is_free = self.repeats == 1 and not (self.detour and self.evaluation.is_frugal)
        return is_free or self.repeats * times * shapes.length_of(code) <= room

    def __copy__(self) -> Session:
        twin = object.__new__(Session)
        twin.__dict__ = self.__dict__.copy()
        return twin

    def on(self, chain: Chain) -> Session:
        return self.evaluation.session(chain)

    def above(self, link: Link) -> Session:
        """The session of a link's caller. What lies between that and the sink makes no difference to it."""
        position = self.chain.index(link)
        return self.on((*(one for one in self.chain[:position] if not one.leads_to_sink), *self.chain[position + 1 :]))

    def frame(self, scope: Scope) -> Frame:
        """The frame of a scope that was not entered by a call."""
        session = self.root if scope.is_function or not self.chain else self.on(())
        self.project.record(("outline", scope.file.path))
        if scope not in session._frames:
            session._frames[scope] = Frame(session, scope)
        return session._frames[scope]

    def once(self, key: Hashable, compute: Callable[[], T], when_recursive: Callable[[], T] | None = None) -> T:
        """For what is the same throughout a chain."""
        if key not in self._memo:
            self._memo[key] = OnceWithFallback(compute, when_recursive) if when_recursive else Once(compute)
        value: T = self._memo[key].get()
        return value

    def if_quick(self, work: Callable[[], T]) -> T | None:
        """Once the chain's share is spent, work that is not brief is given up."""
        if not self.evaluation.is_spent:
            return work()
        if (found := self.evaluation.briefly(work)) is None:
            reads.meet(CUT)
        return found

    def step(self) -> None:
        self.evaluation.steps += 1
        if self.evaluation.steps > self.evaluation.deadline:
            raise OutOfSteps

    def limit(self, span: Span, what: str) -> None:
        self.report(Problem(span.path, span.line, LIMIT + what, fatal=False))

    def report(self, problem: Problem) -> None:
        reads.meet(problem)

    def evaluate(self, node: nodes.Expression) -> Value:
        return expressions.evaluate(node, positions.at(node, self))

    def attribute(self, owner: Value, name: str, span: Span) -> Value:
        return access.attribute(owner, name, span, self)

    def subscript(self, owner: Value, key: Value, span: Span) -> Value:
        return access.subscript(owner, key, span, self)

    def operate(self, operator: str, left: Value, right: Value, span: Span) -> Value:
        return operators.binary(operator, left, right, (span, span), self)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call(callee, arguments, self)

    def call_outside(self, qualified: str, arguments: Arguments) -> Value:
        return outside.call(Opaque(qualified, arguments.span, foreign=Foreign(qualified)), arguments, self)

    def method(self, receiver: Value, name: str, arguments: Arguments) -> Value:
        return methods.call_method(receiver, name, arguments, self)

    def text_of(self, value: Value, span: Span) -> Value:
        if isinstance(value, Instance) and (own := classes.method(value, nodes.TO_TEXT, span, self)):
            return calls.call(own, Arguments(span, label="its text"), self)
        return value

    def fields_of(self, instance: Instance, span: Span) -> Map:
        return fields.as_map(instance, span, self)
