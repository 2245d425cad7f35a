"""Compares the requests of a project before an edit with those after it, along every path."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import islice

from promptlint.config.settings import Settings
from promptlint.fixes import gains, meaning, passages, sentences, words
from promptlint.fixes.drafts import Draft
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.sentences import GAP, STEADY
from promptlint.model.findings import Finding, Severity
from promptlint.model.layout import Block, Hole, Kind, Layout, Segment, Volatility
from promptlint.providers.measure import Measure, measure
from promptlint.workspace.project import Project

_MAX_REFERRED = 20  # values of one request


class Request:
    """One layout, in the terms that an edit must keep."""

    def __init__(self, layout: Layout, project: Project, settings: Settings) -> None:
        self.layout = layout
        self._project = project
        self._settings = settings

    @cached_property
    def measure(self) -> Measure:
        return measure(self.layout, self._settings)

    @cached_property
    def form(self) -> Hashable:
        """Equal for two layouts that send the same."""
        layout = self.layout
        blocks = tuple((one.role, one.kind, bool(one.marker), self._spelt(one)) for one in layout.blocks)
        return blocks, layout.model, bool(layout.request_marker), layout.cache_mode, layout.hidden_marker

    @cached_property
    def said(self) -> Counter[tuple[str, str]]:
        """Each sentence with its values, and the role that says it."""
        return Counter((one.role, unit) for one in _blocks(self.layout) for unit in sentences.units(self._spelt(one)))

    @cached_property
    def content(self) -> frozenset[tuple[str, int]]:
        return frozenset(Counter(unit for _, unit in self.said.elements()).items())

    @cached_property
    def references(self) -> set[tuple[str, str]]:
        """Each changing value, with each sentence of the request that speaks of it as being above."""
        text, values = self._whole
        found = set()
        for at, hole in islice(values.items(), _MAX_REFERRED) if words.prose("points-up").search(text) else ():
            pointers = passages.pointing_at(text, passages.around(text, at), hole.label)
            found |= {(self._named(hole), sentences.sentence_at(text, one).of(text)) for one in pointers}
        return found

    def is_ahead(self, value: str, sentence: str) -> bool:
        """True as well if either is not found as it was."""
        text, values = self._whole
        first = next((at for at, hole in values.items() if self._named(hole) == value), -1)
        return first < text.find(sentence) or sentence not in text

    @cached_property
    def _whole(self) -> tuple[str, dict[int, Hole]]:
        """The text of all its messages, and its changing values by their place in that."""
        text, values = "", dict[int, Hole]()
        for block in (one for one in self.layout.blocks if one.kind == "text" and one.section != "tools"):
            for one in block.segments:
                values |= {len(text): one.hole} if one.hole and one.hole.volatility.changes else {}
                text += STEADY if one.hole else one.text
            text += GAP
        return text, values

    def marked_like(self, other: "Request") -> "Request":
        pairs = zip(self.layout.blocks, other.layout.blocks, strict=True)
        blocks = tuple(replace(own, marker=block.marker) for own, block in pairs)
        return Request(replace(self.layout, blocks=blocks), self._project, self._settings)

    def sent_like(self, other: "Request") -> "Request":
        """Where one of several models is taken, which it is may differ from one analysis to the next."""
        request = copy(self)
        if self.layout.model != other.layout.model:
            request.layout = replace(other.layout, blocks=self.layout.blocks)
            vars(request).pop("measure", None)
        return request

    def written_in(self, paths: Collection[str]) -> "Request":
        return self._keeping(lambda one: not one.hole and one.span.path in paths)

    def without(self, label: str) -> "Request":
        return self._keeping(lambda one: not (one.hole and one.hole.label == label))

    def _keeping(self, is_kept: Callable[[Segment], bool]) -> "Request":
        blocks = (replace(block, segments=tuple(filter(is_kept, block.segments))) for block in self.layout.blocks)
        layout = replace(self.layout, blocks=tuple(block for block in blocks if block.segments))
        return Request(layout, self._project, self._settings)

    def _spelt(self, block: Block) -> str:
        return "".join(self._named(one.hole) if one.hole else one.text for one in block.segments)

    def _named(self, hole: Hole) -> str:
        """A value is known by its source, since its label changes with the place that prints it."""
        if hole.kind is Kind.ORDER:
            return ""
        source = self._project.source(hole.trace[0].span.path).excerpt(hole.trace[0].span) if hole.trace else hole.label
        last = re.findall(r"\w+", source.partition("(")[0] or source)[-1:]
        return f"{STEADY}{hole.kind}_{hole.volatility}_{''.join(last)}{STEADY}"


class _Blurred(Request):
    """Seen along fewer calls: values are all alike, and so is text that only the further callers show."""

    def __init__(self, request: Request, seen: str) -> None:
        super().__init__(request.layout, request._project, request._settings)
        self._seen = seen

    def _spelt(self, block: Block) -> str:
        def is_seen(text: str) -> bool:
            return not text.strip() or any(unit in self._seen for unit in sentences.units(text))

        text = "".join(one.text if not one.hole and is_seen(one.text) else STEADY for one in block.segments)
        return re.sub(rf"{STEADY}(\W*{STEADY})*", STEADY * 2, text)


class _Unnamed(Request):
    """Cut short: how far an unknown value is followed depends on what is evaluated ahead of it, so those are alike."""

    def _named(self, hole: Hole) -> str:
        return STEADY * 2 if hole.kind is Kind.UNKNOWN else super()._named(hole)


class _Copied(Request):
    """Through an added function: less may be known of the turns that it copies, so those are alike."""

    def _spelt(self, block: Block) -> str:
        return super()._spelt(block) if block.role else STEADY * 2


def _read_as(kind: type[Request], requests: Sequence[Request]) -> list[Request]:
    return [kind(one.layout, one._project, one._settings) for one in requests]


def _alike(before: Sequence[Request], after: Sequence[Request]) -> tuple[Sequence[Request], Sequence[Request]]:
    if len({len(one.layout.calls) for one in (*before, *after)}) < 2:
        if not any(one.layout.cut_short for one in (*before, *after)):
            return before, after
        return _read_as(_Unnamed, before), _read_as(_Unnamed, after)
    least = min(len(one.layout.calls) for one in (*before, *after))
    texts = {s.text for one in (*before, *after) if len(one.layout.calls) == least for s in one.layout.segments()}
    seen = " ".join(" ".join(texts).split())
    return [_Blurred(one, seen) for one in before], [_Blurred(one, seen) for one in after]


def is_unchanged(before: Sequence[Request], after: Sequence[Request]) -> bool:
    def state(requests: Iterable[Request]) -> set[Hashable]:
        return {(one.form, _orders(one.layout)) for one in requests}

    return [one.layout for one in before] == [one.layout for one in after] or state(before) == state(after)


def check_harmless(before: Sequence[Request], after: Sequence[Request], draft: Draft) -> None:
    """For the paths of one call chain. Raises `Unfixable`."""
    if not after or not before:
        raise Unfixable("a request could not be followed once it was edited")
    before, after = _alike([one.without(draft.replaced) for one in before] if draft.replaced else before, after)
    if draft.is_at_call and not any(isinstance(one, _Blurred | _Unnamed) for one in before):
        before, after = _read_as(_Copied, before), _read_as(_Copied, after)
    if not (_say_the_same(before, after, draft) or _keep_their_template(before, after, draft)):
        raise Unfixable("on some path the request would not keep its text and values")
    for new in after:
        twins = [old for old in before if old.content == new.content] or before
        faults = [_fault(old.sent_like(new) if draft.only_reorders else old, new, draft) for old in twins]
        if all(faults):
            raise Unfixable(faults[0])


def _say_the_same(before: Sequence[Request], after: Sequence[Request], draft: Draft) -> bool:
    """Where branches are combined, only some paths are laid out, and which depends on the order of the branches."""
    old, new = ({one.content for one in requests} for requests in (before, after))
    if draft.aim == "mark" and old < new and _union(after) <= _union(before):  # it leaves out an end that is blank
        return True
    if draft.is_at_call and old & new:  # an added function changes which paths are laid out, and treats all alike
        return True
    if old == new or not any(one.layout.merged or one.layout.cut_short for one in (*before, *after)):
        return old == new
    if draft.aim == "mark" and old & new:  # its test is one more branch, and no path has an edit of its own
        return True
    return _union(before) == _union(after) and _common(before) == _common(after)


def _keep_their_template(before: Sequence[Request], after: Sequence[Request], draft: Draft) -> bool:
    """A branch is laid out only if it matters, and that changes with the order of the text.

    Another order within a template touches no branch elsewhere, so the paths need agree only on the edited file's
    own text. Code that takes the template apart would show there, or as the loss of what every path had.
    """
    if not draft.only_reorders or not _common(before) <= _union(after):
        return False
    old, new = ([one.written_in(draft.texts.keys()) for one in requests] for requests in (before, after))
    return _say_the_same(old, new, draft)


def gain(finding: Finding, before: Request, after: Sequence[Request], draft: Draft) -> str:
    """Says what the finding's own request gains. Raises `Unfixable` if that is too little."""
    value = finding.subjects[0].segment
    pace = gains.pace_of(before.measure, value) if draft.aim in ("move", "sort") else Volatility.CALL
    after = [one for one in after if one.layout.model == before.layout.model] or after
    if draft.is_at_call:  # an added function has a path on which it finds nothing to mark
        after = [one for one in after if len(one.measure.marks) > len(before.measure.marks)] or after
    twins = [one for one in after if one.content == before.content] or after
    if draft.aim == "mark":  # a marker under a test may be laid out beside another branch of the text alone
        twins = [*twins, *(before.marked_like(one) for one in after if one.layout.merged and _is_parallel(one, before))]
    old, measures = before.measure, [one.measure for one in twins]
    if draft.aim == "sort" and min(_orders(one.layout) for one in twins) >= _orders(before.layout):
        raise Unfixable("the items would still come in any order")
    needs_marker = False
    if draft.aim in ("move", "sort"):
        was = gains.reuse(gains.as_marked(old, old, pace), pace)
        results = [gains.reuse(gains.as_marked(one, old, pace), pace) for one in measures]
        needs_marker = old.by_marker and max(results) != max(gains.reuse(one, pace) for one in measures)
    else:
        was = gains.reuse(old, pace)
        results = [gains.reuse(one, pace) for one in measures]
    now, best = max(results), gains.at_best(old)
    if draft.aim == "sort":
        return gains.described(was, now, now, old, needs_marker) if now.beats(was) else ""
    if shortfall := gains.shortfall(was, now, best, old):
        raise Unfixable(shortfall)
    if finding.code == "PCH201" and finding.severity is not Severity.NOTE and gains.stays_short(now, old):
        raise Unfixable("the edits that can be made would leave the stable text under the floor")
    return gains.described(was, now, best, old, needs_marker)


