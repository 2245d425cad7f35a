import pytest

from promptlint.analysis.values import holes
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

HERE = Span("app.py", 1, 1, 1, 2)
VARIABLES = {
    "at": holes.source(Kind.CLOCK, "at", HERE),
    "x": holes.unknown("x", HERE),
    "shop": {"city": "Seoul"},
    "tools": [{"name": "search"}, {"name": "edit"}],
    "words": ["a", "b"],
    "off": False,
}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{at}} {{{ at }}} {{& at}} {{shop.city}}{{! comment }}", "<clock> <clock> <clock> Seoul"),
        ("{{#tools}}\n- {{name}} in {{shop.city}}\n{{/tools}}\n", "- search in Seoul\n- edit in Seoul\n"),
        ("{{#words}}{{.}}{{/words}} {{#shop}}{{city}}{{/shop}}", "ab Seoul"),
        ("{{#off}}{{at}}{{/off}}{{^off}}a{{/off}}{{#absent}}b{{/absent}}{{^words}}c{{/words}}", "a"),
        ("{{#x}}{{at}}{{/x}}{{^x}}a{{/x}}", "(<clock>|)(|a)"),
        ("{{current_time}} {{> partial}}", "<clock> <unknown>"),
        ("{{#x}}{{at}}", "<unknown>"),
    ],
)
def test_prediction(bench, template, expected):
    bench = bench(template)
    assert bench.sketch(bench.mustache(VARIABLES)) == expected


def test_a_placeholder_keeps_its_place(bench):
    assert bench("첫 줄\n시각 {{ at }}").mustache(VARIABLES).parts[-1].span == Span("main.j2", 2, 4, 2, 12)
