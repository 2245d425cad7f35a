"""What fixes write in TypeScript's own forms, and where they hold back."""

import pytest

from promptlint.languages.editors import editor_of
from promptlint.model.source import SourceFile
from tests.typescript.programs import AI, SHARED

TEXT = 'export const ask = (prompt) => generateText({ model: anthropic("claude-sonnet-4-5"), system: %s, prompt });'
CHAT = """
%s
  return `You help the customers of ${shop}.
Current time: ${now}
${RULES}`;
}

export function ask(question: string, messages) {
  const now = new Date().toISOString();
  const system = build(%s);
  return generateText({ model: openai("gpt-4.1"), system, messages: [...messages, { role: "user", content: question }] });
}
"""


@pytest.fixture
def fixed(write, cli):
    def run(program, files=SHARED):
        root = write(files | {"app/main.ts": AI + program})
        cli("check", ".", "--fix", "--unsafe-fixes")
        return (root / "app/main.ts").read_text().removeprefix(AI)

    return run


@pytest.mark.parametrize(("release", "is_fixed"), [("^6.0.2", True), ("^5.0.90", False), ("catalog:", False)])
def test_a_system_text_becomes_a_marked_message_only_in_a_release_that_takes_one(fixed, release, is_fixed):
    message = (
        '{ role: "system", content: RULES, providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } }'
    )
    files = SHARED | {"package.json": f'{{"dependencies": {{"ai": "{release}"}}}}'}
    assert fixed(TEXT % "RULES", files) == TEXT % (message if is_fixed else "RULES")


def test_a_system_text_that_may_be_absent_is_left(fixed):
    program = TEXT % "process.env.RULED ? RULES : undefined"
    assert fixed(program) == program


@pytest.mark.parametrize(
    ("head", "after"),
    [
        ("function build({ shop, now }: Options) {", "function build({ shop }: Options) {"),
        ("function build(options: Options) {\n  const { now, shop } = options;", "const { shop } = options;"),
    ],
)
def test_a_value_that_is_taken_by_destructuring_moves_to_the_turn(fixed, head, after):
    program = fixed(CHAT % (head, '{ shop: "Acme", now }'))
    assert after in program
    assert program.count("Current time") == 1
    assert "content: `${question}\\n\\nCurrent time: ${now}`" in program


@pytest.mark.parametrize(
    ("head", "given"),
    [
        ('function build({ shop, now = "early" }: Options) {', '{ shop: "Acme", now }'),
        ("function build({ shop, now, ...rest }: Options) {\n  log(rest);", '{ shop: "Acme", now }'),
        ("function build({ shop, now }: Options) {", '{ shop: "Acme", now, ...overrides }'),
    ],
)
def test_it_stays_in_the_builder_if_the_pattern_or_the_record_may_change_it(fixed, head, given):
    program = fixed(CHAT % (head, given))
    assert head in program
    assert "content: question }" in program


def test_a_request_with_a_field_of_the_body_and_no_history_is_fixed(fixed):
    program = """
export async function POST(request: Request) {
  const { shop } = await request.json();
  const system = `Time: ${new Date().toISOString()}\\n${RULES}`;
  return generateText({ model: openai("gpt-4.1"), system, prompt: `Shop: ${shop}` });
}
"""
    result = fixed(program)
    assert result.index("${RULES}" if "${RULES}" in result else "= RULES") < result.rindex("${timeContext}")


@pytest.mark.parametrize(("release", "is_fixed"), [("^3.0.50", True), ("^1.1.6", False)])
def test_a_call_gets_a_marker_only_in_a_release_that_sends_it(fixed, release, is_fixed):
    program = """export async function POST(request: Request) {
  const { messages } = await request.json();
  return generateText({ model: anthropic("claude-sonnet-4-5"), system: "Be brief.", messages });
}"""
    files = SHARED | {"package.json": f'{{"dependencies": {{"@ai-sdk/anthropic": "{release}"}}}}'}
    assert ("providerOptions" in fixed(program, files)) == is_fixed


OPTIONAL = """
export function ask(question: string, messages, isTimed: boolean) {
  let system = RULES;
  if (isTimed)%s
  return generateText({ model: openai("gpt-4.1"), system, messages: [...messages, { role: "user", content: question }] });
}
"""
ADDED = "system += `\\n\\nTime: ${new Date().toISOString()}`;"


def test_a_passage_under_a_condition_is_set_in_its_branch(fixed):
    program = fixed(OPTIONAL % f" {{\n    {ADDED}\n  }}")
    assert 'let timeContext = "";\n  if (isTimed) {\n    timeContext = `\\n\\nTime: ' in program
    assert "content: `${question}${timeContext}`" in program


def test_a_branch_without_braces_takes_no_second_statement(fixed):
    program = OPTIONAL % f"\n    {ADDED}"
    assert fixed(program) == program


@pytest.mark.parametrize(("code", "end"), [("// let a = 1;\nlet b = 2\n", ""), ("let b = 2; // Two.\n", ";")])
def test_a_comment_does_not_decide_how_a_new_statement_ends(code, end):
    _, statement = editor_of(SourceFile("main.ts", code)).assignment(["size"], "1", is_constant=False)
    assert statement == f"const size = 1{end}"
