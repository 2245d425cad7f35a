"""What could add a cache marker where the analysis does not see it."""

from collections.abc import Iterator, Sequence

from promptlint.analysis.evaluate.calls import MarksIn
from promptlint.analysis.evaluate.changes import HandedTo
from promptlint.analysis.evaluate.windows import is_negative
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File, Scope
from promptlint.model.layout import ANOTHER_BRANCH, Confidence, Kind, Layout, Marker

_DIRECT_APIS = ("anthropic", "bedrock-converse", "bedrock-invoke", "openai-chat", "openai-responses", "gemini")


def is_marked(layout: Layout) -> bool:
    return layout.request_marker is not None or any(block.marker for block in layout.blocks)


def may_be_set(session: Session) -> bool:
    """Whether any code of the project could put a marker into a request, out of sight."""
    index = session.names.index

    def is_used(word: str) -> bool:
        uses = (use for file in index.files_with(f":{word}") for use in (*file.keys[word], *file.words[word]))
        is_named = any(index.paths_with(f"{sort}{word}") for sort in ("", ".", "+"))
        return is_named or not all(_is_spoken_for(use, session) for use in uses)

    return session.project.memo("may set markers", lambda: any(map(is_used, session.knowledge.words["markers"])))


def _is_spoken_for(node: nodes.Node, session: Session) -> bool:
    """Whether it is written into a provider's call, and so in sight, or only into a result that nobody takes."""
    while isinstance(node.parent, nodes.Record | nodes.List):
        node = node.parent
    if any(isinstance(one, nodes.Call) and session.knowledge.is_sent_by(one) for one in (node, node.parent)):
        return True
    if not isinstance(node, nodes.Record) or not isinstance(node.parent, nodes.Return):
        return False
    mentions = session.reach.callers.mentions(session.names.index.scope_of(node))
    calls = [shapes.call_of(mention) for mention, _ in mentions]
    return bool(calls) and all(call and isinstance(call.parent, nodes.Do) for call in calls)


def _count(layout: Layout) -> int:
    return sum(block.marker is not None for block in layout.blocks)


def hidden(layout: Layout, siblings: list[Layout], home: Scope, facts: Sequence[object], session: Session) -> str:
    """`siblings` are the other ways through the same code, and `facts` what their evaluation met."""
    index, words = session.names.index, session.knowledge.words
    if layout.hidden_marker or layout.reach not in ("request", "agent"):
        return layout.hidden_marker
    seen = {block.marker.switch for block in layout.blocks if block.marker}
    unseen = (name for name in words["global-switches"] if name not in seen and index.mentions(name))
    if layout.api not in _DIRECT_APIS and (switch := next(unseen, None)):
        return f"`{switch}`"
    if takers := sorted(one.name for one in facts if isinstance(one, HandedTo)):
        return f"`{takers[0]}`"
    marking = sorted(one for one in facts if isinstance(one, MarksIn))
    editors = [one.function for one in marking if one.span != home.span]
    if is_marked(layout):
        if any(_count(sibling) > _count(layout) for sibling in siblings):
            return ANOTHER_BRANCH
        has_later = any(block.marker for block in layout.blocks if block.section == "messages")
        lost = (one.function for one in marking if not has_later and _has_lost_marker(one, siblings, session))
        return next((f"`{name}`" for name in (*lost, *_marking_turns(layout, session))), "")
    if any(map(is_marked, siblings)):
        return ANOTHER_BRANCH
    if not may_be_set(session):
        return ""
    if marking:
        return f"`{editors[0]}`" if len(editors) == len(marking) else "the code around the call"
    for block in layout.blocks:
        hole = block.segments[0].hole if len(block.segments) == 1 else None
        if hole and block.kind == "history" and hole.confidence is Confidence.CERTAIN:
            # Its turns are added in sight, so only a marker in the files that make the request can be among them.
            terms = (f"{sort}{word}" for word in words["markers"] for sort in ("", ".", ":", "+"))
            if layout.files().isdisjoint(path for term in terms for path in index.paths_with(term)):
                continue
        if hole and hole.reason == holes.NOT_TEXT:  # its keys were read, and none is a marker
            continue
        if hole and (block.kind != "text" or (hole.kind is Kind.UNKNOWN and block.section == "system")):
            return f"`{hole.label}`"
    return ""


