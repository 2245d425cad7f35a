"""PCH401 and PCH402: puts a marker at the end of the stable text, and splits its block if that goes on."""

import ast
from collections.abc import Sequence

from promptlint.checks import advice
from promptlint.config.settings import Settings
from promptlint.fixes import cuts, messages, names, nesting, prose, sharing, snippets, written
from promptlint.fixes.code import Codebase, Site, Unfixable, entry, key_of, last_name
from promptlint.fixes.patch import Patch
from promptlint.model.findings import Finding, Fix
from promptlint.model.layout import Block, Kind, Layout, MarkerDialect, Segment, Volatility
from promptlint.model.spans import Span
from promptlint.providers.measure import Measure, Part, measure, size

_MAX_HOPS = 8
_MARKERS: dict[MarkerDialect, str] = {
    "cache_control": '{"type": "ephemeral"}',
    "cachePoint": '{"type": "default"}',
    "prompt_cache_breakpoint": '{"mode": "explicit"}',
}


def plan(finding: Finding, codebase: Codebase, settings: Settings) -> Fix:
    """Each request that the finding covers must call for the same edits."""
    layouts = {id(subject.layout): subject.layout for subject in finding.subjects}.values()
    fixes = {_for_request(measure(layout, settings), finding, codebase) for layout in layouts}
    if len(fixes) > 1:
        raise Unfixable("its callers need the marker in different places")
    return fixes.pop()


def _for_request(measured: Measure, finding: Finding, codebase: Codebase) -> Fix:
    layout, dialect, patch = measured.layout, advice.dialect(measured), Patch()
    if layout.reach != "request" or layout.api == "gemini":
        raise Unfixable("a framework builds the request")
    block, split_at = _end_of_stable_text(measured)
    if block.section not in measured.model.marker_sections or block.section == "tools" or block.kind != "text":
        raise Unfixable("the stable text does not end in a block that is written out here")
    content = codebase.at(block.span)
    if isinstance(assignment := content.parent.node, ast.Assign) and content.node in assignment.targets:
        content = content.to(assignment.value)
    builder = _builder_text(content, split_at, codebase) if split_at and not block.marker else None
    if builder is None:
        _check_content(content, layout.sink, finding, codebase)
    old = [mark.marker for mark in measured.marks if mark.marker]
    if len(old) > 1 or (old and old[0].dialect != dialect):
        raise Unfixable("it has several markers")
    marker = snippets.requoted(_MARKERS[dialect], content.code.quote)
    if old:
        marker = _remove(codebase.at(old[0].span), dialect, block.marker == old[0], content, patch)
    texts = [content.text]
    if split_at:
        texts = _halves(builder or content, block, split_at, patch)
    _mark(content, texts, marker, dialect, layout, patch, builder or content)
    if measured.marks and not old:  # or the default breakpoint would still write the changing text
        _switch_off_default(codebase.at(layout.sink), patch)
    action = "Split off the stable text, and mark it" if split_at else "Mark the end of the stable text"
    return Fix("unsafe", f"{action} with `{dialect}`{', in place of the later marker' * bool(old)}", patch.edits())


def _end_of_stable_text(measured: Measure) -> tuple[Block, Segment | None]:
    """The block to mark, and the value to split it at."""
    change, shared = measured.first_change, measured.shared
    if change and size(part for part in shared if part.block is change.block).middle >= measured.tenth:
        return change.block, change.segment
    whole = [part for part in shared if not change or part.block is not change.block]
    # A short closing message is not worth the risk that it differs, and an unknown value may.
    while whole and (block := whole[-1].block).section == "messages":
        own = [part for part in whole if part.block is block]
        if size(own).middle >= measured.tenth or not measured.may_fill_floor(size(whole[: -len(own)])):
            break
        del whole[-len(own) :]
    if not whole or not measured.may_fill_floor(size(whole)):
        raise Unfixable("the stable text does not end with a block")
    return whole[-1].block, _closing_unknown(whole, measured)


