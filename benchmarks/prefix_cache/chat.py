"""The support bot's chat, on the OpenAI client. It answers each line of standard input, and prints the replies."""

import sys
from datetime import datetime
from pathlib import Path

from openai import OpenAI

POLICY = (Path(__file__).parent / "policy.md").read_text(encoding="utf-8")
client = OpenAI()


def answer(model: str, question: str):
    system = f"You help the customers of a bicycle shop.\nCurrent time: {datetime.now()}\n\n{POLICY}"
    return client.chat.completions.create(
        model=model,
        max_tokens=8,
        messages=[{"role": "system", "content": system}, {"role": "user", "content": question}],
    )


if __name__ == "__main__":
    for line in sys.stdin:
        print(answer(sys.argv[1], line.strip()).model_dump_json())
