import json
import math
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
# Counted exactly, so that amounts can be worked out by hand: $2 input, $10 output, reads 0.1, writes 1.25 or 2.
MODELS = """
[[models]]
id = "exact"
like = "claude-sonnet-5"
tokenizer = "o200k"

[[models]]
id = "paper"
like = "gpt-5"
price = 2
"""
MARKER = '"cache_control": {"type": "ephemeral"}'
MARKED = f'[{{"type": "text", "text": RULES, {MARKER}}}]'


def claude(system="RULES", tokens=2000, model="exact", more=""):
    return f"""
import anthropic
from datetime import datetime
RULES = {" word" * tokens!r}
def ask(question, **options):
    user = {{"role": "user", "content": question}}
    return anthropic.Anthropic().messages.create(model={model!r}, system={system}, messages=[user], {more})
"""


def gpt(tokens, model="paper"):
    return f"""
import openai
RULES = {" word" * tokens!r}
def ask(question):
    messages = [{{"role": "system", "content": RULES}}, {{"role": "user", "content": question}}]
    return openai.OpenAI().chat.completions.create(model={model!r}, messages=messages)
"""


@pytest.fixture
def run(cli):
    def run(code, *flags, config=""):
        files = {"app.py": code} if isinstance(code, str) else code
        return cli("cost", *flags, files={**files, "promptlint.toml": config + MODELS})

    return run


@pytest.fixture
def prompts(run):
    return lambda code, *flags, **more: json.loads(run(code, "--format", "json", *flags, **more).stdout)["prompts"]


def monthly(prompt):
    return {scenario["name"]: scenario["monthly"] for scenario in prompt["scenarios"]}


def test_the_published_figures_come_out_of_the_command(prompts):
    english, korean = prompts({"en.py": gpt(900), "ko.py": gpt(1134)}, "--changing-tokens", 40)
    figures = (english["monthly_now"], korean["monthly_now"], english["monthly_padded"])
    assert list(map(round, figures)) == [1880, 505, 285]
    assert (english["monthly_fixed"], english["hit_rate"]) == (1880, 0)
    assert (korean["monthly_saving"], korean["monthly_padded"]) == (0, None)


def test_the_bedrock_example_as_the_docs_work_it_through(cli):
    flags = "--requests-per-month 1500 --burst 50 --warm --ttl 1h --changing-tokens 2000 --output-tokens 300"
    result = cli("cost", EXAMPLES / "bedrock_batch" / "broken.py", *flags.split(), "--format", "json")
    (prompt,) = json.loads(result.stdout)["prompts"]
    assert prompt["hit_rate"] == pytest.approx(0.98, abs=0.002)
    assert 0.92 * prompt["monthly_saving"] / prompt["monthly_now"] == pytest.approx(0.64, abs=0.015)
    assert "batch, fixed" not in monthly(prompt)


def test_an_unmarked_prompt_under_each_option(prompts):
    (prompt,) = prompts(claude(), "--requests-per-month", "8,640", "--changing-tokens", 100, "--output-tokens", 10)

    def dollars(prefix_rate):
        return 8640 * (2 * (2000 * prefix_rate + 100) + 10 * 10) / 1e6

    short, long = math.exp(-1), math.exp(-12)  # one request in five minutes, so these are the shares that miss
    fixed = dollars(0.1 * (1 - short) + 1.25 * short)
    assert (prompt["path"], prompt["line"], prompt["model"]) == ("app.py", 3, "exact")
    assert prompt["hit_rate"] == pytest.approx(1 - short)
    assert monthly(prompt) == pytest.approx(
        {
            "now": dollars(1),
            "fixed": fixed,
            "fixed, 1h TTL": dollars(0.1 * (1 - long) + 2 * long),
            "batch, no caching": dollars(1) / 2,
            "batch, fixed": fixed / 2,
        }
    )


@pytest.mark.parametrize(
    ("code", "now"),
    [
        pytest.param(claude(MARKED), 2000 * 0.1 + 100, id="marked"),
        pytest.param(claude(MARKED.replace("RULES", 'f"{datetime.now()}{RULES}"')), 2000 * 1.25 + 100, id="clock"),
        pytest.param(claude(more='cache_control={"type": "ephemeral"}'), 2100 * 1.25, id="top-level marker"),
        pytest.param(claude(more="**options"), 2000 * 0.1 + 100, id="a marker may be out of sight"),
        pytest.param(gpt(2000, "gpt-5.6-terra"), 2100 * 1.25, id="default breakpoint"),
    ],
)
def test_what_is_paid_now(prompts, code, now):
    (prompt,) = prompts(code, "--changing-tokens", 100)
    assert prompt["monthly_now"] == pytest.approx(2 * now)
    assert prompt["monthly_fixed"] == pytest.approx(2 * (2000 * 0.1 + 100))


