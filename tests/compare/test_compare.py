"""`compare` and `assert_cacheable`, on bodies that the real SDK clients made."""

import base64
import json
import re
from pathlib import Path

import anthropic
import boto3
import openai
import pytest

import promptlint
from promptlint.cli import compare
from tests.sdk_harness import recording

CLAUDE = "claude-sonnet-4-5"
BEDROCK = "global.anthropic.claude-sonnet-4-5-20250929-v1:0"
MARKER = {"type": "ephemeral"}
TIMES = ("2026-03-01T10:00:05", "2026-03-01T10:00:09")


def prose(topic, lines=150):
    return "".join(
        f"Rule {n} on {topic}: keep the {topic} reply short and cite {topic} part {n}.\n" for n in range(lines)
    )


POLICY = prose("refunds")


def user(text):
    return {"role": "user", "content": text}


def marked(text):
    return [{"type": "text", "text": text, "cache_control": MARKER}]


def messages(system, question, **more):
    anthropic.Anthropic().messages.create(
        model=CLAUDE, max_tokens=9, system=marked(system), messages=[user(question)], **more
    )


def chat(system, question, model="gpt-4.1", **more):
    turns = [{"role": "system", "content": system}, user(question)]
    openai.OpenAI().chat.completions.create(model=model, messages=turns, **more)


def responses(system, question):
    openai.OpenAI().responses.create(model="gpt-5", instructions=system, input=question)


def converse(system, question):
    blocks = [{"text": system}, {"cachePoint": {"type": "default"}}]
    boto3.client("bedrock-runtime").converse(modelId=BEDROCK, system=blocks, messages=[user([{"text": question}])])


def invoke(system, question):
    body = {"anthropic_version": "bedrock-2023-05-31", "system": marked(system), "messages": [user(question)]}
    boto3.client("bedrock-runtime").invoke_model(modelId=BEDROCK, body=json.dumps(body))


def captured(send, *calls):
    with recording() as requests:
        for call in calls:
            send(*call)
    return [request._asdict() for request in requests]


def gpt(system, question="Hi", **more):
    return {"model": "gpt-4.1", "messages": [{"role": "system", "content": system}, user(question)], **more}


@pytest.fixture
def run(cli):
    def run(bodies, *flags, files=None):
        log = "".join(json.dumps(body) + "\n" for body in bodies)
        return cli("compare", "calls.jsonl", *flags, files={"calls.jsonl": log, **(files or {})})

    return run


@pytest.fixture
def group(run):
    def group(bodies, *flags, files=None):
        result = run(bodies, "--format", "json", *flags, files=files)
        (found,) = json.loads(result.stdout)["groups"]
        return {**found, "status": result.exit_code}

    return group


@pytest.mark.parametrize(
    ("send", "field"),
    [
        (messages, "system[0]"),
        (chat, "messages[0].content"),
        (responses, "instructions"),
        (converse, "system[0]"),
        (invoke, "system[0]"),
    ],
)
def test_a_clock_loses_the_prompt_until_it_is_moved(group, send, field):
    broken = group(captured(send, *((f"Now: {time}\n{POLICY}", "Hi") for time in TIMES)))
    assert (broken["status"], broken["cached_tokens"], broken["requests_losing"]) == (1, 0, 1)
    assert (broken["difference"]["field"], broken["difference"]["kind"]) == (field, "clock")
    assert [value[:19] for value in broken["difference"]["values"]] == list(TIMES)
    fixed = group(captured(send, *((POLICY, f"Hi. Now: {time}") for time in TIMES)))
    assert (fixed["status"], fixed["lost_tokens"]) == (0, 0)
    assert fixed["cached_tokens"] == pytest.approx(broken["lost_tokens"], abs=20)
    assert fixed["cached_tokens"] > 2000


def test_the_loss_is_in_whole_steps_at_the_models_price(group):
    found = group([gpt(f"Now: {time}\n{POLICY}") for time in TIMES])
    assert found["lost_tokens"] == found["repeated_tokens"] // 128 * 128
    assert found["dollars_per_million"]["low"] == pytest.approx(found["lost_tokens"] * 2 * 0.75)


def test_a_value_at_the_end_loses_a_claude_block_but_not_an_openai_prefix(group):
    calls = [(f"{POLICY}Now: {time}", "Hi") for time in TIMES]
    claude = group(captured(messages, *calls))
    assert (claude["status"], claude["needs_marker"]) == (1, True)
    assert group(captured(chat, *calls))["status"] == 0


def test_bedrock_invocation_logs(run, group):
    sent = captured(converse, *((f"Now: {time}\n{POLICY}", "Hi") for time in TIMES))
    log = [{"modelId": BEDROCK, "input": {"inputBodyJson": one["body"], "inputTokenCount": 9}} for one in sent]
    assert (group(log)["model"], group(log)["status"]) == (CLAUDE, 1)
    result = run([*log, {"modelId": BEDROCK, "input": {"inputBodyS3Path": "s3://b/k"}}])
    assert "calls.jsonl:3: warning: skipped: its body is stored apart" in result.stderr


