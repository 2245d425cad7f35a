"""A history is known by what the code does with the reply, whatever the list is called."""

import pytest

SEND = 'anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system="Be brief.", '
CLAUDE = 'anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", '
LANGCHAIN = """
        from langchain_anthropic import ChatAnthropic
        llm = ChatAnthropic(model="claude-sonnet-4-5")
"""

UNMARKED = {
    "a function that calls itself": """
        def step(log):
            reply = SEND messages=log) «401 warning»
            return step(log + [{"role": "assistant", "content": reply.content}]) if reply.stop_reason else reply
    """,
    "a list for each chat": """
        def on_text(chats, update):
            log = chats[update.room]
            reply = SEND messages=log) «401 warning»
            log.append({"role": "assistant", "content": reply.content})
    """,
    "a caller whose helper keeps the reply": """
        def ask(log):
            return SEND messages=log) «401 warning»
        def work(log):
            reply = ask(log)
            keep(log, "assistant", reply.content)
    """,
    "the reply itself is kept": LANGCHAIN
    + """
        def step(log):
            reply = llm.invoke([("system", "Be brief."), *log]) «401 warning»
            log.append(reply)
    """,
    "a result's own messages": """
        from pydantic_ai import Agent
        agent = Agent("anthropic:claude-sonnet-4-5", system_prompt="Be brief.")
        async def turn(chat, question):
            result = await agent.run(question, message_history=chat.past) «401 warning»
            chat.past = result.all_messages()
    """,
    "a list that is only logged": """
        def ask(log):
            reply = SEND messages=log)
            record(log, reply)
    """,
    "a reply that is kept in another list": """
        def ask(log, answers):
            reply = SEND messages=log)
            answers.append({"role": "assistant", "content": reply.content})
    """,
    "two steps on a new list": """
        def ask(question):
            log = [{"role": "user", "content": question}]
            log.append(converted(SEND messages=log)))
            reply = SEND messages=log)
            log.append(converted(reply))
    """,
    "a retry": """
        def ask(log):
            for attempt in range(3):
                reply = SEND messages=log)
                log = log + [{"role": "assistant", "content": reply.content}]
    """,
    "a graph's field that collects messages": LANGCHAIN
    + """
        from typing import Annotated, TypedDict
        from langgraph.graph import StateGraph, add_messages
        class State(TypedDict):
            notes: Annotated[list, add_messages]
            examples: list
        def think(state: State):
            return {"notes": [llm.invoke([("system", "Be brief.")] + state["notes"])]} «401 warning»
        def judge(state: State):
            return {"notes": [llm.invoke([("system", "Be brief.")] + state["examples"])]}
        graph = StateGraph(State)
        graph.add_node("think", think)
        graph.add_node("judge", judge)
    """,
    "an agent with tools and no prompt": LANGCHAIN
    + """
        from langgraph.prebuilt import create_react_agent
        def build(tools):
            return create_react_agent(llm, tools) «401 warning»
    """,
    "an agent for an executor": LANGCHAIN
    + """
        from langchain.agents import create_tool_calling_agent
        from langchain_core.prompts import ChatPromptTemplate
        def build(tools):
            prompt = ChatPromptTemplate([("system", "Be brief."), ("placeholder", "{agent_scratchpad}")])
            return create_tool_calling_agent(llm, tools, prompt) «401 warning»
    """,
    "settings that are not known, where no code spells a marker": """
        def ask(messages, **settings):
            return SEND messages=messages, **settings) «401 warning»
    """,
    "the same, where some code does": """
        CACHED = {"cache_control": {"type": "ephemeral"}}
        def ask(messages, **settings):
            return SEND messages=messages, **settings)
    """,
}
IN_THE_WAY = {
    "a plan that each pass renews": """
        def work(task):
            log, plan = [{"role": "user", "content": task}], "Nothing is planned so far."
            while True:
                system = {"role": "system", "content": f"RULES Plan: {plan}"} «104 warning»
                reply = openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[system, *log])
                log.append(reply.choices[0].message)
                plan = read_plan(reply)
    """,
    "a list that the loop adds to": """
        def work(task):
            log, todo = [{"role": "user", "content": task}], []
            while True:
                system = {"role": "system", "content": "RULES To do: " + ", ".join(todo)} «104 warning»
                reply = openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[system, *log])
                log.append(reply.choices[0].message)
                todo.extend(read_items(reply))
    """,
    "steps that are counted down": """
        def work(task):
            log, left = [{"role": "user", "content": task}], 30
            while left:
                system = {"role": "system", "content": f"RULES Steps left: {left}"} «104»
                reply = openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[system, *log])
                log.append(reply.choices[0].message)
                left -= 1
    """,
    "notes that some passes add to": """
        def work(task):
            log, notes = [{"role": "user", "content": task}], ""
            while True:
                system = {"role": "system", "content": f"RULES Notes: {notes}"} «104 warning»
                reply = openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[system, *log])
                log.append(reply.choices[0].message)
                if is_note(reply):
                    notes += read_note(reply)
    """,
    "earlier turns that get the time of the request": """
        def send(history):
            turns = [{"role": one["role"], "content": f"{datetime.now()} {one['content']}"} for one in history] «202»
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[{"role": "system", "content": "RULES"}, *turns])
    """,
    "turns that keep the time they were said": """
        class Chat:
            def __init__(self):
                self.history = []
            def say(self, text):
                self.history.append({"role": "user", "content": f"{datetime.now()} {text}"})
                turns = [{"role": one["role"], "content": one["content"]} for one in self.history]
                system = {"role": "system", "content": "RULES"}
                return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[system, *turns])
    """,
    "tools that tasks add as they finish": """
        import asyncio
        class Hub:
            def __init__(self):
                self.tools = []
            async def load(self, server):
                self.tools.extend(await server.list_tools())
            async def start(self, servers):
                await asyncio.gather(*[self.load(one) for one in servers])
            def ask(self, history):
                turns = [{"role": "system", "content": "RULES"}, *history]
                return openai.OpenAI().chat.completions.create(model="gpt-4.1", tools=self.tools, messages=turns) «105»
    """,
    "a clock that is put behind the first message": """
        def send(messages):
            messages.insert(1, {"role": "system", "content": f"It is {datetime.now()}."}) «101»
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    """,
    "a clock that is put ahead of the last": """
        def send(messages):
            messages.insert(-1, {"role": "system", "content": f"It is {datetime.now()}."})
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    """,
}


