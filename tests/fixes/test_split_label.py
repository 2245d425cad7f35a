"""A text that cannot be split where it is written is split at a label as it is sent."""

import pytest

from tests.fixes.proving import RULES, prefix
from tests.fixes.shapes import BEDROCK, CLAUDE, GPT, answering, block, user

TEMPLATE = 'TEMPLATE = """<RULES>\n\nQuestion: {question}\nAnswer:"""\n\n\n'
CALLS = ('ask(f"Greet {user_id}.")', "return ask(TEMPLATE.format(question=question))")
SENDS = {
    "text": f"{CLAUDE}messages=[{user('prompt')}])",
    "block": f"{CLAUDE}messages=[{user('[' + block('prompt') + ']')}])",
    "converse": f"{BEDROCK}messages=[" + user('[{"text": prompt}]') + "])",
}


def wrapped(signature="ask(prompt: str, **options)", send=SENDS["text"], above=""):
    return answering(*CALLS, ahead=f"{TEMPLATE}{above}def {signature}:\n    return {send}\n")


@pytest.mark.parametrize("name", SENDS)
def test_the_caller_tells_a_shared_wrapper_where_to_split(fix, name):
    before, after, files = fix(wrapped(send=SENDS[name]), "--select", "PCH401")
    assert 'def ask(prompt: str, cache_until: str = "", **options)' in files["app.py"]
    assert 'cache_until="Question:")' in files["app.py"]
    (greeting, first), (_, second) = after[0][0], after[1][0]
    assert greeting.body == before[0][0][0].body
    assert prefix(first) == prefix(second)
    assert prefix(first)[-1].marked
    assert RULES.strip() in prefix(first)[-1].text
    assert "".join(one.text for one in first.blocks) == before[0][0][1].blocks[0].text


@pytest.mark.parametrize(
    "program",
    [wrapped("ask(prompt: str, /)"), wrapped(above="def logged(f):\n    return lambda text: f(text)\n\n\n@logged\n")],
    ids=["positional only", "a decorator of the project"],
)
def test_a_wrapper_that_would_not_take_the_keyword_is_left_alone(fix, program):
    _, _, files = fix(program, "--select", "PCH401", may_refuse=True)
    assert "cache_until" not in files["app.py"]


def test_a_changing_end_that_is_not_always_there(fix):
    clerk = (
        "class Clerk:\n    PROMPT = RULES\n\n    def ask(self, question):\n"
        '        system = f"{self.PROMPT}\\nTopic: {question}" if question.startswith("W") else self.PROMPT\n'
        f"        return {CLAUDE}system=system, messages=[{user('question')}])\n"
    )
    _, after, _ = fix(answering("return Clerk().ask(question)", ahead=clerk), "--select", "PCH401")
    systems = [calls[0][0].body["system"] for calls in after]
    assert [["cache_control" in one for one in system] for system in systems] == [[True, False], [True]]


def test_a_text_is_split_once_though_some_path_still_looks_unmarked(fix):
    program = answering(
        'prompt = ""',
        'if user_id.endswith("1"):\n        prompt += "You are Ada.\\n\\n"',
        'prompt += f"{RULES}\\n\\n"',
        'if user_id.endswith("1"):\n        prompt += f"The stamp is {datetime.now()}.\\n\\n"',
        f"return {CLAUDE}system=prompt, messages=[{user('question')}])",
    )
    _, _, files = fix(program, "--select", "PCH401")
    assert files["app.py"].count("cached_until(") == 2  # its definition, and one call


def test_a_retry_splits_the_text_as_the_first_try_does(fix):
    wrapper = (
        f"def ask(prompt, tries=1):\n    reply = {SENDS['text']}\n"
        "    return ask(prompt, tries - 1) if tries else reply\n"
    )
    calls = (CALLS[0], "prompt = TEMPLATE.format(question=question)", "ask(prompt, 0)", "ask(prompt)")
    _, after, _ = fix(answering(*calls, ahead=TEMPLATE + wrapper), "--select", "PCH401")
    assert [request.blocks[0].marked for request in after[0][0]] == [False, False, True, True, True]


AT_THE_CALL = {
    "shared with another vendor": (
        f"messages = [{user('prompt')}]\n    {GPT}messages)\n    return {CLAUDE}messages=messages)"
    ),
    "a block that is appended": (
        f"blocks = []\n    blocks.append({block('prompt')})\n    return {CLAUDE}messages=[{user('blocks')}])"
    ),
    "made in a loop": (
        f"for _ in range(1):\n        messages = []\n        messages.append({user('prompt')})\n"
        f"        {CLAUDE}messages=messages)"
    ),
    "in a closure": f"return (lambda: {SENDS['text']})()",
}


@pytest.mark.parametrize("name", AT_THE_CALL)
def test_the_messages_are_split_in_a_copy_where_the_block_cannot_be_edited(fix, name):
    program = answering(*CALLS, ahead=f"{TEMPLATE}def ask(prompt):\n    {AT_THE_CALL[name]}\n")
    before, after, _ = fix(program, "--select", "PCH401")
    *others, request = after[0][0]
    assert [one.body for one in others] == [one.body for one in before[0][0][:-1]]
    assert [one.marked for one in request.blocks] == [True, False]
    assert "".join(one.text for one in request.blocks) == before[0][0][-1].blocks[0].text
