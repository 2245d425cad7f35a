"""After any edit, a run that reuses results says what a run from nothing says."""

import random

import pytest

from promptlint.cli.shared import open_project
from promptlint.run import engine
from promptlint.workspace.cache import states

RULES = "Quote the policy before you answer, and name the section that it is from. " * 90
SEND = (
    "client.messages.create(model={model}, max_tokens=9, system={system}, messages=[{{'role': 'user', 'content': q}}])"
)
WRAPPER = "import anthropic\nfrom app.settings import MODEL\nclient = anthropic.Anthropic()\ndef ask(system, q):\n    "
MARKED = "[{'type': 'text', 'text': system, 'cache_control': {'type': 'ephemeral'}}]"
LOADER = """from pathlib import Path
from jinja2 import Environment, FileSystemLoader
from app.clock import stamp
env = Environment(loader=FileSystemLoader(Path(__file__).parent / "templates"))
def build():
    return """
CALLER = "from app.llm import ask\nfrom app.prompts import build\n"
AGENT = "from app.llm import ask\nclass Base:\n    def intro(self):\n        return 'Hello.'\n"

# What each file may hold. The first is where a history starts; None is a file that is not there.
VERSIONS = {
    "app/__init__.py": ["", None, "from app.clock import *\n"],
    "app/settings.py": ["MODEL = 'claude-sonnet-4-5'\n", "MODEL = 'claude-haiku-4-5'\n", "MODEL = (\n", None],
    "app/llm.py": [
        WRAPPER + SEND.format(model="MODEL", system="system"),
        WRAPPER + SEND.format(model="MODEL", system=MARKED),
        WRAPPER + SEND.format(model="'claude-opus-4-5'", system="system + '!'"),
    ],
    "app/clock.py": [
        "from datetime import datetime\ndef stamp():\n    return datetime.now()\n",
        "from datetime import date\ndef stamp():\n    return date.today()\n",
        "import uuid\ndef stamp():\n    return uuid.uuid4()  # promptlint: ignore[PCH103]\n",
        "def stamp():\n    return 'always'\n",
        None,
    ],
    "app/clock/__init__.py": [None, None, "import random\ndef stamp():\n    return random.random()\n"],
    "app/prompts.py": [
        LOADER + "env.get_template('system.j2').render(at=stamp())\n",
        LOADER + "f'{stamp()}' + open('rules.md').read()\n",
        LOADER + "f'{stamp()}' + (Path(__file__).parent / 'private.txt').read_text()\n",
        LOADER + "''.join(p.read_text() for p in sorted(Path(__file__).parent.glob('notes/part-*.md')))\n",
    ],
    "app/templates/system.j2": [
        "It is {{ at }}. {% include 'rules.md' %}",
        "{% include 'rules.md' %} It is {{ at }}.",
        "You are a clerk. It is {{ current_time }}.",
        "{% if %}",
        None,
    ],
    "app/templates/rules.md": [RULES, "Be brief.", RULES * 4, None],
    "app/notes/part-1.md": [None, RULES],
    "app/private.txt": [None, RULES, b"\xff\xfe"],
    "rules.md": [None, RULES * 2],
    "prompts/system_prompt.md": [None, "You are a clerk. It is {{current_time}}.\n" + RULES],
    "app/main.py": [
        CALLER + "def answer(q):\n    return ask(build(), q)\n",
        CALLER + "for q in open('questions'):\n    ask(build(), q)\n",
        CALLER + "def answer(q, user_id):\n    return ask(f'For {user_id}. ' + build(), q)\n",
        None,
    ],
    "app/other.py": [
        None,
        "import time\nfrom app.llm import ask as send\ndef poll():\n    send(f'It is {time.time()}.', 'Well?')\n",
        "def log(response):\n    print(response.usage.cache_read_input_tokens)\n",
        "import time\ndef poll(agent):\n    agent.consult_oracle(f'{time.time()}')\n",
        "def consult_oracle(x):\n    pass\n",
    ],
    "app/agent.py": [
        AGENT + "    def consult_oracle(self, extra):\n        return ask(self.intro() + extra, 'Well?')\n",
        AGENT,
    ],
    "app/child.py": [
        None,
        "import uuid\nfrom app.agent import Base\nclass Child(Base):\n    def intro(self):\n"
        "        return f'Run {uuid.uuid4()}'\n",
        "import uuid\nBase = object\nclass Child(Base):\n    def intro(self):\n        return f'Run {uuid.uuid4()}'\n",
    ],
    ".gitignore": ["private.txt\n", "", "other.py\n"],
    "promptlint.toml": [
        "",
        "floor = 100\n",
        "ignore = ['PCH101']\n",
        "stable-names = ['user_id']\n",
        "[[sources]]\ncall = 'app.clock.stamp'\nkind = 'random'\n",
    ],
}


def put(root, name, content):
    if content is None:
        (root / name).unlink(missing_ok=True)
    else:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def edit(root, choices):
    name = choices.choice(list(VERSIONS))
    file, moved = root / name, root / name.replace(".", "_old.")
    match choices.choice(["rewrite"] * 6 + ["shift", "rename"]):
        case "shift" if file.exists():
            file.write_bytes(b"\n" + file.read_bytes())
        case "rename" if moved.exists():
            moved.replace(file)
        case "rename" if file.exists():
            file.rename(moved)
        case _:
            put(root, name, choices.choice(VERSIONS[name]))


@pytest.fixture
def root(write):
    root = write({})
    for name, versions in VERSIONS.items():
        put(root, name, versions[0])
    return root


@pytest.mark.parametrize("seed", range(2))
def test_on_disk(root, cli, seed, monkeypatch):
    if seed % 2:  # trust the files' metadata at once. An edit comes a whole run after the last, so its times differ
        monkeypatch.setattr(states, "SETTLED_NS", 0)
    choices, outputs = random.Random(seed), set()
    for _ in range(30):
        edit(root, choices)
        path = choices.choice([".", ".", "app/prompts.py", "app/templates"])
        command = "check", path, "--format", choices.choice(["json", "concise", "concise"])  # a fix takes a proof
        expected = cli(*command, "--no-cache").output
        for _ in range(2):  # from reused results, then from the stored report
            assert cli(*command).output == expected
        outputs.add(expected)
    assert len(outputs) > 8


@pytest.mark.parametrize("seed", range(4, 6))
def test_in_memory(root, seed):
    choices, memory, reports = random.Random(seed), None, set()
    for _ in range(30):
        edit(root, choices)
        scope, settings = open_project([root], no_cache=True)
        scope.project.earlier = memory
        options = {"sizes": True, "fixes": choices.choice(["all", "none", "none"])}
        report = engine.lint(scope, settings, **options)
        assert report == engine.lint(*open_project([root], no_cache=True), **options)
        memory = scope.project.memory()
        reports.add(report)
    assert len(reports) > 8
