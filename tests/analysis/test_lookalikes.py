"""Code that only looks like a broken prompt, and sizes or markers that only seem to be known."""

import json

import pytest

HARMLESS = {
    "a template variable that is called an instruction": """
        def fill(prompt_loader):
            return prompt_loader.load("refine", instruction=f"It is {datetime.now()}.")
    """,
    "one message for each event of a history": """
        def as_messages(event):
            return [{"role": "system", "content": f"Recalled from {event.title}."}]
        def replay(log):
            messages = []
            for event in log.events:
                messages += as_messages(event)
            return messages
    """,
    "the content of a message of unknown role": """
        def ask(llm, role):
            system = None
            for message in [{"role": role, "content": input()}]:
                if message["role"] == "system":
                    system = message["content"]
            return llm.chat(system_prompt=system, messages=[])
    """,
    "system text that is gathered from messages of unknown role": """
        def ask(llm, question, role):
            system = ""
            for message in [{"role": role, "content": [f"Say: {question}"]}]:
                if message["role"] == "system":
                    if llm.takes_lists:
                        system += message["content"]
                    else:
                        system += " ".join(message["content"])
            return llm.chat(system_prompt=system, messages=[])
    """,
    "the ID under which a system prompt is stored": """
        def save(db, text):
            session_id = f"{datetime.now():%H%M%S}_{uuid.uuid4()}"
            db.update_system_prompt(session_id, text)
    """,
    "a role that is set on the message that had it": """
        def restore(llm, question, position):
            messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Say: {question}"}]
            opening = messages.pop(position)
            opening["role"] = "system"
            return llm.chat(messages=[opening])
    """,
    "a record that has a field for a system message": """
        from app.views import HistoryItem
        def note(task):
            return HistoryItem(system_message=f"Changed at {datetime.now()} to {task}.")
    """,
    "one prompt for each of a few modes": """
        def verify(llm, modes):
            for mode in modes:
                llm.chat(messages=[{"role": "system", "content": f"Verify in mode {mode.value}."}])
    """,
    "a compaction keeps the latest turns": """
        def compress(messages, keep):
            return messages[-keep:]
        def reply(history):
            messages = [{"role": "system", "content": "RULES"}, *compress(history, 6)]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
    """,
    "a placeholder that a stored text may not use": """
        def fill(row):
            return [{"role": "system", "content": row.opening.replace("{{at}}", str(datetime.now()))}]
    """,
    "a follow-up behind the model's reply": """
        def verify(llm, reply):
            turns = [{"role": "user", "content": "Sum up."}, {"role": "assistant", "content": reply.content}]
            return llm.chat(messages=[*turns, {"role": "user", "content": "RULES"}])
    """,
    "pairs that are the choices of a field": """
        def choices():
            return [("system", f"System, as of {datetime.now()}"), ("user", "User")]
    """,
    "a notice in the middle of a chat": """
        def on_save(view):
            view.add_message("assistant", "Saved.")
            view.add_message("system", f"Saved at {datetime.now()}.")
    """,
    "a file with a new name, whose text is read": """
        def load(root):
            return [{"role": "system", "content": (Path(root) / f"{uuid.uuid4()}.md").read_text()}]
    """,
    "a folder above a new file": """
        def load(root):
            return [{"role": "system", "content": f"Write to {(Path(root) / str(uuid.uuid4())).parent}."}]
    """,
    "a dependency that is made once": """
        from functools import lru_cache
        from fastapi import Depends, FastAPI
        app = FastAPI()
        @lru_cache
        def persona():
            return "Be brief."
        @app.post("/chat")
        def chat(text=Depends(persona)):
            return [{"role": "system", "content": text}]
    """,
    "a method that several classes have": """
        class Log:
            def describe_state(self):
                return f"It is {datetime.now()}."
        class Persona:
            def describe_state(self):
                return "Be brief."
        def describe(thing):
            return [{"role": "system", "content": thing.describe_state()}]
    """,
    "a greeting by the hour is not a new text on each call": """
        GREETINGS = ["Good morning", "Good evening"]
        def greet():
            return [{"role": "system", "content": GREETINGS[datetime.now().hour // 12]}]
    """,
}
A_PROMPT = '        def build():\n            return [{"role": "system", "content": "Be brief."}]\n'


def test_a_history_that_other_code_grows_needs_no_padding(holds):
    program = f"""
        from dataclasses import dataclass, field
        @dataclass
        class Context:
            history: list = field(default_factory=list)
        class Agent:
            def __init__(self):
                self.context = Context()
            def note(self, text):
                self.context.history.append({{"role": "user", "content": text}})
            def reply(self):
                messages = [{{"role": "system", "content": "{"Be brief and kind. " * 150}"}}, *self.context.history]
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
    """
    holds(program, select=["PCH301"])


def test_a_prompt_of_stand_ins_is_not_known_in_full(holds):
    program = f"""
        def review(project):
            files = ", ".join(project.files) or "(none found)"
            messages = [{{"role": "user", "content": f"Files: {{files}} {"Be brief and kind. " * 150}"}}]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
    """
    holds(program, select=["PCH301"])


def test_a_marker_on_separators_alone_is_not_measured(holds):
    program = r"""
        def ask(question):
            system = [{"type": "text", "text": "\n".join(["", ""]), "cache_control": {"type": "ephemeral"}}]
            turns = [{"role": "user", "content": question}]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
    """
    holds(program, select=["PCH302"])


