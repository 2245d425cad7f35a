"""A value is followed into the prefix, however the code builds the text and passes it on."""

import pytest

PROGRAMS = {
    "percent": """
        def build():
            return [{"role": "system", "content": "It is %s. Be brief." % datetime.now()}] «101 error»
    """,
    "append and join, across modules": {
        "app/clock.py": """
            def stamp():
                return datetime.now().strftime("%H:%M")
        """,
        "app/chat.py": r"""
            def build():
                from app import clock as c
                parts = ["Be brief."]
                parts.append(f"Time: {c.stamp()}") «101 error»
                return [dict(role="system", content="\n".join(parts))]
        """,
    },
    "replace in a loop": """
        TEMPLATE = "It is {NOW}. Be brief." «101»
        def build():
            text = TEMPLATE
            values = {"NOW": str(datetime.now()), "NAME": "Ada"}
            for key in values:
                text = text.replace("{" + key + "}", values[key])
            return [{"role": "system", "content": text}]
    """,
    "string.Template and dedent": '''
        from string import Template
        from textwrap import dedent
        TEXT = dedent("""
            Be brief.
            Run: $run «103»
        """)
        def build():
            return [{"role": "system", "content": Template(TEXT).substitute(run=uuid.uuid4())}]
    ''',
    "a dict that is updated, then spread": """
        TEXT = "Be brief. Today is {day}." «102 note»
        def build():
            values = {"name": "Ada"}
            values.update(day=date.today())
            return [{"role": "system", "content": TEXT.format(**values)}]
    """,
    "a generator": r"""
        def sections():
            yield "Be brief."
            yield f"Now: {time.time()}" «101»
        def build():
            return [{"role": "system", "content": "\n".join(sections())}]
    """,
    "a closure behind a decorator": """
        import functools
        def logged(function):
            @functools.wraps(function)
            def inner(*args):
                return function(*args)
            return inner
        @logged
        def make():
            started = datetime.now()
            def text():
                return f"Started at {started}" «101»
            return text
        def build():
            return [{"role": "system", "content": make()()}]
    """,
    "read once, at import": """
        TEXT = f"Started at {datetime.now()}" «101 note»
        def build():
            return [{"role": "system", "content": TEXT}]
    """,
    "a constructor argument, formatted in another method": """
        class Prompt:
            def __init__(self, moment):
                self.moment = moment
            def text(self):
                return f"It is {self.moment:%H:%M}." «101»
        def build():
            return [{"role": "system", "content": Prompt(datetime.now()).text()}]
    """,
    "a subclass gives the template, and the base class is also built alone": """
        class Base:
            def messages(self):
                return [{"role": "system", "content": self.template.format(now=datetime.now())}]
        class Coder(Base):
            template = "You write code. It is {now}." «101»
        def count():
            return Base()
    """,
    "a default from a packaged file, through the base class's constructor": {
        "bot/agents.py": """
            import importlib.resources, yaml
            from jinja2 import Template
            EMPTY = {"system_prompt": ""}
            class Agent:
                def __init__(self, templates=None, steps=3):
                    self.templates = templates or EMPTY
                    self.system_prompt = self.first_text()
                def first_text(self): ...
            class CodeAgent(Agent):
                def __init__(self, templates=None, extra=None, **kwargs):
                    self.imports = list({"math", "re"} | set(extra))
                    templates = templates or yaml.safe_load(importlib.resources.files("bot.texts").joinpath("a.yaml").read_text())
                    super().__init__(templates=templates, **kwargs)
                def first_text(self):
                    return Template(self.templates["system_prompt"]).render(imports=str(self.imports))
        """,
        "bot/texts/a.yaml": """
            system_prompt: |
              You write code.
              You may import {{ imports }}. «105»
        """,
    },
    "dataclass fields as a template's context": {
        "app.py": """
            from dataclasses import asdict, dataclass
            from jinja2 import Environment
            @dataclass
            class Facts:
                NOW: str
                OS: str
            def build():
                env = Environment(variable_start_string="${", variable_end_string="}")
                text = (Path(__file__).parent / "main.md").read_text()
                facts = Facts(NOW=datetime.now().isoformat(), OS="Linux")
                return [{"role": "system", "content": env.from_string(text).render(asdict(facts))}]
        """,
        "main.md": """
            This is ${OS}.
            It is ${NOW}. «101 error»
        """,
    },
    "a template that Flask renders": """
        from flask import render_template_string
        def build():
            text = render_template_string("It is {{ now }}. RULES", now=datetime.now()) «101 error»
            return [{"role": "system", "content": text}]
    """,
    "keys of TOML and JSON files": {
        "app.py": """
            import tomllib
            def build():
                first = tomllib.loads(Path("a.toml").read_text())["chat"]["opening"].format(at=datetime.now())
                with open("b.json") as file:
                    second = json.load(file)["closing"] % uuid.uuid4()
                return [{"role": "system", "content": first + second}]
        """,
        "a.toml": """
            [chat]
            opening = "It is {at}." «101»
        """,
        "b.json": """
            {"closing": "This run is %s."} «103»
        """,
    },
    "a loader that cannot be followed": {
        "app.py": """
            from vendor import load_prompt
            def build():
                return [{"role": "system", "content": load_prompt("builtin://ask.jinja2", {"at": datetime.now()})}]
        """,
        "texts/ask.jinja2": """
            Be brief.
            {% include "footer.jinja2" %}
        """,
        "texts/footer.jinja2": """
            It is {{ at }}. «101»
        """,
    },
    "a wrapper in another file": {
        "llm.py": """
            def ask(rules, question, **options):
                request = {"model": "gpt-4o", "messages": [{"role": "system", "content": rules}]}
                request["messages"].append({"role": "user", "content": question})
                return openai.OpenAI().chat.completions.create(**request, **options)
        """,
        "app.py": """
            from llm import ask
            def reply(text):
                return ask(f"It is {datetime.now()}.", text) «101 error»
        """,
    },
    "a bare prompt through two wrappers": {
        "llm.py": """
            def send(prompt):
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": prompt}])
            def ask(prompt):
                return send(prompt)
        """,
        "app.py": """
            from llm import ask
            def label(rows):
                for row in rows:
                    ask(f"Label {row}. RULES") «201 error»
        """,
    },
    "an attribute of a request object": r"""
        def decorate(request):
            request.system_prompt += f"\nIt is {datetime.now()}." «101»
    """,
    "a set's order, through two loops": r"""
        def build(chosen, defaults, library):
            skills = []
            for name in set(chosen) | set(defaults):
                skills.append(library.get(name))
            manifest = "Skills:"
            for skill in skills:
                manifest += f"\n- {skill.name}: {skill.summary}" «105»
            return [{"role": "system", "content": manifest}]
    """,
    "one set, printed twice, is one finding": """
        def build(names):
            chosen = set(names)
            first = "Tools: " + ", ".join(chosen) «105»
            second = "Call only " + " or ".join(chosen)
            return [{"role": "system", "content": first + second}]
    """,
    "a directory listing": r"""
        def build(folder):
            return [{"role": "system", "content": "Files:\n" + "\n".join(os.listdir(folder))}] «105»
    """,
    "the date command": """
        import subprocess
        def build():
            out = subprocess.run(["date"], capture_output=True, text=True).stdout
            return [{"role": "system", "content": f"It is {out.strip()}."}] «101»
    """,
    "a tool's description": """
        def tools():
            return [{"name": "plan", "description": f"Plan from {datetime.now()} on.", "input_schema": {}}] «101»
    """,
    "a clock whose format is a setting with a default": """
        class Agent:
            def __init__(self, pattern="%Y-%m-%d"):
                self.pattern = pattern
            def messages(self):
                return [{"role": "system", "content": f"Today: {datetime.now().strftime(self.pattern)}"}] «102»
    """,
    "many optional sections stay cheap": """
        def build(agent):
            text = "Be brief."
            if agent.a:
                text = f"{text} {agent.a}".strip()
            elif agent.b:
                text = (text + agent.b).strip()
            for extra in agent.extras:
                text += extra
            text += f" It is {datetime.now()}." «101»
            return [{"role": "system", "content": text}]
    """,
    "one date, printed twice, is one finding": """
        def build():
            now = datetime.now()
            text = f"Today is {now:%A}." «102»
            return [{"role": "system", "content": text + f" That is {now:%Y-%m-%d}. RULES"}]
    """,
    "a switch that is off by default caps the level": """
        def build(with_time=False):
            return [{"role": "system", "content": "RULES" + (f"It is {datetime.now()}." if with_time else "")}] «101 warning»
    """,
    "a prompt that is handed to an injected model": r"""
        def judge(model, question):
            prompt = f"{question}\nRULES" «201 warning»
            return model.generate(prompt)
    """,
    "templates in constants that a registry fills": r"""
        SYSTEM_PROMPT = "You are a clerk. System time: {system_time}" «101 warning»
        GRADE_PROMPT = "Grade this: {answer}\nRULES" «201 note»
        UNUSED_PROMPT = "Grade this: {answer}\nRULES"
        REGISTRY.register(SYSTEM_PROMPT, GRADE_PROMPT)
    """,
    "tools in a set's order, handed to an injected model": """
        class Agent:
            def __init__(self, llm):
                self.llm, self.usable = llm, set()
            def enable(self, name):
                self.usable.add(name)
            def ask(self, messages):
                return self.llm.chat(messages, tools=[self.spec(name) for name in self.usable]) «105»
    """,
    "a function that lists the tools": """
        def get_tools(folder): «105»
            return [Tool.load(path) for path in Path(folder).glob("*.py")]
    """,
    "a description that is set on a schema": """
        def describe(schema):
            schema["function"]["description"] = f"Plan from {datetime.now()} on." «101 warning»
    """,
    "a template that is not known prints the clock that it is given": """
        def build(settings):
            return [{"role": "system", "content": settings.opening.format(at=datetime.now())}] «101 warning»
    """,
    "a builder of messages": """
        def build(builder, question):
            return builder.add_system_message(f"It is {datetime.now()}.").add_user_message(question) «101»
    """,
    "a template that is seen only before it is filled": """
        SYSTEM_PROMPT = "You answer from the tables. It is {current_time}." «101 warning»
        class Search:
            def __init__(self):
                self.system_prompt = SYSTEM_PROMPT
    """,
    "shuffled examples": """
        import random
        def build():
            examples = ["A refund: no.", "A delay: sorry."]
            random.shuffle(examples)
            return [{"role": "system", "content": "Examples: " + " ".join(examples)}] «103»
    """,
    "a file that is not in the project has no known size": """
        def ask(question, llm):
            return llm.chat(messages=[{"role": "user", "content": question + Path("handbook.md").read_text()}]) «201 warning»
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_value_is_found(holds, name):
    holds(PROGRAMS[name])
