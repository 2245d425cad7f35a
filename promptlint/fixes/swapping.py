"""PCH201: puts the changing parts of a message behind its stable text."""

import ast
import re
from collections.abc import Sequence
from functools import partial

from promptlint.fixes import (
    additions,
    cues,
    cuts,
    destinations,
    fills,
    jinja,
    joined,
    messages,
    names,
    nesting,
    origins,
    prose,
    references,
    sharing,
    snippets,
)
from promptlint.fixes.carrying import SEPARATOR
from promptlint.fixes.code import Codebase, Unfixable, entry, last_name
from promptlint.fixes.cuts import Cut, PartOfMore, Reading
from promptlint.fixes.patch import Patch, lines_of
from promptlint.fixes.relocation import block_of
from promptlint.fixes.snippets import Piece, Value
from promptlint.fixes.written import Written
from promptlint.model.findings import Finding, Fix
from promptlint.model.layout import Block, Layout, Segment
from promptlint.model.spans import Span
from promptlint.workspace.project import PYTHON_SUFFIXES

_LEAST_STABLE = 80  # characters; less than this between two values is their label
_BEHIND_CUE = "it would land behind the cue that closes the message"


def plan(finding: Finding, codebase: Codebase) -> Fix:
    layout, value = finding.subjects[0]
    assert value and value.hole
    block = block_of(layout, value)
    read, patch = cuts.reading(block), Patch()
    behind = read.text[read.index(value) :]
    later = sum(len(s.text) for other in layout.blocks[layout.blocks.index(block) + 1 :] for s in other.segments)
    if len(behind) > max(_LEAST_STABLE, later) or prose.DOCUMENT in behind:
        nesting.at_innermost(codebase, value, partial(_within_block, finding, codebase, read, value, patch))
    else:
        _swap_blocks(codebase, layout, block, patch)
    return Fix("unsafe", f"Put `{' '.join(value.hole.label.split())}` behind the stable text", patch.edits())


def _within_block(
    finding: Finding,
    codebase: Codebase,
    read: Reading,
    value: Segment,
    patch: Patch,
    place: Span,
    inner: list[Span] | None,
) -> None:
    is_code = place.path.endswith(PYTHON_SUFFIXES)
    origin = origins.origin(codebase, place) if is_code else origins.in_file(codebase, place, read)
    text = origin.text
    is_template = cuts.atom_at(text, place) is None
    if is_template:
        text = fills.with_placeholders(text, fills.dialect_of(text.source.excerpt(place)), [])
    field = cuts.atom_at(text, place)
    if field is None:
        raise Unfixable("its placeholder is in a form that is not edited")
    if inner is not None:
        read = cuts.with_field_collapsed(text, read, value, field, inner)
    parts = joined.around(text.root) if text.root and not is_template else None
    if parts and _rearranged_parts(parts, read, value, place, patch):
        return
    taken = cuts.cut(text, read, value, field)
    if len(taken.gone) == len(text.atoms):
        _check_pointers(read, value)
        if taken.marker:
            raise Unfixable("it is an item of a list")
        if cues.start(read.text) is not None:
            raise Unfixable(_BEHIND_CUE)
        _to_end_of_parts(text, read, taken, patch)
        return
    if is_template:
        _check_only_user(finding, codebase, origin)
    _rearrange(text, read, value, taken, is_template, patch)


def _check_pointers(read: Reading, value: Segment) -> None:
    found = prose.passage(read.text, read.index(value))
    if prose.sets_the_task(read.text, found):
        raise Unfixable("it is in the sentence that sets the task")
    if word := prose.position_word(read.text, found):
        raise Unfixable(f'the text says "{word}", so its order matters')


def _check_only_user(finding: Finding, codebase: Codebase, origin: origins.Origin) -> None:
    uses = origin.starts
    stored = uses[0].statement.node if uses else None
    if origin.text.root and isinstance(stored, ast.Assign) and isinstance(target := stored.targets[0], ast.Name):
        uses = references.of_variable(codebase, uses[0].frame, target.id)
    if len(uses) > 1:
        sharing.check_all_flagged([use.frame for use in uses], finding)


def _rearranged_parts(parts: joined.Joined, read: Reading, value: Segment, place: Span, patch: Patch) -> bool:
    """Moves whole items, if there are several to move."""
    field = cuts.atom_at(parts.text, place)
    assert field is not None
    try:
        taken, last = _new_order(parts.text, read, value, cuts.cut(parts.text, read, value, field))
        if sum(len(parts.covered(one)) for one in taken) < 2:
            return False
    except Unfixable:  # one item may still be rearranged within itself
        return False
    parts.move_behind(taken, last, patch)
    return True


