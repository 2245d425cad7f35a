import pytest

from promptlint.providers import Range, resolve
from promptlint.providers.arithmetic import break_even_hit_rate, cacheable, cached_part, padded_size
from promptlint.providers.billing import prefix_cost


def exactly(tokens):
    return Range(tokens, tokens)


@pytest.mark.parametrize("model", ["gpt-5", "gpt-4.1", "gpt-4o"])
def test_a_longer_cached_translation_is_cheaper_just_when_r_times_i_is_under_one(model):
    english, model = 1000, resolve(model)
    for tokens in (1024, 1920, 2048, 3968, 4096, 9984, 10_112):
        is_cheaper = prefix_cost(model, exactly(tokens)) < prefix_cost(model, exactly(english))
        assert is_cheaper == (model.prices.read * tokens / english < 1)


def test_steps_floors_and_caps():
    assert [cached_part(size, 1024, 128) for size in (1023, 1024, 1279, 1280)] == [0, 1024, 1152, 1280]
    assert (cached_part(2047, 1024, 2048), padded_size(1024, 2048)) == (0, 2048)
    assert cacheable(resolve("claude-sonnet-4-6"), exactly(1500)) == (0, 1500)
    assert cacheable(resolve("nova-pro"), exactly(30_000)) == (20_000, 20_000)


def test_padding_pays_from_a_share_r_of_the_floor():
    assert break_even_hit_rate(102, 1024, 0.1) is None
    assert break_even_hit_rate(103, 1024, 0.1) < 1
    assert break_even_hit_rate(512, 1024, 0.5) is None
    rate = break_even_hit_rate(900, 1024, 0.1, 1.25)
    assert 1024 * (rate * 0.1 + (1 - rate) * 1.25) == pytest.approx(900)
