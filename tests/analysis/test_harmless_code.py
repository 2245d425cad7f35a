"""Code that looks like a cache bug, and is not."""

import pytest

PROGRAMS = {
    "a timer beside the call": """
        def ask(llm, question):
            started = time.time()
            reply = llm.chat([{"role": "system", "content": "RULES"}, {"role": "user", "content": question}])
            return {"reply": reply, "seconds": time.time() - started, "id": uuid.uuid4()}
    """,
    "metadata on a message": """
        def build():
            return [{"role": "system", "content": "RULES", "created": time.time()}]
    """,
    "a clock at the end of the user message": """
        def build(question):
            return [{"role": "system", "content": "RULES"}, {"role": "user", "content": f"{question} ({datetime.now()})"}]
    """,
    "a system message late in the conversation": """
        def remind(history):
            return [{"role": "system", "content": "RULES"}, *history, {"role": "system", "content": f"{datetime.now()}"}]
    """,
    "a clock that the template does not print": """
        from jinja2 import Template
        def build():
            return [{"role": "system", "content": Template("Hello {{ name }}.").render(name="Ada", now=datetime.now())}]
    """,
    "only the year": """
        def build():
            return [{"role": "system", "content": f"It is {datetime.now().year}, {datetime.now():%B}. RULES"}]
    """,
    "a sorted set, and a dict": """
        def build(names, table):
            return [{"role": "system", "content": f"Use {sorted(set(names))} and {json.dumps(table)}. RULES"}]
    """,
    "a set that is only looked in": """
        def build(names, seen: set):
            return [{"role": "system", "content": "Use " + ", ".join(name for name in names if name not in seen)}]
    """,
    "configuration": """
        def build(settings):
            return [{"role": "system", "content": f"You work for {os.environ['FIRM']} in {settings.language}. RULES"}]
    """,
    "the caller passes a constant, whatever the parameter is called": """
        def build(question):
            return [{"role": "system", "content": f"Your topic is {question}. RULES"}]
        build("billing")
    """,
    "a flag that no caller sets": """
        def build(with_time=False):
            return [{"role": "system", "content": "RULES" + (f"It is {datetime.now()}." if with_time else "")}]
        def main():
            return build()
    """,
    "a stored time": """
        def build(record):
            return [{"role": "system", "content": f"Founded {datetime.fromtimestamp(record.founded)}. RULES"}]
    """,
    "agents that are built in a loop and kept": """
        from pydantic_ai import Agent
        def build(rows):
            return [Agent("openai:gpt-4o", system_prompt=f"You are the {row.title}. RULES") for row in rows]
    """,
    "sections that a loop adds to one system prompt": """
        def decorate(request, servers):
            for server in servers:
                request.system_prompt += f"Server {server.name} says: {server.instructions}"
    """,
    "a list that grows in a loop, but holds no turns": """
        def run(llm, steps):
            names = []
            while steps.more():
                names.append(steps.name())
                llm.chat([{"role": "system", "content": "RULES"}, {"role": "user", "content": ", ".join(names)}])
    """,
    "a fixed search": """
        def build(store):
            return [{"role": "system", "content": f"Policy: {store.similarity_search('refund policy')} RULES"}]
    """,
    "a document that is marked and reused": """
        def situate(document, chunks):
            for chunk in chunks:
                content = [
                    {"type": "text", "text": f"<doc>{document}</doc>", "cache_control": {"type": "ephemeral"}},
                    {"type": "text", "text": f"Situate: {chunk}"},
                ]
                messages = [{"role": "user", "content": content}]
                anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=messages)
    """,
    "a file of unknown name is not taken to be the user's template": {
        "app.py": """
            from jinja2 import Template
            def build(name):
                text = (Path(__file__).parent / "texts" / f"{name}.j2").read_text()
                return [{"role": "system", "content": Template(text).render(at=datetime.now())}]
        """,
        "texts/rules.j2": """
            Be brief.
        """,
        "texts/user.j2": """
            It is {{ at }}.
        """,
    },
    "a wrapper takes the system message out of the list": r"""
        def send(messages, convert):
            turns = [dict(role=one.role, content=one.content) for one in messages]
            system = turns[0]["content"] + "\nAnswer in JSON."
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns[1:])
    """,
    "a part is dropped from one message of the history": """
        def send(messages):
            for message in messages:
                message.content.pop(0)
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *messages])
    """,
    "a parameter whose type belies its name": """
        def build(task: bool):
            return [{"role": "system", "content": f"Tasks are enabled: {task}. RULES"}]
    """,
    "other code asks for a summary of the conversation": {
        "compact.py": """
            def compact(messages):
                asked = [*messages, {"role": "user", "content": "RULES"}]
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=asked)
        """,
        "app.py": """
            from compact import compact
            def run():
                return compact([{"role": "system", "content": "RULES"}, {"role": "user", "content": f"It is {datetime.now()}"}])
        """,
    },
    "a constant's placeholder is filled with a constant": """
        SYSTEM_PROMPT = "You answer on {question}. RULES"
        def build():
            return [{"role": "system", "content": SYSTEM_PROMPT.format(question="billing")}]
    """,
    "a prompt for an image": """
        def draw(client, query):
            prompt = f"{query}. RULES"
            client.images.generate(prompt=prompt)
            return [{"role": "system", "content": "Be brief."}]
    """,
    "a loop over the same few hooks": """
        def check(config, event, llm):
            for hook in config.hooks:
                llm.chat([{"role": "system", "content": f"Apply this policy: {hook.policy} RULES"}, event])
    """,
    "a template that is not known is offered every variable": """
        def build(settings):
            variables = {"name": "Ada", "now": datetime.now()}
            return [{"role": "system", "content": "Be brief." + settings.opening.format(**variables)}]
    """,
    "a stored template that is filled with a constant": """
        SYSTEM_PROMPT = "You answer on {question}. RULES"
        class Clerk:
            def __init__(self):
                self.system_prompt = SYSTEM_PROMPT
            def messages(self):
                return [{"role": "system", "content": self.system_prompt.format(question="billing")}]
    """,
    "the names of tools, as a set": """
        def get_allowed_tools(settings):
            return set(settings.names)
        def build():
            return [{"role": "system", "content": "Be brief."}]
    """,
    "a wrapper gathers the system messages and their roles are not known": """
        def send(messages):
            system = "Answer in JSON."
            for message in messages:
                if message["role"] == "system":
                    system += message["content"]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=messages)
        def ask(speaker):
            return send([{"role": speaker.kind, "content": f"It is {datetime.now()}."}])
    """,
    "a docstring is no document": """
        def build(action):
            return [{"role": "system", "content": f"Actions: {action.__doc__} RULES"}]
    """,
    "a random pick among whole prompts": """
        import random
        def build(prompts):
            return [{"role": "system", "content": random.choice(prompts)}, {"role": "user", "content": "Go on."}]
    """,
    "the date of a record that has a tool's shape": """
        def describe(text):
            return {"name": "a", "description": f"RULES {text}", "parameters": {}, "exported": f"{datetime.now()}"}
        def build():
            return [{"role": "system", "content": "RULES"}]
    """,
    "a set of numbers": """
        def build(steps, skipped: set[int]):
            seen = set()
            for number in range(len(steps)):
                seen.add(number)
            return [{"role": "system", "content": f"Done: {list(seen)}. Skipped: {list(skipped)}."}]
    """,
    "tools for a menu, and a constant whose namesake is used": {
        "menu.py": """
            SYSTEM_PROMPT = "You plan. It is {current_time}."
            def get_menu_tools(path):
                return [{"name": item} for item in os.listdir(path)]
        """,
        "app.py": """
            SYSTEM_PROMPT = "Be brief."
            def build():
                return [{"role": "system", "content": SYSTEM_PROMPT}]
        """,
    },
    "a helper's everyday parameter says nothing of its argument": """
        def clip(text, size):
            return text[:size]
        def review(store, llm):
            return llm.chat(messages=[{"role": "user", "content": f"The design: {clip(store.design, 9000)} RULES"}])
    """,
    "a prompt that is only measured": """
        def estimate_overhead(prepare):
            return len(prepare(system_prompt=f"Your ID is {uuid.uuid4()}."))
        def build():
            return [{"role": "system", "content": "Be brief."}]
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_nothing_is_reported(holds, name):
    holds(PROGRAMS[name])


def test_what_a_helper_makes_of_the_history_is_only_a_note(holds):
    holds("""
        import acme
        def build(history):
            return [{"role": "system", "content": f"Files: {acme.paths_in(history)}"}, *history] «104 note»
    """)


@pytest.mark.parametrize(("text", "level"), [("Be brief.", "note"), ("RULES", "warning")])
def test_a_random_pick_takes_its_level_from_the_gain(holds, text, level):
    holds(f"""
        import random
        def build(drafts):
            return [{{"role": "system", "content": f"Mend {{random.choice(drafts)}}. {text}"}}] «103 {level}»
    """)


def test_a_message_of_ones_own_class_keeps_its_role(holds):
    holds("""
        class Message:
            def __init__(self, content):
                self.content = content
        class SystemMessage(Message): pass
        class HumanMessage(Message): pass
        def send(messages):
            turns = []
            for one in messages:
                if isinstance(one, SystemMessage):
                    turns.append({"role": "system", "content": one.content})
                else:
                    turns.append({"role": "user", "content": one.content})
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=turns)
        def ask():
            return send([SystemMessage("RULES"), HumanMessage(f"It is {datetime.now()}.")])
    """)


def test_a_tool_that_is_given_the_users_key_is_not_picked_by_it(holds):
    holds("""
        import streamlit as st
        from agno.agent import Agent
        from agno.models.openai import OpenAIChat
        from agno.tools.serpapi import SerpApiTools
        def build():
            key = st.text_input("Key")
            return Agent(model=OpenAIChat(id="gpt-4o"), instructions="RULES", tools=[SerpApiTools(api_key=key)])
    """)


def test_a_listing_in_a_users_message_is_not_in_the_system_prompt(holds):
    holds(r"""
        def split(messages):
            system, turns = None, []
            for one in messages:
                if one["role"] == "system" and system is None:
                    system = one["content"]
                    continue
                turns.append(one)
            return system, turns
        class Coder:
            def __init__(self):
                self.history = []
            def run(self, folder, role):
                self.history.append({"role": role, "content": "Files: " + "\n".join(os.listdir(folder)) + "RULES"})
                system, turns = split(self.history)
                return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
    """)


def test_a_setting_in_a_requests_body_is_not_inferred_to_change(holds):
    holds("""
        from flask import request
        def reply():
            steps = request.get_json().get("max_steps", 5)
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": f"Take {steps} steps. RULES"}])
    """)


def test_a_history_that_is_halved_when_it_is_full_does_not_slide(holds):
    holds("""
        def halved(turns):
            keep = len(turns) // 2
            return turns[-keep:]
        def reply(history):
            turns = halved(history) if len(history) > 100 else history
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *turns])
    """)


def test_to_take_the_system_message_off_a_history_is_no_window(holds):
    holds("""
        def reply(history):
            turns, system = list(history), ""
            if turns[0]["role"] == "system":
                system = turns.pop(0)["content"]
            return openai.OpenAI().responses.create(model="gpt-4o", instructions=system, input=turns)
    """)


def test_a_stored_time_is_no_clock_whatever_a_helper_calls_it(holds):
    holds("""
        def stamped(text, current_time):
            return f"{current_time} {text}"
        def reply(note):
            system = stamped("RULES", note.created_at)
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": system}])
    """)


def test_what_is_returned_beside_the_messages_is_not_sent_behind_them(holds):
    holds("""
        def grading(question):
            rubric = "RULES"
            messages = [{"role": "system", "content": rubric}, {"role": "user", "content": question}]
            return messages, rubric
    """)


ASK = 'openai.OpenAI().responses.create(model="gpt-4.1", instructions="RULES", input=%s)'
CLAUDE = 'anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=log, %s)'
MARKED = 'system=[{"type": "text", "text": "RULES", "cache_control": {"type": "ephemeral"}}]'
QUIET = {
    "a clock in the input of an agent's run": """
        from pydantic_ai import Agent
        agent = Agent("openai:gpt-4.1", instructions="RULES", tools=[find])
        async def ask(question):
            return await agent.run(f"{question} {datetime.now()}")
    """,
    "a helper that marks the latest turns": f"""
        def mark(turns):
            for turn in reversed(turns):
                turn["content"][-1]["cache_control"] = {{"type": "ephemeral"}}
                break
        def work(log):
            while True:
                mark(log)
                log.append({{"role": "assistant", "content": {CLAUDE % MARKED}.content}})
    """,
    "the turn after a summary": f"""
        def chat():
            log = []
            while question := input():
                if len(log) > 100:
                    log = [{{"role": "user", "content": f"Summary: {{log}}"}}]
                log.append({{"role": "user", "content": question}})
                {CLAUDE % 'system="RULES", cache_control={"type": "ephemeral"}'}
    """,
    "a rare cut whose test is in other methods": f"""
        class Bot:
            def __init__(self):
                self.log = []
            def is_full(self):
                return len(self.log) > 100
            def shrink(self):
                self.log = self.log[-10:]
            def ask(self, question):
                if self.is_full():
                    self.shrink()
                self.log.append({{"role": "user", "content": question}})
                {ASK % "self.log"}
    """,
    "a list that is deleted after each item": f"""
        def run(questions):
            log = []
            for question in questions:
                log.append({{"role": "user", "content": question}})
                {CLAUDE % MARKED}
                del log[:]
    """,
    "a value that equals a named constant": f"""
        FIRST = 1
        def write(parts):
            for part in parts:
                if part == FIRST:
                    {ASK % 'f"Write part {part}. RULES"'}
    """,
}


@pytest.mark.parametrize("program", QUIET.values(), ids=QUIET)
def test_a_conversation_that_caches_well(holds, program):
    holds(program, select=["PCH1", "PCH2", "PCH4"], min_severity="warning")


@pytest.mark.parametrize(("names", "mark"), [("opening, asked", ""), ("asked, opening", " «101»")])
def test_a_clock_reaches_only_one_of_two_results(holds, names, mark):
    holds(f"""
        def build(stamp):
            texts = load()
            return texts.system, f"{{texts.user}} {{stamp}}"
        def ask():
            {names} = build(f"At {{datetime.now()}}"){mark}
            openai.OpenAI().responses.create(model="gpt-4.1", instructions=opening, input=asked)
    """)


def test_a_set_of_names_to_leave_out_orders_nothing(holds):
    holds("""
        def hidden():
            return {"id", "score"}
        def ask(note):
            prompt = f"{note.to_text(exclude=hidden())} RULES"
            openai.OpenAI().responses.create(model="gpt-4.1", instructions=prompt, input="Hi")
    """)
