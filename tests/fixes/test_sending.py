"""Markers that are added at the call: what they spare other callers, models and servers."""

import pytest

from tests.fixes.proving import send
from tests.fixes.shapes import BEDROCK, CLAUDE, USER, answering, claude, user

SONNET = '"us.anthropic.claude-sonnet-4-5-20250929-v1:0"'
TURN = user('[{"text": question}]')


def marked(request):
    return [one.marked for one in request.blocks]


def test_a_wrapper_marks_the_prompt_of_the_caller_that_asks(fix):
    calls = ("ask(RULES, question)", 'ask(f"You are Ada at {datetime.now()}. {RULES}", question)')
    program = answering(*calls, ahead=f"def ask(system, question):\n    {claude('system')}\n")
    before, after, files = fix(program, "--select", "PCH401")
    assert "ask(RULES, question, cache_prompt=True)" in files["app.py"]
    assert marked(after[0][0][0]) == [True, False]
    assert after[0][0][1].body == before[0][0][1].body


def test_a_wrapper_marks_a_conversation_and_spares_a_single_question(fix):
    once = user('f"{question} {RULES}"')
    program = answering(
        f"send([{once}])",
        "messages = []",
        "for _ in range(3):",
        f"    messages.append({USER})",
        '    messages.append({"role": "assistant", "content": send(messages).content[0].text})',
        ahead=f"def send(messages):\n    return {CLAUDE}messages=messages)\n",
    )
    _, after, _ = fix(program, "--select", "PCH401")
    assert [marked(request)[-1] for request in after[0][0]] == [False, False, True, True]
    assert all("cache_control" not in request.body for request in after[0][0])


@pytest.mark.parametrize(
    "lines",
    [
        [f'bedrock.converse(modelId=model, system=[{{"text": RULES}}], messages=[{TURN}])'],
        [
            f'options = {{"modelId": model, "messages": [{TURN}]}}',
            'if question:\n        options["system"] = [{"text": RULES}]',
            "bedrock.converse(**options)",
        ],
        ["bedrock.converse(modelId=model, messages=[" + user('[{"text": f"{RULES}\\nText: {question}"}]') + "])"],
        [
            f"messages = [{TURN}]",
            "for _ in range(2):",
            '    messages.append(bedrock.converse(modelId=model, messages=messages)["output"]["message"])',
            f"    messages.append({TURN})",
        ],
    ],
    ids=["in the call", "in the options", "a split", "a history"],
)
def test_a_model_that_a_setting_names_on_bedrock_is_asked_whose_it_is(fix, tmp_path, lines):

    _, after, files = fix(answering(f'model = os.getenv("CHAT_MODEL", {SONNET})', *lines, ahead="import os"))
    assert any(marked(after[0][0][0]))
    (tmp_path / "app.py").write_text(files["app.py"].replace(SONNET, '"meta.llama3-70b-instruct-v1:0"'))
    assert not any(marked(send(tmp_path)[0][0][0]))


def test_a_client_of_openais_api_gets_no_marker_for_a_model_that_a_setting_names(refusal):
    messages = f'[{{"role": "system", "content": RULES}}, {USER}]'
    call = f'gpt.chat.completions.create(model=os.getenv("MODEL", "gpt-5.6"), messages={messages})'
    files = {"app.py": answering(call, ahead="import os"), "promptlint.toml": 'severities = { PCH402 = "warning" }'}
    assert "another vendor's model" in refusal(files, "PCH402")


@pytest.mark.parametrize("made", ["import anthropic\nown = anthropic.", "from anthropic import Anthropic\nown = "])
def test_a_client_that_may_be_pointed_at_a_relay_gets_a_marked_block(fix, made):
    ahead = f'import os\n{made}Anthropic(base_url=os.getenv("RELAY"))'
    _, after, _ = fix(answering(claude('"Be brief."', f"*history, {USER}").replace("claude.", "own."), ahead=ahead))
    assert "cache_control" not in after[0][0][0].body
    assert marked(after[0][0][0])[-1]


def test_a_system_prompt_that_is_taken_out_of_kept_messages_is_marked_where_it_is_put_in(fix):
    sender = (
        "def send(messages):\n"
        '    system = "".join(one["content"] for one in messages if one["role"] == "system")\n'
        '    options = {"messages": [one for one in messages if one["role"] != "system"]}\n'
        '    if system:\n        options["system"] = system\n'
        f"    return {CLAUDE}**options)\n"
    )
    app = answering(f'send([{{"role": "system", "content": RULES}}, {USER}])', ahead="from sender import send")
    _, after, files = fix({"app.py": app, "sender.py": sender})
    assert "cache_control" not in files["app.py"]
    assert marked(after[0][0][0]) == [True, False]


def test_no_copy_is_made_ahead_of_a_call_that_may_add_a_turn(fix):
    chat = f"TURNS = []\n\ndef remember(question):\n    TURNS.append({TURN})\n"
    program = answering(
        "for _ in range(2):",
        '    options = {"messages": TURNS}',
        "    remember(question)",
        f'    TURNS.append({BEDROCK}**options)["output"]["message"])',
        ahead=chat,
    )
    _, after, _ = fix(program)
    assert [marked(request) for request in after[0][0]] == [[True], [False, False, True]]


def test_the_system_prompt_of_a_wrapper_is_marked_though_one_caller_always_asks_the_same(fix):
    calls = ('ask("Say hello.")', "ask(question)")
    _, after, _ = fix(answering(*calls, ahead=f"def ask(question):\n    {claude('RULES')}\n"))
    assert [marked(request) for request in after[0][0]] == [[True, False]] * 2


@pytest.mark.parametrize("turns", [USER, f"*history, {USER}"], ids=["one turn", "a history"])
def test_a_body_that_is_text_already_is_not_taken_for_options(fix, turns):
    body = f'{{"anthropic_version": "bedrock-2023-05-31", "max_tokens": 9, "system": RULES, "messages": [{turns}]}}'
    ahead = f"def send(body):\n    return bedrock.invoke_model(modelId={SONNET}, body=body)\n"
    lines = (f"body = {body}", 'print(body["system"].strip())', "send(json.dumps(body))")
    assert "with_cached_system" not in fix(answering(*lines, ahead=ahead), may_refuse=True)[2]["app.py"]


def test_a_keyword_that_another_caller_passes_is_not_given_twice(fix):
    ahead = f"def chat(messages, **options):\n    return {CLAUDE}system=RULES, messages=messages, **options)\n"
    marked = f'chat([{USER}], cache_control={{"type": "ephemeral"}})'
    _, after, _ = fix(answering(marked, f"return chat([*history, {USER}])", ahead=ahead))
    assert after[0][0][1].blocks[-1].marked


def test_a_history_gains_although_the_added_function_may_find_nothing_to_mark(lint):
    program = f"""
import anthropic
def work(claude, messages):
    while True:
        reply = {CLAUDE}system="Be brief.", messages=messages)
        messages.append({{"role": "assistant", "content": reply.content}})
def serve(app, on_vertex):
    messages = []
    @app.post("/chat")
    def on_post(request):
        global messages
        messages.append({{"role": request.messages[-1].role, "content": [{{"type": "text", "text": request.text}}]}})
        messages = [one for one in messages if one["content"]]
        for step in work(anthropic.AnthropicVertex() if on_vertex else anthropic.Anthropic(), messages):
            messages = step["messages"]
"""
    (finding,) = lint({"app.py": program}, select=["PCH401"]).findings
    assert finding.fix.title == "Mark the last turn, so that the history is cached"
