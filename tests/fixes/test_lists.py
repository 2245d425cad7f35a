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
    "text, reason",
    [
        ("Follow these steps:\n1. Greet {user_id}.\n2. Ask why.", "a numbered list"),
        ("Never do this:\n- Be rude.\n- Mention {user_id}.\n- Lie.", "completes the sentence"),
        ("- Serve {user_id}.\n  - Quickly.\n- Be kind.", "items of its own"),
    ],
)
def test_an_item_that_needs_its_list_stays(refusal, text, reason):
    assert reason in refusal(listing(text), "PCH104")
