"""Parsing, lowering and imports."""

import random

import pytest

from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File
from promptlint.languages.jvm.parsing import parse
from promptlint.languages.jvm.syntax import SYNTAX
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.text import Text
from promptlint.workspace.project import Project
from tests.jvm.on_jvm import PROGRAMS


def lowered(path, text):
    return File(SourceFile(path, text), SYNTAX)


def functions(file):
    return sorted(scope.name for scope in file.scopes.values() if scope.is_function and not scope.is_closure)


def returned(path, expression):
    """The file, and what its one function returns."""
    java, kotlin = f"class A {{\n  Object f() {{ return {expression}; }}\n}}", f"fun f() = {expression}"
    file = lowered(path, java if path.endswith(".java") else kotlin)
    return file, next(scope for scope in file.scopes.values() if scope.name == "f").returns[0].value


@pytest.mark.parametrize(
    ("path", "written", "text"),
    [
        ("A.java", r'"😀\t\u00e9\101\ud83d\ude00 here"', "😀\téA😀 here"),
        ("A.java", '"""\n    한  \n      b\\s\n    c \\\n    here\n  """', "  한\n    b \n  c   here\n"),
        ("A.kt", r'"한\n\$a \u00e9 here"', "한\n$a é here"),
        ("A.kt", '"""😀 \\n $ here"""', "😀 \\n $ here"),
        ("A.kt", '$$"""$a ${ here"""', "$a ${ here"),
    ],
)
def test_a_literal_is_decoded_and_knows_where_its_words_are(path, written, text):
    file, literal = returned(path, written)
    assert literal.text.text == text
    assert file.source.excerpt(literal.span) == written
    assert file.source.excerpt(literal.text.slice(text.index("here"), text.index("here") + 4).span) == "here"


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ('"한 $a, ${b.c}\\$d"', ["한 ", "$a", ", ", "${b.c}", "\\$d"]),
        ('"""$_a$b ${\n c }"""', ["$_a", "$b", " ", "${\n c }"]),
        ('$$"$a $$b $$${c}"', ["$a ", "$$b", " $", "$${c}"]),
    ],
)
def test_the_placeholders_of_a_template(written, parts):
    file, template = returned("A.kt", written)
    assert [file.source.excerpt(part.span) for part in template.parts] == parts
    assert not any(isinstance(part, Text) and part.text.startswith(("$b", "${")) for part in template.parts)


def test_not_applies_to_the_whole_call():
    file, test = returned("A.kt", "!a.b<C>(d)")
    assert test.operator == "not"
    assert shapes.dotted(test.operands[0]) == "a.b"
    assert file.source.excerpt(test.operands[0].span) == "a.b<C>(d)"


def test_a_chain_of_thousands_of_strings_is_lowered():
    chain = " +\n".join(['"line"'] * 5000)
    module = SYNTAX.lower(SourceFile("A.java", f"class A {{ static String text = {chain}; }}"))
    assert sum(isinstance(node, nodes.Literal) for node in shapes.walk(module.body[-1].body[-1])) == 5000


@pytest.mark.parametrize("fault", ["val x = (1 +", "if (a) {", '"never closed', "} }", "a b c ) ("])
@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("A.kt", "class A {\n    fun a() = 1\n\n    fun b() {\n        %s\n    }\n\n    fun c() = 3\n}\n"),
        ("A.java", "class A {\n    void a() {}\n\n    void b() {\n        %s\n    }\n\n    void c() {}\n}\n"),
    ],
)
def test_a_syntax_error_costs_only_its_function(path, template, fault):
    file = lowered(path, template % fault)
    assert functions(file) == ["a", "c"]
    assert [4 <= problem.line <= 6 for problem in file.module.problems] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "class A { fun f() { g() } }",
        "class A : I by d {\n  fun f() = 1\n}",
        "fun f(a: @Composable (() -> Unit)) = 1",
        "fun f(a: Any) = when (a) {\n  is String if a.isEmpty() -> 1\n  else -> 2\n}",
    ],
)
def test_valid_kotlin_that_the_grammar_refuses(text):
    file = lowered("A.kt", text)
    assert (functions(file), file.module.problems) == (["f"], ())


@pytest.mark.parametrize("end", ["@Test", "@A(", "class A\n@B", "var a = 1\n  set(", "/* open", '"""open'])
def test_the_parser_comes_to_an_end(end):
    assert "f" in functions(lowered("A.kt", f"fun f() = 1\nval a = 1\n{end}"))


def test_a_declaration_nested_too_deeply_is_reported_and_the_rest_is_kept():
    file = lowered("A.java", "class A {\n  int a() { return " + "f(" * 2000 + ")" * 2000 + "; }\n  void b() {}\n}")
    assert (functions(file), [problem.line for problem in file.module.problems]) == (["b"], [2])


@pytest.mark.parametrize("name", ["java/programs/JavaText.java", "kotlin/programs/KotlinText.kt"])
def test_a_file_that_is_being_typed_is_lowered_or_refused(name):
    text, chance = (PROGRAMS / "src" / "main" / name).read_text(encoding="utf-8"), random.Random(1)
    for _ in range(60):
        start = chance.randrange(len(text))
        try:
            module = lowered(name, text[:start] + text[start + chance.choice([1, 5, 40, 5000]) :]).module
        except SourceError:
            continue
        assert isinstance(module, nodes.Module)


def test_a_package_is_found_by_its_name_with_the_nearest_module_first(write):
    files = {
        "one/src/main/java/a/b/Prompts.java": "/* package x; */\npackage a.b;",
        "two/src/main/kotlin/Prompts.kt": '@file:JvmName("P")\npackage a.b',
        "two/src/main/java/a/Main.java": "package a;",
    }
    project = Project(write(files), files)
    found = SYNTAX.find("a.b", "two/src/main/java/a/Main.java", project)
    assert found.files == ("two/src/main/kotlin/Prompts.kt", "one/src/main/java/a/b/Prompts.java")
    assert SYNTAX.find("x", "two/src/main/java/a/Main.java", project) is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("A.kt", "fun f() {\n    line.apply {\n        open(format)\n        start()\n    }\n}\n"),
        ("A.kt", "fun f() {\n    guard.apply { open(name) }\n    open = true\n}\n"),
        ("A.java", "class A {\n    void f(String @NotNull ... names) {}\n}\n"),
    ],
)
def test_valid_code_that_the_grammars_refuse(path, text):
    assert parse(SourceFile(path, text)).problems == ()
