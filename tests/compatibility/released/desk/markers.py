import asyncio
import uuid

import anthropic
import openai

from desk.texts import BRIEF, RULES

claude = anthropic.Anthropic()
MARKER = {"type": "ephemeral"}


def unmarked(question, model):
    return claude.messages.create(model=model, system=RULES, messages=[{"role": "user", "content": question}])


def too_short(question, model):
    system = [{"type": "text", "text": BRIEF, "cache_control": MARKER}]
    return claude.messages.create(model=model, system=system, messages=[{"role": "user", "content": question}])


def too_late(question, model):
    content = [{"type": "text", "text": question, "cache_control": {"type": "ephemeral"}}]
    return claude.messages.create(model=model, system=RULES, messages=[{"role": "user", "content": content}])


def invalid(question, model):
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral", "ttl": "2h"}}]
    return claude.messages.create(model=model, system=system, messages=[{"role": "user", "content": question}])


def window(history, question):
    turns = [{"role": "system", "content": RULES}, *history[-10:], {"role": "user", "content": question}]
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns)


def keyed(question):
    turns = [{"role": "system", "content": RULES}, {"role": "user", "content": question}]
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns, prompt_cache_key=str(uuid.uuid4()))


async def tag(product):
    turns = [{"role": "system", "content": RULES}, {"role": "user", "content": product}]
    return await openai.AsyncOpenAI().chat.completions.create(model="gpt-4o", messages=turns)


async def tag_all(products):
    return await asyncio.gather(*(tag(product) for product in products))
