"""A changing value is found behind indirection, and behind code that the evaluator does not enter."""

import pytest

SEND = """
        def send(text, question):
            system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
            turns = [{"role": "user", "content": question}]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
"""
BUSY = "".join(f"            checked_{n} = audit({n})\n" for n in range(45))

PROGRAMS = {
    "a fluent builder": """
        class Page:
            def __init__(self):
                self._parts = []
            def add(self, part):
                self._parts.append(part)
                return self
            def __str__(self):
                return " ".join(self._parts)
        def ask(question):
            page = Page().add(f"At {datetime.now()}.").add("RULES")
            return send(str(page), question)
    """,
    "a builder that a helper fills": """
        class Page:
            def __init__(self):
                self.sections = {}
            def put(self, key, text):
                self.sections[key] = text
            def render(self):
                return "\\n".join(f"# {key}\\n{text}" for key, text in self.sections.items())
        def stamp(page):
            page.put("time", datetime.now().isoformat())
        def ask(question):
            page = Page()
            stamp(page)
            page.put("rules", "RULES")
            return send(page.render(), question)
    """,
    "a list that is held by a dict": """
        def ask(question):
            parts = []
            holder = {"parts": parts}
            holder["parts"].append(f"At {datetime.now()}.")
            parts.append("RULES")
            return send(" ".join(parts), question)
    """,
    "a field that another function sets": """
        class Bot:
            opening = ""
            def reply(self, question):
                return send(self.opening + "RULES", question)
        def serve(bot: Bot, question):
            bot.opening = f"At {datetime.now()}."
            return bot.reply(question)
    """,
    "a field that is set by name": """
        class Bot:
            def reply(self, question):
                return send(self.opening + "RULES", question)
        def serve(question):
            bot = Bot()
            setattr(bot, "opening", f"At {datetime.now()}.")
            return bot.reply(question)
    """,
    "a decorator that passes the value": """
        def timed(function):
            def wrapper(*args, **kwargs):
                return function(*args, moment=datetime.now(), **kwargs)
            return wrapper
        @timed
        def opening(name, moment=None):
            return f"{name} at {moment}. RULES"
        def ask(question):
            return send(opening("Ada"), question)
    """,
    "a table of functions": """
        def first():
            return f"At {datetime.now()}."
        def second():
            return "RULES"
        TABLE = {"first": first, "second": second}
        def ask(question):
            return send("".join(make() for make in TABLE.values()), question)
    """,
    "a dispatcher by name": """
        class Writer:
            def part_head(self):
                return f"At {datetime.now()}."
            def part_body(self):
                return "RULES"
            def text(self):
                return "".join(getattr(self, f"part_{name}")() for name in ("head", "body"))
        def ask(question):
            return send(Writer().text(), question)
    """,
    "a dispatcher by type": """
        import functools
        @functools.singledispatch
        def show(item):
            return str(item)
        @show.register
        def _(item: datetime):
            return item.isoformat()
        def ask(question):
            return send("At " + show(datetime.now()) + "RULES", question)
    """,
    "a recursive helper": """
        def flat(node):
            if isinstance(node, str):
                return node
            return " ".join(flat(child) for child in node)
        def ask(question):
            return send(flat([["At", [str(datetime.now())]], "RULES"]), question)
    """,
    "a queue on an object": """
        from collections import deque
        class Bot:
            def __init__(self):
                self.notes = deque()
            def note(self):
                self.notes.append(f"Seen at {datetime.now()}.")
            def reply(self, question):
                return send(" ".join(self.notes) + "RULES", question)
    """,
    "a text buffer": """
        import io
        def ask(question):
            out = io.StringIO()
            print("At", datetime.now(), file=out)
            out.write("RULES")
            return send(out.getvalue(), question)
    """,
    "a context variable": """
        import contextvars
        OPENING = contextvars.ContextVar("opening")
        def before():
            OPENING.set(f"At {datetime.now()}.")
        def ask(question):
            return send(OPENING.get() + "RULES", question)
    """,
    "a fold": """
        import functools
        def ask(question):
            text = functools.reduce(lambda a, b: a + b, [f"At {datetime.now()}.", "RULES"], "")
            return send(text, question)
    """,
    "a library that is not modelled": """
        import tabulate
        def ask(question):
            return send(tabulate.tabulate([["time", f"{datetime.now():%H:%M}"]]) + "RULES", question)
    """,
    "long helpers within each other": f"""
        def inner(text):
{BUSY}            return text.strip()
        def outer(text):
{BUSY}            return inner(text)
        def ask(question):
            return send(outer(f"At {{datetime.now()}}.") + "RULES", question)
    """,
    "a prompt behind long helpers": f"""
        def inner(text):
{BUSY}            return text.strip()
        def outer(text):
{BUSY}            return inner(text)
        def ask(question):
            return send(outer(f"At {{datetime.now()}}. RULES"), question)
    """,
    "a clock within long helpers": f"""
        def moment():
            return datetime.now().isoformat()
        def inner():
{BUSY}            return "At " + moment()
        def outer():
{BUSY}            return inner()
        def ask(question):
            return send(outer() + "RULES", question)
    """,
    "wrappers that each add to the value": "\n        def pass_0(text, question):\n            return send(text + 'RULES', question)\n"
    + "".join(
        f"        def pass_{n + 1}(text, question):\n            return pass_{n}(f'[{{text}}]', question)\n"
        for n in range(12)
    )
    + "        def ask(question):\n            return pass_12(str(datetime.now()), question)\n",
    "a prompt made of short lines": """
        def ask(question):
            return send(f"{datetime.now()}" + "Check the size and the colour.\\n" * 200, question)
    """,
    "an object that reflection makes": """
        import importlib
        class Backend:
            def produce(self, opening):
                return send(opening, "Hi")
        def load(name):
            return getattr(importlib.import_module("app"), name)()
        def ask(name):
            return load(name).produce(str(datetime.now()) + "RULES")
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_clock_is_found(written, name):
    report, source = written(PROGRAMS[name].rstrip(" ") + SEND)
    [finding] = report.findings
    assert (finding.code, finding.severity.value != "note") == ("PCH101", True)
    assert "datetime.now()" in source.split("\n")[finding.trace[0].span.line - 1]


def test_a_field_that_takes_the_system_message_takes_no_other(holds):
    program = """
        class Client:
            system = ""
            def parse(self, messages):
                for message in messages:
                    if message.role == "system":
                        self.system = message.content
            def chat(self, question):
                return openai.OpenAI().responses.create(model="gpt-5", instructions=self.system + "RULES", input="Hi")
        def ask(client: Client, question):
            client.parse([Turn(role="system", content="Be brief."), Turn(role="user", content=question)])
            return client.chat(question)
    """
    holds(program)


def test_a_pass_that_stands_for_many_messages_keeps_their_roles_apart(holds):
    program = """
        def tidy(messages):
            tidied = []
            for message in messages:
                copy = dict(message)
                if message["role"] == "user":
                    copy["content"] = message["content"].strip()
                tidied.append(copy)
            return tidied
        def ask():
            messages = [{"role": "system", "content": "RULES"}, {"role": "user", "content": f"At {datetime.now()}"}]
            return openai.OpenAI().chat.completions.create(model="gpt-5", messages=tidy(messages[::1]))
    """
    holds(program, select=["PCH101"])


def test_a_namespace_package_goes_on_in_a_folder_with_no_manifest(holds):
    api = """
        from shop.texts import opening
        def ask():
            return openai.OpenAI().responses.create(model="gpt-5", instructions=opening(), input="Hi")
    """
    texts = """
        def opening():
            return f"At {datetime.now()}. RULES" «101 error»
    """
    holds({"bases/shop/api.py": api, "components/shop/texts.py": texts})


def test_an_item_that_an_object_keeps_is_the_same_for_its_later_calls(holds):
    program = """
        class Entity:
            def __init__(self, entry):
                self.entry = entry
            def handle(self, question):
                opening = f"You serve {self.entry.title}. RULES"
                return openai.OpenAI().responses.create(model="gpt-5", instructions=opening, input=question)
        def set_up(host):
            for entry in host.entries:
                host.add(Entity(entry))
    """
    holds(program)


def test_two_prompts_that_share_a_text_each_get_a_finding(holds):
    program = """
        TEXT = "RULES"
        def send(prompt):
            return openai.OpenAI().responses.create(model="gpt-4.1", input=prompt)
        def grade(answer):
            return send(f"{datetime.now()} Grade it. {TEXT}") «201»
        def rank(answer):
            return send(f"{datetime.now()} Rank it. {TEXT}") «201»
    """
    holds(program)


def test_a_retry_loop_is_no_batch(holds):
    program = """
        def send(opening, tries):
            for _ in range(tries):
                try:
                    return openai.OpenAI().responses.create(model="gpt-5", instructions=opening, input="Hi")
                except OSError:
                    pass
        def ask():
            return send(f"At {datetime.now()}. RULES", 3) «101 error»
    """
    holds(program)


def test_a_method_of_the_client_that_an_object_keeps_is_a_call(holds):
    program = """
        class Desk:
            def __init__(self):
                self._create = openai.OpenAI().responses.create
            def ask(self, question):
                return self._create(model="gpt-5", instructions=f"At {datetime.now()}. RULES", input=question) «101»
    """
    assert holds(program).calls == 1


REMOTE = """
        class Remote:
            def query(self, text):
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
        class Local:
            def query(self, text):
                return text
"""


def test_a_backend_is_found_in_a_table_of_its_class(holds):
    holds(REMOTE + """
        class Player:
            KINDS = {"remote": Remote, "local": Local}
            def __init__(self, kind):
                self.backend = self.KINDS[kind]()
            def play(self):
                return self.backend.query(f"Screen: {input()} RULES") «201 error»
    """)  # fmt: skip


def test_a_prompt_is_followed_into_an_inner_function(holds):
    holds(REMOTE + """
        def step(move):
            def attempt():
                return Remote().query(move)
            return attempt()
        def play():
            return step(f"Screen: {input()} RULES") «201 error»
    """)  # fmt: skip


def test_a_call_is_read_with_what_a_partial_gave_it(holds):
    holds("""
        from functools import partial
        ask = partial(anthropic.Anthropic().messages.create, model="claude-sonnet-4-5", system="RULES")
        def reply(question):
            return ask(messages=[{"role": "user", "content": question}]) «401 error»
    """, select=["PCH401"])  # fmt: skip


@pytest.mark.parametrize(
    ("imported", "call"),
    [
        ("langchain_anthropic import ChatAnthropic", "ainvoke(messages)"),
        ("llama_index.llms.anthropic import Anthropic", "achat(messages=messages)"),
    ],
)
def test_a_helper_may_be_given_both_the_model_and_the_messages(holds, imported, call):
    holds(f"""
        from {imported} as Model
        async def send(llm, messages):
            return await llm.{call} «401»
        async def reply(question):
            turns = [{{"role": "system", "content": "RULES"}}, {{"role": "user", "content": question}}]
            return await send(Model(model="claude-sonnet-4-5"), turns)
    """, select=["PCH401"])  # fmt: skip


def test_either_of_two_long_texts_is_stranded(holds):
    holds("""
        def review(drafts, has_pictures):
            guide = "Use pictures. RULES" if has_pictures else "Use words. RULES."
            for draft in drafts:
                text = f"Review this: {draft} {guide}" «201 error»
                openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
    """)


def test_a_subclass_of_a_chat_model_is_that_model(holds):
    holds("""
        from langchain_anthropic import ChatAnthropic
        class Tidy(ChatAnthropic):
            def _format_output(self, data):
                return super()._format_output(data).strip()
        def reply(question):
            return Tidy(model="claude-sonnet-4-5").invoke([("system", "RULES"), ("user", question)]) «401»
    """, select=["PCH401"])  # fmt: skip


def test_a_guard_that_calls_its_function_again_stops_no_caller(holds):
    holds(REMOTE + """
        def step(move, is_first=True):
            if is_first:
                return step(move, is_first=False)
            return Remote().query(move)
        def play():
            return step(f"Screen: {input()} RULES") «201 error»
    """)  # fmt: skip