def test_a_method_of_the_same_name_in_an_unrelated_package_is_not_a_caller(holds):
    sender = """
        class Bot:
            def send_briefing(self, opening):
                return openai.OpenAI().responses.create(model="gpt-5", instructions=opening, input="Hi")
    """
    mailer = """
        def notify(mailer):
            mailer.send_briefing(f"Your daily mail. It is {datetime.now()}.")
    """
    holds({"bot/__init__.py": sender, "mail/__init__.py": mailer})


def test_text_that_is_filtered_line_by_line_is_not_taken_to_be_empty(holds):
    program = r"""
        def ask(question, skill):
            lines = []
            for line in skill.body.splitlines():
                if line.startswith("<!--"):
                    continue
                lines.append(line)
            text = "Be lean. " + "\n".join(lines)
            system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
            turns = [{"role": "user", "content": question}]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
    """
    holds(program, select=["PCH302"])


def test_text_behind_an_unknown_value_of_a_message_needs_no_marker(holds):
    program = """
        def judge(phase):
            turns = [{"role": "user", "content": f"Phase {phase.number}. RULES"}]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=turns)
    """
    holds(program, select=["PCH401"])


def test_a_file_that_any_user_has_is_not_taken_to_be_the_project_s(holds):
    program = """
        def improve(llm, folder, question):
            text = (Path(folder) / "SKILL.md").read_text()
            return llm.chat(messages=[{"role": "user", "content": f"Improve for {question}: {text}"}]) «201 warning»
    """
    holds({"app.py": program, "skills/own/SKILL.md": "RULES"})


@pytest.mark.parametrize(
    ("more", "level"),
    [("if rules: system.append({'type': 'text', 'text': rules, **MARK})", "note"), ("mark_messages(turns)", "warning")],
)
def test_a_short_marked_block_may_be_covered_by_a_marker_that_is_not_in_this_request(holds, more, level):
    program = f"""
        MARK = {{"cache_control": {{"type": "ephemeral"}}}}
        def mark_messages(turns):
            for block in blocks_of(turns[-1]):
                block["cache_control"] = {{"type": "ephemeral"}}
            turns[-1]["marked"] = True
        def ask(question, rules):
            system = [{{"type": "text", "text": "{"You are Ada. " * 99}", "cache_control": {{"type": "ephemeral"}}}}] «302 {level}»
            turns = [{{"role": "user", "content": question}}]
            {more}
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
    """
    holds(program, select=["PCH302"])


def test_a_missing_marker_is_one_finding_for_a_wrapper_and_its_retry(holds):
    program = """
        def send(system, turns):
            client = anthropic.Anthropic()
            try:
                return client.messages.create(model="claude-sonnet-4-5", system=system, messages=turns) «401»
            except anthropic.APIError:
                return client.messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
        def sell(question):
            return send("Sell. RULES", [{"role": "user", "content": question}])
        def help_out(question):
            return send("Help out. RULES", [{"role": "user", "content": question}])
    """
    assert len(holds(program, select=["PCH401"]).findings) == 1


@pytest.mark.parametrize("name", HARMLESS)
def test_nothing_is_reported(holds, name):
    holds(HARMLESS[name].rstrip(" ") + A_PROMPT)


def test_a_file_that_the_loop_replaces_with_each_reply_is_no_stable_text(lint):
    program = """
from openai import OpenAI
def refine(steps):
    draft = open("seed.txt").read()
    for number, step in enumerate(steps):
        turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Step {number}: " + draft}]
        {} = OpenAI().chat.completions.create(model="gpt-4o", messages=turns).choices[0].message.content
"""
    codes = [
        [one.code for one in lint({"app.py": program.replace("{}", name)}).findings] for name in ("reply", "draft")
    ]
    assert codes == [["PCH201"], []]


@pytest.mark.parametrize("start, mark", [("self.messages.clear()", ""), ("pass", "«401»")])
def test_a_list_that_is_cleared_for_each_request_is_no_history(holds, start, mark):
    program = f"""
        class Translator:
            def __init__(self):
                self.messages = []
            def prepare(self, batch):
                {start}
                if batch:
                    self.messages.append({{"role": "user", "content": batch}})
            def send(self):
                return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system="Translate.", messages=self.messages) {mark}
    """
    holds(program, select=["PCH401"])


def test_a_role_that_is_given_outranks_the_name_of_the_class(holds):
    holds("""
        from pydantic import BaseModel
        class AIMessage(BaseModel):
            role: str
            content: str
        def ask(service, question):
            prompt = f"It is {datetime.now()}. RULES" «101»
            return service.complete(messages=[AIMessage(role="system", content=prompt), AIMessage(role="user", content=question)])
    """)


def test_a_tool_in_any_script_counts_as_its_own_letters(cli):
    tool = {"name": "find", "description": "查询视频的转录内容。" * 40, "parameters": {}}
    program = f"""
        import openai
        def ask(question):
            tools = [{{"type": "function", "function": {tool}}}]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", tools=tools, messages=[{{"role": "user", "content": question}}])
    """
    (finding,) = json.loads(cli("check", "--format", "json", files={"app.py": program}).stdout)["findings"]
    assert finding["code"] == "PCH301"  # with escapes, it would have some 1,400 tokens
