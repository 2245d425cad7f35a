"""Evidence that a value is new on each call."""

import pytest

PROGRAMS = {
    "a FastAPI body": """
        from fastapi import FastAPI
        from pydantic import BaseModel
        app = FastAPI()
        class Ask(BaseModel):
            city: str
        @app.post("/ask")
        def ask(body: Ask):
            system = f"The city is {body.city}. RULES" «104 error»
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=[])
    """,
    "Flask's request": """
        from flask import request
        def ask():
            return [{"role": "system", "content": f"The city is {request.json['city']}. RULES"}] «104»
    """,
    "a Django view": """
        from django.http import JsonResponse
        def ask(request):
            city = json.loads(request.body).get("city")
            return [{"role": "system", "content": f"The city is {city}. RULES"}] «104»
    """,
    "a loop's item, through a worker": """
        def label(row, llm):
            return llm.chat([{"role": "system", "content": f"The row is {row['text']}. RULES"}]) «104»
        def run(store, llm):
            for row in [{"text": one.body} for one in store.rows()]:
                label(row, llm)
    """,
    "a vector search": r"""
        def build(store, question):
            found = "\n".join(doc.page_content for doc in store.similarity_search(question))
            return [{"role": "system", "content": f"Context: {found} RULES"}] «104»
    """,
    "a search whose query is not understood": """
        async def decorate(request, kb):
            found = await kb.retrieve(query=request.utterance_text)
            request.system_prompt += f"Related facts: {found}" «104 warning»
    """,
    "a search that is sorted into sections": r"""
        async def build(memory, messages, limit):
            results = await memory.search(messages[-1]["content"])
            sections = {"user": [], "other": []}
            for hit in results.documents:
                sections[hit.kind].append(str(hit))
            parts = []
            for key in ("user", "other"):
                if sections[key]:
                    parts.append("\n".join(sorted(sections[key])))
            text = "\n".join(part for part in parts if not part.startswith("#"))[:limit]
            return [{"role": "system", "content": f"Remember this: {text}"}] «104»
    """,
    "history rendered as text": r"""
        def build(history):
            turns = "\n".join(f"{turn['role']}: {turn['content']}" for turn in history)
            return [{"role": "system", "content": f"So far:\n{turns}\nRULES"}] «104»
    """,
    "history read from a stored row": """
        from sqlmodel import SQLModel
        class Row(SQLModel):
            history: str
        async def build(db, request):
            row = (await db.execute("...")).scalar_one()
            request.system_prompt += f"So far: {json.loads(row.history)}" «104»
    """,
    "an everyday name is a warning in the user message": r"""
        def summarise(text, llm):
            return llm.chat(messages=[{"role": "user", "content": f"{text}\nRULES"}]) «201 warning»
    """,
    "and only a note in the system prompt": """
        def build(context):
            return [{"role": "system", "content": f"About us: {context}. RULES"}] «104 note»
    """,
    "a sliding window": """
        def reply(history):
            messages = [{"role": "system", "content": "RULES"}, *history[-10:]] «202»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
    """,
    "the last turn": """
        def build(messages):
            return [{"role": "system", "content": f"They asked: {messages[-1]['content']} RULES"}, *messages] «104»
    """,
    "a date in a user message that opens with an unknown value": """
        def report(state, llm):
            return llm.chat(messages=[{"role": "user", "content": f"On {state.subject}, as of {date.today()}. RULES"}]) «201 note»
    """,
    "a value is reported where it enters the prompt, not where it is trimmed": """
        def trim(value):
            return value[:500] + " [truncated]"
        def judge(question, llm):
            return llm.chat(messages=[{"role": "user", "content": f"Question: {trim(question)} RULES"}]) «201»
    """,
    "a function that is named as a system prompt, and is never called": """
        def write_system_prompt(task):
            return f"Write a prompt for: {task}. RULES" «104 note»
    """,
    "a summary of old turns changes only when they are compacted": r"""
        def compact(messages):
            lines = [f"{turn['role']} said: {turn['content']}" for turn in messages[:-4]] «104 note»
            return [{"role": "system", "content": "Earlier: " + "\n".join(lines)}, *messages[-4:]]
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_value_is_found(holds, name):
    holds(PROGRAMS[name])


ASKERS = {
    "an injected user": ("@app.post('/')\ndef ask(user=Depends(load)):", "user.name"),
    "the user of Flask-Login": ("from flask_login import current_user\ndef ask():", "current_user.name"),
    "the author of a Discord message": ("@bot.event\ndef on_message(message):", "message.author.name"),
    "the user of a Telegram update": ("from telegram import Update\ndef ask(got: Update):", "got.effective_user.name"),
}


@pytest.mark.parametrize(("head", "name"), ASKERS.values(), ids=ASKERS)
def test_who_is_asking_changes_from_user_to_user(holds, head, name):
    holds(f"""{head}
    openai.OpenAI().responses.create(model="gpt-4.1", instructions=f"For {{{name}}}. RULES", input="Hi") «104 warning»
""")


def test_the_local_time_of_django_is_a_clock_unless_it_is_given_one(holds):
    holds("""
        from django.utils.timezone import localtime
        def ask(order):
            send = openai.OpenAI().responses.create
            send(model="gpt-4.1", instructions=f"It is {localtime()}. RULES", input="Hi") «101 error»
            send(model="gpt-4.1", instructions=f"Since {localtime(order.made)}. RULES", input="Hi")
    """)
