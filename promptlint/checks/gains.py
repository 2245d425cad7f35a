"""The level follows the gain: an error or a warning means that the bill falls if the advice is taken."""

from typing import NamedTuple

from promptlint.checks import assumptions, wording
from promptlint.model.findings import Severity
from promptlint.model.layout import Confidence, Kind, Volatility
from promptlint.providers import Range
from promptlint.providers.arithmetic import cached_on
from promptlint.providers.billing import Dollars, saving
from promptlint.providers.measure import Measure, Part, documents, size
from promptlint.providers.plans import LABEL_TOKENS, Plan
from promptlint.providers.simulator import CacheUse, cases, simulate, simulate_turn

_ONE_OF_A_RUN = "This message is copied from the history, and its place among the others is not certain."
_FENCES = ("```", '"""', "<", "---", "===")


class Gain(NamedTuple):
    """The known text that is reused now and after the change, floor aside, and what the difference is worth."""

    now: Range
    after: Range
    dollars: Dollars | None = None


class Verdict(NamedTuple):
    severity: Severity
    gain: Gain | None = None
    notes: tuple[str, ...] = ()  # what is lost, or why nothing is
    assumptions: tuple[str, ...] = ()


def gain_of(measure: Measure, after: Measure) -> Gain:
    """What a change gains on every request."""
    now = cases(measure).taken
    sizes = [(use(now).matched, use(after).matched) for use in (simulate_turn, simulate)]
    return Gain(*next((pair for pair in sizes if pair[0] != pair[1]), sizes[0]), saving(now, after))


def level_of(measure: Measure, before: Range, after: Range) -> Severity:
    """The level of a change that takes the reused text from one size to another."""
    model, floor = measure.model, measure.telling_floor
    if model.activation == "none":
        return Severity.NOTE
    if cached_on(model, after.low, floor.high) - cached_on(model, before.low, floor.low) >= floor.high:
        return Severity.ERROR
    now, then = (cached_on(model, tokens.middle, floor.low) for tokens in (before, after))
    may_cross = cached_on(model, after.high, floor.low) > cached_on(model, before.high, floor.low)
    if not now and may_cross and model.floor_known and model.basis != "guess" and floor == model.floor:
        return Severity.WARNING  # against an assumed floor, the top of an estimate would be a guess upon a guess
    is_more_than_rounding = not now or after.middle - before.middle >= measure.tenth
    return Severity.WARNING if then > now and is_more_than_rounding else Severity.NOTE


def judge(measure: Measure, cause: Part, plan: Plan) -> Verdict:
    """What carrying out the plan for a value would gain."""
    return _every_call(measure, cause, plan) if measure.per_call(cause) else _now_and_then(measure, cause, plan)


def loses_turns(measure: Measure, value: Part) -> bool:
    """Whether a value keeps each turn of a conversation from reading the turns before it."""
    return measure.turns is not None and value.position < measure.turns.position and measure.per_turn(value)


def _every_call(measure: Measure, cause: Part, plan: Plan) -> Verdict:
    before, after = simulate(plan.before), simulate(plan.after)
    severity, gain = level_of(measure, before.matched, after.matched), gain_of(measure, plan.after)
    moved = Range(*(max(0, then - now) for now, then in zip(before.matched, after.matched, strict=True)))
    unsized = _unsized_losses(measure, cause, plan, before, is_all=severity is Severity.NOTE)
    if measure.layout.merged and _is_earlier_turn(measure, cause, plan):
        return Verdict(Severity.NOTE, gain, (_ONE_OF_A_RUN,))
    if not unsized:
        if moved.middle < measure.telling_floor.low and (reason := _why_little(measure, cause, plan, severity)):
            return Verdict(Severity.NOTE, gain, (reason,))
        if severity is Severity.NOTE and not (moved.middle >= measure.tenth and documents(after.read)):
            return Verdict(severity, gain, (_why_nothing(measure, after.matched),))
    assumed = []
    if severity is Severity.NOTE:
        severity = Severity.WARNING
    else:
        assumed += [*assumptions.about_unknown_values(plan.after), *assumptions.about_size(measure, after.matched)]
        if not measure.fills_floor(moved) and not before.read:  # the gain is that of crossing the floor
            assumed += assumptions.about_unseen_text(measure, before.matched)
    lost = [wording.tokens(moved, "stable tokens")] if moved.middle >= LABEL_TOKENS else []
    loss = f"Each new value makes the provider read {wording.listed([*lost, *unsized]) or 'the prefix'} again"
    return Verdict(severity, gain, (f"{loss}, at the full price or more.",), tuple(assumed))


def _unsized_losses(measure: Measure, cause: Part, plan: Plan, before: CacheUse, is_all: bool) -> list[str]:
    """What else a value loses, of unknown size. Without `is_all`, only what is surely there."""
    read_already = {id(part.segment) for part in before.read}
    long = [part for part in plan.text if measure.may_be_long(part) and id(part.segment) not in read_already]
    # An unknown value that is sent only sometimes is more often data than a setting.
    long = [part for part in long if part.kind is not Kind.UNKNOWN or part.segment.sent_whenever(cause.segment)]
    long = [part for part in long if _looks_long(part)]
    if _follows_unknown_slot(measure, cause):
        long = [part for part in long if part.kind is not Kind.UNKNOWN]
    found = [wording.named(part) for part in (long if is_all and not _is_turn(measure, cause) else documents(long))][:1]
    if any(loses_turns(measure, value) and _surely_varies(measure, value) for value in plan.values):
        found.append("the whole history" if measure.history else "any earlier turns")
    elif _may_lead_a_chat(measure, cause):
        found.append("any history that follows")
    return found


