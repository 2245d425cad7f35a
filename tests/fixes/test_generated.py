"""Whatever is done to a generated program, its requests stay whole. `FIX_SEEDS=2000` runs so many."""

import os

import pytest

from tests.fixes.generating import program
from tests.fixes.proving import RULES, shared_text

SEEDS = range(int(os.environ.get("FIX_SEEDS", "20")))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_program_sends_what_it_did(fix, seed, record_property):
    before, after, _ = fix(program(seed), may_refuse=True)
    record_property("edited", before != after)
    assert RULES.strip() in shared_text(after) or RULES.strip() not in shared_text(before)


@pytest.mark.parametrize("seed", (1, 3, 4, 5, 6, 7))
def test_the_rules_of_a_generated_program_come_to_be_shared(fix, seed):
    _, after, _ = fix(program(seed))
    assert RULES.strip() in shared_text(after)
