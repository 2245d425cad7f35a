"""Generated and extreme code ends with a result or a named problem, and the file beside it keeps its finding."""

import os
from textwrap import indent

import pytest

from promptlint.analysis.sites import exploration

HEAD = """import anthropic, jinja2, json, yaml
from datetime import datetime
def ask(question, n):
"""
SEND = "\nanthropic.Anthropic().messages.create(model='claude-sonnet-4-5', system=f'{datetime.now()} ' + p)\n"
RENDER = "p = jinja2.Environment(loader=jinja2.FileSystemLoader('.')).get_template('a.j2').render(n=n)"
LOAD = "p = str(yaml.safe_load(open('a.yaml'))['system_prompt'])"
LIMIT = "analysis limit"


def program(setup):
    return HEAD + indent(setup + SEND, "    ")


def each(line, count):
    return "".join(line.replace("#", str(number)).replace("@", str(number - 1)) for number in range(1, count + 1))


# The code that makes the prompt, other files, and a part of the problem that is named. With none, the clock is found.
CASES = {
    "a long chain": ("p = " + " + ".join(["n"] * 50_000), {}, None),
    "a long chain of methods": ("p = 'a'" + ".strip()" * 5_000, {}, None),
    "many additions": ("p = ''\n" + "p += 'a'\n" * 3_000, {}, LIMIT),
    "deep brackets": ("p = " + "(" * 5_000 + "'a'" + ")" * 5_000, {}, "too many nested parentheses"),
    "deep data": ("p = json.dumps(" + "[" * 150 + "'a'" + "]" * 150 + ")", {}, None),
    "deep blocks": (
        "p = ''\n" + "".join(" " * i + f"if n > {i}:\n" for i in range(90)) + " " * 90 + "p = 'a'",
        {},
        None,
    ),
    "many branches": ("p = ''\n" + each("if n.a#: p += 'a#'\nelse: p += 'b#'\n", 300), {}, None),
    "many cases": ("if n == 0: p = ''\n" + each("elif n == #: p = 'a#'\n", 500), {}, None),
    "a repeated string": ("p = 'a' * 10**12", {}, LIMIT),
    "a repeated list": ("p = ''.join(['a'] * 10**12)", {}, LIMIT),
    "a huge range": ("p = ''.join(str(i) for i in range(10**12))", {}, None),
    "huge numbers": ("p = f'{9**9**9**9} {1 << 10**12} {0x" + "f" * 20_000 + "}'", {}, None),
    "a doubled string": ("p = 'ab'\n" + "p = p + p\n" * 80, {}, LIMIT),
    "a doubled list": ("p = ['a']\n" + "p = [p, p]\n" * 80 + "p = json.dumps(p)", {}, LIMIT),
    "doubled by replacing": ("p = 'aa'\n" + "p = p.replace('a', 'aaaa')\n" * 10, {}, LIMIT),
    "doubled by escaping": ("p = '\"'\n" + "p = json.dumps(p)\n" * 40, {}, LIMIT),
    "huge widths": ("p = f'{1:>999999999999}' + '%2000000000s' % 'a' + '{:{}}'.format('a', 2000000000)", {}, LIMIT),
    "huge padding": ("p = 'a'.ljust(10**10) + json.dumps([[1]], indent=2000000000)", {}, None),
    "recursion": ("def f(x): return g(x + 'a') + f(x)\ndef g(x): return f(x) + g(x)\np = f('')", {}, None),
    "a tree of calls": ("def f0(): return 'a'\n" + each("def f#(): return f@() + f@()\n", 60) + "p = f60()", {}, None),
    "a list in itself": ("p = ['a']\np.append(p)\np = json.dumps(p)", {}, None),
    "an import cycle": (
        "from a import X as p",
        {"a.py": "from b import *\nfrom b import Y as X\n", "b.py": "from a import *\nY = X + 'a'\n"},
        None,
    ),
    "an inheritance cycle": (
        "from a import A\np = A().text",
        {"a.py": "from b import B\nclass A(B): pass\n", "b.py": "from a import A\nclass B(A, A.Inner): pass\n"},
        None,
    ),
    "an include cycle": (RENDER, {"a.j2": "a{% include 'b.j2' %}", "b.j2": "b{% include 'a.j2' %}"}, LIMIT),
    "an extends cycle": (RENDER, {"a.j2": "{% extends 'b.j2' %}", "b.j2": "{% extends 'a.j2' %}"}, LIMIT),
    "a doubling template": (RENDER, {"a.j2": "{% set p = 'ab' %}" + "{% set p = p ~ p %}" * 80 + "{{ p }}"}, LIMIT),
    "an alias bomb": (
        LOAD,
        {"a.yaml": "a0: &a0 [x]\n" + each("a#: &a# [*a@, *a@, *a@]\n", 40) + "system_prompt: *a40\n"},
        "more than the limit of 500,000 values",
    ),
    "deep JSON": ("p = str(json.load(open('a.json')))", {"a.json": "[" * 200_000}, "cannot read it as JSON"),
    "a huge file": ("p = open('a.txt').read()", {"a.txt": b"word " * 2_000_000}, "larger than the limit of 8 MiB"),
}


