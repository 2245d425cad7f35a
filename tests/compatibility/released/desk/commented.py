import uuid
from datetime import datetime
from pathlib import Path

import anthropic
import yaml
from jinja2 import Template

from desk.llm import send
from desk.texts import RULES

HERE = Path(__file__).parent


def at_the_sources(question):
    now = datetime.now()  # promptlint: ignore[PCH101, PCH201]
    run = uuid.uuid4()  # promptlint: ignore[random-in-prefix]
    return send(f"You sell boots.\nTime: {now}\nRun: {run}\n{RULES}", question)


def stamp():
    return datetime.now()


def on_the_way(question):
    # promptlint: ignore[PCH101] -- it runs once a night
    now = stamp()
    return send(f"You sell socks. It is {now}.", question)


def in_the_text(question):
    opening = f"You sell belts. This is run {uuid.uuid4()}."  # promptlint: ignore[PCH1]
    return [{"role": "system", "content": opening}, {"role": "user", "content": question}]


def at_the_call(question):
    # promptlint: ignore[PCH401]
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-5",
        system=RULES,
        messages=[{"role": "user", "content": question}],
    )


def at_the_stable_text(question):
    steps = "Check the size, the colour and the stock first.\n" * 200  # promptlint: ignore[PCH201]
    return send("You sell gloves.", f"{question}\n{steps}")


def in_a_template(question):
    return send(Template((HERE / "commented.j2").read_text()).render(now=datetime.now()), question)


def in_yaml(question):
    return send(yaml.safe_load((HERE / "commented.yaml").read_text())["opening"].format(now=datetime.now()), question)
