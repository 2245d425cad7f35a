import re

import pytest

from tests.fixes.proving import RULES, check_prefix_is_cured, project, shared_text
from tests.fixes.shapes import (
    BEDROCK,
    CLAUDE,
    GPT,
    JINJA,
    MARK,
    POINT,
    USER,
    answering,
    block,
    chat,
    claude,
    converse,
    system,
    user,
)

TIMED = 'f"Time: {datetime.now()}\\n{RULES}"'
PROGRAMS = {
    "f-string": answering(chat('f"Current time: {datetime.now():%H:%M}\\n{RULES}"')),
    "sentence": answering(chat('f"You are Ada. It is {datetime.now()} here. Be kind.\\n{RULES}"')),
    "wrapped sentence": answering(
        'system = f"""You are Ada. The customer who writes',
        "is {user_id} and is",
        "a member. Be kind.",
        '{RULES}"""',
        chat("system"),
    ),
    "heading": answering('system = f"# Ada\\n\\n## Time\\n{datetime.now()}\\n\\n## Rules\\n{RULES}"', chat("system")),
    "tags": answering(chat('f"<user>\\n{user_id}\\n</user>\\n{RULES}"')),
    "dedent": answering(
        'head = textwrap.dedent(f"""\\',
        "    You are Ada.",
        "    Customer:",
        "    {user_id}",
        "",
        '    """)',
        chat("head + RULES"),
    ),
    "concatenation": answering(chat('"Time: " + datetime.now().isoformat() + "\\n\\n" + RULES')),
    "adjacent literals": answering(
        "system = (",
        '    "You are Ada.\\n"  # who',
        '    f"Request: {uuid.uuid4()}\\n"',
        '    f"{RULES}"',
        ")",
        chat("system"),
    ),
    "through a variable": answering('line = f"Time: {datetime.now()}"', chat('f"{line}\\n{RULES}"')),
    "two values": answering(chat('f"Time: {datetime.now()}\\n{RULES}\\nUser: {user_id}\\nBe kind."')),
    "one value twice": answering(chat('f"User: {user_id}\\n\\n{RULES}\\nAddress {user_id} by name."')),
    "rebound": answering(
        "stamp = datetime.now()", 'system = f"Time: {stamp}\\n{RULES}"', "stamp = None", chat("system")
    ),
    "format": answering(
        chat("PROMPT.format(now=datetime.now(), rules=RULES)"), ahead='PROMPT = "Time: {now:%H:%M}\\n{{x}}\\n{rules}"'
    ),
    "format, only value": answering(
        chat("PROMPT.format(now=datetime.now())"), ahead='PROMPT = """Time: {now}\n<RULES>"""'
    ),
    "format by position": answering(chat('"Time: {}\\n{}".format(datetime.now(), RULES)')),
    "format with a mapping": answering(
        'values = {"now": datetime.now(), "rules": RULES}',
        chat('PROMPTS["system"].format(**values)'),
        ahead='PROMPTS = {"system": "Time: {now}\\n{rules}", "other": "Hello"}',
    ),
    "percent": answering(chat('"Time: %s\\n%s" % (datetime.now(), RULES)')),
    "replace": answering(
        chat('PROMPT.replace("USER_ID", user_id).replace("THE_RULES", RULES)'),
        ahead='PROMPT = "The user is USER_ID.\\nTHE_RULES"',
    ),
    "string.Template": answering(
        chat("PROMPT.substitute(now=datetime.now(), rules=RULES)"),
        ahead='PROMPT = string.Template("Time: $now\\n$rules")',
    ),
    "append and join": answering(
        'parts = ["You are Ada."]',
        "# The model has no clock.",
        'parts.append(f"Time: {datetime.now()}")',
        "parts.append(RULES)",
        chat('"\\n\\n".join(parts)'),
    ),
    "list and join": answering(chat('"\\n".join(["You are Ada.", f"Time: {datetime.now()}", RULES])')),
    "section of several items": answering(
        'lines = ["Be kind.", "", "# Now", f"Time: {datetime.now()}", f"User: {user_id}", "", "# Rules", RULES]',
        chat('"\\n".join(lines)'),
    ),
    "section of several appends, in a builder": answering(
        chat("build(user_id)"),
        ahead='def build(user_id):\n    parts = ["Be kind."]\n    if user_id.endswith("1"):\n'
        '        parts.append("## User")\n        parts.append(user_id)\n    parts.append("## Rules")\n'
        '    parts.append(RULES)\n    return "\\n".join(parts)\n',
    ),
    "section of several appends, under a condition": answering(
        'parts = ["Be kind."]',
        'if user_id.endswith("1"):',
        '    parts.append("## User")',
        "    parts.append(user_id)",
        'parts.append("## Rules")',
        "parts.append(RULES)",
        chat('"\\n".join(parts)'),
    ),
    "conditional": answering(
        'system = "You are Ada.\\n"',
        'if user_id.endswith("1"):',
        '    system += f"User: {user_id}\\n"',
        "system += RULES",
        chat("system"),
    ),
    "constant": answering(chat("SYSTEM"), ahead='SYSTEM = f"Today is {date.today()}.\\n{RULES}"'),
    "builder": answering(
        chat("build()"),
        ahead='def build() -> str:\n    # Minutes are enough.\n    now = datetime.now().strftime("%H:%M")\n'
        '    return f"Current time: {now}\\n{RULES}"\n',
    ),
    "builder with a parameter": answering(
        chat('build(user_id, "Ada")'),
        ahead='def build(user_id, name):\n    return f"You are {name}.\\nUser: {user_id}\\n{RULES}"\n',
    ),
    "builder with a condition": answering(
        chat("build(user_id)"),
        ahead='def build(user_id):\n    parts = ["You are Ada."]\n    if user_id.endswith("1"):\n'
        '        parts.append(f"User: {user_id}")\n    parts.append(RULES)\n    return "\\n".join(parts)\n',
    ),
    "builder in another module": {
        "app.py": answering(chat("build(user_id)"), ahead="from prompts import build\n"),
        "prompts.py": 'def build(user_id):\n    return f"{user_id} wrote at {datetime.now()}.\\n{RULES}"\n',
    },
    "methods": f"""
        class Agent:
            def identity(self):
                now = datetime.now()
                return f"You are Ada.\\n\\n## Time\\n{{now}}"

            def system(self):
                parts = []
                parts.append(self.identity())
                parts.append(RULES)
                return "\\n\\n".join(parts)

            def messages(self, history, question):
                messages = [{{"role": "system", "content": self.system()}}]
                messages.extend(history)
                messages.append({USER})
                return messages

        def answer(question, user_id, history):
            return {GPT}Agent().messages(history, question))
        """,
    "attribute": f"""
        class Agent:
            def __init__(self, user_id):
                self.system = f"User: {{user_id}}\\n{{RULES}}"

            def answer(self, question, history):
                {chat("self.system")}

        def answer(question, user_id, history):
            return Agent(user_id).answer(question, history)
        """,
    "wrapper": answering(
        'return ask(f"Time: {datetime.now()}\\n{RULES}", history, question)',
        ahead=f"def ask(system, history, question):\n    {chat('system')}\n",
    ),
    "jinja file": {
        "app.py": answering(chat('env.get_template("system.j2").render(now=datetime.now())'), ahead=JINJA),
        "system.j2": "You are Ada.\nCurrent time: {{ now }}\n\n<RULES>\n",
    },
    "jinja file with a filter": {
        "app.py": answering(chat('env.get_template("system.j2").render(user_id=user_id)'), ahead=JINJA),
        "system.j2": "User: {{ user_id | upper }}\n<RULES>\n",
    },
    "jinja file with a condition": {
        "app.py": answering(chat('env.get_template("system.j2").render(user_id=user_id)'), ahead=JINJA),
        "system.j2": "You are Ada.\n{% if user_id > 'user2' %}\nUser: {{ user_id }}\n{% endif %}\n<RULES>\n",
    },
    "jinja file behind a loader": {
        "app.py": answering(
            chat('render("system.j2", now=datetime.now())'),
            ahead=f"{JINJA}\ndef render(name, **values):\n    return env.get_template(name).render(**values)\n",
        ),
        "system.j2": "Time: {{ now }}\n<RULES>\n",
    },
    "jinja file behind a loader, with a date format": {
        "app.py": answering(
            chat('render("system.j2", now=datetime.now())'),
            ahead=f"{JINJA}\ndef render(name, **values):\n    return env.get_template(name).render(**values)\n",
        ),
        "system.j2": 'Time: {{ now.strftime("%H:%M") }}\n<RULES>\n',
    },
    "inline jinja": answering(
        chat("PROMPT.render(now=datetime.now(), rules=RULES)"),
        ahead=JINJA + 'PROMPT = Template("Time: {{ now }}\\n{{ rules }}")',
    ),
    "text file": {
        "app.py": answering(
            chat("PROMPT.format(now=datetime.now())"),
            ahead='PROMPT = (Path(__file__).parent / "system.txt").read_text()',
        ),
        "system.txt": "Time: {now}\n<RULES>\n",
    },
    "text file that a loader finds by its stem": {
        "app.py": answering(
            chat('load("desk").format(now=datetime.now())'),
            ahead='def load(name):\n    return (Path(__file__).parent / f"{name}.md").read_text()\n',
        ),
        "desk.md": "Time: {now}\n<RULES>\n",
        "README.md": "The prompt is in `desk.md`.\n",
    },
    "jinja file with a plain condition": {
        "app.py": answering(
            'name = user_id if user_id.endswith("1") else None',
            chat('env.get_template("system.j2").render(user_id=name)'),
            ahead=JINJA,
        ),
        "system.j2": "You are Ada.\n{% if user_id %}\nUser: {{ user_id }}\n{% endif %}\n<RULES>\n",
    },
    "jinja file whose part tests the value": {
        "app.py": answering(chat('env.get_template("system.j2").render(user_id=user_id)'), ahead=JINJA),
        "system.j2": 'User: {{ user_id }}\n<RULES>\n{% include "member.j2" %}\n',
        "member.j2": "{% if user_id %}Offer the discount.{% endif %}\n",
    },
    "claude": answering(claude("[" + block('f"{RULES}Time: {datetime.now()}"', MARK) + "]")),
    "claude, blocks": answering(
        "system = [" + block('f"Time: {datetime.now()}"') + ", " + block("RULES", MARK) + "]",
        f"content = [{block('question')}]",
        claude("system", user("content")),
    ),
    "claude, unmarked": answering(claude(TIMED)),
    "claude, keyword dict": answering(
        f'options = {{"system": {TIMED}, "messages": [{USER}]}}', f"return {CLAUDE}**options)"
    ),
    "claude, behind the marker": answering(
        "content = json.loads(json.dumps(question))", claude(f"[{block(TIMED, MARK)}]", user("content"))
    ),
    "caller's history": answering(f"history.append({USER})", f"return {CLAUDE}system={TIMED}, messages=history)"),
    "message built first": answering(
        f"messages = [*history, {USER}]",
        "now = datetime.now()",
        f'return {CLAUDE}system=f"Time: {{now}}\\n{{RULES}}", messages=messages)',
    ),
    "content of unknown type": answering(
        f"content = json.loads(json.dumps([{block('question')}]))", f"return {GPT}[{system(TIMED)}, {user('content')}])"
    ),
    "second system message": answering(
        f"return {GPT}[" + system('f"Time: {datetime.now()}"') + f", {system('RULES')}, {USER}])"
    ),
    "message helper": answering(
        f"return {GPT}[{system(TIMED)}, turn(question)])", ahead=f"def turn(text):\n    return {user('text')}\n"
    ),
    "conditional expression": answering(
        chat('"Hi.\\n" + (f"User: {user_id}\\n" if user_id.endswith("1") else "") + RULES')
    ),
    "line from a helper": answering(
        chat('"\\n".join([line(), RULES])'), ahead='def line():\n    return f"Time: {datetime.now()}"\n'
    ),
    "json": answering(chat('"Profile:\\n" + json.dumps({"id": user_id}) + "\\n\\n" + RULES')),
    "percent, only value": answering(chat("PROMPT % datetime.now()"), ahead='PROMPT = """Time: %s\n<RULES>"""'),
    "percent in a sum": answering(chat('"[user %s]\\n" % user_id + RULES')),
    "property": answering(
        "agent = Agent()",
        chat("agent.system"),
        ahead=f"class Agent:\n    @property\n    def system(self):\n        return {TIMED}\n",
    ),
    "section of values": answering(
        "channel = str(len(history))", chat('f"## Session\\nChannel: {channel}\\nUser: {user_id}\\n\\n{RULES}"')
    ),
    "tool loop": answering(
        f"system = [{block(TIMED, MARK)}]",
        f"messages = [{USER}]",
        "for _ in range(2):",
        f"    {CLAUDE}system=system, messages=messages)",
        """    messages += [{"role": "assistant", "content": "Hm."}, {"role": "user", "content": "Go on."}]""",
    ),
    "parts of unknown type, sent twice": answering(
        f"messages = [{system(TIMED)}]",
        "content = json.loads(json.dumps(question))",
        f"messages.append({user('content')})",
        f"{GPT}messages)",
        f"{GPT}messages)",
    ),
    "converse history": answering(
        "turns = [{**turn, 'content': [{'text': turn['content']}]} for turn in history[:1]]",
        f'return {BEDROCK}system=[{{"text": {TIMED}}}, {POINT}], messages=turns)',
    ),
    "first of several additions": answering('text = f"Time: {datetime.now()}\\n\\n"', "text += RULES", chat("text")),
    "first of a list": answering(
        'parts = [f"Time: {datetime.now()}"]', "parts.append(RULES)", chat('"\\n".join(parts)')
    ),
    "builder with a default": answering(
        chat("build()"),
        ahead='def build(now=None):\n    now = now or datetime.now()\n    return f"Time: {now}\\n{RULES}"\n',
    ),
    "builder that may return early": answering(
        chat('build(user_id.endswith("1"))'),
        ahead=f"def build(plain):\n    if plain:\n        return RULES\n    return {TIMED}\n",
    ),
    "saved history": answering(
        f"messages = [*history, {USER}]",
        f"{CLAUDE}system={TIMED}, messages=messages)",
        "save(history, messages)",
        ahead="def save(history, messages):\n    history[:] = messages\n",
    ),
    "retrieval": answering(
        'context = "\\n".join(f"- {doc}" for doc in store.similarity_search(question))',
        chat('f"You are Ada.\\n\\nContext:\\n{context}\\n\\n{RULES}"'),
        ahead="from unittest.mock import Mock\n\nstore = Mock(similarity_search=lambda text: [text.lower(), 'more'])",
    ),
    "responses": answering(f'return gpt.responses.create(model="gpt-4o", instructions={TIMED}, input=question)'),
    "converse": answering(converse('{"text": f"User: {user_id}\\n{RULES}"}')),
    "invoke": answering(
        f'body = {{"system": {TIMED}, "messages": [{USER}], "max_tokens": 9}}',
        'return bedrock.invoke_model(modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0", body=json.dumps(body))',
    ),
}


