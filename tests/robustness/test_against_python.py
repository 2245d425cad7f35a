"""For generated programs that build a string, the predicted text is the text that Python gives."""

import random
import re

import pytest

from promptlint.cli.shared import open_project
from promptlint.run import engine

WORDS = [
    "Be brief.",
    " a b ",
    "\n",
    "  x\n  y\n",
    "{",
    "}",
    "%",
    "$",
    "é",
    "규칙",
    "\\",
    "'",
    '"',
    "a,b",
    "",
    "\t",
    "Ab",
]
# A and B are earlier variables, L is a literal, and N is a small number.
EXPRESSIONS = [
    "A + B",
    "A + L + B",
    "A * N",
    "f'{A} and {{{B}}}'",
    "f'{N:03d}{A}{2.5:.2f}'",
    "f'{A!r}'",
    "f'{A:>12}|{B:^9}'",
    "'%s %d%% %s' % (A, N, B)",
    "'%(a)s-%(b)s' % {'a': A, 'b': B}",
    "'{} {{}} {}'.format(A, B)",
    "'{1}{0}{k}'.format(A, B, k=L)",
    "'{a}/{b}'.format(**{'a': A, 'b': B})",
    "'{a}'.format_map({'a': A})",
    "string.Template('$a $$ ${b}!').substitute(a=A, b=B)",
    "string.Template('$a $c').safe_substitute({'a': A})",
    "A.replace('a', B)",
    "A.replace(' ', L, N)",
    "L.join([A, B, L])",
    "', '.join(x + '.' for x in (A, B))",
    "''.join([x for x in [A, '', B] if x])",
    "'\\n'.join(f'{i}. {x}' for i, x in enumerate([A, B], 1))",
    "' '.join(f'{k}={v}' for k, v in {'z': A, 'a': B}.items())",
    "'|'.join(sorted([L, L, L]))",
    "'|'.join(A.split(','))",
    "'|'.join(A.splitlines())",
    "A.strip()",
    "A.lstrip('a ') + B.rstrip()",
    "A.upper() + B.lower()",
    "A.removeprefix(' ').removesuffix('.')",
    "A[:N] + B[N:]",
    "textwrap.dedent(A)",
    "inspect.cleandoc(A)",
    "json.dumps({'a': A, 'b': [N, None, True]})",
    "json.dumps([A, B], indent=2, ensure_ascii=False)",
    "str([A, N])",
    "A if B else L",
    "A or B",
    "A if L in B else B",
    "{'a': A}.get('b', B)",
    "[A, B][-1]",
    "wrap(A)",
    "wrap(after=A, text=B)",
    "Box(A).show()",
    "(lambda x: x + B)(A)",
]
STATEMENTS = [
    "V = A\nV += B",
    "parts = [A]\nparts.append(B)\nparts.insert(0, L)\nparts.extend([L, A])\nV = ''.join(parts)",
    "V = A\nfor word in [L, B]:\n    V += word + ';'",
    "V = A\nfor old, new in {'a': L, 'b': B}.items():\n    V = V.replace(old, new)",
    "V = A\nif N > 1:\n    V = B + V\nelse:\n    V += L",
    "table = {'a': A}\ntable['b'] = B\ntable.update(a=L)\nV = '{a}{b}'.format(**table)",
    "V, rest = A, B\nV += rest",
    "V = A\nfor word in ['x', 'y', 'z']:\n    V += word\n    if word == 'y':\n        break",
    "V = A\nfor word in [L, B]:\n    V += word\nelse:\n    V += L",
    "V = ''.join([A, B, L][::-1])",
    "import io\nout = io.StringIO()\nout.writelines([A, B])\nV = out.getvalue()",
    "table = {'a': A}\ntable.clear()\nV = B + ''.join(table.values())",
]
PRELUDE = """import inspect, json, string, textwrap
def wrap(text, after='>'):
    return '<' + text + after
class Box:
    def __init__(self, text):
        self.text = text
    def show(self):
        return f'[{self.text}]'
"""
SEND = "import anthropic\nanthropic.Anthropic().messages.create(model='m', system=prompt, messages=[])\n"


def program(choices, length=4):
    def literal():
        return repr("".join(choices.choices(WORDS, k=choices.randint(1, 3))))

    lines = [f"v0 = {literal()}", f"v1 = {literal()}"]
    for number in range(2, length + 2):
        parts = {
            "A": lambda: f"v{number - 1}",  # noqa: B023
            "B": lambda: f"v{choices.randrange(number)}",  # noqa: B023
            "V": lambda: f"v{number}",  # noqa: B023
            "N": lambda: str(choices.randrange(4)),
            "L": literal,
        }
        form = choices.choice([*(f"V = {expression}" for expression in EXPRESSIONS), *STATEMENTS])
        lines.append(re.sub(r"\b[ABVNL]\b", lambda match: parts[match[0]](), form))  # noqa: B023
    return PRELUDE + "\n".join(lines) + f"\nprompt = 'Rules: ' + v{length + 1}\n"


@pytest.mark.parametrize("seed", range(4))
def test_the_predicted_text_is_the_real_text(write, seed):
    choices = random.Random(seed)
    programs = {f"p{number}.py": program(choices) for number in range(90)}
    root = write({name: (code + SEND).encode() for name, code in programs.items()})
    with engine.analysed(*open_project([root], no_cache=True)) as analysis:
        assert not analysis.problems
    known = 0
    for name, code in programs.items():
        variables = {}
        exec(code, variables)
        layouts = [layout for layout in analysis.layouts if layout.sink.path == name]
        # An unknown part may be any text. Where a test is not decided, one of the alternatives must be right.
        shapes = [[None if one.hole or one.guard else one.text for one in layout.segments()] for layout in layouts]
        patterns = ["".join(".*" if text is None else re.escape(text) for text in shape) for shape in shapes]
        assert any(re.fullmatch(pattern, variables["prompt"], re.DOTALL) for pattern in patterns), code
        known += len(shapes) == 1 and None not in shapes[0]
    assert known >= len(programs) * 0.8
