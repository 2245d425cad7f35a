"""How switches are written. `benchmarks/switches` runs them through their libraries."""

import pytest

from promptlint.fixes.editor import changed, extent
from promptlint.model.source import SourceFile
from tests.fixes.proving import project
from tests.fixes.shapes import USER, system

SONNET, ON_BEDROCK = '"claude-sonnet-4-5"', '"us.anthropic.claude-sonnet-4-5-20250929-v1:0"'
LANGCHAIN = (
    "from langchain.agents import create_agent\nfrom langchain.chat_models import init_chat_model\n"
    "from langchain_anthropic import ChatAnthropic\nfrom langchain_aws import ChatBedrockConverse\n"
    "from langchain_core.prompts import ChatPromptTemplate\n"
)
NODE = f'def node(state):\n    return llm.invoke([{system(repr("Be brief."))}] + state["messages"])\n'
STRANDS = "from strands import Agent\nfrom strands.models import BedrockModel\n"
LLAMA = "from llama_index.core.agent.workflow import FunctionAgent\nfrom llama_index.llms.anthropic import Anthropic\n"
MIDDLEWARE = 'PromptCachingMiddleware(unsupported_model_behavior="ignore")'
AUTO = 'cache_config=CacheConfig(strategy="auto")'


@pytest.fixture
def edited(lint):
    """The program with the edit of its one finding, without spaces and closing commas; or else the finding's help."""

    def edited(code, rule="PCH401", **others):
        files = project({"app.py": code} | {f"{name}.txt": text for name, text in others.items()})
        (finding,) = lint(files, select=[rule]).findings
        if finding.fix is None:
            return finding.help
        source = SourceFile("app.py", files["app.py"].decode())
        return squeezed(changed(source.text, [(*extent(source, span), text) for span, text in finding.fix.edits]))

    return edited


def squeezed(code):
    return "".join(code.split()).replace(",)", ")").replace(",]", "]")


