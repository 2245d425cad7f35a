"""The Kotlin example, and what every command and option does with Java and Kotlin."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.jvm.on_jvm import EXAMPLE

RULES = "Answer briefly, cite the handbook, and never promise a refund. " * 130
BOT = f"""
    import dev.langchain4j.data.message.*;
    import dev.langchain4j.model.chat.ChatModel;
    class Bot {{
        private final String stamp = Stamps.label();
        void answer(ChatModel model, String question) {{
            model.chat(SystemMessage.from("At " + stamp + Stamps.now() + "{RULES}"), UserMessage.from(question));
        }}
    }}
"""
STAMPS = """
    object Stamps {
        @JvmStatic fun label() = "time "
        @JvmStatic fun now() = %s
    }
"""
FILES = {"Bot.java": BOT, "Stamps.kt": STAMPS % "java.time.Instant.now()"}


def codes(cli, *arguments, **options):
    report = json.loads(cli("check", *(arguments or "."), "--format", "json", **options).stdout)
    return sorted(one["code"] for one in report["findings"])


@pytest.fixture
def example(write):
    shutil.copytree(EXAMPLE, write({}), dirs_exist_ok=True, ignore=shutil.ignore_patterns("target"))


def test_the_example_is_broken_and_then_fixed(cli, example):
    assert codes(cli, "src/main/kotlin/broken") == ["PCH104", "PCH401", "PCH404"]
    assert codes(cli, "src/main/kotlin/fixed") == []
    assert "cachePoint" in cli("explain", "src/main/kotlin/fixed/Tagger.kt").stdout
    assert re.search(r"Saves \$[\d,]+ \(\d\d%\)", cli("cost", ".").stdout)


def test_the_fixes_leave_only_the_warming_to_do(cli, example):
    cli("check", "src/main/kotlin/broken", "--fix", "--unsafe-fixes")
    assert codes(cli, "src/main/kotlin/broken", "--ignore", "PCH406") == ["PCH404"]


def test_a_cached_run_follows_edits_in_either_language(cli):
    assert codes(cli, files=FILES) == ["PCH101"]
    assert codes(cli, files={"Stamps.kt": STAMPS % '"noon"'}) == []
    assert codes(cli, files={"Bot.java": BOT.replace("Stamps.label()", '"" + java.util.UUID.randomUUID()')}) == [
        "PCH103"
    ]


def test_the_hook_takes_these_files_and_reports_a_flow_through_one(cli):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    pattern = re.search(r"prompt_files '(.*)'", hooks)[1]
    assert all(re.search(pattern, name) for name in (*FILES, "application.properties", "a.st", "a.ftl", "a.vm"))
    assert codes(cli, "--force-exclude", "Stamps.kt", files=FILES) == ["PCH101"]


def test_a_comment_suppresses_a_finding(cli):
    ignored = BOT.replace("model.chat(", "// promptlint: ignore[PCH101, PCH201]\n            model.chat(")
    assert codes(cli, files={**FILES, "Bot.java": ignored}) == []


def test_changes_shows_a_new_clock(cli, write):
    write({**FILES, "Stamps.kt": STAMPS % '"noon"'})
    for command in ("init -q -b main", "add .", "-c user.name=a -c user.email=a@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], check=True)
    result = cli("changes", files=FILES)
    assert result.exit_code == 1
    assert "PCH101" in result.stdout


@pytest.mark.parametrize(
    "folder", ["target/generated-sources/", "build/generated/", "src/test/java/", "src/androidTest/java/"]
)
def test_output_and_tests_are_skipped(cli, folder):
    assert codes(cli, files={"pom.xml": "", **{folder + name: text for name, text in FILES.items()}}) == []


def test_a_syntax_error_costs_only_its_method(cli):
    broken = BOT.replace("void answer", "void other() { int = = ; }\n        void answer")
    assert codes(cli, files={**FILES, "Bot.java": broken}) == ["PCH101"]


def test_a_saved_form_changes_nothing(cli):
    saved = {
        name: b"\xef\xbb\xbf" + f"// 한글 😀\n{text}".replace("\n", "\r\n").encode() for name, text in FILES.items()
    }
    assert codes(cli, files=saved) == ["PCH101"]
