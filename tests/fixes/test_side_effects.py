"""An edit leaves alone what the code around a prompt does to its values and its options."""

from unittest.mock import Mock

import pytest

from promptlint.fixes import passages
from promptlint.fixes.gains import Reuse, shortfall
from promptlint.fixes.sentences import CHANGING, STEADY
from tests.fixes.proving import project
from tests.fixes.shapes import CLAUDE, USER, answering, asking, chat, user


def form(data, closing):
    return f'text = f"""Review the ticket.\n\n## Ticket\n{{question}} {data}\n\n## Rules\n{{RULES}}\n{closing}\n"""'


SENT = asking("text")


@pytest.mark.parametrize("change", ["del docs", "docs.clear()"])
def test_a_value_is_printed_before_later_code_changes_it(lint, change):
    lines = "docs = retriever.invoke(question)", 'prompt = f"{RULES}\\n\\nContext: {docs}"', change, chat("prompt")
    (finding,) = lint(project(answering(*lines, ahead="from acme import retriever")), select=["PCH104"]).findings
    assert any('= f"Context: {docs}"' in edit.text for edit in finding.fix.edits)


@pytest.mark.parametrize(
    ("data", "closing"),
    [("{(tongue := 'Welsh')}", "Reply in {tongue} always."), ("{next(tongues)}", "Reply in {next(tongues)} always.")],
)
def test_values_are_worked_out_in_their_old_order(fix, data, closing):
    _, after, _ = fix(answering("tongues = iter(['Dutch', 'Welsh'])", form(data, closing), SENT))
    assert "Reply in Welsh" in str(after[0][0][0].body)


def test_a_list_that_other_code_goes_on_with_stays_whole(fix):
    _, after, _ = fix(answering(form("", "- Be kind."), 'text += "- Be brief.\\n"', SENT))
    assert "- Be kind.\n- Be brief." in after[0][0][0].body["messages"][0]["content"]


def test_a_passage_stays_if_another_text_may_take_the_place_of_its_own(refusal):
    program = answering(
        "prompt = RULES",
        "if history:",
        '    prompt += f"\\n\\nTime: {datetime.now()}"',
        "if user_id:",
        '    prompt = "Reply with JSON."',
        chat("prompt"),
    )
    assert "no automatic fix" in refusal(program)


def test_a_wrappers_own_parameter_is_not_taken_over(refusal):
    wrapper = (
        "SEEN = {}\n\ndef ask(system, question, cache_prompt=False):\n"
        "    if cache_prompt and question in SEEN:\n        return SEEN[question]\n"
        f"    return {CLAUDE}system=system, messages=[{USER}])\n"
    )
    program = answering("ask(RULES, question)", 'ask(f"{datetime.now()} {RULES}", question)', ahead=wrapper)
    assert "no automatic fix" in refusal(program, "PCH401")


def test_no_marker_rests_on_a_model_that_is_replaced_later(refusal):
    program = answering(
        'model = os.environ.get("MODEL", "us.anthropic.claude-sonnet-4-5-20250929-v1:0")',
        'options = {"modelId": model, "messages": [{"role": "user", "content": [{"text": question}]}]}',
        'options["system"] = [{"text": RULES}]',
        "if user_id:",
        '    options["modelId"] = "meta.llama3-70b-instruct-v1:0"',
        "return bedrock.converse(**options)",
        ahead="import os",
    )
    assert "another vendor's model" in refusal(program, "PCH401")


def test_messages_that_are_one_spread_list_get_a_fix_for_the_system_prompt(lint):
    stamped = user('f"{question} {datetime.now()}"')
    program = answering(
        "turns = []",
        "for _ in range(2):",
        f"    reply = {CLAUDE}system=RULES, messages=[*asked(turns, question)])",
        '    turns += [{"role": "assistant", "content": reply.content}]',
        ahead=f"def asked(turns, question):\n    return turns + [{stamped}]",
    )
    (finding,) = lint(project(program), select=["PCH401"], **{"no-cache": True}).findings
    assert finding.fix


def test_no_gain_is_claimed_behind_an_image(refusal):
    content = '[{"type": "image_url", "image_url": {"url": history}}, {"type": "text", "text": text}]'
    help = refusal(answering(form("", "Be kind."), asking(content)), "PCH201")
    assert "It must go ahead of `image_url` too" in help


@pytest.mark.parametrize(
    ("gained", "reason"), [(40, "the edits that can be made would cache next to nothing more"), (400, "")]
)
def test_a_few_words_are_not_worth_a_move(gained, reason):
    was = Reuse(tokens=3000, unsized=0, history=False, system=True)
    now = was._replace(tokens=3000 + gained)
    measure = Mock(tenth=102, **{"model.floor.low": 1024})
    assert shortfall(was, now, now, measure) == reason


def test_a_factory_of_several_clients_gets_a_marker_for_claude_alone(lint):
    program = """
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
def connect(settings):
    return ChatAnthropic(model="claude-sonnet-4-5") if settings.first else ChatOpenAI(model=settings.pick())
def answer(settings, question):
    model = connect(settings)
    return model.invoke([SystemMessage(content=RULES), HumanMessage(content=question)])
"""
    (finding,) = lint(project(program), select=["PCH401"]).findings
    assert "cached_for_claude(" in "".join(edit.text for edit in finding.fix.edits)


def test_a_passage_does_not_land_inside_a_list(fix):
    checks = "Check:\\n- Is it kind?\\n- Is it for {user_id}?\\n- Is it short?"
    prompt = f'prompt = f"Answer in this way.\\nTime: {{datetime.now()}}\\n{{RULES}}\\n\\n{checks}"'
    _, after, _ = fix(answering(prompt, asking("prompt")))
    assert "- Is it kind?\n- Is it for" in after[0][0][0].body["messages"][0]["content"]


def test_a_list_of_values_takes_both_its_headings():
    listed = f"## Input\n**Visit**\n- By: {STEADY}\n- Asked: {CHANGING}"
    text = f"Answer in this way.\n\n{listed}\n\nBe kind."
    assert passages.around(text, text.index(CHANGING)).of(text) == listed