def test_gemini_takes_its_model_from_the_flag(group):
    def body(time):
        system = {"parts": [{"text": f"Now: {time}\n{POLICY}"}]}
        return {"systemInstruction": system, "contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}

    found = group(map(body, TIMES), "--model", "gemini-2.5-flash")
    assert (found["status"], found["floor"], found["difference"]["field"]) == (1, 2048, "systemInstruction.parts[0]")


@pytest.mark.parametrize(
    ("first", "second", "kind", "description"),
    [
        ("Sunday 1 March, 9:59", "Sunday 1 March, 10:00", "clock", "the time of day"),
        ("1772359200.25", "1772359207.5", "clock", "a Unix time"),
        ("2026-03-01", "2026-03-02", "date", "a date"),
        ("March 9, 2026", "March 10, 2026", "date", "a date"),
        ("3f2b8c1e-0000-4000-8000-00000000aaaa", "3a2b8c1e-0000-4000-8000-00000000aaaa", "random", "a UUID"),
        ("req_8fa1c", "req_77b02", "identifier", "an ID"),
        ("4 open tickets", "41 open tickets", "input", "a number"),
        ("red, green, blue", "blue, red, green", "order", "the same items in another order"),
        ("a b", "a  b", "input", "white space"),
        ("Ana", "Anneke", "input", "text"),
        ("김민수", "이서연", "input", "text"),
    ],
)
def test_the_kind_of_value(group, first, second, kind, description):
    difference = group([gpt(f"Context: {value}\n{POLICY}") for value in (first, second)])["difference"]
    assert (difference["kind"], difference["description"]) == (kind, description)


def test_tools_in_another_order(group):
    tools = [{"name": name, "description": prose(name, 5), "input_schema": {"type": "object"}} for name in "abc"]
    found = group(captured(lambda tools: messages(POLICY, "Hi", tools=tools), [tools], [tools[::-1]]))
    assert (found["status"], found["difference"]["description"]) == (1, "the same tools in another order")


def test_a_setting_that_splits_the_cache(group):
    found = group(captured(lambda key: chat(POLICY, "Hi", prompt_cache_key=key), ["a"], ["b"]))
    assert (found["status"], found["difference"]["field"], found["cached_tokens"]) == (1, "prompt_cache_key", 0)
    assert group([gpt(POLICY, temperature=heat) for heat in (0, 1)])["status"] == 0


def turns(name, start, end):
    return [{"role": ("user", "assistant")[n % 2], "content": prose(f"{name}{n}", 70)} for n in range(start, end)]


def conversation(history, **more):
    return {"model": CLAUDE, "system": marked(POLICY), "messages": history, **more}


def test_conversations_that_run_side_by_side_each_read_their_own_history(group):
    def last_marked(history):
        return [*history[:-1], user(marked(history[-1]["content"]))]

    steps = [turns(name, 0, end) for end in (1, 3, 5) for name in ("ana", "bo")]
    on_blocks = group([conversation(last_marked(history)) for history in steps])
    on_request = group([conversation(history, cache_control=MARKER) for history in steps])
    unmarked = group([conversation(history) for history in steps])
    assert (on_blocks["status"], on_blocks["lost_tokens"], on_request["status"]) == (0, 0, 0)
    assert on_blocks["cached_tokens"] == on_request["cached_tokens"] > unmarked["cached_tokens"] > 0
    assert (unmarked["status"], unmarked["requests_losing"], unmarked["needs_marker"]) == (1, 4, True)


def test_a_sliding_window(group):
    found = group([conversation(turns("t", start, start + 5), cache_control=MARKER) for start in (0, 2)])
    assert (found["status"], found["difference"]["kind"]) == (1, "history")


def test_a_marker_is_needed_where_the_provider_needs_one(run):
    def bodies(model):
        return [{"model": model, "system": POLICY, "messages": [user(question)]} for question in ("Hi", "Bye")]

    result = run(bodies(CLAUDE))
    assert (result.exit_code, "put a cache marker on it" in result.stdout) == (1, True)
    disputed = run(captured(chat, (POLICY, "Hi", "gpt-5.6-sol"), (POLICY, "Bye", "gpt-5.6-sol")))
    assert (disputed.exit_code, "if the default breakpoint finds" in disputed.stdout) == (0, True)


def test_what_differs_by_design_or_is_short_loses_nothing(run, group):
    documents = group([gpt(POLICY, prose(topic)) for topic in ("cats", "dogs")])
    assert (documents["status"], documents["lost_tokens"]) == (0, 0)
    short = run([gpt(f"Now: {time}\n{prose('refunds', 10)}") for time in TIMES])
    assert (short.exit_code, "What repeats is too short: the floor is 1,024" in short.stdout) == (0, True)


def test_instructions_behind_a_long_document(group):
    found = group([{"model": "gpt-4.1", "messages": [user(prose(topic, 400) + POLICY)]} for topic in ("cats", "dogs")])
    assert (found["status"], found["lost_tokens"]) == (1, group([gpt(POLICY)] * 2)["cached_tokens"])


def test_an_image_is_compared_but_not_counted(group):
    def body(pixels):
        url = "data:image/png;base64," + base64.b64encode(pixels * 30_000).decode()
        return gpt("Describe it.", [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": POLICY}])

    found = group([body(b"ab"), body(b"cd")])
    assert (found["status"], found["tokens"] < 4000) == (1, True)


def test_prompts_and_models_are_kept_apart(run):
    bodies = [gpt(f"Now: {time}\n{POLICY}") for time in TIMES] + [gpt(prose("billing"))] * 3
    bodies.append({**bodies[0], "model": "gpt-5"})
    groups = json.loads(run(bodies, "--format", "json").stdout)["groups"]
    assert [(one["requests"], one["requests_losing"]) for one in groups] == [(2, 1), (3, 0), (1, 0)]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"app.py": 'import x\nSYSTEM = f"You help.\\nCurrent time: {now()}\\n" + POLICY\n'}, ("app.py", 2)),
        ({"main.go": "package main\n\nvar s = `You help.\n  Current time: ` + now() + policy\n"}, ("main.go", 4)),
        ({"other.py": "# Current affairs\n"}, ("policy.md", 1)),
    ],
)
def test_the_line_that_wrote_the_text_around_it(group, files, place):
    bodies = [gpt(f"You help.\nCurrent time: Sunday {time} UTC\n{POLICY}") for time in TIMES]
    copy = {} if "other.py" in files else {"old_capture.json": json.dumps(bodies[0])}
    found = group(bodies, files={**files, **copy, "policy.md": POLICY})
    assert [(at["path"], at["line"]) for at in found["difference"]["written_at"]] == [place]


