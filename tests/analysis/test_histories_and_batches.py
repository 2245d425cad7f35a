"""Histories that are rewritten, calls that start together, and cache keys."""

import pytest

PROGRAMS = {
    "a window that is copied turn by turn": """
        def reply(history):
            turns = [{"role": turn["role"], "content": turn["content"]} for turn in history[-8:]] «202»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *turns])
    """,
    "a window that is deleted into place": """
        def reply(history):
            del history[1:-10] «202»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *history])
    """,
    "LangChain's window": """
        from langchain_core.messages import SystemMessage, trim_messages
        from langchain_openai import ChatOpenAI
        def reply(history):
            turns = trim_messages(history, strategy="last", max_tokens=2000) «202»
            return ChatOpenAI(model="gpt-4o").invoke([SystemMessage("RULES"), *turns])
    """,
    "a history that is cut now and then": """
        def reply(history):
            if len(history) > 100:
                history = history[-10:]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *history])
    """,
    "a history that is cut only after an error": """
        def reply(history):
            try:
                save(history)
            except OSError:
                history = history[-10:]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *history])
    """,
    "the tool runner grows the history": """
        def run(question):
            messages, marker = [{"role": "user", "content": question}], {"type": "ephemeral"}
            anthropic.Anthropic().beta.messages.tool_runner(model="claude-sonnet-4-5", system="RULES", messages=messages, cache_control=marker)
    """,
    "a Gemini chat keeps its history": """
        from google import genai
        def run():
            chat = genai.Client().chats.create(model="gemini-2.5-flash", config={"system_instruction": "Be kind to all. " * 150})
            while True:
                chat.send_message(input())
    """,
    "tasks that are awaited one by one": """
        import asyncio
        async def label(text):
            messages = [{"role": "system", "content": "RULES"}, {"role": "user", "content": text}]
            return await openai.AsyncOpenAI().chat.completions.create(model="gpt-4o", messages=messages)
        async def run(rows):
            for row in rows:
                task = asyncio.create_task(label(row))
                await task
    """,
    "parallel calls that each have a prompt of their own": """
        import asyncio
        VOICES = ["You are kind. RULES", "Say little. RULES"]
        async def ask(voice):
            return await openai.AsyncOpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": voice}])
        async def run():
            return await asyncio.gather(*[ask(voice) for voice in VOICES])
    """,
    "a pool of processes": """
        from multiprocessing import Pool
        def label(text):
            messages = [{"role": "system", "content": "RULES"}, {"role": "user", "content": text}]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
        def run(rows):
            with Pool(32) as p:
                return p.map(label, rows) «404»
    """,
    "a pool whose option allows one worker": """
        import argparse
        from concurrent.futures import ThreadPoolExecutor
        def label(text):
            messages = [{"role": "system", "content": "RULES"}, {"role": "user", "content": text}]
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
        def run(rows):
            parser = argparse.ArgumentParser()
            parser.add_argument("--max-workers", type=int, default=1)
            args = parser.parse_args()
            with ThreadPoolExecutor(max_workers=args.max_workers) as pool:
                return [pool.submit(label, row) for row in rows]
    """,
    "a key for each conversation": """
        class Chat:
            def __init__(self):
                self.key = str(uuid.uuid4())
            def ask(self, question):
                return openai.OpenAI().responses.create(model="gpt-4o", instructions="RULES", input=question, prompt_cache_key=self.key)
        def resume(question, key=None):
            key = key or str(uuid.uuid4())
            return openai.OpenAI().responses.create(model="gpt-4o", instructions="RULES", input=question, prompt_cache_key=key)
    """,
    "unknown text ahead of the question may fill the floor": r"""
        def extract(parser, question):
            text = "List the entities that the text names. " * 70 + f"{parser.guide()}\nText: {question}"
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_verdict(holds, name):
    holds(PROGRAMS[name], select=["PCH2", "PCH301", "PCH402", "PCH404", "PCH405"])


def test_the_file_that_holds_a_marker_has_a_part_in_its_findings(lint):
    files = {
        "marker.py": 'MARKER = {"type": "forever"}',
        "app.py": """
            import anthropic
            from marker import MARKER
            system = [{"type": "text", "text": "Be brief.", "cache_control": MARKER}]
            anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=[])
        """,
    }
    assert [finding.code for finding in lint(files, "marker.py", select=["PCH403"]).findings] == ["PCH403"]


def test_a_method_does_not_borrow_from_a_sibling_class(lint):
    program = """
        import anthropic, boto3
        class Provider:
            def arguments(self, rules): ...
            def perform(self, rules): ...
        class Claude(Provider):
            def arguments(self, rules):
                return {"system": [{"type": "text", "text": rules}]}
            def perform(self, rules):
                return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", **self.arguments(rules))
        class Converse(Provider):
            def arguments(self, rules):
                return {"system": [{"text": rules}, {"cachePoint": {"type": "default"}}]}
        def chat(provider: Provider):
            return provider.perform("Be brief.")
    """
    report = lint(program, select=["PCH403"])
    assert report.prompts
    assert not report.findings


def test_short_prompts_that_one_call_picks_from_are_one_finding(holds):
    program = """
        VOICES = {
            "kind": "Be kind to everyone who writes in. " * 100, «301»
            "brief": "Be brief with everyone who writes. " * 90,
        }
        def ask(voice, question):
            messages = [{"role": "system", "content": VOICES[voice]}, {"role": "user", "content": question}]
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    """
    holds(program, select=["PCH301"])


def test_a_marker_in_another_file_does_not_hide_a_history_that_grows_in_sight(holds):
    program = """
        def run(task, work):
            messages = [{"role": "user", "content": task}]
            while True:
                reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=messages) «401 warning»
                messages.append({"role": "user", "content": work(reply)})
    """
    holds({"app.py": program, "other.py": 'BLOCK = {"cache_control": {"type": "ephemeral"}}'}, select=["PCH401"])


def test_a_marker_that_a_helper_writes_out_of_sight_may_cover_the_history(holds):
    program = """
        def converted(history):
            turns = [{"role": turn.role, "content": [{"text": turn.text}]} for turn in history]
            for turn in filter(lambda one: one["role"] == "user", reversed(turns)):
                turn["content"] = [*turn["content"], {"cachePoint": {"type": "default"}}]
                break
            return turns
        def reply(bedrock, history):
            system = [{"text": "RULES"}, {"cachePoint": {"type": "default"}}]
            return bedrock.converse(modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0", system=system, messages=converted(history))
    """
    holds(program, select=["PCH407"])


def test_the_marker_on_another_agents_prompt_hides_no_history(holds):
    program = """
        def run(task, work):
            messages = [{"role": "user", "content": task}]
            while True:
                system = [{"type": "text", "text": "RULES", "cache_control": {"type": "ephemeral"}}]
                reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=messages) «407»
                messages.append({"role": "user", "content": work(reply)})
    """
    holds({"one.py": program, "other.py": program}, select=["PCH407"])


LEVELS = {
    "a retry that tells the model its mistake": """
        def extract(text):
            messages = [{"role": "user", "content": f"Give this as JSON: {text}"}]
            for attempt in range(3):
                reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=messages)
                messages.append({"role": "user", "content": "That was not JSON."})
    """,
    "a loop that only edits the last message": """
        def extract(text, hints):
            messages = [{"role": "user", "content": f"Give this as JSON: {text}"}]
            while hints:
                reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=messages)
                messages[-1]["content"] = text
    """,
    "an ID that is the same for all of an agent's turns": """
        def run(user_id, task):
            messages = [{"role": "system", "content": f"You help {user_id}."}, {"role": "user", "content": task}] «104 note»
            for _ in range(30):
                messages.append(openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages).choices[0].message)
    """,
    "a window of one turn": """
        def reply(history):
            turns = history[-2:] «202 note»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *turns])
    """,
    "a window of unknown length": """
        def reply(history, count):
            turns = history[-count:] «202 warning»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *turns])
    """,
    "a client that keeps only the system message": """
        class Client:
            def take(self, turns):
                for turn in turns:
                    if turn["role"] == "system":
                        self.system = turn["content"]
            def send(self, history):
                return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": self.system}, *history])
        def ask(question):
            Client().take([{"role": "system", "content": "RULES"}, {"role": "user", "content": f"Answer this: {question}"}])
    """,
}


@pytest.mark.parametrize("program", LEVELS.values(), ids=LEVELS)
def test_only_a_real_conversation_loses_its_history(holds, program):
    holds(program, select=["PCH1", "PCH2", "PCH401"])


CUTS = {
    "joined to its start": "turns[:] = turns[:1] + turns[-15:] «202»",
    "through a variable": "last = turns[-15:]; turns[:] = last «202»",
    "filtered, cleared and filled": "said = [t for t in turns if t['content']]; kept = said[-15:]; turns.clear(); turns.extend(kept) «202»",
    "past a size that is not known": "if len(turns) > size: turns[:] = turns[-size:] «202»",
    "to a half that is capped": "keep = min(len(turns) // 2, 5) * 2; turns[:] = turns[-keep:] «202»",
    "down to another size": "if len(turns) > 2 * size: turns[:] = turns[-size:]",
    "filled from the end of another list": "turns.extend(size.examples[-15:])",
}


@pytest.mark.parametrize("name", CUTS)
def test_a_list_that_keeps_its_own_end_slides(holds, name):
    holds(f"""
        turns = [{{"role": "system", "content": "RULES"}}]
        def shorten(size):
            {CUTS[name]}
        def reply(question):
            turns.append({{"role": "user", "content": question}})
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns)
    """)


def test_a_window_on_filtered_turns_slides(holds):
    holds("""
        def reply(history):
            said = [turn for turn in history if turn["content"]]
            turns = said[-15:] «202»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, *turns])
    """)


def test_a_tool_loop_behind_a_window_needs_its_marker(holds):
    holds("""
        def reply(history, question):
            messages = [*history[-50:], {"role": "user", "content": question}]
            while True:
                answer = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", messages=messages) «401 warning»
                messages.append({"role": "assistant", "content": answer.content})
    """, select=["PCH401"])  # fmt: skip


def test_a_marker_on_unknown_tools_does_not_cover_the_history(holds):
    holds("""
        SYSTEM = [{"type": "text", "text": "RULES", "cache_control": {"type": "ephemeral"}}]
        def send(messages, tools):
            marked = [tool for tool in tools]
            last = {**marked[-1]}
            last["cache_control"] = {"type": "ephemeral"}
            marked[-1] = last
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=SYSTEM, tools=marked, messages=messages) «407»
        def work(task, registry):
            messages = [{"role": "user", "content": task}]
            while True:
                messages.append({"role": "assistant", "content": send(messages, registry.schemas()).content})
    """, select=["PCH407"])  # fmt: skip