# Who the user is stays in the system prompt, and so does what cannot be carried to the user's message.
IN_ROLE = {
    *(name for name, program in PROGRAMS.items() if re.search(r"(?<!question, )user_id", str(program))),
    *("format with a mapping", "wrapper", "builder with a default", "builder that may return early", "responses"),
    "converse history",
}


@pytest.mark.parametrize("name", sorted(PROGRAMS.keys() - IN_ROLE))
def test_a_fact_leaves_the_system_prompt(fix, name):
    before, after, _ = fix(PROGRAMS[name])
    check_prefix_is_cured(before, after)


@pytest.mark.parametrize("name", sorted(IN_ROLE))
def test_anything_else_goes_behind_the_stable_text(fix, name):
    _, after, _ = fix(PROGRAMS[name])
    assert RULES.strip() in shared_text(after)


@pytest.mark.parametrize(
    "passage",
    [
        "<KNOWN USER>\n{}\n</KNOWN USER>",
        "Customer\n{}",
        "--- BEGIN USER ---\n{}\n--- END USER ---",
        "ID:\n```\n{}\n```",
    ],
)
def test_a_bare_value_takes_its_label_along(fix, passage):
    text = f"Be kind.\n\n{passage.format('{user_id}')}\n\n{{RULES}}"
    _, after, _ = fix(answering(chat(f"f{text!r}")))
    assert after[0][0][0].blocks[0].text == f"Be kind.\n\n{RULES}\n{passage.format('user1111')}"