def _is_parallel(one: Request, other: Request) -> bool:
    return [block.role for block in one.layout.blocks] == [block.role for block in other.layout.blocks]


def _orders(layout: Layout) -> int:
    return sum(one.hole is not None and one.hole.kind is Kind.ORDER for one in layout.segments())


def _union(requests: Iterable[Request]) -> set[str]:
    return {unit for one in requests for unit, _ in one.content}


def _common(requests: Iterable[Request]) -> set[str]:
    """The sentences that every path has."""
    return set.intersection(*({unit for unit, _ in one.content} for one in requests))


def _fault(old: Request, new: Request, draft: Draft) -> str:
    before, after = old.layout, new.layout
    for role, unit in old.said - new.said if old.content == new.content else ():
        if role != "system" or ("user", unit) not in new.said or not meaning.states_only(_bare(unit)):
            return "an instruction would change its role"
    # An added test of the vendor shows the path on which a setting names another.
    is_overridden = draft.aim == "mark" and before.model_is_default and after.model is None
    is_overridden |= draft.aim == "move" and (before.cut_short or after.cut_short)  # steps decide which model is met
    is_reshaped = (before.model != after.model and not is_overridden) or _skeleton(old.measure) != _skeleton(
        new.measure
    )
    if is_reshaped and not (draft.is_at_call and old.content != new.content):  # that is another path
        return "the request would change its shape"
    if draft.aim == "move" and not all(new.is_ahead(*reference) for reference in old.references):
        return "the text behind it speaks of it as being above"
    if _blank_blocks(after) > _blank_blocks(before):
        return "a block would be left empty"
    if _ends_in_cue(before) and not _ends_in_cue(after):
        return "it would land behind the cue that closes the message"
    if _turns_after_results(after) > _turns_after_results(before):
        return "a user's turn would follow what may be a tool's result"
    if gains.marks_passing_text(new.measure) and new.measure.turns and not gains.marks_passing_text(old.measure):
        return "the marker of the last turn would land behind it"
    if _invalid_markers(new.measure) > _invalid_markers(old.measure):
        return "a request that shares this code would get a marker that its model does not take"
    if not new.measure.model.id and _strict_markers(after) > _strict_markers(before):
        return "a request that shares this code goes to a model that is not known, and may refuse the marker"
    if draft.aim != "move" and gains.is_written_in_vain(new.measure) and not gains.is_written_in_vain(old.measure):
        return "the prompt changes for another caller or on another path, and would be written to the cache in vain"
    if draft.aim == "move" and old.content == new.content:
        if gains.reuse(new.measure, Volatility.CALL).loses_to(gains.reuse(old.measure, Volatility.CALL)):
            return "a request that shares this code would cache less"
    return ""


