import uuid
from datetime import date, datetime
from pathlib import Path

from jinja2 import Template

from desk.llm import send
from desk.texts import RULES


def several(question, user_id):
    opening = f"""You work for Acme.
Time: {datetime.now()}
Run: {uuid.uuid4()}
User: {user_id}
"""
    return send(opening + RULES, question)


def date_then_question(question):
    return send(f"Today is {date.today()}.\nThey asked: {question}\n{RULES}", "Go on.")


def question_first(question):
    return send("You sell bags.", f"On {date.today()} they asked: {question}\n{RULES}")


def labelled(label, value):
    return f"{label}: {value}\n"


def through_a_helper(question):
    return send(f"You sell shoes.\n{labelled('Time', datetime.now())}{RULES}", question)


def joined(question):
    lines = ["You sell hats."]
    lines.append(uuid.uuid4().hex)
    lines.append(RULES)
    return send("\n".join(lines), question)


def topics(question):
    return send("You know about " + ", ".join({"returns", "sizes"}) + RULES, question)


def twins(question, is_urgent):
    if is_urgent:
        opening = f"It is {datetime.now()}."
        return send(opening, question)
    opening = f"It is {datetime.now()}."
    return send(opening, question)


def from_a_template(question):
    template = Template((Path(__file__).parent / "opening.j2").read_text())
    return send(template.render(now=datetime.now(), run=uuid.uuid4()) + RULES, question)


def declared_stable(question, tenant_id):
    return send(f"You work for {tenant_id}.\n{RULES}", question)


class Desk:
    def __init__(self):
        self.opening = f"You opened at {datetime.now()}.\n{RULES}"

    def answer(self, question):
        return send(self.opening, question)

    @staticmethod
    def handler():
        async def handle(question):
            return send(f"You answer call {uuid.uuid4()}.\n{RULES}", question)

        return handle
