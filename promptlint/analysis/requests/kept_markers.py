"""Markers that are stored with their turn, so that a history gains one more on each."""

from dataclasses import replace

from promptlint.analysis.evaluate import histories
from promptlint.analysis.protocols import Session
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Block, Confidence, Marker


def noted(blocks: list[Block], session: Session) -> list[Block]:
    start = next((at for at, block in enumerate(blocks) if block.kind == "history"), None)
    turns = blocks[start].segments[0].hole if start is not None and not blocks[start].rewrite else None
    if start is None or turns is None or turns.confidence is not Confidence.CERTAIN:
        return blocks
    name = turns.label.rpartition(".")[2]
    return [
        replace(block, marker=block.marker._replace(is_kept=True))
        if at > start and block.marker and _is_kept(block.marker, name, session)
        else block
        for at, block in enumerate(blocks)
    ]


def _is_kept(marker: Marker, history: str, session: Session) -> bool:
    file = session.names.index.file(marker.span.path)
    if not file:
        return False
    for record in file.keys[marker.dialect]:
        if record.span.contains(marker.span) and _is_added_to(history, record):
            store = shapes.statement_of(record)
            is_counted = any(isinstance(holder, nodes.If) for holder, _ in shapes.enclosing(store))
            if histories.grows(store, file.syntax.mutators) and not is_counted:
                return not _is_replaced(history, store) and not _may_be_taken_off(marker.dialect, session)
    return False


def _is_added_to(history: str, part: nodes.Node) -> bool:
    while isinstance(part.parent, nodes.Record | nodes.List):
        part = part.parent
    holder = part.parent
    whole = getattr(holder.callee, "owner", None) if isinstance(holder, nodes.Call) else shapes.children(holder)[0]
    return whole is not None and shapes.last_name(whole) == history


def _is_replaced(history: str, store: nodes.Statement) -> bool:
    """Whether the code behind the store picks a turn out of the history, or takes one off."""
    later = (one for statement in store.block[store.position + 1 :] for one in shapes.walk(statement))
    parts = (one for one in later if isinstance(one, nodes.Index | nodes.Field))
    picks = (one.owner for one in parts if isinstance(one, nodes.Index) or one.name == "pop")
    return any(shapes.last_name(one) == history for one in picks)


def _may_be_taken_off(key: str, session: Session) -> bool:
    """Whether any code names the key other than to spell a record with it."""
    index = session.names.index
    uses = (use for file in index.files_with(f":{key}") for use in file.words[key])
    return bool(index.paths_with(f".{key}")) or not all(isinstance(use.parent, nodes.Record) for use in uses)
