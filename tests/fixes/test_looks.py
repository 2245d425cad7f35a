"""The code that a fix writes reads as if its author had written it."""

import re
from pathlib import Path

from tests.fixes.shapes import GPT, USER, answering, chat, claude, system, user


def test_a_line_that_grows_too_long_gets_a_line_for_each_item(fix):
    lines = ('prompt = f"Time: {datetime.now()}\\n{RULES}"', f"turns = [{system('prompt')}, *history, {USER}]")
    _, _, files = fix(answering(*lines, f"return {GPT}turns)"))
    assert f"    turns = [\n        {system('prompt')},\n        *history,\n" in files["app.py"]


def test_quotes_in_the_passage_need_no_backslashes(fix):
    _, _, files = fix(answering("prompt = f'Call them \"{user_id}\".\\n{RULES}'", chat("prompt")))
    assert '\\"' not in files["app.py"]


def test_literals_that_become_neighbours_are_joined(fix):
    _, _, files = fix(answering('prompt = "Be kind.\\nUser: " + user_id + "\\n\\n" + RULES', chat("prompt")))
    assert 'prompt = "Be kind.\\n\\n" + RULES' in files["app.py"]


def test_a_line_whose_arguments_all_move_leaves_no_blank_one(fix):
    fill = ("prompt = TEXT.format(", "    at=datetime.now(), who=user_id,", "    rules=RULES)")
    _, _, files = fix(answering(*fill, chat("prompt"), ahead='TEXT = "Time: {at}\\nUser: {who}\\n\\n{rules}"'))
    assert "TEXT.format(\n        rules=RULES)" in files["app.py"]


def test_a_guarded_marker_gets_a_line_for_each_part(fix):
    wrapper = f"def ask(prompt, question):\n    {claude('prompt')}\n"
    _, _, files = fix(answering("ask(RULES, question)", "ask('', question)", ahead=wrapper))
    assert re.search(r"\n {8}system=\(\n {12}\[.*\]\n {12}if prompt.*\n {12}else prompt\n {8}\),\n", files["app.py"])


def test_a_guard_within_a_list_is_not_taken_for_the_lists_own(fix):
    wrapper = f"def ask(prompt):\n    {claude(repr('Be kind.'), user('prompt'))}\n"
    _, _, files = fix(answering("ask(RULES)", "ask(RULES)", ahead=wrapper))
    assert "cache_control" in files["app.py"]
    assert "messages=(" not in files["app.py"]


def test_an_import_that_moves_with_its_value_goes_where_it_sorts(cli):
    builder = (
        'def build():\n    from time import time\n    now = time()\n    return f"Time: {now}\\n\\n' + "Be kind. " * 500
    )
    sender = answering("gpt = openai.OpenAI()", chat("build()"))
    cli("check", "--fix", "--unsafe-fixes", files={"app.py": f'import os\n\nimport openai\n\n\n{builder}"\n{sender}'})
    text = Path("app.py").read_text()
    assert text.startswith("import os\nfrom time import time\n\nimport openai\n")
    assert text.count("import time") == 1


def test_a_property_that_gives_text_needs_no_guard(fix):
    kind = "class Shop:\n    @property\n    def rules(self):\n        return RULES\n\n    def ask(self, question):\n"
    _, _, files = fix(answering("return Shop().ask(question)", ahead=f"{kind}        {claude('self.rules')}\n"))
    assert "isinstance" not in files["app.py"]
