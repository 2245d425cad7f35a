"""A comment away from a fix does not cost its plan, and a kept plan says what a new one would."""

import random

import pytest

from promptlint.cli.shared import open_project
from promptlint.fixes import planning
from promptlint.run import engine
from promptlint.workspace.project import Project

RULES = "Quote the policy before you answer, and name the section that it is from. " * 90
APP = f'''import openai
from datetime import datetime

RULES = "{RULES}"


def idle(size):
    doubled = size * 2
    return doubled


def ask(question):
    system = f"It is {{datetime.now()}}.\\n" + RULES
    messages = [
        {{"role": "system", "content": system}},
        {{"role": "user", "content": question}},
    ]
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)


def last(size):
    return size
'''
UNFIXABLE = f'''import openai, uuid
from texts import OPENING


def review(question):
    system = (OPENING.format(run=uuid.uuid4()) + "{RULES}")[:9000]
    messages = [{{"role": "system", "content": system}}, {{"role": "user", "content": question}}]
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages)
'''
TEXTS = 'OTHER = 1\nOPENING = """Be brief.\nAlways sign your answer with {run}, and never\nwith your name.\n"""\n'
SCRIPT = f'''import OpenAI from "openai"
const RULES = "{RULES}"
export function idle(size: number) {{
  return size
}}
export async function ask(question: string) {{
  const system = `It is ${{new Date().toISOString()}}.\\n` + RULES
  const messages = [{{ role: "system", content: system }}, {{ role: "user", content: question }}]
  return new OpenAI().chat.completions.create({{ model: "gpt-4o", messages }})
}}
'''
FILES = {"app.py": APP, "review.py": UNFIXABLE, "texts.py": TEXTS, "script.ts": SCRIPT}


@pytest.fixture
def planned(monkeypatch):
    """The file of each finding that is planned."""
    paths, plan = [], planning.with_fixes

    def with_fixes(findings, *more):
        paths.extend(finding.span.path for finding in findings)
        return plan(findings, *more)

    monkeypatch.setattr(planning, "with_fixes", with_fixes)
    return paths


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("app.py", "import openai", "# A note.\n\nimport openai", []),
        ("app.py", "    return doubled", "    # A note.\n    return doubled", []),
        ("app.py", "    return size\n", "    return size  # A note.\n", []),
        ("app.py", "    system =", "    # A note.\n    system =", ["app.py"]),
        ("app.py", "def ask", "# A note.\ndef ask", ["app.py"]),
        ("app.py", "size * 2", "size * 3", ["app.py"]),
        ("app.py", "doubled =", "doubled: datetime =", ["app.py"]),
        ("texts.py", "OTHER", "# A note.\nOTHER", []),
        ("script.ts", "  return size", "  // A note;\n  return size", []),
    ],
)
def test_what_is_planned_again(cli, write, planned, name, old, new, expected):
    write(FILES)
    first = cli("check", "--format", "json").output
    assert sorted(planned) == ["app.py", "script.ts", "texts.py"]
    planned.clear()
    write({name: FILES[name].replace(old, new, 1)})
    output = cli("check", "--format", "json").output
    assert planned == expected
    assert output == cli("check", "--format", "json", "--no-cache").output
    assert output != first or new.count("\n") == old.count("\n")


def test_lines_that_the_help_names_move(cli, write, planned):
    assert "texts.py:3-4" in cli("check", files=FILES).output
    planned.clear()
    for lines in (1, 10):
        output = cli("check", files={"texts.py": "# A note.\n" * lines + TEXTS}).output
        assert f"texts.py:{3 + lines}-{4 + lines}" in output
    assert not planned


@pytest.mark.parametrize("seed", range(2))
def test_comments_anywhere(write, seed):
    choices = random.Random(seed)
    scope, settings = open_project([write(FILES)], no_cache=True)
    engine.lint(scope, settings)
    for _ in range(12):
        path = choices.choice(list(FILES))
        lines, mark = scope.project.source(path).text.split("\n"), "//" if path.endswith(".ts") else "#"
        line = lines[at := choices.randrange(len(lines))]
        lines[at] = choices.choice([f"{mark} sorted = 1;\n{line}", f"\n{line}", f"{line}  {mark} A note."])
        scope = scope._replace(project=(project := scope.project.with_overlays({path: "\n".join(lines)})))
        fresh = scope._replace(project=Project(project.root, project.files, project.overlays))
        assert engine.lint(scope, settings) == engine.lint(fresh, settings)
