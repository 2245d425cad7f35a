"""The frames of the functions that are being evaluated, and points in them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from promptlint.analysis.values.types import Arguments, Lazy, Value
from promptlint.ir import nodes, writes
from promptlint.ir.callers import Caller
from promptlint.ir.scopes import Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


class OutOfSteps(Exception):
    pass


class Link(NamedTuple):
    """The caller that is taken for a function, or the place that builds a class."""

    scope: Scope
    caller: Caller
    leads_to_sink: bool = True  # else the function only stores something that the prompt reads


Chain = tuple[Link, ...]  # from the sink outwards


class Pass(NamedTuple):
    """One pass through a loop."""

    loop: nodes.Loop
    outer: Frame
    item: Lazy
    carried: Callable[[str], Value]  # a variable as the pass finds it
    around_sink: bool = False


class Frame:
    """Without arguments, it was not entered by a call: they come from the chain, or are unknown."""

    __slots__ = ("arguments", "closure", "loop_pass", "memo", "receiver", "scope", "session", "writes")

    def __init__(
        self,
        session: Session,
        scope: Scope,
        arguments: Arguments | None = None,
        receiver: Value | None = None,
        closure: At | None = None,
        loop_pass: Pass | None = None,
    ) -> None:
        self.session = session
        self.scope = scope
        self.arguments = arguments
        self.receiver = receiver
        self.closure = closure
        self.loop_pass = loop_pass
        self.writes = writes.of(scope)
        self.memo: dict[Hashable, Lazy] = {}
        session.evaluation.memos.append(self.memo)

    def in_pass(self, loop_pass: Pass, passes: int = 1) -> Frame:
        return Frame(self.session.repeated(passes), self.scope, self.arguments, self.receiver, self.closure, loop_pass)

    @property
    def base(self) -> Frame:
        """The function's own frame, outside every loop."""
        return self.loop_pass.outer.base if self.loop_pass else self

    def before(self, statement: nodes.Statement) -> At:
        return At(self, statement.block, statement.position, statement.parent)

    def end_of(self, block: nodes.Body, holder: nodes.Node) -> At:
        return At(self, block, len(block), holder)

    @property
    def start(self) -> At:
        return At(self, self.scope.node.body, 0, self.scope.node)

    @property
    def end(self) -> At:
        return self.end_of(self.scope.node.body, self.scope.node)


class At(NamedTuple):
    """The point just before a statement; or the end of a block, if `position` is its length."""

    frame: Frame
    block: nodes.Body
    position: int
    holder: nodes.Node  # of the block

    @property
    def session(self) -> Session:
        return self.frame.session

    @property
    def statement(self) -> nodes.Statement | None:
        return self.block[self.position] if self.position < len(self.block) else None

    def label(self, node: nodes.Node) -> str:
        return self.frame.scope.file.label(node)
