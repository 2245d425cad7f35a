"""PCH101 to PCH104: moves a value, with its line or label, from the prefix to the end of the request."""

import ast
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from promptlint.fixes import (
    additions,
    carrying,
    cuts,
    destinations,
    extraction,
    fills,
    jinja,
    joined,
    nesting,
    origins,
    pairs,
    prose,
    sharing,
    snippets,
)
from promptlint.fixes.carrying import SEPARATOR, Cargo, TooEarly
from promptlint.fixes.code import Codebase, Site, Unfixable, is_string, last_name
from promptlint.fixes.cuts import Cut, PartOfMore, Reading
from promptlint.fixes.patch import Patch
from promptlint.fixes.routes import Route, Trail, routes
from promptlint.fixes.snippets import Piece, Value
from promptlint.fixes.written import Written
from promptlint.model.findings import Finding, Fix
from promptlint.model.layout import Block, Hole, Kind, Layout, Segment
from promptlint.model.spans import Span
from promptlint.workspace.project import Project

_KIND_NAMES = {Kind.CLOCK: "time", Kind.DATE: "date", Kind.RANDOM: "request"}
_PROMPT_TEMPLATES = ("from_messages", "ChatPromptTemplate")


class _Excision(NamedTuple):
    text: Written
    place: Span  # of the value in that text
    cuts: list[Cut]
    routes: list[Route]
    placeholder: str  # as the template writes it; empty for a value that is no placeholder
    patch: Patch
    project: Project


def plan(finding: Finding, codebase: Codebase, others: Sequence[Finding]) -> Fix:
    try:
        return _plan(finding, codebase, others, late=False)
    except TooEarly:
        return _plan(finding, codebase, others, late=True)


def _plan(finding: Finding, codebase: Codebase, others: Sequence[Finding], late: bool) -> Fix:
    layout, value = finding.subjects[0]
    finding = replace(finding, subjects=tuple(one for one in finding.subjects if _same_source(one.segment, value)))
    assert value and value.hole
    block = block_of(layout, value)
    if block.section == "tools":
        raise Unfixable("it is part of a tool's definition")
    if layout.reach == "template":
        raise Unfixable("no code was seen to load this file")
    repeats = [segment for other, segment in finding.subjects if other is layout and segment]
    excision = _excise(codebase, layout, block, repeats)
    finding = sharing.with_peers(finding, others, excision.place)
    layouts = list({id(subject.layout): subject.layout for subject in finding.subjects}.values())
    sharing.check_all_flagged([_outermost(route.trail)[-1].site.frame for route in excision.routes], finding)
    is_wrapped = excision.place != value.span and excision.placeholder
    name = _name(excision.cuts[0].text, value.hole, excision.placeholder if is_wrapped else value.hole.label)
    goals = [destinations.destination(route, layouts, late) for route in excision.routes]
    deliveries = pairs.within_builder(list(zip(excision.routes, goals, strict=True)))
    excision = excision._replace(routes=[route for route, _ in deliveries])
    for route, goal in deliveries:
        _deliver(route, excision, name, goal)
    place = " or ".join(dict.fromkeys(map(destinations.described, goals)))
    label = " ".join(value.hole.label.split())
    return Fix("unsafe", f"Move `{label}` and its line to {place}", excision.patch.edits())


def _name(passage: str, value: Hole, spelling: str) -> str:
    """For the variable or the function that holds a passage: after its label, or else its value."""
    spelled = re.findall("[a-z]+", spelling.lower().split("(")[0])[-2:]
    words = prose.title(passage) or _KIND_NAMES.get(value.kind, "").split() or spelled
    return "_".join([word for word in words if word not in ("self", "context")] or ["request"]) + "_context"


def block_of(layout: Layout, segment: Segment) -> Block:
    return next(block for block in layout.blocks if segment in block.segments)


