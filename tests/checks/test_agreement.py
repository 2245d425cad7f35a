"""`check`, `cost` and `explain` never disagree, on requests put together at random."""

import random
from functools import cache

import pytest

from promptlint.cost.ranking import Inputs, rank
from promptlint.explain.outcome import cached_tokens
from promptlint.model.layout import Kind, Rewrite, ToolSelection
from promptlint.providers.measure import measure
from promptlint.providers.simulator import cases
from tests.checks.layouts import (
    GPT,
    MARKER,
    QUESTION,
    SETTINGS,
    at,
    findings,
    history,
    request,
    system,
    text,
    tools,
    user,
    value,
)

CALLS = [{}, {}, {"hidden_marker": "**kwargs"}, {"request_marker": MARKER}, GPT, GPT, {**GPT, "model": "gpt-4o"}]


def generated(seed):
    choose, lines = random.Random(seed), iter(range(20, 99))
    call = dict(choose.choice(CALLS))

    def segments():
        kinds = choose.choices([None, None, None, Kind.CLOCK, Kind.IDENTIFIER, Kind.RETRIEVAL], k=choose.randint(1, 3))
        sizes = [9, 450, 1800]
        return [value(kind, line=next(lines)) if kind else text(choose.choice(sizes), next(lines)) for kind in kinds]

    def marker():
        return MARKER if "api" not in call and choose.random() < 0.4 else None

    blocks = [system(text(9), *segments(), marker=marker()) for _ in range(choose.randint(0, 2))]
    if choose.random() < 0.4:
        blocks.append(history(marker(), Rewrite("window", at(8)) if choose.random() < 0.2 else None))
    if choose.random() < 0.1:
        blocks.insert(0, tools(text(450, 9)))
        call["tool_selection"] = ToolSelection(at(9), QUESTION.hole, None)
    return request(*blocks, user(*segments(), QUESTION), **call)


@cache
def priced(layout):
    (prompt,) = rank([layout], Inputs(SETTINGS, {}))
    return prompt.estimate


LAYOUTS = {seed: generated(seed) for seed in range(200)}


def test_each_warning_is_a_saving_in_cost():
    def warns(layout):
        """A clock is an error at any size."""
        return any(one.severity != "note" and one.code not in ("PCH101", "PCH403") for one in findings(layout))

    warned = {seed: layout for seed, layout in LAYOUTS.items() if warns(layout)}
    assert len(warned) > 50
    assert [seed for seed, layout in warned.items() if priced(layout).savings[0] <= 0] == []


def test_a_floors_worth_of_saving_in_cost_is_never_a_clean_run():
    gaining = {seed: one for seed, one in LAYOUTS.items() if priced(one).fixed.cached - priced(one).now.cached >= 1024}
    assert len(gaining) > 50
    assert [seed for seed, layout in gaining.items() if not findings(layout)] == []


@pytest.mark.parametrize("command", ["check", "cost"])
def test_the_cached_tokens_are_those_that_explain_shows(command):
    def said(layout):
        if command == "check":
            return {finding.cacheable_now for finding in findings(layout)}
        return {priced(layout).now.cached}

    single = {seed: layout for seed, layout in LAYOUTS.items() if not measure(layout, SETTINGS).history}
    shown = {seed: cached_tokens(cases(measure(layout, SETTINGS)).taken) for seed, layout in single.items()}
    assert [seed for seed, layout in single.items() if said(layout) - {shown[seed]}] == []
