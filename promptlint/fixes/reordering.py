"""Moves passages behind the stable text, without a change of role."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, takewhile

from promptlint.fixes import additions, folding, words
from promptlint.fixes.carrying import Carrier
from promptlint.fixes.cuts import Cut
from promptlint.fixes.editor import Code, Data, NotThisWay, Piece, Printed, Unfixable
from promptlint.fixes.fills import BY_POSITION
from promptlint.fixes.moves import Move, passes_most
from promptlint.fixes.patch import Patch, as_code, item_of
from promptlint.fixes.sentences import GAP, ITEM
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Reading, Written
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Node
from promptlint.model.layout import Block, Layout


def within_own_text(patch: Patch, moves: Sequence[Move], layout: Layout, to_very_end: bool = False) -> None:
    """Nothing is carried: the text has the same values afterwards, whoever else uses it."""
    for written, group in groupby(moves, lambda move: None if move.cuts[-1].unit else move.cuts[0].written):
        own = list(group)
        if written is None:
            for move in own:
                _move_units(patch, move, layout)
        elif any(len(move.cuts) > 1 for move in own):
            raise Unfixable("its sentence is put together in several places")
        else:
            index = _end_in(written, own[0].reading, own[0].goal, to_very_end)
            own = [move for move in own if written.text[move.cuts[0].end : index].strip()]
            if own:
                _check_passes_most(own[0])
                own[0].route.check_sent_whole()
                _put(patch, written, index, [as_written(patch, move.cuts[0]) for move in own], own[0])
                for move in own:
                    patch.cut(move.cuts[0])


def _check_passes_most(move: Move) -> None:
    reading, written = move.reading, move.cuts[0].written
    ways = (folding.way_of(reading, value) for value in reading.values_in(move.passage))
    outer = {text for way in ways if written in way for text in way[way.index(written) + 1 :]}
    stop = min((at for text in outer for at in reading.own(text, move.passage.end, move.goal)), default=move.goal)
    if not passes_most(reading.text, move.passage.end, stop, move.goal):
        raise NotThisWay("the stable text is added to its own by other code")


def behind_outer_text(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    """To the end of the last text on the way that adds stable text, or of the last block of the same role."""
    first, codebase = moves[0], patch.codebase
    last = _stable_run(layout, first.reading.block)[-1]
    if last is first.reading.block and first.is_last:
        raise NotThisWay("it is behind the stable text already")
    if last is first.reading.block:
        stops = takewhile(lambda stop: not isinstance(stop, nodes.Record), first.route.stops)
        texts = [stop for stop in stops if _adds_text(stop) and is_text(codebase, stop)]
        if not texts or first.reading.writings.of(texts[-1]) is first.cuts[0].written:
            raise NotThisWay("it is at the end of its own text already")
        reading, goal, node = first.reading, first.goal, texts[-1]
    else:
        reading, node = Reading(last, first.reading.writings), codebase.expression(last.span)
        goal = len(reading.text)
    written = reading.writings.of(node)
    if not is_text(codebase, node) or is_template(reading, written):
        raise Unfixable("the text that it would follow is put together by code that is not edited")
    assert written.root
    moved = [
        as_written(patch, move.cuts[0])
        if [cut.written for cut in move.cuts] == [written]
        else Carrier(patch, move.route, written.root, last is first.reading.block).pieces(move.reading, move.cuts)
        for move in moves
    ]
    _put(patch, written, _end_in(written, reading, goal, True), moved, first)
    take_out(patch, moves)


def behind_marker(patch: Patch, moves: Sequence[Move], layout: Layout) -> None:
    """To a block of its own, at the end of the list that has the marker."""
    last = _stable_run(layout, moves[0].reading.block, through_values=True)[-1]
    add_block(patch, moves, patch.codebase.expression(last.span).parent)


def add_block(patch: Patch, moves: Sequence[Move], record: Node) -> None:
    """A block like this one, at the end of its list."""
    if not (isinstance(record.parent, nodes.List) and "text" in shapes.entries_of(record)):
        raise NotThisWay("its blocks are listed by code that is not edited")
    marks, item = item_of(patch.codebase, record.parent.items[-1])
    kind = {
        key: text
        for key, value in shapes.entries_of(record).items()
        if key == "type" and (text := shapes.text_of(value))
    }
    code = as_code(patch.codebase, carried(patch, moves, record.parent, alone=True), record)
    patch.add(record, marks.insert(patch.codebase.editor(record.span.path).data({**kind, "text": Code(code)}), item))


def carried(patch: Patch, moves: Sequence[Move], goal: Node, alone: bool = False) -> list[Piece]:
    """Takes passages out, and gives their text. `alone`, it will be all of a block, and so must not be empty."""
    pieces: list[Piece] = []
    for move in moves:
        if alone:
            _check_not_empty(patch, move)
        pieces += [GAP] * bool(pieces) + Carrier(patch, move.route, goal).pieces(move.reading, move.cuts)
    take_out(patch, moves)
    return pieces


def appended(patch: Patch, moves: Sequence[Move], goal: Node) -> list[Piece]:
    """Takes passages out, and gives them as paragraphs for the end of a text. One that is not built adds nothing."""
    editor, pieces = patch.codebase.editor(goal.span.path), list[Piece]()
    for move in moves:
        carrier = Carrier(patch, move.route, goal)
        if carrier.is_optional(move.cuts):
            pieces.append(Printed(carrier.optional(move.reading, move.cuts, lambda own: editor.text([GAP, *own]), "")))
        else:
            pieces += [GAP, *carrier.pieces(move.reading, move.cuts)]
    take_out(patch, moves)
    return pieces


def as_last_items(patch: Patch, moves: Sequence[Move], goal: Node, item: Callable[[Code], Data]) -> Data:
    """Takes passages out, and gives an item that holds them, or what spreads to none if they are not built."""
    codebase, (first, *others) = patch.codebase, moves
    carrier = Carrier(patch, first.route, goal)
    if others or not carrier.is_optional(first.cuts):
        return item(Code(as_code(codebase, carried(patch, moves, goal, alone=True), goal)))

    def spell(pieces: list[Piece]) -> str:
        return codebase.editor(goal.span.path).data([item(Code(as_code(codebase, pieces, goal)))])

    _check_not_empty(patch, first)
    name = carrier.optional(first.reading, first.cuts, spell, [])
    take_out(patch, moves)
    return Code(name, is_spread=True)


def _check_not_empty(patch: Patch, move: Move) -> None:
    if not any(map(_has_words, move.cuts)) and not _is_filled(patch, move.cuts[0]):
        raise Unfixable("it would get a block of its own, and may be empty")


def take_out(patch: Patch, moves: Sequence[Move]) -> None:
    for move in moves:
        for cut in move.cuts:
            patch.cut(cut)


def is_template(reading: Reading, written: Written) -> bool:
    """Whether a text is filled in later, so that a value which is put into it would be read as a template too."""
    spots = (reading.spot(at) for at in reading.values)
    return any(
        spot and spot.written is written and isinstance(next(written.contents(spot.start, spot.end)), str)
        for spot in spots
    )


def _has_words(cut: Cut) -> bool:
    return any(isinstance(part, str) and part.strip() for part in cut.written.contents(cut.start, cut.end))


def _is_filled(patch: Patch, cut: Cut) -> bool:
    values = (getattr(part, "value", part) for part in cut.written.contents(cut.start, cut.end))
    return any(isinstance(value, Node) and is_text(patch.codebase, value, filled=True) for value in values)


def _adds_text(node: Node) -> bool:
    if isinstance(node, nodes.Call):
        return not words.is_call_of("trimming", node)
    is_augmented = isinstance(node.parent, nodes.Assign) and shapes.is_augmented(node.parent)
    is_target = getattr(getattr(node.parent, "parent", None), "target", None) is node
    if isinstance(node, nodes.Name):  # after `+=`, only the variable holds the whole text
        return not is_target and not isinstance(node.parent, nodes.Field)
    return isinstance(node, nodes.Interpolation | nodes.Operator) and not is_augmented


def _stable_run(layout: Layout, block: Block, through_values: bool = False) -> list[Block]:
    """A block, and those of its role that follow it and do not change."""

    def goes_on(other: Block) -> bool:
        is_stable = not any(one.hole and one.hole.volatility.changes for one in other.segments)
        return other.role == block.role and other.kind == "text" and (is_stable or through_values)

    at = next(at for at, other in enumerate(layout.blocks) if other is block)
    return [block, *takewhile(goes_on, layout.blocks[at + 1 :])]


def _end_in(written: Written, reading: Reading, goal: int, to_very_end: bool) -> int:
    """The place in a text that is the end of its block's stable text, or else the text's own end."""
    stable_end = len(reading.text[:goal].rstrip())
    behind = reading.own(written, stable_end, len(reading.text)) if reading.text[goal:].strip() else []
    if behind and (spot := reading.spot(behind[0])):
        return _past_list(written.text, len(written.text[: spot.start].rstrip()))
    own = reading.own(written, 0, stable_end)
    if written.root is None and own and not to_very_end and (spot := reading.spot(own[-1])):
        return len(written.text[: spot.end].rstrip())  # a file may hold more than this text
    return len(written.text.rstrip())


def _past_list(text: str, index: int) -> int:
    """A place between two items becomes the end of their list. The changing item ends the prefix either way."""
    items = takewhile(ITEM.match, text[index:].split("\n")[1:])
    rest = "\n".join([text[index:].partition("\n")[0], *items]).rstrip()
    is_between = ITEM.match(text[:index].rpartition("\n")[2]) and "\n" in rest
    return index + len(rest) if is_between and "{%" not in rest else index  # a tag may open a condition


def _check_order_is_free(patch: Patch, cut: Cut) -> None:
    """The values of a text are worked out from its start, so one that moves must leave nothing for a later one."""
    own, later = (
        [one for one in cut.written.contents(*stretch) if isinstance(one, Node)]
        for stretch in ((cut.start, cut.end), (cut.end, len(cut.written.text)))
    )
    if not own or not later:
        return
    scope = patch.codebase.scope(own[0])
    bindings = (one for name, some in scope.bindings.items() if name[0] != "$" for one in some)
    takes = (any(words.is_call_of("consuming", call) for call in shapes.calls_in(some)) for some in (own, later))
    if all(takes) or any(value.span.contains(one.span) for one in bindings for value in own):
        raise Unfixable("a later value depends on its being worked out first")


def check_ends_its_list(reading: Reading, written: Written, index: int) -> None:
    """Other code may add items to the list that a text ends in."""
    own = reading.own(written, 0, len(reading.text))
    if own and not written.text[index:].strip() and (ahead := reading.text[: own[-1] + 1].rstrip()):
        following = re.match(r"[ \t]*\n(.*)", reading.text[len(ahead) :])
        if following and ITEM.match(following[1]) and ITEM.match(ahead.rpartition("\n")[2]):
            raise NotThisWay("other code goes on with the list that it would follow")


def as_written(patch: Patch, cut: Cut) -> list[Piece]:
    _check_order_is_free(patch, cut)
    pieces: list[Piece] = []
    for part in cut.written.contents(cut.start + cut.bullet, cut.end):
        if isinstance(part, nodes.Placeholder):
            start, end, format = patch.codebase.editor(part.span.path).printed(part)
            pieces.append(Printed(cut.written.source.text[start:end], format))
        elif isinstance(part, str):
            pieces.append(part)
        elif getattr(part, "awaited", False):
            raise Unfixable("its value cannot be computed elsewhere")
        else:
            pieces.append(Printed(patch.codebase.code(part), is_text=is_text(patch.codebase, part)))
    if BY_POSITION.search(cut.written.text, cut.start, cut.end) and BY_POSITION.search(cut.written.text, cut.end):
        raise Unfixable("its template is filled by position")
    return pieces


def _put(patch: Patch, written: Written, index: int, texts: Sequence[list[Piece]], first: Move) -> None:
    check_ends_its_list(first.reading, written, index)
    margin = margin_for(first.cuts[0], written, index)
    ends_line = index == len(written.text) and first.reading.text.endswith("\n")
    pieces: list[Piece] = []
    for text in texts:
        pieces += [("\n" if ends_line and not pieces else GAP) + margin, *text]
    patch.insert(written, index, pieces)
    patch.landing = patch.landing or written.root


def margin_for(cut: Cut, written: Written, index: int) -> str:
    """Of a passage that is put at a place in a text: its own, or else the least of the lines there."""
    if cut.written is written and not cut.bullet and not written.text[: cut.start].rpartition("\n")[2].strip():
        return written.margin(cut.start)
    lines = [line for line in written.text[:index].split("\n")[1:][-20:] if line.strip()]
    return min((line[: len(line) - len(line.lstrip())] for line in lines), key=len, default="")


def _move_units(patch: Patch, move: Move, layout: Layout) -> None:
    """Whole items of a list, or whole statements of a run, change places with their comments and their condition."""
    units = [cut.unit for cut in move.cuts if cut.unit]
    if isinstance(units[-1], nodes.Statement):
        additions.move_down(patch, move)
        return
    if len(units) < len(move.cuts):
        raise Unfixable("its sentence is put together in several places")
    holder = units[0].parent
    assert isinstance(holder, nodes.List)
    if move.is_last:
        last = _stable_run(layout, move.reading.block)[-1]
        items = [item for item in holder.items if item.span.contains(last.span)]
    else:
        items = [item for item in holder.items if not move.is_in_tail(item)]
    if not items or items[-1].span <= units[-1].span or any(unit.parent is not holder for unit in units):
        raise NotThisWay("it would have to pass a block of another role or kind, or one that other code lists")
    marks, item = item_of(patch.codebase, items[-1])
    for unit in units:
        start, end = item_of(patch.codebase, unit)[1]
        patch.add(unit, marks.insert(marks.text[start:end], item, is_copy=True, comments=marks.comments_on(start, end)))
        patch.remove(unit)
    patch.landing = holder
