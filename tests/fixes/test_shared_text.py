"""Text with several users moves for all of them, or for none."""

from tests.fixes.proving import RULES, check_rules_come_first, shared_text
from tests.fixes.shapes import GPT, answering, chat, system, user

PAIR = 'def build(question):\n    return f"Time: {datetime.now()}\\n{RULES}", f"Question: {question}"\n'
SEND_PAIR = ("prompt, text = build(question)", f"{GPT}[{system('prompt')}, {user('text')}])")


def test_a_builder_of_both_texts(fix):
    before, after, _ = fix(answering(*SEND_PAIR, f"history.append({user('text')})", ahead=PAIR))
    assert RULES.strip() not in shared_text(before)
    assert RULES.strip() in shared_text(after)


def test_a_template_that_each_user_fills_with_a_changing_value(fix):
    ahead = 'PROMPT = """Caller: WHO\n<RULES>"""\n\ndef build(who):\n    return PROMPT.replace("WHO", who)\n'
    for name, value in (("first", "user_id"), ("second", "uuid.uuid4()")):
        ahead += f'\ndef {name}(question, user_id, history):\n    who = f"known as: {{{value}}}"\n'
        ahead += f"    {chat('build(who)')}\n"
    calls = (f"{name}(question, user_id, history)" for name in ("first", "second"))
    before, after, _ = fix(answering(*calls, ahead=ahead))
    check_rules_come_first(before, after)
