"""An item leaves its list only if both make sense afterwards."""

import pytest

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