@pytest.mark.parametrize("program", UNMARKED.values(), ids=UNMARKED)
def test_a_history_needs_a_marker(holds, program):
    holds(program.replace("SEND ", SEND), select=["PCH401"])


@pytest.mark.parametrize("program", IN_THE_WAY.values(), ids=IN_THE_WAY)
def test_a_value_ahead_of_a_history(holds, program):
    holds(program)


def test_a_tool_result_hides_no_marker_of_another_file(holds):
    program = f"""
        def work(task):
            log = [{{"role": "user", "content": task}}]
            while True:
                log.append({{"role": "user", "content": [{{"type": "tool_result", "content": act()}}]}})
                {SEND} messages=log) «401»
    """
    holds({"app.py": program, "other.py": 'CACHED = {"cache_control": {"type": "ephemeral"}}'}, select=["PCH401"])


@pytest.mark.parametrize(("described", "level"), [("A name.", "note"), ("RULES", "warning")])
def test_a_printed_schema_has_the_size_of_its_class(holds, described, level):
    holds(f"""
        from pydantic import BaseModel, Field
        class Answer(BaseModel):
            name: str = Field(description="{described}")
        def ask(question):
            system = f"Today is {{datetime.now().date()}}. Answer as {{Answer.model_json_schema()}}" «102 {level}»
            return openai.OpenAI().responses.create(model="gpt-4.1", instructions=system, input=question)
    """)


@pytest.mark.parametrize("use", ["print(step(log))", "if not step(log): break", "asyncio.run(relay(log))"])
def test_a_list_grows_in_a_call_whose_result_is_only_passed_on(holds, use):
    program = f"""
        import asyncio
        def step(turns):
            turns.append({{"role": "user", "content": look()}})
            return {SEND.replace("Be brief.", "Be brief. " * 60)} messages=turns) «401 warning»
        async def relay(turns):
            return step(turns)
        def main():
            log = [{{"role": "user", "content": "Start."}}]
            while True:
                {use}
    """
    holds(program, select=["PCH4"])


