"""Sends the requests of `chat.py`, before and after `--fix`, to an OpenAI-compatible server, and adds up its usage."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
POLICY = HERE.parents[1] / "examples/support_bot/support_bot/templates/policy.md"
QUESTIONS = [
    "Where is my order?",
    "Can I return a helmet?",
    "How long is the warranty on a frame?",
    "Do you deliver on Saturdays?",
    "My wheel arrived bent. What now?",
]


def python(folder, *arguments, **options):
    return subprocess.run([sys.executable, *arguments], cwd=folder, text=True, check=True, **options)


def replies(folder, url, model):
    """Without the first, which only warms the cache."""
    environment = {"OPENAI_API_KEY": "none", **os.environ, "OPENAI_BASE_URL": url}
    questions = "\n".join(["Hello?", *QUESTIONS])
    sent = python(folder, "chat.py", model, input=questions, stdout=subprocess.PIPE, env=environment)
    return map(json.loads, sent.stdout.splitlines()[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="such as http://127.0.0.1:8080/v1; a key is taken from OPENAI_API_KEY")
    parser.add_argument("--model", default="local")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE / "chat.py", folder)
        shutil.copy(POLICY, folder)
        log = [{**reply, "code": "before"} for reply in replies(folder, args.url, args.model)]
        python(folder, "-m", "promptlint", "check", "--fix", "--unsafe-fixes", "--format", "concise")
        log += [{**reply, "code": "after"} for reply in replies(folder, args.url, args.model)]
        python(folder, "-m", "promptlint", "usage", "--by", "code", "-", input="\n".join(map(json.dumps, log)))


if __name__ == "__main__":
    main()
