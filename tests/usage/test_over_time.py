"""The cached share, its gate, and its course over time."""

import json
import random

import pytest

from promptlint.usage import timeline

MARCH = 1_772_323_200
HOUR = 3600


def line(hour, read, endpoint="chat"):
    usage = {"prompt_tokens": 40_000, "prompt_tokens_details": {"cached_tokens": read}}
    return json.dumps({"ts": MARCH + hour * HOUR, "model": "gpt-4.1", "endpoint": endpoint, "usage": usage}) + "\n"


@pytest.fixture
def run(cli):
    return lambda log, *flags: cli("usage", "log.jsonl", *flags, files={"log.jsonl": "".join(log)})


def test_hits_that_read_little_are_called_out_and_fail_the_gate(run):
    log = [line(n / 100, 1024) for n in range(30)]
    (group,) = json.loads(run(log, "--format", "json").stdout)["groups"]
    assert (group["hit_rate"], group["cached_share"]) == (1, 0.0256)
    result = run(log, "--min-hit-rate", "90%", "--min-cached-share", "50%")
    assert "a hit reads only 1,024 of about 40,000 input tokens" in " ".join(result.stdout.split())
    assert result.stderr == "error: gpt-4.1 has a cached share of 2.6%, under the minimum of 50.0%\n"
    assert (result.exit_code, run(log, "--min-cached-share", "2%").exit_code) == (1, 0)


def test_days_come_in_order(run):
    log = [line(50, 0), line(49, 0), line(1, 20_000), line(23.9, 40_000), line(24, 0)]
    groups = json.loads(run(log, "--by", "day", "--format", "json").stdout)["groups"]
    assert [(group["key"], group["requests"], group["cached_share"]) for group in groups] == [
        ("2026-03-01", 2, 0.75),
        ("2026-03-02", 1, 0),
        ("2026-03-03", 2, 0),
    ]


@pytest.mark.parametrize("most_periods", [timeline.MAX_PERIODS, 50])
def test_a_lost_cache_is_dated_and_drawn(run, monkeypatch, most_periods):
    monkeypatch.setattr(timeline, "MAX_PERIODS", most_periods)
    log = [line(n / 4, 36_000 if n < 240 else 1024) for n in range(384)]
    log += [line(n / 4, 36_000, "tag") for n in range(384)]
    random.Random(0).shuffle(log)
    (lost,) = json.loads(run(log, "--by", "endpoint,day", "--format", "json").stdout)["lost"]
    assert lost == {
        "key": "chat",
        "since": "2026-03-03T12:00:00+00:00",
        "requests_since": 144,
        "cached_share_before": 0.9,
        "cached_share_since": 0.0256,
    }
    output = run(log, "--by", "endpoint").stdout
    assert "chat: the cache has been lost since 2026-03-03 12:00 UTC" in output
    assert "6 hours a bar\nchat  ▇▇▇▇▇▇▇▇▇▇▁▁▁▁▁▁\ntag   ▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇\n" in output


@pytest.mark.parametrize(
    "read",
    [lambda n, _: 0 if 100 < n < 350 else 36_000, lambda n, _: 0 if n > 390 else 36_000, lambda _, luck: luck * 36_000],
    ids=["recovered", "too few to tell", "chance"],
)
def test_what_is_no_lost_cache(run, read):
    chance = random.Random(0)
    log = [line(n / 4, read(n, chance.random() < 0.7)) for n in range(400)]
    report = json.loads(run(log, "--format", "json").stdout)
    assert (report["groups"][0]["requests"], report["lost"]) == (400, [])
