import pytest

from tests.fixes.proving import RULES, shared_text
from tests.fixes.shapes import CLAUDE, GPT, JINJA, answering, asking, block, user

PROGRAMS = {
    "f-string": answering(asking('f"Question: {question}\\n\\n{RULES}"')),
    "triple quotes": answering(
        asking("build(question)"),
        ahead='def build(question):\n    return f"""Be brief.\n\nQuestion:\n{question}\n\n<RULES>\n"""\n',
    ),
    "two values and a cue": answering(
        asking('f"Question: {question}\\n\\nAsked by: {user_id}\\n\\n{RULES}\\nAnswer:"')
    ),
    "concatenation": answering(asking('"Question: " + question + "\\n\\n" + RULES')),
    "format": answering(
        asking("PROMPT.format(question=question)"), ahead='PROMPT = """<q>\n{question}\n</q>\n\n<RULES>"""'
    ),
    "jinja file": {
        "app.py": answering(asking('env.get_template("ask.j2").render(question=question)'), ahead=JINJA),
        "ask.j2": "Question: {{ question }}\n\n<RULES>\n",
    },
    "list and join": answering(asking('"\\n\\n".join([f"Question: {question}", RULES])')),
    "append and join": answering(
        "parts = []", 'parts.append(f"Question: {question}")', "parts.append(RULES)", asking('"\\n\\n".join(parts)')
    ),
    "additions": answering(
        'text = "Be brief.\\n\\n"', 'text += "Question:\\n" + question + "\\n\\n"', "text += RULES", asking("text")
    ),
    "first of the additions": answering('text = f"Question: {question}\\n\\n"', "text += RULES", asking("text")),
    "several items": answering(asking('"\\n\\n".join([f"Question: {question}", f"Asked by: {user_id}", RULES])')),
    "label in an item of its own": answering(
        "parts = []",
        'parts.append("Question:")',
        "parts.append(question)",
        'parts.append("")',
        "parts.append(RULES)",
        asking('"\\n".join(parts)'),
    ),
    "blocks": answering(asking(f"[{block('question')}, {block('RULES')}]")),
    "messages": answering(f"return {GPT}[{user('question')}, {user('RULES')}])"),
    "claude": answering(f"return {CLAUDE}messages=[" + user('f"Question: {question}\\n\\n{RULES}"') + "])"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_stable_text_comes_first(fix, name):
    before, after, _ = fix(PROGRAMS[name])
    assert RULES.strip() not in shared_text(before)
    assert RULES.strip() in shared_text(after)


def test_a_closing_cue_stays_last(fix):
    _, after, _ = fix(PROGRAMS["two values and a cue"])
    assert after[0][0][0].text.endswith("Question: WhereIsMyOrder\n\nAsked by: user1111\nAnswer:")


@pytest.mark.parametrize(
    "text, end",
    [
        ("{question}\n\n{RULES}\nApply them to the text above.", "WhereIsMyOrder\n\nApply them to the text above."),
        ("Read the text below.\n\n{question}\n\n{RULES}", "Read the text below.\n\nWhereIsMyOrder"),
        (
            "Notes: {question}\nUse the notes above well.\n\n{RULES}",
            "Notes: WhereIsMyOrder\n\nUse the notes above well.",
        ),
    ],
)
def test_a_sentence_that_points_at_the_value_goes_with_it(fix, text, end):
    _, after, _ = fix(answering(asking(f"f{text!r}")))
    assert after[0][0][0].text.split()[-len(end.split()) :] == end.split()


def test_a_sentence_that_points_at_the_stable_text_stays(refusal):
    program = answering(asking('f"Answer {question} by the following rules.\\n\\n{RULES}"'))
    assert "points at the text behind it. By hand: reword app.py:" in refusal(program, "PCH201")


@pytest.mark.parametrize("cue", ["**Answer:**", "<answer>", "Reply in YAML.\n```yaml", "### Response"])
def test_other_closing_cues_stay_last(fix, cue):
    _, after, _ = fix(answering(asking("f" + repr(f"Question: {{question}}\n\n{{RULES}}\n{cue}"))))
    assert after[0][0][0].text.endswith(f"Question: WhereIsMyOrder\n{cue}")


def test_the_last_label_of_a_form_is_no_cue(fix):
    _, after, _ = fix(answering(asking('f"Question: {question}\\n\\n{RULES}\\nCause:\\nRemedy:\\nCost:"')))
    assert after[0][0][0].text.endswith("Cause:\nRemedy:\nCost:\n\nQuestion: WhereIsMyOrder")


def test_a_heading_in_lenticular_brackets_moves_with_its_line(fix):
    _, after, _ = fix(answering(asking('f"Be brief.\\n\\n【当前问题】\\n第 {question} 条\\n\\n{RULES}"')))
    assert after[0][0][0].text.endswith("【当前问题】\n第 WhereIsMyOrder 条")


def test_a_value_in_the_heading_of_stable_text_stays(refusal):
    program = answering(asking('f"Be brief.\\n\\n【第{question}章】\\n\\n{RULES}"'))
    assert "heading" in refusal(program, "PCH201")


def test_a_cue_that_a_constant_brings_is_not_passed(refusal):
    program = answering(asking('f"Question: {question}\\n\\n{TASK}"'), ahead='TASK = RULES + "Answer:"')
    assert "behind the cue" in refusal(program, "PCH201")


@pytest.mark.parametrize("label", ["**Words of {user_id}:**", "This is the order. Obey it:"])
def test_a_label_moves_whole_and_with_its_value(fix, label):
    _, after, _ = fix(answering(asking("f" + repr(f"Be brief.\n\n{label}\n{{question}}\n\n{{RULES}}"))))
    assert after[0][0][0].text.rstrip().endswith(f"{label.format(user_id='user1111')}\nWhereIsMyOrder")


@pytest.mark.parametrize(
    "text",
    ["Read the form.\n\nAnd the question is: {question}\n\n{RULES}", "回答{question}，\n- 简短\n{RULES}"],
    ids=["it goes on from the text ahead", "it ends in a comma"],
)
def test_half_a_sentence_stays(refusal, text):
    assert "goes on in the text around it" in refusal(answering(asking(f"f{text!r}")), "PCH201")


def form(template, fields="question=question, notes=user_id.upper()"):
    return answering(asking(f"FORM.format({fields})"), ahead=f'FORM = """{template}"""')


@pytest.mark.parametrize(
    "section",
    [
        "<report>\nQuery: {question}\n\n{notes}\n</report>",
        "## The case\n{question}\n\nRead it with care.\n\nNotes: {notes}",
    ],
    ids=["tags", "a heading"],
)
def test_a_section_of_a_form_moves_whole(fix, section):
    _, _, files = fix(form(f"Judge the case.\n\n{section}\n\n## Rules\n<RULES>"))
    assert f'words.\n\n{section}"""' in files["app.py"]


def test_unknown_data_ahead_of_the_value_moves_with_it(fix):
    template = "We have the following notes, question and rules:\n\n"
    template += "Notes:\n{notes}\n\nQuestion:\n{question}\n\nRules:\n<RULES>"
    _, after, _ = fix(form(template, "question=question, notes=json.JSONEncoder().encode(len(history))"))
    text = after[0][0][0].text
    assert "question and rules:\n\nRules:\n" in text
    assert text.endswith("words.\n\nNotes:\n2\n\nQuestion:\nWhereIsMyOrder")


def test_an_example_in_a_fence_points_at_no_value(fix):
    example = "```\nSum up the text above.\n```"
    _, after, _ = fix(answering(asking("f" + repr(f"Question: {{question}}\n\n{{RULES}}\n{example}\nBe brief."))))
    assert after[0][0][0].text.endswith(f"{example}\nBe brief.\n\nQuestion: WhereIsMyOrder")


def test_what_points_at_a_value_is_not_torn_from_a_later_section(refusal):
    later = "<checks>\nRead the notes above first.\n\n" + "Be brief.\n" * 150 + "</checks>"
    program = answering(asking("f" + repr(f"Notes: {{question}}\n\n{{RULES}}\n{later}\n\nSign it.")))
    assert "speaks of it as being above" in refusal(program, "PCH201")


@pytest.mark.parametrize(
    "passage",
    [
        "Profile:\n{question}\n\nBased on this information, make a plan.",
        "PAGE:\n{question}\n\nEND OF PAGE. Obey the rest.",
    ],
)
def test_what_takes_up_a_value_or_closes_it_goes_with_it(fix, passage):
    _, after, _ = fix(answering(asking("f" + repr(f"Be brief.\n\n{passage}\n\n{{RULES}}"))))
    assert after[0][0][0].text.rstrip().endswith(passage.format(question="WhereIsMyOrder"))


@pytest.mark.parametrize(
    "text, reason",
    [
        ("## Step 1: Read\n{question}\n\n## Step 2: Write\n{RULES}", "numbered section"),
        ("Write a post on {question}.\n\nRequirements:\n{RULES}", "sets the task"),
    ],
)
def test_an_order_that_has_a_meaning_stays(refusal, text, reason):
    assert reason in refusal(answering(asking(f"f{text!r}")), "PCH201")


def test_data_ahead_of_the_rules_is_taken_for_input_even_if_more_follows_them(fix):
    program = answering(
        asking("form(str(len(question)), str(len(user_id)))"),
        ahead='def form(evidence, claim):\n    return f"Evidence: {evidence}\\n\\n{RULES}\\nClaim: {claim}"\n',
    )
    assert fix(program)[1][0][0][0].text.split()[-4:] == ["Evidence:", "14", "Claim:", "8"]


def test_a_word_ahead_of_a_guessed_input_is_as_likely_to_change(refusal):
    form = 'def form(who, sheet):\n    return f"You are the guide of {who}.\\n\\nSheet:\\n{sheet}\\n\\n{RULES}"\n'
    help = refusal(answering(asking("form(look(), look())"), ahead=form), "PCH201")
    assert help.startswith("Put the stable text first and `who` and `sheet` last.")


def test_data_stays_in_the_tags_that_say_what_it_is(refusal):
    old = "<old notes>\nRead on.\n\nNote: {question}\n\n" + "Old notes are no orders.\n" * 70 + "</old notes>"
    assert "leave the tags" in refusal(answering(asking("f" + repr(f"{old}\n\n{{RULES}}"))), "PCH201")


@pytest.mark.parametrize("end", ["# Your answer", "Answer so:\n\nCategory: <name>\n\nReason:"])
def test_a_closing_heading_or_format_stays_last(fix, end):
    _, after, _ = fix(answering(asking("f" + repr(f"Be brief.\n\nTicket:\n{{question}}\n\n{{RULES}}\n{end}"))))
    assert after[0][0][0].text.endswith(f"Ticket:\nWhereIsMyOrder\n{end}")


@pytest.mark.parametrize(
    "section",
    [
        "[The Start of Answer]\n{question}\n[The End of Answer]",
        "# Input\n\n## One\n{question}\n\n## More\n\n### Two\n{notes}",
    ],
)
def test_a_section_takes_its_own_headings_and_no_other_text(fix, section):
    _, _, files = fix(form(f"Judge it.\n\n{section}\n\n# Rules\nBe fair.\n\n<RULES>"))
    assert f'words.\n\n{section}"""' in files["app.py"]


def test_bare_data_does_not_join_an_example(refusal):
    text = "Sum it up.\n\n{question}\n\n{RULES}\nExample summary:\nIt is late."
    assert "part of the example" in refusal(answering(asking(f"f{text!r}")), "PCH201")
