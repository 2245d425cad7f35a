"""Writes a passage as code that holds in another place: further on in its function, or in the function's caller."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import takewhile

from promptlint.fixes import flow, meaning, words
from promptlint.fixes.cuts import Cut, check_unbroken
from promptlint.fixes.editor import Change, Data, Piece, Printed, Unfixable, changed
from promptlint.fixes.fills import take_argument
from promptlint.fixes.patch import Patch, as_code
from promptlint.fixes.routes import Route
from promptlint.fixes.sentences import Passage
from promptlint.fixes.text_types import is_text
from promptlint.fixes.written import Reading
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.callers import Caller, arguments_for
from promptlint.ir.names import Outside, Variable
from promptlint.ir.nodes import Call, Expression, Node
from promptlint.ir.writes import Write
from promptlint.model.layout import Kind

_LINES_IN_PLACE = 2  # line breaks; a passage with more gets a variable


class Carrier:
    """Carries one passage to the expression `goal`."""

    def __init__(self, patch: Patch, route: Route, goal: Node, rejoins: bool = False) -> None:
        """If it `rejoins` its text there, later readers of the text lose nothing."""
        self._rejoins = rejoins
        self.patch = patch
        self.codebase = codebase = patch.codebase
        self.route = route
        self.goal = goal
        self.home = codebase.scope(goal)
        self._last = shapes.statement_of(goal)  # of `home`: the goal's own, or the inner function that holds it
        self._taken: list[Node] = []  # the expressions that leave their place
        self._definitions: dict[Variable, str] = {}  # of a builder's variables, as statements for the goal's function
        self._parameters: dict[Variable, Expression] = {}
        self._unpacked: dict[Variable, str] = {}  # the entries that a builder takes from a record, as code at the goal

    def pieces(self, reading: Reading, cuts: Sequence[Cut]) -> list[Piece]:
        """The passage, to be written at the goal. Its values are computed when they were before."""
        anchor, pieces = self._taken_from(reading, cuts)
        if self._ahead_of_goal(anchor) is not anchor:
            raise Unfixable(f"it is not built ahead of {self.codebase.place(self.goal)} on every path")
        is_short = sum(piece.count("\n") for piece in pieces if isinstance(piece, str)) <= _LINES_IN_PLACE
        if anchor is self._last or (is_short and all(self._is_settled(piece, anchor) for piece in pieces)):
            return pieces
        self.patch.landing = anchor
        is_lone_text = any(
            pieces == [Printed(self.codebase.code(one))] and is_text(self.codebase, one) for one in self._taken
        )
        editor = self.codebase.editor(anchor.span.path)
        code = as_code(self.codebase, pieces, anchor) if is_lone_text else editor.text(pieces)
        return [Printed(self.patch.declare(anchor, _title(reading, cuts), code))]

    def is_optional(self, cuts: Sequence[Cut]) -> bool:
        """Whether the goal is also reached on a path that does not build the passage."""
        probe = copy(self)  # finding the anchor may change `home`
        anchor = probe._anchor(cuts[0])
        return probe._ahead_of_goal(anchor) is not anchor

    def optional(self, reading: Reading, cuts: Sequence[Cut], spell: Callable[[list[Piece]], str], empty: Data) -> str:
        """A variable that holds the passage, as `spell` writes it, and is `empty` on the other paths."""
        anchor, pieces = self._taken_from(reading, cuts)
        stops = self.route.stops
        for holder in {stop.name for stop in stops if isinstance(stop, nodes.Name)}:
            for write in self._writes_behind(self._ahead_of_goal(anchor), holder):
                if write.rebinds and not any(write.node.span.contains(stop.span) for stop in stops):
                    raise Unfixable(f"another text may take its place at {self.codebase.place(write.node)}")
        self.patch.landing = anchor
        title = _title(reading, cuts) if isinstance(empty, str) else ["context", "messages"]
        return self.patch.declare_within(self._ahead_of_goal(anchor), anchor, title, spell(pieces), empty)

    def _taken_from(self, reading: Reading, cuts: Sequence[Cut]) -> tuple[nodes.Statement, list[Piece]]:
        uses = self.route.flow_to(self.goal) if self._rejoins else self.route.flow
        uses.check_only_sent("the text")
        if uses.overrides:
            raise Unfixable(f"the request may be changed at {self.codebase.place(uses.overrides[0])}")
        self.route.check_sent_whole()
        values = (one.hole for cut in cuts for one in reading.values_in(cut.passage))
        if not self._rejoins and any(hole and hole.kind in (Kind.RETRIEVAL, Kind.INPUT) for hole in values):
            self.route.check_not_vetted()
        if any(cut.written.root and self._is_repeated(cut.written.root) for cut in cuts):
            raise Unfixable("it is written once for each item of a loop")
        check_unbroken(self.codebase, cuts)
        anchor = self._anchor(cuts[0])
        pieces: list[Piece] = []
        for before, cut in zip((None, *cuts), cuts, strict=False):
            pieces += [reading.text[before.passage.end : cut.passage.start]] if before else []
            pieces += self._of_cut(reading, cut)
        self._settle(anchor)
        self.patch.landing = self.goal
        return anchor, pieces

    def _is_repeated(self, text: Node) -> bool:
        loops = set(shapes.loops_around(self.goal))
        return any(
            self.codebase.scope(stop).is_closure or not loops.issuperset(shapes.loops_around(stop))
            for stop in (text, *takewhile(lambda stop: self.codebase.scope(stop) is not self.home, self.route.stops))
        )

    def _anchor(self, cut: Cut) -> nodes.Statement:
        """The statement of the goal's function, or of its module, in which the values are computed today."""
        stops, scope_of = self.route.stops, self.codebase.scope
        fills = [at for at, stop in enumerate(stops) if isinstance(stop, Call) and words.is_call_of("filling", stop)]
        is_template = any(isinstance(part, str) and "{" in part for part in cut.written.contents(cut.start, cut.end))
        is_filled = (is_template and fills) or not any(
            isinstance(p, Node) for p in cut.written.contents(cut.start, cut.end)
        )
        if not is_filled and scope_of(stops[0]) is self.home.file.scope and self.home.is_function:
            self.home = self.home.file.scope
            anchor = shapes.statement_of(stops[0])
            if anchor.parent is not self.home.node:
                raise Unfixable("it is added only under a condition")
            return anchor
        # An inner function runs later, and perhaps often, so the values stay in the one that computes them.
        while not self.home.is_closure and (outer := self.home.parent) and outer.is_function:
            if not any(scope_of(stop).named is outer for stop in stops):
                break
            self.home, self._last = outer, self.home.function
        first = next((stop for stop in stops if scope_of(stop) is self.home), None)
        if first is None or not self.home.is_function or self.home.is_closure:
            raise Unfixable(f"it is built apart from {self.codebase.place(self.goal)}")
        since = fills[-1] if is_template and fills else len(stops) * bool(is_filled)
        for stop in stops[since : stops.index(first)]:
            if isinstance(stop.parent, nodes.Assign) and stop.parent.target in self.route.flow.stores:
                raise Unfixable(
                    f"it is worked out once and kept at {self.codebase.place(stop)}, and would be worked out anew"
                )
        if is_filled:
            first = next((stops[at] for at in fills[::-1] if scope_of(stops[at]) is self.home), first)
        return shapes.statement_of(first)

    def _ahead_of_goal(self, anchor: nodes.Statement) -> nodes.Statement:
        """A statement, or the least condition around it, that runs on every way to the goal."""
        last = self._last
        if anchor is last or not self.home.is_function:
            return anchor
        around = [last, *(holder for holder, _ in shapes.enclosing(last))]
        holders = takewhile(lambda one: not isinstance(one, nodes.Loop), (one for one, _ in shapes.enclosing(anchor)))
        for statement in (anchor, *holders):
            if any(one.block is statement.block and one.position > statement.position for one in around):
                return statement
        raise Unfixable(f"it is not built ahead of {self.codebase.place(self.goal)} on every path")

    def _is_settled(self, piece: Piece, anchor: Node) -> bool:
        """Whether it is the same at the goal."""
        if isinstance(piece, str) or any(piece.code == variable.name for variable in self._definitions):
            return True
        bindings = self.home.bindings.get(piece.code, ()) if self.home.is_function else ()
        uses = flow.reads(self.codebase, Variable(self.home, piece.code)) if bindings else ()
        changes = (one for one in self._writes_behind(anchor, piece.code) if not words.is_call_of("logging", one.node))
        if any(changes) or any(isinstance(use.parent, nodes.Delete) for use in uses):
            return False
        if bindings and self.codebase.scope(self.goal).holder(piece.code) is not self.home:
            return False
        return len(bindings) == 1 or (bool(bindings) and all(one.span < anchor.span for one in bindings))

    def _writes_behind(self, statement: Node, variable: str) -> list[Write]:
        """What may change a variable between a statement and the goal, on this pass of a loop or an earlier one."""
        goal = self._last
        loops = [one for one in shapes.loops_around(goal) if not one.span.contains(statement.span)]
        return [
            write
            for write in writes.of(self.home).by_variable.get(variable, ())
            if write.node.span[1:3] >= statement.span[3:5] and not goal.span.contains(write.node.span)
            if write.node.span < goal.span or any(loop.span.contains(write.node.span) for loop in loops)
        ]

    def _of_cut(self, reading: Reading, cut: Cut) -> list[Piece]:
        """Text is taken as it is sent, without the margins and escapes of the place that it leaves."""
        written, pieces, position, has_value = cut.written, list[Piece](), cut.start + cut.bullet, False
        for at in range(*Passage(cut.passage.start + cut.bullet, cut.passage.end)):
            spot = reading.spot(at)
            if spot and spot.written is written and position <= spot.start < cut.end and at not in reading.values:
                pieces += self._values(cut, position, spot.start, has_value)
                if pieces and isinstance(pieces[-1], str):
                    pieces[-1] += reading.text[at]
                else:
                    pieces.append(reading.text[at])
                position, has_value = spot.end, False
            else:
                has_value = True
        return pieces + self._values(cut, position, cut.end, has_value)

    def _values(self, cut: Cut, start: int, end: int, is_printed: bool) -> list[Piece]:
        found: list[Piece] = []
        for part in cut.written.contents(start, end) if start < end else ():
            if isinstance(part, nodes.Placeholder):
                first, last, format = self.codebase.editor(part.span.path).printed(part)
                found.append(Printed(self._code(part.value, (first, last)), format))
            elif isinstance(part, Node):
                found.append(Printed(self._code(part), is_text=is_text(self.codebase, part)))
            elif part.strip(" \t\n{}%$") or (is_printed and part.strip()):
                found.append(self._filling(cut, part.strip()))
        return found

    def _filling(self, cut: Cut, placeholder: str) -> Printed:
        argument, field = take_argument(self.patch, self.route.stops, cut, placeholder)
        code = self._code(argument)
        is_loose = field.access and not isinstance(argument, nodes.Name | nodes.Field | Call)
        return Printed((f"({code})" if is_loose else code) + field.access, field.format)

    def _code(self, node: Node, where: tuple[int, int] | None = None) -> str:
        """An expression, in the terms of the goal's function."""
        self._taken.append(node)
        codebase, (start, end) = self.codebase, where or self.codebase.extent(node)
        changes = []
        for inner in shapes.walk(node):
            if isinstance(inner, nodes.Super) or (
                isinstance(inner, Call) and inner.awaited and inner is node and not where
            ):
                raise Unfixable("its value cannot be computed elsewhere")
            if isinstance(inner, nodes.Name) and (new := self._name(inner)) != shapes.plain(inner.name):
                if codebase.code(inner) != shapes.plain(inner.name):
                    raise Unfixable("its value cannot be computed elsewhere")
                changes.append(Change(*codebase.extent(inner), new))
        return changed(codebase.source(node.span.path).text[start:end], changes, start).strip()

    def _name(self, node: nodes.Name) -> str:
        codebase, name = self.codebase, shapes.plain(node.name)
        scope = codebase.scope(node)
        holder, found = scope.holder(node.name), codebase.names.definition(node.name, scope)
        if (
            scope.named is self.home
            or (holder and holder.is_closure)
            or found == codebase.names.definition(name, self.home)
        ):
            return name
        binding, *others = holder.bindings[node.name] if holder else [None]
        is_free = self.home.holder(name) is None
        if isinstance(binding, nodes.Import) and is_free and (isinstance(found, Outside) or self._may_copy(binding)):
            self.patch.imports[self.home.file.path].append(binding)
            return name
        if not (isinstance(found, Variable) and found.scope.is_function) or others or name.startswith("$"):
            what = "its value" if name[0] == "$" else f"`{name}`"
            raise Unfixable(f"{what} is not at hand at {self.codebase.place(self.goal)}")
        call = self.route.call_of(found.scope)
        if name == found.scope.receiver and isinstance(
            mention := call.callee if isinstance(call, Call) else call, nodes.Field
        ):
            return self._copy(mention.owner)
        if (
            isinstance(binding, nodes.Parameter)
            and isinstance(call, Call)
            and binding.kind in ("positional", "keyword")
        ):
            given = arguments_for(found.scope, name, Caller(call, call.callee))
            if len(given) == 1 and not isinstance(given[0], nodes.Spread) and None not in dict(call.keywords):
                self._parameters[found] = given[0]
                code = self._code(given[0])
                return code if isinstance(given[0], nodes.Name | nodes.Field | nodes.Index | Call) else f"({code})"
        if isinstance(binding, nodes.Assign) and _is_unpacking(binding):
            if found not in self._unpacked:
                self._unpacked[found] = self._entry(binding, found, call)
            return self._unpacked[found]
        if isinstance(binding, nodes.Assign) and binding.parent is found.scope.node and is_free:
            if found not in self._definitions:
                start, end = codebase.extent(binding)
                head, value = codebase.extent(binding.value)
                text = codebase.source(binding.span.path).text
                self._definitions[found] = text[start:head] + self._code(binding.value, (head, value)) + text[value:end]
            return name
        raise Unfixable(f"`{name}` is not at hand at {self.codebase.place(self.goal)}")

    def _entry(self, binding: nodes.Assign, variable: Variable, call: Node) -> str:
        """What the caller writes in the record that a builder takes apart. It stays there, as a type may ask for it."""
        codebase, scope = self.codebase, variable.scope
        match binding.value, call:
            case nodes.Field(owner=nodes.Name(name=whole), name=key), Call() if whole in scope.parameters:
                uses = (one.parent for one in flow.reads(codebase, Variable(scope, whole)))
                is_only_unpacked = all(
                    isinstance(one.parent, nodes.Assign) and _is_unpacking(one.parent) for one in uses
                )
                records = arguments_for(scope, whole, Caller(call, call.callee))
                if is_only_unpacked and len(scope.bindings[whole]) == len(records) == 1:
                    is_spelled = isinstance(records[0], nodes.Record) and all(name for name, _ in records[0].entries)
                    if is_spelled and (given := shapes.entries_of(records[0]).get(key)):
                        return self._once(given, variable.name)
        raise Unfixable(f"`{variable.name}` is not at hand at {self.codebase.place(self.goal)}")

    def _once(self, given: Expression, name: str) -> str:
        """An argument that is still passed, and is needed at the goal too."""
        if self.codebase.scope(given) is not self.home:
            raise Unfixable(f"`{name}` is not at hand at {self.codebase.place(self.goal)}")
        if all(isinstance(one, nodes.Name | nodes.Field) for one in shapes.walk(given)):
            return self.codebase.code(given)
        try:
            held = self.patch.hoist(given, ["request", name])
        except Unfixable:
            raise Unfixable("its value would be computed twice") from None
        self.patch.replace(given, held)
        return held

    def _may_copy(self, statement: nodes.Import) -> bool:
        """An import of the project's own code, if it means the same in the goal's file."""
        index, home = self.codebase.index, self.home.file
        origin = index.file_of(statement)
        found = index.find(statement.module, origin)
        is_at_top = statement.parent is origin.module  # one within a function may be there to avoid a cycle
        return found is not None and is_at_top and index.find(statement.module, home) == found

    def _copy(self, node: Expression) -> str:
        if not all(isinstance(one, nodes.Name | nodes.Field) for one in shapes.walk(node)):
            raise Unfixable("its value would be computed twice")
        return self._code(node)

    def _settle(self, anchor: nodes.Statement) -> None:
        """What only the passage used leaves the builder."""
        taken = {inner for node in self._taken for inner in shapes.walk(node)}
        for stop, onward in zip(self.route.stops, self.route.stops[1:], strict=False):
            if onward.span == anchor.span or anchor.span.contains(stop.span):
                break
            if (scope := self.codebase.scope(stop)).is_function and isinstance(stop.parent, nodes.Return):
                self.route.call_of(scope)
        for variable, statement in self._definitions.items():
            binding = variable.scope.bindings[variable.name][0]
            if set(flow.reads(self.codebase, variable)) - taken or variable.name in self.patch.names:
                raise Unfixable(f"`{variable.name}` would be computed twice")
            marks, (start, end) = self.codebase.marks(binding.span.path), self.codebase.extent(binding)
            first, last = marks.lines(start, end)
            lines = marks.text[first:start] + statement + marks.text[end:last]
            if "\n" in statement and any(
                token.kind == "string" and "\n" in marks.text[token.start : token.end]
                for token in marks.code[marks.index(start) : marks.index(end)]
            ):
                raise Unfixable(f"`{variable.name}` is not at hand at {self.codebase.place(self.goal)}")
            self.patch.names.add(variable.name)
            self.patch.remove(binding)
            self.patch.above(anchor, "\n".join(line.removeprefix(marks.margin(start)) for line in lines.splitlines()))
        for variable, argument in self._parameters.items():
            if set(flow.reads(self.codebase, variable)) <= taken:
                self.patch.remove(variable.scope.parameters[variable.name])
                self.patch.remove(argument)
            else:
                self._copy(argument)
        for variable in self._unpacked:
            if set(flow.reads(self.codebase, variable)) <= taken:
                binding = variable.scope.bindings[variable.name][0]
                assert isinstance(binding, nodes.Assign)
                self.patch.remove(binding.target)


def _title(reading: Reading, cuts: Sequence[Cut]) -> list[str]:
    passage = Passage(cuts[0].passage.start, cuts[-1].passage.end)
    return [*meaning.title(passage.of(reading.text), reading.values_in(passage)), "context"]


def _is_unpacking(binding: nodes.Assign) -> bool:
    """As in `{ now } = options`, where no code spells out the field of its owner."""
    value = binding.value.operands[0] if isinstance(binding.value, nodes.Operator) else binding.value
    return isinstance(value, nodes.Field) and not value.span.contains(value.owner.span)
