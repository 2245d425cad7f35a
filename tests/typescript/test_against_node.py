"""Generated programs that build a string: the predicted text must be what Node itself gives."""

import json
import random
import re

import pytest

from promptlint.cli.shared import open_project
from promptlint.run import engine
from tests.typescript.on_node import needs_node, node

WORDS = ["a", "Be brief.", " ", "\\n", "  x", "{a}", "é", "\\t", "\\u0041", ",", "$", "\\\\", "\\'", "-"]
# A and B are earlier strings, L is a literal, N a small number and V the new variable.
EXPRESSIONS = [
    "A + B",
    "A + N + L",
    "N + N + A",
    "`${A} and ${B}\\n`",
    "`${N > 1 ? A : `[${B}]`}${N}`",
    "`${true} ${[A, B]} ${1.5}`",
    "String.raw`\\n${A}`",
    "A.concat(B, L)",
    "A.trim() + B.trimStart() + L.trimEnd()",
    "A.toUpperCase() + B.toLowerCase()",
    "A.replace('a', () => B)",
    "A.replace('{a}', 'x')",
    "A.replaceAll(',', ';')",
    "A.replace(/\\s+/g, ' ')",
    "A.replace(/(B)(e)/, '$2$1$$')",
    "'{a} {b}'.replace(/\\{(\\w+)\\}/g, (all, key) => ({a: A, b: B})[key] ?? all)",
    "('{a} {b}'.match(/\\{([^}]+)\\}/g) || []).join(A) + [...'a=1 b=2'.matchAll(/(\\w)=/g)].map((one) => one[1])",
    "A.slice(N) + B.slice(0, -1) + L.substring(0, N)",
    "A.split(',').join(B)",
    "A.split('\\n').map((line) => `> ${line}`).join('\\n')",
    "String(N).padStart(2, '0') + A.padEnd(3)",
    "L.repeat(N) + A",
    "[A, B, L].join()",
    "[A, N > 1 && B, null, L].filter(Boolean).join('\\n')",
    "[A, undefined, B].join('|')",
    "[A, ...(N > 1 ? [B] : []), ...[L]].join('')",
    "[A, B].map((item, index) => `${index + 1}. ${item}`).join(' ')",
    "[A, B].flatMap((item) => [item, L]).join('')",
    "[[A], [B, L]].flat().concat([A], B).join('')",
    "[A, B, L].filter((item) => item.length > 2).join('')",
    "[A, B].reduce((all, item) => all + item + ';', L)",
    "[A, B, L].slice(1).reverse().join('')",
    "[A, B].at(-1)",
    "['b', 'a', 'C'].sort().join(A)",
    "[...new Set(['b', 'a', 'b'])].join(A)",
    "Array.from(new Map([['a', A], ['b', B]]).values()).join('')",
    "Object.entries({b: A, a: B}).map(([key, value]) => `${key}=${value}`).join()",
    "Object.keys({...{b: A}, ...(N > 1 && {c: B}), a: L}).join()",
    "Object.values(Object.assign({a: A}, {b: B})).join()",
    "Object.fromEntries([['a', A]]).a",
    "JSON.stringify({a: A, b: [N, true, B]})",
    "JSON.stringify({a: {b: [A]}, c: {}}, null, 2)",
    "({a: A}).b ?? B",
    "({a: {b: A}}).a?.b || L",
    "[] ? A : B",
    "A.includes('a') ? B : L",
    "A.startsWith(' ') || B.endsWith('.') ? L : A",
    "typeof A === 'string' && !Array.isArray(A) ? A : B",
    "wrap(A)",
    "wrap(A, undefined) + wrap(B, L)",
    "options({text: A}) + options({text: B, mark: L})",
    "new Box(A).show()",
    "new Crate(A).show() + Crate.label",
    "table.show(A)",
    "((...items) => items.join(L))(A, B)",
]
STATEMENTS = [
    "let V = A; V += B; V += N",
    "const parts = [A]; parts.push(B, L); parts.unshift(L); var V = parts.join('')",
    "const parts = [A, B]; parts.splice(1, 0, L); var V = parts.join('')",
    "var V = A; for (const word of [L, B]) V += word + ';'",
    "var V = A; [L, B].forEach((word, index) => { if (index === 0) return; V += word })",
    "var V = A; for (const key in {a: L, b: B}) V += key",
    "var V = ''; for (const [key, value] of new Map([['a', A]])) V += key + value",
    "var V = A; if (N > 1) { const A = L; V = A } else V += B",
    "var V = A; switch (N) { case 0: case 1: V += L; break; case 2: V += B; default: V += '.' }",
    "const {a, b: [c = L], ...rest} = {a: A, b: [], d: B}; var V = a + c + Object.values(rest).join()",
    "const [first, ...others] = [A, B, L]; var V = others.join(first)",
    "const kept = {a: A}; kept.b = B; kept['c'] ??= L; var V = Object.values(kept).join()",
    "const kept = new Map(); kept.set('a', A); var V = kept.get('a') + (kept.has('b') ? B : L)",
    "var V = later(A); function later(text) { return text + L }",
    "var V = A; try { V += B } finally { V += L }",
    "const parts = []; const add = (text) => { parts.push(text) }; add(A); add(B); var V = parts.join()",
]
PRELUDE = """function wrap(text, after = '>') { return '<' + text + after }
const options = ({text, mark = '!'}) => text + mark;
class Box { open = '['; constructor(text) { this.text = text } show() { return `${this.open}${this.text}]` } }
class Crate extends Box { static label = 'crate'; show() { return super.show() + '.' } }
const table = {mark: '#', show(text) { return this.mark + text }};
"""
SEND = """const Anthropic = require('@anthropic-ai/sdk');
new Anthropic().messages.create({model: 'm', system: build(), messages: []});
"""
RUN = """const programs = JSON.parse(require('fs').readFileSync(process.argv[1], 'utf8'));
console.log(JSON.stringify(programs.map((code) => new Function(code + 'return build()')())))"""


