"""Each SDK and framework in `rules/sinks.toml`, with the switches that add changing text."""

import pytest

PROGRAMS = {
    "Anthropic batches": """
        def run(rows):
            params = {"model": "claude-sonnet-4-5", "system": f"It is {datetime.now()}", "messages": []} «101 error»
            anthropic.Anthropic().messages.batches.create(requests=[{"custom_id": row, "params": params} for row in rows])
    """,
    "OpenAI Responses": """
        def run(question):
            openai.OpenAI().responses.create(model="gpt-4o", instructions=f"It is {datetime.now()}", input=question) «101 error»
    """,
    "Bedrock InvokeModel": """
        import boto3
        def run(messages):
            body = json.dumps({"system": f"It is {datetime.now()}", "messages": messages}) «101 error»
            boto3.client("bedrock-runtime").invoke_model(modelId="anthropic.claude-sonnet-4-5-20250929-v1:0", body=body)
    """,
    "Gemini": """
        from google import genai
        from google.genai import types
        def run(question):
            config = types.GenerateContentConfig(system_instruction=f"It is {datetime.now()}") «101 error»
            genai.Client().models.generate_content(model="gemini-2.5-pro", contents=question, config=config)
    """,
    "LiteLLM": """
        import litellm
        def run():
            litellm.completion("gpt-4o", [{"role": "system", "content": f"It is {datetime.now()}"}]) «101 error»
    """,
    "a raw HTTP body": """
        import httpx
        def run(messages):
            body = {"model": "claude-sonnet-4-5", "system": f"It is {datetime.now()}", "messages": messages} «101 error»
            httpx.post("https://api.anthropic.com/v1/messages", json=body)
    """,
    "a LangChain chain": """
        from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
        from langchain_openai import ChatOpenAI
        prompt = ChatPromptTemplate.from_messages([("system", "It is {at}."), MessagesPlaceholder("turns")]) «101 error»
        chain = prompt | ChatOpenAI(model="gpt-4o")
        def run(turns):
            return chain.invoke({"at": datetime.now(), "turns": turns})
    """,
    "LangChain partials, fixed and callable": """
        from langchain_core.prompts import ChatPromptTemplate
        fixed = ChatPromptTemplate.from_messages([("system", "It is {at}.")]).partial(at=datetime.now()) «101 note»
        fresh = ChatPromptTemplate.from_messages([("system", "Now {at}.")]).partial(at=datetime.now) «101 error»
        def run(llm):
            return (fixed | llm).invoke({}), (fresh | llm).invoke({})
    """,
    "LangGraph": """
        from langgraph.prebuilt import create_react_agent
        def build(tools):
            return create_react_agent("openai:gpt-4o", tools, prompt=f"It is {datetime.now()}") «101»
    """,
    "a LangGraph node": """
        from langchain_core.messages import SystemMessage
        def node(state, model):
            return model.invoke([SystemMessage(f"It is {datetime.now()}")] + state["messages"]) «101 error»
    """,
    "LangChain's dynamic prompt": """
        from langchain.agents.middleware import dynamic_prompt
        @dynamic_prompt
        def text(request):
            return f"It is {datetime.now()}" «101 error»
    """,
    "pydantic-ai": """
        from pydantic_ai import Agent
        agent = Agent("openai:gpt-4o", instructions="Be brief.")
        @agent.instructions
        def clock():
            return f"It is {datetime.now()}" «101 error»
    """,
    "OpenAI Agents, with a callable": """
        from agents import Agent
        def text(context, agent):
            return f"It is {datetime.now()}" «101 error»
        agent = Agent(name="helper", instructions=text)
    """,
    "OpenAI Agents, built at import": """
        from agents import Agent, Runner
        agent = Agent(name="helper", instructions=f"It is {datetime.now()}") «101 note»
        async def run(question):
            return await Runner.run(agent, question)
    """,
    "Strands": """
        from strands import Agent
        def build():
            return Agent(system_prompt=f"It is {datetime.now()}") «101»
    """,
    "LlamaIndex": """
        from llama_index.core.llms import ChatMessage, MessageRole
        from llama_index.llms.openai import OpenAI
        def run():
            OpenAI(model="gpt-4o").chat([ChatMessage(role=MessageRole.SYSTEM, content=f"It is {datetime.now()}")]) «101 error»
    """,
    "the Claude Agent SDK": """
        from claude_agent_sdk import ClaudeAgentOptions
        def build():
            text = {"type": "preset", "preset": "claude_code", "exclude_dynamic_sections": True}
            text["append"] = f"It is {datetime.now()}" «101»
            return ClaudeAgentOptions(system_prompt=text)
    """,
    "Google ADK": """
        from google.adk.agents import LlmAgent
        def build():
            return LlmAgent(model="gemini-2.5-pro", instruction=f"It is {datetime.now()}") «101»
    """,
    "Google ADK, with a static instruction": """
        from google.adk.agents import LlmAgent
        def build():
            return LlmAgent(model="gemini-2.5-pro", static_instruction="RULES", instruction=f"It is {datetime.now()}")
    """,
    "CrewAI's date": """
        from crewai import Agent
        day = Agent(role="Clerk", goal="Help", backstory="Kind", inject_date=True) «102»
        minute = Agent(role="Porter", goal="Carry", backstory="Strong", inject_date=True, date_format="%H:%M") «101»
    """,
    "agno's clock": """
        from agno.agent import Agent
        first = Agent(instructions=["Be brief."], add_datetime_to_context=True) «101 error»
        second = Agent(instructions=["Be kind."], add_datetime_to_context=True, datetime_format="%Y-%m-%d") «102»
        third = Agent(system_message="Be quick.", add_datetime_to_context=True)
        fourth = Agent(instructions=["Be fair."], add_memories_to_context=True) «104 note»
    """,
    "instructor": """
        import instructor
        client = instructor.from_provider("openai/gpt-4o")
        def run(shape):
            client.create(response_model=shape, messages=[{"role": "system", "content": f"It is {datetime.now()}"}]) «101»
    """,
    "DSPy": '''
        import dspy
        class Answer(dspy.Signature):
            """Answer briefly."""
        def build():
            return dspy.Predict(Answer.with_instructions(f"It is {datetime.now()}")) «101»
    ''',
    "an agent with type arguments": """
        import pydantic_ai
        def build(settings):
            options = {"instructions": f"It is {datetime.now()}"} «101»
            return pydantic_ai.Agent[Deps, str](**options)
    """,
    "pydantic-ai marks its literal instructions, ahead of a function's": """
        from pydantic_ai import Agent
        agent = Agent("anthropic:claude-sonnet-4-5", instructions="RULES", model_settings={"anthropic_cache_instructions": True})
        @agent.instructions
        def clock():
            return f"It is {datetime.now()}" «101 note»
    """,
    "an agent that is run once, on a model that matches token by token": """
        from pydantic_ai import Agent
        def ask(question):
            return Agent("openai:gpt-4o", instructions=f"RULES It is {datetime.now()}").run_sync(question) «101 note»
    """,
    "instructor renders messages with a context": """
        import instructor
        def run(shape):
            messages = [{"role": "system", "content": "It is {{ at }}."}] «101»
            instructor.from_provider("openai/gpt-4o").create(response_model=shape, messages=messages, context={"at": datetime.now()})
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_prefix_is_read(holds, name):
    holds(PROGRAMS[name])
