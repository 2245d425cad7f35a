import pytest

from tests.fixes.proving import project, send, words
from tests.fixes.shapes import answering, chat

NAMES = 'NAMES = {"pear", "fig", "apple", "lime", "date", "kiwi"}'
LISTED = chat('f"{RULES}Stock: {stock}"')
PROGRAMS = {
    "join": answering('stock = " ".join(NAMES)', "assert NAMES & {'fig'}", LISTED, ahead=NAMES),
    "comprehension": answering('stock = " ".join(f"{name}" for name in NAMES)', LISTED, ahead=NAMES),
    "loop": answering('stock = ""', "for name in NAMES:", '    stock += f"{name} "', LISTED, ahead=NAMES),
    "list": answering("names = list(NAMES | {'fig'})", 'stock = " ".join(names)', LISTED, ahead=NAMES),
    "parameter": answering(
        "stock = show(NAMES)", LISTED, ahead=f'{NAMES}\ndef show(names):\n    return " ".join(names)'
    ),
    "other loop": answering("for name in NAMES:", "    len(name)", 'stock = " ".join(NAMES)', LISTED, ahead=NAMES),
    "listing": {
        "app.py": answering('stock = " ".join(os.listdir("stock"))', LISTED, ahead="import os"),
        **{f"stock/{name}": "" for name in ("pear", "fig", "apple", "lime", "date", "kiwi")},
    },
    "listing in a comprehension": {
        "app.py": answering(
            'names = [f"{name}" for name in os.listdir("stock") if name]',
            'stock = " ".join(names)',
            LISTED,
            ahead="import os",
        ),
        **{f"stock/{name}": "" for name in ("pear", "fig", "apple", "lime", "date", "kiwi")},
    },
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_items_are_sent_in_order(cli, write, name):
    root = write(project(PROGRAMS[name]))
    before = send(root)
    assert "Fixed 1 finding in 1 file." in cli("check", "--fix").stderr
    after = send(root)
    assert "Stock: apple date fig kiwi lime pear" in after[0][0][0].text
    assert words(after[0][0][0]) == words(before[0][0][0])
    assert (root / "app.py").read_text().count("sorted(") == 1


def test_a_set_that_is_printed_whole_is_sorted_only_when_asked(cli):
    result = cli("check", "--fix", files=project(answering("stock = NAMES", LISTED, ahead=NAMES)))
    assert "1 fixable with `--fix --unsafe-fixes`" in result.stdout
    assert "Fixed" not in result.stderr


def test_items_that_do_not_compare_are_sorted_by_their_text(cli, write):
    lines = ("kinds = list(KINDS | {float})", 'stock = " ".join(f"{kind}" for kind in kinds)')
    root = write(project(answering(*lines, LISTED, ahead="KINDS = {str, int}")))
    assert "Fixed 1 finding" in cli("check", "--fix", "--unsafe-fixes").stderr
    assert "<class 'float'> <class 'int'> <class 'str'>" in send(root)[0][0][0].text


def test_members_of_an_enum_are_sorted_by_what_is_printed(fix):
    ahead = 'import enum\nclass Tag(enum.Enum):\n    A = "bills"\n    B = "post"\nTAGS = {Tag.A, Tag.B}'
    fixed = fix(answering(chat('"\\n".join(tag.value for tag in TAGS) + "\\n" + RULES'), ahead=ahead))[2]
    assert "sorted(TAGS, key=lambda item: str(item.value))" in fixed["app.py"]


def test_a_set_is_sorted_within_a_string(lint):
    program = answering(chat('f"Tags: {list(TAGS)}\\n{RULES}"'), ahead='TAGS = {"bills", "post"}')
    (finding,) = lint(project(program), select=["PCH105"]).findings
    assert "{sorted(TAGS)}" in finding.fix.edits[0].text


def test_a_listing_that_is_advanced_by_hand_is_not_sorted(refusal):
    lines = 'files = Path().glob("*.md")', "next(files)", chat('"".join(one.name for one in files) + RULES')
    assert "`next`" in refusal(answering(*lines), "PCH105")


def test_a_set_that_gains_a_number_is_sorted_by_text(lint):
    program = answering(chat('", ".join(map(str, TAGS)) + RULES'), ahead='TAGS = {"bills", "post"}\nTAGS.add(404)')
    (finding,) = lint(project(program), select=["PCH105"]).findings
    assert "sorted(TAGS, key=str)" in finding.fix.edits[0].text


def test_a_numbered_menu_keeps_the_order_that_its_answer_is_looked_up_in(refusal):
    lines = (
        'menu = "".join(f"{at}. {tag}" for at, tag in enumerate(TAGS))',
        "print(list(TAGS)[0])",
        chat("menu + RULES"),
    )
    assert "positions count" in refusal(answering(*lines, ahead='TAGS = {"bills", "post"}'), "PCH105")


@pytest.mark.parametrize(("line", "is_fixed"), [("# sorted = True", True), ("sorted = True", False)])
def test_only_code_gives_sorted_another_meaning(lint, line, is_fixed):
    (finding,) = lint(project(f"{line}\n{PROGRAMS['join']}"), select=["PCH105"]).findings
    assert bool(finding.fix) is is_fixed