def test_it_says_when_caching_or_padding_would_lose(run, prompts):
    (sparse,) = prompts(claude(), "--requests-per-month", 100)
    assert sparse["monthly_fixed"] > sparse["monthly_now"]
    assert sparse["warnings"][0].endswith("1.2% of requests would hit, and the writes pay only above 21.7%.")
    assert "no hit rate makes it pay" in run(gpt(300, "gpt-4o")).stdout


def test_warming_a_burst(prompts):
    flags = ("--requests-per-month", 600, "--burst", 20)
    (cold,), (warmed,) = prompts(claude(), *flags), prompts(claude(), *flags, "--warm")
    assert (cold["hit_rate"], warmed["hit_rate"]) == pytest.approx((0.0035, 0.9502), abs=0.0001)
    assert monthly(cold)["fixed, warmed"] == warmed["monthly_fixed"]


def test_a_lifetime_that_the_model_lacks_is_not_used(run):
    assert "no 1h lifetime, so 5m is used" in run(gpt(2000), "--ttl", "1h").stdout


def test_another_model_is_compared_or_stands_in(run, prompts):
    (compared,) = prompts(claude(), "--model", "gpt-5")
    assert (compared["model"], monthly(compared)["fixed, on gpt-5"]) == ("exact", pytest.approx(1.25 * (192 + 80)))
    (unknown,) = prompts(claude(model="claude-opus-5-6"))
    assert (unknown["monthly_now"], unknown["monthly_fixed"]) == (None, None)
    (assumed,) = prompts(claude(model="claude-opus-5-6"), "--model", "exact")
    assert (assumed["model"], assumed["monthly_now"]) == ("exact", 4000)
    assert run(claude(), "--model", "exakt").exit_code == 2


def test_estimates_are_ranges_and_assumptions_are_printed(run):
    output = " ".join(run(claude(model="claude-sonnet-4-5")).stdout.split())
    for expected in ("$6,300-7,500", "2,100-2,500 tokens of known text (estimated)", "1,000,000 requests a month (ass"):
        assert expected in output


TRAFFIC = """
traffic = [
    { path = "small.py", requests-per-month = 500_000, label = { endpoint = "tag" } },
    { path = "large.py:6", requests-per-month = 50_000, ttl = "1h" },
    { path = "gone.py", burst = 2 },
]
"""
THREE = {"small.py": claude(), "large.py": claude(tokens=4000), "other.py": claude(tokens=8000)}


def test_configured_traffic_ranks_ahead_of_assumed_and_flags_override_it(run, prompts):
    ranked = [(prompt["path"], prompt["requests_per_month"]) for prompt in prompts(THREE, config=TRAFFIC)]
    assert ranked == [("small.py", 500_000), ("large.py", 50_000), ("other.py", 1_000_000)]
    ranked = [prompt["path"] for prompt in prompts(THREE, "--requests-per-month", 10**6, config=TRAFFIC)]
    assert ranked == ["other.py", "large.py", "small.py"]
    assert run(THREE, config=TRAFFIC).stderr == "warning: `traffic`: no prompt was found at gone.py\n"


def test_traffic_from_a_log(prompts):
    usage = {"input_tokens": 2500, "output_tokens": 30}
    # Two requests a minute apart, every hour for a day. The last line, of another endpoint, ends the day.
    rows = [("tag", hour * 3600 + second) for hour in range(24) for second in (0, 60)] + [("chat", 86_400)]
    log = "".join(json.dumps({"endpoint": name, "ts": time, "usage": usage}) + "\n" for name, time in rows)
    (prompt,) = prompts({**THREE, "log": log}, "small.py", "--usage", "log", config=TRAFFIC)
    assert (prompt["requests_per_month"], prompt["hit_rate"]) == (1440, 0.5)
    assert prompt["monthly_now"] == pytest.approx(1440 * (2500 * 2 + 30 * 10) / 1e6)
    assert prompt["monthly_fixed"] == pytest.approx(1440 * ((2000 * 0.675 + 500) * 2 + 30 * 10) / 1e6)


