"""The real clients send what the analysis predicts."""

import re

import pytest

from promptlint.cli.shared import open_project
from promptlint.run import engine
from tests.jvm.on_jvm import EXAMPLE, PROGRAMS, needs_maven, sent_by
from tests.sdk_harness import predicts

pytestmark = needs_maven

# Each program, and whether its two requests share their first block.
SHARES = {
    "programs.AnthropicSdk": True,
    "programs.Converse": False,
    "programs.ConverseLambda": True,
    "programs.JavaText": True,
    "programs.KotlinText": True,
    "programs.MarkedInTheMiddle": True,
    "programs.Service": False,
    "programs.ServiceFromResource": True,
    "programs.Spring": False,
    "programs.SpringMemory": False,
    "programs.TwoSystemMessages": True,
    "programs.WithTools": True,
    "broken.Tagger": False,
    "fixed.Tagger": True,
}


@pytest.fixture(scope="module")
def layouts():
    projects = [open_project([root]) for root in (PROGRAMS, EXAMPLE)]
    return [layout for scope, settings in projects for layout in engine.analyse(scope.project, settings).layouts]


def test_each_program_sends_the_predicted_text_and_markers(layouts):
    for name, requests in sent_by(list(SHARES)).items():
        own = [layout for layout in layouts if re.search(rf"/{name}\.(java|kt)$", layout.sink.path)]
        for request in requests:
            assert any(predicts(layout, request) for layout in own), (name, request.blocks)
        assert (requests[0].blocks[0] == requests[1].blocks[0]) == SHARES[name], name
        is_stable = not any(one.hole and one.hole.volatility == "call" for one in own[0].blocks[0].segments)
        assert is_stable == SHARES[name], name
        for_an_hour = [block for block in own[0].blocks if block.marker and block.marker.ttl == "1h"]
        assert str(requests[0].body).count("'ttl': '1h'") == len(for_an_hour), name
