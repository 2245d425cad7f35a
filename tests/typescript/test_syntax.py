"""Lowering and imports. What lowered code means is tested against Node, in test_against_node.py."""

from textwrap import dedent

import pytest

from promptlint.ir import nodes, shapes
from promptlint.ir.index import Index
from promptlint.ir.names import Names, Outside
from promptlint.ir.scopes import File
from promptlint.languages.typescript.syntax import SYNTAX
from promptlint.model.source import SourceFile
from promptlint.workspace.project import Project


def lowered(code, path="app.ts"):
    return File(SourceFile(path, dedent(code).lstrip("\n")), SYNTAX)


def definition(tmp_path, files, importer="app.ts"):
    """Where `wanted` leads: a path and a name, or a name from outside."""
    index = Index(Project(tmp_path, (), files), lambda path: SYNTAX if path.endswith(SYNTAX.suffixes) else None)
    found = Names(index).definition("wanted", index.file(importer).scope)
    return found.name if isinstance(found, Outside) else (found.scope.file.path, found.name)


def test_spans_count_characters_and_see_through_escapes():
    file = lowered('const 名 = "🙂"; const p = `é\\n\\u{1F642} rule ${名} end`;')
    first, placeholder, last = file.module.body[1].value.parts
    assert first.text == "é\n🙂 rule "
    assert file.source.excerpt(first.slice(4, 8).span) == "rule"
    assert [file.source.excerpt(part.span) for part in (placeholder, last)] == ["${名}", " end"]
    assert placeholder.value.name == "名"


def test_a_variable_of_a_block_is_kept_apart_from_the_one_that_it_hides():
    file = lowered("const p = 1; function f(x) { if (x) { const p = 2; use(p) } return p }")
    assert [len(file.names[name]) for name in ("p", "p#2")] == [2, 2]


def test_fields_and_parameter_properties_are_set_by_the_constructor():
    file = lowered("class A extends B { n = 1; constructor(private readonly llm: Llm) { super(); this.go() } }")
    (constructor,) = file.module.body[0].body
    steps = [shapes.dotted(getattr(step, "target", None) or step.value) for step in constructor.body]
    assert steps == ["super.<new>", "this.llm", "this.n", "this.go"]


def test_a_syntax_error_costs_only_its_function():
    file = lowered("""
        function good() { return "kept" }
        function bad() {
          const = 1 +;
        }
        class A { fine() { return "too" } }
    """)
    (problem,) = file.module.problems
    assert (problem.line, problem.fatal) == (3, False)
    assert "`bad` was left out" in problem.message
    assert {"kept", "too"} <= set(file.words)
    assert isinstance(file.module.body[1].body[0].value, nodes.Unknown)


@pytest.mark.parametrize("code", ['let a: import("m").T[]; use("x")', 'f<typeof import("m")>(); use("x")'])
def test_types_that_the_grammar_lacks_cost_nothing(code):
    file = lowered(f"function f() {{ {code} }}")
    assert not file.module.problems
    assert "x" in file.words


def test_any_part_of_a_file_can_be_lowered():
    code = """import a, {b as c} from "m"; export default class A<T> extends B { @D() x = {m() { return this.y }};
        async *go({p, q = 1, ...r}: O, [s]: T[]) { for (const [k, v] of r) switch (k) { case 1: yield `${v}`; break }
        try { return <X a={p} {...q}>{s.map((i) => i ? 1 : 2)}</X> } catch (e) { p.forEach((i) => i++) } } }"""
    for cut in range(len(code)):
        assert lowered(code[:cut], "app.tsx").module.body
        assert lowered(code[:cut] + code[cut + 3 :], "app.tsx").module.body


PROMPT = "export const prompt = 1"
IMPORTS = {
    "a .js name for a .ts file": ('import {prompt as wanted} from "./lib/p.js"', {}),
    "a barrel": ('import {prompt as wanted} from "./lib"', {"lib/index.ts": 'export * from "./p"'}),
    "a renaming barrel": ('import {x as wanted} from "./b"', {"b.ts": 'export {prompt as x} from "./lib/p"'}),
    "a default export": (
        'import wanted from "./b"',
        {"b.ts": 'import {prompt} from "./lib/p"; export default prompt'},
    ),
    "require": ('const {prompt: wanted} = require("./lib/p")', {}),
    "module.exports": (
        'const wanted = require("./b").x',
        {"b.js": 'const {prompt} = require("./lib/p"); module.exports = {x: prompt}'},
    ),
    "inherited paths, with comments": (
        'import {prompt as wanted} from "@/p"',
        {
            "tsconfig.json": '{"extends": "./config/base", // shared\n}',
            "config/base.json": '{"compilerOptions": {"paths": {"@/*": ["../lib/*"],}}}',
        },
    ),
    "baseUrl": ('import {prompt as wanted} from "lib/p"', {"jsconfig.json": '{"compilerOptions": {"baseUrl": "."}}'}),
    "a package's imports": ('import {prompt as wanted} from "#p"', {"package.json": '{"imports": {"#*": "./lib/*"}}'}),
    "a workspace package that names its build output": (
        'import {prompt as wanted} from "@acme/lib/words"',
        {"lib/package.json": '{"name": "@acme/lib", "exports": {"./words": {"import": "./dist/esm/p.js"}}}'},
    ),
}


@pytest.mark.parametrize(("code", "files"), IMPORTS.values(), ids=IMPORTS)
def test_an_import_leads_to_its_definition(tmp_path, code, files):
    assert definition(tmp_path, {"app.ts": code, "lib/p.ts": PROMPT, **files}) == ("lib/p.ts", "prompt")


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ('import wanted from "@anthropic-ai/sdk"', "@anthropic-ai/sdk.Anthropic"),
        ('import {readFile as wanted} from "node:fs/promises"', "fs.promises.readFile"),
        ('const wanted = require("moment")', "moment"),
    ],
)
def test_what_is_outside_the_project_has_a_dotted_name(tmp_path, code, name):
    assert definition(tmp_path, {"app.ts": code}) == name


@pytest.mark.parametrize(
    "code", ['export type * from "./a";', "const rows = sql<Row[]>`select 1`;", "const link = <a>Terms & rules</a>;"]
)
def test_what_the_grammar_lacks_is_no_problem(code):
    assert not lowered(code, "app.tsx").module.problems
