"""Small programs on gpt-4.1, whose tokens are counted exactly: $2 input, reads at a quarter, in steps of 128."""

APP = """\
from datetime import datetime
from pathlib import Path

from openai import OpenAI

RULES = (Path(__file__).parent / "rules.md").read_text()


def ask(question):
    messages = [{"role": "system", "content": RULES}, {"role": "user", "content": question}]
    reply = OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    return reply.usage.prompt_tokens_details.cached_tokens
"""
STAMPED = APP.replace('"content": RULES', '"content": f"Now: {datetime.now()}\\n{RULES}"')


def words(tokens, word="word"):
    return f" {word}".encode() * tokens


def project(folder="app", code=APP, tokens=2010, word="word"):
    return {f"{folder}/main.py": code, f"{folder}/rules.md": words(tokens, word)}