def test_a_value_that_two_requests_share_is_still_made_once(fix):
    request = chat("prompt").removeprefix("return ")
    _, _, files = fix(answering('prompt = f"Trace: {uuid.uuid4()}\\n{RULES}"', request, request))
    assert files["app.py"].count("uuid4()") == 1


@pytest.mark.parametrize("content", ['f"Question: {question}\\n\\nAnswer:"', "ASK.format(question)"])
def test_the_cue_that_closes_the_users_message_stays_last(fix, content):
    request = f"return {GPT}[{system(TIMED)}, {user(content)}])"
    before, after, _ = fix(answering(request, ahead='ASK = "Question: {}\\n\\nAnswer:"'))
    check_prefix_is_cured(before, after)
    assert after[0][0][0].text.endswith("\n\nAnswer:")


@pytest.mark.parametrize("declared, joins", [("words: str", True), ("words: str | None = None", False)])
def test_a_fact_joins_an_input_that_is_certainly_text(lint, declared, joins):
    system = 'f"Time: {datetime.now()}\\n{RULES}"'
    call = f'gpt.responses.create(model="gpt-4.1", instructions={system}, input=words)'
    program = f"def ask({declared}):\n    return {call}\n"
    (finding,) = lint(project(program), select=["PCH101"]).findings
    assert ("user's message" in finding.fix.title) is joins


def test_a_clock_follows_the_listed_input_of_the_responses_api(lint):
    lines = (
        f"items = [{USER}]",
        "while True:",
        '    prompt = f"Current time: {datetime.now()}\\n{RULES}"',
        '    reply = gpt.responses.create(model="gpt-4o", instructions=prompt, input=items)',
        '    items.append({"role": "assistant", "content": reply.output_text})',
    )
    (finding,) = lint(project(answering(*lines)), select=["PCH101"]).findings
    assert finding.fix.title.endswith("to a system message at the end")