def _new_order(text: Written, read: Reading, value: Segment, first: Cut) -> tuple[list[Cut], int]:
    """The passages that have stable text behind them, in their order, and the atom that they go behind."""
    own = cuts.own_characters(text, read)
    _check_holds_the_rest(text, read, own, value)
    taken, end = [first], len(text.atoms)
    _check_pointers(read, value)
    for at, segment in enumerate(read.segments):
        if read.text[at] != prose.CHANGING or at <= read.index(value):
            continue
        field = next((f for span in cuts.places(segment) if (f := cuts.atom_at(text, span)) is not None), None)
        if field is None:
            raise Unfixable("the stable text holds changing values of its own")
        if not any(one.start <= field < one.end for one in taken):
            found = prose.passage(read.text, at)
            one = cuts.cut(text, read, segment, field)
            if not _is_stable_behind(read.text[found.end :]):
                end = one.start
                break
            _check_pointers(read, segment)
            taken.append(one)
    if any(one.marker and one.text[0].isdigit() for one in taken):
        raise Unfixable("it is in a numbered list")
    if not _is_stable_behind(read.text[prose.passage(read.text, read.index(value)).end :]):
        raise Unfixable("the stable text is part of the value's own sentence")
    if end == len(text.atoms):
        end = _ahead_of_cue(text, read)
    gone = {at for one in taken for at in one.gone}
    last = max((at for at in range(end) if at not in gone and not text.atoms[at].is_space), default=-1)
    if last < taken[-1].end:
        raise Unfixable("the stable text is added elsewhere")
    return taken, last


def _rearrange(text: Written, read: Reading, value: Segment, first: Cut, is_template: bool, patch: Patch) -> None:
    taken, last = _new_order(text, read, value, first)
    gone = {at for one in taken for at in one.gone}
    if is_template:
        _check_placeholders(text, taken, last)
    if len({text.atoms[at].term for at in (*gone, last)}) == 1 and text.atoms[last].term in _literals(text):
        _move_verbatim(text, taken, last, patch)
    elif is_template or not text.root or any(not atom.is_space for atom in text.atoms[last + 1 :]):
        raise Unfixable("the text is written in several literals")
    else:
        _move_to_end(text, taken, patch)


def _ahead_of_cue(text: Written, read: Reading) -> int:
    """The atom ahead of which the moved passages must stay."""
    if (cue := cues.start(text.outline())) is not None:
        return cue
    if cues.start(read.text) is not None and text.outline().rstrip().endswith(prose.STEADY):  # a field may print it
        raise Unfixable(_BEHIND_CUE)
    return len(text.atoms)


def _is_stable_behind(text: str) -> bool:
    return any(len(run) > _LEAST_STABLE or prose.DOCUMENT in run for run in text.split(prose.CHANGING))


def _literals(text: Written) -> list[int]:
    return [number for number, term in enumerate(text.terms) if term.quote] if text.root else [0]


def _check_holds_the_rest(text: Written, read: Reading, own: Sequence[bool], value: Segment) -> None:
    """Refuses if other code adds stable text behind this expression."""
    visible = [atom for atom in text.atoms if not atom.is_space]
    start = max([read.index(value), *(at for at, is_own in enumerate(own) if is_own and not read.text[at].isspace())])
    if isinstance(visible[-1].piece, str):
        added = read.text[start + 1 :]
    else:
        frame = text.root.frame if text.root else None
        local = frame.span.contains if frame and not isinstance(frame.node, ast.Module) else lambda span: False
        later = (at for at in range(start + 1, len(own)) if local(read.segments[at].span))
        added = "".join(read.text[at] for at in later if text.root and read.segments[at].span > text.root.span)
    if _is_stable_behind(added):
        raise Unfixable("more stable text is added elsewhere")


def _check_placeholders(text: Written, taken: Sequence[Cut], last: int) -> None:
    spelled = [text.source.text[atom.start : atom.end] for atom in text.atoms if isinstance(atom.piece, Value)]
    if len(spelled) > 1 and any(re.match(r"\{[:!}]", placeholder) for placeholder in spelled):
        raise Unfixable("its placeholders are filled by position")
    for start, end in (*((0, one.start) for one in taken), *(one[:2] for one in taken), (0, last + 1)):
        if not jinja.is_balanced(text.pieces(start, end)):
            raise Unfixable("it is inside a block of the template")


def _move_verbatim(text: Written, taken: Sequence[Cut], last: int, patch: Patch) -> None:
    """Within one literal, the passage moves as it is written."""
    source, atoms = text.source, text.atoms
    prefix, quote = text.terms[atoms[last].term][2:] if text.root else ("", "")
    breaks = [source.text[atom.start : atom.end] for atom in atoms if atom.piece == "\n"]
    newline = "\n" if not quote or ("\n" in breaks and len(quote) == 3) else "\\n"
    if newline != "\n" and "r" in prefix.lower():
        raise Unfixable("a raw string on one line cannot take a line break")
    moved = ""
    for one in taken:
        start = atoms[one.start].start
        margin = source.text[source.text.rfind("\n", 0, start) + 1 : start]
        moved += newline * 2 + ("" if margin.strip() else margin) + source.text[start : atoms[one.end - 1].end]
        for at in one.gone:
            patch.change(source, atoms[at].start, atoms[at].end)
    if moved.endswith((quote or '"')[0]) and last == len(atoms) - 1:
        moved += newline
    patch.change(source, atoms[last].end, atoms[last].end, moved)