SWITCHES = {
    "litellm": (
        f"import litellm\n\ndef ask(question):\n    litellm.completion({SONNET}, [{system('RULES')}, {USER}])",
        'cache_control_injection_points=[{"location": "message", "role": "system"}]',
    ),
    "agent": (
        f"{LANGCHAIN}agent = create_agent(ChatAnthropic(model={SONNET}), system_prompt=RULES)",
        f"middleware=[Anthropic{MIDDLEWARE}]",
        "from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware",
    ),
    "agent with middleware": (
        f"{LANGCHAIN}from langchain.agents.middleware import ToolRetryMiddleware\n"
        f"create_agent(ChatBedrockConverse(model={ON_BEDROCK}), system_prompt=RULES, "
        "middleware=[ToolRetryMiddleware()])",
        f"middleware=[ToolRetryMiddleware(), Bedrock{MIDDLEWARE}]",
    ),
    "node of a graph": (
        f"{LANGCHAIN}llm = ChatAnthropic(model={SONNET})\n{NODE}",
        'state["messages"], cache_control={"type": "ephemeral"})',
    ),
    "template": (
        f'{LANGCHAIN}prompt = ChatPromptTemplate.from_messages([("system", RULES), ("human", "{{question}}")])\n'
        f'def ask(question):\n    (prompt | ChatAnthropic(model={SONNET})).invoke({{"question": question}})',
        '("system", [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}])',
    ),
    "graph": (
        f"{LANGCHAIN}from langgraph.prebuilt import create_react_agent\n"
        f"create_react_agent(ChatAnthropic(model={SONNET}), [], prompt=RULES)",
        'model_kwargs={"extra_body": {"cache_control": {"type": "ephemeral"}}}',
    ),
    "one of two vendors": (
        f"{LANGCHAIN}from langchain_openai import ChatOpenAI\n"
        f'llm = ChatOpenAI(model="gpt-4o") if open("gpt").read() else ChatAnthropic(model={SONNET})\n{NODE}',
        'ChatOpenAI(model="gpt-4o") if',
        f'ChatAnthropic(model={SONNET}, model_kwargs={{"extra_body"',
    ),
    "text alone": (
        f"{LANGCHAIN}def ask(question: str):\n    ChatAnthropic(model={SONNET}).invoke(RULES + question)",
        '*([{"type": "text", "text": question}] if question.strip() else [])',
    ),
    "pairs that are sent as they are": (
        f'{LANGCHAIN}def ask(question):\n    turns = [("system", RULES), ("user", question)]\n'
        f"    ChatAnthropic(model={SONNET}).invoke(turns)",
        '("system", [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}])',
    ),
    "graph with a model's name": (
        "from langgraph.prebuilt import create_react_agent\n"
        'create_react_agent("anthropic:claude-sonnet-4-5", [search], prompt=RULES)',
        'init_chat_model("anthropic:claude-sonnet-4-5", model_kwargs={"extra_body": {"cache_control":',
        "from langchain.chat_models import init_chat_model",
    ),
    "llama-index agent": (
        f"{LLAMA}FunctionAgent(llm=Anthropic(model={SONNET}), tools=[search], system_prompt=RULES)",
        'additional_kwargs={"extra_body": {"cache_control": {"type": "ephemeral"}}}',
    ),
    "google-adk": (
        "from google.adk.agents import Agent\nfrom google.adk.models.lite_llm import LiteLlm\n"
        f'Agent(name="clerk", model=LiteLlm(model={SONNET}), instruction=RULES)',
        f"LiteLlm(model={SONNET}, cache_control_injection_points=[",
    ),
    "agno": (
        "from agno.agent import Agent\nfrom agno.models.anthropic import Claude\n"
        f"agent = Agent(model=Claude(id={SONNET}), instructions=RULES)",
        'cache_system_prompt=True, request_params={"extra_body": {"cache_control": {"type": "ephemeral"}}})',
    ),
    "agno on Bedrock, which refuses a marker on the request": (
        "from agno.agent import Agent\nfrom agno.models.aws import Claude\n"
        f"agent = Agent(model=Claude(id={ON_BEDROCK}), instructions=RULES)",
        f"Claude(id={ON_BEDROCK}, cache_system_prompt=True)",
    ),
    "pydantic-ai": (
        'from pydantic_ai import Agent\nagent = Agent("anthropic:claude-sonnet-4-5", instructions=RULES)\n'
        'def ask(question):\n    agent.run_sync(question, model_settings={"temperature": 0})',
        '{"temperature": 0, "anthropic_cache_instructions": True}',
    ),
    "pydantic-ai with spread options": (
        'from pydantic_ai import Agent\nagent = Agent("anthropic:claude-sonnet-4-5", instructions=RULES)\n'
        'def ask(question, deps):\n    options = {"deps": deps}\n    agent.run_sync(question, **options)',
        '**options, model_settings={"anthropic_cache_instructions": True}',
    ),
    "claude through openrouter": (
        "from langchain_openai import ChatOpenAI\n"
        f'llm = ChatOpenAI(model="anthropic/claude-sonnet-4.5", base_url="https://openrouter.ai/api/v1")\n{NODE}',
        'extra_body={"cache_control": {"type": "ephemeral"}}',
    ),
    "strands": (
        f"{STRANDS}model = BedrockModel(model_id={ON_BEDROCK})\nAgent(model=model, system_prompt=RULES)",
        f"BedrockModel(model_id={ON_BEDROCK}, {AUTO})",
        "from strands.models import BedrockModel, CacheConfig",
    ),
    "strands with the name of a model": (
        f"from strands import Agent\nMODEL = {ON_BEDROCK}\nAgent(model=MODEL, system_prompt=RULES)",
        f"Agent(model=BedrockModel(model_id=MODEL, {AUTO})",
    ),
}


@pytest.mark.parametrize("name", SWITCHES)
def test_a_framework_gets_its_own_switch(edited, name):
    program, *expected = SWITCHES[name]
    result = edited(program)
    assert all(squeezed(one) in result for one in expected), result


def test_a_pinned_release_gets_the_switch_that_it_has(edited):
    assert 'cache_prompt="default"' in edited(SWITCHES["strands"][0], requirements="strands-agents==1.9.1")
    named = edited(SWITCHES["strands with the name of a model"][0], requirements="strands-agents==1.9.1")
    assert 'BedrockModel(model_id=MODEL,cache_prompt="default")' in named
    assert "needs langchain-aws 1.4.1" in edited(
        SWITCHES["agent with middleware"][0], requirements="langchain_aws==1.4.0"
    )


ANY_VENDOR = 'llm = init_chat_model(os.getenv("MODEL", "anthropic:claude-sonnet-4-5"))'


def test_a_model_that_a_setting_may_replace_with_another_vendors_is_asked_what_it_is(edited):
    result = edited(f"import os\n{LANGCHAIN}{ANY_VENDOR}.bind_tools([])\n{NODE.replace(repr('Be brief.'), 'RULES')}")
    assert "with_prompt_caching(llm).invoke(" in result
    assert result.count("cache_control") == 1  # and so no block has a marker


