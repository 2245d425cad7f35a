"""What promptlint predicts is what Jinja prints."""

import random

import jinja2
import pytest

from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Choice
from promptlint.model.spans import Span
from promptlint.model.text import Text

VARIABLES = {
    "name": "Ada",
    "lines": "one\n\ntwo\n",
    "n": 3,
    "yes": True,
    "nothing": None,
    "words": ["pear", "apple", "fig"],
    "tools": [{"name": "search", "on": True}, {"name": "edit", "on": False}],
    "shop": {"z": 1, "a": {"city": "Seoul"}},
}
FILES = {
    "part.j2": "part for {{ name }}{% set name = 'inner' %}\n",
    "macros.j2": "{% set mark = '*' %}{% macro item(text, end='.') %}{{ mark }} {{ text }}{{ end }}{% endmacro %}",
    "base.j2": "top {% block a %}A{% block b %}B{% endblock %}{% endblock %} {{ title }} end",
    "middle.j2": "{% extends 'base.j2' %}{% block b %}m{{ super() }}{% endblock %}",
}
EXPRESSIONS = [
    *("name", "n + 1", "-n", "name ~ n", "name + '!'", "name[1:]", "words[0]", "words[-1]", "words[:2]", "nothing"),
    *("shop.a.city", "shop['z']", "shop.absent", "shop | tojson", "tools | tojson", "words | join(', ')"),
    *("words | sort | join", "words | first", "words | last", "words | length", "words | reverse | list"),
    *("tools | map(attribute='name') | join('/')", "tools | selectattr('on') | join(',', attribute='name')"),
    *("words | reject('eq', 'fig') | map('upper') | list", "absent | default('x')", "nothing | default('x', true)"),
    *("lines | trim", "lines | indent(2)", "lines | indent(first=true)", "name | lower", "name | replace('a', 'o')"),
    *("'%s-%s' | format(name, n)", "name.upper()", "', '.join(words)", "'a' if yes else 'b'", "'a' if absent"),
    *("absent or name", "yes and name", "not yes", "shop.get('q', 7)", "{'k': n}.k", "range(n) | list"),
]
TESTS = ["yes", "not yes", "absent", "n > 2", "1 < n < 3", "'fig' in words", "name is defined", "absent is defined"]
TESTS += [
    "nothing is none",
    "n is odd",
    "name is string",
    "yes and n == 4",
    "absent.x if absent else words",
    "p",
    "not q",
]
WRAPPERS = [
    "{% if TEST %}BODY{% endif %}",
    "{% if TEST -%} BODY {%- elif TEST %}BODY{% else %}BODY{% endif %}",
    "{% for w in words %}{{ loop.index }}{{ w }}BODY{% if not loop.last %},{% endif %}{% endfor %}",
    "{% for t in tools if t.on %}{{ t.name }}{% else %}BODY{% endfor %}",
    "{% for k, v in shop | dictsort %}{{ k }}{% if loop.first %}{% continue %}{% endif %}{{ v }}{% endfor %}",
    "{% for w in absent %}x{% else %}BODY{% endfor %}",
    "{% set name = name ~ 'm' %}BODY",
    "{% set v = 'x' %}{% if TEST %}{% set v = 'y' %}{% endif %}{{ v }}",
    "{% set v %}BODY{% endset %}{{ v }}",
    "{% with n = 8 %}BODY{% endwith %}",
    "{% set ns = namespace(s='') %}{% for w in words %}{% set ns.s = ns.s ~ w %}{% endfor %}{{ ns.s }}",
    "{% set got = [] %}{% for w in words %}{% do got.append(w) %}{% break %}{% endfor %}{{ got }}",
    "{% macro m(a, b=2) %}{{ a }}{{ b }}{{ caller() }}{% endmacro %}{% call m(1) %}BODY{% endcall %}",
    "{% filter upper %}text {{ name }}{% endfilter %}",
    "{% include ['none.j2', 'part.j2'] %}{% include 'none.j2' ignore missing %}",
    "{% import 'macros.j2' as lib %}{{ lib.item(name) }}",
    "{% from 'macros.j2' import item as li %}{{ li('x', end='') }}",
    "{% raw %}{{ kept }}{% endraw %}{# dropped #}",
    "\n  {% if yes %}\n  BODY\n  {% endif %}\n",
]


def generated(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([" text ", "한글\n", "{{ " + rng.choice(EXPRESSIONS) + " }}"])
    template = rng.choice(WRAPPERS)
    while "TEST" in template:
        template = template.replace("TEST", f"({rng.choice(TESTS)})", 1)
    while "BODY" in template:
        template = template.replace("BODY", generated(rng, depth - 1), 1)
    return template + generated(rng, depth - 1)


def rendered(template, variables, **syntax):
    extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
    environment = jinja2.Environment(loader=jinja2.DictLoader(FILES), extensions=extensions, **syntax)
    return environment.from_string(template).render(variables)


def taking(text, truths):
    """The predicted text, given the truth of the values that its choices turn on."""
    return "".join(
        part.text if isinstance(part, Text) else taking(part.options[not truths[part.key]], truths)
        for part in text.parts
        if isinstance(part, Text | Choice)
    )


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expressions(bench, expression):
    template = "{{ " + expression + " }}"
    assert strings.known_text(bench(template).jinja(VARIABLES)) == rendered(template, VARIABLES)


def test_inheritance(bench):
    template = (
        "{% extends 'middle.j2' %}{% set title = 'T' %}lost{% block a %}<{{ super() }}|{{ self.b() }}>{% endblock %}"
    )
    assert strings.known_text(bench(template, FILES).jinja()) == rendered(template, {}) == "top <AmB|mB> T end"


def test_generated_templates(bench):
    rng = random.Random(11)
    p, q = (holes.unknown(name, Span("app.py", 1, 1, 1, 2)) for name in "pq")
    for _ in range(150):
        template = generated(rng, 3)
        syntax = {name: rng.random() < 0.5 for name in ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")}
        predicted = bench(template, FILES).jinja({**VARIABLES, "p": p, "q": q}, **syntax)
        truths = {p: rng.random() < 0.5, q: rng.random() < 0.5}
        real = rendered(template, {**VARIABLES, "p": truths[p], "q": truths[q]}, **syntax)
        assert taking(predicted, truths) == real, template
