"""Which model a request goes to. A name that ends in `?` is only the default."""

import pytest

from promptlint.cli.shared import open_project
from promptlint.run import engine

OPENING = "Answer briefly, cite the handbook, and never promise a refund. " * 10
ASK = f"""
import os, openai
def ask(model, question):
    return openai.OpenAI().chat.completions.create(model=model, messages=[{{"role": "system", "content": "{OPENING}"}}])
"""
TURNS = f'[("system", "{OPENING}"), ("user", "Hello.")]'
# With a second vendor's model in the settings, only the setting that is read can decide.
OTHER = "JUDGE_MODEL=claude-opus-4-5\nSMALL_MODEL=gpt-4o-mini\n"


def app(code, **files):
    return {"app.py": code, **{name.replace("_", "."): text for name, text in files.items()}}


CASES = {
    "a settings class": (ASK + """
from pydantic import Field
from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    chat_model: str = Field(default="gpt-4.1")
def main(): ask(Settings().chat_model, input())
""", ["gpt-4.1?"]),
    "a member of an enum": (ASK + """
from enum import Enum
class Model(str, Enum):
    SMALL = "gpt-4o-mini"
    LARGE = "gpt-4.1"
def main(model: Model = Model.LARGE): ask(model.value, input())
""", ["gpt-4.1?"]),
    "the configuration of a run": (f"""
from agents import Agent, RunConfig, Runner
def main(question): Runner.run(Agent(instructions="{OPENING}"), question, run_config=RunConfig(model="gpt-4.1"))
""", ["gpt-4.1"]),
    "one of a table": (ASK + """
MODELS = {"large": "gpt-4.1", "small": "gpt-4o-mini"}
def main(size): ask(MODELS[size], input())
""", ["gpt-4o-mini?"]),
    "a settings class and its example": (app(ASK + """
from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    chat_model: str
def main(): ask(Settings().chat_model, input())
""", _env_example=f"{OTHER}APP_CHAT_MODEL='gpt-4.1' # cheap\n"), ["gpt-4.1?"]),
    "the environment's example": (app(ASK + 'def main(): ask(os.environ["CHAT_MODEL"], input())', _env_example=f"{OTHER}# CHAT_MODEL=gpt-4.1\n"), ["gpt-4.1?"]),
    "a file of real secrets is not read": (app(ASK + 'def main(): ask(os.getenv("CHAT_MODEL"), input())', _env="CHAT_MODEL=gpt-4.1\n"), [None]),
    "argparse": (ASK + """
import argparse
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--judge-model", default="gpt-4o-mini")
    parser.add_argument("-m", "--chat-model", default="gpt-4.1")
    ask(parser.parse_args().chat_model, input())
""", ["gpt-4.1?"]),
    "click": (ASK + """
import click
@click.command()
@click.option("--judge-model", default="gpt-4o-mini")
@click.option("--model", default="gpt-4.1")
def main(judge_model, model): ask(model, input())
""", ["gpt-4.1?"]),
    "typer": (ASK + """
import typer
def main(model: str = typer.Option("gpt-4.1", help="The model")): ask(model, input())
""", ["gpt-4.1?"]),
    "a configuration file that a library loads": (app(ASK + """
from acme import config
def main(): ask(config.load()["model"], input())
""", config_yaml="embedding:\n  model: text-embedding-3-small\nllm:\n  model: gpt-4.1\n"), ["gpt-4.1?"]),
    "of two vendors in the settings, the client's own": (app(ASK.replace("OpenAI()", 'OpenAI(base_url=os.environ["URL"])'), _env_example=OTHER), ["gpt-4o-mini?"]),
    "no guess for another vendor's server": (app(ASK.replace("OpenAI()", 'OpenAI(base_url="https://api.acme.ai/v1")'), _env_example=OTHER), [None]),
    "a catalogue in another module": (app(ASK, catalogue_py='OFFERED = ["claude-opus-4-5", "gpt-4.1"]'), ["gpt-4.1?"]),
    "a guess that has a cache comes first": (app(ASK + 'OLD = "gpt-3.5-turbo"', catalogue_py='OFFERED = ["gpt-4.1"]'), ["gpt-4.1?"]),
    "a name that is only compared with": (app(ASK, limits_py='def is_old(name): return name == "gpt-4.1" or name.startswith("gpt-4o")'), [None]),
    "a model that is meant for another client": (ASK + 'def main(): ask("claude-sonnet-4-5", input())', [None]),
    "a client that is pointed at a gateway": (ASK.replace("model=model", 'model="claude-sonnet-4-5"'), ["claude-sonnet-4-5"]),
    "a branch that Claude does not take": (f"""
import litellm
def ask(model):
    if "claude" in model:
        return None
    return litellm.completion(model=model, messages=[{{"role": "system", "content": "{OPENING}"}}])
def main(cheap): ask("gpt-4.1" if cheap else "claude-sonnet-4-5")
""", ["gpt-4.1"]),
    "a body that is posted to a configured URL": (f"""
import os, requests
def ask(): requests.post(os.environ["URL"], json={{"model": "gpt-4.1", "messages": [{{"role": "system", "content": "{OPENING}"}}]}})
""", ["gpt-4.1"]),
    "a route and a setting": ("""
import litellm, os
def ask(turns): litellm.completion(f"anthropic/{os.getenv('NAME', 'claude-sonnet-4-5')}", turns)
""", ["anthropic/claude-sonnet-4-5?"]),
    "an error message": (ASK + """
def pick(tier): return "gpt-4.1" if tier else "Error: no model is set"
def main(tier): ask(pick(tier), input())
""", ["gpt-4.1"]),
    "a router's alias": ("""
from litellm import Router
router = Router([{"model_name": "gpt-4o", "litellm_params": {"model": "bedrock/amazon.nova-pro-v1:0"}}])
def ask(turns): router.completion(model="gpt-4o", messages=turns)
""", ["bedrock/amazon.nova-pro-v1:0"]),
    "an alias of a router whose list is not known": ("""
from litellm import Router
def ask(turns, config): Router(model_list=config.models).completion(model="gpt-4o", messages=turns)
""", [None]),
    "a configurable model": (f"""
from langchain.chat_models import init_chat_model
def ask(): init_chat_model("gpt-4o", configurable_fields="any").invoke({TURNS}, config={{"configurable": {{"model": "gpt-4.1"}}}})
""", ["gpt-4.1"]),
    "a configuration that need not hold a model": (f"""
from langchain_openai import ChatOpenAI
def ask(config): ChatOpenAI(model="gpt-4.1").invoke({TURNS}, config=config)
""", ["gpt-4.1"]),
    "a factory of several vendors' models": (f"""
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
def make(vendor): return ChatOpenAI(model="gpt-4.1") if vendor == "openai" else ChatAnthropic(model="claude-sonnet-4-5")
def ask(vendor): make(vendor).invoke({TURNS})
""", ["claude-sonnet-4-5", "gpt-4.1"]),
    "a table of several vendors' clients": (f"""
import anthropic, openai
FALLBACKS = ["claude-sonnet-4-5", "gpt-4.1"]
def ask(vendor, model):
    client = {{"a": anthropic.Anthropic, "o": openai.OpenAI}}.get(vendor)()
    client.chat.completions.create(model=model, messages={TURNS})
""", ["gpt-4.1?"]),
    "a function that a test puts in a variable": ("""
import anthropic, instructor, time
FALLBACKS = ["claude-sonnet-4-5", "gpt-4.1"]
client = instructor.from_anthropic(anthropic.Anthropic()) if open("vendor").read() else None
def to_claude(model, text): print(text)
def to_other(model, text):
    client.chat.completions.create(model=model, messages=[{"role": "system", "content": text}, {"role": "user", "content": input()}])
def ask(vendor, model):
    if vendor in ("anthropic", "bedrock"):
        send = to_claude
    else:
        send = to_other
    send(model, "You are a clerk. " * 400 + str(time.time()))
""", ["gpt-4.1?"]),
    "a cloud's ID that is meant for another client": (f"""
import openai
FALLBACKS = ["gpt-4.1"]
NAME = "anthropic.claude-sonnet-4-5-20250929-v1:0"
def ask(): openai.OpenAI().chat.completions.create(model=NAME, messages={TURNS})
""", ["gpt-4.1?"]),
    "a model that is handed in": (f"""
from langchain_anthropic import ChatAnthropic
class Desk:
    def __init__(self, llm): self.llm = llm
    def ask(self): return self.llm.invoke({TURNS})
def main(): Desk(ChatAnthropic(model="claude-sonnet-4-5")).ask()
""", ["claude-sonnet-4-5"]),
    "a model that is handed to a chain": (f"""
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
def ask(llm): return (ChatPromptTemplate.from_messages({TURNS}) | llm).invoke({{}})
def main(): ask(ChatOpenAI(model="gpt-4.1"))
""", ["gpt-4.1"]),
    "a framework's own default": ('from strands import Agent\nAgent(system_prompt="Be brief.")', ["global.anthropic.claude-sonnet-4-6?"]),
    "xAI's SDK": ("""
from xai_sdk import Client
from xai_sdk.chat import system
def ask(): Client().chat.create(model="grok-4.5", messages=[system("Be brief.")])
""", ["grok-4.5"]),
    "Mirascope": ("""
from mirascope import llm
@llm.call("openai/gpt-4.1")
def ask(question): return [llm.messages.system("Be brief."), llm.messages.user(question)]
""", ["openai/gpt-4.1"]),
    "vLLM": ('from vllm import LLM\ndef ask(rows): LLM("Qwen/Qwen3-8B").generate([f"Sum up {row}" for row in rows])', ["Qwen/Qwen3-8B"]),
    "Haystack": ("""
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
def ask(): OpenAIChatGenerator(model="gpt-4.1").run([ChatMessage.from_system("Be brief.")])
""", ["gpt-4.1"]),
    "AutoGen": ("""
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
AssistantAgent("desk", OpenAIChatCompletionClient(model="gpt-4.1"), system_message="Be brief.")
""", ["gpt-4.1"]),
    "smolagents": ('from smolagents import CodeAgent, LiteLLMModel\nCodeAgent([], LiteLLMModel(model_id="gpt-4.1"), instructions="Be brief.")', ["gpt-4.1"]),
    "Semantic Kernel": ("""
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
ChatCompletionAgent(service=OpenAIChatCompletion(ai_model_id="gpt-4.1"), instructions="Be brief.")
""", ["gpt-4.1"]),
    "a line of a batch": ("""
def line(row):
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": row}]
    return {"custom_id": row, "url": "/v1/chat/completions", "body": {"model": "gpt-4.1", "messages": turns}}
""", ["gpt-4.1"]),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_the_model_is_found(write, name):
    files, expected = CASES[name]
    scope, settings = open_project([write(app(files) if isinstance(files, str) else files)])
    layouts = engine.analyse(scope.project, settings).layouts
    assert sorted({one.model and one.model + "?" * one.model_is_default for one in layouts}, key=str) == expected


def layout_of(write, program):
    scope, settings = open_project([write(app(program))])
    (layout,) = engine.analyse(scope.project, settings).layouts
    return layout


@pytest.mark.parametrize(
    ("module", "platform"), [("anthropic", "anthropic"), ("aws", "bedrock"), ("vertexai.claude", "vertex")]
)
def test_the_module_of_agnos_claude_says_who_serves_it(write, module, platform):
    program = f"""
from agno.agent import Agent
from agno.models.{module} import Claude
Agent(model=Claude(id="claude-sonnet-4-5"), instructions="Be brief.")
"""
    assert layout_of(write, program).platform == platform


def test_a_marker_among_a_chat_models_own_arguments_reaches_its_agent(write):
    program = """
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
model = ChatAnthropic(model="claude-sonnet-4-5", model_kwargs={"cache_control": {"type": "ephemeral", "ttl": "1h"}})
create_agent(model, system_prompt="Be brief.")
"""
    assert layout_of(write, program).request_marker.ttl == "1h"


def test_a_class_of_another_vendor_is_not_given_the_projects_claude(write):
    program = f"""
from langchain_community.chat_models import ChatSparkLLM
def ask(name):
    return ChatSparkLLM(model=name).invoke({TURNS})
"""
    scope, settings = open_project([write({"app.py": program, "judge.py": 'JUDGES = ["claude-opus-4-5"]'})])
    assert [one.model for one in engine.analyse(scope.project, settings).layouts] == [None]


def test_a_route_to_anthropic_is_known_without_its_model(write):
    program = f"""
import litellm
def ask(form):
    return litellm.completion(model=f"anthropic/{{form.pick()}}", messages=[{{"role": "system", "content": "{OPENING}"}}])
"""
    assert layout_of(write, program).platform == "anthropic"


def test_a_deployment_on_azure_is_not_taken_for_the_projects_claude(write):
    program = f"""
from langchain_openai import AzureChatOpenAI
def ask(form):
    return AzureChatOpenAI(azure_deployment=form.pick()).invoke({TURNS})
"""
    scope, settings = open_project([write({"app.py": program, "judge.py": 'JUDGES = ["claude-opus-4-5"]'})])
    assert [one.model for one in engine.analyse(scope.project, settings).layouts] == [None]


def test_a_name_with_no_version_is_not_guessed_to_be_the_model(write):
    program = f"""
import anthropic
IMAGES = ["claude-sandbox"]
def ask(form):
    return anthropic.Anthropic().messages.create(model=form.pick(), system="{OPENING}", messages=[])
"""
    assert layout_of(write, program).model is None
