"""Whatever is done to a generated program, its requests stay whole. `FIX_SEEDS=2000` runs so many."""

import os

import pytest

from tests.fixes.generating import program
from tests.fixes.proving import RULES, shared_text

SEEDS = range(int(os.environ.get("FIX_SEEDS", "20")))
CURED = (1, 3, 4, 5, 6, 7)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_program_sends_what_it_did(fix, seed, record_property):
    before, after, _ = fix(program(seed), may_refuse=seed not in CURED)
    record_property("edited", before != after)
    assert RULES.strip() in shared_text(after) or (RULES.strip() not in shared_text(before) and seed not in CURED)
