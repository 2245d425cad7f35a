from pathlib import Path

import pytest

from promptlint.config.loading import load_settings
from promptlint.config.roots import find_root
from promptlint.model.errors import ConfigError


@pytest.fixture
def settings(write):
    def settings(config, **options):
        return load_settings([write({"promptlint.toml": config})], options=options)

    return settings


@pytest.mark.parametrize(
    "config, options, codes",
    [
        ('select = ["PCH2"]', {}, ("PCH201", "PCH202")),
        ('select = ["clock-in-prefix", "pch405"]', {}, ("PCH101", "PCH405")),
        ('select = ["PCH2"]\nignore = ["PCH202"]', {}, ("PCH201",)),
        ('select = ["PCH202"]\nignore = ["PCH2"]', {}, ("PCH202",)),
        ('select = ["PCH3"]\nignore = ["PCH301"]', {"ignore": ["PCH302"]}, ("PCH303",)),
        ('ignore = ["PCH101"]', {"select": ["PCH101"]}, ("PCH101",)),
    ],
)
def test_selection(settings, config, options, codes):
    assert settings(config, **options).codes == codes


@pytest.mark.parametrize(
    "config, message",
    [
        ("flor = 5", "promptlint.toml: unknown key `flor`; did you mean `floor`?"),
        ('fail_on = "note"', "did you mean `fail-on`?"),
        ("floor = true", "`floor`: expected a whole number above zero, not True"),
        ('select = "PCH1"', "`select`: expected a list, not 'PCH1'"),
        ('ignore = ["clock-in-prefx"]', "unknown rule `clock-in-prefx`; did you mean `clock-in-prefix`?"),
        ('severities = {PCH101 = "fatal"}', "expected one of note, warning, error, not 'fatal'"),
        ('exclude = ["!"]', "expected a pattern as in .gitignore"),
        ('output-file = "../report.txt"', "`output-file` leads outside the project"),
        ("floor = ", "promptlint.toml: invalid TOML"),
        ("floor = 5".encode("utf-16"), "promptlint.toml: TOML must be saved as UTF-8"),
    ],
)
def test_bad_configuration_names_the_cause(settings, config, message):
    with pytest.raises(ConfigError) as raised:
        settings(config)
    assert message in str(raised.value)


def test_bom_and_crlf(settings):
    assert settings("\ufeff# 설정\r\nfloor = 2048\r\n".encode()).floor == 2048


def test_flags_beat_configuration(settings):
    found = settings(
        'floor = 10\nexit-zero = true\nper-path-models = {"*.py" = "gpt-4o"}', floor=20, exit_zero=None, model="gpt-5"
    )
    assert (found.floor, found.exit_zero, found.model_for("app.py")) == (20, True, "gpt-5")


def test_the_last_matching_pattern_gives_the_model(settings):
    found = settings('model = "a"\n[per-path-models]\n"bots/" = "b"\n"bots/batch/*.py" = "c"')
    assert [found.model_for(path) for path in ("x.py", "bots/x.py", "bots/batch/x.py")] == ["a", "b", "c"]


def test_the_narrower_severity_wins(settings):
    severities = settings('severities = {PCH102 = "note", PCH1 = "error"}').severities
    assert (severities["PCH101"], severities["PCH102"]) == ("error", "note")


def test_promptlint_toml_beats_pyproject(write):
    root = write({"pyproject.toml": "[tool.promptlint]\nfloor = 1", "promptlint.toml": "floor = 2"})
    assert load_settings([root]).floor == 2
    assert load_settings([root], Path("pyproject.toml")).floor == 1


def test_a_package_inherits_the_repositorys_configuration(write):
    root = write({"promptlint.toml": 'exclude = ["/bot/old.py"]', "bot/pyproject.toml": "[project]"})
    found = load_settings([Path("bot")])
    assert (found.root, found.project_root) == (root, root / "bot")
    assert found.excludes("bot/old.py")
    assert not found.excludes("bot/new.py")


def test_an_exclude_flag_starts_at_the_working_directory(write, monkeypatch):
    monkeypatch.chdir(write({"app/legacy/old.py": ""}) / "app")
    found = load_settings([Path()], options={"exclude": ["legacy/old.py"]})
    assert found.excludes("app/legacy/old.py")
    assert not found.excludes("legacy/old.py")


def test_without_a_mark_the_root_is_the_common_folder(tmp_path):
    for name in ("a", "b"):
        (tmp_path / "code" / name).mkdir(parents=True)
    assert find_root([tmp_path / "code/a/x.py", tmp_path / "code/b"]) == tmp_path / "code"


@pytest.mark.parametrize("manifest", ["package.json", "pom.xml", "build.gradle", "build.gradle.kts"])
def test_another_languages_manifest_marks_a_root_unless_it_holds_python(write, manifest):
    root = write({f"bot/{manifest}": "", "bot/src/bot.ts": "", "bot/node_modules/gyp/gyp.py": ""})
    assert find_root([root / "bot/src/bot.ts"]) == root / "bot"
    write({"bot/api/bot.py": ""})
    assert find_root([root / "bot/api/bot.py"]) == root
