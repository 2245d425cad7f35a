"""Prompts under a key of a YAML or TOML file."""

from textwrap import indent

import pytest

from tests.fixes.proving import RULES, check_prefix_is_cured, check_rules_come_first
from tests.fixes.shapes import JINJA, answering, chat

LOAD = 'import yaml\n\nPROMPTS = yaml.safe_load((Path(__file__).parent / "prompts.yaml").read_text())\n'
FILL = chat('PROMPTS["system"].format(now=datetime.now())')


def scalar(text, style="|", margin="  "):
    return f"system: {style}\n{indent(text + RULES, margin)}other: Hello\n"


PROGRAMS = {
    "first line": {"app.py": answering(FILL, ahead=LOAD), "prompts.yaml": scalar("Time: {now}\n\n")},
    "under a heading": {"app.py": answering(FILL, ahead=LOAD), "prompts.yaml": scalar("Hi.\n\n## Time\n{now}\n\n")},
    "nested, behind a function": {
        "app.py": answering(
            chat('Template(load()["bot"]["system"]).render(now=datetime.now())'),
            ahead=f"{JINJA}import yaml\n\ndef load():\n"
            '    with open(Path(__file__).parent / "prompts.yaml") as file:\n        return yaml.safe_load(file)\n',
        ),
        "prompts.yaml": "bot:\n" + indent(scalar("You are Ada.\nTime: {{ now }}\n", "|-"), "  "),
    },
    "toml": {
        "app.py": answering(
            FILL,
            ahead=LOAD.replace("yaml.safe_load", "tomllib.loads")
            .replace("import yaml", "import tomllib")
            .replace(".yaml", ".toml"),
        ),
        "prompts.toml": 'system = """\nTime: {now}\n<RULES>\n"""\n',
    },
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_passage_leaves_the_file(fix, name):
    before, after, _ = fix(PROGRAMS[name])
    check_prefix_is_cured(before, after)


@pytest.mark.parametrize(
    "more_code, data",
    [
        ("def pick(name):\n    return PROMPTS[name]\n", scalar("Time: {now}\n")),
        ("def other():\n    return open('prompts.yaml').read()\n", scalar("Time: {now}\n")),
    ],
    ids=["any key", "another reader"],
)
def test_it_stays_in_a_file_that_has_other_readers(fix, more_code, data):
    before, after, _ = fix({"app.py": answering(FILL, ahead=LOAD + more_code), "prompts.yaml": data})
    check_rules_come_first(before, after)
