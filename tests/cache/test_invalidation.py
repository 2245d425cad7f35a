"""An edit costs only the results that read what it changed, and the output is that of a run from nothing."""

import json
import shutil
import subprocess
import sys

import pytest

from promptlint.analysis import solver
from promptlint.analysis.sites import exploration
from promptlint.cli.shared import open_project
from promptlint.fixes import planning
from promptlint.run import engine
from promptlint.workspace.cache import folder

RULES = "Quote the policy before you answer, and name the section that it is from.\n" * 90
HELPERS = '''import json
from datetime import datetime

TEXTS = json.load(open("texts.json"))
THANKS = "Thank the customer for their patience."


def opening():
    """The first line."""
    when = datetime.now()
    return f"""Good day.
It is {when}.
"""


def closing():
    first, second = "Goodbye", "."
    if not first:
        print("A farewell is needed here, since each of the letters has to end with one.")
    return THANKS + first + second + f"Leave the {second} as it is, and add no word of your own to the farewell."


def unused(size):
    return size
'''
CALLER = """import openai
from helpers import TEXTS, {name}
def ask(question):
    system = {{"role": "system", "content": {name}() + TEXTS["{name}"]}}
    openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[system, {{"role": "user", "content": question}}])
def wait(seconds):
    return seconds
"""
FILES = {
    "helpers.py": HELPERS,
    "texts.json": json.dumps({"closing": "Be kind.", "spare": "Be quick.", "opening": RULES}),
    "first.py": CALLER.format(name="opening"),
    "second.py": CALLER.format(name="closing"),
}
EVERYTHING = "first.py first.ask helpers.py second.py second.ask"


def analysis(root, **options):
    with engine.analysed(*open_project([root], **options)) as found:
        return found


@pytest.fixture
def redone(cli, write, monkeypatch):
    """The files that are searched for sites, and the functions whose sites are evaluated, after one replacement."""
    root, paths, of_code, explore = write(FILES), [], solver._of_code, exploration.explore
    assert "PCH101" in cli("check", "--format", "concise").output
    monkeypatch.setattr(solver, "_of_code", lambda path, *more: paths.append(path) or of_code(path, *more))
    monkeypatch.setattr(
        exploration, "explore", lambda site, *more: paths.append(site.scope.qualified) or explore(site, *more)
    )

    def redone(name, old, new):
        text = (root / name).read_text()
        assert old in text
        (root / name).write_text(text.replace(old, new, 1))
        reused, found = analysis(root), " ".join(dict.fromkeys(paths))
        assert reused == analysis(root, no_cache=True)
        assert cli("check", "--format", "json").output == cli("check", "--format", "json", "--no-cache").output
        return found

    return redone


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("first.py", "return seconds", "return seconds + 1", "first.py"),
        ("helpers.py", "import json", "# A note.\n\nimport json", ""),
        ("helpers.py", "    return f", "    # A note.\n    return   f", ""),
        ("first.py", "    system =", "    # promptlint: ignore[PCH101]\n    system =", ""),
        ("helpers.py", "return size", "half, rest = divmod(size, 2)\n    return half", "helpers.py"),
        ("helpers.py", "Goodbye", "Farewell", "helpers.py second.py second.ask"),
        ("helpers.py", "when = datetime.now()", "when, _ = datetime.now(), 1", "first.py first.ask helpers.py"),
        ("helpers.py", "return size", "TEXTS['opening'] = size", EVERYTHING),
        ("helpers.py", "TEXTS =", "OTHER = TEXTS =", EVERYTHING),
        ("helpers.py", "Thank the customer", "Thank\\nthem", "helpers.py second.py second.ask"),
        ("helpers.py", "A farewell is", "A kind farewell is", "helpers.py"),
        ("helpers.py", "Leave the", "Do leave the", "helpers.py second.py second.ask"),
        ("helpers.py", "def opening", "def added(size):\n    return size\ndef opening", "helpers.py"),
        ("helpers.py", "def unused(size):\n    return size", "", "helpers.py"),
        ("helpers.py", "def opening", "def open(name):\n    return name\ndef opening", EVERYTHING),
        ("helpers.py", "def opening", "def added(size):\n    TEXTS['opening'] = size\ndef opening", EVERYTHING),
        ("first.py", "def ask", "def added(size):\n    return size\ndef ask", "first.py"),
        ("texts.json", "Be quick.", "Be very quick.", ""),
        ("texts.json", "Be kind.", "Be very kind.", "second.py second.ask"),
        ("texts.json", '"spare"', '\n"other"', "first.py first.ask second.py second.ask"),
    ],
)
def test_what_an_edit_costs(redone, name, old, new, expected):
    assert redone(name, old, new) == expected