def _excise(codebase: Codebase, layout: Layout, block: Block, values: Sequence[Segment]) -> _Excision:
    """Cuts at the innermost place that holds the whole passage."""
    value = values[0]
    assert value.hole
    if any(other not in block.segments for other in values):
        raise Unfixable("the value is printed in several blocks")
    return nesting.at_innermost(codebase, value, partial(_excise_at, codebase, layout, cuts.reading(block), values))


def _excise_at(
    codebase: Codebase, layout: Layout, read: Reading, values: Sequence[Segment], place: Span, inner: list[Span] | None
) -> _Excision:
    origin = origins.origin(codebase, place)
    text, placeholder, found = origin.text, "", None
    if cuts.atom_at(text, place) is None:
        placeholder = text.source.excerpt(place)
        found = [route for start in origin.starts for route in routes(codebase, start, origin.loader)]
        text = _as_template(text, placeholder, found)
    field = cuts.atom_at(text, place)
    if field is None:
        raise Unfixable("its placeholder is in a form that is not edited")
    if inner is not None:
        read = cuts.with_field_collapsed(text, read, values[0], field, inner)
    parts = None
    try:
        taken = _cuts(text, read, values, place)
    except PartOfMore as error:
        if placeholder or not text.root or not (parts := joined.around(text.root)):
            raise
        try:
            text, taken = parts.text, _cuts(parts.text, read, values, place)
        except PartOfMore:
            raise error from None
    if prose.gives_the_role(read.text, taken[0].text):
        raise Unfixable("it is in the sentence that gives the model its role")
    alone = len("".join(read.text.split())) <= sum(len("".join(one.text.split())) for one in taken)
    if alone and sum(block.section == "system" for block in layout.blocks) < 2:
        raise Unfixable("its sentence is all of the prompt")
    patch = Patch()
    if parts:
        parts.remove(taken, patch)
    else:
        cuts.take_out(text, taken, alone, patch)
    found = found or routes(codebase, origin.starts[0])
    return _Excision(text, place, taken, found, placeholder, patch, codebase.project)


def _cuts(text: Written, read: Reading, values: Sequence[Segment], place: Span) -> list[Cut]:
    """A passage for each time that the value is printed. The first is at `place`."""
    taken: list[Cut] = []
    for value in (values[0], *(again for again in values[1:] if again in read.segments)):
        field = cuts.atom_at(text, value.span if taken else place)
        if field is None:
            raise Unfixable("the value is printed in several places")
        if not any(one.start <= field < one.end for one in taken):
            taken.append(cuts.cut(text, read, value, field))
    return taken


def _as_template(text: Written, placeholder: str, found: Sequence[Route]) -> Written:
    used = [fills.fill_on(route.trail, placeholder) for route in found]
    dialects = {fill.dialect if fill else fills.dialect_of(placeholder) for fill in used}
    if len(dialects) > 1:
        raise Unfixable("the template is filled in different ways")
    return fills.with_placeholders(text, dialects.pop(), [call for fill in used if fill for call in fill.calls])


def _outermost(trail: Trail) -> Trail:
    """Without the steps inside wrappers."""
    return trail[: next((at for at, step in enumerate(trail) if step.how == "passed"), None)]


