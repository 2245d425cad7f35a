"""What the cache reads and writes, against a cache that stores whole requests and knows nothing of layouts."""

import pytest

from promptlint.model.layout import Kind, Rewrite, Volatility
from promptlint.providers.billing import Unseen, bill
from promptlint.providers.measure import measure
from promptlint.providers.plans import fixed
from promptlint.providers.simulator import cases, simulate
from tests.checks.layouts import GPT, MARKER, RULES, SETTINGS, TINY, at, history, marked, request, system, user, value

TURNS, PER_TURN, TASK = 8, 300, 100


def replay(prompt, marks_prompt, marks_history, has_clock):
    """Tokens read and written in a conversation, after another that left the cache warm."""
    entries, read, written = set(), 0, 0
    for conversation in range(2):
        read = written = 0
        for turn in range(TURNS):
            opening = [(conversation, turn)] * has_clock + list(range(prompt))
            tokens = opening + [(conversation, "history", n) for n in range(TASK + turn * PER_TURN)]
            ends = [len(opening)] * marks_prompt + [len(tokens)] * marks_history
            ends = [end for end in ends if end - has_clock >= 1024]
            found = max(
                (len(e) for e in entries if len(e) <= max(ends, default=0) and tuple(tokens[: len(e)]) == e), default=0
            )
            read, written = read + found, written + max(0, max(ends, default=0) - has_clock - found)
            entries.update(tuple(tokens[:end]) for end in ends)
    return read, written


@pytest.mark.parametrize("has_clock", [False, True])
@pytest.mark.parametrize("marks_history", [False, True])
@pytest.mark.parametrize("marks_prompt", [False, True])
@pytest.mark.parametrize(("prompt", "tokens"), [(RULES, 2700), (TINY, 18)])
def test_a_conversation_is_billed_as_its_requests_would_be(prompt, tokens, marks_prompt, marks_history, has_clock):
    opening = (marked if marks_prompt else system)(*[value(Kind.CLOCK)] * has_clock, prompt)
    layout = request(opening, history(MARKER if marks_history else None))
    found = bill(measure(layout, SETTINGS), Unseen(TASK, TURNS, PER_TURN))
    assert (found.read * TURNS, found.written * TURNS) == replay(tokens, marks_prompt, marks_history, has_clock)
    assert found.total == tokens + TASK + PER_TURN * (TURNS - 1) / 2


def test_a_window_is_never_read_until_it_is_fixed():
    now = measure(request(system(TINY), history(rewrite=Rewrite("window", at(8))), **GPT), SETTINGS)
    conversation = Unseen(0, 3, 2048)
    assert (bill(now, conversation).read, bill(fixed(now), conversation).read) == (0, 2048 / 3)


def test_a_date_differs_only_when_it_is_said_to():
    dated = measure(request(marked(value(Kind.DATE, Volatility.DAY), RULES), user()), SETTINGS)
    assert (simulate(dated).tokens.low, simulate(dated, lambda part: part.is_value).tokens.low) == (2700, 0)


@pytest.mark.parametrize(
    ("call", "taken", "other"),
    [
        ({}, 0, None),
        ({"hidden_marker": "**kwargs"}, 2700, 0),
        ({"api": "bedrock-converse", "platform": "bedrock"}, 0, 2700),
        ({**GPT, "model": "gpt-5.6-terra"}, 0, 2700),
    ],
)
def test_where_the_cache_is_not_known_there_are_two_cases(call, taken, other):
    found = cases(measure(request(system(RULES), user(), **call), SETTINGS))
    assert simulate(found.taken).tokens.low == taken
    assert (found.other and simulate(found.other).tokens.low) == other
