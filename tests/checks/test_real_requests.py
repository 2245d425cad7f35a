"""The layout that is predicted is the request that the real SDK client sends."""

import pytest

from promptlint.cli.shared import open_project
from promptlint.run.layouts import analyse, given_layouts
from tests.checks.test_examples import EXAMPLES
from tests.sdk_harness import predicts, running

PROGRAMS = {
    "anthropic": """
        import textwrap
        from datetime import datetime
        import anthropic

        TOOLS = [{"name": "stock", "description": "Count items", "input_schema": {"type": "object"}}]
        RULES = textwrap.dedent('''
            Be {tone}.
            Use {{braces}} and 100%.
        ''').strip()

        def answer(question):
            system = [{"type": "text", "text": RULES.format(tone="kind")}]
            system[-1]["cache_control"] = {"type": "ephemeral"}
            system.append({"type": "text", "text": "It is %s." % datetime.now()})
            options = dict(model="claude-sonnet-4-5", max_tokens=9, tools=TOOLS)
            options.update(system=system)
            anthropic.Anthropic().messages.create(messages=[{"role": "user", "content": question}], **options)
    """,
    "anthropic, top-level marker": """
        from anthropic import Anthropic

        class Bot:
            def __init__(self, name):
                self.client = Anthropic()
                self.system = "You are " + name + "."

            def ask(self, text):
                messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
                messages += [{"role": "user", "content": [{"type": "text", "text": f"Q: {text}"}]}]
                self.client.messages.create(
                    model="claude-haiku-4-5", max_tokens=9, system=self.system, messages=messages,
                    cache_control={"type": "ephemeral"},
                )

        def answer(question):
            Bot("Ada").ask(question)
    """,
    "openai chat": """
        from string import Template
        from openai import OpenAI

        def answer(question):
            lines = ["규칙:"]
            for number, rule in enumerate(["짧게", "쉽게"], start=1):
                lines.append(f"{number}. {rule}")
            part = {"type": "text", "text": "\\n".join(lines), "prompt_cache_breakpoint": {"mode": "explicit"}}
            OpenAI().chat.completions.create(model="gpt-5.6-terra", messages=[
                {"role": "developer", "content": [part]},
                {"role": "user", "content": Template("Q: $q").substitute(q=question)},
            ])
    """,
    "openai responses": """
        import openai

        def answer(question):
            prompt = "Question: <q>".replace("<q>", question)
            openai.OpenAI().responses.create(model="gpt-5.4", instructions="Be brief.", input=prompt)
    """,
    "bedrock converse": """
        import boto3

        POINT = {"cachePoint": {"type": "default"}}
        TOOL = {"toolSpec": {"name": "stock", "inputSchema": {"json": {"type": "object"}}}}

        def answer(question):
            boto3.client("bedrock-runtime").converse(
                modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0",
                toolConfig={"tools": [TOOL, POINT]},
                system=[{"text": "Be brief."}, POINT, {"text": "Be kind."}],
                messages=[{"role": "user", "content": [{"text": question}]}],
            )
    """,
    "bedrock invoke": """
        import json
        import boto3

        def answer(question):
            body = {
                "anthropic_version": "bedrock-2023-05-31",
                "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
                "messages": [{"role": "user", "content": f"Q: {question}"}],
            }
            boto3.client("bedrock-runtime").invoke_model(modelId="anthropic.claude-opus-5", body=json.dumps(body))
    """,
}
BATCHES = [[{"id": 1, "title": "Linen shirt"}], [{"id": 2, "title": "Wool scarf"}]]


def layouts_of(path):
    scope, settings = open_project([path])
    return given_layouts(analyse(scope.project, settings), scope)


def known_text(layout):
    return "".join(segment.text for segment in layout.segments())


def assert_predicted(path, requests, values):
    """Each request is one of the layouts, and holes stand for no more than the given number of characters."""
    layouts = layouts_of(path)
    assert requests
    for request in requests:
        matching = [layout for layout in layouts if predicts(layout, request)]
        assert matching, request.blocks
        sent = sum(len(block.text) for block in request.blocks if block.section != "tools")
        assert sent - max(len(known_text(layout)) for layout in matching) <= values


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_small_programs(write, program):
    root = write({"app.py": program})
    with running(root, "app") as (app, requests):
        app.answer("Why?")
    assert_predicted(root / "app.py", requests, values=len("Why?" + "2000-01-01 00:00:00.000000"))


@pytest.mark.parametrize("twin", ["broken", "fixed"])
def test_the_bedrock_batch(twin):
    with running(EXAMPLES / "bedrock_batch", twin) as (app, requests):
        app.tag_catalogue(BATCHES)
    assert len(requests) == len(BATCHES)
    assert_predicted(EXAMPLES / "bedrock_batch" / f"{twin}.py", requests, values=len(str(BATCHES[0])))


@pytest.mark.parametrize("twin", ["broken", "fixed"])
def test_the_two_languages(twin):
    with running(EXAMPLES / "two_languages", twin) as (app, requests):
        app.route("en", "Why?")
        app.route("ko", "왜요?")
    assert_predicted(EXAMPLES / "two_languages" / f"{twin}.py", requests, values=len("Why?"))


def test_a_request_that_differs_is_not_predicted(write):
    program = PROGRAMS["openai responses"]
    root = write({"app.py": program, "other.py": program.replace("Be brief.", "Be brief!")})
    with running(root, "other") as (other, requests):
        other.answer("Why?")
    assert [predicts(layout, requests[0]) for layout in layouts_of(root / "app.py")] == [False]