def _closing_unknown(parts: Sequence[Part], measured: Measure) -> Segment | None:
    """A value near the end of a long block that may change. Were it marked, no call might ever read the entry."""
    for at, part in enumerate(parts):
        is_unknown = part.hole and part.hole.volatility is Volatility.UNKNOWN and part.hole.kind is not Kind.DOCUMENT
        if is_unknown and part.block is parts[-1].block and size(parts[at:]).middle < measured.tenth:
            own = size(ahead for ahead in parts[:at] if ahead.block is part.block)
            if own.middle >= measured.tenth and measured.may_fill_floor(size(parts[:at])):
                return part.segment
    return None


def _check_content(content: Site, sink: Span, finding: Finding, codebase: Codebase) -> None:
    """Too many markers, or one on empty text, are rejected. One on changing text costs more than none."""
    for site, _ in names.branches(content):
        if not isinstance(site.node, ast.If | ast.IfExp | ast.Try) and not site.span.contains(sink):
            raise Unfixable("its block is made in a loop, so each pass would add a marker")
    bound = [site.parent.node for site in names.bindings(content.frame, last_name(content.node))]
    values = [getattr(statement, "value", None) for statement in bound]
    is_empty = any(isinstance(value, ast.Constant) and not value.value for value in values)
    if is_empty and not any(isinstance(statement, ast.AugAssign) for statement in bound):
        raise Unfixable(f"`{content.text}` may be empty")
    sharing.check_callers_flagged(content, finding, codebase)


def _builder_text(content: Site, value: Segment, codebase: Codebase) -> Site | None:
    """The text in another function that becomes the content, untouched and untyped, so that blocks can stand for it."""
    if not value.span.path.endswith(".py") or key_of(content) == "text":
        return None
    code = codebase.code(value.span.path)
    literal = code.string_around(value.span) or code.at(value.span)
    root = site = written.whole_sum(literal) if literal else None
    for _ in range(_MAX_HOPS):
        if not root or not site or root.frame == content.frame or _is_typed(site):
            return None
        if site == content:
            return root
        site = nesting.only_use(codebase, site)
    return None


def _is_typed(site: Site) -> bool:
    bound = names.bindings(site.frame, last_name(site.node)) if isinstance(site.node, ast.Name) else []
    annotated = [site.parent.node, *(binding.node for binding in bound)]
    is_declared = isinstance(site.parent.node, ast.Return) and getattr(site.frame.node, "returns", None)
    return bool(is_declared) or any(getattr(node, "annotation", None) for node in annotated)


def _remove(value: Site, dialect: MarkerDialect, on_same_block: bool, content: Site, patch: Patch) -> str:
    """Takes a marker away. Returns its settings, such as a lifetime."""
    value = entry(value, dialect) or value
    if key_of(value) != dialect or value.frame != content.frame:
        raise Unfixable("the marker is set elsewhere")
    if dialect == "cachePoint":
        if not isinstance(value.parent.parent.node, ast.List):
            raise Unfixable("the marker is set elsewhere")
        patch.remove_item(value.parent)
    elif not on_same_block:
        patch.remove_item(value.parent if isinstance(value.parent.node, ast.keyword) else value)
    elif value.parent != content.parent:
        raise Unfixable("the marker is set elsewhere")
    return value.text


def _halves(content: Site, block: Block, value: Segment, patch: Patch) -> list[str]:
    """Code for the text ahead of a value's line, and for the rest. Together they give the same characters."""
    root = names.only_value(content) or content
    text, read = written.of_expression(root), cuts.reading(block)
    field = next((at for span in cuts.places(value) if (at := cuts.atom_at(text, span)) is not None), None)
    if field is None or cuts.atom_at(text, value.span) is None or len(text.atoms) < 2:
        raise Unfixable("the text is put together elsewhere, and would have to be split there")
    try:
        at = cuts.first_atom(text, read, value, field, prose.passage(read.text, read.index(value)))
    except Unfixable:
        at = field
    is_bare = not text.outline()[at or field :].replace(prose.STEADY, "").strip()
    if is_bare and value.hole and value.hole.volatility is Volatility.UNKNOWN:
        raise Unfixable(f"`{value.hole.label}` may be empty, and a block may not")
    halves = text.split(at or field)
    if root == content:
        return halves
    name = last_name(content.node)
    if root.frame != content.frame or len(names.reads(root.frame, name)) > 1:
        raise Unfixable(f"`{name}` has other uses")
    rest = names.fresh(f"{name}_rest", root.code)
    bracketed = root.code.text[root.statement.start : root.start].rstrip().endswith("(")
    patch.replace(root, halves[0] if bracketed else snippets.whole(halves[0]))
    patch.after(root.statement, f"{rest} = {snippets.whole(halves[1])}")
    return [name, rest]


