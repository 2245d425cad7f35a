import pytest

from tests.fixes.proving import RULES, prefix, project
from tests.fixes.shapes import BEDROCK, CLAUDE, MARK, POINT, USER, answering, block, claude, converse, system, user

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
    before, after, _ = fix(PROGRAMS[name], "--select", "PCH401,PCH402")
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
    _, after, _ = fix(PROGRAMS["default breakpoint"], "--select", "PCH402")
    assert after[0][0][0].body["prompt_cache_options"] == {"mode": "explicit"}


WRAPPER = f"def ask(system, question):\n    {claude('system')}\n"


@pytest.mark.parametrize("other", ['"Be brief."', '""', f"[{block(repr('Be brief.'))}]"])
def test_a_wrapper_is_marked_in_a_way_that_suits_its_other_callers(fix, other):
    _, after, _ = fix(answering("ask(RULES, question)", f"ask({other}, question)", ahead=WRAPPER))
    assert after[0][0][0].blocks[0].marked


def test_a_wrapper_is_not_marked_if_another_caller_would_pay_for_it(refusal):
    calls = ("ask(RULES, question)", 'ask(f"You are Ada at {datetime.now()}. {RULES}", question)')
    assert "written to the cache in vain" in refusal(answering(*calls, ahead=WRAPPER), "PCH401")


@pytest.mark.parametrize("prompt", ['"Be brief."', "RULES", f"[{block('RULES', MARK)}]"])
def test_the_last_turn_of_a_history_is_marked(fix, prompt):
    _, after, _ = fix(answering(f"history.append({USER})", f"return {CLAUDE}system={prompt}, messages=history)"))
    assert after[0][0][0].body["cache_control"] == {"type": "ephemeral"}


def test_no_marker_is_put_behind_a_value_that_the_history_will_not_hold(refusal):
    turns = "*history, " + user('f"{question} at {datetime.now()}"')
    assert "will not hold" in refusal(answering(claude(f"[{block('RULES', MARK)}]", turns)), "PCH407")


@pytest.mark.parametrize(
    "code, switch",
    [
        (
            f"import litellm\n\ndef ask(question):\n    litellm.completion("
            f'"anthropic/claude-sonnet-4-5", [{system("RULES")}, {USER}])',
            'cache_control_injection_points=[{"location": "message", "role": "system"}]',
        ),
        (
            "from agno.agent import Agent\nfrom agno.models.anthropic import Claude\n\n"
            'agent = Agent(model=Claude(id="claude-sonnet-4-5"), instructions=RULES)\n',
            'Claude(id="claude-sonnet-4-5", cache_system_prompt=True)',
        ),
    ],
    ids=["litellm", "agno"],
)
def test_a_framework_gets_its_own_switch(lint, code, switch):
    (finding,) = lint(project(code), select=["PCH401"]).findings
    assert switch in "".join(edit.text for edit in finding.fix.edits)


def test_an_unknown_value_gets_no_block_that_could_be_empty(refusal):
    assert "may be empty" in refusal(answering(claude('f"{RULES}\\n{state.read()}"')), "PCH401")


def test_a_history_on_converse_is_marked_in_a_copy(fix):
    turn = user('[{"text": question}]')
    program = answering(
        f"messages = [{turn}]",
        "for _ in range(6):",
        f'    reply = {BEDROCK}system=[{{"text": RULES}}], messages=messages)',
        '    messages.append(reply["output"]["message"])',
        f"    messages.append({turn})",
    )
    _, after, _ = fix(program)
    for request in after[0][0]:
        assert [at for at, one in enumerate(request.blocks) if one.marked] == [0, len(request.blocks) - 1]


def test_content_that_a_call_gives_is_marked_only_if_it_is_text(fix):
    ahead = (
        "import pickle\n\ndef load(who):\n    blocks = pickle.loads(pickle.dumps([{'type': 'text', 'text': 'Hi.'}]))\n"
    )
    _, after, _ = fix(answering(claude("load(user_id)"), ahead=f"{ahead}    return RULES if '1' in who else blocks\n"))
    assert [requests[0].blocks[0].marked for requests, _ in after] == [True, False]


def test_a_builder_gives_blocks_to_the_wrapper_that_sends_its_text(fix):
    ahead = f'def build(question):\n    return f"{{RULES}}\\nAsked: {{question}}"\n\ndef send(text):\n    {CLAUDE}'
    _, after, _ = fix(answering("send(build(question))", ahead=f"{ahead}messages=[{user('text')}])\n"))
    assert [(one.text[-14:], one.marked) for one in after[0][0][0].blocks] == [
        ("short words.\n\n", True),
        ("WhereIsMyOrder", False),
    ]


@pytest.mark.parametrize(
    "manifest, text, is_old",
    [
        ("requirements.txt", "anthropic==0.49.0\n", True),
        ("requirements.txt", "anthropic>=0.49.0\nlangchain-anthropic==0.3.1\n", False),
        ("pyproject.toml", '[project]\ndependencies = ["anthropic[bedrock]>=0.40,<0.60"]\n', True),
        ("pyproject.toml", '[tool.poetry.dependencies]\nanthropic = "^0.34.0"\n', True),
        ("uv.lock", '[[package]]\nname = "anthropic"\nversion = "0.52.0"\n', True),
        ("uv.lock", '[[package]]\nname = "anthropic"\nversion = "2.25.0"\n', False),
    ],
)
def test_an_old_client_gets_the_marker_of_the_request_as_an_extra(fix, manifest, text, is_old):
    _, after, files = fix({"app.py": answering(claude("RULES", f"*history, {USER}")), manifest: text})
    assert after[0][0][0].body["cache_control"] == {"type": "ephemeral"}
    assert ("extra_body" in files["app.py"]) is is_old


def test_a_switch_of_the_model_is_not_put_on_the_agent(refusal):
    program = "from strands import Agent\n\ndef ask(question):\n    Agent(model=MODEL, system_prompt=RULES)(question)\n"
    model = 'MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"\n'
    assert "belongs to a `BedrockModel`" in refusal(model + program, "PCH401")


def test_a_langchain_agent_gets_no_option_that_it_does_not_take(refusal):
    made = 'create_agent("anthropic:claude-sonnet-4-5", system_prompt=RULES)'
    assert "no automatic fix" in refusal(f"from langchain.agents import create_agent\n\nagent = {made}\n", "PCH401")
