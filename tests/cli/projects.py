"""Small projects that the command's tests share."""

import json
import os
import sysconfig
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
RULES = "".join(f"Rule {n}: confirm the order number before you promise a refund.\n" for n in range(200))

CLOCK = """\
from datetime import datetime


def messages(question):
    system = f"You help customers. It is {datetime.now()}. Be brief."
    return [{"role": "system", "content": system}, {"role": "user", "content": question}]
"""
DATE = CLOCK.replace("{datetime.now()}", "{datetime.now().date()}" + " Be brief." * 400)  # long enough for a warning
CLEAN = CLOCK.replace("{datetime.now()}", "late")

# The clock is in a helper and the text in two other files, but the template does not print the clock.
BOT = {
    "bot.py": """\
from pathlib import Path

import anthropic
from jinja2 import Template

from helper import stamp

HERE = Path(__file__).parent


def answer(question):
    system = Template((HERE / "system.j2").read_text()).render(shop="Acme", stamp=stamp())
    system += (HERE / "rules.md").read_text()
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-5",
        max_tokens=500,
        system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": question}],
    )


def hits(response):
    return response.usage.cache_read_input_tokens
""",
    "helper.py": "from datetime import datetime\n\n\ndef stamp():\n    return datetime.now().isoformat()\n",
    "system.j2": "You work for {{ shop }}.\n",
    "rules.md": RULES,
}
STAMPED_TEMPLATE = "You work for {{ shop }}.\nIt is {{ stamp }}.\n"
CONSTANT_HELPER = 'def stamp():\n    return "late"\n'
STAMPED_BOT = {**BOT, "system.j2": STAMPED_TEMPLATE}
YAML_BOT = {
    "prompts.yaml": "bot:\n  system: |\n    You help customers.\n    It is {now}.\n",
    "app.py": """\
from datetime import datetime

import yaml

PROMPTS = yaml.safe_load(open("prompts.yaml"))


def messages():
    return [{"role": "system", "content": PROMPTS["bot"]["system"].format(now=datetime.now())}]
""",
}

# A library and two applications, each a project of its own.
STAMP = "libs/kit/src/kit/stamp.py"
SHOP = """\
from kit.stamp import stamp


def messages(question):
    return [{"role": "system", "content": f"You sell shoes. It is {stamp()}."}, {"role": "user", "content": question}]
"""
MEMBERS = {
    "libs/kit/pyproject.toml": "",
    "libs/kit/src/kit/__init__.py": "",
    STAMP: "from datetime import datetime\n\n\ndef stamp():\n    return datetime.now()\n",
    "apps/shop/pyproject.toml": "",
    "apps/shop/app.py": SHOP,
    "apps/desk/pyproject.toml": "",
    "apps/desk/app.py": CLOCK,
}


def notebook(*code):
    """A Markdown cell, then a code cell for each text."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# Notes"]}]
    cells += [{"cell_type": "code", "metadata": {}, "outputs": [], "source": text.splitlines(True)} for text in code]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


def installed_environment(**variables):
    """An environment for a child process, in which `promptlint` is the one under test."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "NO_COLOR", "FORCE_COL"))}
    return {**own, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"], **variables}
