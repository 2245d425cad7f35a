"""Logs as libraries and people export them. Each holds the same request, whose counts are `EXPECTED`."""

import csv
import gzip
import io
import json

import pytest

from promptlint.usage import files

MODEL = "claude-sonnet-4-5"
WHEN = "2026-03-01T10:00:00Z"
EXPECTED = {"input": 100, "output": 50, "cache_read": 2000, "cache_write": 300}
MICRO_DOLLARS = 100 * 3 + 50 * 15 + 2000 * 0.3 + 300 * 3.75
CLAUDE = {"input_tokens": 100, "output_tokens": 50, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 300}
CHAT = {
    "prompt_tokens": 2400,
    "completion_tokens": 50,
    "prompt_tokens_details": {"cached_tokens": 2000, "cache_write_tokens": 300},
}
GEN_AI = {
    "gen_ai.request.model": MODEL,
    "gen_ai.usage.input_tokens": 2400,
    "gen_ai.usage.output_tokens": 50,
    "gen_ai.usage.cache_read.input_tokens": 2000,
    "gen_ai.usage.cache_creation.input_tokens": 300,
    "gen_ai.usage.details.cache_read_input_tokens": 2000,
    "endpoint": "tag",
}
LINE = {"timestamp": WHEN, "model": MODEL, "endpoint": "tag", "usage": CLAUDE}


def lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def table(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def otlp_span(attributes):
    typed = [
        {"key": key, "value": {"stringValue": value} if isinstance(value, str) else {"intValue": str(value)}}
        for key, value in attributes.items()
    ]
    return {"traceId": "a1", "startTimeUnixNano": "1772359200000000000", "attributes": typed}


@pytest.fixture
def report(cli):
    def report(log, *flags, config=""):
        given = {"log": log if isinstance(log, bytes) else log.encode(), "promptlint.toml": config}
        result = cli("usage", "log", "--format", "json", *flags, files=given)
        return {**json.loads(result.stdout), "stderr": result.stderr, "status": result.exit_code}

    return report


FLAT = {"timestamp": WHEN, "model": MODEL, "endpoint": "tag", **CLAUDE}
LITELLM = {"startTime": 1772359200.0, "model": MODEL, "call_type": "completion", "prompt_tokens": 2400}
LANGFUSE = {"traceId": "a1", "startTime": WHEN, "model": MODEL, "modelId": "c81", "metadata": {"endpoint": "tag"}}
AI_SDK = {
    "inputTokens": 2400,
    "inputTokenDetails": {"noCacheTokens": 100, "cacheReadTokens": 2000, "cacheWriteTokens": 300},
    "outputTokens": 50,
    "totalTokens": 2450,
    "cachedInputTokens": 2000,
    "raw": CLAUDE,
}
AI_SPAN = {
    "ai.operationId": "ai.generateText.doGenerate",
    "ai.usage.inputTokens": 2400,
    "ai.usage.inputTokenDetails.noCacheTokens": 100,
    "ai.usage.inputTokenDetails.cacheReadTokens": 2000,
    "ai.usage.inputTokenDetails.cacheWriteTokens": 300,
    **{key: value for key, value in GEN_AI.items() if "cache" not in key},
}
EXPORTS = {
    "an array": json.dumps([LINE]),
    "an indented array": json.dumps([LINE], indent=2),
    "an indented object": json.dumps(LINE, indent=2),
    "gzip under any name": gzip.compress(json.dumps([LINE]).encode()),
    "UTF-16": lines(LINE).encode("utf-16"),
    "a flat row": lines(FLAT),
    "CSV": table(FLAT, FLAT.values()),
    "CSV from a spreadsheet": "\ufeff"
    + table(
        ["Token usage, March", "", ""],
        [],
        ["Timestamp", "Model", "Endpoint", "Prompt Tokens", "Completion Tokens", "Cached Tokens", "Cache Write Tokens"],
        ["2026-03-01 10:00:00", MODEL, "tag", "2,400", "50.0", "2 000", "300"],
        [""] * 7,
        delimiter=";",
    ),
    "CSV with dotted columns": table(
        ["", "time", "model", "endpoint", *(f"usage.{key}" for key in CLAUDE)],
        [0, 1772359200, MODEL, "tag", *CLAUDE.values()],
    ),
    "CSV with JSON in a cell": table(LINE, [WHEN, MODEL, "tag", json.dumps(CHAT, indent=1)]),
    "a whole response": lines({"ts": WHEN, "endpoint": "tag", "response": {"model": MODEL, "usage": CHAT}}),
    "CloudWatch": json.dumps({"events": [{"timestamp": 1772359200000, "message": json.dumps(LINE)}]}, indent=1),
    "OpenTelemetry's console": "\n".join(
        json.dumps({"context": {"trace_id": "a1"}, "start_time": WHEN, "attributes": attributes}, indent=4)
        for attributes in (GEN_AI, {"http.method": "POST"}, {**GEN_AI, "gen_ai.operation.name": "invoke_agent"})
    ),
    "OTLP": lines({"resourceSpans": [{"scopeSpans": [{"spans": [otlp_span(GEN_AI), otlp_span({"db": "x"})]}]}]}),
    "LiteLLM's payload": lines(
        *(
            {
                **LITELLM,
                "cache_hit": hit,
                "saved_cache_cost": 2.0,
                "metadata": {"usage_object": CHAT, "requester_metadata": {"endpoint": "tag"}},
                "response": {"usage": CHAT},
                "model_map_information": {"model_map_value": {"prompt_cache_min_tokens": 1024}},
            }
            for hit in (None, True)
        )
    ),
    "LiteLLM's spend logs": table(
        [*LITELLM, "completion_tokens", "cache_hit", "metadata"],
        [*LITELLM.values(), 50, "False", json.dumps({"usage_object": CHAT, "endpoint": "tag"})],
    ),
    "Langfuse": json.dumps(
        {
            "data": [
                {
                    **LANGFUSE,
                    "input": "Hello",
                    "usage": {"input": 2400, "output": 50},
                    "usageDetails": {
                        "input": 100,
                        "output": 20,
                        "output_reasoning": 30,
                        "input_cache_read": 2000,
                        "input_cache_creation": 300,
                        "total": 2450,
                    },
                    "costDetails": {"input": 1, "input_cache_read": 7},
                },
                {**LANGFUSE, "type": "SPAN", "usageDetails": {}},
            ],
            "meta": {"page": 1},
        }
    ),
    "Langfuse, fed by LiteLLM": lines(
        {
            **LANGFUSE,
            "usage_details": {
                "input": 400,
                "output": 50,
                "total": 2450,
                "cache_read_input_tokens": 2000,
                "cache_creation_input_tokens": 300,
            },
        }
    ),
    "AI SDK": lines({"endpoint": "tag", "usage": AI_SDK, "response": {"modelId": MODEL, "timestamp": WHEN}}),
    "AI SDK 5 with Claude's own counts": lines(
        {
            **LINE,
            "usage": {"inputTokens": 100, "outputTokens": 50, "cachedInputTokens": 2000},
            "providerMetadata": {"anthropic": {"usage": CLAUDE, "cacheCreationInputTokens": 300}},
        }
    ),
    "running totals beside the usage": lines({**LINE, "session": {key: 9 * n for key, n in CLAUDE.items()}}),
    "AI SDK spans": lines(otlp_span(AI_SPAN), otlp_span({**AI_SPAN, "ai.operationId": "ai.generateText"})),
    "LangChain on the flex tier": lines(
        {
            **LINE,
            "usage": {
                "input_tokens": 2400,
                "output_tokens": 50,
                "input_token_details": {"flex": 400, "flex_cache_read": 2000, "flex_cache_creation": 300},
            },
        }
    ),
    "compaction": lines(
        {
            **LINE,
            "usage": {
                **CLAUDE,
                "input_tokens": 40,
                "cache_read_input_tokens": 0,
                "iterations": [
                    {"type": "compaction", "input_tokens": 25, "cache_read_input_tokens": 1500},
                    {"type": "compaction", "input_tokens": 35, "cache_read_input_tokens": 500},
                    {"type": "message", "input_tokens": 40, "cache_creation_input_tokens": 300},
                ],
            },
        }
    ),
    "chunks with running counts": lines(
        *(
            {**LINE, "id": "c1", "object": "chat.completion.chunk", "usage": usage}
            for usage in (None, {"prompt_tokens": 2400, "completion_tokens": 1}, CHAT)
        )
    ),
    "one message on several lines": lines(
        *[{"timestamp": WHEN, "endpoint": "tag", "message": {"id": "m1", "model": MODEL, "usage": CLAUDE}}] * 3
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_request(report, export):
    found = report(EXPORTS[export], "--by", "endpoint,hour")
    (group,) = found["groups"]
    assert (group["key"], group["requests"], group["tokens"]) == ("tag / 2026-03-01 10:00", 1, EXPECTED)
    assert group["cost"] == pytest.approx(MICRO_DOLLARS / 1e6)
    assert (found["stderr"], found["status"]) == ("", 0)


@pytest.mark.parametrize(
    ("model", "usage"),
    [
        (
            "gpt-5",
            {
                "input_tokens": 2100,
                "output_tokens": 50,
                "total_tokens": 2150,
                "reasoning_tokens": 9,
                "cached_tokens": 2000,
            },
        ),
        ("grok-4.3", {"prompt_tokens": 2100, "completion_tokens": 50, "cached_prompt_text_tokens": 2000}),
        ("gpt-5", {"inputTokens": 2100, "outputTokens": 50, "totalTokens": 2150, "cachedInputTokens": 2000}),
        (MODEL, {"inputTokens": 100, "outputTokens": 50, "totalTokens": 150, "cachedInputTokens": 2000}),
        ("gpt-5", {"input_tokens": 2100, "output_tokens": 50, "input_token_details": {"priority_cache_read": 2000}}),
    ],
)
def test_counts_with_no_writes(report, model, usage):
    assert report(lines({"model": model, "usage": usage}))["groups"][0]["tokens"] == {**EXPECTED, "cache_write": 0}


@pytest.mark.parametrize(
    ("entry", "micro_dollars"),
    [
        ({"custom_id": "1", "result": {"type": "succeeded", "message": LINE}}, MICRO_DOLLARS / 2),
        ({"custom_id": "1", "response": {"status_code": 200, "body": {**LINE, "usage": CHAT}}}, MICRO_DOLLARS / 2),
        ({"recordId": "1", "modelOutput": LINE}, MICRO_DOLLARS / 2),
        ({"custom_id": "1", **LINE}, MICRO_DOLLARS),
        ({**LINE, "usage": {**CLAUDE, "inference_geo": "us"}}, MICRO_DOLLARS * 1.1),
        ({**LINE, "usage": {"input_tokens": 500, "cache_write_tokens": 500, "cache_write_1h_tokens": 100}}, 1500 + 600),
    ],
)
def test_batches_regions_and_lifetimes_are_priced(report, entry, micro_dollars):
    found = report(lines(entry, {"custom_id": "2", "result": {"type": "expired"}}))
    assert (found["groups"][0]["cost"], found["skipped"]) == (pytest.approx(micro_dollars / 1e6), 0)


def test_interleaved_claude_streams_are_one_request_each(report):
    from anthropic.types import MessageDeltaUsage, Usage

    def start(name, usage):
        counts = Usage(**{**usage, "output_tokens": 1}).model_dump()
        return {"type": "message_start", "message": {"id": name, "model": name, "usage": counts}}

    def end(**usage):
        return {"type": "message_delta", "usage": MessageDeltaUsage(**usage).model_dump()}

    events = [
        start("a", CLAUDE),
        start("b", {"input_tokens": 7}),
        {"type": "content_block_delta", "delta": {"text": "Hi"}},
        end(**CLAUDE),
        end(output_tokens=9),
        {"type": "message_stop"},
    ]
    found = report("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events))
    assert [(group["key"], group["requests"], group["tokens"]) for group in found["groups"]] == [
        ("a", 1, EXPECTED),
        ("b", 1, {"input": 7, "output": 9, "cache_read": 0, "cache_write": 0}),
    ]
    assert found["stderr"] == ""
    assert (
        "log:1: warning: skipped: it ends a stream whose start" in report(lines(end(output_tokens=9), LINE))["stderr"]
    )


def test_requests_that_share_an_id_of_the_users_stay_apart(report):
    assert report(lines(*[{**LINE, "id": "chat-7", "request_id": "r1"}] * 3))["groups"][0]["requests"] == 3


def test_a_span_with_counts_that_are_not_understood_is_a_bad_line(report):
    found = report(lines(LINE, {"trace_id": "a", "usage": {"tokens": 5}}, {"trace_id": "a", "usage": {"tokens": 0}}))
    assert [problem["line"] for problem in found["problems"]] == [2]


def test_a_prompt_that_is_cached_whole_under_an_unknown_name_is_named_too(report):
    usage = {"prompt_tokens": 2000, "from_cache": 2000, "prompt_cache_miss_tokens": 2000}
    assert report(lines({"usage": usage}))["unread_fields"] == ["usage.from_cache"]


def test_an_unread_cache_field_is_named_until_a_row_reads_it(report):
    log = lines(*[{"engine": MODEL, "prompt_tokens": 2400, "reused_from_cache": 2000, "cache_shard": 3}] * 2)
    found = report(log)
    assert found["unread_fields"] == ["reused_from_cache", "cache_shard"]
    assert (
        "log:1: warning: `reused_from_cache` (2000) speaks of the cache, but is not read, on 2 lines" in found["stderr"]
    )
    row = 'input = "prompt_tokens", read = "reused_from_cache", cached = "inside"'
    row += ', model = "engine", ignore = "cache_shard"'
    found = report(log, config=f"usage-shapes = [{{ {row} }}]")
    assert (found["groups"][0]["key"], found["groups"][0]["tokens"]["cache_read"], found["stderr"]) == (MODEL, 4000, "")


@pytest.mark.parametrize(("row", "cause"), [('input = "a"', "a row needs"), ('inptu = "a"', "did you mean `input`")])
def test_a_bad_shape_is_refused(cli, row, cause):
    result = cli("usage", "log", files={"log": lines(LINE), "promptlint.toml": f"usage-shapes = [{{ {row} }}]"})
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_ambiguous_numbers_and_dates_are_not_guessed(report):
    rows = [["01/02/2026", "5"], ["2026-02-01", "1.000"], ["", "1", "2"], ["46082.5", "5"], ["Total", "12"]]
    found = report(table(["date", "prompt_tokens"], *rows))
    assert [(problem["line"], problem["message"]) for problem in found["problems"]] == [
        (3, "`prompt_tokens` is '1.000', not a count of tokens"),
        (4, "it has 3 cells, and the header 2"),
        (6, "it adds up the other rows"),
    ]
    assert "log:2: warning: `date` (01/02/2026) is not read as a time, on 2 lines" in found["stderr"]


@pytest.mark.parametrize("command", ["usage", "compare"])
def test_a_file_that_is_no_log_is_not_taken_for_an_empty_table(cli, command):
    result = cli(command, "app.py", files={"app.py": "import llm\nllm.send(rules, question)\n"})
    assert (result.exit_code, "app.py: error: no line can be used" in result.stderr) == (2, True)


def test_an_array_is_streamed_and_its_items_are_named_by_line(report, monkeypatch):
    monkeypatch.setattr(files, "MAX_ENTRY", 100_000)
    items = [json.dumps(LINE)] * 2000
    items[1500] = '{"model": "x"}'
    found = report("[\n" + ",\n".join(items) + "\n]")
    assert (found["groups"][0]["requests"], [problem["line"] for problem in found["problems"]]) == (1999, [1502])


def test_an_array_that_is_cut_short_keeps_what_came_before(report):
    found = report(json.dumps([LINE] * 3, indent=1)[:-40])
    assert (found["groups"][0]["requests"], found["status"]) == (2, 2)
    assert "log: error: cannot read it from line " in found["stderr"]