def _deliver(route: Route, excision: _Excision, name: str, goal: destinations.Destination) -> None:
    """Adds the passage to one request."""
    patch, trail = excision.patch, _outermost(route.trail)
    start, pieces = _passage(route, excision, goal)
    if any(isinstance(piece, Value) and snippets.assigns(piece.code) for piece in pieces):
        raise Unfixable("its line also sets a variable")
    if start >= len(trail):
        raise Unfixable("the template is filled in by the function that sends it")
    fills.check_untouched(route.trail, start, pieces)
    cargo, steps = Cargo(pieces, trail[start].site, name, excision.cuts[0].is_conditional), list[Site]()
    for previous, step in zip(trail[start:], trail[start + 1 :], strict=False):
        if step.how == "within":
            steps.append(step.site)
            continue
        if step.how == "shared":
            cargo = carrying.shared_with(step.site, cargo, previous.site, patch)
        else:
            exits = [
                (before.site.statement, after.site)
                for other in excision.routes
                for before, after in zip(other.trail, other.trail[1:], strict=False)
                if after.how == "returned" and before.site.frame == previous.site.frame
            ]
            returns, callers = map(set, zip(*exits, strict=True))
            cargo = extraction.returned_to(step.site, cargo, steps, returns, callers, patch)
        steps = []
    if not cargo.site.frame.holds(goal.site):
        raise Unfixable("the user's message is built elsewhere")
    needs_name = goal.how != "text" and cargo.optional
    # What becomes of the finished list is no condition on the passage.
    if route.rest.statement.start > goal.site.statement.start:
        steps = [step for step in steps if step.statement != route.rest.statement or carrying.inner_branches(step)]
    room = additions.room(goal) if any(isinstance(piece, Value) for piece in cargo.pieces) else sys.maxsize
    rests = {other.rest for other in excision.routes if any(step.site == cargo.site for step in other.trail)}
    is_shared = len({rest for rest in rests if rest.frame == route.rest.frame}) > 1
    cargo = carrying.brought_to(goal.site, cargo, steps, patch, 0 if needs_name else room, is_shared)
    additions.add(goal, cargo, patch)


def _passage(route: Route, excision: _Excision, goal: destinations.Destination) -> tuple[int, list[Piece]]:
    """The step at which the passage has its values, and the passage as code for that place."""
    text = excision.text
    pieces = [piece for one in excision.cuts for piece in ("\n", *text.pieces(one.start + one.marker, one.end))][1:]
    pieces = _dedented(pieces, excision.cuts)
    if any(one.is_conditional for one in excision.cuts):
        if len(excision.cuts) > 1:
            raise Unfixable("the value is printed under several conditions")
        pieces = [pieces[0], SEPARATOR, *_stripped(pieces[1:-1]), pieces[-1]]
    if not excision.placeholder:
        return 0, pieces
    if fill := fills.fill_on(route.trail, excision.placeholder):
        gone = {at for one in excision.cuts for at in one.gone}
        rest = [atom.piece for at, atom in enumerate(text.atoms) if at not in gone]
        if fill.dialect == "jinja":
            for one in excision.cuts:
                jinja.check_detached(text.pieces(0, one.start), pieces)
            own = "".join(piece.code for piece in rest if isinstance(piece, Value))
            rest += map(Value, re.findall(r"(?s)\{[{%].*?[%}]\}", jinja.linked_text(excision.project, own)))
        return fill.at, fills.filled(pieces, rest, fill, excision.patch)
    call = route.rest.call
    if call and last_name(call.node) in _PROMPT_TEMPLATES and isinstance(goal.site.node, ast.Constant):
        if is_string(goal.site.node):  # both messages are templates, which one call fills
            return len(route.trail) - 1, [
                "\n".join(fills.spelled(text, c.start + c.marker, c.end) for c in excision.cuts)
            ]
    raise Unfixable("the call that fills the template is out of sight")


def _stripped(pieces: list[Piece]) -> list[Piece]:
    if isinstance(pieces[0], str):
        pieces[0] = pieces[0].lstrip()
    if isinstance(pieces[-1], str):
        pieces[-1] = pieces[-1].rstrip()
    return pieces


def _dedented(pieces: list[Piece], taken: Sequence[Cut]) -> list[Piece]:
    """Without the indentation that `dedent` would have removed on the way."""
    if any(re.search(r"\n[ \t]", one.text) for one in taken):
        return pieces
    return [re.sub(r"\n[ \t]+", "\n", piece) if isinstance(piece, str) else piece for piece in pieces]


def _same_source(one: Segment | None, other: Segment | None) -> bool:
    """The other values that must move are moved in later rounds."""
    if not (one and other and one.hole and other.hole):
        return False
    return one.span == other.span or one.hole.trace[:1] == other.hole.trace[:1]
