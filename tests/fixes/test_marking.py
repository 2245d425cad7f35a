import pytest

from tests.fixes.proving import RULES, prefix
from tests.fixes.shapes import CLAUDE, MARK, POINT, USER, answering, block, claude, converse, system, user

ASKED = 'f"{RULES}\\nQuestion: {question}"'
PROGRAMS = {
    "string": answering(claude("RULES")),
    "block": answering(claude(f"[{block('RULES')}]")),
    "wrapper": answering("return ask(RULES, question)", ahead=f"def ask(system, question):\n    {claude('system')}\n"),
    "entry of the options": answering(
        f'options = {{"messages": [{USER}]}}', 'options["system"] = RULES', f"return {CLAUDE}**options)"
    ),
    "unknown value at the end": answering(
        claude('f"{RULES}\\nState: {state.read(user_id)}"'),
        ahead="from unittest.mock import Mock\n\nstate = Mock(read=lambda text: text[4:])\n",
    ),
    "split": answering(f"return {CLAUDE}messages=[{user(ASKED)}])"),
    "split a variable": answering(f"prompt = {ASKED}", f"return {CLAUDE}messages=[{user('prompt')}])"),
    "split in a builder": answering(
        f"return {CLAUDE}messages=[{user('build(question)')}])", ahead=f"def build(question):\n    return {ASKED}\n"
    ),
    "split a sum": answering(f"return {CLAUDE}messages=[" + user('RULES + "\\nQuestion: " + question') + "])"),
    "split a marked block": answering(f"return {CLAUDE}messages=[{user(f'[{block(ASKED, MARK)}]')}])"),
    "move": answering(claude("RULES", user(f"[{block('question', MARK)}]"))),
    "move from the top level": answering(
        f'return {CLAUDE}system=RULES, messages=[{USER}], cache_control={{"type": "ephemeral", "ttl": "1h"}})'
    ),
    "converse": answering(converse('{"text": RULES}')),
    "converse, move": answering(converse('{"text": RULES}', f'{{"text": question}}, {POINT}')),
    "converse, split": answering(converse('{"text": "Be kind."}', f'{{"text": {ASKED}}}, {POINT}')),
    "default breakpoint": {
        "app.py": answering(
            f'return gpt.chat.completions.create(model="gpt-5.6", messages=[{system("RULES")}, {USER}])'
        ),
        "promptlint.toml": 'severities = { PCH402 = "warning" }',
    },
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_last_marker_ends_the_stable_text(fix, name):
    before, after, _ = fix(PROGRAMS[name])
    (old,), (first,), (second,) = before[0][0], after[0][0], after[1][0]
    assert prefix(first) == prefix(second)
    assert prefix(first)[-1].marked
    assert RULES in prefix(first)[-1].text
    assert "cache_control" not in first.body
    assert "".join(block.text for block in first.blocks) == "".join(block.text for block in old.blocks)


def test_a_moved_marker_keeps_its_lifetime(fix):
    _, after, _ = fix(PROGRAMS["move from the top level"])
    assert after[0][0][0].body["system"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}


def test_the_default_breakpoint_is_switched_off(fix):
    _, after, _ = fix(PROGRAMS["default breakpoint"])
    assert after[0][0][0].body["prompt_cache_options"] == {"mode": "explicit"}


def test_a_wrapper_is_not_marked_for_its_other_callers(refusal):
    wrapper = (
        f"def ask(system, question):\n    {claude('system')}\n\ndef bare(question):\n    return ask('', question)\n"
    )
    assert "another user at app.py:" in refusal(answering("return ask(RULES, question)", ahead=wrapper), "PCH401")


def test_an_unknown_value_gets_no_block_that_could_be_empty(refusal):
    assert "may be empty" in refusal(answering(claude('f"{RULES}\\n{state.read()}"')), "PCH401")
