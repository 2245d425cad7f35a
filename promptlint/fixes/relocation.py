"""PCH101-104 and PCH201: the ways to move a changing value, from the one that gains most."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from promptlint.fixes import framework_clock, marking, reordering, user_turn
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.fixes.forms import Form, forms_for
from promptlint.fixes.meaning import takes_late_system
from promptlint.fixes.moves import Move, Subject, plans_for, subject_of
from promptlint.fixes.patch import Patch
from promptlint.fixes.user_turn import Way
from promptlint.fixes.written import Writings
from promptlint.model.findings import Finding
from promptlint.model.layout import Kind, Layout, Segment
from promptlint.providers.measure import PASSING, Measure

_NAMED_VALUES = 2
_LAST_ALREADY = "it is last in the system prompt already, and only a plain fact may leave that"


def attempts(finding: Finding, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    if row := framework_clock.row_for(*finding.subjects[0]):
        yield partial(framework_clock.moved, row, measure.layout, codebase)
        return
    if any(part.segment is finding.subjects[0].segment and measure.is_one_block(part) for part in measure.parts):
        raise Unfixable("the text would change its role")
    try:
        subject = subject_of(finding, Writings(codebase))
    except Unfixable as refusal:
        yield partial(_refuse, str(refusal))
    else:
        # A message is most often a form. A system prompt gains more if it can give up the value altogether.
        ways = (_reorderings, _moves) if subject.reading.block.section == "messages" else (_moves, _reorderings)
        for way in ways:
            yield from way(subject, measure, codebase)
    if (value := finding.subjects[0].segment) and finding.code != "PCH201":
        yield from marking.ahead_of(value, measure, codebase)


def _reorderings(subject: Subject, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    for form in forms_for(subject):
        yield partial(_reordered, form, codebase)


def _moves(subject: Subject, measure: Measure, codebase: Codebase) -> Iterator[Attempt]:
    """A row may leave the system prompt alone. Within it, it does so only if its record cannot move."""
    try:
        plans, torn = plans_for(subject, measure.layout), list[Attempt]()
    except Unfixable as refusal:
        yield partial(_refuse, str(refusal))
        return
    for moves, _ in plans:
        leaving, staying = _attempts(moves, measure, codebase)
        yield from leaving
        if any(move.leaves_its_record for move in moves):
            torn += staying
        else:
            yield from staying
    yield from torn


def _attempts(moves: Sequence[Move], measure: Measure, codebase: Codebase) -> tuple[list[Attempt], list[Attempt]]:
    """Those that take the first passage out of its message, and those that do not."""
    layout = measure.layout
    own = [move for move in moves if move.reading is moves[0].reading]
    facts = [move for move in moves if move.reading.block.section == "system" and move.is_fact]
    if layout.api == "openai-responses" and measure.history:  # the server keeps the user's message for each later turn
        facts = [move for move in facts if not move.holds(Kind.RETRIEVAL)]
    at = next(at for at, block in enumerate(layout.blocks) if block is own[0].reading.block)
    is_marked = any(block.marker and block.role == layout.blocks[at].role for block in layout.blocks[at:])
    in_role: list[tuple[Way, str]] = [(reordering.behind_marker, "to a block behind the marker")] * is_marked
    in_role += [
        (reordering.within_own_text, "behind the stable text"),
        (partial(reordering.within_own_text, to_very_end=True), "behind the stable text"),
        (reordering.behind_outer_text, "behind the stable text"),
    ]

    def attempt(*steps: tuple[Way, Sequence[Move]], goal: str) -> Attempt:
        return partial(_draft, codebase, layout, steps, goal)

    later = [move for move in moves if move not in own and move not in facts and not move.is_last]
    values = [value for move in own for value in move.reading.values_in(move.passage)]
    spoils_history = any(p.segment in values and p.kind in PASSING and measure.per_turn(p) for p in measure.parts)
    as_system = []
    if measure.turns and spoils_history and own[0].reading.block.section == "system" and takes_late_system(measure):
        as_system = [
            attempt((partial(user_turn.add_message, role="system"), own), goal="to a system message at the end")
        ]
    leaving, staying = list[Attempt](), list[Attempt]()
    if facts and facts[0] is moves[0]:
        others = [move for move in own if move not in facts and (is_marked or not move.is_last)]
        for way in user_turn.ways():
            if way is user_turn.into_a_copy:  # the model might answer a last turn that only states a fact
                leaving += as_system
            for rest, _ in in_role if others else in_role[:1]:
                steps = (way, facts), (rest, others), (reordering.within_own_text, later)
                leaving.append(attempt(*steps, goal="to the user's message"))
    leaving += as_system
    ends_system = [block for block in layout.blocks if block.section == "system"][-1:] == [layout.blocks[at]]
    if own[0].is_last and not is_marked and ends_system:
        return leaving, [partial(_refuse, _LAST_ALREADY)]
    is_cached_whole = measure.by_marker and layout.blocks[at].marker  # so no place within the block is better
    for way, goal in in_role[:1] if is_cached_whole else in_role:
        moving = own if way is reordering.behind_marker else [move for move in own if not move.is_last] or own
        staying.append(attempt((way, moving), (reordering.within_own_text, later), goal=goal))
        if len(moving) > 1 or later:
            staying.append(attempt((way, moving[:1]), goal=goal))
    return leaving, staying


def _refuse(reason: str) -> Draft:
    raise Unfixable(reason)


def _draft(codebase: Codebase, layout: Layout, steps: Sequence[tuple[Way, Sequence[Move]]], goal: str) -> Draft:
    patch = Patch(codebase)
    for way, moves in steps:
        if moves:
            way(patch, moves, layout)
    if not (texts := patch.texts()):
        raise NotThisWay("it is at the end of its own text already")
    values = (value for move in steps[0][1] for value in move.reading.values_in(move.passage))
    return Draft("move", _title(values, goal), texts)


def _reordered(form: Form, codebase: Codebase) -> Draft:
    patch = Patch(codebase)
    form.reorder(patch)
    return Draft("move", _title(form.values, "behind the stable text"), patch.texts(), only_reorders=True)


def _title(values: Iterable[Segment], goal: str) -> str:
    labels = list(dict.fromkeys(f"`{one.hole.label}`" for one in values if one.hole and one.hole.volatility.changes))
    named = " and ".join(labels) if 0 < len(labels) <= _NAMED_VALUES else "the changing values"
    return f"Move {named}, with {'its' if len(labels) == 1 else 'their'} words, {goal}"
