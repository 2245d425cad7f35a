import ast

import pytest

from promptlint.formats.decoding import decode, from_text
from promptlint.languages.python.parsing import parse_python
from promptlint.model.errors import SourceError
from promptlint.model.spans import Span


def calls_in(source):
    def column(line, utf8_offset):
        return len(source.line(line).encode()[:utf8_offset].decode()) + 1

    def code(node):
        start, end = column(node.lineno, node.col_offset), column(node.end_lineno, node.end_col_offset)
        return source.excerpt(Span(source.path, node.lineno, start, node.end_lineno, end))

    return sorted((node.lineno, code(node)) for node in ast.walk(parse_python(source)) if isinstance(node, ast.Call))


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("def first[형: (int, str), *Ts, **P](a=now()): return ask(a)", [(1, "ask(a)"), (1, "now()")]),
        ("async def first[\n  T = int,  # ]\n\n] (a):\n  ask(a)", [(5, "ask(a)")]),
        ("class Box[T]: a = now()\nclass Bag[T](base()): ...", [(1, "now()"), (2, "base()")]),
        (
            "type Pair[T] = made(T)\nif a: type 이름 = made()\ntype = kind()",
            [(1, "made(T)"), (2, "made()"), (3, "kind()")],
        ),
        ("try: a()\nexcept A, B,: b()\nexcept (C, D): c()", [(1, "a()"), (2, "b()"), (3, "c()")]),
        ('a = f"한 {f"{now("x")}"}"; ask()', [(1, "ask()"), (1, 'now("x")')]),
        ('def f[T](a=("one"\n  f"{d["k"]:{width()}}")): ask()', [(2, "ask()"), (2, "width()")]),
        ('"doc"\nf"{a("b")}"\n"more"', [(2, 'a("b")')]),
        ('a = "def f[T](): type A = 1"  # f"{\ntype B = made()', [(2, "made()")]),
    ],
)
def test_newer_syntax_keeps_every_position(code, calls):
    assert calls_in(from_text("app.py", code)) == calls


def test_a_newer_f_string_means_the_same_as_its_older_spelling():
    newer, older = (
        r'''f"\t{{ {d["k"]!r:>{w}} {a = }" "\N{EM DASH}"''',
        r'''f"\t{{ {d['k']!r:>{w}} {a = }" "\N{EM DASH}"''',
    )
    assert ast.unparse(parse_python(from_text("app.py", newer))) == ast.unparse(ast.parse(older))


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("a = 1\ndef f(:\n", 2),
        ("type A = int\n\nprint 'old'\n", 3),
        ("a = 1\ndef f[1](): pass\n", 2),
        ("a = 1\nb = f'{a b}'\n", 2),
        ("a = 1\nb = f'{a\n", 2),
        ('a = 1\nprint f"{d["k"]}"\n', 2),
        ("try: a\nexcept A, B as error: b\n", 2),
    ],
)
def test_a_real_syntax_error_names_its_line(code, line):
    with pytest.raises(SourceError, match="syntax error") as caught:
        parse_python(from_text("app.py", code))
    assert caught.value.line == line


CHAIN = " + ".join(["a"] * 50_000)


@pytest.mark.parametrize(
    "code",
    [
        f"x = {CHAIN}",
        f"type A = int\nx = {CHAIN}",
        f'x = t"{{{CHAIN}}}"',
        f"def f[T: {'(' * 5000}a{')' * 5000}](): pass",
        "x = " + "-" * 50_000 + "a",
        "x = " + 'f"{' * 2000 + "a" + '}"' * 2000,
    ],
    ids=["chain", "chain in a newer file", "chain in a field", "brackets", "signs", "f-strings"],
)
def test_extreme_code_gives_a_tree_or_a_named_problem(code):
    try:
        assert parse_python(from_text("app.py", code)).body
    except SourceError as error:
        assert error.path == "app.py"
        assert "nested" in error.message or "syntax error" in error.message


def test_a_null_byte_is_named():
    with pytest.raises(SourceError, match=r"app\.py:2: it holds a null byte"):
        parse_python(decode("app.py", b"a = 1\n\0"))


CLEAN = 'if a:\n    ask("지금 시각", now())\n'


@pytest.mark.parametrize(
    "saved",
    [
        f"\n{CLEAN}".encode("utf-8-sig"),
        f"\n{CLEAN}".replace("\n", "\r\n").encode(),
        f"\n{CLEAN}".replace("    ", "\t").encode(),
        f"# -*- coding: cp949 -*-\n{CLEAN}".encode("cp949"),
        f"\f\n{CLEAN}".rstrip().encode(),
    ],
    ids=["bom", "crlf", "tabs", "cp949", "form feed"],
)
def test_files_as_people_save_them(saved):
    assert calls_in(decode("app.py", saved)) == [(3, 'ask("지금 시각", now())'), (3, "now()")]


def test_undeclared_legacy_encoding_is_named():
    with pytest.raises(SourceError, match="cannot decode"):
        decode("app.py", CLEAN.encode("cp949"))
