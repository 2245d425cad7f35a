"""Prompt files in a project with no code that loads them."""

import pytest

ROLE = "You are a support assistant for a shop."


def found(report):
    return [(f.code, f.severity, f.span.path, f.span.line, f.span.column) for f in report.findings]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize(
    ("path", "content", "line", "column"),
    [
        ("prompts/system.j2", f"{ROLE}\nTime: {{{{ current_time }}}}\n", 2, 7),
        ("agents/default/system.md", f"{ROLE}\n{{% if a %}}b{{% endif %}}\nIt is `${{APP_NOW}}`.\n", 3, 8),
        ("system_prompt.txt", 'Reply as {{"a": 1}}.\n지금: {current_time}\n', 2, 5),
        ("prompts/support.hbs", f"{ROLE}\n{{{{#if a}}}}{{{{current_time}}}}{{{{/if}}}}", 2, 10),
        ("시스템/prompts/상담.txt", "당신은 쇼핑몰 상담 도우미입니다.\n{{current_time}}", 2, 1),
        ("config.yaml", "agent:\n  system_template: |\n    You are helpful.\n    {{ current_time }}\n", 4, 5),
        ("chat.yml", "messages:\n- role: system\n  content: Today {current_time} now.\n", 3, 18),
        ("settings.toml", f'[help]\nsystem = """{ROLE}\n{{{{ current_time }}}}"""\n', 3, 1),
        ("prompts.json", '{"systemPrompt": "Help.\\n{{current_time}}"}', 1, 26),
    ],
)
def test_a_plain_system_prompt_is_checked_by_its_names(lint, path, content, line, column, saved):
    assert found(lint({path: saved(content)})) == [("PCH101", "warning", path, line, column)]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("docs/system_prompt.md", f"{ROLE} {{{{current_time}}}}"),
        ("prompts/README.md", f"{ROLE} {{{{current_time}}}}"),
        ("system_prompt.md", f"# System prompts\nAn example:\n```\n{ROLE} {{{{current_time}}}}\n```"),
        ("templates/system.html.j2", f"<p>{ROLE} {{{{ current_time }}}}</p>"),
        ("roles/templates/system.j2", "# Written at {{ current_time }}\nport = 80"),
        ("templates/welcome.j2", "You are now a member. Sent at {{ current_time }}."),
        ("prompts/user.j2", f"{ROLE} {{{{ current_time }}}}"),
        ("prompts/system.md", f"{ROLE}\nSave it as report_{{timestamp}}.md.\n```\nlog({{timestamp}})\n```"),
        ("prompts/answer.j2", f"{ROLE}\nQuestion: {{{{ question }}}}"),
        ("prompts/system.j2", f"{ROLE} We are {{{{ company }}}}."),
        ("deploy.yaml", "system: 'built at {{ current_time }}'"),
        ("config.yaml", f"system: {ROLE}\nuser: It is {{{{ current_time }}}}"),
        ("broken.yaml", "system_prompt: {{ current_time"),
    ],
)
def test_other_files_are_left_alone(lint, path, content):
    report = lint({path: content})
    assert (found(report), report.problems) == ([], ())


def test_a_question_ahead_of_stable_text_in_the_user_template(lint):
    rules = "Read the code before you change it, and run the tests afterwards. " * 120
    report = lint({"agent.yaml": f"system_template: {ROLE}\ninstance_template: |\n  {{{{ question }}}}\n  {rules}\n"})
    assert found(report) == [("PCH201", "warning", "agent.yaml", 3, 3)]


def test_the_code_that_loads_a_template_knows_better_than_its_names(lint):
    app = """
        from jinja2 import Environment, FileSystemLoader

        def messages():
            template = Environment(loader=FileSystemLoader("prompts")).get_template("system.j2")
            return [{"role": "system", "content": template.render(current_time="opening hours")}]
    """
    assert found(lint({"app.py": app, "prompts/system.j2": f"{ROLE} {{{{ current_time }}}}"})) == []


@pytest.mark.parametrize(("value", "code"), [("datetime.now()", "PCH101"), ("datetime.now().date()", "PCH102")])
def test_a_call_that_names_the_file_gives_its_variables(lint, value, code):
    app = f"""
        from datetime import datetime

        def header(engine):
            return engine.make("chat/system.j2", current_date={value})
    """
    report = lint({"app.py": app, "prompts/chat/system.j2": f"{ROLE} {{{{ current_date }}}}"})
    assert [(one.code, one.trace[0].span.path) for one in report.findings] == [(code, "app.py")]
