"""Findings depend on what a program does: not on its spelling, its order, its neighbours or its size."""

import ast
import random
from textwrap import dedent

import pytest

from benchmarks.harmless_changes import CHANGES
from tests.checks.programs import PROMPTS

CODE = {
    "shop/__init__.py": "",
    "shop/llm.py": """
        import anthropic
        import openai

        claude, gpt = anthropic.Anthropic(), openai.OpenAI()

        def send(opening, question):
            turns = [{"role": "system", "content": opening}, {"role": "user", "content": question}]
            return gpt.chat.completions.create(model="gpt-4o", messages=turns)

        def send_marked(opening, question):
            block = {"type": "text", "text": opening, "cache_control": {"type": "ephemeral"}}
            turns = [{"role": "user", "content": question}]
            return claude.messages.create(model="claude-sonnet-4-5", system=[block], messages=turns)
    """,
    "shop/parts.py": """
        import uuid
        from datetime import date, datetime

        def time_header():
            return "It is " + datetime.now().isoformat() + ". "

        def today_line():
            return f"Today is {date.today()}. "

        def run_tag():
            tag = "Run "
            tag += uuid.uuid4().hex
            return tag

        def topic_list():
            return ", ".join({"returns", "delivery", "sizes"})

        def shop_name():
            return "You work for Acme. "
    """,
    "shop/desks.py": """
        from prompts import BRIEF, RULES
        from shop.llm import send, send_marked
        from shop.parts import run_tag, shop_name, time_header, today_line, topic_list

        def quiet_desk(question):
            return send(shop_name() + RULES, question)

        def clock_desk(question):
            return send(time_header() + RULES, question)

        def date_desk(question):
            return send(today_line() + RULES, question)

        def tagged_desk(question):
            return send(opening=run_tag() + RULES, question=question)

        def topic_desk(question):
            return send(f"You know about {topic_list()}. {RULES}", question)

        def late_desk(question):
            return send(RULES, question + time_header())

        def short_desk(question):
            return send_marked(BRIEF, question)
    """,
    "shop/chat.py": """
        import openai
        from prompts import RULES

        class Chat:
            def __init__(self):
                self.history = []

            def recent(self):
                return self.history[-10:]

            def say(self, question):
                self.history.append({"role": "user", "content": question})
                turns = [{"role": "system", "content": RULES}, *self.recent()]
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns)
    """,
    "shop/batch.py": """
        import anthropic
        from prompts import RULES

        def tag_all(products):
            done = 0
            while done < len(products):
                turns = [{"role": "user", "content": products[done]}]
                anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=RULES, messages=turns)
                done += 1
    """,
}
CODE = {path: dedent(text).lstrip() for path, text in CODE.items()}
RULES_SHOWN = {"PCH101", "PCH102", "PCH103", "PCH105", "PCH202", "PCH302", "PCH401", "PCH406"}


@pytest.fixture
def outcome(lint):
    def outcome(files):
        report = lint({path: text.encode() for path, text in {**files, "prompts.py": PROMPTS}.items()}, no_cache=True)
        assert not report.problems
        return report.prompts, sorted(
            (found.code, found.severity, found.span.path, found.cacheable_now, found.cacheable_after_fix)
            for found in report.findings
        )

    return outcome


@pytest.mark.parametrize("names", [*([name] for name in CHANGES), list(reversed(CHANGES))[:-1]], ids="+".join)
def test_a_harmless_change_leaves_the_findings(outcome, names):
    expected = outcome(CODE)
    assert {code for code, *_ in expected[1]} == RULES_SHOWN
    for seed in range(3):
        files, rng = CODE, random.Random(seed)
        for name in names:
            files = CHANGES[name](files, rng)
        assert files != CODE
        assert outcome(files) == expected, seed


@pytest.mark.parametrize("name", ["reprinted", "respaced", "commented"])
def test_a_change_of_looks_leaves_the_syntax_tree(name):
    for path, text in CHANGES[name](CODE, random.Random(0)).items():
        assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(CODE[path]))


def clocks(lint, files):
    report = lint({"prompts.py": PROMPTS, "llm.py": CODE["shop/llm.py"], **files}, select=["PCH1"], no_cache=True)
    assert not report.problems
    return [(found.code, found.severity, found.span.path, found.span.line) for found in report.findings]


@pytest.mark.parametrize("per_file", [1000, 5])
def test_one_bug_among_a_thousand_callers(lint, per_file):
    culprit = random.Random(per_file).randrange(500, 1000)
    head = "import time\nfrom llm import send\nfrom prompts import RULES\n"
    files = {f"desks{start}.py": head for start in range(0, 1000, per_file)}
    for number in range(1000):
        value = "{time.time()}" if number == culprit else number
        caller = f'def desk{number}(question): return send(f"Desk {value}. " + RULES, question)\n'
        files[f"desks{number - number % per_file}.py"] += caller
    place = f"desks{culprit - culprit % per_file}.py", 4 + culprit % per_file
    assert clocks(lint, files) == [("PCH101", "error", *place)]


WRAPPERS = [
    "def wrap(text, question):\n    return inner(text, question)\n",
    "def wrap(*given, **named):\n    return inner(*given, **named)\n",
    "def wrap(text, question):\n    text = text.strip()\n    return inner(text + ' Be kind.', question)\n",
    "class Desk:\n    def ask(self, text, question):\n        return inner(text, question)\n"
    "def wrap(text, question):\n    return Desk().ask(text, question)\n",
]


@pytest.mark.parametrize("seed", range(3))
def test_one_bug_behind_twenty_wrappers(lint, seed):
    rng, files = random.Random(seed), {"layer0.py": "from llm import send as wrap\n"}
    for depth in range(1, 21):
        files[f"layer{depth}.py"] = f"from layer{depth - 1} import wrap as inner\n{rng.choice(WRAPPERS)}"
    files["app.py"] = (
        "import time\nfrom layer20 import wrap\nfrom prompts import RULES\n"
        'def answer(question): return wrap(f"It is {time.time()}. " + RULES, question)\n'
    )
    assert clocks(lint, files) == [("PCH101", "error", "app.py", 4)]


def test_one_clock_behind_twenty_helpers(lint):
    helpers = "".join(f"def part{depth}(): return part{depth - 1}()\n" for depth in range(1, 21))
    app = (
        "from llm import send\nfrom parts import part20\nfrom prompts import RULES\n"
        'def answer(question): return send(f"It is {part20()}. " + RULES, question)\n'
    )
    files = {"parts.py": f"import time\ndef part0(): return time.time()\n{helpers}", "app.py": app}
    assert clocks(lint, files) == [("PCH101", "error", "app.py", 4)]