def test_another_days_capture_does_not_hide_the_source(group):
    older = "".join(json.dumps(gpt(f"Current time: Monday 0{hour}:00\n{POLICY}")) + "\n" for hour in range(5))
    files = {"older.jsonl": older, "system.j2": "Current time: {{ now }}\n" + POLICY}
    found = group([gpt(f"Current time: {time}\n{POLICY}") for time in TIMES], files=files)
    assert [(at["path"], at["line"]) for at in found["difference"]["written_at"]] == [("system.j2", 1)]


@pytest.mark.parametrize("body", [{}, {"messages": "Hi"}, {"input": 3, "model": "gpt-5"}])
def test_what_is_no_request_is_named_and_skipped(run, body):
    result = run([gpt(POLICY), body, gpt(POLICY)])
    assert (result.exit_code, result.stderr[:53]) == (0, "calls.jsonl:2: warning: skipped: it has no request bo")


def test_odd_bodies_do_not_crash(run):
    odd = [[], [None, 7, [], {"role": 3, "content": {"parts": 1}}], [user("\ud800")], [user([{"cachePoint": 1}])]]
    bodies = [{"model": CLAUDE, "messages": turns, "tools": "x", "system": {"text": 5}} for turns in odd]
    assert run([*bodies, {"messages": []}, {"messages": []}]).exit_code == 0


def test_one_request_is_too_few_and_many_are_cut_off(run, monkeypatch):
    assert run([gpt(POLICY)]).exit_code == 2
    monkeypatch.setattr(compare, "MAX_REQUESTS", 3)
    assert "only the first 3 requests" in run([gpt(POLICY)] * 4).stderr


def test_the_text_of_a_request_stays_text(run):
    output = run([gpt(f"\x1b[2J {value}\x1b[31m\n{POLICY}") for value in "ab"]).stdout
    assert "\x1b" not in output
    assert "\\x1b[2J b\\x1b[31m" in output


def test_assert_cacheable(write):
    write({"app.py": 'SYSTEM = f"Local time: {now}"\n'})
    first, second = (one["body"] for one in captured(messages, *((f"Local time: {t}\n{POLICY}", "Hi") for t in TIMES)))
    with pytest.raises(AssertionError, match=r"(?s)the time of day, in `system\[0\]`.*written at app.py:1"):
        promptlint.assert_cacheable(first, json.dumps(second).encode())
    with pytest.raises(AssertionError, match="a setting, in `model`"):
        promptlint.assert_cacheable(first, {**first, "model": "claude-sonnet-4-6"})
    with pytest.raises(ValueError, match="the second request: it has no request body"):
        promptlint.assert_cacheable(first, {"system": POLICY})
    reply = {"role": "assistant", "content": [anthropic.types.TextBlock(type="text", text="Hello")]}
    arguments = {**first, "messages": [*first["messages"], reply, user("Bye")], "tools": anthropic.omit}
    promptlint.assert_cacheable(first, arguments)


def test_the_pages_test_fails_on_a_clock(write):
    page = (Path(__file__).parents[2] / "docs" / "compare.md").read_text(encoding="utf-8")
    times = iter(TIMES)
    names = {"build_request": lambda question: gpt(f"Now: {next(times)}\n{POLICY}", question)}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    with pytest.raises(AssertionError, match="the time of day"):
        names["test_the_prompt_is_cacheable"]()