def _mark(
    content: Site,
    texts: Sequence[str],
    marker: str,
    dialect: MarkerDialect,
    layout: Layout,
    patch: Patch,
    text_site: Site,
) -> None:
    quote, holder = content.code.quote, content.parent
    kind = "input_text" if layout.api == "openai-responses" else "text"
    opening = snippets.requoted('{"text": ' if dialect == "cachePoint" else f'{{"type": "{kind}", "text": ', quote)
    setting = f"{quote}{dialect}{quote}: {marker}"
    blocks = [f"{opening}{text}}}" for text in texts]
    if dialect == "cachePoint":
        blocks.insert(1, f"{{{setting}}}")
    else:
        blocks[0] = f"{opening}{texts[0]}, {setting}}}"
    if key_of(content) == "text" and isinstance(holder.node, ast.Dict):
        _in_list(content, texts, blocks, setting, dialect, patch)
    elif dialect != "cachePoint" and _takes_blocks(content, layout):
        patch.replace(text_site, snippets.display(blocks, text_site))
    else:
        raise Unfixable("its text is in a form that takes no marker")


def _in_list(content: Site, texts: Sequence[str], blocks: list[str], setting: str, dialect: str, patch: Patch) -> None:
    """The text is already that of a block."""
    block = content.parent
    assert isinstance(block.node, ast.Dict)
    if len(blocks) == 1:
        last = block.to(block.node.values[-1])
        patch.add_item(block.to(block.node.keys[-1] or last.node), setting, last.end)
        return
    display = block.parent
    if not isinstance(display.node, ast.List) or set(map(key_of, map(block.to, block.node.values))) - {
        "type",
        "text",
        dialect,
    }:
        raise Unfixable("its block is not written in a list")
    items = [display.to(node) for node in display.node.elts]
    if "#" not in display.text.replace(content.text, "") and all(
        item == block or patch.removes(item) for item in items
    ):
        patch.replace(display, snippets.display(blocks, display))
    else:
        own_line = block.span.column == len(block.indent) + 1
        patch.replace(block, (f",\n{block.indent}" if own_line else ", ").join(blocks))


def _takes_blocks(content: Site, layout: Layout) -> bool:
    if key_of(content) == "system" or _is_only_system_entry(content):
        return layout.api in ("anthropic", "bedrock-invoke") and (not content.call or content.call.span == layout.sink)
    message = content.call or content.parent
    return bool(messages.role(message)) and messages.content(message) == content


def _is_only_system_entry(content: Site) -> bool:
    """Whether it is set as `options["system"]`, which nothing else reads as a string."""
    match content.parent.node:
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value="system"))]):
            reads = [read for read in names.reads(content.frame, name) if read.statement != content.parent]
            return all(_is_unpacked(read) or _sets_another_key(read) for read in reads)
    return False


def _is_unpacked(options: Site) -> bool:
    return isinstance(options.parent.node, ast.keyword) and not options.parent.node.arg


def _sets_another_key(options: Site) -> bool:
    match options.parent.node:
        case ast.Subscript(slice=ast.Constant(value=key), ctx=ast.Store()):
            return key != "system"
    return False


def _switch_off_default(call: Site, patch: Patch) -> None:
    if not isinstance(call.node, ast.Call) or not call.node.keywords or entry(call, "prompt_cache_options"):
        raise Unfixable("the call's cache options are set elsewhere")
    option = snippets.requoted('prompt_cache_options={"mode": "explicit"}', call.code.quote)
    patch.add_item(call.to(call.node.keywords[-1]), option)
