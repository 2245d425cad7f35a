"""A place where the code shows a prompt."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from promptlint.analysis.request import Request
from promptlint.ir import nodes
from promptlint.ir.scopes import Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


class Tier(IntEnum):
    """How much of a request a site shows. A prompt is judged at the best site that it reaches."""

    CALL = 0
    SENT = 1
    ROLE = 2
    NAME = 3
    WORDING = 4
    FILE = 5


class Site(NamedTuple):
    node: nodes.Node
    scope: Scope  # whose callers lead to it
    tier: Tier
    read: Callable[[Session], Request | None]
