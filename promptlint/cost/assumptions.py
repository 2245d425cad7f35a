"""What an estimate rests on, a sentence each."""

from collections.abc import Iterator

from promptlint.checks.assumptions import about_model
from promptlint.cost.ranking import Priced
from promptlint.cost.scenarios import Estimate, unseen_input
from promptlint.model.layout import Kind
from promptlint.providers.arithmetic import break_even_hit_rate, cacheable
from promptlint.providers.measure import size
from promptlint.providers.simulator import cases
from promptlint.reports.figures import percent, some_of, unit_price
from promptlint.reports.terminal import clip, plural

COMMON = (
    "A month is 30 days. Requests, or bursts, come at random at an even rate, and each hit renews the cache. "
    "Fixed means that all stable text comes first, marked where the provider needs that, and nothing behind it is "
    "written to the cache. A range spans what the token count and the floor could be. Providers do not promise "
    "hits, least of all in a batch."
)


def verdicts(found: Estimate) -> Iterator[str]:
    """Where caching does not pay."""
    prices = found.measure.model.prices
    if not prices:
        return
    if found.caching_loses:
        needed = break_even_hit_rate(1, 1, prices.read, found.fixed.sending.ttl.write)
        yield (
            f"Caching would cost more than it saves: {percent(found.fixed.hit_rate)} of requests would hit"
            + (f", and the writes pay only above {percent(needed)}." if needed else ".")
        )
    if (padded := found.padded) and padded is not found.best:
        sending = padded.sending
        needed = break_even_hit_rate(sending.stable.middle, sending.padded_to, prices.read, sending.ttl.write)
        when = f"it pays only above {percent(needed)} of hits" if needed else "no hit rate makes it pay"
        yield f"Padding would cost more than it saves: {when}."


def assumptions(prompt: Priced) -> list[str]:
    found = prompt.estimate
    sentences = [*_traffic(found), *_sizes(found), *_model(found)]
    if (ways := len(prompt.ways)) > 1:
        sentences.append(f"It is sent in {ways} ways; all requests are priced as the one with most to gain.")
    if prompt.sharing > 1:
        sentences.append(f"Its row of `traffic` fits {prompt.sharing} prompts, and each is given all of it.")
    return sentences


def _traffic(found: Estimate) -> Iterator[str]:
    traffic, fan_out = found.traffic, found.measure.layout.fan_out
    is_once = found.measure.layout.repeats == "once"
    origin = traffic.origin or f"{'a script sends it once' if is_once else 'assumed'}; set --requests-per-month"
    pattern = f"in bursts of {traffic.burst:,}" if traffic.burst > 1 else "one at a time"
    pattern = "at the logged times" if traffic.arrivals else pattern
    warmed = ", the first call of a burst ahead of the rest once fixed" if traffic.warm else ""
    yield f"{plural(round(traffic.requests_per_month), 'request')} a month ({origin}), {pattern}{warmed}."
    if traffic.translations > 1:
        yield f"That is an equal share of the requests to the prompt's {traffic.translations} translations."
    if logged := traffic.logged:
        share = percent(logged.tokens.cache_read / (logged.tokens.prompt or 1))
        yield f'"Now" is as logged: the cache served {share} of the input.'
    if fan_out and traffic.burst == 1 and not traffic.arrivals:
        yield f"The code sends calls in parallel ({fan_out.how}); --burst says how many."


def _sizes(found: Estimate) -> Iterator[str]:
    measure, traffic, fixed = found.measure, found.traffic, found.fixed.sending
    if traffic.prompt_tokens is None:
        rest = f"{traffic.changing_tokens:,} changing tokens"
    else:
        rest = f"{traffic.prompt_tokens:,.0f} input tokens in all, as logged,"
    counted = "" if measure.model.exact_counts else " (estimated)"
    yield (
        f"A request has {size(measure.parts)} tokens of known text{counted}, {fixed.stable} of them stable, "
        f"with {rest} and {traffic.output_tokens:,} of output."
    )
    unsized = (Kind.UNKNOWN, Kind.DOCUMENT, Kind.CONFIG)
    labels = [f"`{clip(part.hole.label, 40)}`" for part in measure.prefix if part.hole and part.kind in unsized]
    if labels:
        yield f"Taken to be stable, and not counted, since their size is not known: {some_of(labels)}."
    if measure.layout.unseen:
        yield f"Not counted, since it is out of sight: {some_of(measure.layout.unseen)}."
    if measure.history:
        _, turns, per_turn = unseen_input(measure, traffic, found.tokens)
        is_given = traffic.turns and (traffic.tokens_per_turn is not None or traffic.prompt_tokens)
        yield (
            f"A conversation has {plural(turns, 'turn')}, and each adds {per_turn:,} tokens to the history"
            f"{'' if is_given else ' (assumed; set --turns and --tokens-per-turn)'}. Figures are for an average turn."
        )
        if measure.history.block.rewrite:
            yield "The code trims or edits the history; it is priced as if that never made it shorter."
    if found.otherwise:
        yield f'What is cached now is not certain: "{found.otherwise.name}" holds if {cases(measure).condition}.'
    least, most = cacheable(measure.model, fixed.stable)
    if most and not least:
        yield "The stable text may be on either side of the floor."


def _model(found: Estimate) -> Iterator[str]:
    model, ttl, asked = found.measure.model, found.fixed.sending.ttl, found.traffic.ttl
    if model.assumed:
        yield f"The model is taken to be {model.name}; the code does not say so."
    yield from about_model(found.measure)
    if not model.prices:
        name = f"{model.name} has no known price" if model.name else "The code names no model"
        yield f"{name}: pass --model, or add a row under `models` in the configuration."
        return
    output = "an unknown price, left out," if model.prices.output is None else unit_price(model.prices.output)
    prices = f"{unit_price(model.prices.input)} input and {output} output per million tokens"
    if model.activation == "none":
        yield f"{prices}. This model has no cache."
        return
    floor = f"{model.floor} tokens" + ("" if model.floor_known else " (assumed)")
    steps = f", in steps of {model.step:,}" if model.step > 1 else ""
    yield f"{prices}; reads {model.prices.read:g}x, writes {ttl.write:g}x for {ttl.name}. Floor {floor}{steps}."
    if asked and asked != ttl.name:
        yield f"This model has no {asked} lifetime, so {ttl.name} is used."
    if found.now.cached and found.now.sending.ttl != ttl:
        yield f"The lifetime now is {found.now.sending.ttl.name}."
    yield from model.notes