def test_a_printed_message_is_no_system_prompt(holds):
    program = (
        LANGCHAIN
        + """
        from langchain_core.messages import HumanMessage, SystemMessage
        def repair():
            failed = HumanMessage(f"It is {datetime.now()}. RULES")
            return llm.invoke([SystemMessage("Mend the call."), SystemMessage(str(failed))])
    """
    )
    holds(program, select=["PCH1"])


ASK = 'openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "system", "content": "RULES"}, '
WINDOWS = {
    "a slice of a list that is loaded": """
        def chat(store, user):
            return ASK *store.fetch(user)[-20:]]) «202 warning»
    """,
    "a slice that is stored back": """
        def chat(store, user):
            log = store[user]
            reply = ASK *log])
            log.append({"role": "assistant", "content": reply})
            store[user] = log[-20:] «202 warning»
    """,
    "a deque in a function": """
        from collections import deque
        def chat():
            log = deque(maxlen=30) «202 warning»
            while True:
                log.append({"role": "user", "content": input()})
                ASK *log])
    """,
    "a short deque for each user": """
        from collections import defaultdict, deque
        logs = defaultdict(lambda: deque(maxlen=4)) «202 note»
        def chat(user):
            return ASK *logs[user]])
    """,
    "half is cut": """
        log = []
        def chat(text):
            log.append({"role": "user", "content": text})
            if len(str(log)) > 400_000:
                del log[: len(log) // 2]
            return ASK *log])
    """,
    "its first turn goes only if it is a tool's result": """
        log = []
        def chat(text):
            log.append({"role": "user", "content": text})
            if len(log) > 1 and log[0]["role"] == "tool":
                log.pop(0)
            return ASK *log])
    """,
    "its first turn goes if it is long, and that is no system message": """
        log = []
        def chat(text):
            log.append({"role": "user", "content": text})
            if len(log) > 40 and log[0]["role"] != "system":
                log.pop(0) «202»
            return ASK *log])
    """,
    "it is cut from one size to a lower one": """
        log = []
        def chat(text):
            log.append({"role": "user", "content": text})
            if size(log) > 400_000:
                while size(log) > 100_000:
                    log.pop(0)
            return ASK *log])
    """,
}


@pytest.mark.parametrize("name", WINDOWS)
def test_a_window_is_told_from_a_large_cut(holds, name):
    holds(WINDOWS[name].replace("ASK", ASK), select=["PCH202"])


def test_rows_that_are_sent_each_in_its_role_are_a_history(holds):
    program = f"""
        def chat(db, room):
            return {SEND} messages=[{{"role": row.role, "content": row.content}} for row in db.rows(room)]) «401 warning»
    """
    holds(program, select=["PCH401"])


def test_a_retrieval_chain_fills_its_context(holds):
    program = (
        LANGCHAIN
        + """
        from langchain.chains import create_retrieval_chain
        from langchain.chains.combine_documents import create_stuff_documents_chain
        from langchain_core.prompts import ChatPromptTemplate
        prompt = ChatPromptTemplate.from_messages([("system", "{context} RULES"), ("human", "{input}")]) «104»
        def ask(store, text):
            return create_retrieval_chain(store, create_stuff_documents_chain(llm, prompt)).invoke({"input": text})
    """
    )
    holds(program)


def test_a_lambda_is_given_a_new_event_on_each_call(holds):
    program = f"""
        def lambda_handler(event, context):
            system = f"{{event['body']}} RULES" «104»
            return {SEND.replace('"Be brief."', "system")} messages=[])
    """
    holds(program)


def test_a_window_behind_a_clock_is_not_all_that_must_change(holds):
    program = """
        def chat(history):
            system = {"role": "system", "content": f"It is {datetime.now()}. RULES"} «101»
            return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[system, *history[-20:]]) «202»
    """
    assert holds(program).findings[1].help.startswith("First move `datetime.now()` behind the history")


def test_a_loop_that_takes_out_some_turns_is_no_window(holds):
    program = """
        def chat(history):
            at = 1
            while at < len(history):
                if history[at]["role"] == "tool":
                    del history[at]
                at += 1
            return ASK *history])
    """
    holds(program.replace("ASK", ASK), select=["PCH202"])


