"""The level follows the gain: an error or a warning means that the bill falls if the advice is taken."""

from typing import NamedTuple

from promptlint.checks import assumptions, wording
from promptlint.model.findings import Severity
from promptlint.model.layout import Kind, Volatility
from promptlint.providers import Range
from promptlint.providers.arithmetic import cached_on
from promptlint.providers.billing import Dollars, saving
from promptlint.providers.measure import Measure, Part, documents, size
from promptlint.providers.plans import LABEL_TOKENS, Plan
from promptlint.providers.simulator import cases, simulate, simulate_turn

_PART_OF_TURN = "The earlier turns come first in any order, and this is little to move to the system prompt."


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
    model, floor = measure.model, measure.model.floor
    if model.activation == "none":
        return Severity.NOTE
    if cached_on(model, after.low, floor.high) - cached_on(model, before.low, floor.low) >= floor.high:
        return Severity.ERROR
    now, then = (cached_on(model, tokens.middle, floor.low) for tokens in (before, after))
    may_cross = cached_on(model, after.high, floor.low) > cached_on(model, before.high, floor.low)
    if not now and may_cross and model.floor_known:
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
    lost = [wording.tokens(moved, "stable tokens")] if moved.middle >= LABEL_TOKENS else []
    read_already = {id(part.segment) for part in before.read}
    long = [part for part in plan.text if measure.may_be_long(part) and id(part.segment) not in read_already]
    # An unknown value that is sent only sometimes is more often data than a setting.
    long = [part for part in long if part.kind is not Kind.UNKNOWN or part.segment.sent_whenever(cause.segment)]
    unsized = [wording.named(part) for part in (long if severity is Severity.NOTE else documents(long))][:1]
    if any(loses_turns(measure, value) for value in plan.values):
        unsized.append("the whole history" if measure.history else "any earlier turns")
    elif severity is Severity.NOTE and _may_lead_a_chat(measure, cause):
        unsized.append("any history that follows")
    behind_long_text = moved.middle >= measure.tenth and bool(documents(after.read))
    if _follows_turns(measure, cause) and not unsized:
        if not measure.may_fill_floor(moved):
            return Verdict(Severity.NOTE, gain, (_PART_OF_TURN,))
        behind_long_text = True
    if severity is Severity.NOTE and not unsized and not behind_long_text:
        return Verdict(severity, gain, (_why_nothing(measure, after.matched),))
    assumed = []
    if severity is Severity.NOTE:
        severity = Severity.WARNING
    else:
        assumed += [*assumptions.about_unknown_values(plan.after), *assumptions.about_size(measure, after.matched)]
        if not measure.fills_floor(moved) and not before.read:  # the gain is that of crossing the floor
            assumed += assumptions.about_unseen_text(measure, before.matched)
    loss = f"Each new value makes the provider read {wording.listed([*lost, *unsized]) or 'the prefix'} again"
    return Verdict(severity, gain, (f"{loss}, at the full price or more.",), tuple(assumed))


def _may_lead_a_chat(measure: Measure, value: Part) -> bool:
    """Only a system prompt is in sight, and it has the signs of one that is rebuilt for each turn of a conversation:
    the value is retrieved, or is added to a prompt that other code began."""
    if measure.layout.reach != "system" or value.block.section != "system" or not measure.per_turn(value):
        return False
    return value.kind is Kind.RETRIEVAL or measure.may_be_long(measure.parts[0])


def _follows_turns(measure: Measure, part: Part) -> bool:
    return measure.turns is not None and measure.turns.position < part.position >= len(measure.prefix)


def _now_and_then(measure: Measure, cause: Part, plan: Plan) -> Verdict:
    """A value that many calls share costs a miss when it changes, and only if there is a cache to miss."""
    stable = (*measure.prefix, *(part for part in plan.text if part.position >= len(measure.prefix)))
    tokens = size(stable)
    gain = Gain(simulate(plan.before, lambda part: part.is_value).matched, tokens)
    cost = f"It costs one miss {_how_often(measure, cause)}"
    if measure.may_fill_floor(tokens) or documents(stable):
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