def _move_to_end(text: Written, taken: Sequence[Cut], patch: Patch) -> None:
    assert text.root
    gone = {at for one in taken for at in one.gone}
    pieces: list[Piece] = [piece for one in taken for piece in (SEPARATOR, *text.pieces(one.start, one.end))]
    if any(text.atoms[at].term == len(text.terms) - 1 for at in gone):
        raise Unfixable("the text is written in several literals")
    text.remove(gone, patch, simplify=False)
    additions.add_text(text.root, pieces, patch)


def _to_end_of_parts(text: Written, read: Reading, taken: Cut, patch: Patch) -> None:
    """The passage is one element of a list that is joined, or one of a run of `append` calls."""
    root = text.root
    if root and isinstance(root.parent.node, ast.List | ast.Tuple) and root.siblings[-1] is not root.node:
        if read.text.count(prose.CHANGING) > taken.text.count(prose.CHANGING):
            raise Unfixable("several of its parts change")
        patch.remove_item(root)
        patch.add_item(root.to(root.siblings[-1]), root.text)
        return
    if root and isinstance(root.parent.node, ast.Assign | ast.AugAssign) and _to_end_of_sum(text, read, taken, patch):
        return
    if not root or not root.call or last_name(root.call.node) != "append":
        raise PartOfMore("the stable text is added elsewhere", root)
    statement = root.statement
    receiver = statement.text.partition(".append")[0]
    behind = [statement.to(node) for node in statement.siblings[statement.siblings.index(statement.node) + 1 :]]
    adding = [other for other in behind if other.text.startswith((f"{receiver}.append(", f"{receiver}.extend("))]
    if not adding or read.text.count(prose.CHANGING) > taken.text.count(prose.CHANGING):
        raise Unfixable("the stable text is added elsewhere")
    between = range(statement.end, adding[-1].end)
    for name in {last_name(variable.node) for variable in names.variables(root)}:
        if any(change.start in between for change in names.changes(root.frame, name)):
            raise Unfixable(f"`{name}` changes on the way")
    patch.remove_statement(statement, comments=True)
    patch.after(adding[-1], statement.code.text[slice(*lines_of(statement, comments=True))].strip())


def _to_end_of_sum(text: Written, read: Reading, taken: Cut, patch: Patch) -> bool:
    """The passage is one statement of a run of `+=`."""
    assert text.root
    statement = text.root.statement
    match statement.node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)):
            later = [site for site in names.changes(statement.frame, name) if site.start > statement.end]
        case _:
            return False
    last = next((s for s in map(statement.to, statement.siblings) if later and s.holds(later[-1])), None)
    if not last or not all(isinstance(site.parent.node, ast.AugAssign) for site in later):
        return False
    if read.text.count(prose.CHANGING) > taken.text.count(prose.CHANGING):
        raise Unfixable("several of its parts change")
    between = range(statement.end, last.end)
    has_exit = any(
        isinstance(node, ast.Continue | ast.Break) and statement.to(node).start in between
        for node in ast.walk(statement.frame.node)
    )
    if has_exit or any(site.start in between for site in names.reads(statement.frame, name)):
        raise Unfixable(f"`{name}` is used before it is complete")
    pieces = text.pieces(taken.start, taken.end)
    for used in snippets.names_in(pieces):
        if any(change.start in between for change in names.changes(statement.frame, used)):
            raise Unfixable(f"`{used}` changes on the way")
    cuts.take_out(text, [taken], False, patch)
    patch.after(last, f"{name} += {snippets.string([SEPARATOR, *pieces], statement.code.quote)}")
    return True


def _swap_blocks(codebase: Codebase, layout: Layout, block: Block, patch: Patch) -> None:
    """The value's block, or its message, goes behind the stable ones that follow it in the same list."""
    stable = []
    for other in layout.blocks[layout.blocks.index(block) + 1 :]:
        if other.kind != "text" or other.role != block.role or prose.CHANGING in cuts.reading(other).text:
            break
        stable.append(other)
    if not stable:
        raise Unfixable("the stable text is in a message of another role, or has changing values of its own")
    if cues.closes(stable[-1]):
        raise Unfixable(_BEHIND_CUE)
    texts = [cuts.reading(one).text for one in (block, *stable)]
    if word := prose.position_word("\n\n".join(texts), prose.Passage(0, len(texts[0]))):
        raise Unfixable(f'the text says "{word}", so its order matters')
    first, last = codebase.at(block.span), codebase.at(stable[-1].span)
    display = next((site for site in first.ancestors() if site.holds(last)), None)
    if not display or not isinstance(display.node, ast.List):
        raise Unfixable("the two parts are not written in one list")
    items = [display.to(node) for node in display.node.elts]
    moving, target = (next(item for item in items if item.holds(site)) for site in (first, last))
    if entry(moving, *destinations.MARKER_KEYS) or (messages.role(moving) and block.marker):
        raise Unfixable("its block has a marker")
    following = items[items.index(target) + 1 :]
    target = following[0] if following and entry(following[0], "cachePoint") else target
    patch.remove_item(moving)
    patch.add_item(target, moving.text)