CHAT = """
    def main():
        history = []
        while True:
            history.append({{"role": "user", "content": input()}})
            {trim}
            reply = openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[{{"role": "system", "content": "RULES"}}, *{sent}])
            history.append({{"role": "assistant", "content": reply.choices[0].message.content}})
    def newest(history, used=0):
        kept = []
        for turn in reversed(history): {mark}
            used += len(turn["content"])
            if {stop}:
                break
            kept.insert(0, turn)
        return kept
"""


@pytest.mark.parametrize(
    "trim",
    [
        "if len(history) > 40: history = history[2:] «202»",
        "while count(history) > 8000: history = history[:1] + history[3:] «202»",
        "if count(history) > 100_000: history = history[-10:]",
        "if len(history) > 400: history = history[300:]",
    ],
)
def test_a_cut_slides_only_if_it_leaves_no_room(holds, trim):
    holds(CHAT.format(trim=trim, sent="history", stop="True", mark=""))


@pytest.mark.parametrize("stop, mark", [("used > 8000", "«202»"), ('turn["role"] == "summary"', "")])
def test_the_newest_turns_that_fit_a_budget_are_a_window(holds, stop, mark):
    holds(CHAT.format(trim="pass", sent="newest(history)", stop=stop, mark=mark))


UNMARKED = {
    "a turn is added to what is passed in": f"""
        def respond(message, history):
            return {CLAUDE}messages=history + [{{"role": "user", "content": message}}]) «401»
    """,
    "the graph's own state, and a model that is passed in": """
        from langchain_anthropic import ChatAnthropic
        from langgraph.graph import MessagesState, StateGraph
        def build(model):
            def think(state: MessagesState):
                return {"messages": [model.invoke(state["messages"])]} «401»
            return StateGraph(MessagesState).add_node("llm", think)
        build(ChatAnthropic(model="claude-sonnet-4-5"))
    """,
    "another call of the file has a marker": f"""
        def ask(question):
            return {CLAUDE}system=[{{"type": "text", "text": "RULES", "cache_control": {{"type": "ephemeral"}}}}], messages=[{{"role": "user", "content": question}}])
        def main(turns):
            history = []
            while True:
                history.append({{"role": "user", "content": input()}})
                history.append({{"role": "assistant", "content": {CLAUDE}messages=history).content}}) «401»
    """,
    "turns of the project's own class": f"""
        from dataclasses import asdict
        def main():
            turns = []
            while True:
                turns.append(Turn("user", input()))
                reply = {CLAUDE}messages=[asdict(one) for one in turns]) «401»
                turns.append(Turn("assistant", reply.content))
    """,
    "a chain that is given a history": """
        from langchain_anthropic import ChatAnthropic
        from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
        from langchain_core.runnables.history import RunnableWithMessageHistory
        prompt = ChatPromptTemplate.from_messages([("system", "Be kind."), MessagesPlaceholder("history"), ("human", "{input}")])
        chat = RunnableWithMessageHistory(prompt | ChatAnthropic(model="claude-sonnet-4-5"), load)
        def ask(question):
            return chat.invoke({"input": question}) «401»
    """,
    "the messages of a request that is sent again": """
        def run(question):
            request = {"model": "claude-sonnet-4-5", "messages": [{"role": "user", "content": question}]}
            while True:
                reply = anthropic.Anthropic().messages.create(**request) «401»
                request["messages"].append({"role": "assistant", "content": reply.content})
    """,
    "a model that a run may replace": """
        from langchain_anthropic import ChatAnthropic
        model = ChatAnthropic(model="claude-sonnet-4-5").configurable_alternatives(FIELD, other=OTHER)
        def ask(question):
            return model.invoke([("system", "RULES"), ("user", question)]) «401 warning»
    """,
    "a batch at the top level": """
        from langchain_anthropic import ChatAnthropic
        from langchain_core.prompts import ChatPromptTemplate
        chain = ChatPromptTemplate.from_messages([("system", "RULES"), ("user", "{q}")]) | ChatAnthropic(model="claude-sonnet-4-5")
        chain.batch([{"q": line} for line in open("questions.txt")]) «401 error»
    """,
    "a model that is injected": """
        from fastapi import Depends
        from langchain_anthropic import ChatAnthropic
        def get_model():
            return ChatAnthropic(model="claude-sonnet-4-5")
        def ask(question, model=Depends(get_model)):
            return model.invoke([("system", "RULES"), ("user", question)]) «401»
    """,
}


