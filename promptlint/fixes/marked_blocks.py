"""Puts a marker on the block in which the stable text ends, and splits that block if it goes on."""

import re
from contextlib import suppress

from promptlint.config.tables import load_table
from promptlint.fixes import constant_prefix, cuts, passages, split_label, switches, words
from promptlint.fixes.carrying import Carrier
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Code, Data, NotThisWay, Unfixable
from promptlint.fixes.flow import Flow, is_only_handed_on, is_pair
from promptlint.fixes.options import set_option
from promptlint.fixes.patch import Patch, as_code, item_of
from promptlint.fixes.routes import Route
from promptlint.fixes.sentences import Passage
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Reading, Writings
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Expression, Node, Record
from promptlint.model.layout import Block, Kind, Layout
from promptlint.model.spans import Span
from promptlint.providers.measure import Measure, size

ANY_VENDOR = "a setting may name another vendor's model, which may refuse a marked block"
_MARKERS: dict[str, dict[str, Data]] = {
    "cache_control": {"type": "ephemeral"},
    "cachePoint": {"type": "default"},
    "prompt_cache_breakpoint": {"mode": "explicit"},
}


def marker_for(measure: Measure, is_last: bool = False) -> tuple[str, dict[str, Data]]:
    """A marker that is moved keeps its lifetime. The shortest may follow any other."""
    layout = measure.layout
    dialect = (
        "cachePoint" if layout.api == "bedrock-converse" else next(iter(measure.model.dialects or ()), "cache_control")
    )
    lifetimes = [mark.marker.ttl for mark in measure.marks if mark.marker and mark.marker.ttl]
    if "?" in lifetimes and is_last:
        return dialect, _MARKERS[dialect]
    if "?" in lifetimes:
        raise Unfixable("the marker's lifetime is not known")
    return dialect, {**_MARKERS[dialect], **({"ttl": lifetimes[-1]} if lifetimes else {})}


def helper_for(patch: Patch, measure: Measure, user: Node, kind: str) -> dict[str, str]:
    """Adds a small function of `rules/fixes.toml` to the file of its user."""
    codebase, (dialect, marker) = patch.codebase, marker_for(measure, is_last=kind == "messages")
    helpers = load_table("fixes")["helper"].get(codebase.index.file_of(user).syntax.name, {})
    helper: dict[str, str] | None = helpers.get(dialect, {}).get(kind)
    if helper is None:
        raise NotThisWay("that part of the request is put together by code that is not edited")
    code = helper["code"].replace("MARKER", codebase.editor(user.span.path).data(marker))
    is_any_vendor = switches.is_any_vendor(measure)
    if is_any_vendor and kind != "claude-only" and "«" not in code:
        raise Unfixable(ANY_VENDOR)
    code = re.sub("«(.*?)»", r"\1" * is_any_vendor, code.replace("VENDOR", measure.model.provider))
    patch.define(user, helper["name"], code)
    return helper


def stable_ends(measure: Measure) -> list[tuple[Block, int]]:
    """Where a marker may go, the best place first: a block, and how many of its segments lie ahead."""
    parts = list(measure.markable)
    # A value that is not known may change. Near the end, the marker loses little by going ahead of it.
    while unknown := [at for at, part in enumerate(parts) if part.kind is Kind.UNKNOWN and part.block.kind == "text"]:
        if size(parts[unknown[-1] :]).middle >= measure.tenth or not measure.may_fill_floor(size(parts[: unknown[-1]])):
            break
        del parts[unknown[-1] :]
    ends = []
    reach = measure.markable if measure.history else parts  # a conversation caches what it starts with anyway
    for ahead in (parts, reach):
        own = [part for part in ahead if part.block is ahead[-1].block]
        # A few words that open a block which goes on to change are not worth a split.
        if own and (own[-1].segments[-1] is own[-1].block.segments[-1] or size(own).middle >= measure.tenth):
            ends.append((own[-1].block, sum(len(part.segments) for part in own)))
    whole = [part.block for part in reach if part.segments[-1] is part.block.segments[-1]]
    tools = [block for block in whole if block.role == "tool" and block.section == "tools"]
    if measure.layout.api == "openai-chat":  # gateways document markers on messages only
        whole, tools = [block for block in whole if block.section != "tools"], []
        ends = [end for end in ends if end[0].section != "tools"]
    system = [block for block in whole if block.section == "system"]
    ends += [(block, len(block.segments)) for block in (*whole[-1:], *system[-1:], *tools[-1:])]
    # A last message that looks the same on every call is most often one whose input was not seen.
    last = measure.parts[-1].block
    is_doubtful = last.role == "user" and measure.may_fill_floor(size(one for one in parts if one.block is not last))
    return sorted(dict.fromkeys(ends), key=lambda end: is_doubtful and end == (last, len(last.segments)))


