"""The layout that is predicted is the request that the real SDK sends from Node, before a fix and after it."""

import pytest

from promptlint.cli.shared import open_project
from promptlint.run import engine
from tests.sdk_harness import predicts
from tests.typescript.on_node import needs_packages, sent_by
from tests.typescript.programs import RULES, SHARED, SOUND, UNMARKED, WITH_A_CLOCK

pytestmark = needs_packages


def project(write, programs):
    paths = [f"{name}/app.ts" for name in programs]
    return write(SHARED | dict(zip(paths, programs.values(), strict=True))), paths


def checked_requests(root, paths):
    """The two requests of each program, once it is seen that they were predicted."""
    with engine.analysed(*open_project([root], no_cache=True)) as analysis:
        assert not analysis.problems
    sent = dict(zip(paths, sent_by(root, paths), strict=True))
    for path, requests in sent.items():
        layouts = [one for one in analysis.layouts if one.sink.path == path]
        assert (len(layouts), len(requests)) == (1, 2), path
        (layout,) = layouts
        assert all(predicts(layout, request) for request in requests), path
        assert RULES in "".join(segment.text for segment in layout.segments()), path
    return sent


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_program_is_predicted_and_gives_no_warning(write, lint, name):
    checked_requests(*project(write, {name: SOUND[name]}))
    assert [finding for finding in lint({}).findings if finding.severity.value != "note"] == []


@pytest.mark.parametrize("programs", [WITH_A_CLOCK, UNMARKED], ids=["clock", "marker"])
def test_a_fix_makes_the_rules_a_prefix_that_is_cached(write, cli, programs):
    root, paths = project(write, programs)

    def is_cached(first, second):
        if "openai" in first.url:
            return second.text.startswith("".join(first.text.partition(RULES.strip())[:2]))
        ends = [at for at, block in enumerate(first.blocks) if block.marked]
        shared = (first.blocks[: at + 1] for at in ends if first.blocks[: at + 1] == second.blocks[: at + 1])
        return any(RULES.strip() in block.text for blocks in shared for block in blocks)

    before = checked_requests(root, paths)
    assert [path for path in paths if is_cached(*before[path])] == []
    result = cli("check", ".", "--fix", "--unsafe-fixes")
    after = checked_requests(root, paths)
    assert [path for path in paths if not is_cached(*after[path])] == [], result.stdout
    for path in paths:
        assert ("Current time: 2" in before[path][0].text) == ("Current time: 2" in after[path][0].text)