@pytest.mark.parametrize("name", UNMARKED)
def test_what_is_sent_again_needs_a_marker(holds, name):
    holds(UNMARKED[name], select=["PCH401"])


def test_a_trimmer_that_is_made_once_is_a_window(holds):
    holds("""
        from langchain_core.messages import SystemMessage, trim_messages
        from langchain_openai import ChatOpenAI
        trimmer = trim_messages(max_tokens=6000, strategy="last") «202»
        def reply(history):
            return ChatOpenAI(model="gpt-4.1").invoke([SystemMessage("RULES"), *trimmer.invoke(history)])
    """)


@pytest.mark.parametrize("name, level", [("session_id", "note"), ("request_id", "warning")])
def test_the_id_of_a_conversation_spoils_none_of_its_turns(holds, name, level):
    holds(f"""
        from fastapi import FastAPI
        app = FastAPI()
        @app.post("/chat")
        def chat({name}: str, history: list):
            system = f"Be kind. This is {{{name}}}." «104 {level}»
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=[{{"role": "system", "content": system}}, *history])
    """)


@pytest.mark.parametrize(
    "use",
    [
        'return client.chats.create(model="gemini-2.5-flash", config=config)',
        'def one(q): return client.models.generate_content(model="gemini-2.5-flash", contents=q, config=config)\n'
        "            return list(ThreadPoolExecutor().map(one, questions))",
    ],
)
def test_a_cache_that_many_requests_use_is_neither_new_nor_cold(holds, use):
    program = f"""
        from concurrent.futures import ThreadPoolExecutor
        from google import genai
        def run(questions):
            client = genai.Client()
            cache = client.caches.create(model="gemini-2.5-flash", config={{"system_instruction": "RULES RULES"}})
            config = {{"cached_content": cache.name}}
            {use}
    """
    holds(program, select=["PCH404", "PCH408"])


@pytest.mark.parametrize(
    "undo, mark", [("turns.pop()", ""), ("turns.clear()", ""), ("turns = []", ""), ("pass", "«401»")]
)
def test_a_list_that_each_pass_resets_is_no_history(holds, undo, mark):
    program = f"""
        def run(questions):
            turns = []
            for question in questions:
                turns.append({{"role": "user", "content": question}})
                {SEND}messages=turns) {mark}
                {undo}
    """
    holds(program, select=["PCH401"])


def test_the_latest_of_some_stored_rows_are_a_window(holds):
    holds("""
        def reply(store):
            rows = store.load()[-30:] «202 warning»
            turns = [{"role": row.role, "content": row.text} for row in rows]
            messages = [{"role": "system", "content": "RULES"}, *turns]
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    """)


OPENINGS = {
    "retrieved text": """f"Context: {index.similarity_search(question)}" «104 warning»""",
    "a clock": """f"Time: {datetime.now()}" «101 error»""",
    "the task": 'f"Task: {question}"',
}


@pytest.mark.parametrize("opening", OPENINGS.values(), ids=OPENINGS)
def test_an_opening_message_ahead_of_the_history(holds, opening):
    holds(f"""
        def answer(index, history, question):
            opening = {opening}
            messages = [{{"role": "system", "content": "RULES"}}, {{"role": "user", "content": opening}}, *history]
            return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    """)


def test_turns_are_objects_that_are_given_a_role(holds):
    program = f"""
        from dataclasses import asdict, dataclass, field
        @dataclass
        class Turn:
            role: str
            content: str
        @dataclass
        class Session:
            turns: list = field(default_factory=list)
            def add(self, role, content):
                self.turns.append(Turn(role, content))
        def reply(session: Session):
            return {SEND}messages=[asdict(turn) for turn in session.turns]) «401 warning»
    """
    holds(program, select=["PCH401"])


def test_an_agent_with_no_tools_that_a_script_runs_once(holds):
    program = """
        from pydantic_ai import Agent
        agent = Agent("anthropic:claude-sonnet-4-5", instructions="RULES")
        print(agent.run_sync("Where is my order?").output) «401 note»
    """
    holds(program, select=["PCH401"])