def test_a_fix_is_planned_again_only_if_its_requests_may_differ(cli, write, monkeypatch):
    root, planned, plan = write(FILES), [], planning.with_fixes
    monkeypatch.setattr(planning, "with_fixes", lambda found, *more: planned.append(len(found)) or plan(found, *more))
    assert "unsafe fix" in cli("check").output
    (root / "third.py").write_text(
        CALLER.replace("helpers", "elsewhere").replace("TEXTS", "WORDS").format(name="other")
    )
    assert "unsafe fix" in cli("check").output
    assert planned == [1]
    (root / "third.py").write_text(CALLER.format(name="opening").replace("gpt-4o", "gpt-4.1"))
    assert cli("check").output == cli("check", "--no-cache").output
    assert len(planned) == 3


@pytest.mark.parametrize(("version", "expected"), [(None, []), (b"another", ["first.py", "helpers.py", "second.py"])])
def test_a_fresh_install_in_another_place(cli, write, tmp_path_factory, monkeypatch, version, expected):
    root, paths, of_code = write(FILES), [], solver._of_code
    output = cli("check", "--format", "concise").output
    monkeypatch.chdir(shutil.copytree(root, tmp_path_factory.mktemp("elsewhere") / "checkout"))
    monkeypatch.setattr(folder, "_installation", lambda: b"fresh")
    monkeypatch.setattr(folder, "_versions", {})
    if version:
        monkeypatch.setattr(folder, "_version", lambda: version)
    monkeypatch.setattr(solver, "_of_code", lambda path, *more: paths.append(path) or of_code(path, *more))
    assert cli("check", "--format", "concise").output == output
    assert sorted(set(paths)) == expected


def test_a_package_is_searched_again_only_if_a_file_joins_or_leaves_it(write, monkeypatch):
    ask = (
        "package shop\nimport dev.langchain4j.data.message.SystemMessage\n"
        'fun ask(model: dev.langchain4j.model.chat.ChatModel) = model.chat(SystemMessage.from("It is ${stamp()}."))\n'
    )
    clock = "package {}\nimport shop.*\nfun stamp() = java.time.Instant.now()\n"
    root, paths, of_code = write({"Ask.kt": ask, "Clock.kt": clock.format("other")}), [], solver._of_code
    before = analysis(root)
    monkeypatch.setattr(solver, "_of_code", lambda path, *more: paths.append(path) or of_code(path, *more))
    write({"Ask.kt": f"// A note.\n{ask}", "Clock.kt": "// A note.\n" + clock.format("other")})
    assert analysis(root).layouts != before.layouts
    assert not paths
    before = analysis(root)
    write({"Clock.kt": clock.format("shop")})
    assert before != analysis(root) == analysis(root, no_cache=True)


def test_an_edit_to_a_file_with_no_site_does_not_import_the_evaluator(write):
    def imports():
        command = [sys.executable, "-v", "-m", "promptlint", "check"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stderr

    write(FILES | {"sizes.py": "def double(size):\n    return size * 2\n"})
    assert "promptlint.analysis.evaluate" in imports()
    write({"sizes.py": "def double(size):\n    return size + size\n"})
    assert "promptlint.analysis.solver" in (imported := imports())
    assert "promptlint.analysis.evaluate" not in imported