def _looks_long(value: Part) -> bool:
    """A word or two goes in the midst of a template. Long text is read in, fenced, put last, or named a prompt."""
    before, after = (text.strip() for text in value.text_around)
    is_fenced = before.rpartition("\n")[2].startswith(_FENCES) and after.startswith(_FENCES)
    label = value.hole.label.lower() if value.hole and value.block.section == "system" else ""
    is_prompt = "prompt" in label or "instructions" in label
    return value.kind in (Kind.DOCUMENT, Kind.RETRIEVAL) or is_fenced or not after or is_prompt


def _surely_varies(measure: Measure, value: Part) -> bool:
    """Whether there is a sign that a value changes within a conversation.

    A loop's item most often starts a conversation of its own, unless the history is seen to grow. Messages out of
    sight may be a history, but a second guess on top of that is too many."""
    turns = measure.history.hole if measure.history else None
    if value.kind is Kind.ITEM:
        return turns is not None and turns.confidence < Confidence.BY_NAME
    return turns is not None or not (value.hole and value.hole.assumption)


def _follows_unknown_slot(measure: Measure, value: Part) -> bool:
    """Whether its template has placed an unknown paragraph ahead of it. Then the template is a form that is filled with
    data, and its other unknown values are no more likely to be stable than this one."""
    ahead = [part for part in measure.parts[: value.position] if part.block is value.block]
    slots = (part for part in ahead[1:] if part.segment.span.path == value.segment.span.path)
    return any(part.kind is Kind.UNKNOWN and part.is_paragraph for part in slots)


def _why_little(measure: Measure, cause: Part, plan: Plan, severity: Severity) -> str:
    """Why a gain of less than a floor's worth is not worth a warning, if it is not."""
    if _is_turn(measure, cause) or _is_earlier_turn(measure, cause, plan):
        return "This is one turn of a conversation, which later turns read as it is. Little text is left to gain."
    if severity is Severity.NOTE:
        return ""
    if measure.layout.reach == "template":
        return "The gain is small, and rests on what the rest of the request holds."
    if measure.layout.merged and (not measure.model.floor_known or measure.model.basis == "guess"):
        return "The gain is small, and rests on an assumed floor and on branches that may never be taken together."
    assumed = assumptions.about_unknown_values(plan.after)
    return f"The gain is small, and not certain. {assumed[0]}" if assumed else ""


def _is_earlier_turn(measure: Measure, value: Part, plan: Plan) -> bool:
    """Whether a message is little more than one that is taken from the history."""
    own_text = size(part for part in plan.text if part.block is value.block)
    return value.kind is Kind.HISTORY and value.block.section == "messages" and own_text.middle < measure.tenth


def _is_turn(measure: Measure, value: Part) -> bool:
    """Whether a value is in a message of a conversation, and no earlier turn is lost by it."""
    return measure.turns is not None and value.position >= len(measure.prefix) and not loses_turns(measure, value)


def _may_lead_a_chat(measure: Measure, value: Part) -> bool:
    """Only a system prompt is in sight, and it has the signs of one that is rebuilt for each turn of a conversation:
    the value is added to a prompt that other code began, or is retrieved. One that names a task first is made once."""
    if measure.layout.reach != "system" or value.block.section != "system" or not measure.per_turn(value):
        return False
    is_first = all(part.volatility is Volatility.STABLE for part in measure.parts[1 : value.position])
    return measure.may_be_long(measure.parts[0]) or (value.kind is Kind.RETRIEVAL and is_first)


def _now_and_then(measure: Measure, cause: Part, plan: Plan) -> Verdict:
    """A value that many calls share costs a miss when it changes, and only if there is a cache to miss."""
    stable = (*measure.prefix, *(part for part in plan.text if part.position >= len(measure.prefix)))
    if cause.position >= len(measure.prefix):  # in a message it costs only what calls share behind it
        stable = measure.shared[cause.position :]
    tokens = size(stable)
    gain = Gain(simulate(plan.before, lambda part: part.is_value).matched, tokens)
    cost = f"It costs one miss {_how_often(measure, cause)}"
    if tokens.middle >= measure.telling_floor.low or documents(stable):
        return Verdict(Severity.WARNING, gain, (f"{cost}.",))
    return Verdict(Severity.NOTE, gain, (f"{cost} at most. {_why_nothing(measure, tokens)}",))


def _how_often(measure: Measure, value: Part) -> str:
    if value.volatility is Volatility.DAY:
        return "a day"
    if value.volatility is Volatility.PROCESS:
        return "for each restart and each worker"
    return "for each run of the loop, whose calls share it"


def _why_nothing(measure: Measure, after: Range) -> str:
    if measure.may_fill_floor(after):
        return "Too little stable text stands behind it for a move to gain anything today."
    verb = "are under" if after.high < measure.model.floor.low else "probably fall short of"
    tokens = wording.tokens(after, "stable tokens") + ("" if measure.layout.fully_known else " in sight")
    unless = "" if measure.layout.reach in ("request", "messages") else ", unless a history follows"
    return f"Even in the best order, the {tokens} {verb} {wording.floor(measure)}, so a move gains nothing{unless}."
