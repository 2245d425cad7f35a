"""What makes an agent's bill: its tools, its schema, its history, its state and its framework's switches."""

import pytest

TOOLS = """
        TOOLS = [{"name": "look_up", "description": "Finds an order."}, {"name": "refund", "description": "Pays back."}]
        def send(tools, question):
            return openai.OpenAI().responses.create(model="gpt-4.1", tools=tools, instructions="RULES", input=question)
"""
GEMINI = """
        from google import genai
        from google.genai.types import CreateCachedContentConfig, GenerateContentConfig
        client = genai.Client()
        def make():
            return client.caches.create(model="gemini-2.5-flash", config=CreateCachedContentConfig(system_instruction="RULES")) MARK
        def ask(question, name):
            return client.models.generate_content(model="gemini-2.5-flash", contents=question, config={"cached_content": name})
"""
FRESH, KEPT = GEMINI.replace("MARK", "«408 warning»"), GEMINI.replace("MARK", "")
GRAPH = """
        from langchain_openai import ChatOpenAI
        from langgraph.graph import StateGraph
        from langgraph.types import Command
        llm, graph = ChatOpenAI(model="gpt-4.1"), StateGraph(dict)
        graph.add_node("first", first)
        graph.add_node("second", second)
"""

PROGRAMS = {
    "tools filtered in a loop": TOOLS + """
        def chat(question):
            chosen = []
            for tool in TOOLS:
                if tool["name"] in question.lower(): «106 warning»
                    chosen.append(tool)
            return send(chosen, question)
    """,
    "tools filtered by a helper, on what a model made of the question": TOOLS + """
        from acme import classify
        def relevant(topics):
            return [tool for tool in TOOLS if tool["name"] in topics] «106 warning»
        def chat(question):
            return send(relevant(classify(question)), question)
    """,
    "tools filtered by a function": TOOLS + """
        def chat(question):
            return send(list(filter(lambda tool: tool["name"] in question, TOOLS)), question) «106 warning»
    """,
    "tools looked up by the names that a search gives": TOOLS + """
        BY_NAME = {tool["name"]: tool for tool in TOOLS}
        def chat(question, index):
            return send([BY_NAME[hit.id] for hit in index.similarity_search(question)], question) «106 warning»
    """,
    "the tools that best match the question": TOOLS + """
        from acme import likeness
        def chat(question):
            return send(sorted(TOOLS, key=lambda tool: likeness(tool, question))[:1], question) «106 warning»
    """,
    "tools whose words are in the question": TOOLS + """
        def chat(question):
            return send([tool for tool in TOOLS if any(word in question for word in tool["name"].split())], question) «106 warning»
    """,
    "a clock in a class that is made for each call": """
        from pydantic import Field, create_model
        def ask(question):
            shape = create_model("Answer", day=(str, Field(description=f"A day after {datetime.now()}"))) «101 error»
            return openai.OpenAI().responses.parse(model="gpt-4.1", instructions="RULES", input=question, text_format=shape)
    """,
    "a helper marks the history in a way that is not followed": """
        def marked(turns):
            for turn in filter(is_user, reversed(turns)):
                turn["content"] = [*turn["content"], {"cachePoint": {"type": "default"}}]
            return turns
        def chat(client, messages):
            system = [{"text": "RULES"}, {"cachePoint": {"type": "default"}}]
            return client.converse(modelId="anthropic.claude-sonnet-4-5-20250929-v1:0", system=system, messages=marked(messages))
    """,
    "a method marks the newest result, and another sends the turns": """
        class Operator:
            def __init__(self):
                self.messages = []
            def add(self, action):
                action.results[-1]["cache_control"] = {"type": "ephemeral"}
                self.messages += [{"role": "user", "content": action.results}]
            def send(self, messages):
                system = [{"type": "text", "text": "RULES", "cache_control": {"type": "ephemeral"}}]
                return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=messages)
    """,
    "tools told apart by identity": TOOLS + """
        def chat(question, registry):
            known = {id(tool) for tool in TOOLS}
            return send([*TOOLS, *[tool for tool in registry.tools if id(tool) not in known]], question)
    """,
    "a helper gives both the messages and the tools": TOOLS + """
        from acme import prepare
        def chat():
            text, tools = prepare(input(), TOOLS)
            return send(tools, text)
    """,
    "a record whose schema is a list is no tool": TOOLS + """
        def record(steps):
            return {"name": "A recording", "description": f"Made at {datetime.now()}", "input_schema": [], "steps": steps}
    """,
    "tools that a search gives": TOOLS + """
        def chat(question, tool_retriever):
            return send(tool_retriever.invoke(question), question) «106 warning»
    """,
    "one of two fixed sets of tools": TOOLS + """
        def chat(question):
            return send(TOOLS if "refund" in question else TOOLS[:1], question) «106 note»
    """,
    "tools filtered by a setting": TOOLS + """
        def chat(question):
            return send([tool for tool in TOOLS if tool["name"] in os.environ["TOOLS"]], question)
    """,
    "a proxy converts the tools that it is sent": TOOLS + """
        from flask import request
        def chat(question):
            return send([{"name": tool["name"]} for tool in request.json["tools"] if tool["type"] == "function"], question)
    """,
    "a proxy passes on tools if it is sent any": TOOLS + """
        from flask import request
        def chat(question):
            given = request.json["functions"]
            return send(given if len(given) > 0 else None, question)
    """,
    "a cache from a helper, for each request": FRESH + """
        def answer(question):
            return ask(question, make().name)
    """,
    "a cache for each pass of a loop": FRESH + """
        def answer(questions):
            for question in questions:
                cache = make()
                ask(question, cache.name)
    """,
    "a cache made at import": KEPT + """
        CACHE = make()
        def answer(question):
            return ask(question, CACHE.name)
    """,
    "a cache made ahead of a loop": KEPT + """
        def answer(questions):
            cache = make()
            for question in questions:
                ask(question, cache.name)
    """,
    "a cache made ahead of a comprehension": KEPT + """
        def answer(questions):
            cache = make()
            return [ask(question, cache.name) for question in questions]
    """,
    "a cache that two calls share": KEPT + """
        def answer(question):
            cache = make()
            return ask(question, cache.name), ask("Sum it up.", cache.name)
    """,
    "a cache made when it is first wanted": KEPT + """
        class Desk:
            def __init__(self):
                self.cache = None
            def answer(self, question):
                if self.cache is None:
                    self.cache = make()
                return ask(question, self.cache.name)
    """,
    "a cache for each document": KEPT + """
        CACHES = {}
        def answer(key, question):
            if key not in CACHES:
                CACHES[key] = make()
            return ask(question, CACHES[key].name)
    """,
    "a cache in a memoised function": KEPT + """
        import functools
        @functools.cache
        def kept():
            return make().name
        def answer(question):
            return ask(question, kept())
    """,
    "a clock in the schema of a class that each call defines": """
        from pydantic import BaseModel, Field
        def ask(question):
            class Answer(BaseModel):
                day: str = Field(description=f"A day after {datetime.now()}") «101 error»
            return openai.OpenAI().responses.parse(model="gpt-4.1", instructions="RULES", input=question, text_format=Answer)
    """,
    "a random value in a schema that a class is merged into": """
        def ask(question):
            shape = {"type": "json_schema", "name": f"answer_{uuid.uuid4()}", "schema": {"type": "object"}} «103 error»
            return openai.OpenAI().responses.create(model="gpt-4.1", instructions="RULES", input=question, text={"format": shape})
    """,
    "Gemini's schema is not known to be in the prefix": """
        from google import genai
        def ask(question):
            config = {"system_instruction": "RULES", "response_schema": {"type": "object", "description": f"At {datetime.now()}"}}
            return genai.Client().models.generate_content(model="gemini-2.5-pro", contents=question, config=config)
    """,
    "a clock in a tool that is made for each call": """
        from langchain_core.tools import StructuredTool
        from langchain_openai import ChatOpenAI
        def book(day: str): ...
        def ask(question):
            tool = StructuredTool.from_function(book, description=f"Books a day after {datetime.now()}") «101 error»
            return ChatOpenAI(model="gpt-4.1").bind_tools([tool]).invoke([("system", "RULES"), ("user", question)])
    """,
    "tools from a function and a class fill the floor": '''
        from langchain_anthropic import ChatAnthropic
        from pydantic import BaseModel, Field
        class Refund(BaseModel):
            reason: str = Field(description="RULES")
        def ask(question):
            return ChatAnthropic(model="claude-sonnet-4-5").bind_tools([Refund]).invoke([("system", "Be brief."), ("user", question)]) «401»
    ''',
    "instructions that change, ahead of a history that the server holds": """
        def chat(questions, index):
            last = None
            for question in questions:
                found = index.similarity_search(question)
                text = f"RULES {found}" «104 warning»
                last = openai.OpenAI().responses.create(model="gpt-4.1", instructions=text, input=question, previous_response_id=last).id
    """,
    "the same instructions with no history lose nothing": """
        def chat(question, index):
            text = f"RULES {index.similarity_search(question)}" «104 note»
            return openai.OpenAI().responses.create(model="gpt-4.1", instructions=text, input=question, previous_response_id=None)
    """,
    "a thread with no marker": """
        def chat(question, last):
            return anthropic.Anthropic().beta.messages.create( «401 warning»
                model="claude-sonnet-5-5", system="Be brief.", messages=[{"role": "user", "content": question}],
                thread={"type": "continue", "previous_message_id": last})
    """,
    "a node reads a clock that another stored": """
        def first(state):
            return Command(update={"stamp": datetime.now().isoformat()}, goto="second")
        def second(state):
            return {"messages": [llm.invoke([("system", f"At {state.get('stamp')}. RULES"), *state["messages"]])]} «101 error»
    """ + GRAPH,
    "a node changes a state that is an object": """
        from pydantic import BaseModel
        class State(BaseModel):
            kb: str = ""
            messages: list = []
        def first(state: State, store):
            state.kb = str(store.similarity_search(state.messages[-1].content))
            return state
        def second(state: State):
            return {"messages": [llm.invoke([("system", f"{state.kb} RULES"), *state.messages])]} «104 warning»
    """ + GRAPH,
    "a graph is started with a clock": """
        def first(state):
            return {}
        def second(state):
            return llm.invoke([("system", f"At {state['stamp']}. RULES"), *state["messages"]]) «101 error»
    """ + GRAPH + """
        app = graph.compile()
        def run(question):
            return app.invoke({"stamp": datetime.now(), "messages": [question]})
    """,
    "a node stores stable text": """
        def first(state):
            return {"kb": "We ship on Mondays."}
        def second(state):
            return llm.invoke([("system", f"{state['kb']} RULES"), *state["messages"]])
    """ + GRAPH,
    "a template that is formatted for a model out of sight": """
        from langchain_core.prompts import ChatPromptTemplate
        PROMPT = ChatPromptTemplate.from_messages([("system", "At {stamp}. RULES"), ("user", "{question}")]) «101 error»
        def ask(gateway, question):
            return gateway.push(PROMPT.format_messages(stamp=datetime.now(), question=question))
    """,
    "a template is formatted with a value that only its name makes suspect": """
        from langchain_core.prompts import ChatPromptTemplate
        PROMPT = ChatPromptTemplate.from_messages([("system", "Opening time: {current_time}. RULES"), ("user", "{question}")])
        def ask(gateway, question):
            return gateway.push(PROMPT.format_messages(current_time="nine", question=question))
    """,
    "one message's template, formatted": """
        from langchain_core.prompts import SystemMessagePromptTemplate
        from langchain_openai import ChatOpenAI
        OPENING = SystemMessagePromptTemplate.from_template("At {stamp}. RULES") «101 error»
        def ask(question):
            return ChatOpenAI(model="gpt-4.1").invoke([OPENING.format(stamp=datetime.now()), ("user", question)])
    """,
    "a chain that retrieves ahead of its template": """
        from langchain_core.prompts import ChatPromptTemplate
        from langchain_core.runnables import RunnablePassthrough
        from langchain_openai import ChatOpenAI
        from store import retriever
        PROMPT = ChatPromptTemplate.from_messages([("system", "{kb} RULES"), ("user", "{asked}")]) «104»
        chain = {"kb": retriever, "asked": RunnablePassthrough()} | PROMPT | ChatOpenAI(model="gpt-4.1")
        def ask(question):
            return chain.invoke(question)
    """,
    "options that are always added may hold a marker": """
        def ask(question, extras):
            turns = [{"role": "user", "content": question}]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system="RULES", messages=turns, **extras)
    """,
    "options that may be added, in two spellings": """
        def ask(question, extras):
            request = {"model": "claude-sonnet-4-5", "system": "RULES", "messages": [{"role": "user", "content": question}]}
            if extras:
                request.update(extras)
            return anthropic.Anthropic().messages.create(**request) «401 warning»
        def ask_again(question, extras):
            turns = [{"role": "user", "content": question}]
            return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system="Again. RULES", messages=turns, **(extras or {})) «401 warning»
    """,
    "a URL that nothing sets is no gateway": """
        def ask(question):
            client = anthropic.Anthropic(base_url=os.getenv("CLAUDE_URL"))
            return client.messages.create(model="claude-sonnet-4-5", system="RULES", messages=[{"role": "user", "content": question}]) «401»
    """,
    "a switch for one agent is none for the next": """
        from langchain.agents import create_agent
        from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
        cached = create_agent("anthropic:claude-sonnet-4-5", [], system_prompt="RULES", middleware=[AnthropicPromptCachingMiddleware()])
        plain = create_agent("anthropic:claude-sonnet-4-5", [], system_prompt="Sell. RULES") «401»
    """,
    "a switch that leaves the history out": """
        from agno.agent import Agent
        from agno.models.anthropic import Claude
        agent = Agent(model=Claude(id="claude-sonnet-4-5", cache_system_prompt=True), instructions="RULES") «407 warning»
    """,
    "a switch of another provider": """
        from pydantic_ai import Agent
        agent = Agent("bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0", instructions="RULES", model_settings={"anthropic_cache": True})
        def ask(question):
            return agent.run_sync(question) «401 warning»
    """,
    "a switch that is set by the configuration": """
        from strands import Agent
        from strands.models import BedrockModel
        def build(settings):
            return Agent(BedrockModel(cache_config=settings.caching), system_prompt="RULES")
    """,
    "a router's deployment has the switch": """
        from litellm import Router
        POINTS = [{"location": "message", "role": "system"}]
        router = Router(model_list=[
            {"model_name": "fast", "litellm_params": {"model": "anthropic/claude-haiku-4-5"}},
            {"model_name": "smart", "litellm_params": {"model": "anthropic/claude-sonnet-4-5", "cache_control_injection_points": POINTS}}])
        def ask(question):
            return router.completion(model="smart", messages=[{"role": "system", "content": "RULES"}, {"role": "user", "content": question}])
    """,
    "a later system message stays in place on a model that takes it": """
        from langchain_aws import ChatBedrockConverse
        def ask(history, question):
            turns = [("system", "RULES"), *history, ("user", question), ("system", f"At {datetime.now()}")]
            return ChatBedrockConverse(model="us.anthropic.claude-opus-4-8").invoke(turns, cache_control={"type": "ephemeral"})
    """,
    "ChatBedrock calls Converse when it is told to, and so does a provider's name": """
        from langchain.chat_models import init_chat_model
        from langchain_aws import ChatBedrock
        MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
        def ask(question):
            system = [{"type": "text", "text": "RULES"}, {"cachePoint": {"type": "default"}}]
            ChatBedrock(model=MODEL, beta_use_converse_api=True).invoke([("system", system), ("user", question)])
            llm = init_chat_model(MODEL, model_provider="bedrock_converse")
            llm.invoke([("system", "RULES"), ("user", question)], cache_control={"type": "ephemeral"})
    """,
    "LiteLLM's switch, under another framework": """
        from agents import Agent, ModelSettings
        from agents.extensions.models.litellm_model import LitellmModel
        settings = ModelSettings(extra_args={"cache_control_injection_points": [{"location": "message", "index": -1}]})
        agent = Agent(name="desk", model=LitellmModel("anthropic/claude-sonnet-4-5"), instructions="RULES", model_settings=settings)
    """,
    "Converse's marker on the client that calls InvokeModel": """
        from langchain_aws import ChatBedrock
        def ask(question):
            system = [{"type": "text", "text": "RULES"}, {"cachePoint": {"type": "default"}}] «403 error»
            return ChatBedrock(model="us.anthropic.claude-sonnet-4-5-20250929-v1:0").invoke([("system", system), ("user", question)])
    """,
}  # fmt: skip


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_request_is_judged(holds, name):
    holds(PROGRAMS[name], select=("PCH1", "PCH2", "PCH401", "PCH402", "PCH403", "PCH407", "PCH408"))


