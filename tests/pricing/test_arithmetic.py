import pytest

from promptlint.providers import Range, resolve
from promptlint.providers.arithmetic import billed_tokens, break_even_hit_rate, cacheable, cached_part, padded_size
from promptlint.providers.losses import dollars_per_million, padding, prefix_cost


def exactly(tokens):
    return Range(tokens, tokens)


@pytest.mark.parametrize(("prefix", "published"), [(900, 1880), (1134, 505), (padded_size(1024, 128), 285)])
def test_the_multilingual_cache_tax_is_reproduced(prefix, published):
    # doi:10.5281/zenodo.22081426. The price, the 40 changing tokens and the step are inferred.
    assert round(2 * billed_tokens(prefix + 40, cached_part(prefix, 1024, 128), hit_rate=1, read=0.1)) == published


@pytest.mark.parametrize("read", [0.1, 0.25, 0.5])
def test_a_longer_cached_translation_is_cheaper_just_when_r_times_i_is_under_one(read):
    english = 1000
    boundary = round(english / read)
    for tokens in (1024, boundary - 1, boundary + 1, 4400):
        translated = billed_tokens(tokens, cached_part(tokens, 1024), 1, read)
        assert (translated < english) == (read * tokens / english < 1)
    assert billed_tokens(boundary, boundary, 1, read) == pytest.approx(english)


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
    assert billed_tokens(1024, 1024, rate, 0.1, 1.25) == pytest.approx(900)


def test_the_figures_for_findings():
    sonnet, nothing = resolve("claude-sonnet-4-5"), exactly(0)
    assert dollars_per_million(sonnet, nothing, Range(2000, 3000)) == pytest.approx((5400, 8100))
    assert dollars_per_million(sonnet, nothing, exactly(2000), exactly(2000)) == pytest.approx((6900, 6900))
    assert dollars_per_million(sonnet, nothing, exactly(900)) is None
    assert dollars_per_million(resolve("claude-opus-5-6"), nothing, exactly(9000)) is None
    assert prefix_cost(resolve("gpt-5"), exactly(1134)) == pytest.approx((265.5, 265.5))
    padded = padding(resolve("gpt-5"), exactly(900))
    assert (padded.size, padded.missing, padded.now, padded.padded) == (1024, (124, 124), (1125, 1125), (128, 128))