def _blocks(layout: Layout) -> list[Block]:
    """Turns that the code does not spell out are one run, even if it takes the last of them apart."""
    pairs = zip((None, *layout.blocks), layout.blocks, strict=False)
    return [block for ahead, block in pairs if block.role or not ahead or ahead.role]


def _bare(unit: str) -> str:
    return re.sub(f"{STEADY}[^{STEADY}]*{STEADY}", STEADY, unit)


def _skeleton(measure: Measure) -> list[tuple[str, str]]:
    """The roles in order. Blocks and messages of one role may be split or joined."""
    found: list[tuple[str, str]] = []
    for block in _blocks(measure.layout):
        if block.role == "system" and block.section == "messages" and meaning.takes_late_system(measure):
            continue
        kind = (block.role, "apart" if block.kind != "text" or block.section == "tools" else "")
        found += [kind] if kind[1] or found[-1:] != [kind] else []
    return found


def _blank_blocks(layout: Layout) -> int:
    return sum(not meaning.plain(block).strip() for block in layout.blocks)


def _ends_in_cue(layout: Layout) -> bool:
    last = layout.blocks[-1] if layout.blocks else None
    return last is not None and last.section == "messages" and bool(meaning.cue_start(meaning.plain(last)))


def _turns_after_results(layout: Layout) -> int:
    pairs = zip(layout.blocks, layout.blocks[1:], strict=False)
    return sum(one.role in ("tool", "") and one.section == "messages" and other.role == "user" for one, other in pairs)


def _strict_markers(layout: Layout) -> int:
    """A model that does not know these refuses the request."""
    return sum(block.marker.dialect != "cache_control" for block in layout.blocks if block.marker)


def _invalid_markers(measure: Measure) -> int:
    layout, model = measure.layout, measure.model
    # On a path that shows no message, a marker of the request has no block to land on, and is not the worse for that.
    is_idle = model.request_marker and not any(block.section == "messages" for block in layout.blocks)
    written = sum(bool(block.marker) for block in layout.blocks) + bool(layout.request_marker and not is_idle)
    taken = sum(mark.marker is not None for mark in measure.marks)
    return written - taken + max(0, taken - (model.max_markers or taken)) + len(measure.out_of_order)
