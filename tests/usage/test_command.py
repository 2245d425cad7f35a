import gzip
import json
from pathlib import Path

import pytest

from promptlint.usage import files, tally

READ = {"input_tokens": 100, "output_tokens": 50, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 0}
WRITE = {**READ, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 2000}
PLAIN = {"input_tokens": 2100, "output_tokens": 50}


def line(usage=READ, model="claude-sonnet-4-5", **labels):
    return json.dumps({"model": model, "usage": usage, **labels}) + "\n"


@pytest.fixture
def run(cli):
    return lambda log, *flags: cli("usage", "log.jsonl", *flags, files={"log.jsonl": log})


@pytest.fixture
def groups(run):
    return lambda log, *flags: json.loads(run(log, "--format", "json", *flags).stdout)["groups"]


# Each is 100 uncached tokens, 50 of output, 2,000 read and, where the provider reports writes, 300 written.
SHAPES = {
    "claude": '"input_tokens":100,"output_tokens":50,"cache_read_input_tokens":2000,"cache_creation_input_tokens":300',
    "converse": '"inputTokens":100,"outputTokens":50,"cacheReadInputTokens":2000,"cacheWriteInputTokens":300',
    "chat": '"prompt_tokens":2400,"completion_tokens":50,'
    '"prompt_tokens_details":{"cached_tokens":2000,"cache_write_tokens":300}',
    "responses": '"input_tokens":2400,"output_tokens":50,'
    '"input_tokens_details":{"cached_tokens":2000,"cache_write_tokens":300}',
    "litellm": '"prompt_tokens":2400,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":2000},'
    '"cache_read_input_tokens":2000,"cache_creation_input_tokens":300',
    "langchain": '"input_tokens":2400,"output_tokens":50,'
    '"input_token_details":{"cache_read":2000,"cache_creation":300}',
    "pydantic-ai": '"input_tokens":2400,"output_tokens":50,"cache_read_tokens":2000,"cache_write_tokens":300',
    "deepseek": '"prompt_tokens":2100,"completion_tokens":50,"prompt_cache_hit_tokens":2000',
    "xai": '"prompt_tokens":2100,"completion_tokens":20,"total_tokens":2150,'
    '"prompt_tokens_details":{"cached_tokens":2000},"completion_tokens_details":{"reasoning_tokens":30}',
    "openai reasoning": '"prompt_tokens":2100,"completion_tokens":50,"total_tokens":2150,'
    '"prompt_tokens_details":{"cached_tokens":2000},"completion_tokens_details":{"reasoning_tokens":30}',
    "gemini": '"prompt_token_count":2100,"cached_content_token_count":2000,"candidates_token_count":20,'
    '"thoughts_token_count":30,"tool_use_prompt_token_count":null',
    "gemini rest": '"promptTokenCount":2100,"cachedContentTokenCount":2000,"candidatesTokenCount":50.0',
    "interactions": '"total_input_tokens":2100,"total_cached_tokens":2000,"total_output_tokens":50',
}


@pytest.mark.parametrize("shape", SHAPES)
def test_no_token_is_counted_twice(groups, shape):
    (group,) = groups(line(json.loads(f"{{{SHAPES[shape]}}}")))
    written = 300 if ":300" in SHAPES[shape] else 0
    assert group["tokens"] == {"input": 100, "output": 50, "cache_read": 2000, "cache_write": written}


STREAMED = {"inputTokenCount": 100, "outputTokenCount": 50, "cacheReadInputTokenCount": 2000}


@pytest.mark.parametrize(
    ("counts", "body"),
    [
        ({"cacheReadInputTokenCount": 2000}, None),
        ({}, {"usage": READ}),
        ({}, [{"type": "message_start"}, {"amazon-bedrock-invocationMetrics": STREAMED}]),
    ],
)
def test_bedrock_invocation_logs(cli, counts, body):
    entry = {
        "modelId": "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "requestMetadata": {"endpoint": "tag"},
        "identity": {"arn": "role/batch"},
        "input": {"inputTokenCount": 100, **counts},
        "output": {"outputTokenCount": 50, "outputBodyJson": body},
    }
    files = {"a.json.gz": gzip.compress(json.dumps(entry).encode())}
    result = cli("usage", "a.json.gz", "--by", "endpoint,identity.arn", "--format", "json", files=files)
    (group,) = json.loads(result.stdout)["groups"]
    assert (group["key"], group["cost"]) == ("tag / role/batch", pytest.approx((100 * 3 + 2000 * 0.3 + 50 * 15) / 1e6))


