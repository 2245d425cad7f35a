"""Which of a layout's unknown parts are worth asking a function's callers about."""

from collections.abc import Iterator, Mapping
from enum import IntEnum

from promptlint.analysis.limits import WORTH_PROTECTING
from promptlint.analysis.values.types import Pending
from promptlint.model.layout import Block, Confidence, Kind, Layout, Segment, Volatility

_LABEL = 60


class Need(IntEnum):
    """What the callers would give, the most useful first."""

    PROMPT = 0  # the function only passes a prompt on, and each caller has its own
    MESSAGES = 1  # the same, for whole messages: their callers have sites of their own, which lack only the model
    VALUE = 2  # a value within the text
    SETTING = 3  # the model, options or tools, or whether the call is repeated


def of_layout(layout: Layout, pending: Mapping[int, tuple[Pending, ...]], asked: int) -> Iterator[tuple[Need, Pending]]:
    """`pending` gives the scopes that each hole waits for, by its identity. `asked` counts earlier questions."""
    behind = total = text_size(layout)
    # A wrapper that is handed whole messages takes them apart as its provider needs.
    is_relay = any(block.kind != "text" and not block.role for block in layout.blocks) and total < WORTH_PROTECTING
    is_broken = False  # only the first changing value of the messages makes a finding
    is_decided = False  # the system prompt certainly changes here, so nothing behind it is read from the cache
    is_marked = any(block.marker for block in layout.blocks)
    for block in layout.blocks:
        is_bare = block.kind != "text" or _size(block) < _LABEL
        for segment in block.segments:
            behind -= len(segment.text)
            if not (hole := segment.hole):
                continue
            is_late, is_broken = is_broken, is_broken or (block.kind == "text" and hole.volatility is Volatility.CALL)
            is_shadowed, is_decided = is_decided, is_decided or _certainly_breaks(block, segment)
            if not (scopes := pending.get(id(hole))):
                continue
            is_run = block.kind != "text" and not block.role
            if block.section == "tools":
                need = Need.VALUE if block.kind == "text" else Need.SETTING if total >= WORTH_PROTECTING else None
            elif is_bare and (block.section == "system" or total - behind < WORTH_PROTECTING):
                need = Need.MESSAGES if is_relay else Need.PROMPT
            elif (
                (is_shadowed and hole.volatility.changes)
                or hole.kind is Kind.ITEM
                or (
                    block.section == "messages"
                    and not is_marked
                    and (is_late or asked >= (2 if hole.confidence >= Confidence.BY_NAME else 4))
                )
            ):
                need = None
            elif block.section == "system" or behind >= WORTH_PROTECTING or is_marked or is_run:
                need = Need.VALUE
            else:
                need = Need.SETTING if is_bare else None
            if need is None:
                continue
            for one in scopes:
                # The place that builds a class has no site of its own for the text that it gives.
                is_given_text = need is Need.MESSAGES and one.scope.is_class and block.section == "system"
                yield Need.PROMPT if is_given_text else need, one


def _certainly_breaks(block: Block, segment: Segment) -> bool:
    hole = segment.hole
    is_certain = hole is not None and hole.confidence is Confidence.CERTAIN and hole.volatility is Volatility.CALL
    return is_certain and block.section == "system" and not segment.guard


def text_size(layout: Layout) -> int:
    return sum(map(_size, layout.blocks))


def _size(block: Block) -> int:
    return sum(len(segment.text) for segment in block.segments)
