"""The sections of one template change places."""

import pytest

from tests.fixes.proving import RULES, project, shared_text
from tests.fixes.shapes import GPT, JINJA, answering, asking, system, user

STEPS = "".join(f"Weigh point {number} of the case with care.\n" for number in range(60))


def form(template, *lines, ahead=""):
    filled = asking("FORM.format(question=question, notes=user_id.upper())")
    return answering(*lines, filled, ahead=f'{ahead}\nFORM = """{template}"""')


def rendered(template):
    call = asking('env.get_template("ask.j2").render(question=question, user_id=user_id)')
    return {"app.py": answering(call, ahead=JINJA), "ask.j2": template}


ORDERS = {
    "title": (["# Review", "## Case\n{question}", "## Rules\n<RULES>"], [0, 2, 1]),
    "long section": (["Judge it.", f"<case>\n{{question}}\n\n{STEPS}</case>", "<RULES>"], [0, 2, 1]),
    "words between": (
        ["Judge it.", "Case: {question}", "Trust neither.", "Notes: {notes}", "<RULES>"],
        [0, 4, 1, 2, 3],
    ),
    "words behind": (["Judge it.", "Case: {question}", "Trust no word.", "## Rules\n<RULES>"], [0, 3, 1, 2]),
    "subsections": (
        ["Judge it.", f"## Input\n### Notes\n{STEPS}{{notes}}.", "### Case\n{question}", "## Rules\n<RULES>"],
        [0, 3, 1, 2],
    ),
    "closing order": (["Judge it.", "Case: {question}", "<RULES>", "Now begin."], [0, 2, 1, 3]),
    "rules of dashes": (["Judge it.", "---\n\nCase: {question}", "---\n\n<RULES>"], [0, 2, 1]),
    "section that points at it": (
        ["Judge it.", "## Case\n{question}", "## Rules\n<RULES>", f"## Steps\n{STEPS}- Quote the case above."],
        [0, 2, 1, 3],
    ),
    "instructions that hold it": (
        ["Judge it.", f"## Steps\n{STEPS}\nName {{question}} in the title.\n\nBe fair.", "## Rules\n<RULES>"],
        [0, 2, 1],
    ),
    "numbered steps": (
        ["Judge it.", "Step 1: Read {question} first.\n\nStep 2: Sum up.", "## Rules\n<RULES>"],
        [0, 2, 1],
    ),
    "a word that only looks like a pointer": (
        ["Judge it.", f"## Case\n{{question}}\n{STEPS}Say who is following the law.", "## Rules\n<RULES>"],
        [0, 2, 1],
    ),
}


@pytest.mark.parametrize("name", ORDERS)
def test_sections_move_whole_and_keep_their_order(fix, name):
    sections, order = ORDERS[name]
    _, _, files = fix(form("\n\n".join(sections)))
    expected = "\n\n".join(sections[at] for at in order).replace("<RULES>", RULES.strip())
    assert f'"""{expected}"""' in files["app.py"]


def test_a_condition_of_the_template_moves_with_all_its_branches(fix):
    case = (
        "## Case\n{% if question %}\nIt is: {{ question }}\n\nRead it twice.\n{% else %}\nThere is none.\n{% endif %}"
    )
    _, _, files = fix(rendered(f"Judge it.\n\n{case}\n\n## Rules\n<RULES>\n"))
    assert files["ask.j2"].endswith(f"words.\n\n{case}\n")


def test_a_pointer_in_a_branch_stays_behind_the_value(fix):
    pointer = "{% if not question %}\nThe case above is empty.\n{% endif %}"
    _, _, files = fix(rendered(f"Judge it.\n\nCase: {{{{ question }}}}\n\n<RULES>\n\n{pointer}\n"))
    assert files["ask.j2"].endswith(f"words.\n\nCase: {{{{ question }}}}\n\n{pointer}\n")


def test_a_pointer_that_a_constant_brings_is_seen(fix):
    program = answering(
        asking('f"Judge it.\\n\\nCase: {question}\\n\\n{RULES}\\n\\n{CHECK}"'),
        ahead='CHECK = "- Quote the case above."',
    )
    _, after, _ = fix(program)
    assert after[0][0][0].text.endswith("Case: WhereIsMyOrder\n\n- Quote the case above.")


def test_a_role_that_a_helper_brings_stays_first(refusal):
    program = answering(
        asking('f"{opening(question)}\\n\\n{RULES}"'),
        ahead='def opening(topic):\n    return f"You are an expert on {topic}."',
    )
    assert "role" in refusal(program, "PCH201")


def test_a_branch_elsewhere_does_not_stop_the_proof(fix):
    app = answering(
        'text = Path(__file__).with_name("ask.md").read_text().replace("{{ case }}", question)',
        "if len(history) > 9:",
        '    text += "\\n\\nThe last answer was wrong. Look again."',
        asking("text"),
    )
    _, after, _ = fix({"app.py": app, "ask.md": "Judge it.\n\n## Case\n{{ case }}\n\n## Rules\n<RULES>\n"})
    assert RULES.strip() in shared_text(after)


@pytest.mark.parametrize("cut", ["[:3000]", '.split("## Examples")[0]'])
def test_a_template_of_which_only_the_start_is_sent_keeps_its_value(fix, cut):
    template = "Judge it.\n\n## Case\n{question}\n\n## Rules\n<RULES>\n\n## Examples\nNone yet.\nAsk for some."
    program = answering(asking(f"FORM.format(question=question){cut}"), ahead=f'FORM = """{template}"""')
    _, after, _ = fix(program, may_refuse=True)
    assert "WhereIsMyOrder" in after[0][0][0].text


def test_a_long_section_of_a_system_prompt_moves_within_it(lint):
    prompt = f'f"""Be kind.\n\n<shift>\nIt began at {{datetime.now()}}.\n\n{STEPS}</shift>\n\n{{RULES}}"""'
    program = answering(f"return {GPT}[{system(prompt)}, {user('question')}])")
    (finding,) = lint(project(program), select=["PCH101"]).findings
    assert finding.fix.title.endswith("behind the stable text")


def test_subsections_of_a_system_prompt_that_each_give_a_value_stay_together(fix):
    sources = (
        "## Sources\n\n### Shop\n<shop>\n{len(user_id)}\n</shop>\n\n### Clock\n<clock>\n{datetime.now()}\n</clock>"
    )
    prompt = f'f"""Be kind.\n\n{sources}\n\n## Rules\n{{RULES}}"""'
    _, after, _ = fix(answering(f"return {GPT}[{system(prompt)}, {user('question')}])"))
    assert any("</shop>\n\n### Clock" in block.text for block in after[0][0][0].blocks)


def test_a_text_does_not_come_to_open_with_a_pronoun(refusal):
    refusal(form("Given the following essay:\n\n{question}\n\nGrade it by these rules:\n<RULES>"), "PCH201")
