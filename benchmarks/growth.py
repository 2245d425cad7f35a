"""Made-up projects that grow in one way only."""

RULES = "Quote the policy before you answer, and name the section that it is from.\n" * 90
OPENING = f"""from datetime import datetime

from openai import OpenAI

client = OpenAI()
RULES = {RULES!r}
"""
SEND = """client.chat.completions.create(
        model="gpt-4o", messages=[{{"role": "system", "content": {system}}}, {{"role": "user", "content": question}}]
    )"""
SYSTEM = 'f"You are clerk {number}.\\nIt is {{datetime.now()}}.\\n{{RULES}}"'


def findings(count):
    """One file, in which each function sends a clock ahead of the rules."""
    sends = (SEND.format(system=SYSTEM.format(number=number)) for number in range(count))
    functions = (f"\n\ndef answer_{number}(question):\n    return {send}\n" for number, send in enumerate(sends))
    return {"app.py": OPENING + "".join(functions)}


def callers(count):
    """One wrapper, and files of ten callers that each give it such a prompt."""
    files = {"llm.py": f"{OPENING}\n\ndef ask(system, question):\n    return {SEND.format(system='system')}\n"}
    for number in range(count):
        name = f"desk_{number // 10}.py"
        files.setdefault(name, "from datetime import datetime\n\nfrom llm import RULES, ask\n")
        files[name] += f"\n\ndef answer_{number}(question):\n    return ask({SYSTEM.format(number=number)}, question)\n"
    return files
