"""Moves the statements that add a passage to a text or a list behind those that add the stable text."""

from collections.abc import Sequence

from promptlint.fixes import cuts, words
from promptlint.fixes.cuts import Cut
from promptlint.fixes.editor import Change, NotThisWay, Unfixable, changed
from promptlint.fixes.moves import Move
from promptlint.fixes.patch import Patch
from promptlint.fixes.sentences import GAP
from promptlint.ir import nodes, shapes


def move_down(patch: Patch, move: Move) -> None:
    """With their comments, conditions and loops. A label that ends an earlier text gets a statement of its own."""
    codebase, own = patch.codebase, [cut.unit for cut in move.cuts if isinstance(cut.unit, nodes.Statement)]
    label = None if isinstance(move.cuts[0].unit, nodes.Statement) else move.cuts[0]
    if len(own) + bool(label) < len(move.cuts):
        raise Unfixable("its sentence is put together in several places")
    variable = cuts.added_to(own[0])
    statements = _with_control(own, variable)
    first = statements[0]
    later = [
        other
        for other in first.block[statements[-1].position + 1 :]
        if any(cuts.added_to(inner) == variable for inner in shapes.statements_in((other,)))
        and not move.is_in_tail(other)
    ]
    if not later or any(statement.block is not first.block for statement in statements):
        raise NotThisWay("it is the last that is added there already")
    cuts.check_unbroken(codebase, move.cuts, statements)
    passed = [one for one in first.block[first.position : later[-1].position + 1] if one not in statements]
    _check_passing(statements, passed, variable)
    marks = codebase.marks(first.span.path)
    margin = marks.margin(codebase.extent(first)[0])
    if margin != marks.margin(codebase.extent(later[-1])[0]):
        raise Unfixable("it is added at another depth than the text behind it")
    at, separating = marks.lines(*codebase.extent(later[-1]))[1], [] if label else _separating(patch, move)
    lines = "" if marks.text.endswith("\n", 0, at) else "\n"
    if label:
        lines += margin + _adding(patch, move, label, own[0], first).replace("\n", f"\n{margin}") + "\n"
        patch.cut(label)
    for statement in statements:
        start, end = marks.lines(*codebase.extent(statement))
        changes = [change for change in separating if start <= change.start < end]
        is_apart = marks.text.endswith("\n\n", 0, start) and marks.text.startswith("\n", end)
        lines += "\n" * is_apart + changed(marks.text[start:end], changes, start)
        patch.add(statement, [Change(start, end + is_apart)])
    patch.add(first, [Change(at, at, lines)])


def _adding(patch: Patch, move: Move, label: Cut, like: nodes.Statement, first: nodes.Statement) -> str:
    """A statement like another, which adds the words of a label."""
    codebase, written, added = patch.codebase, label.written, cuts.addition(like)
    is_plain = all(isinstance(part, str) for part in written.contents(label.start, len(written.text)))
    is_beside = written.root is not None and shapes.statement_of(written.root).block is first.block
    if not (added and is_plain and is_beside) or written.text[label.end :].strip():
        raise Unfixable("its sentence is put together in several places")
    said = GAP * _needs_gap(move, like) + written.text[label.start :]
    replacement = Change(*codebase.extent(added), codebase.editor(like.span.path).text([said]))
    return changed(codebase.code(like), [replacement], codebase.extent(like)[0])


def _with_control(statements: Sequence[nodes.Statement], variable: str) -> list[nodes.Statement]:
    """Each statement, or the outermost condition or loop around it that adds no other text on the same way."""

    def takes_part(one: nodes.Statement) -> bool:
        if cuts.added_to(one) == variable:
            return one in statements or all(_exclude_each_other(one, other) for other in statements)
        is_step = isinstance(one, nodes.Assign | nodes.Do) and variable not in map(shapes.dotted, shapes.walk(one))
        is_own_call = isinstance(one, nodes.Do) and not (cuts.added_to(one) or words.is_call_of("logging", one.value))
        return (is_step and not is_own_call) or isinstance(one, nodes.If | nodes.Loop)

    def lifted(statement: nodes.Statement) -> nodes.Statement:
        holder = statement.parent
        is_bare = isinstance(holder, nodes.If | nodes.Loop) and all(map(takes_part, shapes.statements_in((holder,))))
        return lifted(holder) if isinstance(holder, nodes.Statement) and is_bare else statement

    return list(dict.fromkeys(map(lifted, statements)))


def _exclude_each_other(one: nodes.Statement, other: nodes.Statement) -> bool:
    """Whether they are in different branches of a condition, or that condition holds only the first."""
    branches = dict(shapes.enclosing(other))
    holder, block = next(shapes.enclosing(one), (None, ()))
    return isinstance(holder, nodes.If) and branches.get(holder) is not block


def _check_passing(moved: Sequence[nodes.Statement], passed: Sequence[nodes.Statement], variable: str) -> None:
    """Statements change places only if neither sets what the other reads, and none between them leaves."""

    def uses(statements: Sequence[nodes.Statement]) -> tuple[set[str], set[str]]:
        inner = [node for statement in statements for node in shapes.walk(statement)]
        written = {shapes.dotted(node.target) for node in inner if isinstance(node, nodes.Assign)}
        written |= {node.item.name for node in inner if isinstance(node, nodes.Loop) and node.item}
        named = {shapes.dotted(node) for node in inner if isinstance(node, nodes.Name | nodes.Field)}
        calls = (node.value for node in inner if isinstance(node, nodes.Do) and isinstance(node.value, nodes.Call))
        written |= {shapes.dotted(call.callee).rpartition(".")[0] for call in calls}  # a method may change its object
        return written - {variable, ""}, named

    (sets, reads), (others_set, others_read) = uses(moved), uses(passed)
    inner = list(shapes.statements_in(tuple(passed)))
    leaves = any(isinstance(one, nodes.Return | nodes.Yield) for one in inner)
    peeks = any(
        variable in uses([one])[1] for one in inner if not shapes.blocks_of(one) and cuts.added_to(one) != variable
    )
    if sets & others_read or others_set & reads or leaves or peeks:
        raise Unfixable("the statements behind it depend on its place")


def _needs_gap(move: Move, statement: object) -> bool:
    """What is added to a text needs a line of its own there. The items of a list have their separator."""
    text = move.reading.text[: move.goal]
    is_break_in_tail = move.goal < len(move.reading.text) and len(text.rstrip()) in move.reading.starts
    return isinstance(statement, nodes.Assign) and (is_break_in_tail or not text.endswith("\n"))


def _separating(patch: Patch, move: Move) -> list[Change]:
    cut = move.cuts[0]
    if not _needs_gap(move, cut.unit) or cut.written.text.startswith("\n"):
        return []
    apart = Patch(patch.codebase)
    apart.insert(cut.written, 0, [GAP])
    return apart.changes()[cut.written.source.path]