@pytest.mark.parametrize("made", [ANY_VENDOR, f"llm = ChatAnthropic(model={SONNET})"])
def test_a_fallback_is_given_no_option_of_claudes(edited, made):
    result = edited(f'import os\n{LANGCHAIN}{made}.with_fallbacks([init_chat_model("openai:gpt-4o")])\n{NODE}')
    assert "with_prompt_caching" not in result
    assert '["messages"],cache_control' not in result


def test_a_chain_is_given_no_option_of_its_model(edited):
    template = 'ChatPromptTemplate([("system", RULES), ("placeholder", "{history}")])'
    made = f"chain = {template} | ChatAnthropic(model={SONNET})"
    code = f'{LANGCHAIN}{made}\ndef ask(history):\n    chain.invoke({{"history": history}})'
    assert '"history":history},cache_control=' not in edited(code)


TIMED_AGENT = "from agno.agent import Agent\nagent = Agent(instructions=RULES, add_datetime_to_context=True)\n"


def test_a_frameworks_clock_goes_to_each_message(edited):
    asking = 'def ask(question: str):\n    agent.run(question)\n    agent.print_response(f"Sum up {question}.")'
    result = edited(TIMED_AGENT + asking, rule="PCH101")
    assert "Agent(instructions=RULES)" in result
    assert squeezed(r'run(f"{question}\n\nThe current time is {datetime.now()}.")') in result
    assert squeezed(r'(f"Sum up {question}.\n\nThe current time is {datetime.now()}.")') in result


@pytest.mark.parametrize("use", ["Team(members=[agent])", "agent.run(question.messages)", "agent.run(input='Hello')"])
def test_a_frameworks_clock_stays_if_some_request_would_lose_the_time(edited, use):
    asking = f'def ask(question):\n    agent.run("Hello.")\n    {use}'
    assert "There is no automatic fix" in edited(TIMED_AGENT + asking, rule="PCH101")


@pytest.mark.parametrize("more", ["", ".with_fallbacks([other])"])
def test_stable_text_for_any_vendor_is_marked_only_for_claude(edited, more):
    ask = f"def ask(question):\n    llm.invoke([{system('RULES')}, {USER}])"
    result = edited(f"import os\n{LANGCHAIN}{ANY_VENDOR}{more}\n{ask}")
    assert ("cached_for_claude(RULES,llm)" in result) == (not more)


def test_llama_index_on_a_cloud_gets_no_marker_for_the_whole_request(edited):
    model = f'Anthropic(model={SONNET}, aws_region="us-east-1")'
    assert "no automatic fix" in edited(f"{LLAMA}FunctionAgent(llm={model}, tools=[search], system_prompt=RULES)")


@pytest.mark.parametrize(("model", "is_moved"), [('"gpt-4o"', True), ('os.getenv("MODEL", "gpt-4o")', False)])
def test_a_clock_follows_langchains_history_if_the_model_is_certainly_openais(edited, model, is_moved):
    node = NODE.replace(repr("Be brief."), 'f"{RULES}\\nTime: {datetime.now()}"')
    result = edited(f"import os\n{LANGCHAIN}llm = init_chat_model({model})\n{node}", "PCH101")
    assert ('state["messages"]+[{"role":"system","content":f"Time:{datetime.now()}"}]' in result) == is_moved


def test_claude_behind_a_client_of_openais_api_gets_no_switch_that_the_client_ignores(edited):
    advice = edited(
        "from pydantic_ai import Agent\nfrom pydantic_ai.models.openai import OpenAIChatModel\n"
        f"def ask(question):\n    Agent(OpenAIChatModel({SONNET}), instructions=RULES).run_sync(question)"
    )
    assert advice.startswith("`OpenAIChatModel` sends no marker. Have the gateway add them")


def test_a_bedrock_model_that_a_setting_names_gets_no_option_that_marks_blindly(edited):
    made = f'llm = ChatBedrockConverse(model=os.getenv("MODEL", {ON_BEDROCK}))'
    assert "another vendor's model" in edited(f"import os\n{LANGCHAIN}{made}\n{NODE}")


def test_an_old_litellm_gets_no_marker_that_it_would_hand_to_a_fallback(edited):
    call = f'litellm.completion(model={SONNET}, messages=[{system("RULES")}, {USER}], fallbacks=["gpt-4o"])'
    assert "needs litellm 1.75" in edited(
        f"import litellm\ndef ask(question):\n    {call}", requirements="litellm==1.68.0"
    )
