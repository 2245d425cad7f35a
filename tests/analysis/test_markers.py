"""Markers that the provider refuses, and markers whose entry no later turn can read."""

import pytest

MARK = '"cache_control": {"type": "ephemeral"}'
CLAUDE = 'anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system="RULES", '
CONVERSE = 'boto3.client("bedrock-runtime").converse(modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0", '
POINT = '"cachePoint": {"type": "default"}'
BREAK = '"prompt_cache_breakpoint": {"mode": "explicit"}'


def spelled(program):
    for name, text in {"MARK": MARK, "CLAUDE ": CLAUDE, "CONVERSE ": CONVERSE, "POINT": POINT, "BREAK": BREAK}.items():
        program = program.replace(name, text)
    return program


REFUSED = {
    "on thinking": """
        def ask(question):
            thought = {"type": "thinking", "thinking": "Hm", "signature": "s", MARK} «403 error»
            CLAUDE messages=[{"role": "assistant", "content": [thought]}, {"role": "user", "content": question}])
    """,
    "on the last message of a history": """
        def ask(history):
            history[-1]["cache_control"] = {"type": "ephemeral"} «403 error»
            CLAUDE messages=history)
    """,
    "on a copy of that message": """
        def ask(history):
            CLAUDE messages=history[:-1] + [{**history[-1], MARK}]) «403 error»
    """,
    "on that message's last block": """
        def ask(history):
            history[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
            CLAUDE messages=history)
    """,
    "beside the text of a Converse block": """
        import boto3
        def ask(messages):
            CONVERSE system=[{"text": "RULES", POINT}], messages=messages) «403 error»
    """,
    "on a Converse message": """
        import boto3
        def ask():
            CONVERSE messages=[{"role": "user", "content": [{"text": "RULES"}], POINT}]) «403 error»
    """,
    "on a reply that is sent to the Responses API": """
        def ask(question):
            reply = {"role": "assistant", "content": [{"type": "output_text", "text": "RULES", BREAK}]} «403 error»
            openai.OpenAI().responses.create(model="gpt-5.6-sol", input=[reply, {"role": "user", "content": question}])
    """,
    "twelve hours, which only the Responses API has": """
        def ask(messages):
            options = dict(model="gpt-5.6-sol", prompt_cache_options={"ttl": "12h"})
            openai.OpenAI().responses.create(instructions="RULES", input=messages, **options)
            openai.OpenAI().chat.completions.create(messages=[{"role": "system", "content": "RULES"}], **options) «403»
    """,
    "one more on each turn": """
        def chat():
            log = []
            while True:
                log.append({"role": "user", "content": [{"type": "text", "text": input(), MARK}]}) «403 warning»
                reply = CLAUDE messages=log)
                log.append({"role": "assistant", "content": reply.content})
    """,
    "one that is taken off again": """
        def chat():
            log = []
            while True:
                log.append({"role": "user", "content": [{"type": "text", "text": input(), MARK}]})
                reply = CLAUDE messages=log)
                del log[-1]["content"][0]["cache_control"]
                log.append({"role": "assistant", "content": reply.content})
    """,
    "one whose turn is replaced": """
        def chat():
            log = []
            while question := input():
                log.append({"role": "user", "content": [{"type": "text", "text": question, MARK}]})
                CLAUDE messages=log)
                log[-1] = {"role": "user", "content": question}
    """,
    "one on a turn that is stored without it": """
        def chat():
            log = []
            while question := input():
                reply = CLAUDE messages=[*log, {"role": "user", "content": [{"type": "text", "text": question, MARK}]}])
                log += [{"role": "user", "content": question}, {"role": "assistant", "content": reply.content}]
    """,
}

CHAT = """
    def chat(index):
        log = []
        while question := input():
            found = index.similarity_search(question)
            %s
            log += [{"role": "user", "content": %s}, {"role": "assistant", "content": reply.content}]
"""
SENT = 'reply = CLAUDE cache_control={"type": "ephemeral"}, messages=[*log, {"role": "user", "content": %s}])'
UNREAD = {
    "the history keeps only the question": CHAT % (SENT % 'f"{found} {question}"' + " «402 warning»", "question"),
    "it keeps the turn as it was sent": CHAT % ('turn = f"{found} {question}"; ' + SENT % "turn", "turn"),
}


@pytest.mark.parametrize("program", REFUSED.values(), ids=REFUSED)
def test_a_marker_in_a_place_that_takes_none(holds, program):
    holds(spelled(program), select=["PCH403"])


@pytest.mark.parametrize("program", UNREAD.values(), ids=UNREAD)
def test_a_marker_behind_retrieved_text(holds, program):
    holds(spelled(program), select=["PCH402"])


def test_a_marker_that_some_branches_add_for_one_of_several_vendors(holds):
    program = """
        from langchain_aws import ChatBedrockConverse
        from langchain_openai import ChatOpenAI
        def model(vendor):
            return ChatOpenAI(model="gpt-5-mini") if vendor else ChatBedrockConverse(model="us.amazon.nova-pro-v1:0")
        def ask(settings, question):
            blocks = [{"type": "text", "text": "RULES" if settings.long else "Be brief. RULES"}]
            if settings.is_bedrock:
                blocks.append({POINT}) «403 note»
            model(settings.vendor).invoke([{"role": "system", "content": blocks}, ("user", question)])
    """
    holds(spelled(program), select=["PCH403"])