@pytest.mark.parametrize(("read", "saves"), [(0, True), (1024, True), (2400, False)])
def test_now_is_what_the_log_shows_whatever_the_code_promises(prompts, read, saves):
    usage = {"input_tokens": 2500 - read, "cache_read_input_tokens": read}
    files = {"app.py": claude(MARKED), "log": (json.dumps({"usage": usage}) + "\n") * 5}
    config = 'traffic = [{ path = "app.py", label = {}, requests-per-month = 1_000_000 }]'
    (prompt,) = prompts(files, "--usage", "log", config=config)
    assert prompt["scenarios"][0]["cached_tokens"] == read
    assert prompt["monthly_now"] == pytest.approx((2500 - read + read * 0.1) * 2)
    assert prompt["monthly_saving"] == pytest.approx(prompt["monthly_now"] - (2000 * 0.1 + 500) * 2 if saves else 0)


def test_translations_share_their_prompts_traffic(prompts):
    example = EXAMPLES / "two_languages"
    files = {name: (example / name).read_bytes() for name in ("broken.py", "prompts/en.md", "prompts/ko.md")}
    assert [prompt["requests_per_month"] for prompt in prompts(files)] == [500_000, 500_000]
    config = 'traffic = [{ path = "en.md", requests-per-month = 900 }, { path = "ko.md", requests-per-month = 100 }]'
    assert sorted(prompt["requests_per_month"] for prompt in prompts(files, config=config)) == [100, 900]


@pytest.mark.parametrize(
    ("flags", "config", "message"),
    [
        (["--usage", "log"], "", "ties a prompt to a label"),
        (["--usage", "log"], TRAFFIC, "log: error: cannot read the log"),
        (["--burst", "0"], "", "--burst"),
        (["--turns", "10001"], "", "--turns"),
        (["--requests-per-month", "9" * 400], "", "too large"),
        ([], "traffic = [{ burst = 2 }]", "needs a `path`"),
        ([], 'traffic = [{ path = "a.py", request-per-month = 2 }]', "did you mean `requests-per-month`?"),
        ([], 'traffic = [{ path = "a.py", output-tokens = -1 }]', "0 or more"),
    ],
)
def test_bad_input(run, flags, config, message):
    result = run(claude(), *flags, config=config)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_file_that_does_not_parse_is_named_and_the_rest_is_priced(run):
    result = run({"app.py": claude(), "broken.py": "def ("})
    assert result.exit_code == 2
    assert result.stderr.startswith("broken.py:1: error:")
    assert "$4,000" in result.stdout


def test_two_calls_that_share_a_text_are_priced_apart(cli):
    result = cli("cost", EXAMPLES / "bedrock_batch", "--format", "json")
    broken, fixed = json.loads(result.stdout)["prompts"]
    assert ("broken.py:" in broken["call"], "fixed.py:" in fixed["call"]) == (True, True)
    assert fixed["monthly_now"] == fixed["monthly_fixed"] == pytest.approx(broken["monthly_fixed"], rel=0.01)


AGENT = """
import anthropic
RULES = %r
def work(task, run):
    messages = [{"role": "user", "content": task}]
    while True:
        reply = anthropic.Anthropic().messages.create(model="exact", system=RULES, messages=messages)
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": run(reply)}]
""" % (" word" * 2000)


def test_a_conversation_is_priced_turn_by_turn(prompts):
    (flags,) = prompts(AGENT, "--turns", 3, "--tokens-per-turn", 1000)
    (configured,) = prompts(AGENT, config='traffic = [{ path = "app.py", turns = 3, tokens-per-turn = 1000 }]')
    # Once fixed, the three turns read 2,000, 2,000 and 3,000 tokens, and the last two write 1,000 each.
    expected = (2 * (2000 + 3000 + 4000) / 3, 2 * (7000 * 0.1 + 2000 * 1.25) / 3)
    for prompt in (flags, configured):
        assert (prompt["monthly_now"], prompt["monthly_fixed"]) == pytest.approx(expected)


def test_a_marker_out_of_sight_is_priced_both_ways(prompts):
    (prompt,) = prompts(claude(more="**options"))
    assert (monthly(prompt)["now"], monthly(prompt)["now, otherwise"]) == pytest.approx((400, 4000))


def test_the_total_ends_the_output_and_long_paths_keep_to_the_width(run):
    folder = "a_service_with_a_long_name/" * 4
    files = {f"{folder}{name}": code for name, code in {**THREE, "new.py": claude(model="claude-next")}.items()}
    lines = run(files).stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert lines[-1] == "Total: $28,000 a month now, $2,800 fixed. Saves $25,200 (90%)."
    total = json.loads(run(files, "--format", "json").stdout)["total"]
    assert total == {"monthly_now": 28_000, "monthly_fixed": 2800, "monthly_saving": 25_200, "prompts_priced": 3}
