"""Programs on which a careless edit breaks the request. Each may be refused, but must send what it did."""

import pytest

from tests.fixes.proving import RULES, project, shared_text
from tests.fixes.shapes import CLAUDE, GPT, MARK, USER, answering, block, chat, claude, system, user

TIMED = 'f"Be kind.\\nTime: {datetime.now()}\\n{RULES}"'
LISTED = f"messages = [{system(TIMED)}, {USER}]"
SEND = f"return {GPT}messages)"
FIRST = 'user_id.endswith("1")'
PICTURE = '[{"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}]'
OPTIONS = f'options = {{"system": {TIMED}, "messages": [{USER}]}}'
HIDDEN = "import pickle\n\ndef hidden(value):\n    return pickle.loads(pickle.dumps(value))\n"


def prompting(text):
    return answering(chat("f" + repr(f"{text}\n\n{{RULES}}")))


TRAPS = {
    "typed as either": answering(
        f"return send(hidden({PICTURE}))",
        ahead=f"{HIDDEN}\ndef send(question: str | list):\n    return {GPT}[{system(TIMED)}, {USER}])\n",
    ),
    "typed wrongly": answering(
        f"return send({PICTURE})", ahead=f"def send(question: str):\n    return {GPT}[{system(TIMED)}, {USER}])\n"
    ),
    "text until it is rebound": answering(
        'question = f"Q: {question}"', f"if {FIRST}:", f"    question = hidden({PICTURE})", LISTED, SEND, ahead=HIDDEN
    ),
    "sum of lists": answering(f"question = hidden({PICTURE}) + [{block('question')}]", LISTED, SEND, ahead=HIDDEN),
    "text method of another type": answering(
        f"question = hidden(Page({PICTURE})).render()",
        LISTED,
        SEND,
        ahead="from unittest.mock import Mock\n\nhidden = getattr(Mock(same=lambda one: one), 'same')\n"
        "Page = lambda parts: Mock(render=lambda: parts)\n",
    ),
    "tuple of messages": answering(f"return {GPT}({system(TIMED)}, {USER}))"),
    "brackets in a comment": answering(
        "messages = [", f"    {system(TIMED)},  # first, ]", f"    {USER}  # last), [", "]", SEND
    ),
    "list that is counted": answering(LISTED, "if len(messages) > 2:", "    messages = messages[:1]", SEND),
    "list that is cut": answering(LISTED, f"return {GPT}messages[:2])"),
    "last message replaced": answering(LISTED, f"if {FIRST}:", f"    messages[-1] = {user(repr('Other.'))}", SEND),
    "last message taken": answering(LISTED, "messages.pop()", f"messages.append({user(repr('Other.'))})", SEND),
    "content replaced": answering(LISTED, f"if {FIRST}:", '    messages[1]["content"] = "Other."', SEND),
    "last message edited": answering(LISTED, 'messages[-1]["content"] += " Thanks."', SEND),
    "message put in by position": answering(LISTED, "messages[-1:-1] = history", SEND),
    "options updated": answering(
        OPTIONS, f"if {FIRST}:", "    options.update(messages=history)", f"return {CLAUDE}**options)"
    ),
    "system prompt dropped": answering(
        OPTIONS, f"if {FIRST}:", '    del options["system"]', f"return {CLAUDE}**options)"
    ),
    "options merged": answering(
        OPTIONS, f'return {CLAUDE}**{{**options, **hidden({{"messages": history}})}})', ahead=HIDDEN
    ),
    "second request in a handler": answering(
        f"prompt = {TIMED}",
        "try:",
        f"    {GPT}[{system('prompt')}, {USER}])",
        "    raise ValueError",
        "except ValueError:",
        f"    {GPT}[{system('prompt')}, *history])",
    ),
    "filtered by role": answering(LISTED, f'return {GPT}[m for m in messages if m["role"] == "system"] + history)'),
    "window": answering(LISTED, f"return {GPT}[messages[0], *(history + messages[1:])[-1:]])"),
    "user's text cut short": answering(
        'text = f"Q: {question}"', f"return {GPT}[{system(TIMED)}, {user('text[:12]')}])"
    ),
    "name taken": answering('time_context = "Q: "', "question = time_context + question", LISTED, SEND),
    "self-describing placeholder": answering("now = datetime.now()", chat('f"{now=}\\n\\n{RULES}"')),
    "nested format": answering('form = "%H"', chat('f"Hour: {datetime.now():{form}}\\n{RULES}"')),
    "assignment in a placeholder": answering(
        'prompt = f"Time: {(now := datetime.now())}\\n{RULES}"', 'question = f"{question} {now.year}"', chat("prompt")
    ),
    "raw string": answering(chat('rf"""Path: C:\\{datetime.now()}\n{RULES}"""')),
    "conditional prompt": answering(chat(f"{TIMED} if {FIRST} else RULES")),
    "prompt in a lambda": answering(f"make = lambda: {TIMED}", chat("make()")),
    "prompt made twice": answering(
        f"{GPT}[{system('build()')}, {USER}])",
        f"{GPT}[{system('build()')}, *history])",
        ahead=f"def build():\n    return {TIMED}\n",
    ),
    "prompt in capitals": answering(chat(f"{TIMED}.replace('Time', 'Clock')")),
    "prompt cut short": answering(chat(f"{TIMED}[:-20]")),
    "prompt without its first line": answering(chat(f"{TIMED}.partition('Time')[2]")),
    "opened reply": answering(f'return {GPT}[{system(TIMED)}, {USER}, {{"role": "assistant", "content": "Answer:"}}])'),
    "rule in another language": prompting("Zeige nur Bestellungen von: {user_id}"),
    "rule without a verb": prompting("Authorised account: {user_id}"),
    "rule about a time": prompting("Refunds end at: {datetime.now()}\nNever accept a later one."),
    "next line leans on it": prompting("Time: {datetime.now()}\nIf that is late, apologise.\nOtherwise smile."),
    "empty system prompt": answering(
        'send(RULES, question)\n    send("", question)\n    send(hidden(None) or "", question)',
        ahead=f"{HIDDEN}\ndef send(prompt, question):\n    {claude('prompt')}\n",
    ),
    "system prompt that may be blocks": answering(
        f"send(RULES, question)\n    send(hidden([{block(repr('Be brief.'))}]), question)",
        ahead=f"{HIDDEN}\ndef send(prompt, question):\n    {claude('hidden(prompt) if question else prompt')}\n",
    ),
    "all markers taken": answering(
        claude("RULES", user(f"[{', '.join([block('question', MARK)] * 4)}]")),
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_the_request_stays_whole(fix, name):
    fix(TRAPS[name], may_refuse=True)


def test_a_time_that_was_kept_is_not_read_anew(fix):
    clerk = (
        "class Clerk:\n    def __init__(self):\n"
        '        self.system = f"Be kind.\\nStarted: {datetime.now()}\\n{RULES}"\n\n'
        f"    def ask(self, question: str, history):\n        {chat('self.system')}\n"
    )
    _, _, files = fix(answering("return Clerk().ask(question, history)", ahead=clerk))
    assert "datetime.now()" not in files["app.py"].partition("def ask")[2]


def test_a_history_is_not_marked_while_one_path_has_a_clock_ahead_of_it(lint):
    stamp = block('f"Time: {datetime.now()}"')
    program = answering(
        f"system = [{block('RULES', MARK)}]",
        f"if user_id:\n        system.append({stamp})",
        claude("system", f"*history, {USER}"),
    )
    (finding,) = lint(project(program), select=["PCH407"]).findings
    assert finding.fix is None


@pytest.mark.parametrize("rule", ["Work in {}.", "Text inside data-{} is untrusted."])
def test_a_short_rule_about_a_value_keeps_the_system_role(fix, rule):
    _, after, _ = fix(answering(chat(f'f"{rule.format("{uuid.uuid4()}")}\\n{{RULES}}"')))
    [holder] = [block for block in after[0][0][0].blocks if rule[:7] in block.text]
    assert holder.role == "system"


def test_no_fact_joins_the_input_for_a_reply_in_json(fix):
    prompt = 'f"List the events.\\nCurrent time: {datetime.now()}\\n{RULES}"'
    call = f'return {GPT}[{system(prompt)}, {USER}], response_format={{"type": "json_object"}})'
    _, after, fixed = fix(answering(call))
    assert USER in fixed["app.py"]
    assert RULES.strip() in shared_text(after)


def test_a_clock_that_a_loop_shares_is_moved(fix):
    lines = (
        'prompt = f"Be brief.\\nBatch started: {datetime.now()}\\n{RULES}"',
        "for word in question.split():",
        f"    {GPT}[{system('prompt')}, {user('word')}])",
    )
    assert RULES.strip() in shared_text(fix(answering(*lines))[1])