def mark_stable_text(patch: Patch, measure: Measure, end: tuple[Block, int]) -> None:
    block, stable = end
    if block.section == "tools":
        tool = patch.codebase.expression(block.span)
        if not isinstance(tool.parent, nodes.List) or patch.codebase.scope(tool).is_closure:
            raise NotThisWay("the tools are listed by code that is not edited")
        Flow(patch.codebase, tool).check_only_sent("the tool")
        _mark_record(patch, measure, tool)
    elif stable == len(block.segments):
        mark_block(patch, measure, block)
    else:
        _split(patch, measure, block, stable)
    _as_message(patch, measure, block)


def mark_constant_prefix(patch: Patch, measure: Measure, block: Block) -> None:
    node, is_in_record = _content(patch, measure, block)
    if is_in_record:
        raise NotThisWay("its block would have to be split by code that is not edited")
    prefix = constant_prefix.name_at(patch.codebase, node, measure.layout)
    name = helper_for(patch, measure, node, "prefix")["name"]
    patch.wrap(node, lambda code: f"{name}({code}, {prefix})")
    _as_message(patch, measure, block)


def mark_for_claude(patch: Patch, measure: Measure, block: Block) -> None:
    """The marker is added only if the model turns out to be Claude."""
    codebase, (node, is_in_record) = patch.codebase, _content(patch, measure, block)
    if is_in_record or is_pair(node.parent) or block.message_span is None:
        raise NotThisWay("that text takes no marker in this API")
    model = switches.model_at(codebase, measure.layout, node)
    name = helper_for(patch, measure, node, "claude-only")["name"]
    patch.wrap(node, lambda code: f"{name}({code}, {model})")


def mark_ahead_of_label(patch: Patch, measure: Measure, end: tuple[Block, int]) -> None:
    (block, stable), codebase = end, patch.codebase
    node, is_in_record = _content(patch, measure, block)
    if is_in_record and not isinstance(node.parent.parent, nodes.List):
        raise NotThisWay("its block would have to be split by code that is not edited")
    label = label_behind(codebase, block, stable)
    helper = helper_for(patch, measure, node, "block-until" if is_in_record else "until")
    until = split_label.passed_to(patch, node, label, measure.layout, helper)
    patch.wrap(node.parent if is_in_record else node, lambda code: helper["call"].format(code, until))
    _as_message(patch, measure, block)


def mark_when_asked(patch: Patch, measure: Measure, block: Block) -> None:
    """A shared wrapper marks a text only for the caller that asks for it, since that of another may change."""
    node, is_in_record = _content(patch, measure, block)
    if is_in_record or not isinstance(node, nodes.Name):
        raise NotThisWay("no caller can ask for the marker")
    layout, helper = measure.layout, helper_for(patch, measure, node, "list")
    with suppress(Unfixable):  # why the plain marker is refused says more
        if "parameter" in helper and split_label.passed_to(patch, node, True, layout, helper) == helper["parameter"]:
            patch.replace(node, helper["when-asked"].format(patch.codebase.code(node)))
            return _as_message(patch, measure, block)
    raise NotThisWay("no caller can ask for the marker")


def label_behind(codebase: Codebase, block: Block, stable: int) -> str:
    reading = Reading(block, Writings(codebase))
    return split_label.label_for(reading.text, _first_value(reading, stable))


def _first_value(reading: Reading, stable: int) -> int:
    """Where the first value stands that is behind a block's stable segments."""
    found = next((at for at, value in reading.values.items() if value in reading.block.segments[stable:]), None)
    if found is None:
        raise NotThisWay("its block goes on with text that is not always sent")
    return found


def _is_bare_input(codebase: Codebase, layout: Layout, block: Block) -> bool:
    """Whether a text is all that a LangChain model is called with."""
    if layout.api != "langchain" or block.message_span or block.role != "user" or len(layout.blocks) > 1:
        return False
    call = codebase.expression(layout.sink)
    return isinstance(call, nodes.Call) and [one.span for one in call.positional[:1]] == [block.span]


def _as_message(patch: Patch, measure: Measure, block: Block) -> None:
    if _is_bare_input(patch.codebase, measure.layout, block):
        editor = patch.codebase.editor(block.span.path)
        patch.wrap(
            patch.codebase.expression(block.span), lambda code: editor.data([{"role": "user", "content": Code(code)}])
        )