def _has_lost_marker(function: MarksIn, layouts: list[Layout], session: Session) -> bool:
    """Whether a function that had a part in a request writes a marker that shows in none of its layouts."""
    file = session.names.index.file(function.span.path)
    placed = {line for one in layouts for block in one.blocks if block.marker for line in _places(block.marker)}
    tables = (file.keys, file.fields) if file else ()
    uses = [use for word in session.knowledge.marker_keys for table in tables for use in table.get(word, ())]
    own = (use for use in uses if file and file.scope_of(use).named.span == function.span)
    return any(use.span[:2] not in placed and not _is_on_tool(use, session) for use in own)


def _is_on_tool(marker: nodes.Node, session: Session) -> bool:
    """Whether it goes into something that is made of nothing but the tools that its function is given."""
    made_of = session.reach.parameters_in([getattr(marker, "owner", marker)])
    given = [name for scope, name in made_of if not scope.is_closure]
    return bool(given) and all(session.knowledge.matches("tool-holders", name) for name in given)


def _marking_turns(layout: Layout, session: Session) -> Iterator[str]:
    """The functions of the same application that put a marker into a list of turns, where it was not seen to land.

    A loop that marks an opening message may as well mark the turns behind it."""
    knowledge, blocks = session.knowledge, layout.blocks
    start = next((at for at, block in enumerate(blocks) if block.kind == "history"), None)
    if start is None or any(block.marker for block in blocks[start:]):
        return
    placed = {line: block.section for block in blocks if block.marker for line in _places(block.marker)}
    for word in knowledge.words["markers"]:
        for file in session.names.index.files_with(f":{word}"):
            for use in file.keys.get(word, ()) if _top(file.path) == _top(layout.sink.path) else ():
                scope, section = file.scope_of(use), placed.get(use.span[:2])
                is_edit = section in (None, "messages") and _edits_in_loop(use, file)
                if is_edit or (section is None and (_edits_last_item(use) or _marks_a_copy(use))):
                    names = (*_variables(scope), *(shapes.last_name(one.target) for one in _stores(scope)))
                    contents = (one for one in shapes.walk(use) if shapes.last_name(one) == "content")
                    is_in_turn = any(isinstance(getattr(one, "owner", None), nodes.Name) for one in contents)
                    if is_in_turn or any(knowledge.kind_of_name(name) is Kind.HISTORY for name in names):
                        yield scope.named.title


def _variables(scope: Scope) -> Iterator[str]:
    yield from map(shapes.plain, (*scope.parameters, *scope.bindings))
    if scope.is_closure and scope.parent:
        yield from _variables(scope.parent)


def _edits_in_loop(node: nodes.Node, file: File) -> bool:
    statement = shapes.statement_of(node)
    is_stored = isinstance(statement, nodes.Assign) and isinstance(statement.target, nodes.Index | nodes.Field)
    is_added = isinstance(statement, nodes.Do) and shapes.last_name(statement.value) in file.syntax.mutators
    return (is_stored or is_added) and bool(shapes.loops_around(node))


def _stores(scope: Scope) -> Iterator[nodes.Assign]:
    body = scope.function.body if scope.is_function else ()
    return (one for one in shapes.statements_in(body) if isinstance(one, nodes.Assign))


def _edits_last_item(node: nodes.Node) -> bool:
    """Whether it is the key in `results[-1]["cache_control"] = marker`."""
    item = node.owner if isinstance(node, nodes.Index) else None
    is_stored = isinstance(node.parent, nodes.Assign) and node.parent.target is node
    return is_stored and isinstance(item, nodes.Index) and is_negative(item.key)


def _marks_a_copy(node: nodes.Node) -> bool:
    """Whether it is a key of a record that spreads another: `{**block, "cache_control": marker}`."""
    record = node if isinstance(node, nodes.Record) else node.parent
    return isinstance(record, nodes.Record) and any(
        key is None and isinstance(value, nodes.Name | nodes.Index) for key, value in record.entries
    )


def _places(marker: Marker) -> Iterator[tuple[str, int]]:
    for span in filter(None, (marker.span, marker.written)):
        yield from ((span.path, line) for line in range(span.line, span.end_line + 1))


def _top(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
