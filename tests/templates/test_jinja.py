import pytest

from promptlint.analysis.values import holes, sequences, strings
from promptlint.analysis.values.choices import choose
from promptlint.analysis.values.types import Seq, Slot
from promptlint.model.layout import Kind
from promptlint.model.spans import Problem, Span
from promptlint.workspace.cache import reads

HERE = Span("app.py", 1, 1, 1, 2)
VARIABLES = {
    "at": holes.source(Kind.CLOCK, "at", HERE),
    "found": holes.source(Kind.RETRIEVAL, "found", HERE),
    "x": holes.unknown("x", HERE),
    "tags": sequences.as_set(Seq([strings.literal(tag, HERE) for tag in "ba"]), "tags", HERE),
}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("a {{ at }}", "a <clock>"),
        ("{{ at.strftime('%Y-%m-%d') }} {{ at.year }} {{ at.isoformat()[:10] }}", "<date> <config> <date>"),
        ("{{ at | date }} {{ at | strftime('%H:%M') }} {{ at | season }}", "<date> <clock> <unknown>"),
        ("{{ now() }} {{ now().strftime('%d %B') }} {{ datetime.now() }}", "<clock> <date> <clock>"),
        ("{{ strftime_now('%d %b %Y') }} {% now 'utc' %} {% now 'utc', '%H:%M' %}", "<date> <date> <clock>"),
        ("{{ ['a', 'b'] | random }}", "<random>"),
        ("{{ current_time }} {{ company }}", "<clock> <unknown>"),
        ("{% if current_time %}{{ current_time }}{% endif %}{{ user_id | default('anyone') }}", "anyone"),
        ("{% if at %}a{% endif %}{% set unused = at %}", "a"),
        ("{% if x %}a{% else %}b{% endif %}", "(a|b)"),
        ("{% for doc in found %}- {{ doc | trim }}{% endfor %}", "[- <retrieval>]*"),
        ("{% for tag in tags %}{{ tag }}{% endfor %} {{ tags | join(',') }}", "[ba]~ [b,a]~"),
        ("{{ tags | sort | join }}", "ab"),
        ("{% set all = [] %}{% for d in found %}{% do all.append(d) %}{% endfor %}{{ all | join }}", "[<retrieval>]*"),
        ("{% chat role='system' %}a {{ at }}{% endchat %}", "a <clock>"),
        ("{% include x %}{% include 'absent.j2' %}", "<unknown><unknown>"),
    ],
)
def test_what_changes_is_followed_to_where_it_is_printed(bench, template, expected):
    bench = bench(template)
    assert bench.sketch(bench.jinja(VARIABLES)) == expected


def test_spans_are_exact_through_white_space_control_and_includes(bench):
    bench = bench("{# 주석 #}\n  {%- include 'part.j2' -%}\n\n  끝", {"part.j2": "시각은\n\t{{- at -}}  now"})
    spans = [part.span for part in bench.jinja(VARIABLES).parts]
    assert [bench.project.source(span.path).excerpt(span) for span in spans] == ["시각은", "{{- at -}}", "now", "끝"]
    assert spans[1] == Span("part.j2", 2, 2, 2, 12)


def test_custom_delimiters_and_line_statements(bench):
    bench = bench("% if x\n${at} {{ at }}\n% endif\n")
    syntax = {"variable_start_string": "${", "variable_end_string": "}", "line_statement_prefix": "%"}
    assert bench.sketch(bench.jinja(VARIABLES, **syntax)) == "(<clock> {{ at }}\n|)"


def test_a_template_that_the_code_assembles(bench):
    bench = bench("")
    optional = strings.to_text(choose([strings.literal("{{ at }}\r\n", HERE), strings.literal("no", HERE)]), HERE)
    template = strings.concat([strings.to_text(VARIABLES["found"], HERE), optional, strings.literal("{{ 1 }}", HERE)])
    assert bench.sketch(bench.jinja(VARIABLES, template)) == "<retrieval>(<clock>\n|no)1"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("a\n{{ at at }}", "main.j2:2 cannot read it as Jinja: expected token"),
        ("a\n{% if x %}", "cannot read it as Jinja: Unexpected end of template"),
        ("{% include 'main.j2' %}{% include 'main.j2' %}", "within themselves"),
        ("{% extends 'main.j2' %}", "within themselves"),
        ("{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "within themselves"),
        pytest.param("{{ " + "(" * 20_000 + " }}", "Jinja", id="deep"),
        pytest.param("{% set a = 'ab' %}" + "{% set a = a ~ a %}" * 80 + "{{ a }}", "prints more", id="doubled"),
        ("{{ 'a\nb' | indent(1000000000000) }}", "prints more"),
    ],
)
def test_bad_and_endless_templates_are_unknown_and_named(bench, template, cause):
    with reads.apart(is_passed_on=False):
        parts = bench(template).jinja(VARIABLES).parts
        problems = [fact for fact in reads.so_far() if isinstance(fact, Problem)]
    assert {part.value.kind for part in parts if isinstance(part, Slot)} == {Kind.UNKNOWN}
    assert any(cause in f"{problem.path}:{problem.line} {problem.message}" for problem in problems)