@pytest.mark.parametrize(
    ("model", "usage", "micro_dollars"),
    [
        ("claude-sonnet-4-5", WRITE, 300 + 2000 * 3.75 + 750),
        ("claude-sonnet-4-5", {**WRITE, "cache_creation": {"ephemeral_1h_input_tokens": 500}}, 1050 + 5625 + 3000),
        ("claude-sonnet-4-5", {**READ, "service_tier": "batch"}, 1650 / 2),
        (
            "anthropic.claude-opus-5",
            {"inputTokens": 0, "cacheWriteInputTokens": 1000, "cacheDetails": [{"ttl": "1h", "inputTokens": 1000}]},
            10_000,
        ),
        ("gemini-2.5-pro", {"promptTokenCount": 300_000, "candidatesTokenCount": 100}, 750_000 + 1500),
    ],
)
def test_lifetimes_batches_and_long_prompts_have_their_own_prices(groups, model, usage, micro_dollars):
    assert groups(line(usage, model))[0]["cost"] == pytest.approx(micro_dollars / 1e6)


def test_groups_are_ranked_by_tokens(groups):
    first, second = groups(line(lang="en") + line(WRITE, lang="한국어") + line(lang="한국어") * 3, "--by", "lang")
    assert (first["key"], first["requests"], first["hit_rate"], first["share"]) == ("한국어", 4, 0.75, 0.8)
    assert first["cost"] == pytest.approx((8550 + 3 * 1650) / 1e6)
    assert first["cost_uncached"] == pytest.approx(4 * 7050 / 1e6)
    assert (second["key"], second["predicted_hit_rate"]) == ("en", None)


def test_an_unknown_model_gets_tokens_and_no_price(run, groups):
    log = line(model="claude-opus-5-6") * 2 + line()
    unknown, _ = groups(log)
    assert (unknown["tokens"]["cache_read"], unknown["cost"], unknown["cost_uncached"]) == (4000, None, None)
    (mixed,) = groups(log, "--by", "endpoint")
    assert (mixed["key"], mixed["unpriced_requests"], mixed["cost"]) == (None, 2, pytest.approx(0.00165))
    output = run(log, "--by", "endpoint").stdout
    assert "No line has the label `endpoint`" in output
    assert "2 requests with no known price: claude-opus-5-6" in output


def test_writing_and_never_reading_is_called_out_and_can_fail_ci(run):
    log = line(WRITE, endpoint="chat") * 100 + line(endpoint="tag") + line({"input_tokens": 20}, endpoint="tiny")
    result = run(log, "--by", "endpoint")
    assert result.exit_code == 0
    assert "chat writes the cache and never reads it. That cost $0.15 more than no caching." in result.stdout
    for minimum in ("0.8", "80%"):
        result = run(log, "--by", "endpoint", "--min-hit-rate", minimum)
        assert result.exit_code == 1
        assert result.stderr == "error: chat has a hit rate of 0.0%, under the minimum of 80.0%\n"


@pytest.mark.parametrize(
    ("log", "minimum", "status"),
    [(line(), "1", 0), (line(PLAIN), "0.1", 1), ("", "0.5", 1), (line(), "nan", 2), (line(), "101%", 2)],
)
def test_the_minimum_hit_rate(run, log, minimum, status):
    assert run(log, "--min-hit-rate", minimum).exit_code == status


@pytest.mark.parametrize(
    "stamp",
    [
        lambda minute: f"2026-03-01T10:{minute:02}:00Z",
        lambda minute: f"2026-03-01 {10 + minute % 2}:{minute:02}:00+0{minute % 2}:00",
        lambda minute: 1_772_000_000 + 60 * minute,
        lambda minute: (1_772_000_000 + 60 * minute) * 1000,
    ],
)
def test_the_predicted_hit_rate_follows_the_logged_times(groups, stamp):
    times = [stamp(minute) for minute in (20, 0, 0, 4, 21)]
    assert groups("".join(line(WRITE, timestamp=time) for time in times))[0]["predicted_hit_rate"] == pytest.approx(0.4)
    hour = {**WRITE, "cache_creation": {"ephemeral_1h_input_tokens": 2000}}
    assert groups("".join(line(hour, timestamp=time) for time in times))[0]["predicted_hit_rate"] == pytest.approx(0.6)


