"""A value is followed through the ways that applications wire their parts together."""

import pytest

PROGRAMS = {
    "a name that only ends in now": """
        def describe(branch_now):
            return [{"role": "system", "content": f"You are on {branch_now}."}] «101 note»
    """,
    "a value behind a mark at which a wrapper splits the text": """
        def build():
            text = f"Today is {date.today()}. <!-- CACHE_BOUNDARY -->" «102 note»
            text += f"It is {datetime.now()}." «101 note»
            return [{"role": "system", "content": text}]
    """,
    "lines that are lettered": """
        def build():
            lines = ["Be brief.", f"It is {datetime.now()}."] «101»
            return [{"role": "system", "content": " ".join(f"{mark}) {line}" for mark, line in zip("ab", lines))}]
    """,
    "text that is added in a loop's else": """
        def build(notes):
            text = "Be brief."
            for note in notes:
                text += f" Run {uuid.uuid4()}." «103»
                if note.is_last:
                    break
            else:
                text += f" It is {datetime.now()}." «101»
            return [{"role": "system", "content": text}]
    """,
    "an ID is reported where it is printed": """
        def build():
            name = f"agent-{uuid.uuid4().hex}"
            return [{"role": "system", "content": f"You are {name}."}] «103»
    """,
    "a text that calls itself a summary": """
        def shorten(question):
            return [{"role": "system", "content": f"Earlier turns, summarized: {question}"}] «104 note»
    """,
    "a directory of IDs": """
        def build(config):
            homes = ", ".join(f"Home {home.chat_id}" for home in config.homes) «104 note»
            return [{"role": "system", "content": f"Be brief. {homes}"}]
    """,
    "a list of messages that is called a task": """
        def opening(task: list[Message]):
            return [{"role": "system", "content": f"{task[0].content} Be brief."}] «104 note»
        def start(store):
            return opening(store.saved)
    """,
    "a subclass in a package that reaches its base through a third": {
        "core/__init__.py": """
            class Agent:
                def opening(self):
                    return "Be brief."
                def build(self):
                    return [{"role": "system", "content": self.opening()}]
        """,
        "kit/__init__.py": "from core import Agent",
        "shop/__init__.py": """
            from kit import Agent
            class Clerk(Agent):
                def opening(self):
                    return f"Be brief. It is {datetime.now()}." «101»
        """,
    },
    "a whole chat, formatted for a completion model": """
        def get_system_prompt(chat_history):
            return "Be brief. " + "".join(f"<turn>{turn}</turn>" for turn in chat_history) «104 note»
    """,
    "a new object's list, which other code adds to": """
        from dataclasses import dataclass, field
        @dataclass
        class Run:
            messages: list = field(default_factory=list)
        def ask(llm):
            run = Run()
            run.messages.append({"role": "system", "content": f"Be brief. It is {datetime.now()}."}) «101»
            return llm.chat(messages=run.messages)
    """,
    "a system prompt under a key": """
        def node(state):
            return {"system_prompt": f"Be brief. It is {datetime.now()}."} «101»
    """,
    "text added under a key": """
        def hook(context):
            context["system_prompt"] += f" It is {datetime.now()}." «101»
    """,
    "the first message, edited": """
        def stamp(messages):
            messages[0]["content"] += f" It is {datetime.now()}." «101 warning»
    """,
    "the system message, picked by its role": """
        def stamp(messages):
            for message in messages:
                if message["role"] == "system":
                    message["content"] += f" It is {datetime.now()}." «101»
    """,
    "a conversation that opens with add_message": """
        def start(chat, question):
            chat.add_message("system", f"Be brief. It is {datetime.now()}.") «101 warning»
            chat.add_message("user", question)
    """,
    "pairs of role and text": """
        def ask(llm, question):
            return llm.invoke([("system", f"Be brief. It is {datetime.now()}."), ("user", question)]) «101»
    """,
    "a message factory": """
        from haystack.dataclasses import ChatMessage
        def build():
            return [ChatMessage.from_system(f"Be brief. It is {datetime.now()}.")] «101»
    """,
    "a subclass of an agent": """
        from livekit.agents import Agent
        class Helper(Agent):
            def __init__(self):
                super().__init__(instructions=f"Be brief. It is {datetime.now()}.") «101»
    """,
    "a serialised body through a wrapper": """
        import boto3
        def send(payload):
            return boto3.client("bedrock-runtime").invoke_model(modelId="x", body=json.dumps(payload))
        def ask():
            return send({"system": f"Be brief. It is {datetime.now()}.", "messages": []}) «101»
    """,
    "re.sub with a literal": r"""
        import re
        TEXT = "Be brief. It is {{now}}." «101»
        def build():
            return [{"role": "system", "content": re.sub(r"\{\{now\}\}", str(datetime.now()), TEXT)}]
    """,
    "re.sub with a callback": r"""
        import re
        FIELD = re.compile(r"\{\{(\w+)\}\}")
        TEXT = "You are {{name}}. It is {{at}}." «101»
        def build():
            values = {"name": "Ada", "at": str(datetime.now())}
            return [{"role": "system", "content": FIELD.sub(lambda found: values[found.group(1)], TEXT)}]
    """,
    "a dict that keeps unknown fields": """
        class Keep(dict):
            def __missing__(self, key):
                return "{" + key + "}"
        TEXT = "Be brief. It is {at}." «101»
        def build():
            return [{"role": "system", "content": TEXT.format_map(Keep(at=datetime.now()))}]
    """,
    "an object that prints itself": """
        class Header:
            def __str__(self):
                return f"It is {datetime.now()}." «101»
        def build():
            return [{"role": "system", "content": f"Be brief. {Header()}"}]
    """,
    "a clock that is a default argument": """
        def build(clock=datetime.now):
            return [{"role": "system", "content": f"Be brief. It is {clock()}."}] «101»
    """,
    "a time that its label calls current": """
        def build(time):
            return [{"role": "system", "content": f"Be brief. Current time: {time}"}] «101 warning»
    """,
    "a count of turns": """
        def run(llm):
            step = 0
            while True:
                step += 1
                llm.chat(messages=[{"role": "system", "content": f"Step {step}. RULES"}]) «104»
    """,
    "the state of the repository": """
        import subprocess
        def build():
            state = subprocess.check_output(["git", "status"], text=True)
            return [{"role": "system", "content": f"{state} RULES"}] «104 warning»
    """,
    "a registry filled from a folder": """
        class Skills:
            def __init__(self):
                self.found = {}
            def load(self, folder):
                for path in folder.iterdir():
                    self.found[path.name] = path.read_text()
            def build(self):
                return [{"role": "system", "content": "Skills: " + ", ".join(self.found)}] «105»
    """,
    "a template from the environment": """
        TEXT = os.getenv("PROMPT", "Be brief. It is {at}.") «101»
        def build():
            return [{"role": "system", "content": TEXT.format(at=datetime.now())}]
    """,
    "a docstring as the template": '''
        import inspect
        def persona():
            """Be brief. It is {at}.""" «101»
        def build():
            return [{"role": "system", "content": inspect.getdoc(persona).format(at=datetime.now())}]
    ''',
    "a template that a subclass gives": """
        class Base:
            template = ""
            def build(self):
                return [{"role": "system", "content": self.template.format(at=datetime.now())}]
        class Support(Base):
            template = "Be brief. It is {at}." «101»
    """,
    "a Django template": {
        "templates/chat/system.txt": "Be brief. It is {{ at }}. «101»",
        "app.py": """
            from django.template.loader import render_to_string
            def build():
                return [{"role": "system", "content": render_to_string("chat/system.txt", {"at": datetime.now()})}]
        """,
    },
    "a stored template that is rendered": """
        def build(store):
            return [{"role": "system", "content": store.get("chat").render(at=datetime.now())}] «101 warning»
    """,
    "a stored template that is compiled": """
        def build(registry):
            text = registry.get_prompt("chat").compile(at=datetime.now())
            return [{"role": "system", "content": text}] «101 warning»
    """,
    "a stored string.Template": """
        from string import Template
        def build(row):
            return [{"role": "system", "content": Template(row.opening).substitute(at=datetime.now())}] «101 warning»
    """,
    "a stored Jinja template": """
        from jinja2 import Template
        def build(row):
            return [{"role": "system", "content": Template(row.opening).render(at=datetime.now())}] «101 warning»
    """,
    "a method that only one class has": {
        "context.py": """
            class Context:
                def describe_surroundings(self):
                    return f"Be brief. It is {datetime.now()}." «101 warning»
        """,
        "app.py": """
            def build(context):
                return [{"role": "system", "content": context.describe_surroundings()}]
        """,
    },
    "an injected dependency": """
        from fastapi import Depends, FastAPI
        app = FastAPI()
        def stamp():
            return datetime.now().isoformat()
        @app.post("/chat")
        def chat(at=Depends(stamp)):
            return [{"role": "system", "content": f"Be brief. It is {at}."}] «101»
    """,
    "an annotated dependency": """
        from typing import Annotated
        from fastapi import Depends, FastAPI
        app = FastAPI()
        def stamp():
            return datetime.now().isoformat()
        @app.post("/chat")
        def chat(at: Annotated[str, Depends(stamp)]):
            return [{"role": "system", "content": f"Be brief. It is {at}."}] «101»
    """,
    "work in an executor": """
        def opening():
            return f"Be brief. It is {datetime.now()}." «101»
        async def build(loop):
            return [{"role": "system", "content": await loop.run_in_executor(None, opening)}]
    """,
    "work in a task": """
        import asyncio
        async def opening():
            return f"Be brief. It is {datetime.now()}." «101»
        async def build():
            task = asyncio.create_task(opening())
            return [{"role": "system", "content": await task}]
    """,
    "work that is made asynchronous": """
        from asgiref.sync import sync_to_async
        def opening():
            return f"Be brief. It is {datetime.now()}." «101»
        async def build():
            return [{"role": "system", "content": await sync_to_async(opening)()}]
    """,
    "a line break by another name": """
        def build():
            first = os.linesep.join(["Be brief.", f"It is {datetime.now()}."]) «101»
            return [{"role": "system", "content": chr(10).join([first, "Be kind."])}]
    """,
    "a translated template": """
        from django.utils.translation import gettext as _
        def build():
            return [{"role": "system", "content": _("Be brief. It is %(at)s.") % {"at": datetime.now()}}] «101»
    """,
    "a path in a temporary folder": """
        import tempfile
        def build():
            output = Path(tempfile.mkdtemp()) / "report.md"
            return [{"role": "system", "content": f"Write to {output}."}] «103»
    """,
    "a path with a new name": """
        def build(root):
            output = os.path.join(root, f"run-{uuid.uuid4()}")
            return [{"role": "system", "content": f"Write to {output}."}] «103»
    """,
    "a memory that is asked about the question": """
        def build(memory, question):
            return [{"role": "system", "content": f"{memory.get_relevant(question)} RULES"}] «104 warning»
    """,
    "a template in a graph's context": """
        from dataclasses import dataclass
        from langgraph.runtime import Runtime
        @dataclass
        class Context:
            system_prompt: str = "Be brief. It is {at}."
        def call_model(state, runtime: Runtime[Context]):
            text = runtime.context.system_prompt.format(at=datetime.now())
            return [{"role": "system", "content": text}, *state.messages] «101 warning»
    """,
    "text behind a value, after tidying": r"""
        import re
        def ask(llm, question):
            text = re.sub(r"\n{3,}", "\n\n", f"{question} RULES") «201»
            return llm.chat(messages=[{"role": "user", "content": text}])
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_value_is_found(holds, name):
    holds(PROGRAMS[name])


def test_a_task_is_called_through_its_queue(holds):
    holds("""
        from celery import shared_task
        @shared_task
        def answer(opening, question):
            messages = [{"role": "system", "content": opening}, {"role": "user", "content": question}]
            openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
        def view(question):
            answer.delay(f"At {datetime.now()}. RULES", question) «101 error»
    """)


def test_messages_are_appended_to_a_chat_of_xai(holds):
    holds("""
        from xai_sdk import Client
        from xai_sdk.chat import system, user
        def ask(question):
            chat = Client().chat.create(model="grok-4")
            chat.append(system(f"At {datetime.now()}. RULES")) «101 error»
            chat.append(user(question))
            return chat.sample()
    """)


def test_a_loader_picks_its_parser_by_the_extension(holds):
    program = """
        import yaml
        def load(path):
            with open(path) as file:
                return json.load(file) if os.path.splitext(path)[1] == ".json" else yaml.safe_load(file)
        def ask():
            system = load("profile.yaml")["system"].format(now=datetime.now())
            openai.OpenAI().responses.create(model="gpt-4.1", instructions=system, input="Hi")
    """
    holds({"app.py": program, "profile.yaml": "system: At {now}. RULES «101 error»\n"})
