import pytest

from promptlint.run.suppressions import suppression_edit
from promptlint.workspace.project import Project
from tests.cli.projects import BOT, CLEAN, CLOCK, STAMPED_BOT, STAMPED_TEMPLATE, YAML_BOT, notebook

IGNORE = "# promptlint: ignore[PCH101]"
BOTH = "PCH101, PCH201"  # what the clock in STAMPED_BOT breaks
MULTILINE = CLOCK.replace('f"You help customers. ', 'f"""You help customers.\n').replace('brief."', 'brief.\n"""')


def edited(files, path, old, new):
    assert old in files[path]
    return {**files, path: files[path].replace(old, new, 1)}


@pytest.mark.parametrize(
    "files",
    [
        CLOCK.replace('brief."', f'brief."  {IGNORE} -- the model needs it'),
        CLOCK.replace('brief."', 'brief."  # noqa: E501 # promptlint: ignore[PCH101]'),
        CLOCK.replace("    system", "    # promptlint: ignore[clock-in-prefix]\n    # More words.\n    system"),
        CLOCK.replace("    return", f"    {IGNORE}\n    return"),
        MULTILINE.replace("    system", f"    {IGNORE}\n    system"),
        MULTILINE.replace('\n"""', f'\n"""  {IGNORE}'),
        CLOCK + "# promptlint: ignore-file[PCH1]\n",
        {"app.ipynb": notebook("import os", CLOCK.replace('brief."', f'brief."  {IGNORE}'))},
        edited(STAMPED_BOT, "helper.py", "isoformat()", "isoformat()  # promptlint: ignore[ALL]"),
        edited(STAMPED_BOT, "system.j2", "It is", f"{{# promptlint: ignore[{BOTH}] #}}\nIt is"),
        edited(STAMPED_BOT, "system.j2", "stamp }}.", "stamp }}.{#- promptlint: ignore[ALL] -- why -#}"),
        edited(YAML_BOT, "prompts.yaml", "  system", f"  {IGNORE}\n  system"),
    ],
)
def test_a_comment_hides_the_finding(lint, files):
    report = lint(files)
    assert (report.prompts, report.findings, report.problems) == (1, (), ())


@pytest.mark.parametrize(
    "code",
    [
        CLOCK.replace("Be brief.", IGNORE),
        CLOCK.replace('brief."', 'brief."  # noqa: PCH101'),
        CLOCK.replace('brief."', 'brief."  # promptlint: ignore[PCH102]'),
        f"{IGNORE}\n{CLOCK}",
    ],
)
def test_other_comments_hide_nothing(lint, code):
    assert [finding.code for finding in lint(code).findings] == ["PCH101"]


@pytest.mark.parametrize(
    "comment, message",
    [
        ("ignore[PCH101]", "unused suppression: nothing here is reported as PCH101"),
        ("ignore-file[PCH3]", "unused suppression: nothing here is reported as PCH3"),
        ("ignore[clock-prefix]", "suppression of an unknown rule `clock-prefix`; did you mean `clock-in-prefix`?"),
        ("ignore", "malformed suppression"),
        ("disable[PCH101]", "malformed suppression"),
    ],
)
def test_a_useless_comment_is_a_warning(cli, comment, message):
    result = cli(files={"app.py": CLEAN.replace('brief."', f'brief."  # promptlint: {comment}')})
    assert result.exit_code == 0
    assert f"app.py:5: warning: {message}" in result.stdout


def test_the_next_rule_speaks_for_a_value_whose_first_is_suppressed(lint):
    report = lint(edited(STAMPED_BOT, "helper.py", "isoformat()", f"isoformat()  {IGNORE}"))
    assert [finding.code for finding in report.findings] == ["PCH201"]


def test_a_comment_for_a_rule_that_is_off_is_not_called_unused(lint):
    assert lint(f"{IGNORE}\n{CLEAN}", ignore=["PCH101"]).problems == ()


def test_an_unused_comment_in_a_template(lint):
    report = lint(edited(BOT, "system.j2", "You", "{# promptlint: ignore[PCH101] #}You"))
    assert [(problem.path, problem.line) for problem in report.problems] == [("system.j2", 1)]


@pytest.mark.parametrize(
    "files, path, expected",
    [
        ({"app.py": MULTILINE}, "app.py", MULTILINE.replace("    system", f"    {IGNORE}\n    system")),
        (
            STAMPED_BOT,
            "system.j2",
            STAMPED_TEMPLATE.replace("is {{", "is {# promptlint: ignore[" + BOTH + "] #}{{"),
        ),
        (YAML_BOT, "prompts.yaml", YAML_BOT["prompts.yaml"].replace("  system", f"  {IGNORE}\n  system")),
    ],
)
def test_the_offered_comment_stays_out_of_the_prompt(lint, tmp_path, files, path, expected):
    [finding] = lint(files).findings
    project = Project(tmp_path, files)
    span, comment = suppression_edit(finding, project)
    offset = project.source(span.path).offset(span.line, span.column)
    assert (span.path, files[path][:offset] + comment + files[path][offset:]) == (path, expected)
    assert lint({path: expected}).findings == ()
