"""A value that a test has found to be a constant does not change behind that test."""

import pytest

ASK = 'openai.OpenAI().responses.create(model="gpt-4o", input={})'
TEXT = 'f"Kind {kind}\\nRULES"'
GUARDS = {
    "beside another test": f'if kind == "faq" and jobs: {ASK.format(TEXT)}',
    "an early exit": f'if kind != "faq": continue\n    {ASK.format(TEXT)}',
    "a conditional": ASK.format(f'{TEXT} if kind == "faq" else "Go on."'),
    "a field": f'if kind.name == "faq": {ASK.format(TEXT.replace("kind", "kind.name"))}',
    "a case": f'match kind:\n      case "faq": {ASK.format(TEXT)}',
    "one of two tests": f'if kind == "faq" or jobs: {ASK.format(TEXT)} «201»',
    "set again": f'if kind != "faq": continue\n    kind = input()\n    {ASK.format(TEXT)} «201»',
}


@pytest.mark.parametrize("name", GUARDS)
def test_a_guard_pins_a_value(holds, name):
    holds(f"def run(jobs):\n  for kind in jobs:\n    {GUARDS[name]}\n")
