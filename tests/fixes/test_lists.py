"""An item leaves its list only if both make sense afterwards."""

from ast import literal_eval
from pathlib import Path

import pytest

from promptlint.fixes import passages
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.sentences import CHANGING, Passage
from tests.fixes.proving import RULES
from tests.fixes.shapes import answering, chat


def listing(text):
    return answering(chat("f" + repr(f"{text}\n\n{{RULES}}")))


def test_an_item_leaves_without_its_bullet(fix):
    _, after, _ = fix(listing("Notes:\n- Be kind.\n- Serve {user_id}.\n- Smile."))
    assert after[0][0][0].blocks[0].text == f"Notes:\n- Be kind.\n- Smile.\n\n{RULES}\nServe user1111."


def test_a_list_of_values_moves_whole(fix):
    _, after, _ = fix(listing("Session:\n- User: {user_id}\n- Asked: {question}"))
    assert after[0][0][0].blocks[0].text == f"{RULES}\nSession:\n- User: user1111\n- Asked: WhereIsMyOrder"


@pytest.mark.parametrize(
    "text",
    [
        "Follow these steps:\n1. Greet {user_id}.\n2. Ask why.",
        "Never do this:\n- Be rude.\n- Mention {user_id}.\n- Lie.",
        "- Serve {user_id}.\n  - Quickly.\n- Be kind.",
        "Review this:\n\n1. Customer:\n{user_id}\n\n2. Shop:\nBicycles",
        "Known:\n| Who | Since |\n|---|---|\n| {user_id} | May |",
        "The session:\n```yaml\nshop: bicycles\nwho: {user_id}\n```",
        'The session:\n{{\n  "shop": "bicycles",\n  "who": "{user_id}"\n}}',
        "Given the customer:\n\n{user_id}\n\nand their words:\n\n{question}",
        "----- Customer Start -----\n{user_id}\n----- Customer End -----",
        "<start_of_customer>\n{user_id}\n<end_of_customer>",
    ],
)
def test_a_value_that_needs_its_structure_takes_all_of_it(fix, text):
    before, after, _ = fix(listing(text))
    structure = before[0][0][0].blocks[0].text.removesuffix(f"\n\n{RULES}")
    assert after[0][0][0].blocks[0].text == f"{RULES}\n{structure}"


def test_an_item_of_a_long_procedure_stays(refusal):
    steps = "".join(f"\n{number}. Ask once more why they have come." for number in range(2, 60))
    assert "a numbered list" in refusal(listing(f"Follow these steps:\n1. Greet {{user_id}}.{steps}"), "PCH104")


def test_rows_move_with_the_label_of_the_outer_text(fix):
    rows = 'rows = "".join(f"<row>\\n<who>\\n{user_id}</who>\\n</row>" for _ in range(2))'
    _, after, _ = fix(
        answering(rows, chat('"These are the rows:\\n<rows>\\n{a}\\n</rows>\\n\\n{b}".format(a=rows, b=RULES)'))
    )
    row = "<row>\n<who>\nuser1111</who>\n</row>"
    assert after[0][0][0].blocks[0].text == f"{RULES}\nThese are the rows:\n<rows>\n{row * 2}\n</rows>"


def stored(text):
    """A prompt whose user's message is out of sight. `shop` is not known, and may change too."""
    return {"app.py": f"from datetime import datetime\n\n\ndef system_prompt(shop, user_id):\n    return f{text!r}\n"}


def edited(cli, text):
    cli("check", "--fix", "--unsafe-fixes", files=stored(text.replace("<RULES>", RULES.strip())))
    return literal_eval(Path("app.py").read_text().partition("return f")[2]).replace(RULES.strip(), "<RULES>")


@pytest.mark.parametrize(
    "record",
    [
        "## Visit\n- Shop: {shop}\n- Mode: quick\n- Time: {datetime.now()}",
        "Visit:\n- Time: {datetime.now()}\n- Basket: {shop}",
        "Shop: {shop}\nTime: {datetime.now()}",
        "# Time: {datetime.now()}\n- Count all days from then.\n- Name no later day.",
        "--# VISIT #--\n{datetime.now()}\n{shop}\n--# DONE #--",
    ],
)
def test_a_row_takes_its_record_along(cli, record):
    assert edited(cli, f"You sell bicycles.\n\n{record}\n\n<RULES>") == f"You sell bicycles.\n\n<RULES>\n\n{record}"


def test_instructions_are_not_picked_out_of_several_sections(fix):
    tone = "## Tone\n- Be kind.\n- Always greet {user_id} first."
    scope = "## Scope\n- Only answer {question} today.\n- Never guess."
    before, after, _ = fix(answering(chat("f" + repr(f"You sell.\n\n{tone}\n\n{scope}\n\n## Rules\n{{RULES}}"))))
    sections = before[0][0][0].blocks[0].text.split("\n\n")[1:3]
    assert after[0][0][0].blocks[0].text.rstrip().endswith("\n\n".join(sections))


def test_a_bare_value_does_not_come_under_another_heading():
    text = f"## Draft\nIt is given here.\n\n{CHANGING}\n\n## Format\nUse JSON."
    at = text.index(CHANGING)
    with pytest.raises(Unfixable, match="another heading"):
        passages.check_can_land(text, Passage(at, at + 1), len(text), CHANGING)