def test_the_plan_for_a_clock_takes_in_the_message_that_another_branch_picks(holds):
    program = """
        def ask(question, persona, is_group):
            system = f"{persona} It is {datetime.now()}." if persona else "Be brief." «101»
            asked = f"The group asks: {question} RULES" if is_group else f"One asks: {question} RULES"
            return openai.OpenAI().responses.create(model="gpt-4.1", instructions=system, input=asked)
    """
    [finding] = [one for one in holds(program, select=["PCH1"]).findings if one.code == "PCH101"]
    assert ("interpolation", 4) in {(step.role, step.span.line) for step in finding.trace}


def test_a_call_of_which_nothing_is_known_is_counted_as_not_read(lint):
    report = lint("import openai\ndef ask(options):\n    openai.OpenAI().chat.completions.create(**options.load())\n")
    assert (report.calls, report.calls_not_read) == (1, 1)


@pytest.mark.parametrize(("result", "level"), [("a + b", "note"), ("open(a).read()", "warning")])
def test_an_agent_whose_tools_say_little_may_stay_under_the_floor(holds, result, level):
    program = f"""
        from langchain.agents import create_agent
        def work(a, b):
            "Does the work."
            return {result}
        def build():
            return create_agent(os.getenv("MODEL", "claude-haiku-4-5"), tools=[work], system_prompt="Help.") «401 {level}»
    """
    holds(program, select=["PCH4"])


