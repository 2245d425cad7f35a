import argparse
import ast
import asyncio.base_events
from pathlib import Path

import pytest

from promptlint.languages.python.lazy_bodies import LazyTree
from promptlint.languages.python.parsing import parse_python
from promptlint.model.source import SourceFile

FILLER = "    a = 1\n    b = 2\n    c = 3\n"
TEXTS = {
    "a string at the margin": f'\ndef f():\n{FILLER}    return """\ndef g():\n    한글"""  # end\n# comment\nx = 1\n',
    "a def in a string": f'x = """\ndef f():\n{FILLER}{FILLER}"""\n',
    "brackets at the margin": f"\ndef f():\n{FILLER}    x = [\n1,\n]\n    return x\n",
    "a continued line": f"\ndef f():\n{FILLER}    return 1 + \\\n2\ny = 2",
    "a long header": f"\nasync def f(\n    a: 'T' = {{1: ')'}},  # why:\n) -> 'R':  # ok\n{FILLER}\n  # odd\n{FILLER}",
    "a one-line function": f"\ndef f(): ...\nif x:\n{FILLER}{FILLER}",
    "tabs": "class A:\n\tdef f(self):\n" + FILLER.replace("    ", "\t\t") * 2 + "\tx = 1\n",
    "newer syntax": f'\ndef f[T](x: T):\n{FILLER}    type A = int\n    return f"{{x["#"]}}"\n\nz = 1\n',
    "argparse": Path(argparse.__file__).read_text(encoding="utf-8"),
    "asyncio": Path(asyncio.base_events.__file__).read_text(encoding="utf-8"),
}


def dump(tree):
    text = ast.dump(tree, include_attributes=True)
    return text.replace("_Function(", "FunctionDef(").replace("_AsyncFunction(", "AsyncFunctionDef(")


@pytest.mark.parametrize("name", TEXTS)
def test_the_tree_is_the_parsers(name):
    source = SourceFile("app.py", TEXTS[name])
    assert dump(LazyTree(source).root) == dump(parse_python(source))


def test_a_body_is_parsed_only_when_it_is_looked_at():
    tree = LazyTree(SourceFile("app.py", f"\ndef f():\n{FILLER * 10}\ndef g():\n{FILLER * 20}"))
    assert tree.lines == 4
    assert len(tree.root.body[0].body) == 30
    assert tree.lines == 34
