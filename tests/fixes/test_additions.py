"""Passages that a run of statements adds, with its loops and conditions."""

import pytest

from tests.fixes.proving import RULES, shared_text
from tests.fixes.shapes import GPT, answering, user

ASK = f"return {GPT}[{user('text')}])"
JOIN = 'text = "\\n".join(parts)'
MOVED = {
    "a loop under a condition": [
        'text = "Be brief.\\n\\n"',
        'text += f"Question: {question}\\n"',
        "if user_id:",
        '    text += "\\nLetters:\\n"',
        "    for letter in user_id:",
        '        text += f"- {letter}\\n"',
        'text += "\\n" + RULES',
    ],
    "a heading that ends an earlier text": [
        'text = "Be brief.\\n\\n## Letters\\n"',
        "for letter in question:",
        '    text += f"- {letter}\\n"',
        'text += "\\n## Rules\\n" + RULES',
    ],
    "a loop that also prints": [
        'parts = ["Be brief.", "", "## Letters"]',
        "for letter in question:",
        "    print(letter)",
        '    parts.append(f"- {letter}")',
        'parts.append("")',
        "parts.append(RULES)",
        JOIN,
    ],
    "data or else a stand-in": [
        'text = "Be brief.\\n\\n"',
        'text += f"## Question\\n{question}\\n\\n"',
        "if user_id:",
        '    text += f"## Notes\\n{user_id}\\n\\n"',
        "else:",
        '    text += "There are no notes.\\n\\n"',
        'text += "## Rules\\n" + RULES',
    ],
}
LEFT = {
    "a loop that fills a list which is read behind it": [
        'parts, seen = ["Be brief.", "", "## Letters"], []',
        "for letter in question:",
        "    seen.append(letter)",
        '    parts.append(f"- {letter}")',
        "print(seen)",
        'parts.append("")',
        "parts.append(RULES)",
        JOIN,
    ],
    "tags with a part that is not always there": [
        'parts = ["Be brief.\\n", "<case>", f"<question>{question}</question>"]',
        "if look():",
        '    parts.append("<urgent/>")',
        'parts.append("</case>\\n")',
        "parts.append(RULES)",
        JOIN,
    ],
}


@pytest.mark.parametrize("name", MOVED)
def test_all_that_adds_the_passage_moves(fix, name):
    _, after, _ = fix(answering(*MOVED[name], ASK))
    assert RULES.strip() in shared_text(after)


@pytest.mark.parametrize("name", LEFT)
def test_no_part_of_it_is_taken_out_of_its_loop_or_left_behind(refusal, name):
    assert "There is no automatic fix" in refusal(answering(*LEFT[name], ASK), "PCH201")