def program(choices, forms):
    def literal():
        return "'" + "".join(choices.choices(WORDS, k=choices.randint(1, 3))) + "'"

    lines = [f"const v0 = {literal()}", f"const v1 = {literal()}"]
    for number, form in enumerate(forms, 2):
        fixed = {"A": f"v{number - 1}", "B": f"v{choices.randrange(number)}", "V": f"v{number}"}
        fresh = {"N": lambda: f"({choices.randrange(4)})", "L": literal}
        code = re.sub(r"\b[ABVNL]\b", lambda match: fixed.get(match[0]) or fresh[match[0]](), form)  # noqa: B023
        lines.append(f"{{ {code} }}" if "var " in form else code)
    return PRELUDE + "function build() {\n" + ";\n".join(lines) + f";\nreturn 'Rules: ' + v{len(forms) + 1} }}\n"


@needs_node
@pytest.mark.parametrize("seed", range(2))
def test_the_predicted_text_is_the_real_text(write, seed):
    choices = random.Random(seed)
    forms = [*(f"const V = {expression}" for expression in EXPRESSIONS), *STATEMENTS]
    programs = {
        f"p{at}.js": program(choices, [*choices.sample(forms, seed * 3), form]) for at, form in enumerate(forms)
    }
    root = write({name: (code + SEND).encode() for name, code in programs.items()})
    (root / "programs.json").write_text(json.dumps(list(programs.values())))
    texts = node("--input-type=commonjs", "--eval", RUN, root / "programs.json")
    with engine.analysed(*open_project([root], no_cache=True)) as analysis:
        assert not analysis.problems
    wrong, unknown = [], []
    for (name, code), text in zip(programs.items(), texts, strict=True):
        layouts = [layout for layout in analysis.layouts if layout.sink.path == name]
        # An unknown part may be any text. Where a test is not decided, one of the alternatives must be right.
        shapes = [[None if one.hole or one.guard else one.text for one in layout.segments()] for layout in layouts]
        patterns = ["".join(".*" if part is None else re.escape(part) for part in shape) for shape in shapes]
        if not any(re.fullmatch(pattern, text, re.DOTALL) for pattern in patterns):
            wrong.append((code.removeprefix(PRELUDE), text, shapes))
        elif len(shapes) > 1 or None in shapes[0]:
            unknown.append((code.removeprefix(PRELUDE), shapes))
    assert not wrong, "\n".join(map(str, wrong))
    assert len(unknown) <= len(programs) * 0.2, "\n".join(map(str, unknown))
