"""A bound on the search hides no clock, and what it cuts is counted."""

import pytest

from tests.checks.programs import PROMPTS

APP = """
import time, openai, parts
from prompts import RULES
def answer(question):
    {before}
    turns = [{{"role": "system", "content": {system} + RULES}}, {{"role": "user", "content": question}}]
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns)
"""


def long_helper(name, lines):
    line = f"    text += '{'Be kind to everyone who asks. ' * 3}'\n"
    return f"def {name}(text=''):\n{line * lines}    return text\n"


@pytest.fixture
def outcome(lint):
    def run(system, files, before=""):
        app = APP.format(system=system, before=before)
        report = lint({"prompts.py": PROMPTS, "app.py": app, **files}, select=["PCH101"], no_cache=True)
        assert not report.problems
        return len(report.findings), bool(report.prompts_cut_short)

    return run


STAMP = """
def stamp(zone):
    text = "The shop is open to all of its customers, on every day of the week, and in every land. "
    if zone:
        text += f"It is {time.time()}. "
    return text
"""


@pytest.mark.parametrize(("lines", "is_cut"), [(10, False), (1_500, True)])
def test_a_clock_in_a_branch_of_a_helper_that_is_only_skimmed(outcome, lines, is_cut):
    parts = "import time\n" + long_helper("opening", lines) + STAMP
    assert outcome("parts.opening() + parts.stamp(question)", {"parts.py": parts}) == (1, is_cut)


@pytest.mark.parametrize(("lines", "findings"), [(10, 0), (300, 1)])
def test_both_branches_of_a_costly_test_are_taken(outcome, lines, findings):
    system, before = "('Hello. ' if opening else f'It is {time.time()}. ')", "opening = parts.opening()"
    assert outcome(system, {"parts.py": long_helper("opening", lines)}, before)[0] == findings


@pytest.mark.parametrize(("strangers", "is_cut"), [(5, False), (70, True)])
def test_the_nearest_files_are_searched_for_a_common_field(outcome, strangers, is_cut):
    files = {f"aside/job{number}.py": "def run(job):\n    job.header = 'x'\n" for number in range(strangers)}
    files["shop/desk.py"] = "class Desk:\n    def __init__(self):\n        self.header = 'Hello. '\n"
    files["shop/turn.py"] = """
        import time
        from shop.desk import Desk
        def begin(desk: Desk):
            desk.header = f"It is {time.time()}. "
    """
    files["parts.py"] = "from shop.desk import Desk\ndesk = Desk()\n"
    assert outcome("parts.desk.header", files) == (1, is_cut)


def test_a_subclass_of_a_base_that_is_imported_under_another_name(outcome):
    files = {
        "parts.py": "class Desk:\n    def header(self):\n        return 'Hello. '\n",
        "night.py": """
            import time
            from parts import Desk as Base
            class Night(Base):
                def header(self):
                    return f"It is {time.time()}. "
        """,
    }
    assert outcome("desk.header()", files, before="desk: parts.Desk = question.desk") == (1, False)


@pytest.mark.parametrize(("arrange", "findings"), [("list", 1), ("sorted", 0)])
def test_a_set_that_is_sorted_ahead_of_what_is_skimmed_keeps_its_order(lint, arrange, findings):
    topics = f"""
def topics(extra):
    names = {arrange}(set(["sizes", "returns"]) | set(extra))
    text = "The shop answers questions on each of the following topics, and on nothing else at all: "
    if extra:
        text += ", ".join(names)
    return text
"""
    app = APP.format(system="parts.opening() + parts.topics(question.extra)", before="")
    files = {"prompts.py": PROMPTS, "app.py": app, "parts.py": long_helper("opening", 1_500) + topics}
    assert len(lint(files, select=["PCH105"]).findings) == findings


def test_a_history_is_still_one_behind_a_helper_that_is_only_skimmed(lint):
    steps = "".join(f"    turns{at + 1} = [*turns{at}]\n" for at in range(60))
    parts = long_helper("opening", 1_500) + "def converted(messages):\n    return [dict(one) for one in messages]\n"
    app = f"""import anthropic, parts
def answer(history):
    turns0 = history
{steps}
    system, turns = parts.opening()[:300], parts.converted(turns60)
    return anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", system=system, messages=turns)
"""
    [finding] = lint({"app.py": app, "parts.py": parts}, select=["PCH401"], no_cache=True).findings
    assert "growing history" in finding.message


def test_input_in_a_record_is_seen_behind_a_helper_that_is_only_skimmed(lint):
    joined = """
from dataclasses import dataclass
@dataclass
class Hit:
    text: str
def joined(hits):
    lines = []
    for hit in hits:
        lines.append(hit.text)
    return "|".join(lines)
"""
    app = APP.format(system="parts.opening() + parts.joined([parts.Hit(input())])", before="")
    files = {"prompts.py": PROMPTS, "app.py": app, "parts.py": long_helper("opening", 1_500) + joined}
    [finding] = lint(files, select=["PCH104"]).findings
    assert "inferred" in " ".join(finding.notes)


@pytest.mark.parametrize("name", ["create_chat_completion", "step7"])
def test_a_wrapper_is_known_by_what_it_does_where_no_sdk_is_in_sight(lint, name):
    app = f"""
from prompts import RULES
def {name}(provider, messages):
    return provider.get_chat_response(messages)
def answer(provider, question):
    return {name}(provider, messages=[{{"role": "user", "content": f"{{question}} {{RULES}}"}}])
"""
    [finding] = lint({"prompts.py": PROMPTS, "app.py": app}).findings
    assert finding.code == "PCH201"


@pytest.mark.parametrize(("branches", "is_cut"), [(3, False), (60, True)])
def test_alternatives_that_are_left_out_are_counted(outcome, branches, is_cut):
    tests = "".join(
        f"    if zone == {at}:\n        return 'Shop {at} opens at {at} sharp.'\n" for at in range(branches)
    )
    parts = f"def opening(zone):\n{tests}    return 'The shop is closed today.'\n"
    assert outcome("parts.opening(question.zone)", {"parts.py": parts}) == (0, is_cut)


@pytest.mark.parametrize(("limit", "has_fix"), [(1, True), (0, False)])
def test_no_edit_is_proved_for_a_file_of_many_very_large_requests(lint, monkeypatch, limit, has_fix):
    monkeypatch.setattr("promptlint.fixes.planning._MAX_CUT_SHORT", limit)
    app = APP.format(system="f'Time: {time.time()}\\n' + RULES + parts.opening() + parts.stamp(0)", before="")
    parts = "import time\n" + long_helper("opening", 1_500) + STAMP.replace("time.time()", "zone")
    files = {"prompts.py": PROMPTS, "app.py": app.replace("(question)", "(question: str)"), "parts.py": parts}
    (finding,) = lint(files, select=["PCH101"], no_cache=True).findings
    assert (finding.fix is not None, "very large requests" in finding.help) == (has_fix, not has_fix)