def _written(codebase: Codebase, block: Block, sink: Span) -> Expression:
    """What is put into a record afterwards is known by the place that it is put in, and a pair by its text."""
    if block.message_span == block.span and codebase.holding(block.span):
        return _in_pair(codebase, block, sink)
    node = codebase.expression(block.span)
    if isinstance(statement := node.parent, nodes.Assign) and statement.target is node:
        node = statement.value
    is_added = isinstance(statement := shapes.statement_of(node), nodes.Assign) and shapes.is_augmented(statement)
    if isinstance(node, Record) or node.span in codebase.by_sink or (is_added and node.parent is statement):
        raise Unfixable("the request is built by code that is not edited")
    return node


def _in_pair(codebase: Codebase, block: Block, sink: Span) -> Expression:
    """The one `(role, content)` that holds a block. Only the default kind of template may be a list of blocks."""
    longest = max(block.segments, key=lambda segment: len(segment.text))
    # A template's block has the place of its text; one that is sent as it is has that of all the messages.
    for start in (node for span in (block.span, longest.span) for node in codebase.holding(span)[-1:]):
        flow = Flow(codebase, start, lambda node: not is_pair(node.parent))
        found = [one for one in flow.expressions if is_pair(one.parent)]
        if len(found) > 1:
            found = [one for one in found if any(call.span == sink for call in Flow(codebase, one).sinks)]
        if len(found) == 1 and not codebase.index.mentions("template_format"):
            return found[0]
    raise NotThisWay("its message is put together by code that is not edited")


def _content(patch: Patch, measure: Measure, block: Block) -> tuple[Expression, bool]:
    """The expression of a block's text, and whether that is in a block's record already."""
    layout, node = measure.layout, _written(patch.codebase, block, measure.layout.sink)
    is_instructions = layout.api == "openai-responses" and (block.role == "assistant" or block.message_span is None)
    is_option = layout.api == "langchain" and block.message_span is None  # which takes only text
    if _is_bare_input(patch.codebase, layout, block) and is_text(patch.codebase, node):
        is_option = False
    if layout.api not in words.listed("apis", "blocks") or is_instructions or is_option or layout.reach == "agent":
        raise NotThisWay("that text takes no marker in this API")
    is_added_in_loop = shapes.loops_around(node) and cuts.added_to(shapes.statement_of(node))
    is_system = shapes.entries_of(node.parent).get("system") is node  # a request has one, however it is made
    if not is_system and (is_added_in_loop or patch.codebase.scope(node).is_closure):
        raise Unfixable("its block is made in a loop, so each pass would add a marker")
    if isinstance(node, nodes.Call) and shapes.last_name(node) in words.helper_names():
        raise Unfixable(f"`{shapes.last_name(node)}` marks it already")
    flow = Flow(patch.codebase, node)
    flow.check_only_sent("the block")
    flow.check_not_read_back(node)
    is_in_record = shapes.entries_of(node.parent).get("text") is node
    if is_in_record and isinstance(node.parent, nodes.Call) and not shapes.last_name(node.parent).endswith("Param"):
        raise NotThisWay("its block is made by code that is not edited")  # the SDKs' `...Param` are plain records
    return node, is_in_record


def _block(measure: Measure, code: str) -> dict[str, Data]:
    if measure.layout.api == "bedrock-converse":
        return {"text": Code(code)}
    return {"type": "input_text" if measure.layout.api == "openai-responses" else "text", "text": Code(code)}


def _marked(measure: Measure, code: str) -> list[Data]:
    dialect, marker = marker_for(measure)
    block = _block(measure, code)
    return [block, {dialect: marker}] if dialect == "cachePoint" else [{**block, dialect: marker}]


def mark_block(patch: Patch, measure: Measure, block: Block) -> None:
    codebase, (node, is_in_record) = patch.codebase, _content(patch, measure, block)
    editor = codebase.editor(node.span.path)
    if is_in_record:
        _mark_record(patch, measure, node.parent)
    elif is_text(codebase, node, filled=True):
        patch.wrap(node, lambda code: editor.data(_marked(measure, code)))
    elif is_plain(node):
        _mark_if_text(patch, measure, node, codebase.code(node))
    elif is_text(codebase, node) and all(_has_text(one, node) for one in codebase.by_sink[measure.layout.sink]):
        patch.wrap(node, lambda code: editor.data(_marked(measure, code)))
    else:
        _mark_if_text(patch, measure, node, patch.hoist(node, [block.role, "prompt"]))


def is_plain(node: Node) -> bool:
    """Whether it only reads a value, and so may be written twice."""
    return all(isinstance(one, nodes.Name | nodes.Field | nodes.Index | nodes.Literal) for one in shapes.walk(node))