@pytest.fixture
def beside_a_bug(lint, monkeypatch):
    """The files that have a clock reported, and the problems."""
    monkeypatch.setenv("PROMPTLINT_DEBUG", "1")

    def run(setup, files=None):
        report = lint({"good.py": program("p = 'Be brief.'"), "app.py": program(setup), **(files or {})})
        found = {finding.span.path for finding in report.findings if finding.code == "PCH101"}
        assert "good.py" in found
        return found, " ".join(f"{problem.path}: {problem.message}" for problem in report.problems)

    return run


@pytest.mark.parametrize("name", CASES)
def test_extreme_code(beside_a_bug, name):
    setup, files, problem = CASES[name]
    found, problems = beside_a_bug(setup, files)
    assert problem in problems if problem else "app.py" in found


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_not_opened(beside_a_bug, tmp_path):
    for name in ("prompt.txt", "pipe.py", "system_prompt.md", ".gitignore"):
        os.mkfifo(tmp_path / name)
    assert beside_a_bug("p = open('prompt.txt').read()")[1] == "app.py: prompt.txt: it is not a regular file"


def test_links_that_loop(beside_a_bug, tmp_path):
    (tmp_path / "again").symlink_to(".")
    (tmp_path / "prompt.txt").symlink_to("other.py")
    (tmp_path / "other.py").symlink_to("prompt.txt")
    found, problems = beside_a_bug("p = open('prompt.txt').read()")
    assert found == {"good.py", "app.py"}
    assert problems.startswith("app.py: prompt.txt: cannot read the file")


@pytest.mark.parametrize("path", ["{outside}", "../{folder}/secret.txt", "link.txt", "linked/secret.txt"])
def test_paths_are_followed_only_inside_the_root(cli, tmp_path, tmp_path_factory, path):
    outside = tmp_path_factory.mktemp("outside") / "secret.txt"
    outside.write_text("The password is swordfish.")
    (tmp_path / "link.txt").symlink_to(outside)
    (tmp_path / "linked").symlink_to(outside.parent)
    code = program(f"p = open({path.format(outside=outside, folder=outside.parent.name)!r}).read() + open('in').read()")
    drawn = cli("explain", "--format", "json", files={"app.py": code, "in": "The policy is kindness."}).output
    assert "kindness" in drawn
    assert "swordfish" not in drawn


def test_a_fault_in_the_analysis_of_one_file_is_a_problem_of_that_file(beside_a_bug, monkeypatch):
    explore = exploration.explore

    def faulty(site, *more):
        return explore(site, *more) if site.node.span.path != "app.py" else 1 / 0

    monkeypatch.delenv("PROMPTLINT_DEBUG")
    with monkeypatch.context() as patch:
        patch.setattr(exploration, "explore", faulty)
        assert beside_a_bug("p = ''")[1].startswith("app.py: internal error: ZeroDivisionError")
    assert beside_a_bug("p = ''") == ({"good.py", "app.py"}, "")  # the failure was not stored
