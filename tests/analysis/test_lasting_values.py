"""Values that are made once and kept, or that stay the same for as long as a history grows."""

import pytest

ASK = """
        def ask(system, *turns):
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": system}, *turns])
"""
BRIEF = "You keep the records of a small library, and answer in one or two sentences. " * 9

PROGRAMS = {
    "a field that is filled when it is first wanted": ASK + """
        class Desk:
            def __init__(self):
                self.prompt = None
            def reply(self):
                if self.prompt is None:
                    self.prompt = f"Opened {datetime.now()}. RULES" «101 warning»
                return ask(self.prompt)
    """,
    "the same, with an early return": ASK + """
        class Desk:
            prompt = ""
            def system(self):
                if self.prompt:
                    return self.prompt
                self.prompt = f"Opened {datetime.now()}. RULES" «101 warning»
                return self.prompt
            def reply(self):
                return ask(self.system())
    """,
    "the same, with `or`": ASK + """
        class Desk:
            def __init__(self):
                self.opened = None
            def reply(self):
                self.opened = self.opened or datetime.now()
                return ask(f"Opened {self.opened}. RULES") «101 warning»
    """,
    "a cached property": ASK + """
        from functools import cached_property
        class Desk:
            @cached_property
            def prompt(self):
                return f"Opened {datetime.now()}. RULES" «101 warning»
            def reply(self):
                return ask(self.prompt)
    """,
    "one that is kept behind the stable text loses nothing": ASK + """
        class Desk:
            opened = None
            def reply(self, history):
                if not self.opened:
                    self.opened = datetime.now()
                return ask(f"RULES Opened {self.opened}.", *history) «101 note»
    """,
    "an entry for each user": ASK + """
        PROMPTS = {}
        def reply(user):
            if user not in PROMPTS:
                PROMPTS[user] = f"Opened {datetime.now()}. RULES" «101 warning»
            return ask(PROMPTS[user])
    """,
    "an entry of an argument may be missing every time": ASK + """
        def reply(fields):
            if "at" not in fields:
                fields["at"] = datetime.now()
                return ask(f"Opened {fields['at']}. RULES") «101 error»
    """,
    "a field that is tested, and never filled": ASK + """
        class Desk:
            def __init__(self, prompt):
                self.prompt = prompt
            def system(self):
                if self.prompt:
                    return self.prompt
                return f"Opened {datetime.now()}. RULES" «101 error»
            def reply(self):
                return ask(self.system())
    """,
    "a default that is saved, and read back from then on": ASK + """
        def notes(path):
            if path.exists():
                return path.read_text()
            text = f"Created {datetime.now()}"
            path.write_text(text)
            return text
        def reply(path):
            return ask(notes(path) + "RULES")
    """,
    "a default that is not saved": ASK + """
        import logging
        def notes(path):
            if path.exists():
                return path.read_text()
            logging.warning(path)
            return f"Created {datetime.now()}" «101 error»
        def reply(path):
            return ask(notes(path) + "RULES")
    """,
    "a missing file whose folder is made": ASK + """
        def notes(path):
            if os.path.exists(path):
                return open(path).read()
            os.makedirs(os.path.dirname(path))
            return f"Created {datetime.now()}" «101 error»
        def reply(path):
            return ask(notes(path) + "RULES")
    """,
    "a field that is emptied after each use": ASK + """
        class Desk:
            prompt = None
            def reply(self):
                if not self.prompt:
                    self.prompt = f"Opened {datetime.now()}. RULES" «101 error»
                system = self.prompt
                self.prompt = None
                return ask(system)
    """,
    "a field that each call sets first": ASK + """
        class Desk:
            def reply(self, system=None):
                self.prompt = system
                if not self.prompt:
                    self.prompt = f"Opened {datetime.now()}. RULES" «101 error»
                return ask(self.prompt)
    """,
    "a library's object for one request": ASK + """
        from flask import g
        def reply():
            if not hasattr(g, "at"):
                g.at = datetime.now()
            return ask(f"Opened {g.at}. RULES") «101 error»
    """,
    "a system message that opens an empty history stays ahead of it": """
        class Chat:
            def __init__(self):
                self.messages = []
            def reply(self, question):
                if not self.messages:
                    self.messages.append({"role": "system", "content": f"Opened {datetime.now()}. RULES"}) «101 warning»
                self.messages.append({"role": "user", "content": question})
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=self.messages)
    """,
    "a session's ID and a task lose no history": ASK + f"""
        def reply(session_id, history):
            return ask(f"Session {{session_id}}. {BRIEF}", *history) «104 note»
        def work(task, history):
            return ask(f"Task: {{task}}. {BRIEF}", *history) «104 note»
        def trace(request_id, history):
            return ask(f"Request {{request_id}}. {BRIEF}", *history) «104 warning»
    """,
    "an agent's own turns begin when it is given its item": f"""
        from pydantic_ai import Agent
        def look_up(title: str) -> str:
            return Path(title).read_text()
        def catalogue(shelves):
            for shelf in shelves:
                agent = Agent("openai:gpt-4o", system_prompt=f"Shelf {{shelf}}. {BRIEF}", tools=[look_up]) «104 note»
                agent.run_sync("List the books.")
    """,
    "a member of an enum is no input": """
        import enum
        class Style(enum.Enum):
            PLAIN, RICH = "plain", "rich"
        def write(format_output: Style, question):
            text = f"Write {format_output}. RULES {question}"
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
    """,
    "a date in a message costs only the text behind it": f"""
        def reply():
            turns = [{{"role": "system", "content": "RULES"}}, {{"role": "user", "content": f"{{date.today()}}\\n{BRIEF}"}}] «201 note»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns)
    """,
    "an ID that stays in its record": ASK + """
        import acme
        def reply(game):
            game["roll"] = uuid.uuid4().hex
            return ask(f"{json.dumps(acme.public(game))} RULES") «103 note»
    """,
}  # fmt: skip


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_value_is_judged_by_how_long_it_lasts(holds, name):
    holds(PROGRAMS[name])


def test_padding_is_not_advised_where_the_input_came_out_as_empty(holds):
    holds(f"""
        def review(notes=()):
            text = f"Notes: {{list(notes)}}\\n{BRIEF * 3}" «301 note»
            return openai.OpenAI().chat.completions.create(model="gpt-5", messages=[{{"role": "user", "content": text}}])
        def main():
            review([])
    """, select=["PCH301"])  # fmt: skip


def test_two_windows_on_one_list_are_one_finding(lint):
    report = lint({"app.py": """
import openai
def recent(history, keeps_first):
    if keeps_first:
        return [{"role": "system", "content": "Be brief."}, *history[-19:]]
    return [{"role": "system", "content": "Be full."}, *history[-20:]]
def reply(history, keeps_first):
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=recent(history, keeps_first))
"""}, select=["PCH202"])  # fmt: skip
    assert len(report.findings) == 1
