"""The predicted layout against what LangChain, pydantic-ai and LiteLLM hand to their transports."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from promptlint.cli.shared import open_project
from promptlint.providers.measure import measure
from promptlint.run import engine
from tests.frameworks.programs import PRELUDE, PROGRAMS
from tests.sdk_harness import Request, predicts


def test_the_layout_is_what_the_framework_sends(tmp_path, subtests):
    """One test and one process, since importing the frameworks is nearly all of the cost."""
    folders = {name: tmp_path / str(number) for number, name in enumerate(PROGRAMS)}
    for name, folder in folders.items():
        (folder / ".git").mkdir(parents=True)
        (folder / "app.py").write_text(PRELUDE + PROGRAMS[name])
    command = [sys.executable, "-m", "tests.frameworks.recorder", tmp_path / "sent.json", *folders.values()]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    for (name, folder), sent in zip(folders.items(), json.loads((tmp_path / "sent.json").read_text()), strict=True):
        with subtests.test(name):
            _compare(folder, Request(*sent))


def _compare(folder, request):
    scope, settings = open_project([folder])
    [layout] = engine.analyse(scope.project, settings).layouts
    assert layout.model.endswith(request.model)
    tools = [block for block in layout.blocks if block.section == "tools"]
    sent_tools = [block for block in request.blocks if block.section == "tools"]
    assert [bool(block.marker) for block in tools] == [block.marked for block in sent_tools]
    for block, sent in zip(tools, sent_tools, strict=True):  # each library wraps a schema in its own way
        assert 0.6 <= sum(len(segment.text) for segment in block.segments) / len(sent.text) <= 1.1
    taken = {mark.marker for mark in measure(layout, settings).marks}
    blocks = [replace(one, marker=one.marker if one.marker in taken else None) for one in layout.blocks[len(tools) :]]
    if blocks[-1].kind == "history" and layout.reach == "agent":  # the first request has no such turns yet
        blocks[-2:] = [replace(blocks[-2], marker=blocks[-1].marker)]
    without_tools = request._replace(body={**request.body, "tools": [], "toolConfig": {}})
    assert predicts(replace(layout, model=request.model, blocks=tuple(blocks)), without_tools), (blocks, request.body)
