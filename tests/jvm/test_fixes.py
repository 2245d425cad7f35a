"""Edits to Java and Kotlin."""

from pathlib import Path
from textwrap import dedent

import pytest

RULES = "Answer briefly, cite the handbook, and never promise a refund. " * 130
JAVA = """
    import dev.langchain4j.data.message.*;
    import dev.langchain4j.model.chat.ChatModel;
    import java.time.Instant;

    class Bot {
        static final String RULES = "%s";

        void answer(ChatModel model, String ask) {
            %s
        }
    }
"""
KOTLIN = """
    import dev.langchain4j.data.message.*
    import dev.langchain4j.model.chat.ChatModel
    import java.time.Instant

    const val RULES = "%s"

    fun answer(model: ChatModel, question: String) {
        %s
    }
"""


@pytest.fixture
def fixed(cli):
    def fixed(name, text, code):
        cli("check", ".", "--fix", "--unsafe-fixes", "--select", code, files={name: text})
        assert code not in cli("check", ".", "--select", code).stdout, cli("check", ".", "--select", code).stdout
        return Path(name).read_text().replace(RULES, "...")

    return fixed


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "Bot.java",
            r'model.chat(new SystemMessage("Current time: " + Instant.now() + "\n" + RULES), new UserMessage(ask));',
            r'model.chat(new SystemMessage(RULES), new UserMessage(ask + "\n\nCurrent time: " + Instant.now()));',
        ),
        (
            "Bot.kt",
            r'model.chat(SystemMessage("Current time: ${Instant.now()}\n$RULES"), UserMessage(question))',
            r'model.chat(SystemMessage(RULES), UserMessage("$question\n\nCurrent time: ${Instant.now()}"))',
        ),
    ],
)
def test_a_clock_moves_to_the_question(fixed, name, before, after):
    program = JAVA if name.endswith(".java") else KOTLIN
    assert fixed(name, program % (RULES, before), "PCH101") == dedent(program % ("...", after)).lstrip()


MODEL = """
    import dev.langchain4j.data.message.*;
    import dev.langchain4j.model.%s;

    class Bot {
        static final String NAME = "%s";

        void answer(String question) {
            var model = %s.builder()
                    .%s(NAME)
                    .build();
            model.chat(SystemMessage.from("%s"), UserMessage.from(question));
        }
    }
"""


def test_the_switch_for_anthropic(fixed):
    program = MODEL % ("anthropic.AnthropicChatModel", "claude-sonnet-4-5", "AnthropicChatModel", "modelName", RULES)
    assert ".modelName(NAME)\n                .cacheSystemMessages(true)\n" in fixed("Bot.java", program, "PCH401")


def test_the_switch_for_bedrock_brings_its_imports(fixed):
    model = "global.anthropic.claude-sonnet-4-5-20250929-v1:0"
    text = fixed(
        "Bot.java", MODEL % ("bedrock.BedrockChatModel", model, "BedrockChatModel", "modelId", RULES), "PCH401"
    )
    assert "import dev.langchain4j.model.bedrock.BedrockCachePointPlacement;\n" in text
    assert (
        "(BedrockChatRequestParameters.builder().promptCaching(BedrockCachePointPlacement.AFTER_SYSTEM).build())"
        in text
    )


def test_no_import_goes_among_those_in_a_comment(fixed):
    model, comment = "global.anthropic.claude-sonnet-4-5-20250929-v1:0", "\n/*\nimport org.unused.Thing;\n*/\n"
    program = dedent(MODEL % ("bedrock.BedrockChatModel", model, "BedrockChatModel", "modelId", RULES))
    text = fixed("Bot.java", program.replace("\nclass", f"{comment}class"), "PCH401")
    assert comment in text
    assert "import dev.langchain4j.model.bedrock.BedrockCachePointPlacement;\n" in text


def test_a_passage_leaves_a_text_block_with_its_argument(fixed):
    body = f'''String opening = """
                Current time: %s
                Shop: %s
                {RULES}
                """.formatted(Instant.now(), "Hats");
            model.chat(new SystemMessage(opening), new UserMessage(ask));'''
    text = fixed("Bot.java", JAVA % ("", body), "PCH101")
    assert (
        'String timeContext = "Current time: " + Instant.now();\n        String opening = """\n            Shop: %s\n'
        in text
    )
    assert '""".formatted("Hats");' in text


def test_no_variable_is_used_outside_its_block(cli):
    body = """val opening = buildString {
            appendLine("Current time: ${Instant.now()}")
            append(RULES)
        }
        model.chat(SystemMessage(opening), UserMessage(question))"""
    cli("check", ".", "--fix", "--unsafe-fixes", files={"Bot.kt": KOTLIN % (RULES, body)})
    assert "UserMessage(question))" in Path("Bot.kt").read_text()
