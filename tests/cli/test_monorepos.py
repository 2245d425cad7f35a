"""A library and two applications in one repository."""

import json
from pathlib import Path

import pytest

import promptlint
from tests.cli.projects import CLOCK, MEMBERS, SHOP, STAMP


def findings(cli, *arguments):
    return json.loads(cli("check", "--format", "json", *arguments).stdout)["findings"]


def paths(cli, *arguments):
    return [finding["path"] for finding in findings(cli, *arguments)]


@pytest.mark.parametrize(
    "folder, named, shown",
    [
        (".", STAMP, "apps/shop/app.py"),
        (".", "apps/shop", "apps/shop/app.py"),
        ("apps/shop", ".", "app.py"),
        ("apps/desk", "../shop/app.py", "../shop/app.py"),
        ("libs/kit", ".", "../../apps/shop/app.py"),
    ],
)
def test_any_path_that_takes_part_gives_the_same_finding(cli, write, monkeypatch, folder, named, shown):
    root = write(MEMBERS)
    _, whole = findings(cli)
    monkeypatch.chdir(root / folder)
    assert [(found["path"], found["fingerprint"]) for found in findings(cli, named)] == [(shown, whole["fingerprint"])]


@pytest.mark.parametrize("mark", ["pyproject.toml", "package.json", "settings.gradle.kts"])
def test_without_git_the_outermost_project_is_followed(cli, write, mark):
    (write({**MEMBERS, mark: ""}) / ".git").rmdir()
    assert paths(cli, STAMP) == ["apps/shop/app.py"]


def test_a_home_folder_is_no_workspace(cli, write, monkeypatch):
    monkeypatch.setenv("HOME", str(write({**MEMBERS, "package.json": "{}"})))
    assert paths(cli, STAMP) == []
    assert paths(cli, "apps/desk") == ["apps/desk/app.py"]


@pytest.mark.parametrize(
    "files", [{"libs/kit/promptlint.toml": "standalone = true"}, {".gitignore": "libs/"}], ids=["set", "ignored"]
)
def test_a_project_may_stand_alone(cli, write, files):
    write({**MEMBERS, **files})
    report = json.loads(cli("check", "--format", "json", "libs/kit").stdout)
    assert (report["findings"], report["summary"]["files"]) == ([], 2)


def test_the_members_own_configuration_applies_from_its_own_folder(cli, write):
    ignores = '[per-file-ignores]\n"/app.py" = ["ALL"]'
    write({**MEMBERS, "promptlint.toml": "floor = 1", "apps/shop/promptlint.toml": ignores, "apps/shop/more.py": SHOP})
    assert paths(cli, "apps/shop") == ["apps/shop/more.py"]


def test_a_members_baseline_names_files_from_the_member(cli, write):
    write({**MEMBERS, "libs/kit/promptlint.toml": 'baseline = "accepted.json"', "libs/kit/own.py": CLOCK})
    cli("check", "libs/kit", "--update-baseline")
    rows = json.loads(Path("libs/kit/accepted.json").read_text())["findings"]
    assert [row["path"] for row in rows] == ["../../apps/shop/app.py", "own.py"]
    assert paths(cli, "libs/kit") == []


def test_the_python_api_names_files_from_the_member(write):
    write({**MEMBERS, "apps/shop/broken.py": "("})
    report = promptlint.check("apps/shop")
    [finding] = report.findings
    assert (finding.span.path, finding.trace[0].span.path) == ("app.py", f"../../{STAMP}")
    assert finding.files == {"app.py", f"../../{STAMP}"}
    assert [problem.path for problem in report.problems] == ["broken.py"]


def test_a_build_copy_doubles_no_finding(cli, write):
    write({**MEMBERS, "apps/shop/build/lib/app.py": SHOP, "apps/shop/dist/app.py": SHOP})
    assert paths(cli, STAMP) == ["apps/shop/app.py"]
