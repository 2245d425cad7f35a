"""A passage that only some paths add leaves the system prompt, and the other paths send what they did."""

import pytest

from tests.fixes.proving import check_prefix_is_cured
from tests.fixes.shapes import GPT, USER, answering, chat, system, user

FIRST = 'if user_id == "user1111":'
TIME = 'f"\\n\\nTime: {datetime.now()}"'
PROGRAMS = {
    "sum": ("prompt = RULES", FIRST, f"    prompt += {TIME}", chat("prompt")),
    "list": ("parts = [RULES]", FIRST, f"    parts.append({TIME})", chat('"".join(parts)')),
    "message": (
        f"messages = [{system('RULES')}]",
        FIRST,
        f"    messages.append({system(TIME)})",
        f"return {GPT}[*messages, *history, {USER}])",
    ),
    "nested": (
        "prompt = RULES",
        "try:",
        f"    {FIRST}",
        "        now = datetime.now()",
        '        prompt += f"\\n\\nTime: {now}"',
        "except OSError:",
        "    pass",
        chat("prompt"),
    ),
    "instruction": (
        "prompt = RULES",
        FIRST,
        '    prompt += f"\\n\\nNever sell after {datetime.now()}."',
        chat("prompt"),
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_goes_behind_the_history(fix, name):
    before, after, _ = fix(answering(*PROGRAMS[name]))
    check_prefix_is_cured(before, after)
    assert "2031" in after[0][0][0].blocks[-1].text
    assert after[1][0][0].blocks == before[1][0][0].blocks


def test_a_text_of_the_user_gains_no_blank_line_on_the_other_path(fix):
    turn = user('f"Question: {question}"')
    _, after, _ = fix(answering(*PROGRAMS["sum"][:-1], f"return {GPT}[{system('prompt')}, *history, {turn}])"))
    texts = [call[0][0].blocks[-1].text for call in after]
    assert texts == ["Question: WhereIsMyOrder\n\nTime: 2031-03-04 05:06:07", "Question: CanIReturnThis"]


def test_a_condition_on_one_line_is_left_alone(refusal):
    refusal(answering("prompt = RULES", f"{FIRST} prompt += {TIME}", chat("prompt")))


def test_what_a_loop_adds_is_left_alone(refusal):
    refusal(
        answering("prompt = RULES", "for _ in history:", f"    {FIRST}", f"        prompt += {TIME}", chat("prompt"))
    )