def test_a_hit_rate_far_under_the_predicted_one_is_called_out(run):
    output = run("".join(line(PLAIN, ts=10 * n) for n in range(50))).stdout
    assert "hits on 0.0% of its requests, where one stable, cached prefix would hit on 98.0%" in " ".join(
        output.split()
    )


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"model": "gpt-4o", "usa', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "not a JSON object"),
        (b'{"model": "\xff"}', "not UTF-8"),
        (b'{"model": "gpt-4o", "usage": null}', "no `usage` object"),
        (b'{"usage": {"tokens": 5}}', "no count of input tokens"),
        (b'{"usage": {"input_tokens": -5}}', "`input_tokens` is -5"),
        (b'{"usage": {"input_tokens": NaN}}', "`input_tokens` is nan"),
        (b'{"usage": {"input_tokens": true}}', "`input_tokens` is True"),
        (b'{"usage": {"prompt_tokens": 5, "prompt_tokens_details": 7}}', "not an object"),
        (b'{"usage": {"prompt_tokens": 5, "prompt_tokens_details": {"cached_tokens": 6}}}', "more than its input"),
        (b" " * 500_000 + b"{}", "longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_skipped(run, monkeypatch, bad, cause):
    monkeypatch.setattr(files, "MAX_ENTRY", 200_000)
    result = run(line().encode() + b"\n" + bad + b"\n" + line().encode(), "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["groups"][0]["requests"], report["skipped"]) == (0, 2, 1)
    assert result.stderr.startswith("log.jsonl:3: warning: skipped: ")
    assert cause in result.stderr


def test_a_bom_crlf_and_standard_input_change_nothing(cli, run):
    clean = run(line() * 2).stdout
    assert run(b"\xef\xbb\xbf" + (line() * 2).replace("\n", "\r\n").encode()).stdout == clean
    assert cli("usage", "-", stdin=line() * 2).stdout == clean


@pytest.mark.parametrize(
    ("name", "content"),
    [("missing", None), ("cut.gz", gzip.compress(b"\n" * 99)[:-9]), ("junk", b"\x89\xfe\n" * 200)],
    ids=["missing", "cut short", "not text"],
)
def test_an_unreadable_file_is_named_and_the_rest_is_read(cli, name, content):
    result = cli("usage", name, "good", files={"good": line(), **({name: content} if content else {})})
    assert result.exit_code == 2
    assert f"{name}: error: " in result.stderr
    assert "claude-sonnet-4-5" in result.stdout
    assert len(result.stderr.splitlines()) <= files.MAX_NAMED_LINES + 2


def test_labels_stay_text(run):
    output = run(line(WRITE, "\x1b[2J", endpoint="a\nb\x1b[31m"), "--by", "endpoint").stdout
    assert "\x1b" not in output
    assert "a\\nb\\x1b[31m" in output


def test_two_spellings_of_an_accent_are_one_label(run):
    output = run(line(endpoint="caf\xe9") + line(endpoint="cafe\u0301"), "--by", "endpoint", "--format", "json").stdout
    assert [group["requests"] for group in json.loads(output)["groups"]] == [2]


def test_too_many_groups_are_refused(run, monkeypatch):
    monkeypatch.setattr(tally, "MAX_STREAMS", 5)
    result = run("".join(line(id=n) for n in range(6)), "--by", "id")
    assert result.exit_code == 2
    assert "--by id gives more than the limit of 5" in result.stderr


def test_the_documented_logger_works_with_the_sdks_own_objects(cli):
    from anthropic.types import Usage
    from openai.types import CompletionUsage

    page = (Path(__file__).parents[2] / "docs" / "usage.md").read_text(encoding="utf-8")
    logger = {}
    exec(page.split("```python")[1].split("```")[0], logger)
    chat = CompletionUsage(**json.loads(f"{{{SHAPES['openai reasoning']}}}"))
    for model, usage in (("claude-sonnet-4-5", Usage(**READ)), ("gpt-5", chat)):
        logger["log_usage"](model, usage.model_dump(), endpoint="tag")
    (group,) = json.loads(cli("usage", "usage.jsonl", "--by", "endpoint", "--format", "json").stdout)["groups"]
    assert group["tokens"] == {"input": 200, "output": 100, "cache_read": 4000, "cache_write": 0}
    assert (group["key"], group["predicted_hit_rate"]) == ("tag", 0)
