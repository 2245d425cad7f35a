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
    "an entry that is read again": answering(
        f"options = dict(system=RULES, messages=[{USER}])",
        'print(len(options["system"].split()))',
        f"return {CLAUDE}**options)",
    ),
    "an entry that is set later, and read again": answering(
        f"options = dict(messages=[{USER}])",
        'options["system"] = RULES',
        'print(len(options.get("system", "").split()))',
        f"return {CLAUDE}**options)",
    ),
    "an entry that is added to": answering(
        f'options = {{"system": RULES, "messages": [{USER}]}}',
        "if history:",
        '    options["system"] += "Be kind."',
        f"return {CLAUDE}**options)",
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
    closed = WRAPPER.replace("question):", "question, /):", 1)  # so that no caller can ask for the marker
    assert "written to the cache in vain" in refusal(answering(*calls, ahead=closed), "PCH401")


@pytest.mark.parametrize("prompt", ['"Be brief."', "RULES", f"[{block('RULES', MARK)}]"])
def test_the_last_turn_of_a_history_is_marked(fix, prompt):
    _, after, _ = fix(answering(f"history.append({USER})", f"return {CLAUDE}system={prompt}, messages=history)"))
    assert after[0][0][0].body["cache_control"] == {"type": "ephemeral"}


def test_the_marker_stays_ahead_of_a_value_that_the_history_will_not_hold(fix):
    turns = "*history, " + user('f"{question} at {datetime.now()}"')
    _, after, _ = fix(answering(claude(f"[{block('RULES', MARK)}]", turns)))
    assert [one.marked for one in after[0][0][0].blocks] == [True, False, True, False]


INVOKE = 'bedrock.invoke_model(modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0", body='
BODY = '{"anthropic_version": "bedrock-2023-05-31", "max_tokens": 9, "messages": messages}'


@pytest.mark.parametrize(
    "ahead, sending",
    [("pass", f"{INVOKE}json.dumps({BODY}))"), (f"body = {BODY}", f"{INVOKE}json.dumps(body))")],
    ids=["written in the call", "made ahead of the last turn"],
)
def test_a_kept_history_is_marked_in_a_copy_that_is_up_to_date(fix, ahead, sending):
    program = answering(
        "messages = []",
        "for _ in range(6):",
        f"    {ahead}",
        f"    messages.append({USER})",
        f'    reply = json.loads({sending}["body"].read())',
        '    messages.append({"role": "assistant", "content": reply["content"]})',
    )
    _, after, _ = fix(program)
    for turn, request in enumerate(after[0][0]):
        assert [one.marked for one in request.blocks] == [False] * 2 * turn + [True]


def test_tools_that_other_code_builds_are_marked_as_they_are_sent(fix):
    ahead = 'def tool(name):\n    return {"name": name, "description": RULES, "input_schema": {"type": "object"}}\n'
    tools = 'tools=[tool(name) for name in ("a", "b", "c", "d", "e")]'
    _, after, _ = fix(answering(f"{CLAUDE}{tools}, messages=[{USER}])", ahead=ahead))
    assert [one.marked for one in after[0][0][0].blocks] == [False] * 4 + [True, False]


def test_a_marker_joins_the_extra_options_that_a_call_has(fix):
    call = f'{CLAUDE}system=RULES, messages=[*history, {USER}], extra_body={{"top_k": 3}})'
    _, after, _ = fix({"app.py": answering(call), "requirements.txt": "anthropic==0.49.0"})
    assert after[0][0][0].body.keys() >= {"top_k", "cache_control"}


def test_an_unknown_value_gets_no_block_that_could_be_empty(fix):
    state = "import codecs, io\nstate = codecs.getreader('utf8')(io.BytesIO())"
    _, after, _ = fix(answering(claude('f"{RULES}\\n{state.read()}"'), ahead=state))
    assert [one.text for one in after[0][0][0].blocks if one.role == "system"] == [RULES]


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
        ("requirements.txt", "anthropic>=0.49.0\n", True),
        ("requirements.txt", "anthropic>=0.90.0\nlangchain-anthropic==0.3.1\n", False),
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


@pytest.mark.parametrize("made", ["pick(user_id)", "claude if user_id else AnthropicBedrock()"])
def test_a_client_that_may_be_a_resellers_gets_no_marker_on_the_request(fix, made):
    picking = "from anthropic import AnthropicBedrock\ndef pick(own):\n    return claude if own else AnthropicBedrock()"
    call = claude("RULES", f"*history, {USER}").replace("claude.", "client.")
    _, after, _ = fix(answering(f"client = {made}", call, ahead=picking))
    assert "cache_control" not in after[0][0][0].body
    assert after[0][0][0].blocks[-1].marked


def test_a_script_that_pins_its_own_client_gets_the_marker_as_an_extra(fix):
    metadata = '# /// script\n# dependencies = ["anthropic==0.45.2"]\n# ///'
    assert "extra_body" in fix(answering(claude("RULES", f"*history, {USER}"), ahead=metadata))[2]["app.py"]


@pytest.mark.parametrize("release, markers", [("^0.29.0", 0), ("^0.60.0", 1), ("^0.78.0", 2)])
def test_typescript_gets_only_the_markers_that_its_types_know(lint, release, markers):
    code = (
        'import Anthropic from "@anthropic-ai/sdk";\nconst client = new Anthropic();\n'
        "export const ask = (history) => client.messages.create({\n"
        f'  model: "claude-sonnet-4-5", system: `{RULES}`, messages: history,\n'
        "});\n"
    )
    files = {"app.ts": code, "package.json": f'{{"dependencies": {{"@anthropic-ai/sdk": "{release}"}}}}'}
    (finding,) = lint(files, select=["PCH401"]).findings
    assert sum(edit.text.count("cache_control") for edit in (finding.fix.edits if finding.fix else ())) == markers


PREFIXED = {
    "sum": answering(f"return {CLAUDE}messages=[{user('RULES + question')}])"),
    "added under a condition": answering(
        "prompt = RULES", "if user_id:", '    prompt += f"User: {user_id}"', claude("prompt")
    ),
    "builder": answering(
        claude("build(user_id)"), ahead='def build(user_id):\n    return "\\n".join([RULES, f"User: {user_id}"])'
    ),
}


@pytest.mark.parametrize("name", PREFIXED)
def test_a_text_is_split_behind_the_constant_that_it_starts_with(fix, name):
    before, after, _ = fix(PREFIXED[name])
    assert [[one.text for one in prefix(requests[0])] for requests, _ in after] == [[RULES], [RULES]]
    assert [one.text.split() for one in after[0][0]] == [one.text.split() for one in before[0][0]]


def test_a_value_that_cannot_move_gets_the_split_as_its_own_fix(lint):
    (finding,) = lint(project(PREFIXED["added under a condition"]), select=["PCH104"]).findings
    assert finding.fix.title == "Give the stable text a marked block of its own"


def test_each_request_of_a_batch_gets_its_marker(lint):
    options = f'{{"model": "claude-sonnet-4-5", "system": RULES, "messages": [{USER}]}}'
    requests = f'[{{"params": {options}}} for question in history]'
    program = answering(f"return claude.messages.batches.create(requests={requests})")
    (finding,) = lint(project(program), select=["PCH401"]).findings
    assert MARK in finding.fix.edits[0].text


def test_a_system_prompt_that_may_be_taken_out_is_marked_only_if_it_is_there(fix):
    program = answering(
        f"options = dict(system=RULES, messages=[{USER}])",
        'print(options["system"].strip())',
        'if user_id == "user2222":',
        '    options.pop("system")',
        f"return {CLAUDE}**options)",
    )
    _, after, _ = fix(program)
    assert [any(block.marked for block in requests[0].blocks) for requests, _ in after] == [True, False]


def test_a_batch_of_typed_requests_is_read(lint):
    types = "from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Options\n"
    types += "from anthropic.types.messages.batch_create_params import Request\n"
    request = f'Request(params=Options(model="claude-sonnet-4-5", system=RULES, messages=[{USER}]))'
    program = answering(f"return claude.messages.batches.create(requests=[{request}])", ahead=types)
    assert [finding.code for finding in lint(project(program), select=["PCH401"]).findings] == ["PCH401"]


def test_a_typed_block_of_the_sdk_takes_the_marker(fix):
    program = answering(
        claude('[TextBlockParam(type="text", text=RULES)]'), ahead="from anthropic.types import TextBlockParam"
    )
    assert 'text=RULES, cache_control={"type": "ephemeral"})' in fix(program)[2]["app.py"]