def _mark_if_text(patch: Patch, measure: Measure, node: Expression, variable: str) -> None:
    """An empty block is refused, and a list is no block's text."""
    codebase, editor = patch.codebase, patch.codebase.editor(node.span.path)
    guarded = editor.if_text(variable, editor.data(_marked(measure, variable)), is_text(codebase, node))
    patch.replace(node, guarded)


def _has_text(layout: Layout, node: Node) -> bool:
    return any(block.span == node.span and any(one.text.strip() for one in block.segments) for block in layout.blocks)


def _mark_record(patch: Patch, measure: Measure, record: Node) -> None:
    dialect, marker = marker_for(measure)
    if dialect != "cachePoint":
        set_option(patch, record, dialect, marker)
    elif isinstance(record.parent, nodes.List):
        flow = Flow(patch.codebase, record)
        readers = (one for key in shapes.entries_of(record) for one in flow.asking_for(key))
        if reader := next((one for one in readers if isinstance(one, nodes.Index)), None):
            raise NotThisWay(f"the code at {patch.codebase.place(reader)} would fail on a block that is only a marker")
        marks, item = item_of(patch.codebase, record)
        patch.add(record, marks.insert(patch.codebase.editor(record.span.path).data({dialect: marker}), item))
    else:
        raise Unfixable("its blocks are listed by code that is not edited")


def _handed_on(codebase: Codebase, text: Expression, content: Expression) -> Expression:
    """A builder may give blocks in place of text, if nothing is done with its result but to send it."""
    while (call := shapes.call_of(text.parent)) and words.is_call_of("filling", call):
        text = call
    if codebase.scope(text).is_function and is_only_handed_on(codebase, text, content):
        return text
    return content


def _split(patch: Patch, measure: Measure, block: Block, stable: int) -> None:
    """The changing end of a block gets a block of its own. No character is added or lost."""
    codebase, (node, is_in_record) = patch.codebase, _content(patch, measure, block)
    reading = Reading(block, Writings(codebase))
    tail = Passage(passages.around(reading.text, _first_value(reading, stable)).start, len(reading.text.rstrip()))
    if tail.end - tail.start > passages.MAX_LENGTH:
        raise Unfixable("its block goes on with changing text, and would have to be split")
    cut, *others = cuts.cuts_for(reading, tail)
    if others or cut.unit or cut.written.text[cut.end :].strip():
        raise Unfixable("its block is put together in several places, and would have to be split there")
    may_be_blank = not any(isinstance(part, str) and part.strip() for part in cut.written.contents(cut.start, cut.end))
    origin = cut.written.root
    if origin and not is_in_record and codebase.scope(origin) is not codebase.scope(node):
        node = node if _is_bare_input(codebase, measure.layout, block) else _handed_on(codebase, origin, node)
    if not (is_in_record or is_text(codebase, node)):
        raise Unfixable("the content may be text or a list")
    pieces = Carrier(patch, Route(codebase, reading, cut), node).pieces(reading, [cut])
    end = as_code(codebase, [*pieces, *filter(None, [reading.text[tail.end :]])], node)
    rest = _unless_blank(codebase, measure, end, cut) if may_be_blank else _block(measure, end)
    editor = codebase.editor(node.span.path)
    patch.split(cut)
    if not is_in_record:
        patch.wrap(node, lambda code: editor.data([*_marked(measure, code), rest]))
        return
    record, dialect = node.parent, marker_for(measure)[0]
    if not isinstance(record.parent, nodes.List):
        raise Unfixable("its blocks are listed by code that is not edited")
    if not block.marker:
        _mark_record(patch, measure, record)
    follows = record.parent.items[record.parent.items.index(record) + bool(block.marker and dialect == "cachePoint")]
    marks, item = item_of(codebase, follows)
    patch.add(record, marks.insert(editor.data([rest])[1:-1] if isinstance(rest, Code) else editor.data(rest), item))


def _unless_blank(codebase: Codebase, measure: Measure, variable: str, cut: cuts.Cut) -> Data:
    """A block for a text that is nothing but a value. The provider refuses one that is blank."""
    values = [getattr(one, "value", one) for one in cut.written.contents(cut.start, cut.end) if isinstance(one, Node)]
    syntax = codebase.index.syntax_of(cut.written.source.path)
    form = load_table("fixes")["unless-blank"].get(syntax.name) if syntax else None
    is_added = cut.written.operands[-1:] == values and len(cut.written.operands) > 1  # only text can be added to text
    if not (form and variable.isidentifier() and len(values) == 1 and (is_added or is_text(codebase, values[0]))):
        raise Unfixable("the changing end would get a block of its own, and may be empty")
    item = codebase.editor(cut.written.source.path).data(_block(measure, variable))
    return Code(form.format(item=item, text=variable), is_spread=True)