@pytest.mark.parametrize("extra", ["None", "extra_body"])
def test_a_body_that_nothing_is_seen_to_fill_hides_no_marker(holds, extra):
    program = f"""
        def ask(question, extra_body=None):
            turns = [{{"role": "user", "content": question}}]
            send = anthropic.Anthropic().messages
            return send.create(model="claude-sonnet-4-5", system="RULES", messages=turns, extra_body={extra}) «401»
    """
    holds(program, select=["PCH4"])


def test_stable_text_leaves_a_message_that_the_framework_sends_as_one_block(holds):
    report = holds("""
        from claude_agent_sdk import query
        def triage(question):
            return query(prompt=f"Ticket: {question}\\n\\nRULES") «201»
    """)
    assert report.findings[0].help.startswith("Move the stable text to the system prompt.")
    assert report.findings[0].fix is None


@pytest.mark.parametrize("setting, mark", [("anthropic_cache_instructions", ""), ("anthropic_cache_messages", "«402»")])
def test_a_run_adds_to_the_instructions_of_its_agent(holds, setting, mark):
    program = f"""
        from pydantic_ai import Agent
        agent = Agent("anthropic:claude-sonnet-4-5", instructions="RULES", model_settings={{"{setting}": True}})
        async def ask(question):
            return await agent.run(question, instructions="Be brief.") {mark}
    """
    holds(program, select=["PCH302", "PCH402", "PCH407"])


def test_a_line_of_a_batch_needs_no_system_message(holds):
    holds("""
        def lines(questions):
            for question in questions:
                yield {"custom_id": "a", "body": {"model": "gpt-4.1", "messages": [{"role": "user", "content": f"{question}\\nRULES"}]}} «201»
    """)


def test_state_passes_along_a_sequence_of_nodes(holds):
    holds("""
        from langgraph.graph import StateGraph
        def stamp(state):
            return {"stamp": datetime.now()}
        def say(state):
            prompt = f"At {state['stamp']}. RULES" «101»
            openai.OpenAI().responses.create(model="gpt-4.1", instructions=prompt, input=state["messages"])
        StateGraph(dict).add_sequence([stamp, say])
    """)
